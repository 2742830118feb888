//! Merges all passes into one module, because the output is one file. Declarations from Common are deduplicated.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::stage::Stage;
use super::structural_hash;
use crate::graph::RenderGraph;
use crate::ir::*;
use crate::project::{Project, Sources};
use crate::source::Span;

/// The metadata that the runtime needs in addition to the code.
pub struct Program {
    /// In execution order.
    pub passes: Vec<EntryPoint>,
    pub frag_coord: VarId,
    pub discarded: VarId,
    /// For each variable of the merged module, whether it is top-level and its value never changes.
    pub is_invariant: Vec<bool>,
}

impl Program {
    /// Returns the vertex, fragment and compute shaders.
    pub fn stages(&self) -> impl Iterator<Item = (&EntryPoint, &Stage)> {
        self.passes.iter().filter(|_| !crate::LITE).filter_map(|entry| Some((entry, entry.stage.as_ref()?)))
    }

    /// Returns whether the program consists of stages that the caller runs, instead of full-screen render passes.
    pub fn has_stages(&self) -> bool {
        self.passes.iter().any(|entry| entry.stage.is_some())
    }
}

pub struct EntryPoint {
    /// The index into `Translation::passes`.
    pub index: usize,
    pub tab: usize,
    pub stage: Option<Stage>,
    /// The name of the render pass, or the empty string for a stage.
    pub pass_name: &'static str,
    is_displayed: bool,
    pub main: FunctionId,
    /// The combined samplers that the source declares, each with the index of its channel.
    pub samplers: Vec<(VarId, u8)>,
    pub has_derivatives: bool,
    pub discards: bool,
    globals: Vec<VarId>,
}

/// Declarations from two passes are merged if their keys are equal. The last field is the structural hash.
type DeclarationKey = (Span, Symbol, SmallVec<Type, 4>, SmallVec<FunctionId, 4>, u64);

struct Merger {
    merged: Module,
    shared: FxHashMap<DeclarationKey, Item>,
    /// Each item with its source position, which determines the output order.
    positioned_items: Vec<(u32, Item)>,
    var_positions: FxHashMap<VarId, u32>,
    struct_positions: Vec<u32>,
    frag_coord: VarId,
    discarded: VarId,
}

impl Merger {
    /// Moves `position` after the structs in `types`. Python must define a class before its uses, and a struct that a
    /// frontend generated has no source position.
    fn get_position_after_structs(&self, position: u32, types: impl IntoIterator<Item = Type>) -> u32 {
        let get_position = |ty| {
            if let Type::Struct(id) = self.merged.get_base_type(ty) { self.struct_positions[id.index()] } else { 0 }
        };
        types.into_iter().map(get_position).fold(position, u32::max)
    }
}

pub fn merge_modules(project: &Project, graph: &RenderGraph, modules: &[(usize, Module)]) -> (Module, Program) {
    let sources = Sources::new(project);
    let mut merged = Module::with_capacity_for_source(project.passes.iter().map(|pass| pass.code.len()).sum());
    merged.semantics = modules.iter().map(|(_, module)| module.semantics).max().unwrap_or_default();
    // The runtime defines these two. They are narrowed with the pixels, like any other global.
    let [frag_coord, discarded] = [("gl_FragCoord", Type::VEC4), ("discarded", Type::BOOL)].map(|(name, ty)| {
        let name = merged.intern_symbol(name);
        merged.add_var(name, ty, Storage::Global, Span::NONE)
    });
    let (shared, var_positions, struct_positions) = Default::default();
    let mut merger =
        Merger { merged, shared, positioned_items: Vec::new(), var_positions, struct_positions, frag_coord, discarded };
    let import_pass = |(index, (tab, module)): (usize, &(usize, Module))| {
        ModuleImporter::new(&mut merger, module).import_pass(index, *tab, sources.tabs[*tab].span())
    };
    let mut passes: Vec<_> = modules.iter().enumerate().map(import_pass).collect();
    // The caller runs stages individually, so they keep their source order.
    passes.sort_by_key(|pass| graph.find_shader_pass(pass.index).filter(|_| pass.stage.is_none()));

    let Merger { mut merged, mut positioned_items, .. } = merger;
    positioned_items.sort_by_key(|&(position, _)| position);
    merged.items = positioned_items.iter().map(|&(_, item)| item).collect();
    merged.entry = passes.last().map_or_else(FunctionId::default, |pass| pass.main);
    merged.trivia = merge_trivia(modules);
    match &passes[..] {
        [] | [_] => {}
        [EntryPoint { stage: None, .. }, ..] => suffix_names_by_pass(&mut merged, &positioned_items, &passes, &sources),
        _ => suffix_entry_names(&mut merged, &passes),
    }
    merged.analyze_effects().expect("the frontend rejects recursion");
    let is_invariant = initialize_globals(&mut merged, &passes);
    (merged, Program { passes, frag_coord, discarded, is_invariant })
}

