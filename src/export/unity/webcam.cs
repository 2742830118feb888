WebCamTexture webcam;

Func<Texture> OpenWebcam(bool hasMipmaps)
{
    if (webcam == null)
    {
        webcam = Own(new WebCamTexture());
        webcam.Play();
        cleanups.Add(webcam.Stop);
    }
    return CopyVideoFrames(() => webcam, hasMipmaps);
}
