// Runs the WGSL above as Shadertoy would, on plain WebGPU.
/* global addEventListener, atob, Blob, DecompressionStream, devicePixelRatio, document, GPUBufferUsage, GPUShaderStage,
   GPUTextureUsage, navigator, requestAnimationFrame, Response */
const readJson = (id) => JSON.parse(document.getElementById(id).textContent);
const { name, passes, uniforms, mouse: initialMouse } = readJson('project');
document.title = name || 'Shader';

const adapter = await navigator.gpu?.requestAdapter();
if (!adapter) throw new Error((document.body.textContent = 'This page needs WebGPU.'));
const requiredFeatures = ['float32-filterable'].filter((feature) => adapter.features.has(feature));
const device = await adapter.requestDevice({ requiredFeatures });
const canvas = document.querySelector('canvas');
const context = canvas.getContext('webgpu');
const screenFormat = navigator.gpu.getPreferredCanvasFormat();
const bufferFormat = requiredFeatures.length > 0 ? 'rgba32float' : 'rgba16float';
context.configure({ device, format: screenFormat });

// Textures. Row 0 is at v = 0, as in OpenGL.
const VIEWS = { flat: '2d', cube: 'cube', volume: '3d' };

function createTexture(dimension, size, format) {
  const { TEXTURE_BINDING, RENDER_ATTACHMENT, COPY_DST, COPY_SRC } = GPUTextureUsage;
  const texture = device.createTexture({
    size,
    format,
    dimension: dimension === 'volume' ? '3d' : '2d',
    mipLevelCount: 1 + Math.floor(Math.log2(Math.max(size[0], size[1], dimension === 'volume' ? size[2] : 1))),
    usage: TEXTURE_BINDING | RENDER_ATTACHMENT | COPY_DST | COPY_SRC,
  });
  return { texture, dimension, size, view: texture.createView({ dimension: VIEWS[dimension] }), hasMipmaps: false };
}

function writeTexture({ texture, size }, bytes) {
  device.queue.writeTexture(
    { texture },
    bytes,
    { bytesPerRow: bytes.length / size[1] / size[2], rowsPerImage: size[1] },
    size,
  );
}

async function decodeTexture({ dimension, size, data }) {
  const packed = new Blob([Uint8Array.from(atob(data), (character) => character.charCodeAt(0))]);
  const bytes = new Uint8Array(
    await new Response(packed.stream().pipeThrough(new DecompressionStream('deflate-raw'))).arrayBuffer(),
  );
  const texture = createTexture(
    dimension,
    size,
    bytes.length === size[0] * size[1] * size[2] ? 'r8unorm' : 'rgba8unorm',
  );
  writeTexture(texture, bytes);
  return texture;
}

const mediaTextures = await Promise.all(readJson('textures').map(decodeTexture));
const keyboard = createTexture('flat', [256, 3, 1], 'r8unorm');
const emptyTextures = Object.fromEntries(
  Object.keys(VIEWS).map((shape) => [shape, createTexture(shape, [1, 1, shape === 'cube' ? 6 : 1], 'r8unorm')]),
);

// A buffer is double-buffered: passes read the first texture and draw to the second, and then the two are swapped.
const buffers = new Map();
function getBufferPair(kind) {
  const create = () =>
    kind === 'cubeA'
      ? createTexture('cube', [1024, 1024, 6], 'rgba16float')
      : createTexture('flat', [canvas.width, canvas.height, 1], kind === 'image' ? screenFormat : bufferFormat);
  if (!buffers.has(kind)) buffers.set(kind, [create(), create()]);
  return buffers.get(kind);
}

// Drawing.
const utilityModule = device.createShaderModule({
  code: `
    @vertex fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
      return vec4f(vec2f(vec2u(index / 2, index % 2)) * 4.0 - 1.0, 0.0, 1.0);
    }
    struct LayerVertex { @builtin(position) position: vec4f, @location(0) at: vec3f }
    @vertex fn cover_layer(@builtin(vertex_index) index: u32, @builtin(instance_index) layer: u32) -> LayerVertex {
      let corner = vec2f(vec2u(index / 2, index % 2)) * 2.0;
      return LayerVertex(vec4f(2.0 * corner.x - 1.0, 1.0 - 2.0 * corner.y, 0.0, 1.0), vec3f(corner, f32(layer) + 0.5));
    }
    @group(0) @binding(0) var linear: sampler;
    @group(0) @binding(1) var flat: texture_2d<f32>;
    @group(0) @binding(2) var volume: texture_3d<f32>;
    @fragment fn downsample_flat(in: LayerVertex) -> @location(0) vec4f { return textureSample(flat, linear, in.at.xy); }
    override is_bottom_first = false;
    @fragment fn present(@builtin(position) position: vec4f) -> @location(0) vec4f {
      let y = select(position.y, f32(textureDimensions(flat).y) - position.y, is_bottom_first);
      return textureLoad(flat, vec2u(vec2f(position.x, y)), 0);
    }
    @fragment fn downsample_volume(in: LayerVertex) -> @location(0) vec4f {
      return textureSample(volume, linear, in.at / vec3f(1, 1, f32(max(textureDimensions(volume).z / 2, 1))));
    }`,
});

