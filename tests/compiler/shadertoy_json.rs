//! Reading and writing Shadertoy JSON.

use shaderglot::project::{Filter, PassKind, Project, Source, Wrap};

const API_FORM: &str = r#"{"Shader": {"info": {"name": "Trails", "username": "author"}, "renderpass": [
  {"type": "image", "code": "image", "outputs": [{"id": 37}], "inputs": [
    {"channel": 2, "ctype": "buffer", "id": 258, "sampler": {"filter": "mipmap", "wrap": "clamp", "vflip": "true"}},
    {"channel": 0, "ctype": "cubemap", "id": 41, "sampler": {}}]},
  {"type": "buffer", "name": "Buf A", "code": "buffer", "outputs": [{"id": 258}], "inputs": [
    {"channel": 0, "ctype": "keyboard", "id": 33}, {"channel": 1, "ctype": "mic"}, {"channel": 2, "ctype": "webcam"}]},
  {"type": "common", "code": "common"}]}}"#;

const SITE_FORM: &str = r#"[{"info": {"name": "Trails", "username": "author"}, "renderpass": [
  {"type": "image", "code": "image", "outputs": [{"id": "4dfGRr"}], "inputs": [
    {"channel": 2, "type": "buffer", "id": "XsXGR8", "sampler": {"filter": "mipmap", "wrap": "clamp", "vflip": "true"}},
    {"channel": 0, "type": "cubemap", "id": "4dX3Rr", "sampler": {}}]},
  {"type": "buffer", "name": "Buf A", "code": "buffer", "outputs": [{"id": "XsXGR8"}], "inputs": [
    {"channel": 0, "type": "keyboard"}, {"channel": 1, "type": "mic"}, {"channel": 2, "type": "webcam"}]},
  {"type": "common", "code": "common"}]}]"#;

fn get_parse_error(text: &str) -> String {
    Project::parse(text).unwrap_err().message
}

#[test]
fn text_is_one_pasted_image_pass() {
    let project = Project::parse("\u{feff}// https://www.shadertoy.com/view/abc\nfloat x;").unwrap();
    assert!(project.pasted);
    assert_eq!(project.passes[0].kind, PassKind::Image);
    assert_eq!(project.passes[0].code, "// https://www.shadertoy.com/view/abc\nfloat x;");
}

#[test]
fn a_buffer_is_identified_by_its_id_and_not_its_name() {
    let project = Project::parse(API_FORM).unwrap();
    let kinds: Vec<_> = project.passes.iter().map(|pass| pass.kind).collect();
    assert_eq!(kinds, [PassKind::Image, PassKind::BufferB, PassKind::Common]);
    let [cube, unbound, buffer, _] = &project.passes[0].channels;
    assert_eq!(cube.as_ref().unwrap().source, Source::Pass { pass: PassKind::CubeA });
    assert_eq!(*unbound, None);
    let buffer = buffer.as_ref().unwrap();
    assert_eq!((buffer.filter, buffer.wrap, buffer.vflip), (Filter::Mipmap, Wrap::Clamp, true));
}

#[test]
fn both_forms_give_one_project() {
    let project = Project::parse(API_FORM);
    assert_eq!(Project::parse(SITE_FORM), project);
    assert_eq!(Project::parse(&format!("```json\n{API_FORM}\n```\n")), project);
    assert_eq!(Project::parse(&SITE_FORM[1..SITE_FORM.len() - 1]), project);
    assert_eq!(Project::parse(&format!("\u{feff}\r\n{}", API_FORM.replace('\n', "\r\n"))), project);
}

#[test]
fn an_export_round_trips_with_its_credit() {
    let project = Project::parse(SITE_FORM).unwrap();
    assert_eq!(project.credit.as_ref().unwrap().username, "author");
    assert_eq!(Project::parse(&project.to_json()), Ok(project));
}

#[test]
fn every_prefix_of_the_json_is_an_error() {
    for end in 1..API_FORM.len() {
        assert!(get_parse_error(&API_FORM[..end]).contains("truncated"), "{end}");
    }
}

#[test]
fn errors_for_other_input_suggest_a_fix() {
    assert!(get_parse_error(" https://www.shadertoy.com/view/Ms2SD1\n").contains("copy the code"));
    assert!(get_parse_error(r#"{"Error": "Shader not found"}"#).contains("renderpass"));
    assert!(get_parse_error(&API_FORM.replace("\"channel\": 2", "\"channel\": 7")).contains("0 to 3"));
    assert_eq!(Project::parse("{\n\n  oops}").unwrap_err().line, 3);
}
