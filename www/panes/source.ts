import type { Extension } from '@codemirror/state';
import { EditorView, type ViewUpdate } from '@codemirror/view';
import {
  type Channel,
  type Diagnostic,
  maxTabs,
  type Pass,
  type Project,
  type Translation,
} from '../../pkg/shaderglot-lite';
import { underlineDiagnostics } from '../editor/diagnostics';
import { interceptNonCodeInput, sourceEditorExtensions } from '../editor/editing';
import { LANGUAGES } from '../editor/languages';
import { type HighlightListener, linkedHighlighting } from '../editor/linked-highlight';
import { type DetectedLanguage, TabEditors } from '../editor/tab-editors';
import { clampRange, mountEditor } from '../editor/view';
import { findHistoryTarget, findWholePaste, type PasteRecord, wholePasteTracking } from '../editor/whole-paste';
import type { ShaderDocument, TabReference } from '../model/document';
import { getPassTitle } from '../model/pass-kinds';
import { insertPasses } from '../model/project';
import type { Span } from '../model/source-map';
import { createElement } from '../ui/dom';
import { showError, showToast } from '../ui/toasts';
import { DiagnosticList } from './diagnostic-list';
import { FileSettings } from './file-settings';
import { Pane } from './pane';
import { ProbeButton } from './probe-button';
import { Tabs } from './tabs';

export interface SourceEvents {
  /** The document's project was edited. */
  onChange(): void;
  /** `code` was pasted over the whole open tab. */
  onWholePaste(code: string, record: PasteRecord): void;
  /** The user undid or redid a paste that had started another document. */
  onPasteHistoryMove(target: TabReference): void;
  onTabChange(): void;
  /** The user pasted JSON or a URL. */
  onNonCodePaste(text: string): void;
  onProbeChange(span?: Span): void;
  /** An edit moved the probed expression. */
  onProbeMove(span: Span): void;
  onAddFiles(): void;
}

/** The source editor with its tabs and diagnostics. It applies each edit to the open document. */
export class SourcePane extends Pane {
  readonly view: EditorView;
  readonly tabs: Tabs;
  readonly probe: ProbeButton;
  readonly settings = new FileSettings({
    getCurrent: () => ({ project: this.project, tab: this.tab, detected: this.detected }),
    configure: (changes) => this.#configurePass(changes),
  });
  /** The container of the preview's channel buttons. */
  readonly channels = createElement('div', { className: 'source-channels' });
  highlightListener?: HighlightListener;

  readonly #editors: TabEditors;
  readonly #diagnosticList = new DiagnosticList('Problems', (diagnostic) => this.select(diagnostic, true));
  #document: ShaderDocument;
  /** Cleared by each edit, which invalidates their offsets. */
  #diagnostics: Diagnostic[] = [];

  constructor(
    document: ShaderDocument,
    private readonly events: SourceEvents,
    assistance: Extension,
  ) {
    super('source', 'Source');
    this.#document = document;
    const { host, view } = mountEditor();
    this.view = view;
    this.tabs = new Tabs({
      open: (tab) => this.openTab(tab),
      add: (pass) => this.addPasses([pass]),
      chooseFiles: () => events.onAddFiles(),
      remove: (tab) => this.removeTab(tab),
    });
    this.probe = new ProbeButton(view, {
      onChange: (range) => events.onProbeChange(range && { tab: this.tab, ...range }),
      onMove: (range) => events.onProbeMove({ tab: this.tab, ...range }),
    });
    this.#editors = new TabEditors(view, [
      assistance,
      sourceEditorExtensions,
      wholePasteTracking,
      this.probe.extension,
      interceptNonCodeInput((text) => events.onNonCodePaste(text)),
      linkedHighlighting(() => this.highlightListener),
      EditorView.updateListener.of((update) => update.docChanged && this.#handleEdit(update)),
    ]);
    const spacer = createElement('span', { className: 'spacer' });
    this.bar.append(this.tabs.element, spacer, ...this.settings.elements, this.probe.element);
    this.element.append(host, this.#diagnosticList.element, this.channels);
  }

  get project(): Project {
    return this.#document.project;
  }

  /** The index of the open tab. */
  get tab(): number {
    return this.#editors.openTab;
  }

  get detected(): DetectedLanguage {
    return this.#editors.detected;
  }

  /** The first and last line of the selection, if there is one. */
  get selectedLines(): [number, number] | undefined {
    const { doc, selection } = this.view.state;
    const { from, to, empty } = selection.main;
    return empty ? undefined : [doc.lineAt(from).number, doc.lineAt(to - 1).number];
  }

  /** With `keepsEditors`, each tab whose text is already in an editor keeps that editor's undo history. */
  open(document: ShaderDocument, keepsEditors: boolean): void {
    this.#leaveTab();
    this.#document = document;
    const { passes } = document.project;
    const { tab = passes.findLastIndex(({ kind }) => kind === 'image'), lines } = document.settings.view ?? {};
    if (!keepsEditors) this.#editors.clear();
    this.#editors.setPasses(passes, tab);
    this.#showPasses(tab);
    this.showDiagnostics([]);
    if (!lines) return;
    const { doc } = this.view.state;
    const getLine = (number: number) => doc.line(Math.min(Math.max(number, 1), doc.lines));
    this.select({ tab: this.tab, from: getLine(lines[0]).from, to: getLine(lines[1]).to }, false);
  }

