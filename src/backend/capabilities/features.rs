//! The features that a source can use and that some target lacks.

use crate::ir::*;
use crate::source::{Span, Stage};

pub struct Feature {
    /// The object of the sentence "The target cannot express …".
    pub description: &'static str,
    /// Returns the span of the feature's first use.
    pub find_use: fn(&Module) -> Option<Span>,
}

pub const DOUBLES: Feature = Feature { description: "doubles", find_use: find_first_double };

/// Vulkan gives these two locations each, and OpenGL's attributes only one.
pub const WIDE_DOUBLE_VARYINGS: Feature = Feature {
    description: "`dvec3` or `dvec4` between stages",
    find_use: |module| find_interface_variable(module, |it| matches!(it.ty, Type::Vector(Scalar::Double, 3..))),
};

pub const POINT_SIZES: Feature = Feature {
    description: "a point size or point coordinates: a point is always one pixel",
    find_use: |module| find_builtin_value(module, &[BuiltinValue::PointSize, BuiltinValue::PointCoord]),
};

pub const LAYERED_RENDERING: Feature = Feature {
    description: "a render target layer or viewport index",
    find_use: |module| find_builtin_value(module, &[BuiltinValue::Layer, BuiltinValue::Viewport]),
};

pub const MULTIVIEW: Feature = Feature {
    description: "multiple views",
    find_use: |module| find_builtin_value(module, &[BuiltinValue::ViewIndex]),
};

pub const EARLY_DEPTH_TEST: Feature =
    Feature { description: "an early depth test", find_use: |module| module.interface.early_depth_test };

pub const DUAL_SOURCE_MULTIPLE_TARGETS: Feature = Feature {
    description: "dual-source blending with a color output at a location other than 0",
    find_use: |module| find_output_beside_second_color(module, |location, _| location > 0),
};

pub const DUAL_SOURCE_MIXED_TYPES: Feature = Feature {
    description: "dual-source blending with two color outputs of different types",
    find_use: |module| find_output_beside_second_color(module, |_, has_same_type| !has_same_type),
};

pub const COMPUTE_SHADERS: Feature = Feature {
    description: "a compute shader",
    find_use: |module| module.interface.has_stage(Stage::Compute).then_some(module.interface.entry_span),
};

pub const STORAGE_BUFFERS: Feature = Feature {
    description: "a storage buffer",
    find_use: |module| {
        find_global(module, |var| {
            matches!(var.storage, Storage::Resource(ResourceSpace::Read | ResourceSpace::ReadWrite))
        })
    },
};

pub const SHARED_MEMORY: Feature = Feature {
    description: "shared memory that any invocation may write",
    find_use: |module| find_global(module, |var| var.storage == Storage::Shared),
};

pub const VERTEX_STAGE_STORES: Feature = Feature {
    description: "a store to a buffer or an image in a vertex shader",
    find_use: |module| {
        module.interface.has_stage(Stage::Vertex).then_some(())?;
        let is_resource = |var: VarId| matches!(module[var].storage, Storage::Resource(_));
        find_expr(module, |expr| {
            let mut is_store = false;
            module.for_each_store_target(expr, |target| {
                is_store |= module[target].ty.is_handle() || module.find_root_variable(target).is_some_and(is_resource);
            });
            is_store
        })
    },
};

pub const IMAGE_ATOMICS: Feature = Feature {
    description: "atomics on images",
    find_use: |module| find_texture_operation(module, TextureFlags::STORAGE, Builtin::is_atomic),
};

pub const DEPTH_TEXTURE_GRADIENTS: Feature = Feature {
    description: "a bias or gradients for a depth texture",
    find_use: |module| {
        find_texture_operation(module, TextureFlags::DEPTH, |it| {
            matches!(it, Builtin::SampleBias | Builtin::SampleGrad)
        })
    },
};

/// The frontend emulates the samples whose result is certain not to depend on the sampler's wrap mode, and those that a
/// gather can perform.
pub const INTEGER_TEXTURE_SAMPLES: Feature = Feature {
    description: "this sample of an integer texture, whose result depends on the sampler's wrap mode. Use `texelFetch`, \
        or for a 2D or 3D texture pass `fract(coordinates)` and no offset",
    find_use: |module| {
        find_global(module, |var| matches!(var.ty, Type::Texture(texture) if texture.scalar.is_integer()))?;
        let is_integer_sample = |it: TextureOperation| {
            it.ty.scalar.is_integer() && it.builtin.uses_sampler() && it.builtin != Builtin::Gather
        };
        find_expr(module, |expr| module.decode_texture_operation(expr).is_some_and(is_integer_sample))
    },
};

pub const MULTISAMPLED_ARRAYS: Feature = Feature {
    description: "a multisampled array texture or storage texture",
    find_use: |module| {
        find_global(module, |var| {
            matches!(var.ty, Type::Texture(it) if it.has_any_flag(TextureFlags::MULTISAMPLED)
                && it.has_any_flag(TextureFlags::ARRAY | TextureFlags::STORAGE))
        })
    },
};

