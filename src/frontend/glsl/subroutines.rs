//! No target has subroutines, so a subroutine uniform is lowered to an index, and a call through it to a `switch`.
//!
//! ```text
//! subroutine uniform Shade shade;        uniform uint shade;
//! shade(p)                               Shade(shade, p), which calls the function of that index
//! ```

use crate::frontend::diagnostics::ParseResult;
use crate::frontend::keywords::{IdentifierKind, Qualifier};
use crate::frontend::parse::library::CallSite;
use crate::frontend::parse::{Parser, Qualifiers};
use crate::frontend::sema::{Exprs, SymbolKind};
use crate::frontend::token::SourceLocation;
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

#[derive(Default)]
pub struct Subroutines {
    /// The dispatch function of each subroutine type. Its first parameter is the subroutine index.
    dispatchers: Vec<FunctionId>,
    uniforms: Vec<(VarId, FunctionId)>,
    /// Each subroutine function, with its index and the dispatchers of its subroutine types.
    functions: Vec<(FunctionId, u32, Vec<FunctionId>)>,
}

fn parse_subroutine_type(parser: &mut Parser) -> ParseResult<FunctionId> {
    let (name, location) = parser.parse_name()?;
    let dispatcher = parser
        .language
        .subroutines
        .dispatchers
        .iter()
        .find(|&&dispatcher| parser.check.module[dispatcher].name == name);
    dispatcher.copied().ok_or_else(|| {
        parser.check.report.error(DiagnosticCode::UndeclaredIdentifier, location, "Undeclared subroutine type.")
    })
}

/// Parses a subroutine type, function or uniform, starting at the `subroutine` keyword.
pub fn parse_subroutine(parser: &mut Parser, qualifiers: Qualifiers, start: SourceLocation) -> ParseResult<()> {
    parser.cursor.advance();
    if parser.eat_word(IdentifierKind::Qualifier(Qualifier::Uniform)) {
        let (dispatcher, (name, location)) = (parse_subroutine_type(parser)?, parser.parse_declared_name()?);
        parser.expect(b';')?;
        let var = Var {
            name,
            ty: Type::UINT,
            storage: Storage::Uniform,
            span: parser.cursor.span_from(start.site),
            init: None,
            value: None,
        };
        let var = parser.declare_variable(var, location);
        parser.language.subroutines.uniforms.extend(var.map(|var| (var, dispatcher)));
        return Ok(());
    }
    let mut types = Vec::new();
    if parser.cursor.eat(b'(') {
        while types.is_empty() || parser.cursor.eat(b',') {
            types.push(parse_subroutine_type(parser)?);
        }
        parser.expect(b')')?;
    }
    let (result, result_qualifiers) =
        (parser.parse_qualifiers().and_then(|_| parser.parse_type())?, Qualifiers::default());
    let function = parser.parse_function(result, result_qualifiers, start.site)?;
    if types.is_empty() {
        let module = &mut parser.check.module;
        let name = module.intern_symbol("index");
        let index = module.add_var(name, Type::UINT, Storage::Param(Direction::In), Span::NONE);
        module[function].params.insert(0, index);
        parser.check.functions[function.index()].has_body = true;
        parser.language.subroutines.dispatchers.push(function);
        return Ok(());
    }
    let signature = |function: FunctionId, from: usize| {
        let module = &parser.check.module;
        (
            module[function].result,
            module[function].params[from..]
                .iter()
                .map(|&it| (module[it].ty, module.get_direction(it)))
                .collect::<Vec<_>>(),
        )
    };
    if types.iter().any(|&dispatcher| signature(dispatcher, 1) != signature(function, 0)) {
        return Err(parser.check.report.error(
            DiagnosticCode::TypeMismatch,
            start,
            "The signature of this function does not match its subroutine type.",
        ));
    }
    let functions = &mut parser.language.subroutines.functions;
    let index = qualifiers.index.unwrap_or(functions.len() as u32);
    if functions.iter().any(|(_, other, _)| *other == index) {
        return Err(parser.check.report.error(DiagnosticCode::InvalidLayout, start, "Duplicate subroutine index."));
    }
    functions.push((function, index, types));
    Ok(())
}

/// Builds a call to the dispatcher. Returns `None` if `call.symbol` is not a subroutine uniform.
pub fn call_subroutine(parser: &mut Parser, call: &CallSite) -> Option<ExprId> {
    let Some(&SymbolKind::Var(var)) = parser.check.lookup(call.symbol) else { return None };
    let &(_, dispatcher) = parser.language.subroutines.uniforms.iter().find(|(uniform, _)| *uniform == var)?;
    parser
        .check
        .module
        .add_note(call.span, "The target has no subroutines, so an integer uniform selects the function.");
    let args: Exprs = [parser.check.module.build_var_ref(var, call.location.site)]
        .into_iter()
        .chain(call.args.iter().copied())
        .collect();
    Some(parser.call_user_function(&[dispatcher], &args, call.location, call.span))
}

/// Generates the body of each dispatcher. Must run after all functions have been parsed.
pub fn generate_subroutine_dispatchers(parser: &mut Parser) {
    let (module, span) = (&mut parser.check.module, Span::NONE);
    for &dispatcher in &parser.language.subroutines.dispatchers {
        let Function { params, result, .. } = module[dispatcher].clone();
        let case = |&(function, index, _): &(FunctionId, u32, _)| {
            let args: Exprs = params[1..].iter().map(|&param| module.build_var_ref(param, span)).collect();
            let (args, label) = (module.add_expr_list(&args), module.build_literal(Value::Uint(index), span));
            let call = module.add_expr(ExprKind::Call(function, args), result, span);
            let kinds = if result == Type::Void {
                vec![StmtKind::Expr(call), StmtKind::Break]
            } else {
                vec![StmtKind::Return(Some(call))]
            };
            Case {
                labels: vec![Some(label)],
                body: Block::from_stmts(kinds.into_iter().map(|kind| Stmt::new(kind, span)).collect()),
            }
        };
        let cases = parser
            .language
            .subroutines
            .functions
            .iter()
            .filter(|(.., types)| types.contains(&dispatcher))
            .map(case)
            .collect();
        let switch = Stmt::new(StmtKind::Switch(module.build_var_ref(params[0], span), cases), span);
        (module[dispatcher].body, module[dispatcher].span) = (Block::from_stmts(vec![switch]), span);
        parser.items.push((crate::frontend::parse::ItemOrder::LAST, Item::Function(dispatcher)));
    }
}
