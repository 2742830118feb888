import {
  decodeTextFile,
  missingIncludes,
  openFiles,
  openSnapshots,
  type Pass,
  type Snapshot,
} from '../../pkg/shaderglot-lite';
import { ShaderDocument } from '../model/document';
import { createFilePass } from '../model/pass-kinds';
import { showError, showToast } from '../ui/toasts';
import type { Translator } from '../worker/translator';
import type { Library } from './library';

interface SourceTabs {
  /** The open document's passes, as they must be when files are added to them. */
  getPassesAsFiles(): Pass[];
  setPasses(passes: Pass[]): void;
  addPasses(files: Pass[]): void;
}

/** Shadertoy JSON or a project file may embed videos. */
const MAX_FILE_SIZE_MB = 200;

async function readText(file: File): Promise<string> {
  if (/^(image|audio|video)\//.test(file.type)) {
    throw new Error(`${file.name} is not a shader. To use it in one, drop it on a channel below the source.`);
  }
  if (file.size > MAX_FILE_SIZE_MB * 2 ** 20) throw new Error(`${file.name} is over ${MAX_FILE_SIZE_MB} MB.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return decodeTextFile(bytes);
  } catch (cause) {
    throw new Error(`${file.name}: ${(cause as Error).message}`, { cause });
  }
}

/** Opens pasted text and dropped files as new documents, or adds the files to the open document. */
export class Importer {
  onShowDrafts = () => {};

  constructor(
    private readonly library: Library,
    private readonly tabs: SourceTabs,
    private readonly translator: Translator,
  ) {}

  /** Opens a link, a project file, Shadertoy JSON or code as a new draft. */
  openText(text: string): void {
    try {
      this.#openAll(openSnapshots(text)).catch(showError);
    } catch (error) {
      showError(error);
    }
  }

  /** Opens files as a new draft, unless they are part of the open document. */
  async openFiles(files: File[]): Promise<void> {
    const names = files.map(({ name }) => name);
    const texts = await Promise.all(files.map(readText));
    const snapshots = texts.length === 1 ? openSnapshots(texts[0] ?? '') : [];
    if (snapshots.length > 1) return this.#openAll(snapshots);
    const snapshot = openFiles(names, texts);
    const areSourceFiles = snapshot.project.passes.every(({ name = '' }) => names.includes(name));
    const mayAttach = areSourceFiles || missingIncludes(this.library.document.project).length > 0;
    if (!mayAttach || !(await this.#attachFiles(names, texts))) this.library.openNew(snapshot);
  }

  /** Adds a tab for each file. */
  async addFiles(files: File[]): Promise<void> {
    this.tabs.addPasses(await Promise.all(files.map(async (file) => createFilePass(file.name, await readText(file)))));
  }

  /** Returns whether the files were added to the open document. */
  async #attachFiles(names: string[], texts: string[]): Promise<boolean> {
    // The `lite` module cannot detect the language or the stage of a file.
    await this.translator.loadModule('core');
    const { project } = this.library.document;
    const passes = this.tabs.getPassesAsFiles();
    const result = await this.translator.call('attachFiles', { ...project, passes }, names, texts);
    if (project !== this.library.document.project) return this.#attachFiles(names, texts);
    if (result) this.tabs.setPasses(result.passes);
    return result !== undefined;
  }

  /** Opens the first snapshot, and stores each of the others as a draft. */
  async #openAll([first, ...others]: Snapshot[]): Promise<void> {
    if (!first) return;
    const storeDraft = async (snapshot: Snapshot) => {
      const { draft } = new ShaderDocument(snapshot);
      await draft.save(snapshot);
      return draft.status === 'saved';
    };
    const results = others.length > 0 && this.library.keepsDrafts ? await Promise.all(others.map(storeDraft)) : [];
    if (!this.library.openNew(first) || others.length === 0) return;
    const unsavedCount = others.length - results.filter(Boolean).length;
    const summary = `This JSON contains ${others.length + 1} shaders. The first is open`;
    if (unsavedCount > 0)
      showToast(`${summary}, but ${unsavedCount} could not be stored as drafts.`, { isError: true });
    else showToast(`${summary}, and each is saved as a draft.`, { action: ['Show drafts', () => this.onShowDrafts()] });
  }
}
