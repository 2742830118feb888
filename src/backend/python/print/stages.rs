//! The table of a program's vertex, fragment and compute shaders, and the functions that run them.

use super::channels::{find_texture_channel, format_channel};
use super::{Printer, format_string_literal};
use crate::backend::emit::{SizeSyntax, format_size};
use crate::backend::python::merge::{EntryPoint, Program};
use crate::backend::python::stage::{ResourceBinding, Stage};
use crate::graph::{Annotation, RenderPass, Uniform, UniformValue};
use crate::ir::*;
use crate::source::{Language, Stage as Kind};

/// Formats a `UniformSource`, if `uniform` is a built-in input or has ReShade's `source` annotation.
fn format_uniform_source(uniform: &Uniform) -> Option<String> {
    use UniformValue::*;
    let builtin_name = match &uniform.value {
        Resolution if uniform.member.components == 4 => "Resolution4".into(),
        ChannelTimes { .. } => "ChannelTimes".into(),
        ChannelResolutions { .. } => "ChannelResolutions".into(),
        Default(_) | EffectSource(_) | Transform { .. } | ElementCount | DrawParameters => {
            return format_effect_source(&uniform.member.annotations);
        }
        value => format!("{value:?}"),
    };
    Some(format!("UniformSource(\"{builtin_name}\")"))
}

fn format_effect_source(annotations: &[Annotation]) -> Option<String> {
    let get_text = |name| annotations.iter().find(|it| it.name == name).map_or("", |it| &it.text);
    let is_used = |it: &&Annotation| {
        ["min", "max", "step", "smoothing", "keycode", "toggle"].contains(&it.name.as_str())
            && !it.numbers.is_empty()
            && it.numbers.iter().all(|number| number.is_finite())
    };
    let numbers: Vec<_> =
        annotations.iter().filter(is_used).map(|it| format!("{:?}: {:?}", it.name, it.numbers)).collect();
    let (source, mode) = (Some(get_text("source")).filter(|source| !source.is_empty())?, get_text("mode"));
    Some(match mode.is_empty() && numbers.is_empty() {
        true => format!("UniformSource({})", format_string_literal(source)),
        false => format!(
            "UniformSource({}, {}, {{{}}})",
            format_string_literal(source),
            format_string_literal(mode),
            numbers.join(", ")
        ),
    })
}

/// Returns a unique table key for each stage.
fn create_stage_keys(program: &Program) -> Vec<String> {
    let mut keys = Vec::new();
    for (_, stage) in program.stages() {
        let title = stage.get_title();
        let mut candidates =
            (1..).map(|n| format_string_literal(&if n == 1 { title.clone() } else { format!("{title}_{n}") }));
        keys.extend(candidates.find(|key| !keys.contains(key)));
    }
    keys
}

