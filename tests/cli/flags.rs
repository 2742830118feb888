//! Every flag and field either takes effect or is reported.

use serde_json::{Value, json};

use super::{TestDirectory, create_shader_with_color};

#[track_caller]
fn assert_warns(directory: &TestDirectory, arguments: &str, message: &str) {
    let run = directory.run(arguments);
    assert!(
        run.code == 0 && run.stderr.contains("warning") && run.stderr.contains(message),
        "{arguments}: {}",
        run.stderr
    );
}

#[test]
fn a_flag_without_effect_is_reported() {
    let directory = TestDirectory::new();
    directory
        .write("a.glsl", create_shader_with_color("vec4(1)"))
        .write("a.frag", "void main() { gl_FragColor = vec4(1); }");
    for flag in ["--shader-model 4.0", "--loops loop", "--python numba", "--details", "--effect-size 8x8", "-I missing"]
    {
        assert_warns(&directory, &format!("translate a.glsl {flag}"), flag.split(' ').next().unwrap());
    }
    assert_warns(&directory, "translate a.glsl -t unity --no-registers", "--no-registers has no effect");
    assert_warns(&directory, "translate a.glsl -t python --pass image", "--pass has no effect");
    assert_warns(&directory, "translate a.frag --language glsl --entry draw", "`entry` has no effect");
    assert_warns(&directory, "translate a.glsl --language shadertoy --stage vertex", "`stage` has no effect");
    directory.write_image("a.png", &[[1; 3]]);
    let stderr = directory.run("render a.glsl --size 1x1 --mesh cube --groups 1,1,1 --channel 2=a.png -o b.png").stderr;
    assert!(["--mesh", "--groups", "--channel 2"].iter().all(|flag| stderr.contains(&format!("{flag} has no effect"))));
    assert_eq!(directory.run("translate a.glsl -t hlsl --shader-model 4.0 --loops loop -D A").stderr, "");
}

#[test]
fn a_flag_that_contradicts_the_output_is_an_error() {
    let directory = TestDirectory::new();
    directory.write("a.glsl", create_shader_with_color("vec4(1)"));
    for flag in ["--seconds 181", "--frames 2", "--time 1", "--pass image"] {
        directory.assert_fails(&format!("render a.glsl {flag} -o a.wav"), 2, flag.split(' ').next().unwrap());
    }
    directory.assert_fails("render a.glsl --seconds 1 --frames 2 -o a.png", 2, "cannot be used with");
    directory.assert_fails("translate a.glsl --language shadertoy --with a.glsl", 2, "--with");
}

#[test]
fn seconds_set_the_number_of_frames() {
    let directory = TestDirectory::new();
    directory.write("a.glsl", create_shader_with_color("vec4(LEVEL * iFrame) / 255."));
    directory.run_successfully("render a.glsl -D LEVEL=7 --size 1x1 --seconds 0.3 --fps 10 -o out/%d.png");
    assert_eq!(directory.list_files("out"), ["0.png", "1.png", "2.png"]);
    assert_eq!(directory.read_image("out/2.png").1, [14; 3]);
}

#[test]
fn fields_of_a_project_file_take_effect_or_are_reported() {
    let directory = TestDirectory::new();
    let channel = json!({"source": {"kind": "texture", "src": "https://example.org/a.png"}});
    let project =
        json!({"passes": [{"code": create_shader_with_color("texture(iChannel0, position)"), "channels": [channel]}]});
    let view = json!({"playback": {"tim": 2, "uniforms": {"gain": [1]}, "resolution": [0, 0]}});
    let file = json!({"shaderglot": 1, "project": project, "options": {"targets": ["hlsl"]}, "view": view});
    directory.write("a.json", format!("```json\n{file}\n```\n"));
    for message in ["`view.playback.tim` is unknown", "`gain`", "`view.playback.resolution`", "is not fetched"] {
        assert_warns(&directory, "translate a.json", message);
        assert!(directory.run_successfully("check a.json --json").contains(message));
    }
    assert_warns(&directory, "pack a.json", "`view.playback.tim`");
    assert!(directory.run_successfully("translate a.json").contains("SV_Target"));
}

#[test]
fn every_shader_of_an_array_is_processed() {
    let directory = TestDirectory::new();
    let create_shader = |id, color| json!({"info": {"id": id}, "renderpass": [{"type": "image", "code": create_shader_with_color(color)}]});
    directory
        .write("all.json", json!([create_shader("abc", "vec4(111)"), create_shader("xyz", "vec4(222)")]).to_string());
    directory.run_successfully("translate all.json -t wgsl -o out");
    assert_eq!(directory.list_files("out"), ["all_1.wgsl", "all_2.wgsl"]);
    for selector in ["2", "xyz"] {
        assert_eq!(
            directory.run_successfully(&format!("translate all.json --shader {selector}")),
            directory.read("out/all_2.wgsl")
        );
    }
    for command in
        ["translate all.json", "pack all.json", "link all.json", "render all.json -o a.png", "pack all.json --shader 3"]
    {
        directory.assert_fails(command, 2, "--shader");
    }
    let lines = directory.run_successfully("check all.json --json -j 1");
    let numbers = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["shader"].clone());
    assert_eq!(Vec::from_iter(numbers), [1, 2]);
}

#[test]
fn closed_pipes_do_not_change_the_exit_code() {
    let directory = TestDirectory::new();
    directory
        .write("good.glsl", create_shader_with_color("texture(iChannel0, position)"))
        .write("bad.glsl", create_shader_with_color("oops"));
    for (arguments, expected) in [
        ("translate good.glsl", 0),
        ("render good.glsl --size 1x1 -o a.png", 0),
        ("pack good.glsl -I missing", 0),
        ("--help", 0),
        ("check good.glsl bad.glsl", 1),
        ("translate --unknown", 2),
        ("link missing.glsl", 3),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            directory.create_command(arguments).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(expected), "{arguments}");
    }
}
