//! Builds the entry function that every target emits. It takes the stage's inputs and returns its outputs.
//!
//! ```text
//! in vec2 uv; out vec4 color;           FragmentOutput main(FragmentInput input) {
//! void main() { color = f(uv); }            FragmentOutput output; output.color = f(input.uv); return output; }
//! ```
//!
//! An HLSL entry function is kept if its signature is compatible, and is otherwise called from a generated wrapper.

use std::iter::Peekable;

use rustc_hash::{FxHashMap, FxHashSet};

use super::access_paths::{build_access_chain, get_constant_path, path_to_identifier, remove_items};
use super::interface_variables::InterfaceLeaf;
use super::{EntryPoint, TranslationUnit, conventions};
use crate::ir::*;
use crate::source::{Span, Stage};
use crate::transform::convert_scalar_type;

const NONE: Span = Span::NONE;
const POSITION: InterfaceBinding = InterfaceBinding::Builtin(BuiltinValue::Position);

/// The inputs or the outputs of a stage, as one struct variable or as separate parameters.
struct StageIo {
    vars: Vec<VarId>,
    interface_vars: Vec<InterfaceVariable>,
}

impl StageIo {
    /// Declares the struct at the position of the `replaced` items or, if there are none, just before `entry`.
    fn new(module: &mut Module, entry: &EntryPoint, is_output: bool, replaced: &FxHashSet<Item>) -> Self {
        let mut interface_vars = Vec::<InterfaceVariable>::new();
        for leaf in (if is_output { &entry.outputs } else { &entry.inputs }).iter().filter(|leaf| leaf.is_active) {
            interface_vars.extend(
                interface_vars
                    .iter()
                    .all(|existing| existing.role != leaf.variable.role)
                    .then(|| leaf.variable.clone()),
            );
        }
        if is_output && entry.stage == Stage::Vertex && interface_vars.iter().all(|variable| variable.role != POSITION)
        {
            interface_vars.push(InterfaceVariable::from_builtin(BuiltinValue::Position));
        }
        interface_vars.extend(build_missing_first_color(&interface_vars));
        let (mut position, span) = remove_items(module, |item| replaced.contains(&item));
        // Direct3D matches two stages by the order of their fields.
        interface_vars.sort_by_key(|variable| match variable.role {
            POSITION => (0, 0),
            InterfaceBinding::Location(location) => (1, location),
            _ => (2, 0),
        });
        let is_in_order = interface_vars
            .iter()
            .map(|variable| variable.span)
            .filter(|variable_span| span.contains(variable_span.start))
            .is_sorted();
        let field = |variable: &InterfaceVariable| {
            let name = match variable.role {
                InterfaceBinding::Builtin(system) if !system.wgsl().is_empty() && variable.semantic.is_none() => {
                    system.wgsl().into()
                }
                _ => path_to_identifier(&variable.name),
            };
            let name =
                if name.starts_with(|first: char| first.is_ascii_digit()) { format!("part_{name}") } else { name };
            Field {
                name: module.intern_symbol(&name),
                ty: variable.ty,
                span: if is_in_order && span.contains(variable.span.start) { variable.span } else { NONE },
            }
        };
        let fields: Vec<_> = interface_vars.iter().map(field).collect();
        // If a struct also held an invocation id, WGSL would treat the workgroup id as non-uniform and reject barriers.
        if interface_vars.is_empty() || entry.stage == Stage::Compute {
            interface_vars
                .iter_mut()
                .enumerate()
                .for_each(|(index, variable)| variable.site = InterfaceSite::Param(index));
            let param = |field: &Field| module.add_var(field.name, field.ty, Storage::Param(Direction::In), NONE);
            return Self { vars: fields.iter().map(param).collect(), interface_vars };
        }
        let id = module.add_struct(
            &format!("{:?}{}", entry.stage, if is_output { "Output" } else { "Input" }),
            fields,
            span,
        );
        (0..).zip(&mut interface_vars).for_each(|(index, variable)| variable.site = InterfaceSite::Field(id, index));
        let entry_index = module
            .items
            .iter()
            .position(|&item| matches!(item, Item::Function(it) | Item::Prototype(it, _) if it == module.entry));
        position = if span.is_none() {
            entry_index.unwrap_or(module.items.len())
        } else {
            position.min(entry_index.unwrap_or(position))
        };
        module.items.insert(position, Item::Struct(id));
        let (name, storage) =
            if is_output { ("output", Storage::Local) } else { ("input", Storage::Param(Direction::In)) };
        let name = module.intern_symbol(name);
        Self { vars: vec![module.add_var(name, Type::Struct(id), storage, NONE)], interface_vars }
    }

