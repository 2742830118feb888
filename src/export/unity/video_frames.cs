// Copies each frame to a texture without sRGB decoding, as the shader expects.
Func<Texture> CopyVideoFrames(Func<Texture> readFrame, bool hasMipmaps)
{
    RenderTexture target = null;
    return () => {
        Texture source = readFrame() ?? Texture2D.blackTexture;
        if (target == null || target.width != source.width || target.height != source.height)
            target = CreateTarget(new Vector2Int(source.width, source.height), RenderTextureFormat.ARGB32, hasMipmaps);
        material.SetTexture("_VideoFrame", source);
        return RunPass(material.FindPass("VideoFrame"), target);
    };
}
