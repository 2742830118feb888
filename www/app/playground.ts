import type { Options, Project, Snapshot, Target } from '../../pkg/shaderglot';
import type { ShaderDocument } from '../model/document';
import { type Settings, toPreviewState } from '../model/settings';
import { createAssistance } from '../panes/assistance';
import { HighlightSync } from '../panes/highlight-sync';
import { HlslControls } from '../panes/hlsl-controls';
import { OutputPane } from '../panes/output';
import { Outputs } from '../panes/outputs';
import { Pane } from '../panes/pane';
import { PythonControls } from '../panes/python-controls';
import { ReflectionPane } from '../panes/reflection';
import { type SourceEvents, SourcePane } from '../panes/source';
import { TARGETS } from '../panes/targets';
import { getDefaultLayout, Workspace } from '../panes/workspace';
import { Preview } from '../preview/preview';
import { createElement } from '../ui/dom';
import { chooseFiles } from '../ui/file-picker';
import { preferences, updatePreferences } from '../ui/preferences';
import { BACKEND_MODULES, type Translator } from '../worker/translator';
import { Importer } from './importer';
import { Library } from './library';
import { PasteHandler } from './paste-handler';
import { TranslationScheduler } from './translation-scheduler';

/** Below these viewport widths, in CSS pixels, the workspace shows one code pane at a time. */
const NARROW_BREAKPOINT = 860;
const EMBEDDED_NARROW_BREAKPOINT = 560;

/** Creates the page's components and routes events between them: each edit is saved, translated and displayed. */
export class Playground {
  readonly library: Library;
  readonly source: SourcePane;
  readonly preview: Preview;
  readonly outputs: Outputs;
  readonly panes: Pane[];
  readonly workspace: Workspace;
  readonly highlightSync: HighlightSync;
  readonly importer: Importer;
  /** Called after each edit, and when another document opens. */
  onProjectChange: (project: Project) => void = () => {};

  readonly #python = new PythonControls();
  readonly #hlsl = new HlslControls();
  readonly #scheduler = new TranslationScheduler(this);
  readonly #pasteHandler: PasteHandler;
  #hasShownDocument = false;
  #isEdited = false;

  constructor(
    readonly translator: Translator,
    private readonly isEmbedded: boolean,
  ) {
    this.library = new Library(
      {
        showDocument: (document, keepsEditors) => this.#showDocument(document, keepsEditors),
        getSettings: () => this.#getSettings(),
      },
      !isEmbedded,
    );
    this.outputs = this.#createOutputs();
    this.source = this.#createSourcePane();
    this.preview = this.#createPreview();
    this.highlightSync = new HighlightSync(this.source, this.outputs.panes);
    this.importer = new Importer(this.library, this.source, translator);
    this.#pasteHandler = new PasteHandler(this.library, this.source, translator);

    const previewPane = new Pane('preview', 'Preview');
    previewPane.element.append(createElement('div', { className: 'preview-box' }, this.preview.element));
    this.source.channels.append(this.preview.channels.element);
    const inputPanes = [this.source, previewPane];
    const outputPanes = [...this.outputs.panes, this.outputs.reflection];
    this.panes = [...inputPanes, ...outputPanes];
    this.workspace = this.#createWorkspace(inputPanes, outputPanes);

    for (const controls of [this.#python, this.#hlsl, this.source.settings]) {
      controls.onChange = () => {
        this.#scheduler.requestTranslation();
        this.library.saveSettings();
      };
    }
  }

  get document(): ShaderDocument {
    return this.library.document;
  }

  /** Whether the user has edited or pasted anything since the page loaded. */
  get isEdited(): boolean {
    return this.#isEdited;
  }

  /** Returns everything that a link or a project file stores. */
  getSnapshot(): Snapshot {
    const { options, view } = this.#getSettings();
    return { ...this.document.toSnapshot(), options, view: { ...view, lines: this.source.selectedLines } };
  }

  /** Returns the options that translate the open document to `targets`, including the current uniform values. */
  getOptions(targets: Target[]): Options {
    const { uniforms } = this.preview.state;
    const hlsl = this.#hlsl.getOptionsWithConstants(this.#hlsl.usesUniformValues ? uniforms : {});
    const options = { ...this.source.settings.options, ...this.#python.options, ...hlsl };
    // The preview runs in this browser, so a limit that only another browser enforces is a warning.
    return { ...options, uniforms, targets, details: true, relaxedLimits: true };
  }

  #getSettings(): Settings {
    return {
      options: { ...this.source.settings.options, ...this.#python.options, ...this.#hlsl.options },
      view: {
        tab: this.source.tab,
        entry: this.outputs.entry,
        layout: this.workspace.layout,
        playback: this.preview.state,
      },
    };
  }

  #createOutputs(): Outputs {
    const controls: Partial<Record<Target, HTMLElement[]>> = {
      python: this.#python.elements,
      hlsl: this.#hlsl.elements,
    };
    const panes = TARGETS.map((target) => new OutputPane(target, ...(controls[target.id] ?? [])));
    for (const pane of panes) {
      pane.notes.onSelect = (note) => this.source.select(note, false);
      pane.onErrorSelect = (error) => this.source.select(error, true);
    }
    const outputs = new Outputs(panes, new ReflectionPane(), () => this.source);
    outputs.onEntryChange = () => this.#showSelectedPass();
    return outputs;
  }

  #createSourcePane(): SourcePane {
    const events: SourceEvents = {
      onChange: () => this.#handleEdit(),
      onWholePaste: (code, record) =>
        this.#pasteHandler.paste(code, record) ? this.#markEdited() : this.#handleEdit(),
      onPasteHistoryMove: (target) => this.#pasteHandler.switchTo(target),
      onTabChange: () => {
        this.preview.selectTab(this.source.tab);
        this.#showSelectedPass();
      },
      onNonCodePaste: (text) => this.importer.openText(text),
      onAddFiles: () => chooseFiles((files) => this.importer.addFiles(files)),
      onProbeChange: (span) => this.preview.probe.showExpression(span),
      onProbeMove: (span) => this.preview.probe.moveExpression(span),
    };
    const assistance = createAssistance(this.translator, () => this.source, this.outputs.panes);
    return new SourcePane(this.document, events, assistance);
  }

