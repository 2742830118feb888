//! Describes the parameters for a user interface.

use super::names::NormalizedName;
use crate::graph::{Member, Parameter, find_annotation, get_annotation_number};

/// Returns the shortest decimal with the same `f32` value, so that 0.1 is not shown as 0.10000000149.
fn shorten_decimal(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { (value as f32).to_string().parse().unwrap_or(value) }
}

/// Components that `default` lacks are zero.
pub fn create_parameter(name: String, member: &Member, default: &[f64]) -> Parameter {
    let get_text = |name| find_annotation(&member.annotations, name).map_or(String::new(), |entry| entry.text.clone());
    let get_number = |name| get_annotation_number(&member.annotations, name).map(shorten_decimal);
    let is_color = match member.annotations.is_empty() {
        true => !NormalizedName::new(&member.name).contains_any("pos dir eye offset"),
        false => get_text("ui_type") == "color",
    };
    let get_component = |index| default.get(index).copied().map_or(0.0, shorten_decimal);
    let default: Vec<_> = (0..member.components as usize).map(get_component).collect();
    Parameter {
        name,
        scalar: member.scalar.clone(),
        value: default.clone(),
        default,
        is_color: member.scalar == "float" && member.components >= 3 && is_color,
        label: get_text("ui_label").trim().into(),
        tooltip: get_text("ui_tooltip"),
        category: get_text("ui_category"),
        choices: get_text("ui_items").split_terminator('\0').map(Into::into).collect(),
        min: get_number("ui_min"),
        max: get_number("ui_max"),
        step: get_number("ui_step"),
    }
}

/// Creates an unnamed scalar or vector of 32-bit components.
pub fn create_vector_member(scalar: &str, components: u32, offset: u32) -> Member {
    Member { scalar: scalar.into(), components, columns: 1, offset, component_stride: 4, ..Member::default() }
}
