import { Flame, Maximize, Pause, Play, SkipBack, StepForward } from 'lucide';
import type { PassKind, PassOutput } from '../../pkg/shaderglot';
import type { PreviewState } from '../model/settings';
import type { Playback } from '../player/playback';
import { createElement, createIconButton, setText } from '../ui/dom';
import { ToggleButton } from '../ui/toggle-button';

export interface TransportEvents {
  togglePlay(): void;
  rewind(): void;
  step(): void;
  toggleFullScreen(): void;
  toggleHeatMap(): void;
  onSeek(time: number): void;
  onResolutionChange(resolution: PreviewState['resolution']): void;
  onPassChange(pass: PassKind): void;
}

/** The controls that other components place in the bar. */
type TransportSlots = Record<'deviceButtons' | 'outputControls' | 'exportMenu', HTMLElement[]>;

const RESOLUTIONS = ['320×180', '640×360', '800×450', '1280×720', '1920×1080', '3840×2160', '512×512', '1080×1920'];

/** The playback controls below the viewport. */
export class Transport {
  readonly element: HTMLElement;
  readonly #play: ToggleButton;
  readonly #heatMapButton: HTMLButtonElement;
  readonly #time = createElement('span', { className: 'preview-time', role: 'timer', ariaLabel: 'Seconds' }, '0.00');
  readonly #rate = createElement('span', { className: 'preview-rate' });
  readonly #scrubber = createElement('input', {
    type: 'range',
    ariaLabel: 'Time',
    min: '0',
    max: '60',
    step: '0.01',
    value: '0',
  });
  readonly #passSelect = createElement('select', {
    ariaLabel: 'Displayed pass',
    title: 'Displayed pass',
    hidden: true,
  });
  readonly #resolution = createElement('select', { ariaLabel: 'Resolution', title: 'Resolution' });
  readonly #fit = createElement('option', { value: '' }, 'Fit');
  #isScrubbing = false;

  constructor(events: TransportEvents, { deviceButtons, outputControls, exportMenu }: TransportSlots) {
    this.#play = new ToggleButton([Play, 'Play'], [Pause, 'Pause'], events.togglePlay);
    this.#heatMapButton = Object.assign(createIconButton(Flame, 'Heat map of loop iterations', events.toggleHeatMap), {
      ariaPressed: 'false',
    });
    this.#scrubber.oninput = () => events.onSeek(this.#scrubber.valueAsNumber);
    this.#scrubber.onpointerdown = () => (this.#isScrubbing = true);
    this.#scrubber.onpointerup = this.#scrubber.onpointercancel = () => (this.#isScrubbing = false);
    this.#passSelect.onchange = () => events.onPassChange(this.#passSelect.value as PassKind);
    this.#resolution.append(this.#fit, ...RESOLUTIONS.map((size) => createElement('option', {}, size)));
    this.#resolution.onchange = () => {
      const [width, height] = this.#resolution.value.split('×').map(Number);
      events.onResolutionChange(width && height ? [width, height] : undefined);
    };

    const clock = [
      createIconButton(SkipBack, 'Rewind', events.rewind),
      this.#play.element,
      createIconButton(StepForward, 'Step one frame', events.step),
    ];
    const fullScreen = Object.assign(createIconButton(Maximize, 'Full screen', events.toggleFullScreen), {
      hidden: !document.fullscreenEnabled,
    });
    this.element = createElement(
      'div',
      { className: 'preview-transport' },
      createElement('div', {}, ...clock, this.#time, this.#scrubber, this.#rate),
      createElement(
        'div',
        {},
        ...deviceButtons,
        this.#passSelect,
        ...outputControls,
        this.#resolution,
        this.#heatMapButton,
        ...exportMenu,
        fullScreen,
      ),
    );
  }

  showClock({ time, frameCount, frameRate, paused }: Playback): void {
    this.#play.isOn = !paused;
    setText(this.#time, time.toFixed(2));
    setText(this.#rate, paused ? `frame ${Math.max(frameCount - 1, 0)}` : `${frameRate.toFixed(0)} fps`);
    if (this.#isScrubbing) return;
    this.#scrubber.max = String(60 * Math.max(Math.ceil(time / 60), 1));
    this.#scrubber.valueAsNumber = time;
  }

  showResolution(selected: PreviewState['resolution'], actual: [number, number]): void {
    const value = selected?.join('×') ?? '';
    setText(this.#fit, selected ? 'Fit' : `Fit, ${actual.join('×')}`);
    if (this.#resolution.value === value) return;
    if (![...this.#resolution.options].some((option) => option.value === value))
      this.#resolution.append(createElement('option', {}, value));
    this.#resolution.value = value;
  }

  showPasses(passes: PassOutput[], selected: PassKind): void {
    const visible = passes.filter(({ kind }) => kind !== 'sound' && kind !== 'file');
    this.#heatMapButton.hidden = visible.length === 0;
    this.#passSelect.replaceChildren(
      ...visible.map(({ kind, name }) => createElement('option', { value: kind }, name)),
    );
    this.#passSelect.value = visible.some(({ kind }) => kind === selected) ? selected : 'image';
    this.#passSelect.hidden = visible.length < 2;
  }

  showHeatMapState(isOn: boolean): void {
    this.#heatMapButton.ariaPressed = String(isOn);
  }
}
