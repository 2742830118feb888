//! What a host needs in order to run a translation: each shader's interface, and the project's [`RenderGraph`].

mod bindings;
mod effect;
pub(crate) mod plan;
mod reflection;
mod render_graph;
mod uniforms;

pub use bindings::*;
pub use effect::*;
pub use reflection::*;
pub use render_graph::*;
pub use uniforms::*;
