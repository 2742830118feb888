// Makes a vertex and a fragment shader of a Khronos case, with real attributes, varyings and uniforms.
import { buildComparison, type Case, type Value } from './deqp-cases';

export interface Program {
  vertex: string;
  fragment: string;
}

/** No attribute or varying is a bool, and GLSL ES 1.00 has only floats. */
function getInterfaceType(type: string, { isVersion300 }: Case): string {
  if (isVersion300 && !type.startsWith('b')) return type;
  return type.startsWith('mat') ? type : type.replace(/^[biu]?vec/, 'vec').replace(/^(bool|int|uint)$/, 'float');
}

function fillTemplate(text: string, parts: Record<string, string[]>): string {
  return text.replace(/\$\{(\w+)(?::single-line)?\}/g, (_, name: string) => parts[name]?.join(' ') ?? '');
}

export function toProgram(testCase: Case): Program {
  const { values, isVersion300, fragment = '', vertex } = testCase;
  const [inputs, outputs] = ['input', 'output'].map((storage) => values.filter((value) => value.storage === storage));
  const [attribute, vertexOutput, fragmentInput] = isVersion300
    ? ['in', 'out', 'in']
    : ['attribute', 'varying', 'varying'];
  const color = isVersion300 ? 'dEQP_FragColor' : 'gl_FragColor';
  const needsConversion = ({ type }: Value) => getInterfaceType(type, testCase) !== type;
  const declareUniforms = (text: string) =>
    values
      .filter(({ storage, name }) => storage === 'uniform' && !name.includes('.'))
      .filter(({ name }) => !new RegExp(`uniform [\\w ]+ ${name};`).test(text))
      .map(({ type, name }) => `uniform highp ${type} ${name};`.replace('highp b', 'b'));
  const attributes = [
    `${attribute} highp vec4 dEQP_Position;`,
    ...inputs.map((value) =>
      needsConversion(value)
        ? `${attribute} ${getInterfaceType(value.type, testCase)} a_${value.name};`
        : `${attribute} ${value.type} ${value.name};`,
    ),
  ];
  const setup = inputs.filter(needsConversion).map(({ type, name }) => `${type} ${name} = ${type}(a_${name});`);
  const locals = outputs.map(({ type, name }) => `${type} ${name};`);
  const references = [
    isVersion300 ? `layout(location = 0) out mediump vec4 ${color};` : '',
    ...outputs.map(({ type, name }) => `uniform ${type} ref_${name};`),
  ];
  const condition = outputs.map((value) => `(${buildComparison(value, `ref_${value.name}`)})`).join(' && ') || 'true';
  const outputStatement = `${color} = vec4(${condition});`;
  const position = 'gl_Position = dEQP_Position;';
  if (vertex !== undefined) {
    const parts = {
      VERTEX_DECLARATIONS: [...attributes, ...declareUniforms(vertex)],
      VERTEX_SETUP: setup,
      VERTEX_OUTPUT: [position],
      FRAGMENT_DECLARATIONS: [...references, ...locals, ...declareUniforms(fragment)],
      FRAGMENT_OUTPUT: [outputStatement],
      FRAG_COLOR: [color],
    };
    return { vertex: fillTemplate(vertex, parts), fragment: fillTemplate(fragment, parts) };
  }
  const declareVaryings = (direction: string) =>
    outputs.map(
      ({ type, name }) => `${isVersion300 ? 'flat' : ''} ${direction} ${getInterfaceType(type, testCase)} v_${name};`,
    );
  const parts = {
    DECLARATIONS: [...attributes, ...locals, ...declareVaryings(vertexOutput), ...declareUniforms(fragment)],
    SETUP: setup,
    OUTPUT: [position, ...outputs.map(({ type, name }) => `v_${name} = ${getInterfaceType(type, testCase)}(${name});`)],
    POSITION_FRAG_COLOR: ['gl_Position'],
  };
  const check = [
    `#version ${isVersion300 ? '300 es' : '100'}`,
    'precision highp float;',
    ...references,
    ...declareVaryings(fragmentInput),
    `void main() { ${outputs.map(({ type, name }) => `${type} ${name} = ${type}(v_${name});`).join(' ')} ${outputStatement} }`,
  ];
  return { vertex: fillTemplate(fragment, parts), fragment: check.join('\n') };
}
