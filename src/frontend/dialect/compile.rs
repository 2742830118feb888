//! Compiles one pass of a hosted dialect.

use super::{Environment, HostedDialect};
use crate::frontend::diagnostics::DiagnosticSink;
use crate::frontend::parse::{ItemOrder, Parser};
use crate::frontend::preprocess::{self, PreprocessorInput};
use crate::frontend::prune;
use crate::frontend::sema::Checker;
use crate::ir::{FunctionId, Module};
use crate::options::Options;
use crate::project::{PassKind, Project, Sources};
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

pub struct CompiledPass {
    /// Complete only if no diagnostic is an error.
    pub module: Module,
    pub diagnostics: Vec<SourceDiagnostic>,
}

impl HostedDialect {
    /// Compiles the pass in `tab`, after every Common tab.
    pub fn compile_pass(&self, project: &Project, sources: &Sources, tab: usize, options: &Options) -> CompiledPass {
        let is_common_tab = |index: &usize| *index != tab && project.passes[*index].kind == PassKind::Common;
        let tabs: Vec<_> = (0..project.passes.len()).filter(is_common_tab).chain([tab]).collect();
        let macros: Vec<_> = self.macros.iter().copied().chain(options.defines.iter().map(String::as_str)).collect();
        let input = PreprocessorInput { project, sources, tabs: &tabs, dialect: self.dialect, predefined: &macros };

        let environment = (self.create_environment)(project, &project.passes[tab], options);
        let (mut checker, mut environment) = parse_and_check(input, environment);
        if let Some(inferred) = environment.infer_types(&checker) {
            (checker, environment) = parse_and_check(input, inferred);
        }
        environment.build_interface(&mut checker);
        CompiledPass { module: checker.module, diagnostics: checker.report.diagnostics }
    }
}

fn parse_and_check<'r>(
    input: PreprocessorInput<'r>,
    mut environment: Box<dyn Environment>,
) -> (Checker<'r>, Box<dyn Environment>) {
    let tabs: Vec<_> = input.tabs.iter().map(|&tab| input.sources.tabs[tab]).collect();
    let main_tab = tabs[tabs.len() - 1].span();
    let mut module = Module::with_capacity_for_source(tabs.iter().map(|tab| tab.text.len()).sum());
    let mut report = DiagnosticSink::new(&input.sources.tabs);
    let expanded = preprocess::preprocess(input, &mut module.names, &mut report);
    let prelude = environment.select_prelude(&module.names);

    let mut parser = Parser::new(Checker::new(module, report, input.dialect), Some(environment), expanded);
    if !prelude.is_empty() {
        parser.parse_prelude(prelude, ItemOrder::FIRST);
    }
    parser.parse_source();
    let environment = parser.environment.as_ref().filter(|_| !parser.check.report.has_errors());
    match environment.map(|environment| environment.generate_main(&parser.check)) {
        Some(Ok(main)) => parser.parse_prelude(&main, ItemOrder::LAST),
        Some(Err(message)) => {
            let tab_start = Span { end: main_tab.start, ..main_tab };
            parser.check.report.error(DiagnosticCode::MissingEntryPoint, tab_start, message);
        }
        None => {}
    }
    let mut trivia = parser.finish();
    let (mut checker, environment) = (parser.check, parser.environment.expect("the parser keeps its environment"));
    if !checker.report.has_reached_error_limit() {
        checker.check_module();
    }
    if !checker.report.has_errors() {
        checker.module.entry = FunctionId(checker.module.functions.len() as u32 - 1);
        prune::remove_unused_items(&mut checker.module, main_tab, None, &mut trivia);
        checker.module.trivia = trivia.into();
    }
    (checker, environment)
}
