//! The Shadertoy dialect: GLSL ES 3.00 with predeclared inputs and channels, and `mainImage` instead of `main`.

mod entry_point;
mod inputs;
mod interface;
#[cfg(test)]
mod tests;

pub use inputs::Input;

use super::{Dialect, Environment, HostedDialect};
use crate::frontend::detect::LexedSource;
use crate::frontend::sema::Checker;
use crate::frontend::token::SourceLocation;
use crate::frontend::{glsl, prune};
use crate::ir::*;
use crate::options::Options;
use crate::project::{Channel, Filter, Pass, PassKind, Project};
use crate::source::{DiagnosticCode, Span};

pub const DIALECT: HostedDialect = HostedDialect {
    name: "Shadertoy",
    dialect: Dialect::SHADERTOY,
    entry_name: "mainImage",
    entry_parameters: "out vec4 fragColor, in vec2 fragCoord",
    is_detected,
    macros: &["__VERSION__=300", "GL_ES", "GL_FRAGMENT_PRECISION_HIGH", "HW_PERFORMANCE"],
    list_variable_names: || list_variable_names().collect(),
    create_environment: |project, pass, options| Box::new(ShadertoyEnvironment::new(project, pass, options)),
};

const CHANNELS: [&str; 4] = ["iChannel0", "iChannel1", "iChannel2", "iChannel3"];
/// Each has the fields `sampler`, `size`, `time` and `loaded`.
const CHANNEL_STRUCTS: [&str; 4] = ["iCh0", "iCh1", "iCh2", "iCh3"];

fn is_detected(source: &LexedSource, kind: PassKind) -> bool {
    let main = source.find_main();
    !crate::LITE
        && ((main != Some(true) && source.has_any_identifier(&["mainImage"]))
            || (main.is_none() && kind == PassKind::Image))
}

fn list_variable_names() -> impl Iterator<Item = &'static str> {
    let inputs = Input::list_all().filter(|input| !input.is_internal()).map(Input::name);
    std::iter::once("gl_FragCoord").chain(inputs).chain(CHANNELS)
}

struct ShadertoyEnvironment {
    kind: PassKind,
    /// Overrides the name of the entry function.
    entry_name: Option<String>,
    channel_dimensions: [Dimension; 4],
    /// For each channel, its filter if it is bound.
    channel_filters: [Option<Filter>; 4],
    /// Whether an unbound channel shows a placeholder, whose dimension is inferred from the channel's uses.
    infers_channels: bool,
    has_assertions: bool,
    used: UsedVariables,
}

/// The Shadertoy variables that the pass has referenced so far.
#[derive(Default)]
struct UsedVariables {
    frag_coord: Option<VarId>,
    inputs: Vec<(Input, BufferMember)>,
    /// The variable of each channel, and the span of its first use.
    channels: [Option<(VarId, Span)>; 4],
}

impl ShadertoyEnvironment {
    fn new(project: &Project, pass: &Pass, options: &Options) -> Self {
        let kind = if pass.kind == PassKind::File { PassKind::Image } else { pass.kind };
        let channels = pass.channels.each_ref().map(Option::as_ref);
        let get_dimension = |channel: Option<&Channel>| channel.map_or(Dimension::Flat, |it| it.source.dimension());
        Self {
            kind,
            entry_name: pass.entry.as_ref().or(options.entry.as_ref().filter(|_| kind == PassKind::Image)).cloned(),
            channel_dimensions: channels.map(get_dimension),
            channel_filters: channels.map(|channel| Some(channel?.filter)),
            infers_channels: project.pasted,
            has_assertions: false,
            used: UsedVariables::default(),
        }
    }

    fn is_inferred(&self, channel: usize) -> bool {
        self.infers_channels && self.channel_filters[channel].is_none()
    }

    /// Whether `channel` has no mipmaps. The placeholder of a channel that the pass uses has them.
    fn is_single_level(&self, channel: usize) -> bool {
        match self.channel_filters[channel] {
            Some(filter) => filter != Filter::Mipmap,
            None => !self.infers_channels || self.used.channels[channel].is_none(),
        }
    }

    /// Returns the index of the channel whose predeclared variable is `var`.
    fn find_channel(&self, var: VarId) -> Option<usize> {
        self.used.channels.iter().position(|usage| usage.is_some_and(|(channel, _)| channel == var))
    }

    fn get_or_declare_input(&mut self, module: &mut Module, input: Input) -> VarId {
        if let Some((_, member)) = self.used.inputs.iter().find(|(known, _)| *known == input) {
            return member.var;
        }
        let member = input.declare(module, true);
        self.used.inputs.push((input, member));
        member.var
    }

