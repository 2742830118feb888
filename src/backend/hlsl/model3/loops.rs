//! Model 3 ends every loop after 255 iterations, without a diagnostic. A loop that may need more runs in chunks.
//!
//! ```text
//! while (n < size) n++;        int chunk_index = 250;
//!                              while (chunk_index == 250)
//!                                  for (chunk_index = 0; chunk_index < 250 && n < size; chunk_index++) n++;
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::backend::hlsl::Dialect;
use crate::backend::hlsl::hints::CountedLoop;
use crate::ir::analysis::trip_counts::TripCounts;
use crate::ir::*;
use crate::source::{SourceDiagnostic, Span};
use crate::transform::inline_loop_update;

pub const MAX_ITERATIONS: u32 = 255;
const CHUNK_SIZE: u32 = 250;
const MAX_NESTING_DEPTH: u32 = 4;

/// A long loop gets two outer loops, for 16 million iterations. It gets one if that suffices, or if two nest too deeply.
/// Returns the conditions of the resulting loops. They need `[fastopt]`, or FXC spends minutes simulating them.
pub fn split_long_loops(module: &mut Module, dialect: Dialect) -> Result<FxHashSet<ExprId>, SourceDiagnostic> {
    let trip_counts = TripCounts::analyze(module);
    let mut analysis =
        LoopDepthAnalysis { module, trip_counts: &trip_counts, depths: FxHashMap::default(), long_loops: Vec::new() };
    let reachable = FxHashSet::from_iter(module.collect_reachable_functions());
    for function in module.sort_callees_first().unwrap_or_default().into_iter().filter(|it| reachable.contains(it)) {
        let depths = analysis.measure_block(&module[function].body);
        analysis.depths.insert(function, depths);
    }
    let mut conditions = FxHashSet::default();
    let Some(&(first_span, _)) = analysis.long_loops.first() else { return Ok(conditions) };
    let depths = analysis.depths.values().fold([0; 2], max_depths);
    let Some(outer_loop_count) = (1..=2).rfind(|&count| depths[count as usize - 1] <= MAX_NESTING_DEPTH) else {
        let construct = "a loop that may exceed 255 iterations among loops that are nested this deeply";
        return Err(dialect.unsupported_error(first_span, construct));
    };
    let capacity = CHUNK_SIZE * MAX_ITERATIONS.pow(outer_loop_count);
    if let Some(&(span, _)) = analysis.long_loops.iter().find(|(_, count)| *count > f64::from(capacity)) {
        return Err(dialect.unsupported_error(span, &format!("a loop of over {capacity} iterations here")));
    }

    module.rewrite_bodies(|module, _, body| {
        body.rewrite(&mut |block| {
            for mut stmt in std::mem::take(&mut block.stmts) {
                if let StmtKind::Loop(loop_node) = &mut stmt.kind
                    && is_long(module, &trip_counts, &block.stmts, loop_node)
                {
                    module.add_note(
                        stmt.span,
                        "Shader model 3 limits a loop to 255 iterations, so this loop is split into nested loops.",
                    );
                    let outer_loop_count = outer_loop_count.min(count_needed_outer_loops(module, loop_node));
                    conditions.extend(split_loop(module, loop_node, outer_loop_count, &mut block.stmts));
                }
                block.stmts.push(stmt);
            }
        });
    });
    Ok(conditions)
}

fn is_long(module: &Module, trip_counts: &TripCounts, preceding: &[Stmt], loop_node: &Loop) -> bool {
    trip_counts.find(module, preceding, loop_node).is_none_or(|count| count.max_iterations > MAX_ITERATIONS)
}

fn count_needed_outer_loops(module: &Module, loop_node: &Loop) -> u32 {
    let fits_one =
        |count: CountedLoop| count.is_exact && count.iteration_count < f64::from(CHUNK_SIZE * MAX_ITERATIONS);
    if CountedLoop::analyze(module, loop_node).is_some_and(fits_one) { 1 } else { 2 }
}

/// The nesting depth of loops if each long one gets one outer loop, and if it gets two.
type Depths = [u32; 2];

fn max_depths(left: Depths, right: &Depths) -> Depths {
    [left[0].max(right[0]), left[1].max(right[1])]
}

