import type { Diagnostic, Options, Target, Translation } from '../../pkg/shaderglot';
import type { ShaderDocument } from '../model/document';
import type { TranslatedShader } from '../model/project';
import type { HighlightSync } from '../panes/highlight-sync';
import type { OutputPane } from '../panes/output';
import type { Outputs } from '../panes/outputs';
import type { SourcePane } from '../panes/source';
import { TARGETS } from '../panes/targets';
import type { Workspace } from '../panes/workspace';
import type { Preview } from '../preview/preview';
import { preferences, updatePreferences } from '../ui/preferences';
import { showError } from '../ui/toasts';
import { createFailedTranslation, getErrors, mergeTranslations } from '../worker/results';
import { BACKEND_MODULES, type Translator } from '../worker/translator';

/** Incomplete code usually has errors, so errors, notes and highlights are shown only after a pause in typing. */
const IDLE_DELAY_MS = 250;

/** After this time, the panes show that a translation is in progress. */
const BUSY_DELAY_MS = 700;

interface SchedulerHost {
  readonly translator: Translator;
  readonly document: ShaderDocument;
  readonly source: SourcePane;
  readonly outputs: Outputs;
  readonly preview: Preview;
  readonly workspace: Workspace;
  readonly highlightSync: HighlightSync;
  getOptions(targets: Target[]): Options;
}

/** Translates the open document for the visible panes, and passes each result to the panes and the preview. */
export class TranslationScheduler {
  #diagnostics: Diagnostic[] = [];
  /** The last shader without errors that arrived while the preview was hidden. */
  #deferredShader?: TranslatedShader;
  #isRunning = false;
  #isDirty = false;
  /** Whether anything but uniform values has changed since the preview last received a translation. */
  #isPreviewDirty = false;
  /** The uniform values of the last translation, as JSON. */
  #translatedUniforms = '';
  #idleTimer?: number;

  constructor(private readonly host: SchedulerHost) {}

  /** Call when another document opens. */
  reset(): void {
    this.#diagnostics = [];
    this.#deferredShader = undefined;
  }

  requestTranslation(): void {
    this.#isPreviewDirty = true;
    void this.#translateUntilClean();
  }

