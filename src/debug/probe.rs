//! Instruments a pass to render the value of one expression, or the iteration count of its loops.
//!
//! ```text
//! d = map(p);          d = probe(map(p));          probe records its argument in the requested evaluation
//! vec4 main() { … }    vec4 main() { shade(); return count requested ? vec4(probe_runs) : probe_value; }
//! ```

use crate::frontend::Input;
use crate::ir::*;
use crate::source::Span;
use crate::transform::call_polyfill;

const NONE: Span = Span::NONE;

/// Component indices in `Input::Probe`: the evaluation to record, and the 16-bit half of an integer.
const EVALUATION_COMPONENT: u32 = 1;
const HALF_COMPONENT: u32 = 2;
/// The evaluation index that requests the number of evaluations instead of a value.
const REQUEST_COUNT: i32 = -2;

struct Recorder {
    request: VarId,
    value: VarId,
    evaluation_count: VarId,
    /// The flag that replaces `discard`, which would drop the recorded value along with the pixel.
    discarded: VarId,
}

/// Instruments `module` to render the smallest expression or declaration around `selection`. Returns its span and type.
pub fn instrument_value(module: &mut Module, selection: Span) -> Option<(Span, Type)> {
    let (expr, span) = find_expression(module, selection).or_else(|| insert_declared_var_read(module, selection))?;
    let (recorder, ty) = (Recorder::new(module), module[expr].ty);
    let watched = match module.evaluate(expr) {
        // A constant may occur where calls are not allowed, so a copy is instrumented.
        Some(value) => {
            let (copy, entry) = (module.build_constant(ty, &value, NONE), module.entry);
            module[entry].body.stmts.insert(0, Stmt::new(StmtKind::Expr(copy), NONE));
            copy
        }
        None => expr,
    };
    module.wrap_expr(watched, |module, inner| {
        let call = module.build_zero(ty, NONE);
        call_polyfill(module, call, "probe", &[inner], ["value"].into_iter(), |module, params| {
            recorder.build_record_stmts(module, params[0])
        });
        call
    });
    recorder.wrap_entry_function(module);
    Some((span, ty))
}

/// Instruments `module` to render the total iteration count of its loops.
pub fn instrument_loop_iterations(module: &mut Module) {
    let recorder = Recorder::new(module);
    crate::transform::rewrite_loops(module, |module, loop_stmt, _| {
        let increment = recorder.build_increment(module);
        loop_stmt.body.stmts.insert(0, recorder.build_discard_guard(module, vec![increment]))
    });
    recorder.wrap_entry_function(module);
}

fn is_displayable(ty: Type) -> bool {
    (1..=4).contains(&ty.width())
}

fn contains_span(outer: Span, inner: Span) -> bool {
    outer.contains(inner.start) && outer.contains(inner.end)
}

fn find_expression(module: &Module, selection: Span) -> Option<(ExprId, Span)> {
    let mut enclosing = Vec::new();
    for &item in &module.items {
        module.visit_item(item, &mut |expr| {
            enclosing.extend(contains_span(module[expr].span, selection).then_some(expr))
        });
    }
    // The target of a store has no value yet, so the enclosing assignment is selected instead.
    let mut lvalues = Vec::new();
    for &expr in &enclosing {
        module.for_each_store_target(expr, |target| {
            module.visit_expr(target, &mut |part| {
                lvalues.extend((module.find_root_variable(part) == module.find_root_variable(target)).then_some(part))
            })
        });
    }
    // All nodes of a macro expansion share one span, and the last in post-order is the outermost.
    let candidates =
        enclosing.into_iter().rev().filter(|expr| is_displayable(module[*expr].ty) && !lvalues.contains(expr));
    candidates.min_by_key(|&expr| module[expr].span.end - module[expr].span.start).map(|expr| (expr, module[expr].span))
}

/// Adds a read of the variable that is declared at `selection`, right after its declaration.
fn insert_declared_var_read(module: &mut Module, selection: Span) -> Option<(ExprId, Span)> {
    let var =
        VarId(module.vars.iter().position(|var| contains_span(var.span, selection) && is_displayable(var.ty))? as u32);
    let (read, is_top_level) = (module.build_var_ref(var, NONE), module.items.contains(&Item::Var(var)));
    let (stmt, mut is_inserted) = (Stmt::new(StmtKind::Expr(read), NONE), false);
    module.rewrite_bodies(|module, function, body| {
        if module[function].params.contains(&var) || (is_top_level && function == module.entry) {
            body.stmts.insert(0, stmt.clone());
            is_inserted = true;
        }
        body.rewrite(&mut |block| {
            if let Some(index) =
                block.stmts.iter().position(|it| matches!(it.kind, StmtKind::Declare(declared, _) if declared == var))
            {
                block.stmts.insert(index + 1, stmt.clone());
                is_inserted = true;
            }
        });
    });
    is_inserted.then_some((read, module[var].span))
}

impl Recorder {
    fn new(module: &mut Module) -> Self {
        let globals = [("probe_value", Type::VEC4), ("probe_runs", Type::INT), ("probe_discarded", Type::BOOL)];
        let [value, evaluation_count, discarded] = globals.map(|(name, ty)| {
            let name = module.intern_symbol(name);
            let var = module.add_var(name, ty, Storage::Global, NONE);
            module.items.push(Item::Var(var));
            var
        });
        module.rewrite_bodies(|module, _, body| {
            body.rewrite(&mut |block| {
                for stmt in block.stmts.iter_mut().filter(|stmt| matches!(stmt.kind, StmtKind::Discard)) {
                    let (flag, true_literal) =
                        (module.build_var_ref(discarded, NONE), module.build_literal(Value::Bool(true), NONE));
                    *stmt = module.build_assignment(flag, true_literal, NONE);
                }
            })
        });
        Self { request: Input::Probe.append_to_buffer(module), value, evaluation_count, discarded }
    }