pub const SUBGROUP_OPERATIONS: Feature = Feature {
    description: "a subgroup operation",
    find_use: |module| find_memory_builtin(module, Builtin::is_subgroup_operation),
};

pub const VERTEX_STAGE_SUBGROUP_OPERATIONS: Feature = Feature {
    description: "a subgroup operation in a vertex shader",
    find_use: |module| {
        (module.interface.stage == Stage::Vertex).then_some(())?;
        (SUBGROUP_OPERATIONS.find_use)(module)
    },
};

pub const BARRIERS: Feature = Feature {
    description: "a workgroup barrier",
    find_use: |module| find_memory_builtin(module, |it| matches!(it, Builtin::Barrier | Builtin::BufferBarrier)),
};

pub const FENCES: Feature = Feature {
    description: "a memory barrier that does not wait for the workgroup",
    find_use: |module| find_memory_builtin(module, Builtin::is_fence),
};

pub const DEVICE_FENCES: Feature = Feature {
    description: "a memory barrier across workgroups, which this shader needs to order stores with its atomics",
    find_use: |module| find_memory_builtin(module, |builtin| builtin == Builtin::DeviceFence),
};

/// Returns the span of the first used expression that satisfies `predicate`, preferring one that is in the source.
pub fn find_expr(module: &Module, predicate: impl Fn(ExprId) -> bool) -> Option<Span> {
    let spans = module.collect_used_exprs().into_iter().filter(|&expr| predicate(expr)).map(|expr| module[expr].span);
    spans.min_by_key(|span| span.is_none())
}

pub fn list_globals(module: &Module) -> impl Iterator<Item = VarId> {
    module.items.iter().filter_map(|&item| if let Item::Var(var) = item { Some(var) } else { None })
}

fn find_global(module: &Module, predicate: impl Fn(&Var) -> bool) -> Option<Span> {
    list_globals(module).map(|var| &module[var]).find(|var| predicate(var)).map(|var| var.span)
}

fn find_interface_variable(module: &Module, predicate: impl Fn(&InterfaceVariable) -> bool) -> Option<Span> {
    module.interface.variables().find(|variable| !crate::LITE && predicate(variable)).map(|variable| variable.span)
}

fn find_builtin_value(module: &Module, values: &[BuiltinValue]) -> Option<Span> {
    find_interface_variable(module, |it| matches!(it.role, InterfaceBinding::Builtin(value) if values.contains(&value)))
}

/// `predicate` receives an output's location, and whether its type is that of the second color.
fn find_output_beside_second_color(module: &Module, predicate: fn(u32, bool) -> bool) -> Option<Span> {
    let outputs = &module.interface.outputs;
    let second_color = outputs.iter().find(|output| !crate::LITE && output.role == InterfaceBinding::SecondColor)?;
    let is_match = |output: &&InterfaceVariable| matches!(output.role, InterfaceBinding::Location(location) if predicate(location, output.ty == second_color.ty));
    outputs.iter().find(is_match).map(|output| output.span)
}

fn find_memory_builtin(module: &Module, predicate: fn(Builtin) -> bool) -> Option<Span> {
    module.functions.iter().find(|function| function.effects.has_memory_effects)?;
    find_expr(module, |expr| matches!(module[expr].kind, ExprKind::Builtin(builtin, _) if predicate(builtin)))
}

fn find_texture_operation(module: &Module, flag: TextureFlags, predicate: fn(Builtin) -> bool) -> Option<Span> {
    find_global(module, |var| matches!(var.ty, Type::Texture(texture) if texture.has_any_flag(flag)))?;
    find_expr(module, |expr| {
        module.decode_texture_operation(expr).is_some_and(|it| it.ty.has_any_flag(flag) && predicate(it.builtin))
    })
}

fn find_first_double(module: &Module) -> Option<Span> {
    if crate::LITE || !module.list_types().any(Type::is_double) {
        return None;
    }
    let mut spans = Vec::new();
    let mut add_if_double = |ty: Type, span: Span| spans.extend(module.get_base_type(ty).is_double().then_some(span));
    for &item in &module.items {
        match item {
            Item::Var(var) => add_if_double(module[var].ty, module[var].span),
            Item::Struct(id) => module[id].fields.iter().for_each(|field| add_if_double(field.ty, field.span)),
            Item::Function(id) => {
                let locals = super::collect_locals(&module[id].body).into_iter().map(|(var, _)| var);
                for var in module[id].params.iter().copied().chain(locals) {
                    add_if_double(module[var].ty, module[var].span);
                }
            }
            Item::Prototype(..) => {}
        }
        module.visit_item(item, &mut |expr| add_if_double(module[expr].ty, module[expr].span));
    }
    spans.into_iter().min_by_key(|span| span.is_none())
}
