import type { Details, Note } from '../../pkg/shaderglot';

export interface Range {
  from: number;
  to: number;
}

/** A range in one tab of the source. */
export interface Span extends Range {
  tab: number;
}

interface Mapping {
  output: Range;
  source: Span;
}

export const getLength = ({ from, to }: Range) => to - from;

/** An empty `inner` range is contained if the character after it is. */
export const containsRange = (outer: Range, inner: Range) =>
  outer.from <= inner.from && inner.to <= outer.to && inner.from < outer.to;

export function findSmallest<Item>(items: Item[], getRange: (item: Item) => Range): Item | undefined {
  return items.reduce<Item | undefined>(
    (best, item) => (best && getLength(getRange(best)) <= getLength(getRange(item)) ? best : item),
    undefined,
  );
}

function mergeRanges(ranges: Range[]): Range[] {
  const merged: Range[] = [];
  for (const range of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && range.from <= last.to) last.to = Math.max(last.to, range.to);
    else merged.push({ ...range });
  }
  return merged;
}

/** Maps ranges between the source and one output, in both directions. */
export class SourceMap {
  readonly notes: Note[];
  readonly #bytes: Uint8Array;
  #decoded?: Mapping[];

  constructor(readonly details?: Details) {
    this.notes = details?.notes ?? [];
    this.#bytes = details?.map ?? new Uint8Array();
  }

  /** Decoded lazily, because most maps are replaced by the next keystroke before any lookup. */
  get #mappings(): Mapping[] {
    const data = new DataView(this.#bytes.buffer, this.#bytes.byteOffset);
    return (this.#decoded ??= Array.from({ length: this.#bytes.length / 20 }, (_, index) => {
      const readField = (fieldIndex: number) => data.getUint32(index * 20 + fieldIndex * 4, true);
      return {
        output: { from: readField(0), to: readField(1) },
        source: { tab: readField(2), from: readField(3), to: readField(4) },
      };
    }));
  }

  /** Returns the smallest mapped source span that contains `span`. */
  findEnclosingSpan(span: Span): Span | undefined {
    const mappings = this.#mappings.filter(({ source }) => source.tab === span.tab && containsRange(source, span));
    return findSmallest(mappings, ({ source }) => source)?.source;
  }

  /** Returns the output ranges of all mappings within `span`, or else of the smallest mapping that contains it. */
  findOutputRanges(span: Span): Range[] {
    const findContained = (outer?: Span) =>
      outer ? this.#mappings.filter(({ source }) => source.tab === outer.tab && containsRange(outer, source)) : [];
    const mappings = findContained(span);
    return mergeRanges(
      (mappings.length > 0 ? mappings : findContained(this.findEnclosingSpan(span))).map(({ output }) => output),
    );
  }

  /** Returns the union of all mappings within the output `range`, or else the smallest mapping that contains it. */
  findSource(range: Range): Mapping | undefined {
    const contained = this.#mappings.filter(({ output }) => containsRange(range, output));
    const [first] = contained;
    if (!first) {
      const enclosing = this.#mappings.filter(({ output }) => containsRange(output, range));
      return findSmallest(enclosing, ({ output }) => output);
    }
    const source = { ...first.source };
    for (const mapping of contained.filter((mapping) => mapping.source.tab === source.tab)) {
      source.from = Math.min(source.from, mapping.source.from);
      source.to = Math.max(source.to, mapping.source.to);
    }
    return { output: range, source };
  }

  /** Pairs each note with the output range of the mapping that has the note's start and the nearest end. */
  locateNotes(): { note: Note; output: Range }[] {
    const getStartKey = ({ tab, from }: Span) => tab * 2 ** 32 + from;
    const candidates = new Map(this.notes.map((note): [number, Mapping[]] => [getStartKey(note), []]));
    for (const mapping of this.#mappings) candidates.get(getStartKey(mapping.source))?.push(mapping);
    return this.notes.flatMap((note) => {
      const getEndDistance = ({ source }: Mapping) => ({ from: 0, to: Math.abs(source.to - note.to) });
      const output = findSmallest(candidates.get(getStartKey(note)) ?? [], getEndDistance)?.output;
      return output ? [{ note, output }] : [];
    });
  }
}
