import type { Bindings, BoundResource, Member, PassOutput, Reflection, Varying } from '../../pkg/shaderglot';
import { createElement } from '../ui/dom';
import { Pane } from './pane';
import { PassPicker } from './pass-picker';

type Cell = string | number | undefined;

interface Table {
  caption: string;
  columns: string[];
  rows: Cell[][];
}

/** Longer tables are truncated, because they are rebuilt on each edit. */
const MAX_ROWS = 200;

const splitCamelCase = (name: string) => name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);

function formatType({
  scalar,
  components,
  columns = 1,
}: {
  scalar: string;
  components: number;
  columns?: number;
}): string {
  if (columns > 1) return `${scalar}${columns}x${components}`;
  return components > 1 ? `${scalar}${components}` : scalar;
}

function createVaryingTable(caption: string, list: Varying[]): Table {
  const createCells = (varying: Varying) => {
    const { name, location, builtin, semantic, interpolation } = varying;
    const isDefault = builtin || interpolation === 'perspective';
    return [name, formatType(varying), location ?? builtin, semantic, isDefault ? undefined : interpolation];
  };
  return { caption, columns: ['Name', 'Type', 'Location', 'Semantic', 'Interpolation'], rows: list.map(createCells) };
}

function describeResource({ kind, texture, isRead, isWritten }: BoundResource): string {
  const shape = texture && [
    { flat: '2D', cube: 'cube', volume: '3D' }[texture.dimension],
    texture.isArray && 'array',
    texture.isMultisampled && 'multisampled',
    texture.format ?? texture.sampleType,
  ];
  const access = kind.startsWith('storage') && [isRead && 'read', isWritten && 'write'].filter(Boolean).join(' and ');
  return [splitCamelCase(kind), shape?.filter(Boolean).join(' '), access].filter(Boolean).join(', ');
}

function createMemberTable({ name, size, stride, members }: BoundResource): Table {
  const createCells = (member: Member) => {
    const lengths = member.arrays.map(({ length }) => `[${length || ''}]`);
    const strides = [
      ...member.arrays.map(({ stride }) => stride),
      ...(member.columns > 1 ? [member.columnStride] : []),
    ];
    const title = (member.name || name).replaceAll('[]', () => lengths.shift() ?? '[]');
    return [
      title,
      formatType(member),
      member.offset,
      strides.join(', '),
      member.default.slice(0, 16).map(roundToFloatPrecision).join(', '),
    ];
  };
  const caption = `${name}: ${[size > 0 && `${size} bytes`, stride > 0 && `${stride} bytes per element`].filter(Boolean).join(', then ')}`;
  return {
    caption,
    columns: ['Member', 'Type', 'Offset', 'Stride', 'Default'],
    rows: members.map(createCells),
  };
}

/** Rounds to the 7 significant digits of a 32-bit float. */
const roundToFloatPrecision = (value: number) => (Number.isInteger(value) ? value : Number(value.toPrecision(7)));

function createReflectionTables({
  stage,
  entry,
  workgroupSize,
  inputs,
  outputs,
  resources,
  constants,
}: Reflection): Table[] {
  return [
    {
      caption: 'Entry point',
      columns: ['Name', 'Stage', 'Workgroup size'],
      rows: [[entry, stage, stage === 'compute' ? workgroupSize.join(' × ') : undefined]],
    },
    createVaryingTable('Inputs', inputs),
    createVaryingTable('Outputs', outputs),
    {
      caption: 'Resources',
      columns: ['Name', 'Group', 'Binding', 'Register', 'Kind'],
      rows: resources.map((entry) => [entry.name, entry.group, entry.binding, entry.register, describeResource(entry)]),
    },
    ...resources.map(createMemberTable),
    {
      caption: 'Specialization constants',
      columns: ['Name', 'Type', 'Id', 'Default'],
      rows: constants.map((entry) => [entry.name, entry.scalar, entry.id, roundToFloatPrecision(entry.default)]),
    },
  ];
}

function createBindingTables({ uniforms, uniformsSize, textures }: Bindings): Table[] {
  return [
    {
      caption: 'Resources, all in group 0',
      columns: ['Name', 'Binding', 'Kind'],
      rows: [
        ['Shadertoy inputs', 0, 'uniform buffer'],
        ...(uniformsSize > 0 ? [['User uniforms', 1, 'uniform buffer']] : []),
        ...textures.flatMap(({ name, binding }) => [
          [name, binding, 'texture'],
          [name, binding + 1, 'sampler'],
        ]),
      ],
    },
    {
      caption: `User uniforms: ${uniformsSize} bytes`,
      columns: ['Member', 'Type', 'Offset'],
      rows: uniforms.map((uniform) => [uniform.name, formatType(uniform), uniform.offset]),
    },
  ];
}

/** Omits the columns that are empty in every row. */
function renderTable({ caption, columns, rows }: Table): HTMLElement {
  const isFilled = (_: Cell, column: number) => rows.some((createCells) => (createCells[column] ?? '') !== '');
  const renderRow = (tag: 'th' | 'td', cells: Cell[]) =>
    createElement('tr', {}, ...cells.filter(isFilled).map((cell) => createElement(tag, {}, String(cell ?? ''))));
  const truncationNote = rows.length > MAX_ROWS ? ` (the first ${MAX_ROWS} rows of ${rows.length})` : '';
  return createElement(
    'table',
    {},
    createElement('caption', {}, caption + truncationNote),
    createElement('thead', {}, renderRow('th', columns)),
    createElement('tbody', {}, ...rows.slice(0, MAX_ROWS).map((row) => renderRow('td', row))),
  );
}

/** Shows the interface and the resource bindings of the selected pass. */
export class ReflectionPane extends Pane {
  readonly passPicker = new PassPicker();
  readonly #body = createElement('div', { className: 'tables', tabIndex: 0 });
  #renderedKey = '';

  constructor() {
    super('reflection', 'Reflection', true);
    this.element.classList.add('output');
    this.bar.append(this.passPicker.element);
    this.element.append(this.#body);
  }

  show(pass?: PassOutput): void {
    this.markStale(false);
    if (pass && this.element.hidden) return;
    const tables = pass
      ? pass.reflection
        ? createReflectionTables(pass.reflection)
        : createBindingTables(pass.bindings)
      : [];
    const key = JSON.stringify(tables);
    if (key === this.#renderedKey) return;
    this.#renderedKey = key;
    this.#body.replaceChildren(...tables.filter(({ rows }) => rows.length > 0).map(renderTable));
  }

  markStale(isStale: boolean): void {
    this.element.classList.toggle('is-stale', isStale);
  }
}
