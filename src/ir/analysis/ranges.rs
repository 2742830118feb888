//! Integer range analysis, so that provably safe code needs no guard.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// The minimum and maximum value, both inclusive.
pub type Range = (i64, i64);

pub struct Ranges {
    vars: FxHashMap<VarId, Range>,
    /// For a counter, the part of the source where its range holds: the body of its loop.
    bodies: FxHashMap<VarId, crate::source::Span>,
    /// What each range in `vars` was derived from, in source order.
    definitions: Vec<(VarId, Definition)>,
}

#[derive(Clone, Copy)]
pub(super) enum Definition {
    /// The initializer of a variable that is never assigned.
    Value(ExprId),
    Counter(Counter),
}

/// The header of a loop like `for (int i = start; i < limit; i++)`.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub start: Option<ExprId>,
    pub limit: ExprId,
    pub is_ascending: bool,
    pub is_inclusive: bool,
}

fn get_type_range(ty: Type) -> Range {
    if ty.scalar() == Some(Scalar::Uint) { (0, u32::MAX.into()) } else { (i32::MIN.into(), i32::MAX.into()) }
}

impl Ranges {
    pub fn analyze(module: &Module) -> Self {
        let mut ranges = Self { vars: FxHashMap::default(), bodies: FxHashMap::default(), definitions: Vec::new() };
        let mut store_counts = vec![0u32; module.vars.len()];
        for function in module.collect_defined_functions() {
            let body = &module[function].body;
            body.visit(&mut |stmt| {
                stmt.exprs()
                    .for_each(|expr| module.for_each_written_var(expr, &mut |var| store_counts[var.index()] += 1));
            });
            body.visit(&mut |stmt| match &stmt.kind {
                &StmtKind::Declare(var, Some(value))
                    if module[var].ty.is_integer() && store_counts[var.index()] == 0 =>
                {
                    ranges.vars.insert(var, ranges.get_range(module, value));
                    ranges.definitions.push((var, Definition::Value(value)));
                }
                StmtKind::Loop(loop_stmt) => {
                    if let Some((var, range, counter)) =
                        ranges.find_loop_counter(module, loop_stmt).filter(|(var, ..)| store_counts[var.index()] == 1)
                    {
                        ranges.vars.insert(var, range);
                        ranges.bodies.insert(var, loop_stmt.body.span);
                        ranges.definitions.push((var, Definition::Counter(counter)));
                    }
                }
                _ => {}
            });
        }
        ranges
    }

    pub(super) fn get_definitions(&self) -> &[(VarId, Definition)] {
        &self.definitions
    }

    /// Whether the range of `var` holds for a read at `span`.
    pub(super) fn is_valid_at(&self, var: VarId, span: crate::source::Span) -> bool {
        self.bodies.get(&var).is_none_or(|body| body.start <= span.start && span.end <= body.end)
    }

    /// The counter of a loop like `for (int i = a; i < b; i++)`, and its range in the body.
    fn find_loop_counter(&self, module: &Module, loop_stmt: &Loop) -> Option<(VarId, Range, Counter)> {
        let [Stmt { kind: StmtKind::Expr(update), .. }] = loop_stmt.update.stmts[..] else { return None };
        let (op, target, step) = match module[update].kind {
            ExprKind::Step { op, target, .. } => (op, target, 1),
            ExprKind::Assign(Some(op), target, step) => {
                (op, target, module.evaluate_integer(step).filter(|&step| step > 0)?)
            }
            _ => return None,
        };
        let ExprKind::Var(var) = module[target].kind else { return None };
        let start = loop_stmt.init.stmts.iter().find_map(|stmt| match stmt.kind {
            StmtKind::Declare(declared, start) if declared == var && module[var].ty.is_integer() => Some(start),
            _ => None,
        })?;
        let (low, high) = start.map_or((0, 0), |start| self.get_range(module, start));
        let mut condition = loop_stmt.condition?;
        while let ExprKind::Binary(BinaryOp::And, first, _) = module[condition].kind {
            condition = first;
        }
        let ExprKind::Binary(test, tested, limit) = module[condition].kind else { return None };
        let is_inclusive = matches!(test, BinaryOp::Le | BinaryOp::Ge);
        let counter = Counter { start, limit, is_ascending: op == BinaryOp::Add, is_inclusive };
        let (limit, type_range) = (self.get_range(module, limit), get_type_range(module[var].ty));
        let range = match (op, test) {
            _ if module[tested].kind != ExprKind::Var(var) => return None,
            (BinaryOp::Add, BinaryOp::Lt | BinaryOp::Le) => (low, limit.1 - i64::from(test == BinaryOp::Lt)),
            (BinaryOp::Sub, BinaryOp::Gt | BinaryOp::Ge) => (limit.0 + i64::from(test == BinaryOp::Gt), high),
            _ => return None,
        };
        let wraps = if op == BinaryOp::Add { range.1 + step > type_range.1 } else { range.0 - step < type_range.0 };
        (!wraps).then_some((var, range, counter))
    }

