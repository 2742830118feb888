// The preview's controls, operated through the page.
import { decodeLink, expect, test } from '../page/playground';
import { createChannel, createShader, createTab, encodePng } from './package';
import { getCanvas, getScreenPoint, openPreview } from './preview';

const BUFFER_A = createChannel({ kind: 'pass', pass: 'bufferA' });
const CHANNEL = createShader('texture(iChannel0, vec2(0.5, 0.75))');

/** Red counts the frames that the buffer has seen, green is iFrame, and blue is the time. */
const CLOCK = [
  createTab('bufferA', createShader('texelFetch(iChannel0, ivec2(0), 0) + vec4(1, 0, 0, 0)'), BUFFER_A),
  createTab(
    'image',
    createShader('vec4(texelFetch(iChannel0, ivec2(0), 0).r, iFrame, round(iTime), 0) / 255.0'),
    BUFFER_A,
  ),
];

test('step, scrub, rewind and play move the clock', async ({ playground, page }) => {
  await openPreview(playground, CLOCK, { time: 7 });
  await playground.expectColor(1, 0, 7);
  await playground.getButton('Step one frame').click();
  await playground.expectColor(2, 1, 7);
  await page.getByRole('slider', { name: 'Time' }).fill('40');
  await playground.expectColor(3, 2, 40);
  await playground.getButton('Rewind').click();
  await playground.expectColor(1, 0, 0);
  await playground.getButton('Play').click();
  await expect.poll(async () => Number(await page.getByRole('timer').textContent())).toBeGreaterThan(0.3);
  await playground.getButton('Pause').click();
  await expect(playground.getButton('Play')).toBeVisible();
});

test('an edit while paused redraws without advancing feedback', async ({ playground }) => {
  await openPreview(playground, CLOCK);
  await playground.expectColor(1, 0, 0);
  await playground.typeOver(createShader('texelFetch(iChannel0, ivec2(0), 0).rrra / 255.0'));
  await playground.expectColor(1, 1, 1);
});

test('the resolution, the displayed pass and full screen can be chosen', async ({ playground, page }) => {
  await openPreview(playground, [
    createTab('bufferA', createShader('vec4(iResolution.xy / 10.0, 9, 0) / 255.0')),
    createTab('image', createShader('vec4(1)')),
  ]);
  await page.getByLabel('Resolution').selectOption('320×180');
  await page.getByLabel('Displayed pass').selectOption('Buffer A');
  await playground.expectColor(32, 18, 9);
  expect(decodeLink(await playground.copyLink()).view.playback).toMatchObject({
    resolution: [320, 180],
    pass: 'bufferA',
  });
  await playground.getButton('Full screen').click();
  await expect(page.locator('.preview:fullscreen')).toBeVisible();
});

test('the mouse reaches the shader in its own pixels', async ({ playground, page }) => {
  await openPreview(playground, [createTab('image', createShader('vec4(iMouse.xy, 100.0 + iMouse.z, 0) / 255.0'))]);
  await page.mouse.move(...(await getScreenPoint(page, 10, 5)));
  await page.mouse.down();
  await page.mouse.move(...(await getScreenPoint(page, 50, 25)));
  await playground.expectColor(50, 25, 110);
  await page.mouse.up();
  await page.mouse.move(...(await getScreenPoint(page, 1, 1)));
  await playground.expectColor(50, 25, 90);
  const link = await playground.copyLink();
  await page.goto('about:blank');
  await page.goto(link);
  await playground.expectColor(50, 25, 90);
});

test('keys reach the shader only while the image has the focus', async ({ playground, page }) => {
  const rows = 'vec4(texelFetch(iChannel0, ivec2(65, 0), 0).x, texelFetch(iChannel0, ivec2(65, 2), 0).x, 1, 1)';
  await openPreview(playground, [createTab('image', createShader(rows), createChannel({ kind: 'keyboard' }))]);
  await playground.getButton('Play').click();
  await page.keyboard.press('a');
  await getCanvas(page).click();
  await playground.expectColor(0, 0, 255);
  await page.keyboard.down('a');
  await playground.expectColor(255, 255, 255);
  await playground.editor.focus();
  await playground.expectColor(0, 255, 255);
});

test('uniforms get sliders and color pickers, and a link stores their values', async ({ playground, page }) => {
  const code = `uniform vec3 tint; uniform float gain; uniform bool invert;\n${createShader('vec4(abs(float(invert) - gain * tint), 1)')}`;
  await openPreview(playground, [createTab('image', code)]);
  await page.getByLabel('tint as a color').fill('#c86400');
  await page.getByRole('slider', { name: 'gain' }).fill('0.5');
  await playground.expectColor(100, 50, 0);
  await page.getByRole('checkbox', { name: 'invert' }).check();
  await playground.expectColor(155, 205, 255);
  const link = await playground.copyLink();
  await page.goto('about:blank');
  await page.goto(link);
  await playground.expectColor(155, 205, 255);
});

