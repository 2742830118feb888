//! The ReShade and Shadertoy exports, imported round_trip and compared with the original shader's image.

use serde_json::json;
use shaderglot::share::Snapshot;

use super::{TestDirectory, create_shader_with_color};

/// Asserts that the ReShade effect and the Shadertoy JSON of `input` draw what it draws, and returns those RGB values.
#[track_caller]
fn assert_exports_match(directory: &TestDirectory, input: &str, render_flags: &str) -> Vec<u8> {
    directory.run_successfully(&format!("translate {input} --target reshade -o out"));
    let snapshot = Snapshot::open(&directory.run_successfully(&format!("pack {input}"))).unwrap();
    directory.write("site.json", snapshot.project.export_json(&snapshot.get_translation_options()).unwrap());
    let render = |name: &str| {
        directory.run_successfully(&format!("render {name} {render_flags} -o frame.png"));
        image::open(directory.get_path("frame.png")).unwrap().into_rgb8().into_raw()
    };
    let expected = render(input);
    for name in ["out/a.reshade.fx", "site.json"] {
        let actual = render(name);
        let mismatch = expected.iter().zip(&actual).position(|(a, b)| a.abs_diff(*b) > 1);
        assert_eq!(mismatch.map(|index| (index, expected[index], actual[index])), None, "{name}");
    }
    expected
}

fn write_project(directory: &TestDirectory, passes: serde_json::Value) -> &TestDirectory {
    directory.write("a.json", json!({"shaderglot": 1, "project": {"passes": passes}}).to_string())
}

#[test]
fn exports_carry_slider_values_macros_headers_and_entry_functions() {
    let common = "struct Light { vec2 position; bool on; };\nuniform Light lights[2]; // uniform float unused;\n";
    let code = "#include \"a.h\"
        uniform highp float gain /* a, b; */, bias; uniform ivec2 steps; uniform vec4 table[2]; uniform mat2 m;
        void draw(out vec4 c, vec2 p) {
            c = vec4(gain * LEVEL + bias, float(steps.y) * lights[1].position.x * float(lights[1].on), table[1].z + m[1].x, 0) / MAX;
        }";
    let sliders = json!({"gain": [2.5], "steps": [0, -3], "lights[1].position": [-10, 0], "lights[1].on": [1], "table[1]": [0, 0, 40, 0], "m[1]": [2, 0]});
    let passes = json!([{"kind": "common", "code": common}, {"code": code, "entry": "draw"}]);
    let file = json!({"shaderglot": 1, "project": {"passes": passes}, "options": {"defines": ["LEVEL=4."]}, "view": {"playback": {"uniforms": sliders}}});
    let directory = TestDirectory::new();
    directory.write("a.json", file.to_string()).write("a.h", "#define MAX 255.");
    assert_eq!(assert_exports_match(&directory, "a.json", "--size 1x1"), [10, 30, 42]);
}

#[test]
fn exports_carry_inferred_channels_and_images() {
    let directory = TestDirectory::new();
    directory.write("a.glsl", create_shader_with_color("texelFetch(iChannel0, ivec2(position), 0)"));
    assert!(assert_exports_match(&directory, "a.glsl", "--size 4x4").iter().any(|&value| value > 100));
    directory.write_image("rows.png", &[[10, 0, 0], [20, 0, 0], [30, 0, 0]]);
    let color =
        "vec4(texelFetch(iChannel0, ivec2(0), 0).r, iChannelResolution[0].y / 255., texture(iChannel1, position).a, 1)";
    for (vflip, first_row) in [(true, 30), (false, 10)] {
        let channel = json!({"source": {"kind": "texture", "src": "rows.png"}, "vflip": vflip});
        write_project(&directory, json!([{"code": create_shader_with_color(color), "channels": [channel]}]));
        assert_eq!(assert_exports_match(&directory, "a.json", "--size 1x1"), [first_row, 3, 255]);
    }
}

