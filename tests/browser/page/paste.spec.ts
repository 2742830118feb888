// Pasting over a whole tab. Each test starts from a shader whose state could leak into the pasted one.
import {
  createChannel,
  createPass,
  createRgbShader,
  encodeLink,
  expect,
  OUTPUT_PANES,
  PASSES,
  type Playground,
  RED,
  test,
} from './playground.ts';

const BUFFER_A = createChannel({ kind: 'pass', pass: 'bufferA' });
const READ_BUFFER = createRgbShader('texelFetch(iChannel0, ivec2(0), 0).rgb');

/** Green only if frame 0 ran with this code. */
const INITIALIZED_BUFFER = `void mainImage(out vec4 state, in vec2 pixel) {
    state = iFrame == 0 ? vec4(0, 1, 0, 1) : texelFetch(iChannel0, ivec2(pixel), 0);
}`;

const OLD_IMAGE = `uniform float gain;
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 lawn = texelFetch(iChannel0, ivec2(0), 0).rgb * grass(1.0);
    vec3 sky = texture(iChannel1, vec3(1, 0, 0)).rgb * step(99.0, iTime);
    fragColor = vec4(lawn + sky + vec3(gain, 0.0, iTime / 255.0), 1.0);
}
`;

const OLD_PROJECT = {
  name: 'Lawn',
  credit: { id: 'abc', username: 'gardener', description: '' },
  pasted: false,
  passes: [
    ...PASSES.slice(0, 2),
    {
      kind: 'image',
      code: OLD_IMAGE,
      channels: [BUFFER_A, createChannel({ kind: 'cubemap', id: '', src: '' }), null, null],
    },
  ],
};

async function openOldShader(playground: Playground): Promise<void> {
  const playback = { time: 40, resolution: [64, 32], mouse: [5, 5, 5, 5], uniforms: { gain: [0.2] } };
  await playground.open([], {
    project: OLD_PROJECT,
    options: { defines: ['OLD=1'], python: 'torch' },
    view: { playback },
  });
  await playground.expectColor(51, 255, 40);
}

async function bindChannel({ page }: Playground, index: number, source: string): Promise<void> {
  await page.getByRole('button', { name: new RegExp(`^iChannel${index}`) }).click();
  await page.getByRole('dialog').getByRole('button', { name: source }).click();
}

test('a pasted shader inherits no tab, channel, title, author, time, input or macro', async ({ page, playground }) => {
  await openOldShader(playground);
  // This redefines a function of Common and a macro, and samples the cubemap's channel as a 2D texture.
  const code = `uniform float gain;
float grass(float OLD) { return OLD; }
${createRgbShader('gain + iMouse.x, iTime, grass(1.0) + texture(iChannel1, fragCoord).r')}`;
  await playground.pasteOver(code);
  await playground.expectColor(0, 0, 255);
  await expect(page.getByLabel('Shader name')).toHaveValue('');
  await expect(page.getByText('by gardener')).toBeHidden();
  const { project, options } = await playground.exportSnapshot();
  expect(project).toEqual({ name: '', passes: [expect.objectContaining({ kind: 'image', code })], pasted: true });
  expect(project.passes[0].channels).toEqual([null, null, null, null]);
  expect(options.python).toBe('torch');
});

test('a paste stops the camera', async ({ page, playground }) => {
  await page.addInitScript(() => {
    // The initial blank page has no media devices in Firefox.
    if (!isSecureContext) return;
    const request = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (constraints) =>
      Object.assign(window, { stream: await request(constraints) }).stream;
  });
  await playground.open([createPass('image', RED, createChannel({ kind: 'webcam' }))]);
  await playground.getButton('Start camera').click();
  await expect.poll(() => page.evaluate('window.stream?.active')).toBe(true);
  await playground.pasteOver(createRgbShader('step(9.0, texture(iChannel0, fragCoord).rg), 1.0'));
  await playground.expectColor(0, 0, 255);
  await expect.poll(() => page.evaluate('stream.active')).toBe(false);
});

