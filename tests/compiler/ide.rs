//! Hover, completion, and the probe's selection. Probed values are checked in `tests/browser`.

use shaderglot::project::PassKind;
use shaderglot::teach::{completions, describe};
use shaderglot::{Options, ProbeRequest, translate_project};

use crate::{create_options, create_project, load_shadertoy_fixtures};

const SOURCE: &str = "#define STEPS 8
struct Hit { float depth; };
float march(vec3 ray, out Hit hit) { float early = 1.; hit.depth = fract(ray.x); return early; }
void mainImage(out vec4 o, vec2 f) {
    Hit hit;
    for (int step = 0; step < STEPS; step++) { vec2 inner = f * 2.; o.rg += inner * march(f.xyy, hit); }
    float late = mod(iTime, 2.);
}";

fn find_offset(text: &str) -> u32 {
    SOURCE.find(text).unwrap() as u32
}

#[test]
fn hovering_a_name_gives_its_declaration() {
    let project = create_project(&[(PassKind::Image, SOURCE)]);
    let cases = [
        ("STEPS;", "const int STEPS = 8"),
        ("ray.x", "vec3 ray"),
        ("depth =", "float depth"),
        ("march(f", "float march(vec3 ray, out Hit hit)"),
        ("inner =", "vec2 inner"),
        ("xyy", "vec3 xyy"),
        ("iTime", "uniform float iTime"),
        ("Hit hit;", "struct Hit { float depth; }"),
        ("fract", "float fract(float)"),
    ];
    for (text, expected) in cases {
        assert_eq!(
            describe(&project, 0, find_offset(text) + 1).map(|description| description.text).as_deref(),
            Some(expected),
            "{text}"
        );
    }
    let spellings = describe(&project, 0, find_offset("fract")).unwrap().spellings.unwrap();
    assert_eq!([spellings.wgsl, spellings.hlsl, spellings.python], ["fract", "frac", "fract"]);
    assert_eq!(
        [describe(&project, 0, find_offset("for")), describe(&project, 7, 0), describe(&project, 0, u32::MAX)],
        [None, None, None]
    );
}

#[test]
fn completion_lists_the_symbols_in_scope_even_in_invalid_code() {
    let project = create_project(&[(PassKind::Image, &SOURCE.replace("o.rg +=", "o.rg += inn @"))]);
    let labels: Vec<_> =
        completions(&project, 0, find_offset("o.rg")).into_iter().map(|completion| completion.label).collect();
    let has = |name: &str| labels.iter().any(|label| label == name);
    assert!(
        ["inner", "step", "hit", "f", "STEPS", "march", "Hit", "smoothstep", "iResolution"].into_iter().all(has),
        "{labels:?}"
    );
    assert!(!["early", "late", "ray"].into_iter().any(has), "{labels:?}");
}

fn translate_probe(source: &str, from: u32, to: u32) -> Option<shaderglot::Probe> {
    let options = Options { probe: Some(ProbeRequest { tab: 0, from, to, heat: false }), ..crate::create_options(&[]) };
    translate_project(&create_project(&[(PassKind::Image, source)]), &options).probe
}

#[test]
fn the_probe_selects_the_smallest_enclosing_expression() {
    let cases = [
        ("f * 2", "f * 2.", "vec2"),
        ("o.rg", "o.rg += inner * march(f.xyy, hit)", "vec2"),
        ("late", "float late = mod(iTime, 2.);", "float"),
    ];
    for (selected, expected, type_name) in cases {
        let probe =
            translate_probe(SOURCE, find_offset(selected), find_offset(selected) + selected.len() as u32).unwrap();
        assert_eq!((&SOURCE[probe.from as usize..probe.to as usize], probe.type_name.as_str()), (expected, type_name));
    }
    assert!(translate_probe(SOURCE, find_offset("struct"), find_offset("struct") + 3).is_none());
    assert!(translate_project(&create_project(&[(PassKind::Image, SOURCE)]), &create_options(&[])).probe.is_none());
}

#[test]
fn a_probe_anywhere_gives_valid_wgsl() {
    let mut probe_count = 0;
    for (name, source) in
        load_shadertoy_fixtures().into_iter().filter(|(_, source)| source.len() < 1000 && source.is_ascii())
    {
        for probe in
            (0..source.len() as u32).step_by(7).filter_map(|offset| translate_probe(&source, offset, offset + 1))
        {
            crate::compilers::check_wgsl(&name, &probe.pass.wgsl.unwrap());
            probe_count += 1;
        }
    }
    assert!(probe_count > 500);
}
