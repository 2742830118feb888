//! Emits the program: its header, the runtime, the shader's declarations and the pass table.

mod channels;
mod exprs;
mod numbers;
mod passes;
mod resources;
mod stages;
mod stmts;

use rustc_hash::FxHashSet;

use super::merge::Program;
use super::plan::{self, Region};
use super::varying::Varying;
use super::{PythonFlavour, bundle};
use crate::backend::emit::{CommentStyle, PrintedCode, SizeSyntax, Writer, format_array_size};
use crate::graph::RenderGraph;
use crate::ir::*;
use crate::project::{Project, Sources};
use crate::source::{SourceDiagnostic, Span};
use crate::transform::NameAllocator;

pub struct PrinterInput<'m> {
    pub project: &'m Project,
    pub graph: &'m RenderGraph,
    pub module: &'m Module,
    pub program: &'m Program,
    pub varying: &'m Varying,
    pub flavour: PythonFlavour,
}

struct Printer<'m> {
    module: &'m Module,
    varying: &'m Varying,
    flavour: PythonFlavour,
    has_stages: bool,
    graph: &'m RenderGraph,
    out: Writer<'m>,
    name_allocator: NameAllocator,
    /// Generated names, as pairs of the preferred name and the allocated name.
    generated_names: Vec<(String, String)>,
    /// For each variable, whether it is ever mutated in place. It must then not alias another value.
    is_mutated_in_place: Vec<bool>,
    /// Operands that must be copied when they are emitted.
    operands_to_copy: FxHashSet<ExprId>,
    /// For each `range` counter, which is a native Python int, an upper bound on its magnitude.
    counter_bounds: Vec<Option<f64>>,
    function: FunctionId,
    call: Option<Region>,
    /// The nesting depths of branch regions, loop regions, all loops and blocks.
    branch_region_depth: usize,
    loop_region_depth: usize,
    loop_depth: usize,
    block_depth: usize,
    /// The number of variables that regions may still list.
    region_budget: usize,
    errors: Vec<SourceDiagnostic>,
}

pub fn print_program(
    input: PrinterInput,
    name_allocator: NameAllocator,
    separate_runtime: bool,
    with_map: bool,
) -> Result<PrintedCode, Vec<SourceDiagnostic>> {
    let PrinterInput { project, graph, module, program, varying, flavour } = input;
    let mut printer = Printer {
        module,
        varying,
        flavour,
        has_stages: program.has_stages(),
        graph,
        out: Writer::new(&module.trivia, CommentStyle::Hash, with_map),
        name_allocator,
        generated_names: Vec::new(),
        is_mutated_in_place: find_vars_mutated_in_place(module),
        operands_to_copy: FxHashSet::default(),
        counter_bounds: vec![None; module.vars.len()],
        function: module.entry,
        call: None,
        branch_region_depth: 0,
        loop_region_depth: 0,
        loop_depth: 0,
        block_depth: 0,
        region_budget: super::size_limits::get_region_budget(module),
        errors: Vec::new(),
    };
    printer.emit_header(project, separate_runtime);
    printer.emit_items(project, program);
    printer.emit_pass_table(program);
    if printer.errors.is_empty() { Ok(printer.out.finish()) } else { Err(printer.errors) }
}

fn find_vars_mutated_in_place(module: &Module) -> Vec<bool> {
    let mut is_mutated = vec![false; module.vars.len()];
    for expr in (0..module.exprs.len() as u32).map(ExprId).filter(|&expr| module[expr].has_any_trait(Traits::EFFECTS)) {
        module.for_each_store_target(expr, |target| {
            if let Some(var) =
                module.find_root_variable(target).filter(|&var| module[target].kind != ExprKind::Var(var))
            {
                is_mutated[var.index()] = true;
            }
        });
    }
    is_mutated
}

