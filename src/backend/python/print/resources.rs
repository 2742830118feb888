//! Declarations and uses of buffers, shared variables, textures and samplers.

use super::Printer;
use super::exprs::{ATOM, CONDITIONAL};
use crate::backend::emit::{SizeSyntax, format_size};
use crate::backend::python::merge::Program;
use crate::backend::python::stage::{ResourceBinding, is_memory};
use crate::graph::SamplerSettings;
use crate::ir::*;

fn format_sampler_state(settings: Option<&SamplerSettings>) -> String {
    let Some(settings) = settings else { return "SamplerState()".into() };
    let SamplerSettings { mag_filter, min_filter, mipmap_filter, lod_min_clamp, lod_max_clamp, .. } = settings;
    let wraps = settings.address_modes.each_ref().map(|mode| mode.split('-').next().unwrap_or(mode));
    let wraps = if wraps == [wraps[0]; 3] { format!("{:?}", wraps[0]) } else { format!("{wraps:?}") };
    let mut keywords = String::new();
    for (keyword, filter) in [("min_filter", min_filter), ("mip_filter", mipmap_filter)] {
        keywords.extend((filter != mag_filter).then(|| format!(", {keyword}={filter:?}")));
    }
    if *lod_min_clamp > 0.0 || *lod_max_clamp < 32.0 {
        keywords += &format!(", lod_range=({lod_min_clamp}, {lod_max_clamp})");
    }
    format!("SamplerState({mag_filter:?}, {wraps}{keywords})")
}

