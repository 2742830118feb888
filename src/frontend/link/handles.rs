//! Splits each texture and each sampler into a separate variable or parameter, as WGSL requires.
//!
//! ```text
//! uniform sampler2D t[2];        texture2D t_0; sampler t_0_sampler; texture2D t_1; sampler t_1_sampler;
//! texture(t[i], uv)              i == 0 ? texture(t_0, t_0_sampler, uv) : texture(t_1, t_1_sampler, uv)
//! ```

use rustc_hash::FxHashMap;

use super::access_paths::{format_path_step, get_constant_path, path_to_identifier};
use super::declarations::{DeclarationInfo, Origin};
use crate::frontend::sema::{Checker, Exprs};
use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span, limits};

struct SplitMember {
    path: Vec<u32>,
    var: VarId,
    sampler: Option<VarId>,
}

struct HandleSplitter<'a, 'r> {
    check: &'a mut Checker<'r>,
    declared: &'a mut DeclarationInfo,
    members: FxHashMap<VarId, Vec<SplitMember>>,
}

pub fn split_handles(check: &mut Checker, declared: &mut DeclarationInfo) -> Result<(), SourceDiagnostic> {
    let mut splitter = HandleSplitter { check, declared, members: FxHashMap::default() };
    for item in std::mem::take(&mut splitter.check.module.items) {
        match item {
            Item::Var(var) => {
                let vars = splitter.split_variable(var)?;
                splitter.check.module.items.extend(vars.into_iter().map(Item::Var));
                continue;
            }
            Item::Struct(id) if splitter.check.contains_handles(Type::Struct(id)) => continue,
            Item::Function(function) => {
                let params = splitter.check.module[function]
                    .params
                    .clone()
                    .into_iter()
                    .map(|param| splitter.split_variable(param));
                splitter.check.module[function].params = params.collect::<Result<Vec<_>, _>>()?.concat();
            }
            _ => {}
        }
        splitter.check.module.items.push(item);
    }
    for expr in splitter.check.module.collect_used_exprs() {
        splitter.rewrite_expr(expr)?;
    }
    let module = &splitter.check.module;
    let is_remaining_use =
        |expr: &ExprId| matches!(module[*expr].kind, ExprKind::Var(var) if splitter.members.contains_key(&var));
    module
        .collect_used_exprs()
        .into_iter()
        .find(is_remaining_use)
        .map_or(Ok(()), |expr| Err(create_misuse_error(module[expr].span)))
}

fn create_misuse_error(span: Span) -> SourceDiagnostic {
    SourceDiagnostic::error(
        DiagnosticCode::InvalidOperand,
        span,
        "A texture or sampler can be used only as a function argument.",
    )
}

impl HandleSplitter<'_, '_> {
    fn is_compound(&self, ty: Type) -> bool {
        match ty {
            Type::Texture(texture) => texture.has_any_flag(TextureFlags::COMBINED),
            _ => self.check.contains_handles(ty) && !ty.is_handle(),
        }
    }

    /// Returns the variables that replace `source_var`.
    fn split_variable(&mut self, source_var: VarId) -> Result<Vec<VarId>, SourceDiagnostic> {
        let Var { name, ty, storage, span, .. } = self.check.module[source_var];
        if !self.is_compound(ty) {
            return Ok(vec![source_var]);
        }
        let (mut members, mut texture_index) = (Vec::new(), 0);
        let mut worklist = vec![(ty, Vec::new(), self.check.module[name].to_owned())];
        while let Some((ty, path, source_name)) = worklist.pop() {
            if members.len() + worklist.len() > limits::HANDLES {
                return Err(SourceDiagnostic::error(
                    DiagnosticCode::TargetLimitExceeded,
                    span,
                    format!("This holds more than {} textures, which WebGPU cannot bind.", limits::HANDLES),
                ));
            }
            let is_aggregate = self.is_compound(ty) && !ty.is_handle();
            let module = &mut self.check.module;
            if is_aggregate {
                module.add_note(
                    span,
                    "WGSL does not allow textures in arrays or structs, so each becomes a separate variable.",
                );
                let inner = |(step, member): (usize, Type)| {
                    (
                        member,
                        [&path[..], &[step as u32]].concat(),
                        source_name.clone() + &format_path_step(module, ty, step),
                    )
                };
                worklist.extend(module.get_member_types(ty).into_iter().enumerate().rev().map(inner));
                continue;
            }
            let mut add = |ty: Type, is_sampler_half: bool| {
                let name = module
                    .intern_symbol(&(path_to_identifier(&source_name) + if is_sampler_half { "_sampler" } else { "" }));
                let is_plain_uniform = !ty.is_handle() && storage == Storage::Resource(ResourceSpace::Handle);
                let var = module.add_var(name, ty, if is_plain_uniform { Storage::Uniform } else { storage }, span);
                self.declared
                    .origins
                    .insert(var, Origin { source_var, name: source_name.clone(), texture_index, is_sampler_half });
                var
            };
            members.push(match ty {
                Type::Texture(texture) if texture.has_any_flag(TextureFlags::COMBINED) => {
                    let var =
                        add(Type::Texture(Texture { flags: texture.flags - TextureFlags::COMBINED, ..texture }), false);
                    let sampler = add(Type::SamplerState { compares: texture.has_any_flag(TextureFlags::DEPTH) }, true);
                    module.add_note(span, "The target declares textures and samplers separately.");
                    SplitMember { path, var, sampler: Some(sampler) }
                }
                _ => SplitMember { path, var: add(ty, false), sampler: None },
            });
            texture_index += u32::from(ty.is_handle());
        }
        let vars = members.iter().flat_map(|member| [Some(member.var), member.sampler]).flatten().collect();
        self.members.insert(source_var, members);
        Ok(vars)
    }

