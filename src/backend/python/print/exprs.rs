//! Expressions.

use super::Printer;
use crate::backend::python::stage::is_in_memory;
use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// Python's operator precedence levels.
pub const CONDITIONAL: u8 = 0;
const OR: u8 = 1;
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SIGN: u8 = 11;
pub const ATOM: u8 = 12;

/// Slightly below CPython's limit of 200.
const MAX_PARENTHESIS_DEPTH: u16 = 195;

/// The Python syntax of a binary operator.
pub enum Operator {
    Infix(&'static str, u8),
    Function(&'static str),
}

const INTEGER_DIVISION_NOTE: &str = "Python's `//` rounds toward negative infinity and GLSL's `/` truncates, so a function performs the \
 division.";

impl Printer<'_> {
    pub(super) fn get_operator(&self, op: BinaryOp, left: Type, varies: bool) -> Operator {
        let infix = |level| Operator::Infix(op.symbol(), level);
        match (op, left.scalar()) {
            (BinaryOp::Or, _) if !varies => Operator::Infix("or", OR),
            (BinaryOp::And, _) if !varies => Operator::Infix("and", OR + 1),
            (BinaryOp::Eq | BinaryOp::Ne, _) if !left.is_scalar_or_vector() => Operator::Function("same"),
            _ if op.is_comparison() => infix(COMPARISON),
            (BinaryOp::Or | BinaryOp::BitOr, _) => Operator::Infix("|", 5),
            (BinaryOp::BitXor, _) => infix(6),
            (BinaryOp::And | BinaryOp::BitAnd, _) => Operator::Infix("&", 7),
            (BinaryOp::Shl | BinaryOp::Shr, _) => infix(8),
            (BinaryOp::Add | BinaryOp::Sub, _) => infix(9),
            (BinaryOp::Div, Some(Scalar::Int)) => Operator::Function("idiv"),
            (BinaryOp::Div, Some(Scalar::Uint)) => Operator::Infix("//", 10),
            // Shadertoy's GLSL leaves the remainder of a negative number undefined.
            (BinaryOp::Rem, Some(scalar)) if self.has_stages && scalar != Scalar::Uint => Operator::Function("fmod"),
            (BinaryOp::MatMul, _) => Operator::Infix("@", 10),
            _ => infix(10),
        }
    }

    /// Returns whether `expr` is a select with a uniform condition, which is emitted as `a if c else b`.
    pub(super) fn is_conditional(&self, expr: ExprId) -> bool {
        matches!(self.module[expr].kind, ExprKind::Builtin(Builtin::Select, args)
            if !self.module[expr].has_any_trait(Traits::EFFECTS) && self.module[self.module[args][2]].ty == Type::BOOL && !self.varying.is_expr_varying(self.module[args][2]))
    }

    fn get_precedence(&self, expr: ExprId) -> u8 {
        match self.module[expr].kind {
            ExprKind::Literal(value, _) if value.as_f64().is_sign_negative() => SIGN,
            ExprKind::Unary(UnaryOp::Not, _) => {
                if self.is_uniform_not(expr) {
                    NOT
                } else {
                    ATOM
                }
            }
            ExprKind::Unary(..) => SIGN,
            ExprKind::Binary(op, left, _) => {
                match self.get_operator(op, self.module[left].ty, self.varying.is_expr_varying(expr)) {
                    Operator::Infix(_, level) => level,
                    Operator::Function(_) => ATOM,
                }
            }
            ExprKind::Builtin(Builtin::Runtime, args) => self.get_precedence(self.module[args][0]),
            _ if self.is_conditional(expr) => CONDITIONAL,
            _ => ATOM,
        }
    }

    fn is_uniform_not(&self, expr: ExprId) -> bool {
        self.module[expr].ty == Type::BOOL && !self.varying.is_expr_varying(expr)
    }

    /// Emits a statement's value, in parentheses if it is long, since Python breaks lines only inside them.
    pub(super) fn emit_full_expression(&mut self, expr: ExprId) {
        let is_long = self.get_precedence(expr) < SIGN && self.is_long(expr, self.out.column());
        self.emit_expression(expr, if is_long { ATOM } else { CONDITIONAL });
    }

    /// Returns whether `expr` spans several source lines, or would exceed the line width if it started at `column`.
    pub(super) fn is_long(&self, expr: ExprId, mut column: usize) -> bool {
        let module = self.module;
        module.any_subexpr(expr, &mut |inner| {
            column += match module[inner].kind {
                ExprKind::Literal(_, spelling) => spelling.map_or(3, |text| module[text].len() + 1),
                ExprKind::Var(var) => module[module[var].name].len(),
                ExprKind::Call(function, args) => module[module[function].name].len() + 2 * module[args].len(),
                ExprKind::Builtin(builtin, args) => builtin.info().name.len() + 2 * module[args].len(),
                ExprKind::Construct(args) => 4 + 2 * module[args].len(),
                _ => 3,
            };
            column > 100 || (inner != expr && module[inner].starts_line)
        })
    }

    /// Like `emit_full_expression`, but converts a native Python number to its shader type.
    pub(super) fn emit_typed_expression(&mut self, expr: ExprId) {
        if self.get_native_number(expr).is_some() {
            self.emit_conversion(self.module[expr].ty, expr)
        } else {
            self.emit_full_expression(expr)
        }
    }

    fn emit_conversion(&mut self, ty: Type, expr: ExprId) {
        self.out.write_str(&self.format_type(ty));
        self.out.open_delimiter('(');
        self.emit_expression(expr, CONDITIONAL);
        self.out.close_delimiter(')');
    }

    /// Emits an argument for the runtime, which treats native Python ints as signed.
    pub(super) fn emit_argument(&mut self, expr: ExprId) {
        match self.module[expr].ty {
            Type::UINT if self.get_native_number(expr).is_some() => self.emit_conversion(Type::UINT, expr),
            _ => self.emit_expression(expr, CONDITIONAL),
        }
    }

    /// Emits the value of a constant.
    pub(super) fn emit_constant_value(&mut self, expr: ExprId) {
        match self.module[expr] {
            Expr { kind: ExprKind::Construct(args), ty: ty @ Type::Array(_), span, .. } => {
                self.out.write_str(&self.format_type(ty).replacen("Array", "Table", 1));
                self.emit_constructor_arguments(ty, &self.module[args], span);
            }
            _ => self.emit_typed_expression(expr),
        }
    }

    /// Emits the `value` assigned to `var`, copying it if the two would alias and either may be mutated in place.
    pub(super) fn emit_assigned_value(&mut self, var: VarId, value: ExprId) {
        let is_global = self.module[var].storage == Storage::Global;
        let needs_copy = |source: VarId| {
            self.is_mutated_in_place[var.index()]
                || self.is_mutated_in_place[source.index()]
                || (is_global && self.module[source].storage != Storage::Const)
        };
        if self.aliases_variable(value, &needs_copy) {
            self.out.add_note(self.module[value].span, "Assignment in Python would alias this value, so it is copied.");
            self.emit_unary_call("copy", value);
        } else {
            self.emit_typed_expression(value);
        }
    }

    /// Returns whether `value` aliases all or part of a variable that satisfies `predicate`.
    fn aliases_variable(&self, value: ExprId, predicate: &dyn Fn(VarId) -> bool) -> bool {
        match self.module[value].kind {
            _ if self.module[value].ty.is_scalar() || self.module[value].ty.is_handle() => false,
            _ if is_in_memory(self.module, value) => false,
            ExprKind::Var(var) => predicate(var),
            ExprKind::Field(base, _) | ExprKind::Index(base, _) => self.aliases_variable(base, predicate),
            ExprKind::Builtin(Builtin::Select, args) if self.is_conditional(value) => {
                self.module[args][..2].iter().any(|&arm| self.aliases_variable(arm, predicate))
            }
            _ => false,
        }
    }

    /// Marks the operands of `expr` that Python would still reference while a call mutates them in place.
    fn mark_operands_to_copy(&mut self, expr: ExprId) {
        let (module, mut written) = (self.module, Vec::new());
        let mut operands = module.collect_operands(expr);
        if let ExprKind::Call(function, _) = module[expr].kind {
            written.extend(&module[function].effects.written_globals);
            module.for_each_store_target(expr, |output| operands.retain(|operand| *operand != output));
        }
        for &operand in operands.iter().rev() {
            if self.aliases_variable(operand, &|var| self.is_mutated_in_place[var.index()] && written.contains(&var)) {
                self.operands_to_copy.insert(operand);
            }
            if operand != operands[0] {
                module.for_each_written_var(operand, &mut |var| written.push(var));
            }
        }
    }

    fn emit_unary_call(&mut self, function: &str, argument: ExprId) {
        self.out.write_str(function);
        self.out.open_delimiter('(');
        self.emit_expression(argument, CONDITIONAL);
        self.out.close_delimiter(')');
    }

    pub(super) fn emit_zero_value(&mut self, ty: Type) {
        match ty {
            Type::BOOL => self.out.write_str("False"),
            _ => {
                self.out.write_str(&self.format_type(ty));
                self.out.write_str(match ty.scalar() {
                    Some(Scalar::Float) => "(0.0)",
                    Some(Scalar::Int | Scalar::Uint) => "(0)",
                    _ => "()",
                });
            }
        }
    }

    pub(super) fn emit_separator(&mut self, index: usize) {
        if index > 0 {
            self.out.write_char(',');
            self.emit_space(0);
        }
    }

    fn emit_space(&mut self, binding: u8) {
        if self.out.delimiter_depth() > 0 { self.out.write_soft_space(binding) } else { self.out.write_char(' ') }
    }

    /// Emits a space, or a line break if `next` starts a line in the source.
    fn emit_space_before(&mut self, next: ExprId, binding: u8) {
        match self.module[next].starts_line && self.out.delimiter_depth() > 0 {
            true => self.out.continue_line(self.module[next].span),
            false => self.emit_space(binding),
        }
    }

    /// Emits `expr`, in parentheses if its precedence is below `min_precedence`.
    pub(super) fn emit_expression(&mut self, expr: ExprId, min_precedence: u8) {
        if self.out.delimiter_depth() > MAX_PARENTHESIS_DEPTH {
            let message = "Parenthesis nesting exceeds Python's limit of 200 levels.";
            return self.errors.extend(self.errors.is_empty().then(|| {
                SourceDiagnostic::error(DiagnosticCode::TargetLimitExceeded, self.module[expr].span, message)
            }));
        }
        if !self.operands_to_copy.is_empty() && self.operands_to_copy.remove(&expr) {
            return self.emit_unary_call("copy", expr);
        }
        if self.module[expr].has_any_trait(Traits::EFFECTS) {
            self.mark_operands_to_copy(expr);
        }
        let needs_parentheses = self.get_precedence(expr) < min_precedence;
        if needs_parentheses {
            self.out.open_delimiter('(');
        }
        let entered = self.out.begin_mapping(self.module[expr].span);
        self.emit_unparenthesized(expr);
        self.out.end_mapping(entered);
        if needs_parentheses {
            self.out.close_delimiter(')');
        }
    }

    fn emit_unparenthesized(&mut self, expr: ExprId) {
        let module = self.module;
        let Expr { kind, ty, span, .. } = module[expr];
        match kind {
            _ if self.has_stages && is_in_memory(module, expr) => self.emit_memory_call("load", expr, &[]),
            ExprKind::Literal(value, spelling) => self.emit_literal(value, spelling),
            ExprKind::Var(var) => self.emit_var_name(var),
            ExprKind::Unary(UnaryOp::Not, operand) if self.is_uniform_not(expr) => {
                self.out.write_str("not ");
                self.emit_expression(operand, NOT);
            }
            ExprKind::Unary(UnaryOp::Not, operand) => self.emit_unary_call("not_", operand),
            ExprKind::Unary(op, operand) => {
                self.out.write_str(op.symbol());
                match self.get_native_number(operand) {
                    Some(number) if Self::apply_native_unary(op, number).is_none() => self.emit_conversion(ty, operand),
                    _ => self.emit_expression(operand, SIGN),
                }
            }
            ExprKind::Binary(op, left, right) => self.emit_binary(op, left, right, self.varying.is_expr_varying(expr)),
            ExprKind::Swizzle(base, swizzle) => {
                match module[base].kind {
                    ExprKind::Builtin(builtin, args) if builtin.reads_texture() && builtin != Builtin::TextureSize => {
                        self.emit_builtin(base, builtin, &module[args], Some(swizzle));
                    }
                    _ => self.emit_expression(base, ATOM),
                }
                self.emit_accessor(expr);
            }
            ExprKind::Field(base, _) | ExprKind::Index(base, _) => {
                self.emit_expression(base, ATOM);
                self.emit_accessor(expr);
            }
            ExprKind::Construct(args) if module[args].is_empty() => self.emit_zero_value(ty),
            ExprKind::Construct(args) if ty.is_scalar() && !module[module[args][0]].ty.is_scalar() => {
                self.out.write_str(&self.format_type(ty));
                self.emit_argument_list(&module[args], span, |printer, composite| {
                    printer.emit_expression(composite, ATOM);
                    printer.out.write_str(if module[composite].ty.is_matrix() { "[0].x" } else { ".x" });
                });
            }
            ExprKind::Construct(args) => {
                self.out.write_str(&self.format_type(ty));
                self.emit_constructor_arguments(ty, &module[args], span);
            }
            ExprKind::Builtin(builtin, args) => self.emit_builtin(expr, builtin, &module[args], None),
            ExprKind::Call(function, args) => self.emit_call(function, &module[args], span),
            ExprKind::Assign(..) | ExprKind::Step { .. } | ExprKind::Ternary(..) | ExprKind::Comma(..) => {
                unreachable!("hoisting leaves none of these in an expression")
            }
        }
    }

    /// Emits the suffix of a swizzle, field access or index expression.
    pub(super) fn emit_accessor(&mut self, expr: ExprId) {
        match self.module[expr].kind {
            ExprKind::Swizzle(_, swizzle) => {
                ['.'].into_iter().chain(swizzle.letters()).for_each(|it| self.out.write_char(it))
            }
            ExprKind::Index(_, index) => {
                self.out.open_delimiter('[');
                self.emit_expression(index, CONDITIONAL);
                self.out.close_delimiter(']');
            }
            _ => {
                self.out.write_char('.');
                self.out.write_str(&self.module.derive_temporary_name(expr));
            }
        }
    }

    pub(super) fn emit_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, varies: bool) {
        let ty = self.module[left].ty;
        match self.get_operator(op, ty, varies) {
            Operator::Function(name) => {
                if name == "idiv" {
                    self.out.add_note(self.module[left].span.to(self.module[right].span), INTEGER_DIVISION_NOTE);
                }
                self.out.write_str(if op == BinaryOp::Ne { "not_(" } else { "" });
                self.out.write_str(name);
                self.emit_argument_list(&[left, right], Span::NONE, Self::emit_argument);
                self.out.write_str(if op == BinaryOp::Ne { ")" } else { "" });
            }
            Operator::Infix(symbol, level) => {
                match self.get_native_number(right).and_then(|right| Some((self.get_native_number(left)?, right))) {
                    Some((a, b)) if level != COMPARISON && Self::apply_native_binary(op, a, b).is_none() => {
                        self.out.add_note(
                            self.module[left].span,
                            "Python would compute this in 64 bits, so one operand is converted to 32 bits.",
                        );
                        self.emit_conversion(ty, left);
                    }
                    // Python would read `a < b == c` as a chain.
                    _ => self.emit_expression(left, level + u8::from(level == COMPARISON)),
                }
                self.emit_space_before(right, level + 1);
                self.out.write_str(symbol);
                self.out.write_char(' ');
                self.emit_right_operand(op, ty, right, level + 1);
            }
        }
    }

