import { type IconNode, Mic, MicOff, Video, VideoOff, Volume2, VolumeX } from 'lucide';
import type { Player, Project } from '../../pkg/shaderglot';
import { getErrorMessage } from '../model/errors';
import { hasAudio, hasChannelKind } from '../model/project';
import { Camera, Microphone } from '../player/devices';
import { Speaker } from '../player/speaker';
import { showToast } from '../ui/toasts';
import { ToggleButton } from '../ui/toggle-button';

type DeviceName = 'sound' | 'webcam' | 'microphone';

const BUTTON_STATES: Record<DeviceName, [off: [IconNode, string], on: [IconNode, string]]> = {
  sound: [
    [VolumeX, 'Play sound'],
    [Volume2, 'Mute'],
  ],
  webcam: [
    [VideoOff, 'Start camera'],
    [Video, 'Stop camera'],
  ],
  microphone: [
    [MicOff, 'Start microphone'],
    [Mic, 'Stop microphone'],
  ],
};

/** The speaker, the camera and the microphone, each with a button that is shown if the running shader uses it. */
export class DeviceControls {
  readonly elements: HTMLElement[];
  readonly #devices = { sound: new Speaker(), webcam: new Camera(), microphone: new Microphone() };
  readonly #buttons = new Map<DeviceName, ToggleButton>();
  #project: Project | undefined;

  /** `onChange` is called after a device has started or stopped. */
  constructor(private readonly onChange: () => void) {
    for (const name of Object.keys(BUTTON_STATES) as DeviceName[]) {
      const toggle = () => void this.setActive(name, !this.#devices[name].isActive);
      const button = new ToggleButton(...BUTTON_STATES[name], toggle);
      button.element.classList.add('preview-device');
      this.#buttons.set(name, button);
    }
    this.elements = [...this.#buttons.values()].map(({ element }) => element);
    this.#updateButtons();
  }

  /** Call after each load. Stops the input devices that `project` does not use. */
  setProject(project: Project): void {
    this.#project = project;
    for (const name of ['webcam', 'microphone'] as const) if (!this.#isUsed(name)) this.#devices[name].stop();
    this.discardQueuedAudio();
    this.#updateButtons();
  }

  stopAll(): void {
    this.#project = undefined;
    for (const device of Object.values(this.#devices)) device.stop();
    this.#updateButtons();
  }

  /** Starting a device requires user activation. */
  async setActive(name: DeviceName, isActive: boolean): Promise<void> {
    try {
      await (isActive ? this.#devices[name].start() : this.#devices[name].stop());
    } catch (error) {
      showToast(`The ${name} did not start: ${getErrorMessage(error)}`);
    }
    this.#updateButtons();
    this.onChange();
  }

  discardQueuedAudio(): void {
    this.#devices.sound.discardQueue();
  }

  /** Call before each frame. `playbackTime` is undefined unless the shader is playing. */
  updatePlayer(player: Player, playbackTime: number | undefined): void {
    const { sound, webcam, microphone } = this.#devices;
    webcam.updatePlayer(player);
    microphone.updatePlayer(player);
    if (playbackTime === undefined || !this.#isUsed('sound')) return;
    sound.syncToTime(player, playbackTime).catch(() => sound.discardQueue());
  }

  #isUsed(name: DeviceName): boolean {
    if (!this.#project) return false;
    return name === 'sound' ? hasAudio(this.#project) : hasChannelKind(this.#project, name);
  }

  #updateButtons(): void {
    for (const [name, button] of this.#buttons) {
      const { isActive } = this.#devices[name];
      // A camera or microphone that is recording always has a button to stop it.
      button.element.hidden = !this.#isUsed(name) && (!isActive || name === 'sound');
      button.isOn = isActive;
    }
  }
}
