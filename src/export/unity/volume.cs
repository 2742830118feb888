Func<Texture> OpenVolume(string resource, int width, int height, int depth, bool hasMipmaps)
{
    var format = UnityEngine.Experimental.Rendering.GraphicsFormat.R8G8B8A8_UNorm;
    var flags = hasMipmaps
        ? UnityEngine.Experimental.Rendering.TextureCreationFlags.MipChain
        : UnityEngine.Experimental.Rendering.TextureCreationFlags.None;
    var texture = Own(new Texture3D(width, height, depth, format, flags));
    texture.SetPixelData(Resources.Load<TextAsset>(resource).bytes, 0);
    texture.Apply();
    return () => texture;
}
