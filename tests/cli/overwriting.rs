//! An output never replaces an input, and replaces a file that Shaderglot did not generate only with `--force`.

use std::fs;

use serde_json::json;

use super::{TestDirectory, create_shader_with_color};

const HAND_WRITTEN_HLSL: &str = "// Checked by Shaderglot\nfloat4 PS() : SV_Target { return 0.25; }\n";
const COMPUTE_SHADER: &str = "#version 450\nlayout(local_size_x = 1) in;
    layout(binding = 0) buffer Data { float values[]; }; void main() { values[0] += 1.0; }";

fn create_sound_project() -> String {
    let sound = json!({"kind": "sound", "code": "vec2 mainSound(int index, float time) { return vec2(0.25); }"});
    json!({"shaderglot": 1, "project": {"passes": [sound, {"code": create_shader_with_color("vec4(0)")}]}}).to_string()
}

/// Asserts that the command is rejected with `message`, and that no file has changed or appeared.
#[track_caller]
fn assert_rejected(directory: &TestDirectory, arguments: &str, message: &str) {
    let read_all = || {
        Vec::from_iter(
            directory.list_files("").into_iter().map(|name| (fs::read(directory.get_path(&name)).unwrap(), name)),
        )
    };
    let before = read_all();
    directory.assert_fails(arguments, 2, message);
    assert!(read_all() == before, "{arguments} changed a file");
}

#[test]
fn an_input_is_never_overwritten() {
    let directory = TestDirectory::new();
    directory.write("in/sea.glsl", create_shader_with_color("vec4(1)")).write("in/sea.hlsl", HAND_WRITTEN_HLSL);
    directory
        .write("a.json", create_sound_project())
        .write_image("photo.png", &[[1, 2, 3]])
        .write_image("f1.png", &[[4; 3]]);
    directory.write("user/main.hlsl", "#include \"sea.hlsl\"").write("user/sea.hlsl", HAND_WRITTEN_HLSL);
    fs::hard_link(directory.get_path("in/sea.glsl"), directory.get_path("hard.json")).unwrap();
    let mut commands = vec![
        "translate in -o in",
        "translate in/sea.glsl user/main.hlsl -t hlsl -o user",
        "render a.json -o a.json",
        "render in/sea.glsl --channel 0=photo.png -o photo.png",
        "render in/sea.glsl --channel 0=f1.png --frames 2 -o f%d.png",
        "pack in/sea.glsl -o in/sea.glsl",
        "pack in/sea.glsl -o missing/../in/sea.glsl",
        "pack in/sea.glsl -o hard.json",
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in/sea.glsl", directory.get_path("soft.glsl")).unwrap();
        commands.extend(["pack in/sea.glsl -o soft.glsl", "pack soft.glsl -o in/sea.glsl"]);
    }
    for command in commands {
        assert_rejected(&directory, &format!("{command} --force"), "is an input");
    }
    let redirected = directory
        .create_command("pack -o a.json --force")
        .stdin(fs::File::open(directory.get_path("a.json")).unwrap())
        .output();
    assert_eq!((redirected.unwrap().status.code(), directory.read("a.json")), (Some(2), create_sound_project()));
}

#[test]
fn a_foreign_file_is_replaced_only_with_force() {
    let directory = TestDirectory::new();
    directory
        .write("sea.glsl", create_shader_with_color("vec4(1)"))
        .write("other.glsl", create_shader_with_color("vec4(0)"))
        .write("sea.hlsl", HAND_WRITTEN_HLSL);
    directory.write("sound.json", create_sound_project()).write("saved.json", create_sound_project());
    directory
        .write("a.comp", COMPUTE_SHADER)
        .write("a.bin", [1; 8])
        .write("a.wav", [1; 99])
        .write("spv/sea.spv", [1; 99]);
    directory.write_image("a.png", &[[1, 2, 3]]);
    for command in [
        "translate other.glsl sea.glsl -t wgsl,hlsl -o .",
        "translate sea.glsl -t spirv -o spv",
        "render sea.glsl --size 1x1 -o a.png",
        "render sound.json --seconds 0.01 -o a.wav",
        "render a.comp -o a.bin",
        "pack sea.glsl -o saved.json",
    ] {
        assert_rejected(&directory, command, "replace it with --force");
        directory.run_successfully(&format!("{command} --force"));
    }
    assert!(directory.read("sea.hlsl").contains("mainImage"));
    assert_rejected(directory.write("a.bin", [2; 8]), "render a.comp -o a.bin", "replace it with --force");
}

#[test]
fn generated_files_of_every_kind_are_replaced_without_force() {
    let directory = TestDirectory::new();
    directory.write("sound.json", create_sound_project()).write("a.comp", COMPUTE_SHADER);
    for version in [1, 2] {
        directory.write("in/a.glsl", create_shader_with_color(&format!("vec4({version}. / 255.) + vec4(iFrame)")));
        let extras = "--details --heat 0 --separate-runtime --tree-after hoist --graph --varying";
        directory.run_successfully(&format!(
            "translate in -o in -t wgsl,hlsl,spirv,python,metal,glsl,unity,unreal,reshade {extras}"
        ));
        directory.run_successfully("translate in -o in -t wgsl --json");
        directory.run_successfully("pack in/a.glsl -o packed.txt");
        directory.run_successfully("render in/a.glsl --size 1x1 -o a.png");
        directory.run_successfully(&format!("render sound.json --seconds 0.0{version} -o a.wav"));
        for extension in ["json", "bin"] {
            directory.run_successfully(&format!("render a.comp --set Data.values={version} -o data.{extension}"));
        }
        assert_eq!(directory.read_image("a.png").1, [version; 3]);
        assert_eq!(fs::read(directory.get_path("data.bin")).unwrap(), f32::from(version + 1).to_le_bytes());
    }
    assert!(directory.read("in/a.naga.glsl").starts_with("#version"));
}

#[test]
fn two_shaders_never_write_the_same_file() {
    let directory = TestDirectory::new();
    directory
        .write("a/sea.glsl", create_shader_with_color("vec4(1)"))
        .write("b/sea.glsl", create_shader_with_color("vec4(0)"));
    assert_rejected(&directory, "translate a b -t wgsl -o out --force", "both write");
    let passes = json!([{"code": create_shader_with_color("vec4(1)")}, {"code": create_shader_with_color("vec4(0)")}]);
    directory.write("twice.json", json!({"shaderglot": 1, "project": {"passes": passes}}).to_string());
    assert_rejected(&directory, "translate twice.json -t wgsl -o out", "two passes");
    directory.run_successfully("translate a a/sea.glsl -t wgsl -o out");
    assert_eq!(directory.list_files("out"), ["sea.wgsl"]);
    directory
        .write("a/add.comp", COMPUTE_SHADER)
        .run_successfully("translate a -t python --separate-runtime -o shared_runtime");
}
