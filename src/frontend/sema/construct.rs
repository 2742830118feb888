//! Constructors, such as `vec3(uv, 1)`.

use super::Checker;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

impl Checker<'_> {
    pub fn check_constructor(&mut self, ty: Type, args: &mut [ExprId], location: SourceLocation, span: Span) -> ExprId {
        let error = match ty {
            Type::Error => return self.create_error_expr(span),
            _ if self.module.is_matrix_array(ty)
                || (ty.width() > 0 && args.iter().any(|&arg| self.is_matrix_array(arg))) =>
            {
                return self.construct_from_components(ty, args, location, span);
            }
            Type::Array(_) | Type::Struct(_) => self.check_aggregate_arguments(ty, args),
            Type::Texture(combined) if args.len() == 2 && combined.has_any_flag(TextureFlags::COMBINED) => {
                let ignored = TextureFlags::COMBINED | TextureFlags::DEPTH;
                let is_compatible = self.get_texture_type(args[0])
                    == Some(Texture { flags: combined.flags - ignored, ..combined })
                    && matches!(self.type_of(args[1]), Type::SamplerState { .. });
                (!is_compatible).then(|| {
                    format!(
                        "The {} constructor needs a texture of the matching type and a sampler.",
                        self.format_quoted_type(ty)
                    )
                })
            }
            Type::Void | Type::Texture(_) | Type::SamplerState { .. } => {
                Some(format!("{} cannot be constructed.", self.format_quoted_type(ty)))
            }
            _ => self.check_numeric_arguments(ty, args),
        };
        match error {
            Some(message) => self.report_invalid_expr(DiagnosticCode::InvalidArgument, args, location, message),
            None if self.dialect.rules().has_lossy_conversions && args.len() == 1 && ty.is_matrix() => {
                self.check_cast(ty, args[0], span)
            }
            None => {
                let args = self.module.add_expr_list(args);
                self.add_expr(ExprKind::Construct(args), ty, span)
            }
        }
    }

    /// Checks an HLSL constructor whose result or argument is a matrix array.
    fn construct_from_components(&mut self, ty: Type, args: &[ExprId], location: SourceLocation, span: Span) -> ExprId {
        let expected_count = self.module.scalar_count(ty);
        let actual_count: usize = args.iter().map(|&arg| self.module.scalar_count(self.type_of(arg))).sum();
        let constructed = match *args {
            [only] => Some(self.check_cast(ty, only, span)),
            _ if actual_count == expected_count => {
                self.build_from_initializer_list(ty, &mut args.iter().copied().collect(), span)
            }
            _ => None,
        };
        constructed.unwrap_or_else(|| {
            let message = format!(
                "{} needs {expected_count} component(s), but is given {actual_count}.",
                self.format_quoted_type(ty)
            );
            self.report_invalid_expr(DiagnosticCode::InvalidArgument, args, location, message)
        })
    }

    fn check_aggregate_arguments(&mut self, ty: Type, args: &mut [ExprId]) -> Option<String> {
        let parts = self.module.get_member_types(ty);
        if parts.len() != args.len() {
            return Some(format!(
                "{} takes {} value(s), but is given {}.",
                self.format_quoted_type(ty),
                parts.len(),
                args.len()
            ));
        }
        for (index, (arg, part)) in args.iter_mut().zip(parts).enumerate() {
            *arg = self.expect_type(*arg, part, |module| match ty {
                Type::Struct(id) => format!("The field `{}`", &module[module[id].fields[index].name]),
                _ => "Each element".into(),
            });
        }
        None
    }

    fn check_numeric_arguments(&self, ty: Type, args: &[ExprId]) -> Option<String> {
        let types = || args.iter().map(|&arg| self.type_of(arg));
        let (expected_count, actual_count) =
            (usize::from(ty.width()), types().map(|arg| usize::from(arg.width())).sum::<usize>());
        let from_matrix = ty.is_matrix() && types().any(Type::is_matrix);
        let reason = match (types().find(|arg| arg.width() == 0), types().next_back()) {
            (Some(invalid_type), _) => format!("cannot be constructed from {}", self.format_quoted_type(invalid_type)),
            _ if args.len() == 1 && (actual_count == 1 || from_matrix) => return None,
            _ if from_matrix => "can take a matrix only as its sole argument".into(),
            (_, Some(last))
                if actual_count >= expected_count && actual_count - usize::from(last.width()) < expected_count =>
            {
                return None;
            }
            _ => format!("needs {expected_count} component(s), but is given {actual_count}"),
        };
        Some(format!("{} {reason}.", self.format_quoted_type(ty)))
    }
}
