//! Types. They are small `Copy` values: only arrays and structs reference the module.

use serde::{Deserialize, Serialize};

use super::{ArrayId, Module, StructId, Texture, TextureFlags};
pub use crate::source::Dimension;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    /// Only in scalars and vectors.
    Double,
    /// HLSL's 16-bit types, which `transform::lower_source_types` replaces. Their constants are 32-bit `Value`s.
    Float16,
    Int16,
    Uint16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    /// A column-major matrix of floats.
    Matrix {
        columns: u8,
        rows: u8,
    },
    Array(ArrayId),
    Struct(StructId),
    Texture(Texture),
    SamplerState {
        compares: bool,
    },
    /// The storage type of an `int` or `uint` on targets with atomic types. No frontend produces it.
    Atomic(Scalar),
    /// The type of an invalid expression. It suppresses cascading diagnostics.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArrayType {
    pub element: Type,
    /// 0 for a runtime-sized array at the end of a storage buffer.
    pub length: u32,
}

impl Scalar {
    pub fn is_integer(self) -> bool {
        matches!(self.widen(), Self::Int | Self::Uint)
    }

    pub fn is_16_bit(self) -> bool {
        self.widen() != self
    }

    /// The 32-bit type that holds every value of a 16-bit one. Any other type is returned unchanged.
    pub fn widen(self) -> Self {
        match self {
            Self::Float16 => Self::Float,
            Self::Int16 => Self::Int,
            Self::Uint16 => Self::Uint,
            _ => self,
        }
    }

    /// The size in a buffer.
    pub fn byte_size(self) -> u32 {
        match self {
            Self::Double => 8,
            _ if self.is_16_bit() => 2,
            _ => 4,
        }
    }

    /// The name that GLSL and HLSL share.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Float => "float",
            Self::Double => "double",
            Self::Float16 => "float16_t",
            Self::Int16 => "int16_t",
            Self::Uint16 => "uint16_t",
        }
    }
}

impl Type {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const INT: Self = Self::Scalar(Scalar::Int);
    pub const UINT: Self = Self::Scalar(Scalar::Uint);
    pub const FLOAT: Self = Self::Scalar(Scalar::Float);
    pub const VEC2: Self = Self::Vector(Scalar::Float, 2);
    pub const VEC3: Self = Self::Vector(Scalar::Float, 3);
    pub const VEC4: Self = Self::Vector(Scalar::Float, 4);

    /// Returns a scalar type if `width` is 1, otherwise a vector type.
    pub const fn scalar_or_vector(scalar: Scalar, width: u8) -> Self {
        if width == 1 { Self::Scalar(scalar) } else { Self::Vector(scalar, width) }
    }

    /// Returns the component type of a scalar, vector or matrix.
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Some(scalar),
            Self::Matrix { .. } => Some(Scalar::Float),
            _ => None,
        }
    }

    /// The number of components of a scalar, vector or matrix; 0 for any other type.
    pub fn width(self) -> u8 {
        match self {
            Self::Scalar(_) => 1,
            Self::Vector(_, width) => width,
            Self::Matrix { columns, rows } => columns * rows,
            _ => 0,
        }
    }

    /// Returns the scalar or vector type of the same width whose component type is `scalar`.
    pub fn with_scalar(self, scalar: Scalar) -> Self {
        Self::scalar_or_vector(scalar, self.width())
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix { .. })
    }

    pub fn is_scalar_or_vector(self) -> bool {
        self.is_scalar() || self.is_vector()
    }

    pub fn is_integer(self) -> bool {
        self.scalar().is_some_and(Scalar::is_integer)
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar(), Some(Scalar::Float | Scalar::Float16))
    }

    pub fn is_16_bit(self) -> bool {
        self.scalar().is_some_and(Scalar::is_16_bit)
    }

    pub fn is_double(self) -> bool {
        self.scalar() == Some(Scalar::Double)
    }

    /// Returns the type of a float texture that is combined with its sampler, such as GLSL's `sampler2D`.
    pub const fn combined_sampler(dimension: Dimension) -> Self {
        Self::Texture(Texture::new(dimension, Scalar::Float, TextureFlags::COMBINED))
    }

    /// The inverse of `combined_sampler`.
    pub fn as_combined_sampler(self) -> Option<Dimension> {
        match self {
            Self::Texture(Texture { dimension, .. }) if self == Self::combined_sampler(dimension) => Some(dimension),
            _ => None,
        }
    }

    /// Whether this is an opaque type, a texture or a sampler, which can be passed but not stored.
    pub fn is_handle(self) -> bool {
        matches!(self, Self::Texture(_) | Self::SamplerState { .. })
    }
}

