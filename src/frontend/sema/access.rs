//! Fields, swizzles, indices and `length()`.

use smallvec::SmallVec;

use super::Checker;
use crate::frontend::diagnostics::format_suggestion;
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

impl Checker<'_> {
    pub fn check_member_access(&mut self, base: ExprId, name: Symbol, location: SourceLocation) -> ExprId {
        let (ty, span) = (self.type_of(base), self.span_of(base).to(location.site));
        if let Some(result) = self.dialect.rules().operators.check_member_access(self, base, name, span) {
            return result;
        }
        if self.module.get_matrix_shape(ty).is_some_and(MatrixShape::is_one_dimensional) {
            let vector = self.convert_to_vector(base);
            return self.check_member_access(vector, name, location);
        }
        let text = &self.module[name];
        let message = match ty {
            Type::Scalar(scalar) if !self.dialect.is_strict() && parse_swizzle(text, 1).is_ok() => {
                return self.convert(base, Type::scalar_or_vector(scalar, text.len() as u8));
            }
            Type::Vector(_, width) => match parse_swizzle(text, width) {
                Ok(swizzle) => return self.build_swizzle(base, swizzle, span),
                Err(reason) => format!("{} has no swizzle `.{text}`: {reason}.", self.format_quoted_type(ty)),
            },
            Type::Struct(id) => {
                let fields = &self.module[id].fields;
                if let Some(index) = fields.iter().position(|field| field.name == name) {
                    return self.build_expr(ExprKind::Field(base, index as u32), span);
                }
                let hint = format_suggestion(text, fields.iter().map(|field| &self.module[field.name]));
                format!("{} has no field `{text}`.{hint}", self.format_quoted_type(ty))
            }
            _ => format!(
                "{} has no member `{text}`. Only vectors and structs have members.",
                self.format_quoted_type(ty)
            ),
        };
        self.report_invalid_expr(DiagnosticCode::UnknownMember, &[base], location, message)
    }

    pub fn build_swizzle(&mut self, base: ExprId, swizzle: Swizzle, span: Span) -> ExprId {
        self.build_expr(ExprKind::Swizzle(base, swizzle), span)
    }

    pub fn check_index(&mut self, base: ExprId, mut index: ExprId, closing: Span) -> ExprId {
        let (ty, span) = (self.type_of(base), self.span_of(base).to(closing));
        if let Some(result) = self.dialect.rules().operators.check_index(self, base, &mut index, span) {
            return result;
        }
        let Some(ArrayType { length, .. }) = self.module.get_indexable_shape(ty) else {
            return self.report_invalid_expr(
                DiagnosticCode::InvalidOperand,
                &[base],
                span,
                format!("{} cannot be indexed.", self.format_quoted_type(ty)),
            );
        };
        let index = match self.type_of(index) {
            Type::UINT => index,

            _ => self.expect_type(index, Type::INT, |_| "An index".into()),
        };
        match (self.module.evaluate_integer(index), self.module[base].kind) {
            (Some(number), _) if number < 0 || (length > 0 && number >= length.into()) => {
                let message = format!(
                    "Index {number} is out of bounds for {}, whose indices are 0 to {}.",
                    self.format_quoted_type(ty),
                    length.wrapping_sub(1)
                );
                self.report_invalid_expr(DiagnosticCode::IndexOutOfBounds, &[], self.span_of(index), message)
            }
            // `v.yx[0]` is assignable, and only a plain swizzle is assignable in every target.
            (Some(number), ExprKind::Swizzle(..)) => {
                self.build_swizzle(base, Swizzle::new(&[number as u8], false), span)
            }
            (None, ExprKind::Swizzle(vector, swizzle)) if self.module.find_root_variable(vector).is_some() => {
                let components: Constant =
                    swizzle.components().iter().map(|&component| Value::Int(component.into())).collect();
                let table = self.module.build_constant(ty.with_scalar(Scalar::Int), &components, span);
                let component = self.build_expr(ExprKind::Index(table, index), span);
                self.build_expr(ExprKind::Index(vector, component), span)
            }
            _ => self.build_expr(ExprKind::Index(base, index), span),
        }
    }

    /// Checks `base.length()`.
    pub fn check_length_call(&mut self, base: ExprId, location: SourceLocation) -> ExprId {
        let (ty, span) = (self.type_of(base), self.span_of(base).to(location.site));
        let array_type =
            self.module.get_indexable_shape(ty).filter(|_| matches!(ty, Type::Array(_)) || !self.dialect.is_strict());
        let Some(ArrayType { length, .. }) = array_type else {
            let hint = if ty.is_vector() { " For a vector's length, write `length(v)`." } else { "" };
            return self.report_invalid_expr(
                DiagnosticCode::UnknownMember,
                &[base],
                location,
                format!("Only arrays have `.length()`.{hint}"),
            );
        };
        if length == 0 {
            let length = self.build_builtin_call(Builtin::ArrayLength, &[base], Type::UINT, span);
            return self.convert(length, Type::INT);
        }
        let length = self.module.build_length(ty, Scalar::Int, span);
        self.module.add_note(span, "The array's length is a constant, so `.length()` is replaced by its value.");
        if self.module[base].has_any_trait(Traits::STORES | Traits::CALLS) {
            self.build_comma(base, length)
        } else {
            length
        }
    }
}

fn parse_swizzle(text: &str, width: u8) -> Result<Swizzle, String> {
    let letters =
        ["xyzw", "rgba", "stpq"].into_iter().find(|letters| text.chars().all(|letter| letters.contains(letter)));
    let letters = letters.ok_or("all components must come from one of the sets `xyzw`, `rgba` and `stpq`")?;
    let components: SmallVec<u8, 4> =
        text.chars().filter_map(|letter| letters.find(letter)).map(|component| component as u8).collect();
    match components.iter().all(|&component| component < width) {
        false => Err(format!("its components are `{}`", &letters[..width.into()])),
        true if components.len() > 4 => Err("a swizzle has at most four components".into()),
        true => Ok(Swizzle::new(&components, letters == "rgba")),
    }
}
