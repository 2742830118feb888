//! Lowers types, using WGSL's layout rules, and the bindings of inputs and outputs.

use std::num::NonZeroU32;

use naga::proc::Alignment;
use naga::{Handle, ir};

use super::{ModuleBuilder, textures};
use crate::ir::*;
use crate::source::Stage;

pub fn to_naga_scalar(scalar: Scalar) -> ir::Scalar {
    [ir::Scalar::BOOL, ir::Scalar::I32, ir::Scalar::U32, ir::Scalar::F32, ir::Scalar::F64][scalar as usize]
}

pub fn to_vector_size(width: u8) -> ir::VectorSize {
    [ir::VectorSize::Bi, ir::VectorSize::Tri, ir::VectorSize::Quad][usize::from(width) - 2]
}

impl ModuleBuilder<'_> {
    /// Returns the naga type for `ty`.
    pub(super) fn lower_type(&mut self, ty: Type) -> Handle<ir::Type> {
        if let Some(&cached) = self.types.get(&ty) {
            return cached;
        }
        let (module, mut name) = (self.module, None);
        let inner = match ty {
            Type::Scalar(kind) => ir::TypeInner::Scalar(to_naga_scalar(kind)),
            Type::Vector(kind, width) => {
                ir::TypeInner::Vector { size: to_vector_size(width), scalar: to_naga_scalar(kind) }
            }
            Type::Matrix { columns, rows } => ir::TypeInner::Matrix {
                columns: to_vector_size(columns),
                rows: to_vector_size(rows),
                scalar: ir::Scalar::F32,
            },
            Type::Array(array) => self.lower_array_type(module[array]),
            Type::Struct(id) => {
                name = self.get_name(module[id].name);
                let member = |(field, index): (&Field, u32)| ir::StructMember {
                    binding: self.get_interface_binding(InterfaceSite::Field(id, index)),
                    ..create_struct_member(&module[field.name], self.lower_type(field.ty))
                };
                let members = module[id].fields.iter().zip(0..).map(member).collect();
                self.lay_out_struct(members)
            }
            Type::Texture(texture) => textures::to_image_type(texture),
            Type::SamplerState { compares } => ir::TypeInner::Sampler { comparison: compares },
            Type::Atomic(kind) => ir::TypeInner::Atomic(to_naga_scalar(kind)),
            Type::Void | Type::Error => unreachable!("no value has this type"),
        };
        let handle = self.add_type(name, inner);
        self.types.insert(ty, handle);
        handle
    }

    pub(super) fn add_type(&mut self, name: Option<String>, inner: ir::TypeInner) -> Handle<ir::Type> {
        self.naga_module.types.insert(ir::Type { name, inner }, naga::Span::UNDEFINED)
    }

    /// Returns the size and alignment of `ty`. A type that is too large to lay out is left for the validator to report.
    fn get_size_and_alignment(&mut self, ty: Handle<ir::Type>) -> (u32, Alignment) {
        let updated = self.layouter.update(self.naga_module.to_ctx());
        updated.map_or((0, Alignment::ONE), |()| (self.layouter[ty].size, self.layouter[ty].alignment))
    }

    fn lower_array_type(&mut self, ArrayType { element, length }: ArrayType) -> ir::TypeInner {
        let base = self.lower_type(element);
        let (byte_size, alignment) = self.get_size_and_alignment(base);
        let size = NonZeroU32::new(length).map_or(ir::ArraySize::Dynamic, ir::ArraySize::Constant);
        ir::TypeInner::Array { base, size, stride: alignment.round_up(byte_size) }
    }

    /// Assigns offsets to `members` and returns the struct type.
    fn lay_out_struct(&mut self, mut members: Vec<ir::StructMember>) -> ir::TypeInner {
        let (mut end, mut max_alignment) = (0, Alignment::ONE);
        for member in &mut members {
            let (byte_size, alignment) = self.get_size_and_alignment(member.ty);
            member.offset = alignment.round_up(end);
            (end, max_alignment) = (member.offset + byte_size, max_alignment.max(alignment));
        }
        ir::TypeInner::Struct { members, span: max_alignment.round_up(end) }
    }

    /// Returns the binding for `site`, if it is an input or output of the entry point.
    pub(super) fn get_interface_binding(&self, site: InterfaceSite) -> Option<ir::Binding> {
        let location = |location, blend_src, (interpolation, sampling)| ir::Binding::Location {
            location,
            interpolation,
            sampling,
            blend_src,
            per_primitive: false,
        };
        let interface = &self.module.interface;
        let variable = interface.find_variable(site)?;
        let is_output = interface.is_output(site);
        Some(match variable.role {
            InterfaceBinding::Builtin(builtin_value) => {
                ir::Binding::BuiltIn(to_naga_builtin(builtin_value, variable.is_invariant && is_output))
            }
            InterfaceBinding::SecondColor => location(0, Some(1), (None, None)),
            InterfaceBinding::Location(index) if is_output == (interface.stage == Stage::Vertex) => {
                location(index, None, get_interpolation(variable))
            }
            InterfaceBinding::Location(index) => location(
                index,
                (index == 0 && is_output && interface.uses_dual_source_blending()).then_some(0),
                (None, None),
            ),
        })
    }
}

/// Creates a member at offset 0. `ModuleBuilder::lay_out_struct` assigns the real offset.
fn create_struct_member(name: &str, ty: Handle<ir::Type>) -> ir::StructMember {
    ir::StructMember { name: Some(name.into()), ty, binding: None, offset: 0 }
}

fn get_interpolation(variable: &InterfaceVariable) -> (Option<ir::Interpolation>, Option<ir::Sampling>) {
    use ir::{Interpolation::*, Sampling::*};
    (
        Some([Perspective, Linear, Flat][variable.interpolation as usize]),
        [None, Some(Centroid), Some(Sample)][variable.sampling as usize],
    )
}

fn to_naga_builtin(builtin_value: BuiltinValue, invariant: bool) -> ir::BuiltIn {
    use ir::BuiltIn::*;
    match builtin_value {
        BuiltinValue::Position => Position { invariant },
        BuiltinValue::VertexIndex => VertexIndex,
        BuiltinValue::InstanceIndex => InstanceIndex,
        BuiltinValue::ClipDistances => ClipDistances,
        BuiltinValue::PointSize => PointSize,
        BuiltinValue::PointCoord => PointCoord,
        BuiltinValue::FrontFacing => FrontFacing,
        BuiltinValue::SampleIndex => SampleIndex,
        BuiltinValue::SampleMask => SampleMask,
        BuiltinValue::Depth => FragDepth,
        BuiltinValue::PrimitiveIndex => PrimitiveIndex,
        BuiltinValue::ViewIndex => ViewIndex,
        BuiltinValue::GlobalId => GlobalInvocationId,
        BuiltinValue::LocalId => LocalInvocationId,
        BuiltinValue::LocalIndex => LocalInvocationIndex,
        BuiltinValue::WorkgroupId => WorkGroupId,
        BuiltinValue::WorkgroupCount => NumWorkGroups,
        BuiltinValue::Layer | BuiltinValue::Viewport => unreachable!("the capabilities exclude layered rendering"),
    }
}
