import { readFileSync } from 'node:fs';
import {
  createRgbShader,
  decodeLink,
  encodeLink,
  expect,
  NO_PREVIEW,
  PASSES,
  Playground,
  RED,
  test,
} from './playground.ts';

async function appendAndWaitForSave(playground: Playground, text: string): Promise<void> {
  await playground.appendText(text);
  await expect.poll(() => readStoredCode(playground)).toContainEqual(expect.stringContaining(text));
}

async function readStoredCode(playground: Playground): Promise<string[]> {
  return (await playground.readDrafts()).map(({ project }) => project.passes[0].code);
}

async function openSecondTab({ page }: Playground): Promise<Playground> {
  const second = new Playground(await page.context().newPage());
  await second.page.goto('./');
  await second.waitForTranslation();
  return second;
}

test('a draft survives a reload straight after typing', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  await playground.appendText('// Mine');
  await page.reload();
  await expect(playground.editor).toContainText('// Mine');
  await expect.poll(() => readStoredCode(playground)).toHaveLength(1);
});

test('a draft survives a crash', { tag: '@chromium' }, async ({ page, context, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  await appendAndWaitForSave(playground, '// Mine');
  const crashed = page.waitForEvent('crash');
  (await context.newCDPSession(page)).send('Page.crash').catch(() => {});
  await crashed;
  const next = new Playground(await context.newPage());
  await next.page.goto('./');
  await expect(next.editor).toContainText('// Mine');
});

test('two tabs that edit one draft each keep their own work', async ({ page, context, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  await appendAndWaitForSave(playground, '// Both');
  const second = new Playground(await context.newPage());
  await second.page.goto('./');
  await appendAndWaitForSave(second, ' second');
  await appendAndWaitForSave(playground, ' first');
  await appendAndWaitForSave(second, ' again');
  await Promise.all([page.reload(), second.page.reload()]);
  await expect(playground.editor).toContainText('// Both first');
  await expect(second.editor).toContainText('// Both second again');
});

test('a link, an example or a pasted shader never overwrites a draft', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  await page.getByLabel('Shader name').fill('My work');
  await appendAndWaitForSave(playground, '// Mine');

  await playground.pasteOver(createRgbShader('0.0, 0.0, 1.0'));
  await appendAndWaitForSave(playground, '// Pasted');
  await page.goto(`./${encodeLink(createRgbShader('0.0, 1.0, 0.0'), NO_PREVIEW)}`);
  await expect(playground.editor).toContainText('0.0, 1.0, 0.0');
  await appendAndWaitForSave(playground, '// Linked');
  await playground.clickMenuItem('Examples', 'A gradient');
  await expect(playground.editor).toContainText('// A gradient');
  await appendAndWaitForSave(playground, '// Lesson');
  await expect.poll(() => readStoredCode(playground)).toHaveLength(4);

  await page.goBack();
  await expect(playground.editor).toContainText('// Linked');
  await playground.getButton('Open').click();
  await page.getByRole('button', { name: /^My work/ }).click();
  await expect(playground.editor).toContainText('// Mine');
});

test('a draft can be deleted', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW, 'Old');
  await appendAndWaitForSave(playground, '// Mine');
  await playground.getButton('New').click();
  page.once('dialog', (dialog) => dialog.accept());
  await playground.clickMenuItem('Open', 'Delete Old');
  await expect.poll(() => readStoredCode(playground)).not.toContainEqual(expect.stringContaining('// Mine'));
});

test(
  'full storage is reported, and the work can still be saved',
  { tag: '@chromium' },
  async ({ page, context, playground, baseURL }) => {
    const browser = await context.newCDPSession(page);
    await page.goto('./icon.svg');
    await browser.send('Storage.overrideQuotaForOrigin', { origin: new URL(baseURL ?? '').origin, quotaSize: 1 });
    await playground.open(RED, NO_PREVIEW);
    await playground.appendText('// Mine');
    await expect(page.getByText('storage is full')).toBeVisible();
    await expect(page.getByText('Not saved')).toBeVisible();

    page.once('dialog', (dialog) => dialog.dismiss());
    await playground.getButton('New').click();
    const { bytes } = await playground.download(() => playground.getButton('Save a project file').click());
    expect(bytes.toString()).toContain('// Mine');
  },
);

