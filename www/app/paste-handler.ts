import type { Project } from '../../pkg/shaderglot';
import type { PasteRecord } from '../editor/whole-paste';
import type { TabReference } from '../model/document';
import { deleteDraft } from '../model/drafts';
import type { SourcePane } from '../panes/source';
import { showToast } from '../ui/toasts';
import type { Translator } from '../worker/translator';
import type { Library } from './library';

/** The number of tabs plus the number of bound channels. */
const countInputs = ({ passes }: Project) =>
  passes.length + passes.flatMap(({ channels }) => channels.filter(Boolean)).length;

/** Applies a paste over a whole tab, which either edits the open document or starts another one. */
export class PasteHandler {
  /** The toast that offers to apply the last paste to the previous document instead. */
  #toast?: HTMLElement;

  constructor(
    private readonly library: Library,
    private readonly source: SourcePane,
    private readonly translator: Translator,
  ) {}

  /** Returns whether `code` started another document, in which case `record` links the two for undo and redo. */
  paste(code: string, record: PasteRecord): boolean {
    this.library.captureSettings();
    const before = { document: this.library.document, tab: this.source.tab };
    const after = before.document.paste(before.tab, code);
    if (!after) return false;
    Object.assign(record, { before, after });
    this.switchTo(after);
    // If the check fails, the vertex shader stays and the translation reports the link error.
    this.#removeUnlinkedVertexShader(after).catch(console.warn);
    if (countInputs(after.document.project) === countInputs(before.document.project)) return true;

    const applyAsEdit = () => {
      record.before = record.after = undefined;
      before.document.setCode(before.tab, code, Infinity);
      this.switchTo(before, 'replaceState');
      this.library.saveEdit();
      const { draft } = after.document;
      if (draft.id && draft !== before.document.draft) deleteDraft(draft.id).catch(console.warn);
    };
    this.#toast = showToast('The pasted code does not use the tabs and channels of the code that it replaced.', {
      action: ['Keep them', applyAsEdit],
    });
    return true;
  }

  switchTo({ document, tab }: TabReference, historyAction?: 'replaceState'): void {
    document.settings = { ...document.settings, view: { ...document.settings.view, tab } };
    this.library.switchTo(document, historyAction);
  }

  /** Call after an edit or a change of document, which makes the toast's action obsolete. */
  dismissToast(): void {
    this.#toast?.remove();
  }

  /** A pasted fragment shader keeps the previous vertex shader only if the two link. */
  async #removeUnlinkedVertexShader(pasted: TabReference): Promise<void> {
    const { project } = pasted.document;
    if (project.passes[pasted.tab]?.kind !== 'file') return;
    const vertexTab = await this.translator.call('findUnlinkedVertexTab', project, pasted.tab);
    if (vertexTab === undefined || project !== this.source.project) return;
    if (vertexTab < pasted.tab) pasted.tab--;
    this.source.removeTab(vertexTab, 'It does not link with the pasted fragment shader.');
  }
}