function draw(encoder, pipeline, entries, attachment, layer = 0) {
  const pass = encoder.beginRenderPass({ colorAttachments: [{ ...attachment, loadOp: 'load', storeOp: 'store' }] });
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.draw(3, 1, 0, layer);
  pass.end();
}

const createLayerView = (texture, baseMipLevel, layer) =>
  texture.createView({
    dimension: texture.dimension,
    baseMipLevel,
    mipLevelCount: 1,
    baseArrayLayer: texture.dimension === '3d' ? 0 : layer,
    arrayLayerCount: 1,
  });

const mipmapPipelines = {};
const linear = device.createSampler({ minFilter: 'linear', magFilter: 'linear' });
function generateMipmaps(encoder, { texture }) {
  const isVolume = texture.dimension === '3d';
  const pipeline = (mipmapPipelines[texture.dimension + texture.format] ??= device.createRenderPipeline({
    layout: 'auto',
    vertex: { module: utilityModule, entryPoint: 'cover_layer' },
    fragment: {
      module: utilityModule,
      entryPoint: isVolume ? 'downsample_volume' : 'downsample_flat',
      targets: [{ format: texture.format }],
    },
  }));
  for (let level = 1; level < texture.mipLevelCount; level++) {
    for (let layer = 0; layer < Math.max(texture.depthOrArrayLayers >> (isVolume ? level : 0), 1); layer++) {
      const entries = [
        { binding: 0, resource: linear },
        { binding: isVolume ? 2 : 1, resource: createLayerView(texture, level - 1, layer) },
      ];
      draw(
        encoder,
        pipeline,
        entries,
        { view: createLayerView(texture, level, layer), depthSlice: isVolume ? layer : undefined },
        layer,
      );
    }
  }
}

