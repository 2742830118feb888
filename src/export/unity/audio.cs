Func<Texture> OpenAudio(string property, string resource, bool hasMipmaps)
{
    var clip = Resources.Load<AudioClip>(resource);
    clip.LoadAudioData();
    material.SetFloat(property + "_Duration", clip.length);
    if (!Array.Exists(GetComponents<AudioSource>(), other => other.clip == clip))
    {
        var source = Own(gameObject.AddComponent<AudioSource>());
        source.clip = clip;
        source.loop = true;
        source.Play();
        source.time = Time.timeSinceLevelLoad % clip.length;
    }
    return AnalyzeClip(clip, () => (int)((double)Time.timeSinceLevelLoad * clip.frequency % clip.samples), hasMipmaps);
}
