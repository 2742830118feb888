//! Emits WGSL's module-scope declarations: the header with its bindings, structs, globals and functions.

use super::Printer;
use crate::backend::emit::CLikeEmitter;
use crate::ir::*;

impl Printer<'_> {
    pub(super) fn emit_global_declaration(&mut self, item: Item, comments_end: u32) {
        let module = self.module;
        match item {
            Item::Struct(id) => {
                self.write_str("struct ");
                self.emit_name(module[id].name);
                let mut indices = 0..;
                self.emit_struct_fields(id, comments_end, |printer, field| {
                    printer.emit_interface_attributes(InterfaceSite::Field(id, indices.next().unwrap_or(0)));
                    printer.emit_typed_name(field.name, field.ty);
                    printer.write_str(",");
                });
            }
            Item::Var(var) => {
                if let Some(id) = self.find_generated_struct(var) {
                    self.emit_global_declaration(Item::Struct(id), comments_end);
                    self.out.start_line();
                }
                self.emit_declaration(var, module[var].init);
                self.write_str(";");
                if let Var { storage: Storage::Override, ty: Type::BOOL, span, .. } = module[var]
                    && span.is_none()
                {
                    self.write_str(" // false draws the bottom row first, with WebGL's own 2x2 quads");
                    self.out.request_blank_line();
                }
                self.out.end_line_at(comments_end);
            }
            Item::Function(function) => self.emit_function(function),
            Item::Prototype(..) => {}
        }
    }

    fn emit_typed_name(&mut self, name: Symbol, ty: Type) {
        self.emit_name(name);
        self.write_str(": ");
        self.emit_type(ty);
    }

    /// Returns the struct that holds the gathered members of the buffer `var`. It is emitted together with `var`.
    pub(super) fn find_generated_struct(&self, var: VarId) -> Option<StructId> {
        let (interface, Type::Struct(id)) = (&self.module.interface, self.module[var].ty) else { return None };
        (interface.default_buffer == Some(var) || interface.is_predeclared(var)).then_some(id)
    }

    fn emit_function(&mut self, id: FunctionId) {
        let module = self.module;
        let (function, is_entry) = (&module[id], id == module.entry);
        if is_entry {
            self.emit_stage_attributes();
        }
        self.write_str("fn ");
        self.emit_name(function.name);
        self.out.open_delimiter('(');
        for (index, &param) in function.params.iter().enumerate() {
            if index > 0 {
                self.emit_separator();
            }
            if is_entry {
                self.emit_interface_attributes(InterfaceSite::Param(index));
            }
            self.emit_parameter(param);
        }
        self.out.close_delimiter(')');
        if function.result != Type::Void {
            self.write_str(" -> ");
            if is_entry {
                self.emit_interface_attributes(InterfaceSite::Result);
            }
            self.emit_type(function.result);
        }
        self.emit_body(&function.body, true);
    }

    fn emit_parameter(&mut self, param: VarId) {
        let Var { name, ty, span, .. } = self.module[param];
        let mapping = self.out.begin_mapping(span);
        if self.is_pointer(param) {
            self.out.add_note(span, "WGSL has no out parameters, so the caller passes a pointer.");
            self.emit_name(name);
            self.write_str(": ptr<function, ");
            self.emit_type(ty);
            self.write_str(">");
        } else {
            self.emit_typed_name(name, ty);
        }
        self.out.end_mapping(mapping);
    }

    /// Formats the header. It is generated last, since it declares only what the emitted code uses.
    pub(super) fn format_header(&mut self) -> String {
        let mut text = self.format_preamble();
        if self.uses_derivatives {
            text.push_str("diagnostic(off, derivative_uniformity);\n");
        }
        text.push('\n');
        text + &self.format_predeclared_resources()
    }
}