struct LoopDepthAnalysis<'a> {
    module: &'a Module,
    trip_counts: &'a TripCounts,
    depths: FxHashMap<FunctionId, Depths>,
    /// Each with the number of iterations that it certainly runs, or zero.
    long_loops: Vec<(Span, f64)>,
}

impl LoopDepthAnalysis<'_> {
    fn measure_block(&mut self, block: &Block) -> Depths {
        let (module, mut deepest) = (self.module, [0; 2]);
        for (index, stmt) in block.stmts.iter().enumerate() {
            let mut depths =
                stmt.blocks().into_iter().fold([0; 2], |it, inner| max_depths(it, &self.measure_block(inner)));
            for root in stmt.exprs() {
                module.visit_expr(root, &mut |expr| {
                    if let ExprKind::Call(callee, _) = module[expr].kind {
                        depths = self.depths.get(&callee).into_iter().fold(depths, max_depths);
                    }
                });
            }
            let added = match &stmt.kind {
                StmtKind::Loop(loop_node) if is_long(module, self.trip_counts, &block.stmts[..index], loop_node) => {
                    let count = CountedLoop::analyze(module, loop_node).filter(|_| !loop_node.body.contains_break());
                    self.long_loops.push((stmt.span, count.map_or(0.0, |count| count.iteration_count)));
                    [2, 1 + count_needed_outer_loops(module, loop_node)]
                }
                // Loops generated by other transforms store to arrays, so FXC unrolls them.
                StmtKind::Loop(_) if !stmt.span.is_none() => [1, 1],
                _ => [0, 0],
            };
            deepest = max_depths(deepest, &[depths[0] + added[0], depths[1] + added[1]]);
        }
        deepest
    }
}

/// A chunk that ends by `break` or by its condition leaves the index below `CHUNK_SIZE`, which ends the outer loops.
/// Returns the condition of each loop.
fn split_loop(module: &mut Module, loop_node: &mut Loop, outer_loop_count: u32, before: &mut Vec<Stmt>) -> Vec<ExprId> {
    before.append(&mut loop_node.init.stmts);
    if loop_node.repeat_if.is_some() {
        inline_loop_update(module, loop_node, before);
    }
    // FXC evaluates both operands of `&&`, so the condition also runs at the end of each chunk.
    let exit = loop_node.condition.take_if(|&mut condition| module[condition].has_any_trait(Traits::EFFECTS));
    loop_node.body.stmts.splice(..0, exit.map(|condition| module.build_break_unless(condition)));
    loop_node.body.is_inline &= exit.is_none();

    let (span, index) = (Span::NONE, module.add_temporary("chunk_index", Type::INT));
    let build_chunk_size = |module: &mut Module| module.build_literal(Value::Int(CHUNK_SIZE as i32), span);
    let compare_index = |module: &mut Module, op| {
        let (index, size) = (module.build_var_ref(index, span), build_chunk_size(module));
        module.build_binary(op, index, size, Type::BOOL)
    };
    before.push(Stmt::new(StmtKind::Declare(index, Some(build_chunk_size(module))), span));
    let (target, zero) = (module.build_var_ref(index, span), module.build_zero(Type::INT, span));
    loop_node.init.stmts.push(module.build_assignment(target, zero, span));
    let is_in_chunk = compare_index(module, BinaryOp::Lt);
    loop_node.condition = Some(
        loop_node.condition.map_or(is_in_chunk, |own| module.build_binary(BinaryOp::And, is_in_chunk, own, Type::BOOL)),
    );
    let target = module.build_var_ref(index, span);
    let step = module.add_expr(ExprKind::Step { op: BinaryOp::Add, target, postfix: true }, Type::INT, span);
    loop_node.update.stmts.push(Stmt::new(StmtKind::Expr(step), span));

    let mut conditions = Vec::from_iter(loop_node.condition);
    for _ in 0..outer_loop_count {
        let body = Block::from_stmts(vec![Stmt::new(StmtKind::Loop(Box::new(std::mem::take(loop_node))), span)]);
        *loop_node = Loop { condition: Some(compare_index(module, BinaryOp::Eq)), body, ..Loop::default() };
        conditions.extend(loop_node.condition);
    }
    conditions
}
