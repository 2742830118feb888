// The header's Export menu.
import { Camera, Download, FileArchive, FileBraces, Gamepad2, Save } from 'lucide';
import type { Target } from '../../pkg/shaderglot';
import { hasFiles } from '../model/project';
import { NO_REPORT } from '../panes/python-controls';
import { TARGETS } from '../panes/targets';
import { createLabeledButton } from '../ui/dom';
import { createMenu, type MenuItem } from '../ui/overlays';
import { showError } from '../ui/toasts';
import { getErrors } from '../worker/results';
import { downloadProjectFile, downloadShadertoyJson, downloadZip } from './downloads';
import { ENGINES, showEngineExport } from './engine-export';
import type { Playground } from './playground';

/** An optional target, such as Metal, is included only if its pane is open. */
async function exportZip(playground: Playground): Promise<void> {
  const { translator, workspace } = playground;
  const targets = TARGETS.filter(({ id, isOptional }) => !isOptional || workspace.layout.added?.includes(id));
  await Promise.all(targets.map(({ id }) => translator.loadTarget(id)));
  const snapshot = playground.getSnapshot();
  const options = playground.getOptions(targets.map(({ id }) => id));
  options.pythonOptions = { ...options.pythonOptions, ...NO_REPORT };
  const translation = await translator.call('translateProject', snapshot.project, options);
  if (translation.passes.length === 0) throw new Error('The source has errors, so there are no outputs to export.');
  await downloadZip(snapshot, translation, targets);
  if (getErrors(translation).length > 0) throw new Error('The zip file omits the outputs that had errors.');
}

async function exportForEngine(playground: Playground, target: Target, title: string): Promise<void> {
  const { translator, source } = playground;
  const translation = await translator.call('translateProject', source.project, playground.getOptions([target]));
  if (translation.exports?.length) return showEngineExport(title, translation.exports);
  const [error] = getErrors(translation);
  if (error?.pass) source.select(error, true);
  throw new Error(`Cannot export the ${title}. ${error?.message ?? ''}`);
}

function openPreviewExportMenu({ workspace, preview }: Playground): void {
  if (!workspace.isVisible('preview')) workspace.toggle('preview');
  preview.exportMenu.open();
}

export function createExportMenu(playground: Playground): Node[] {
  const catchErrors = (action: () => void | Promise<void>) => () => void Promise.try(action).catch(showError);
  const items: MenuItem[] = [
    { label: 'All outputs', hint: '.zip', icon: FileArchive, run: catchErrors(() => exportZip(playground)) },
    { label: 'Project file', hint: 'with media', icon: Save, run: () => downloadProjectFile(playground.getSnapshot()) },
    { label: 'Image, video or page…', icon: Camera, run: () => openPreviewExportMenu(playground) },
  ];
  const shadertoyItems: MenuItem[] = [
    {
      label: 'Shadertoy JSON',
      icon: FileBraces,
      run: catchErrors(() => downloadShadertoyJson(playground.getSnapshot())),
    },
    ...ENGINES.map(({ target, title }) => ({
      label: `${title}…`,
      icon: Gamepad2,
      run: catchErrors(() => exportForEngine(playground, target, title)),
    })),
  ];
  const { source } = playground;
  const isShadertoy = () => !hasFiles(source.project) && source.detected.language === 'shadertoy';
  const button = createLabeledButton(Download, 'Export');
  return [button, createMenu(button, () => (isShadertoy() ? [...items, 'separator', ...shadertoyItems] : items))];
}
