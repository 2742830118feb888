//! Splits a `switch` that has more labels than the 1,023 that WGSL guarantees.
//!
//! ```text
//! switch (n) {                  int selector = n; bool is_unmatched;
//!   case 0: a();                switch (selector) { case 0: a(); … default: is_unmatched = true; }
//!   …                           if (is_unmatched) {
//!   case 1500: b();               is_unmatched = false;
//!   default: c();                 switch (selector) { … case 1500: b(); default: c(); }
//! }                             }
//! ```

use crate::ir::*;
use crate::source::Span;

/// Including `default`.
const MAX_LABEL_COUNT: usize = 1023;

/// Appends the switch to `out`, in pieces if it is too large. No case falls through, and one is the default.
pub fn push_switch(module: &mut Module, selector: ExprId, mut cases: Vec<Case>, span: Span, out: &mut Vec<Stmt>) {
    if cases.iter().map(|case| case.labels.len()).sum::<usize>() <= MAX_LABEL_COUNT {
        return out.push(Stmt::new(StmtKind::Switch(selector, cases), span));
    }
    module.add_note(module[selector].span, "WGSL guarantees only 1,023 labels in a switch, so this one is split.");
    out.push(module.move_to_temporary(selector, "selector", Span::NONE));
    let default_body = cases.extract_if(.., |case| case.labels.contains(&None)).last().map(|case| case.body);
    let mut pieces = vec![(0, Vec::new())];
    for mut case in cases {
        if case.labels.len() >= MAX_LABEL_COUNT {
            merge_labels(module, selector, &mut case.labels, out);
        }
        match pieces.last_mut().filter(|(label_count, _)| label_count + case.labels.len() < MAX_LABEL_COUNT) {
            Some((label_count, piece)) => {
                *label_count += case.labels.len();
                piece.push(case);
            }
            None => pieces.push((case.labels.len(), vec![case])),
        }
    }
    let (flag, last_index) = (module.add_temporary("is_unmatched", Type::BOOL), pieces.len() - 1);
    let set_flag = |module: &mut Module, value| {
        let (target, value) =
            (module.build_var_ref(flag, Span::NONE), module.build_literal(Value::Bool(value), Span::NONE));
        module.build_assignment(target, value, Span::NONE)
    };
    out.extend((last_index > 0).then(|| Stmt::new(StmtKind::Declare(flag, None), Span::NONE)));
    let mut default_body = default_body.unwrap_or_default();
    for (index, (_, piece)) in pieces.into_iter().enumerate() {
        let fallback = if index == last_index {
            std::mem::take(&mut default_body)
        } else {
            Block::from_stmts(vec![set_flag(module, true)])
        };
        let switch = build_switch(module, selector, piece, fallback);
        out.push(if index == 0 {
            switch
        } else {
            let body = Block::from_stmts(vec![set_flag(module, false), switch]);
            Stmt::new(StmtKind::If(module.build_var_ref(flag, Span::NONE), body, Block::default()), Span::NONE)
        });
    }
}

/// Leaves only the first label, after switches that change the selector from any of the others to it.
fn merge_labels(module: &mut Module, selector: ExprId, labels: &mut Vec<Option<ExprId>>, out: &mut Vec<Stmt>) {
    let Some(&Some(first)) = labels.first() else { return };
    for others in labels.split_off(1).chunks(MAX_LABEL_COUNT - 1) {
        let [target, value] = [selector, first].map(|expr| module.duplicate_expr(expr));
        let case = Case {
            labels: others.to_vec(),
            body: Block::from_stmts(vec![module.build_assignment(target, value, Span::NONE)]),
        };
        out.push(build_switch(module, selector, vec![case], Block::default()));
    }
}

fn build_switch(module: &mut Module, selector: ExprId, mut cases: Vec<Case>, default_body: Block) -> Stmt {
    cases.push(Case { labels: vec![None], body: default_body });
    Stmt::new(StmtKind::Switch(module.duplicate_expr(selector), cases), Span::NONE)
}