fn merge_trivia(modules: &[(usize, Module)]) -> std::rc::Rc<[Trivia]> {
    if let [(_, only)] = modules {
        return only.trivia.clone();
    }
    let mut all: Vec<_> = modules.iter().flat_map(|(_, module)| module.trivia.iter()).collect();
    all.sort_by_key(|trivia| trivia.span);
    all.dedup_by_key(|trivia| trivia.span);
    all.into_iter().cloned().collect()
}

/// Adds the pass name to names that several tabs declare, as in `mainImage_buffer_a`. The names in shared tabs and in
/// the displayed pass are unchanged.
fn suffix_names_by_pass(
    module: &mut Module,
    positioned_items: &[(u32, Item)],
    passes: &[EntryPoint],
    sources: &Sources,
) {
    fn get_name_mut(module: &mut Module, item: Item) -> &mut Symbol {
        match item {
            Item::Var(var) => &mut module[var].name,
            Item::Struct(id) => &mut module[id].name,
            Item::Function(function) | Item::Prototype(function, _) => &mut module[function].name,
        }
    }
    let mut owner_tabs = FxHashMap::<Symbol, Option<usize>>::default();
    let mut shared_names = FxHashSet::default();
    for &(position, item) in positioned_items {
        let (name, tab) = (*get_name_mut(module, item), sources.find_tab(position));
        shared_names.extend((*owner_tabs.entry(name).or_insert(tab) != tab).then_some(name));
    }
    for &(position, item) in positioned_items {
        let (name, tab) = (*get_name_mut(module, item), sources.find_tab(position));
        if shared_names.contains(&name)
            && let Some(pass) = passes.iter().find(|pass| Some(pass.tab) == tab && !pass.is_displayed)
        {
            let suffixed_name = format!("{}_{}", &module[name], pass.pass_name.to_lowercase().replace(' ', "_"));
            *get_name_mut(module, item) = module.intern_symbol(&suffixed_name);
        }
    }
}

/// Adds the stage title to each entry function's name, as in `main_vertex`, because every stage has a `main`.
fn suffix_entry_names(module: &mut Module, passes: &[EntryPoint]) {
    for (main, stage) in passes.iter().filter_map(|pass| Some((pass.main, pass.stage.as_ref()?))) {
        let title = stage.get_title().replace("::", "_").replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        module[main].name = module.intern_symbol(&format!("main_{title}"));
    }
}

/// Makes `main` initialize the non-invariant globals for each pixel. Returns whether each variable is invariant.
fn initialize_globals(module: &mut Module, passes: &[EntryPoint]) -> Vec<bool> {
    let mutated = module.find_mutated_vars();
    let mut is_invariant = vec![false; module.vars.len()];
    for &item in &module.items {
        if let Item::Var(var) = item {
            let is_invariant_expr = |expr: ExprId| match module[expr].kind {
                ExprKind::Var(other) => is_invariant[other.index()] || module[other].storage == Storage::Const,
                _ => !module[expr].has_any_trait(!Traits::RUNTIME) || module[expr].is_constant(),
            };
            is_invariant[var.index()] =
                matches!(module[var].storage, Storage::Const | Storage::Global | Storage::Override)
                    && !mutated[var.index()]
                    && module[var]
                        .init
                        .is_none_or(|init| !module.any_subexpr(init, &mut |expr| !is_invariant_expr(expr)));
        }
    }
    let mut has_changed = false;
    for pass in passes {
        let mut stores = Vec::new();
        for &var in pass.globals.iter().filter(|var| !is_invariant[var.index()]) {
            module.add_note(module[var].span, "Each pixel has its own copy of this global, so `main` initializes it.");
            let value = match module[var].init {
                Some(init) => module.duplicate_expr(init),
                None => module.build_zero(module[var].ty, Span::NONE),
            };
            let target = module.build_var_ref(var, Span::NONE);
            stores.push(module.build_assignment(target, value, Span::NONE));
        }
        has_changed |= !stores.is_empty();
        module[pass.main].body.stmts.splice(..0, stores);
    }
    // For external callers, an initializer also stays at the top level if it does not require a running shader.
    for var in passes.iter().flat_map(|pass| &pass.globals) {
        let is_static = |init: &ExprId| module[*init].is_constant() || !module[*init].has_any_trait(!Traits::RUNTIME);
        module[*var].init = module[*var].init.filter(is_static);
    }
    if has_changed {
        module.analyze_effects().expect("the frontend rejects recursion");
    }
    is_invariant
}