    fn build_access(&self, module: &mut Module, role: InterfaceBinding) -> Option<ExprId> {
        Some(match self.interface_vars.iter().find(|variable| variable.role == role)?.site {
            InterfaceSite::Param(index) => module.build_var_ref(self.vars[index], NONE),
            InterfaceSite::Field(_, index) => build_access_chain(module, self.vars[0], &[index]),
            InterfaceSite::Result => return None,
        })
    }

    /// Reads the input `leaf`, converted to the type that the source declares.
    fn read_input(&self, module: &mut Module, leaf: &InterfaceLeaf) -> ExprId {
        match self.build_access(module, leaf.variable.role).filter(|_| leaf.is_active) {
            // Direct3D 9's `VFACE` is a float whose sign gives the facing.
            Some(is_front_facing) if leaf.key == "VFACE0" && leaf.ty == Type::FLOAT => {
                let [back, front] = [-1.0, 1.0].map(|sign| module.build_literal(Value::Float(sign), NONE));
                module.build_builtin_call(Builtin::Select, &[back, front, is_front_facing], Type::FLOAT, NONE)
            }
            Some(field) => convert_interface_value(module, field, leaf.ty),
            None => module.build_zero(leaf.ty, NONE),
        }
    }
}

/// Converts `value` to the type `to`, truncating or padding it like a vertex attribute. `value` must be simple.
fn convert_interface_value(module: &mut Module, value: ExprId, to: Type) -> ExprId {
    let from = module[value].ty;
    let Some(scalar) = to.scalar().filter(|_| from != to) else {
        let component = |index| {
            if from.is_vector() {
                let copy = module.duplicate_expr(value);
                module.build_access(copy, index)
            } else {
                value
            }
        };
        let components: Vec<_> = (0..from.width().into()).map(component).collect();
        return if from == to { value } else { module.build_constructor(to, &components, NONE) };
    };
    let truncated = if from.width() > to.width() {
        module.build_swizzle(value, Swizzle::new(&[0, 1, 2][..to.width().into()], false), NONE)
    } else {
        value
    };
    let converted = convert_scalar_type(module, truncated, scalar);
    let padding = (from.width()..to.width())
        .map(|component| module.build_literal(Value::Bool(component == 3).convert(scalar), NONE));
    let parts: Vec<_> = [converted].into_iter().chain(padding).collect();
    if parts.len() == 1 { converted } else { module.build_constructor(to, &parts, NONE) }
}

/// Sets `module.entry` to a function named `main`, and returns its inputs and outputs.
pub fn build_main(module: &mut Module, unit: &TranslationUnit, entry: &EntryPoint) -> [Vec<InterfaceVariable>; 2] {
    let interface_vars = match unit.dialect.rules().has_signature_interface {
        true => {
            conventions::restore_position_w(module, unit, entry);
            let interface_vars = try_reuse_signature(module, entry).unwrap_or_else(|| build_wrapper(module, entry));
            if unit.dialect.is_for_vulkan() {
                conventions::correct_returned_position(module, unit, &interface_vars[1]);
            }
            interface_vars
        }
        false => lower_varyings(module, unit, entry),
    };
    // Transforms treat every function after the entry function as generated, so it is moved to the end.
    let (old, new) = (module.entry, FunctionId(module.functions.len() as u32));
    let function = Function {
        name: module.intern_symbol("main"),
        body: std::mem::take(&mut module[old].body),
        ..module[old].clone()
    };
    module.functions.push(function);
    module.items.retain(|item| !matches!(*item, Item::Prototype(function, _) if function == old));
    module.items.iter_mut().filter(|item| **item == Item::Function(old)).for_each(|item| *item = Item::Function(new));
    module.entry = new;
    interface_vars
}

