import type { Control } from '../../pkg/shaderglot';
import { createElement } from '../ui/dom';

/** Limits the controls that a large uniform array creates. */
const MAX_CONTROLS = 200;

/** Controls for the shader's user-defined uniforms. */
export class UniformPanel {
  readonly element = createElement('div', {
    className: 'preview-uniforms',
    role: 'group',
    ariaLabel: 'Uniforms',
    hidden: true,
  });
  #values = new Map<string, number[]>();
  #declared: Control[] = [];

  constructor(readonly onChange: (name: string, value: number[]) => void) {}

  get values(): Record<string, number[]> {
    return Object.fromEntries(this.#values);
  }

  set values(values: Record<string, number[]>) {
    this.#values = new Map(Object.entries(values));
    this.#render();
  }

  show(declared: Control[]): void {
    // Rebuilding unchanged controls would interrupt a slider drag.
    if (JSON.stringify(declared) === JSON.stringify(this.#declared)) return;
    this.#declared = declared;
    this.#render();
  }

  #render(): void {
    const hiddenCount = this.#declared.length - MAX_CONTROLS;
    const rows = this.#declared.slice(0, MAX_CONTROLS).flatMap((uniform, index, all) => {
      const opensCategory = uniform.category !== '' && uniform.category !== all[index - 1]?.category;
      return [...(opensCategory ? [createElement('strong', {}, uniform.category)] : []), ...this.#createRow(uniform)];
    });
    this.element.replaceChildren(...rows);
    if (hiddenCount > 0) this.element.append(createElement('span', {}, `${hiddenCount} more uniforms are not shown`));
    this.element.hidden = this.#declared.length === 0;
  }

  #createRow(uniform: Control): HTMLElement[] {
    const { name, scalar, choices } = uniform;
    const title = uniform.label || name;
    const value = uniform.value.map((defaultValue, index) => this.#values.get(name)?.[index] ?? defaultValue);
    const set = (index: number, ...components: number[]) => {
      value.splice(index, components.length, ...components);
      this.#values.set(name, [...value]);
      this.onChange(name, value);
      controls.forEach((control) => control.update(value));
    };
    const controls = value.map((_, index) => {
      const label = value.length > 1 ? `${title}.${'xyzw'.charAt(index)}` : title;
      return (choices.length > 0 ? createSelect : scalar === 'bool' ? createCheckbox : createSlider)({
        label,
        index,
        uniform,
        set,
      });
    });
    if (uniform.isColour) controls.unshift(createColorPicker({ label: `${title} as a color`, index: 0, uniform, set }));
    controls.forEach((control) => control.update(value));
    return [
      createElement('code', { title: uniform.tooltip || name }, title),
      createElement('div', {}, ...controls.map((control) => control.element)),
    ];
  }
}

interface WidgetOptions {
  label: string;
  index: number;
  uniform: Control;
  set(index: number, ...components: number[]): void;
}

interface Widget {
  element: HTMLElement;
  update(value: number[]): void;
}

function createCheckbox({ label, index, set }: WidgetOptions): Widget {
  const input = createElement('input', {
    type: 'checkbox',
    ariaLabel: label,
    onchange: () => set(index, Number(input.checked)),
  });
  return { element: input, update: (value) => (input.checked = Boolean(value[index])) };
}

function createSelect({ label, index, uniform, set }: WidgetOptions): Widget {
  const options = uniform.choices.map((choice) => createElement('option', {}, choice));
  const select = createElement(
    'select',
    { ariaLabel: label, onchange: () => set(index, select.selectedIndex) },
    ...options,
  );
  return { element: select, update: (value) => (select.selectedIndex = value[index] ?? 0) };
}

/** The slider's range expands to include any value that is typed in the number input. */
function createSlider({ label, index, uniform: { scalar, min, max, step }, set }: WidgetOptions): Widget {
  const isFloat = scalar === 'float';
  const range = createElement('input', {
    type: 'range',
    ariaLabel: label,
    min: String(min ?? 0),
    max: String(max ?? (isFloat ? 1 : 10)),
    step: String(step ?? (isFloat ? 0.001 : 1)),
  });
  const number = createElement('input', {
    type: 'number',
    ariaLabel: `${label} as a number`,
    step: isFloat ? 'any' : '1',
  });
  for (const input of [range, number]) {
    input.oninput = () => Number.isFinite(input.valueAsNumber) && set(index, input.valueAsNumber);
  }
  const update = (value: number[]) => {
    const component = value[index] ?? 0;
    if (component > Number(range.max)) range.max = String(Math.ceil(2 * component));
    if (component < Number(range.min)) range.min = String(Math.floor(2 * component));
    range.valueAsNumber = component;
    if (number.valueAsNumber !== component) number.valueAsNumber = component;
  };
  return { element: createElement('span', {}, range, number), update };
}

function createColorPicker({ label, set }: WidgetOptions): Widget {
  const picker = createElement('input', { type: 'color', ariaLabel: label });
  const parseChannel = (offset: number) =>
    Number((parseInt(picker.value.slice(offset, offset + 2), 16) / 255).toFixed(4));
  picker.oninput = () => set(0, ...[1, 3, 5].map(parseChannel));
  const toHex = (component: number) =>
    Math.round(255 * Math.max(0, Math.min(component, 1)))
      .toString(16)
      .padStart(2, '0');
  return { element: picker, update: (value) => (picker.value = `#${value.slice(0, 3).map(toHex).join('')}`) };
}
