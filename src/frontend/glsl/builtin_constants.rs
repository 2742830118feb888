//! The GLSL built-in variables that are neither inputs nor outputs of a full-screen pass.

use crate::ir::*;
use crate::source::Span;

/// Declares a GLSL built-in variable that is not an input. Until parsing ends, the module's only items are predeclared.
pub fn get_or_declare_glsl_variable(module: &mut Module, name: Symbol) -> Option<VarId> {
    let match_variable =
        |item: &Item| if let Item::Var(var) = *item { (module[var].name == name).then_some(var) } else { None };
    if let Some(var) = module.items.iter().find_map(match_variable) {
        return Some(var);
    }
    let constant = if &module[name] == "gl_DepthRange" {
        Some(declare_depth_range(module))
    } else {
        get_constant_variable(&module[name])
    };
    let var = match constant {
        Some((ty, value)) => {
            let var = module.add_var(name, ty, Storage::Const, Span::NONE);
            module[var].init = Some(module.build_constant(ty, &value, Span::NONE));
            module[var].value = Some(value[..].into());
            var
        }
        // There is no depth buffer, so `gl_FragDepth` is an ordinary global variable.
        None if &module[name] == "gl_FragDepth" => module.add_var(name, Type::FLOAT, Storage::Global, Span::NONE),
        None => return None,
    };
    module.items.push(Item::Var(var));
    Some(var)
}

fn declare_depth_range(module: &mut Module) -> (Type, Constant) {
    let fields = ["near", "far", "diff"].map(|name| Field {
        name: module.intern_symbol(name),
        ty: Type::FLOAT,
        span: Span::NONE,
    });
    let (id, name) = (StructId(module.structs.len() as u32), module.intern_symbol("DepthRange"));
    module.structs.push(Struct { name, fields: fields.into(), span: Span::NONE, scalar_count: 3, depth: 1 });
    module.items.push(Item::Struct(id));
    (Type::Struct(id), [0.0, 1.0, 1.0].map(Value::Float)[..].into())
}

/// Returns the value of a GLSL built-in variable that is constant for a full-screen triangle.
fn get_constant_variable(name: &str) -> Option<(Type, Constant)> {
    let limit = match name {
        "gl_FrontFacing" => return Some((Type::BOOL, [Value::Bool(true)][..].into())),
        "gl_PointCoord" => return Some((Type::VEC2, [Value::Float(0.0); 2][..].into())),
        "gl_MaxVertexAttribs"
        | "gl_MaxVertexOutputVectors"
        | "gl_MaxVertexTextureImageUnits"
        | "gl_MaxTextureImageUnits" => 16,
        "gl_MaxVertexUniformVectors" => 256,
        "gl_MaxFragmentInputVectors" => 15,
        "gl_MaxCombinedTextureImageUnits" => 32,
        "gl_MaxFragmentUniformVectors" => 224,
        "gl_MaxDrawBuffers" => 4,
        "gl_MinProgramTexelOffset" => -8,
        "gl_MaxProgramTexelOffset" => 7,
        _ => return None,
    };
    Some((Type::INT, [Value::Int(limit)][..].into()))
}
