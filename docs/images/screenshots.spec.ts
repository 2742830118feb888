// `npm run screenshots` regenerates the gallery's thumbnails and the screenshots in the docs.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createFile, encodeLink, expect, type Playground, test } from '../../tests/browser/page/playground.ts';
import { EXAMPLES } from '../../www/gallery/examples.ts';

const readExampleFiles = (id: string) =>
  ['examples', 'examples/pipelines'].flatMap((directory) =>
    readdirSync(directory).flatMap((name) =>
      name.startsWith(`${id}.`) ? createFile(name, readFileSync(`${directory}/${name}`, 'utf8')) : [],
    ),
  );

const readExample = (id: string) => readExampleFiles(id)[0].code;

test('thumbnails', async ({ page }) => {
  await page.route('**/pkg/*', (route) => route.fulfill({ path: `pkg/${route.request().url().split('/').at(-1)}` }));
  await page.route('**/blank', (route) => route.fulfill({ contentType: 'text/html', body: '' }));
  await page.goto('./blank');
  for (const { id } of EXAMPLES) {
    const dataUrl = await page.evaluate(async (files) => {
      const { initCore, openFiles, Player, translateProject } = await import(`${location.origin}/pkg/shaderglot.js`);
      await initCore();
      const { project } = openFiles(
        files.map(({ name }) => name),
        files.map(({ code }) => code),
      );
      // Feedback needs time to develop; the rest are drawn large and shrunk, which smooths their edges.
      const [frames, width] = files[0].code.includes('"buffer"') ? [200, 480] : [1, 960];
      const canvas = Object.assign(document.createElement('canvas'), { width, height: width / 2 });
      const player = await Player.create(canvas);
      await player.load(project, translateProject(project, { targets: ['wgsl'], effectSize: [width, width / 2] }));
      for (let frame = 0; frame < frames; frame++)
        await player.renderFrame({ frame, time: 3 + frame / 60, timeDelta: 1 / 60 });
      const pixels = new ImageData(new Uint8ClampedArray(await player.readPixels()), width);
      player.free();
      const small = Object.assign(document.createElement('canvas'), { width: 480, height: 240 });
      small.getContext('2d')?.drawImage(await createImageBitmap(pixels), 0, 0, 480, 240);
      return small.toDataURL('image/webp', 0.6);
    }, readExampleFiles(id));
    writeFileSync(`www/gallery/thumbnails/${id}.webp`, Buffer.from(dataUrl.split(',')[1], 'base64'));
  }
});

async function openExample(playground: Playground, id: string, view: object): Promise<void> {
  const title = EXAMPLES.find((example) => example.id === id)?.title;
  await playground.open(readExample(id), { view }, title);
  await expect.poll(() => playground.readColor()).not.toEqual([0, 0, 0]);
}

async function saveScreenshot({ page }: Playground, name: string): Promise<void> {
  await page.waitForTimeout(2000);
  await page.screenshot(
    name === 'screenshot' ? { path: 'docs/screenshot.png' } : { path: `docs/images/${name}.jpg`, quality: 80 },
  );
}

const createLayout = (panes: string[], columns = false) => ({
  hidden: ['source', 'preview', 'wgsl', 'hlsl', 'spirv', 'python'].filter((pane) => !panes.includes(pane)),
  sizes: [],
  columns,
});

test.describe('dark', () => {
  test.use({ colorScheme: 'dark' });

  test('the whole page', async ({ page, playground }) => {
    await page.setViewportSize({ width: 1760, height: 960 });
    await openExample(playground, 'aurora', {});
    await page.mouse.move(...(await playground.locateText('Source', 'fract(p.x')));
    await saveScreenshot(playground, 'screenshot');
  });

  test('the probe', async ({ page, playground }) => {
    await page.setViewportSize({ width: 1280, height: 680 });
    await openExample(playground, 'julia', { layout: createLayout(['source', 'preview']) });
    await page.mouse.dblclick(...(await playground.locateText('Source', 'z = square')));
    await playground.getButton('Probe').click();
    await expect(page.getByRole('region', { name: 'Probe' })).toContainText('vec2');
    await playground
      .getPane('Preview')
      .locator('canvas')
      .click({ position: { x: 200, y: 120 } });
    await saveScreenshot(playground, 'probe');
  });

  test('a pipeline', async ({ page, playground }) => {
    await page.setViewportSize({ width: 1440, height: 860 });
    const layout = {
      ...createLayout(['source', 'preview', 'wgsl', 'hlsl']),
      added: ['reflection'],
      sizes: [['inputs', 0.8]],
    };
    await playground.open(readExampleFiles('ripple').toReversed(), { view: { layout } }, 'A mesh in two stages');
    await saveScreenshot(playground, 'pipeline');
  });

  test('a phone', async ({ page, playground }) => {
    await page.setViewportSize({ width: 390, height: 760 });
    await openExample(playground, 'glass', {});
    await saveScreenshot(playground, 'phone');
  });
});

test('notes, the gallery and an embedded page', async ({ page, playground }) => {
  await page.setViewportSize({ width: 1360, height: 800 });
  await openExample(playground, 'differences', {
    layout: {
      ...createLayout(['source', 'preview', 'wgsl', 'hlsl'], true),
      sizes: [
        ['inputs', 1.2],
        ['source', 1.4],
      ],
    },
  });
  for (const pane of ['WGSL', 'HLSL']) await page.getByRole('button', { name: `Notes on why the ${pane}` }).click();
  await page.mouse.move(...(await playground.locateText('Source', 'mod(x')));
  await saveScreenshot(playground, 'notes');
  await playground.getButton('Examples').click();
  await saveScreenshot(playground, 'gallery');
  await page.setViewportSize({ width: 900, height: 400 });
  await page.goto(
    `./?embed${encodeLink(readExample('ribbons'), { view: { layout: createLayout(['source', 'preview']), playback: { time: 3 } } }, 'Ribbons of light')}`,
  );
  await saveScreenshot(playground, 'embed');
});