    /// Emits the right operand of `op`. A shift count is taken modulo 32 and converted to the signedness of `left`,
    /// because NumPy would widen mixed operands to 64 bits.
    pub(super) fn emit_right_operand(&mut self, op: BinaryOp, left: Type, right: ExprId, min_precedence: u8) {
        let Expr { kind, ty, .. } = self.module[right];
        if !op.is_shift() || matches!(kind, ExprKind::Literal(count, _) if (0..32).contains(&count.as_i64())) {
            return self.emit_expression(right, min_precedence);
        }
        self.out.open_delimiter('(');
        match left.scalar().filter(|&scalar| Some(scalar) != ty.scalar()) {
            Some(scalar) => self.emit_conversion(ty.with_scalar(scalar), right),
            None => self.emit_expression(right, 7),
        }
        self.out.write_str(" & 31");
        self.out.close_delimiter(')');
    }

    /// Emits `args` in parentheses, preserving the source's line breaks.
    fn emit_argument_list(&mut self, args: &[ExprId], call_span: Span, mut emit_item: impl FnMut(&mut Self, ExprId)) {
        let has_hanging_indent =
            args.first().is_some_and(|&first| self.module[first].starts_line) && !call_span.is_none();
        self.out.open_delimiter('(');
        for (index, &arg) in args.iter().enumerate() {
            if index > 0 {
                self.out.write_char(',');
                self.emit_space_before(arg, 0);
            } else if has_hanging_indent {
                self.out.continue_line(self.module[arg].span);
            }
            if has_hanging_indent {
                self.out.begin_hanging_indent();
            }
            emit_item(self, arg);
            if has_hanging_indent {
                self.out.end_hanging_indent();
            }
        }
        if has_hanging_indent {
            self.out.start_closing_line(call_span);
        }
        self.out.close_delimiter(')');
    }

