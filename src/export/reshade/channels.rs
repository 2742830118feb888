//! The textures that the channels of a ReShade effect read, and the passes that fill them.

use std::ops::RangeInclusive;

use super::{EffectBuilder, SCREEN_SIZE, TIME_DECLARATION};
use crate::export::assets::{AUDIO_ATLAS_FRAME_RATE, AUDIO_PLACEHOLDER_SECONDS};
use crate::export::channels::{ChannelContent, ExportChannel, VIDEO_PLACEHOLDER_FUNCTION, VIDEO_PLACEHOLDER_SIZE};
use crate::export::{ExportImage, format_pass_identifier};
use crate::project::Filter;

/// The keys of a standard keyboard. JavaScript's `keyCode` and ReShade's `keycode` are both Windows virtual-key codes.
const KEY_CODES: [RangeInclusive<u8>; 12] =
    [8..=9, 13..=13, 16..=20, 27..=27, 32..=40, 45..=46, 48..=57, 65..=90, 96..=107, 109..=123, 186..=192, 219..=222];

const KEYBOARD_UPDATE: &str = "sampler2D LastKeyboard { Texture = Keyboard; };

// Three rows: held, pressed in this frame, and toggled.
float4 updateKeyboard(float4 position : SV_Position) : SV_Target {
    int key = int(position.x);
    bool isHeld = isKeyHeld(key);
    bool isPressed = isHeld && tex2Dfetch(LastKeyboard, int2(key, 0)).x < 0.5;
    bool isToggled = isPressed != (tex2Dfetch(LastKeyboard, int2(key, 2)).x > 0.5);
    bool isSet = position.y < 1.0 ? isHeld : position.y < 2.0 ? isPressed : isToggled;
    return float4(isSet ? 1.0 : 0.0, 0.0, 0.0, 1.0);
}";

/// ReShade's Direct3D 12 backend generates mipmaps only for 2D textures.
const VOLUME_MIPMAP_CHECK: &str = "#if __RENDERER__ >= 0xc000 && __RENDERER__ < 0x10000
#error \"Direct3D 12 has no mipmaps for a volume. Set the channel's filter to linear, and export again.\"
#endif";

fn format_key_declarations() -> String {
    let key_codes = || KEY_CODES.into_iter().flatten();
    let uniforms = key_codes().map(|key| format!("uniform bool Key{key} < source = \"key\"; keycode = {key}; >;\n"));
    let cases = key_codes().map(|key| format!("    if (key == {key}) isHeld = Key{key};\n"));
    let (uniforms, cases) = (String::from_iter(uniforms), String::from_iter(cases));
    format!("{uniforms}\nbool isKeyHeld(int key) {{\n    bool isHeld = false;\n{cases}    return isHeld;\n}}")
}

impl EffectBuilder {
    /// Declares the texture that `channel` reads, and returns its name. `name` is unique to the channel.
    pub(super) fn declare_channel_texture(&mut self, name: &str, channel: &ExportChannel) -> String {
        let has_mipmaps = channel.filter == Filter::Mipmap;
        match &channel.content {
            ChannelContent::Buffer(kind) => format!("{}Texture", format_pass_identifier(*kind)),
            ChannelContent::Zero => self.declare_texture("Zero", "{ Width = 1; Height = 1; }"),
            ChannelContent::Image(file) => self.declare_image(name, file, channel.vflip),
            ChannelContent::Volume { file, depth } => {
                self.shared.extend(has_mipmaps.then(|| VOLUME_MIPMAP_CHECK.into()));
                self.declare_file(name, file, Some(*depth), has_mipmaps)
            }
            ChannelContent::Keyboard => self.declare_keyboard(),
            ChannelContent::Audio(atlas) => self.declare_audio(atlas),
            ChannelContent::VideoPlaceholder(backdrop) => self.declare_video_placeholder(name, *backdrop, channel),
            ChannelContent::Webcam => self.declare_game_image(channel.vflip),
            // One component reads as (r, 0, 0, 1).
            _ => self.declare_texture("Black", "{ Width = 1; Height = 1; Format = R8; }"),
        }
    }

    fn declare_texture(&mut self, name: &str, description: &str) -> String {
        self.add_shared_declaration(format!("texture2D {name} {description};"));
        name.into()
    }