/// Copies one pass into the merged module.
struct ModuleImporter<'a> {
    to: &'a mut Merger,
    from: &'a Module,
    symbols: Vec<Option<Symbol>>,
    vars: Vec<Option<VarId>>,
    functions: Vec<FunctionId>,
    structs: Vec<Option<StructId>>,
    has_derivatives: bool,
}

impl<'a> ModuleImporter<'a> {
    fn new(to: &'a mut Merger, from: &'a Module) -> Self {
        Self {
            to,
            from,
            symbols: vec![None; from.names.len()],
            vars: vec![None; from.vars.len()],
            functions: vec![FunctionId::default(); from.functions.len()],
            structs: vec![None; from.structs.len()],
            has_derivatives: from
                .exprs
                .iter()
                .any(|expr| matches!(expr.kind, ExprKind::Builtin(it, _) if it.is_derivative())),
        }
    }

    fn import_pass(mut self, index: usize, tab: usize, span: Span) -> EntryPoint {
        let from = self.from;
        let (mut samplers, mut globals) = (Vec::new(), Vec::new());
        let mut is_defined = vec![false; from.functions.len()];
        let mut new_vars = Vec::new();
        for &item in &from.items {
            match item {
                Item::Struct(id) => _ = self.import_type(Type::Struct(id)),
                Item::Function(function) => is_defined[function.index()] = true,
                Item::Prototype(..) => {}
                Item::Var(old) => {
                    // The runtime defines the predeclared variables, and Python needs no buffer around its uniforms.
                    if from.interface.is_predeclared(old) || from.interface.default_buffer == Some(old) {
                        continue;
                    }
                    let previous_var_count = self.to.merged.vars.len();
                    let var = self.import_var(old);
                    samplers.extend(from.interface.find_channel(old).map(|channel| (var, channel)));
                    globals.extend((from[old].storage == Storage::Global).then_some(var));
                    new_vars.extend((var.index() >= previous_var_count).then_some((old, var)));
                }
            }
        }
        for function in from.sort_callees_first().expect("the frontend rejects recursion") {
            if is_defined[function.index()] {
                self.import_function(function, span);
            }
        }
        for (old, var) in new_vars {
            let mut position = self.to.get_position_after_structs(from[old].span.start, [self.to.merged[var].ty]);
            if let Some(init) = from[old].init {
                let init = self.import_expression(init);
                let Merger { merged, var_positions, .. } = &mut *self.to;
                merged[var].init = Some(init);
                // Python evaluates top-level code in order, and a macro may use one that is defined after it.
                merged.visit_expr(init, &mut |expr| {
                    if let ExprKind::Var(used) = merged[expr].kind {
                        position = position.max(var_positions.get(&used).copied().unwrap_or(0));
                    }
                });
            }
            self.to.var_positions.insert(var, position);
            self.to.positioned_items.push((position, Item::Var(var)));
        }
        let main = self.functions[from.entry.index()];
        let mut stage = Stage::from_module(from, |var| self.import_var(var));
        if let Some(Stage { inputs, outputs, resources, workgroup_size_exprs, .. }) = &mut stage {
            *workgroup_size_exprs = workgroup_size_exprs.map(|size| self.import_size(size));
            inputs.iter_mut().chain(outputs).for_each(|variable| variable.ty = self.import_type(variable.ty));
            resources.iter().for_each(|bound| bound.apply_defaults(&mut self.to.merged));
        }
        EntryPoint {
            index,
            tab,
            stage,
            pass_name: from.interface.render_pass.as_ref().map_or("", |pass| pass.name),
            is_displayed: from.interface.frag_coord.is_some_and(|frag_coord| frag_coord.window_size.is_some()),
            main,
            samplers,
            has_derivatives: self.has_derivatives,
            discards: from[from.entry].effects.discards,
            globals,
        }
    }

