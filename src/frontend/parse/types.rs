//! Parses type specifiers.

use super::Parser;
use super::qualifiers::{QualifierFlags, Qualifiers};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::{BufferKind, IdentifierKind};
use crate::frontend::link::QualifierOwner;
use crate::frontend::sema::SymbolKind;
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

/// The fields of a struct or interface block, and the qualifiers of each.
#[derive(Clone, Default)]
pub struct Fields {
    pub fields: Vec<Field>,
    pub qualifiers: Vec<Qualifiers>,
}

/// A type as the source writes it. With `[]`, the array length comes from the initializer.
#[derive(Clone, Copy)]
pub struct TypeSpecifier {
    pub ty: Type,
    pub is_unsized: bool,
    /// The HLSL buffer kind, if the type is a buffer.
    pub buffer: Option<BufferKind>,
    /// The majorness that a `typedef` or `#pragma pack_matrix` gives a matrix, as `FieldLayoutQualifiers::by_rows`.
    pub by_rows: Option<bool>,
}

impl TypeSpecifier {
    pub fn new(ty: Type) -> Self {
        Self { ty, is_unsized: false, buffer: None, by_rows: None }
    }
}

impl Parser<'_> {
    #[inline]
    pub fn is_type_at(&mut self, offset: usize) -> bool {
        match (self.cursor.peek_at(offset).kind, self.peek_word_at(offset)) {
            (
                _,
                Some(
                    IdentifierKind::Type(_)
                    | IdentifierKind::Unsupported(_)
                    | IdentifierKind::MatrixArray(_)
                    | IdentifierKind::Buffer(_)
                    | IdentifierKind::Vector
                    | IdentifierKind::Matrix,
                ),
            ) => true,
            (TokenKind::Identifier(name), Some(IdentifierKind::Name)) => match self.check.lookup(name) {
                Some(&SymbolKind::Template { is_struct, .. }) => is_struct,
                symbol_kind => matches!(symbol_kind, Some(SymbolKind::Struct(_) | SymbolKind::Alias(..))),
            },
            _ => false,
        }
    }

    /// Parses a type and any array suffix.
    pub fn parse_type(&mut self) -> ParseResult<TypeSpecifier> {
        let pragma_by_rows = self.input.find_pragma_majorness(self.cursor.position);
        let written = self.parse_type_argument()?;
        // Each field of a struct keeps the majorness of its own declaration.
        let is_affected =
            || written.buffer.is_none() && !matches!(self.check.module.get_base_type(written.ty), Type::Struct(_));
        Ok(TypeSpecifier { by_rows: written.by_rows.or(pragma_by_rows.filter(|_| is_affected())), ..written })
    }

    /// Parses a type between `<` and `>`, to which neither FXC nor DXC applies `#pragma pack_matrix`.
    pub fn parse_type_argument(&mut self) -> ParseResult<TypeSpecifier> {
        if let Some(written) = self.syntax().parse_type(self)? {
            return self.parse_array_suffix(written);
        }
        let written = match (self.cursor.peek().kind, self.peek_word()) {
            (_, Some(IdentifierKind::Struct)) => TypeSpecifier::new(self.with_nesting(Self::parse_struct)?),
            (
                _,
                Some(
                    word @ (IdentifierKind::Type(_)
                    | IdentifierKind::UnsupportedSampler
                    | IdentifierKind::Unsupported(_)
                    | IdentifierKind::MatrixArray(_)
                    | IdentifierKind::TexelBuffer(..)),
                ),
            ) => {
                let location = self.cursor.advance();
                self.resolve_type_keyword(word, location)?
            }
            (TokenKind::Identifier(name), Some(IdentifierKind::Name)) => self.parse_named_type(name)?,
            _ => return Err(self.report_unexpected("a type")),
        };
        self.parse_array_suffix(written)
    }

    pub fn resolve_type_keyword(
        &mut self,
        word: IdentifierKind,
        location: SourceLocation,
    ) -> ParseResult<TypeSpecifier> {
        match word {
            IdentifierKind::Type(ty) => Ok(TypeSpecifier::new(ty)),
            IdentifierKind::MatrixArray(shape) => Ok(TypeSpecifier::new(self.check.module.intern_matrix_type(shape))),
            IdentifierKind::TexelBuffer(scalar, is_writable) => {
                self.check.module.add_note(
                    location.site,
                    "WebGPU has no buffer textures, so this is a storage buffer with four 32-bit components per texel.",
                );
                let ty = self.check.module.intern_array_type(Type::Vector(scalar, 4), 0);
                Ok(TypeSpecifier { buffer: Some(BufferKind::Elements { is_writable }), ..TypeSpecifier::new(ty) })
            }
            IdentifierKind::Unsupported(description) => Err(self.check.report.fatal(
                DiagnosticCode::UnsupportedFeature,
                location,
                format!("This is {description}, which WGSL lacks, so it is not translated."),
            )),
            _ => {
                let host_name = self.check.dialect.get_display_name();
                let message = format!(
                    "{host_name} does not support this sampler type. Use `sampler2D`, `samplerCube` or `sampler3D`."
                );
                self.check.report.error(DiagnosticCode::UnsupportedFeature, location, message);
                Ok(TypeSpecifier::new(Type::Error))
            }
        }
    }

    fn parse_named_type(&mut self, name: Symbol) -> ParseResult<TypeSpecifier> {
        let written = match self.check.lookup(name) {
            Some(&SymbolKind::Struct(id)) => TypeSpecifier::new(Type::Struct(id)),
            Some(&SymbolKind::Alias(ty, by_rows)) => TypeSpecifier { by_rows, ..TypeSpecifier::new(ty) },

            _ => {
                let message =
                    format!("Undeclared type `{}`.{}", &self.check.module[name], self.format_undeclared_hint(name));
                self.check.report.error(DiagnosticCode::UndeclaredIdentifier, self.cursor.peek().location, message);
                TypeSpecifier::new(Type::Error)
            }
        };
        self.cursor.advance();
        Ok(written)
    }

    /// Parses any `[…]` suffixes. The first is the outermost dimension.
    pub fn parse_array_suffix(&mut self, mut written: TypeSpecifier) -> ParseResult<TypeSpecifier> {
        if !self.cursor.peek().is_punctuator(b'[') {
            return Ok(written);
        }
        let location = self.cursor.advance();
        let length = if self.cursor.peek().is_punctuator(b']') {
            None
        } else {
            Some(self.with_nesting(Self::parse_assignment)?)
        };
        self.expect(b']')?;
        written = self.with_nesting(|parser| parser.parse_array_suffix(written))?;
        if written.is_unsized {
            self.check.report.error(
                DiagnosticCode::InvalidType,
                location,
                "Only the outermost dimension of an array can be unsized.",
            );
        }
        let array = |length| {
            self.check
                .check_array_length(length)
                .map_or(Type::Error, |length| self.check.check_array_type(written.ty, length, location))
        };
        Ok(TypeSpecifier { ty: length.map_or(written.ty, array), is_unsized: length.is_none(), ..written })
    }

    /// Returns the type of `written`, with `length` as the length of an unsized array.
    pub fn resolve_sized_type(
        &mut self,
        written: TypeSpecifier,
        length: Option<u32>,
        location: SourceLocation,
    ) -> Type {
        match length {
            _ if !written.is_unsized => written.ty,
            Some(length) => self.check.check_array_type(written.ty, (length, None), location),
            None => {
                let message = match self.check.contains_handles(written.ty) || written.buffer.is_some() {
                    true => "WebGPU cannot bind an unsized array of resources.",
                    false => "This array needs a size or an initializer.",
                };
                self.check.report.error(DiagnosticCode::InvalidType, location, message);
                Type::Error
            }
        }
    }

    fn parse_struct(&mut self) -> ParseResult<Type> {
        let keyword = self.cursor.advance();
        let name = if self.cursor.peek().is_punctuator(b'{') { None } else { Some(self.parse_declared_name()?) };
        let ty = self.syntax().parse_struct_body(self, name.map(|(name, _)| name), keyword)?;
        if let (Some((name, location)), Type::Struct(id)) = (name, ty) {
            self.check.bind(name, SymbolKind::Struct(id), location);
        }
        Ok(ty)
    }

    /// Parses the `{…}` of the struct that starts at `keyword`, and declares it.
    pub fn parse_struct_fields(&mut self, name: Option<Symbol>, keyword: SourceLocation) -> ParseResult<Type> {
        let fields = self.parse_fields(None)?;
        let name = name.unwrap_or_else(|| self.check.module.intern_symbol("Unnamed"));
        Ok(self.add_struct(name, fields, keyword))
    }

    /// Declares a struct as a top-level item, regardless of the scope of its declaration.
    pub fn add_struct(&mut self, name: Symbol, Fields { fields, qualifiers }: Fields, start: SourceLocation) -> Type {
        let mut span = self.cursor.span_from(start.site);
        if self.cursor.peek().is_punctuator(b';') {
            span = span.to(self.cursor.peek().location.site);
        }
        let ty = self.check.declare_struct(name, fields, span);
        if let Type::Struct(id) = ty {
            self.declared.qualifiers.extend((0..).map(|field| QualifierOwner::Field(id, field)).zip(qualifiers));
            self.add_item(Item::Struct(id));
            self.constants.record_item(Item::Struct(id), self.item_start);
        }
        ty
    }

    /// Parses the `{ float a, b; }` of a struct, or of an interface block with the qualifiers `block`.
    pub fn parse_fields(&mut self, block: Option<&Qualifiers>) -> ParseResult<Fields> {
        let mut fields = Fields::default();
        self.expect(b'{')?;
        while !self.cursor.eat(b'}') {
            self.syntax().parse_member(self, block, &mut fields)?;
        }
        Ok(fields)
    }

    /// Parses the `a, b[2];` of a member with the type `base`. `finish` parses what follows each array suffix.
    pub fn parse_field_declarators(
        &mut self,
        (base, qualifiers, mut start): (TypeSpecifier, Qualifiers, Span),
        block: Option<&Qualifiers>,
        fields: &mut Fields,
        finish: impl Fn(&mut Self, &mut Qualifiers, TypeSpecifier) -> ParseResult<()>,
    ) -> ParseResult<()> {
        let mut is_last = false;
        while !is_last {
            // A block may redeclare a built-in variable.
            let may_be_reserved = block.is_some() && !self.check.dialect.is_strict();
            let (name, location) = if may_be_reserved { self.parse_name()? } else { self.parse_declared_name()? };
            let (written, mut qualifiers) = (self.parse_array_suffix(base)?, qualifiers.with_majorness_of(base));
            finish(self, &mut qualifiers, written)?;
            is_last = !self.cursor.eat(b',');
            if is_last {
                self.expect(b';')?;
            }
            if written.buffer.is_some() {
                let message = "A buffer cannot be a struct field. Declare it at global scope.";
                return Err(self.check.report.error(DiagnosticCode::InvalidDeclaration, location, message));
            }
            let is_runtime_sized = written.is_unsized
                && self.cursor.peek().is_punctuator(b'}')
                && block.is_some_and(|block| block.has(QualifierFlags::BUFFER) || block.direction.is_some());
            let ty = match is_runtime_sized && written.ty != Type::Error {
                true => self.check.module.intern_array_type(written.ty, 0),
                false => self.resolve_sized_type(written, None, location),
            };
            fields.fields.push(Field { name, ty, span: self.cursor.span_from(start) });
            fields.qualifiers.push(qualifiers);
            start = self.cursor.peek().location.site;
        }
        Ok(())
    }
}
