// The spectrum and the waveform of the samples before `getPosition()`, as from a default Web Audio analyser.
Func<Texture> AnalyzeClip(AudioClip clip, Func<int> getPosition, bool hasMipmaps)
{
    const int WindowSize = 2048;
    var texture = Own(new Texture2D(512, 2, TextureFormat.R8, hasMipmaps, true));
    var texels = new byte[2 * 512];
    var bins = new System.Numerics.Complex[WindowSize];
    var magnitudes = new double[512];
    double step = clip.frequency / 44100.0, smoothing = 0;
    int frameCount = (int)Math.Ceiling(WindowSize * step), channelCount = Math.Min(clip.channels, 2);
    var samples = new float[(frameCount + 1) * clip.channels];
    return () => {
        clip.GetData(samples, ((getPosition() - frameCount) % clip.samples + clip.samples) % clip.samples);
        for (int index = 0; index < WindowSize; index++)
        {
            int first = (int)(index * step) * clip.channels;
            double sample = 0, weight = index * step % 1, angle = 2 * Math.PI * index / WindowSize;
            for (int offset = first; offset < first + channelCount; offset++)
                sample += (samples[offset] * (1 - weight) + samples[offset + clip.channels] * weight) / channelCount;
            if (index < 512) texels[512 + index] = (byte)Math.Max(0, Math.Min(255, 128 * (1 + sample)));
            bins[index] = sample * (0.42 - 0.5 * Math.Cos(angle) + 0.08 * Math.Cos(2 * angle));
        }
        // An in-place FFT by decimation in frequency, which leaves the bins in bit-reversed order.
        for (int half = WindowSize / 2; half > 0; half /= 2)
            for (int offset = 0; offset < half; offset++)
            {
                var twiddle = System.Numerics.Complex.FromPolarCoordinates(1, -Math.PI * offset / half);
                for (int index = offset; index < WindowSize; index += 2 * half)
                {
                    var difference = bins[index] - bins[index + half];
                    bins[index] += bins[index + half];
                    bins[index + half] = difference * twiddle;
                }
            }
        for (int index = 0; index < 512; index++)
        {
            int reversed = 0;
            for (int bit = 0; bit < 11; bit++) reversed |= (index >> bit & 1) << 10 - bit;
            magnitudes[index] = smoothing * magnitudes[index] + (1 - smoothing) * bins[reversed].Magnitude / WindowSize;
            texels[index] = (byte)Math.Max(0, Math.Min(255, (20 * Math.Log10(magnitudes[index]) + 100) * 255 / 70));
        }
        smoothing = 0.8;
        texture.SetPixelData(texels, 0);
        texture.Apply();
        return texture;
    };
}