    /// The range of an integer, or of every component of an integer vector.
    pub fn get_range(&self, module: &Module, expr: ExprId) -> Range {
        let type_range = get_type_range(module[expr].ty);
        self.infer_range(module, expr)
            .filter(|range| type_range.0 <= range.0 && range.1 <= type_range.1)
            .unwrap_or(type_range)
    }

    fn infer_range(&self, module: &Module, expr: ExprId) -> Option<Range> {
        let range_of = |operand| self.get_range(module, operand);
        let hull = |a: Range, b: Range| (a.0.min(b.0), a.1.max(b.1));
        if let Some(values) = module.evaluate(expr) {
            return values.iter().map(|value| (value.as_i64(), value.as_i64())).reduce(hull);
        }
        Some(match module[expr].kind {
            ExprKind::Var(var) if module[var].storage == Storage::Uniform => {
                let (minimum, maximum) = module.interface.list_predeclared_members().find(|it| it.var == var)?.bounds?;
                (minimum.into(), maximum.into())
            }
            ExprKind::Var(var) => *self.vars.get(&var).filter(|_| self.is_valid_at(var, module[expr].span))?,
            ExprKind::Swizzle(base, _) => range_of(base),
            ExprKind::Index(base, _) if module[base].is_constant() && module.scalar_count(module[base].ty) <= 256 => {
                self.infer_range(module, base)?
            }
            ExprKind::Ternary(_, then, otherwise) => hull(range_of(then), range_of(otherwise)),
            ExprKind::Construct(args) => {
                let converted = |&arg: &ExprId| match module[arg].ty.scalar()? {
                    Scalar::Bool => Some((0, 1)),
                    Scalar::Float => None,
                    _ => Some(range_of(arg)),
                };
                module[args].iter().map(converted).reduce(|a, b| Some(hull(a?, b?)))??
            }
            ExprKind::Builtin(builtin, args) => match (builtin, &module[args]) {
                (Builtin::Min, &[a, b]) => combine_bounds(range_of(a), range_of(b), i64::min),
                (Builtin::Max, &[a, b]) => combine_bounds(range_of(a), range_of(b), i64::max),
                (Builtin::Clamp, &[x, low, high]) => {
                    combine_bounds(combine_bounds(range_of(x), range_of(low), i64::max), range_of(high), i64::min)
                }
                (Builtin::Abs, _) => (0, i32::MAX.into()),
                _ => return None,
            },
            ExprKind::Binary(op, left, right) => infer_binary_range(op, range_of(left), range_of(right))?,
            _ => return None,
        })
    }
}

fn combine_bounds(a: Range, b: Range, combine: fn(i64, i64) -> i64) -> Range {
    (combine(a.0, b.0), combine(a.1, b.1))
}

fn infer_binary_range(op: BinaryOp, a: Range, b: Range) -> Option<Range> {
    Some(match op {
        BinaryOp::Add => (a.0 + b.0, a.1 + b.1),
        BinaryOp::Sub => (a.0 - b.1, a.1 - b.0),
        BinaryOp::BitAnd => (0, [a, b].into_iter().filter(|side| side.0 >= 0).map(|side| side.1).min()?),
        _ if a.0 < 0 || b.0 < 0 => return None,
        BinaryOp::Mul => (a.0.checked_mul(b.0)?, a.1.checked_mul(b.1)?),
        BinaryOp::Div if b.0 > 0 => (a.0 / b.1, a.1 / b.0),
        BinaryOp::Rem if b.0 > 0 => (0, a.1.min(b.1 - 1)),
        BinaryOp::Shr if b.1 < 32 => (a.0 >> b.1, a.1 >> b.0),
        BinaryOp::Shr => (0, a.1),
        _ => return None,
    })
}
