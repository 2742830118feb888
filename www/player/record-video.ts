import {
  AudioBufferSource,
  BufferTarget,
  CanvasSource,
  getFirstEncodableAudioCodec,
  getFirstEncodableVideoCodec,
  Mp4OutputFormat,
  Output,
  QUALITY_HIGH,
  QUALITY_VERY_HIGH,
  WebMOutputFormat,
} from 'mediabunny';
import { hasAudio } from '../model/project';
import { showToast } from '../ui/toasts';
import { type CaptureContext, captureFrame } from './capture';
import { FRAME_DURATION } from './playback';
import { SAMPLE_RATE, toAudioBuffer } from './speaker';

/** Renders offline, so that a slow shader still gives a smooth video. Uses MP4 if H.264 is available, or else WebM. */
export async function recordVideo(capture: CaptureContext, seconds: number): Promise<Blob> {
  // H.264 requires an even width and height.
  const [width = 2, height = 2] = capture.size.map((side) => Math.max(2, side - (side % 2)));
  const codec = await getFirstEncodableVideoCodec(['avc', 'vp9', 'vp8'], { width, height });
  if (!codec) throw new Error('This browser cannot encode a video of this size. Choose a smaller one, or a GIF.');
  const format = codec === 'avc' ? new Mp4OutputFormat() : new WebMOutputFormat();
  const output = new Output({ format, target: new BufferTarget() });
  const canvas = new OffscreenCanvas(width, height);
  const video = new CanvasSource(canvas, { codec, bitrate: QUALITY_VERY_HIGH });
  output.addVideoTrack(video, { frameRate: Math.round(1 / FRAME_DURATION) });

  let audio: AudioBufferSource | undefined;
  if (hasAudio(capture.project)) {
    const codec = await getFirstEncodableAudioCodec(format instanceof Mp4OutputFormat ? ['aac', 'opus'] : ['opus'], {
      sampleRate: SAMPLE_RATE,
    });
    if (codec) output.addAudioTrack((audio = new AudioBufferSource({ codec, bitrate: QUALITY_HIGH })));
    else showToast('This browser cannot encode audio, so the video is silent.');
  }

  await output.start();
  try {
    await audio?.add(
      toAudioBuffer(await capture.player.renderAudio(capture.state.time * SAMPLE_RATE, seconds * SAMPLE_RATE)),
    );
    const frameCount = Math.round(seconds / FRAME_DURATION);
    for (let frame = 0; frame < frameCount; frame++) {
      capture.reportProgress(frame / frameCount);
      canvas.getContext('2d')?.drawImage(await captureFrame(capture), 0, 0);
      await video.add(frame * FRAME_DURATION, FRAME_DURATION);
      await capture.advance();
    }
    await output.finalize();
  } catch (error) {
    await output.cancel();
    throw error;
  }
  return new Blob([output.target.buffer ?? ''], { type: format.mimeType });
}