#[test]
fn exports_run_buffers_in_the_order_of_their_tabs() {
    let create_copy = |kind, pass| {
        let channel = json!({"source": {"kind": "pass", "pass": pass}});
        json!({"kind": kind, "code": create_shader_with_color("texelFetch(iChannel0, ivec2(position), 0)"), "channels": [channel]})
    };
    let parity = json!({"kind": "bufferB", "code": create_shader_with_color("vec4(iFrame % 2)")});
    let directory = TestDirectory::new();
    write_project(&directory, json!([create_copy("image", "bufferA"), parity, create_copy("bufferA", "bufferB")]));
    assert_eq!(assert_exports_match(&directory, "a.json", "--size 1x1 --frames 2"), [255; 3]);
}

#[test]
fn a_buffers_mip_chain_ends_in_one_texel() {
    let channel = json!({"source": {"kind": "pass", "pass": "bufferA"}, "filter": "mipmap"});
    let image = json!({"code": create_shader_with_color("textureLod(iChannel0, position / iResolution.xy, 20.)"), "channels": [channel]});
    let directory = TestDirectory::new();
    write_project(
        &directory,
        json!([image, {"kind": "bufferA", "code": create_shader_with_color("vec4(position.x / iResolution.x)")}]),
    );
    let pixels = assert_exports_match(&directory, "a.json", "--size 2048x2");
    assert!(pixels.iter().all(|value| value.abs_diff(128) <= 1));
}

#[test]
fn the_reshade_effect_matches_the_original_over_several_frames() {
    let buffer = json!({"source": {"kind": "pass", "pass": "bufferA"}, "filter": "nearest"});
    // The gradient is drawn in frame 0, and then moves up a row in each frame.
    let rising = "void mainImage(out vec4 o, vec2 f) {
        o = iFrame == 0 ? vec4(f / iResolution.xy, 0, 1) : texelFetch(iChannel0, ivec2(f.x, max(f.y - 1., 0.)), 0) + .05;
    }";
    let image = "struct Hit { float t; uint id; };
        const Hit none = Hit(.25, 2u);
        float later(float x);
        Hit trace(float x) { Hit hit; if (x > .5) hit = Hit(later(x), min(uint(x * 8.), 6u)); return hit; }
        float later(float x) { mat2 m; m += 02.; m /= 4.; return (m * vec2(x)).x; }
        void mainImage(out vec4 o, vec2 f) {
            vec2 uv = f / iResolution.xy;
            o = texture(iChannel0, uv);
            o.z = trace(uv.y).t * none.t + float(trace(uv.x).id / none.id) * .1 + .2 * dFdy(f.y);
        }";
    let passes =
        json!([{"kind": "bufferA", "code": rising, "channels": [buffer]}, {"code": image, "channels": [buffer]}]);
    let directory = TestDirectory::new();
    directory.write("a.json", json!({"shaderglot": 1, "project": {"passes": passes}}).to_string());
    directory.write("effect.fx", directory.run_successfully("translate a.json --target reshade"));
    let [original, exported] = ["a.json", "effect.fx"].map(|name| {
        directory.run_successfully(&format!("render {name} --size 8x8 --frames 3 -o a.png"));
        image::open(directory.get_path("a.png")).unwrap().into_rgb8().into_raw()
    });
    assert_eq!(original[..2], [41, 201]);
    assert!(original.iter().zip(&exported).all(|(a, b)| a.abs_diff(*b) <= 1), "{original:?}\n{exported:?}");
}

