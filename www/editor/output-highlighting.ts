// Syntax highlighting for the outputs. Any edit may replace a whole output, so only the visible text is tokenized, with
// regular expressions.
import { type Extension, RangeSetBuilder } from '@codemirror/state';
import { Decoration, type DecorationSet, type EditorView, ViewPlugin, type ViewUpdate } from '@codemirror/view';
import { classifyWord, PYTHON, type WordLists } from './keywords';

const MAX_CACHED_TOKENS = 10_000;

/** Returns the start of the multiline token that contains offset `from`, or else `from`. */
function findTokenStart(text: string, from: number, multilineToken?: RegExp): number {
  for (const { index, 0: token } of multilineToken ? text.matchAll(multilineToken) : []) {
    if (index + token.length > from) return Math.min(index, from);
  }
  return from;
}

/** `multilineToken` matches the comments and strings that may span lines. */
function createHighlighter(
  tokens: RegExp,
  classify: (token: string) => string | undefined,
  multilineToken?: RegExp,
): Extension {
  const markCache = new Map<string, Decoration | null>();

  function getMark(token: string): Decoration | null {
    let mark = markCache.get(token);
    if (mark !== undefined) return mark;
    const tokenClass = classify(token);
    mark = tokenClass ? Decoration.mark({ class: `code-${tokenClass}` }) : null;
    if (markCache.size > MAX_CACHED_TOKENS) markCache.clear();
    markCache.set(token, mark);
    return mark;
  }

  function decorateViewport({ visibleRanges, state: { doc } }: EditorView): DecorationSet {
    const builder = new RangeSetBuilder<Decoration>();
    const text = doc.sliceString(0, visibleRanges.at(-1)?.to ?? 0);
    let decoratedEnd = 0;
    for (const { from, to } of visibleRanges) {
      tokens.lastIndex = Math.max(decoratedEnd, findTokenStart(text, doc.lineAt(from).from, multilineToken));
      for (let match; (match = tokens.exec(text)) && match.index < to;) {
        // A called identifier is classified and cached with its opening parenthesis.
        const mark = getMark(text[tokens.lastIndex] === '(' ? `${match[0]}(` : match[0]);
        if (mark) builder.add(match.index, (decoratedEnd = tokens.lastIndex), mark);
      }
    }
    return builder.finish();
  }

  return ViewPlugin.define(
    (view) => ({
      decorations: decorateViewport(view),
      update({ docChanged, viewportChanged }: ViewUpdate) {
        if (docChanged || viewportChanged) this.decorations = decorateViewport(view);
      },
    }),
    { decorations: ({ decorations }) => decorations },
  );
}

function createCodeHighlighter(comment: RegExp, string: RegExp, words: WordLists): Extension {
  const multilineToken = new RegExp(`${comment.source}|${string.source}`, 'g');
  const classify = (token: string) => {
    if (/^["']/.test(token)) return 'string';
    if (comment.test(token)) return 'comment';
    if (/^[#@]/.test(token)) return 'meta';
    return /^[.\d]/.test(token) ? 'number' : classifyWord(token.replace('(', ''), token.endsWith('('), words);
  };
  return createHighlighter(
    new RegExp(`${multilineToken.source}|${/\.?\d(?:[eE][-+]|[\w.])*|[#@]?\w+/.source}`, 'g'),
    classify,
    multilineToken,
  );
}

export const createCLikeHighlighter = (words: WordLists) =>
  createCodeHighlighter(/\/\/.*|\/\*[^]*?(?:\*\/|$)/, /"[^"\n]*"/, words);

export const pythonHighlighter = createCodeHighlighter(
  /#.*/,
  /"""[^]*?(?:"""|$)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/,
  PYTHON,
);

const SPIRV_TOKEN_CLASSES = [
  [/^(;|%\d+$)/, 'comment'],
  [/^"/, 'string'],
  [/^Op/, 'keyword'],
  [/^[-\d]/, 'number'],
  [/^\w/, 'type'],
] as const;

export const spirvHighlighter = createHighlighter(
  /;.*|"[^"\n]*"|-?\d[\w.+-]*|%?\w+/g,
  (token) => SPIRV_TOKEN_CLASSES.find(([pattern]) => pattern.test(token))?.[1],
);
