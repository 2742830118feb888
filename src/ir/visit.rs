//! IR traversal and queries.

use smallvec::SmallVec;

use super::{Block, Builtin, Direction, Expr, ExprId, ExprKind, FunctionId, Item, Module, Stmt, StmtKind, Type, VarId};

impl Stmt {
    /// Returns the child blocks, in execution order.
    pub fn blocks(&self) -> SmallVec<&Block, 3> {
        match &self.kind {
            StmtKind::Block(block) => [block].into(),
            StmtKind::If(_, then, otherwise) => [then, otherwise].into(),
            StmtKind::Loop(loop_stmt) => [&loop_stmt.init, &loop_stmt.body, &loop_stmt.update].into(),
            StmtKind::Switch(_, cases) => cases.iter().map(|case| &case.body).collect(),
            _ => SmallVec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> SmallVec<&mut Block, 3> {
        match &mut self.kind {
            StmtKind::Block(block) => [block].into(),
            StmtKind::If(_, then, otherwise) => [then, otherwise].into(),
            StmtKind::Loop(loop_stmt) => [&mut loop_stmt.init, &mut loop_stmt.body, &mut loop_stmt.update].into(),
            StmtKind::Switch(_, cases) => cases.iter_mut().map(|case| &mut case.body).collect(),
            _ => SmallVec::new(),
        }
    }

    /// Returns the statement's own root expressions, excluding those in its child blocks.
    #[inline]
    pub fn exprs(&self) -> impl Iterator<Item = ExprId> {
        let (roots, cases) = match &self.kind {
            StmtKind::Declare(_, value) | StmtKind::Return(value) => ([*value, None], &[][..]),
            StmtKind::Expr(expr) | StmtKind::If(expr, ..) => ([Some(*expr), None], &[][..]),
            StmtKind::Loop(loop_stmt) => ([loop_stmt.condition, loop_stmt.repeat_if], &[][..]),
            StmtKind::Switch(selector, cases) => ([Some(*selector), None], &cases[..]),
            _ => ([None, None], &[][..]),
        };
        roots.into_iter().chain(cases.iter().flat_map(|case| case.labels.iter().copied())).flatten()
    }

    /// Calls `visitor` with a mutable reference to each id that `exprs` returns.
    pub fn for_each_expr_mut(&mut self, mut visitor: impl FnMut(&mut ExprId)) {
        match &mut self.kind {
            StmtKind::Declare(_, value) | StmtKind::Return(value) => value.iter_mut().for_each(visitor),
            StmtKind::Expr(expr) | StmtKind::If(expr, ..) => visitor(expr),
            StmtKind::Loop(loop_stmt) => {
                loop_stmt.condition.iter_mut().chain(&mut loop_stmt.repeat_if).for_each(visitor)
            }
            StmtKind::Switch(selector, cases) => {
                visitor(selector);
                cases.iter_mut().flat_map(|case| case.labels.iter_mut().flatten()).for_each(visitor);
            }
            _ => {}
        }
    }

    /// Visits this statement and all nested statements, in pre-order.
    pub fn visit(&self, visitor: &mut impl FnMut(&Stmt)) {
        visitor(self);
        if self.has_blocks() {
            self.blocks().into_iter().for_each(|block| block.visit(visitor));
        }
    }

    #[inline]
    pub fn has_blocks(&self) -> bool {
        matches!(self.kind, StmtKind::Block(_) | StmtKind::If(..) | StmtKind::Loop(_) | StmtKind::Switch(..))
    }
}

impl Block {
    /// Visits every statement at any depth, in pre-order.
    pub fn visit(&self, visitor: &mut impl FnMut(&Stmt)) {
        for stmt in &self.stmts {
            stmt.visit(visitor);
        }
    }

    /// Calls `rewriter` on this block and all nested blocks, in post-order.
    pub fn rewrite(&mut self, rewriter: &mut impl FnMut(&mut Block)) {
        for stmt in self.stmts.iter_mut().filter(|stmt| stmt.has_blocks()) {
            for block in stmt.blocks_mut() {
                block.rewrite(rewriter);
            }
        }
        rewriter(self);
    }
}

impl Module {
    /// Calls `visitor` on each operand, from left to right.
    #[inline]
    pub fn for_each_operand(&self, kind: ExprKind, mut visitor: impl FnMut(ExprId)) {
        match kind {
            ExprKind::Literal(..) | ExprKind::Var(_) => {}
            ExprKind::Unary(_, a) | ExprKind::Swizzle(a, _) | ExprKind::Field(a, _) => visitor(a),
            ExprKind::Step { target, .. } => visitor(target),
            ExprKind::Binary(_, a, b) | ExprKind::Assign(_, a, b) | ExprKind::Comma(a, b) | ExprKind::Index(a, b) => {
                visitor(a);
                visitor(b);
            }
            ExprKind::Ternary(a, b, c) => [a, b, c].into_iter().for_each(visitor),
            ExprKind::Construct(args) | ExprKind::Builtin(_, args) | ExprKind::Call(_, args) => {
                self[args].iter().copied().for_each(visitor);
            }
        }
    }

    /// Returns the operand of `kind` at `index`, for loops that mutate the module while iterating.
    #[inline]
    pub fn get_operand(&self, kind: ExprKind, index: usize) -> Option<ExprId> {
        match kind {
            ExprKind::Construct(args) | ExprKind::Builtin(_, args) | ExprKind::Call(_, args) => {
                self[args].get(index).copied()
            }
            _ => {
                let (mut result, mut position) = (None, 0);
                self.for_each_operand(kind, |operand| {
                    result = if position == index { Some(operand) } else { result };
                    position += 1;
                });
                result
            }
        }
    }

    pub fn collect_operands(&self, expr: ExprId) -> SmallVec<ExprId, 4> {
        let mut operands = SmallVec::new();
        self.for_each_operand(self[expr].kind, |operand| operands.push(operand));
        operands
    }

    /// Visits `expr` and all its subexpressions, in post-order.
    pub fn visit_expr(&self, expr: ExprId, visitor: &mut impl FnMut(ExprId)) {
        self.for_each_operand(self[expr].kind, |operand| self.visit_expr(operand, visitor));
        visitor(expr);
    }

    /// Visits every expression in a statement, at any depth.
    pub fn visit_stmt(&self, stmt: &Stmt, visitor: &mut impl FnMut(ExprId)) {
        stmt.visit(&mut |inner| inner.exprs().for_each(|expr| self.visit_expr(expr, visitor)));
    }

    /// Visits every expression in a block, at any depth.
    pub fn visit_block(&self, block: &Block, visitor: &mut impl FnMut(ExprId)) {
        block.stmts.iter().for_each(|stmt| self.visit_stmt(stmt, visitor));
    }

    /// Calls `visitor` on each root expression of `item`.
    pub fn for_each_root_expr(&self, item: Item, mut visitor: impl FnMut(ExprId)) {
        match item {
            Item::Var(var) => self[var].init.into_iter().for_each(visitor),
            Item::Function(function) => self[function].body.visit(&mut |stmt| stmt.exprs().for_each(&mut visitor)),
            Item::Struct(_) | Item::Prototype(..) => {}
        }
    }

    /// Visits every expression of a top-level item.
    pub fn visit_item(&self, item: Item, visitor: &mut impl FnMut(ExprId)) {
        self.for_each_root_expr(item, |root| self.visit_expr(root, visitor));
    }

    /// Whether `expr` or any of its subexpressions satisfies `predicate`.
    pub fn any_subexpr(&self, expr: ExprId, predicate: &mut impl FnMut(ExprId) -> bool) -> bool {
        let mut has_match = predicate(expr);
        self.for_each_operand(self[expr].kind, |operand| has_match = has_match || self.any_subexpr(operand, predicate));
        has_match
    }

    pub fn references_var(&self, expr: ExprId, var: VarId) -> bool {
        self.any_subexpr(expr, &mut |inner| self[inner].kind == ExprKind::Var(var))
    }

    /// Returns the variable at the base of a chain of swizzles, field accesses and indexing.
    pub fn find_root_variable(&self, expr: ExprId) -> Option<VarId> {
        match self[expr].kind {
            ExprKind::Var(var) => Some(var),
            ExprKind::Swizzle(base, _) | ExprKind::Field(base, _) | ExprKind::Index(base, _) => {
                self.find_root_variable(base)
            }
            _ => None,
        }
    }

    /// Calls `visitor` on each lvalue that the node `expr` itself writes: a target, or an `out` or `inout` argument.
    #[inline]
    pub fn for_each_store_target(&self, expr: ExprId, mut visitor: impl FnMut(ExprId)) {
        match self[expr].kind {
            ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } => visitor(target),
            ExprKind::Builtin(Builtin::Modf, args) => visitor(self[args][1]),
            ExprKind::Builtin(builtin, args) if builtin.has_memory_effects() && !builtin.is_subgroup_operation() => {
                self[args].first().copied().into_iter().for_each(visitor)
            }
            ExprKind::Call(function, args) if self[function].effects.has_outputs => {
                for (&param, &arg) in self[function].params.iter().zip(&self[args]) {
                    if self.get_direction(param) != Direction::In {
                        visitor(arg);
                    }
                }
            }
            _ => {}
        }
    }

    pub fn get_item_span(&self, item: Item) -> crate::source::Span {
        match item {
            Item::Struct(id) => self[id].span,
            Item::Var(var) => self[var].span,
            Item::Function(function) => self[function].span,
            Item::Prototype(_, span) => span,
        }
    }

    /// Returns the functions that are emitted, in order.
    pub fn collect_defined_functions(&self) -> Vec<FunctionId> {
        self.items.iter().filter_map(|item| if let Item::Function(id) = item { Some(*id) } else { None }).collect()
    }

    /// Returns the entry function and its transitive callees.
    pub fn collect_reachable_functions(&self) -> Vec<FunctionId> {
        let (mut reachable, mut seen) = (vec![self.entry], vec![false; self.functions.len()]);
        let mut next = 0;
        while let Some(&function) = reachable.get(next) {
            reachable.extend(
                self[function]
                    .effects
                    .callees
                    .iter()
                    .filter(|callee| !std::mem::replace(&mut seen[callee.index()], true)),
            );
            next += 1;
        }
        reachable
    }

    /// Returns every expression that is emitted, in post-order.
    pub fn collect_used_exprs(&self) -> Vec<ExprId> {
        let mut exprs = Vec::with_capacity(self.exprs.len());
        self.items.iter().for_each(|&item| self.visit_item(item, &mut |expr| exprs.push(expr)));
        exprs
    }

    /// The type of every expression, variable, field, array element and function result, in use or not.
    pub fn list_types(&self) -> impl Iterator<Item = Type> {
        let fields = self.structs.iter().flat_map(|declaration| &declaration.fields);
        (self.exprs.iter().map(|expr| expr.ty))
            .chain(self.vars.iter().map(|var| var.ty))
            .chain(fields.map(|field| field.ty))
            .chain(self.arrays.list_elements())
            .chain(self.functions.iter().map(|function| function.result))
    }

    /// Calls `visitor` with a mutable reference to each type that `list_types` returns.
    pub fn visit_types_mut(&mut self, visitor: impl FnMut(&mut Type)) {
        let fields = self.structs.iter_mut().flat_map(|declaration| &mut declaration.fields);
        (self.exprs.iter_mut().map(|expr| &mut expr.ty))
            .chain(self.vars.iter_mut().map(|var| &mut var.ty))
            .chain(fields.map(|field| &mut field.ty))
            .chain(self.arrays.list_elements_mut())
            .chain(self.functions.iter_mut().map(|function| &mut function.result))
            .for_each(visitor);
    }

    /// Calls `rewriter` on each function's body, which is detached from the module during the call.
    pub fn rewrite_bodies(&mut self, mut rewriter: impl FnMut(&mut Module, FunctionId, &mut Block)) {
        for function in self.collect_defined_functions() {
            let mut body = std::mem::take(&mut self[function].body);
            rewriter(self, function, &mut body);
            self[function].body = body;
        }
    }

    /// Calls `rewriter` on each live expression that satisfies `predicate`, in post-order.
    pub fn rewrite_where(
        &mut self,
        predicate: impl Fn(&Module, &Expr) -> bool,
        mut rewriter: impl FnMut(&mut Module, ExprId),
    ) {
        // Most transforms match nothing in most shaders, and an arena scan is much faster than a traversal.
        if !self.exprs.iter().any(|expr| predicate(self, expr)) {
            return;
        }
        let mut matching_exprs = Vec::new();
        for &item in &self.items {
            self.visit_item(item, &mut |expr| matching_exprs.extend(predicate(self, &self[expr]).then_some(expr)));
        }
        matching_exprs.into_iter().for_each(|expr| rewriter(self, expr));
    }

    /// Calls `rewriter` on each existing expression, live or dead, in creation order.
    pub fn rewrite_exprs(&mut self, mut rewriter: impl FnMut(&mut Module, ExprId)) {
        for index in 0..self.exprs.len() {
            rewriter(self, ExprId(index as u32));
        }
    }

    /// Whether `expr` is a variable or a member, element or swizzle of one.
    pub fn is_lvalue(&self, expr: ExprId) -> bool {
        self.find_root_variable(expr).is_some()
    }

    /// Whether `a` and `b` denote the same variable, or the same field or components of it.
    pub fn is_same_lvalue(&self, a: ExprId, b: ExprId) -> bool {
        match (self[a].kind, self[b].kind) {
            (ExprKind::Var(a), ExprKind::Var(b)) => a == b,
            (ExprKind::Swizzle(a, a_swizzle), ExprKind::Swizzle(b, b_swizzle)) => {
                a_swizzle.components() == b_swizzle.components() && self.is_same_lvalue(a, b)
            }
            (ExprKind::Field(a, a_field), ExprKind::Field(b, b_field)) => {
                a_field == b_field && self.is_same_lvalue(a, b)
            }
            _ => false,
        }
    }

    /// Whether `expr` is free of side effects and short enough to duplicate.
    pub fn is_simple(&self, expr: ExprId) -> bool {
        match self[expr].kind {
            ExprKind::Literal(..) | ExprKind::Var(_) => true,
            ExprKind::Unary(_, base) | ExprKind::Swizzle(base, _) | ExprKind::Field(base, _) => self.is_simple(base),
            ExprKind::Index(base, index) => self.is_simple(base) && self.is_simple(index),
            _ => false,
        }
    }

    /// Returns the index expressions in the access chain of `lvalue`, starting at the variable.
    pub fn collect_indices(&self, lvalue: ExprId) -> SmallVec<ExprId, 4> {
        match self[lvalue].kind {
            ExprKind::Swizzle(base, _) | ExprKind::Field(base, _) => self.collect_indices(base),
            ExprKind::Index(base, index) => self.collect_indices(base).into_iter().chain([index]).collect(),
            _ => SmallVec::new(),
        }
    }

    /// Derives a name from `expr` for a temporary that holds its value.
    pub fn derive_temporary_name(&self, expr: ExprId) -> String {
        match self[expr].kind {
            ExprKind::Var(var) => self[self[var].name].into(),
            ExprKind::Call(function, _) => self[self[function].name].into(),
            ExprKind::Swizzle(base, swizzle) if self.is_lvalue(base) => {
                format!("{}_{}", self.derive_temporary_name(base), swizzle.letters().collect::<String>())
            }
            ExprKind::Field(base, field) => match self[base].ty {
                super::Type::Struct(id) => self[self[id].fields[field as usize].name].into(),
                _ => self.derive_temporary_name(base),
            },
            ExprKind::Index(base, _) => self.derive_temporary_name(base),
            _ => "operand".into(),
        }
    }
}
