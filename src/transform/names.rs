//! Assigns each declaration its name in a target. The source name is kept unless it would change the semantics.
//!
//! ```text
//! float lambda = 1.;               lambda_ = 1.0                 (Python)
//! { float x = x + .3; }            { float x_2 = x + 0.3; }      (HLSL, where x would read itself)
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::source::Span;

/// A target's naming rules.
pub struct NamingRules {
    /// Keywords, and the identifiers that the printer needs in every scope.
    pub is_reserved: fn(&str) -> bool,
    /// Additional identifiers that are reserved at the top level, such as those that polyfills use.
    pub is_reserved_at_top_level: fn(&str) -> bool,
    /// The name by which the output calls a built-in, if a declaration could shadow it.
    pub builtin_name: fn(Builtin) -> Option<&'static str>,
    /// Whether two functions can share a name, given their parameters' types.
    pub can_overload: fn(&[Type], &[Type]) -> bool,
    pub scopes: ScopeRules,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScopeRules {
    /// A name is visible from the end of its declaration to the end of its block.
    Blocks,
    /// As in pre-standard C++: a name is visible in its own initializer, and a loop counter shares the body's scope and
    /// outlives the loop.
    LegacyCpp,
    /// A name is visible in the whole function.
    Functions,
}

/// Tracks every declared name, so that a printer can generate names that do not collide.
#[derive(Clone, Default)]
pub struct NameAllocator {
    symbols: FxHashSet<Symbol>,
    added: FxHashSet<String>,
}

impl NameAllocator {
    /// Reserves and returns `preferred_name`, with underscores appended until it is unique.
    pub fn allocate_name(&mut self, module: &Module, preferred_name: &str) -> String {
        let mut name = preferred_name.to_owned();
        while module.names.get(&name).is_some_and(|symbol| self.symbols.contains(&symbol)) || self.added.contains(&name)
        {
            name.push('_');
        }
        self.added.insert(name.clone());
        name
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Entity {
    Var(VarId),
    Function(FunctionId),
    Struct(StructId),
}

struct Binding {
    name: Symbol,
    entity: Entity,
    /// The binding of the same name that this one shadows.
    shadowed: Option<u32>,
}

struct Namer<'a> {
    module: &'a mut Module,
    rules: &'a NamingRules,
    /// Top-level bindings first, then those of the open scopes.
    bindings: Vec<Binding>,
    /// For each symbol, its innermost binding.
    innermost: Vec<Option<u32>>,
    /// For each symbol, the cached result of `is_reserved`.
    reserved: Vec<Option<bool>>,
    builtin_symbols: Vec<Option<Option<Symbol>>>,
    top_level_count: usize,
    scope_start: usize,
    used_names: FxHashSet<Symbol>,
    /// The source names of the locals in all functions.
    source_names: FxHashSet<Symbol>,
    /// The names in the current function.
    local_names: FxHashSet<Symbol>,
    /// The last numeric suffix that each name was given in the current function.
    counters: FxHashMap<Symbol, u32>,
    /// With function scope: the top-level names that the current function uses.
    outer_uses: FxHashSet<Symbol>,
    /// With `ScopeRules::LegacyCpp`: the counters of the preceding loops in the current block.
    leaked_counters: FxHashMap<Symbol, Type>,
}

/// Renames declarations in place. Must run last, since other transforms add variables.
pub fn assign_names(module: &mut Module, rules: &NamingRules) -> NameAllocator {
    super::drop_out_of_scope_sizes(module);
    let source_names: FxHashSet<_> = module.vars.iter().filter(|var| !var.span.is_none()).map(|var| var.name).collect();
    let mut namer = Namer {
        innermost: vec![None; module.names.len()],
        reserved: vec![None; module.names.len()],
        builtin_symbols: vec![None; Builtin::ALL.len()],
        module,
        rules,
        bindings: Vec::new(),
        top_level_count: 0,
        scope_start: 0,
        used_names: FxHashSet::default(),
        source_names,
        local_names: FxHashSet::default(),
        counters: FxHashMap::default(),
        outer_uses: FxHashSet::default(),
        leaked_counters: FxHashMap::default(),
    };
    namer.bind_top_level();
    for item in namer.module.items.clone() {
        match item {
            Item::Function(function) => namer.visit_function(function),
            Item::Var(var) => namer.module[var].init.into_iter().for_each(|init| namer.visit_expression(init)),
            Item::Struct(id) => namer.rename_reserved_fields(id),
            Item::Prototype(..) => {}
        }
    }
    NameAllocator { symbols: namer.used_names, added: FxHashSet::default() }
}

const RESERVED_NAME_NOTE: &str = "This name is reserved in the target, so it is renamed.";
const NAME_COLLISION_NOTE: &str = "This name would conflict with another in the target's scope, so it is renamed.";
const OVERLOAD_NOTE: &str = "The target cannot distinguish these overloads, so each has its own name.";

impl Namer<'_> {
    fn get_declaration(&mut self, entity: Entity) -> (&mut Symbol, Span) {
        match entity {
            Entity::Var(id) => self.module.vars.get_mut(id.index()).map(|it| (&mut it.name, it.span)),
            Entity::Function(id) => self.module.functions.get_mut(id.index()).map(|it| {
                let header = Span { end: it.body.span.start.clamp(it.span.start, it.span.end), ..it.span };
                (&mut it.name, header)
            }),
            Entity::Struct(id) => self.module.structs.get_mut(id.index()).map(|it| (&mut it.name, it.span)),
        }
        .expect("ids come from this module")
    }

