// The page's latency budgets, for a release build of pkg/ on an idle machine.
import { readFileSync } from 'node:fs';
import type { Browser, Page } from '@playwright/test';
import { args, executablePath } from '../../tests/browser/chromium.ts';
import { expect, test } from '../../tests/browser/page/playground.ts';

const EXAMPLES = ['arcades', 'mirrors', 'aurora', 'marble'].map((name) =>
  readFileSync(`examples/${name}.glsl`, 'utf8'),
);

/** Four examples joined into about 300 lines, `copies` times over. The first line holds a number to type into. */
function buildShader(copies: number): string {
  const parts = Array.from({ length: copies }, () => EXAMPLES).flat();
  const renamed = parts.map((code, index) => {
    const names = [...code.matchAll(/^(?:const \w+|#define|\w+) (\w+)/gm)].map(([, name]) => name);
    return code.replace(new RegExp(`\\b(${names.join('|')})\\b`, 'g'), `$1${index}`);
  });
  const calls = parts.map((_, index) => `    if (part == ${index}) mainImage${index}(fragColor, fragCoord);\n`);
  return `const float GAIN = 1.0;
${renamed.join('')}void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    int part = int(iTime) % ${parts.length};
${calls.join('')}    fragColor *= GAIN;
}`;
}

const getQuantile = (values: number[], fraction: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * fraction)];

async function placeCursor(page: Page): Promise<void> {
  await page.getByRole('textbox', { name: / source$/ }).press('End');
  await page.keyboard.press('ArrowLeft');
}

/** Each keystroke produces different, valid code, so that every pane changes. */
const getKeystroke = (index: number) => (index % 2 ? 'Backspace' : String(1 + (index % 9)));

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** CPU time in microseconds. */
  tdur?: number;
  args: { name?: string };
}

/** Traces `work`. The returned function lists CPU times in milliseconds, which are insensitive to system load. */
async function recordTrace(page: Page, work: () => Promise<void>) {
  const browser = page.context().browser() as Browser;
  await browser.startTracing(page, { categories: ['toplevel', 'devtools.timeline'] });
  await work();
  const events: TraceEvent[] = JSON.parse(String(await browser.stopTracing())).traceEvents;
  const getThreadId = ({ pid, tid }: TraceEvent) => `${pid} ${tid}`;
  const threads = new Map(
    events.filter(({ name }) => name === 'thread_name').map((event) => [getThreadId(event), event.args.name]),
  );
  return (thread: RegExp, name: RegExp) =>
    events
      .filter((event) => name.test(event.name) && thread.test(threads.get(getThreadId(event)) ?? ''))
      .map(({ tdur = 0 }) => tdur / 1000);
}

// Compositing the page on the software GPU would take more CPU time than the code under measurement.
test.use({
  launchOptions: { executablePath, args: [...args, '--disable-gpu-compositing', '--disable-gpu-rasterization'] },
});

test('from the start of a translation to four updated panes, 300 lines', async ({ page, playground }) => {
  const code = buildShader(1);
  await playground.open(code);
  // A software GPU compiles each new shader on the cores that are being timed.
  await playground.getButton('Hide Preview').click();
  await placeCursor(page);
  await page.evaluate(() => {
    const times: number[] = [];
    new PerformanceObserver((list) => times.push(...list.getEntries().map(({ duration }) => duration))).observe({
      type: 'measure',
    });
    Object.assign(window, { times });
  });
  const typeEdits = async (count: number) => {
    for (let index = 0; index < count; index++) {
      await page.keyboard.press(getKeystroke(index));
      await page.waitForTimeout(150);
    }
  };
  await typeEdits(80);
  // The first few run before the browser has optimized the code.
  const times = (await page.evaluate<number[]>('times')).slice(20);
  const [median, p90] = [getQuantile(times, 0.5), getQuantile(times, 0.9)];
  console.log(
    `${code.split('\n').length} lines, ${times.length} edits: median ${median.toFixed(1)} ms, 90% within ${p90.toFixed(1)} ms.`,
  );
  const getDurations = await recordTrace(page, () => typeEdits(30));
  const count = (await page.evaluate<number[]>('times')).length - 20 - times.length;
  const getMeanTime = (thread: RegExp) =>
    getDurations(thread, /HandlePostMessage|TimerFire/).reduce((sum, time) => sum + time) / count;
  const [worker, main] = [getMeanTime(/Worker/), getMeanTime(/RendererMain/)];
  console.log(
    `Processor time for each: ${worker.toFixed(1)} ms in the worker, ${main.toFixed(1)} ms on the main thread.`,
  );
  await expect(page.getByText('Stale')).toHaveCount(0);
  console.log(`The budget of 16 ms is ${median <= 16 ? 'met' : 'missed'}.`);
});

test('main-thread tasks while typing, 3,000 lines', async ({ page, playground }) => {
  const code = buildShader(10);
  await playground.open(code);
  await placeCursor(page);
  await page.waitForTimeout(5000);
  await page.evaluate(() => {
    const tasks: number[] = [];
    new PerformanceObserver((list) => tasks.push(...list.getEntries().map(({ duration }) => duration))).observe({
      type: 'longtask',
    });
    Object.assign(window, { tasks });
  });
  // Bursts with pauses, in which the notes and the highlighting catch up. A new statement renumbers all of the SPIR-V.
  const getDurations = await recordTrace(page, async () => {
    for (let burst = 0; burst < 4; burst++) {
      for (let index = 0; index < 10; index++) await page.keyboard.press(getKeystroke(index), { delay: 100 });
      await page.waitForTimeout(1000);
      await page.keyboard.type(`; float more${burst} = ${burst}.25`, { delay: 100 });
      await page.waitForTimeout(1000);
    }
  });
  const tasks = await page.evaluate<number[]>('tasks');
  console.log(`${code.split('\n').length} lines: ${tasks.length} tasks over 50 ms. ${tasks.join(', ')}`);
  const longest = getDurations(/RendererMain/, /RunTask/).reduce((a, b) => Math.max(a, b));
  console.log(`Processor time of the longest task: ${longest.toFixed(1)} ms.`);
  expect(await playground.readOutput('WGSL')).toContain('more3');
  console.log(`The budget of 50 ms is ${tasks.length === 0 ? 'met' : 'missed'}.`);
});
