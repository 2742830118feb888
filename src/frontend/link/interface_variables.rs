//! Flattens a stage's inputs and outputs into scalars and vectors, and assigns each its role.

use super::access_paths::{format_path_step, get_constant_path};
use super::declarations::{DeclarationInfo, QualifierOwner};
use crate::frontend::parse::{QualifierFlags, Qualifiers};
use crate::ir::*;
use crate::source::{DiagnosticCode, Language, SourceDiagnostic, Span, Stage, limits};

/// The role of a variable whose location linking has not assigned yet.
pub const UNASSIGNED: InterfaceBinding = InterfaceBinding::Location(u32::MAX);

#[derive(Clone)]
pub struct InterfaceLeaf {
    /// A variable or a parameter, or `None` for the entry function's result.
    pub root: Option<VarId>,
    pub path: Vec<u32>,
    /// If set, the leaf is this column of the column-major matrix at `path`.
    pub column_index: Option<u32>,
    /// The type in the source, which may differ from `variable.ty`.
    pub ty: Type,
    /// The name or semantic by which it is matched with the other stage.
    pub key: String,
    /// False for an input that no stage writes, which reads as zero.
    pub is_active: bool,
    pub variable: InterfaceVariable,
}

pub struct Flattener<'a> {
    module: &'a Module,
    declared: &'a DeclarationInfo,
    leaves: Vec<InterfaceLeaf>,
    /// The location and semantic of the next leaf. Both increment across arrays, matrices and structs.
    location: Option<u32>,
    semantic: Option<(String, u32)>,
}

fn split_semantic(text: &str) -> (String, u32) {
    let name = text.trim_end_matches(|next: char| next.is_ascii_digit());
    (name.to_uppercase(), text[name.len()..].parse::<u16>().map_or(0, u32::from))
}

impl<'a> Flattener<'a> {
    fn new(module: &'a Module, declared: &'a DeclarationInfo) -> Self {
        Self { module, declared, leaves: Vec::new(), location: None, semantic: None }
    }

    fn add_root(
        &mut self,
        root: Option<VarId>,
        ty: Type,
        name: String,
        key: String,
        qualifiers: Qualifiers,
        span: Span,
    ) -> Result<(), SourceDiagnostic> {
        let variable = InterfaceVariable {
            name,
            ty,
            role: UNASSIGNED,
            span,
            ..InterfaceVariable::from_builtin(BuiltinValue::Position)
        };
        (self.location, self.semantic) = (None, None);
        self.flatten(
            InterfaceLeaf { root, path: Vec::new(), column_index: None, ty, key, is_active: true, variable },
            qualifiers,
        )
    }

    fn flatten(&mut self, mut leaf: InterfaceLeaf, qualifiers: Qualifiers) -> Result<(), SourceDiagnostic> {
        if self.leaves.len() >= limits::PORTS || self.module.get_base_type(leaf.ty).is_handle() {
            return Err(SourceDiagnostic::error(
                DiagnosticCode::InvalidInterface,
                leaf.variable.span,
                format!("Stage inputs and outputs must be numeric, and fit in {} vectors.", limits::PORTS),
            ));
        }
        self.location = qualifiers.location.or(self.location);
        let declares_semantic = self.semantic.is_none() && qualifiers.semantic.is_some();
        if declares_semantic {
            self.semantic = qualifiers.semantic.map(|semantic| split_semantic(&self.module[semantic]));
        }
        if leaf.ty.is_scalar_or_vector() {
            let variable = &mut leaf.variable;
            variable.role = if qualifiers.index == Some(1) {
                InterfaceBinding::SecondColor
            } else {
                self.location.map_or(UNASSIGNED, InterfaceBinding::Location)
            };
            variable.semantic = self.semantic.as_ref().map(|(name, index)| format!("{name}{index}"));
            variable.interpolation =
                if leaf.ty.is_float() { qualifiers.interpolation.unwrap_or_default() } else { Interpolation::Flat };
            variable.sampling =
                qualifiers.sampling.filter(|_| variable.interpolation != Interpolation::Flat).unwrap_or_default();
            (variable.ty, variable.is_invariant) = (leaf.ty, qualifiers.has(QualifierFlags::INVARIANT));
            leaf.key = variable.semantic.clone().unwrap_or(leaf.key);
            self.location
                .iter_mut()
                .chain(self.semantic.as_mut().map(|(_, index)| index))
                .for_each(|number| *number += 1);
            self.leaves.push(leaf);
        } else if let Some(shape) = self.module.get_matrix_shape(leaf.ty)
            && self.semantic.is_some()
            && self.location.is_none()
            && qualifiers.field.is_row_major != Some(false)
        {
            // Direct3D gives each column of a column-major matrix a semantic index. Vulkan gives each row a location.
            for column_index in 0..shape.column_count.into() {
                let ty = shape.transpose().row_type();
                let mut column = InterfaceLeaf { ty, column_index: Some(column_index), ..leaf.clone() };
                column.variable.name += &format!("[{column_index}]");
                self.flatten(column, Qualifiers::default().inherit_from(&qualifiers))?;
            }
        } else {
            for (step, ty) in self.module.get_member_types(leaf.ty).into_iter().enumerate() {
                let (mut member, text) =
                    (InterfaceLeaf { ty, ..leaf.clone() }, format_path_step(self.module, leaf.ty, step));
                member.path.push(step as u32);
                member.key += &text;
                member.variable.name = (member.variable.name + &text).trim_start_matches('.').to_owned();
                let mut member_qualifiers = Qualifiers { index: qualifiers.index, ..Qualifiers::default() };
                if let Type::Struct(id) = leaf.ty {
                    (member_qualifiers, member.variable.span) = (
                        self.declared.get_qualifiers(QualifierOwner::Field(id, step as u32)),
                        self.module[id].fields[step].span,
                    );
                }
                self.flatten(member, member_qualifiers.inherit_from(&qualifiers))?;
            }
        }
        if declares_semantic {
            self.semantic = None;
        }
        Ok(())
    }
}

