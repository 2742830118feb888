//! Vertex, fragment and compute shaders and effects. tests/fixtures/standalone/README.md describes the fixtures.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{TestDirectory, create_shader_with_color};

/// Runs one `// check:` line of a fixture, and returns the mismatch as an error.
pub fn run_check(directory: &TestDirectory, tabs: &[(&str, &str)], check: &Value) -> Result<(), String> {
    let channel = json!({"source": {"kind": "texture", "src": "grid.png"}, "filter": "nearest", "wrap": "clamp"});
    let channels = vec![channel; if check["picture"] == true { 4 } else { 0 }];
    let tab = |&(name, code): &(&str, &str)| json!({"kind": "file", "name": name, "code": code, "channels": channels});
    let uniforms = check.get("uniforms").cloned().unwrap_or(json!({}));
    let playback = json!({"uniforms": uniforms, "pipeline": check["pipeline"]});
    let passes: Vec<_> = tabs.iter().map(tab).collect();
    directory.write(
        "case.json",
        json!({"shaderglot": 1, "project": {"passes": passes}, "view": {"playback": playback}}).to_string(),
    );

    let (field, output) = [("numbers", "out.json"), ("words", "out.bin"), ("pixels", "out.png")]
        .into_iter()
        .find(|(field, _)| check[field].is_array())
        .unwrap();
    let frames = check["frames"].as_u64().unwrap_or(1);
    let run = directory.run(&format!("render case.json --size 8x8 --time 2 --fps 1 --frames {frames} -o {output}"));
    if run.code != 0 {
        return Err(run.stderr);
    }
    let numbers =
        |list: &Value| list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect::<Vec<_>>();
    let (expected, actual, tolerance): (Vec<f64>, Vec<f64>, _) = match field {
        "numbers" => {
            // A map would lose the members' order.
            let text = directory.read(output);
            let lists = text.split('[').skip(1).flat_map(|list| list.split(']').next().unwrap().split(','));
            (numbers(&check[field]), lists.map(|number| number.trim().parse().unwrap()).collect(), 0.0)
        }
        "words" => {
            let bytes = fs::read(directory.get_path(output)).unwrap();
            (
                numbers(&check[field]),
                bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word).into()).collect(),
                0.0,
            )
        }
        _ => {
            let texture = image::open(directory.get_path(output)).unwrap().into_rgb8();
            let pixels: Vec<_> = check[field].as_array().unwrap().iter().map(numbers).collect();
            let drawn =
                pixels.iter().flat_map(|pixel| texture.get_pixel(pixel[0] as u32, pixel[1] as u32).0.map(f64::from));
            (pixels.iter().flat_map(|pixel| pixel[2..].to_vec()).collect(), drawn.collect(), 1.0)
        }
    };
    let actual = &actual[..expected.len().min(actual.len())];
    let is_match =
        actual.len() == expected.len() && actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance);
    if is_match { Ok(()) } else { Err(format!("got {actual:?}\nexpected {expected:?}")) }
}

/// `ONLY=TEXT` selects the fixtures whose names contain TEXT.
#[test]
fn every_standalone_fixture_passes_its_checks() {
    let directory = TestDirectory::new();
    image::RgbImage::from_fn(4, 4, |x, y| [64 * x as u8, 64 * y as u8, 200].into())
        .save(directory.get_path("grid.png"))
        .unwrap();
    let (only, mut failures) = (std::env::var("ONLY").unwrap_or_default(), String::new());
    let mut case_count = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/standalone"))
        .unwrap()
        .map(Result::unwrap)
    {
        let (name, text) = (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
        if name == "README.md" || !name.contains(&only) {
            continue;
        }
        case_count += 1;
        let titled = format!("{name}\n{text}");
        let tabs: Vec<_> = titled.split("// file: ").map(|tab| tab.split_once('\n').unwrap()).collect();
        let checks: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("// check: ")).collect();
        assert!(!checks.is_empty(), "{name}");
        for (index, check) in checks.into_iter().enumerate() {
            if let Err(failure) = run_check(&directory, &tabs, &serde_json::from_str(check).unwrap()) {
                failures += &format!("\n{name}, check {}:\n{failure}\n", index + 1);
            }
        }
    }
    assert!(case_count > 0, "ONLY={only} matches no file");
    assert!(failures.is_empty(), "{failures}");
}

const VERTEX: &str = "#version 330\nin vec2 position; out float a, b;\nvoid main() { a = 0.2; b = 0.4; gl_Position = vec4(position, 0, 1); }";
const FRAGMENT: &str = "#version 330\nin float b; out vec4 color;\nvoid main() { color = vec4(b); }";

