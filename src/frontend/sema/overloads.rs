//! Overload resolution, and calls that need implicit conversions.

use super::Checker;
use super::convert::{Exprs, find_common_scalar, find_common_shape, replace_scalar_type};
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::Span;

impl Checker<'_> {
    /// Returns the conversion cost and id of the overload that best matches `args`.
    pub fn find_best_overload(&self, overloads: &[FunctionId], args: &[ExprId]) -> Option<(u32, FunctionId)> {
        let cost = |function: FunctionId| -> Option<u32> {
            let params = &self.module[function].params;
            let has_default = |index| self.default_arguments.contains_key(&(function, index));
            (args.len() <= params.len() && (args.len()..params.len()).all(has_default)).then_some(())?;
            let get_argument_cost = |(&param, &arg): (&VarId, &ExprId)| {
                let (arg_type, param_type) = (self.type_of(arg), self.module[param].ty);
                match self.module.get_direction(param) {
                    Direction::In => self.get_conversion_cost(arg_type, param_type),
                    Direction::Out => self.get_conversion_cost(param_type, arg_type),
                    Direction::InOut => self
                        .get_conversion_cost(arg_type, param_type)
                        .max(Some(self.get_conversion_cost(param_type, arg_type)?))
                        .filter(|_| self.get_conversion_cost(arg_type, param_type).is_some()),
                }
            };
            params.iter().zip(args).map(get_argument_cost).try_fold(0u32, |sum, cost| Some(sum.saturating_add(cost?)))
        };
        let candidates = overloads.iter().filter_map(|&function| Some((cost(function)?, function)));
        candidates.min_by_key(|&(cost, function)| (self.count_conversions_by_kind(function, args), cost, function))
    }

    /// Counts the conversions that a call needs, by kind, from most to least penalized by HLSL: truncations, integers
    /// to floats, floats to integers, other scalar type conversions, and splats.
    fn count_conversions_by_kind(&self, function: FunctionId, args: &[ExprId]) -> [u32; 5] {
        let is_real = |ty: Type| ty.is_float() || ty.is_double();
        let mut counts = [0; 5];
        for (&param, &arg) in
            self.module[function].params.iter().zip(args).filter(|_| self.dialect.rules().has_lossy_conversions)
        {
            let (mut from, mut to) = (self.type_of(arg), self.module[param].ty);
            if self.module.get_direction(param) == Direction::Out {
                (from, to) = (to, from);
            }
            let [from_count, to_count] = [from, to].map(|ty| self.module.scalar_count(ty));
            let [from, to] = [from, to].map(|ty| self.module.get_base_type(ty));
            let kinds = [
                from_count > to_count,
                !is_real(from) && is_real(to),
                is_real(from) && !is_real(to),
                from.scalar() != to.scalar(),
                from_count < to_count,
            ];
            counts.iter_mut().zip(kinds).for_each(|(count, is_needed)| *count += u32::from(is_needed));
        }
        counts
    }

    /// Builds a call with conversions. An output of a different type uses a temporary: `(f(copy), x = int(copy))`.
    pub fn build_converted_call(
        &mut self,
        function: FunctionId,
        source_args: &[ExprId],
        location: SourceLocation,
        span: Span,
    ) -> ExprId {
        let (mut args, mut before, mut after) = (Exprs::new(), Vec::new(), Vec::new());
        let mut copied_vars = Vec::new();
        for (index, param) in self.module[function].params.clone().into_iter().enumerate() {
            let (ty, direction) = (self.module[param].ty, self.module.get_direction(param));
            let arg = source_args.get(index).copied();
            let arg = arg.unwrap_or_else(|| self.module.duplicate_expr(self.default_arguments[&(function, index)]));
            // Outputs are copied back from left to right, so one that aliases an earlier copy needs a copy too.
            let is_direct = self.module.find_root_variable(arg).is_some_and(|var| !copied_vars.contains(&var));
            if direction == Direction::In || (self.type_of(arg) == ty && is_direct) {
                args.push(self.convert(arg, ty));
                continue;
            }
            copied_vars.extend(self.module.find_root_variable(arg));
            let copy = self.create_temporary(&format!("{}_copy", self.module.derive_temporary_name(arg)), ty);
            let [passed, copy_target, read] = [(); 3].map(|()| self.module.build_var_ref(copy, span));
            if direction == Direction::InOut {
                let old_value = self.module.duplicate_expr(arg);
                before.push(self.check_assignment(None, copy_target, old_value, location));
            }
            args.push(passed);
            after.push(self.check_assignment(None, arg, read, location));
        }
        let mut call = self.build_call(function, &args, location, span);
        let result = self.type_of(call);
        if !after.is_empty() && !matches!(result, Type::Void | Type::Error) {
            let result_var = self.create_temporary("result", result);
            let [target, read] = [(); 2].map(|()| self.module.build_var_ref(result_var, span));
            call = self.check_assignment(None, target, call, location);
            after.push(read);
        }
        let steps = before.into_iter().chain([call]).chain(after);
        steps.reduce(|first, second| self.build_comma(first, second)).unwrap_or(call)
    }

    /// Promotes `args` to `scalar` by GLSL's rules. Returns `None` if no argument changes.
    pub(super) fn promote_arguments(&mut self, args: &[ExprId], scalar: Scalar) -> Option<Exprs> {
        let cost =
            |arg: ExprId| self.get_conversion_cost(self.type_of(arg), replace_scalar_type(self.type_of(arg), scalar));
        let changes: Vec<_> = args.iter().map(|&arg| cost(arg).is_some_and(|cost| cost > 0)).collect();
        let promote = |(&arg, &changes): (&ExprId, &bool)| if changes { self.convert_scalar(arg, scalar) } else { arg };
        changes.contains(&true).then(|| args.iter().zip(&changes).map(promote).collect())
    }

    /// Checks a call to an HLSL intrinsic, converting each argument to its parameter type.
    pub fn check_intrinsic_call(
        &mut self,
        builtin: Builtin,
        name: &str,
        source_args: &[ExprId],
        location: SourceLocation,
        span: Span,
    ) -> ExprId {
        let mut args = Exprs::from(source_args);
        if let Some(signature) = builtin.info().signature.filter(|it| it.params.len() == source_args.len()) {
            let slots = || {
                signature
                    .params
                    .iter()
                    .zip(source_args)
                    .filter(|(slot, _)| matches!(slot, TypePattern::Any | TypePattern::AnyOrScalar))
            };
            let types: Vec<_> = slots().map(|(_, &arg)| self.type_of(arg)).collect();
            let scalar = match find_common_scalar(types.iter().copied()) {
                Some(Scalar::Double) if builtin.supports_doubles() => Scalar::Double,
                Some(scalar) if signature.scalars.contains(&scalar) => scalar,
                _ => signature.scalars[0],
            };
            let shape = find_common_shape(types, scalar);
            let has_non_scalar_argument =
                slots().any(|(slot, &arg)| *slot == TypePattern::AnyOrScalar && !self.type_of(arg).is_scalar());
            for (slot, arg) in signature.params.iter().zip(&mut args) {
                let expected = match *slot {
                    TypePattern::AnyOrScalar if !has_non_scalar_argument => Type::Scalar(scalar),
                    TypePattern::Any | TypePattern::AnyOrScalar => shape,
                    TypePattern::Exactly(ty) => ty,
                    _ => continue,
                };
                if self.get_conversion_cost(self.type_of(*arg), expected).is_some() {
                    *arg = self.convert(*arg, expected);
                }
            }
        }
        match self.resolve_builtin(builtin, &args) {
            Some((kind, ty)) => self.add_expr(kind, ty, span),
            None => self.report_invalid_arguments(name, source_args, location),
        }
    }
}
