//! Project files, Hlsl2Numpy's settings, links, and the files that an untrusted project may read.

use serde_json::json;
use shaderglot::project::{PassKind, Source};
use shaderglot::share::Snapshot;

use super::{TestDirectory, create_shader_with_color};

fn create_shader_reading(src: &str) -> String {
    let input = json!({"channel": 0, "ctype": "texture", "id": 30, "src": src});
    json!({"renderpass": [{"type": "image", "code": create_shader_with_color("texture(iChannel0, position)"), "inputs": [input]}]}).to_string()
}

fn get_first_channel_src(directory: &TestDirectory, name: &str) -> String {
    let snapshot = Snapshot::open(&directory.run_successfully(&format!("pack {name}"))).unwrap();
    snapshot.project.passes[0].channels[0].as_ref().unwrap().source.media().unwrap().src.clone()
}

#[test]
fn a_link_opens_as_the_same_shader() {
    let directory = TestDirectory::new();
    let link = directory
        .write("red.glsl", create_shader_with_color("vec4(1, 0, 0, 1)"))
        .run_successfully("link red.glsl --site https://example.org/play/");
    assert!(link.starts_with("https://example.org/play/#v1."));
    assert_eq!(Snapshot::from_link(&link).unwrap().project.name, "red");
    assert_eq!(
        directory.run_successfully(&format!("translate {}", link.trim())),
        directory.run_successfully("translate red.glsl")
    );
}

#[test]
fn local_media_is_embedded_and_stock_media_is_not() {
    let directory = TestDirectory::new();
    directory.write("media/a/readme", "").write_image("media/a/copy.png", &[[1, 2, 3]]);
    for src in ["media/a/copy.png", "./media\\a\\copy.png", "/media/a/copy.png"] {
        assert!(
            get_first_channel_src(directory.write("a.json", create_shader_reading(src)), "a.json")
                .starts_with("data:image/png;base64,"),
            "{src}"
        );
    }
    for src in ["/media/a/stock.png", "https://example.org/a.png"] {
        assert_eq!(get_first_channel_src(directory.write("a.json", create_shader_reading(src)), "a.json"), src);
    }
    directory.write("a.json", create_shader_reading("gone.png")).assert_fails(
        "pack a.json",
        1,
        "has no file `gone.png`",
    );
}

#[test]
fn a_project_cannot_read_outside_its_directory() {
    let directory = TestDirectory::new();
    directory
        .write_image("../private.png", &[[1, 2, 3]])
        .write("../private.glsl", create_shader_with_color("vec4(1)"))
        .write("media/a", "");
    let absolute = directory.get_path("../private.png").canonicalize().unwrap().display().to_string();
    let mut escapes =
        vec!["../private.png", "..\\private.png", "/media/../../private.png", "../not there.png", &absolute];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&absolute, directory.get_path("link.png")).unwrap();
        std::os::unix::fs::symlink("..", directory.get_path("up")).unwrap();
        escapes.extend(["link.png", "up/private.png"]);
    }
    for src in escapes {
        for command in ["pack a.json", "link a.json", "translate a.json -t python"] {
            directory.write("a.json", create_shader_reading(src)).assert_fails(
                command,
                1,
                "outside the project directory",
            );
        }
    }
    let create_project = |file| json!({"shaderglot": 1, "project": {"passes": [{"file": file}]}}).to_string();
    directory.write("a.json", create_project("../private.glsl")).assert_fails(
        "pack a.json",
        1,
        "outside the project directory",
    );

    // Inside the directory it can read only shaders and media. A project on standard input can read no file.
    directory.write("notes.png", "private words").write_image("real.png", &[[1, 2, 3]]);
    directory.write("a.json", create_shader_reading("notes.png")).assert_fails("pack a.json", 1, "is not an image");
    directory.write("a.json", create_project("notes.png")).assert_fails("pack a.json", 1, "is not read");
    assert_eq!(directory.run_with_stdin(&create_shader_reading("real.png"), "pack").code, 1);
}

#[test]
fn hlsl2numpy_settings_become_a_project() {
    let directory = TestDirectory::new();
    let settings = r#"
        /* tex2d1("gone.png"); */
        addbuffer(bufferB){ entry(fill); tex2d0("wall.png"); };
        tex2d0(bufferB); // the wall
        tex2d3("shaderlib/font.png");
        entry(mainImage);
        shaderargs(float(gain, 0.5), float2(shift, "float2(1, -2)"));
        resolution_on_full_vec(16, 12, 1);
        resolution_on_gpu_full_vec(40, 20, 1);
        init_mouse_pos(0.25, 0.5, 0, 0);
    "#;
    let fill =
        "uniform float gain; void fill(out vec4 c, vec2 position) { c = gain * texture(iChannel0, vec2(0.5)); }\n";
    directory.write("toy_args.dsl", settings).write_image("wall.png", &[[200, 100, 0]]);
    directory.write(
        "toy.glsl",
        fill.to_owned() + &create_shader_with_color("texture(iChannel0, vec2(0.5)) + vec4(0, 0, iMouse.x / 255.0, 0)"),
    );
    assert_eq!(directory.run_successfully("pack toy_args.dsl"), directory.run_successfully("pack toy.glsl"));
    let Snapshot { project, view, .. } = Snapshot::open(&directory.run_successfully("pack toy.glsl")).unwrap();
    assert_eq!(project.passes[0].kind, PassKind::BufferB);
    assert!(
        matches!(&project.passes[1].channels[3].as_ref().unwrap().source, Source::Texture(media) if media.id == "49")
    );
    assert_eq!(view.playback.uniforms["shift"], [1.0, -2.0]);
    directory.run_successfully("render toy.glsl -o out.png");
    assert_eq!(directory.read_image("out.png"), ((40, 20), [100, 50, 10]));

    // A buffer's channel names may have the buffer's name as a prefix, and a different dimension than Image's channels.
    let fill = "void fill(out vec4 c, vec2 position) { c = texture(bufferA_iChannel0, vec3(1, 0, 0)); }\n";
    directory.write("sky_args.dsl", r#"addbuffer(bufferA) { entry(fill); texcube0("wall.png"); }; tex2d0(bufferA);"#);
    directory
        .write("sky.glsl", fill.to_owned() + &create_shader_with_color("texture(iChannel0, vec2(0.5))"))
        .run_successfully("render sky.glsl -o out.png");
    assert_eq!(directory.read_image("out.png").1, [200, 100, 0]);

    for end in (0..settings.len()).step_by(7) {
        assert!(directory.write("toy_args.dsl", &settings[..end]).run("pack toy.glsl").code <= 1, "cut at {end}");
    }
    directory.write("typo_args.dsl", "entry(mainImage);").write("typo.glsl", create_shader_with_color("oops"));
    directory.assert_fails("check typo_args.dsl", 1, "typo.glsl");
    directory.write("toy_args.dsl", "tex2d9(bufferA);").assert_fails(
        "pack toy.glsl",
        1,
        "toy_args.dsl: there is no setting `tex2d9`",
    );
    directory.write("toy_args.dsl", "a(".repeat(100_000)).assert_fails("pack toy.glsl", 1, "unexpected `");
}
