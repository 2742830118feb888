//! Statements, and the runtime calls that enter and exit regions.

use smallvec::SmallVec;

use super::Printer;
use super::exprs::{CONDITIONAL, Operator};
use super::numbers::INT_LIMIT;
use crate::backend::python::NESTING_LIMIT_MESSAGE;
use crate::backend::python::plan::{BranchArm, LoopPlan, Region, Step};
use crate::backend::python::stage::is_in_memory;
use crate::ir::analysis::counted_loops::CountedLoop;
use crate::ir::*;
use crate::options::PythonFlavour;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// CPython's limits.
const MAX_LOOP_DEPTH: usize = 20;
const MAX_BLOCK_DEPTH: usize = 98;

/// An argument that precedes the variables in a region call.
#[derive(Clone, Copy)]
pub enum LeadingArgument {
    Value(ExprId),
    Zero(Type),
    True,
}

impl Printer<'_> {
    pub(super) fn emit_steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Statement(stmt) => self.emit_simple_statement(stmt),
                Step::IfChain(arms, span) => self.emit_if_chain(arms, *span),
                Step::Loop(loop_plan, span) => self.emit_loop(loop_plan, *span),
                Step::Exit { jump, condition, results, span } => {
                    self.emit_divergent_exit(jump, *condition, results, *span)
                }
                Step::Narrow(vars) => {
                    let call = self.get_generated_name("call", 0);
                    self.emit_rebinding(vars, &format!("{call}.narrow"), vars);
                }
            }
        }
    }

    /// Starts the output line for the code at `span`.
    fn begin_statement(&mut self, span: Span) -> Option<usize> {
        self.out.write_comments_before(span.start);
        self.out.start_line();
        self.out.begin_mapping(span)
    }

    fn end_statement(&mut self, entered: Option<usize>, span: Span) {
        self.out.end_mapping(entered);
        self.out.end_line_at(span.end);
    }

    fn emit_simple_statement(&mut self, stmt: &Stmt) {
        if let StmtKind::Return(value) = stmt.kind {
            return self.emit_return(value, stmt.span, false);
        }
        let entered = self.begin_statement(stmt.span);
        match stmt.kind {
            StmtKind::Declare(var, value) => {
                self.emit_var_name(var);
                value.into_iter().for_each(|value| self.emit_output_targets(value, 1));
                self.out.write_str(" = ");
                match value {
                    Some(value) if self.module[var].storage == Storage::Const && !self.is_array(value) => {
                        self.emit_constant_value(value)
                    }
                    Some(value) => self.emit_assigned_value(var, value),
                    None => self.emit_zero_value(self.module[var].ty),
                }
            }
            StmtKind::Expr(expr) => self.emit_expression_statement(expr),
            StmtKind::Break => self.out.write_str("break"),
            _ => self.out.write_str("continue"),
        }
        self.end_statement(entered, stmt.span);
    }

    fn is_array(&self, expr: ExprId) -> bool {
        matches!(self.module[expr].ty, Type::Array(_))
    }

    /// Emits the `out` arguments of `call` as assignment targets, after the `target_count` already emitted.
    fn emit_output_targets(&mut self, call: ExprId, mut target_count: usize) {
        if !matches!(self.module[call].kind, ExprKind::Call(..)) {
            return;
        }
        self.module.for_each_store_target(call, |output| {
            self.emit_separator(target_count);
            self.emit_expression(output, CONDITIONAL);
            target_count += 1;
        });
    }

    fn emit_expression_statement(&mut self, expr: ExprId) {
        let module = self.module;
        let (op, target, value) = match module[expr].kind {
            ExprKind::Assign(_, lvalue, value) if is_in_memory(module, lvalue) => {
                return self.emit_memory_call("store", lvalue, &[value]);
            }
            ExprKind::Assign(op, target, value) => (op, target, Some(value)),
            ExprKind::Step { op, target, .. } => (Some(op), target, None),
            ExprKind::Call(function, _) if module[function].effects.has_outputs => {
                let has_result = module[function].result != Type::Void;
                self.out.write_str(if has_result { "_" } else { "" });
                self.emit_output_targets(expr, has_result.into());
                self.out.write_str(" = ");
                return self.emit_full_expression(expr);
            }
            _ => return self.emit_full_expression(expr),
        };
        self.emit_expression(target, CONDITIONAL);
        let (Some(op), ty) = (op, module[target].ty) else {
            let value = value.expect("only a step has no value");
            self.emit_output_targets(value, 1);
            self.out.write_str(" = ");
            return match module[target].kind {
                ExprKind::Var(var) => self.emit_assigned_value(var, value),
                _ if module[value].ty == Type::UINT => self.emit_typed_expression(value),
                _ => self.emit_full_expression(value),
            };
        };
        let is_array = ty.is_scalar() && self.flavour == PythonFlavour::Numpy && self.varying.is_expr_varying(target);
        if is_array {
            self.out.add_note(
                module[expr].span,
                "NumPy would modify a possibly aliased array in place, so a new array is created.",
            );
        }
        let one = if ty.is_float() { "1.0" } else { "1" };
        match (self.get_operator(op, ty, true), value) {
            (Operator::Infix(symbol, _), Some(value)) if !is_array => {
                self.out.write_str(&format!(" {symbol}= "));
                if op.is_shift() {
                    self.emit_right_operand(op, ty, value, CONDITIONAL)
                } else {
                    self.emit_full_expression(value)
                }
            }
            (_, Some(value)) => {
                self.out.write_str(" = ");
                let is_long = self.is_long(expr, self.out.column());
                is_long.then(|| self.out.open_delimiter('('));
                self.emit_binary(op, target, value, true);
                is_long.then(|| self.out.close_delimiter(')'));
            }
            (_, None) if is_array => {
                self.out.write_str(" = ");
                self.emit_expression(target, CONDITIONAL);
                self.out.write_str(&format!(" {} {one}", op.symbol()));
            }
            (_, None) => self.out.write_str(&format!(" {}= {one}", op.symbol())),
        }
    }

    fn emit_values(&mut self, leading_args: &[LeadingArgument], vars: &[VarId]) {
        for (index, leading_arg) in leading_args.iter().enumerate() {
            self.emit_separator(index);
            match *leading_arg {
                LeadingArgument::Value(value) => self.emit_argument(value),
                LeadingArgument::Zero(ty) => self.emit_zero_value(ty),
                LeadingArgument::True => self.out.write_str("True"),
            }
        }
        for (index, &var) in vars.iter().enumerate() {
            self.emit_separator(leading_args.len() + index);
            self.emit_var_name(var);
        }
    }

    fn emit_region_call(&mut self, callee: &str, leading_args: &[LeadingArgument], vars: &[VarId]) {
        self.out.write_str(callee);
        self.out.open_delimiter('(');
        self.emit_values(leading_args, vars);
        self.out.close_delimiter(')');
    }

    pub(super) fn emit_region_line(&mut self, callee: &str, leading_args: &[LeadingArgument], vars: &[VarId]) {
        self.out.start_line();
        self.emit_region_call(callee, leading_args, vars);
        self.out.end_line();
    }

    /// Emits the line `targets = callee(vars)`.
    fn emit_rebinding(&mut self, targets: &[VarId], callee: &str, vars: &[VarId]) {
        self.out.start_line();
        if targets.len() > 10 {
            self.emit_region_call("", &[], targets);
        } else {
            self.emit_values(&[], targets);
        }
        self.out.write_str(if targets.is_empty() { "" } else { " = " });
        self.emit_region_call(callee, &[], vars);
        self.out.end_line();
    }

    /// Emits a return that all active pixels take. With `is_implicit`, the source has no `return` statement.
    pub(super) fn emit_return(&mut self, value: Option<ExprId>, span: Span, is_implicit: bool) {
        let result = self.module[self.function].result;
        let leading_arg =
            value.map(LeadingArgument::Value).or((result != Type::Void).then_some(LeadingArgument::Zero(result)));
        let outputs: Vec<_> = self.get_output_params().collect();
        let has_values = leading_arg.is_some() || !outputs.is_empty();
        let entered = self.begin_statement(span);
        let Some(Region { results, restored: kept, .. }) = &self.call else {
            self.out.write_str(if has_values { "return " } else { "return" });
            match value.filter(|_| outputs.is_empty() && result != Type::UINT) {
                Some(value) => self.emit_full_expression(value),
                None => self.emit_values(leading_arg.as_slice(), &outputs),
            }
            return self.end_statement(entered, span);
        };
        let (arguments, targets) = ([&outputs[..], results].concat(), [&outputs[..], results, kept].concat());
        let callee = format!("{}.end", self.get_generated_name("call", 0));
        let is_direct = has_values && targets.len() == outputs.len();
        let result_name =
            if leading_arg.is_some() && !is_direct { self.get_generated_name("result", 0) } else { String::new() };
        let emit_with_result = |printer: &mut Self, vars: &[VarId]| {
            printer.out.write_str(&result_name);
            printer.out.write_str(if result_name.is_empty() || vars.is_empty() { "" } else { ", " });
            printer.emit_values(&[], vars);
        };
        if is_direct {
            self.out.write_str("return ");
        } else if !targets.is_empty() {
            emit_with_result(self, &targets);
            self.out.write_str(" = ");
        }
        self.emit_region_call(&callee, leading_arg.as_slice(), &arguments);
        self.end_statement(entered, span);
        if !is_direct && (has_values || !is_implicit) {
            self.out.start_line();
            self.out.write_str(if has_values { "return " } else { "return" });
            emit_with_result(self, &outputs);
            self.out.end_line();
        }
    }

    fn emit_divergent_exit(&mut self, jump: &Stmt, condition: Option<ExprId>, results: &[VarId], span: Span) {
        let callee = match jump.kind {
            StmtKind::Break => format!("{}.break_if", self.get_generated_name("loop", self.loop_region_depth)),
            _ => format!("{}.return_if", self.get_generated_name("call", 0)),
        };
        self.out.add_note(
            jump.span,
            "Only some pixels exit here. Their results are recorded, and the other pixels continue.",
        );
        let mut leading_args =
            SmallVec::<LeadingArgument, 2>::from([condition.map_or(LeadingArgument::True, LeadingArgument::Value)]);
        leading_args.extend(jump.exprs().map(LeadingArgument::Value));
        let entered = self.begin_statement(span);
        self.emit_region_call(&callee, &leading_args, results);
        self.end_statement(entered, span);
    }

    /// Emits the colon that ends a header, then the indented block.
    fn emit_block(&mut self, source: &Block, header: Span, emit_body: impl FnOnce(&mut Self)) {
        self.out.write_char(':');
        let first = source.stmts.first().map_or(u32::MAX, |stmt| stmt.span.start);
        self.out.end_line_at(if source.span.is_none() || source.span.start >= first {
            header.end + 1
        } else {
            source.span.start + 1
        });
        self.block_depth += 1;
        if self.block_depth == MAX_BLOCK_DEPTH {
            self.errors.push(SourceDiagnostic::error(
                DiagnosticCode::TargetLimitExceeded,
                header,
                NESTING_LIMIT_MESSAGE,
            ));
        }
        self.out.indent();
        if self.block_depth < MAX_BLOCK_DEPTH {
            emit_body(self);
        }
        self.out.write_comments_before(source.span.end);
        self.out.dedent();
        self.block_depth -= 1;
    }

    fn emit_steps_or_pass(&mut self, steps: &[Step]) {
        if steps.is_empty() { self.out.write_line("pass") } else { self.emit_steps(steps) }
    }

    fn emit_if_chain(&mut self, arms: &[BranchArm], span: Span) {
        let is_region = arms[0].region.is_some();
        self.branch_region_depth += usize::from(is_region);
        let name = if is_region { self.get_generated_name("branch", self.branch_region_depth) } else { String::new() };
        let mut entered = None;
        for (index, BranchArm { condition, block, steps, region }) in arms.iter().enumerate() {
            let header = condition.map_or(Span::NONE, |condition| self.module[condition].span);
            if index == 0 {
                entered = self.begin_statement(span);
            } else {
                self.out.write_comments_before(header.start);
                self.out.start_line();
            }
            let Some(Region { results, restored: kept, carried }) = region else {
                self.out.write_str(if index == 0 {
                    "if "
                } else if condition.is_some() {
                    "elif "
                } else {
                    "else"
                });
                condition.iter().for_each(|&condition| self.emit_full_expression(condition));
                self.emit_block(block, header, |printer| printer.emit_steps_or_pass(steps));
                continue;
            };
            self.out.add_note(
                header,
                "This condition varies per pixel, so a `Branch` runs the block only for the pixels where it is true.",
            );
            let opener = match (index, condition) {
                (0, _) => format!("if {name} := Branch"),
                (_, Some(_)) => format!("if {name} := {name}.else_if"),
                (_, None) => format!("if {name} := {name}.else_"),
            };
            let before = [&results[..], kept].concat();
            self.emit_region_call(&opener, condition.map(LeadingArgument::Value).as_slice(), &before);
            self.emit_block(block, header, |printer| {
                if !carried.is_empty() {
                    printer.emit_rebinding(carried, &format!("{name}.narrow"), carried);
                }
                printer.emit_steps(steps);
                printer.emit_rebinding(&before, &format!("{name}.end"), results);
            });
        }
        self.out.end_mapping(entered);
        self.branch_region_depth -= usize::from(is_region);
    }

    fn emit_loop(&mut self, loop_plan: &LoopPlan, span: Span) {
        let LoopPlan { source, counted, init, steps, region } = loop_plan;
        let is_kernel = self.flavour == PythonFlavour::Numba;
        self.out.write_comments_before(span.start);
        self.emit_steps(init);
        self.loop_depth += 1;
        if self.loop_depth == MAX_LOOP_DEPTH + 1 {
            self.errors.push(SourceDiagnostic::error(
                DiagnosticCode::TargetLimitExceeded,
                span,
                "Loop nesting exceeds Python's limit of 20 levels.",
            ));
        }
        self.loop_region_depth += usize::from(region.is_some());
        let name =
            if region.is_some() { self.get_generated_name("loop", self.loop_region_depth) } else { String::new() };
        let header = source.condition.map_or(Span::NONE, |condition| self.module[condition].span);
        if let Some(Region { restored: kept, carried, .. }) = region {
            let note = match is_kernel {
                true => "A `Loop` traces its body once and becomes a loop in the kernel.",
                false => {
                    "Pixels exit this loop in different iterations, so a `Loop` deactivates them and merges their results."
                }
            };
            self.out.add_note(header, note);
            self.emit_region_line(&format!("{name} = Loop"), &[], kept);
            if is_kernel && !carried.is_empty() {
                self.emit_rebinding(carried, &format!("{name}.enter"), carried);
            }
        }
        let entered = self.begin_statement(span);
        match (counted, region, source.condition) {
            (Some(counted), ..) => self.emit_range_header(counted, &name),
            (_, Some(region), condition) => {
                let results = if condition.is_some() { &region.results[..] } else { &[] };
                self.emit_region_call(
                    &format!("while {name}.test_condition"),
                    condition.map(LeadingArgument::Value).as_slice(),
                    results,
                );
            }
            (_, None, Some(condition)) => {
                self.out.write_str("while ");
                self.emit_full_expression(condition);
            }
            (_, None, None) => self.out.write_str("while True"),
        }
        self.emit_block(&source.body, header, |printer| {
            printer.emit_steps_or_pass(steps);
            if let Some(Region { carried, .. }) = region.as_ref().filter(|region| !region.carried.is_empty()) {
                let (targets, verb) = if is_kernel { (&[][..], "carry") } else { (&carried[..], "narrow") };
                printer.emit_rebinding(targets, &format!("{name}.{verb}"), carried);
            }
        });
        self.out.end_mapping(entered);
        if let Some(Region { results, restored: kept, .. }) = region {
            self.emit_rebinding(&[&results[..], kept].concat(), &format!("{name}.end"), results);
        }
        self.loop_region_depth -= usize::from(region.is_some());
        self.loop_depth -= 1;
    }

    fn emit_range_header(&mut self, counted: &CountedLoop, region: &str) {
        let CountedLoop { counter, start, stop, is_inclusive, stride } = *counted;
        let module = self.module;
        let first = start.map_or(Some(0), |start| module.evaluate_integer(start));
        let literal =
            |expr: ExprId| module.evaluate_integer(expr).filter(|_| matches!(module[expr].kind, ExprKind::Literal(..)));
        // If `stop` is unknown, assume that no Python loop runs more than 2^24 iterations.
        let iteration_count = counted.evaluate_range(module).map_or(1 << 24, |(_, iteration_count)| iteration_count);
        let bound = first.map_or(INT_LIMIT, |first| (first.abs() + iteration_count * stride.abs()) as f64);
        self.counter_bounds[counter.index()] = (!self.varying.is_var_varying(counter)).then_some(bound);

        self.out.write_str("for ");
        self.emit_var_name(counter);
        self.out.write_str(&format!(" in {region}{}range", if region.is_empty() { "" } else { "." }));
        self.out.open_delimiter('(');
        if stride != 1 || start.is_some_and(|start| literal(start) != Some(0)) {
            match start {
                Some(start) => self.emit_expression(start, CONDITIONAL),
                None => self.out.write_str("0"),
            }
            self.emit_separator(1);
        }
        match literal(stop) {
            _ if !is_inclusive => self.emit_expression(stop, CONDITIONAL),
            Some(last) => self.out.write_display(last + stride.signum()),
            None => {
                self.emit_expression(stop, 9);
                self.out.write_str(if stride > 0 { " + 1" } else { " - 1" });
            }
        }
        if stride != 1 {
            self.out.write_str(&format!(", {stride}"));
        }
        self.out.close_delimiter(')');
    }
}
