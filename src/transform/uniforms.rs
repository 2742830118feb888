//! Lays out the loose uniforms in the default buffer. It keeps only the types that WGSL and HLSL lay out identically:
//! numeric scalars, their vectors, and arrays of 16-byte vectors. A uniform of any other type becomes a global that
//! `main` initializes from one uniform for each of its parts.
//!
//! ```text
//! uniform bool fog;        uniform uint fog_flag;  bool fog = bool(fog_flag);
//! ```

use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// WebGPU's guaranteed minimum limit.
const MAX_UNIFORM_BUFFER_BYTES: usize = 65_536;

#[derive(Default)]
struct BufferBuilder {
    members: Vec<BufferMember>,
    /// The end offset of the last member.
    size: u32,
}

pub fn lay_out_uniforms(module: &mut Module) -> Result<(), SourceDiagnostic> {
    let is_scalar_array = |var: &VarId| matches!(module[*var].ty, Type::Array(it) if module[it].element.is_scalar());
    for var in Vec::from_iter(module.interface.list_members().map(|member| member.var).filter(is_scalar_array)) {
        convert_array_to_vector(module, var);
    }
    let Some(buffer) = module.interface.default_buffer else { return Ok(()) };
    let mut builder = BufferBuilder::default();
    for item in std::mem::take(&mut module.items) {
        match item {
            Item::Var(var) if module[var].storage == Storage::Uniform && !module.interface.is_predeclared(var) => {
                builder.add_uniform(module, var)?
            }
            _ => module.items.push(item),
        }
    }
    if let Some(buffer) = module.interface_mut().find_resource_mut(buffer) {
        buffer.members = builder.members;
    }
    module.position_default_buffer();
    Ok(())
}

fn has_portable_layout(module: &Module, ty: Type) -> bool {
    match ty {
        Type::Array(array) => {
            module[array].element.is_vector()
                && module[array].element.width() == 4
                && has_portable_layout(module, module[array].element)
        }
        _ => ty.is_scalar_or_vector() && ty.scalar() != Some(Scalar::Bool),
    }
}

impl BufferBuilder {
    fn add_uniform(&mut self, module: &mut Module, var: VarId) -> Result<(), SourceDiagnostic> {
        let Var { ty, span, name, .. } = module[var];
        let too_large = || {
            SourceDiagnostic::error(
                DiagnosticCode::TargetLimitExceeded,
                span,
                format!("The uniforms exceed WebGPU's limit of {MAX_UNIFORM_BUFFER_BYTES} bytes."),
            )
        };
        if module.scalar_count(ty) > MAX_UNIFORM_BUFFER_BYTES / 4 {
            return Err(too_large());
        }
        let path = module[name].to_owned();
        if has_portable_layout(module, ty) {
            self.allocate_uniform(module, var, &path, ty);
        } else {
            module.add_note(
                span,
                "The targets lay out this type differently in a buffer, so its members are passed individually.",
            );
            (module[var].init, module[var].storage) = (Some(self.flatten_uniform(module, ty, path)), Storage::Global);
            module.items.push(Item::Var(var));
        }
        if self.size as usize > MAX_UNIFORM_BUFFER_BYTES { Err(too_large()) } else { Ok(()) }
    }

    /// Declares a uniform for each scalar or vector in `ty`, and returns an expression that constructs `ty` from them.
    fn flatten_uniform(&mut self, module: &mut Module, ty: Type, path: String) -> ExprId {
        let span = Span::NONE;
        if !ty.is_scalar_or_vector() {
            let types = module.get_member_types(ty).into_iter().enumerate();
            let part = |(index, part): (usize, Type)| {
                let path = match ty {
                    Type::Struct(id) => format!("{path}.{}", &module[module[id].fields[index].name]),
                    _ => format!("{path}[{index}]"),
                };
                self.flatten_uniform(module, part, path)
            };
            let parts: Vec<_> = types.map(part).collect();
            return module.build_constructor(ty, &parts, span);
        }
        let is_bool = ty.scalar() == Some(Scalar::Bool);
        let name = module.intern_symbol(&format!(
            "{}{}",
            path.replace(['.', '['], "_").replace(']', ""),
            if is_bool { "_flag" } else { "" }
        ));
        let var = module.add_var(name, if is_bool { ty.with_scalar(Scalar::Uint) } else { ty }, Storage::Uniform, span);
        self.allocate_uniform(module, var, &path, ty);
        let value = module.build_var_ref(var, span);
        if is_bool { module.build_constructor(ty, &[value], span) } else { value }
    }

    /// Adds `var` to the buffer. `source_type` is its type before bools were replaced.
    fn allocate_uniform(&mut self, module: &mut Module, var: VarId, path: &str, source_type: Type) {
        let TypeLayout { size, align, .. } = LayoutRules::Std430.compute_default_layout(module, source_type);
        let (offset, is_bool) = (self.size.next_multiple_of(align), source_type.scalar() == Some(Scalar::Bool));
        self.members.push(BufferMember { is_bool, ..BufferMember::new(var, module.intern_symbol(path), offset) });
        self.size = offset + size;
        module.items.push(Item::Var(var));
    }
}

/// Changes the tightly packed `float[4]` member `var` to a `vec4`, which is indexed in the same way.
fn convert_array_to_vector(module: &mut Module, var: VarId) {
    let array = std::mem::replace(&mut module[var].ty, Type::VEC4);
    let is_member = |module: &Module, expr: ExprId| module[expr].kind == ExprKind::Var(var);
    module.rewrite_exprs(|module, expr| match module[expr].kind {
        ExprKind::Index(base, _) if is_member(module, base) => module[base].ty = Type::VEC4,
        _ => {}
    });
    module.rewrite_exprs(|module, expr| {
        if is_member(module, expr) && module[expr].ty == array {
            let elements = [0, 1, 2, 3].map(|index| {
                let all = module.build_var_ref(var, module[expr].span);
                module.build_access(all, index)
            });
            let whole = module.build_constructor(array, &elements, module[expr].span);
            module.replace_expr(expr, whole);
        }
    });
}