/// Formats `text` as a single-line Python string literal.
fn format_string_literal(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            ' '..='~' => quoted.push(character),
            _ if character.is_alphanumeric() => quoted.push(character),
            _ => quoted += &format!("\\U{:08x}", u32::from(character)),
        }
    }
    quoted + "\""
}

impl<'m> Printer<'m> {
    fn emit_header(&mut self, project: &Project, separate_runtime: bool) {
        let (library, packages) = match self.flavour {
            PythonFlavour::Numpy => ("NumPy", "numpy"),
            PythonFlavour::Numba => ("Numba", "numba"),
            PythonFlavour::Torch => ("PyTorch", "numpy torch"),
            PythonFlavour::Plain => ("Python, one pixel at a time", "numpy"),
        };
        let (subject, usage) = match self.has_stages {
            false => (
                "A Shadertoy shader",
                "Run it with -o image.png, or --help for more. Or import it: render(640, 360, time=2.5).",
            ),
            true => ("Shaders", "Import it, and call the functions at its end with the shaders' inputs by name."),
        };
        self.out.write_str(&format!(
            "\"\"\"{subject} in {library}, translated by Shaderglot. Needs: pip install {packages} pillow\n\n{usage}\n\"\"\"\n\n"
        ));
        if let Some(credit) = project.credit.as_ref().filter(|credit| !credit.username.is_empty()) {
            self.out.write_str(&format!(
                "# From {} by {}.\n\n",
                format_string_literal(&project.name),
                format_string_literal(&credit.username)
            ));
        }
        let suppress_warnings = match self.has_top_level_arithmetic() {
            true => "\n_errors = np.seterr(all=\"ignore\")  # until the shader's constants are computed\n",
            false => "",
        };
        if separate_runtime {
            self.out.write_line("from shaderglot_runtime import *");
            self.out.write_str(suppress_warnings);
        } else {
            self.out.write_str("# region Runtime: vectors, built-in functions, textures and the command line\n");
            self.out.write_str(bundle::get_runtime_source(
                self.flavour,
                channels::needs_placeholders(self.graph),
                self.has_stages,
            ));
            self.out.write_str(suppress_warnings);
            self.out.write_str("\n\n");
            self.out.write_line("# endregion");
        }
        self.out.request_blank_line();
    }

    /// Returns whether a top-level initializer could overflow, which would trigger a NumPy warning.
    fn has_top_level_arithmetic(&self) -> bool {
        let module = self.module;
        let computes = |init| {
            module.any_subexpr(init, &mut |it| matches!(module[it].kind, ExprKind::Binary(..) | ExprKind::Builtin(..)))
        };
        module.items.iter().any(|item| matches!(item, Item::Var(var) if module[*var].init.is_some_and(computes)))
    }

    fn emit_items(&mut self, project: &Project, program: &Program) {
        let (module, sources) = (self.module, Sources::new(project));
        let (mut last_tab, mut was_definition) = (None, false);
        for &item in &module.items {
            let span = module.get_item_span(item);
            let is_definition = !matches!(item, Item::Var(_));
            if std::mem::replace(&mut was_definition, is_definition) || is_definition {
                self.out.request_two_blank_lines();
            }
            let main_of = program.passes.iter().find(|pass| item == Item::Function(pass.main));
            let tab = sources.find_tab(span.start).or(main_of.map(|pass| pass.tab));
            if let Some(tab) =
                tab.filter(|&tab| sources.tabs.len() > 1 && last_tab.is_none_or(|last| last < sources.tabs[tab].base))
            {
                last_tab = Some(sources.tabs[tab].base);
                self.out.write_comments_before(sources.tabs[tab].base);
                self.out.request_two_blank_lines();
                self.out.write_line(&format!(
                    "# {:=^60}",
                    format!(" {} ", format_string_literal(project.passes[tab].title()).trim_matches('"'))
                ));
                self.out.request_blank_line();
            }
            let main_end = tab
                .filter(|_| main_of.is_some_and(|pass| pass.stage.is_none()))
                .map(|tab| sources.tabs[tab].span().end);
            if let Some(end) = main_end.filter(|&end| self.out.has_comments_before(end)) {
                self.out.write_comments_before(end);
                self.out.request_two_blank_lines();
            }
            self.out.write_comments_before(span.start);
            match item {
                Item::Var(var) => self.emit_top_level_var(var, program),
                Item::Struct(id) => self.emit_struct(id),
                Item::Function(function) => self.emit_function(function),
                Item::Prototype(..) => {}
            }
        }
        self.out.write_comments_before(u32::MAX);
    }

