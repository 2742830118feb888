//! Finds the entry functions of a file, with their stages, inputs and outputs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{EffectShader, QualifierOwner};
use super::interface_variables::{self, InterfaceLeaf, UNASSIGNED};
use super::{EntryPoint, TranslationUnit};
use crate::frontend::diagnostics::format_suggestion;
use crate::frontend::parse::QualifierFlags;
use crate::ir::*;
use crate::source::{DiagnosticCode, Language, SourceDiagnostic, Span, Stage};

/// Whether every use of the point size output `size` assigns 1.0, which is WebGPU's fixed point size.
fn is_always_one(module: &Module, size: &InterfaceLeaf) -> bool {
    let (exprs, is_size) =
        (module.collect_used_exprs(), |expr: ExprId| size.root.map(ExprKind::Var) == Some(module[expr].kind));
    let sets_one = |expr: &&ExprId| matches!(module[**expr].kind, ExprKind::Assign(None, target, value) if is_size(target) && module.evaluate(value).is_some_and(|components| components[0].as_f64() == 1.0));
    size.variable.semantic.is_none()
        && exprs.iter().filter(sets_one).count() == exprs.iter().filter(|&&expr| is_size(expr)).count()
}

impl TranslationUnit {
    fn find_functions_by_name(&self, name: &str) -> impl Iterator<Item = FunctionId> {
        self.module
            .collect_defined_functions()
            .into_iter()
            .filter(move |&function| &self.module[self.module[function].name] == name)
    }

    /// Infers the stage of the HLSL `function` from its attributes and semantics.
    fn infer_stage(&self, function: FunctionId) -> Option<Stage> {
        let qualifiers = self.declared.get_qualifiers(QualifierOwner::Result(function));
        let [inputs, outputs] = [false, true].map(|are_outputs| {
            interface_variables::flatten_signature(&self.module, &self.declared, function, are_outputs).ok()
        });
        let (inputs, outputs) = (inputs?, outputs?);
        let has_semantic = |leaves: &[InterfaceLeaf], prefixes: &[&str]| {
            leaves.iter().any(|leaf| prefixes.iter().any(|prefix| leaf.key.starts_with(prefix)))
        };
        match () {
            () if qualifiers.stage.is_some() => qualifiers.stage,
            () if qualifiers.workgroup_size[0].is_some() => Some(Stage::Compute),
            () if inputs.iter().chain(&outputs).any(|leaf| leaf.variable.semantic.is_none()) => None,
            () if inputs.iter().map(|leaf| &leaf.key).collect::<FxHashSet<_>>().len() < inputs.len() => None,
            () if has_semantic(&outputs, &["SV_POSITION", "POSITION"]) => Some(Stage::Vertex),
            () if has_semantic(&outputs, &["SV_TARGET", "COLOR", "SV_DEPTH", "DEPTH"]) => Some(Stage::Fragment),
            () if !outputs.is_empty() => Some(Stage::Vertex),
            () => (!inputs.is_empty()).then_some(Stage::Fragment),
        }
    }

    fn find_uncalled_functions(&self) -> Vec<FunctionId> {
        let called: FxHashSet<_> =
            self.module.functions.iter().flat_map(|function| &function.effects.callees).collect();
        self.module.collect_defined_functions().into_iter().filter(|function| !called.contains(function)).collect()
    }

    /// Turns the `uniform` parameters of HLSL entry functions into default-block uniforms, which are shared by name.
    pub(super) fn lift_uniform_parameters(&mut self) {
        let mut lifted = FxHashMap::default();
        for function in self.find_uncalled_functions() {
            let original_params = self.module[function].params.clone();
            let (uniforms, rest): (Vec<_>, Vec<_>) = original_params.iter().partition(|&&param| {
                self.declared.get_qualifiers(QualifierOwner::Var(param)).has(QualifierFlags::UNIFORM)
                    && self.module[param].ty.scalar().is_some()
            });
            self.module[function].params = rest;
            if uniforms.is_empty() || self.infer_stage(function).is_none() {
                self.module[function].params = original_params;
                continue;
            }
            let module = &mut self.module;
            for (index, param) in uniforms.into_iter().enumerate() {
                let Var { name, ty, .. } = module[param];
                let global = *lifted
                    .entry((name, ty))
                    .or_insert_with(|| super::default_uniform_block::add_uniform(module, name, ty));
                let value = module.build_var_ref(global, Span::NONE);
                module[param].storage = Storage::Local;
                module[function].body.stmts.insert(index, Stmt::new(StmtKind::Declare(param, Some(value)), Span::NONE));
            }
        }
    }

