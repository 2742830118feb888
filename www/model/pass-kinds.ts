import type { Pass, PassKind } from '../../pkg/shaderglot';

const BUFFER = `void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    fragColor = vec4(fragCoord / iResolution.xy, 0.0, 1.0);
}
`;

const IMAGE = `void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.xy;
    fragColor = vec4(uv, 0.6 + 0.4 * sin(iTime), 1.0);
}
`;

const CUBE = `void mainCubemap(out vec4 fragColor, in vec2 fragCoord, in vec3 origin, in vec3 direction) {
    fragColor = vec4(0.5 + 0.5 * direction, 1.0);
}
`;

const SOUND = `vec2 mainSound(int index, float time) {
    return vec2(0.3 * sin(6.2831853 * 330.0 * time) * exp(-4.0 * fract(time)));
}
`;

/** The title and initial code of each pass kind, in the default tab order. */
export const PASS_KINDS: Record<PassKind, { title: string; starter: string }> = {
  common: { title: 'Common', starter: '// Every other tab starts with this code.\n' },
  bufferA: { title: 'Buffer A', starter: BUFFER },
  bufferB: { title: 'Buffer B', starter: BUFFER },
  bufferC: { title: 'Buffer C', starter: BUFFER },
  bufferD: { title: 'Buffer D', starter: BUFFER },
  cubeA: { title: 'Cube A', starter: CUBE },
  sound: { title: 'Sound', starter: SOUND },
  image: { title: 'Image', starter: IMAGE },
  file: { title: 'File', starter: '' },
};

export const KIND_ORDER = Object.keys(PASS_KINDS) as PassKind[];

const starters = import.meta.glob<string>('./starters/*', { query: '?raw', import: 'default', eager: true });

/** The file templates of the tab menu. */
export const NEW_FILES = Object.entries({
  'shader.vert': 'a vertex shader',
  'shader.frag': 'a fragment shader',
  'shader.comp': 'a compute shader',
  'shader.hlsl': 'an HLSL shader',
  'effect.fx': 'a ReShade effect',
  'common.h': 'an include file',
}).map(([name, description]) => ({
  what: description,
  file: createFilePass(name, starters[`./starters/${name}`] ?? ''),
}));

export function createPass(kind: PassKind): Pass {
  return { kind, code: PASS_KINDS[kind].starter, channels: [undefined, undefined, undefined, undefined] };
}

export function createFilePass(name: string, code: string): Pass {
  return { ...createPass('file'), name, code };
}

export const getPassTitle = ({ kind, name }: Pass) => name || PASS_KINDS[kind].title;

/** Whether the tab still has the code of its template. */
export const isStarter = ({ kind, code }: Pass) =>
  kind === 'file' ? NEW_FILES.some(({ file }) => file.code === code) : code === PASS_KINDS[kind].starter;

/** Returns `name`, with a numeric suffix before its extension if `isTaken(name)`. */
export function findUnusedName(name: string, isTaken: (name: string) => boolean): string {
  let candidate = name;
  for (let suffix = 2; isTaken(candidate); suffix++) candidate = name.replace(/(\.[^./]*)?$/, `${suffix}$1`);
  return candidate;
}