    fn emit_var_name(&mut self, var: VarId) {
        self.out.write_str(&self.module[self.module[var].name]);
    }

    /// Returns a generated name that no declaration uses. `depth` distinguishes nested uses of the same name.
    fn get_generated_name(&mut self, preferred: &str, depth: usize) -> String {
        let preferred = if depth > 1 { format!("{preferred}_{depth}") } else { preferred.to_owned() };
        if let Some((_, name)) = self.generated_names.iter().find(|entry| entry.0 == preferred) {
            return name.clone();
        }
        let name = self.name_allocator.allocate_name(self.module, &preferred);
        self.generated_names.push((preferred, name.clone()));
        name
    }

    fn format_type(&self, ty: Type) -> String {
        match ty {
            Type::Void => "None".into(),
            Type::FLOAT => "f32".into(),
            Type::INT => "i32".into(),
            Type::UINT => "u32".into(),
            Type::BOOL => "boolean".into(),
            Type::Array(array) => {
                let size = format_array_size(self.module, array, SizeSyntax::Python);
                format!("Array[{}, {size}]", self.format_type(self.module[array].element))
            }
            Type::Scalar(Scalar::Double) => "f64".into(),
            _ if ty.as_combined_sampler().is_some() => "Sampler".into(),
            Type::Texture(texture) if texture.has_any_flag(TextureFlags::STORAGE) => "StorageTexture".into(),
            Type::Texture(_) => "Texture".into(),
            Type::SamplerState { .. } => "SamplerState".into(),
            _ => self.module.format_glsl_type(ty),
        }
    }

    fn emit_top_level_var(&mut self, var: VarId, program: &Program) {
        let Var { span, init, ty, .. } = self.module[var];
        let sampler = program.passes.iter().flat_map(|pass| &pass.samplers).find(|(sampler, _)| *sampler == var);
        self.out.start_line();
        let entered = self.out.begin_mapping(span);
        self.emit_var_name(var);
        self.out.write_str(" = ");
        match (sampler, init) {
            _ if self.emit_resource_slot(var, program) => {}
            (Some((_, channel)), _) => self.out.write_str(&format!("iChannel{channel}")),
            (_, Some(init)) if program.is_invariant[var.index()] => self.emit_constant_value(init),
            (_, Some(init)) => self.emit_assigned_value(var, init),
            (_, None) => self.emit_zero_value(ty),
        }
        self.out.end_mapping(entered);
        self.out.end_line_at(span.end);
    }

    fn emit_struct(&mut self, id: StructId) {
        let Struct { name, ref fields, span, .. } = self.module[id];
        self.out.start_line();
        let entered = self.out.begin_mapping(span);
        self.out.write_str(&format!("class {}(Struct):", &self.module[name]));
        self.out.end_line();
        self.out.indent();
        for field in fields {
            self.out.write_comments_before(field.span.start);
            self.out.start_line();
            self.out.write_str(&format!("{}: {}", &self.module[field.name], self.format_type(field.ty)));
            self.out.end_line_at(field.span.end + u32::from(!field.span.is_none()));
        }
        if fields.is_empty() {
            self.out.write_line("pass");
        }
        self.out.end_mapping(entered);
        self.out.dedent();
    }