    fn get_name(&mut self, entity: Entity) -> Symbol {
        *self.get_declaration(entity).0
    }

    fn is_reserved(&mut self, name: Symbol) -> bool {
        let compute = || (self.rules.is_reserved)(&self.module[name]);
        match self.reserved.get_mut(get_symbol_index(name)) {
            Some(cached) => *cached.get_or_insert_with(compute),
            None => compute(),
        }
    }

    fn find_innermost_binding(&self, name: Symbol) -> Option<usize> {
        self.innermost.get(get_symbol_index(name)).copied().flatten().map(|index| index as usize)
    }

    fn bind(&mut self, entity: Entity) {
        let name = self.get_name(entity);
        if self.innermost.len() <= get_symbol_index(name) {
            self.innermost.resize(get_symbol_index(name) + 1, None);
        }
        let shadowed = self.innermost[get_symbol_index(name)].replace(self.bindings.len() as u32);
        self.bindings.push(Binding { name, entity, shadowed });
        self.used_names.insert(name);
    }

    /// Renames `entity` to `preferred_name` or, if that is in use, `preferred_name_2` and so on.
    fn rename(&mut self, entity: Entity, preferred_name: &str, is_top_level: bool, reason: &'static str) {
        let base = self.module.intern_symbol(preferred_name);
        let mut name = base;
        while self.local_names.contains(&name)
            || self.find_innermost_binding(name).is_some()
            || self.is_reserved(name)
            || (is_top_level && (self.source_names.contains(&name) || self.used_names.contains(&name)))
            || (is_top_level && (self.rules.is_reserved_at_top_level)(&self.module[name]))
        {
            let number = self.counters.entry(base).and_modify(|last| *last += 1).or_insert(2);
            name = self.module.intern_symbol(&format!("{}_{number}", preferred_name.trim_end_matches('_')));
        }
        self.local_names.insert(name);
        self.used_names.insert(name);
        let (own_name, span) = self.get_declaration(entity);
        *own_name = name;
        self.module.add_note(span, reason);
    }

    fn rename_reserved(&mut self, entity: Entity, is_top_level: bool) {
        let name = self.get_name(entity);
        self.rename(entity, &escape_reserved_name(&self.module[name]), is_top_level, RESERVED_NAME_NOTE);
    }

