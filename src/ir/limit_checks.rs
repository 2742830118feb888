//! Limits on type-checked code whose cost in later transforms is the product of two sizes, and so superlinear.

use crate::ir::*;
use crate::source::limits::{ARGUMENT_PAIRS, CONSTANT_READ_SCALARS, PRINTED_NAME_BYTES, REPEATED_NODES, SOURCE_NODES};
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// Argument lists up to this length have negligible cost and are not counted.
const SHORT_LIST_LENGTH: usize = 16;
/// A name up to this length cannot exceed `PRINTED_NAME_BYTES` within the limit on nodes.
const SHORT_NAME_LENGTH: usize = 32;

/// Checks all work limits. Requires the effect analysis to have run.
pub fn check_work(module: &Module) -> Result<(), SourceDiagnostic> {
    check_node_count(module, module.exprs.get(SOURCE_NODES).map_or(Span::NONE, |expr| expr.span))?;
    check_argument_lists(module)?;
    check_constant_reads(module)?;
    check_printed_names(module)
}

pub fn check_node_count(module: &Module, span: Span) -> Result<(), SourceDiagnostic> {
    match module.exprs.len() > SOURCE_NODES {
        true => Err(SourceDiagnostic::error(
            DiagnosticCode::LimitExceeded,
            span,
            format!("The code up to here has more than {SOURCE_NODES} operations."),
        )),
        false => Ok(()),
    }
}

/// Checks the expression count against `REPEATED_NODES`. Called by transforms that duplicate code.
pub fn check_growth(module: &Module, span: Span) -> Result<(), SourceDiagnostic> {
    match module.exprs.len() > REPEATED_NODES {
        true => Err(SourceDiagnostic::error(
            DiagnosticCode::LimitExceeded,
            span,
            format!(
                "This code is repeated for each texture or buffer element, which takes more than {REPEATED_NODES} operations."
            ),
        )),
        false => Ok(()),
    }
}

/// Returns an error at the first expression where the running sum of `get_cost` exceeds `limit`.
fn check_sum(
    module: &Module,
    limit: usize,
    get_cost: impl Fn(ExprId) -> usize,
    describe: impl FnOnce() -> String,
) -> Result<(), SourceDiagnostic> {
    let mut total = 0usize;
    let exceeding = (0..module.exprs.len() as u32).map(ExprId).find(|&expr| {
        total = total.saturating_add(get_cost(expr));
        total > limit
    });
    exceeding.map_or(Ok(()), |expr| {
        Err(SourceDiagnostic::error(DiagnosticCode::LimitExceeded, module[expr].span, describe()))
    })
}

/// Hoisting orders each argument that has side effects against every other argument.
fn check_argument_lists(module: &Module) -> Result<(), SourceDiagnostic> {
    let count_pairs = |expr: ExprId| match module[expr].kind {
        ExprKind::Construct(args) | ExprKind::Call(_, args) if module[args].len() > SHORT_LIST_LENGTH => {
            let mut writing_count =
                module[args].iter().filter(|&&arg| module[arg].has_any_trait(Traits::EFFECTS)).count();
            module.for_each_store_target(expr, |_| writing_count += 1);
            writing_count.saturating_mul(module[args].len())
        }
        _ => 0,
    };
    check_sum(module, ARGUMENT_PAIRS, count_pairs, || {
        format!(
            "Arguments with side effects, each counted for every argument in its list, exceed the limit of \
             {ARGUMENT_PAIRS}. Compute them in separate statements."
        )
    })
}

/// Constant evaluation copies an array or struct at every read other than indexing.
fn check_constant_reads(module: &Module) -> Result<(), SourceDiagnostic> {
    let get_scalar_count = |var: &Var| var.value.as_ref().map_or(0, |value| value.len());
    let largest = module.vars.iter().map(get_scalar_count).max().unwrap_or(0);
    if largest.saturating_mul(module.exprs.len()) <= CONSTANT_READ_SCALARS {
        return Ok(());
    }
    let mut is_indexed = vec![false; module.exprs.len()];
    for expr in &module.exprs {
        if let ExprKind::Index(base, _) = expr.kind {
            is_indexed[base.index()] = true;
        }
    }
    let count_scalars = |expr: ExprId| match module[expr].kind {
        ExprKind::Var(var) if !is_indexed[expr.index()] => get_scalar_count(&module[var]),
        _ => 0,
    };
    check_sum(module, CONSTANT_READ_SCALARS, count_scalars, || {
        format!(
            "Constants, counted at every use of their whole value, exceed the limit of {CONSTANT_READ_SCALARS} \
         scalars."
        )
    })
}

/// A macro can repeat a long name, which is emitted in full at every use.
fn check_printed_names(module: &Module) -> Result<(), SourceDiagnostic> {
    if module.names.iter().all(|(_, name)| name.len() <= SHORT_NAME_LENGTH) {
        return Ok(());
    }
    let count_bytes = |expr: ExprId| {
        let type_name =
            if let Type::Struct(id) = module.get_base_type(module[expr].ty) { Some(module[id].name) } else { None };
        let name = match module[expr].kind {
            ExprKind::Var(var) => Some(module[var].name),
            ExprKind::Call(function, _) => Some(module[function].name),
            ExprKind::Literal(_, spelling) => spelling,
            ExprKind::Field(base, index) if let Type::Struct(id) = module[base].ty => {
                Some(module[id].fields[index as usize].name)
            }
            _ => None,
        };
        name.into_iter().chain(type_name).map(|name| module[name].len()).max().unwrap_or(0)
    };
    check_sum(module, PRINTED_NAME_BYTES, count_bytes, || {
        format!("Names and literals, each counted at every use, exceed the limit of {} MB.", PRINTED_NAME_BYTES >> 20)
    })
}