impl Printer<'_> {
    pub(super) fn emit_stage_table(&mut self, program: &Program) {
        self.out.write_line("stages = {");
        self.out.indent();
        for (key, (entry, stage)) in create_stage_keys(program).iter().zip(program.stages()) {
            let main = &self.module[self.module[entry.main].name];
            self.out.write_line(&format!("{key}: {:?}Stage(", stage.interface.stage));
            self.out.indent();
            self.out.write_line(&format!("{key}, {main},"));
            self.emit_stage_arguments(entry, stage, program);
            self.out.dedent();
            self.out.write_line("),");
        }
        self.out.dedent();
        self.out.write_line("}");
    }

    /// Emits an alias for each stage that is the only one of its kind. Returns whether it emitted `program`, which
    /// renders.
    pub(super) fn emit_stage_aliases(&mut self, program: &Program) -> bool {
        let keys = create_stage_keys(program);
        let find_unique_key = |kind| {
            let mut matches = keys.iter().zip(program.stages()).filter(|(_, (_, stage))| stage.interface.stage == kind);
            matches.next().filter(|_| matches.next().is_none()).map(|(key, _)| key)
        };
        for (kind, name) in
            [(Kind::Vertex, "run_vertex"), (Kind::Fragment, "run_fragment"), (Kind::Compute, "dispatch")]
        {
            find_unique_key(kind)
                .into_iter()
                .for_each(|key| self.out.write_line(&format!("{name} = stages[{key}].run")));
        }
        find_unique_key(Kind::Fragment)
            .inspect(|key| self.out.write_line(&format!("program = stages[{key}]")))
            .is_some()
    }

    fn emit_stage_arguments(&mut self, entry: &EntryPoint, stage: &Stage, program: &Program) {
        let module = self.module;
        let name = |var: VarId| format_string_literal(&module[module[var].name]);
        let mut lines = Vec::new();
        match stage.interface.stage {
            Kind::Vertex => {}
            Kind::Compute => {
                let [x, y, z] = [0, 1, 2].map(|axis| {
                    format_size(
                        module,
                        stage.workgroup_size_exprs[axis],
                        stage.interface.workgroup_size[axis],
                        SizeSyntax::Python,
                    )
                });
                lines.push(format!("size=({x}, {y}, {z}),"));
                lines.extend(stage.has_barriers.then(|| "has_barriers=True,".into()));
            }
            Kind::Fragment => {
                let derivatives = if entry.has_derivatives { "always" } else { "mipmaps" };
                lines.extend(
                    module[entry.main].effects.uses_derivatives.then(|| format!("derivatives=\"{derivatives}\",")),
                );
                lines.extend(entry.discards.then(|| "discards=True,".into()));
                lines.extend((stage.interface.language == Language::Glsl).then(|| "is_v_up=True,".into()));
            }
        }
        lines.iter().for_each(|line| self.out.write_line(line));
        for (keyword, variables) in [("inputs", &stage.inputs), ("outputs", &stage.outputs)] {
            let variables = variables.iter().map(|variable| self.format_interface_variable(variable)).collect();
            self.emit_keyword_argument(keyword, ['[', ']'], variables);
        }
        let resources = stage
            .resources
            .iter()
            .map(|binding| format!("{}: {}", format_string_literal(&binding.name), name(binding.var)));
        self.emit_keyword_argument("resources", ['{', '}'], resources.collect());
        let written = stage.resources.iter().filter(|binding| binding.is_written);
        self.emit_keyword_argument(
            "writes",
            ['[', ']'],
            written.map(|binding| format_string_literal(&binding.name)).collect(),
        );
        let shared = stage.vars.iter().filter(|&&var| module[var].storage == Storage::Shared);
        self.emit_keyword_argument("shared", ['[', ']'], shared.map(|&var| name(var)).collect());
        if let Some(index) =
            self.graph.find_shader_pass(entry.index).filter(|_| stage.interface.stage == Kind::Fragment)
        {
            let pass = &self.graph.passes[index];
            self.emit_keyword_argument("channels", ['{', '}'], self.list_channels(pass, stage));
            self.emit_keyword_argument("sources", ['{', '}'], self.list_uniform_sources(pass, stage));
        }
        self.emit_overridable_constants(&stage.vars, program);
    }

    /// Returns a dictionary item for each uniform whose value the host computes in `pass`.
    fn list_uniform_sources(&self, pass: &RenderPass, stage: &Stage) -> Vec<String> {
        let mut items = Vec::new();
        for binding in &stage.resources {
            let (Type::Struct(id), LayoutKind::Fields(field_layouts)) =
                (self.module[binding.var].ty, &binding.layout.parts)
            else {
                continue;
            };
            let fields = self.module[id].fields.iter().zip(field_layouts);
            for (field, (offset, _)) in fields.filter(|(field, _)| self.module.struct_depth(field.ty) == 0) {
                let member = binding.reflection.members.iter().find(|member| member.offset == *offset);
                let uniform = member.and_then(|member| pass.iter_uniforms().find(|uniform| uniform.member == *member));
                let source = uniform.and_then(format_uniform_source);
                items.extend(
                    source.map(|source| format!("{}: {source}", format_string_literal(&self.module[field.name]))),
                );
            }
        }
        items
    }

    fn format_interface_variable(&self, variable: &InterfaceVariable) -> String {
        let builtin = if let InterfaceBinding::Builtin(builtin) = variable.role {
            format!(", \"{builtin:?}\"")
        } else {
            String::new()
        };
        let semantic =
            variable.semantic.as_ref().map_or(String::new(), |it| format!(", semantic={}", format_string_literal(it)));
        format!(
            "InterfaceVariable({}, {}{builtin}{semantic})",
            format_string_literal(&variable.name),
            self.format_type(variable.ty)
        )
    }

    /// Returns a dictionary item for each texture that shows a media resource in `pass`.
    fn list_channels(&self, pass: &RenderPass, stage: &Stage) -> Vec<String> {
        let is_single_sampled =
            |binding: &&ResourceBinding| binding.reflection.texture.as_ref().is_some_and(|it| !it.is_multisampled);
        let format_item = |ResourceBinding { name, .. }: &ResourceBinding| {
            let channel = find_texture_channel(self.graph, pass, name)?;
            Some(format!("{}: {}", format_string_literal(name), format_channel(self.graph, &channel)))
        };
        stage.resources.iter().filter(is_single_sampled).filter_map(format_item).collect()
    }
}