impl Module {
    /// Returns the element type and length of the vector, matrix or array type `ty`.
    pub fn get_indexable_shape(&self, ty: Type) -> Option<ArrayType> {
        match ty {
            Type::Vector(scalar, width) => Some(ArrayType { element: Type::Scalar(scalar), length: width.into() }),
            Type::Matrix { columns, rows } => {
                Some(ArrayType { element: Type::Vector(Scalar::Float, rows), length: columns.into() })
            }
            Type::Array(array) => Some(self[array]),
            _ => None,
        }
    }

    /// Replaces every 16-bit scalar and vector type, including those in the interface, with its 32-bit counterpart.
    pub fn widen_16_bit_types(&mut self) {
        let widen = |ty: &mut Type| {
            if let Type::Scalar(scalar) | Type::Vector(scalar, _) = ty {
                *scalar = scalar.widen();
            }
        };
        self.visit_types_mut(widen);
        let super::Interface { inputs, outputs, linked, .. } = self.interface_mut();
        inputs.iter_mut().chain(outputs).chain(linked).for_each(|variable| widen(&mut variable.ty));
    }

    /// Returns `ty` with all array dimensions removed.
    pub fn get_base_type(&self, ty: Type) -> Type {
        if let Type::Array(array) = ty { self.get_base_type(self[array].element) } else { ty }
    }

    /// Whether `ty`, or the type of an element or field at any depth, satisfies `predicate`.
    pub fn contains_type(&self, ty: Type, predicate: &impl Fn(Type) -> bool) -> bool {
        predicate(ty)
            || match ty {
                Type::Array(array) => self.contains_type(self[array].element, predicate),
                Type::Struct(id) => self[id].fields.iter().any(|field| self.contains_type(field.ty, predicate)),
                _ => false,
            }
    }

    /// Returns the types of the components, columns, elements or fields of `ty`.
    pub fn get_member_types(&self, ty: Type) -> Vec<Type> {
        match (ty, self.get_indexable_shape(ty)) {
            (Type::Struct(id), _) => self[id].fields.iter().map(|field| field.ty).collect(),
            (_, Some(array)) => vec![array.element; array.length as usize],
            _ => Vec::new(),
        }
    }

    /// Returns the number of scalars in a value of type `ty`.
    pub fn scalar_count(&self, ty: Type) -> usize {
        match ty {
            Type::Array(array) => self.scalar_count(self[array].element).saturating_mul(self[array].length as usize),
            Type::Struct(id) => self[id].scalar_count,
            Type::Texture(_) | Type::SamplerState { .. } | Type::Atomic(_) => 1,
            _ => ty.width().into(),
        }
    }

    pub fn struct_depth(&self, ty: Type) -> u32 {
        match ty {
            // Arrays of arrays count too.
            Type::Array(array) => {
                let element = self[array].element;
                self.struct_depth(element) + u32::from(matches!(element, Type::Array(_)))
            }
            Type::Struct(id) => self[id].depth,
            _ => 0,
        }
    }

    /// Returns the GLSL name of `ty`, for diagnostics.
    pub fn format_glsl_type(&self, ty: Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(Scalar::Float, width) => format!("vec{width}"),
            Type::Vector(scalar, width) if scalar.is_16_bit() => format!("{}{width}", scalar.name()),
            Type::Array(_) if let Some(shape) = self.get_matrix_shape(ty) => {
                format!("{}{}x{}", shape.scalar.name(), shape.row_count, shape.column_count)
            }
            Type::Vector(scalar, width) => format!("{}vec{width}", &scalar.name()[..1]),
            Type::Matrix { columns, rows } if columns == rows => format!("mat{rows}"),
            Type::Matrix { columns, rows } => format!("mat{columns}x{rows}"),
            Type::Array(array) => {
                let (inner, length) = (self.format_glsl_type(self[array].element), self[array].length);
                let (element, lengths) = inner.split_at(inner.find('[').unwrap_or(inner.len()));
                if length == 0 { format!("{element}[]{lengths}") } else { format!("{element}[{length}]{lengths}") }
            }
            Type::Texture(texture) => texture.name(),
            Type::SamplerState { compares } => if compares { "samplerShadow" } else { "sampler" }.into(),
            Type::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            Type::Struct(id) => self[self[id].name].into(),
            Type::Error => "?".into(),
        }
    }

    /// Returns the name of `ty` in a form that is valid in an identifier, such as the `vec3` of `mod_vec3`.
    pub fn mangle_type_name(&self, ty: Type) -> String {
        self.format_glsl_type(ty).replace('[', "_").replace(']', "")
    }
}