test('a channel takes a placeholder, labeled as one, and can be cleared', async ({ playground, page }) => {
  await openPreview(playground, [createTab('image', createShader('vec4(iChannelResolution[1], 1) / 255.0'))]);
  const card = page.getByRole('button', { name: 'iChannel1' });
  await card.click();
  await expect(page.getByRole('button', { name: 'Beat' }).locator('canvas')).toBeVisible();
  await page.getByRole('button', { name: 'Grey noise 3D' }).click();
  await playground.expectColor(32, 32, 32);
  await expect(card).toContainText('Grey noise 3Dplaceholder');
  await card.click();
  await page.getByRole('dialog').getByRole('button', { name: 'None' }).click();
  await playground.expectColor(0, 0, 0);
});

test('a dropped image is bound, and its sampler can be changed', async ({ playground, page }) => {
  await openPreview(playground, [createTab('image', createShader('texture(iChannel0, vec2(0.5, 1.25))'))]);
  const card = page.getByRole('button', { name: 'iChannel0' });
  const drop = async (name: string, bytes: Buffer) => {
    const dataTransfer = await page.evaluateHandle(
      ([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name, { type: 'image/png' }));
        return transfer;
      },
      [name, [...bytes]] as const,
    );
    await card.dispatchEvent('drop', { dataTransfer });
  };
  await drop(
    'red over blue.png',
    encodePng(1, 2, (_, y) => (y ? [0, 0, 255, 255] : [255, 0, 0, 255])),
  );
  await playground.expectColor(0, 0, 255);
  await drop('broken.png', Buffer.from('text'));
  await expect(page.getByText('broken.png is not an image')).toBeVisible();
  await expect(card).toContainText('red over blue.png');
  for (const [change, color] of [
    [() => page.getByLabel('Wrap').selectOption('clamp'), [255, 0, 0]],
    [() => page.getByLabel('Flip').uncheck(), [0, 0, 255]],
  ] as const) {
    await card.click();
    await change();
    await page.keyboard.press('Escape');
    await playground.expectColor(...color);
  }
});

test(
  'the camera and microphone start only on a click, and stop again',
  { tag: '@chromium' },
  async ({ playground, page }) => {
    await page.addInitScript(() => {
      const streams: MediaStream[] = [];
      const getUserMedia = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
      navigator.mediaDevices.getUserMedia = async (options) => streams[streams.push(await getUserMedia(options)) - 1];
      Object.assign(window, { liveStreams: () => streams.filter((stream) => stream.active).length });
    });
    // Red: the camera image is larger than its placeholder. Green: the microphone has been silent, which its
    // placeholder never is. Blue: the microphone has then received the fake device's beep.
    const listen = `void mainImage(out vec4 heard, in vec2 at) {
    heard = texelFetch(iChannel0, ivec2(0), 0);
    float swing = 0.0;
    for (int x = 0; x < 512; x++) swing = max(swing, abs(texelFetch(iChannel1, ivec2(x, 1), 0).x - 0.5));
    if (swing < 0.005) heard.g = 1.0;
    if (heard.g > 0.0 && swing > 0.01) heard.b = 1.0;
    heard.r = float(iChannelResolution[2].x > 320.0 && texture(iChannel2, vec2(0.9)).g > 0.2);
  }`;
    const passes = [
      createTab('bufferA', listen, BUFFER_A, createChannel({ kind: 'microphone' }), createChannel({ kind: 'webcam' })),
      createTab('image', CHANNEL, BUFFER_A),
    ];
    await openPreview(playground, passes, { time: 1 });
    await playground.expectColor(0, 0, 0);
    expect(await page.evaluate('liveStreams()')).toBe(0);
    await playground.getButton('Start camera').click();
    await playground.getButton('Start microphone').click();
    await playground.getButton('Play').click();
    await playground.expectColor(255, 255, 255);
    await playground.getButton('Stop camera').click();
    await playground.getButton('Stop microphone').click();
    await playground.expectColor(0, 255, 255);
    expect(await page.evaluate('liveStreams()')).toBe(0);
  },
);

test('sound plays only after a click', { tag: '@chromium' }, async ({ playground, page }) => {
  await page.addInitScript(() => {
    const played: number[][] = [];
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (...times) {
      played.push([0, 1].map((channel) => this.buffer?.getChannelData(channel)[0] ?? NaN));
      start.apply(this, times);
    };
    Object.assign(window, { played });
  });
  await openPreview(playground, [
    createTab('sound', 'vec2 mainSound(float time) { return vec2(0.25, -0.5); }'),
    createTab('image', createShader('vec4(1)')),
  ]);
  await playground.getButton('Play').click();
  await playground.expectColor(255, 255, 255);
  expect(await page.evaluate('played')).toEqual([]);
  await playground.getButton('Play sound').click();
  await expect.poll(() => page.evaluate('played[1]')).toEqual([0.25, -0.5]);
});

