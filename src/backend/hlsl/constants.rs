//! Replaces uniforms with constants according to `HlslOptions`. The remaining uniforms keep their offsets.
//!
//! ```text
//! uniform float speed;        static const float speed = 2.0;
//! ```

use super::pipeline::replace_fields;
use super::{HlslOptions, UniformConstant};
use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};
use crate::transform::list_controls;

pub fn specialize_uniforms(module: &mut Module, options: &HlslOptions) -> Result<(), SourceDiagnostic> {
    if !options.uniforms_as_constants && options.constants.is_empty() {
        return Ok(());
    }
    if !crate::LITE {
        specialize_buffer_fields(module, options)?;
    }
    let find_constant = |name: &str| options.constants.iter().rfind(|constant| constant.name == name);
    let mut resources = module.interface.resources.clone();
    for buffer in &mut resources {
        for member in std::mem::take(&mut buffer.members) {
            let elements: Vec<_> = list_controls(module, &member).iter().map(|it| find_constant(&it.name)).collect();
            if (options.uniforms_as_constants && !buffer.is_predeclared) || elements.iter().any(Option::is_some) {
                convert_to_constant(module, member.var, &elements)?;
            } else {
                buffer.members.push(member);
            }
        }
    }
    module.interface_mut().resources = resources;
    module.position_default_buffer();
    module.refresh_traits();
    Ok(())
}

/// Specializes the specialization constants, and the scalar, vector and matrix fields of constant buffers.
fn specialize_buffer_fields(module: &mut Module, options: &HlslOptions) -> Result<(), SourceDiagnostic> {
    let interface = module.interface.clone();
    let find_constant =
        |module: &Module, var: VarId| options.constants.iter().rfind(|it| it.name == module[module[var].name]);
    for &(var, _) in &interface.constants {
        if let Some(constant) = find_constant(module, var) {
            convert_to_constant(module, var, &[Some(constant)])?;
            module[var].storage = Storage::Override;
        }
    }
    let reflection = module.reflection.clone();
    for resource in &interface.resources {
        let Var {
            storage: Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push), ty: Type::Struct(id), ..
        } = module[resource.var]
        else {
            continue;
        };
        let reflected = reflection.iter().flat_map(|it| &it.resources).find(|it| it.name == resource.name);
        let mut constants = Vec::new();
        for (index, Field { name, ty, span }) in module[id].fields.clone().into_iter().enumerate() {
            let is_default_block = options.uniforms_as_constants && resource.name == "Uniforms" && !span.is_none();
            let member = reflected
                .and_then(|it| it.members.iter().find(|member| member.name == module[name]))
                .filter(|_| is_default_block);
            let default = member.map(|it| UniformConstant { name: it.name.clone(), value: it.default.clone() });
            let var = module.add_var(name, ty, Storage::Const, span);
            let value = find_constant(module, var).or(default.as_ref()).filter(|_| ty.width() > 0);
            constants.push(value.map(|_| var));
            if let Some(value) = value {
                convert_to_constant(module, var, &[Some(value).filter(|it| !it.value.is_empty())])?;
                // The field is now padding.
                module[id].fields[index].span = Span::NONE;
            }
        }
        replace_fields(module, resource.var, |field| constants[field]);
        let insert_index =
            module.items.iter().position(|&item| item == Item::Var(resource.var)).map_or(0, |index| index + 1);
        module.items.splice(insert_index..insert_index, constants.into_iter().flatten().map(Item::Var));
    }
    Ok(())
}

/// Makes `var` a constant. `elements` has one entry per array element, or a single entry for a non-array.
fn convert_to_constant(
    module: &mut Module,
    var: VarId,
    elements: &[Option<&UniformConstant>],
) -> Result<(), SourceDiagnostic> {
    let Var { ty, span, .. } = module[var];
    let element = if let Type::Array(array) = ty { module[array].element } else { ty };
    let (scalar, width) = (element.scalar().unwrap_or(Scalar::Float), usize::from(element.width()));
    let mut values = Vec::new();
    for part in elements {
        match part {
            Some(UniformConstant { name, value }) if value.len() != width => {
                let message = format!("`{name}` has {width} components, but its constant value has {}.", value.len());
                return Err(SourceDiagnostic::error(DiagnosticCode::InvalidOption, span, message));
            }
            Some(constant) => values.extend(constant.value.iter().map(|&number| match scalar {
                Scalar::Int => Value::Int(number as i32),
                Scalar::Uint => Value::Uint(number as u32),
                _ => Value::Double(number).convert(scalar),
            })),
            None => values.extend(std::iter::repeat_n(Value::zero(scalar), width)),
        }
    }
    module[var].init = Some(module.build_constant(ty, &values, Span::NONE));
    (module[var].storage, module[var].value) = (Storage::Const, Some(values.into()));
    Ok(())
}

/// Returns a warning for each constant in `options` that is not one of `uniform_names`.
pub fn check_unknown_constants<'a>(
    options: &HlslOptions,
    uniform_names: impl Iterator<Item = &'a str> + Clone,
) -> impl Iterator<Item = SourceDiagnostic> {
    let unknown = options.constants.iter().filter(move |it| !uniform_names.clone().any(|name| name == it.name));
    unknown.map(|it| {
        SourceDiagnostic::warning(
            DiagnosticCode::IgnoredSetting,
            Span::NONE,
            format!("No uniform is named `{}`, so its constant is unused.", it.name),
        )
    })
}

/// Folds constant `asfloat` calls to literals, for dialects where it is missing or not a constant expression.
/// The printer emits an infinite literal as `(1.0 / 0.0)`.
pub fn fold_infinity_bitcasts(module: &mut Module) {
    let is_cast = |_: &Module, expr: &Expr| matches!(expr.kind, ExprKind::Builtin(Builtin::UintBitsToFloat, _));
    module.rewrite_where(is_cast, |module, expr| {
        if let Some(&[value]) = module.evaluate(expr).as_deref() {
            module.set_expr_kind(expr, ExprKind::Literal(value, None));
        }
    });
}
