// Form controls for the option popovers.
import { createElement } from './dom';

export const createRow = (...children: (Node | string)[]) => createElement('label', { className: 'row' }, ...children);

/** A row with a fixed-width label, so that the controls of consecutive rows align. */
export const createField = (label: string, ...controls: (Node | string)[]) =>
  createRow(createElement('span', {}, label), ...controls);

export function createCheckbox(checked: boolean, onChange: (checked: boolean) => void): HTMLInputElement {
  const input = createElement('input', { type: 'checkbox', checked, onchange: () => onChange(input.checked) });
  return input;
}

export function createSelect<Value extends string>(
  labels: Record<Value, string>,
  value: Value,
  onChange: (value: Value) => void,
): HTMLSelectElement {
  const options = Object.entries<string>(labels).map(([key, label]) => new Option(label, key, false, key === value));
  const select = createElement('select', { onchange: () => onChange(select.value as Value) }, ...options);
  return select;
}

export function createIntegerInput(
  value: number,
  min: number,
  max: number,
  onChange: (value: number) => void,
): HTMLInputElement {
  const input = createElement('input', { type: 'number', min: String(min), max: String(max), value: String(value) });
  input.oninput = () => input.validity.valid && onChange(input.valueAsNumber || min);
  return input;
}

/** `onChange` returns a validation message to reject the text. */
export function createTextInput(
  value: string,
  placeholder: string,
  onChange: (value: string) => string | undefined,
): HTMLInputElement {
  const input = createElement('input', { type: 'text', value, placeholder, spellcheck: false, autocapitalize: 'off' });
  input.oninput = () => {
    input.setCustomValidity(onChange(input.value.trim()) ?? '');
    input.reportValidity();
  };
  return input;
}
