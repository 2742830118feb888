//! Guards the resource accesses for which the source language defines the out-of-bounds result: a load gives zero, and
//! a store or atomic does nothing. WGSL may access another element instead, and SPIR-V leaves the result undefined.
//!
//! ```text
//! x = particles[i].mass;        x = load_particles_mass(i);
//! data[i] = x;                  if (i < arrayLength(data)) data[i] = x;
//! ```

use rustc_hash::FxHashMap;

use super::bounds_facts::BoundsFacts;
use crate::ir::*;
use crate::source::Span;
use crate::transform::convert_scalar_type;

const LOAD_NOTE: &str = "An out-of-bounds load returns zero in the source language, so a polyfill checks the bounds.";
const STORE_NOTE: &str = "An out-of-bounds store does nothing in the source language, so the bounds are checked.";

/// A resource, and the field and constant indices that lead to the loaded subobject. `None` is a dynamic index.
type AccessPath = (VarId, Vec<Option<u32>>);

struct BoundsCheckInserter<'a> {
    module: &'a mut Module,
    facts: BoundsFacts,
    loaders: &'a mut FxHashMap<AccessPath, FunctionId>,
}

/// Runs after hoisting, which makes each store and atomic an expression statement or an initializer.
pub fn guard_resource_accesses(module: &mut Module) {
    let interface = &module.interface;
    if !interface.resources.iter().any(|it| is_element_buffer(module, it.var) || is_guarded_texture(module, it.var)) {
        return;
    }
    let mut loaders = FxHashMap::default();
    module.rewrite_bodies(|module, _, body| {
        BoundsCheckInserter { facts: BoundsFacts::new(module, body), module, loaders: &mut loaders }
            .guard_block(body, None);
    });
}

/// Whether `var` is an HLSL buffer or a GLSL texel buffer. A GLSL storage block is a struct, and is not guarded.
fn is_element_buffer(module: &Module, var: VarId) -> bool {
    matches!(module[var].ty, Type::Array(array) if module[array].length == 0)
}

/// Whether accesses to the texture `var` need a guard. Other textures are read by `Builtin::Fetch`, which has its own.
fn is_guarded_texture(module: &Module, var: VarId) -> bool {
    let Type::Texture(texture) = module[var].ty else { return false };
    texture.has_any_flag(TextureFlags::STORAGE)
        || (texture.has_any_flag(TextureFlags::MULTISAMPLED) && module.semantics == Semantics::Direct3d)
}

/// Returns the buffer and index, if `expr` is a buffer element or a subobject of one.
fn find_element(module: &Module, expr: ExprId) -> Option<(VarId, ExprId)> {
    match module[expr].kind {
        ExprKind::Index(base, index) if let ExprKind::Var(var) = module[base].kind => {
            is_element_buffer(module, var).then_some((var, index))
        }
        ExprKind::Index(base, _) | ExprKind::Field(base, _) | ExprKind::Swizzle(base, _) => find_element(module, base),
        _ => None,
    }
}

/// Returns the texture, if `expr` is a texel load or store that needs a guard.
fn find_accessed_texture(module: &Module, expr: ExprId) -> Option<VarId> {
    let operation = module
        .decode_texture_operation(expr)
        .filter(|operation| matches!(operation.builtin, Builtin::Load | Builtin::Store))?;
    module.find_root_variable(operation.texture).filter(|&var| is_guarded_texture(module, var))
}

/// Builds `uint(index) < query(resource)` over all components of `index`.
fn build_range_check(module: &mut Module, index: ExprId, query: Builtin, resource: VarId) -> ExprId {
    let (Expr { ty, span, .. }, index) = (module[index], module.duplicate_expr(index));
    let (index, resource) = (convert_scalar_type(module, index, Scalar::Uint), module.build_var_ref(resource, span));
    let limit = module.build_builtin_call(query, &[resource], ty.with_scalar(Scalar::Uint), span);
    let is_below = module.build_binary(BinaryOp::Lt, index, limit, ty.with_scalar(Scalar::Bool));
    if ty.is_vector() { module.build_builtin_call(Builtin::All, &[is_below], Type::BOOL, span) } else { is_below }
}

