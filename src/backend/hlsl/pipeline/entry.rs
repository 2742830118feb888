//! Emits the entry function's attributes and semantics, and the header comment.

use std::fmt::Write;

use super::signature::get_model3_semantic;
use crate::backend::emit::{CLikeEmitter, SizeSyntax, format_size};
use crate::backend::hlsl::Printer;
use crate::backend::hlsl::capabilities::REJECTED_BY_FXC;
use crate::ir::*;
use crate::options::ShaderModel;
use crate::source::Stage;

impl<'m> Printer<'m> {
    pub(in crate::backend::hlsl) fn emit_entry_attributes(&mut self, interface: &Interface) {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            format_size(
                self.module,
                interface.workgroup_size_exprs[axis],
                interface.workgroup_size[axis],
                SizeSyntax::Hlsl,
            )
        });
        let attribute = match interface.stage {
            Stage::Compute => format!("[numthreads({x}, {y}, {z})]"),
            _ if interface.early_depth_test.is_some() => "[earlydepthstencil]".into(),
            _ => return,
        };
        self.write_str(&attribute);
        self.out.end_line();
        self.out.start_line();
    }

    /// Returns the qualifiers before `site` and the semantic after it. Both are empty unless it is an interface variable.
    pub(in crate::backend::hlsl) fn format_interface_annotations(&self, site: InterfaceSite) -> (String, String) {
        let interface = &self.module.interface;
        let Some(variable) = interface.find_variable(site) else { return Default::default() };
        let (is_model_3, is_input) = (self.dialect.is_model_3(), interface.inputs.iter().any(|it| it.site == site));
        let is_pixel = interface.stage == Stage::Fragment;
        let semantic = match (variable.role, &variable.semantic) {
            (InterfaceBinding::Location(target), _) if is_pixel && !is_input => {
                let name = if is_model_3 { "COLOR" } else { "SV_Target" };
                // A generated output is the only one, so it needs no index.
                if site == InterfaceSite::Result && variable.span.is_none() && target == 0 {
                    name.into()
                } else {
                    format!("{name}{target}")
                }
            }
            (InterfaceBinding::SecondColor, _) => "SV_Target1".into(),
            (InterfaceBinding::Location(_), Some(declared_semantic)) if is_model_3 => {
                get_model3_semantic(declared_semantic, is_pixel == is_input).unwrap_or_default()
            }
            (
                InterfaceBinding::Location(_) | InterfaceBinding::Builtin(BuiltinValue::ClipDistances),
                Some(declared_semantic),
            ) => declared_semantic.clone(),
            (InterfaceBinding::Location(location), None) => format!("TEXCOORD{location}"),
            (InterfaceBinding::Builtin(BuiltinValue::Position), _) if is_model_3 => {
                if is_pixel { "VPOS" } else { "POSITION" }.into()
            }
            (InterfaceBinding::Builtin(BuiltinValue::FrontFacing), _) if is_model_3 => "VFACE".into(),
            (InterfaceBinding::Builtin(BuiltinValue::Depth), _) if is_model_3 => "DEPTH".into(),
            (InterfaceBinding::Builtin(builtin), _) => builtin.hlsl().into(),
        };
        let mut prefix = match variable.role {
            _ if !self.has_vulkan_attributes() => String::new(),
            InterfaceBinding::Location(location) => format!("[[vk::location({location})]] "),
            InterfaceBinding::SecondColor => "[[vk::location(0), vk::index(1)]] ".into(),
            InterfaceBinding::Builtin(BuiltinValue::PointSize) => "[[vk::builtin(\"PointSize\")]] ".into(),
            InterfaceBinding::Builtin(_) => String::new(),
        };
        prefix += if variable.is_invariant && !is_input { "precise " } else { "" };
        if matches!(variable.role, InterfaceBinding::Location(_)) && is_pixel == is_input {
            prefix += ["", "noperspective ", "nointerpolation "][variable.interpolation as usize];
            prefix += if variable.interpolation == Interpolation::Flat {
                ""
            } else {
                ["", "centroid ", "sample "][variable.sampling as usize]
            };
        }
        (prefix, format!(" : {semantic}"))
    }

    pub(in crate::backend::hlsl) fn format_header_comment(&self) -> String {
        let (module, interface, dialect) = (self.module, &self.module.interface, self.dialect);
        let (stage, profile_prefix) = match interface.stage {
            Stage::Vertex => ("Vertex", 'v'),
            Stage::Fragment => ("Pixel", 'p'),
            _ => ("Compute", 'c'),
        };
        let uses = |builtin| interface.variables().any(|variable| variable.role == InterfaceBinding::Builtin(builtin));
        let fxc_violation = REJECTED_BY_FXC
            .iter()
            .find(|feature| dialect.model() == ShaderModel::Five && (feature.find_use)(module).is_some());
        let version = match dialect.model() {
            _ if fxc_violation.is_some() => "6_0",
            ShaderModel::Five
                if !crate::LITE
                    && dialect.options.registers
                    && interface.resources.iter().any(|it| !self.is_register_valid_in_5_0(it)) =>
            {
                "5_1"
            }
            ShaderModel::Six if uses(BuiltinValue::ViewIndex) => "6_1",
            _ => dialect.profile_version(),
        };
        let later = if dialect.is_model_3() { "" } else { " or later" };
        let profile = format!("{profile_prefix}s_{version}{later}");
        let mut text = match &interface.render_pass {
            Some(pass) => format!(
                "// {} pass, translated by Shaderglot. The pixel shader is main: {profile}.\n{}",
                pass.name,
                pass.format_instructions()
            ),
            None => format!("// {stage} shader, translated by Shaderglot. The entry point is main: {profile}.\n"),
        };
        let has_channels = interface.resources.iter().any(|resource| resource.channel.is_some());
        if has_channels && dialect.model() >= ShaderModel::Five && !dialect.options.vulkan_bindings {
            text += "// For Vulkan, run DXC with -spirv -fvk-use-dx-layout -fvk-t-shift 2 0 -fvk-s-shift 18 0.\n";
        }
        if crate::LITE {
            return text;
        }
        if has_channels && self.needs_texture_sizes {
            text += "// Set each texture's _size to its width, height and depth in texels.\n";
        }
        text += &crate::transform::describe_draw_requirements(module, false);
        for resource in interface.resources.iter().filter(|it| module[it.var].span.is_none()) {
            text += match resource.name.as_str() {
                "Dispatch" => "// Set workgroup_count to the arguments of Dispatch.\n",
                "Viewport" => "// Set half_pixel to (-1 / width, 1 / height) of the viewport.\n",
                _ => "",
            };
        }
        if let Some(feature) = fxc_violation {
            _ = writeln!(text, "// It needs DXC, because FXC rejects {}.", feature.description);
        }
        let is_loaded = |ty: Type| matches!(ty, Type::Texture(texture) if texture.needs_typed_loads());
        if interface.resources.iter().any(|resource| is_loaded(module[resource.var].ty)) {
            text += "// It loads from a typed UAV of more than one 32-bit number, which needs Direct3D 11.3.\n";
        }
        if self.has_vulkan_attributes() {
            let position = if interface.stage == Stage::Fragment && uses(BuiltinValue::Position) {
                " -fvk-use-dx-position-w"
            } else {
                ""
            };
            _ = writeln!(text, "// For Vulkan, run DXC with -spirv -fvk-use-dx-layout{position}.");
        }
        text
    }
}
