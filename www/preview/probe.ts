import { X } from 'lucide';
import type {
  Options,
  Player,
  Probe,
  ProbeReading,
  ProbeSummary,
  ProbeView,
  Project,
  Translation,
} from '../../pkg/shaderglot';
import { getErrorMessage } from '../model/errors';
import type { Span } from '../model/source-map';
import { createElement, createIconButton } from '../ui/dom';

/** The minimum interval between summaries during playback. Each one reads back the whole image. */
const SUMMARY_INTERVAL_MS = 400;

/** An edit moves the probed range before its translation arrives, so the reload waits for that translation. */
const MOVE_DELAY_MS = 200;

type ProbeRequest = Span & { heat: boolean };

export interface ProbeEvents {
  /** Returns the player and its loaded project, or undefined if the source has changed since that load. */
  getLoadedShader(): { player: Player; project: Project } | undefined;
  translate(project: Project, options: Options): Promise<Translation>;
  redraw(): void;
  /** The panel opened, closed, or switched between the probe and the heat map. */
  onModeChange(): void;
  onClose(): void;
}

/** The probe and the heat map: loads the instrumented pass, and shows its scale and one pixel's values. */
export class ProbePanel {
  readonly element = createElement('section', { className: 'preview-probe', ariaLabel: 'Probe', hidden: true });
  #request: ProbeRequest | undefined;
  #loaded: Player | undefined;
  #view: ProbeView = { heat: false, range: [0, 1] };
  #pixel: [number, number] | undefined;
  #summary: ProbeSummary | undefined;
  /** Incremented by each load, so that the results of earlier loads are discarded. */
  #loadCount = 0;
  #moveTimer: number | undefined;
  #inspection: 'idle' | 'busy' | 'again' = 'idle';