/// Returns the operands that address the texel in `access`, each with the query for its limit and a variable name.
fn list_texel_coordinates(module: &Module, access: ExprId) -> Vec<(ExprId, Builtin, &'static str)> {
    let Some(TextureOperation { builtin, position, layer, extra_args: rest, .. }) =
        module.decode_texture_operation(access)
    else {
        return Vec::new();
    };
    let sample = rest.first().copied().filter(|_| builtin == Builtin::Load);
    let coordinates = [
        (position, Builtin::TextureSize, "texel"),
        (layer, Builtin::TextureLayers, "layer"),
        (sample, Builtin::TextureSamples, "sample_index"),
    ];
    coordinates.into_iter().filter_map(|(operand, query, name)| Some((operand?, query, name))).collect()
}

fn build_texel_check(module: &mut Module, access: ExprId, texture: VarId) -> ExprId {
    let checks: Vec<_> = list_texel_coordinates(module, access)
        .into_iter()
        .map(|(operand, query, _)| build_range_check(module, operand, query, texture))
        .collect();
    checks[1..].iter().fold(checks[0], |all, &check| module.build_binary(BinaryOp::And, all, check, Type::BOOL))
}

/// Replaces `operand` with a read of a new parameter, which is returned.
fn replace_with_parameter(module: &mut Module, operand: ExprId, name: &str) -> VarId {
    let name = module.intern_symbol(name);
    let param = module.add_var(name, module[operand].ty, Storage::Param(Direction::In), Span::NONE);
    module.set_expr_kind(operand, ExprKind::Var(param));
    param
}

/// Adds `fn name(params) { if condition { return value; } return fallback; }`.
fn add_loader(
    module: &mut Module,
    name: &str,
    params: Vec<VarId>,
    [condition, value, fallback]: [ExprId; 3],
) -> FunctionId {
    [condition, value].into_iter().for_each(|expr| module.set_span_recursively(expr, Span::NONE));
    let [in_bounds, out_of_bounds] =
        [value, fallback].map(|result| Stmt::new(StmtKind::Return(Some(result)), Span::NONE));
    let body = Block::from_stmts(vec![build_guard(condition, vec![in_bounds], Span::NONE), out_of_bounds]);
    let (name, result) = (module.intern_symbol(name), module[value].ty);
    module.functions.push(Function { name, params, result, body, span: Span::NONE, effects: Effects::default() });
    let loader = FunctionId(module.functions.len() as u32 - 1);
    module.items.push(Item::Function(loader));
    loader
}

fn build_guard(condition: ExprId, stmts: Vec<Stmt>, span: Span) -> Stmt {
    Stmt::new(StmtKind::If(condition, Block::from_stmts(stmts), Block::default()), span)
}

/// Appends the steps from the buffer element to `expr` to `steps`, and their field names to `name`.
fn describe_path(module: &Module, expr: ExprId, steps: &mut Vec<Option<u32>>, name: &mut String) {
    match module[expr].kind {
        ExprKind::Field(base, field) => {
            describe_path(module, base, steps, name);
            steps.push(Some(field));
            name.extend(["_", &module.derive_temporary_name(expr)]);
        }
        ExprKind::Index(base, index) if !matches!(module[base].kind, ExprKind::Var(_)) => {
            describe_path(module, base, steps, name);
            steps.push(module.evaluate_integer(index).map(|index| index as u32));
        }
        _ => {}
    }
}

