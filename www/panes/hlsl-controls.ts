import { SlidersHorizontal } from 'lucide';
import type { BranchHint, HlslOptions, LoopHint, Options, ShaderModel } from '../../pkg/shaderglot';
import { createElement, createIconButton } from '../ui/dom';
import { createCheckbox, createField, createRow, createSelect } from '../ui/form';
import { createPopover } from '../ui/overlays';

const MODELS: Record<ShaderModel, string> = { '3.0': 'SM 3.0', '4.0': 'SM 4.0', '5.0': 'SM 5.0', '6.0': 'SM 6.x' };
const LOOPS: Record<LoopHint, string> = { auto: 'No attribute', loop: '[loop]', unroll: '[unroll]' };
const BRANCHES: Record<BranchHint, string> = { auto: 'No attribute', branch: '[branch]', flatten: '[flatten]' };

/** The profile and the options of the HLSL pane. */
export class HlslControls {
  readonly elements: HTMLElement[];
  onChange = () => {};

  readonly #model = createSelect(MODELS, '5.0', (model) => this.#updateOptions({ model }));
  #hlsl: HlslOptions = {};

  constructor() {
    this.#model.ariaLabel = this.#model.title = 'Shader model';
    const button = createIconButton(SlidersHorizontal, 'HLSL options');
    this.elements = [this.#model, button, createPopover(button, 'form', () => this.#createForm())];
  }

  get options(): Options {
    return { hlsl: this.#hlsl };
  }

  set options({ hlsl = {} }: Options) {
    // The constants come from the preview's uniform values.
    this.#hlsl = { ...hlsl, constants: [] };
    this.#model.value = hlsl.model ?? '5.0';
  }

  get usesUniformValues(): boolean {
    return this.#hlsl.uniformsAsConstants ?? false;
  }

  getOptionsWithConstants(uniforms: Record<string, number[]>): Options {
    const constants = Object.entries(uniforms).map(([name, value]) => ({ name, value }));
    return { hlsl: { ...this.#hlsl, constants } };
  }

  #updateOptions(changes: HlslOptions): void {
    this.#hlsl = { ...this.#hlsl, ...changes };
    this.onChange();
  }

  #createForm(): Node[] {
    const { loops = 'auto', branches = 'auto' } = this.#hlsl;
    const createOptionCheckbox = (
      name: 'registers' | 'vulkanBindings' | 'lineDirectives' | 'uniformsAsConstants',
      defaultValue: boolean,
    ) => createCheckbox(this.#hlsl[name] ?? defaultValue, (checked) => this.#updateOptions({ [name]: checked }));
    return [
      createElement('h3', {}, 'HLSL options'),
      createRow(createOptionCheckbox('registers', true), 'Assign registers to resources'),
      createRow(createOptionCheckbox('vulkanBindings', false), 'Add [[vk::binding]] for Vulkan'),
      createRow(createOptionCheckbox('lineDirectives', false), 'Emit #line directives'),
      createRow(createOptionCheckbox('uniformsAsConstants', false), 'Replace uniforms with their current values'),
      createField(
        'Loops',
        createSelect(LOOPS, loops, (loops) => this.#updateOptions({ loops })),
      ),
      createField(
        'Branches',
        createSelect(BRANCHES, branches, (branches) => this.#updateOptions({ branches })),
      ),
    ];
  }
}
