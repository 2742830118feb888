import { createChannel, createPass, createRgbShader, encodeLink, expect, RED, test } from './playground.ts';

const MARKUP = '<img id=planted src=x onerror=alert(1)>';

test('names, comments and messages stay text', async ({ page, playground }) => {
  await playground.open(`// ${MARKUP}\n${RED}`, { leftOut: [MARKUP] }, MARKUP);
  await expect(page).toHaveTitle(`${MARKUP} · Shaderglot`);
  await expect(page.getByRole('status').filter({ hasText: MARKUP })).toBeVisible();
  await expect.poll(() => playground.readOutput('WGSL')).toContain(MARKUP);
  await playground.editor.press('ControlOrMeta+End');
  await playground.paste(`#error ${MARKUP}`);
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText('planted');
  await playground.getButton('Open').click();
  await expect(page.getByRole('dialog')).toContainText(MARKUP);
  await expect(page.locator('#planted')).toHaveCount(0);
});

test('the content security policy blocks inline scripts and styles', async ({ page }) => {
  await page.goto(`./${encodeLink(RED)}`);
  const blockedDirectives = await page.evaluate(() => {
    const directives: string[] = [];
    return new Promise((resolve) => {
      addEventListener('securitypolicyviolation', ({ effectiveDirective }) => {
        if (directives.push(effectiveDirective) === 2) resolve(directives.sort());
      });
      for (const tag of ['script', 'style']) document.head.appendChild(document.createElement(tag)).append('/**/');
    });
  });
  expect(blockedDirectives).toEqual(['script-src-elem', 'style-src-elem']);
});

test('a link fetches nothing that it names, and starts no sound or device', async ({ page, playground, baseURL }) => {
  await page.addInitScript(() => {
    const started: string[] = [];
    Object.assign(window, { started });
    MediaDevices.prototype.getUserMedia = () => new Promise(() => started.push('device'));
    AudioBufferSourceNode.prototype.start = () => void started.push('sound');
    const { play } = HTMLMediaElement.prototype;
    HTMLMediaElement.prototype.play = function () {
      if (!this.muted) started.push('media');
      return play.call(this);
    };
  });
  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  // The URL is same-origin, so the content security policy would not block the request.
  const src = `${baseURL}named-by-the-link`;
  const sources = [
    { kind: 'texture', id: '', src },
    { kind: 'music', id: '', src },
    { kind: 'webcam' },
    { kind: 'microphone' },
  ];
  const reads = [0, 1, 2, 3].map((index) => `texture(iChannel${index}, vec2(0.5)).r`).join(' + ');
  const image = {
    ...createPass('image', createRgbShader(`1.0, 0.0, step(9.0, ${reads})`)),
    channels: sources.map(createChannel),
  };
  await page.emulateMedia({ reducedMotion: 'no-preference' });
  await playground.open([createPass('sound', 'vec2 mainSound(int n, float t) { return vec2(sin(t * 2e3)); }'), image]);
  await playground.expectColor(255, 0, 0);
  expect(await page.evaluate('started')).toEqual([]);
  const isAllowed = (url: string) => /^(data|blob):/.test(url) || (url.startsWith(baseURL ?? '') && url !== src);
  expect(requests.filter((url) => !isAllowed(url))).toEqual([]);
});

test('a link that decompresses beyond the size limit is rejected', async ({ page, playground }) => {
  await page.goto(`./${encodeLink(' '.repeat(50_000_000))}`);
  await expect(page.getByText('link size limit of 2 MB')).toBeVisible();
  await expect(playground.editor).toBeVisible();
});

test('a link with out-of-range view settings still opens', async ({ playground }) => {
  const layout = { hidden: ['nothing'], maximised: 'nothing', sizes: [['source', -5]], columns: false };
  await playground.open(RED, {
    view: { tab: 9, lines: [900, 0], layout, playback: { resolution: [1e6, 0], pass: 'bufferC' } },
  });
  await expect(playground.editor).toBeVisible();
  await playground.expectColor(255, 0, 0);
});

for (const [failure, code, message] of [
  ['stuck', 'for (;;);', 'stopped after 10 seconds'],
  ['crashed', 'event.data.name = "none";', 'Internal error in Shaderglot'],
]) {
  test(`a ${failure} worker is replaced`, async ({ page, playground }) => {
    await page.route('**/translator-*.js', async (route) => {
      const response = await route.fetch();
      const trap = `addEventListener('message', (event) => { if (JSON.stringify(event.data).includes('TRAP')) ${code} });`;
      await route.fulfill({ response, body: trap + (await response.text()) });
    });
    await playground.open(RED);
    await playground.pasteOver(`// TRAP\n${RED}`);
    if (failure === 'stuck') await expect(playground.getPane('WGSL')).toContainText('Translating…');
    await expect(page.getByRole('list', { name: 'Problems' })).toContainText(message);
    await playground.pasteOver(createRgbShader('0.0, 0.0, 1.0'));
    await playground.expectColor(0, 0, 255);
    await expect.poll(() => page.workers().length).toBe(1);
  });
}
