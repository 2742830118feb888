//! Queries for divergent jumps. They inspect the statement that they are given, so it may have been rewritten since
//! the analysis.

use super::Uniformity;
use crate::ir::*;

bitflags::bitflags! {
    /// The jumps out of a statement that only some invocations take.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Jumps: u8 {
        const BREAK = 1;
        const CONTINUE = 1 << 1;
        const RETURN = 1 << 2;
    }
}

impl Uniformity {
    /// Whether the invocations that enter an iteration together may run different parts of it, or leave at different times.
    pub fn is_divergent(&self, module: &Module, loop_node: &Loop) -> bool {
        self.has_varying_test(module, loop_node) || !self.find_block_jumps(module, &loop_node.body, false).is_empty()
    }

    fn has_varying_test(&self, module: &Module, loop_node: &Loop) -> bool {
        loop_node.condition.into_iter().chain(loop_node.repeat_if).any(|test| self.is_varying(module, test))
    }

    fn has_varying_exit(&self, module: &Module, loop_node: &Loop) -> bool {
        self.has_varying_test(module, loop_node)
            || self.find_block_jumps(module, &loop_node.body, false).intersects(Jumps::BREAK | Jumps::RETURN)
    }

    /// With `is_control_varying`, this finds every jump out of `stmt`.
    pub fn find_jumps(&self, module: &Module, stmt: &Stmt, is_control_varying: bool) -> Jumps {
        let find_in_blocks = |is_varying: bool| {
            Jumps::from_iter(stmt.blocks().into_iter().map(|block| self.find_block_jumps(module, block, is_varying)))
        };
        match &stmt.kind {
            StmtKind::Break if is_control_varying => Jumps::BREAK,
            StmtKind::Continue if is_control_varying => Jumps::CONTINUE,
            StmtKind::Return(_) if is_control_varying => Jumps::RETURN,
            StmtKind::Block(_) => find_in_blocks(is_control_varying),
            StmtKind::If(test, ..) => find_in_blocks(is_control_varying || self.is_varying(module, *test)),
            StmtKind::Switch(selector, _) => {
                find_in_blocks(is_control_varying || self.is_varying(module, *selector)) - Jumps::BREAK
            }
            StmtKind::Loop(loop_node) => {
                let mut has_return = false;
                stmt.visit(&mut |inner| has_return |= matches!(inner.kind, StmtKind::Return(_)));
                let is_varying = has_return && (is_control_varying || self.has_varying_exit(module, loop_node));
                if is_varying { Jumps::RETURN } else { Jumps::empty() }
            }
            _ => Jumps::empty(),
        }
    }

    fn find_block_jumps(&self, module: &Module, block: &Block, is_control_varying: bool) -> Jumps {
        block.stmts.iter().fold(Jumps::empty(), |jumps, stmt| {
            jumps | self.find_jumps(module, stmt, is_control_varying || !jumps.is_empty())
        })
    }
}
