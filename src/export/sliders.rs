//! Slider values as literals.

use std::borrow::Cow;

use crate::graph::UniformBinding;
use crate::options::{HlslOptions, UniformConstant};

/// Converts a slider's value to the scalar type of `control`. Components that were not set are zero.
pub fn convert_value(stored: Option<&[f64]>, control: &UniformBinding) -> Vec<f64> {
    let stored = stored.unwrap_or_default();
    let convert = |value: f64| match control.scalar.as_str() {
        "int" => f64::from(value as i32),
        "uint" => f64::from(value as u32),
        "bool" => f64::from(value != 0.0),
        _ if value.is_nan() => 0.0,
        _ => value.clamp(f32::MIN.into(), f32::MAX.into()),
    };
    (0..control.components as usize).map(|index| stored.get(index).copied().map_or(0.0, convert)).collect()
}

/// Comma-separated components, without exponents, which ShaderLab cannot read.
pub fn format_components(components: &[f64]) -> String {
    components.iter().map(f64::to_string).collect::<Vec<_>>().join(", ")
}

/// A constructor call that is valid in GLSL or HLSL, given that language's `type_name`.
pub fn format_constructor(type_name: &str, control: &UniformBinding, components: &[f64]) -> String {
    let format_literal = |&component: &f64| match control.scalar.as_str() {
        "float" => format!("{:?}", component as f32),
        "int" => component.to_string(),
        _ => format!("{component}u"),
    };
    let literals = components.iter().map(format_literal).collect::<Vec<_>>().join(", ");
    if components.len() == 1 && control.scalar != "bool" { literals } else { format!("{type_name}({literals})") }
}

impl HlslOptions {
    /// With `uniforms_as_constants`, each of `controls` that `constants` does not name is fixed at its slider value.
    pub(crate) fn with_slider_values<'a>(
        &self,
        get_value: impl Fn(&str) -> Option<&'a [f64]>,
        controls: &[UniformBinding],
    ) -> Cow<'_, Self> {
        let mut options = Cow::Borrowed(self);
        if self.uniforms_as_constants {
            let set_controls = controls.iter().filter(|control| get_value(&control.name).is_some());
            let create_constant = |control: &UniformBinding| UniformConstant {
                name: control.name.clone(),
                value: convert_value(get_value(&control.name), control),
            };
            // Of two constants with one name, the later applies.
            options.to_mut().constants.splice(..0, set_controls.map(create_constant));
        }
        options
    }
}