    /// Declares a 2D texture, or a 3D texture of `depth`, that ReShade loads from `file`.
    fn declare_file(&mut self, name: &str, file: &ExportImage, depth: Option<u32>, has_mipmaps: bool) -> String {
        let ExportImage { name: file_name, size: [width, height], .. } = file;
        let levels = if has_mipmaps { depth.unwrap_or(1).max(*width.max(height)).bit_width() } else { 1 };
        let (shape, depth) = depth.map_or(("2D", String::new()), |depth| ("3D", format!(" Depth = {depth};")));
        let size = format!("Width = {width}; Height = {height};{depth} MipLevels = {levels};");
        self.add_shared_declaration(format!("texture{shape} {name} < source = \"{file_name}\"; > {{ {size} }};"));
        self.add_note(format!("// Put {file_name} in its Textures directory.\n"));
        name.into()
    }

    fn declare_image(&mut self, name: &str, file: &ExportImage, vflip: bool) -> String {
        let source = self.declare_file(name, file, None, !vflip);
        if !vflip {
            return source;
        }
        let (flipped, [width, height]) = (format!("Flipped{name}"), file.size.map(|side| side.to_string()));
        self.add_render_target(&flipped, [&width, &height], "RGBA8", true);
        self.add_copy_pass(&source, &flipped, &format!("{height} - position.y"));
        flipped
    }

    fn declare_keyboard(&mut self) -> String {
        if self.add_render_target("Keyboard", ["256", "3"], "R8", false) {
            self.add_render_target("NextKeyboard", ["256", "3"], "R8", false);
            self.shared.extend([format_key_declarations(), KEYBOARD_UPDATE.into()]);
            self.add_pass("Shadertoy::updateKeyboard", Some("NextKeyboard"));
            self.add_copy_pass("NextKeyboard", "Keyboard", "position.y");
        }
        "Keyboard".into()
    }

    /// `atlas` has two rows for each frame.
    fn declare_audio(&mut self, atlas: &ExportImage) -> String {
        if self.add_render_target("Audio", ["512", "2"], "R8", true) {
            self.add_shared_declaration(TIME_DECLARATION.into());
            let source = self.declare_file("AudioFrames", atlas, None, false);
            let frame = format!("int(Milliseconds * {AUDIO_ATLAS_FRAME_RATE}.0 / 1000.0 + 0.5)");
            let frame_count = AUDIO_PLACEHOLDER_SECONDS * AUDIO_ATLAS_FRAME_RATE;
            self.add_copy_pass(&source, "Audio", &format!("{frame} % {frame_count} * 2 + int(position.y)"));
        }
        "Audio".into()
    }

    fn declare_video_placeholder(&mut self, name: &str, backdrop: [f32; 3], channel: &ExportChannel) -> String {
        let ([width, height], [red, green, blue]) = (VIDEO_PLACEHOLDER_SIZE.map(|side| side.to_string()), backdrop);
        let row = if channel.vflip { format!("{height} - position.y") } else { "position.y".into() };
        self.add_render_target(name, [&width, &height], "RGBA8", channel.filter == Filter::Mipmap);
        self.add_shared_declaration(TIME_DECLARATION.into());
        self.add_shared_declaration(VIDEO_PLACEHOLDER_FUNCTION.into());
        self.add_shared_declaration(format!(
            "float4 draw{name}(float4 position : SV_Position) : SV_Target {{
    float3 backdrop = float3({red:?}, {green:?}, {blue:?});
    return getVideoTexel(floor(float2(position.x, {row})), Milliseconds / 1000.0, backdrop);
}}"
        ));
        self.add_pass(&format!("Shadertoy::draw{name}"), Some(name));
        name.into()
    }

    /// The game's image is the host's live video input.
    fn declare_game_image(&mut self, vflip: bool) -> String {
        self.add_note("// A webcam channel reads the game's image.\n".into());
        let source = self.declare_texture("Game", ": COLOR");
        if !vflip {
            return source;
        }
        if self.add_render_target("FlippedGame", SCREEN_SIZE, "RGBA16F", true) {
            self.add_copy_pass(&source, "FlippedGame", "BUFFER_HEIGHT - position.y");
        }
        "FlippedGame".into()
    }
}
