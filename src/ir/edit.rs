//! Construction and replacement of IR nodes.

use smallvec::SmallVec;

use super::*;

impl Module {
    pub fn intern_symbol(&mut self, text: &str) -> Symbol {
        self.names.get_or_intern(text)
    }

    /// Interns `preferred_name`, with underscores appended until it differs from every identifier in the source.
    pub fn intern_unique_symbol(&mut self, preferred_name: &str) -> Symbol {
        let mut name = preferred_name.to_owned();
        while self.names.get(&name).is_some() {
            name.push('_');
        }
        self.intern_symbol(&name)
    }

    pub fn add_expr(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        let traits = self.compute_traits(kind);
        self.exprs.push(Expr { kind, ty, span, traits, starts_line: false });
        ExprId(self.exprs.len() as u32 - 1)
    }

    pub fn add_expr_list(&mut self, exprs: &[ExprId]) -> ExprList {
        let start = self.lists.len() as u32;
        self.lists.extend_from_slice(exprs);
        ExprList { start, len: exprs.len() as u32 }
    }

    /// Returns a copy of `list` that does not borrow the module.
    pub fn copy_args(&self, list: ExprList) -> SmallVec<ExprId, 4> {
        SmallVec::from(&self[list])
    }

    pub(super) fn compute_traits(&self, kind: ExprKind) -> Traits {
        let stores = Traits::RUNTIME | Traits::STORES | Traits::EFFECTS;
        let mut traits = match kind {
            ExprKind::Var(var) if self[var].storage != Storage::Const => Traits::RUNTIME,
            ExprKind::Assign(..) | ExprKind::Step { .. } | ExprKind::Builtin(Builtin::Modf, _) => stores,
            ExprKind::Builtin(builtin, _) if builtin.has_memory_effects() => stores,
            // Built-ins are folded in 32 bits only.
            ExprKind::Builtin(_, args) if self[args].first().is_some_and(|&first| self[first].ty.is_double()) => {
                Traits::RUNTIME
            }
            ExprKind::Comma(..) => Traits::RUNTIME | Traits::STORES,
            ExprKind::Ternary(..) => Traits::CONDITIONAL,
            ExprKind::Builtin(builtin, _) if builtin.reads_texture() => Traits::RUNTIME | Traits::SAMPLES,
            ExprKind::Builtin(builtin, _) if builtin.is_derivative() || builtin == Builtin::Runtime => Traits::RUNTIME,
            ExprKind::Call(function, _) if self[function].effects.is_pure() => Traits::RUNTIME | Traits::CALLS,
            ExprKind::Call(..) => Traits::RUNTIME | Traits::CALLS | Traits::EFFECTS,
            _ => Traits::empty(),
        };
        self.for_each_operand(kind, |operand| traits |= self[operand].traits);
        traits
    }

    /// Replaces the kind of `expr` in place. The caller must update the traits of its ancestors.
    pub fn set_expr_kind(&mut self, expr: ExprId, kind: ExprKind) {
        self[expr].traits = self.compute_traits(kind);
        self[expr].kind = kind;
    }

    /// Moves the node `replacement` into the arena slot of `expr`.
    pub fn replace_expr(&mut self, expr: ExprId, replacement: ExprId) {
        let Expr { kind, ty, traits, .. } = self[replacement];
        self[expr] = Expr { kind, ty, traits, ..self[expr] };
        // Clears the old slot, which would otherwise be rewritten as a second parent of the same operands.
        self[replacement].kind = ExprKind::Literal(Value::Bool(false), None);
    }

    /// Clears every dead expression, since a dead node may still reference operands that now have another parent.
    pub fn clear_unused_exprs(&mut self) {
        let mut is_used = vec![false; self.exprs.len()];
        self.collect_used_exprs().into_iter().for_each(|expr| is_used[expr.index()] = true);
        for (expr, _) in self.exprs.iter_mut().zip(is_used).filter(|(_, is_used)| !is_used) {
            (expr.kind, expr.ty, expr.traits) =
                (ExprKind::Literal(Value::Bool(false), None), Type::BOOL, Traits::empty());
        }
    }

    /// Replaces `expr` with the expression that `wrapper` builds around it.
    pub fn wrap_expr(&mut self, expr: ExprId, wrapper: impl FnOnce(&mut Self, ExprId) -> ExprId) {
        self.exprs.push(Expr { starts_line: false, ..self[expr] });
        let wrapped = wrapper(self, ExprId(self.exprs.len() as u32 - 1));
        self.replace_expr(expr, wrapped);
    }

