use serde_json::json;

use super::{TestDirectory, create_shader_with_color};

#[test]
fn flags_set_the_time_and_inputs_of_each_frame() {
    let directory = TestDirectory::new();
    directory.write(
        "a.glsl",
        format!(
            "uniform vec2 tint;\n{}",
            create_shader_with_color(
                "vec4(10.0 * iTime + float(iFrame), iMouse.y + tint.y, position.y + 0.5, 0) / 255.0"
            )
        ),
    );
    directory.run_successfully(
        "render a.glsl --size 8x6 --time 2 --fps 2 --frames 3 --mouse 0,30 --set tint=0,4 -o out/f%02d.png",
    );
    assert_eq!(directory.list_files("out"), ["f00.png", "f01.png", "f02.png"]);
    assert_eq!(directory.read_image("out/f02.png"), ((8, 6), [32, 34, 6]));
    directory.assert_fails("render a.glsl --set tin=1 -o a.png", 2, "no uniform `tin`");
    directory.assert_fails("render a.glsl --size 0x4 -o a.png", 2, "width and height must be from 1");
    directory.assert_fails("render a.glsl -o a.wav", 2, "no Sound pass");
    directory.write("a.glsl", create_shader_with_color("oops")).assert_fails("render a.glsl -o out/f02.png", 1, "oops");
    assert_eq!(directory.read_image("out/f02.png").0, (8, 6));
}

#[test]
fn a_project_file_sets_tabs_entry_points_channels_and_playback() {
    let directory = TestDirectory::new();
    let buffer = json!({"source": {"kind": "pass", "pass": "bufferA"}});
    let texture = json!({"source": {"kind": "texture", "src": "rows.png"}, "filter": "nearest"});
    let cubemap = json!({"source": {"kind": "cubemap", "src": "sky.png"}});
    let project = json!({
        "shaderglot": 1,
        "project": {"passes": [
            {"kind": "bufferA", "file": "count.glsl", "entry": "count", "channels": [buffer]},
            {"code": create_shader_with_color("vec4(texture(iChannel0, vec2(0.5)).r, texture(iChannel1, vec2(0.9)).g, texture(iChannel2, vec3(0, -1, 0)).b, 1)"),
             "channels": [buffer, texture, cubemap]},
        ]},
        "view": {"playback": {"resolution": [4, 2], "mouse": [3, 0, 0, 0], "uniforms": {"gain": [5]}}},
    });
    let count = "uniform float gain; void count(out vec4 c, vec2 position) { c = texture(iChannel0, vec2(0.5)) + gain * iMouse.x / 255.0; }";
    directory
        .write("a.json", project.to_string())
        .write("count.glsl", count)
        .write_image("rows.png", &[[0, 77, 0], [0, 11, 0]]);
    for (face, name) in (0..).zip(["sky", "sky_1", "sky_2", "sky_3", "sky_4", "sky_5"]) {
        directory.write_image(&format!("{name}.png"), &[[0, 0, 40 * face]]);
    }
    directory.run_successfully("render a.json --frames 3 -o a.png");
    assert_eq!(directory.read_image("a.png"), ((4, 2), [45, 77, 120]));

    directory.run_successfully("pack a.json -o elsewhere/whole.json");
    directory.run_successfully("render elsewhere/whole.json --frames 3 -o b.png");
    assert_eq!(directory.read_image("b.png"), directory.read_image("a.png"));
    directory.run_successfully("render a.json --pass bufferA -o c.png");
    assert_eq!(directory.read_image("c.png").1, [15; 3]);
}

#[test]
fn sound_is_written_and_can_be_read_as_music() {
    let directory = TestDirectory::new();
    let sound = json!({"kind": "sound", "code": "vec2 mainSound(int index, float time) { return vec2(0.25, 0.75); }"});
    directory.write(
        "a.json",
        json!({"shaderglot": 1, "project": {"passes": [sound, {"code": create_shader_with_color("vec4(0)")}]}})
            .to_string(),
    );
    directory.run_successfully("render a.json --seconds 2 -o a.wav");
    let samples: Vec<i16> =
        hound::WavReader::open(directory.get_path("a.wav")).unwrap().samples().map(Result::unwrap).collect();
    assert_eq!((samples.len(), &samples[samples.len() - 2..]), (2 * 88_200, &[8192, 24575][..]));
    directory
        .write("b.glsl", create_shader_with_color("texelFetch(iChannel1, ivec2(9, 1), 0)"))
        .run_successfully("render b.glsl --channel 1=a.wav --size 1x1 -o b.png");
    assert_eq!(directory.read_image("b.png").1, [191, 0, 0]);
}
