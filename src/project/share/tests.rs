use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;

use super::*;
use crate::project::{Channel, Filter, Media, Source, Wrap};

const CODE: &str = "// Ünïcödé 🌈\nvoid mainImage(out vec4 colour, vec2 pixel) { colour = vec4(1); }";

fn create_snapshot() -> Snapshot {
    let mut snapshot = Snapshot::open(CODE).unwrap();
    let layout = Layout { hidden: vec!["hlsl".into()], sizes: vec![("source".into(), 1.25)], ..Layout::default() };
    let playback = Playback { time: 2.5, uniforms: [("tint".into(), vec![0.5, 1.0])].into(), ..Playback::default() };
    snapshot.view = View { tab: Some(0), lines: Some([1, 2]), layout: Some(layout), playback, entry: None };
    snapshot
}

fn create_fragment() -> String {
    create_snapshot().into_link().unwrap().fragment
}

fn encode_link(json: &str) -> String {
    format!("v1.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(json.as_bytes(), 1)))
}

fn create_upload_channel(name: &str, size: usize) -> Option<Channel> {
    let media = Media { id: name.into(), src: format!("data:image/png;base64,{}", "A".repeat(size)) };
    Some(Channel { source: Source::Texture(media), filter: Filter::Linear, wrap: Wrap::Clamp, vflip: true })
}

#[test]
fn links_and_files_round_trip() {
    let json = create_snapshot().to_json();
    let link = create_fragment();
    for address in [link.clone(), format!("https://example.org/a/#{link}"), format!("#{link}).\n")] {
        assert_eq!(Snapshot::from_link(&address).unwrap().to_json(), json);
    }
    assert_eq!(Snapshot::open(&format!("https://example.org/#{link}\n")).unwrap().to_json(), json);
    assert_eq!(Snapshot::open(&format!("\u{feff}{json}\r\n")).unwrap().to_json(), json);
}

#[test]
fn every_link_prefix_is_reported_as_truncated() {
    let link = create_fragment();
    for length in "v1".len()..link.len() {
        assert_eq!(Snapshot::from_link(&link[..length]).unwrap_err(), ShareError::CutOff, "at {length}");
    }
}

#[test]
fn corrupted_link_never_opens_as_another_shader() {
    let link = create_fragment();
    for index in 0..link.len() {
        for replacement in ["A", "z", "_", "%", "é"] {
            let changed = format!("{}{replacement}{}", &link[..index], &link[index + 1..]);
            if let Ok(opened) = Snapshot::from_link(&changed) {
                assert_eq!(opened.to_json(), create_snapshot().to_json());
            }
        }
    }
}

#[test]
fn large_media_is_omitted_and_small_media_is_embedded() {
    let mut snapshot = create_snapshot();
    snapshot.project.passes[0].channels =
        [create_upload_channel("dot.png", 100), None, create_upload_channel("cat.png", MAX_LINK_MEDIA), None];
    assert_eq!(Snapshot::open(&snapshot.to_json()).unwrap().project, snapshot.project);

    let link = snapshot.into_link().unwrap();
    assert_eq!(link.left_out, ["cat.png (iChannel2 of Image)"]);
    let opened = Snapshot::from_link(&link.fragment).unwrap();
    assert_eq!(opened.left_out, link.left_out);
    let [small, _, large, _] = &opened.project.passes[0].channels;
    assert_eq!(*small, create_upload_channel("dot.png", 100));
    assert_eq!(large.as_ref().unwrap().source.media().unwrap().src, "");
}

#[test]
fn size_limit_applies_to_encoding_and_decoding() {
    let large = Snapshot::open(&"x".repeat(MAX_UNPACKED)).unwrap();
    assert_eq!(Snapshot::from_link(&encode_link(&large.to_json())).unwrap_err(), ShareError::TooLarge);
    assert_eq!(large.into_link().unwrap_err(), ShareError::TooLarge);
}

#[test]
fn newer_versions_are_reported() {
    assert!(
        Snapshot::open("```\n{\"shaderglot\": \"1\"}\n```").unwrap_err().to_string().contains("project is invalid")
    );
    assert_eq!(Snapshot::from_link("v2.anything").unwrap_err(), ShareError::NewerVersion);
    assert_eq!(Snapshot::open(r#"{"shaderglot": 2, "tabs": []}"#).unwrap_err(), ShareError::NewerVersion);
    assert_eq!(Snapshot::from_link("#chapter-2").unwrap_err(), ShareError::NotALink);
}

#[test]
fn tabs_and_sizes_are_checked() {
    let mut snapshot = create_snapshot();
    snapshot.view.tab = Some(1);
    snapshot.view.playback.resolution = Some([100_000, 1]);
    let view = Snapshot::open(&snapshot.to_json()).unwrap().view;
    assert_eq!((view.tab, view.playback.resolution), (None, None));
    for count in [0, MAX_TABS + 1] {
        let mut snapshot = snapshot.clone();
        snapshot.project.passes.resize(count, snapshot.project.passes[0].clone());
        std::assert_matches!(Snapshot::open(&snapshot.to_json()), Err(ShareError::Malformed(_)));
    }
}

fn open_files(names: &[&str]) -> Vec<String> {
    let files = names.iter().map(|&name| (name.to_owned(), "void main() {}".to_owned())).collect();
    Snapshot::open_files(files).unwrap().project.passes.into_iter().map(|pass| pass.name).collect()
}

#[test]
fn each_vertex_shader_precedes_its_fragment_shader() {
    assert_eq!(open_files(&["fragment.glsl", "util.h", "vertex.glsl"]), ["vertex.glsl", "fragment.glsl", "util.h"]);
    assert_eq!(open_files(&["a.frag", "b.frag", "b.vert", "a.vert"]), ["a.vert", "a.frag", "b.vert", "b.frag"]);
}

#[test]
fn one_file_may_be_a_project_or_an_image_tab() {
    let open = |text: &str| Snapshot::open_files(vec![("sky.frag".into(), text.into())]).unwrap().project;
    assert_eq!((open(CODE).name.as_str(), open(CODE).passes[0].kind), ("sky", PassKind::Image));
    assert_eq!(open(&create_snapshot().to_json()).passes, create_snapshot().project.passes);
    let two = vec![("a.json".into(), create_snapshot().to_json()), ("b.frag".into(), CODE.into())];
    assert!(Snapshot::open_files(two).unwrap_err().to_string().starts_with("a.json is a whole project"));
}

/// The fixtures hold one link of each format version and must never change.
#[test]
fn links_of_every_format_version_open() {
    let links: [&str; VERSION as usize] = [include_str!("../../../tests/fixtures/links/v1.txt")];
    for link in links {
        let Snapshot { project, view, .. } = Snapshot::from_link(link).unwrap();
        assert_eq!((project.name.as_str(), project.passes.len()), ("Lawn", 3));
        assert_eq!(project.passes[2].channels[0].as_ref().unwrap().source, Source::Pass { pass: PassKind::BufferA });
        assert_eq!((view.tab, view.lines), (Some(1), Some([1, 2])));
        assert_eq!(view.layout.unwrap().hidden, ["hlsl"]);
        assert_eq!((view.playback.time, view.playback.resolution), (2.5, Some([320, 180])));
        assert_eq!(view.playback.uniforms["green"], [1.0]);
    }
}
