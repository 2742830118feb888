//! Emits HLSL expressions.

use super::gradients::{self, Macro};
use super::{Printer, ShaderModel, keywords, model3};
use crate::backend::emit::{CLikeEmitter, Precedence};
use crate::ir::*;
use crate::source::Span;

/// ReShade parses the digits before the decimal point as an integer, which may overflow and is octal after a zero.
fn is_misparsed_by_reshade(spelling: &str) -> bool {
    let digits = spelling.bytes().take_while(u8::is_ascii_digit).count();
    digits > 18 || (digits > 1 && spelling.starts_with('0'))
}

impl Printer<'_> {
    pub(super) fn emit_type(&mut self, ty: Type) {
        keywords::write_type(self.module, ty, self.dialect, self.out.text_mut());
    }

    pub(super) fn format_type(&self, ty: Type) -> String {
        let mut text = String::new();
        keywords::write_type(self.module, ty, self.dialect, &mut text);
        text
    }

    pub(super) fn check_double_support(&mut self, span: Span) {
        if self.dialect.model() < ShaderModel::Five {
            self.report_unsupported(span, "doubles");
        }
    }

    fn is_emulated(&self, op: BinaryOp, ty: Type) -> bool {
        self.dialect.is_model_3() && model3::is_emulated(op, ty)
    }

    /// Returns the condition and both arms if `expr` is emitted with `?:`.
    fn as_ternary(&self, expr: ExprId) -> Option<[ExprId; 3]> {
        match self.module[expr].kind {
            ExprKind::Ternary(condition, then, otherwise) => Some([condition, then, otherwise]),
            ExprKind::Builtin(Builtin::Select, args) => {
                let &[otherwise, then, condition] = &self.module[args] else { return None };
                self.module[condition].ty.is_scalar().then_some([condition, then, otherwise])
            }
            _ => None,
        }
    }

    /// Whether a constructor is emitted as a cast: a zero value or a scalar splat.
    fn is_cast(&self, args: &[ExprId], ty: Type) -> bool {
        match args {
            [only] => ty.is_vector() && self.module[*only].ty.is_scalar(),
            _ => args.is_empty() && !self.needs_explicit_zero(ty),
        }
    }

    /// ReShade FX cannot cast a scalar to a matrix, so a zero matrix lists every component.
    fn needs_explicit_zero(&self, ty: Type) -> bool {
        ty.is_matrix() && self.dialect.is_reshade()
    }

    pub(super) fn get_hlsl_precedence(&self, expr: ExprId) -> Precedence {
        match self.module[expr].kind {
            ExprKind::Binary(BinaryOp::MatMul, ..) => Precedence::Primary,
            ExprKind::Binary(op, ..) if self.is_emulated(op, self.module[expr].ty) => Precedence::Primary,
            ExprKind::Construct(args) if self.is_cast(&self.module[args], self.module[expr].ty) => Precedence::Prefix,
            _ if self.as_ternary(expr).is_some() => Precedence::Lowest,
            _ => self.get_default_precedence(expr),
        }
    }

    pub(super) fn emit_hlsl_expression(&mut self, expr: ExprId) {
        let module = self.module;
        let Expr { kind, ty, span, .. } = module[expr];
        if ty.is_double() {
            self.check_double_support(span);
        }
        if let Some([condition, then, otherwise]) = self.as_ternary(expr) {
            self.emit_parenthesized_if(self.get_precedence(condition) == Precedence::Lowest, condition);
            self.emit_space_before(then, 1);
            self.write_str("? ");
            self.emit_parenthesized_if(self.get_precedence(then) == Precedence::Lowest, then);
            self.emit_space_before(otherwise, 0);
            self.write_str(": ");
            return self.emit_parenthesized_if(
                self.get_precedence(otherwise) == Precedence::Lowest && self.as_ternary(otherwise).is_none(),
                otherwise,
            );
        }
        match kind {
            ExprKind::Literal(Value::Int(i32::MIN), _) => self.write_str("int(0x80000000)"),
            ExprKind::Literal(Value::Double(number), _) if number.is_finite() => {
                self.out.write_display(format_args!("{number:?}L"))
            }
            ExprKind::Literal(value, _) if !value.is_finite() && self.dialect.is_model_3() => {
                self.report_unsupported(span, "a constant that is infinite or NaN")
            }
            ExprKind::Literal(value, _) if !value.is_finite() => self.write_str(&format!(
                "({:?} / 0.0)",
                if value.as_f64().is_nan() { 0.0 } else { value.as_f64().signum() }
            )),
            ExprKind::Literal(value, Some(spelling))
                if self.dialect.is_reshade() && is_misparsed_by_reshade(&module[spelling]) =>
            {
                self.out.write_literal(value, None)
            }
            ExprKind::Index(..) if self.as_raw_access(expr).is_some() => self.emit_raw_access(expr, None),
            ExprKind::Assign(None, lvalue, value) if self.as_raw_access(lvalue).is_some() => {
                self.emit_raw_access(lvalue, Some(value))
            }
            ExprKind::Literal(Value::Uint(number), _) if self.dialect.is_model_3() => self.out.write_display(number),
            ExprKind::Binary(op, left, right) if self.is_emulated(op, ty) => {
                self.emit_integer_operator(op, left, right, expr)
            }
            ExprKind::Binary(BinaryOp::MatMul, left, right) => {
                self.out.add_note(
                    span,
                    "HLSL's `*` is component-wise, so `mul` is used. HLSL rows hold GLSL columns, so the \
                     operands are swapped.",
                );
                self.write_str("mul");
                self.out.open_delimiter('(');
                self.emit_mapped_expression(right);
                self.emit_separator();
                self.emit_mapped_expression(left);
                self.out.close_delimiter(')');
            }
            ExprKind::Construct(args) => self.emit_constructor(&module[args], ty, span),
            ExprKind::Call(function, args) => {
                self.emit_name(module[function].name);
                self.emit_call_arguments(&module[args], span);
            }
            ExprKind::Builtin(builtin, args) if builtin.reads_texture() && self.dialect.has_combined_samplers() => {
                self.emit_combined_sampler_operation(expr, builtin, &module[args])
            }
            ExprKind::Builtin(builtin, _)
                if !builtin.is_atomic()
                    && let Some(operation) = module.decode_texture_operation(expr) =>
            {
                self.emit_texture_call(expr, &operation)
            }
            ExprKind::Builtin(builtin, args) if builtin.is_atomic() => {
                let (TargetIntrinsic::Native(name) | TargetIntrinsic::Polyfill(name, _)) = builtin.info().hlsl;
                self.emit_atomic(expr, name, &module[args])
            }
            // ReShade's own compiler accepts derivatives anywhere, and is the only one on APIs without FXC.
            ExprKind::Builtin(builtin, args)
                if self.gradients.zeroed_operations.contains(&expr) && !self.dialect.is_reshade() =>
            {
                self.out.add_note(span, gradients::ZERO_DERIVATIVE_NOTE);
                let (TargetIntrinsic::Native(derivative) | TargetIntrinsic::Polyfill(derivative, _)) =
                    builtin.info().hlsl;
                let name = self.use_macro(Macro::for_operation(builtin, false));
                self.write_str(&name);
                self.out.open_delimiter('(');
                self.write_str(derivative);
                self.emit_remaining_arguments(&module[args]);
            }
            ExprKind::Builtin(builtin, args) if self.try_emit_special_builtin(builtin, &module[args], ty, span) => {}
            ExprKind::Builtin(builtin, args) => self.emit_builtin(builtin, &module[args], ty, span),
            _ => self.emit_default_expression(expr),
        }
    }

    pub(super) fn emit_zero(&mut self, ty: Type) {
        match ty {
            Type::Scalar(Scalar::Double) => self.write_str("0.0L"),
            Type::UINT if self.dialect.is_model_3() => self.write_str("0"),
            Type::Scalar(scalar) => self.out.write_literal(Value::zero(scalar), None),
            _ if self.needs_explicit_zero(ty) => {
                self.emit_type(ty);
                self.write_str(&format!("({})", vec!["0.0"; ty.width().into()].join(", ")));
            }
            _ => {
                self.write_str("(");
                self.emit_type(ty);
                self.write_str(")0");
            }
        }
    }

    fn emit_constructor(&mut self, args: &[ExprId], ty: Type, span: Span) {
        match (args, ty) {
            ([], _) => self.emit_zero(ty),
            (_, Type::Array(_) | Type::Struct(_)) => {
                self.emit_list(['{', '}'], args, span, |printer, index| printer.emit_mapped_expression(args[index]))
            }
            ([only], _) if self.is_cast(args, ty) => {
                self.write_str("(");
                self.emit_type(ty);
                self.write_str(")");
                self.emit_parenthesized_if(
                    !matches!(self.get_precedence(*only), Precedence::Primary | Precedence::Prefix),
                    *only,
                );
            }
            _ => {
                self.emit_type(ty);
                self.emit_call_arguments(args, span);
            }
        }
    }

    pub(super) fn emit_call_arguments(&mut self, args: &[ExprId], span: Span) {
        self.emit_list(['(', ')'], args, span, |printer, index| {
            printer.emit_mapped_expression(args[index]);
            printer.emit_size_argument(args[index]);
        });
    }

    pub(super) fn emit_builtin(&mut self, builtin: Builtin, args: &[ExprId], ty: Type, span: Span) {
        let module = self.module;
        match (builtin.info().hlsl, builtin) {
            (_, Builtin::Select) if self.dialect.is_model_6() => {
                self.write_str("select");
                self.emit_call_arguments(&[args[2], args[1], args[0]], span);
            }
            (TargetIntrinsic::Polyfill(name, reason), _) => {
                self.out.add_note(span, reason);
                let name = self.define_intrinsic_wrapper(name, builtin, module[args[0]].ty, ty);
                self.write_str(&name);
                self.emit_list(['(', ')'], args, span, |printer, index| printer.emit_mapped_expression(args[index]));
            }
            (TargetIntrinsic::Native(name), Builtin::Sign) if ty.is_float() => {
                self.out.add_note(span, "HLSL's `sign` returns an integer, so the result is converted.");
                self.emit_type(ty);
                self.write_str("(");
                self.write_str(name);
                self.emit_call_arguments(args, span);
                self.write_str(")");
            }
            (TargetIntrinsic::Native(name), _) => {
                self.write_str(name);
                self.emit_call_arguments(args, span);
            }
        }
    }

    /// Emits `arg`, splatted to `ty` if it `broadcasts`: mixing scalars and vectors makes polyfill overloads ambiguous.
    pub(super) fn emit_polyfill_argument(&mut self, arg: ExprId, broadcasts: bool, ty: Type) {
        match broadcasts && self.module[arg].ty != ty {
            true => self.emit_constructor(&[arg], ty, Span::NONE),
            false => self.emit_mapped_expression(arg),
        }
    }
}
