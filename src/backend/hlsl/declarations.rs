//! Emits top-level HLSL: the header with its bindings, structs, globals and functions.

use super::Printer;
use crate::backend::emit::{CLikeEmitter, SizeSyntax, format_array_size};
use crate::ir::*;

/// Earlier HLSL versions would compile the output, but without short-circuiting `&&`.
const HLSL_2021_GUARD: &str = "#if __HLSL_VERSION < 2021\n#error Compile this with -HV 2021.\n#endif\n\n";

impl Printer<'_> {
    pub(super) fn emit_top_level_item(&mut self, item: Item, comments_end: u32) {
        let module = self.module;
        match item {
            Item::Struct(id) => {
                self.write_str("struct ");
                self.emit_name(module[id].name);
                let mut field_index = 0;
                return self.emit_struct_fields(id, comments_end, |printer, field| {
                    let (prefix, suffix) = printer.format_interface_annotations(InterfaceSite::Field(id, field_index));
                    let is_column_major = printer.buffers.column_major.get(&(id, field_index)) == Some(&true);
                    field_index += 1;
                    printer.write_str(&prefix);
                    match printer.buffers.stored_structs.contains(&id) {
                        true => printer.emit_buffer_member(field.name, field.ty, is_column_major),
                        false => printer.emit_declarator(field.name, field.ty),
                    }
                    printer.write_str(&(suffix + ";"));
                });
            }
            Item::Function(function) => {
                self.emit_signature(function);
                return self.emit_body(&module[function].body, true);
            }
            Item::Prototype(function, _) => {
                self.emit_signature(function);
                self.write_str(";");
            }
            Item::Var(var) if let Some(resource) = module.interface.find_resource(var) => {
                self.emit_resource(resource, comments_end)
            }
            Item::Var(var) => {
                self.emit_declaration(var, module[var].init);
                self.write_str(";");
            }
        }
        self.out.end_line_at(comments_end);
    }

    /// Emits `ty` and `name`. Array dimensions follow the name.
    pub(super) fn emit_declarator(&mut self, name: Symbol, mut ty: Type) {
        self.emit_type(ty);
        self.write_str(" ");
        self.emit_name(name);
        while let Type::Array(array) = ty {
            self.out.write_display(format_args!("[{}]", format_array_size(self.module, array, SizeSyntax::Hlsl)));
            ty = self.module[array].element;
        }
    }

    /// Returns the text that `emit_declarator` would emit.
    pub(super) fn format_declarator(&mut self, name: Symbol, ty: Type) -> String {
        let start = self.out.text_mut().len();
        self.emit_declarator(name, ty);
        self.out.text_mut().split_off(start)
    }

    fn emit_signature(&mut self, id: FunctionId) {
        let (module, is_entry) = (self.module, id == self.module.entry && self.dialect.host.is_none());
        let format_annotations = |printer: &Self, site: InterfaceSite| {
            if is_entry { printer.format_interface_annotations(site) } else { Default::default() }
        };
        if is_entry && !crate::LITE {
            self.emit_entry_attributes(&module.interface);
        }
        let (prefix, suffix) = format_annotations(self, InterfaceSite::Result);
        self.write_str(&prefix);
        self.emit_type(module[id].result);
        self.write_str(" ");
        self.emit_name(module[id].name);
        self.out.open_delimiter('(');
        for (index, &param) in module[id].params.iter().enumerate() {
            if index > 0 {
                self.emit_separator();
            }
            let (prefix, suffix) = format_annotations(self, InterfaceSite::Param(index));
            self.write_str(&prefix);
            self.emit_parameter(param);
            self.write_str(&suffix);
        }
        self.out.close_delimiter(')');
        self.write_str(&suffix);
    }

    fn emit_parameter(&mut self, param: VarId) {
        let Var { name, ty, span, .. } = self.module[param];
        let entered = self.out.begin_mapping(span);
        self.write_str(match self.module.get_direction(param) {
            Direction::In => "",
            Direction::Out => "out ",
            Direction::InOut => "inout ",
        });
        self.emit_declarator(name, ty);
        if let Some(size_name) = self.get_size_name(param) {
            self.emit_separator();
            self.write_str(&format!("float3 {size_name}"));
        }
        self.out.end_mapping(entered);
    }

    /// Formats the file header. It declares only what the body uses, so call it after emitting the body.
    pub(super) fn format_header(&mut self) -> String {
        let mut text = self.format_header_comment();
        if self.dialect.is_model_3() {
            text.push_str("// Integers are floats, which are exact up to 2^24.\n");
        }
        text.push('\n');
        text.push_str(if self.dialect.is_model_6() { HLSL_2021_GUARD } else { "" });
        text + &self.format_predeclared_resources() + &self.format_polyfills()
    }
}