    /// The passes of one host compile their shared code alike, so their declarations need no hash.
    fn compute_structural_hash(&self, hash: impl FnOnce(&Module) -> u64) -> u64 {
        if crate::LITE || self.from.interface.render_pass.is_some() { 0 } else { hash(self.from) }
    }

    fn import_symbol(&mut self, old: Symbol) -> Symbol {
        *self.symbols[get_symbol_index(old)].get_or_insert_with(|| self.to.merged.intern_symbol(&self.from[old]))
    }

    fn import_type(&mut self, old: Type) -> Type {
        match old {
            Type::Array(array) => {
                let element = self.import_type(self.from[array].element);
                let size = self.import_size(self.from.get_array_size(old));
                self.to.merged.add_array_type(element, self.from[array].length, size)
            }
            Type::Struct(id) => Type::Struct(self.structs[id.index()].unwrap_or_else(|| self.import_struct(id))),
            _ => old,
        }
    }

    /// Imports a size expression. Returns `None` if there is none, or if it uses a constant that is declared later.
    fn import_size(&mut self, old: Option<SizeId>) -> Option<SizeId> {
        self.to.merged.import_size(self.from, old?, &|constant| self.vars[constant.index()])
    }

    fn import_struct(&mut self, old: StructId) -> StructId {
        let Struct { name, ref fields, span, .. } = self.from[old];
        let fields: Vec<_> = fields
            .iter()
            .map(|it| Field { name: self.import_symbol(it.name), ty: self.import_type(it.ty), ..*it })
            .collect();
        let name = self.import_symbol(name);
        let hash = self.compute_structural_hash(|from| structural_hash::hash_struct(from, old));
        let position = self.to.get_position_after_structs(span.start, fields.iter().map(|field| field.ty));
        let Merger { merged, shared, positioned_items, struct_positions, .. } = &mut *self.to;
        let key = (span, name, fields.iter().map(|field| field.ty).collect(), SmallVec::new(), hash);
        let id = if let Some(&Item::Struct(id)) = shared.get(&key) {
            id
        } else {
            let id = StructId(merged.structs.len() as u32);
            merged.structs.push(Struct { name, fields, ..self.from[old] });
            shared.insert(key, Item::Struct(id));
            positioned_items.push((position, Item::Struct(id)));
            struct_positions.push(position);
            id
        };
        self.structs[old.index()] = Some(id);
        id
    }

    fn import_var(&mut self, old: VarId) -> VarId {
        if let Some(var) = self.vars[old.index()] {
            return var;
        }
        let Var { name, ty, storage, span, .. } = self.from[old];
        let (name, ty) = (self.import_symbol(name), self.import_type(ty));
        let key = match storage {
            Storage::Input => return self.to.frag_coord,
            Storage::Local | Storage::Param(_) => None,
            // The runtime rebinds a channel for each pass, so one variable serves every dimension.
            Storage::Resource(_) if self.from.interface.find_channel(old).is_some() => {
                Some((Span::NONE, name, SmallVec::new(), SmallVec::new(), 0))
            }
            Storage::Const if self.from[old].init.is_none() => None,
            Storage::Const | Storage::Global | Storage::Override | Storage::Resource(_) | Storage::Shared => Some((
                span,
                name,
                [ty][..].into(),
                SmallVec::new(),
                self.compute_structural_hash(|from| structural_hash::hash_var(from, old)),
            )),
            Storage::Uniform => Some((Span::NONE, name, [ty][..].into(), SmallVec::new(), 0)),
        };
        let var = if let Some(&Item::Var(var)) = key.as_ref().and_then(|key| self.to.shared.get(key)) {
            var
        } else {
            let var = self.to.merged.add_var(name, ty, storage, span);
            self.to.merged[var].value = self.from[old].value.clone();
            self.to.shared.extend(key.map(|key| (key, Item::Var(var))));
            var
        };
        self.vars[old.index()] = Some(var);
        var
    }