  readonly #title = createElement('code');
  readonly #legend = createElement('p');
  readonly #reading = createElement('div', { className: 'preview-reading', role: 'status' });
  readonly #rangeInputs = ['Range minimum', 'Range maximum'].map((ariaLabel) =>
    createElement('input', { type: 'number', step: 'any', ariaLabel, oninput: () => this.#readControls() }),
  );
  readonly #iterationSlider = createElement('input', {
    type: 'range',
    min: '0',
    ariaLabel: 'Displayed iteration',
    oninput: () => this.#readControls(),
  });
  readonly #iterationLabel = createElement('span');
  readonly #iterationControl = createElement('span', { hidden: true }, this.#iterationSlider, this.#iterationLabel);
  readonly #scale: HTMLElement;

  constructor(readonly events: ProbeEvents) {
    const fit = createElement(
      'button',
      { type: 'button', className: 'outlined', onclick: () => this.#setRange(this.#summary?.range) },
      'Fit',
    );
    this.#scale = createElement('span', {}, ...this.#rangeInputs, fit);
    const close = createIconButton(X, 'Close the probe', () => this.close());
    this.element.append(
      createElement('header', {}, this.#title, this.#scale, this.#iterationControl, close),
      this.#legend,
      this.#reading,
    );
  }

  get isOpen(): boolean {
    return this.#request !== undefined;
  }

  get isHeatMap(): boolean {
    return this.#request?.heat ?? false;
  }

  /** Shows the value of the expression at `span` as the image. Without `span`, ends that, but not a heat map. */
  showExpression(span: Span | undefined): void {
    if (span || !this.isHeatMap) this.#setRequest(span && { ...span, heat: false });
  }

  /** Call when an edit has moved the probed expression to `span`. The probe keeps its settings. */
  moveExpression(span: Span): void {
    this.#request = { ...span, heat: false };
    clearTimeout(this.#moveTimer);
    this.#moveTimer = setTimeout(() => void this.load(), MOVE_DELAY_MS);
  }

  showHeatMap(tab: number): void {
    this.#setRequest({ tab, from: 0, to: 0, heat: true });
  }

  close(): void {
    if (!this.isOpen) return;
    this.#setRequest(undefined);
    this.events.onClose();
  }

  /** Discards all state of the previous request. */
  #setRequest(request: ProbeRequest | undefined): void {
    this.#request = request;
    this.element.hidden = !request;
    this.#loaded?.clearProbe();
    this.invalidate();
    this.#pixel = this.#summary = undefined;
    this.#title.textContent = this.#title.title = '';
    this.#legend.textContent = 'Waiting for a translation without errors.';
    this.#view = { heat: this.isHeatMap, range: [0, 1] };
    this.#scale.hidden = this.element.classList.toggle('preview-heat', this.isHeatMap);
    this.#iterationControl.hidden = true;
    this.#rangeInputs.forEach((input, end) => (input.valueAsNumber = end));
    this.#reading.replaceChildren();
    this.events.onModeChange();
    void this.load();
  }

  /** Translates and loads the instrumented pass. Call whenever the player has loaded a shader. */
  async load(): Promise<void> {
    clearTimeout(this.#moveTimer);
    const [request, current, loadId] = [this.#request, this.events.getLoadedShader(), ++this.#loadCount];
    if (!request) return this.#unload();
    if (!current) return;
    try {
      const { probe } = await this.events.translate(current.project, { targets: ['wgsl'], probe: request });
      if (loadId !== this.#loadCount) return;
      if (!probe) {
        throw new Error(
          request.heat
            ? 'The heat map is available for Image and buffer passes only.'
            : 'Select a scalar or vector expression in the Image pass or a buffer pass.',
        );
      }
      await current.player.loadProbe(probe, this.#view);
      if (loadId !== this.#loadCount) return;
      this.#loaded = current.player;
      if (!this.#summary) this.#legend.textContent = '';
      this.#title.textContent = this.#title.title = formatTitle(probe, request, current.project);
      this.events.redraw();
    } catch (error) {
      if (loadId !== this.#loadCount) return;
      this.#unload();
      this.#title.textContent = this.#title.title = '';
      this.#iterationControl.hidden = true;
      this.#legend.textContent = getErrorMessage(error);
    }
  }

  /** Call when the player has been freed or has loaded another project. */
  invalidate(): void {
    this.#loadCount++;
    this.#loaded = undefined;
  }

  #unload(): void {
    (this.#loaded ?? this.events.getLoadedShader()?.player)?.clearProbe();
    this.#loaded = undefined;
    this.#reading.replaceChildren();
    this.events.redraw();
  }

  /** `pixel` is relative to the bottom left. Its values appear after the next frame. */
  selectPixel(pixel: [number, number]): void {
    this.#pixel = pixel;
  }

  /** Call after each frame. */
  async inspect(isPaused: boolean): Promise<void> {
    const player = this.#loaded;
    if (!player) return;
    if (!isPaused && this.#pixel) this.#reading.replaceChildren();
    if (!isPaused) this.#pixel = undefined;
    if (this.#inspection !== 'idle') return void (this.#inspection = 'again');
    this.#inspection = 'busy';
    const [pixel, request] = [this.#pixel, this.#request];
    // Both reads fail if the probe is unloaded or the canvas shrinks in the meantime.
    const [summary, reading] = await Promise.all([
      player.summariseProbe().catch(() => undefined),
      pixel && player.readProbe(...pixel).catch(() => undefined),
    ]);
    const isCurrent = player === this.#loaded && request === this.#request;
    if (isCurrent && summary) this.#showSummary(summary);
    if (isCurrent && pixel && pixel === this.#pixel)
      this.#reading.replaceChildren(...(reading ? this.#createReading(pixel, reading) : []));
    if (!isPaused) await new Promise((resolve) => setTimeout(resolve, SUMMARY_INTERVAL_MS));
    const needsRerun = (this.#inspection as string) === 'again';
    this.#inspection = 'idle';
    if (needsRerun) this.events.redraw();
  }

  #showSummary(summary: ProbeSummary): void {
    const { range, mostRuns, nanPixels, infinitePixels } = (this.#summary = summary);
    if (this.isHeatMap) {
      this.#legend.textContent = `Loop iterations per pixel, from 0 (black) to ${mostRuns} (white). Click a pixel for its count.`;
      if (this.#view.range[1] !== Math.max(mostRuns, 1)) this.#setRange([0, Math.max(mostRuns, 1)]);
      return;
    }
    this.#legend.textContent = [
      range && `From ${formatNumber(range[0])} to ${formatNumber(range[1])}.`,
      nanPixels > 0 && `NaN in ${nanPixels} pixels (magenta stripes).`,
      infinitePixels > 0 && `Infinite in ${infinitePixels} pixels (cyan stripes).`,
      'Gray stripes: not reached. Click a pixel for its values.',
    ]
      .filter(Boolean)
      .join(' ');
    // The slider's maximum selects the last iteration of each pixel.
    const { round } = this.#view;
    this.#iterationSlider.max = String(Math.min(Math.max(mostRuns, (round ?? -1) + 1), 0xffff));
    this.#iterationSlider.value = round === undefined ? this.#iterationSlider.max : String(round);
    this.#iterationLabel.textContent = round === undefined ? 'last iteration' : `iteration ${round + 1}`;
    this.#iterationControl.hidden = mostRuns < 2 && round === undefined;
  }

  #setRange(range: [number, number] | undefined): void {
    this.#rangeInputs.forEach((input, end) => range && (input.value = formatNumber(range[end] ?? 0)));
    this.#readControls();
  }

  #readControls(): void {
    const [low = NaN, high = NaN] = this.#rangeInputs.map((input) => input.valueAsNumber);
    if (!Number.isFinite(high - low)) return;
    const isLast = this.#iterationControl.hidden || this.#iterationSlider.value === this.#iterationSlider.max;
    this.#view = {
      heat: this.isHeatMap,
      range: [low, high === low ? low + 1 : high],
      round: isLast ? undefined : this.#iterationSlider.valueAsNumber,
    };
    this.#loaded?.setProbeView(this.#view);
    this.events.redraw();
  }

  #createReading([x, y]: [number, number], { runs, values }: ProbeReading): HTMLElement[] {
    const unit = this.isHeatMap ? 'loop iteration' : 'evaluation';
    const truncationNote = values.length < runs && !this.isHeatMap ? `, of which the first ${values.length} are` : '';
    const heading = createElement(
      'b',
      {},
      `Pixel (${x}, ${y}): ${runs} ${unit}${runs === 1 ? '' : 's'}${truncationNote}`,
    );
    const rows = values.map((value) => createElement('li', {}, value.join(', ')));
    return rows.length > 0
      ? [heading, createElement('ol', { tabIndex: 0, ariaLabel: 'Values by iteration' }, ...rows)]
      : [heading];
  }
}

const formatNumber = (value: number) => String(Number(value.toPrecision(5)));

function formatTitle({ pass, typeName, from, to }: Probe, { tab, heat }: ProbeRequest, project: Project): string {
  return heat ? `Heat map of ${pass.name}` : `${typeName} ${project.passes[tab]?.code.slice(from, to).slice(0, 200)}`;
}