    /// Whether `expr` is a split variable, or an access path into one that ends at or before a new variable.
    fn is_split(&self, expr: ExprId) -> bool {
        match self.check.module[expr].kind {
            ExprKind::Field(base, _) | ExprKind::Index(base, _) => self.is_compound(self.check.type_of(base)),
            _ => self.is_compound(self.check.type_of(expr)),
        }
    }

    fn rewrite_expr(&mut self, expr: ExprId) -> Result<(), SourceDiagnostic> {
        let Expr { kind, ty, .. } = self.check.module[expr];
        let operands: Exprs = match kind {
            ExprKind::Call(_, args) | ExprKind::Builtin(_, args) => self.check.module.copy_args(args),
            _ if self.is_split(expr) && !self.check.contains_handles(ty) => Exprs::from([expr]),
            _ => return Ok(()),
        };
        if let Some((index, length)) = operands.iter().find_map(|&operand| self.find_dynamic_index(operand)) {
            return self.lower_dynamic_index(expr, index, length);
        } else if !operands.iter().any(|&operand| self.is_split(operand)) {
            return Ok(());
        }
        let takes_sampler = match kind {
            ExprKind::Builtin(builtin, _) => {
                builtin.uses_sampler() && !matches!(self.check.type_of(operands[1]), Type::SamplerState { .. })
            }
            _ => true,
        };
        let mut expanded = Exprs::new();
        operands.iter().try_for_each(|&operand| self.expand_operand(operand, takes_sampler, &mut expanded))?;
        let module = &mut self.check.module;
        let kind =
            if operands[..] == [expr] { module[expanded[0]].kind } else { module.with_operands(kind, &expanded) };
        module.set_expr_kind(expr, kind);
        Ok(())
    }

    fn expand_operand(&mut self, operand: ExprId, with_sampler: bool, out: &mut Exprs) -> Result<(), SourceDiagnostic> {
        let Expr { kind, span, .. } = self.check.module[operand];
        match kind {
            _ if !self.is_split(operand) => out.push(operand),
            ExprKind::Construct(pair) if self.check.type_of(operand).is_handle() => {
                self.check
                    .module
                    .copy_args(pair)
                    .into_iter()
                    .try_for_each(|half| self.expand_operand(half, false, out))?;
            }
            _ => {
                let (source_var, path) =
                    get_constant_path(&self.check.module, operand).ok_or_else(|| create_misuse_error(span))?;
                for member in self
                    .members
                    .get(&source_var)
                    .ok_or_else(|| create_misuse_error(span))?
                    .iter()
                    .filter(|member| member.path.starts_with(&path))
                {
                    let vars = [Some(member.var), member.sampler.filter(|_| with_sampler)];
                    out.extend(vars.into_iter().flatten().map(|var| self.check.module.build_var_ref(var, span)));
                }
            }
        }
        Ok(())
    }

    /// Returns the first non-constant index in `operand` that selects among split variables, and the array's length.
    fn find_dynamic_index(&self, operand: ExprId) -> Option<(ExprId, u32)> {
        let module = &self.check.module;
        match module[operand].kind {
            _ if !self.is_split(operand) => None,
            ExprKind::Index(base, index) if !module[index].is_constant() => {
                Some((index, module.get_indexable_shape(module[base].ty)?.length))
            }
            ExprKind::Index(base, _) | ExprKind::Field(base, _) => self.find_dynamic_index(base),
            ExprKind::Construct(pair) => module[pair].iter().find_map(|&half| self.find_dynamic_index(half)),
            _ => None,
        }
    }

    /// Replaces `expr` with a `?:` chain that has one copy of it for each of the `length` values of `index`.
    fn lower_dynamic_index(&mut self, expr: ExprId, index: ExprId, length: u32) -> Result<(), SourceDiagnostic> {
        let module = &mut self.check.module;
        let (Expr { ty, span, .. }, original_index) = (module[expr], module.duplicate_expr(index));
        if module[index].has_any_trait(Traits::EFFECTS) {
            return Err(SourceDiagnostic::error(
                DiagnosticCode::UnsupportedFeature,
                module[index].span,
                "The index of a texture array cannot have side effects. Assign it to a variable first.",
            ));
        }
        module.add_note(span, "WGSL has no texture arrays, so the index selects a branch.");
        module.max_expression_depth += length;
        let (scalar, mut chain) = (module[index].ty.scalar().unwrap_or(Scalar::Int), None);
        for value in (0..length).rev().map(|value| Value::Uint(value).convert(scalar)) {
            let module = &mut self.check.module;
            limit_checks::check_growth(module, span)?;
            module.set_expr_kind(index, ExprKind::Literal(value, None));
            let arm = module.duplicate_expr(expr);
            self.rewrite_expr(arm)?;
            let module = &mut self.check.module;
            chain = Some(chain.map_or(arm, |otherwise| {
                let (index_copy, case_value) =
                    (module.duplicate_expr(original_index), module.build_literal(value, span));
                let condition = module.build_binary(BinaryOp::Eq, index_copy, case_value, Type::BOOL);
                module.add_expr(ExprKind::Ternary(condition, arm, otherwise), ty, span)
            }));
        }
        chain.into_iter().for_each(|chain| self.check.module.replace_expr(expr, chain));
        Ok(())
    }
}
