//! The methods of HLSL's buffers, which are arrays in the IR.

use super::calls::{assign_out_arguments, build_bitcast, call_interlocked};
use crate::frontend::glsl;
use crate::frontend::link::Varying;
use crate::frontend::parse::library::CallSite;
use crate::frontend::parse::{ItemOrder, Parser};
use crate::frontend::sema::Exprs;
use crate::ir::*;
use crate::source::Span;

/// Builds a method call on `buffer`. `load_type` is the `T` of `Load<T>`. Returns `None` if no overload matches.
pub(super) fn call_buffer_method(
    parser: &mut Parser,
    buffer: ExprId,
    load_type: Option<Type>,
    call: &CallSite,
) -> Option<ExprId> {
    let CallSite { name, args, location, span, .. } = *call;
    let (var, element) = (
        parser.check.module.find_root_variable(buffer)?,
        parser.check.module.get_indexable_shape(parser.check.type_of(buffer))?.element,
    );
    if name == "GetDimensions" {
        let size = LayoutRules::Tight.compute_default_layout(&parser.check.module, element).size;
        let (length, size) = (
            parser.check.build_builtin_call(Builtin::ArrayLength, &[buffer], Type::UINT, span),
            parser.check.module.build_literal(Value::Uint(size), span),
        );
        return match parser.declared.byte_buffers.contains(&var) {
            true => {
                let bytes = parser.check.check_binary(BinaryOp::Mul, length, size, location);
                assign_out_arguments(parser, args, &[bytes], call)
            }
            false => assign_out_arguments(parser, args, [length, size].get(..args.len())?, call),
        };
    }
    if parser.declared.byte_buffers.contains(&var) {
        return call_byte_buffer_method(parser, var, load_type, call);
    }
    let step = match (name, args) {
        ("Load", &[index]) => return Some(parser.check.check_index(buffer, index, span)),
        ("IncrementCounter", []) | ("Append", [_]) => 1,
        ("DecrementCounter" | "Consume", []) => u32::MAX,
        _ => return None,
    };
    let counter = get_or_create_counter(parser, var, span)?;
    let index = glsl::build_counter_update(parser, counter, step, call);
    let element = if name.ends_with("Counter") { index } else { parser.check.check_index(buffer, index, span) };
    Some(args.iter().fold(element, |element, &value| parser.check.check_assignment(None, element, value, location)))
}

/// Returns the counter of `buffer`. Only Direct3D has hidden counters, so it is stored in a separate buffer.
fn get_or_create_counter(parser: &mut Parser, buffer: VarId, span: Span) -> Option<ExprId> {
    let module = &mut parser.check.module;
    (module[buffer].storage == Storage::Resource(ResourceSpace::ReadWrite)).then_some(())?;
    module.add_note(span, "Only Direct3D has hidden buffer counters, so the counter becomes a separate buffer.");
    let counter = *parser.declared.counters.entry(buffer).or_insert_with(|| {
        let (name, ty) = (
            module.intern_symbol(&format!("{}_counter", &module[module[buffer].name])),
            module.intern_array_type(Type::UINT, 0),
        );
        let var = module.add_var(name, ty, Storage::Resource(ResourceSpace::ReadWrite), Span::NONE);
        parser.items.push((parser.item_start, Item::Var(var)));
        var
    });
    let whole = module.build_var_ref(counter, span);
    Some(module.build_access(whole, 0))
}

/// Returns the `count` 32-bit elements of `buffer` that start at the byte offset `address`.
fn build_word_accesses(parser: &mut Parser, buffer: VarId, address: ExprId, count: u8, call: &CallSite) -> Exprs {
    let (check, CallSite { location, span, .. }) = (&mut parser.check, *call);
    let (address, four) = (
        check.expect_type(address, Type::UINT, |_| "An address".into()),
        check.module.build_literal(Value::Uint(4), span),
    );
    let first = check.check_binary(BinaryOp::Div, address, four, location);
    let copies = check.create_copies(first, count.into());
    let word = |(step, mut index): (u32, ExprId)| {
        if step > 0 {
            let step = check.module.build_literal(Value::Uint(step), span);
            index = check.check_binary(BinaryOp::Add, index, step, location);
        }
        let whole = check.module.build_var_ref(buffer, span);
        check.check_index(whole, index, span)
    };

    (0..).zip(copies).map(word).collect()
}

fn call_byte_buffer_method(
    parser: &mut Parser,
    buffer: VarId,
    load_type: Option<Type>,
    call: &CallSite,
) -> Option<ExprId> {
    let CallSite { name, args, location, span, .. } = *call;
    let (&address, rest) = args.split_first()?;
    let operation = name.trim_end_matches(['2', '3', '4']);
    let ty = load_type.unwrap_or(Type::scalar_or_vector(
        Scalar::Uint,
        name[operation.len()..].parse().ok().filter(|&width| width <= 4).unwrap_or(1),
    ));
    let scalar = ty
        .scalar()
        .filter(|_| ty.is_scalar_or_vector() && ty.scalar().is_some_and(|scalar| scalar.byte_size() == 4))?;
    let words = build_word_accesses(parser, buffer, address, ty.width(), call);
    match (operation, rest) {
        ("Load", []) => {
            let bits = if let [only] = words[..] {
                only
            } else {
                parser.check.build_constructor(ty.with_scalar(Scalar::Uint), &words, span)
            };
            Some(if scalar == Scalar::Float {
                build_bitcast(parser, "asfloat", bits, span)
            } else {
                parser.check.convert(bits, ty)
            })
        }
        ("Store", &[value]) => {
            let value = parser.check.expect_type(value, ty, |_| "The value to store".into());
            let bits = build_bitcast(parser, "asuint", value, span);
            let components = if ty.is_vector() { parser.check.split_into_parts(bits) } else { vec![bits] };
            assign_out_arguments(parser, &words, &components, call)
                .or_else(|| Some(parser.check.create_error_expr(location.site)))
        }
        _ => call_interlocked(parser, words[0], rest, call),
    }
}

/// Returns a global that holds the fragment position, for functions that do not take it as a parameter.
pub(super) fn get_or_declare_pixel_position(parser: &mut Parser, span: Span) -> VarId {
    if let Some(varying) = parser.declared.varyings.first() {
        return varying.var;
    }
    let name = parser.check.module.intern_symbol("pixel");
    let var = parser.check.module.add_var(name, Type::VEC4, Storage::Global, Span::NONE);
    parser.declared.varyings.push(Varying { var, is_output: false, builtin: Some(BuiltinValue::Position) });
    parser.declared.first_uses.insert(var, span);
    parser.items.push((ItemOrder::FIRST, Item::Var(var)));
    var
}
