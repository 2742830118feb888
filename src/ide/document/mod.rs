//! Decides whether pasted text or dropped files belong to the open project or start another one.

mod attach;
mod paste;
mod similarity;

pub use attach::attach_files;
pub use paste::{find_unlinked_vertex_tab, paste_code};
