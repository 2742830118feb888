//! HLSL's extensions of the shared grammar.

use super::calls::call_hlsl_intrinsic;
use super::declarations::{parse_hlsl_declaration, parse_hlsl_member, parse_hlsl_variable};
use super::generics::{
    attach_methods, call_sibling_method, parse_method_arguments, parse_template_call, parse_template_type,
};
use super::loop_counters::parse_block_with_loop_counters;
use super::qualifiers::{parse_hlsl_qualifiers, parse_semantic_and_registers};
use super::sixteen_bit::wrap_16_bit_results;
use super::types::{is_at_cast, parse_array_literal, parse_cast, parse_hlsl_type};
use super::{Hlsl, sixteen_bit, tokens, version};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::parse::library::CallSite;
use crate::frontend::parse::{Declarator, Fields, Parser, Qualifiers, Syntax, TypeSpecifier};
use crate::frontend::sema::SymbolKind;
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::{HlslVersion, Language, Span};

impl Syntax for Hlsl {
    fn begin_source(&self, Parser { input, check, declared, .. }: &mut Parser) {
        tokens::join_tokens(input, &mut check.module.names);
        declared.promotes_minimum_precision =
            sixteen_bit::resolve_minimum_precision_types(&mut input.tokens, &mut check.module.names);
        version::infer_hlsl_dialect(&mut check.dialect, input, &check.module.names);
    }

    fn finish_source(&self, parser: &mut Parser) {
        if !parser.check.report.has_errors() {
            wrap_16_bit_results(parser);
        }
    }

    fn parse_qualifiers(&self, parser: &mut Parser) -> ParseResult<Qualifiers> {
        parse_hlsl_qualifiers(parser)
    }

    fn parse_special_declaration(
        &self,
        parser: &mut Parser,
        qualifiers: Qualifiers,
        start: SourceLocation,
    ) -> ParseResult<bool> {
        parse_hlsl_declaration(parser, qualifiers, start)
    }

    fn parse_declarator_suffix(&self, parser: &mut Parser, qualifiers: &mut Qualifiers) -> ParseResult<()> {
        parse_semantic_and_registers(parser, qualifiers)
    }

    fn parse_variable(&self, parser: &mut Parser, declarator: Declarator) -> ParseResult<bool> {
        parse_hlsl_variable(parser, declarator)
    }

    fn parse_type(&self, parser: &mut Parser) -> ParseResult<Option<TypeSpecifier>> {
        // As in C, `struct Name` may refer to a declared type.
        let is_elaborated = parser.peek_word() == Some(IdentifierKind::Struct)
            && parser.peek_word_at(1).is_some()
            && parser.peek_word_at(2).is_some();
        if is_elaborated {
            parser.cursor.advance();
        }
        match parser.peek_word() {
            Some(
                word @ (IdentifierKind::Type(_)
                | IdentifierKind::Buffer(_)
                | IdentifierKind::Vector
                | IdentifierKind::Matrix),
            ) => parse_hlsl_type(parser, word).map(Some),
            _ => peek_template(parser)
                .map(|index| parse_template_type(parser, index).map(TypeSpecifier::new))
                .transpose(),
        }
    }

    fn parse_struct_body(
        &self,
        parser: &mut Parser,
        name: Option<Symbol>,
        keyword: SourceLocation,
    ) -> ParseResult<Type> {
        let (first_method, outer_length) =
            (parser.language.generics.pending_methods.len(), parser.check.namespace.len());
        // The members other than fields are named `Struct::name`.
        if let Some(name) = name.filter(|_| parser.check.is_at_top_level()) {
            parser.check.namespace.extend([&parser.check.module[name], "::"]);
        }
        let ty = parser.parse_struct_fields(name, keyword);
        if let Ok(Type::Struct(id)) = ty {
            attach_methods(parser, id, first_method, parser.check.namespace.clone());
        }
        parser.check.namespace.truncate(outer_length);
        ty
    }

    fn parse_member(&self, parser: &mut Parser, block: Option<&Qualifiers>, fields: &mut Fields) -> ParseResult<()> {
        parse_hlsl_member(parser, block, fields)
    }

    fn take_receiver(&self, parser: &mut Parser) -> Option<VarId> {
        let ty = Type::Struct(parser.language.generics.receiver.take()?);
        let name = parser.check.module.intern_symbol("self");
        Some(parser.check.module.add_var(name, ty, Storage::Param(Direction::InOut), Span::NONE))
    }

    fn bind_receiver(&self, parser: &mut Parser, receiver: VarId, location: SourceLocation) {
        if let Type::Struct(id) = parser.check.module[receiver].ty {
            parser.bind_fields(receiver, &parser.check.module[id].fields.clone());
        }
        let this = parser.check.module.intern_symbol("this");
        parser.check.bind(this, SymbolKind::Var(receiver), location);
        parser.language.generics.this = Some(receiver);
    }

    fn parse_function_block(&self, parser: &mut Parser) -> ParseResult<Block> {
        parse_block_with_loop_counters(parser)
    }

    fn record_loop_initializer(&self, parser: &mut Parser, initializer: &Block) {
        parser.language.loop_counters.record(&parser.check.module, initializer);
    }

    fn parse_cast(&self, parser: &mut Parser) -> ParseResult<Option<ExprId>> {
        is_at_cast(parser).then(|| parse_cast(parser)).transpose()
    }

    fn parse_primary(&self, parser: &mut Parser) -> ParseResult<Option<ExprId>> {
        if parser.check.dialect.language == Language::Reshade && parser.cursor.peek().is_punctuator(b'{') {
            return parser.with_nesting(parse_array_literal).map(Some);
        }
        peek_template(parser).map(|index| parse_template_call(parser, index)).transpose()
    }

    fn parse_method_call(
        &self,
        parser: &mut Parser,
        base: ExprId,
        name: Symbol,
        location: SourceLocation,
    ) -> ParseResult<Option<ExprId>> {
        let is_call = parser.cursor.peek().is_punctuator(b'(')
            || (matches!(&parser.check.module[name], "Load" | "Store") && parser.is_type_at(1));
        is_call.then(|| parse_method_arguments(parser, base, name, location)).transpose()
    }

    fn resolve_undeclared_variable(
        &self,
        parser: &mut Parser,
        name: Symbol,
        location: SourceLocation,
    ) -> Option<ExprId> {
        let counter = parser.language.loop_counters.resolve_escaped(name)?;
        parser.check.dialect.hlsl_version.get_or_insert(HlslVersion::V2018);
        Some(parser.check.module.build_var_ref(counter, location.site))
    }

    fn call_indirect(&self, parser: &mut Parser, call: &CallSite) -> ParseResult<Option<ExprId>> {
        call_sibling_method(parser, call).transpose()
    }

    fn call_builtin(&self, parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
        call_hlsl_intrinsic(parser, call)
    }
}

/// Returns the index of the template that the current token names.
fn peek_template(parser: &Parser) -> Option<usize> {
    let TokenKind::Identifier(name) = parser.cursor.peek().kind else { return None };
    if let SymbolKind::Template { index, .. } = parser.check.lookup(name)? { Some(*index) } else { None }
}
