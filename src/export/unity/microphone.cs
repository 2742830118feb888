AudioClip microphone;

Func<Texture> OpenMicrophone(bool hasMipmaps)
{
    if (microphone == null)
    {
        microphone = Own(Microphone.Start(null, true, 1, 44100) ?? AudioClip.Create("Silence", 44100, 1, 44100, false));
        cleanups.Add(() => Microphone.End(null));
    }
    return AnalyzeClip(microphone, () => Microphone.GetPosition(null), hasMipmaps);
}