/// Returns the first color output if only the second is written. The targets need both for dual-source blending,
/// so the missing one is zero.
fn build_missing_first_color(interface_vars: &[InterfaceVariable]) -> Option<InterfaceVariable> {
    let second = interface_vars.iter().find(|variable| variable.role == InterfaceBinding::SecondColor)?;
    let (role, name) = (InterfaceBinding::Location(0), "first_colour".into());
    let semantic = second.semantic.as_ref().map(|_| "SV_TARGET0".into());
    interface_vars.iter().all(|variable| variable.role != role).then(|| InterfaceVariable {
        role,
        name,
        semantic,
        span: NONE,
        ..second.clone()
    })
}

/// Returns the inputs and outputs of `entry` if its signature already consists of exactly those.
fn try_reuse_signature(module: &Module, entry: &EntryPoint) -> Option<[Vec<InterfaceVariable>; 2]> {
    let Function { params, result, .. } = &module[entry.function];
    let variable = |leaf: &InterfaceLeaf| {
        let position = leaf
            .root
            .map(|var| params.iter().position(|&param| param == var && module.get_direction(param) == Direction::In));
        let site = match (leaf.root.map_or(*result, |var| module[var].ty), &leaf.path[..], position) {
            (_, _, Some(None)) => return None,
            (Type::Struct(id), &[field], _) => InterfaceSite::Field(id, field),
            (_, [], position) => position.flatten().map_or(InterfaceSite::Result, InterfaceSite::Param),
            _ => return None,
        };
        (leaf.is_active && leaf.ty == leaf.variable.ty && leaf.column_index.is_none())
            .then(|| InterfaceVariable { site, ..leaf.variable.clone() })
    };
    let [inputs, outputs] =
        [&entry.inputs, &entry.outputs].map(|leaves| leaves.iter().map(variable).collect::<Option<Vec<_>>>());
    let (inputs, outputs) = (inputs?, outputs?);
    let are_distinct = |interface_vars: &[InterfaceVariable]| {
        (0..interface_vars.len())
            .all(|index| interface_vars[..index].iter().all(|other| other.role != interface_vars[index].role))
    };
    let shares_struct = inputs.iter().any(|input| outputs.iter().any(|output| output.site == input.site));
    let has_position = entry.stage != Stage::Vertex || outputs.iter().any(|variable| variable.role == POSITION);
    let is_complete = has_position && build_missing_first_color(&outputs).is_none();
    (are_distinct(&inputs) && are_distinct(&outputs) && !shares_struct && is_complete).then_some([inputs, outputs])
}

/// Constructs a parameter value of type `ty` from its `leaves`, which are in declaration order.
fn assemble_argument<'a>(
    module: &mut Module,
    ty: Type,
    input: &StageIo,
    leaves: &mut Peekable<impl Iterator<Item = &'a InterfaceLeaf>>,
) -> ExprId {
    if module.get_matrix_shape(ty).is_some() && leaves.peek().is_some_and(|leaf| leaf.column_index.is_some()) {
        let stored_type = module.transpose_type(ty);
        let columns: Vec<_> = module
            .get_member_types(stored_type)
            .into_iter()
            .map(|column| assemble_argument(module, column, input, leaves))
            .collect();
        let stored = module.build_constructor(stored_type, &columns, NONE);
        return module.transpose_matrix(stored);
    }
    if ty.is_scalar_or_vector() {
        return match leaves.next() {
            Some(leaf) => input.read_input(module, leaf),
            None => module.build_zero(ty, NONE),
        };
    }
    let parts: Vec<_> =
        module.get_member_types(ty).into_iter().map(|part| assemble_argument(module, part, input, leaves)).collect();
    module.build_constructor(ty, &parts, NONE)
}

