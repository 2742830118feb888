// The checks of one shader: its translation to each target, and its preview against the original GLSL on WebGL2.
import { spawnSync } from 'node:child_process';
import type { Project, Target } from '../../pkg/shaderglot';
import { renderPreview, getMismatchRatio, SMALL_SCENE } from '../../tests/browser/runtime/images.ts';
import { MEDIA_SOURCES } from '../../tests/browser/runtime/package.ts';
import { renderOnWebGl2 } from '../../tests/browser/runtime/webgl2-host.ts';
import type { BrowserSession } from './session.ts';

/** A pixel differs if a component differs by more than this, out of 255. */
const COMPONENT_TOLERANCE = 4;
const MAX_MISMATCH_RATIO = 0.02;

interface TargetCheck {
  name: string;
  target: Extract<Target, 'wgsl' | 'spirv' | 'hlsl' | 'python' | 'glsl' | 'metal'>;
  /** A command that validates the output on its standard input. */
  validator?: string[];
}

const TARGET_CHECKS: TargetCheck[] = [
  { name: 'wgsl (Chromium)', target: 'wgsl' },
  { name: 'spirv (spirv-val)', target: 'spirv', validator: ['spirv-val', '--target-env', 'vulkan1.1', '-'] },
  { name: 'glsl (glslang)', target: 'glsl', validator: ['glslangValidator', '--stdin', '-S', 'frag'] },
  {
    name: 'python (CPython)',
    target: 'python',
    validator: ['python3', '-c', 'import sys; compile(sys.stdin.buffer.read(), "shader.py", "exec")'],
  },
  // .ci/hlsl compiles a corpus with FXC and DXC, which need Wine.
  { name: 'hlsl (not compiled)', target: 'hlsl' },
  { name: 'metal (not compiled)', target: 'metal' },
];
const PREVIEW_CHECK = 'preview (WebGL2 image)';

export const CHECK_NAMES = [...TARGET_CHECKS.map(({ name }) => name), PREVIEW_CHECK];

export interface ShaderResult {
  /** Has an entry for each check that ran, which is `undefined` if the check passed. */
  errors: Map<string, string | undefined>;
  /** Why some or all checks did not run. */
  skipReason?: string;
}

/** Runs in the page. Returns an error message, or the outputs as strings and byte arrays. */
async function translateInPage({ project, target }: { project: Project; target: TargetCheck['target'] }) {
  const { diagnostics, passes, python } = shaderglot.translateProject(project, { targets: [target] });
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (error) return `line ${error.line}: ${error.message}`;
  const outputs = target === 'python' ? [python] : passes.map((pass) => pass[target]);
  if (outputs.length === 0 || !outputs.every((output) => output !== undefined)) return 'an output is missing';
  if (target !== 'wgsl') return outputs;

  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error('The browser has no WebGPU adapter.');
  const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features] as GPUFeatureName[] });
  device.pushErrorScope('validation');
  for (const code of outputs) device.createShaderModule({ code: code as string });
  const validationError = await device.popErrorScope();
  device.destroy();
  return validationError?.message ?? outputs;
}

async function checkTarget(session: BrowserSession, project: Project, { target, validator }: TargetCheck) {
  const outputs = await session.run((page) => page.evaluate(translateInPage, { project, target }));
  if (!Array.isArray(outputs)) return String(outputs);
  if (!validator) return undefined;
  const [program, ...args] = validator;
  for (const input of outputs) {
    const { status, error, stdout, stderr } = spawnSync(program, args, { input, encoding: 'utf8' });
    if (status === 0) continue;
    if (status === null && error) throw error;
    return `${program}: ${/^.*error.*$/im.exec(`${stdout}\n${stderr}`)?.[0] ?? `exit status ${status}`}`;
  }
  return undefined;
}

/** Makes the channels reproducible: images and volumes become test data, and every other external input is unbound. */
function replaceExternalInputs(project: Project): Project {
  const replacements = Object.values(MEDIA_SOURCES);
  const passes = project.passes.map((pass) => {
    const channels = pass.channels.map((channel) => {
      if (!channel || channel.source.kind === 'pass') return channel;
      const source = replacements.find(({ kind }) => kind === channel.source.kind);
      return source && { ...channel, source };
    });
    return { ...pass, channels: channels as typeof pass.channels };
  });
  return { ...project, passes };
}

export async function checkShader(session: BrowserSession, text: string): Promise<ShaderResult> {
  const errors: ShaderResult['errors'] = new Map();
  const project = await session.run((page) => page.evaluate((text) => shaderglot.parseProject(text), text));
  if (project instanceof Error) return { errors, skipReason: 'skipped: not one Shadertoy shader' };

  // The WebGL2 host leaves `iDate` at zero.
  const frames = SMALL_SCENE.frames.map((frame) => ({ ...frame, date: [0, 0, 0, 0] }));
  const scene = { ...SMALL_SCENE, frames, project: replaceExternalInputs(project) };
  const reference = await session.run((page) => page.evaluate(renderOnWebGl2, scene));
  if (!(reference instanceof Error) && reference.error !== undefined) {
    return { errors, skipReason: 'skipped: rejected by WebGL2' };
  }

  for (const check of TARGET_CHECKS) errors.set(check.name, await checkTarget(session, project, check));

  if (reference instanceof Error) return { errors, skipReason: 'not previewed: WebGL2 failed or timed out' };
  const expected = reference.pixels;
  if (expected.every((value, index) => value === expected[index % 4])) {
    return { errors, skipReason: 'not previewed: the WebGL2 image is a single color' };
  }
  const actual = await session.run((page) => page.evaluate(renderPreview, scene));
  errors.set(PREVIEW_CHECK, actual instanceof Error ? actual.message : compareImages(expected, actual));
  return { errors };
}

function compareImages(expected: number[], actual: number[]): string | undefined {
  const ratio = getMismatchRatio(expected, actual, COMPONENT_TOLERANCE);
  return ratio > MAX_MISMATCH_RATIO ? `${(100 * ratio).toFixed(1)}% of the pixels differ` : undefined;
}
