//! Source text with unusual encodings and whitespace, and comments that attempt code injection.

use shaderglot::{Options, Translation, translate};

use crate::{compilers, create_shader, format_errors, translate_without_errors};

fn get_outputs(translation: Translation) -> [Option<String>; 3] {
    let pass = translation.passes.into_iter().next().unwrap();
    [pass.wgsl, pass.hlsl, translation.python]
}

#[test]
fn line_endings_byte_order_marks_and_unicode_spaces_do_not_affect_the_output() {
    let clean = include_str!("../fixtures/snapshot-inputs/shadertoy/comments.glsl")
        .replace("#define QUALITY 2", "#define QUALITY \\\n 2");
    let replace_in_code = |from: &str, to: &str| {
        clean.replace(&format!("{from}return"), &format!("{to}return")).replace(" = ", &format!("{to}={to}"))
    };
    let variants = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("\\\n", "\\ \t\n"),
        clean.trim_end().to_owned(),
        format!("```glsl\n{clean}```\n"),
        replace_in_code(" ", "\u{a0}"),
        replace_in_code(" ", "\u{2003}\u{200b}"),
        replace_in_code(" ", "\u{3000}"),
    ];
    let expected = get_outputs(translate_without_errors(&clean, &Options::default()));
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(get_outputs(translate_without_errors(variant, &Options::default())), expected, "variant {index}");
    }
}

#[test]
fn an_unsupported_encoding_is_reported() {
    let utf16: Vec<u8> =
        format!("\u{feff}{}", create_shader("", "")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let actual = format_errors(&translate(&String::from_utf8_lossy(&utf16), &Options::default()));
    assert!(actual[0].contains("not UTF-8"), "{actual:?}");
}

#[test]
fn no_comment_can_become_code() {
    let sequences = [
        "\r", "\u{b}", "\u{c}", "\u{85}", "\u{2028}", "\u{2029}", "\0", "\u{1a}", " /* ", "\\ ", "??/", "\"\"\"",
        "'''", "\u{202e}",
    ];
    for (index, sequence) in sequences.into_iter().enumerate() {
        // A lone carriage return ends a line comment in GLSL too.
        let line = if sequence == "\r" { String::new() } else { format!("// a {sequence} INJECTED {sequence}") };
        let comments =
            format!("/* coding: utf-7 {sequence} INJECTED {sequence}\n *{sequence}\n/ INJECTED {sequence} */ {line}\n");
        let body = format!("{comments} float kept = max(1., {comments} f.x); {comments} o.x = kept;");
        let translation = translate_without_errors(&create_shader(&comments, &body), &Options::default());
        // These checks fail if a comment became code or commented out code.
        compilers::check_pass(&format!("comment-{index}"), &translation.passes[0]);
        let python = translation.python.unwrap();
        assert!(!python.lines().take(2).any(|line| line.contains("coding")));
        for line in python.split(['\n', '\r']).filter(|line| line.contains("INJECTED")) {
            assert!(line.find('#').is_some_and(|hash| Some(hash) < line.find("INJECTED")), "{line:?}");
        }
        assert!(!python.contains(['\0', '\u{202e}']));
    }
}