fn build_wrapper(module: &mut Module, entry: &EntryPoint) -> [Vec<InterfaceVariable>; 2] {
    let Function { name, params, result, span, .. } = module[entry.function].clone();
    module.add_note(
        Span { end: module[entry.function].body.span.start, ..span },
        "The target's entry point cannot have this signature, so a generated `main` calls this function.",
    );
    if &module[name] == "main" {
        module[entry.function].name = module.intern_symbol(&format!("{}_main", entry.stage.name()));
    }
    let id = FunctionId(module.functions.len() as u32);
    module.entry = id;
    let [input, output] = [false, true].map(|is_output| StageIo::new(module, entry, is_output, &FxHashSet::default()));
    let (mut stmts, mut args, mut locals) = (Vec::new(), Vec::new(), FxHashMap::default());
    for leaf in entry
        .inputs
        .iter()
        .filter(|leaf| leaf.root.is_some_and(|var| module.items.contains(&Item::Var(var))))
        .collect::<Vec<_>>()
    {
        let (target, value) =
            (build_access_chain(module, leaf.root.unwrap_or_default(), &leaf.path), input.read_input(module, leaf));
        stmts.push(module.build_assignment(target, value, NONE));
    }
    for param in params {
        let (Var { name, ty, .. }, direction) = (module[param].clone(), module.get_direction(param));
        let mut leaves = entry.inputs.iter().filter(|leaf| leaf.root == Some(param)).peekable();
        let mut value = (direction != Direction::Out).then(|| assemble_argument(module, ty, &input, &mut leaves));
        if direction != Direction::In {
            let local = module.add_var(name, ty, Storage::Local, NONE);
            stmts.push(Stmt::new(StmtKind::Declare(local, value), NONE));
            locals.insert(Some(param), local);
            value = Some(module.build_var_ref(local, NONE));
        }
        args.extend(value);
    }
    let args = module.add_expr_list(&args);
    let call = module.add_expr(ExprKind::Call(entry.function, args), result, NONE);
    let result_var =
        (result != Type::Void).then(|| *locals.entry(None).or_insert(module.add_temporary("result", result)));
    stmts.push(Stmt::new(result_var.map_or(StmtKind::Expr(call), |var| StmtKind::Declare(var, Some(call))), NONE));
    let result = output.vars.first().copied().map_or(Type::Void, |var| module[var].ty);
    if result != Type::Void {
        let value = |variable: &InterfaceVariable| match entry
            .outputs
            .iter()
            .find(|leaf| leaf.variable.role == variable.role)
        {
            Some(leaf) => {
                let part = build_access_chain(module, locals[&leaf.root], &leaf.path);
                let part = leaf.column_index.map_or(part, |index| module.copy_matrix_column(part, index));
                convert_interface_value(module, part, variable.ty)
            }
            None => module.build_zero(variable.ty, NONE),
        };
        let values: Vec<_> = output.interface_vars.iter().map(value).collect();
        stmts.push(Stmt::new(StmtKind::Return(Some(module.build_constructor(result, &values, NONE))), NONE));
    }
    let (params, body) = (input.vars, Block::from_stmts(stmts));
    module.functions.push(Function { name, params, result, body, span: NONE, effects: Effects::default() });
    module.items.push(Item::Function(id));
    [input.interface_vars, output.interface_vars]
}

/// Returns the uses of each varying that can be replaced entirely by fields of the input or output struct.
fn find_direct_uses<'a>(
    module: &Module,
    unit: &TranslationUnit,
    entry: &'a EntryPoint,
) -> FxHashMap<VarId, Vec<(ExprId, &'a InterfaceLeaf)>> {
    let is_replaceable = |(leaf, is_output): &(&InterfaceLeaf, bool)| match is_output {
        true => leaf.is_active && leaf.ty == leaf.variable.ty,
        false => leaf.variable.role != POSITION || !conventions::needs_frag_coord_conversion(unit),
    };
    let sides = entry.inputs.iter().map(|leaf| (leaf, false)).chain(entry.outputs.iter().map(|leaf| (leaf, true)));
    let leaves: FxHashMap<_, _> =
        sides.filter(is_replaceable).filter_map(|(leaf, _)| Some(((leaf.root?, leaf.path.clone()), leaf))).collect();
    let mut uses: FxHashMap<_, _> = unit
        .declared
        .varyings
        .iter()
        .filter(|it| module[it.var].init.is_none())
        .map(|it| (it.var, Vec::new()))
        .collect();
    module.visit_block(&module[entry.function].body, &mut |expr| {
        if let Some(((var, _), &leaf)) = get_constant_path(module, expr).and_then(|key| leaves.get_key_value(&key)) {
            uses.get_mut(var).into_iter().for_each(|var_uses| var_uses.push((expr, leaf)));
        }
    });
    let mut use_counts = FxHashMap::<VarId, usize>::default();
    for expr in module.collect_used_exprs() {
        if let ExprKind::Var(var) = module[expr].kind {
            *use_counts.entry(var).or_default() += 1;
        }
    }
    uses.retain(|var, var_uses| var_uses.len() == use_counts.get(var).copied().unwrap_or(0));
    uses
}