    fn rename_clashing(&mut self, entity: Entity, is_top_level: bool) {
        let name = self.get_name(entity);
        let preferred_name = self.module[name].to_owned();
        self.rename(entity, &preferred_name, is_top_level, NAME_COLLISION_NOTE);
    }

    fn bind_top_level(&mut self) {
        let entity = |item: &Item| match *item {
            Item::Var(var) => Some(Entity::Var(var)),
            Item::Function(function) => Some(Entity::Function(function)),
            Item::Struct(id) => Some(Entity::Struct(id)),
            Item::Prototype(..) => None,
        };
        // The entry point is bound first, because hosts look it up by name.
        let entry = Entity::Function(self.module.entry);
        let rest: Vec<_> = self.module.items.iter().filter_map(entity).filter(|&it| it != entry).collect();
        self.bind(entry);
        self.local_names = rest.iter().map(|&entity| self.get_name(entity)).collect();
        for entity in rest {
            let name = self.get_name(entity);
            if self.is_reserved(name) || (self.rules.is_reserved_at_top_level)(&self.module[name]) {
                self.rename_reserved(entity, true);
            } else if let Some(earlier) = self.find_innermost_binding(name) {
                self.resolve_duplicate(entity, earlier);
            }
            self.bind(entity);
        }
        self.top_level_count = self.bindings.len();
    }

    fn resolve_duplicate(&mut self, entity: Entity, earlier: usize) {
        let (Entity::Function(new), Entity::Function(last)) = (entity, self.bindings[earlier].entity) else {
            return self.rename_clashing(entity, true);
        };
        let types = |function: FunctionId| -> Vec<_> {
            self.module[function].params.iter().map(|&param| self.module[param].ty).collect()
        };
        let param_types = types(new);
        let mut others =
            std::iter::successors(Some(earlier), |&index| self.bindings[index].shadowed.map(|i| i as usize));
        let is_distinct = |index: usize| {
            matches!(self.bindings[index].entity, Entity::Function(other)
                if other != self.module.entry && (self.rules.can_overload)(&param_types, &types(other)))
        };
        if !others.all(is_distinct) {
            let other = types(last);
            let first_difference = param_types.iter().enumerate().find(|(index, ty)| other.get(*index) != Some(ty));
            let suffix = first_difference
                .map_or_else(|| param_types.len().to_string(), |(_, &ty)| self.module.mangle_type_name(ty));
            self.rename(entity, &format!("{}_{suffix}", &self.module[self.module[new].name]), true, OVERLOAD_NOTE);
        }
    }

    fn rename_reserved_fields(&mut self, id: StructId) {
        for index in 0..self.module[id].fields.len() {
            let Field { name, span, .. } = self.module[id].fields[index];
            if self.is_reserved(name) {
                let mut preferred_name = escape_reserved_name(&self.module[name]);
                while self.module[id].fields.iter().any(|field| self.module[field.name] == preferred_name) {
                    preferred_name.push('_');
                }
                self.module[id].fields[index].name = self.module.intern_symbol(&preferred_name);
                self.module.add_note(span, RESERVED_NAME_NOTE);
            }
        }
    }

    fn visit_function(&mut self, function: FunctionId) {
        let body = std::mem::take(&mut self.module[function].body);
        let params = self.module[function].params.clone();
        // Clearing a set takes time proportional to its capacity, so the capacity from a long function is released.
        self.local_names.clear();
        self.local_names.shrink_to(64);
        self.counters = FxHashMap::default();
        let module = &*self.module;
        let mut reserve = |var: VarId| !module[var].span.is_none() && self.local_names.insert(module[var].name);
        params.iter().for_each(|&param| _ = reserve(param));
        body.visit(&mut |stmt| _ = matches!(stmt.kind, StmtKind::Declare(var, _) if reserve(var)));
        if self.rules.scopes == ScopeRules::Functions {
            self.find_outer_uses(&body);
        }
        self.with_scope(|namer| {
            for param in params {
                namer.visit_type(namer.module[param].ty);
                namer.declare_variable(param, false);
            }
            namer.visit_statements(&body.stmts);
        });
        self.module[function].body = body;
    }