    /// Returns `kind` with its operands replaced by `operands`.
    pub fn with_operands(&mut self, kind: ExprKind, operands: &[ExprId]) -> ExprKind {
        match kind {
            ExprKind::Literal(..) | ExprKind::Var(_) => kind,
            ExprKind::Unary(op, _) => ExprKind::Unary(op, operands[0]),
            ExprKind::Binary(op, ..) => ExprKind::Binary(op, operands[0], operands[1]),
            ExprKind::Assign(op, ..) => ExprKind::Assign(op, operands[0], operands[1]),
            ExprKind::Step { op, postfix, .. } => ExprKind::Step { op, target: operands[0], postfix },
            ExprKind::Ternary(..) => ExprKind::Ternary(operands[0], operands[1], operands[2]),
            ExprKind::Comma(..) => ExprKind::Comma(operands[0], operands[1]),
            ExprKind::Swizzle(_, swizzle) => ExprKind::Swizzle(operands[0], swizzle),
            ExprKind::Field(_, field) => ExprKind::Field(operands[0], field),
            ExprKind::Index(..) => ExprKind::Index(operands[0], operands[1]),
            ExprKind::Construct(_) => ExprKind::Construct(self.add_expr_list(operands)),
            ExprKind::Builtin(builtin, _) => ExprKind::Builtin(builtin, self.add_expr_list(operands)),
            ExprKind::Call(function, _) => ExprKind::Call(function, self.add_expr_list(operands)),
        }
    }

    /// Sets the span of `expr` and all its subexpressions to `span`.
    pub fn set_span_recursively(&mut self, expr: ExprId, span: Span) {
        self[expr].span = span;
        self.collect_operands(expr).into_iter().for_each(|operand| self.set_span_recursively(operand, span));
    }

    /// Returns a deep copy of `expr`, since no expression may have two parents.
    pub fn duplicate_expr(&mut self, expr: ExprId) -> ExprId {
        let mut operands = self.collect_operands(expr);
        for operand in &mut operands {
            *operand = self.duplicate_expr(*operand);
        }
        let Expr { kind, ty, span, .. } = self[expr];
        let kind = self.with_operands(kind, &operands);
        self.add_expr(kind, ty, span)
    }

    /// Returns a deep copy of `stmts`. It declares the same variables, so it must not be nested with the original.
    pub fn duplicate_stmts(&mut self, stmts: &[Stmt]) -> Vec<Stmt> {
        let mut copy = Block::from_stmts(stmts.to_vec());
        copy.rewrite(&mut |block| {
            for stmt in &mut block.stmts {
                stmt.for_each_expr_mut(|expr| *expr = self.duplicate_expr(*expr));
            }
        });
        copy.stmts
    }

    pub fn add_var(&mut self, name: Symbol, ty: Type, storage: Storage, span: Span) -> VarId {
        self.vars.push(Var { name, ty, storage, span, init: None, value: None });
        VarId(self.vars.len() as u32 - 1)
    }

    /// Adds a synthesized struct without adding it to `items`. Duplicate field names get a numeric suffix.
    pub fn add_struct(&mut self, name: &str, mut fields: Vec<Field>, span: Span) -> StructId {
        let mut used_names = rustc_hash::FxHashSet::default();
        for (index, field) in fields.iter_mut().enumerate() {
            while !used_names.insert(field.name) {
                field.name = self.intern_symbol(&format!("{}_{index}", &self[field.name]));
            }
        }
        let scalars = fields.iter().map(|field| self.scalar_count(field.ty)).sum();
        let (name, depth) =
            (self.intern_symbol(name), 1 + fields.iter().map(|field| self.struct_depth(field.ty)).max().unwrap_or(0));
        self.structs.push(Struct { name, fields, span, scalar_count: scalars, depth });
        StructId(self.structs.len() as u32 - 1)
    }

    /// Adds a synthesized local. It has no span, so it is the one renamed if a source name collides with it.
    pub fn add_temporary(&mut self, name: &str, ty: Type) -> VarId {
        let name = self.intern_symbol(name);
        self.add_var(name, ty, Storage::Local, Span::NONE)
    }

    pub fn get_direction(&self, var: VarId) -> Direction {
        if let Storage::Param(direction) = self[var].storage { direction } else { Direction::In }
    }

    pub fn build_var_ref(&mut self, var: VarId, span: Span) -> ExprId {
        self.add_expr(ExprKind::Var(var), self[var].ty, span)
    }

    pub fn build_literal(&mut self, value: Value, span: Span) -> ExprId {
        self.add_expr(ExprKind::Literal(value, None), Type::Scalar(value.scalar()), span)
    }

    pub fn build_zero(&mut self, ty: Type, span: Span) -> ExprId {
        match ty {
            Type::Scalar(scalar) => self.add_expr(ExprKind::Literal(Value::zero(scalar), None), ty, span),
            _ => self.build_constructor(ty, &[], span),
        }
    }

