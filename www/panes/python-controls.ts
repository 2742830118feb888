import { SlidersHorizontal } from 'lucide';
import type { Options, PythonFlavour, PythonOptions } from '../../pkg/shaderglot';
import { createElement, createIconButton } from '../ui/dom';
import { createCheckbox, createIntegerInput, createRow } from '../ui/form';
import { createPopover } from '../ui/overlays';

const BACKENDS: Record<PythonFlavour, string> = { numpy: 'NumPy', numba: 'Numba', torch: 'PyTorch', plain: 'Plain' };

const TRANSFORMS = ['merge', 'hoist', 'jumps', 'unroll', 'fold', 'masks', 'names'];

export const NO_REPORT: PythonOptions = { varying: false, graph: false, treeAfter: undefined };

/** The reports that the pane can show instead of the program. */
const REPORTS: [label: string, options: PythonOptions][] = [
  ['The program', {}],
  ['Which variables vary per pixel', { varying: true }],
  ['The data-flow graph, as DOT', { graph: true }],
  ...TRANSFORMS.map((transform): [string, PythonOptions] => [`The IR after “${transform}”`, { treeAfter: transform }]),
];

/** The backend selector and the options of the Python pane. */
export class PythonControls {
  readonly elements: HTMLElement[];
  onChange = () => {};

  readonly #backend = createElement('select', { ariaLabel: 'Python backend', title: 'Python backend' });
  #pythonOptions: PythonOptions = {};

  constructor() {
    this.#backend.append(...Object.entries(BACKENDS).map(([backend, title]) => new Option(title, backend)));
    this.#backend.onchange = () => this.onChange();
    const button = createIconButton(SlidersHorizontal, 'Python options');
    this.elements = [this.#backend, button, createPopover(button, 'form', () => this.#createForm())];
  }

  get options(): Options {
    return { python: this.#backend.value as PythonFlavour, pythonOptions: this.#pythonOptions };
  }

  set options({ python = 'numpy', pythonOptions = {} }: Options) {
    this.#backend.value = python;
    this.#pythonOptions = pythonOptions;
  }

  #updateOptions(changes: PythonOptions): void {
    this.#pythonOptions = { ...this.#pythonOptions, ...changes };
    this.onChange();
  }

  #createForm(): Node[] {
    const options = this.#pythonOptions;
    const createOptionCheckbox = (name: 'separateRuntime' | 'foldConstants' | 'unroll', defaultValue: boolean) =>
      createCheckbox(options[name] ?? defaultValue, (checked) => this.#updateOptions({ [name]: checked }));
    const bound = createIntegerInput(options.unrollBound ?? 0, 0, 999, (unrollBound) =>
      this.#updateOptions({ unrollBound }),
    );

    const report = createElement('select', {}, ...REPORTS.map(([label]) => new Option(label)));
    report.selectedIndex = REPORTS.findLastIndex(([, reportOptions]) =>
      Object.entries(reportOptions).every(([name, value]) => options[name as keyof PythonOptions] === value),
    );
    report.onchange = () => this.#updateOptions({ ...NO_REPORT, ...REPORTS[report.selectedIndex]?.[1] });

    return [
      createElement('h3', {}, 'Python options'),
      createRow(createOptionCheckbox('separateRuntime', false), 'Put the runtime in a separate module'),
      createRow(createOptionCheckbox('foldConstants', true), 'Fold constants'),
      createRow(createOptionCheckbox('unroll', false), 'Unroll loops that have a constant trip count'),
      createRow('Unroll', bound, 'iterations of all other loops'),
      createRow('Show', report),
    ];
  }
}
