//! Bounds on integers as polynomials in the named constants, which stay true when a constant is edited in the output.
//!
//! ```text
//! float a[W * H];  for (y < H) for (x < W) a[y * W + x]        the index is in [0, W * H - 1]
//! float b[4];      for (i < N) b[i]                            N - 1 may exceed 3
//! ```
//!
//! The only assumption is that array sizes stay valid: a factor of a size is at least 1, and a summand at least 0.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::ranges::{Counter, Definition, Ranges};
use crate::ir::*;

/// A bound with more terms, or a term with more factors, is dropped.
const MAX_TERM_COUNT: usize = 16;
const MAX_DEGREE: usize = 4;

/// The coefficient of each sorted product of unknowns. An unknown is a size expression minus its minimum, if it has one.
#[derive(Clone, Default)]
struct Polynomial(BTreeMap<Vec<SizeId>, i64>);

impl Polynomial {
    fn from_number(number: i64) -> Self {
        Self([(Vec::new(), number)].into())
    }

    fn from_terms(terms: impl IntoIterator<Item = Option<(Vec<SizeId>, i64)>>) -> Option<Self> {
        let mut sums = BTreeMap::<_, i64>::new();
        for term in terms {
            let (unknowns, coefficient) = term.filter(|(unknowns, _)| unknowns.len() <= MAX_DEGREE)?;
            let sum = sums.entry(unknowns).or_default();
            *sum = sum.checked_add(coefficient)?;
        }
        sums.retain(|_, coefficient| *coefficient != 0);
        (sums.len() <= MAX_TERM_COUNT).then_some(Self(sums))
    }

    /// `self + factor * other`
    fn add_scaled(&self, other: &Self, factor: i64) -> Option<Self> {
        let terms = self.0.iter().map(|term| (term, 1)).chain(other.0.iter().map(|term| (term, factor)));
        Self::from_terms(
            terms.map(|((unknowns, coefficient), factor)| Some((unknowns.clone(), coefficient.checked_mul(factor)?))),
        )
    }

    fn add_number(&self, number: i64) -> Option<Self> {
        self.add_scaled(&Self::from_number(number), 1)
    }

    fn multiply(&self, other: &Self) -> Option<Self> {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        Self::from_terms(pairs.map(|(left, right)| {
            let mut unknowns = [&left.0[..], right.0].concat();
            unknowns.sort_unstable();
            Some((unknowns, left.1.checked_mul(*right.1)?))
        }))
    }
}

/// Both are inclusive, and `None` where there is no known bound.
#[derive(Clone, Default)]
struct Bounds {
    low: Option<Polynomial>,
    high: Option<Polynomial>,
}

pub struct SymbolicRanges {
    /// The least value of each operand of an array size.
    minimums: FxHashMap<SizeId, i64>,
    /// The variables whose numeric range depends on a named constant.
    vars: FxHashMap<VarId, Bounds>,
}

impl SymbolicRanges {
    pub fn analyze(module: &mut Module, ranges: &Ranges) -> Self {
        let mut symbolic = Self { minimums: FxHashMap::default(), vars: FxHashMap::default() };
        module.list_array_sizes().into_iter().for_each(|size| symbolic.assume_minimum(module, size, 1));
        for &(var, definition) in ranges.get_definitions() {
            let bounds = match definition {
                Definition::Value(value) if symbolic.depends_on_constant(module, value) => {
                    symbolic.bound_expr(module, ranges, value)
                }
                Definition::Counter(counter)
                    if counter
                        .start
                        .into_iter()
                        .chain([counter.limit])
                        .any(|it| symbolic.depends_on_constant(module, it)) =>
                {
                    symbolic.bound_counter(module, ranges, counter)
                }
                _ => continue,
            };
            symbolic.vars.insert(var, bounds);
        }
        symbolic
    }

    /// Whether `index` is at least 0, and whether it is less than the length of `ty`, for any values of the constants.
    pub fn check_index(&self, module: &mut Module, ranges: &Ranges, index: ExprId, ty: Type) -> (bool, bool) {
        let bounds = self.bound_expr(module, ranges, index);
        let length = match module.get_array_size(ty) {
            Some(size) => self.expand_size(module, size),
            None => module.get_indexable_shape(ty).map(|array| Polynomial::from_number(array.length.into())),
        };
        let last_index = length.and_then(|length| length.add_number(-1));
        let is_below_length =
            [last_index, Some(Polynomial::default())].iter().any(|limit| self.is_ordered(&bounds.high, limit));
        (self.is_non_negative(&bounds), is_below_length)
    }

