//! The attributes and bindings of a vertex, fragment or compute shader.

use super::Printer;
use crate::backend::emit::{CLikeEmitter, SizeSyntax, format_size};
use crate::ir::*;
use crate::source::{Language, Stage};

impl Printer<'_> {
    /// Emits the attributes for `site`, if it is an input or output of the entry point.
    pub(super) fn emit_interface_attributes(&mut self, site: InterfaceSite) {
        let interface = &self.module.interface;
        let Some(variable) = interface.find_variable(site) else { return };
        let is_output = interface.is_output(site);
        self.write_str(&match variable.role {
            InterfaceBinding::Builtin(BuiltinValue::Position) if variable.is_invariant && is_output => {
                "@builtin(position) @invariant ".into()
            }

            InterfaceBinding::Builtin(builtin_value) => format!("@builtin({}) ", builtin_value.wgsl()),
            InterfaceBinding::SecondColor => "@location(0) @blend_src(1) ".into(),
            InterfaceBinding::Location(0) if is_output && interface.uses_dual_source_blending() => {
                "@location(0) @blend_src(0) ".into()
            }
            InterfaceBinding::Location(location) => format!("@location({location}) "),
        });
        if !crate::LITE
            && matches!(variable.role, InterfaceBinding::Location(_))
            && is_output == (interface.stage == Stage::Vertex)
        {
            let sampling = ["", ", centroid", ", sample"][variable.sampling as usize];
            match (variable.interpolation, variable.sampling) {
                (Interpolation::Perspective, Sampling::Centre) => {}
                (interpolation, _) => self.write_str(&format!(
                    "@interpolate({}{sampling}) ",
                    ["perspective", "linear", "flat"][interpolation as usize]
                )),
            }
        }
    }

    /// Emits the line of attributes before the entry point.
    pub(super) fn emit_stage_attributes(&mut self) {
        let interface = &self.module.interface;
        self.write_str(&format!("@{}", interface.stage.name()));
        if !crate::LITE && interface.stage == Stage::Compute {
            let (sizes, exprs) = (interface.workgroup_size, interface.workgroup_size_exprs);
            let last_axis = (0..3).rposition(|axis| sizes[axis] > 1 || exprs[axis].is_some()).unwrap_or(0);
            // All arguments must have one type.
            let is_unsigned = |size: SizeId| self.module[size].scalar == Scalar::Uint;
            let has_unsigned = exprs.into_iter().flatten().any(is_unsigned);
            let axes = (0..=last_axis).map(|axis| {
                let text = format_size(self.module, exprs[axis], sizes[axis], SizeSyntax::Wgsl);
                if has_unsigned && exprs[axis].is_some_and(|size| !is_unsigned(size)) {
                    format!("u32({text})")
                } else {
                    text
                }
            });
            self.write_str(&format!(" @workgroup_size({})", axes.collect::<Vec<_>>().join(", ")));
        }
        self.write_str("\n");
    }

    /// Emits the binding attributes and the `var<…>` that precede the name of the resource `var`.
    pub(super) fn emit_resource_binding(&mut self, var: VarId, space: ResourceSpace) {
        let Some(resource) = self.module.interface.find_resource(var) else {
            return;
        };
        self.write_str(&format!("@group({}) @binding({}) ", resource.group, resource.binding));
        self.write_str(match space {
            ResourceSpace::Uniform => "var<uniform> ",
            ResourceSpace::Push => "/* push constants */ var<uniform> ",
            ResourceSpace::Read => "var<storage> ",
            ResourceSpace::ReadWrite => "var<storage, read_write> ",
            ResourceSpace::Handle => "var ",
        });
    }

    /// Formats the header comment and the `enable` directives.
    pub(super) fn format_preamble(&self) -> String {
        let interface = &self.module.interface;
        let source = if interface.language == Language::Vulkan { "Vulkan GLSL" } else { interface.language.name() };
        let mut text = match &interface.render_pass {
            Some(pass) => format!(
                "// {} pass, translated by Shaderglot. The fragment entry point is main.\n{}",
                pass.name,
                pass.format_instructions()
            ),
            None => format!(
                "// {:?} shader, translated from {source} by Shaderglot. The entry point is main.\n",
                interface.stage
            ),
        };
        text += &crate::transform::describe_draw_requirements(self.module, false);
        let features = [
            (InterfaceBinding::Builtin(BuiltinValue::ClipDistances), "clip_distances"),
            (InterfaceBinding::Builtin(BuiltinValue::PrimitiveIndex), "primitive_index"),
            (InterfaceBinding::SecondColor, "dual_source_blending"),
        ];
        for (_, feature) in
            features.into_iter().filter(|(role, _)| interface.variables().any(|variable| variable.role == *role))
        {
            text.extend(["enable ", feature, ";\n"]);
        }
        text
    }
}
