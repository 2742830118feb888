// Runs Khronos's vertex-stage and two-stage cases on a host that uses only the reflection data.
import { expect, test } from '@playwright/test';
import { openPackage } from '../browser/runtime/package';
import { type Case, countRows, parseUniformValue, readCases } from './deqp-cases';
import { type Program, toProgram } from './deqp-programs';

interface Trial extends Program {
  mustFail: boolean;
  /** For each draw, the numbers of each attribute and uniform. */
  rows: Record<string, number[]>[];
}

/** Runs in the page. Returns a failure message, or undefined if the case passes. */
async function runTrial({ vertex, fragment, mustFail, rows }: Trial): Promise<string | undefined> {
  const createFile = (name: string, code: string) => ({ kind: 'file', name, code, channels: [null, null, null, null] });
  const project = {
    name: '',
    pasted: false,
    passes: [createFile('case.vert', vertex), createFile('case.frag', fragment)],
  };
  const { diagnostics, passes } = shaderglot.translateProject(project as never, { targets: ['wgsl'] });
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (mustFail) return error ? undefined : 'accepted';
  if (error) return `${error.pass}:${error.line}: ${error.message}`;

  const shared = globalThis as { device?: GPUDevice };
  const device = (shared.device ??= await ((await navigator.gpu.requestAdapter()) as GPUAdapter).requestDevice());
  const { COPY_DST, MAP_READ, UNIFORM, VERTEX } = GPUBufferUsage;
  const upload = (bytes: ArrayBuffer, usage: number) => {
    const buffer = device.createBuffer({ size: bytes.byteLength, usage: usage | COPY_DST });
    device.queue.writeBuffer(buffer, 0, bytes);
    return buffer;
  };
  const writeScalar = (view: DataView, byteOffset: number, scalar: string, value = 0) =>
    scalar === 'float' ? view.setFloat32(byteOffset, value, true) : view.setInt32(byteOffset, value, true);
  const [vertexReflection, fragmentReflection] = passes.flatMap(({ reflection }) => reflection ?? []);
  const attributes = vertexReflection.inputs.filter(({ location }) => location !== undefined);
  const buffers = [vertexReflection, fragmentReflection].flatMap(({ resources }) => resources);
  const layout = device.createBindGroupLayout({
    entries: buffers.map(({ binding }) => ({ binding, visibility: 3, buffer: {} })),
  });
  const color = fragmentReflection.outputs.find(({ location }) => location === 0);
  const getVertexFormat = (scalar: string, components: number) =>
    `${scalar === 'int' ? 'sint' : scalar}32${components > 1 ? `x${components}` : ''}` as GPUVertexFormat;
  const stride = 16 * Math.max(1, attributes.length);
  const [vertexModule, fragmentModule] = passes.map(({ wgsl }) => device.createShaderModule({ code: wgsl as string }));
  let pipeline;
  try {
    pipeline = await device.createRenderPipelineAsync({
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      vertex: {
        module: vertexModule,
        buffers: [
          {
            arrayStride: stride,
            attributes: attributes.map(({ location, scalar, components }, index) => ({
              shaderLocation: location as number,
              offset: 16 * index,
              format: getVertexFormat(scalar, components),
            })),
          },
        ],
      },
      fragment: { module: fragmentModule, targets: [{ format: 'rgba8unorm', writeMask: color ? 15 : 0 }] },
    });
  } catch (pipelineError) {
    const infos = await Promise.all([vertexModule, fragmentModule].map((module) => module.getCompilationInfo()));
    const message = infos.flatMap(({ messages }) => messages).find(({ type }) => type === 'error')?.message;
    return (message ?? String(pipelineError)).replace(/\s+/g, ' ').slice(0, 240);
  }
  if (rows.length === 0) return;

  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
  const target = device.createTexture({ size: [rows.length, 1], format: 'rgba8unorm', usage });
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginRenderPass({
    colorAttachments: [{ view: target.createView(), loadOp: 'clear', storeOp: 'store' }],
  });
  pass.setPipeline(pipeline);
  for (const [pixel, row] of rows.entries()) {
    const vertices = new DataView(new ArrayBuffer(3 * stride));
    for (const [corner, [x, y]] of [
      [-1, -1],
      [3, -1],
      [-1, 3],
    ].entries()) {
      for (const [index, { name, scalar, components }] of attributes.entries()) {
        const [, baseName, column = '0'] = /^(\w+)(?:\[(\d)\])?$/.exec(name) ?? [];
        const numbers = baseName === 'dEQP_Position' ? [x, y, 0, 1] : row[baseName]?.slice(Number(column) * components);
        for (let component = 0; component < components; component++)
          writeScalar(vertices, corner * stride + 16 * index + 4 * component, scalar, numbers?.[component]);
      }
    }
    const entries = buffers.map(({ binding, size, members }) => {
      const bytes = new DataView(new ArrayBuffer(size));
      for (const { name, offset, scalar, components, columnStride, componentStride } of members)
        row[name]?.forEach((value, index) => {
          const byteOffset =
            offset + Math.floor(index / components) * columnStride + (index % components) * componentStride;
          writeScalar(bytes, byteOffset, scalar, value);
        });
      return { binding, resource: { buffer: upload(bytes.buffer, UNIFORM) } };
    });
    pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
    pass.setVertexBuffer(0, upload(vertices.buffer, VERTEX));
    pass.setScissorRect(pixel, 0, 1, 1);
    pass.draw(3);
  }
  pass.end();
  const pixels = device.createBuffer({ size: 4 * rows.length, usage: MAP_READ | COPY_DST });
  encoder.copyTextureToBuffer({ texture: target }, { buffer: pixels }, [rows.length, 1]);
  device.queue.submit([encoder.finish()]);
  await pixels.mapAsync(GPUMapMode.READ);
  const mismatchIndex = new Uint8Array(pixels.getMappedRange()).findIndex((byte) => byte !== 255);
  return mismatchIndex < 0 ? undefined : `wrong value in row ${mismatchIndex >> 2}`;
}