test('blocked storage is reported, and the page still works', async ({ page, playground }) => {
  await page.addInitScript(() => {
    const throwSecurityError = () => {
      throw new DOMException('Access is denied', 'SecurityError');
    };
    IDBFactory.prototype.open = throwSecurityError;
    Object.defineProperty(window, 'localStorage', { get: throwSecurityError });
  });
  await page.goto(`./${encodeLink(createRgbShader('0.0, 0.5, sin(iTime)'), NO_PREVIEW)}`);
  await playground.pasteOver(`// Mine\n${RED}`);
  await expect(page.getByText('blocks storage')).toBeVisible();
  await expect.poll(() => playground.readOutput('WGSL')).toContain('// Mine');
});

test('the address bar holds the edited shader while storage is blocked', async ({ page, playground }) => {
  await page.addInitScript(() => {
    IDBFactory.prototype.open = () => {
      throw new DOMException('Access is denied', 'SecurityError');
    };
  });
  await playground.open(RED, NO_PREVIEW);
  await playground.appendText('// Mine');
  await expect
    .poll(() => page.url().includes('#') && decodeLink(page.url()).project.passes[0].code)
    .toContain('// Mine');
});

test('Select all, Delete and paste preserves the previous draft', async ({ page, playground }) => {
  await playground.open(PASSES, NO_PREVIEW, 'Lawn');
  await playground.appendText('// Mine');
  const expected = [PASSES[0].code, PASSES[1].code, `${PASSES[2].code}// Mine`];
  for (const tab of ['Image', 'Buffer A']) {
    await playground.getTab(tab).click();
    await playground.editor.press('ControlOrMeta+A');
    await page.keyboard.press('Delete');
    await playground.paste(`// Pasted\n${createRgbShader('0.25, 0.5, sin(iTime)')}`);
    await expect(playground.editor).toContainText('// Pasted');
    await page.goBack();
    await expect(playground.editor).not.toContainText('// Pasted');
    const { project } = await playground.exportSnapshot();
    expect(project).toMatchObject({ name: 'Lawn', passes: expected.map((code) => ({ code })) });
  }
  await expect.poll(() => playground.readDrafts()).toHaveLength(3);
});

test('a draft keeps its code while the editor is empty, and still saves other changes', async ({
  page,
  playground,
}) => {
  await playground.open(RED, NO_PREVIEW);
  await appendAndWaitForSave(playground, '// Mine');
  await playground.editor.press('ControlOrMeta+A');
  await page.keyboard.press('Delete');
  await page.getByLabel('Shader name').fill('Renamed');
  await page.reload();
  await expect(playground.editor).toContainText('// Mine');
  await expect(page.getByLabel('Shader name')).toHaveValue('Renamed');
});

test('an earlier version can be restored after a reload, and so can the state that it replaced', async ({
  page,
  playground,
}) => {
  await playground.open(RED, NO_PREVIEW, 'Sky');
  await appendAndWaitForSave(playground, '// Mine');
  await playground.typeOver('// Overwritten');
  await page.reload();
  await expect(playground.editor).toHaveText('// Overwritten');
  for (const [versionCount, expected] of [
    [2, '// Mine'],
    [3, '// Overwritten'],
  ] as const) {
    await playground.clickMenuItem('Open', 'Versions of Sky');
    const versions = page.getByRole('button', { name: /^Before/ });
    await expect(versions).toHaveCount(versionCount);
    await versions.first().click();
    await expect(playground.editor).toContainText(expected);
    await expect.poll(() => readStoredCode(playground)).toEqual([expect.stringContaining(expected)]);
  }
});

test('the first save requests persistent storage', async ({ page, playground }) => {
  await page.addInitScript(() => {
    const counter = Object.assign(window, { requestCount: 0 });
    // The initial blank page has no storage manager in Firefox.
    if (isSecureContext) StorageManager.prototype.persist = async () => ++counter.requestCount > 0;
  });
  await playground.open(RED, NO_PREVIEW);
  expect(await page.evaluate('requestCount')).toBe(0);
  await appendAndWaitForSave(playground, '// Mine');
  await expect.poll(() => page.evaluate('requestCount')).toBe(1);
});

