//! The built-in inputs of a Shadertoy pass, and their layout in the uniform buffer at binding 0.

use crate::ir::*;
use crate::source::Span;

/// A Shadertoy input. The variants are in buffer order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Resolution,
    Time,
    Mouse,
    Date,
    TimeDelta,
    FrameRate,
    Frame,
    SampleRate,
    ChannelTime,
    ChannelResolution,
    /// Cube A: the face being drawn, 0 to 5 for +X, -X, +Y, -Y, +Z, -Z.
    CubeFace,
    /// Sound: the sample index of the first pixel. Samples are laid out in rows of `iResolution.x`.
    SampleOffset,
    /// The probe request. It overlaps the previous two inputs in the buffer, so its x component is unused.
    Probe,
}

/// Each input with its name, its type or element type, its byte offset and its shader model 3 register.
const INPUTS: [(Input, &str, Type, u32, u32); 13] = [
    (Input::Resolution, "iResolution", Type::VEC3, 0, 0),
    (Input::Time, "iTime", Type::FLOAT, 12, 1),
    (Input::Mouse, "iMouse", Type::VEC4, 16, 2),
    (Input::Date, "iDate", Type::VEC4, 32, 3),
    (Input::TimeDelta, "iTimeDelta", Type::FLOAT, 48, 4),
    (Input::FrameRate, "iFrameRate", Type::FLOAT, 52, 5),
    (Input::Frame, "iFrame", Type::INT, 56, 6),
    (Input::SampleRate, "iSampleRate", Type::FLOAT, 60, 7),
    (Input::ChannelTime, "iChannelTime", Type::FLOAT, 64, 8),
    (Input::ChannelResolution, "iChannelResolution", Type::VEC3, 80, 9),
    (Input::CubeFace, "iCubeFace", Type::INT, 144, 13),
    (Input::SampleOffset, "iSampleOffset", Type::INT, 144, 13),
    (Input::Probe, "iProbe", Type::Vector(Scalar::Int, 4), 144, 13),
];

impl Input {
    pub fn list_all() -> impl Iterator<Item = Self> {
        INPUTS.iter().map(|(input, ..)| *input)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::list_all().find(|input| input.name() == name)
    }

    pub fn name(self) -> &'static str {
        INPUTS[self as usize].1
    }

    /// Whether only generated code reads this input.
    pub fn is_internal(self) -> bool {
        self >= Self::CubeFace
    }

    /// Adds the variable of this input to `module`, without making it an item.
    pub(super) fn declare(self, module: &mut Module, is_referenced: bool) -> BufferMember {
        let (_, name, element, offset, register) = INPUTS[self as usize];
        let ty = match self {
            // This is its type in the buffer, so no transform has to convert it.
            Self::ChannelTime if !is_referenced => Type::VEC4,
            Self::ChannelTime | Self::ChannelResolution => module.intern_array_type(element, 4),
            _ => element,
        };
        let name = module.intern_symbol(name);
        BufferMember {
            constant_register: Some(register),
            bounds: match self {
                Self::CubeFace => Some((0, 5)),
                Self::Frame => Some((0, i32::MAX / 16)),
                _ => None,
            },
            typical_maximum: matches!(self, Self::Resolution | Self::Time).then_some(4095.0),
            ..BufferMember::new(module.add_var(name, ty, Storage::Uniform, Span::NONE), name, offset)
        }
    }

    /// Appends this internal input to the buffer of the compiled Shadertoy pass `module`, and returns its variable.
    pub fn append_to_buffer(self, module: &mut Module) -> VarId {
        let member = self.declare(module, true);
        module.items.insert(0, Item::Var(member.var));
        module.interface_mut().resources[0].members.push(member);
        member.var
    }
}
