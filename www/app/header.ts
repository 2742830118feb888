import {
  CircleQuestionMark,
  Columns3,
  ExternalLink,
  FilePlus,
  FolderOpen,
  LayoutGrid,
  Moon,
  Presentation,
  RotateCcw,
  Settings2,
  TextWrap,
} from 'lucide';
import { showGallery } from '../gallery/gallery';
import { EDITED_PARAMETER } from '../model/address';
import { getDefaultLayout } from '../panes/workspace';
import { createElement, createIcon, createIconButton, createLabeledButton, setText } from '../ui/dom';
import { createMenu } from '../ui/overlays';
import { isDarkTheme, preferences, updatePreferences } from '../ui/preferences';
import { registerShortcuts, type Shortcut, showHelp } from '../ui/shortcuts';
import { createExportMenu } from './export-menu';
import { showOpenDialog } from './open-dialog';
import type { Playground } from './playground';
import { createLink, createShareControls } from './share';

const DRAFT_STATUS_LABELS = { untouched: '', saved: 'Draft saved', failed: 'Not saved', deleted: 'Draft deleted' };

const toggleTheme = () => updatePreferences({ theme: isDarkTheme() ? 'light' : 'dark' });
const toggleLargeText = () => updatePreferences({ largeType: !preferences.largeType });

function createBrand(): HTMLElement {
  const logo = createElement('img', { src: 'icon.svg', alt: '' });
  return createElement('h1', {}, logo, createElement('span', { className: 'label' }, 'Shaderglot'));
}

function createNameField(playground: Playground, onProject: () => void): HTMLElement {
  const name = createElement('input', { className: 'name', ariaLabel: 'Shader name', placeholder: 'Untitled' });
  const credit = createElement('span', { className: 'credit' });
  const draftStatus = createElement('span', { className: 'saved' });
  name.spellcheck = false;
  name.oninput = () => playground.source.rename(name.value);
  playground.onProjectChange = (project) => {
    onProject();
    if (name.value !== project.name) name.value = project.name;
    setText(credit, project.credit?.username ? `by ${project.credit.username}` : '');
    const title = project.name ? `${project.name} · Shaderglot` : 'Shaderglot';
    if (document.title !== title) document.title = title;
  };
  playground.library.onStatusChange = (state) => {
    setText(draftStatus, DRAFT_STATUS_LABELS[state]);
    if (draftStatus.dataset.state !== state) draftStatus.dataset.state = state;
  };
  return createElement('div', { className: 'document' }, name, credit, draftStatus);
}

function createViewMenu({ workspace }: Playground, openHelp: () => void): Node[] {
  const button = createIconButton(Settings2, 'View');
  const panel = createMenu(button, () => {
    const { columns } = workspace.layout;
    const { largeType = false, wrap = false } = preferences;
    return [
      { label: 'Dark theme', icon: Moon, checked: isDarkTheme(), run: toggleTheme },
      { label: 'Large text', icon: Presentation, checked: largeType, run: toggleLargeText },
      { label: 'Wrap long lines', icon: TextWrap, checked: wrap, run: () => updatePreferences({ wrap: !wrap }) },
      {
        label: 'Column layout',
        icon: Columns3,
        checked: columns,
        run: () => workspace.updateLayout({ columns: !columns }),
      },
      {
        label: 'Reset the layout',
        icon: RotateCcw,
        run: () => workspace.updateLayout({ ...getDefaultLayout(), maximised: undefined }),
      },
      'separator',
      { label: 'Help and shortcuts', hint: 'F1', icon: CircleQuestionMark, run: openHelp },
    ];
  });
  return [button, panel];
}

