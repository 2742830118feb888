//! Emits reads of combined textures and samplers, as the `tex2D` family of shader model 3 and ReShade FX.

use super::{Dialect, Printer};
use crate::backend::emit::CLikeEmitter;
use crate::ir::*;
use crate::source::Span;

/// Whether the last of `args` is a texel offset.
fn has_offset(module: &Module, builtin: Builtin, args: &[ExprId]) -> bool {
    !matches!(builtin, Builtin::Fetch | Builtin::TextureSize)
        && args.last().is_some_and(|&it| module[it].ty.is_integer())
}

/// Whether each texture needs a size uniform, because shader model 3 cannot query texture sizes.
pub fn needs_texture_sizes(module: &Module, dialect: Dialect) -> bool {
    let needs_size = |expr: &Expr| matches!(expr.kind, ExprKind::Builtin(Builtin::Fetch | Builtin::TextureSize, _));
    dialect.is_model_3() && module.exprs.iter().any(needs_size)
}

impl Printer<'_> {
    pub(super) fn report_unsupported(&mut self, span: Span, construct: &str) {
        self.first_error.get_or_insert_with(|| self.dialect.unsupported_error(span, construct));
    }

    /// Returns the name of the `float3` that holds the size of `var`, if `var` is a texture that needs one.
    pub(super) fn get_size_name(&mut self, var: VarId) -> Option<String> {
        let Var { name, ty, .. } = self.module[var];
        (self.dialect.is_model_3() && self.needs_texture_sizes && ty.is_handle())
            .then(|| self.get_or_allocate_name(format!("{}_size", &self.module[name])))
    }

    /// If `arg` is a texture that needs a size, emits a comma and that size.
    pub(super) fn emit_size_argument(&mut self, arg: ExprId) {
        if self.dialect.is_model_3()
            && let Some(name) = self.module.find_root_variable(arg).and_then(|var| self.get_size_name(var))
        {
            self.emit_separator();
            self.write_str(&name);
        }
    }

    /// Emits each of `args` after a comma, then the closing parenthesis.
    pub(super) fn emit_remaining_arguments(&mut self, args: &[ExprId]) {
        for &arg in args {
            self.write_str(",");
            self.emit_space_before(arg, 0);
            self.emit_mapped_expression(arg);
        }
        self.out.close_delimiter(')');
    }

    pub(super) fn emit_combined_sampler_operation(&mut self, expr: ExprId, builtin: Builtin, args: &[ExprId]) {
        let is_in_loop = self.gradients.zeroed_operations.contains(&expr);
        let (module, Expr { span, ty, .. }) = (self.module, self.module[expr]);
        let Some(dimension) = module[args[0]].ty.as_combined_sampler() else { return };
        let (sampler, is_reshade) = (self.format_type(module[args[0]].ty), self.dialect.is_reshade());
        let (tex, width) = (sampler.replace("sampler", "tex"), dimension.coordinate_count());
        let (args, offset) = args.split_at(args.len() - usize::from(has_offset(module, builtin, args)));
        if !offset.is_empty() && !is_reshade {
            self.report_unsupported(span, "sampling with a texel offset");
        }
        let function = match builtin {
            _ if is_in_loop => return self.emit_sample_with_level(&format!("{tex}lod"), &args[..2], offset),
            Builtin::SampleLod => return self.emit_sample_with_level(&format!("{tex}lod"), args, offset),
            Builtin::SampleBias if !is_reshade => {
                return self.emit_sample_with_level(&format!("{tex}bias"), args, offset);
            }
            Builtin::SampleBias if offset.is_empty() => {
                let body = format!("return {tex}grad(source, at, ddx(at) * exp2(bias), ddy(at) * exp2(bias));");
                self.define_polyfill(
                    "sample_with_bias",
                    "float4",
                    &format!("{sampler} source, float{width} at, float bias"),
                    &body,
                )
            }
            Builtin::SampleBias => return self.report_unsupported(span, "sampling with both a bias and an offset"),
            Builtin::SampleGrad => format!("{tex}grad"),
            Builtin::Fetch if is_reshade => format!("{tex}fetch"),
            Builtin::TextureSize if is_reshade => format!("{tex}size"),
            Builtin::Fetch | Builtin::TextureSize => {
                self.out.add_note(span, "Shader model 3 has no texture size query, so a uniform supplies the size.");
                let name = self.define_size_based_polyfill(builtin, &sampler, width, ty);
                self.write_str(&name);
                return self.emit_call_arguments(args, span);
            }
            _ => tex,
        };
        self.write_str(&function);
        self.out.open_delimiter('(');
        self.emit_mapped_expression(args[0]);
        self.emit_remaining_arguments(&[&args[1..], offset].concat());
    }

    /// Emits `tex2Dlod(s, float4(uv, 0.0, level))`. The level is zero if `args` has none.
    fn emit_sample_with_level(&mut self, function: &str, args: &[ExprId], offset: &[ExprId]) {
        self.write_str(function);
        self.out.open_delimiter('(');
        self.emit_mapped_expression(args[0]);
        self.emit_separator();
        self.write_str("float4");
        self.out.open_delimiter('(');
        self.emit_mapped_expression(args[1]);
        self.write_str(if self.module[args[1]].ty.width() == 2 { ", 0.0" } else { "" });
        self.write_str(if args.len() == 2 { ", 0.0" } else { "" });
        self.emit_remaining_arguments(&args[2..]);
        self.emit_remaining_arguments(offset);
    }

    fn define_size_based_polyfill(&mut self, builtin: Builtin, sampler: &str, width: u8, result: Type) -> String {
        let swizzle = |width: u8| &"xyz"[..width.into()];
        let extent = |width| format!("max(floor(size.{} * exp2(-float(level))), 1.0)", swizzle(width));
        let (result_text, leading_params) = (self.format_type(result), format!("{sampler} source, float3 size"));
        if builtin == Builtin::TextureSize {
            let body = format!("return {};", extent(result.width()));
            return self.define_polyfill("textureSize", &result_text, &format!("{leading_params}, int level"), &body);
        }
        let body = format!(
            "float{width} middle = (at + 0.5) / {};
    float4 texel = {}lod(source, float4(middle, {}level));
    return all(abs(middle - 0.5) < 0.5) ? texel : (float4)0;",
            extent(width),
            sampler.replace("sampler", "tex"),
            if width == 2 { "0.0, " } else { "" }
        );
        self.define_polyfill("texelFetch", &result_text, &format!("{leading_params}, int{width} at, int level"), &body)
    }
}
