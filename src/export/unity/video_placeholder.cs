Func<Texture> OpenVideoPlaceholder(Vector4 backdrop, Vector2Int frameSize, bool hasMipmaps)
{
    RenderTexture target = CreateTarget(frameSize, RenderTextureFormat.ARGB32, hasMipmaps);
    return () => {
        material.SetVector("_VideoBackdrop", backdrop);
        return RunPass(material.FindPass("VideoPlaceholder"), target);
    };
}