function getWorkspaceShortcuts({ preview, source, workspace, panes }: Playground): Shortcut[] {
  const getFocusedPane = () => panes.find((pane) => pane.element.matches(':focus-within')) ?? source;
  return [
    { keys: 'Mod+Enter', label: 'Play or pause', run: () => preview.togglePlay() },
    { keys: 'Mod+Shift+Enter', label: 'Rewind', run: () => preview.rewind() },
    { keys: 'Mod+Period', label: 'Step one frame', run: () => preview.step() },
    { keys: 'Ctrl+Shift+F', label: 'Full-screen preview', run: () => preview.toggleFullScreen() },
    { keys: 'Mod+I', label: 'Probe the selection', run: () => source.probe.toggle() },
    { keys: 'Ctrl+Shift+Period', label: 'Next tab', run: () => source.tabs.cycle(1) },
    { keys: 'Ctrl+Shift+Comma', label: 'Previous tab', run: () => source.tabs.cycle(-1) },
    { keys: 'Ctrl+Shift+X', label: 'Maximize this pane', run: () => workspace.toggleMaximized(getFocusedPane().id) },
    ...panes.map(({ id, title }, index) => ({
      keys: `Ctrl+Shift+${index + 1}`,
      label: `Show or hide ${title}`,
      run: () => workspace.toggle(id),
    })),
    { keys: 'Ctrl+Shift+L', label: 'Large text', run: toggleLargeText },
    { keys: 'Ctrl+Shift+D', label: 'Toggle dark theme', run: toggleTheme },
    { keys: 'Ctrl+Shift+↑ ↓', label: 'Increment or decrement a number' },
    { keys: 'Ctrl+Space', label: 'Complete a name' },
    { keys: 'Mod+F', label: 'Find and replace' },
    { keys: 'Mod+/', label: 'Toggle line comment' },
    { keys: 'Esc, Tab', label: 'Leave the editor' },
  ];
}

export function createMainHeader(playground: Playground): HTMLElement {
  const { importer, library, workspace } = playground;
  const openGallery = () => showGallery((example) => library.navigateTo({ lesson: example }));
  const showDrafts = () => void showOpenDialog(library, importer);
  importer.onShowDrafts = showDrafts;
  const openHelp = () => showHelp(shortcuts);
  const [share, sharePanel] = createShareControls(() => playground.getSnapshot());
  // The panel copies a new link each time it opens. An edit closes it, because its link is then out of date.
  const closeShare = () => void (sharePanel.isConnected && sharePanel.togglePopover(false));
  const copyLink = () => {
    closeShare();
    share.click();
  };
  const shortcuts: Shortcut[] = [
    { keys: 'Mod+S', label: 'Copy a link', run: copyLink },
    { keys: 'Mod+O', label: 'Open a file or a draft', run: showDrafts },
    { keys: 'Mod+E', label: 'Examples', run: openGallery },
    { keys: 'F1', label: 'Help', run: openHelp },
    ...getWorkspaceShortcuts(playground),
  ];
  registerShortcuts(shortcuts);
  return createElement(
    'header',
    { className: 'page-header' },
    createBrand(),
    createLabeledButton(LayoutGrid, 'Examples', openGallery),
    createLabeledButton(FilePlus, 'New', () => library.navigateTo({ blank: true })),
    createLabeledButton(FolderOpen, 'Open', showDrafts),
    createNameField(playground, closeShare),
    workspace.switcher,
    ...createViewMenu(playground, openHelp),
    ...createExportMenu(playground),
    share,
    sharePanel,
  );
}

/** The header of an embedded page: the name, the pane switcher and a link to the full playground. */
export function createEmbedHeader(playground: Playground): HTMLElement {
  const name = createElement('h1');
  playground.onProjectChange = (project) => (name.textContent = project.name || 'Untitled');
  const label = createElement('span', { className: 'label' }, 'Open in Shaderglot');
  const link = createElement(
    'a',
    { href: '.', target: '_blank', ariaLabel: label.textContent },
    label,
    createIcon(ExternalLink),
  );
  // The URL is updated before a click, a middle click or a key press can follow it, so that it includes the edits.
  link.onpointerdown = link.onfocus = () => {
    link.href = createLink(playground.getSnapshot(), playground.isEdited ? `?${EDITED_PARAMETER}` : '').url;
  };
  registerShortcuts(getWorkspaceShortcuts(playground));
  return createElement('header', { className: 'page-header' }, name, playground.workspace.switcher, link);
}
