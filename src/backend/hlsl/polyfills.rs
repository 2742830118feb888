//! Selects the polyfills that HLSL imports, and defines those that need HLSL's own syntax.

use super::{Dialect, Printer, ShaderModel};
pub use crate::backend::emit::PolyfillRegistry as UsedPolyfills;
use crate::backend::polyfills::Polyfill;
use crate::ir::*;

const SINGLE_PRECISION_NOTE: &str = "HLSL's intrinsic computes in single precision, so a polyfill handles doubles.";

/// Returns the library polyfill that replaces a call to `builtin`, if it needs one.
pub fn select_polyfill(module: &Module, builtin: Builtin, args: &[ExprId], dialect: Dialect) -> Option<Polyfill> {
    use Builtin::*;
    let is_double = || module[args[0]].ty.is_double();
    let has_doubles = dialect.model() >= ShaderModel::Five;
    match builtin {
        Dot if has_doubles && is_double() => Some(Polyfill { name: "dot_of_doubles", reason: SINGLE_PRECISION_NOTE }),
        Mix if has_doubles && is_double() => Some(Polyfill { name: "lerp_of_doubles", reason: SINGLE_PRECISION_NOTE }),
        // The printer reports it.
        Mod if is_double() => None,
        Select if dialect.is_model_6() || module[args[2]].ty.is_scalar() => None,
        PackHalf | UnpackHalf | TextureSize => None,
        _ => Polyfill::from_intrinsic(builtin.info().hlsl),
    }
}

impl Printer<'_> {
    pub(super) fn get_or_allocate_name(&mut self, base_name: String) -> String {
        self.polyfills.get_or_allocate_name(self.module, &mut self.name_allocator, &base_name)
    }

    /// Defines a function unless it already exists, and returns its name. Functions with one `base_name` are overloads.
    pub(super) fn define_polyfill(&mut self, base_name: &str, result: &str, params: &str, body: &str) -> String {
        let name = self.get_or_allocate_name(base_name.into());
        self.polyfills.add_definition(match body.contains('\n') || body.len() > 50 {
            true => format!("{result} {name}({params}) {{\n    {body}\n}}\n"),
            false => format!("{result} {name}({params}) {{ {body} }}\n"),
        });
        name
    }

    /// Defines a built-in that wraps an HLSL intrinsic with a different signature, and returns its name.
    pub(super) fn define_intrinsic_wrapper(
        &mut self,
        base_name: &str,
        builtin: Builtin,
        operand: Type,
        result: Type,
    ) -> String {
        let (operand_type, result_type) = (self.format_type(operand), self.format_type(result));
        let body = match builtin {
            Builtin::PackHalf => "uint2 halves = f32tof16(x);\n    return halves.x | (halves.y << 16);",
            Builtin::UnpackHalf => "return f16tof32(uint2(x & 0xffffu, x >> 16));",
            _ => unreachable!("`import_polyfills` replaces {builtin:?}"),
        };
        self.define_polyfill(base_name, &result_type, &format!("{operand_type} x"), body)
    }

    /// Formats the macros and polyfills used so far, with a blank line after each group.
    pub(super) fn format_polyfills(&self) -> String {
        let mut text = self.format_macros();
        text.extend(self.polyfills.definitions.iter().map(String::as_str));
        text + if self.polyfills.definitions.is_empty() { "" } else { "\n" }
    }
}
