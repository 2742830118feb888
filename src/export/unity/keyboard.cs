// Three rows, indexed by JavaScript's keyCode: held, pressed in this frame, and toggled.
Func<Texture> OpenKeyboard()
{
    var keyCodes = new Dictionary<KeyCode, int> {
        { KeyCode.Backspace, 8 }, { KeyCode.Tab, 9 }, { KeyCode.Return, 13 }, { KeyCode.KeypadEnter, 13 },
        { KeyCode.LeftShift, 16 }, { KeyCode.RightShift, 16 }, { KeyCode.LeftControl, 17 },
        { KeyCode.RightControl, 17 }, { KeyCode.LeftAlt, 18 }, { KeyCode.RightAlt, 18 }, { KeyCode.Pause, 19 },
        { KeyCode.CapsLock, 20 }, { KeyCode.Escape, 27 }, { KeyCode.Space, 32 }, { KeyCode.PageUp, 33 },
        { KeyCode.PageDown, 34 }, { KeyCode.End, 35 }, { KeyCode.Home, 36 }, { KeyCode.LeftArrow, 37 },
        { KeyCode.UpArrow, 38 }, { KeyCode.RightArrow, 39 }, { KeyCode.DownArrow, 40 }, { KeyCode.Insert, 45 },
        { KeyCode.Delete, 46 }, { KeyCode.KeypadMultiply, 106 }, { KeyCode.KeypadPlus, 107 },
        { KeyCode.KeypadMinus, 109 }, { KeyCode.KeypadPeriod, 110 }, { KeyCode.KeypadDivide, 111 },
        { KeyCode.Semicolon, 186 }, { KeyCode.Equals, 187 }, { KeyCode.Comma, 188 }, { KeyCode.Minus, 189 },
        { KeyCode.Period, 190 }, { KeyCode.Slash, 191 }, { KeyCode.BackQuote, 192 }, { KeyCode.LeftBracket, 219 },
        { KeyCode.Backslash, 220 }, { KeyCode.RightBracket, 221 }, { KeyCode.Quote, 222 },
    };
    for (int index = 0; index < 26; index++) keyCodes[KeyCode.A + index] = 65 + index;
    for (int index = 0; index < 12; index++) keyCodes[KeyCode.F1 + index] = 112 + index;
    for (int index = 0; index < 10; index++) keyCodes[KeyCode.Alpha0 + index] = 48 + index;
    for (int index = 0; index < 10; index++) keyCodes[KeyCode.Keypad0 + index] = 96 + index;
    var texture = Own(new Texture2D(256, 3, TextureFormat.R8, false, true));
    var texels = new byte[3 * 256];
    eventHandlers.Add(input => {
        if (!input.isKey || !keyCodes.TryGetValue(input.keyCode, out int key)) return;
        bool isDown = input.type == EventType.KeyDown;
        if (isDown && texels[key] == 0)
        {
            texels[256 + key] = 255;
            texels[512 + key] ^= 255;
        }
        texels[key] = (byte)(isDown ? 255 : 0);
    });
    return () => {
        texture.SetPixelData(texels, 0);
        texture.Apply();
        Array.Clear(texels, 256, 256);
        return texture;
    };
}
