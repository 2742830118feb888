//! Templates and methods. Their tokens are saved, and parsed as an ordinary function or struct on first use.

use rustc_hash::FxHashMap;

use super::buffers::call_buffer_method;
use super::textures::call_texture_method;
use super::tokens::{GREATER, LESS, expect_closing_angle, skip_body};
use crate::frontend::diagnostics::{ErrorReported, ParseResult};
use crate::frontend::keywords::IdentifierKind;
use crate::frontend::parse::Parser;
use crate::frontend::parse::library::CallSite;
use crate::frontend::sema::{Exprs, SymbolKind};
use crate::frontend::token::{SourceLocation, TokenKind};
use crate::ir::*;
use crate::source::{DiagnosticCode, Span};

/// Limits instantiation, which mutually recursive templates could otherwise continue indefinitely.
const INSTANCES: usize = 1000;

type Bindings = Vec<(Symbol, SymbolKind)>;

/// The first token index of each overload of a method, and the template arguments in its scope.
#[derive(Clone)]
struct Method {
    starts: Vec<usize>,
    names: Bindings,
    namespace: String,
}

#[derive(Clone)]
struct Template {
    params: Vec<Symbol>,
    /// The index of the first token after `template <…>`.
    start: usize,
    is_struct: bool,
    namespace: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TemplateArgument {
    /// With the majorness that a `typedef` has given it, as `FieldLayoutQualifiers::by_rows`.
    Type(Type, Option<bool>),
    Number(u32),
}

#[derive(Default)]
pub struct Generics {
    templates: Vec<Template>,
    instances: FxHashMap<(usize, Vec<TemplateArgument>), SymbolKind>,
    /// The arguments of the template being instantiated.
    arguments: Bindings,
    /// The name and first token index of each method of the struct being parsed.
    pub pending_methods: Vec<(Symbol, usize)>,
    methods: FxHashMap<(StructId, Symbol), Method>,
    /// The function of each parsed method, or `None` while it is being parsed.
    parsed_methods: FxHashMap<(StructId, usize), Option<FunctionId>>,
    /// The receiver type of the next function to be parsed. `this` is the receiver parameter of the current method.
    pub receiver: Option<StructId>,
    pub this: Option<VarId>,
}

pub(super) fn parse_template(parser: &mut Parser) -> ParseResult<()> {
    parser.cursor.advance();
    let mut params = Vec::new();
    while parser.cursor.eat_kind(LESS) || parser.cursor.eat(b',') {
        parser.parse_identifier_or_keyword()?;
        params.push(parser.parse_declared_name()?.0);
    }
    expect_closing_angle(parser)?;
    let (start, is_struct) = (parser.cursor.position, parser.peek_word() == Some(IdentifierKind::Struct));
    while !matches!(parser.cursor.peek_at(1).kind, TokenKind::Punctuator(b'(' | b'{') | TokenKind::End) {
        parser.cursor.advance();
    }
    let (name, location) = parser.parse_declared_name()?;
    skip_body(parser)?;
    parser.check.bind(
        name,
        SymbolKind::Template { index: parser.language.generics.templates.len(), is_struct },
        location,
    );
    parser.language.generics.templates.push(Template {
        params,
        start,
        is_struct,
        namespace: parser.check.namespace.clone(),
    });
    Ok(())
}

fn parse_template_arguments(parser: &mut Parser) -> ParseResult<Vec<TemplateArgument>> {
    let mut arguments = Vec::new();
    if parser.cursor.peek().kind != LESS {
        return Ok(arguments);
    }
    while parser.cursor.eat_kind(LESS) || parser.cursor.eat(b',') {
        arguments.push(if parser.is_type_at(0) {
            let written = parser.with_nesting(Parser::parse_type_argument)?;
            TemplateArgument::Type(written.ty, written.by_rows)
        } else {
            TemplateArgument::Number(parser.parse_count()?)
        });
    }
    expect_closing_angle(parser).map(|()| arguments)
}

fn instantiate_template(
    parser: &mut Parser,
    template: usize,
    arguments: Vec<TemplateArgument>,
    location: SourceLocation,
) -> ParseResult<SymbolKind> {
    let Template { params, start, is_struct, namespace } = parser.language.generics.templates[template].clone();
    if let Some(cached) = parser.language.generics.instances.get(&(template, arguments.clone())) {
        return Ok(cached.clone());
    } else if arguments.len() != params.len() {
        return Err(parser.check.report.error(
            DiagnosticCode::InvalidArgument,
            location,
            format!("This template takes {} argument(s) between `<` and `>`.", params.len()),
        ));
    } else if parser.language.generics.instances.len() + parser.language.generics.parsed_methods.len() >= INSTANCES {
        return Err(parser.check.report.fatal(
            DiagnosticCode::LimitExceeded,
            location,
            format!("The number of template instantiations exceeds the limit of {INSTANCES}."),
        ));
    }
    let bind_argument = |(&name, argument): (&Symbol, &TemplateArgument)| match *argument {
        TemplateArgument::Type(ty, by_rows) => (name, SymbolKind::Alias(ty, by_rows)),
        TemplateArgument::Number(number) => {
            (name, SymbolKind::Expr(parser.check.build_int_literal(number as i32, Span::NONE)))
        }
    };
    let names: Bindings = params.iter().zip(&arguments).map(bind_argument).collect();
    let outer = std::mem::replace(&mut parser.language.generics.arguments, names.clone());
    let instance = parser.parse_out_of_line(start, Some(namespace), names, |parser| match is_struct {
        true => Ok(SymbolKind::Alias(parser.parse_type()?.ty, None)),
        false => Ok(SymbolKind::Functions([parser.parse_detached_function()?][..].into())),
    });
    parser.language.generics.arguments = outer;
    // A failed instantiation is cached too, so that it is not parsed again at each use.
    let instance = instance.unwrap_or(SymbolKind::Alias(Type::Error, None));
    parser.language.generics.instances.insert((template, arguments), instance.clone());
    Ok(instance)
}

pub fn parse_template_type(parser: &mut Parser, template: usize) -> ParseResult<Type> {
    let (location, arguments) = (parser.cursor.advance(), parse_template_arguments(parser)?);
    Ok(if let SymbolKind::Alias(ty, _) = instantiate_template(parser, template, arguments, location)? {
        ty
    } else {
        Type::Error
    })
}

pub fn parse_template_call(parser: &mut Parser, template: usize) -> ParseResult<ExprId> {
    let (location, mut arguments) = (parser.cursor.advance(), parse_template_arguments(parser)?);
    let (args, span) = (parser.parse_arguments()?, parser.cursor.span_from(location.site));
    let Template { params, start, .. } = &parser.language.generics.templates[template];
    let header = parser.cursor.tokens[*start..]
        .iter()
        .skip_while(|token| !token.is_punctuator(b'('))
        .take_while(|token| !token.is_punctuator(b')'));
    let header: Vec<_> = header.map(|token| token.kind).collect();
    // A parameter of type `T` deduces `T`, and one of type `vector<T, N>` deduces both `T` and `N`.
    let deduce = |&param: &Symbol| {
        let (mut index, mut template_arg_index) = (0, None);
        header.iter().find_map(|&kind| {
            match kind {
                LESS => template_arg_index = Some(0),
                GREATER => template_arg_index = None,
                TokenKind::Punctuator(b',') if template_arg_index.is_some() => template_arg_index = Some(1),
                TokenKind::Punctuator(b',') => index += 1,
                _ => {}
            }
            let ty = parser.check.type_of(*args.get(index).filter(|_| kind == TokenKind::Identifier(param))?);
            match template_arg_index {
                None if parser.check.module.is_matrix_array(ty) => Some(TemplateArgument::Type(ty, None)),
                None => Some(TemplateArgument::Type(parser.check.module.get_base_type(ty), None)),
                Some(0) => ty.scalar().map(|scalar| TemplateArgument::Type(Type::Scalar(scalar), None)),
                Some(_) => Some(TemplateArgument::Number(ty.width().into())),
            }
        })
    };
    arguments.extend(params.iter().skip(arguments.len()).map_while(deduce).collect::<Vec<_>>());
    Ok(match instantiate_template(parser, template, arguments, location)? {
        SymbolKind::Functions(overloads) => parser.call_user_function(&overloads, &args, location, span),
        _ => parser.check.create_error_expr(span),
    })
}

/// Moves the pending methods from index `first` onward to the struct `id`.
pub fn attach_methods(parser: &mut Parser, id: StructId, first: usize, namespace: String) {
    let Generics { pending_methods: found_methods, methods, arguments, .. } = &mut parser.language.generics;
    for (name, start) in found_methods.drain(first..) {
        methods
            .entry((id, name))
            .or_insert_with(|| Method { starts: Vec::new(), names: arguments.clone(), namespace: namespace.clone() })
            .starts
            .push(start);
    }
}

/// If the member that began at token `start` is a method, records it, skips its body and returns true.
pub fn skip_method(parser: &mut Parser, start: usize) -> ParseResult<bool> {
    if !(parser.cursor.peek_at(1).is_punctuator(b'(') || parser.is_at_contextual_keyword("operator")) {
        return Ok(false);
    } else if parser.is_at_contextual_keyword("operator") {
        return Err(parser.check.report.fatal(
            DiagnosticCode::UnsupportedFeature,
            parser.cursor.peek().location,
            "Operator overloading is not supported. Use a named function.",
        ));
    }
    let (name, _) = parser.parse_declared_name()?;
    parser.language.generics.pending_methods.push((name, start));
    skip_body(parser)?;
    parser.cursor.eat(b';');
    Ok(true)
}

/// Builds a method call on `receiver`. Returns `None` if the struct `id` has no such method.
fn call_struct_method(
    parser: &mut Parser,
    receiver: ExprId,
    id: StructId,
    call: &CallSite,
) -> Option<ParseResult<ExprId>> {
    let Method { starts, mut names, namespace } = parser.language.generics.methods.get(&(id, call.symbol))?.clone();
    names.push((parser.check.module[id].name, SymbolKind::Alias(Type::Struct(id), None)));
    let mut overloads = Vec::new();
    for start in starts {
        if !parser.language.generics.parsed_methods.contains_key(&(id, start)) {
            parser.language.generics.parsed_methods.insert((id, start), None);
            let this = parser.language.generics.this;
            parser.language.generics.receiver = Some(id);
            let function = parser.parse_out_of_line(
                start,
                Some(namespace.clone()),
                names.clone(),
                Parser::parse_detached_function,
            );
            (parser.language.generics.receiver, parser.language.generics.this) = (None, this);
            let Ok(function) = function else { return Some(Err(ErrorReported)) };
            parser.language.generics.parsed_methods.insert((id, start), Some(function));
            infer_receiver_direction(parser, function);
        }
        overloads.extend(parser.language.generics.parsed_methods[&(id, start)]);
    }
    let args: Exprs = [receiver].iter().chain(call.args).copied().collect();
    Some(Ok(match overloads[..] {
        [] => parser.check.report_invalid_expr(
            DiagnosticCode::Recursion,
            &[],
            call.location,
            format!("Function `{}` is recursive, which shaders do not allow. Use a loop.", call.name),
        ),
        _ => parser.call_user_function(&overloads, &args, call.location, call.span),
    }))
}

/// Passes the receiver by value if `function` does not modify it, so that the method can be called on a uniform.
fn infer_receiver_direction(parser: &mut Parser, function: FunctionId) {
    let module = &mut parser.check.module;
    let (this, mut is_modified) = (module[function].params[0], false);
    module.visit_block(&module[function].body, &mut |expr| {
        let writes_receiver = |(&param, &arg): (&VarId, &ExprId)| {
            module.get_direction(param) != Direction::In && module.find_root_variable(arg) == Some(this)
        };
        match module[expr].kind {
            ExprKind::Call(callee, args) => {
                is_modified |= module[callee].params.iter().zip(&module[args]).any(writes_receiver)
            }
            _ => module
                .for_each_store_target(expr, |target| is_modified |= module.find_root_variable(target) == Some(this)),
        }
    });
    module[this].storage = Storage::Param(if is_modified { Direction::InOut } else { Direction::In });
}

/// Resolves an unqualified call inside a method to another method of the same struct.
pub fn call_sibling_method(parser: &mut Parser, call: &CallSite) -> Option<ParseResult<ExprId>> {
    let this = parser.language.generics.this?;
    let (receiver, Type::Struct(id)) =
        (parser.check.module.build_var_ref(this, call.span), parser.check.module[this].ty)
    else {
        return None;
    };
    call_struct_method(parser, receiver, id, call)
}

/// Parses `base.name(…)`, starting at the `(` or `<`.
pub fn parse_method_arguments(
    parser: &mut Parser,
    base: ExprId,
    symbol: Symbol,
    location: SourceLocation,
) -> ParseResult<ExprId> {
    let load_type =
        if let [TemplateArgument::Type(ty, _)] = parse_template_arguments(parser)?[..] { Some(ty) } else { None };
    let (args, name) = (parser.parse_arguments()?, parser.check.module[symbol].to_owned());
    let call = CallSite {
        name: &name,
        symbol,
        args: &args,
        location,
        span: parser.cursor.span_from(parser.check.span_of(base)),
    };
    let resolved = match parser.check.type_of(base) {
        _ if args.iter().any(|&arg| parser.check.type_of(arg) == Type::Error) => {
            Some(parser.check.create_error_expr(call.span))
        }
        Type::Texture(ty) => call_texture_method(parser, base, ty, &call),
        Type::Array(array) if parser.check.module[array].length == 0 => {
            call_buffer_method(parser, base, load_type, &call)
        }
        Type::Struct(id) => call_struct_method(parser, base, id, &call).transpose()?,
        _ => None,
    };
    Ok(resolved.unwrap_or_else(|| {
        let message = format!(
            "{} has no method `{name}` that takes these arguments.",
            parser.check.format_quoted_type(parser.check.type_of(base))
        );
        parser.check.report_invalid_expr(DiagnosticCode::NoMatchingOverload, &[base], location, message)
    }))
}