/// Returns the constant indices at which the array `var` is accessed, or `None` if it is used in any other way.
fn find_accessed_elements(module: &Module, var: VarId) -> Option<Vec<u32>> {
    let exprs = module.collect_used_exprs();
    let as_element = |&expr: &ExprId| {
        get_constant_path(module, expr).filter(|(root, path)| *root == var && path.len() == 1).map(|(_, path)| path[0])
    };
    let elements: Vec<_> =
        exprs.iter().filter(|&&expr| matches!(module[expr].kind, ExprKind::Index(..))).filter_map(as_element).collect();
    (elements.len() == exprs.iter().filter(|&&expr| module[expr].kind == ExprKind::Var(var)).count())
        .then_some(elements)
}

/// Flattens GLSL's input or output variables.
pub fn flatten_variables(
    module: &mut Module,
    declared: &DeclarationInfo,
    are_outputs: bool,
) -> Result<Vec<InterfaceLeaf>, SourceDiagnostic> {
    let mut leaves = Vec::new();
    for varying in declared.varyings.iter().filter(|varying| varying.is_output == are_outputs) {
        let (var, mut qualifiers) = (varying.var, declared.get_qualifiers(QualifierOwner::Var(varying.var)));
        let (variable_name, block) = (module[module[var].name].to_owned(), declared.blocks.get(&var));
        let span = declared.first_uses.get(&var).copied().unwrap_or(module[var].span);
        let accessed = (module[var].span.is_none() && module[var].ty.width() == 0)
            .then(|| find_accessed_elements(module, var))
            .flatten();
        let is_clip = varying.builtin == Some(BuiltinValue::ClipDistances);
        if let (Some(last), true) = (accessed.iter().flatten().max(), is_clip) {
            module[var].ty = module.intern_array_type(Type::FLOAT, last + 1);
        }
        qualifiers.location =
            qualifiers.location.or((module[var].span.is_none() && varying.builtin.is_none()).then_some(0));
        let name = if block.is_some_and(|block| block.is_anonymous) { String::new() } else { variable_name };
        let mut flattener = Flattener::new(module, declared);
        flattener.add_root(
            Some(var),
            if is_clip { Type::FLOAT } else { module[var].ty },
            name,
            declared.get_source_name(module, var),
            qualifiers,
            span,
        )?;
        for mut leaf in flattener.leaves {
            match varying.builtin {
                Some(system) if is_clip => {
                    (leaf.ty, leaf.variable.ty, leaf.variable.role) =
                        (module[var].ty, module[var].ty, InterfaceBinding::Builtin(system))
                }
                Some(system) => {
                    (leaf.variable.ty, leaf.variable.role) = (system.ty(), InterfaceBinding::Builtin(system))
                }
                None if accessed.as_ref().is_some_and(|accessed| !accessed.contains(&leaf.path[0])) => continue,
                None => {}
            }
            leaves.push(leaf);
        }
    }
    Ok(leaves)
}