    fn assume_minimum(&mut self, module: &Module, size: SizeId, minimum: i64) {
        match module[size].kind {
            SizeKind::Binary(op @ (BinaryOp::Mul | BinaryOp::Add), left, right) => {
                let minimum = if op == BinaryOp::Mul { minimum } else { 0 };
                [left, right].into_iter().for_each(|operand| self.assume_minimum(module, operand, minimum));
            }
            SizeKind::Binary(BinaryOp::Sub, left, _) => self.assume_minimum(module, left, minimum),
            SizeKind::Convert(operand) if module[operand].scalar.is_integer() => {
                self.assume_minimum(module, operand, minimum)
            }
            _ => _ = self.minimums.entry(size).and_modify(|known| *known = minimum.max(*known)).or_insert(minimum),
        }
    }

    fn expand_size(&self, module: &Module, size: SizeId) -> Option<Polynomial> {
        let expand = |operand| self.expand_size(module, operand);
        match module[size].kind {
            SizeKind::Literal(number) => Some(Polynomial::from_number(number.into())),
            SizeKind::Binary(BinaryOp::Add, left, right) => expand(left)?.add_scaled(&expand(right)?, 1),
            SizeKind::Binary(BinaryOp::Sub, left, right) => expand(left)?.add_scaled(&expand(right)?, -1),
            SizeKind::Binary(BinaryOp::Mul, left, right) => expand(left)?.multiply(&expand(right)?),
            SizeKind::Convert(operand) if module[operand].scalar.is_integer() => expand(operand),
            _ => Polynomial([(vec![size], 1)].into()).add_number(self.minimums.get(&size).copied().unwrap_or(0)),
        }
    }

    /// Whether `lesser <= greater` can be proved.
    fn is_ordered(&self, lesser: &Option<Polynomial>, greater: &Option<Polynomial>) -> bool {
        let difference =
            greater.as_ref().zip(lesser.as_ref()).and_then(|(greater, lesser)| greater.add_scaled(lesser, -1));
        difference.is_some_and(|Polynomial(terms)| {
            terms.iter().all(|(unknowns, &coefficient)| {
                coefficient > 0 && unknowns.iter().all(|it| self.minimums.contains_key(it))
            })
        })
    }

    fn is_non_negative(&self, bounds: &Bounds) -> bool {
        self.is_ordered(&Some(Polynomial::default()), &bounds.low)
    }

    fn depends_on_constant(&self, module: &Module, expr: ExprId) -> bool {
        module.any_subexpr(expr, &mut |part| {
            matches!(module[part].kind, ExprKind::Var(var) if module[var].storage == Storage::Const || self.vars.contains_key(&var))
        })
    }

    fn bound_counter(&self, module: &mut Module, ranges: &Ranges, counter: Counter) -> Bounds {
        let zero = Bounds { low: Some(Polynomial::default()), high: Some(Polynomial::default()) };
        let start = counter.start.map_or(zero, |start| self.bound_expr(module, ranges, start));
        let (limit, gap) = (self.bound_expr(module, ranges, counter.limit), i64::from(!counter.is_inclusive));
        match counter.is_ascending {
            true => Bounds { low: start.low, high: limit.high.and_then(|high| high.add_number(-gap)) },
            false => Bounds { low: limit.low.and_then(|low| low.add_number(gap)), high: start.high },
        }
    }

    fn bound_expr(&self, module: &mut Module, ranges: &Ranges, expr: ExprId) -> Bounds {
        if !self.depends_on_constant(module, expr) {
            let (low, high) = ranges.get_range(module, expr);
            return Bounds { low: Some(Polynomial::from_number(low)), high: Some(Polynomial::from_number(high)) };
        }
        if module[expr].is_constant()
            && let Some(size) = module.add_size(expr)
        {
            let value = self.expand_size(module, size);
            return Bounds { low: value.clone(), high: value };
        }
        let mut bounds = self.bound_operation(module, ranges, expr).unwrap_or_default();
        // An unsigned result that would be negative wraps around.
        if module[expr].ty.scalar() == Some(Scalar::Uint) && !self.is_non_negative(&bounds) {
            bounds = Bounds { low: Some(Polynomial::default()), high: None };
        }
        bounds
    }