impl BoundsCheckInserter<'_> {
    /// `assumption` is a condition and its value on entry to `block`.
    fn guard_block(&mut self, block: &mut Block, assumption: Option<(ExprId, bool)>) {
        let outer_facts = self.facts.in_bounds.clone();
        if let Some((condition, outcome)) = assumption {
            self.facts.assume_condition(self.module, condition, outcome);
        }
        for stmt in std::mem::take(&mut block.stmts) {
            self.facts.invalidate_written(self.module, &stmt);
            self.guard_stmt(stmt, &mut block.stmts);
        }
        self.facts.in_bounds = outer_facts;
    }

    fn guard_stmt(&mut self, mut stmt: Stmt, out: &mut Vec<Stmt>) {
        if let StmtKind::Expr(expr) | StmtKind::Declare(_, Some(expr)) = stmt.kind
            && self.module[expr].has_any_trait(Traits::STORES)
            && !matches!(self.module[expr].kind, ExprKind::Call(..))
        {
            let mut target = None;
            self.module.for_each_store_target(expr, |lvalue| target = Some(lvalue));
            if let Some(target) = target {
                return self.guard_store(stmt, expr, target, out);
            }
        }
        stmt.exprs().for_each(|expr| self.guard_loads(expr));
        match &mut stmt.kind {
            StmtKind::If(condition, then_block, else_block) => {
                self.guard_block(then_block, Some((*condition, true)));
                self.guard_block(else_block, Some((*condition, false)));
                if then_block.always_terminates() && else_block.is_empty() {
                    self.facts.assume_condition(self.module, *condition, false);
                }
            }
            StmtKind::Loop(loop_stmt) => {
                self.guard_block(&mut loop_stmt.init, None);
                self.guard_block(&mut loop_stmt.body, loop_stmt.condition.map(|condition| (condition, true)));
                self.guard_block(&mut loop_stmt.update, None);
            }
            _ => stmt.blocks_mut().into_iter().for_each(|block| self.guard_block(block, None)),
        }
        out.push(stmt);
    }

    /// `store` is the expression of `stmt`, and `target` is its first operand.
    fn guard_store(&mut self, stmt: Stmt, store: ExprId, target: ExprId, out: &mut Vec<Stmt>) {
        let span = stmt.span;
        self.module.collect_indices(target).into_iter().for_each(|index| self.guard_loads(index));
        let element = find_element(self.module, target)
            .filter(|&(buffer, index)| !self.facts.is_in_bounds(self.module, buffer, index));
        let (texture, coordinates) =
            (find_accessed_texture(self.module, store), list_texel_coordinates(self.module, store));
        let is_guarded = element.is_some() || texture.is_some();
        if let Some((_, index)) = element.filter(|&(_, index)| !self.module.is_simple(index)) {
            out.push(self.module.move_to_temporary(index, "index", span));
        }
        for operand in self.module.collect_operands(store).into_iter().skip(1) {
            let coordinate = coordinates.iter().find(|(coordinate, ..)| *coordinate == operand);
            if is_guarded && (coordinate.is_some() || !self.can_move_into_branch(operand)) {
                self.guard_loads(operand);
                if !self.module.is_simple(operand) {
                    let name = coordinate.map_or("value", |&(.., name)| name);
                    out.push(self.module.move_to_temporary(operand, name, span));
                }
            } else {
                self.facts.in_bounds.extend(element);
                self.guard_loads(operand);
                self.facts.in_bounds.pop_if(|_| element.is_some());
            }
        }
        let condition = match (element, texture) {
            (Some((buffer, index)), _) => build_range_check(self.module, index, Builtin::ArrayLength, buffer),
            (_, Some(texture)) => build_texel_check(self.module, store, texture),
            _ => return out.push(stmt),
        };
        self.module.add_note(span, STORE_NOTE);
        let guarded = match stmt.kind {
            // An atomic must remain the initializer of a declaration.
            StmtKind::Declare(result, _) => {
                out.push(Stmt::new(StmtKind::Declare(result, None), span));
                let (atomic, result) =
                    (self.module.move_to_temporary(store, "original", span), self.module.build_var_ref(result, span));
                vec![atomic, self.module.build_assignment(result, store, span)]
            }
            _ => vec![stmt],
        };
        out.push(build_guard(condition, guarded, span));
    }

    /// Whether `operand` can move into a branch: it has no side effects and no derivatives.
    fn can_move_into_branch(&self, operand: ExprId) -> bool {
        !self.module[operand].has_any_trait(Traits::EFFECTS) && !self.module.uses_derivatives(operand)
    }

    fn guard_loads(&mut self, expr: ExprId) {
        let is_component = match self.module[expr].kind {
            ExprKind::Swizzle(base, _) | ExprKind::Index(base, _) => self.module[base].ty.is_vector(),
            _ => false,
        };
        if let Some((buffer, index)) = find_element(self.module, expr).filter(|_| !is_component) {
            self.module.collect_indices(expr).into_iter().for_each(|index| self.guard_loads(index));
            if !self.facts.is_in_bounds(self.module, buffer, index) {
                self.call_buffer_loader(expr, buffer);
            }
            return;
        }
        self.module.collect_operands(expr).into_iter().for_each(|operand| self.guard_loads(operand));
        if let Some(texture) = find_accessed_texture(self.module, expr) {
            self.call_texel_loader(expr, texture);
        }
    }

    fn call_buffer_loader(&mut self, load: ExprId, buffer: VarId) {
        let module = &mut *self.module;
        let (mut steps, mut name) = (Vec::new(), format!("load_{}", &module[module[buffer].name]));
        describe_path(module, load, &mut steps, &mut name);
        let list_variable_indices = |module: &Module, load: ExprId| -> Vec<ExprId> {
            let indices = module.collect_indices(load).into_iter().enumerate();
            indices
                .filter(|&(depth, index)| depth == 0 || !module[index].is_constant())
                .map(|(_, index)| index)
                .collect()
        };
        for index in list_variable_indices(module, load) {
            module.wrap_expr(index, |module, index| convert_scalar_type(module, index, Scalar::Uint));
        }
        let loader = *self.loaders.entry((buffer, steps)).or_insert_with(|| {
            let value = module.duplicate_expr(load);
            let indices = list_variable_indices(module, value);
            let names = std::iter::once("index").chain(std::iter::repeat("inner_index"));
            let params = indices.iter().zip(names).map(|(&index, name)| replace_with_parameter(module, index, name));
            let params = params.collect();
            // A named constant may be local to the caller.
            module.collect_indices(value).into_iter().for_each(|index| module.fold_constant_expr(index));
            let condition = build_range_check(module, indices[0], Builtin::ArrayLength, buffer);
            let zero = module.build_zero(module[value].ty, Span::NONE);
            add_loader(module, &name, params, [condition, value, zero])
        });
        let args = list_variable_indices(module, load);
        self.replace_with_call(load, loader, &args);
    }

    fn call_texel_loader(&mut self, load: ExprId, texture: VarId) {
        let module = &mut *self.module;
        // Only a multisampled texture can be a parameter, since functions are specialized for storage textures.
        let is_parameter = matches!(module[texture].storage, Storage::Param(_));
        let loader = *self.loaders.entry((texture, Vec::new())).or_insert_with(|| {
            let value = module.duplicate_expr(load);
            let source =
                is_parameter.then(|| replace_with_parameter(module, module.collect_operands(value)[0], "source"));
            let coordinates = list_texel_coordinates(module, value).into_iter();
            let coordinates = coordinates.map(|(operand, _, name)| replace_with_parameter(module, operand, name));
            let params = source.into_iter().chain(coordinates).collect();
            let condition = build_texel_check(module, value, source.unwrap_or(texture));
            let (ty, format) =
                (module[value].ty, module.decode_texture_operation(value).and_then(|operation| operation.ty.format));
            let lacks_alpha = format.is_some_and(|format| format.component_count() < 4);
            let scalar = ty.scalar().unwrap_or(Scalar::Float);
            let components = [false, false, false, lacks_alpha].map(|is_one| Value::Bool(is_one).convert(scalar));
            let fallback = module.build_constant(ty, &components, Span::NONE);
            add_loader(module, &format!("load_{}", &module[module[texture].name]), params, [condition, value, fallback])
        });
        let args = module.collect_operands(load);
        self.replace_with_call(load, loader, &args[usize::from(!is_parameter)..]);
    }

    fn replace_with_call(&mut self, load: ExprId, loader: FunctionId, args: &[ExprId]) {
        self.module.add_note(self.module[load].span, LOAD_NOTE);
        let args = self.module.add_expr_list(args);
        self.module.set_expr_kind(load, ExprKind::Call(loader, args));
    }
}