    fn find_outer_uses(&mut self, body: &Block) {
        let module = &*self.module;
        let mut locals = FxHashSet::default();
        body.visit(&mut |stmt| _ = matches!(stmt.kind, StmtKind::Declare(var, _) if locals.insert(var)));
        self.outer_uses = module.structs.iter().map(|it| it.name).collect();
        let list_size_names = |ty: Type| {
            let constants = module.list_size_constants(ty).into_iter().filter(|constant| !locals.contains(constant));
            constants.map(|constant| module[constant].name)
        };
        self.outer_uses.extend(locals.iter().flat_map(|&var| list_size_names(module[var].ty)));
        module.visit_block(body, &mut |expr| {
            if let Type::Array(_) = module[expr].ty {
                self.outer_uses.extend(list_size_names(module[expr].ty));
            }
            if let ExprKind::Call(function, _) = module[expr].kind {
                // The Python printer also names a callee's globals, to move them with the pixels.
                self.outer_uses
                    .extend(module[function].effects.accessed_globals.iter().map(|&global| module[global].name));
            }
            self.outer_uses.extend(match module[expr].kind {
                ExprKind::Var(var) if locals.contains(&var) || matches!(module[var].storage, Storage::Param(_)) => None,
                ExprKind::Var(var) => Some(module[var].name),
                ExprKind::Call(function, _) => Some(module[function].name),
                ExprKind::Builtin(builtin, _) => {
                    (self.rules.builtin_name)(builtin).and_then(|name| module.names.get(name))
                }
                _ => None,
            });
        });
    }

    fn with_scope(&mut self, visit_body: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope_start, self.bindings.len());
        visit_body(self);
        for binding in self.bindings.drain(self.scope_start..).rev() {
            self.innermost[get_symbol_index(binding.name)] = binding.shadowed;
        }
        self.scope_start = outer;
    }

    fn declare_variable(&mut self, var: VarId, is_counter: bool) {
        let (entity, name) = (Entity::Var(var), self.module[var].name);
        let clashes = match (self.find_innermost_binding(name), self.rules.scopes) {
            (Some(index), _) if index >= self.scope_start => true,
            (Some(_), ScopeRules::LegacyCpp) if is_counter => true,
            (_, ScopeRules::LegacyCpp) => {
                self.leaked_counters.get(&name).is_some_and(|&ty| !is_counter || ty != self.module[var].ty)
            }
            (index, ScopeRules::Functions) => index >= Some(self.top_level_count) || self.outer_uses.contains(&name),
            _ => false,
        };
        if self.is_reserved(name) {
            self.rename_reserved(entity, false);
        } else if clashes || self.module[var].span.is_none() {
            self.rename_clashing(entity, false);
        }
        if is_counter && self.rules.scopes == ScopeRules::LegacyCpp {
            self.leaked_counters.insert(self.module[var].name, self.module[var].ty);
        }
        self.bind(entity);
    }

    /// Renames each binding that would shadow `referent` at this use of `name`. `None` refers to a built-in.
    fn resolve_reference(&mut self, name: Symbol, referent: Option<Entity>) {
        let mut next = self.find_innermost_binding(name);
        while let Some(index) = next.filter(|&index| referent.is_none() || index >= self.top_level_count) {
            let Binding { entity, shadowed, .. } = self.bindings[index];
            if Some(entity) == referent {
                return;
            }
            if self.get_name(entity) == name {
                match referent {
                    Some(_) => self.rename_clashing(entity, false),
                    None => self.rename_reserved(entity, index < self.top_level_count),
                }
            }
            next = shadowed.map(|index| index as usize);
        }
    }