impl Printer<'_> {
    /// Emits the placeholder that `var` element_type until a stage runs. Returns false if `var` needs none.
    pub(super) fn emit_resource_slot(&mut self, var: VarId, program: &Program) -> bool {
        let Var { storage, ty, .. } = self.module[var];
        if storage == Storage::Shared {
            self.emit_memory_slot("Shared", ty, &LayoutRules::Tight.compute_default_layout(self.module, ty));
            return true;
        }
        let mut resources = program.stages().flat_map(|(_, stage)| &stage.resources);
        let Some(ResourceBinding { reflection, layout, .. }) = resources.find(|bound| bound.var == var) else {
            return false;
        };
        match ty {
            Type::Texture(texture) => {
                self.emit_texture_slot(texture, reflection.texture.as_ref().is_some_and(|it| it.is_srgb))
            }
            Type::SamplerState { .. } => self.out.write_str(&format_sampler_state(reflection.sampler.as_ref())),
            _ if is_memory(storage) => self.emit_memory_slot("Buffer", ty, layout),
            _ => return false,
        }
        true
    }

    fn emit_texture_slot(&mut self, texture: Texture, is_srgb: bool) {
        let (class, element_type) = match texture.format.filter(|_| texture.has_any_flag(TextureFlags::STORAGE)) {
            Some(format) => ("StorageSlot", format.name()),
            None => ("TextureSlot", texture.scalar.name()),
        };
        let kind = format!("{:?}", texture.dimension).to_lowercase();
        let layered = if texture.has_any_flag(TextureFlags::ARRAY) { ", layered=True" } else { "" };
        let multisampled = if texture.has_any_flag(TextureFlags::MULTISAMPLED) { ", multisampled=True" } else { "" };
        let srgb = if is_srgb && !texture.has_any_flag(TextureFlags::STORAGE) { ", srgb=True" } else { "" };
        self.out.write_str(&format!("{class}(\"{kind}\", \"{element_type}\"{layered}{multisampled}{srgb})"));
    }

    fn emit_memory_slot(&mut self, class: &str, ty: Type, layout: &TypeLayout) {
        self.out.write_str(class);
        self.out.open_delimiter('(');
        self.emit_layout(ty, layout);
        self.out.close_delimiter(')');
    }

    fn emit_layout(&mut self, ty: Type, layout: &TypeLayout) {
        let module = self.module;
        match (&layout.parts, ty, module.get_indexable_shape(ty)) {
            (LayoutKind::Matrix { stride, is_row_major: by_rows }, _, Some(ArrayType { element, length })) => {
                let rows = if *by_rows { ", by_rows=True" } else { "" };
                let kind = if ty.is_matrix() { "" } else { ", kind=Array" };
                self.out.write_str(&format!("Columns({}, {length}, {stride}{rows}{kind})", self.format_type(element)));
            }
            (LayoutKind::Elements { stride, element_layout }, _, Some(ArrayType { element, length })) => {
                self.out.write_str("Elements");
                self.out.open_delimiter('(');
                self.emit_layout(element, element_layout);
                let length = format_size(module, module.get_array_size(ty), length, SizeSyntax::Python);
                self.out.write_str(&format!(", {length}, {stride}"));
                self.out.close_delimiter(')');
            }
            (LayoutKind::Fields(field_layouts), Type::Struct(id), _) => {
                self.out.write_str("Fields");
                self.out.open_delimiter('(');
                self.out.write_str(&module[module[id].name]);
                for (field, (offset, layout)) in module[id].fields.iter().zip(field_layouts) {
                    self.emit_separator(1);
                    self.out.write_str(&format!("{}=({offset}, ", &module[field.name]));
                    self.emit_layout(field.ty, layout);
                    self.out.write_char(')');
                }
                self.out.close_delimiter(')');
            }
            _ => self.out.write_str(&self.format_type(ty)),
        }
    }

    /// Emits the call `function(lvalue, values)`.
    pub(super) fn emit_memory_call(&mut self, function: &str, lvalue: ExprId, values: &[ExprId]) {
        self.out.write_str(function);
        self.out.open_delimiter('(');
        self.emit_lvalue(lvalue);
        self.emit_remaining_arguments(values, None, None);
    }

    fn emit_lvalue(&mut self, lvalue: ExprId) {
        match self.module[lvalue].kind {
            ExprKind::Swizzle(base, _) | ExprKind::Field(base, _) | ExprKind::Index(base, _) => {
                self.emit_lvalue(base);
                self.emit_accessor(lvalue);
            }
            ExprKind::Var(var) => self.emit_var_name(var),
            _ => {}
        }
    }

    /// Emits the arguments after the first one, and closes the call.
    fn emit_remaining_arguments(&mut self, values: &[ExprId], layer: Option<ExprId>, offset: Option<ExprId>) {
        let keyed = [("layer=", layer), ("offset=", offset)].into_iter().filter_map(|(key, it)| Some((key, it?)));
        for (key, value) in values.iter().map(|&value| ("", value)).chain(keyed) {
            self.emit_separator(1);
            self.out.write_str(key);
            self.emit_argument(value);
        }
        self.out.close_delimiter(')');
    }

    /// Emits the call `texture.name(sampler, position, values)`.
    fn emit_texture_method(&mut self, operation: &TextureOperation, name: &str, values: &[ExprId]) {
        self.emit_expression(operation.texture, ATOM);
        self.out.write_char('.');
        self.out.write_str(name);
        self.out.open_delimiter('(');
        let args: Vec<_> =
            operation.sampler.into_iter().chain(operation.position).chain(values.iter().copied()).collect();
        args.first().into_iter().for_each(|&first| self.emit_expression(first, CONDITIONAL));
        self.emit_remaining_arguments(args.get(1..).unwrap_or_default(), operation.layer, operation.offset);
    }

    pub(super) fn emit_texture_operation(&mut self, operation: &TextureOperation) {
        use Builtin::*;
        let name = match operation.builtin {
            Sample => "sample",
            SampleBias => "sample_bias",
            SampleLod => "sample_level",
            SampleGrad => "sample_grad",
            SampleCompare => "sample_compare",
            SampleCompareLevel => "compare",
            Gather => "gather",
            GatherCompare => "gather_compare",
            Fetch => "fetch",
            Load => "load",
            Store => "store",
            TextureSize => "dimensions",
            TextureLayers => "layers",
            TextureLevels => "levels",
            TextureSamples => "samples",
            atomic => {
                self.out.write_str(atomic.info().name);
                self.out.open_delimiter('(');
                self.emit_texture_method(operation, "at", &[]);
                self.out.write_str(".x");
                return self.emit_remaining_arguments(operation.extra_args, None, None);
            }
        };
        self.emit_texture_method(operation, name, operation.extra_args);
    }
}