  /** The Python output and the HLSL constants contain the uniform values, but the preview's WGSL does not. */
  updateUniforms(): void {
    if (JSON.stringify(this.host.preview.state.uniforms) !== this.#translatedUniforms) void this.#translateUntilClean();
  }

  /** Updates the panes that have become visible. */
  updateVisiblePanes(): void {
    const { outputs, workspace } = this.host;
    if (this.#deferredShader) this.#updatePreview(this.#deferredShader);
    if (outputs.getOutdatedPanes().some(({ id }) => workspace.isVisible(id))) this.requestTranslation();
    else this.renderOutputs();
  }

  /** Renders the last translation again, after a change of tab or entry point. */
  renderOutputs(): void {
    void this.host.outputs.render().then(() => this.#scheduleIdleUpdate());
  }

  /** From now on, a visible pane downloads its backend module without a prompt. */
  allowBackendDownloads(): void {
    if (preferences.fetchWriters) return;
    updatePreferences({ fetchWriters: true });
    this.requestTranslation();
  }

  /** One translation runs at a time, and the next one takes the latest state. */
  async #translateUntilClean(): Promise<void> {
    this.#isDirty = true;
    clearTimeout(this.#idleTimer);
    if (this.#isRunning) return;
    this.#isRunning = true;
    try {
      // Batches all changes of the current task into one translation.
      await Promise.resolve();
      while (this.#isDirty) await this.#translate();
    } finally {
      this.#isRunning = false;
    }
    this.#scheduleIdleUpdate();
  }

  async #translate(): Promise<void> {
    const { translator, document, source, outputs, preview, workspace } = this.host;
    const { project, restartCount } = document;
    const updatesPreview = this.#isPreviewDirty;
    this.#isDirty = this.#isPreviewDirty = false;
    this.#translatedUniforms = JSON.stringify(preview.state.uniforms);
    const isOpen = () => document === this.host.document;
    const sendRequest = (targets: Target[]) =>
      translator.call('translateProject', project, this.host.getOptions(targets)).catch(createFailedTranslation);
    const showOutputs = async (translation: Translation, targets: Target[]) => {
      if (!isOpen() || translation.passes.length === 0) return;
      outputs.setResult({ project, translation, targets });
      await outputs.render();
    };
    const start = performance.now();

    // The preview needs the WGSL even if that pane is hidden.
    const targets = TARGETS.map(({ id }) => id).filter((id) => id === 'wgsl' || workspace.isVisible(id));
    const loadedTargets = targets.filter((id) => translator.isTargetLoaded(id));
    const fastTargets = loadedTargets.filter((id) => !BACKEND_MODULES[id]);
    const slowTargets = loadedTargets.filter((id) => BACKEND_MODULES[id]);
    const busyTimer = setTimeout(() => {
      for (const pane of outputs.getOutdatedPanes()) if (loadedTargets.includes(pane.target.id)) pane.markBusy();
    }, BUSY_DELAY_MS);

    // The worker generates the slow targets while this thread renders the fast ones.
    const fastRequest = sendRequest(fastTargets);
    const slowRequest = slowTargets.length > 0 && sendRequest(slowTargets);
    let translation = await fastRequest;
    await showOutputs(translation, fastTargets);
    if (project === source.project) source.showDetectedLanguages(translation);
    if (isOpen() && updatesPreview) this.#updatePreview({ project, translation, restartCount });
    if (slowRequest) {
      translation = mergeTranslations(translation, await slowRequest);
      await showOutputs(translation, loadedTargets);
    }
    clearTimeout(busyTimer);
    if (!isOpen()) return;

    for (const pane of outputs.panes) {
      if (targets.includes(pane.target.id) && !loadedTargets.includes(pane.target.id)) this.#loadBackend(pane);
    }
    if (loadedTargets.length === targets.length && translation.passes.length > 0) {
      performance.clearMeasures('translation');
      performance.measure('translation', { start });
    }
    this.#diagnostics = translation.diagnostics;
    if (!this.#isDirty && getErrors(translation).length === 0) source.showDiagnostics(this.#diagnostics);
  }

  /** A hidden preview receives no WGSL, so it updates its channel buttons but compiles nothing. */
  #updatePreview(shader: TranslatedShader): void {
    const { translation } = shader;
    const isVisible = this.host.workspace.isVisible('preview');
    if (isVisible || translation.passes.length > 0) this.#deferredShader = isVisible ? undefined : shader;
    const passes = translation.passes.map((pass) => (isVisible ? pass : { ...pass, wgsl: undefined }));
    this.host.preview.show({ ...shader, translation: { ...translation, passes } });
  }

  /** Downloads the backend module of `pane` in the background. On a first visit, it asks the user first. */
  #loadBackend(pane: OutputPane): void {
    const showPrompt = () =>
      pane.showLoadPrompt(() => {
        updatePreferences({ fetchWriters: true });
        this.#loadBackend(pane);
      });
    if (!preferences.fetchWriters) return showPrompt();
    pane.markLoading();
    this.host.translator.loadTarget(pane.target.id).then(
      () => this.requestTranslation(),
      (error: unknown) => {
        showPrompt();
        showError(error);
      },
    );
  }

  #scheduleIdleUpdate(): void {
    clearTimeout(this.#idleTimer);
    if (!this.#isRunning) this.#idleTimer = setTimeout(() => this.#runIdleUpdate(), IDLE_DELAY_MS);
  }

  #runIdleUpdate(): void {
    const { translator, source, outputs, workspace, highlightSync } = this.host;
    source.showDiagnostics(this.#diagnostics);
    const errors = getErrors({ diagnostics: this.#diagnostics });
    const outdatedPanes = outputs.getOutdatedPanes();
    outputs.reflection.markStale(outdatedPanes.some(({ id }) => id === 'wgsl'));
    for (const pane of outputs.panes) {
      if (!workspace.isVisible(pane.id) || !translator.isTargetLoaded(pane.target.id)) continue;
      if (outdatedPanes.includes(pane)) pane.markStale(errors.filter(({ target }) => target === pane.id));
      else pane.notes.show(pane.view, pane.map);
    }
    highlightSync.refresh();
  }
}
