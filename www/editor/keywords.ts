// Word lists for syntax highlighting only. The compiler has its own keyword tables.

export interface WordLists {
  keywords: Set<string>;
  types: RegExp;
  /** Built-in variables and semantics. */
  inputs: RegExp;
}

const COMMON_KEYWORDS = 'if else for while do switch case default break continue return discard struct const';

const SHADERTOY_INPUTS = 'i(Resolution|Time(Delta)?|Frame(Rate)?|Mouse|Date|SampleRate|Channel(\\d|Time|Resolution))';

const matchWholeWord = (...patterns: RegExp[]) => new RegExp(`^(${patterns.map(({ source }) => source).join('|')})$`);

function createWordLists(keywords: string, types: RegExp[], ...inputs: RegExp[]): WordLists {
  return {
    keywords: new Set(keywords.split(/\s+/)),
    types: matchWholeWord(...types),
    inputs: matchWholeWord(RegExp(SHADERTOY_INPUTS), ...inputs),
  };
}

export const GLSL = createWordLists(
  `${COMMON_KEYWORDS} in out inout uniform precision lowp mediump highp layout attribute varying buffer shared flat smooth
  noperspective centroid sample invariant precise readonly writeonly coherent volatile restrict`,
  [/void|bool|u?int|float|double|[biud]?vec[234]|d?mat[234](x[234])?/, /[iu]?(sampler|image)([123]D|Cube|Buffer)\w*/],
  /gl_\w+/,
);

export const WGSL = createWordLists(`${COMMON_KEYWORDS} fn let var loop continuing alias override diagnostic enable`, [
  /bool|[fiu]32|f16|vec[234][fiuh]?|mat[234]x[234]f?|array|atomic|ptr|sampler(_comparison)?/,
  /texture_([123]d|cube|depth|storage|multisampled)\w*/,
]);

const HLSL_KEYWORDS = `${COMMON_KEYWORDS} in out inout static cbuffer tbuffer register packoffset typedef uniform precise row_major
  column_major groupshared nointerpolation noperspective centroid inline namespace template typename enum`;

const HLSL_TYPES = [
  /void|(bool|u?int|dword|float|half|fixed|double|min1[026](float|u?int))([1-4](x[1-4])?)?|vector|matrix/,
  /(RW)?(Texture([123]D|Cube)\w*|(Structured|ByteAddress)?Buffer)|ConstantBuffer|Sampler(Comparison)?State/,
  /sampler([123]D|CUBE)?/,
];

const SEMANTICS = /SV_\w+|(POSITION|NORMAL|TANGENT|TEXCOORD|COLOR|VPOS|VFACE|DEPTH)\d*/;

export const HLSL = createWordLists(HLSL_KEYWORDS, HLSL_TYPES, SEMANTICS);

export const RESHADE = createWordLists(
  `${HLSL_KEYWORDS} technique pass`,
  [...HLSL_TYPES, /(texture|storage)([123]D)?|string/],
  SEMANTICS,
  /BUFFER_\w+|ui_\w+|(Vertex|Pixel|Compute)Shader|RenderTarget\d?/,
);

export const METAL = createWordLists(
  `${COMMON_KEYWORDS} using namespace vertex fragment kernel constant device thread threadgroup constexpr template typedef inline`,
  [/void|(packed_)?(bool|u?int|float|half|char)([2-4](x[2-4])?)?|sampler|(texture|depth)([123]d|cube)\w*/],
);

export const PYTHON = createWordLists(
  `and as assert async await break class continue def del elif else except finally for from global if import in is
  lambda nonlocal not or pass raise return try while with yield`,
  [/bool|int|float|str|list|tuple|dict|[biu]?vec[234]|mat[234](x[234])?/],
);

type TokenClass = 'keyword' | 'type' | 'builtin' | 'number' | 'meta';

export function classifyWord(
  word: string,
  isCalled: boolean,
  { keywords, types, inputs }: WordLists,
): TokenClass | undefined {
  if (keywords.has(word)) return 'keyword';
  if (types.test(word)) return 'type';
  if (inputs.test(word)) return 'meta';
  if (/^(true|false|True|False|None)$/.test(word)) return 'number';
  return isCalled ? 'builtin' : undefined;
}
