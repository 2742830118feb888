//! Emits the bit and double built-ins whose HLSL intrinsics are missing or differ from the IR's semantics.

use super::{Printer, ShaderModel};
use crate::backend::emit::CLikeEmitter;
use crate::ir::*;
use crate::source::{Span, Stage};

impl Printer<'_> {
    /// Emits `builtin` if it needs more than a plain intrinsic call. Returns whether it was handled.
    pub(super) fn try_emit_special_builtin(&mut self, builtin: Builtin, args: &[ExprId], ty: Type, span: Span) -> bool {
        use Builtin::*;
        let (model, TargetIntrinsic::Native(name) | TargetIntrinsic::Polyfill(name, _)) =
            (self.dialect.model(), builtin.info().hlsl);
        let operand = args.first().map_or(Type::Void, |&first| self.module[first].ty);
        match builtin {
            // ReShade would compare the operands as floats.
            Min | Max if self.dialect.is_reshade() && ty.scalar() == Some(Scalar::Uint) => {
                let (type_name, body) =
                    (self.format_type(ty), format!("return a {} b ? a : b;", if builtin == Min { '<' } else { '>' }));
                let name = self.define_polyfill(
                    &format!("unsigned_{name}"),
                    &type_name,
                    &format!("{type_name} a, {type_name} b"),
                    &body,
                );
                self.write_str(&name);
                self.emit_list(['(', ')'], args, span, |printer, index| {
                    printer.emit_polyfill_argument(args[index], true, ty)
                });
            }
            Abs | Min | Max | Clamp | Select | Runtime => return false,
            // HLSL would accept doubles, but compute in single precision.
            _ if operand.is_double() => self.report_unsupported(span, &format!("`{}` of doubles", builtin.info().name)),
            CountBits | ReverseBits | LowestBit | HighestBit if model == ShaderModel::Three => {
                self.report_unsupported(span, "bit counting: it represents integers as floats");
            }
            // These intrinsics take and return unsigned integers, except `firstbithigh`, which depends on the sign.
            CountBits | ReverseBits | LowestBit | HighestBit if ty.scalar() == Some(Scalar::Int) => {
                self.write_str(&format!("asint({name}"));
                self.write_str(if builtin == HighestBit { "" } else { "(asuint" });
                self.emit_call_arguments(args, span);
                self.write_str(if builtin == HighestBit { ")" } else { "))" });
            }
            DFdxFine | DFdyFine if model < ShaderModel::Five => self.report_unsupported(span, "a fine derivative"),
            DFdxCoarse | DFdyCoarse if model < ShaderModel::Five => {
                self.write_str(&name[..3]);
                self.emit_call_arguments(args, span);
            }
            SharedFence | DeviceFence if model < ShaderModel::Five => self.report_unsupported(span, "a memory barrier"),
            // Only a compute shader has shared memory to order.
            DeviceFence if self.module.interface.stage != Stage::Compute => {
                self.write_str("DeviceMemoryBarrier()");
            }
            ArrayLength => {
                if let Some(buffer) = self.module.find_root_variable(args[0]) {
                    let name = self.get_length_function_name(buffer);
                    self.write_str(&format!("{name}()"));
                }
            }
            _ => return false,
        }
        true
    }
}
