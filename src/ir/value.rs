//! Compile-time scalar values.

use serde::{Deserialize, Serialize};

use super::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Bool(bool),
    Int(i32),
    Uint(u32),
    Float(f32),
    Double(f64),
}

/// The scalars of a constant, flattened in the order of its type's components, elements and fields.
pub type Constant = smallvec::SmallVec<Value, 4>;

impl Value {
    pub fn zero(scalar: Scalar) -> Self {
        Self::Int(0).convert(scalar)
    }

    pub fn scalar(self) -> Scalar {
        match self {
            Self::Bool(_) => Scalar::Bool,
            Self::Int(_) => Scalar::Int,
            Self::Uint(_) => Scalar::Uint,
            Self::Float(_) => Scalar::Float,
            Self::Double(_) => Scalar::Double,
        }
    }

    /// Converts to `f64`, which is exact for every scalar type.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value.into(),
            Self::Uint(value) => value.into(),
            Self::Float(value) => value.into(),
            Self::Double(value) => value,
        }
    }

    /// Converts to `f64` through a float's shortest round-trip decimal, so that a host receives 0.1 as 0.1.
    pub fn as_decimal(self) -> f64 {
        let Self::Float(value) = self else { return self.as_f64() };
        value.to_string().parse().unwrap_or(value.into())
    }

    pub fn as_f32(self) -> f32 {
        // A float is returned bit for bit, since shaders store data in NaN payloads.
        if let Self::Float(value) = self { value } else { self.as_f64() as f32 }
    }

    pub fn as_i64(self) -> i64 {
        self.as_f64() as i64
    }

    pub fn is_true(self) -> bool {
        self.as_f64() != 0.0
    }

    pub fn is_finite(self) -> bool {
        self.as_f64().is_finite()
    }

    /// Converts to the scalar type `to` by the rules of a constructor call.
    pub fn convert(self, to: Scalar) -> Self {
        match (self, to) {
            (_, Scalar::Bool) => Self::Bool(self.is_true()),
            (_, Scalar::Float) => Self::Float(self.as_f32()),
            (_, Scalar::Double) => Self::Double(self.as_f64()),
            (_, Scalar::Float16) => Self::Float(half::f16::from_f64(self.as_f64()).to_f32()),
            (_, Scalar::Int16) => Self::Int((self.as_i64() as i16).into()),
            (_, Scalar::Uint16) => Self::Uint((self.as_i64() as u16).into()),
            (Self::Float(value), Scalar::Int) => Self::Int(value as i32),
            // A negative float is converted through `int`, as in WebGL2's constant folding.
            (Self::Float(value), Scalar::Uint) if value < 0.0 => Self::Uint(value as i32 as u32),
            (Self::Float(value), Scalar::Uint) => Self::Uint(value as u32),
            (_, Scalar::Int) => Self::Int(self.as_i64() as i32),
            (_, Scalar::Uint) => Self::Uint(self.as_i64() as u32),
        }
    }
}
