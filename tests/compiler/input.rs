//! Reading the input of a translation: project files, stored options, arrays of shaders, encodings and damaged copies.

use serde_json::json;
use shaderglot::project::{Filter, Language, Project, decode_text};
use shaderglot::share::Snapshot;
use shaderglot::{Options, Severity, Target, Translation, translate};

const LEVEL_SHADER: &str =
    "#ifndef LEVEL\n#define LEVEL 111\n#endif\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(LEVEL); }";

fn translate_with_defines(text: &str, defines: &[&str]) -> Translation {
    let defines = defines.iter().map(ToString::to_string).collect();
    translate(text, &Options { targets: vec![Target::Wgsl], defines, ..Options::default() })
}

#[track_caller]
fn get_wgsl(text: &str, defines: &[&str]) -> String {
    let mut translation = translate_with_defines(text, defines);
    assert_eq!(translation.diagnostics, []);
    translation.passes.pop().unwrap().wgsl.unwrap()
}

#[track_caller]
fn assert_only_diagnostic(text: &str, severity: Severity, line: u32, message: &str) {
    let diagnostics = translate_with_defines(text, &[]).diagnostics;
    let [diagnostic] = &diagnostics[..] else { panic!("{diagnostics:?}") };
    assert_eq!((diagnostic.severity, diagnostic.line), (severity, line), "{diagnostic:?}");
    assert!(diagnostic.message.contains(message), "{diagnostic:?}");
}

fn create_project_file(pass: serde_json::Value) -> String {
    json!({"shaderglot": 1, "project": {"passes": [pass]}}).to_string()
}

fn create_shadertoy_json(code: &str) -> serde_json::Value {
    json!({"renderpass": [{"type": "image", "code": code}]})
}

#[test]
fn defines_apply_to_shadertoy_sources() {
    for text in [LEVEL_SHADER.to_owned(), create_shadertoy_json(LEVEL_SHADER).to_string()] {
        let wgsl = get_wgsl(&text, &["LEVEL=222"]);
        assert!(wgsl.contains("222") && !wgsl.contains("111"), "{wgsl}");
    }
    let unguarded = "#define LEVEL 1\nfloat4 PS() : SV_Target { return LEVEL; }";
    assert!(
        translate_with_defines(unguarded, &["LEVEL=2"]).diagnostics[0].message.contains("predefined value of `LEVEL`")
    );
    let diagnostics = translate_with_defines(LEVEL_SHADER, &["LEVEL 2"]).diagnostics;
    assert!(diagnostics[0].message.contains("`LEVEL 2` is not of the form"));
}

#[test]
fn translate_reads_project_files_with_their_options() {
    let file = json!({"shaderglot": 1, "project": {"passes": [{"code": LEVEL_SHADER}]}, "options": {"defines": ["LEVEL=222"]}});
    let link =
        format!("https://example.org/#{}", Snapshot::open(&file.to_string()).unwrap().into_link().unwrap().fragment);
    for text in [file.to_string(), format!("```json\n{file:#}\n```\n"), link] {
        assert_eq!(Project::parse(&text).unwrap().passes[0].code, LEVEL_SHADER);
        assert!(get_wgsl(&text, &[]).contains("222"));
        assert!(get_wgsl(&text, &["LEVEL=333"]).contains("333"));
    }
}

#[test]
fn slider_values_become_translation_options() {
    let view = json!({"playback": {"uniforms": {"gain": [2.5]}}});
    let file = json!({"shaderglot": 1, "project": {"passes": [{"code": ""}]}, "view": view});
    assert_eq!(Snapshot::open(&file.to_string()).unwrap().get_translation_options().uniforms["gain"], [2.5]);
}

#[test]
fn a_shadertoy_pass_calls_its_entry_function() {
    for entry in ["step2", "color"] {
        let code =
            format!("void {entry}(out vec4 c, vec2 p) {{ c = vec4(1); }}\nvoid mainImage(out vec4 c, vec2 p) {{}}");
        let wgsl = get_wgsl(&create_project_file(json!({"code": code, "entry": entry})), &[]);
        assert_eq!(wgsl.matches(&format!("{entry}(")).count(), 2, "{wgsl}");
    }
    let file = create_project_file(json!({"code": LEVEL_SHADER, "entry": "draw"}));
    assert_only_diagnostic(&file, Severity::Error, 1, "`void draw(");
}

