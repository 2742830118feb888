//! Preserves a constant `#define` as a named constant where the semantics are the same.
//!
//! ```text
//! #define TAU 2. * PI        const float TAU = 2. * PI;
//! TAU * x                    TAU * x
//! x / TAU                    x / 2. * PI        (the expansion is not one whole operand)
//! ```

use rustc_hash::FxHashMap;

use super::{ItemOrder, Parser};
use crate::frontend::preprocess::Macro;
use crate::frontend::token::TokenKind;
use crate::ir::*;

#[derive(Default)]
pub struct NamedConstants {
    /// The constant created for each macro, by macro index.
    by_macro: FxHashMap<u32, VarId>,
    var_orders: FxHashMap<VarId, ItemOrder>,
    struct_orders: FxHashMap<StructId, ItemOrder>,
    /// The start and end of each top-level declaration so far.
    declarations: Vec<(ItemOrder, ItemOrder)>,
}

impl NamedConstants {
    pub fn record_item(&mut self, item: Item, order: ItemOrder) {
        match item {
            Item::Var(var) => self.var_orders.insert(var, order),
            Item::Struct(id) => self.struct_orders.insert(id, order),
            _ => None,
        };
    }

    pub fn get_declaration_count(&self) -> usize {
        self.declarations.len()
    }

    pub fn record_declaration(&mut self, start: ItemOrder, end: ItemOrder) {
        self.declarations.push((start, end));
    }
}

impl Parser<'_> {
    /// Returns `expr`, which was parsed from token `start`, or the named constant that replaces it.
    #[inline]
    pub fn substitute_named_constant(&mut self, start: usize, expr: ExprId) -> ExprId {
        match self.cursor.tokens[start].expansion_index {
            0 => expr,
            run => self.substitute_macro_run(run, (self.cursor.position - start) as u32, expr),
        }
    }

    fn substitute_macro_run(&mut self, mut run: u32, length: u32, mut expr: ExprId) -> ExprId {
        let mut definitions = Vec::new();
        while let Some(expansion) =
            self.input.expansions.get((run as usize).wrapping_sub(1)).filter(|expansion| expansion.length >= length)
        {
            definitions.extend((expansion.length == length).then_some(expansion.definition));
            run = expansion.inner;
        }
        for definition in definitions.into_iter().rev() {
            let span = self.check.span_of(expr);
            if let Some(var) = self.get_or_create_constant(definition, expr) {
                expr = self.check.module.build_var_ref(var, span);
            }
        }
        expr
    }

    fn get_or_create_constant(&mut self, definition: u32, expr: ExprId) -> Option<VarId> {
        let module = &self.check.module;
        let Expr { ty, .. } = module[expr];
        if !module[expr].is_constant() || ty == Type::Error {
            return None;
        }
        if let Some(&var) = self.constants.by_macro.get(&definition) {
            // The macros inside it may have been redefined since.
            let is_alias = module[var].init.is_some_and(|init| module.is_same_lvalue(init, expr));
            let is_same =
                is_alias || (module[var].ty == ty && module[var].value.as_deref() == module.evaluate(expr).as_deref());
            return is_same.then_some(var);
        }
        let Macro { name, span, position, .. } = self.input.macros[definition as usize];
        let order = self.find_order_after_dependencies(expr, ItemOrder(position, definition))?;
        let value = self.check.evaluate_constant(expr)?;
        let module = &mut self.check.module;
        module.set_span_recursively(expr, span);
        let var = module.add_var(name, ty, Storage::Const, span);
        (module[var].init, module[var].value) = (Some(expr), Some(value));
        self.constants.by_macro.insert(definition, var);
        self.constants.record_item(Item::Var(var), order);
        self.items.push((order, Item::Var(var)));
        Some(var)
    }

    /// Returns the sort key of a constant defined at `defined_at`: outside any declaration, and after every item that
    /// `expr` references. Returns `None` if `expr` references a local constant.
    fn find_order_after_dependencies(&self, expr: ExprId, defined_at: ItemOrder) -> Option<ItemOrder> {
        let NamedConstants { declarations, var_orders, struct_orders, .. } = &self.constants;
        let enclosing = declarations.get(declarations.partition_point(|&(_, end)| end <= defined_at));
        let mut order = Some(defined_at.min(enclosing.map_or(self.item_start, |&(start, _)| start)));
        let module = &self.check.module;
        module.visit_expr(expr, &mut |subexpr| {
            let dependency = match (module[subexpr].kind, module.get_base_type(module[subexpr].ty)) {
                (ExprKind::Var(var), _) => var_orders.get(&var),
                (_, Type::Struct(id)) => struct_orders.get(&id),
                _ => return,
            };
            order = order.zip(dependency).map(|(order, &dependency)| order.max(dependency));
        });
        order
    }

    /// Prefixes the trailing comment of each `#define` that produces no output with the macro's name, for context.
    pub fn label_orphaned_comments(&mut self) {
        let trivia = &mut self.input.trivia;
        for (_, dropped_macro) in
            (0..).zip(&self.input.macros).filter(|(index, _)| !self.constants.by_macro.contains_key(index))
        {
            let next = trivia.partition_point(|it| it.span.start < dropped_macro.span.end);
            if let Some(Trivia { comment: Some(text), .. }) =
                trivia.get_mut(next).filter(|it| it.preceding_code_end == Some(dropped_macro.span.end))
            {
                *text = format!(" {}: {}", &self.check.module[dropped_macro.name], text.trim_start()).into();
            }
        }
    }

    /// Creates a constant for each unused `#define` of a numeric literal, because it often carries a comment.
    pub fn keep_unused_constants(&mut self) {
        self.item_start = ItemOrder::LAST;
        for definition in 0..self.input.macros.len() {
            let unused = &self.input.macros[definition];
            if let (false, false, None, [token]) =
                (unused.is_used, unused.span.is_none(), &unused.params, &unused.body[..])
                && let TokenKind::Number(text) = token.kind
                && crate::frontend::number::parse(&self.check.module[text]).is_ok()
            {
                let literal = self.build_number_literal(text, token.location);
                self.get_or_create_constant(definition as u32, literal);
            }
        }
    }
}
