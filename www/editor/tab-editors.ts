import { EditorState, type Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import type { Language, Pass, Stage, Translation } from '../../pkg/shaderglot';
import { setLanguage } from './editing';

/** The detected language of a tab. `stages` is empty for a header, and undefined until the tab has translated. */
export interface DetectedLanguage {
  language: Language;
  stages?: Stage[];
}

interface TabEditor {
  /** For the open tab, the view has the current state, and this one is updated by `saveOpenTab`. */
  state: EditorState;
  scroll?: ReturnType<EditorView['scrollSnapshot']>;
  detected: DetectedLanguage;
  /** The language that `state` is configured for. */
  highlightedLanguage: Language;
}

/** The editor state of each tab, including its undo history. One view displays the open tab. */
export class TabEditors {
  openTab = 0;
  #editors: TabEditor[] = [];

  constructor(
    private readonly view: EditorView,
    private readonly extensions: Extension,
  ) {}

  get detected(): DetectedLanguage {
    return this.#editors[this.openTab]?.detected ?? { language: 'shadertoy' };
  }

  /** Discards all editors, so that the next `setPasses` creates new ones. */
  clear(): void {
    this.#editors = [];
  }

  /**
   * Gives each pass the existing editor that has its code, or else a new one. The open editor goes to the pass at
   * `pinnedTab`, if given. Returns the index of the first new editor, or -1. Call `open` afterwards.
   */
  setPasses(passes: Pass[], pinnedTab?: number): number {
    const previous = this.#editors;
    const pinned = pinnedTab === undefined ? undefined : previous[this.openTab];
    const unused = new Map(
      previous.filter((editor) => editor !== pinned).map((editor) => [editor, String(editor.state.doc)]),
    );
    this.#editors = passes.map(({ code }, tab) => {
      if (pinned && tab === pinnedTab) return pinned;
      const [editor = this.#createEditor(code)] = [...unused].find(([, text]) => text === code) ?? [];
      unused.delete(editor);
      return editor;
    });
    return this.#editors.findIndex((editor) => !previous.includes(editor));
  }

  /** Call before `open` or `setPasses`. */
  saveOpenTab(): void {
    const editor = this.#editors[this.openTab];
    if (editor) Object.assign(editor, { state: this.view.state, scroll: this.view.scrollSnapshot() });
  }

  /** Displays `tab`, clamped to the valid range. */
  open(tab: number): void {
    this.openTab = Math.min(Math.max(tab, 0), this.#editors.length - 1);
    const editor = this.#editors[this.openTab];
    if (editor && editor.state !== this.view.state) {
      this.view.setState(editor.state);
      this.view.dispatch({ effects: editor.scroll ?? EditorView.scrollIntoView(0, { yMargin: 100 }) });
    }
    this.#updateHighlighting();
  }

  /** Records each tab's language and stages from a translation of the current project. */
  setDetectedLanguages({ languages = [], passes, diagnostics }: Translation): void {
    for (const [tab, editor] of this.#editors.entries()) {
      const language = languages[tab] ?? editor.detected.language;
      const tabStages = passes.flatMap((pass) => (pass.tab === tab && pass.reflection?.stage) || []);
      // A failed translation has no passes, so the previous stages remain unless the language has changed.
      const previousStages = languages[tab] === editor.detected.language ? editor.detected.stages : undefined;
      const stages = passes.length > 0 ? [...new Set(tabStages)] : previousStages;
      // A tab with an unsupported stage has no output, but is not a header.
      const isUnsupported = tabStages.length === 0 && diagnostics.some((error) => error.tab === tab && error.target);
      editor.detected = { language, stages: isUnsupported ? undefined : stages };
    }
    this.#updateHighlighting();
  }

  #updateHighlighting(): void {
    const editor = this.#editors[this.openTab];
    if (!editor || editor.highlightedLanguage === editor.detected.language) return;
    editor.highlightedLanguage = editor.detected.language;
    this.view.dispatch({ effects: setLanguage(editor.highlightedLanguage) });
  }

  #createEditor(doc: string): TabEditor {
    const state = EditorState.create({ doc, extensions: this.extensions });
    return { state, detected: { language: 'shadertoy' }, highlightedLanguage: 'shadertoy' };
  }
}