    pub fn build_constructor(&mut self, ty: Type, args: &[ExprId], span: Span) -> ExprId {
        let args = self.add_expr_list(args);
        self.add_expr(ExprKind::Construct(args), ty, span)
    }

    pub fn build_builtin_call(&mut self, builtin: Builtin, args: &[ExprId], ty: Type, span: Span) -> ExprId {
        let args = self.add_expr_list(args);
        self.add_expr(ExprKind::Builtin(builtin, args), ty, span)
    }

    pub fn build_binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, ty: Type) -> ExprId {
        self.add_expr(ExprKind::Binary(op, left, right), ty, self[left].span.to(self[right].span))
    }

    /// Builds the logical negation of `condition`. A comparison is inverted only where NaN cannot change the result.
    pub fn build_negation(&mut self, condition: ExprId) -> ExprId {
        let opposite = |op, exact: bool| match op {
            BinaryOp::Eq => Some(BinaryOp::Ne),
            BinaryOp::Ne => Some(BinaryOp::Eq),
            BinaryOp::Lt if exact => Some(BinaryOp::Ge),
            BinaryOp::Le if exact => Some(BinaryOp::Gt),
            BinaryOp::Gt if exact => Some(BinaryOp::Le),
            BinaryOp::Ge if exact => Some(BinaryOp::Lt),
            _ => None,
        };
        match self[condition].kind {
            ExprKind::Unary(UnaryOp::Not, inner) => return inner,
            ExprKind::Binary(op, left, right) => {
                if let Some(op) = opposite(op, self[left].ty.is_integer()) {
                    self.set_expr_kind(condition, ExprKind::Binary(op, left, right));
                    return condition;
                }
            }
            _ => {}
        }
        self.add_expr(ExprKind::Unary(UnaryOp::Not, condition), Type::BOOL, self[condition].span)
    }

    /// Returns `kind`, with a swizzle of a swizzle merged into one.
    pub(super) fn merge_swizzles(&self, kind: ExprKind) -> ExprKind {
        let ExprKind::Swizzle(base, outer) = kind else { return kind };
        let ExprKind::Swizzle(vector, inner) = self[base].kind else { return kind };
        let components: Option<SmallVec<u8, 4>> =
            outer.components().iter().map(|&component| inner.components().get(component as usize).copied()).collect();
        components.map_or(kind, |components| ExprKind::Swizzle(vector, Swizzle::new(&components, inner.uses_rgba)))
    }

    /// Builds a swizzle of `base`. Nested swizzles are merged into one.
    pub fn build_swizzle(&mut self, base: ExprId, swizzle: Swizzle, span: Span) -> ExprId {
        let scalar = self[base].ty.scalar().expect("only vectors are swizzled");
        let ty = Type::scalar_or_vector(scalar, swizzle.components().len() as u8);
        self.add_expr(self.merge_swizzles(ExprKind::Swizzle(base, swizzle)), ty, span)
    }

    /// Builds an access to the component, column, element or field of `base` at `index`.
    pub fn build_access(&mut self, base: ExprId, index: u32) -> ExprId {
        let Expr { ty, span, .. } = self[base];
        match ty {
            Type::Vector(..) => self.build_swizzle(base, Swizzle::new(&[index as u8], false), span),
            Type::Struct(id) => self.add_expr(ExprKind::Field(base, index), self[id].fields[index as usize].ty, span),
            _ => {
                let element = self.get_indexable_shape(ty).expect("the type is a composite").element;
                let index = self.build_literal(Value::Int(index as i32), span);
                self.add_expr(ExprKind::Index(base, index), element, span)
            }
        }
    }

    /// Builds the statement `target = value`.
    pub fn build_assignment(&mut self, target: ExprId, value: ExprId, span: Span) -> Stmt {
        let assignment = self.add_expr(ExprKind::Assign(None, target, value), self[target].ty, span);
        Stmt::new(StmtKind::Expr(assignment), span)
    }

    /// Returns the target of an assignment, `++` or `--`, and its new value, which may contain a copy of the target.
    pub fn expand_store(&mut self, store: ExprId) -> Option<(ExprId, ExprId)> {
        let (op, target, value) = match self[store].kind {
            ExprKind::Assign(None, target, value) => return Some((target, value)),
            ExprKind::Assign(Some(op), target, value) => (op, target, value),
            ExprKind::Step { op, target, .. } => {
                (op, target, self.build_literal(Value::Int(1).convert(self[target].ty.scalar()?), Span::NONE))
            }
            _ => return None,
        };
        let old = self.duplicate_expr(target);
        Some((target, self.build_binary(op, old, value, self[target].ty)))
    }

    /// Builds the statement `if (!condition) break;`.
    pub fn build_break_unless(&mut self, condition: ExprId) -> Stmt {
        let span = self[condition].span;
        let break_block = Block { is_inline: true, ..Block::from_stmts(vec![Stmt::new(StmtKind::Break, span)]) };
        Stmt::new(StmtKind::If(self.build_negation(condition), break_block, Block::default()), span)
    }

    /// Returns the declaration of a temporary initialized with `expr`, and replaces `expr` with a read of it.
    pub fn move_to_temporary(&mut self, expr: ExprId, name: &str, span: Span) -> Stmt {
        let (var, value) = (self.add_temporary(name, self[expr].ty), ExprId(self.exprs.len() as u32));
        self.exprs.push(Expr { starts_line: false, ..self[expr] });
        self.set_expr_kind(expr, ExprKind::Var(var));
        Stmt::new(StmtKind::Declare(var, Some(value)), span)
    }

    /// Replaces a constant expression by its value.
    pub fn fold_constant_expr(&mut self, expr: ExprId) {
        if let Some(value) = self.evaluate(expr) {
            let folded = self.build_constant(self[expr].ty, &value, self[expr].span);
            self.replace_expr(expr, folded);
        }
    }

    /// Builds `for (int i = 0; i < iteration_count; i++)` around the statement that `body` builds from the counter.
    pub fn build_counted_loop(&mut self, iteration_count: u32, body: impl FnOnce(&mut Self, VarId) -> Stmt) -> Stmt {
        let limit = self.build_literal(Value::Int(iteration_count as i32), Span::NONE);
        self.build_loop_to(limit, body)
    }

    /// Like `build_counted_loop`, with one iteration for each index of the array, vector or matrix type `ty`.
    pub fn build_element_loop(&mut self, ty: Type, body: impl FnOnce(&mut Self, VarId) -> Stmt) -> Stmt {
        let Some(size) = self.get_array_size(ty) else {
            return self.build_counted_loop(self.get_indexable_shape(ty).map_or(0, |array| array.length), body);
        };
        let limit = self.build_size_expr(size, Scalar::Int, Span::NONE);
        self.build_loop_to(limit, body)
    }

    fn build_loop_to(&mut self, limit: ExprId, body: impl FnOnce(&mut Self, VarId) -> Stmt) -> Stmt {
        let (span, counter) = (Span::NONE, self.add_temporary("i", Type::INT));
        let [tested, stepped] = [(); 2].map(|()| self.build_var_ref(counter, span));
        let zero = self.build_literal(Value::Int(0), span);
        let step = self.add_expr(ExprKind::Step { op: BinaryOp::Add, target: stepped, postfix: true }, Type::INT, span);
        let [init, update] = [StmtKind::Declare(counter, Some(zero)), StmtKind::Expr(step)]
            .map(|kind| Block::from_stmts(vec![Stmt::new(kind, span)]));
        let condition = Some(self.build_binary(BinaryOp::Lt, tested, limit, Type::BOOL));
        let body = Block { is_inline: true, ..Block::from_stmts(vec![body(self, counter)]) };
        Stmt::new(StmtKind::Loop(Box::new(Loop { init, condition, body, update, repeat_if: None })), span)
    }

    /// Builds `array[counter]`.
    pub fn build_element_access(&mut self, array: ExprId, counter: VarId) -> ExprId {
        let (index, element) = (
            self.build_var_ref(counter, Span::NONE),
            self.get_indexable_shape(self[array].ty).expect("an array").element,
        );
        self.add_expr(ExprKind::Index(array, index), element, Span::NONE)
    }

    /// Builds literals and constructors for the constant of type `ty` whose scalars are `values`.
    pub fn build_constant(&mut self, ty: Type, values: &[Value], span: Span) -> ExprId {
        let equals_first =
            |value: &Value| *value == values[0] && value.as_f32().to_bits() == values[0].as_f32().to_bits();
        let parts = match ty {
            Type::Scalar(_) => return self.add_expr(ExprKind::Literal(values[0], None), ty, span),
            Type::Vector(scalar, _) if values.iter().all(equals_first) => vec![Type::Scalar(scalar)],
            Type::Matrix { .. } => vec![Type::FLOAT; values.len()],
            _ => self.get_member_types(ty),
        };
        let mut rest = values;
        let mut args = Vec::with_capacity(parts.len());
        for part in parts {
            let part_values;
            (part_values, rest) = rest.split_at(self.scalar_count(part));
            args.push(self.build_constant(part, part_values, span));
        }
        self.build_constructor(ty, &args, span)
    }

    pub fn add_note(&mut self, span: Span, reason: &'static str) {
        if !span.is_none() {
            self.notes.push((span, reason));
        }
    }
}
