//! Declares buffers, textures, samplers and specialization constants.

use crate::backend::emit::CLikeEmitter;
use crate::backend::hlsl::Printer;
use crate::ir::*;
use crate::options::ShaderModel;
use crate::source::{Span, Stage};

/// The number of `c` registers in a shader model 3 pixel shader.
const MAX_CONSTANT_REGISTERS: u32 = 224;

/// Formats the `packoffset` annotation for a constant buffer member at `offset` bytes.
fn format_packoffset(offset: u32) -> String {
    format!(" : packoffset(c{}{})", offset / 16, ["", ".y", ".z", ".w"][offset as usize / 4 % 4])
}

/// Returns the name of `format` in DXC's `vk::image_format` attribute.
fn get_vulkan_format_name(format: TexelFormat) -> String {
    let suffixes = [("rg11b10ufloat", "r11g11b10f"), ("float", "f"), ("unorm", ""), ("sint", "i"), ("uint", "ui")];
    suffixes.iter().fold(format.name().into(), |name: String, (webgpu, dxc)| name.replace(webgpu, dxc))
}

/// Returns the most shader model 3 float registers that `ty` may occupy, or `None` if it contains a bool.
fn count_float_registers(module: &Module, ty: Type) -> Option<u32> {
    match ty {
        Type::Array(array) => {
            Some(count_float_registers(module, module[array].element)?.saturating_mul(module[array].length))
        }
        Type::Struct(id) => module[id]
            .fields
            .iter()
            .try_fold(0, |sum: u32, field| Some(sum.saturating_add(count_float_registers(module, field.ty)?))),
        Type::Matrix { columns, rows } => Some(columns.max(rows).into()),
        _ => (ty.scalar() != Some(Scalar::Bool)).then_some(1),
    }
}