/// Flattens the inputs or outputs of the HLSL `function`. Each leaf has its semantic, but no role yet.
pub fn flatten_signature(
    module: &Module,
    declared: &DeclarationInfo,
    function: FunctionId,
    are_outputs: bool,
) -> Result<Vec<InterfaceLeaf>, SourceDiagnostic> {
    let mut flattener = Flattener::new(module, declared);
    let Function { result, span, ref params, ref body, .. } = module[function];
    if are_outputs && result != Type::Void {
        let name = if result.is_scalar_or_vector() { "result" } else { "" };
        flattener.add_root(
            None,
            result,
            name.into(),
            String::new(),
            declared.get_qualifiers(QualifierOwner::Result(function)),
            Span { end: body.span.start, ..span },
        )?;
    }
    for &param in params
        .iter()
        .filter(|&&param| module.get_direction(param) != if are_outputs { Direction::In } else { Direction::Out })
    {
        let Var { name, ty, span, .. } = module[param];
        let name = if matches!(ty, Type::Struct(_)) { "" } else { &module[name] };
        flattener.add_root(
            Some(param),
            ty,
            name.into(),
            String::new(),
            declared.get_qualifiers(QualifierOwner::Var(param)),
            span,
        )?;
    }
    Ok(flattener.leaves)
}

/// Assigns to each of HLSL's `leaves` the role that its semantic has in `stage`.
pub fn resolve_semantics(
    module: &mut Module,
    leaves: &mut [InterfaceLeaf],
    language: Language,
    stage: Stage,
    are_outputs: bool,
) -> Result<(), SourceDiagnostic> {
    let has_position = leaves.iter().any(|leaf| leaf.key == "SV_POSITION0");
    for InterfaceLeaf { variable, key, is_active, .. } in leaves {
        let Some((name, index)) = variable.semantic.as_deref().map(split_semantic) else {
            return Err(SourceDiagnostic::error(
                DiagnosticCode::InvalidInterface,
                variable.span,
                format!("`{}` needs a semantic, such as `: TEXCOORD0`.", variable.name),
            ));
        };
        let is_attribute = stage == Stage::Vertex && !are_outputs;
        let is_legacy_position = *key == "POSITION0"
            && !has_position
            && variable.ty == Type::VEC4
            && (are_outputs || language == Language::Reshade);
        let system = match name.as_str() {
            "SV_POSITION" | "POSITION" | "PSIZE" if is_attribute => None,
            "SV_TARGET" | "COLOR" if stage == Stage::Fragment && are_outputs => {
                variable.role =
                    if variable.role == UNASSIGNED { InterfaceBinding::Location(index) } else { variable.role };
                continue;
            }
            "VPOS" => Some(BuiltinValue::Position),
            "POSITION" if is_legacy_position => Some(BuiltinValue::Position),
            "VFACE" => Some(BuiltinValue::FrontFacing),
            "DEPTH" | "SV_DEPTHLESSEQUAL" | "SV_DEPTHGREATEREQUAL" if stage == Stage::Fragment && are_outputs => {
                Some(BuiltinValue::Depth)
            }
            _ => BuiltinValue::ALL.iter().copied().find(|system| system.hlsl().eq_ignore_ascii_case(&name)),
        };
        let is_supported = system
            .map_or(stage != Stage::Compute && !(are_outputs && stage == Stage::Fragment), |system| {
                system.is_available(stage, are_outputs)
            });
        match system {
            // The fragment stage cannot read these, but it often shares its input struct with the vertex output.
            Some(BuiltinValue::ClipDistances | BuiltinValue::PointSize) if stage == Stage::Fragment && !are_outputs => {
                *is_active = false
            }
            _ if !is_supported
                || (system.is_none() && name.starts_with("SV_") && !is_attribute)
                || (system.is_some() && index > 0) =>
            {
                let side = if are_outputs { "output" } else { "input" };
                return Err(SourceDiagnostic::error(
                    DiagnosticCode::UnsupportedFeature,
                    variable.span,
                    format!("WebGPU has no `{}` as a {} shader's {side}.", key.trim_end_matches('0'), stage.name()),
                ));
            }
            Some(system @ BuiltinValue::ClipDistances) => {
                (variable.role, variable.ty) = (
                    InterfaceBinding::Builtin(system),
                    module.intern_array_type(Type::FLOAT, variable.ty.width().into()),
                )
            }
            Some(system) => (variable.role, variable.ty) = (InterfaceBinding::Builtin(system), system.ty()),
            None if variable.ty.scalar() == Some(Scalar::Bool) => variable.ty = variable.ty.with_scalar(Scalar::Uint),
            None => {}
        }
    }
    Ok(())
}