    fn get_or_declare_channel(&mut self, module: &mut Module, channel: usize, site: Span) -> VarId {
        let declare = || {
            let name = module.intern_symbol(CHANNELS[channel]);
            let var = module.add_var(
                name,
                Type::combined_sampler(self.channel_dimensions[channel]),
                Storage::Uniform,
                Span::NONE,
            );
            module.items.push(Item::Var(var));
            (var, site)
        };
        self.used.channels[channel].get_or_insert_with(declare).0
    }

    fn warn_of_placeholders(&self, checker: &mut Checker) {
        let mut reachable = None;
        for (channel, usage) in self.used.channels.iter().enumerate().filter(|(channel, _)| self.is_inferred(*channel))
        {
            let Some((var, site)) = usage else { continue };
            // One source may contain several passes, each with its own channels.
            if checker.report.has_errors()
                || reachable.get_or_insert_with(|| prune::find_reachable_variables(&checker.module))[var.index()]
            {
                let texture_kind = match self.channel_dimensions[channel] {
                    Dimension::Flat => "image",
                    Dimension::Cube => "cubemap",
                    Dimension::Volume => "volume",
                };
                checker.report.warn(
                    DiagnosticCode::PlaceholderMedia,
                    *site,
                    format!("Nothing is bound to iChannel{channel}, so it shows a placeholder {texture_kind}."),
                );
            }
        }
    }
}

impl Environment for ShadertoyEnvironment {
    fn select_prelude(&mut self, names: &Names) -> &'static str {
        self.has_assertions = self.kind == PassKind::Image && names.get("st_assert").is_some();
        if self.has_assertions { entry_point::ASSERTIONS } else { "" }
    }

    fn is_predeclared(&self, name: &str) -> bool {
        name == "iGlobalTime" || list_variable_names().any(|known| known == name)
    }

    fn resolve_variable(
        &mut self,
        checker: &mut Checker,
        name: Symbol,
        location: SourceLocation,
        is_in_prelude: bool,
    ) -> Option<VarId> {
        let module = &mut checker.module;
        let text = match &module[name] {
            "iGlobalTime" => "iTime",
            "iGlobalFrame" => "iFrame",
            "iGlobalDelta" => "iTimeDelta",
            text => text,
        };
        if let Some(channel) = CHANNELS.iter().position(|known| *known == text) {
            return Some(self.get_or_declare_channel(module, channel, location.site));
        }
        match Input::from_name(text).filter(|input| is_in_prelude || !input.is_internal()) {
            Some(input) => Some(self.get_or_declare_input(module, input)),
            None if text == "gl_FragCoord" => {
                let declare = || module.add_var(name, Type::VEC4, Storage::Input, Span::NONE);
                Some(*self.used.frag_coord.get_or_insert_with(declare))
            }
            None if text.starts_with("gl_") => glsl::get_or_declare_glsl_variable(module, name),
            None => None,
        }
    }

    fn is_variable_group(&self, name: &str) -> bool {
        CHANNEL_STRUCTS.contains(&name)
    }

    fn resolve_field(
        &mut self,
        checker: &mut Checker,
        group: Symbol,
        field: Symbol,
        location: SourceLocation,
    ) -> ExprId {
        let module = &mut checker.module;
        let channel = CHANNEL_STRUCTS.iter().position(|known| *known == &module[group]).unwrap_or_default();
        let input = match &module[field] {
            "size" => Input::ChannelResolution,
            "time" => Input::ChannelTime,
            "loaded" => return module.build_literal(Value::Int(1), location.site),
            "sampler" => {
                let var = self.get_or_declare_channel(module, channel, location.site);
                return module.build_var_ref(var, location.site);
            }
            _ => {
                return checker.report_invalid_expr(
                    DiagnosticCode::UnknownMember,
                    &[],
                    location,
                    "A channel has only the fields `sampler`, `size`, `time` and `loaded`.".into(),
                );
            }
        };
        let var = self.get_or_declare_input(module, input);
        let array = module.build_var_ref(var, location.site);
        module.build_access(array, channel as u32)
    }

    fn generate_main(&self, checker: &Checker) -> Result<String, String> {
        self.wrap_entry_function(checker)
    }

    fn infer_types(&self, checker: &Checker) -> Option<Box<dyn Environment>> {
        let mut channel_dimensions = self.channel_dimensions;
        for &(var, dimension) in &checker.inferred_dimensions {
            let channel = self.find_channel(var).unwrap_or(interface::DEFAULT_CHANNEL);
            if self.is_inferred(channel) && channel_dimensions[channel] != Dimension::Volume {
                channel_dimensions[channel] = dimension;
            }
        }
        (channel_dimensions != self.channel_dimensions).then_some(())?;
        let entry_name = self.entry_name.clone();
        Some(Box::new(Self { channel_dimensions, entry_name, used: UsedVariables::default(), ..*self }))
    }

    fn build_interface(&self, checker: &mut Checker) {
        self.set_interface(&mut checker.module);
        self.warn_of_placeholders(checker);
    }
}
