//! Emits WGSL expressions.

use super::{Printer, keywords};
use crate::backend::emit::{CLikeEmitter, Precedence};
use crate::ir::*;
use crate::source::Span;

impl Printer<'_> {
    pub(super) fn emit_type(&mut self, ty: Type) {
        keywords::write_type(self.module, ty, self.out.text_mut());
    }

    pub(super) fn is_pointer(&self, var: VarId) -> bool {
        self.module.get_direction(var) != Direction::In
    }

    pub(super) fn emit_wgsl_expression(&mut self, expr: ExprId) {
        let module = self.module;
        let Expr { kind, ty, span, .. } = module[expr];
        match kind {
            ExprKind::Var(var) => self.emit_variable(var),
            ExprKind::Step { op, target, .. } => {
                self.emit_primary_expression(target);
                self.write_str(if op == BinaryOp::Add { "++" } else { "--" });
            }
            ExprKind::Construct(args) => {
                self.emit_type(ty);
                self.emit_arguments(&module[args], span);
            }
            ExprKind::Call(function, args) => {
                let (args, params) = (&module[args], &module[function].params);
                self.emit_name(module[function].name);
                self.emit_list(['(', ')'], args, span, |printer, index| match module[args[index]].kind {
                    ExprKind::Var(var) if printer.is_pointer(params[index]) => {
                        let mapping = printer.out.begin_mapping(module[args[index]].span);
                        printer.write_str(if printer.is_pointer(var) { "" } else { "&" });
                        printer.emit_name(module[var].name);
                        printer.out.end_mapping(mapping);
                    }
                    _ => printer.emit_argument(args, index),
                });
            }
            ExprKind::Builtin(Builtin::Gather, _) => self.emit_gather(expr),
            ExprKind::Builtin(builtin, args) => self.emit_builtin_call(builtin, &module[args], ty, span),
            _ => self.emit_default_expression(expr),
        }
    }

    fn emit_variable(&mut self, var: VarId) {
        if self.is_pointer(var) {
            self.write_str("*");
        }
        self.emit_name(self.module[var].name);
    }

    fn emit_arguments(&mut self, args: &[ExprId], span: Span) {
        self.emit_list(['(', ')'], args, span, |printer, index| printer.emit_argument(args, index));
    }

    /// Emits `args[index]`, in parentheses if it could be misparsed.
    fn emit_argument(&mut self, args: &[ExprId], index: usize) {
        // WGSL would read `a < b, c > d` as a template, like `array<b, c>`.
        let may_open_template =
            matches!(self.get_precedence(args[index]), Precedence::Binary(op) if op == BinaryOp::Lt || op.is_logical());
        let may_close_template = |&later: &ExprId| matches!(self.get_precedence(later), Precedence::Binary(op) if matches!(op, BinaryOp::Gt | BinaryOp::Ge | BinaryOp::Shr) || op.is_logical());
        self.emit_parenthesized_if(may_open_template && args[index + 1..].iter().any(may_close_template), args[index]);
    }

    /// Emits `textureGather`. The component is the first argument, and is omitted for a depth texture.
    fn emit_gather(&mut self, expr: ExprId) {
        let Some(TextureOperation { ty, texture, sampler, position, layer, extra_args: rest, offset, .. }) =
            self.module.decode_texture_operation(expr)
        else {
            return;
        };
        let component = rest.first().copied().filter(|_| !ty.has_any_flag(TextureFlags::DEPTH));
        let args: Vec<_> = [component, Some(texture), sampler, position, layer, offset].into_iter().flatten().collect();
        self.write_str("textureGather");
        self.emit_arguments(&args, self.module[expr].span);
    }

    fn emit_builtin_call(&mut self, builtin: Builtin, args: &[ExprId], ty: Type, span: Span) {
        let module = self.module;
        self.uses_derivatives |= builtin.uses_derivatives();
        match (builtin.info().wgsl, builtin) {
            // `import_polyfills` has replaced all other built-ins that WGSL lacks.
            (TargetIntrinsic::Polyfill(name, reason), _) => {
                self.out.add_note(span, reason);
                let name = self.define_texel_fetch(name, module[args[0]].ty, ty);
                self.write_str(&name);
                self.emit_list(['(', ')'], args, span, |printer, index| printer.emit_mapped_expression(args[index]));
            }
            (TargetIntrinsic::Native(name), _) if builtin.is_atomic() || builtin == Builtin::ArrayLength => {
                self.write_str(name);
                self.emit_list(['(', ')'], args, span, |printer, index| {
                    printer.write_str(if index == 0 { "&" } else { "" });
                    printer.emit_argument(args, index);
                });
            }
            (
                TargetIntrinsic::Native(name),
                Builtin::TextureSize | Builtin::TextureLayers | Builtin::TextureLevels | Builtin::TextureSamples,
            ) if ty.scalar() == Some(Scalar::Int) => {
                self.emit_type(ty);
                self.write_str("(");
                self.write_str(name);
                self.emit_list(['(', ')'], args, span, |printer, index| printer.emit_mapped_expression(args[index]));
                self.write_str(")");
            }
            (TargetIntrinsic::Native(name), _) => {
                self.write_str(name);
                if name == "bitcast" {
                    self.write_str("<");
                    self.emit_type(ty);
                    self.write_str(">");
                }
                self.emit_arguments(args, span);
            }
        }
    }
}