    fn import_function(&mut self, old: FunctionId, tab: Span) {
        let from = self.from;
        let Function { name, ref params, result, ref body, span, ref effects } = from[old];
        let (name, result, is_entry) = (self.import_symbol(name), self.import_type(result), old == from.entry);
        let types: SmallVec<_, 4> = params.iter().map(|&param| self.import_type(from[param].ty)).collect();
        let mut callees: SmallVec<_, 4> = effects.callees.iter().map(|callee| self.functions[callee.index()]).collect();
        callees.sort_unstable();
        let position = if span.is_none() { tab.end } else { span.start };
        let position = self.to.get_position_after_structs(position, types.iter().copied().chain([result]));
        let hash = self
            .compute_structural_hash(|from| structural_hash::hash_function(from, old, |var| self.vars[var.index()]));
        let key = (if is_entry { tab } else { span }, name, types, callees, hash);
        if let Some(&Item::Function(existing)) = self.to.shared.get(&key) {
            self.functions[old.index()] = existing;
            return;
        }
        let (params, body) = (params.iter().map(|&param| self.import_var(param)).collect(), self.import_block(body));
        let function = FunctionId(self.to.merged.functions.len() as u32);
        self.to.merged.functions.push(Function { name, params, result, body, span, effects: Effects::default() });
        self.to.shared.insert(key, Item::Function(function));
        self.to.positioned_items.push((position, Item::Function(function)));
        self.functions[old.index()] = function;
    }

    fn import_block(&mut self, old: &Block) -> Block {
        Block { stmts: old.stmts.iter().map(|stmt| self.import_statement(stmt)).collect(), ..*old }
    }

    fn import_statement(&mut self, old: &Stmt) -> Stmt {
        let kind = match &old.kind {
            StmtKind::Declare(var, value) => {
                StmtKind::Declare(self.import_var(*var), value.map(|value| self.import_expression(value)))
            }
            StmtKind::Expr(expr) => StmtKind::Expr(self.import_expression(*expr)),
            StmtKind::Block(block) => StmtKind::Block(self.import_block(block)),
            StmtKind::If(test, then, otherwise) => {
                StmtKind::If(self.import_expression(*test), self.import_block(then), self.import_block(otherwise))
            }
            StmtKind::Loop(loop_stmt) => StmtKind::Loop(Box::new(Loop {
                init: self.import_block(&loop_stmt.init),
                condition: loop_stmt.condition.map(|condition| self.import_expression(condition)),
                body: self.import_block(&loop_stmt.body),
                update: self.import_block(&loop_stmt.update),
                repeat_if: loop_stmt.repeat_if.map(|condition| self.import_expression(condition)),
            })),
            StmtKind::Switch(selector, cases) => {
                let selector = self.import_expression(*selector);
                let case = |case: &Case| Case {
                    labels: case.labels.iter().map(|label| label.map(|label| self.import_expression(label))).collect(),
                    body: self.import_block(&case.body),
                };
                StmtKind::Switch(selector, cases.iter().map(case).collect())
            }
            StmtKind::Return(value) => StmtKind::Return(value.map(|value| self.import_expression(value))),
            StmtKind::Break | StmtKind::Continue => old.kind.clone(),
            StmtKind::Discard => {
                let Merger { merged, discarded, .. } = &mut *self.to;
                merged.add_note(
                    old.span,
                    "A discarded pixel keeps running as a helper invocation for derivatives, and its result is not stored.",
                );
                let (target, true_literal) =
                    (merged.build_var_ref(*discarded, old.span), merged.build_literal(Value::Bool(true), old.span));
                return merged.build_assignment(target, true_literal, old.span);
            }
        };
        Stmt::new(kind, old.span)
    }

    fn import_expression(&mut self, old: ExprId) -> ExprId {
        let (from, mut operands) = (self.from, SmallVec::<ExprId, 4>::new());
        let Expr { kind, ty, span, starts_line, .. } = from[old];
        from.for_each_operand(kind, |operand| operands.push(self.import_expression(operand)));
        let kind = match self.to.merged.with_operands(kind, &operands) {
            ExprKind::Literal(value, spelling) => {
                ExprKind::Literal(value, spelling.map(|text| self.import_symbol(text)))
            }
            ExprKind::Var(var) => ExprKind::Var(self.import_var(var)),
            ExprKind::Call(function, args) => ExprKind::Call(self.functions[function.index()], args),
            other => other,
        };
        let ty = self.import_type(ty);
        let expr = self.to.merged.add_expr(kind, ty, span);
        self.to.merged[expr].starts_line = starts_line;
        expr
    }
}
