use std::time::{Duration, Instant};

use serde_json::Value;
use shaderglot::{Options, translate};

use super::{TestDirectory, create_shader_with_color};

const TRAILS: &str = include_str!("../../examples/trails.json");

#[test]
fn the_output_matches_the_library() {
    let (directory, source) = (TestDirectory::new(), create_shader_with_color("vec4(position, 0, 1)"));
    let expected = translate(&source, &Options::default()).passes.remove(0);
    assert_eq!(Some(directory.run_with_stdin(&source, "translate").stdout), expected.wgsl);
    assert_eq!(Some(directory.run_with_stdin(&source, "translate - -t hlsl").stdout), expected.hlsl);
    directory.write("a.glsl", &source).run_successfully("translate a.glsl -t spirv -o out");
    assert_eq!(std::fs::read(directory.get_path("out/a.spv")).ok(), expected.spirv);
}

#[test]
fn a_directory_is_mirrored_and_an_invalid_file_does_not_stop_the_batch() {
    let directory = TestDirectory::new();
    directory
        .write("in/bad.glsl", create_shader_with_color("oops"))
        .write("in/deep/good.v2.glsl", create_shader_with_color("vec4(1)"))
        .write("in/notes.txt", "");
    directory.write("in/trails.json", TRAILS).write("in/cut.json", &TRAILS[..99]);
    directory.assert_fails("translate in -o out -t hlsl,python", 1, "2 done, 2 failed");
    let expected = [
        "deep/good.v2.hlsl",
        "deep/good.v2_shader.py",
        "trails_buffer_a.hlsl",
        "trails_image.hlsl",
        "trails_shader.py",
    ];
    assert_eq!(directory.list_files("out"), expected);
}

#[test]
fn a_failed_run_preserves_the_previous_output() {
    let directory = TestDirectory::new();
    directory.write("a.glsl", create_shader_with_color("vec4(1)")).run_successfully("translate a.glsl -o out -t wgsl");
    let before = directory.read("out/a.wgsl");
    directory.write("a.glsl", create_shader_with_color("oops")).assert_fails(
        "translate a.glsl -o out",
        1,
        "a.glsl:2:13",
    );
    directory.write("a.glsl", create_shader_with_color("vec4(2)")).write("out/a.hlsl/blocker", "").assert_fails(
        "translate a.glsl -o out",
        3,
        "a.hlsl",
    );
    assert_eq!(directory.read("out/a.wgsl"), before);
    assert_eq!(directory.list_files("out"), ["a.hlsl/blocker", "a.wgsl"]);
}

#[test]
fn usage_errors_suggest_a_fix() {
    let directory = TestDirectory::new();
    directory.write("a.json", TRAILS).write("a.glsl", create_shader_with_color("vec4(1)")).write("empty/readme.md", "");
    directory.assert_fails("translate a.json", 2, "--pass");
    assert!(directory.run_successfully("translate a.json --pass bufferA").contains("Buffer A"));
    directory.assert_fails("translate a.json a.glsl", 2, "-o DIRECTORY");
    directory.assert_fails("translate a.json a.glsl -o out", 2, "a.glsl both write");
    directory.assert_fails("translate a.glsl -t cobol", 2, "expected one of `wgsl`");
    directory.assert_fails("translate empty -o out", 2, "has no .glsl");
    directory.assert_fails("translate -", 1, "the input is empty");
    directory.assert_fails("translate missing.glsl", 3, "missing.glsl");
}

#[test]
fn every_option_reaches_the_library() {
    let (directory, source) = (TestDirectory::new(), create_shader_with_color("vec4(position.x)"));
    let start = source.find("position.x").unwrap();
    let python =
        "--python torch --separate-runtime --no-fold --unroll --unroll-bound 2 --tree-after hoist --graph --varying";
    directory.write("a.glsl", &source).run_successfully(&format!(
        "translate a.glsl -o out --details --probe 0,{start},{} {python}",
        start + "position.x".len()
    ));
    let expected =
        "a.dot a.hlsl a.probe.wgsl a.spv a.spvasm a.tree.txt a.varying.txt a.wgsl a_shader.py shaderglot_runtime.py";
    assert_eq!(directory.list_files("out").join(" "), expected);
    assert!(directory.read("out/shaderglot_runtime.py").contains("torch"));
    let translation: Value =
        serde_json::from_str(&directory.run_successfully("translate a.glsl --json --details --heat 0")).unwrap();
    assert!(translation["passes"][0]["hlslDetails"]["map"].is_array() && translation["probe"]["typeName"] == "int");
}

#[test]
fn check_prints_text_or_json() {
    let directory = TestDirectory::new();
    directory.write("a.glsl", create_shader_with_color("/* 🌈 \u{1b}[2J */ vec4(iTim)")).write("b.json", "{");
    let run = directory.run("check a.glsl");
    assert!(run.code == 1 && run.stderr.contains("^^^^") && run.stderr.contains("iTime"), "{}", run.stderr);
    assert!(!run.stderr.contains('\u{1b}'));
    let run = directory.run("check a.glsl b.json --json -j 1");
    let lines: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((run.code, lines[0]["diagnostics"][0]["line"].as_u64()), (1, Some(2)));
    assert!(lines[1]["file"] == "b.json" && lines[1]["diagnostics"][0]["severity"] == "error");
}

#[test]
fn other_encodings_are_decoded_or_reported() {
    let (directory, source) = (TestDirectory::new(), format!("// café\n{}", create_shader_with_color("vec4(1)")));
    let expected = directory.write("a.glsl", &source).run_successfully("translate a.glsl");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    assert_eq!(directory.write("a.glsl", &windows).run_successfully("translate a.glsl"), expected);
    assert_eq!(directory.write("a.glsl", utf16(&windows)).run_successfully("translate a.glsl"), expected);
    let latin: Vec<_> = source.chars().map(|character| character as u8).collect();
    directory.write("a.glsl", latin).assert_fails("translate a.glsl", 1, "not UTF-8 text: line 1 has the byte 0xE9");
    directory.write("a.hlsl", "#include \"a.h\"").write("a.h", b"// \x94\x5C\n").assert_fails(
        "check a.hlsl",
        1,
        "a.h: The file is not UTF-8",
    );
    directory.write("a.glsl", utf16(&source)).assert_fails("translate a.glsl", 1, "Save it as UTF-8");
}

#[test]
fn watch_includes_the_files_that_a_project_references() {
    let directory = TestDirectory::new();
    directory.write("a.json", r#"{"shaderglot": 1, "project": {"passes": [{"file": "tabs/image.glsl"}]}}"#);
    directory.write("tabs/image.glsl", create_shader_with_color("vec4(111)"));
    let mut child = directory.create_command("translate a.json -o out -t wgsl --watch").spawn().unwrap();
    let wait_for_output = |text: &str| {
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(30) {
            if std::fs::read_to_string(directory.get_path("out/a.wgsl")).is_ok_and(|wgsl| wgsl.contains(text)) {
                return true;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        false
    };
    let first = wait_for_output("111");
    directory.write("tabs/image.glsl", create_shader_with_color("vec4(222)"));
    let second = wait_for_output("222");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(first && second);
}
