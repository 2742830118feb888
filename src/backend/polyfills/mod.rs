//! Replaces each built-in that a target lacks with a call to its polyfill, which `library.glsl` defines once for all
//! targets.
//!
//! ```text
//! mod(p, 2.)        vec3 mod_vec3(vec3 x, vec3 y) { return x - y * floor(x / y); }  mod_vec3(p, vec3(2.))
//! ```

use crate::frontend::library::{Library, compile_function};
use crate::ir::*;
use crate::source::Span;
use crate::transform::NameAllocator;

const LIBRARY: Library = Library(include_str!("library.glsl"));

/// The name of a polyfill in one target, and the reason that the target needs it.
#[derive(Clone, Copy)]
pub struct Polyfill {
    pub name: &'static str,
    pub reason: &'static str,
}

impl Polyfill {
    pub fn from_intrinsic(intrinsic: TargetIntrinsic) -> Option<Self> {
        match intrinsic {
            TargetIntrinsic::Native(_) => None,
            TargetIntrinsic::Polyfill(name, reason) => Some(Self { name, reason }),
        }
    }
}

/// How a target declares its polyfills.
#[derive(Clone, Copy, PartialEq)]
pub enum PolyfillStyle {
    /// Before the shader's code, as overloads of one name.
    Overloaded,
    /// After the shader's code, each with its operand type in its name.
    Mangled,
}

/// One instance of a polyfill. Its first operand's type and its result type determine the rest of its signature.
#[derive(Clone, Copy, PartialEq)]
struct InstanceKey {
    builtin: Builtin,
    operand: Type,
    result: Type,
}

/// Imports the polyfill that `select_polyfill` returns for each built-in and its arguments. Names must be assigned first.
pub fn import_polyfills(
    module: &mut Module,
    name_allocator: &mut NameAllocator,
    style: PolyfillStyle,
    select_polyfill: impl Fn(&Module, Builtin, &[ExprId]) -> Option<Polyfill>,
) {
    let find_polyfill = |module: &Module, expr: &Expr| match expr.kind {
        ExprKind::Builtin(builtin, args) => Some((builtin, args, select_polyfill(module, builtin, &module[args])?)),
        _ => None,
    };
    let mut instances = Vec::<(InstanceKey, FunctionId)>::new();
    module.rewrite_where(
        |module, expr| find_polyfill(module, expr).is_some(),
        |module, expr| {
            let Some((builtin, args, polyfill)) = find_polyfill(module, &module[expr]) else { return };
            let Expr { ty: result, span, .. } = module[expr];
            broadcast_arguments(module, builtin, args, result);
            let key = InstanceKey { builtin, operand: module[module[args][0]].ty, result };
            let instance = instances.iter().find(|(known, _)| *known == key).map(|&(_, function)| function);
            let function = instance.unwrap_or_else(|| {
                let name = match instances.iter().find(|(known, _)| known.builtin == builtin) {
                    Some(&(_, overload)) if style == PolyfillStyle::Overloaded && can_overload(builtin) => {
                        module[overload].name
                    }
                    _ => {
                        let name =
                            name_allocator.allocate_name(module, &format_name(module, polyfill.name, key, style));
                        module.intern_symbol(&name)
                    }
                };
                let function = instantiate(module, key, args);
                module[function].name = name;
                module[function].body.is_inline &= style == PolyfillStyle::Overloaded;
                instances.push((key, function));
                function
            });
            module.add_note(span, polyfill.reason);
            // The call replaces a built-in, so it keeps the built-in's traits.
            module[expr].kind = ExprKind::Call(function, args);
        },
    );
    let index = if style == PolyfillStyle::Overloaded { 0 } else { module.items.len() };
    module.items.splice(index..index, instances.into_iter().map(|(_, function)| Item::Function(function)));
}

/// Whether every target can tell the instances of `builtin` apart by their arguments.
fn can_overload(builtin: Builtin) -> bool {
    !matches!(builtin, Builtin::Project | Builtin::OuterProduct | Builtin::Runtime)
}

fn format_name(module: &Module, base_name: &str, key: InstanceKey, style: PolyfillStyle) -> String {
    let suffix = match if key.builtin == Builtin::OuterProduct { key.result } else { key.operand } {
        _ if style == PolyfillStyle::Overloaded => return base_name.into(),
        Type::FLOAT => "f32".into(),
        Type::INT => "i32".into(),
        Type::UINT => "u32".into(),
        ty => module.mangle_type_name(ty),
    };
    format!("{base_name}_{suffix}")
}

/// Splats each scalar argument that `builtin` broadcasts, so that one instance serves both forms of the call.
fn broadcast_arguments(module: &mut Module, builtin: Builtin, args: ExprList, ty: Type) {
    for (index, arg) in module.copy_args(args).into_iter().enumerate() {
        if builtin.broadcasts_argument(index) && module[arg].ty != ty {
            module.wrap_expr(arg, |module, scalar| module.build_constructor(ty, &[scalar], Span::NONE));
        }
    }
}

fn instantiate(
    module: &mut Module,
    InstanceKey { builtin, operand, result }: InstanceKey,
    args: ExprList,
) -> FunctionId {
    let is_match = |declared: &str, ty: Type| ["T", "R"].contains(&declared) || declared == module.format_glsl_type(ty);
    let overload = LIBRARY.list_overloads(builtin.info().name).find(|overload| {
        is_match(overload.result_type, result)
            && overload.list_param_types().zip(&module[args]).all(|(declared, &arg)| is_match(declared, module[arg].ty))
    });
    let aliases = [("T", operand), ("R", result), ("U", operand.with_scalar(Scalar::Uint))];
    let compiled = overload.and_then(|overload| compile_function(overload.text, &aliases));
    module
        .import_entry_function(&compiled.expect("the library has a valid polyfill for each signature of the built-in"))
}
