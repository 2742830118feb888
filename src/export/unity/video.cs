Func<Texture> OpenVideo(string property, string resource, bool hasMipmaps)
{
    var player = Own(gameObject.AddComponent<UnityEngine.Video.VideoPlayer>());
    player.renderMode = UnityEngine.Video.VideoRenderMode.APIOnly;
    player.audioOutputMode = UnityEngine.Video.VideoAudioOutputMode.None;
    player.clip = Resources.Load<UnityEngine.Video.VideoClip>(resource);
    player.isLooping = true;
    player.Play();
    player.time = Time.timeSinceLevelLoad % player.clip.length;
    material.SetFloat(property + "_Duration", (float)player.clip.length);
    return CopyVideoFrames(() => player.texture, hasMipmaps);
}
