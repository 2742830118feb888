import type { Player } from '../../pkg/shaderglot';

export const SAMPLE_RATE = 44_100;
const BLOCK_SAMPLE_COUNT = 65_536;
/** The audio stream restarts when it differs from the shader's time by more than this. */
const MAX_DRIFT_SECONDS = 0.25;

/** Deinterleaves stereo `samples`. */
export function toAudioBuffer(samples: Float32Array): AudioBuffer {
  const buffer = new AudioBuffer({ length: samples.length / 2, numberOfChannels: 2, sampleRate: SAMPLE_RATE });
  for (const channel of [0, 1]) {
    const channelData = buffer.getChannelData(channel);
    for (let index = 0; index < channelData.length; index++) channelData[index] = samples[2 * index + channel] ?? 0;
  }
  return buffer;
}

interface Stream {
  output: GainNode;
  /** The `AudioContext` time at which the shader's time is zero. */
  origin: number;
  nextSample: number;
  isRendering: boolean;
}

/** Renders the shader's audio one block ahead of playback, so that an edit discards only that block. */
export class Speaker {
  #context: AudioContext | undefined;
  #stream: Stream | undefined;

  get isActive(): boolean {
    return this.#context !== undefined;
  }

  /** Requires user activation. */
  start(): void {
    this.#context ??= new AudioContext({ sampleRate: SAMPLE_RATE });
  }

  stop(): void {
    this.discardQueue();
    void this.#context?.close();
    this.#context = undefined;
  }

  /** The next `syncToTime` restarts the stream. */
  discardQueue(): void {
    this.#stream?.output.disconnect();
    this.#stream = undefined;
  }

  /** Call on every frame of playback. */
  async syncToTime(player: Player, time: number): Promise<void> {
    const context = this.#context;
    if (context?.state !== 'running') return;
    const origin = context.currentTime - time;
    if (this.#stream && Math.abs(this.#stream.origin - origin) > MAX_DRIFT_SECONDS) this.discardQueue();
    if (!this.#stream) {
      const output = new GainNode(context);
      output.connect(context.destination);
      // Aligned to a sample, so that consecutive blocks join without an audible click.
      const aligned = Math.round(origin * SAMPLE_RATE) / SAMPLE_RATE;
      this.#stream = { output, origin: aligned, nextSample: Math.floor(time * SAMPLE_RATE), isRendering: false };
    }
    const stream = this.#stream;
    if (stream.isRendering || stream.nextSample > time * SAMPLE_RATE + BLOCK_SAMPLE_COUNT) return;
    stream.isRendering = true;
    const buffer = toAudioBuffer(await player.renderAudio(stream.nextSample, BLOCK_SAMPLE_COUNT));
    if (stream !== this.#stream) return;
    const start = stream.origin + stream.nextSample / SAMPLE_RATE;
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(stream.output);
    source.start(Math.max(start, 0), Math.max(context.currentTime - start, 0));
    stream.nextSample += BLOCK_SAMPLE_COUNT;
    stream.isRendering = false;
  }
}