  #createPreview(): Preview {
    return new Preview({
      onChannelChange: (tab, index, channel) => this.source.setChannel(tab, index, channel),
      onProbeEnd: () => this.source.probe.end(),
      onStateChange: () => {
        this.#scheduler.updateUniforms();
        this.library.saveSettings();
      },
      translate: (project, options) =>
        this.translator.call('translateProject', project, { ...this.getOptions([]), details: false, ...options }),
    });
  }

  #createWorkspace(inputPanes: Pane[], outputPanes: Pane[]): Workspace {
    const breakpoint = this.isEmbedded ? EMBEDDED_NARROW_BREAKPOINT : NARROW_BREAKPOINT;
    const workspace = new Workspace(inputPanes, outputPanes, breakpoint);
    workspace.onVisibilityChange = () => this.#scheduler.updateVisiblePanes();
    workspace.onLayoutChange = () => {
      if (!this.isEmbedded) updatePreferences({ layout: { ...workspace.layout, maximised: undefined } });
      this.library.saveSettings();
    };
    workspace.onPaneRequest = (id) => id in BACKEND_MODULES && this.#scheduler.allowBackendDownloads();
    return workspace;
  }

  /** Resets every component that holds state of a document. */
  #showDocument(document: ShaderDocument, keepsEditors: boolean): void {
    const { options = {}, view = {} } = document.settings;
    if (this.#hasShownDocument) this.#scheduler.allowBackendDownloads();
    this.#hasShownDocument = true;
    this.#pasteHandler.dismissToast();
    this.#scheduler.reset();
    this.#python.options = this.#hlsl.options = this.source.settings.options = options;
    this.outputs.clear();
    this.outputs.entry = view.entry;
    this.highlightSync.invalidate();
    const previewState = toPreviewState(view.playback);
    previewState.paused ||= matchMedia('(prefers-reduced-motion)').matches;
    this.preview.open(previewState, document.restartCount);
    this.source.open(document, keepsEditors);
    this.workspace.layout = view.layout ?? (this.isEmbedded ? undefined : preferences.layout) ?? getDefaultLayout();
    this.onProjectChange(document.project);
    this.#scheduler.requestTranslation();
  }

  #showSelectedPass(): void {
    this.#scheduler.renderOutputs();
    this.library.saveSettings();
  }

  #handleEdit(): void {
    this.#markEdited();
    this.#pasteHandler.dismissToast();
    this.highlightSync.invalidate();
    this.preview.setRestartCount(this.document.restartCount);
    this.#scheduler.requestTranslation();
    this.library.saveEdit();
    this.onProjectChange(this.document.project);
  }

  #markEdited(): void {
    this.#scheduler.allowBackendDownloads();
    // The `core` module translates faster than `lite`, which remains in use if the download fails.
    if (!this.#isEdited) this.translator.loadModule('core').catch(() => {});
    this.#isEdited = true;
  }
}
