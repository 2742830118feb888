"""Audio channels: WAV decoding, and the 512x2 texture of a Web Audio analyser with its default settings."""

from io import BytesIO
from typing import Any

import numpy as np


class _AudioTrack:
    """Mono samples at 44,100 Hz, which loop."""

    def __init__(self, samples: Any) -> None:
        self.samples, self.duration = samples, len(samples) / 44100

    def __call__(self, time: float) -> Any:
        """The texture at `time`, without smoothing."""
        return _Analyzer(self).analyze_frame(time)


def _decode_wav(content: bytes) -> _AudioTrack:
    import wave

    try:
        with wave.open(BytesIO(content)) as file:
            channel_count, sample_width, sample_rate, frame_count, _, _ = file.getparams()
            data = file.readframes(frame_count)
    except (wave.Error, EOFError) as error:
        raise ValueError(f"audio must be a WAV file with integer samples ({str(error) or 'truncated file'})") from None
    frame_count = len(data) // (channel_count * sample_width)
    if not sample_rate or frame_count * 44100 < sample_rate:
        raise ValueError("the WAV file has no samples")
    encoded = np.frombuffer(data, np.uint8, frame_count * channel_count * sample_width).reshape(-1, sample_width)
    words = np.zeros((len(encoded), 4), np.uint8)
    # Only 8-bit samples are unsigned.
    words[:, -sample_width:] = encoded ^ 0x80 if sample_width == 1 else encoded
    samples = words.view("<i4").reshape(-1, channel_count)[:, :2].mean(1) / 2.0**31
    if sample_rate != 44100:
        resampled_count = frame_count * 44100 // sample_rate
        samples = np.fft.irfft(np.fft.rfft(samples), resampled_count) * (resampled_count / frame_count)
    return _AudioTrack(samples)


class _Analyzer:
    """Smooths the spectrum of `track` over successive frames. The first frame is not smoothed."""

    def __init__(self, track: _AudioTrack) -> None:
        self.track = track
        self.magnitudes: Any = None

    def analyze_frame(self, time: float) -> Any:
        """Row 0 is the spectrum, from -100 to -30 dB, and row 1 is the waveform."""
        track = self.track.samples
        samples = track[(int(time * 44100) + np.arange(-2048, 0)) % len(track)]
        magnitudes = abs(np.fft.rfft(samples * np.blackman(2049)[:-1])[:512]) / 2048
        self.magnitudes = magnitudes if self.magnitudes is None else 0.8 * self.magnitudes + 0.2 * magnitudes
        rows = [(20 * np.log10(self.magnitudes + 1e-20) + 100) * 255 / 70, 128 * (1 + samples[:512])]
        return np.clip(rows, 0, 255).astype(np.uint8)