    fn get_output_params(&self) -> impl Iterator<Item = VarId> + use<'m> {
        let module = self.module;
        module[self.function].params.iter().copied().filter(move |&param| module.get_direction(param) != Direction::In)
    }

    fn emit_signature(&mut self) {
        let module = self.module;
        let Function { name, ref params, result, .. } = module[self.function];
        self.out.write_str("def ");
        self.out.write_str(&module[name]);
        self.out.open_delimiter('(');
        for (index, &param) in params.iter().filter(|&&param| module.get_direction(param) != Direction::Out).enumerate()
        {
            self.emit_separator(index);
            let entered = self.out.begin_mapping(module[param].span);
            self.out.write_str(&format!("{}: {}", &module[module[param].name], self.format_type(module[param].ty)));
            self.out.end_mapping(entered);
        }
        self.out.close_delimiter(')');
        for param in self.get_output_params() {
            self.out
                .add_note(module[param].span, "Python has no out parameters, so the function returns the new value.");
        }
        let results = Some(result)
            .filter(|&ty| ty != Type::Void)
            .into_iter()
            .chain(self.get_output_params().map(|it| module[it].ty));
        match &results.map(|ty| self.format_type(ty)).collect::<Vec<_>>()[..] {
            [] => self.out.write_str(" -> None:"),
            [only] => self.out.write_str(&format!(" -> {only}:")),
            several => self.out.write_str(&format!(" -> tuple[{}]:", several.join(", "))),
        }
    }

    fn emit_function(&mut self, id: FunctionId) {
        let (module, function) = (self.module, &self.module[id]);
        if self.region_budget == 0 && !self.errors.is_empty() {
            return;
        }
        let plan = plan::plan_function(module, self.varying, id, self.flavour, &mut self.region_budget);
        let plan::FunctionPlan { steps, call, globals, zeroed } = match plan {
            Ok(plan) => plan,
            Err(error) => {
                self.region_budget = 0;
                return self.errors.push(error);
            }
        };
        (self.function, self.call) = (id, call);
        self.out.write_line("@glsl");
        self.out.start_line();
        let entered = self.out.begin_mapping(function.span);
        self.emit_signature();
        self.out.end_line_at(function.body.span.start + u32::from(!function.body.span.is_none()));
        self.out.indent();
        for names in globals.chunks(8) {
            let names: Vec<_> = names.iter().map(|&var| &module[module[var].name]).collect();
            self.out.write_line(&format!("global {}", names.join(", ")));
        }
        for &param in &function.params {
            if self.is_mutated_in_place[param.index()] && module.get_direction(param) != Direction::Out {
                self.out.write_line(&format!("{0} = copy({0})", &module[module[param].name]));
            }
        }
        for param in zeroed {
            self.out.start_line();
            self.emit_var_name(param);
            self.out.write_str(" = ");
            self.emit_zero_value(module[param].ty);
            self.out.end_line();
        }
        if let Some(kept) = self.call.as_ref().map(|call| call.restored.clone()) {
            let header = Span { end: function.body.span.start, ..function.span };
            self.out.add_note(
                header,
                "Pixels reach different `return` statements in this function, so a `Call` merges their results.",
            );
            let name = self.get_generated_name("call", 0);
            self.emit_region_line(&format!("{name} = Call"), &[], &kept);
        }
        self.emit_steps(&steps);
        let has_returned = matches!(steps.last(), Some(plan::Step::Statement(Stmt { kind: StmtKind::Return(_), .. })));
        let returns_nothing = function.result == Type::Void && self.get_output_params().next().is_none();
        let needs_no_return = self.call.is_none() && (returns_nothing || function.body.always_terminates());
        self.out.write_comments_before(function.body.span.end);
        if !has_returned && !needs_no_return {
            self.emit_return(None, Span::NONE, true);
        } else if steps.is_empty() {
            self.out.write_line("pass");
        }
        self.out.end_mapping(entered);
        self.out.dedent();
    }
}
