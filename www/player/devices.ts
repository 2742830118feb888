import type { Player } from '../../pkg/shaderglot';
import { createElement } from '../ui/dom';

/** The camera or the microphone. Only a user's click may call `start`. */
abstract class Device {
  #request: Promise<MediaStream> | undefined;

  protected abstract readonly constraints: MediaStreamConstraints;
  protected abstract attach(stream: MediaStream): Promise<void>;
  protected abstract detach(): void;
  /** Passes the device's latest input to `player`, or clears that input if the device is stopped. */
  abstract updatePlayer(player: Player): void;

  get isActive(): boolean {
    return this.#request !== undefined;
  }

  async start(): Promise<void> {
    if (this.#request) return;
    const request = (this.#request = navigator.mediaDevices.getUserMedia(this.constraints));
    try {
      const stream = await request;
      if (request === this.#request) await this.attach(stream);
    } catch (error) {
      if (request !== this.#request) return;
      this.stop();
      throw error;
    }
  }

  stop(): void {
    // Chained to the promise, so that the stream is also stopped if permission is granted later.
    this.#request?.then(
      (stream) => stream.getTracks().forEach((track) => track.stop()),
      () => {},
    );
    this.#request = undefined;
    this.detach();
  }
}

export class Camera extends Device {
  protected readonly constraints = { video: true };
  #video: HTMLVideoElement | undefined;

  protected attach(stream: MediaStream): Promise<void> {
    this.#video = createElement('video', { srcObject: stream, muted: true, playsInline: true });
    return this.#video.play();
  }

  protected detach(): void {
    this.#video = undefined;
  }

  updatePlayer(player: Player): void {
    player.setWebcam(this.#video);
  }
}

export class Microphone extends Device {
  protected readonly constraints = { audio: true };
  #input: { context: AudioContext; analyser: AnalyserNode; samples: Float32Array<ArrayBuffer> } | undefined;

  protected attach(stream: MediaStream): Promise<void> {
    const context = new AudioContext();
    const analyser = new AnalyserNode(context);
    context.createMediaStreamSource(stream).connect(analyser);
    this.#input = { context, analyser, samples: new Float32Array(analyser.fftSize) };
    return context.resume();
  }

  protected detach(): void {
    void this.#input?.context.close();
    this.#input = undefined;
  }

  updatePlayer(player: Player): void {
    this.#input?.analyser.getFloatTimeDomainData(this.#input.samples);
    player.setMicrophone(this.#input?.samples);
  }
}
