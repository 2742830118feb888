//! The numeric limits of the targets' specifications and compilers.

use super::features::list_globals;
use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span, Stage};

/// The maximum value of a quantity.
#[derive(Clone, Copy)]
pub enum Limit {
    /// The inputs of a stage, or its outputs.
    InterfaceVariables(usize),
    /// The four-component registers that hold the inputs of a stage, or its outputs.
    InterfaceRegisters(usize),
    ColorTargets(usize),
    /// The invocations along each axis of a workgroup.
    WorkgroupSize([usize; 3]),
    WorkgroupInvocations(usize),
    SharedBytes(usize),
    Parameters(usize),
    StructMembers(usize),
    GlobalVariables(usize),
    NameBytes(usize),
    /// The length of an array outside storage buffers.
    ArrayLength(usize),
    /// The nesting depth, counting every statement, block and `case` clause.
    StatementDepth(usize),
    /// A limit that is specific to one compiler.
    Custom(fn(&Module) -> Result<(), SourceDiagnostic>),
}

impl Limit {
    pub(super) fn check(self, module: &Module, target_name: &str) -> Result<(), SourceDiagnostic> {
        let counter = |limit| CountChecker { target_name, limit };
        // The one interface that the lite build can produce is within every limit.
        match (self, (!crate::LITE).then_some(&module.interface)) {
            (Self::InterfaceVariables(limit), Some(interface)) => {
                for (variables, quantity) in [(&interface.inputs, "inputs"), (&interface.outputs, "outputs")] {
                    let Some(first_excess) = variables.get(limit) else { continue };
                    counter(limit).check(variables.len(), quantity, first_excess.span)?;
                }
            }
            (Self::InterfaceRegisters(limit), Some(interface)) if interface.stage != Stage::Compute => {
                for (variables, quantity) in
                    [(&interface.inputs, "registers for the inputs"), (&interface.outputs, "registers for the outputs")]
                {
                    let Some(last) = variables.last() else { continue };
                    counter(limit).check(count_registers(variables), quantity, last.span)?;
                }
            }
            (Self::ColorTargets(limit), Some(interface)) if interface.stage == Stage::Fragment => {
                for output in &interface.outputs {
                    let InterfaceBinding::Location(location) = output.role else { continue };
                    counter(limit).check(location as usize + 1, "color targets up to this location", output.span)?;
                }
            }
            (Self::WorkgroupSize(limits), Some(interface)) => {
                for (size, limit) in interface.workgroup_size.into_iter().zip(limits) {
                    counter(limit).check(
                        size as usize,
                        "invocations along an axis of the workgroup",
                        interface.entry_span,
                    )?;
                }
            }
            (Self::WorkgroupInvocations(limit), Some(interface)) => {
                let count =
                    interface.workgroup_size.into_iter().map(|size| size as usize).fold(1, usize::saturating_mul);
                counter(limit).check(count, "invocations in the workgroup", interface.entry_span)?;
            }
            (Self::SharedBytes(limit), _) => {
                let mut bytes = 0;
                for var in list_globals(module).filter(|&var| module[var].storage == Storage::Shared) {
                    bytes += 4 * module.scalar_count(module[var].ty);
                    counter(limit).check(bytes, "bytes of shared memory", module[var].span)?;
                }
            }
            (Self::Parameters(limit), _) => {
                for id in module.collect_defined_functions() {
                    let Function { params, span, body, .. } = &module[id];
                    let header = Span { end: body.span.start.max(span.start), ..*span };
                    counter(limit).check(params.len(), "parameters", header)?;
                }
            }
            (Self::StructMembers(limit), _) => {
                for &item in &module.items {
                    let Item::Struct(id) = item else { continue };
                    counter(limit).check(module[id].fields.len(), "struct members", module[id].span)?;
                }
            }
            (Self::GlobalVariables(limit), _) => {
                let variables = list_globals(module).filter(|&var| module[var].storage != Storage::Const);
                for (index, var) in variables.enumerate() {
                    counter(limit).check(index + 1, "global variables", module[var].span)?;
                }
            }
            (Self::NameBytes(limit), _) => {
                let fields = module.structs.iter().flat_map(|it| &it.fields).map(|it| (it.name, it.span));
                let names = (module.vars.iter().map(|it| (it.name, it.span)).chain(fields))
                    .chain(module.structs.iter().map(|it| (it.name, it.span)))
                    .chain(module.functions.iter().map(|it| (it.name, it.span)));
                for (name, span) in names {
                    counter(limit).check(module[name].len(), "characters in this name", span)?;
                }
            }
            (Self::ArrayLength(limit), _) => check_array_lengths(module, counter(limit))?,
            (Self::StatementDepth(limit), _) => {
                for function in module.collect_defined_functions() {
                    check_statement_depth(&module[function].body, 1, counter(limit))?;
                }
            }
            (Self::Custom(check), _) => check(module)?,
            _ => {}
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct CountChecker<'a> {
    pub target_name: &'a str,
    pub limit: usize,
}

impl CountChecker<'_> {
    pub fn check(self, count: usize, quantity: &str, span: Span) -> Result<(), SourceDiagnostic> {
        let Self { target_name, limit } = self;
        if count <= limit {
            return Ok(());
        }
        let message = format!("The number of {quantity} is {count}, and the limit for {target_name} is {limit}.");
        Err(SourceDiagnostic::error(DiagnosticCode::TargetLimitExceeded, span, message))
    }
}

/// Returns each variable declared in `body` at any depth, and whether it has an initializer.
pub fn collect_locals(body: &Block) -> Vec<(VarId, bool)> {
    let mut locals = Vec::new();
    body.visit(&mut |stmt| {
        if let StmtKind::Declare(var, value) = stmt.kind {
            locals.push((var, value.is_some()));
        }
    });
    locals
}

/// Returns a lower bound. Direct3D packs scalars and short vectors together, except in a vertex shader's inputs.
fn count_registers(variables: &[InterfaceVariable]) -> usize {
    let widths = || variables.iter().map(|variable| usize::from(variable.ty.width()));
    widths().sum::<usize>().div_ceil(4).max(widths().filter(|&width| width > 2).count())
}

fn check_array_lengths(module: &Module, counter: CountChecker) -> Result<(), SourceDiagnostic> {
    if module.vars.iter().all(|var| module.scalar_count(var.ty) <= counter.limit) {
        return Ok(());
    }
    let mut vars: Vec<_> = list_globals(module).collect();
    for function in module.collect_defined_functions() {
        vars.extend(collect_locals(&module[function].body).into_iter().map(|(var, _)| var));
    }
    let is_storage =
        |var: &Var| matches!(var.storage, Storage::Resource(ResourceSpace::Read | ResourceSpace::ReadWrite));
    for var in vars.into_iter().map(|var| &module[var]).filter(|var| !is_storage(var)) {
        counter.check(find_longest_array(module, var.ty, counter.limit), "elements in this array", var.span)?;
    }
    Ok(())
}

/// Returns the length of the longest array in `ty`, ignoring the parts that have at most `limit` scalars.
fn find_longest_array(module: &Module, ty: Type, limit: usize) -> usize {
    match ty {
        _ if module.scalar_count(ty) <= limit => 0,
        Type::Array(array) => {
            find_longest_array(module, module[array].element, limit).max(module[array].length as usize)
        }
        _ => module.get_member_types(ty).into_iter().map(|it| find_longest_array(module, it, limit)).max().unwrap_or(0),
    }
}

/// Checks the statement nesting in `block`, whose own nesting depth is `depth`.
fn check_statement_depth(block: &Block, depth: usize, counter: CountChecker) -> Result<(), SourceDiagnostic> {
    for stmt in &block.stmts {
        counter.check(depth + 1, "nested statements and blocks", stmt.span)?;
        for (index, inner) in stmt.blocks().into_iter().enumerate() {
            let added_depth = match (&stmt.kind, index, &inner.stmts[..]) {
                (StmtKind::Block(_), ..) | (StmtKind::If(..), 1, [Stmt { kind: StmtKind::If(..), .. }]) => 1,
                (StmtKind::Switch(..), ..) => 3,
                _ => 2,
            };
            check_statement_depth(inner, depth + added_depth, counter)?;
        }
    }
    Ok(())
}
