//! Analyses that derive facts from a module without changing its code.

pub mod counted_loops;
pub(super) mod effects;
pub mod intervals;
pub mod ranges;
pub mod symbolic_ranges;
pub mod trip_counts;
pub mod uniformity;