    fn bound_operation(&self, module: &mut Module, ranges: &Ranges, expr: ExprId) -> Option<Bounds> {
        let kind = module[expr].kind;
        let mut bound_operands = |count: usize| -> Option<Vec<Bounds>> {
            let operands = module.collect_operands(expr);
            let operands = &operands[operands.len().checked_sub(count)?..];
            let are_integers = operands.iter().all(|&operand| module[operand].ty.is_integer());
            are_integers.then(|| operands.iter().map(|&operand| self.bound_expr(module, ranges, operand)).collect())
        };
        match kind {
            ExprKind::Var(var) => self.vars.get(&var).filter(|_| ranges.is_valid_at(var, module[expr].span)).cloned(),
            ExprKind::Swizzle(..) => bound_operands(1)?.pop(),
            ExprKind::Ternary(..) => bound_operands(2)?.into_iter().reduce(|a, b| self.join_bounds(a, b)),
            ExprKind::Construct(args) => {
                if module[args].iter().all(|&arg| module[arg].ty.scalar() == Some(Scalar::Bool)) {
                    return Some(Bounds { low: Some(Polynomial::default()), high: Some(Polynomial::from_number(1)) });
                }
                let args = module.copy_args(args);
                let bound_argument =
                    |arg: &ExprId| module[*arg].ty.is_integer().then(|| self.bound_expr(module, ranges, *arg));
                // A signed result is negative if an unsigned argument has no upper bound.
                let bounds = args.iter().map(bound_argument).reduce(|a, b| Some(self.join_bounds(a?, b?)))??;
                bounds.high.is_some().then_some(bounds)
            }
            ExprKind::Builtin(Builtin::Abs, _) => Some(Bounds { low: Some(Polynomial::default()), high: None }),
            ExprKind::Builtin(Builtin::Min, _) => {
                bound_operands(2)?.into_iter().reduce(|a, b| self.bound_minimum(a, b))
            }
            ExprKind::Builtin(Builtin::Max, _) => {
                bound_operands(2)?.into_iter().reduce(|a, b| self.bound_maximum(a, b))
            }
            ExprKind::Builtin(Builtin::Clamp, _) => {
                let [value, low, high] = bound_operands(3)?.try_into().ok()?;
                Some(self.bound_minimum(self.bound_maximum(value, low), high))
            }
            ExprKind::Binary(op, ..) => {
                let [left, right] = bound_operands(2)?.try_into().ok()?;
                self.bound_binary(op, left, right)
            }
            _ => None,
        }
    }

    /// Bounds that hold for either value.
    fn join_bounds(&self, a: Bounds, b: Bounds) -> Bounds {
        let zero = Some(Polynomial::default());
        let is_lower = |low: &&Option<Polynomial>| self.is_ordered(low, &a.low) && self.is_ordered(low, &b.low);
        let is_higher = |high: &&Option<Polynomial>| self.is_ordered(&a.high, high) && self.is_ordered(&b.high, high);
        Bounds {
            low: [&a.low, &b.low, &zero].into_iter().find(is_lower).cloned().flatten(),
            high: [&a.high, &b.high].into_iter().find(is_higher).cloned().flatten(),
        }
    }

    fn bound_minimum(&self, a: Bounds, b: Bounds) -> Bounds {
        let high = if b.high.is_none() || self.is_ordered(&a.high, &b.high) { &a.high } else { &b.high }.clone();
        Bounds { high, ..self.join_bounds(a, b) }
    }

    fn bound_maximum(&self, a: Bounds, b: Bounds) -> Bounds {
        let low = if b.low.is_none() || self.is_ordered(&b.low, &a.low) { &a.low } else { &b.low }.clone();
        Bounds { low, ..self.join_bounds(a, b) }
    }

    fn bound_binary(&self, op: BinaryOp, a: Bounds, b: Bounds) -> Option<Bounds> {
        let add = |a: Option<Polynomial>, b: Option<Polynomial>, factor| a?.add_scaled(&b?, factor);
        let multiply = |a: Option<Polynomial>, b: Option<Polynomial>| a?.multiply(&b?);
        let zero = Some(Polynomial::default());
        Some(match op {
            BinaryOp::Add => Bounds { low: add(a.low, b.low, 1), high: add(a.high, b.high, 1) },
            BinaryOp::Sub => Bounds { low: add(a.low, b.high, -1), high: add(a.high, b.low, -1) },
            BinaryOp::BitAnd => {
                Bounds { low: zero, high: [b, a].into_iter().find(|side| self.is_non_negative(side))?.high }
            }
            _ if !self.is_non_negative(&a) => return None,
            // A divisor below 1 or a negative shift count is undefined in the source.
            BinaryOp::Rem => Bounds { low: zero, high: b.high.and_then(|high| high.add_number(-1)) },
            BinaryOp::Shr => Bounds { low: zero, high: a.high },
            _ if !self.is_non_negative(&b) => return None,
            BinaryOp::Mul => Bounds { low: multiply(a.low, b.low), high: multiply(a.high, b.high) },
            BinaryOp::Div => Bounds { low: zero, high: a.high },
            _ => return None,
        })
    }
}