test('an edited copy keeps the tabs, channels, title, author, time and draft', async ({ page, playground }) => {
  await openOldShader(playground);
  await playground.appendText('// Mine');
  await playground.pasteOver(`// Edited elsewhere\r\n${OLD_IMAGE.replace('gain, 0.0', '2.0 * gain, 0.0')}`);
  await playground.expectColor(102, 255, 40);
  await expect(page.getByText('by gardener')).toBeVisible();
  await expect.poll(() => playground.readDrafts()).toMatchObject([{ project: { name: 'Lawn', passes: [{}, {}, {}] } }]);
});

test('undo returns to the whole previous shader, and redo to the pasted one', async ({ page, playground }) => {
  await openOldShader(playground);
  await playground.appendText('// Mine');
  await playground.pasteOver(RED);
  await playground.expectColor(255, 0, 0);
  await page.keyboard.press('ControlOrMeta+Z');
  await playground.expectColor(51, 255, 40);
  await expect(page.getByLabel('Shader name')).toHaveValue('Lawn');
  await page.keyboard.press('ControlOrMeta+Shift+Z');
  await expect(page.getByRole('tab')).toHaveText(['Image']);
  await playground.expectColor(255, 0, 0);
  await page.keyboard.press('ControlOrMeta+Z');
  await page.keyboard.press('ControlOrMeta+Z');
  await expect(playground.editor).not.toContainText('Mine');
  await expect
    .poll(() => playground.readDrafts())
    .toMatchObject([{ project: { name: 'Lawn' } }, { project: { name: '' } }]);
});

test('a rewritten tab can keep the previous tabs and channels', async ({ page, playground }) => {
  await openOldShader(playground);
  await playground.pasteOver(READ_BUFFER);
  await playground.getButton('Keep them').click();
  await playground.expectColor(0, 255, 0);
  await page.reload();
  await playground.expectColor(0, 255, 0);
  await expect.poll(() => playground.readDrafts()).toMatchObject([{ project: { name: 'Lawn' } }]);
});

test('a multi-pass shader can be pasted tab by tab over another one', async ({ page, playground }) => {
  await openOldShader(playground);
  await playground.appendText('// Mine');
  await playground.getTab('Common').click();
  await playground.pasteOver('const vec3 BLUE = vec3(0, 0, 1);');
  await playground.getTab('Buffer A').click();
  await playground.pasteOver(INITIALIZED_BUFFER);
  await bindChannel(playground, 0, 'Buffer A');
  await playground.getTab('Image').click();
  await playground.pasteOver(createRgbShader('BLUE + texture(iChannel0, vec2(0.5)).rgb'));
  await playground.expectColor(0, 255, 255);
  await expect(page.getByRole('tab')).toHaveText(['Common', 'Buffer A', 'Image']);
  await expect
    .poll(() => playground.readDrafts())
    .toMatchObject([
      { project: { name: '' } },
      { project: { name: 'Lawn', passes: [{ code: PASSES[0].code }, { code: PASSES[1].code }, {}] } },
    ]);

  await playground.pasteOver(RED);
  await expect(page.getByRole('tab')).toHaveText(['Image']);
});

