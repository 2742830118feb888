//! The points at which a language extends the shared C-like grammar.

use super::library::CallSite;
use super::{Declarator, Fields, Parser, Qualifiers, TypeSpecifier};
use crate::frontend::diagnostics::ParseResult;
use crate::frontend::token::SourceLocation;
use crate::ir::*;

/// A language's own syntax. A method that returns `None` or `false` has consumed no tokens, and the shared grammar
/// continues. Each default is that of a language without the construct.
pub trait Syntax {
    /// Runs before the first token is parsed, and may rewrite the tokens.
    fn begin_source(&self, _: &mut Parser) {}

    /// Runs after the last token is parsed.
    fn finish_source(&self, parser: &mut Parser);

    /// Parses the qualifiers that precede a type.
    fn parse_qualifiers(&self, parser: &mut Parser) -> ParseResult<Qualifiers>;

    /// Parses a declaration that does not continue with a type after its `qualifiers`, such as an interface block.
    fn parse_special_declaration(
        &self,
        parser: &mut Parser,
        qualifiers: Qualifiers,
        start: SourceLocation,
    ) -> ParseResult<bool>;

    /// Parses the qualifiers that follow the name of a variable or field, or a function's parameter list.
    fn parse_declarator_suffix(&self, _: &mut Parser, _: &mut Qualifiers) -> ParseResult<()> {
        Ok(())
    }

    /// Parses the rest of a variable's `declarator` and declares it. Returns whether it ended with `;`.
    fn parse_variable(&self, parser: &mut Parser, declarator: Declarator) -> ParseResult<bool>;

    /// Parses a type that is not a single keyword, a struct definition or the name of a declared type.
    fn parse_type(&self, _: &mut Parser) -> ParseResult<Option<TypeSpecifier>> {
        Ok(None)
    }

    /// Parses the `{…}` of the struct that starts at `keyword`.
    fn parse_struct_body(
        &self,
        parser: &mut Parser,
        name: Option<Symbol>,
        keyword: SourceLocation,
    ) -> ParseResult<Type> {
        parser.parse_struct_fields(name, keyword)
    }

    /// Parses one member declaration of a struct, or of the interface block with the qualifiers `block`.
    fn parse_member(&self, parser: &mut Parser, block: Option<&Qualifiers>, fields: &mut Fields) -> ParseResult<()>;

    /// Returns the implicit first parameter of the function that is about to be parsed, if it is a method.
    fn take_receiver(&self, _: &mut Parser) -> Option<VarId> {
        None
    }

    /// Declares the names that `receiver` brings into scope in its method.
    fn bind_receiver(&self, _: &mut Parser, _receiver: VarId, _: SourceLocation) {}

    fn parse_function_block(&self, parser: &mut Parser) -> ParseResult<Block> {
        parser.parse_block(BlockKind::Plain)
    }

    /// Runs after the initializer of a `for` loop is parsed.
    fn record_loop_initializer(&self, _: &mut Parser, _initializer: &Block) {}

    /// Parses a cast, if the current `(` opens one.
    fn parse_cast(&self, _: &mut Parser) -> ParseResult<Option<ExprId>> {
        Ok(None)
    }

    /// Parses an expression that starts with a template's name, or with a token that starts no other expression.
    fn parse_primary(&self, _: &mut Parser) -> ParseResult<Option<ExprId>> {
        Ok(None)
    }

    /// Parses the arguments that follow `base.name`, if it is a method call.
    fn parse_method_call(
        &self,
        parser: &mut Parser,
        base: ExprId,
        name: Symbol,
        location: SourceLocation,
    ) -> ParseResult<Option<ExprId>>;

    /// Resolves a variable that has no declaration in scope, such as a built-in one.
    fn resolve_undeclared_variable(
        &self,
        parser: &mut Parser,
        name: Symbol,
        location: SourceLocation,
    ) -> Option<ExprId>;

    /// Builds a call that takes precedence over functions, such as one to a method of the enclosing struct.
    fn call_indirect(&self, parser: &mut Parser, call: &CallSite) -> ParseResult<Option<ExprId>>;

    /// Builds a call to a built-in function. Returns `None` if there is none named `call.name`.
    fn call_builtin(&self, parser: &mut Parser, call: &CallSite) -> Option<ExprId>;
}
