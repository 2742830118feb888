//! Each export reproduces a channel's content, or reports an error at the line that samples it.

use base64::Engine;
use serde_json::{Value, json};
use shaderglot::{Target, Translation, translate};

use crate::export_fixtures::compile_export;
use crate::{create_options, create_shader, format_errors, translate_without_errors};

const HOSTS: [Target; 3] = [Target::Unity, Target::Unreal, Target::Reshade];

/// A project whose line 3 samples `source`, and reads its size and time.
fn create_project_file(source: &Value) -> String {
    let is_3d = ["volume", "cubemap"].contains(&source["kind"].as_str().unwrap());
    let position = if is_3d { "f.xyx" } else { "f" };
    let body = format!("o = texture(iChannel0, {position}) + iChannelResolution[0].z + iChannelTime[0];");
    format_project(json!([{"code": create_shader("", &body), "channels": [{"source": source}]}]))
}

fn format_project(passes: Value) -> String {
    json!({"shaderglot": 1, "project": {"passes": passes}}).to_string()
}

fn create_file_source(kind: &str, media_type: &str, bytes: &[u8]) -> Value {
    json!({"kind": kind, "src": format!("data:{media_type};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes))})
}

/// A volume of 1×1×2 RGBA texels.
fn create_volume_source() -> Value {
    let header = [0x004e_4942u32, 1, 1, 2, 4].map(u32::to_le_bytes).concat();
    create_file_source("volume", "application/octet-stream", &[&header[..], &[1, 2, 3, 4, 5, 6, 7, 8]].concat())
}

#[test]
fn each_channel_is_reproduced_or_is_an_error() {
    let webp = b"RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0\0\0\0\0\0\0";
    // For each host: the extension of the file that it gets, "" if it needs none, or `None` for an error.
    let cases = [
        (json!({"kind": "keyboard"}), [Some(""), None, Some("")]),
        (json!({"kind": "music", "id": "19"}), [Some("wav"), None, Some("png")]),
        (json!({"kind": "microphone"}), [Some(""), None, Some("png")]),
        (json!({"kind": "video", "id": "36"}), [Some(""), None, Some("")]),
        (json!({"kind": "webcam"}), [Some(""), None, Some("")]),
        (json!({"kind": "volume", "id": "39"}), [Some("bytes"), Some("dds"), Some("dds")]),
        (json!({"kind": "cubemap", "id": "25"}), [Some("png"), Some("dds"), None]),
        (create_file_source("music", "audio/mpeg", b"ID3"), [Some("mp3"), None, None]),
        (create_file_source("video", "video/webm", b"webm"), [Some("webm"), None, None]),
        (create_file_source("texture", "image/webp", webp), [None; 3]),
    ];
    for (source, extensions) in cases {
        for (target, extension) in HOSTS.into_iter().zip(extensions) {
            let translation = translate(&create_project_file(&source), &create_options(&[target]));
            let Translation { diagnostics, exports, .. } = &translation;
            let Some(extension) = extension else {
                std::assert_matches!(&format_errors(&translation)[..], [error] if error.starts_with("3:"), "{source} {target:?}");
                assert_eq!(exports, &[]);
                continue;
            };
            assert!(diagnostics.iter().all(|it| it.target.is_none()), "{source} {target:?}: {diagnostics:?}");
            let file_name = exports[0].images.first().map_or(".", |file| &file.name);
            assert_eq!(file_name.split_once('.').unwrap().1, extension, "{source} {target:?}");
            assert!(exports[0].text.contains(file_name));
            assert_eq!(compile_export(&exports[0]), Ok(()), "{source} {target:?}");
            if target == Target::Unity && source["kind"] != "cubemap" {
                let call = exports[1].text.split_once("AddChannel(\"_Channel0\", ").unwrap().1;
                assert!(exports[1].text.contains(&format!("Func<Texture> {}(", call.split_once('(').unwrap().0)));
            }
        }
    }
}

#[test]
fn a_volume_keeps_its_texels_and_its_size() {
    let exports =
        translate_without_errors(&create_project_file(&create_volume_source()), &create_options(&HOSTS)).exports;
    let [unity, script, unreal, _, reshade] = &exports[..] else { panic!("{exports:?}") };
    assert_eq!(unity.images[0].bytes, [1, 2, 3, 4, 5, 6, 7, 8]);
    assert!(script.text.contains("_1x1x2\", 1, 1, 2, true)") && reshade.text.contains("Depth = 2; MipLevels = 2;"));
    for file in [unreal, reshade] {
        let (header, texels) = file.images[0].bytes.split_at(128);
        let words: Vec<_> = header.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        // The header size, the height, the width, the depth and the volume flag.
        assert_eq!([1, 3, 4, 6, 28].map(|index| words[index]), [124, 1, 1, 2, 0x20_0000]);
        assert_eq!(texels, [3, 2, 1, 4, 7, 6, 5, 8]);
    }
    assert!([unity, unreal, reshade].iter().all(|file| file.text.contains("[0] = float3(1.0, 1.0, 2.0);")));
}

#[test]
fn in_unity_only_a_mipmap_filter_reads_a_buffers_mip_levels() {
    let create_pass = |kind, filter| {
        let channel = json!({"source": {"kind": "pass", "pass": "bufferA"}, "filter": filter});
        json!({"kind": kind, "code": create_shader("", "o = texture(iChannel0, f);"), "channels": [channel]})
    };
    let file = format_project(json!([create_pass("image", "mipmap"), create_pass("bufferA", "linear")]));
    let script = translate_without_errors(&file, &create_options(&[Target::Unity])).exports.remove(1).text;
    for expected in [
        "Bind(\"_BufferAChannel0\", outputs[BufferA], FilterMode.Bilinear",
        "Bind(\"_Channel0\", mipmapped[BufferA], FilterMode.Trilinear",
        "outputs[buffer] = CreateTarget(size, RenderTextureFormat.ARGBFloat, false);",
    ] {
        assert!(script.contains(expected), "{script}");
    }
}

#[test]
fn an_image_with_two_samplers_is_imported_twice() {
    let channels =
        ["nearest", "linear"].map(|filter| json!({"source": {"kind": "texture", "id": "28"}, "filter": filter}));
    let code = create_shader("", "o = texture(iChannel0, f) + texture(iChannel1, f);");
    let file = format_project(json!([{"code": code, "channels": channels}]));
    assert_eq!(
        HOSTS.map(|target| translate_without_errors(&file, &create_options(&[target])).exports[0].images.len()),
        [2, 2, 1]
    );
}

#[test]
fn an_array_that_exceeds_the_register_limit_is_an_error() {
    let create_source = |length| create_shader("", &format!("float a[{length}]; a[iFrame] = 1.; o.r = a[int(f.x)];"));
    for target in HOSTS {
        translate_without_errors(&create_source(4096), &create_options(&[target]));
        let translation = translate(&create_source(4097), &create_options(&[target]));
        std::assert_matches!(&format_errors(&translation)[..], [only] if only.starts_with("3:"));
        assert_eq!(translation.exports, []);
    }
}