for (const firstTab of ['Image', 'Buffer A']) {
  test(`an added buffer runs its frame 0 when ${firstTab} is pasted first`, async ({ page, playground }) => {
    await playground.open(RED, { view: { playback: { time: 9, resolution: [64, 32] } } });
    const step = async () => {
      await playground.getButton('Step one frame').click();
      await expect(page.getByText(/^frame [1-9]/)).toBeVisible();
    };
    await playground.expectColor(255, 0, 0);
    if (firstTab === 'Image') await playground.pasteOver(READ_BUFFER);
    await playground.clickMenuItem('Add or remove a tab', 'Add Buffer A');
    await bindChannel(playground, 0, 'Buffer A');
    await expect(page.getByLabel('Displayed pass')).toBeVisible();
    await step();
    await playground.pasteOver(INITIALIZED_BUFFER);
    await expect(page.getByText('frame 0', { exact: true })).toBeVisible();
    await playground.getTab('Image').click();
    if (firstTab !== 'Image') await playground.pasteOver(READ_BUFFER);
    await expect(page.getByRole('button', { name: /^iChannel0/ })).toContainText('inferred');
    await step();
    await bindChannel(playground, 0, 'Buffer A');
    await playground.expectColor(0, 255, 0);
    await expect(page.getByText('frame 0', { exact: true })).toBeVisible();

    await playground.pasteOver(createRgbShader('0.0, 0.0, 1.0'));
    await expect(page.getByRole('tab')).toHaveText(['Image']);
  });
}

for (const change of ['starts another shader', 'replaces the code of a new buffer']) {
  test(`a seek and steps take effect while a paste that ${change} is loading`, async ({ page, playground }) => {
    const clock = createRgbShader('vec3(iFrame, round(iTime), 255) / 255.0');
    await playground.open([createPass('image', READ_BUFFER, BUFFER_A)], {
      view: { playback: { resolution: [64, 32] } },
    });
    if (change.includes('buffer')) {
      await playground.clickMenuItem('Add or remove a tab', 'Add Buffer A');
      await expect(page.getByLabel('Displayed pass')).toBeVisible();
    }
    // This listener runs after the editor's, within the same event, and therefore before any translation arrives.
    await page.evaluate(() => {
      addEventListener('paste', () => {
        const slider = document.querySelector('[aria-label="Time"]') as HTMLInputElement;
        slider.value = '7';
        slider.dispatchEvent(new Event('input'));
        const step = document.querySelector('[aria-label="Step one frame"]') as HTMLButtonElement;
        step.click();
        step.click();
      });
    });
    await playground.pasteOver(clock);
    await playground.expectColor(2, 7, 255);
    await expect(page.getByRole('timer')).toHaveText('7.03');
  });
}

test('a channel that reads a missing buffer is marked, and adding the buffer rewinds', async ({ page, playground }) => {
  await playground.open([createPass('image', READ_BUFFER, BUFFER_A)], { view: { playback: { time: 9 } } });
  const slot = page.getByRole('group', { name: 'Channels' }).getByRole('button', { name: /^iChannel0/ });
  await expect(slot).toContainText('Buffer Amissing tab');
  await expect(page.getByLabel('Resolution')).toContainText(/Fit, \d/);
  await playground.clickMenuItem('Add or remove a tab', 'Add Buffer A');
  await expect(page.getByRole('timer')).toHaveText('0.00');
  await playground.getTab('Image').click();
  await expect(slot).toContainText('Buffer Alinear');
});

for (const method of ['paste', 'link']) {
  test(`a ${method} with an error shows and exports nothing of the previous shader`, async ({ page, playground }) => {
    await openOldShader(playground);
    const code = createRgbShader('undeclared');
    await (method === 'paste' ? playground.pasteOver(code) : page.goto(`./${encodeLink(code)}`));
    await expect(page.getByText('There is no image, because the shader has errors.')).toBeVisible();
    await playground.expectColor(0, 0, 0);
    await expect(page.getByRole('group', { name: 'Uniforms' })).toBeHidden();
    for (const name of OUTPUT_PANES) {
      await expect(playground.getButton(`Copy ${name}`)).toBeDisabled();
      await expect(playground.getButton(`Download ${name}`)).toBeDisabled();
    }
    for (const format of ['PNG', 'HTML']) {
      await playground.clickMenuItem('Save an image, a recording or a page', format);
      await expect(page.getByText('There is no image to export yet.')).toBeVisible();
    }
    await playground.typeOver(RED);
    await playground.expectColor(255, 0, 0);
    await expect(page.getByText('There is no image')).toBeHidden();
  });
}
