//! The qualifiers of a declaration, in any language.

use super::Parser;
use super::types::TypeSpecifier;
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::Qualifier;
use crate::frontend::token::TokenKind;
use crate::ir::*;
use crate::source::{DiagnosticCode, Stage};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct QualifierFlags: u32 {
        const CONST = 1;
        const UNIFORM = 1 << 1;
        const LAYOUT = 1 << 2;
        const INVARIANT = 1 << 3;
        const BUFFER = 1 << 4;
        const SHARED = 1 << 5;
        const STATIC = 1 << 6;
        const READ_ONLY = 1 << 7;
        const PUSH_CONSTANT = 1 << 8;
        const EARLY_FRAGMENT_TESTS = 1 << 9;
        const ORIGIN_UPPER_LEFT = 1 << 10;
        const PIXEL_CENTER_INTEGER = 1 << 11;
        /// HLSL's `unorm` and `snorm`.
        const UNORM = 1 << 12;
        const SNORM = 1 << 13;
        /// `binding` is a Vulkan binding, not a Direct3D register.
        const VULKAN_BINDING = 1 << 14;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Qualifiers {
    pub flags: QualifierFlags,
    pub direction: Option<Direction>,
    pub interpolation: Option<Interpolation>,
    pub sampling: Option<Sampling>,
    /// Every target computes at full precision, but in GLSL ES both stages must declare the same.
    pub precision: Option<Symbol>,
    pub location: Option<u32>,
    /// The dual-source blending index.
    pub index: Option<u32>,
    pub semantic: Option<Symbol>,
    pub binding: Option<u32>,
    pub group: Option<u32>,
    pub constant_id: Option<u32>,
    pub field: FieldLayoutQualifiers,
    /// In bytes, from `register(cN)`. It applies only to a uniform outside any `cbuffer`.
    pub register_offset: Option<u32>,
    pub packing: Option<LayoutRules>,
    pub format: Option<TexelFormat>,
    pub workgroup_size: [Option<u32>; 3],
    pub workgroup_size_exprs: [Option<SizeId>; 3],
    pub stage: Option<Stage>,
    /// The name of a stage that WebGPU does not support.
    pub unsupported_stage: Option<&'static str>,
}

impl Qualifiers {
    pub fn has(&self, flags: QualifierFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// Records the keyword `qualifier`, which is spelled `word`.
    pub fn apply_keyword(&mut self, qualifier: Qualifier, word: Symbol) {
        match qualifier {
            Qualifier::Const => self.flags |= QualifierFlags::CONST,
            Qualifier::Uniform => self.flags |= QualifierFlags::UNIFORM,
            Qualifier::Invariant => self.flags |= QualifierFlags::INVARIANT,
            Qualifier::Layout => self.flags |= QualifierFlags::LAYOUT,
            Qualifier::Direction(direction) => {
                self.direction = Some(self.direction.map_or(direction, |_| Direction::InOut))
            }
            Qualifier::Interpolation(interpolation) => self.interpolation = Some(interpolation),
            Qualifier::Centroid => self.sampling = Some(Sampling::Centroid),
            Qualifier::Precision => self.precision = Some(word),
        }
    }

    /// Whether there is a qualifier that is valid only on a stage input or output.
    pub fn is_varying(&self) -> bool {
        self.interpolation.is_some() || self.sampling.is_some() || self.has(QualifierFlags::INVARIANT)
    }

    /// Whether there is no qualifier other than a precision.
    pub fn is_unqualified(&self) -> bool {
        self.flags.is_empty() && self.direction.is_none() && !self.is_varying()
    }

    /// Adds the majorness of the declaration's type, unless the declaration has its own.
    pub fn with_majorness_of(mut self, ty: TypeSpecifier) -> Self {
        self.field.is_row_major = self.field.is_row_major.or(ty.by_rows);
        self
    }

    /// Fills the unset qualifiers from `outer`, which is the enclosing block or the defaults.
    pub fn inherit_from(mut self, outer: &Self) -> Self {
        self.flags |= outer.flags & QualifierFlags::INVARIANT;
        self.interpolation = self.interpolation.or(outer.interpolation);
        self.sampling = self.sampling.or(outer.sampling);
        self.packing = self.packing.or(outer.packing);
        self.field.is_row_major = self.field.is_row_major.or(outer.field.is_row_major);
        self
    }
}

impl Parser<'_> {
    pub fn parse_qualifiers(&mut self) -> ParseResult<Qualifiers> {
        self.syntax().parse_qualifiers(self)
    }

    /// Whether the current identifier is in a qualifier's position. Some qualifiers are also valid names.
    pub fn may_be_at_contextual_qualifier(&self) -> bool {
        match (self.cursor.peek().kind, self.cursor.peek_at(1).kind) {
            (TokenKind::Identifier(word), TokenKind::Punctuator(b';')) => self.check.lookup(word).is_none(),
            (_, next) => matches!(next, TokenKind::Identifier(_)),
        }
    }

    /// Parses a constant integer expression from 0 to 65535.
    pub fn parse_count(&mut self) -> ParseResult<u32> {
        Ok(self.parse_count_with_expr()?.0)
    }

    /// Like `parse_count`, but also returns the expression if it references a named constant.
    pub fn parse_count_with_expr(&mut self) -> ParseResult<(u32, Option<SizeId>)> {
        // Stops before `>`, which may close the enclosing template argument list.
        let expr = self.with_nesting(|parser| parser.parse_binary(BinaryOp::Shl.precedence()))?;
        let expr = self.check.freeze_specialization_constants(expr);
        let number = self.check.module.evaluate_integer(expr).and_then(|number| u16::try_from(number).ok());
        if number.is_none() {
            self.check.report_invalid_expr(
                DiagnosticCode::ConstantRequired,
                &[expr],
                self.check.span_of(expr),
                "Expected an integer constant from 0 to 65535.".into(),
            );
        }
        Ok((
            number.unwrap_or(0).into(),
            number.filter(|&number| number > 0).and_then(|_| self.check.module.add_size(expr)),
        ))
    }
}
