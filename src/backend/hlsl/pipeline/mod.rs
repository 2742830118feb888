//! Lowering and emission of the entry point's interface: its signature, buffers and textures.

mod atomics;
mod bindings;
mod buffers;
mod entry;
mod indexed_inputs;
mod majorness;
mod position;
mod raw;
mod signature;
mod textures;
mod whole_arrays;

pub use atomics::lower_atomics_to_interlocked;
pub use buffers::{Buffers, lay_out_buffers, replace_fields};
pub use signature::legalize_signature;