  openTab(tab: number): void {
    if (tab === this.tab || !this.project.passes[tab]) return;
    this.#leaveTab();
    this.#enterTab(tab);
  }

  /** For a missing token this only moves the cursor, so that typing the token replaces nothing. */
  select({ tab, from, to, insertionOffset }: Span & { insertionOffset?: number }, focus: boolean): void {
    this.openTab(tab);
    const range = clampRange(this.view, { from: insertionOffset ?? from, to: insertionOffset ?? to });
    const effects = EditorView.scrollIntoView(range.from, { y: 'center' });
    this.view.dispatch({ selection: { anchor: range.from, head: range.to }, effects });
    if (focus) this.view.focus();
  }

  showDetectedLanguages(translation: Translation): void {
    this.#editors.setDetectedLanguages(translation);
    this.#showLanguage();
  }

  showDiagnostics(diagnostics: Diagnostic[]): void {
    this.#diagnostics = diagnostics;
    this.#diagnosticList.show(diagnostics);
    const sourceErrors = diagnostics.filter(({ severity, target }) => severity === 'error' && !target);
    this.tabs.markErrors(sourceErrors.map(({ tab }) => tab));
    this.#underlineDiagnostics();
  }

  rename(name: string): void {
    this.#document.rename(name);
    this.events.onChange();
  }

  setChannel(tab: number, index: number, channel?: Channel): void {
    this.#document.setChannel(tab, index, channel);
    this.events.onChange();
  }

  /** Replaces the list of tabs, and opens `tab`, by default the first that is new or has new code. */
  setPasses(passes: Pass[], tab?: number): void {
    this.#leaveTab();
    this.#document.setPasses(passes);
    const firstNewTab = this.#editors.setPasses(this.project.passes);
    this.#showPasses(tab ?? firstNewTab);
    this.events.onChange();
  }

  /** Returns the passes, with a single Image tab in another language converted to a file, as other tabs require. */
  getPassesAsFiles(): Pass[] {
    const { passes } = this.project;
    const { language } = this.detected;
    const [first] = passes;
    if (passes.length > 1 || first?.kind !== 'image' || language === 'shadertoy') return passes;
    return [{ ...first, kind: 'file', name: `main.${LANGUAGES[language].fileExtension}` }];
  }

  /** Adds one Shadertoy pass or any number of files. */
  addPasses([first, ...others]: Pass[]): void {
    if (!first) return;
    const { passes, tab } = insertPasses(this.getPassesAsFiles(), [first, ...others]);
    if (passes.length > maxTabs()) showError(`A project can have at most ${maxTabs()} tabs.`);
    else this.setPasses(passes, tab);
  }

  /** Removes `tab`, and shows a toast with `reason` and an Undo button. */
  removeTab(tab: number, reason = ''): void {
    const pass = this.project.passes[tab];
    if (!pass) return;
    const document = this.#document;
    const title = getPassTitle(pass);
    const undo = () => {
      const { passes } = this.project;
      if (document !== this.#document) showToast(`Cannot restore ${title}: another shader is open.`);
      else if (passes.some((other) => getPassTitle(other) === title)) showToast(`A tab named ${title} already exists.`);
      else if (passes.length >= maxTabs()) showToast(`A project can have at most ${maxTabs()} tabs.`);
      else this.setPasses(passes.toSpliced(tab, 0, pass), tab);
    };
    this.setPasses(this.project.passes.toSpliced(tab, 1), tab < this.tab ? this.tab - 1 : this.tab);
    showToast(`${title} removed. ${reason}`.trim(), { action: ['Undo', undo] });
  }

  #configurePass(changes: Partial<Pass>): void {
    this.#document.configurePass(this.tab, changes);
    this.tabs.passes = this.project.passes;
    this.tabs.open = this.tab;
    this.events.onChange();
  }

  #leaveTab(): void {
    this.probe.end();
    this.#editors.saveOpenTab();
  }

  #enterTab(tab: number): void {
    this.#editors.open(tab);
    this.tabs.open = this.tab;
    this.#underlineDiagnostics();
    this.#showLanguage();
    this.events.onTabChange();
  }

  #showPasses(openTab: number): void {
    this.#diagnostics = [];
    this.tabs.passes = this.project.passes;
    this.#enterTab(openTab);
  }

  #showLanguage(): void {
    this.settings.show(this.detected);
    this.probe.element.hidden = this.detected.language !== 'shadertoy';
  }

  #underlineDiagnostics(): void {
    // A diagnostic with an empty `pass` has no source location.
    underlineDiagnostics(
      this.view,
      this.#diagnostics.filter(({ tab, pass }) => pass && tab === this.tab),
    );
  }

  #handleEdit({ state, changes, transactions }: ViewUpdate): void {
    const code = state.doc.toString();
    const paste = transactions.map(findWholePaste).findLast(Boolean);
    const target = paste && findHistoryTarget(paste, this.#document, code);
    this.#diagnostics = [];
    if (target) return this.events.onPasteHistoryMove(target);
    if (paste?.action === 'paste') {
      this.probe.end();
      return this.events.onWholePaste(code, paste.record);
    }
    let removedLength = 0;
    changes.iterChangedRanges((from, to) => (removedLength += to - from));
    this.#document.setCode(this.tab, code, removedLength);
    this.events.onChange();
    this.probe.handleEdit();
  }
}
