// The source languages. Their parser also drives indentation, bracket matching, comment toggling and number dragging.
import { HighlightStyle, StreamLanguage, type StringStream, syntaxHighlighting } from '@codemirror/language';
import { clike } from '@codemirror/legacy-modes/mode/clike';
import type { Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';
import type { Language } from '../../pkg/shaderglot';
import { classifyWord, GLSL, HLSL, RESHADE, type WordLists } from './keywords';

const toWordMap = (words: Iterable<string>) => Object.fromEntries([...words].map((word) => [word, true]));

function defineLanguage(name: string, words: WordLists) {
  return StreamLanguage.define(
    clike({
      name,
      keywords: toWordMap(words.keywords),
      blockKeywords: toWordMap('if else for while do switch struct'.split(' ')),
      atoms: toWordMap(['true', 'false']),
      indentStatements: false,
      hooks: {
        '#': (stream: StringStream) => stream.match(/^\s*\w*/) && 'meta',
        token: (stream: StringStream, _state: unknown, style: string | null) =>
          style === 'variable' ? classifyWord(stream.current(), stream.peek() === '(', words) : undefined,
      },
    }),
  );
}

const glsl = defineLanguage('glsl', GLSL);

/** `title` names the language, and `label` names the dialect. */
export const LANGUAGES: Record<Language, { title: string; label: string; fileExtension: string; syntax: Extension }> = {
  shadertoy: { title: 'GLSL', label: 'Shadertoy', fileExtension: 'glsl', syntax: glsl },
  glsl: { title: 'GLSL', label: 'GLSL', fileExtension: 'glsl', syntax: glsl },
  vulkan: { title: 'GLSL', label: 'Vulkan GLSL', fileExtension: 'glsl', syntax: glsl },
  hlsl: { title: 'HLSL', label: 'HLSL', fileExtension: 'hlsl', syntax: defineLanguage('hlsl', HLSL) },
  reshade: {
    title: 'ReShade FX',
    label: 'ReShade FX',
    fileExtension: 'fx',
    syntax: defineLanguage('reshade', RESHADE),
  },
};

export const sourceHighlighting = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.comment, class: 'code-comment' },
    { tag: tags.keyword, class: 'code-keyword' },
    { tag: tags.typeName, class: 'code-type' },
    { tag: [tags.standard(tags.variableName), tags.definition(tags.variableName)], class: 'code-builtin' },
    { tag: [tags.number, tags.atom, tags.bool], class: 'code-number' },
    { tag: tags.string, class: 'code-string' },
    { tag: tags.meta, class: 'code-meta' },
  ]),
);
