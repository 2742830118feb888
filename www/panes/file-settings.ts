import { ChevronDown } from 'lucide';
import type { Language, Options, Pass, Project } from '../../pkg/shaderglot';
import { LANGUAGES } from '../editor/languages';
import type { DetectedLanguage } from '../editor/tab-editors';
import { getPassTitle } from '../model/pass-kinds';
import { createElement, createIcon, setText } from '../ui/dom';
import { createField, createIntegerInput, createSelect, createTextInput } from '../ui/form';
import { createPopover } from '../ui/overlays';

interface OpenTab {
  getCurrent(): { project: Project; tab: number; detected: DetectedLanguage };
  configure(changes: Partial<Pass>): void;
}

const STAGES = { '': 'Detect', vertex: 'Vertex', fragment: 'Fragment', compute: 'Compute' };
const HLSL_VERSIONS = { '': 'Detect', fxc: 'FXC', '2018': 'DXC, HLSL 2018', '2021': 'DXC, HLSL 2021' };

const DEFAULT_EFFECT_SIZE: [number, number] = [1280, 720];
const MAX_EFFECT_SIZE = 8192;

function createHlslVersionSelect(pass: Pass, configure: OpenTab['configure']): HTMLSelectElement {
  const onChange = (version: keyof typeof HLSL_VERSIONS) => configure({ hlslVersion: version || undefined });
  const select = createSelect(HLSL_VERSIONS, pass.hlslVersion ?? '', onChange);
  // An object lists its numeric keys first, so the two years move to the end.
  select.append(...[...select.options].filter(({ value }) => Number(value) > 0));
  select.value = pass.hlslVersion ?? '';
  return select;
}

/** Shows the language and the stage of the open tab, and lets the user set them. */
export class FileSettings {
  readonly elements: HTMLElement[];
  /** Called when `options`, which apply to all tabs, have changed. */
  onChange = () => {};

  readonly #summary = createElement('span');
  #options: Options = {};

  constructor(private readonly open: OpenTab) {
    const title = 'Language and stage';
    const button = createElement(
      'button',
      { className: 'language-summary', title },
      this.#summary,
      createIcon(ChevronDown),
    );
    this.elements = [button, createPopover(button, 'form', () => this.#createForm())];
  }

  get options(): Options {
    return this.#options;
  }

  set options({ defines, effectSize }: Options) {
    this.#options = { ...(defines && { defines }), ...(effectSize && { effectSize }) };
  }

  show({ language, stages }: DetectedLanguage): void {
    const omitsStages = language === 'shadertoy' || !stages;
    const summary = LANGUAGES[language].label + (omitsStages ? '' : ` · ${stages.join(', ') || 'header'}`);
    setText(this.#summary, summary);
  }

  #updateOptions(changes: Options): void {
    this.#options = { ...this.#options, ...changes };
    this.onChange();
  }

  #createForm(): Node[] {
    const { project, tab, detected } = this.open.getCurrent();
    const pass = project.passes[tab];
    const heading = createElement('h3', {}, 'Language and stage');
    const { defines = [], effectSize = DEFAULT_EFFECT_SIZE } = this.#options;
    const sharedFields = [
      createElement('h3', {}, 'All tabs'),
      createField(
        'Macros',
        createTextInput(
          defines.join(' '),
          'NAME OTHER=2',
          (text) => void this.#updateOptions({ defines: text.match(/\S+/g) ?? [] }),
        ),
      ),
    ];
    if (!pass || (pass.kind !== 'file' && project.passes.length > 1)) {
      const hint = 'Shadertoy passes are always GLSL. To use another language, add a file with the + button.';
      return [heading, createElement('p', { className: 'muted' }, hint), ...sharedFields];
    }
    const { configure } = this.open;
    const rename = (name: string) => {
      const isTaken = project.passes.some((other, index) => index !== tab && getPassTitle(other) === name);
      if (!name || isTaken) return name ? 'Another tab has this name.' : 'A file needs a name.';
      return void configure({ name });
    };
    const languages = {
      '': pass.language ? 'Detect' : `Detect (${LANGUAGES[detected.language].label})`,
      ...Object.fromEntries(Object.entries(LANGUAGES).map(([language, { label }]) => [language, label])),
    } as Record<Language | '', string>;
    const createSizeInput = (index: number, ariaLabel: string) => {
      const onChange = (value: number) =>
        this.#updateOptions({
          effectSize: (this.#options.effectSize ?? effectSize).with(index, value) as [number, number],
        });
      return Object.assign(createIntegerInput(effectSize[index] ?? 1, 1, MAX_EFFECT_SIZE, onChange), { ariaLabel });
    };
    return [
      heading,
      pass.kind === 'file' && createField('File name', createTextInput(getPassTitle(pass), '', rename)),
      createField(
        'Language',
        createSelect(languages, pass.language ?? '', (language) => configure({ language: language || undefined })),
      ),
      createField(
        'Stage',
        createSelect(STAGES, pass.stage ?? '', (stage) => configure({ stage: stage || undefined })),
      ),
      createField(
        'HLSL entry',
        createTextInput(pass.entry ?? '', 'All entry points', (entry) => void configure({ entry: entry || undefined })),
      ),
      detected.language === 'hlsl' && createField('HLSL version', createHlslVersionSelect(pass, configure)),
      ...sharedFields,
      detected.language === 'reshade' &&
        createField('Screen size', createSizeInput(0, 'BUFFER_WIDTH'), '×', createSizeInput(1, 'BUFFER_HEIGHT')),
    ].filter((node) => node !== false);
  }
}
