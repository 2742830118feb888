//! Emits the HLSL types of textures, and the methods that read and write them.

use crate::backend::emit::CLikeEmitter;
use crate::backend::hlsl::Printer;
use crate::backend::hlsl::gradients::{self, Macro};
use crate::ir::*;
use crate::options::ShaderModel;

/// Returns the number of components in the HLSL texel type of `texture`.
fn get_component_count(texture: Texture) -> u8 {
    texture.format.filter(|_| texture.has_any_flag(TextureFlags::STORAGE)).map_or(4, TexelFormat::component_count)
}

impl Texture {
    pub(in crate::backend::hlsl) fn hlsl_name(self) -> String {
        let part = |flag, text| if self.has_any_flag(flag) { text } else { "" };
        // A storage cube map is accessed as six array layers.
        let shape = ["2D", if self.has_any_flag(TextureFlags::STORAGE) { "2DArray" } else { "Cube" }, "3D"]
            [self.dimension as usize];
        let array = if shape == "2DArray" { "" } else { part(TextureFlags::ARRAY, "Array") };
        let name = [part(TextureFlags::STORAGE, "RW"), "Texture", shape, part(TextureFlags::MULTISAMPLED, "MS"), array]
            .concat();
        if self.scalar == Scalar::Float && !self.has_any_flag(TextureFlags::STORAGE | TextureFlags::MULTISAMPLED) {
            return name;
        }
        let format = self.format.filter(|_| self.has_any_flag(TextureFlags::STORAGE)).map_or("", TexelFormat::name);
        let range = ["unorm ", "snorm "]
            .into_iter()
            .find(|qualifier| format.ends_with(qualifier.trim_end()))
            .unwrap_or_default();
        format!(
            "{name}<{range}{}{}>",
            self.scalar.name(),
            ["", "2", "3", "4"][usize::from(get_component_count(self)) - 1]
        )
    }

    pub(super) fn needs_typed_loads(self) -> bool {
        self.flags.contains(TextureFlags::STORAGE | TextureFlags::READ)
            && self.format.is_some_and(|it| !it.name().starts_with("r32"))
    }

    /// Whether shader model 4.0 lacks this texture type.
    pub(super) fn needs_model_5(self) -> bool {
        self.has_any_flag(TextureFlags::STORAGE | TextureFlags::MULTISAMPLED)
            || (self.dimension == Dimension::Cube && self.has_any_flag(TextureFlags::ARRAY))
    }
}

