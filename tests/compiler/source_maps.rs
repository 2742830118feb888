//! Source maps and notes.

use shaderglot::{Details, Options};

use crate::{create_shader, load_shadertoy_fixtures, translate_without_errors};

fn slice_utf16(text: &str, from: u32, to: u32) -> String {
    String::from_utf16(&text.encode_utf16().collect::<Vec<_>>()[from as usize..to as usize]).unwrap()
}

/// Returns each mapped source range with its output range, as text.
fn list_mapped_pairs(source: &str, output: &str, details: &Details) -> Vec<(String, String)> {
    let numbers: Vec<_> = details.map.chunks(4).map(|bytes| u32::from_le_bytes(bytes.try_into().unwrap())).collect();
    numbers.chunks(5).map(|row| (slice_utf16(source, row[3], row[4]), slice_utf16(output, row[0], row[1]))).collect()
}

fn create_detail_options() -> Options {
    Options { details: true, ..Options::default() }
}

#[test]
fn an_expression_maps_to_its_translation_in_every_target() {
    let source = create_shader("// 😀 shifts what follows", "o.x = inversesqrt(f.y);");
    let pass = translate_without_errors(&source, &create_detail_options()).passes.remove(0);
    let outputs = [
        (pass.wgsl, pass.wgsl_details, "inverseSqrt(f.y)"),
        (pass.hlsl, pass.hlsl_details, "rsqrt(f.y)"),
        (pass.spirv_listing, pass.spirv_details, "%glsl InverseSqrt"),
    ];
    for (text, details, expected) in outputs {
        let pairs = list_mapped_pairs(&source, &text.unwrap(), &details.unwrap());
        assert!(pairs.iter().any(|(from, to)| from == "inversesqrt(f.y)" && to.contains(expected)), "{pairs:?}");
    }
}

#[test]
fn instructions_far_into_a_long_function_map_to_their_own_source() {
    let body: String = (1..1500).map(|index| format!("if (f.x > o.y) o.x += f.y * {index}.5;\n")).collect();
    let source = create_shader("", &body);
    let pass = translate_without_errors(&source, &create_detail_options()).passes.remove(0);
    let (listing, details) = (pass.spirv_listing.unwrap(), pass.spirv_details.unwrap());
    let numbers: Vec<_> = details.map.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes) as usize).collect();
    let products = numbers.chunks(5).map(|row| (&source[row[3]..row[4]], &listing[row[0]..row[1]]));
    let products: Vec<_> = products.filter(|(_, to)| to.contains("OpFMul")).collect();
    assert_eq!(products.len(), 1499);
    for (index, (from, to)) in (1..).zip(products) {
        assert!(from == format!("f.y * {index}.5") && to.ends_with(&format!("%float_{index}_5")), "{from}: {to}");
    }
}

/// Line wrapping shifts the output, and the source map must follow it.
#[test]
fn a_literal_maps_to_the_same_value() {
    for (name, source) in load_shadertoy_fixtures() {
        let pass = translate_without_errors(&source, &create_detail_options()).passes.remove(0);
        for (text, details) in [(pass.wgsl, pass.wgsl_details), (pass.hlsl, pass.hlsl_details)] {
            let pairs = list_mapped_pairs(&source, &text.unwrap(), &details.unwrap());
            let is_plain_float =
                |from: &str| from.contains('.') && !from.starts_with('-') && from.parse::<f32>().is_ok();
            for (from, to) in pairs.iter().filter(|(from, to)| is_plain_float(from) && !to.contains(['(', '/'])) {
                assert_eq!(from.parse::<f32>(), to.trim_end_matches('f').parse(), "{name}");
            }
        }
    }
}

#[test]
fn a_note_explains_a_difference_in_the_output() {
    let source = create_shader("", "o.xz = mod(f, 2.);");
    let pass = translate_without_errors(&source, &create_detail_options()).passes.remove(0);
    let list_notes = |details: Option<Details>| -> Vec<_> {
        details.unwrap().notes.into_iter().map(|note| (slice_utf16(&source, note.from, note.to), note.text)).collect()
    };
    assert!(list_notes(pass.hlsl_details).contains(&(
        "mod(f, 2.)".into(),
        "HLSL's `fmod` truncates and GLSL's `mod` floors, so a polyfill implements it.".into()
    )));
    assert!(list_notes(pass.wgsl_details).iter().any(|(source, text)| source == "o.xz" && text.contains("swizzle")));
}