test('drafts in the first stored format open without loss', async ({ page, playground }) => {
  const draft = JSON.parse(readFileSync('tests/fixtures/drafts/v1.json', 'utf8'));
  const { project, options, view } = draft.snapshot;
  const unfinished = { ...draft.snapshot, project: { ...project, name: 'Unfinished' } };
  await page.route('**/seed.html', (route) => route.fulfill({ contentType: 'text/html', body: '' }));
  await page.goto('./seed.html');
  await page.evaluate(
    async ([draft, snapshot]) => {
      const request = indexedDB.open('shaderglot');
      request.onupgradeneeded = () => request.result.createObjectStore('drafts').put(draft, '1-2');
      await new Promise((resolve) => (request.onsuccess = resolve));
      request.result.close();
      const claim = { id: '3-4', writer: '5-6' };
      localStorage.setItem('shaderglot-unfinished-draft 5-6', JSON.stringify({ claim, snapshot }));
    },
    [draft, unfinished],
  );
  await page.goto('./');
  await expect(page.getByLabel('Shader name')).toHaveValue('Unfinished');
  await page.evaluate(() => history.replaceState({ draft: '1-2' }, ''));
  await page.reload();
  await playground.expectColor(51, 255, 0);
  expect(await playground.exportSnapshot()).toMatchObject({ project, options, view });
  await playground.appendText('// Continued');
  await expect.poll(async () => (await playground.readDrafts())[0].project.passes[1].code).toContain('// Continued');
  await expect.poll(() => playground.readDrafts()).toHaveLength(2);
});

test('playback in an idle second tab does not save its old code or settings', async ({ page, playground }) => {
  await playground.open(`uniform float gain;\n${RED}`);
  await appendAndWaitForSave(playground, '// Old');
  const second = await openSecondTab(playground);
  const operatePlayback = async () => {
    await second.page.bringToFront();
    for (const button of ['Play', 'Pause', 'Rewind']) await second.getButton(button).click();
    const drafts = await second.readDrafts();
    await page.bringToFront();
    return drafts;
  };
  await page.bringToFront();
  await page.getByLabel('gain as a number').fill('0.25');
  const expected = [{ view: { playback: { uniforms: { gain: [0.25] } } } }];
  await expect.poll(() => playground.readDrafts()).toMatchObject(expected);
  expect(await operatePlayback()).toMatchObject(expected);
  await appendAndWaitForSave(playground, ' and new');
  expect(await operatePlayback()).toMatchObject([
    { project: { passes: [{ code: expect.stringContaining('and new') }] } },
  ]);
});

test('a draft that another tab deletes is reported, and can be saved again', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW, 'Sky');
  await appendAndWaitForSave(playground, '// Mine');
  const second = await openSecondTab(playground);
  await second.getButton('New').click();
  await expect(second.editor).not.toContainText('// Mine');
  second.page.once('dialog', (dialog) => dialog.accept());
  await second.clickMenuItem('Open', 'Delete Sky');
  await page.bringToFront();
  await expect(page.getByText('Draft deleted')).toBeVisible();
  await playground.getButton('Hide HLSL').click();
  await expect.poll(() => readStoredCode(playground)).toEqual([]);
  await playground.getButton('Save it again').click();
  await expect(page.getByText('Draft saved')).toBeVisible();
  await expect.poll(() => readStoredCode(playground)).toEqual([`${RED}// Mine`]);
});

for (const kind of ['draft', 'link']) {
  test(`a reload keeps the layout, the open tab, the mouse and the sliders of a ${kind}`, async ({
    page,
    playground,
  }) => {
    const image = { ...PASSES[2], code: `uniform float gain;\n${createRgbShader('gain, iMouse.x > 0.0, 0.0')}` };
    await playground.open(PASSES.with(2, image), { view: { layout: { hidden: [], sizes: [], columns: false } } });
    if (kind === 'draft') await playground.appendText('// Mine');
    await playground.expectColor(0, 0, 0);
    await page.getByLabel('gain as a number').fill('0.2');
    await playground.getButton('Hide HLSL').click();
    await playground.getTab('Buffer A').click();
    await playground.getPane('Preview').locator('canvas').click();
    await playground.expectColor(51, 255, 0);
    // Another browser tab sees only the settings that have reached the draft.
    const expectedDrafts = kind === 'draft' ? [{ view: { playback: { mouse: expect.any(Array) } } }] : [];
    await expect.poll(() => playground.readDrafts()).toMatchObject(expectedDrafts);
    await page.reload();
    for (const tab of kind === 'draft' ? [playground, await openSecondTab(playground)] : [playground]) {
      await tab.page.bringToFront();
      await tab.expectColor(51, 255, 0);
      await expect(tab.getPane('HLSL')).toBeHidden();
      await expect(tab.getTab('Buffer A')).toHaveAttribute('aria-selected', 'true');
    }
    await expect.poll(() => playground.readDrafts()).toHaveLength(kind === 'draft' ? 1 : 0);
  });
}
