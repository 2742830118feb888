//! Macros that expand differently under FXC and DXC.

use crate::backend::hlsl::Printer;
use crate::ir::*;

pub const ZERO_DERIVATIVE_NOTE: &str = "GLSL leaves derivatives undefined in non-uniform control flow. With FXC they are zero here, so \
     sampling uses mip level 0.";

#[derive(Clone, Copy, PartialEq)]
pub struct Macro {
    name: &'static str,
    parameters: &'static str,
    for_dxc: &'static str,
    for_fxc: &'static str,
}

const fn define(name: &'static str, parameters: &'static str, for_dxc: &'static str, for_fxc: &'static str) -> Macro {
    Macro { name, parameters, for_dxc, for_fxc }
}

const LEVEL_ZERO: &str = "SampleLevel(state, uv, 0.0)";
const LEVEL_ZERO_WITH_OFFSET: &str = "SampleLevel(state, uv, 0.0, offset)";

impl Macro {
    /// DXC may fail to deduce a trip count that FXC finds.
    pub const UNROLL: Self = define("UnrollInFxc", "", "", "[unroll]");

    /// Returns the macro that replaces a sampling method, or that wraps a derivative's name and operand.
    pub fn for_operation(builtin: Builtin, has_offset: bool) -> Self {
        match (builtin, has_offset) {
            (Builtin::Sample, false) => define("SampleInLoop", "(state, uv)", "Sample(state, uv)", LEVEL_ZERO),
            (Builtin::Sample, true) => {
                define("SampleOffsetInLoop", "(state, uv, offset)", "Sample(state, uv, offset)", LEVEL_ZERO_WITH_OFFSET)
            }
            (Builtin::SampleBias, false) => {
                define("SampleBiasInLoop", "(state, uv, bias)", "SampleBias(state, uv, bias)", LEVEL_ZERO)
            }
            (Builtin::SampleBias, true) => define(
                "SampleBiasOffsetInLoop",
                "(state, uv, bias, offset)",
                "SampleBias(state, uv, bias, offset)",
                LEVEL_ZERO_WITH_OFFSET,
            ),
            (Builtin::SampleCompare, _) => define("SampleCmpInLoop", "", "SampleCmp", "SampleCmpLevelZero"),
            _ => define("DerivativeInLoop", "(derivative, value)", "derivative(value)", "((value) * 0.0)"),
        }
    }
}

impl Printer<'_> {
    /// Marks `definition` as used, and returns its allocated name.
    pub(in crate::backend::hlsl) fn use_macro(&mut self, definition: Macro) -> String {
        let name = self.get_or_allocate_name(definition.name.into());
        if !self.used_macros.iter().any(|(_, used)| *used == definition) {
            self.used_macros.push((name.clone(), definition));
        }
        name
    }

    /// Formats the used macros. The result ends with a blank line, unless it is empty.
    pub(in crate::backend::hlsl) fn format_macros(&self) -> String {
        if self.used_macros.is_empty() {
            return String::new();
        }
        let format_definitions = |select: fn(&Macro) -> &str| {
            String::from_iter(self.used_macros.iter().map(|(name, definition)| {
                format!("#define {name}{} {}", definition.parameters, select(definition)).trim_end().to_owned() + "\n"
            }))
        };
        format!(
            "// FXC takes no derivative, and so selects no mipmap level, in a loop where pixels diverge.\n\
             #ifdef __hlsl_dx_compiler\n{}#else\n{}#endif\n\n",
            format_definitions(|definition| definition.for_dxc),
            format_definitions(|definition| definition.for_fxc)
        )
    }
}