test('after a lost device the editor still works, and the shader waits for a click, even after a reload', async ({
  playground,
  page,
}) => {
  await page.addInitScript(() => {
    // The initial blank page has no WebGPU in Firefox.
    if (!isSecureContext) return;
    const request = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = async function (options) {
      return Object.assign(window, { device: await request.call(this, options) }).device;
    };
  });
  await openPreview(playground, [createTab('image', createShader('vec4(1, 0, 0, 1)'))]);
  await playground.expectColor(255, 0, 0);
  await page.evaluate('device.destroy()');
  await expect(playground.getButton('Run again')).toBeVisible();
  await page.reload();
  await expect(playground.getButton('Run again')).toBeVisible();
  await playground.typeOver(`// Fixed.\n${createShader('vec4(0, 1, 0, 1)')}`);
  await expect(playground.getPane('WGSL')).toContainText('Fixed');
  expect(await page.evaluate('window.device')).toBeUndefined();
  await playground.getButton('Run again').click();
  await playground.expectColor(0, 255, 0);
});

for (const hasWebGpu of [true, false]) {
  test(
    `the WebGL2 build is ${hasWebGpu ? 'not loaded with' : 'loaded without'} WebGPU`,
    { tag: '@chromium' },
    async ({ playground, page }) => {
      if (!hasWebGpu) await page.addInitScript('delete Navigator.prototype.gpu');
      const requests: string[] = [];
      page.on('request', (request) => requests.push(request.url()));
      await openPreview(playground, CLOCK, { time: 3 });
      await playground.expectColor(1, 0, 3);
      await expect(getCanvas(page)).toHaveAttribute('data-backend', hasWebGpu ? 'WebGPU' : 'WebGL2');
      expect(requests.some((url) => url.includes('webgl'))).toBe(!hasWebGpu);
    },
  );
}

const createFile = (name: string, code: string) => ({ ...createTab('file', code), name });

test("an effect's annotations become controls, and its technique and image can be chosen", async ({
  playground,
  page,
}) => {
  const effect = `#include "ReShade.fxh"
    uniform float Red < ui_label = "Warmth"; ui_min = 0.1; ui_max = 0.9; ui_step = 0.1; ui_category = "Look"; > = 0.2;
    uniform int Mode < ui_type = "combo"; ui_items = "Off\\0Low\\0High\\0"; > = 1;
    uniform float Timer < source = "timer"; >;
    float3 Flat() : SV_Target { return float3(Red, 0.2 * Mode, 0 * Timer); }
    float3 Copy(float4 at : SV_Position, float2 uv : TEXCOORD) : SV_Target { return tex2D(ReShade::BackBuffer, uv).bgr; }
    technique Plain { pass { VertexShader = PostProcessVS; PixelShader = Flat; } }
    technique Swapped { pass { VertexShader = PostProcessVS; PixelShader = Copy; } }`;
  await openPreview(playground, [createFile('look.fx', effect)]);
  await playground.expectColor(51, 51, 0);
  const controls = page.getByRole('group', { name: 'Uniforms' });
  await expect(controls).toContainText('Look');
  await expect(controls).not.toContainText('Timer');
  await expect(controls.getByRole('slider', { name: 'Warmth' })).toHaveAttribute('max', '0.9');
  await controls.getByRole('slider', { name: 'Warmth' }).fill('0.8');
  await controls.getByLabel('Mode').selectOption('High');
  await playground.expectColor(204, 102, 0);

  await page.getByLabel('Displayed output').selectOption('Swapped');
  await page.getByRole('button', { name: /^COLOR/ }).click();
  const buffer = encodePng(2, 2, () => [10, 20, 30, 255]);
  await page
    .getByRole('dialog')
    .locator('input[type=file]')
    .setInputFiles({ name: 'own.png', mimeType: 'image/png', buffer });
  await playground.expectColor(30, 20, 10);
});

test('a mesh can be chosen, and a link keeps it', async ({ playground, page }) => {
  const pair = [
    createFile(
      'a.vert',
      'attribute vec3 position; uniform mat4 mvp; void main() { gl_Position = mvp * vec4(position, 1); }',
    ),
    createFile('a.frag', 'void main() { gl_FragColor = vec4(0, 1, 0, 1); }'),
  ];
  // The center pixel is in the hole of the torus.
  await openPreview(playground, pair, { mouse: [32, 0, 0, 0] });
  await playground.expectColor(0, 0, 0);
  await page.getByLabel('Mesh').selectOption('Sphere');
  await playground.expectColor(0, 255, 0);
  expect(decodeLink(await playground.copyLink()).view.playback.pipeline).toEqual({ mesh: 'sphere' });
});

test("a compute shader's buffer is listed, and steps with the clock", async ({ playground, page }) => {
  const double = `#version 430
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { float values[]; };
    void main() { values[gl_GlobalInvocationID.x] *= 2.0; }`;
  await openPreview(playground, [createFile('double.comp', double)]);
  const cell = page.getByRole('group', { name: 'Buffer' }).getByRole('cell').nth(3);
  await expect(cell).toHaveText('6');
  await playground.getButton('Step one frame').click();
  await expect(cell).toHaveText('12');
  await playground.getButton('Rewind').click();
  await expect(cell).toHaveText('6');
});