function createUniformBuffer(size) {
  return device.createBuffer({ size, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
}

function createPass({ kind, bindings, channels }, index) {
  const code = document.querySelectorAll('script[type="text/wgsl"]')[index].textContent;
  const layoutEntries = [{ binding: 0, buffer: {} }];
  const constant = [];
  if (bindings.uniformsSize > 0) {
    const bytes = new ArrayBuffer(bindings.uniformsSize);
    for (const { name, scalar, components, offset } of bindings.uniforms) {
      const value = Object.hasOwn(uniforms, name) ? uniforms[name].slice(0, components) : [];
      new (scalar === 'float' ? Float32Array : Int32Array)(bytes, offset).set(
        scalar === 'bool' ? value.map(Boolean) : value,
      );
    }
    const buffer = createUniformBuffer(bytes.byteLength);
    device.queue.writeBuffer(buffer, 0, bytes);
    layoutEntries.push({ binding: 1, buffer: {} });
    constant.push({ binding: 1, resource: { buffer } });
  }
  for (const { binding, channel, dimension } of bindings.textures) {
    const { filter, wrap } = channels[channel] ?? {};
    const filterMode = filter === 'nearest' ? 'nearest' : 'linear';
    const addressMode = wrap === 'repeat' ? 'repeat' : 'clamp-to-edge';
    const sampler = {
      minFilter: filterMode,
      magFilter: filterMode,
      mipmapFilter: filterMode,
      lodMaxClamp: filter === 'mipmap' ? 32 : 0,
    };
    layoutEntries.push(
      { binding, texture: { viewDimension: VIEWS[dimension] } },
      { binding: binding + 1, sampler: {} },
    );
    constant.push({
      binding: binding + 1,
      resource: device.createSampler({
        ...sampler,
        addressModeU: addressMode,
        addressModeV: addressMode,
        addressModeW: addressMode,
      }),
    });
  }
  const group = device.createBindGroupLayout({
    entries: layoutEntries.map((entry) => ({ ...entry, visibility: GPUShaderStage.FRAGMENT })),
  });
  // With this override the pass draws its bottom row first, which gives WebGL's derivatives, as in the preview.
  const constants = bindings.hasFlipSwitch ? { 0: 0 } : {};
  const format = { image: screenFormat, cubeA: 'rgba16float' }[kind] ?? bufferFormat;
  const pipeline = device.createRenderPipeline({
    layout: device.createPipelineLayout({ bindGroupLayouts: [group] }),
    vertex: { module: utilityModule, entryPoint: 'cover' },
    fragment: { module: device.createShaderModule({ code }), entryPoint: 'main', constants, targets: [{ format }] },
  });
  const faces = Array.from({ length: kind === 'cubeA' ? 6 : 1 }, () => createUniformBuffer(160));
  return { kind, bindings, channels, pipeline, constant, faces };
}

// Input. The keyboard texture's rows are: held, pressed in this frame, and toggled.
let mouse = initialMouse ?? [0, 0, 0, 0];
const getPixel = ({ offsetX, offsetY }) =>
  [(offsetX / canvas.clientWidth) * canvas.width, (1 - offsetY / canvas.clientHeight) * canvas.height].map(Math.floor);
canvas.onpointerdown = (event) => (mouse = [...getPixel(event), ...getPixel(event)]);
canvas.onpointermove = (event) => event.buttons && mouse.splice(0, 2, ...getPixel(event));
addEventListener('pointerup', () => (mouse[2] = -Math.abs(mouse[2])));
const keys = new Uint8Array(3 * 256);
addEventListener('keyup', ({ keyCode }) => (keys[keyCode] = 0));
addEventListener('keydown', ({ keyCode, repeat }) => {
  if (repeat) return;
  keys[keyCode] = keys[256 + keyCode] = 255;
  keys[512 + keyCode] ^= 255;
});

function encodePass(encoder, { kind, bindings, channels, pipeline, constant, faces }, frame, time, timeDelta) {
  const sources = channels.map(
    (channel) =>
      channel &&
      (mediaTextures[channel.source] ?? (channel.source === 'keyboard' ? keyboard : getBufferPair(channel.source)[0])),
  );
  const entries = bindings.textures.map(({ binding, channel, dimension }) => {
    const source = sources[channel]?.dimension === dimension ? sources[channel] : emptyTextures[dimension];
    if (channels[channel]?.filter === 'mipmap' && !source.hasMipmaps) {
      generateMipmaps(encoder, source);
      source.hasMipmaps = true;
    }
    return { binding, resource: source.view };
  });
  const target = getBufferPair(kind)[1];
  const now = new Date();
  const date = [now.getFullYear(), now.getMonth(), now.getDate(), (now - new Date(now).setHours(0, 0, 0, 0)) / 1000];
  const floats = new Float32Array(40);
  const ints = new Int32Array(floats.buffer);
  floats.set([
    target.texture.width,
    target.texture.height,
    1,
    time,
    ...mouse,
    ...date,
    timeDelta,
    1 / timeDelta,
    0,
    44100,
  ]);
  ints[14] = frame;
  sources.forEach(
    (source, index) =>
      source && floats.set(source.dimension === 'cube' ? source.size.with(2, 1) : source.size, 20 + 4 * index),
  );
  faces.forEach((inputs, face) => {
    ints[36] = face;
    device.queue.writeBuffer(inputs, 0, floats);
    draw(encoder, pipeline, [{ binding: 0, resource: { buffer: inputs } }, ...constant, ...entries], {
      view: createLayerView(target.texture, 0, face),
    });
  });
  target.hasMipmaps = false;
  if (kind === 'image') present(encoder, target, bindings.hasFlipSwitch);
  else getBufferPair(kind).reverse();
}

// Image is drawn to a texture and not to the canvas, so that `discard` keeps the previous frame's pixel.
let presentPipeline;
function present(encoder, { view }, isBottomFirst) {
  presentPipeline ??= device.createRenderPipeline({
    layout: 'auto',
    vertex: { module: utilityModule, entryPoint: 'cover' },
    fragment: {
      module: utilityModule,
      entryPoint: 'present',
      constants: { is_bottom_first: Number(isBottomFirst) },
      targets: [{ format: screenFormat }],
    },
  });
  draw(encoder, presentPipeline, [{ binding: 1, resource: view }], { view: context.getCurrentTexture().createView() });
}

// A resize copies the contents of the buffers without scaling.
function resize() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.max(1, Math.round(side * Math.min(devicePixelRatio, 2))),
  );
  if (width === canvas.width && height === canvas.height) return;
  const copySize = [Math.min(width, canvas.width), Math.min(height, canvas.height)];
  Object.assign(canvas, { width, height });
  for (const [kind, old] of [...buffers].filter(([kind]) => kind !== 'cubeA')) {
    buffers.delete(kind);
    const encoder = device.createCommandEncoder();
    getBufferPair(kind).forEach(({ texture }, index) =>
      encoder.copyTextureToTexture({ texture: old[index].texture }, { texture }, copySize),
    );
    device.queue.submit([encoder.finish()]);
    old.forEach(({ texture }) => texture.destroy());
  }
}

const programs = passes.map(createPass);
const start = await new Promise(requestAnimationFrame);
for (let frame = 0, now = start, last = start - 1000 / 60; ; frame++) {
  resize();
  writeTexture(keyboard, keys);
  const encoder = device.createCommandEncoder();
  for (const program of programs) encodePass(encoder, program, frame, (now - start) / 1000, (now - last) / 1000);
  device.queue.submit([encoder.finish()]);
  keys.fill(0, 256, 512);
  mouse[3] = -Math.abs(mouse[3]);
  last = now;
  [now] = await Promise.all([new Promise(requestAnimationFrame), device.queue.onSubmittedWorkDone()]);
}
