//! Infrastructure shared by all printers: line layout, wrapping, comments and the source map.

mod c_like;
mod comments;
mod literal;
mod polyfills;
mod sizes;
mod wrap;
mod writer;

pub use c_like::{CLikeEmitter, Precedence};
pub use comments::CommentStyle;
pub use polyfills::PolyfillRegistry;
pub use sizes::{SizeSyntax, format_array_size, format_size};
pub use writer::{Mapping, PrintedCode, Writer};
