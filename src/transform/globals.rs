//! Moves each non-constant initializer of a global into `main`.
//!
//! ```text
//! float t = iTime * .5;        float t;  …  vec4 main() { t = iTime * .5; … }
//! ```

use crate::ir::*;
use crate::source::Span;

pub fn move_global_initializers(module: &mut Module) {
    let mut stores = Vec::new();
    for item in module.items.clone() {
        if let Item::Var(var) = item
            && let Some(init) = module[var].init.filter(|&init| !module[init].is_constant())
        {
            module.add_note(
                module[var].span,
                "A global initializer must be constant in the target, so `main` initializes this variable.",
            );
            module[var].init = None;
            let target = module.build_var_ref(var, module[var].span);
            stores.push(module.build_assignment(target, init, Span::NONE));
        }
    }
    let entry = module.entry;
    module[entry].body.stmts.splice(..0, stores);
}