    fn build_discard_guard(&self, module: &mut Module, stmts: Vec<Stmt>) -> Stmt {
        let discarded = module.build_var_ref(self.discarded, NONE);
        Stmt::new(StmtKind::If(module.build_negation(discarded), Block::from_stmts(stmts), Block::default()), NONE)
    }

    /// Builds `request[component] op right`.
    fn build_request_comparison(
        &self,
        module: &mut Module,
        component: u32,
        op: BinaryOp,
        right: impl FnOnce(&mut Module) -> ExprId,
    ) -> ExprId {
        let request = module.build_var_ref(self.request, NONE);
        let (left, right) = (module.build_access(request, component), right(module));
        module.build_binary(op, left, right, Type::BOOL)
    }

    fn build_request_literal_comparison(
        &self,
        module: &mut Module,
        component: u32,
        op: BinaryOp,
        number: i32,
    ) -> ExprId {
        self.build_request_comparison(module, component, op, |module| module.build_literal(Value::Int(number), NONE))
    }

    fn build_increment(&self, module: &mut Module) -> Stmt {
        let step = ExprKind::Step {
            op: BinaryOp::Add,
            target: module.build_var_ref(self.evaluation_count, NONE),
            postfix: true,
        };
        Stmt::new(StmtKind::Expr(module.add_expr(step, Type::INT, NONE)), NONE)
    }

    fn build_record_stmts(&self, module: &mut Module, value: ExprId) -> Vec<Stmt> {
        let is_any_requested = self.build_request_literal_comparison(module, EVALUATION_COMPONENT, BinaryOp::Lt, 0);
        let is_current_requested =
            self.build_request_comparison(module, EVALUATION_COMPONENT, BinaryOp::Eq, |module| {
                module.build_var_ref(self.evaluation_count, NONE)
            });
        let is_requested = module.build_binary(BinaryOp::Or, is_any_requested, is_current_requested, Type::BOOL);
        let (target, copy) = (module.build_var_ref(self.value, NONE), module.duplicate_expr(value));
        let mut pixel = build_pixel(module, copy);
        // A float holds only 24 bits of an integer, so each 16-bit half can be requested separately.
        for half in (1..=2).filter(|_| module[value].ty.is_integer()).collect::<Vec<_>>() {
            let (unsigned, copy) = (module[value].ty.with_scalar(Scalar::Uint), module.duplicate_expr(value));
            let (op, operand) = if half == 1 { (BinaryOp::BitAnd, 0xffff) } else { (BinaryOp::Shr, 16) };
            let (bits, operand) =
                (module.build_constructor(unsigned, &[copy], NONE), module.build_literal(Value::Uint(operand), NONE));
            let part = module.build_binary(op, bits, operand, unsigned);
            let choice = ExprKind::Ternary(
                self.build_request_literal_comparison(module, HALF_COMPONENT, BinaryOp::Eq, half),
                build_pixel(module, part),
                pixel,
            );
            pixel = module.add_expr(choice, Type::VEC4, NONE);
        }
        let store = StmtKind::If(
            is_requested,
            Block::from_stmts(vec![module.build_assignment(target, pixel, NONE)]),
            Block::default(),
        );
        let record = vec![Stmt::new(store, NONE), self.build_increment(module)];
        vec![self.build_discard_guard(module, record), Stmt::new(StmtKind::Return(Some(value)), NONE)]
    }

    /// Wraps the entry function in a new `main` that returns the recorded value.
    fn wrap_entry_function(self, module: &mut Module) {
        let (old, shade) = (module.entry, module.intern_symbol("shade"));
        let name = std::mem::replace(&mut module[old].name, shade);
        let call = module.add_expr(ExprKind::Call(old, ExprList::default()), Type::VEC4, NONE);
        let (runs, value) = (module.build_var_ref(self.evaluation_count, NONE), module.build_var_ref(self.value, NONE));
        let choice = ExprKind::Ternary(
            self.build_request_literal_comparison(module, EVALUATION_COMPONENT, BinaryOp::Eq, REQUEST_COUNT),
            build_pixel(module, runs),
            value,
        );
        let stmts = [StmtKind::Expr(call), StmtKind::Return(Some(module.add_expr(choice, Type::VEC4, NONE)))];
        let body = Block::from_stmts(stmts.map(|kind| Stmt::new(kind, NONE)).into());
        module.entry = FunctionId(module.functions.len() as u32);
        module.functions.push(Function {
            name,
            params: Vec::new(),
            result: Type::VEC4,
            body,
            span: NONE,
            effects: Effects::default(),
        });
        module.items.push(Item::Function(module.entry));

        module.analyze_effects().expect("the probe adds no cycle of calls");
        module.refresh_traits();
    }
}

/// Builds a `vec4` from the components of `value`, padded with zeros.
fn build_pixel(module: &mut Module, value: ExprId) -> ExprId {
    let zeros = module[value].ty.width()..4;
    let parts: Vec<_> = std::iter::once(value).chain(zeros.map(|_| module.build_zero(Type::FLOAT, NONE))).collect();
    module.build_constructor(Type::VEC4, &parts, NONE)
}
