//! Instrumentation of a module, for inspecting its values while it runs.

pub mod probe;
