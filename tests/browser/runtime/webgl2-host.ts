import type { Channel, Frame, Pass, Project } from '../../../pkg/shaderglot';

export interface Scene {
  project: Project;
  width: number;
  height: number;
  frames: Required<Pick<Frame, 'frame' | 'time' | 'timeDelta'>>[];
  /** Omits the pixels, which are slow to transfer from the page. */
  skipsPixels?: boolean;
}

export interface RenderResult {
  /** RGBA, top row first. */
  pixels: number[];
  /** The total time of all frames after the first. */
  milliseconds: number;
  /** The compile or link log, if the program is invalid. */
  error?: string;
}

/** The host has no keyboard and no placeholders. */
export const canRenderOnWebGl2 = ({ passes }: Project) =>
  passes
    .flatMap(({ channels }) => channels.flatMap((channel) => channel?.source ?? []))
    .every((source) => source.kind === 'pass' || ('src' in source && source.src.startsWith('data:')));

/**
 * The reference renderer: runs the original GLSL on WebGL2, and shares no code with the library. It is serialized into
 * the page, so it cannot refer to anything outside its body.
 */
export async function renderOnWebGl2({ project, width, height, frames, skipsPixels }: Scene): Promise<RenderResult> {
  const gl = new OffscreenCanvas(width, height).getContext('webgl2', { antialias: false, preserveDrawingBuffer: true });
  if (!gl?.getExtension('EXT_color_buffer_float') || !gl.getExtension('OES_texture_float_linear'))
    throw new Error('WebGL2 lacks float textures');
  const release = () => gl.getExtension('WEBGL_lose_context')?.loseContext();

  const getSamplerType = ({ source }: Channel) =>
    source.kind === 'volume'
      ? 'sampler3D'
      : source.kind === 'cubemap' || (source.kind === 'pass' && source.pass === 'cubeA')
        ? 'samplerCube'
        : 'sampler2D';

  const buildFragmentShader = ({ kind, channels, code }: Pass) => `#version 300 es
    precision highp float;
    precision highp int;
    #define HW_PERFORMANCE 1
    uniform vec3 iResolution, iChannelResolution[4];
    uniform float iTime, iTimeDelta, iFrameRate, iSampleRate, iChannelTime[4];
    uniform vec4 iMouse, iDate;
    uniform int iFrame;
    ${[0, 1, 2, 3].map((index) => `uniform highp ${channels[index] ? getSamplerType(channels[index]) : 'sampler2D'} iChannel${index};`).join('')}
    uniform mat3 hostFace;
    out vec4 hostColor;
    ${
      kind === 'cubeA'
        ? `void mainCubemap(out vec4, vec2, vec3, vec3);
          void main() { mainCubemap(hostColor, gl_FragCoord.xy, vec3(0), normalize(hostFace * vec3(gl_FragCoord.xy / 512. - 1., 1))); }`
        : `void mainImage(out vec4, vec2);
          void main() { mainImage(hostColor, gl_FragCoord.xy); ${kind === 'image' ? 'hostColor.a = 1.;' : ''} }`
    }
    ${project.passes.map((pass) => (pass.kind === 'common' ? `${pass.code}\n` : '')).join('')}\n#line 1\n${code}\n`;

  const getRank = (pass: Pass) => ['cubeA', 'image'].indexOf(pass.kind);
  const passes = project.passes
    .filter(({ kind }) => kind !== 'common' && kind !== 'sound')
    .sort((a, b) => getRank(a) - getRank(b));
  const programs = [];
  for (const pass of passes) {
    const program = gl.createProgram();
    const stages = [
      [
        gl.VERTEX_SHADER,
        '#version 300 es\nvoid main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }',
      ],
      [gl.FRAGMENT_SHADER, buildFragmentShader(pass)],
    ] as const;
    let log = '';
    for (const [stage, source] of stages) {
      const shader = gl.createShader(stage) as WebGLShader;
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      log += gl.getShaderInfoLog(shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      log += gl.getProgramInfoLog(program);
      release();
      return { pixels: [], milliseconds: NaN, error: log };
    }
    programs.push({ pass, program });
  }

  const allocate = (type: GLenum, format: GLenum, size: [number, number, number]) => {
    const texture = gl.createTexture();
    const levels = 32 - Math.clz32(Math.max(...size));
    gl.bindTexture(type, texture);
    if (type === gl.TEXTURE_3D) gl.texStorage3D(type, levels, format, ...size);
    else gl.texStorage2D(type, levels, format, size[0], size[1]);
    return { texture, type, size };
  };
  type Texture = ReturnType<typeof allocate>;

  const bufferPairs: Record<string, Texture[]> = {};
  const getBufferPair = (kind: string) =>
    (bufferPairs[kind] ??= [0, 1].map(() =>
      kind === 'cubeA'
        ? allocate(gl.TEXTURE_CUBE_MAP, gl.RGBA16F, [1024, 1024, 1])
        : allocate(gl.TEXTURE_2D, gl.RGBA32F, [width, height, 1]),
    ));

  const files = new Map<Channel, Texture>();
  for (const channel of passes.flatMap((pass) => pass.channels)) {
    if (!channel) continue;
    const { source, vflip } = channel;
    if (source.kind === 'pass') getBufferPair(source.pass);
    if (!('src' in source)) continue;
    const file = await (await fetch(source.src)).blob();
    if (source.kind === 'volume') {
      const bytes = await file.arrayBuffer();
      const size = [...new Uint32Array(bytes, 4, 3)] as Texture['size'];
      files.set(channel, allocate(gl.TEXTURE_3D, gl.RGBA8, size));
      gl.texSubImage3D(gl.TEXTURE_3D, 0, 0, 0, 0, ...size, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(bytes, 20));
      continue;
    }
    const options = {
      premultiplyAlpha: 'none',
      colorSpaceConversion: 'none',
      imageOrientation: vflip ? 'flipY' : 'from-image',
    } as const;
    const image = await createImageBitmap(file, options);
    if (source.kind === 'texture') {
      files.set(channel, allocate(gl.TEXTURE_2D, gl.RGBA8, [image.width, image.height, 1]));
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, image);
      continue;
    }
    const faceSize = image.height;
    files.set(channel, allocate(gl.TEXTURE_CUBE_MAP, gl.RGBA8, [faceSize, faceSize, 1]));
    for (const [face, square] of (vflip ? [0, 1, 3, 2, 4, 5] : [0, 1, 2, 3, 4, 5]).entries()) {
      const faceImage = await createImageBitmap(file, square * faceSize, 0, faceSize, faceSize, options);
      gl.texSubImage2D(gl.TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, faceImage);
    }
  }
  for (const { kind } of passes) if (kind !== 'image') getBufferPair(kind);

  // For each face, the directions of s, of t, and of its center.
  const FACES = [
    [0, 0, -1, 0, -1, 0, 1, 0, 0],
    [0, 0, 1, 0, -1, 0, -1, 0, 0],
    [1, 0, 0, 0, 0, 1, 0, 1, 0],
    [1, 0, 0, 0, 0, -1, 0, -1, 0],
    [1, 0, 0, 0, -1, 0, 0, 0, 1],
    [-1, 0, 0, 0, -1, 0, 0, 0, -1],
  ];
  // Shadertoy's canvas is opaque, also where pixels are discarded.
  gl.clearColor(0, 0, 0, 1);
  gl.clear(gl.COLOR_BUFFER_BIT);
  const offscreen = gl.createFramebuffer();
  const finishTimes: number[] = [];
  for (const [index, { frame, time, timeDelta }] of frames.entries()) {
    for (const { pass, program } of programs) {
      const getLocation = (name: string) => gl.getUniformLocation(program, name);
      gl.useProgram(program);
      for (const index of [0, 1, 2, 3]) {
        const channel = pass.channels[index];
        gl.activeTexture(gl.TEXTURE0 + index);
        gl.uniform1i(getLocation(`iChannel${index}`), index);
        gl.bindTexture(gl.TEXTURE_2D, null);
        if (!channel) continue;
        const { texture, type, size } =
          channel.source.kind === 'pass' ? getBufferPair(channel.source.pass)[0] : (files.get(channel) as Texture);
        gl.bindTexture(type, texture);
        gl.uniform3f(getLocation(`iChannelResolution[${index}]`), ...size);
        const sampler = gl.createSampler();
        gl.samplerParameteri(
          sampler,
          gl.TEXTURE_MIN_FILTER,
          { nearest: gl.NEAREST, linear: gl.LINEAR, mipmap: gl.LINEAR_MIPMAP_LINEAR }[channel.filter],
        );
        gl.samplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, channel.filter === 'nearest' ? gl.NEAREST : gl.LINEAR);
        for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T, gl.TEXTURE_WRAP_R]) {
          gl.samplerParameteri(sampler, axis, channel.wrap === 'repeat' ? gl.REPEAT : gl.CLAMP_TO_EDGE);
        }
        gl.bindSampler(index, sampler);
        if (channel.filter === 'mipmap') gl.generateMipmap(type);
      }
      const target = pass.kind === 'image' ? undefined : getBufferPair(pass.kind)[1];
      const [targetWidth, targetHeight] = target?.size ?? [width, height];
      gl.viewport(0, 0, targetWidth, targetHeight);
      gl.uniform3f(getLocation('iResolution'), targetWidth, targetHeight, 1);
      gl.uniform1i(getLocation('iFrame'), frame);
      gl.uniform1f(getLocation('iTime'), time);
      gl.uniform1f(getLocation('iTimeDelta'), timeDelta);
      gl.uniform1f(getLocation('iFrameRate'), 1 / timeDelta);
      gl.uniform1f(getLocation('iSampleRate'), 44100);
      gl.bindFramebuffer(gl.FRAMEBUFFER, target ? offscreen : null);
      for (const [face, axes] of FACES.slice(0, pass.kind === 'cubeA' ? 6 : 1).entries()) {
        const attachmentTarget = pass.kind === 'cubeA' ? gl.TEXTURE_CUBE_MAP_POSITIVE_X + face : gl.TEXTURE_2D;
        if (target) gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, attachmentTarget, target.texture, 0);
        gl.uniformMatrix3fv(getLocation('hostFace'), false, axes);
        gl.drawArrays(gl.TRIANGLES, 0, 3);
      }
      bufferPairs[pass.kind]?.reverse();
    }
    if (index > 0 && index < frames.length - 1) continue;
    // Reading a pixel waits for the frame.
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    finishTimes.push(performance.now());
  }

  const bytes = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
  const errorCode = gl.getError();
  release();
  if (errorCode) throw new Error(`WebGL2 error ${errorCode}`);
  const rows = Array.from({ length: height }, (_, row) => [...bytes.subarray(4 * width * row, 4 * width * (row + 1))]);
  return { pixels: skipsPixels ? [] : rows.reverse().flat(), milliseconds: finishTimes[1] - finishTimes[0] };
}
