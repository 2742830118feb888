//! Removes the items of Common and of headers that a pass does not use, with their comments. The items of the pass
//! itself are always kept.

use crate::ir::*;
use crate::source::Span;

struct ReachableItems {
    vars: Vec<bool>,
    functions: Vec<bool>,
    structs: Vec<bool>,
    queue: Vec<Item>,
}

impl ReachableItems {
    /// Collects `roots` and every item that they reference transitively.
    fn from_roots(module: &Module, roots: impl IntoIterator<Item = Item>) -> Self {
        let mut used = Self {
            vars: vec![false; module.vars.len()],
            functions: vec![false; module.functions.len()],
            structs: vec![false; module.structs.len()],
            queue: Vec::new(),
        };
        roots.into_iter().for_each(|item| used.mark(item));
        while let Some(item) = used.queue.pop() {
            used.mark_dependencies(module, item);
        }
        used
    }

    fn get_flag_mut(&mut self, item: Item) -> &mut bool {
        match item {
            Item::Var(var) => &mut self.vars[var.index()],
            Item::Function(function) | Item::Prototype(function, _) => &mut self.functions[function.index()],
            Item::Struct(id) => &mut self.structs[id.index()],
        }
    }

    fn mark(&mut self, item: Item) {
        if !std::mem::replace(self.get_flag_mut(item), true) {
            self.queue.push(item);
        }
    }

    fn mark_type(&mut self, module: &Module, ty: Type) {
        match ty {
            Type::Struct(id) => self.mark(Item::Struct(id)),
            Type::Array(array) => {
                module.list_size_constants(ty).into_iter().for_each(|constant| self.mark(Item::Var(constant)));
                self.mark_type(module, module[array].element);
            }
            _ => {}
        }
    }

    fn mark_dependencies(&mut self, module: &Module, item: Item) {
        match item {
            Item::Var(var) => self.mark_type(module, module[var].ty),
            Item::Struct(id) => module[id].fields.iter().for_each(|field| self.mark_type(module, field.ty)),
            Item::Function(function) | Item::Prototype(function, _) => {
                self.mark_type(module, module[function].result);
                module[function].params.iter().for_each(|&param| self.mark_type(module, module[param].ty));
                module[function].body.visit(&mut |stmt| {
                    if let StmtKind::Declare(var, _) = stmt.kind {
                        self.mark_type(module, module[var].ty);
                    }
                });
            }
        }
        module.visit_item(item, &mut |expr| match module[expr].kind {
            ExprKind::Var(var) => self.mark(Item::Var(var)),
            ExprKind::Call(function, _) => self.mark(Item::Function(function)),
            ExprKind::Construct(_) => self.mark_type(module, module[expr].ty),
            _ => {}
        });
    }
}

/// Returns, for each variable, whether it is reachable from the entry point.
pub fn find_reachable_variables(module: &Module) -> Vec<bool> {
    ReachableItems::from_roots(module, [Item::Function(module.entry)]).vars
}

/// Removes the unreachable items outside `main_tab`. The items in `extra_roots` are kept even if unreferenced.
pub fn remove_unused_items(
    module: &mut Module,
    main_tab: Span,
    extra_roots: impl IntoIterator<Item = Item>,
    trivia: &mut Vec<Trivia>,
) {
    let is_root = |item: Item| match item {
        Item::Prototype(..) => false,
        // Keeping an unused resource would force the host to bind it.
        Item::Var(var) if matches!(module[var].storage, Storage::Resource(_)) => false,
        _ => main_tab.contains(module.get_item_span(item).start),
    };
    let roots = module.items.iter().copied().filter(|&item| is_root(item));
    let mut used = ReachableItems::from_roots(module, roots.chain(extra_roots).chain([Item::Function(module.entry)]));

    let (mut dropped, mut previous_end) = (Vec::new(), None);
    let mut items = std::mem::take(&mut module.items);
    items.retain(|&item| {
        let (span, is_used) = (module.get_item_span(item), *used.get_flag_mut(item));
        if !span.is_none() {
            // Comments before the first item describe the whole tab.
            let start = previous_end.unwrap_or(span.start);
            dropped.extend(
                (!is_used && start <= span.start && !main_tab.contains(span.start)).then_some(Span { start, ..span }),
            );
            previous_end = previous_end.max(Some(span.end));
        }
        is_used
    });
    module.items = items;
    let mut dropped = dropped.iter().peekable();
    trivia.retain(|trivia| {
        let anchor = trivia.preceding_code_end.unwrap_or(trivia.span.end);
        while dropped.next_if(|span| span.end < anchor).is_some() {}
        dropped.peek().is_none_or(|span| anchor <= span.start)
    });
}