    fn find_hlsl_entry_points(&self, entry_name: Option<&str>) -> Result<Vec<EffectShader>, SourceDiagnostic> {
        let shader = |function, stage| EffectShader { function, stage, workgroup_size: [None; 3], vertex_index: None };
        let by_name = |name: &str, stage: Option<Stage>, span: Span| {
            let Some(function) = self.find_functions_by_name(name).last() else {
                let candidates = self.module.functions.iter().map(|function| &self.module[function.name]);
                return Err(SourceDiagnostic::error(
                    DiagnosticCode::MissingEntryPoint,
                    span,
                    format!("Undeclared function `{name}`.{}", format_suggestion(name, candidates)),
                ));
            };
            Ok(shader(function, stage.or(self.infer_stage(function)).unwrap_or(Stage::Fragment)))
        };
        if let Some(name) = entry_name {
            return Ok(vec![by_name(name, self.dialect.stage, self.start_span)?]);
        }
        let stages = [("kernel", Stage::Compute), ("vertex", Stage::Vertex), ("fragment", Stage::Fragment)];
        let from_pragmas = self.pragmas.iter().filter_map(|pragma| {
            let (_, stage) = stages.into_iter().find(|(word, _)| *word == pragma.identifiers[0])?;
            Some(by_name(pragma.identifiers.get(1)?, Some(stage), pragma.location.site))
        });
        let mut shaders = from_pragmas.collect::<Result<Vec<_>, _>>()?;
        if shaders.is_empty() {
            let uncalled = self.find_uncalled_functions().into_iter();
            shaders = uncalled.filter_map(|function| Some(shader(function, self.infer_stage(function)?))).collect();
            // A function in an included file may take a struct with semantics without being an entry point.
            let is_in_main_file =
                |shader: &EffectShader| self.tab_span.contains(self.module[shader.function].span.start);
            let is_main = |shader: &EffectShader| &self.module[self.module[shader.function].name] == "main";
            let best_filter = [&is_main as &dyn Fn(&EffectShader) -> bool, &is_in_main_file]
                .into_iter()
                .find(|predicate| shaders.iter().any(predicate));
            shaders.retain(|shader| is_in_main_file(shader) || best_filter.is_none_or(|predicate| predicate(shader)));
        }
        shaders.retain(|shader| self.dialect.stage.is_none_or(|stage| stage == shader.stage));
        // Without semantics or an attribute, only the name `main` identifies the entry function.
        if shaders.is_empty() && self.declared.unsupported_stages.is_empty() {
            let message =
                "No entry point was found. Add semantics or `[numthreads]` to a function, or select one by name.";
            shaders.push(
                by_name("main", self.dialect.stage, self.start_span).map_err(|_| {
                    SourceDiagnostic::error(DiagnosticCode::MissingEntryPoint, self.start_span, message)
                })?,
            );
        }
        Ok(shaders)
    }

    pub fn find_entry_points(&self, entry_name: Option<&str>) -> Result<Vec<EffectShader>, SourceDiagnostic> {
        match self.dialect.language {
            Language::Reshade if entry_name.is_none() && !self.declared.effect_shaders.is_empty() => {
                Ok(self.declared.effect_shaders.clone())
            }
            Language::Reshade | Language::Hlsl => self.find_hlsl_entry_points(entry_name),
            _ => {
                let has_main_signature = |&function: &FunctionId| {
                    self.module[function].params.is_empty() && self.module[function].result == Type::Void
                };
                let function = self.find_functions_by_name("main").find(has_main_signature);
                let function = function.ok_or_else(|| {
                    SourceDiagnostic::error(
                        DiagnosticCode::MissingEntryPoint,
                        self.start_span,
                        "Missing entry point `void main()`.",
                    )
                })?;
                let (stage, size) =
                    (self.dialect.stage.unwrap_or(Stage::Fragment), self.declared.stage_qualifiers.workgroup_size);
                Ok(vec![EffectShader { function, stage, workgroup_size: size, vertex_index: None }])
            }
        }
    }

    pub fn build_entry_point(&mut self, unit: usize, shader: EffectShader) -> Result<EntryPoint, SourceDiagnostic> {
        let EffectShader { function, stage, workgroup_size: size, .. } = shader;
        let mut sides = [Vec::new(), Vec::new()];
        for (leaves, are_outputs) in sides.iter_mut().zip([false, true]) {
            if self.dialect.rules().has_signature_interface {
                *leaves = interface_variables::flatten_signature(&self.module, &self.declared, function, are_outputs)?;
                interface_variables::resolve_semantics(
                    &mut self.module,
                    leaves,
                    self.dialect.language,
                    stage,
                    are_outputs,
                )?;
            }
            if stage == Stage::Fragment || !self.dialect.rules().has_signature_interface {
                leaves.extend(interface_variables::flatten_variables(&mut self.module, &self.declared, are_outputs)?);
            }
        }
        let [inputs, mut outputs] = sides;
        if let Some(size) = outputs.iter().position(|leaf| {
            leaf.variable.role == InterfaceBinding::Builtin(BuiltinValue::PointSize)
                && is_always_one(&self.module, leaf)
        }) {
            outputs[size].is_active = false;
        }
        let is_color = |leaf: &&mut InterfaceLeaf| {
            stage == Stage::Fragment && !matches!(leaf.variable.role, InterfaceBinding::Builtin(_))
        };
        let has_multiple_outputs =
            outputs.iter().filter(|leaf| leaf.variable.role == UNASSIGNED).any(|leaf| leaf.root != outputs[0].root);
        for leaf in outputs.iter_mut().filter(is_color) {
            if has_multiple_outputs
                && leaf.variable.role == UNASSIGNED
                && self.dialect.is_strict()
                && self.declared.varyings.iter().filter(|it| it.is_output && it.builtin.is_none()).count() > 1
            {
                return Err(SourceDiagnostic::error(
                    DiagnosticCode::InvalidInterface,
                    leaf.variable.span,
                    "A fragment shader with several outputs needs `layout(location = …)` on each.",
                ));
            }
            // WebGPU rejects an output with fewer components than the render target, but allows more.
            leaf.variable.ty =
                Type::Vector(leaf.ty.scalar().filter(|&scalar| scalar != Scalar::Bool).unwrap_or(Scalar::Float), 4);
        }
        let declared = self.declared.get_qualifiers(QualifierOwner::Result(function)).workgroup_size;
        let size = [0, 1, 2].map(|axis| size[axis].or(declared[axis]).unwrap_or(1).max(1));
        Ok(EntryPoint { unit_index: unit, function, stage, workgroup_size: size, vertex_index: None, inputs, outputs })
    }
}
