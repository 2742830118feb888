//! Mipmapped lookups and derivatives in loops. glslang takes the same branch of the macros as FXC.

use shaderglot::project::{Channel, Filter, Pass, PassKind, Project, Source};
use shaderglot::{translate, translate_project};

use crate::profiles::{assert_models_match_reference, create_shader, translate_to_hlsl};
use crate::*;
use ShaderModel::{Five, Four, Three};

/// `uv` advances two texels for each pixel, which selects level 1. `never` is false, but depends on the pixel.
fn create_source(declarations: &str, body: &str) -> String {
    create_shader(
        declarations,
        &format!("vec2 uv = f * .5 + .125; bool never = f.x < 0.; o = vec4(f * .01, 0, 0);\n{body}"),
    )
}

#[track_caller]
fn assert_level_is_selected(min_model: ShaderModel, declarations: &str, body: &str) {
    let source = create_source(declarations, body);
    let level_zero = format!("#define texture(s, uv) textureLod(s, uv, 0.)\n{source}");
    assert_ne!(profiles::render_reference(&source), profiles::render_reference(&level_zero), "the level must matter");
    assert_models_match_reference(min_model, &source);
}

#[test]
fn uniform_loops_of_any_form_select_a_level() {
    let blur = "vec4 blur(vec2 uv, int count) {
        vec4 sum = vec4(0);
        for (int i = 0; i < count; i++) { if (i == 1) continue; sum += texture(iChannel0, uv); uv = uv.yx; }
        return sum;
    }";
    assert_level_is_selected(Three, blur, "o += blur(uv, 3);");
    assert_level_is_selected(Four, blur, "o += blur(uv, int(iTime) + 1);");
    for body in [
        "for (int i = 0; i < 5000; i++) { if (float(i) > iTime) break; o += texture(iChannel0, uv); uv = uv.yx; }",
        "float t = iTime; while (t > 0.) { t--; o += texture(iChannel0, uv); uv = uv.yx; }",
        "for (float i; i++ < iTime;) { o += texture(iChannel0, uv); uv = uv.yx; }",
    ] {
        assert_level_is_selected(Four, "", body);
    }
}

#[test]
fn linear_coordinates_take_their_gradients_before_the_loop() {
    for body in [
        "for (int i = 0; i < int(f.y) / 99 + 3; i++) o += texture(iChannel0, uv + vec2(i, 0) * .25);",
        "while (o.w < 3. && !never) { vec2 p = vec2(.25 - f.y, f.x) / 2.; o += texture(iChannel0, mat2(0, 1, 1, 0) * p); }",
    ] {
        assert_level_is_selected(Three, "", body);
    }
    for body in [
        "if (!never) for (float i = 0.; i < iTime; i++) o += texture(iChannel0, uv * 2. + i, -1.);",
        "do { o += dFdy(uv.y * 3. + iTime) + fwidth(2. - uv.x) + 3.; } while (o.w < 9.);",
    ] {
        assert_models_match_reference(Three, &create_source("", body));
    }
}

#[test]
fn counted_loops_with_varying_jumps_are_predicated() {
    let sample = "o += texture(iChannel0, uv); uv = uv.yx;";
    for (min_model, body) in [
        (Three, format!("for (int i = 0; i < 9; i++) {{ if (never || o.w > 2.5) break; {sample} }}")),
        (Three, format!("for (int i = 0; o.w < 2.5 && i < 9; i++) {{ if (never || i == 1) continue; {sample} }}")),
        (
            Four,
            format!(
                "for (float i = 0.; i < iTime * 2.; i++) {{ {sample} if (o.w > 2.5) return; o.x += dFdx(uv.x); }} o *= 9.;"
            ),
        ),
        (
            Three,
            format!("for (int i = 0; i < 3; i++) {{ if (never) break; for (int j = 0; j < 2; j++) {{ {sample} }} }}"),
        ),
    ] {
        assert_level_is_selected(min_model, "", &body);
    }
    let search = "vec4 search(vec2 uv) {
        vec4 sum = vec4(0);
        for (int i = 0; i < 9; i++) { sum += texture(iChannel0, uv); if (sum.w > 2.5) return sum; uv = uv.yx; }
        return -sum;
    }";
    assert_level_is_selected(Three, search, "o += search(uv);");
}

#[test]
fn a_function_that_a_divergent_loop_calls_selects_a_level_elsewhere() {
    let functions = "vec4 read(vec2 uv); vec4 read_twice(vec2 uv) { return read(uv) + read(uv.yx); }
        vec4 read(vec2 uv) { vec4 texel = texture(iChannel0, uv); return texel; }";
    // Alpha is 1 at every level.
    assert_level_is_selected(Three, functions, "while (o.w < f.x) o.w += read_twice(uv * o.w).w; o += read_twice(uv);");
}

#[test]
fn fxc_accepts_derivatives_where_pixels_diverge() {
    for body in [
        "while (o.x < f.x) o += textureOffset(iChannel0, o.xy, ivec2(1)) + textureOffset(iChannel0, o.xy, ivec2(1), 1.);",
        "while (o.x < f.x) o += fwidth(o.y * f.x) + texture(iChannel0, o.xy, 1.);",
        "if (never) return; for (float i = 0.; i < iTime; i++) o += texture(iChannel0, o.xy);",
        "for (float i = 0.; i < iTime; i++) if (o.x < f.x) for (int j = 0; j < 3; j++) o += texture(iChannel0, o.xy);",
        "switch (int(f.x)) { case 0: for (int j = 0; j < 3; j++) o += texture(iChannel0, o.xy); }",
    ] {
        let text = translate_to_hlsl(&create_source("", body), &create_options(Five));
        check_declared_profile(&text);
        compile_or_panic(&Compiler::dxc("ps_6_0").with_arguments(["-spirv"]), &text);
    }
}

#[test]
fn model_3_rejects_a_mipmapped_lookup_in_a_uniform_loop_that_it_cannot_unroll() {
    let source = create_source("", "for (float i = 0.; i < iTime; i++) o += texture(iChannel0, o.xy);");
    let expected = "4 HLSL for shader model 3.0 cannot express a derivative or implicit-LOD sampling in a loop";
    std::assert_matches!(&format_errors(&translate(&source, &create_options(Three)))[..], [error] if error.starts_with(expected));

    let mut pass = Pass::new(PassKind::Image, source);
    pass.channels[0] = Some(Channel { filter: Filter::Linear, ..Channel::new(Source::Keyboard) });
    let translation = translate_project(&Project { passes: vec![pass], ..Default::default() }, &create_options(Three));
    assert_eq!(format_errors(&translation), [""; 0]);
    check_declared_profile(translation.passes[0].hlsl.as_ref().unwrap());
}
