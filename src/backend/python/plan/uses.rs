//! Bit sets of one function's variables, and the read and write sets of its code.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::*;

#[derive(Clone, Default)]
pub struct VarSet(SmallVec<u64, 2>);

impl VarSet {
    fn zip_with(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&a, &b)| combine(a, b)).collect())
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.zip_with(other, |a, b| a & b)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.zip_with(other, |a, b| a | b)
    }

    pub fn difference(&self, other: &Self) -> Self {
        self.zip_with(other, |a, b| a & !b)
    }

    pub fn union_with(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }
}

/// Assigns a bit index to the parameters, locals and globals of one function, in that order.
pub struct VarTable<'m> {
    module: &'m Module,
    vars: Vec<VarId>,
    indices: FxHashMap<VarId, usize>,
}

impl<'m> VarTable<'m> {
    pub fn new(module: &'m Module, function: &Function) -> Self {
        let mut uses = Self { module, vars: Vec::new(), indices: FxHashMap::default() };
        function.params.iter().for_each(|&param| uses.register_var(param));
        function.body.visit(&mut |stmt| {
            if let StmtKind::Declare(var, _) = stmt.kind {
                uses.register_var(var);
            }
        });
        // Buffers and shared variables are not narrowed with the pixels.
        let globals = function.effects.accessed_globals.iter().filter(|&&var| module[var].storage == Storage::Global);
        globals.for_each(|&global| uses.register_var(global));
        uses
    }

    fn register_var(&mut self, var: VarId) {
        self.indices.entry(var).or_insert_with(|| {
            self.vars.push(var);
            self.vars.len() - 1
        });
    }

    pub fn count_variables(&self) -> usize {
        self.vars.len()
    }

    pub fn create_empty_set(&self) -> VarSet {
        VarSet(smallvec::from_elem(0, self.vars.len().div_ceil(64)))
    }

    pub fn collect_matching(&self, predicate: impl Fn(VarId) -> bool) -> VarSet {
        let mut set = self.create_empty_set();
        self.vars.iter().filter(|&&var| predicate(var)).for_each(|&var| self.set_member(&mut set, var, true));
        set
    }

    pub fn list_vars(&self, set: &VarSet) -> Vec<VarId> {
        let words = set.0.iter().enumerate().filter(|(_, word)| **word != 0);
        let indices = words.flat_map(|(word_index, word)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| 64 * word_index + bit)
        });
        indices.map(|index| self.vars[index]).collect()
    }

    pub fn contains(&self, set: &VarSet, var: VarId) -> bool {
        self.indices.get(&var).is_some_and(|index| set.0[index / 64] >> (index % 64) & 1 == 1)
    }

    pub fn set_member(&self, set: &mut VarSet, var: VarId, is_member: bool) {
        if let Some(index) = self.indices.get(&var) {
            let word = &mut set.0[index / 64];
            *word = *word & !(1 << (index % 64)) | u64::from(is_member) << (index % 64);
        }
    }

    pub fn collect_written(&self, blocks: &[&Block], condition: Option<ExprId>) -> VarSet {
        let mut set = self.create_empty_set();
        let mut record_writes =
            |expr| self.module.for_each_written_var(expr, &mut |var| self.set_member(&mut set, var, true));
        condition.into_iter().for_each(&mut record_writes);
        blocks.iter().for_each(|block| block.visit(&mut |stmt| stmt.exprs().for_each(&mut record_writes)));
        set
    }

    /// Updates `live` from the variables that are live after `expr` to those that are live before it.
    pub fn update_liveness(&self, live: &mut VarSet, expr: ExprId) {
        let module = self.module;
        let overwrite = |live: &mut VarSet, lvalue: ExprId| match module[lvalue].kind {
            ExprKind::Var(var) => self.set_member(live, var, false),
            _ => self.update_liveness(live, lvalue),
        };
        match module[expr].kind {
            ExprKind::Var(var) => self.set_member(live, var, true),
            ExprKind::Assign(None, target, value) => {
                overwrite(live, target);
                self.update_liveness(live, value);
            }
            ExprKind::Call(function, args) => {
                let args =
                    || module[function].params.iter().map(|&param| module.get_direction(param)).zip(&module[args]);
                args().filter(|(direction, _)| *direction == Direction::Out).for_each(|(_, &arg)| overwrite(live, arg));
                args()
                    .filter(|(direction, _)| *direction != Direction::Out)
                    .for_each(|(_, &arg)| self.update_liveness(live, arg));
                module[function]
                    .effects
                    .accessed_globals
                    .iter()
                    .for_each(|&global| self.set_member(live, global, true));
            }
            kind => module.for_each_operand(kind, |operand| self.update_liveness(live, operand)),
        }
    }
}
