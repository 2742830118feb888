import type { Diagnostic, PassOutput, Project, Target, Translation } from '../../pkg/shaderglot';
import { getOutputFileName } from '../model/file-names';
import { getPassTitle } from '../model/pass-kinds';
import { getErrors } from '../worker/results';
import type { OutputPane } from './output';
import type { ReflectionPane } from './reflection';

/** After this time, rendering yields to the event loop so that input is not delayed. */
const TASK_BUDGET_MS = 12;

/** A successful translation, with the targets that were requested. */
interface TranslationResult {
  project: Project;
  translation: Translation;
  targets: Target[];
}

/** Returns the errors of `target`, or else those of the WGSL that it is generated from. Prefers the errors in `tab`. */
function findTargetErrors(translation: Translation, target: Target, tab?: number): Diagnostic[] {
  const errors = getErrors(translation);
  const targetErrors = errors.filter((error) => error.target === target);
  const relevant =
    targetErrors.length > 0 ? targetErrors : errors.filter((error) => !error.target || error.target === 'wgsl');
  return relevant.some((error) => error.tab === tab) ? relevant.filter((error) => error.tab === tab) : relevant;
}

/** Renders the last successful translation in the output panes. */
export class Outputs {
  /** The name of the entry point that the user chose, where a tab has several. */
  entry?: string;
  onEntryChange = () => {};

  #lastResult?: TranslationResult;
  /** The title of the last open tab that has an output. It stays shown while Common or a header is open. */
  #shownTabTitle?: string;
  #renderCount = 0;

  constructor(
    readonly panes: OutputPane[],
    readonly reflection: ReflectionPane,
    private readonly getSource: () => { project: Project; tab: number },
  ) {
    for (const { passPicker } of [...panes, reflection]) {
      passPicker.onSelect = (name) => {
        this.entry = name;
        this.onEntryChange();
      };
    }
  }

  clear(): void {
    this.#lastResult = this.#shownTabTitle = undefined;
    this.#renderCount++;
    for (const pane of this.panes) {
      pane.show({}, '');
      pane.notes.show(pane.view, pane.map);
    }
    for (const { passPicker } of [...this.panes, this.reflection]) passPicker.show('', []);
    this.reflection.show();
  }

  setResult(result: TranslationResult): void {
    this.#lastResult = result;
  }

  /** Returns the panes whose output is missing or belongs to an earlier revision of the project. */
  getOutdatedPanes(): OutputPane[] {
    const result = this.#lastResult;
    return this.panes.filter(
      ({ target }) => result?.project !== this.getSource().project || !result.targets.includes(target.id),
    );
  }

  async render(): Promise<void> {
    const renderId = ++this.#renderCount;
    if (!this.#lastResult) return;
    const { project, translation, targets } = this.#lastResult;
    const entries = this.#selectPassOutputs(this.#lastResult);
    const pass =
      entries.find(({ name }) => name === this.entry) ??
      entries.find(({ reflection }) => reflection?.stage !== 'vertex') ??
      entries[0];
    if (!pass) return;
    const choices = [translation.passes.length > 1 ? pass.name : '', entries] as const;
    this.reflection.passPicker.show(...choices);
    this.reflection.show(pass);

    let taskStart = performance.now();
    for (const pane of this.panes.filter(({ target }) => targets.includes(target.id))) {
      if (performance.now() - taskStart > TASK_BUDGET_MS) {
        await new Promise((resolve) => setTimeout(resolve));
        taskStart = performance.now();
      }
      if (renderId !== this.#renderCount) return;
      const { target } = pane;
      const output = target.getOutput(translation, pass);
      const errors = output.text ? [] : findTargetErrors(translation, target.id, target.perPass ? pass.tab : undefined);
      if (target.perPass) pane.passPicker.show(...choices);
      pane.show(output, getOutputFileName(project, target, pass, output), errors);
      if (project !== this.getSource().project) pane.clearSourceMap();
    }
  }

  /** Returns the outputs of the open tab, or else of the previously shown tab, of Image, or of the last pass. */
  #selectPassOutputs({ project, translation: { passes } }: TranslationResult): PassOutput[] {
    const getTitleAt = ({ passes }: Project, tab = -1) => passes[tab] && getPassTitle(passes[tab]);
    const findOutputs = (title?: string) => passes.filter(({ tab }) => getTitleAt(project, tab) === title);
    const openTitle = getTitleAt(this.getSource().project, this.getSource().tab);
    const titles = [openTitle, this.#shownTabTitle, 'Image', getTitleAt(project, passes.at(-1)?.tab)];
    this.#shownTabTitle = titles.find((title) => findOutputs(title).length > 0);
    return findOutputs(this.#shownTabTitle);
  }
}
