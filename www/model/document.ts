import {
  type Channel,
  type Pass,
  type PassKind,
  pasteCode,
  type Project,
  type Snapshot,
} from '../../pkg/shaderglot-lite';
import { type DraftReference, DraftWriter } from './draft-writer';
import { getPassTitle, isStarter } from './pass-kinds';
import type { Settings } from './settings';

/** An edit that removes this many characters, or half of a tab, first stores a version. */
const LARGE_DELETION_LENGTH = 100;
const MIN_DELETION_LENGTH = 20;

/** A tab of a document. */
export interface TabReference {
  document: ShaderDocument;
  tab: number;
}

const isBlank = (code: string) => !/\S/.test(code);

/** The editor converts line endings, and the translator's offsets must count the text that the editor holds. */
const normalizeLineEndings = (passes: Pass[]) =>
  passes.map((pass) => ({ ...pass, code: pass.code.replace(/\r\n?/g, '\n') }));

function replacePass(project: Project, tab: number, changes: Partial<Pass>): Project {
  return { ...project, passes: project.passes.map((pass, index) => (index === tab ? { ...pass, ...changes } : pass)) };
}

/** Differs between two projects if their buffers, the inputs of those buffers, or the readers of them differ. */
function getBufferGraphKey({ passes }: Project): string {
  const describePass = ({ kind, channels }: Pass) => {
    const isBuffer = kind.startsWith('buffer') || kind === 'cubeA';
    const inputs = channels.flatMap((channel, index) => {
      if (!channel || !(isBuffer || channel.source.kind === 'pass')) return [];
      const { source } = channel;
      return [[kind, index, 'src' in source ? { ...source, src: source.src.length } : source]];
    });
    return isBuffer ? [kind, ...inputs] : inputs;
  };
  return JSON.stringify(passes.flatMap(describePass));
}

/**
 * One shader, from when it is opened or pasted until another replaces it. Object identity is document identity: the
 * panes and the preview reset whenever they are given another instance, and discard results that belong to an earlier one.
 */
export class ShaderDocument {
  readonly draft: DraftWriter;
  /** The options and view state when they were last captured from the page. */
  settings: Settings;
  /** Incremented by each edit after which the preview must clear its buffers and start again at frame 0. */
  restartCount = 0;

  readonly #formatVersion: number;
  #project: Project;
  /** The last code of each tab that has been emptied, by title. A paste after Select all and Delete replaces that code. */
  readonly #deletedCode = new Map<string, string>();
  /** Passes that were added or pasted since Image last changed. A shader pasted over Image keeps them. */
  #pendingPasses = new Set<PassKind>();
  /** Whether this is an unedited intermediate state of a shader that is being pasted tab by tab. */
  #isIntermediate = false;

  constructor({ shaderglot, project, options, view }: Snapshot, draft?: DraftReference | DraftWriter) {
    this.#formatVersion = shaderglot;
    // A project file may set these three for all tabs, whereas the page shows and edits them per tab.
    const { language, stage, entry, ...otherOptions } = options ?? {};
    const passes = project.passes.map((pass) => ({
      ...pass,
      language: pass.language ?? language,
      stage: pass.stage ?? stage,
      entry: pass.entry ?? entry,
    }));
    this.#project = { ...project, passes: normalizeLineEndings(passes) };
    this.settings = { options: otherOptions, view };
    this.draft = draft instanceof DraftWriter ? draft : new DraftWriter(this.toSnapshot(), draft);
  }

  /** Each edit replaces this object and never mutates it, so that `===` compares revisions. */
  get project(): Project {
    return this.#project;
  }

