//! Editor services: hover, completion, and how pasted or dropped text relates to the open project.

pub mod document;
pub mod inspect;
