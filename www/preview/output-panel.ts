import type { MemberValues, Mesh, OutputOutline, PipelineView, Player } from '../../pkg/shaderglot';
import { createElement } from '../ui/dom';

const MESHES: Record<Mesh, string> = { torus: 'Torus', sphere: 'Sphere', cube: 'Cube', square: 'Square' };

const MAX_BUFFER_ROWS = 64;
/** The minimum interval between table updates during playback. */
const REFRESH_INTERVAL_MS = 250;

/** The output and mesh selectors, and a table of the selected storage buffer's contents. */
export class OutputPanel {
  readonly #output = createElement('select', {
    ariaLabel: 'Displayed output',
    title: 'Displayed output',
    hidden: true,
  });
  readonly #mesh = createElement('select', { ariaLabel: 'Mesh', title: 'Mesh', hidden: true });
  readonly controls = [this.#output, this.#mesh];
  readonly table = createElement('div', {
    className: 'preview-storage',
    role: 'group',
    ariaLabel: 'Buffer',
    tabIndex: 0,
    hidden: true,
  });
  view: PipelineView | undefined;
  #outputs: OutputOutline[] = [];
  #lastRefreshTime = -Infinity;

  constructor(onChange: (view: PipelineView) => void) {
    const meshes = Object.entries(MESHES).map(([value, name]) => createElement('option', { value }, name));
    this.#mesh.append(createElement('option', { value: '' }, 'Any mesh'), ...meshes);
    const updateView = (changes: PipelineView) => {
      onChange((this.view = { ...this.view, ...changes }));
      this.#update();
    };
    this.#output.onchange = () => updateView({ output: this.#output.value });
    this.#mesh.onchange = () => updateView({ mesh: (this.#mesh.value as Mesh | '') || undefined });
  }

  /** The selected output, or undefined for a shader that lists no outputs. */
  get output(): OutputOutline | undefined {
    return this.#outputs.find(({ name }) => name === this.view?.output) ?? this.#outputs[0];
  }

  show(outputs: OutputOutline[]): void {
    this.#outputs = outputs;
    this.#output.replaceChildren(...outputs.map(({ name }) => createElement('option', { value: name }, name)));
    this.#update();
  }

  #update(): void {
    this.#output.hidden = this.#outputs.length < 2;
    this.#output.value = this.output?.name ?? '';
    this.#mesh.hidden = !this.output?.hasMesh;
    this.#mesh.value = this.view?.mesh ?? '';
    this.table.hidden = !this.output?.isBuffer;
  }

  /** Call after each frame. */
  async refreshTable(player: Player, isLive: boolean): Promise<void> {
    const { output } = this;
    if (!output?.isBuffer || (isLive && performance.now() - this.#lastRefreshTime < REFRESH_INTERVAL_MS)) return;
    this.#lastRefreshTime = performance.now();
    // The read fails if another shader has loaded since. That shader's first frame refreshes the table.
    const contents = await player.readStorage(output.name, MAX_BUFFER_ROWS).catch(() => undefined);
    if (contents) this.table.replaceChildren(createTable(contents.members));
  }
}

function createTable(members: MemberValues[]): HTMLElement {
  const createCell = ({ scalar, width, values }: MemberValues, index: number) => {
    const components = values.slice(index * width, (index + 1) * width);
    return createElement(
      'td',
      {},
      components.map((value) => (scalar === 'float' ? +value.toPrecision(7) : value)).join(', '),
    );
  };
  const length = Math.min(MAX_BUFFER_ROWS, Math.max(...members.map(({ width, values }) => values.length / width)));
  const rows = Array.from({ length }, (_, index) =>
    createElement(
      'tr',
      {},
      createElement('th', { scope: 'row' }, String(index)),
      ...members.map((member) => createCell(member, index)),
    ),
  );
  const headings = ['Index', ...members.map(({ name }) => name)].map((name) =>
    createElement('th', { scope: 'col' }, name),
  );
  return createElement('table', {}, createElement('tr', {}, ...headings), ...rows);
}
