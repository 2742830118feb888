//! Parses one file, with its includes, into an IR module that holds all its entry functions.

use super::declarations::DeclarationInfo;
use super::{conventions, default_uniform_block, handles, specialize};
use crate::frontend::diagnostics::DiagnosticSink;
use crate::frontend::dialect::Dialect;
use crate::frontend::hlsl;
use crate::frontend::parse::Parser;
use crate::frontend::preprocess::{self, Pragma, PreprocessorInput};
use crate::frontend::sema::Checker;
use crate::ir::*;
use crate::options::Options;
use crate::project::{Project, Sources};
use crate::source::{HlslVersion, Language, SourceDiagnostic, Span};

pub struct TranslationUnit {
    pub tab: usize,
    pub tab_span: Span,
    /// The span for diagnostics that concern the whole file.
    pub start_span: Span,
    pub dialect: Dialect,
    /// Complete only if no diagnostic is an error.
    pub module: Module,
    pub declared: DeclarationInfo,
    pub pragmas: Vec<Pragma>,
    pub trivia: Vec<Trivia>,
}

fn get_predefined_macros(dialect: Dialect, options: &Options) -> Vec<String> {
    let [width, height] = options.effect_size.map(|extent| extent.max(1));
    let builtin_macros = match dialect.language {
        Language::Hlsl => match dialect.hlsl_version {
            Some(HlslVersion::Fxc) => String::new(),
            Some(HlslVersion::V2018) => "__HLSL_VERSION=2018 __hlsl_dx_compiler".into(),
            Some(HlslVersion::V2021) | None => "__HLSL_VERSION=2021 __hlsl_dx_compiler".into(),
        },
        Language::Reshade => format!(
            "__RESHADE__=60000 __RESHADE_PERFORMANCE_MODE__=0 __RENDERER__=0xb000 __VENDOR__=0 __DEVICE__=0 __APPLICATION__=0 \
             BUFFER_WIDTH={width} BUFFER_HEIGHT={height} BUFFER_RCP_WIDTH=(1.0/{width}) BUFFER_RCP_HEIGHT=(1.0/{height}) \
             BUFFER_COLOR_BIT_DEPTH=8 BUFFER_COLOR_DEPTH=8 BUFFER_COLOR_SPACE=1"
        ),
        _ if dialect.is_es || dialect.version == 0 => {
            format!("__VERSION__={} GL_ES GL_FRAGMENT_PRECISION_HIGH", dialect.version.max(100))
        }
        Language::Vulkan => format!("__VERSION__={} VULKAN=100", dialect.version),
        _ => format!("__VERSION__={} GL_core_profile", dialect.version),
    };
    builtin_macros.split_whitespace().map(String::from).chain(options.defines.iter().cloned()).collect()
}

/// Parses and checks the tab at index `tab` without linking, which is all that the editor needs.
pub fn parse<'r>(
    project: &Project,
    sources: &Sources<'r>,
    tab: usize,
    dialect: Dialect,
    options: &Options,
) -> Parser<'r> {
    let (mut module, mut report) =
        (Module::with_capacity_for_source(sources.tabs[tab].text.len()), DiagnosticSink::new(&sources.tabs));
    let macros = get_predefined_macros(dialect, options);
    let macros: Vec<_> = macros.iter().map(String::as_str).collect();
    let expanded = preprocess::preprocess(
        PreprocessorInput { project, sources, tabs: &[tab], dialect, predefined: &macros },
        &mut module.names,
        &mut report,
    );
    let mut parser = Parser::new(Checker::new(module, report, dialect), None, expanded);
    (parser.declared.effect.tab, parser.declared.effect.size) =
        (tab as u32, options.effect_size.map(|extent| extent.max(1)));
    parser.parse_source();
    parser
}

/// Moves the sampler state that WebGPU lacks into an effect's code.
fn lower_effect(parser: &mut Parser) {
    hlsl::check_uniform_sources(parser);
    let params = hlsl::find_emulated_sampler_params(parser);
    if !params.is_empty()
        && let Err(error) = specialize::specialize_for_buffers(&mut parser.check.module, params)
    {
        parser.check.report.error(error.code, error.span, error.message);
        return;
    }
    hlsl::emulate_samplers(parser);
}

impl TranslationUnit {
    pub fn from_parser(
        mut parser: Parser,
        tab: usize,
        tab_span: Span,
        diagnostics: &mut Vec<SourceDiagnostic>,
    ) -> Self {
        let (trivia, pragmas) = (parser.finish(), parser.take_pragmas());
        if !parser.check.report.has_reached_error_limit() {
            parser.check.check_module();
        }
        if parser.check.dialect.language == Language::Reshade && !parser.check.report.has_errors() {
            lower_effect(&mut parser);
        }
        let (mut check, mut declared) = (parser.check, parser.declared);
        let mut is_valid = !check.report.has_errors();
        diagnostics.append(&mut check.report.diagnostics);
        if is_valid {
            let split = handles::split_handles(&mut check, &mut declared);
            let error = split
                .and_then(|()| {
                    specialize::specialize_for_buffers(&mut check.module, std::mem::take(&mut check.buffer_params))
                })
                .err();
            is_valid = error.is_none();
            diagnostics.extend(error);
        }
        let (start, dialect) = (Span { end: tab_span.start, ..tab_span }, check.dialect);
        let mut unit =
            Self { tab, tab_span, start_span: start, dialect, module: check.module, declared, pragmas, trivia };
        if is_valid {
            unit.add_target_height();
            if dialect.rules().has_signature_interface {
                unit.lift_uniform_parameters();
            }
            default_uniform_block::build_default_uniform_block(&mut unit.module, &mut unit.declared);
        }
        unit
    }

    fn add_target_height(&mut self) {
        let reads_position =
            self.declared.varyings.iter().any(|it| !it.is_output && it.builtin == Some(BuiltinValue::Position));
        if reads_position && conventions::has_bottom_left_origin(self) {
            let name = self.module.intern_symbol("target_height");
            self.declared.target_height = Some(default_uniform_block::add_uniform(&mut self.module, name, Type::FLOAT));
        }
    }
}