#[test]
fn a_buffers_last_input_sets_its_wrap_mode() {
    let create_pass = |kind, color, wrap| {
        let channel = json!({"source": {"kind": "pass", "pass": "bufferA"}, "wrap": wrap});
        json!({"kind": kind, "code": create_shader_with_color(color), "channels": [channel]})
    };
    let image = create_pass("image", "texture(iChannel0, vec2(1.25, .5))", "clamp");
    let directory = TestDirectory::new();
    write_project(&directory, json!([image, create_pass("bufferA", "vec4(position.x / iResolution.x)", "repeat")]));
    assert!(assert_exports_match(&directory, "a.json", "--size 16x1")[0].abs_diff(64) <= 1);
    directory.run_successfully("translate a.json -t unity -o out");
    assert!(
        directory
            .read("out/a.unity.cs")
            .contains("Bind(\"_Channel0\", outputs[BufferA], FilterMode.Bilinear, TextureWrapMode.Repeat)")
    );
}

fn write_channel_project(directory: &TestDirectory, channel: serde_json::Value, color: &str) {
    write_project(directory, json!([{"code": create_shader_with_color(color), "channels": [channel]}]));
}

#[test]
fn exports_play_the_placeholder_video_and_music() {
    let directory = TestDirectory::new();
    for vflip in [false, true] {
        let channel = json!({"source": {"kind": "video", "id": "36"}, "vflip": vflip});
        write_channel_project(&directory, channel, "texelFetch(iChannel0, 8 * ivec2(position), 0)");
        assert!(
            assert_exports_match(&directory, "a.json", "--size 40x22 --time 0.25").iter().any(|&value| value > 200)
        );
    }
    // The effect's spectrum is that of continuous playback, which the preview reaches within a second.
    let color = "vec4(texelFetch(iChannel0, ivec2(position), 0).r, iChannelTime[0] / 2., 0, 1)";
    write_channel_project(&directory, json!({"source": {"kind": "music", "id": "19"}}), color);
    let pixels = assert_exports_match(&directory, "a.json", "--size 64x2 --time 1.5 --frames 61 --fps 60");
    assert!(pixels[0] > 0 && pixels[1] == 64);
}

#[test]
fn the_reshade_effect_tracks_held_pressed_and_toggled_keys() {
    let directory = TestDirectory::new();
    let rows = [0, 1, 2].map(|row| format!("texelFetch(iChannel0, ivec2(65, {row}), 0).r")).join(", ");
    write_channel_project(&directory, json!({"source": {"kind": "keyboard"}}), &format!("vec4({rows}, 1)"));
    assert_eq!(assert_exports_match(&directory, "a.json", "--size 1x1"), [0; 3]);
    // The command has no keyboard, so the key's uniform becomes a constant.
    let uniform = "uniform bool Key65 < source = \"key\"; keycode = 65; >;";
    directory.write("held.fx", directory.read("out/a.reshade.fx").replace(uniform, "static const bool Key65 = true;"));
    for (frame_count, expected) in [(1, [255, 255, 255]), (2, [255, 0, 255])] {
        directory.run_successfully(&format!("render held.fx --size 1x1 --frames {frame_count} -o keys.png"));
        assert_eq!(directory.read_image("keys.png").1, expected);
    }
}

/// `test_the_spectrum_is_smoothed_over_frames` expects the same values of the generated Python.
#[test]
fn the_spectrum_is_smoothed_over_consecutive_frames() {
    let directory = TestDirectory::new();
    let samples = [[2f32.powi(-7); 44_100], [0.0; 44_100]].concat();
    directory.write("step.wav", shaderglot::media::audio::wav(&samples));
    let channel = json!({"source": {"kind": "music", "src": "step.wav"}});
    write_channel_project(&directory, channel, "texelFetch(iChannel0, ivec2(0), 0)");
    // The second frame is silent, so it keeps 0.8 of the first one's magnitude.
    for (frame_count, factor) in [(1, 1.0), (2, 0.8)] {
        directory
            .run_successfully(&format!("render a.json --size 1x1 --time 0.25 --fps 2 --frames {frame_count} -o a.png"));
        let expected = (20.0 * (0.42 * 2f32.powi(-7) * factor).log10() + 100.0) * 255.0 / 70.0;
        assert_eq!(directory.read_image("a.png").1[0], expected as u8);
    }
}
