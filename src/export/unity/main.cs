using System;
using System.Collections.Generic;
using UnityEngine;

// Sets the inputs of the Renderer on the same object, whose material must use the shader Shaderglot/NAME.
[RequireComponent(typeof(Renderer))]
public class NAME : MonoBehaviour
{
    // BUFFER_INDICES
    static readonly bool[] HasMipmaps = { MIPMAPS };

    // For each buffer: its latest output, its next render target, and a copy of the output that has mipmaps.
    // The copy is separate because every Unity filter mode selects mip levels if a texture has them.
    readonly RenderTexture[] outputs = new RenderTexture[HasMipmaps.Length];
    readonly RenderTexture[] targets = new RenderTexture[HasMipmaps.Length];
    readonly RenderTexture[] mipmapped = new RenderTexture[HasMipmaps.Length];
    readonly List<UnityEngine.Object> ownedObjects = new List<UnityEngine.Object>();
    readonly List<Action> channelUpdates = new List<Action>();
    readonly List<Action<Event>> eventHandlers = new List<Action<Event>>();
    readonly List<Action> cleanups = new List<Action>();
    Material material;
    Vector2Int size;
    Vector4 mouse;
    int frame;

    void Start()
    {
        material = Own(GetComponent<Renderer>().material);
        Vector4 resolution = material.GetVector("_Resolution");
        size = new Vector2Int((int)resolution.x, (int)resolution.y);
        for (int buffer = 0; buffer < outputs.Length; buffer++)
        {
            outputs[buffer] = CreateTarget(size, RenderTextureFormat.ARGBFloat, false);
            targets[buffer] = CreateTarget(size, RenderTextureFormat.ARGBFloat, false);
            if (HasMipmaps[buffer]) mipmapped[buffer] = CreateTarget(size, RenderTextureFormat.ARGBFloat, true);
        }
        // SETUP
    }

    void Update()
    {
        DateTime now = DateTime.Now;
        material.SetVector("_Date", new Vector4(now.Year, now.Month - 1, now.Day, (float)now.TimeOfDay.TotalSeconds));
        material.SetFloat("_Frame", frame++);
        material.SetVector("_Mouse", mouse);
        // w is positive only in the frame of the click.
        mouse.w = -Mathf.Abs(mouse.w);
        foreach (Action update in channelUpdates) update();
        // STEPS
    }

    // Mouse coordinates map the whole screen to the shader's resolution.
    void OnGUI()
    {
        Event input = Event.current;
        foreach (Action<Event> handle in eventHandlers) handle(input);
        if (!input.isMouse || input.button != 0) return;
        float x = input.mousePosition.x / Screen.width * size.x;
        float y = (1 - input.mousePosition.y / Screen.height) * size.y;
        if (input.type == EventType.MouseDown) mouse = new Vector4(x, y, x, y);
        if (input.type == EventType.MouseDrag) mouse = new Vector4(x, y, mouse.z, mouse.w);
        if (input.type == EventType.MouseUp) mouse.z = -Mathf.Abs(mouse.z);
    }

    void OnDestroy()
    {
        foreach (Action cleanUp in cleanups) cleanUp();
        foreach (UnityEngine.Object owned in ownedObjects) Destroy(owned);
    }

    // Destroys `owned` together with this component.
    T Own<T>(T owned) where T : UnityEngine.Object
    {
        ownedObjects.Add(owned);
        return owned;
    }

    RenderTexture CreateTarget(Vector2Int targetSize, RenderTextureFormat format, bool hasMipmaps)
    {
        var target = new RenderTexture(targetSize.x, targetSize.y, 0, format, RenderTextureReadWrite.Linear);
        target.useMipMap = hasMipmaps;
        RenderTexture active = RenderTexture.active;
        RenderTexture.active = target;
        GL.Clear(false, true, Color.clear);
        RenderTexture.active = active;
        return Own(target);
    }

    void Bind(string property, Texture texture, FilterMode filter, TextureWrapMode wrap)
    {
        texture.filterMode = filter;
        texture.wrapMode = wrap;
        material.SetTexture(property, texture);
    }

    // Binds the result of `readTexture` to `property` in each frame.
    void AddChannel(string property, Func<Texture> readTexture, FilterMode filter, TextureWrapMode wrap)
    {
        channelUpdates.Add(() => Bind(property, readTexture(), filter, wrap));
    }

    RenderTexture RunPass(int pass, RenderTexture target)
    {
        RenderTexture active = RenderTexture.active;
        Graphics.Blit(Texture2D.blackTexture, target, material, pass);
        RenderTexture.active = active;
        return target;
    }

    void Draw(int buffer)
    {
        RenderTexture active = RenderTexture.active, output = RunPass(1 + buffer, targets[buffer]);
        if (HasMipmaps[buffer]) Graphics.Blit(output, mipmapped[buffer]);
        RenderTexture.active = active;
        targets[buffer] = outputs[buffer];
        outputs[buffer] = output;
    }
    // METHODS
}
