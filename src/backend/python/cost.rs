//! Estimates the cost of code, in operations on one array of pixels.

use crate::ir::*;

/// Below this cost, evaluating for every pixel is cheaper than selecting the active pixels.
pub const CHEAP_COST_LIMIT: i32 = 48;

/// The remaining cost allowance. Estimation stops once it is exhausted, so it takes constant time.
pub struct CostBudget(pub i32);

impl CostBudget {
    pub fn try_charge_expr(&mut self, module: &Module, expr: ExprId) -> bool {
        let Expr { kind, ty, .. } = module[expr];
        let width = i32::from(ty.width());
        self.0 -= match kind {
            _ if module[expr].is_constant() => return self.0 >= 0,
            ExprKind::Var(_) | ExprKind::Swizzle(..) | ExprKind::Field(..) | ExprKind::Construct(_) => 0,
            ExprKind::Assign(None, ..) => 0,
            ExprKind::Binary(BinaryOp::MatMul, ..) => 5 * width,
            ExprKind::Builtin(builtin, _) if builtin.reads_texture() => 60,
            ExprKind::Builtin(..) => 3 * width.max(2),
            ExprKind::Call(function, _) => {
                self.0 -= 1;
                i32::from(!self.try_charge_block(module, &module[function].body))
            }
            _ => width.max(1),
        };
        self.0 >= 0 && module.collect_operands(expr).into_iter().all(|operand| self.try_charge_expr(module, operand))
    }

    pub fn try_charge_stmt(&mut self, module: &Module, stmt: &Stmt) -> bool {
        if matches!(stmt.kind, StmtKind::Loop(_)) {
            self.0 = -1;
        }
        self.0 >= 0
            && stmt.exprs().all(|expr| self.try_charge_expr(module, expr))
            && stmt.blocks().into_iter().all(|block| self.try_charge_block(module, block))
    }

    pub fn try_charge_block(&mut self, module: &Module, block: &Block) -> bool {
        block.stmts.iter().all(|stmt| self.try_charge_stmt(module, stmt))
    }
}

/// Returns whether `expr` is pure and cheap enough to evaluate for inactive pixels too.
pub fn is_cheap(module: &Module, expr: ExprId) -> bool {
    !module[expr].has_any_trait(Traits::EFFECTS) && CostBudget(CHEAP_COST_LIMIT).try_charge_expr(module, expr)
}