impl Printer<'_> {
    /// Emits the coordinates of `operation`, with its layer and `last` as extra components.
    fn emit_texture_coordinates(&mut self, operation: &TextureOperation, last: Option<ExprId>) {
        let (module, Some(position)) = (self.module, operation.position) else { return };
        let extra_components: Vec<_> = operation.layer.into_iter().chain(last).collect();
        if extra_components.is_empty() {
            return self.emit_mapped_expression(position);
        }
        let ty = module[position].ty;
        self.emit_type(Type::scalar_or_vector(
            ty.scalar().unwrap_or(Scalar::Float),
            ty.width() + extra_components.len() as u8,
        ));
        self.out.open_delimiter('(');
        self.emit_mapped_expression(position);
        self.emit_remaining_arguments(&extra_components);
    }

    /// Emits `image[coordinates]`.
    pub(super) fn emit_texel_access(&mut self, operation: &TextureOperation) {
        self.emit_primary_expression(operation.texture);
        self.out.open_delimiter('[');
        self.emit_texture_coordinates(operation, None);
        self.out.close_delimiter(']');
    }

    pub(in crate::backend::hlsl) fn emit_texture_call(&mut self, expr: ExprId, operation: &TextureOperation) {
        let (module, Expr { span, ty, .. }) = (self.module, self.module[expr]);
        let mut method = match operation.builtin.info().hlsl {
            TargetIntrinsic::Native(method) => method,
            TargetIntrinsic::Polyfill(_, reason) => {
                self.out.add_note(span, reason);
                return self.emit_texture_query(operation, ty);
            }
        };
        let (mut rest, count) = (operation.extra_args, get_component_count(operation.ty));
        if matches!(operation.builtin, Builtin::Gather | Builtin::GatherCompare)
            && self.dialect.model() < ShaderModel::Five
        {
            self.report_unsupported(span, "a texture gather");
        }
        match operation.builtin {
            _ if operation.position.is_none() => return self.emit_texture_query(operation, ty),
            _ if crate::LITE => {}
            Builtin::Store => {
                self.emit_texel_access(operation);
                self.write_str(" = ");
                self.emit_parenthesized_if(
                    count < 4 && self.get_precedence(rest[0]) != crate::backend::emit::Precedence::Primary,
                    rest[0],
                );
                return self.write_str(if count < 4 { &".xyz"[..=count.into()] } else { "" });
            }
            Builtin::Load if operation.ty.has_any_flag(TextureFlags::STORAGE) => {
                if count < 4 {
                    self.write_str(&format!("{}(", self.format_type(ty)));
                }
                self.emit_texel_access(operation);
                return self.write_str(["", ", 0, 0, 1)", ", 0, 1)", ", 1)", ""][usize::from(count)]);
            }
            Builtin::Gather => {
                let component = module.evaluate_integer(rest[0]).unwrap_or(0) as usize % 4;
                (method, rest) = (["Gather", "GatherGreen", "GatherBlue", "GatherAlpha"][component], &[]);
            }
            _ => {}
        }
        let macro_name;
        if self.gradients.zeroed_operations.contains(&expr) {
            self.out.add_note(span, gradients::ZERO_DERIVATIVE_NOTE);
            macro_name = self.use_macro(Macro::for_operation(operation.builtin, operation.offset.is_some()));
            method = &macro_name;
        }
        self.emit_primary_expression(operation.texture);
        self.write_str(".");
        self.write_str(method);
        self.out.open_delimiter('(');
        if let Some(sampler) = operation.sampler {
            self.emit_mapped_expression(sampler);
            self.emit_separator();
        }
        let fetched_level = if operation.builtin == Builtin::Fetch { rest.split_off_first().copied() } else { None };
        self.emit_texture_coordinates(operation, fetched_level);
        self.emit_remaining_arguments(&[rest, operation.offset.as_slice()].concat());
    }

    /// Emits a texture query as a polyfill call, since `GetDimensions` returns all values through out parameters.
    fn emit_texture_query(&mut self, operation: &TextureOperation, result: Type) {
        let texture = operation.ty;
        let has_levels = !texture.has_any_flag(TextureFlags::STORAGE | TextureFlags::MULTISAMPLED);
        let is_storage_cube = texture.dimension == Dimension::Cube && texture.has_any_flag(TextureFlags::STORAGE);
        let outputs = [
            ("width", true),
            ("height", true),
            ("depth", texture.dimension == Dimension::Volume),
            ("layers", texture.has_any_flag(TextureFlags::ARRAY) || is_storage_cube),
            ("levels", has_levels),
            ("samples", texture.has_any_flag(TextureFlags::MULTISAMPLED)),
        ];
        let outputs: Vec<_> = outputs.into_iter().filter(|(_, is_present)| *is_present).map(|(name, _)| name).collect();
        let selected = match operation.builtin {
            Builtin::TextureLayers => if is_storage_cube { "layers / 6" } else { "layers" }.into(),
            Builtin::TextureLevels => "levels".into(),
            Builtin::TextureSamples => "samples".into(),
            _ => outputs[..result.width().into()].join(", "),
        };
        let (param, level) = match (operation.extra_args, has_levels) {
            ([_, ..], _) => (", int level", if has_levels { "uint(level), " } else { "" }),
            (_, true) => ("", "0u, "),
            _ => ("", ""),
        };
        let (outputs, result) = (outputs.join(", "), self.format_type(result));
        let body =
            format!("uint {outputs};\n    source.GetDimensions({level}{outputs});\n    return {result}({selected});");
        let name = match (operation.builtin.info().name, texture.hlsl_name().replace("Texture", "")) {
            (name, shape) if shape == "2D" => name.into(),
            // FXC does not distinguish overloads by texture dimension.
            (name, shape) => format!("{name}_{}", shape.replace(['<', ' '], "_").replace('>', "")),
        };
        let name = self.define_polyfill(&name, &result, &format!("{} source{param}", texture.hlsl_name()), &body);
        self.write_str(&name);
        self.out.open_delimiter('(');
        self.emit_mapped_expression(operation.texture);
        self.emit_remaining_arguments(operation.extra_args);
    }
}