/** Whether WebGL2 compiles and links both. It runs in the page. */
function linksOnWebGl2({ vertex, fragment }: Program): boolean {
  const shared = globalThis as { gl?: WebGL2RenderingContext };
  const gl = (shared.gl ??= new OffscreenCanvas(1, 1).getContext('webgl2') as WebGL2RenderingContext);
  const program = gl.createProgram();
  for (const [kind, code] of [
    [gl.VERTEX_SHADER, vertex],
    [gl.FRAGMENT_SHADER, fragment],
  ] as const) {
    const shader = gl.createShader(kind) as WebGLShader;
    gl.shaderSource(shader, code);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  return gl.getProgramParameter(program, gl.LINK_STATUS);
}

function toTrial(testCase: Case): Trial {
  const getRowValues = (row: number) =>
    testCase.values.flatMap((value) =>
      (value.storage === 'output' ? ['ref_'] : ['', 'a_']).map((prefix) => [
        prefix + value.name,
        parseUniformValue(value, row),
      ]),
    );
  const isChecked = testCase.expectation === 'pass' && /\{(FRAGMENT_)?OUTPUT\}/.test(testCase.fragment ?? '');
  const rows = Array.from({ length: isChecked ? countRows(testCase) : 0 }, (_, row) =>
    Object.fromEntries(getRowValues(row)),
  );
  return { ...toProgram(testCase), mustFail: testCase.expectation.includes('fail'), rows };
}

const cases = readCases().filter(({ fragment }) => fragment !== undefined);
const groups = [
  {
    name: 'vertex value',
    minPassRate: 1,
    matches: (testCase: Case) => !testCase.vertex && !testCase.expectation.includes('fail'),
  },
  {
    name: 'vertex error',
    minPassRate: 0.95,
    matches: (testCase: Case) => !testCase.vertex && testCase.expectation.includes('fail'),
  },
  {
    name: 'two-stage value',
    minPassRate: 1,
    matches: (testCase: Case) => testCase.vertex && !testCase.expectation.includes('fail'),
  },
  {
    name: 'two-stage error',
    minPassRate: 0.95,
    matches: (testCase: Case) => testCase.vertex && testCase.expectation.includes('fail'),
  },
];

for (const { name, minPassRate, matches } of groups) {
  test(`${name} cases`, async ({ browser }) => {
    const { page } = await openPackage(browser);
    const ofKind = cases.filter(matches);
    let [passed, failed] = [0, 0];
    for (const testCase of ofKind) {
      const trial = toTrial(testCase);
      const failure = await page.evaluate(runTrial, trial);
      if ((failure || trial.mustFail) && (await page.evaluate(linksOnWebGl2, trial)) === trial.mustFail) {
        console.log(`${testCase.name}\tskipped: WebGL2 ${trial.mustFail ? 'accepts' : 'rejects'} it`);
      } else if (failure) {
        console.log(`${testCase.name}\tFAILED: ${failure}`);
        failed++;
      } else passed++;
    }
    console.log(`${name} cases: ${passed} of ${passed + failed} pass; ${ofKind.length - passed - failed} are skipped`);
    expect(passed).toBeGreaterThanOrEqual(minPassRate * (passed + failed));
  });
}