#[test]
fn project_file_fields_are_defaulted_or_reported() {
    let with_source =
        |source| create_project_file(json!({"code": LEVEL_SHADER, "channels": [null, {"source": source}]}));
    let project = Project::parse(&with_source(json!({"kind": "texture"}))).unwrap();
    assert_eq!(project.passes[0].channels[1].as_ref().unwrap().filter, Filter::Mipmap);
    for (source, severity, message) in [
        (json!({"kind": "texture", "wrap": "clamp"}), Severity::Warning, "`project.passes.0.channels.1.source.wrap`"),
        (json!({"kind": "texture", "src": "/photo.png"}), Severity::Warning, "`/photo.png`, which is not fetched"),
        (json!({"kind": "video", "src": "https://example.org/a.webm"}), Severity::Warning, "not fetched"),
        (json!({"kind": "keyboard", "src": "a.png"}), Severity::Error, "has no `src`"),
        (json!({"kind": "pass"}), Severity::Error, "needs `pass`"),
    ] {
        assert_only_diagnostic(&with_source(source), severity, 1, message);
    }
    get_wgsl(&with_source(json!({"kind": "texture", "src": "/media/a/stock.png"})), &[]);
    assert_only_diagnostic(&create_project_file(json!({"file": "a.glsl"})), Severity::Error, 1, "shaderglot pack");
}

#[test]
fn a_macro_named_main_is_not_an_entry_point() {
    let code = "#define main(x) mainImage(out vec4 c, in vec2 p)\nvoid main(void) { c = vec4(iTime); }";
    get_wgsl(code, &[]);
    get_wgsl(&create_shadertoy_json(code).to_string(), &[]);
    let other_language = create_shadertoy_json("float4 PS() : SV_Target { return 0; }").to_string();
    assert_eq!(translate_with_defines(&other_language, &[]).languages, [Language::Shadertoy]);
}

#[test]
fn an_array_of_shaders_is_never_truncated_silently() {
    let array = json!([create_shadertoy_json(LEVEL_SHADER), create_shadertoy_json("second")]).to_string();
    assert_eq!(Snapshot::open_all(&array).unwrap()[1].project.passes[0].code, "second");
    assert!(Project::parse(&array).unwrap_err().message.contains("holds 2 shaders"));
    assert_only_diagnostic(&array, Severity::Warning, 1, "holds 2 shaders");
}

#[test]
fn only_utf8_and_marked_utf16_are_decoded() {
    let text = "// café 🌈\r\nfloat x;";
    let encode = |text: &str, to_bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>();
    let marked = format!("\u{feff}{text}");
    for bytes in
        [text.into(), marked.clone().into(), encode(&marked, u16::to_le_bytes), encode(&marked, u16::to_be_bytes)]
    {
        assert_eq!(decode_text(&bytes).unwrap(), text);
    }
    let shift_jis = decode_text(b"float x;\n// \x94\x5C\nfloat y;").unwrap_err();
    assert!(shift_jis.line == 2 && shift_jis.message.contains("not UTF-8") && shift_jis.message.contains("Shift JIS"));
    assert!(decode_text(&encode("float x;", u16::to_le_bytes)).unwrap_err().message.contains("UTF-16 without"));
    assert!(decode_text(b"\xFF\xFEa").unwrap_err().message.contains("not valid UTF-16"));
}

#[test]
fn copy_artifacts_are_reported() {
    let escaped = "// a &amp; b\nvoid mainImage(out vec4 c, vec2 p) { if (p.x &lt; 1.) c = vec4(1); }";
    assert_only_diagnostic(escaped, Severity::Error, 2, "`&lt;` is an HTML entity");
    get_wgsl(&escaped.replace("&lt;", "<"), &[]);
    let commented_json = format!("// Exported today\n{:#}", create_shadertoy_json(LEVEL_SHADER));
    assert_only_diagnostic(&commented_json, Severity::Error, 1, "JSON allows no comments");
    for separator in ["  ", ". ", "\t", " | ", "\n"] {
        let numbered: String =
            (7..).zip(LEVEL_SHADER.lines()).map(|(number, line)| format!("{number}{separator}{line}\n")).collect();
        assert_only_diagnostic(&numbered, Severity::Error, 1, "line numbers");
    }
}
