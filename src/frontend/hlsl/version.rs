//! Infers which compiler and API an HLSL source is written for, from its preprocessed tokens.

use crate::frontend::dialect::Dialect;
use crate::frontend::preprocess::PreprocessedSource;
use crate::frontend::token::{Token, TokenKind};
use crate::ir::{BinaryOp, Names};
use crate::source::{HlslVersion, Language};

const HLSL_2021_INTRINSICS: [&str; 3] = ["select", "and", "or"];

/// Effect syntax and Direct3D 9 samplers, which DXC does not compile.
const FXC_IDENTIFIERS: [&str; 7] =
    ["technique", "technique10", "technique11", "sampler_state", "sampler2D", "tex2D", "tex2Dlod"];

const UNITY_PRAGMAS: [&str; 4] = ["kernel", "vertex", "fragment", "surface"];

/// Sets `dialect.has_vulkan_attributes`, and `dialect.hlsl_version` if it is unset and `input` decides it.
pub fn infer_hlsl_dialect(dialect: &mut Dialect, input: &PreprocessedSource, names: &Names) {
    if dialect.language == Language::Reshade {
        // ReShade has its own compiler, whose logical operators never short-circuit.
        dialect.hlsl_version = Some(HlslVersion::V2018);
        return;
    }
    let get_identifier = |token: &Token| match token.kind {
        TokenKind::Identifier(symbol) => names.resolve(symbol).unwrap_or_default(),
        _ => "",
    };
    let (mut has_template, mut has_fxc_syntax) = (false, false);
    let (mut called_intrinsics, mut declared_functions) = (Vec::new(), Vec::new());
    for [previous, token, next] in input.tokens.array_windows() {
        let identifier = get_identifier(token);
        dialect.has_vulkan_attributes |= identifier.starts_with("vk::");
        has_template |= get_identifier(previous) == "template" && token.kind == TokenKind::Operator(BinaryOp::Lt);
        has_fxc_syntax |= FXC_IDENTIFIERS.contains(&get_identifier(previous)) && !is_variable_use(token);
        if next.is_punctuator(b'(') && HLSL_2021_INTRINSICS.contains(&identifier) {
            let follows_type = !matches!(get_identifier(previous), "" | "return" | "else");
            let list = if follows_type { &mut declared_functions } else { &mut called_intrinsics };
            list.extend((!list.contains(&identifier)).then_some(identifier));
        }
    }
    let has_pragma =
        |name: &str| input.pragmas.iter().any(|pragma| pragma.identifiers.first().is_some_and(|it| it == name));
    let is_for_unity = UNITY_PRAGMAS.into_iter().any(has_pragma) && !has_pragma("use_dxc");
    let inferred = if has_template || called_intrinsics.iter().any(|name| !declared_functions.contains(name)) {
        Some(HlslVersion::V2021)
    } else {
        ((has_fxc_syntax || is_for_unity) && !dialect.has_vulkan_attributes).then_some(HlslVersion::Fxc)
    };
    dialect.hlsl_version = dialect.hlsl_version.or(inferred);
}

/// Whether an identifier before `next` names a variable, as in `Texture2D tex2D;`, and is not a keyword or intrinsic.
fn is_variable_use(next: &Token) -> bool {
    !(matches!(next.kind, TokenKind::Identifier(_)) || next.is_punctuator(b'(') || next.is_punctuator(b'{'))
}