impl Printer<'_> {
    fn format_register(&self, class: char, index: u32) -> String {
        if self.dialect.options.registers { format!(" : register({class}{index})") } else { String::new() }
    }

    /// Allocates `count` shader model 3 registers for a uniform, and returns its `register` annotation.
    fn allocate_registers(&mut self, count: u32, span: Span) -> String {
        let first = self.next_register;
        self.next_register = first.saturating_add(count);
        if self.next_register > MAX_CONSTANT_REGISTERS {
            self.report_unsupported(span, &format!("uniforms that need more than {MAX_CONSTANT_REGISTERS} registers"));
        }
        self.format_register('c', first)
    }

    pub(in crate::backend::hlsl) fn has_vulkan_attributes(&self) -> bool {
        !crate::LITE
            && self.dialect.options.vulkan_bindings
            && !self.dialect.is_model_3()
            && self.dialect.host.is_none()
    }

    /// Whether the register of `resource` is valid up to shader model 5.0. Later models add spaces and more registers.
    pub(super) fn is_register_valid_in_5_0(&self, resource: &Resource) -> bool {
        let count = match self.module.get_register_class(resource.var) {
            'b' => 14,
            'u' if self.dialect.model() == ShaderModel::Four => 1,
            'u' => 64,
            't' if !self.dialect.is_model_3() => 128,
            _ => 16,
        };
        // A pixel shader's color targets occupy the first `u` registers.
        let interface = &self.module.interface;
        let is_overlapping = |output: &InterfaceVariable| matches!(output.role, InterfaceBinding::Location(target) if target >= resource.register);
        let has_conflict = self.module.get_register_class(resource.var) == 'u'
            && interface.stage == Stage::Fragment
            && interface.outputs.iter().any(is_overlapping);
        resource.register_space == 0 && resource.register < count && !has_conflict
    }

    fn format_resource_register(&self, resource: &Resource) -> String {
        let class = if self.dialect.is_model_3() { 's' } else { self.module.get_register_class(resource.var) };
        match resource.register_space {
            // Without an annotation, the compiler assigns a valid register.
            _ if self.dialect.model() < ShaderModel::Five && !self.is_register_valid_in_5_0(resource) => String::new(),
            0 => self.format_register(class, resource.register),
            space => self.format_register(class, resource.register).replace(')', &format!(", space{space})")),
        }
    }

    pub(in crate::backend::hlsl) fn emit_resource(&mut self, resource: &Resource, comments_end: u32) {
        let (module, var) = (self.module, resource.var);
        let Var { name, ty, storage, span, .. } = module[var];
        if self.has_vulkan_attributes() {
            self.write_str(&format!("[[vk::binding({}, {})]] ", resource.binding, resource.group));
        }
        let access = if storage == Storage::Resource(ResourceSpace::ReadWrite) { "RW" } else { "" };
        match (storage, ty) {
            (Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push), _) => {
                return self.emit_constant_buffer(resource, comments_end);
            }
            _ if crate::LITE => self.emit_type(ty),
            _ if self.buffers.raw.contains_key(&var) => self.write_str(&format!("{access}ByteAddressBuffer")),
            (_, Type::Array(_)) => self.write_str(&format!("{access}StructuredBuffer<{}>", self.format_type(ty))),
            (_, Type::Texture(texture)) => {
                if texture.needs_model_5() && self.dialect.model() < ShaderModel::Five {
                    self.report_unsupported(span, &format!("the type `{}`", texture.name()));
                }
                if let Some(format) = texture.format.filter(|_| self.has_vulkan_attributes()) {
                    self.write_str(&format!("[[vk::image_format(\"{}\")]] ", get_vulkan_format_name(format)));
                }
                self.emit_type(ty);
            }
            _ => self.emit_type(ty),
        }
        self.write_str(&format!(" {}{};", &module[name], self.format_resource_register(resource)));
        if let Some(size_name) = self.get_size_name(var) {
            let suffix = match resource.constant_register {
                Some(register) => self.format_register('c', register) + ";",
                None => "; // Set this to its width, height and depth.".into(),
            };
            self.write_str(&format!("\nfloat3 {size_name}{suffix}"));
        }
        let is_length_query = |expr: &Expr| matches!(expr.kind, ExprKind::Builtin(Builtin::ArrayLength, args) if module.find_root_variable(module[args][0]) == Some(var));
        if !crate::LITE && matches!(ty, Type::Array(_)) && module.exprs.iter().any(is_length_query) {
            let (outputs, count) = match self.buffers.raw.get(&var) {
                Some((start, stride)) => ("bytes", format!("(bytes - {start}u) / {stride}u")),
                None => ("count, stride", "count".into()),
            };
            let (function, name) = (self.get_length_function_name(var), &module[name]);
            self.write_str(&format!(
                "\nuint {function}() {{ uint {outputs}; {name}.GetDimensions({outputs}); return {count}; }}"
            ));
        }
    }

    pub(in crate::backend::hlsl) fn get_length_function_name(&mut self, buffer: VarId) -> String {
        self.get_or_allocate_name(format!("{}_length", &self.module[self.module[buffer].name]))
    }

    fn emit_constant_buffer(&mut self, resource: &Resource, comments_end: u32) {
        let (module, uses_global_uniforms) = (self.module, self.dialect.is_model_3());
        let Var { name, ty, .. } = module[resource.var];
        let (buffer_name, members) = match ty {
            Type::Void => (module[name].into(), &resource.members[..]),
            _ => (
                self.get_or_allocate_name(format!("{}_buffer", &module[name])),
                &[BufferMember::new(resource.var, name, 0)][..],
            ),
        };
        self.next_register = resource.constant_register.unwrap_or(self.next_register);
        if !uses_global_uniforms {
            self.write_str(&format!("cbuffer {buffer_name}{} {{", self.format_resource_register(resource)));
            self.out.indent();
        }
        let mut previous_end = 0;
        for (index, &BufferMember { var: member, offset, is_row_major, constant_register, .. }) in
            members.iter().enumerate()
        {
            let Var { name, ty, span, .. } = module[member];
            if !uses_global_uniforms || index > 0 {
                self.out.end_line_at(span.start.max(previous_end).min(comments_end));
                self.out.write_comments_before(span.start.min(comments_end));
                self.out.start_line();
            }
            previous_end = span.end;
            let mapping = self.out.begin_mapping(span);
            self.emit_buffer_member(name, ty, is_row_major);
            self.out.end_mapping(mapping);
            let annotation = match (uses_global_uniforms, constant_register) {
                (true, Some(register)) => self.format_register('c', register),
                (true, None) if let Some(count) = count_float_registers(module, ty) => {
                    self.allocate_registers(count, span)
                }
                (false, _) if member != resource.var => format_packoffset(offset),
                _ => String::new(),
            };
            self.write_str(&(annotation + ";"));
        }
        if !uses_global_uniforms {
            self.out.end_line_at(comments_end);
            self.out.dedent();
            self.out.start_line();
            self.write_str("};");
        }
    }

    /// Emits a buffer member. A matrix always has an explicit majorness, since a compiler flag can change the default.
    pub(in crate::backend::hlsl) fn emit_buffer_member(&mut self, name: Symbol, ty: Type, is_column_major: bool) {
        if self.module.get_base_type(ty).is_matrix() {
            self.write_str(if is_column_major { "column_major " } else { "row_major " });
        }
        self.emit_declarator(name, ty);
    }
}