#[test]
fn stages_with_the_same_file_stem_are_linked_and_written_separately() {
    let directory = TestDirectory::new();
    directory.write("in/a.vert", VERTEX).write("in/a.frag", FRAGMENT).write("other.frag", FRAGMENT);
    for _ in 0..2 {
        directory.run_successfully("translate in -o in -t wgsl,hlsl,glsl");
        let outputs = ["", ".hlsl", ".naga.glsl", ".wgsl"];
        assert_eq!(
            directory.list_files("in"),
            ["a.frag", "a.vert"].map(|name| outputs.map(|extension| format!("{name}{extension}"))).concat()
        );
    }
    assert!(directory.read("in/a.frag.wgsl").contains("@location(1) b"));
    assert!(directory.run_successfully("translate other.frag").contains("@location(0) b"));
    assert!(directory.run_successfully("translate other.frag --with in/a.vert").contains("@location(1) b"));
    directory.run_successfully("render in/a.frag --size 2x2 -o a.png");
    assert_eq!(directory.read_image("a.png").1, [102; 3]);
}

#[test]
fn language_stage_entry_and_macros_can_be_set() {
    let directory = TestDirectory::new();
    let two = "float4 Red() : SV_Target { return float4(LEVEL, 0, 0, 1); }\nfloat4 Blue() : SV_Target { return float4(0, 0, 1, 1); }";
    directory.write("a.hlsl", two).run_successfully("translate a.hlsl -D LEVEL=0.2 -o out -t hlsl");
    assert_eq!(directory.list_files("out"), ["a.hlsl_Blue.hlsl", "a.hlsl_Red.hlsl"]);
    directory.assert_fails("translate a.hlsl -D LEVEL=1", 2, "--pass");
    for flag in ["--pass", "--entry"] {
        assert!(
            directory
                .run_successfully(&format!("translate a.hlsl -D LEVEL=1 {flag} Blue"))
                .contains("vec4f(0.0, 0.0, 1.0, 1.0)")
        );
    }
    assert!(directory.run_with_stdin(two, "translate -D LEVEL=0.25 --entry Red").stdout.contains("0.25"));
    directory.run_successfully("render a.hlsl -D LEVEL=0.2 --entry Red --size 1x1 -o a.png");
    assert_eq!(directory.read_image("a.png").1, [51, 0, 0]);
    directory.assert_fails("render a.hlsl -D LEVEL=1 --pass Green -o a.png", 2, "no `Green`");
    assert!(
        directory
            .run_with_stdin("void main() {}", "translate --language glsl --stage vertex")
            .stdout
            .contains("@vertex")
    );
}

#[test]
fn headers_resolve_only_in_the_input_and_include_directories() {
    let directory = TestDirectory::new();
    let create_source = |header: &str| format!("#include \"{header}\"\nfloat4 main() : SV_Target {{ return LEVEL; }}");
    directory.write("in/parts/first.hlsli", "#include \"second.h\"").write("in/parts/second.h", "#define LEVEL 0.25");
    directory.write("shared/far.h", "#define LEVEL 0.75").write("in/notes.txt", "#define LEVEL 0.5");
    assert!(
        directory
            .write("in/a.hlsl", create_source("parts/first.hlsli"))
            .run_successfully("translate in/a.hlsl")
            .contains("0.25")
    );
    directory.run_successfully("pack in/a.hlsl -o whole.json");
    assert!(directory.run_successfully("translate whole.json").contains("0.25"));
    directory.write("in/a.hlsl", create_source("notes.txt")).assert_fails("translate in/a.hlsl", 1, "notes.txt");
    for header in ["../shared/far.h", "far.h"] {
        directory.write("in/a.hlsl", create_source(header)).assert_fails("translate in/a.hlsl", 1, "far.h");
        assert!(!directory.run_successfully("pack in/a.hlsl").contains("0.75"));
        assert!(directory.run_successfully("translate in/a.hlsl -I shared").contains("0.75"));
    }
}

#[test]
fn a_storage_buffer_is_set_and_written_by_member() {
    let directory = TestDirectory::new();
    let double = "#version 430\nlayout(local_size_x = 4) in;\nlayout(binding = 0) buffer Data { int values[]; };\n\
                  void main() { if (gl_GlobalInvocationID.x < values.length()) values[gl_GlobalInvocationID.x] *= 2; }";
    directory
        .write("a.comp", double)
        .run_successfully("render a.comp --set Data.values=1,-2,3,4,5 --frames 2 -o a.json");
    assert_eq!(directory.read("a.json"), "{\n  \"Data.values\": [4, -8, 12, 16, 20]\n}\n");
    directory.assert_fails("render a.comp --set values=1 -o a.json", 2, "it has Data.values");
    directory.write("b.frag", FRAGMENT).assert_fails("render b.frag -o b.bin", 2, "no storage buffer");
}