    fn emit_constructor_arguments(&mut self, ty: Type, args: &[ExprId], span: Span) {
        match ty {
            Type::Struct(_) => self.emit_argument_list(args, span, Self::emit_argument),
            // A float is rounded before it is widened.
            _ if ty.is_double() => self.emit_argument_list(args, span, Self::emit_typed_expression),
            _ => self.emit_argument_list(args, span, |printer, arg| printer.emit_expression(arg, CONDITIONAL)),
        }
    }

    fn emit_call(&mut self, function: FunctionId, args: &[ExprId], span: Span) {
        let module = self.module;
        let Function { name, params, .. } = &module[function];
        let input_args = params.iter().zip(args).filter(|(param, _)| module.get_direction(**param) != Direction::Out);
        let input_args: smallvec::SmallVec<_, 4> = input_args.map(|(_, &arg)| arg).collect();
        self.out.write_str(&module[*name]);
        self.emit_argument_list(&input_args, span, Self::emit_argument);
    }

    /// Emits a builtin call. `result_swizzle` is the swizzle that follows a texture read.
    fn emit_builtin(&mut self, expr: ExprId, builtin: Builtin, args: &[ExprId], result_swizzle: Option<Swizzle>) {
        let Expr { ty, span, .. } = self.module[expr];
        if let Some(lookup) =
            self.module.decode_texture_operation(expr).filter(|it| !it.ty.has_any_flag(TextureFlags::COMBINED))
        {
            return self.emit_texture_operation(&lookup);
        }
        match builtin {
            _ if builtin.is_atomic() || builtin == Builtin::ArrayLength => {
                return self.emit_memory_call(builtin.info().name, args[0], &args[1..]);
            }
            Builtin::Step if ty.is_double() => {
                self.out.write_str(&format!("{}(step", self.format_type(ty)));
                self.emit_argument_list(args, span, Self::emit_argument);
                return self.out.write_str(")");
            }
            Builtin::Runtime => return self.emit_unparenthesized(args[0]),
            Builtin::Select if self.is_conditional(expr) => return self.emit_conditional(args[2], args[1], args[0]),
            // GLSL's `mix` with bools evaluates its arguments in a different order from the parameters of `where`.
            Builtin::Select if self.module[expr].has_any_trait(Traits::EFFECTS) => {
                self.out.write_str("where");
                let mut keywords = ["otherwise=", "then=", "condition="].into_iter();
                return self.emit_argument_list(args, span, |printer, arg| {
                    printer.out.write_str(keywords.next().unwrap_or_default());
                    printer.emit_argument(arg);
                });
            }
            Builtin::Select => {
                self.out.write_str("where");
                return self.emit_argument_list(&[args[2], args[1], args[0]], Span::NONE, Self::emit_argument);
            }
            Builtin::Abs if self.get_native_number(args[0]).is_some() => {
                self.out.write_str("abs(");
                self.emit_conversion(ty, args[0]);
                return self.out.write_str(")");
            }
            _ => self.out.write_str(builtin.info().name),
        }
        let is_selected =
            |component: &u8| result_swizzle.is_some_and(|swizzle| swizzle.components().contains(component));
        let only: String =
            (0..4).filter(is_selected).map(|component| char::from(b"xyzw"[usize::from(component)])).collect();
        let trailing_argument = match builtin {
            Builtin::Project => format!(", {}", ty.width()),
            // Reading one component costs a quarter of reading four. Numba eliminates the unused ones itself.
            _ if (1..3).contains(&only.len()) && self.flavour != crate::options::PythonFlavour::Numba => {
                format!(", only=\"{only}\"")
            }
            _ => String::new(),
        };
        self.emit_argument_list(args, span, |printer, arg| {
            printer.emit_argument(arg);
            printer.out.write_str(if Some(&arg) == args.last() { &trailing_argument } else { "" });
        });
    }

    fn emit_conditional(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) {
        let arm = |printer: &mut Self, arm: ExprId, min_precedence| match printer.module[arm].ty {
            Type::UINT if printer.get_native_number(arm).is_some() => printer.emit_conversion(Type::UINT, arm),
            _ => printer.emit_expression(arm, min_precedence),
        };
        arm(self, then, OR);
        self.emit_space(1);
        self.out.write_str("if ");
        self.emit_expression(condition, OR);
        self.emit_space(0);
        self.out.write_str("else ");
        arm(self, otherwise, CONDITIONAL);
    }
}