    fn visit_type(&mut self, ty: Type) {
        match ty {
            Type::Struct(id) => self.resolve_reference(self.module[id].name, Some(Entity::Struct(id))),
            Type::Array(_) => {
                for constant in self.module.list_size_constants(ty) {
                    self.resolve_reference(self.module[constant].name, Some(Entity::Var(constant)));
                }
                self.visit_type(self.module.get_base_type(ty));
            }
            _ => {}
        }
    }

    fn visit_statements<'s>(&mut self, stmts: impl IntoIterator<Item = &'s Stmt>) {
        let outer = std::mem::take(&mut self.leaked_counters);
        stmts.into_iter().for_each(|stmt| self.visit_statement(stmt, false));
        self.leaked_counters = outer;
    }

    fn visit_block(&mut self, block: &Block) {
        self.with_scope(|namer| namer.visit_statements(&block.stmts));
    }

    fn visit_statement(&mut self, stmt: &Stmt, in_loop_header: bool) {
        match &stmt.kind {
            StmtKind::Declare(var, value) if self.rules.scopes == ScopeRules::LegacyCpp => {
                self.declare_variable(*var, in_loop_header);
                self.visit_type(self.module[*var].ty);
                value.iter().for_each(|&value| self.visit_expression(value));
            }
            StmtKind::Declare(var, value) => {
                self.visit_type(self.module[*var].ty);
                value.iter().for_each(|&value| self.visit_expression(value));
                self.declare_variable(*var, in_loop_header);
            }
            StmtKind::Loop(loop_stmt) => self.with_scope(|namer| {
                loop_stmt.init.stmts.iter().for_each(|stmt| namer.visit_statement(stmt, true));
                loop_stmt.condition.iter().for_each(|&condition| namer.visit_expression(condition));
                // A target may print the update at the end of the body, where the body's names are in scope.
                let visit_iteration = |namer: &mut Self| {
                    namer.visit_statements(loop_stmt.body.stmts.iter().chain(&loop_stmt.update.stmts));
                    loop_stmt.repeat_if.iter().for_each(|&condition| namer.visit_expression(condition));
                };
                if namer.rules.scopes == ScopeRules::LegacyCpp {
                    visit_iteration(namer)
                } else {
                    namer.with_scope(visit_iteration)
                }
            }),
            &StmtKind::Expr(expr) => self.visit_expression(expr),
            _ => {
                stmt.exprs().for_each(|expr| self.visit_expression(expr));
                stmt.blocks().into_iter().for_each(|block| self.visit_block(block));
            }
        }
    }

    fn visit_expression(&mut self, expr: ExprId) {
        match self.module[expr].kind {
            ExprKind::Literal(..) => return,
            ExprKind::Var(var) => return self.resolve_reference(self.module[var].name, Some(Entity::Var(var))),
            ExprKind::Call(function, _) => {
                self.resolve_reference(self.module[function].name, Some(Entity::Function(function)))
            }
            ExprKind::Construct(_) => self.visit_type(self.module[expr].ty),
            ExprKind::Builtin(builtin, _) => {
                let look_up = || self.module.names.get((self.rules.builtin_name)(builtin)?);
                if let Some(name) = *self.builtin_symbols[builtin as usize].get_or_insert_with(look_up) {
                    self.resolve_reference(name, None);
                }
            }
            _ => {}
        }
        let (kind, mut index) = (self.module[expr].kind, 0);
        while let Some(operand) = self.module.get_operand(kind, index) {
            self.visit_expression(operand);
            index += 1;
        }
    }
}

/// Targets reserve leading underscores and some prefixes, but none reserves a name with one trailing underscore.
fn escape_reserved_name(name: &str) -> String {
    match name.trim_start_matches('_') {
        rest if rest.starts_with(|first: char| first.is_ascii_alphabetic()) => format!("{rest}_"),
        rest => format!("v{rest}_"),
    }
}
