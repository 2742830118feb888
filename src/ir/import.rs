//! Copies a function from one module to another.

use super::*;

impl Module {
    /// Copies the entry function of `source`, without spans and without adding it to `items`. The function may use only
    /// scalars, vectors and matrices, and no other top-level declaration.
    pub fn import_entry_function(&mut self, source: &Module) -> FunctionId {
        let (first_var, first_expr) = (self.vars.len() as u32, self.exprs.len() as u32);
        let (map_var, map_expr) = (|var: VarId| VarId(first_var + var.0), |expr: ExprId| ExprId(first_expr + expr.0));
        for var in &source.vars {
            let name = self.intern_symbol(&source[var.name]);
            self.add_var(name, var.ty, var.storage, Span::NONE);
        }
        for (index, expr) in source.exprs.iter().enumerate() {
            let kind = match expr.kind {
                ExprKind::Var(var) => ExprKind::Var(map_var(var)),
                ExprKind::Literal(value, spelling) => {
                    ExprKind::Literal(value, spelling.map(|spelling| self.intern_symbol(&source[spelling])))
                }
                kind => {
                    let mut operands = source.collect_operands(ExprId(index as u32));
                    operands.iter_mut().for_each(|operand| *operand = map_expr(*operand));
                    self.with_operands(kind, &operands)
                }
            };
            self.exprs.push(Expr { kind, span: Span::NONE, starts_line: false, ..*expr });
        }
        let Function { name, ref params, result, ref body, .. } = source[source.entry];
        let mut body = body.clone();
        body.rewrite(&mut |block| {
            block.span = Span::NONE;
            for stmt in &mut block.stmts {
                stmt.span = Span::NONE;
                stmt.for_each_expr_mut(|expr| *expr = map_expr(*expr));
                if let StmtKind::Declare(var, _) = &mut stmt.kind {
                    *var = map_var(*var);
                }
            }
        });
        let (name, params) = (self.intern_symbol(&source[name]), params.iter().copied().map(map_var).collect());
        self.functions.push(Function { name, params, result, body, span: Span::NONE, effects: Effects::default() });
        self.max_expression_depth = self.max_expression_depth.max(source.max_expression_depth);
        FunctionId(self.functions.len() as u32 - 1)
    }
}
