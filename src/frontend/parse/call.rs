//! Parses function calls and resolves their overloads.

use super::Parser;
use super::library::CallSite;
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::sema::{RESHAPE_COST, SymbolKind};
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

/// Returns the error message for `name` if it is a source-language built-in that the IR cannot represent.
pub fn get_unsupported_builtin_message(name: &str) -> Option<String> {
    let families: [(&[&str], &str); 6] = [
        (
            &[
                "WaveMatch",
                "WaveMulti",
                "subgroupClustered",
                "subgroupBarrier",
                "subgroupMemoryBarrier",
                "subgroupBallotFind",
                "gl_Subgroup",
                "gl_NumSubgroups",
            ],
            "an advanced subgroup feature",
        ),
        (
            &["interpolateAt", "EvaluateAttribute", "gl_SamplePosition", "GetRenderTargetSample"],
            "an explicit interpolation function",
        ),
        (&["sparseTex", "CheckAccessFullyMapped"], "a sparse texture operation"),
        (&["gl_BaryCoord", "GetAttributeAtVertex"], "a barycentric coordinate feature"),
        (&["ResourceDescriptorHeap", "SamplerDescriptorHeap"], "a bindless resource"),
        (
            &[
                "gl_Base",
                "gl_NumSamples",
                "gl_DrawID",
                "gl_CullDistance",
                "gl_HelperInvocation",
                "gl_ShadingRate",
                "debugPrintf",
                "printf",
            ],
            "an extension",
        ),
    ];
    let (_, description) =
        families.into_iter().find(|(prefixes, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)))?;
    Some(format!("`{name}` is {description}, which Shaderglot does not support."))
}

impl Parser<'_> {
    pub fn parse_call(&mut self, symbol: Symbol) -> ParseResult<ExprId> {
        let location = self.cursor.advance();
        if !self.check.dialect.is_hosted()
            && self.check.lookup(symbol).is_none()
            && let Some(message) = get_unsupported_builtin_message(&self.check.module[symbol])
        {
            self.skip_brackets()?;
            return Ok(self.check.report_invalid_expr(DiagnosticCode::UnsupportedFeature, &[], location, message));
        }
        let args = self.parse_arguments()?;
        let span = self.cursor.span_from(location.site);
        let resolved = match self.check.lookup(symbol) {
            _ if !self.check.dialect.is_hosted() => {
                let name = self.check.module[symbol].to_owned();
                let wide_args: Option<Vec<_>> = args.iter().map(|&arg| self.check.get_wide_value(arg)).collect();
                let result = self.resolve_call(&CallSite { name: &name, symbol, args: &args, location, span })?;
                if let (Some(call), Some(wide_args)) = (result, wide_args) {
                    self.check.set_wide_result(call, &wide_args);
                }
                result
            }
            Some(SymbolKind::Functions(overloads)) => {
                Some(self.check.check_call(&overloads.clone(), &args, location, span))
            }
            Some(_) if !self.is_parsing_prelude => None,
            _ => self.check.check_builtin_call(symbol, &args, location, span),
        };
        Ok(resolved.unwrap_or_else(|| {
            let name = &self.check.module[symbol];
            let (code, message) = match self.check.lookup(symbol) {
                Some(_) => {
                    (DiagnosticCode::InvalidOperand, format!("`{name}` is a variable in this scope, not a function."))
                }
                None => (
                    DiagnosticCode::UndeclaredIdentifier,
                    format!("Undeclared function `{name}`.{}", self.format_undeclared_hint(symbol)),
                ),
            };
            self.check.report_invalid_expr(code, &[], location, message)
        }))
    }

    fn resolve_call(&mut self, call: &CallSite) -> ParseResult<Option<ExprId>> {
        let CallSite { symbol, args, location, span, .. } = *call;
        if let Some(result) = self.syntax().call_indirect(self, call)? {
            return Ok(Some(result));
        }
        let overloads = match self.check.lookup(symbol) {
            _ if args.iter().any(|&arg| self.check.type_of(arg) == Type::Error) => {
                return Ok(Some(self.check.create_error_expr(span)));
            }
            Some(SymbolKind::Functions(overloads)) => overloads.to_vec(),
            Some(_) if self.check.dialect.rules().variables_shadow_builtins => return Ok(None),
            _ => Vec::new(),
        };
        // A shader may overload a built-in function without hiding its other overloads.
        if self.check.find_best_overload(&overloads, args).is_none_or(|(cost, _)| cost >= RESHAPE_COST) {
            let builtin = self.syntax().call_builtin(self, call);
            if builtin.is_some() || overloads.is_empty() {
                return Ok(builtin);
            }
        }
        Ok(Some(self.call_user_function(&overloads, args, location, span)))
    }

    /// Builds a call to the best match for `args` among the user-defined `overloads`.
    pub fn call_user_function(
        &mut self,
        overloads: &[FunctionId],
        args: &[ExprId],
        location: SourceLocation,
        span: Span,
    ) -> ExprId {
        match self.check.find_best_overload(overloads, args) {
            Some((_, function)) => self.check.build_converted_call(function, args, location, span),
            None => self.check.report_no_matching_overload(overloads, args, location),
        }
    }
}