fn lower_varyings(module: &mut Module, unit: &TranslationUnit, entry: &EntryPoint) -> [Vec<InterfaceVariable>; 2] {
    let direct = find_direct_uses(module, unit, entry);
    let [input, output] = [false, true].map(|is_output| {
        let vars = unit.declared.varyings.iter().filter(|it| it.is_output == is_output && direct.contains_key(&it.var));
        let block = |var: VarId| {
            if let (Type::Struct(id), true) =
                (module.get_base_type(module[var].ty), unit.declared.blocks.contains_key(&var))
            {
                Some(Item::Struct(id))
            } else {
                None
            }
        };
        let replaced = vars.flat_map(|it| [Some(Item::Var(it.var)), block(it.var)]).flatten().collect();
        StageIo::new(module, entry, is_output, &replaced)
    });
    for varying in &unit.declared.varyings {
        let Var { name, span, .. } = module[varying.var];
        module[varying.var].name = module.intern_symbol(&path_to_identifier(&module[name]));
        let Some(uses) = direct.get(&varying.var) else {
            module.add_note(
                span,
                "This variable is used outside `main` or as an aggregate, so it remains a global that `main` copies.",
            );
            continue;
        };
        for &(expr, leaf) in uses {
            let field = varying
                .is_output
                .then(|| output.build_access(module, leaf.variable.role))
                .flatten()
                .unwrap_or_else(|| input.read_input(module, leaf));
            module.set_span_recursively(field, module[expr].span);
            module.replace_expr(expr, field);
        }
    }
    let is_copied = |leaf: &&InterfaceLeaf| {
        leaf.root.is_some_and(|var| !direct.contains_key(&var) && module.items.contains(&Item::Var(var)))
    };
    let [copied_inputs, copied_outputs] =
        [&entry.inputs, &entry.outputs].map(|leaves| leaves.iter().filter(is_copied).collect::<Vec<_>>());
    let mut prologue = Vec::new();
    for leaf in copied_inputs {
        let (target, mut value) =
            (build_access_chain(module, leaf.root.unwrap_or_default(), &leaf.path), input.read_input(module, leaf));
        if leaf.variable.role == POSITION {
            value = conventions::convert_frag_coord(module, unit, value, leaf.variable.span);
        }
        prologue.push(module.build_assignment(target, value, NONE));
    }
    prologue.extend(output.vars.first().copied().map(|var| Stmt::new(StmtKind::Declare(var, None), NONE)));
    let build_epilogue = |module: &mut Module, span: Span| {
        let mut stmts = Vec::new();
        for leaf in &copied_outputs {
            let value = build_access_chain(module, leaf.root.unwrap_or_default(), &leaf.path);
            let (target, value) = (
                output.build_access(module, leaf.variable.role),
                convert_interface_value(module, value, leaf.variable.ty),
            );
            stmts.extend(target.map(|target| module.build_assignment(target, value, span)));
        }
        stmts.extend(
            output
                .build_access(module, POSITION)
                .map(|position| conventions::convert_clip_position(module, unit, position, span)),
        );
        stmts.push(Stmt::new(
            StmtKind::Return(output.vars.first().copied().map(|var| module.build_var_ref(var, NONE))),
            span,
        ));
        stmts
    };
    let result = output.vars.first().map_or(Type::Void, |&var| module[var].ty);
    let mut body = std::mem::take(&mut module[entry.function].body);
    if result != Type::Void {
        if !body.always_terminates() {
            body.stmts
                .push(Stmt::new(StmtKind::Return(None), Span { start: body.span.end.saturating_sub(1), ..body.span }));
        }
        body.rewrite(&mut |block| {
            let expanded = |stmt: Stmt| {
                if matches!(stmt.kind, StmtKind::Return(_)) { build_epilogue(module, stmt.span) } else { vec![stmt] }
            };
            block.stmts = std::mem::take(&mut block.stmts).into_iter().flat_map(expanded).collect();
        });
    }
    body.stmts.splice(..0, prologue);
    let main = &mut module[entry.function];
    (main.params, main.result, main.body) = (input.vars, result, body);
    [input.interface_vars, output.interface_vars]
}
