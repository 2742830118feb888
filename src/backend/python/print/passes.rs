//! The table at the end of the program: its passes and their channels, and the values that a caller may override.

use super::channels::format_channel;
use super::{Printer, format_string_literal};
use crate::backend::python::merge::{EntryPoint, Program};
use crate::ir::*;

impl Printer<'_> {
    pub(super) fn emit_pass_table(&mut self, program: &Program) {
        self.out.request_two_blank_lines();
        self.out.write_line(if self.has_stages {
            "# region Inputs and outputs"
        } else {
            "# region Passes and channels"
        });
        if self.has_top_level_arithmetic() {
            self.out.write_line("np.seterr(**_errors)");
        }
        if self.has_stages {
            self.emit_stage_table(program)
        } else {
            self.emit_shader_object(program)
        }
        self.out.write_line("# endregion");
        let can_render = !self.has_stages || self.emit_stage_aliases(program);
        if can_render {
            self.out.write_line("render, animate = program.render, program.animate");
        }
        if self.graph.sound_pass.is_some() {
            self.out.write_line("sound = program.sound");
        }
        self.out.write_str("\nif __name__ == \"__main__\":\n");
        self.out.write_str(if can_render { "    run_command(program)\n" } else { "    print_stage_usage(stages)\n" });
    }

    fn emit_shader_object(&mut self, program: &Program) {
        let module = self.module;
        let vars = module.items.iter().filter_map(|item| if let Item::Var(var) = item { Some(*var) } else { None });
        let vars: Vec<_> = vars.collect();
        self.out.write_line("program = Shader(");
        self.out.indent();
        self.out.write_line("globals(),");
        self.out.write_line("[");
        self.out.indent();
        program.passes.iter().for_each(|pass| self.emit_pass(pass));
        self.out.dedent();
        self.out.write_line("],");
        self.emit_name_list("uniforms", vars.iter().copied().filter(|&var| module[var].storage == Storage::Uniform));
        self.emit_overridable_constants(&vars, program);
        self.out.dedent();
        self.out.write_line(")");
    }

    /// Emits the names of the constants in `vars`, and a lambda for each one that depends on others.
    pub(super) fn emit_overridable_constants(&mut self, vars: &[VarId], program: &Program) {
        let module = self.module;
        let invariant_vars = vars.iter().copied().filter(|var| program.is_invariant.get(var.index()) == Some(&true));
        self.emit_name_list("constants", invariant_vars.clone());
        let mut size_constants = self.list_fixed_size_constants(vars, program);
        size_constants.retain(|constant| vars.contains(constant));
        self.emit_name_list("size_constants", size_constants.into_iter());
        let is_derived =
            |&init: &ExprId| module.any_subexpr(init, &mut |expr| matches!(module[expr].kind, ExprKind::Var(_)));
        let derived: Vec<_> =
            invariant_vars.filter_map(|var| Some((var, module[var].init.filter(is_derived)?))).collect();
        if !derived.is_empty() {
            self.out.write_line("derived={");
            self.out.indent();
            for (var, init) in derived {
                self.out.start_line();
                self.out.write_str(&format!("\"{}\": lambda: ", &module[module[var].name]));
                self.emit_constant_value(init);
                self.out.write_char(',');
                self.out.end_line();
            }
            self.out.dedent();
            self.out.write_line("},");
        }
    }

    /// Returns the constants used in sizes that are evaluated once, on import, so that `values` cannot change them.
    fn list_fixed_size_constants(&self, vars: &[VarId], program: &Program) -> Vec<VarId> {
        let module = self.module;
        // `main` creates the mutable globals again for each pixel.
        let is_created_once =
            |var: &&VarId| module[**var].storage != Storage::Global || program.is_invariant[var.index()];
        let field_types = module.structs.iter().flat_map(|it| &it.fields).map(|field| field.ty);
        let types = vars.iter().filter(is_created_once).map(|&var| module[var].ty).chain(field_types);
        let mut constants: Vec<_> = types.flat_map(|ty| module.list_size_constants(ty)).collect();
        for size in program.stages().flat_map(|(_, stage)| stage.workgroup_size_exprs).flatten() {
            module.collect_size_constants(size, &mut constants);
        }
        constants.sort_unstable();
        constants.dedup();
        constants
    }

    fn emit_name_list(&mut self, keyword: &str, vars: impl Iterator<Item = VarId>) {
        self.emit_keyword_argument(
            keyword,
            ['[', ']'],
            vars.map(|var| format_string_literal(&self.module[self.module[var].name])).collect(),
        );
    }

    /// Emits a keyword argument whose value is a list or dict of `items`, unless `items` is empty.
    pub(super) fn emit_keyword_argument(&mut self, keyword: &str, [open, close]: [char; 2], items: Vec<String>) {
        if !items.is_empty() {
            self.out.start_line();
            self.out.write_str(keyword);
            self.out.write_str("=");
            self.out.open_delimiter(open);
            for (index, item) in items.iter().enumerate() {
                self.emit_separator(index);
                self.out.write_str(item);
            }
            self.out.close_delimiter(close);
            self.out.write_char(',');
            self.out.end_line();
        }
    }

    fn emit_pass(&mut self, pass: &EntryPoint) {
        let module = self.module;
        let mut keywords = String::new();
        if !pass.samplers.is_empty() {
            let samplers =
                pass.samplers.iter().map(|&(var, channel)| format!("\"{}\": {channel}", &module[module[var].name]));
            keywords += &format!(", samplers={{{}}}", Vec::from_iter(samplers).join(", "));
        }
        keywords += if pass.has_derivatives { ", derivatives=True" } else { "" };
        keywords += if pass.discards { ", discards=True" } else { "" };
        let opening = format!("Pass(\"{}\", {}", pass.pass_name, &module[module[pass.main].name]);
        let channels = &self.graph.channels[pass.tab];
        if channels.iter().all(Option::is_none) {
            return self.out.write_line(&format!("{opening}{keywords}),"));
        }
        self.out.write_line(&format!("{opening}, {{"));
        self.out.indent();
        for (index, binding) in channels.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?))) {
            self.out.write_line(&format!("{index}: {},", format_channel(self.graph, binding)));
        }
        self.out.dedent();
        self.out.write_line(&format!("}}{keywords}),"));
    }
}
