//! Sends every Shadertoy fixture through every export and a compiler.
//!
//! Unity's and Unreal's HLSL goes to FXC and DXC. ReShade FX and Shadertoy JSON are read back by our own frontends.

use hlsl_compilers::Compiler;
use shaderglot::project::{Pass, Project};
use shaderglot::{ExportFile, Options, Target, translate, translate_project};

use crate::fixtures::{Fixture, compile_hlsl, load_fixtures};
use crate::{create_options, format_errors};

fn iter_blocks<'a>(shader: &'a str, keyword: &'a str) -> impl Iterator<Item = &'a str> {
    shader.split(keyword).skip(1).map(|rest| rest.split_once("ENDHLSL").unwrap().0)
}

fn compile_unity(shader: &str) -> Result<(), String> {
    let shared = iter_blocks(shader, "HLSLINCLUDE").next().unwrap();
    iter_blocks(shader, "HLSLPROGRAM").try_for_each(|program| {
        compile_hlsl(Compiler::fxc("ps_5_0").with_entry_point("frag"), &format!("{shared}{program}"))
    })
}

/// Wraps `code` in a function, and declares the inputs that its opening comment lists.
fn compile_unreal(code: &str) -> Result<(), String> {
    let inputs = code.lines().filter_map(|line| line.strip_prefix("//     ")?.split_once(": a "));
    let declare_input = |(name, description): (&str, &str)| match description.split([' ', ',', ':']).next() {
        Some("Texture") => {
            let member = code.lines().find(|line| line.contains("Texture") && line.ends_with(&format!(" {name};")));
            format!("{} SamplerState {name}Sampler;\n", member.unwrap())
        }
        Some(type_name) if type_name.starts_with("float") => format!("{type_name} {name};\n"),
        _ => String::new(),
    };
    let material = format!(
        "struct ViewState {{ float4 ViewSizeAndInvSize; float GameTime, DeltaTime; uint FrameNumber; }};
        cbuffer Frame {{ ViewState View; }};
        {}float3 CustomExpression0(float2 UV) {{\n{code}}}
        float4 main(float2 uv : TEXCOORD0) : SV_Target {{ return float4(CustomExpression0(uv), 1); }}",
        String::from_iter(inputs.map(declare_input))
    );
    compile_hlsl(Compiler::dxc("ps_6_0"), &material)
}

/// Compiles the primary file of an export.
pub fn compile_export(ExportFile { target, name, text, .. }: &ExportFile) -> Result<(), String> {
    match target {
        Target::Unity => compile_unity(text),
        Target::Unreal => compile_unreal(text),
        _ => {
            let project = Project { passes: vec![Pass::file(name, text)], ..Project::default() };
            let errors = format_errors(&translate_project(&project, &create_options(&[Target::Wgsl])));
            if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
        }
    }
}

/// `check` returns `None` for a fixture that it rejects with an error.
fn check_fixtures(check: impl Fn(&Project) -> Option<Result<(), String>>) {
    let fixtures = load_fixtures();
    let results = Vec::from_iter(fixtures.iter().filter_map(|Fixture { name, project }| Some((name, check(project)?))));
    assert!(results.len() > 30, "only {} fixtures were exported", results.len());
    let failures = results.into_iter().filter_map(|(name, result)| Some(format!("{name}: {}\n", result.err()?)));
    let failures = String::from_iter(failures);
    assert!(failures.is_empty(), "{failures}");
}

fn check_export(target: Target) {
    check_fixtures(|project| {
        let translation = translate_project(project, &create_options(&[target]));
        assert_ne!(translation.exports.is_empty(), format_errors(&translation).is_empty());
        translation.exports.first().map(compile_export)
    });
}

#[test]
fn fxc_accepts_unity() {
    check_export(Target::Unity);
}

#[test]
fn dxc_accepts_unreal() {
    check_export(Target::Unreal);
}

#[test]
fn the_reshade_frontend_accepts_reshade() {
    check_export(Target::Reshade);
}

#[test]
fn the_shadertoy_frontend_accepts_shadertoy_json() {
    check_fixtures(|project| {
        let errors = format_errors(&translate(&project.export_json(&Options::default()).ok()?, &create_options(&[])));
        Some(if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) })
    });
}