  toSnapshot(project = this.#project): Snapshot {
    return { shaderglot: this.#formatVersion, project, ...this.settings };
  }

  /**
   * The state that the draft should hold, or `undefined` if the draft needs no change. Emptying the main tab usually
   * precedes a paste, so the draft keeps that tab's last code until the tab has text again.
   */
  getSnapshotToStore(): Snapshot | undefined {
    const tab = this.#project.passes.findIndex((_, index) => this.#isMainTab(index));
    const pass = this.#project.passes[tab];
    const code = pass && isBlank(pass.code) && this.#deletedCode.get(getPassTitle(pass));
    if (!code) return this.toSnapshot();
    const project = replacePass(this.#project, tab, { code });
    return JSON.stringify(project) === JSON.stringify(this.draft.project) ? undefined : this.toSnapshot(project);
  }

  rename(name: string): void {
    this.#update({ ...this.#project, name });
  }

  configurePass(tab: number, changes: Partial<Pass>): void {
    this.#update(replacePass(this.#project, tab, changes));
  }

  setChannel(tab: number, index: number, channel?: Channel): void {
    const pass = this.#project.passes[tab];
    if (!pass) return;
    const previous = pass.channels[index];
    if (previous && previous.source !== channel?.source) this.draft.requestVersion();
    // A binding that completes the current Image code shows that the pending passes belong to that code.
    if (pass.kind === 'image' && !previous && pass.code.includes(`iChannel${index}`)) this.#pendingPasses.clear();
    this.configurePass(tab, { channels: pass.channels.with(index, channel) as Pass['channels'] });
  }

  /** Adds, removes or replaces whole tabs. */
  setPasses(passes: Pass[]): void {
    const previousKinds = this.#project.passes.map(({ kind }) => kind);
    for (const { kind } of passes) {
      if (kind !== 'image' && kind !== 'file' && !previousKinds.includes(kind)) this.#pendingPasses.add(kind);
    }
    this.draft.requestVersion();
    this.#update({ ...this.#project, passes: normalizeLineEndings(passes) });
  }

  /** `removedLength` is the number of characters that the edit deleted or overwrote. */
  setCode(tab: number, code: string, removedLength: number): void {
    const pass = this.#project.passes[tab];
    if (!pass) return;
    const threshold = Math.max(MIN_DELETION_LENGTH, Math.min(LARGE_DELETION_LENGTH, pass.code.length / 2));
    if (removedLength >= threshold) this.draft.requestVersion();
    if (isBlank(code)) {
      if (!isBlank(pass.code)) this.#deletedCode.set(getPassTitle(pass), pass.code);
    } else {
      this.#isIntermediate = false;
      if (pass.kind === 'image') this.#pendingPasses.clear();
    }
    this.#project = replacePass(this.#project, tab, { code });
  }

  /**
   * Replaces the whole text of a tab. An edited copy, or code in place of a starter, is an edit of this document.
   * Unrelated code leaves this document unchanged, and starts the new document that is returned.
   */
  paste(tab: number, code: string): TabReference | undefined {
    const current = this.#project.passes[tab];
    if (!current) return undefined;
    const oldCode = isBlank(current.code) ? (this.#deletedCode.get(getPassTitle(current)) ?? '') : current.code;
    const oldProject = replacePass(this.#project, tab, { code: oldCode });
    const isPlaceholder = isStarter({ ...current, code: oldCode }) || (isBlank(oldCode) && !this.#isMainTab(tab));
    const pendingTabs = oldProject.passes.flatMap(({ kind }, index) => (this.#pendingPasses.has(kind) ? index : []));
    const project = isPlaceholder ? undefined : pasteCode(oldProject, tab, code, pendingTabs);
    if (!project) {
      this.setCode(tab, code, Infinity);
      if (isPlaceholder) {
        this.#project = { ...this.#project, pasted: true };
        this.restartCount++;
      }
      return undefined;
    }
    if (isBlank(current.code) && oldCode && this.draft.project === this.#project) {
      void this.draft.save(this.toSnapshot(oldProject));
    }
    return this.#createSuccessor(project, current, code);
  }

  /** Replaces the whole state with that of an earlier version. */
  restore({ project, options, view }: Snapshot): void {
    this.draft.requestVersion();
    this.#project = project;
    this.settings = { options, view };
  }

  #createSuccessor(project: Project, replaced: Pass, code: string): TabReference {
    const { kind } = replaced;
    const tab = Math.max(
      project.passes.findIndex((pass) => getPassTitle(pass) === getPassTitle(replaced) && pass.code === code),
      0,
    );
    const keepsOtherCode = kind !== 'image' && project.passes.length > 1;
    const isSecondaryPass = keepsOtherCode && kind !== 'file';
    // The layout, the output options, the resolution and the paused state are the user's choices, not the shader's.
    const { options: { defines, effectSize, ...outputOptions } = {}, view: { layout, playback } = {} } = this.settings;
    const { paused, resolution, uniforms } = playback ?? {};
    const snapshot: Snapshot = {
      shaderglot: this.#formatVersion,
      project,
      options: keepsOtherCode ? { ...outputOptions, defines, effectSize } : outputOptions,
      view: { tab, layout, playback: { paused, resolution, ...(isSecondaryPass && { uniforms }) } },
    };
    // All steps of a tab-by-tab paste share one draft.
    const continuesPaste = this.#isIntermediate && !this.#pendingPasses.has(kind);
    if (continuesPaste) this.draft.requestVersion();
    const document = new ShaderDocument(snapshot, continuesPaste ? this.draft : undefined);
    document.#isIntermediate = isSecondaryPass;
    if (isSecondaryPass) document.#pendingPasses = new Set([...this.#pendingPasses, kind]);
    return { document, tab };
  }

  #isMainTab(tab: number): boolean {
    const { passes } = this.#project;
    return passes.length === 1 || passes[tab]?.kind === 'image';
  }

  #update(project: Project): void {
    if (getBufferGraphKey(project) !== getBufferGraphKey(this.#project)) this.restartCount++;
    this.#project = project;
  }
}