#[test]
fn an_effect_loads_its_images_and_a_missing_lookup_table_is_the_identity() {
    let directory = TestDirectory::new();
    let effect = r#"#include "ReShade.fxh"
        texture ColorLut < source = "table.png"; > { Width = 16; Height = 4; };
        sampler Table { Texture = ColorLut; };
        float3 Look() : SV_Target { return tex2Dfetch(Table, int2(13, 2)).rgb; }
        technique Only { pass { VertexShader = PostProcessVS; PixelShader = Look; } }"#;
    directory.write("a.fx", effect).write("textures/readme", "").write_image("textures/table.png", &[[9, 8, 7]]);
    assert!(directory.run("render a.fx --size 1x1 -o a.png").stderr.contains("table.png is a placeholder"));
    assert_eq!(directory.read_image("a.png").1, [85, 170, 255]);
    directory.run_successfully("render a.fx -I textures --size 1x1 -o a.png");
    assert_eq!(directory.read_image("a.png").1, [9, 8, 7]);
}

#[test]
fn the_hlsl_of_a_shadertoy_shader_renders_the_same_image() {
    let directory = TestDirectory::new();
    let color = "vec4(texture(iChannel1, position / iResolution.xy).r, iChannelResolution[1].y / 9.0, iTime + position.y / 99.0, 1)";
    directory
        .write("a.glsl", create_shader_with_color(color))
        .write_image("rows.png", &[[250, 0, 0], [90, 0, 0], [10, 0, 0]]);
    directory.write("a.hlsl", directory.run_successfully("translate a.glsl -t hlsl"));
    let [original, round_trip] = ["glsl", "hlsl"].map(|extension| {
        directory
            .run_successfully(&format!("render a.{extension} --channel 1=rows.png --size 3x9 --time 0.25 -o a.png"));
        image::open(directory.get_path("a.png")).unwrap()
    });
    assert_eq!(original, round_trip);
    assert_eq!(directory.read_image("a.png").1[1], 85);
}

#[test]
fn an_error_in_one_target_does_not_affect_the_others() {
    let directory = TestDirectory::new();
    directory.write("a.glsl", create_shader_with_color("vec4(uint(position.x) ^ floatBitsToUint(position.y))"));
    directory.assert_fails("translate a.glsl -o out -t wgsl,hlsl --shader-model 3.0", 1, "a.glsl:2:");
    assert_eq!(directory.list_files("out"), ["a.wgsl"]);
}

#[test]
fn hlsl_options_and_exports_reach_the_library() {
    let directory = TestDirectory::new();
    let sum = "uniform float gain; float sum() { float all; for (int i = 0; i < iFrame; i++) if (i > 2) all += gain; return all; }\n";
    directory.write("a.glsl", sum.to_owned() + &create_shader_with_color("vec4(sum())"));
    for (flags, text) in [
        ("--vulkan-bindings", "[[vk::binding("),
        ("--line-directives", "#line"),
        ("--loops loop", "[loop]"),
        ("--branches flatten", "[flatten]"),
        ("--constant gain=0.75", "gain = 0.75"),
        ("--uniforms-as-constants", "static const float gain"),
    ] {
        assert!(directory.run_successfully(&format!("translate a.glsl -t hlsl {flags}")).contains(text), "{flags}");
    }
    assert!(!directory.run_successfully("translate a.glsl -t hlsl --no-registers").contains("register("));
    directory.run_successfully("translate a.glsl -t metal,unity,unreal,reshade -o out");
    let written = directory.list_files("out");
    assert!(
        ["a.metal", "a.reshade.fx", "a.unity.shader"].iter().all(|name| written.contains(&(*name).into())),
        "{written:?}"
    );
}

#[test]
fn components_of_an_invalid_value_are_not_accessed() {
    let directory = TestDirectory::new();
    let store = "RWByteAddressBuffer raw; [numthreads(1, 1, 1)] void main() { raw.Store4(8, uint2(9, 9)); }";
    directory.write("a.hlsl", store).assert_fails("check a.hlsl", 1, "The value to store");
    let constant = "const ivec2 size = oops; float list[size.y];\n".to_owned() + &create_shader_with_color("vec4(1)");
    directory.write("a.glsl", constant).assert_fails("check a.glsl", 1, "oops");
}
