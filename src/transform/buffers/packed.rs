//! Turns a buffer that has 16-bit members into an array of 32-bit words, which keeps every offset.
//!
//! ```text
//! struct S { float16_t a; uint16_t b; float c; };
//! RWStructuredBuffer<S> data;          uint data[];
//! data[i].c = data[0].a;               data[2u * i + 1u] = floatBitsToUint(unpackHalf2x16(data[0u] & 65535u).x);
//! ```
//!
//! A 16-bit store is two atomic operations, since another invocation may store to the other half of the word.

use std::rc::Rc;

use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};
use crate::transform::{self, HoistRules};

const LOW_HALF: u32 = 0xffff;

/// The byte address `offset + Σ index * stride`.
#[derive(Default)]
struct Address {
    offset: u32,
    terms: Vec<(ExprId, u32)>,
}

struct Rewriter<'a> {
    module: &'a mut Module,
    buffer: VarId,
    placement: &'a TypeLayout,
    /// The span of the expression that is being replaced.
    span: Span,
    error: Option<SourceDiagnostic>,
}

pub fn pack_16_bit_buffers(module: &mut Module, packs_uniforms: bool) -> Result<(), SourceDiagnostic> {
    let mut interface = Interface::clone(&module.interface);
    let mut is_hoisted = false;
    for resource in &mut interface.resources {
        let (buffer, placement) = (resource.var, std::mem::take(&mut resource.layout));
        let is_uniform = module.get_register_class(buffer) == 'b';
        if !module.contains_type(module[buffer].ty, &Type::is_16_bit) || (is_uniform && !packs_uniforms) {
            resource.layout = placement;
            continue;
        }
        if !std::mem::replace(&mut is_hoisted, true) {
            transform::flatten_switches(module);
            transform::hoist_side_effects(module, &HoistRules::STORES_AS_STATEMENTS);
        }
        module[buffer].ty = create_word_array_type(module, buffer, placement.size);
        module.add_note(
            module[buffer].span,
            "The target has no 16-bit types, so this buffer is an array of 32-bit words.",
        );
        (resource.layout, resource.is_raw) =
            (LayoutRules::Std430.compute_default_layout(module, module[buffer].ty), !is_uniform);
        let mut error = None;
        module.rewrite_bodies(|module, _, body| {
            let mut rewriter =
                Rewriter { module, buffer, placement: &placement, span: Span::NONE, error: error.take() };
            body.rewrite(&mut |block| {
                for stmt in std::mem::take(&mut block.stmts) {
                    rewriter.rewrite_statement(stmt, &mut block.stmts);
                }
            });
            error = rewriter.error;
        });
        error.map_or(Ok(()), Err)?;
    }
    if is_hoisted {
        module.interface = Rc::new(interface);
        module.clear_unused_exprs();
        module.analyze_effects().expect("the frontend rejects recursion");
        module.refresh_traits();
    }
    Ok(())
}

/// `uint[]` for a storage buffer. A uniform buffer is a struct, and the stride of its arrays is 16 bytes.
fn create_word_array_type(module: &mut Module, buffer: VarId, byte_size: u32) -> Type {
    if module.get_register_class(buffer) != 'b' {
        return module.intern_array_type(Type::UINT, 0);
    }
    let ty = module.intern_array_type(Type::Vector(Scalar::Uint, 4), byte_size.div_ceil(16));
    let name = format!("{}Words", module.mangle_type_name(module[buffer].ty));
    let field =
        Field { name: module.intern_symbol(&format!("{}_words", &module[module[buffer].name])), ty, span: Span::NONE };
    let id = module.add_struct(&name, vec![field], Span::NONE);
    let index = module.items.iter().position(|&item| item == Item::Var(buffer)).unwrap_or(0);
    module.items.insert(index, Item::Struct(id));
    Type::Struct(id)
}

impl<'a> Rewriter<'a> {
    fn is_in_buffer(&self, expr: ExprId) -> bool {
        self.module.find_root_variable(expr) == Some(self.buffer)
    }

    fn report(&mut self, message: &str) {
        self.error
            .get_or_insert_with(|| SourceDiagnostic::error(DiagnosticCode::UnsupportedByTarget, self.span, message));
    }

    fn create_uint(&mut self, value: u32) -> ExprId {
        self.module.build_literal(Value::Uint(value), self.span)
    }

    fn apply_operator(&mut self, left: ExprId, op: BinaryOp, right: u32) -> ExprId {
        let right = self.create_uint(right);
        self.module.build_binary(op, left, right, self.module[left].ty)
    }

    /// Copies of the components, rows, elements or fields of `whole`, or none once the code has grown too large.
    fn copy_parts(&mut self, whole: ExprId) -> Vec<ExprId> {
        self.error = self.error.take().or(limit_checks::check_growth(self.module, self.span).err());
        let count =
            if self.error.is_some() { 0 } else { self.module.get_member_types(self.module[whole].ty).len() as u32 };
        let copy_part = |index| {
            let copy = self.module.duplicate_expr(whole);
            self.module.build_access(copy, index)
        };
        (0..count).map(copy_part).collect()
    }

    /// Adds the offset of `lvalue` to `address`. Returns its placement and, for a vector, the stride of its components.
    fn locate(&mut self, lvalue: ExprId, address: &mut Address) -> (&'a TypeLayout, u32) {
        let Expr { kind, ty, .. } = self.module[lvalue];
        let Some(base) = self.module.get_operand(kind, 0) else { return (self.placement, 0) };
        let (outer, outer_component_stride) = self.locate(base, address);
        let size = ty.scalar().map_or(0, Scalar::byte_size);
        let (stride, inner, component_stride) = match (&outer.parts, kind) {
            _ if self.module[base].ty.is_vector() => (outer_component_stride, outer, size),
            (LayoutKind::Fields(fields), ExprKind::Field(_, field)) => {
                (fields[field as usize].0, &fields[field as usize].1, size)
            }
            (LayoutKind::Elements { stride, element_layout: each }, _) => (*stride, &**each, size),
            (&LayoutKind::Matrix { stride, is_row_major: true }, _) => (size, outer, stride),
            (&LayoutKind::Matrix { stride, is_row_major: false }, _) => (stride, outer, size),
            _ => (0, outer, size),
        };
        let count = match kind {
            ExprKind::Swizzle(_, swizzle) => swizzle.components()[0].into(),
            ExprKind::Index(_, index) => self.module.evaluate_integer(index).unwrap_or_else(|| {
                self.rewrite_expression(index);
                address.terms.push((index, stride));
                0
            }),
            _ => 1,
        };
        address.offset = address.offset.wrapping_add(stride.wrapping_mul(count as u32));
        (inner, component_stride)
    }

    /// `address / unit`, rounded down.
    fn divide_address(&mut self, address: &Address, unit: u32) -> ExprId {
        if address.terms.iter().any(|(_, stride)| stride % unit != 0) {
            let halves = self.divide_address(address, 2);
            return self.apply_operator(halves, BinaryOp::Div, unit / 2);
        }
        let mut terms = Vec::new();
        for &(index, stride) in &address.terms {
            let index = self.module.duplicate_expr(index);
            let index = transform::convert_scalar_type(self.module, index, Scalar::Uint);
            terms.push(if stride == unit { index } else { self.apply_operator(index, BinaryOp::Mul, stride / unit) });
        }
        if address.offset >= unit || terms.is_empty() {
            terms.push(self.create_uint(address.offset / unit));
        }
        let sum = terms.into_iter().reduce(|sum, term| self.module.build_binary(BinaryOp::Add, sum, term, Type::UINT));
        sum.expect("an address has a term")
    }

    /// `address / unit % count`
    fn compute_component_index(&mut self, address: &Address, unit: u32, count: u32) -> ExprId {
        if address.terms.iter().all(|(_, stride)| stride % (unit * count) == 0) {
            return self.create_uint(address.offset / unit % count);
        }
        let quotient = self.divide_address(address, unit);
        self.apply_operator(quotient, BinaryOp::Rem, count)
    }

    /// The lvalue of the word that contains `address`.
    fn select_word(&mut self, address: &Address) -> ExprId {
        let (buffer, span) = (self.module.build_var_ref(self.buffer, self.span), self.span);
        if self.module.get_register_class(self.buffer) != 'b' {
            let index = self.divide_address(address, 4);
            return self.module.add_expr(ExprKind::Index(buffer, index), Type::UINT, span);
        }
        let (registers, index) = (self.module.build_access(buffer, 0), self.divide_address(address, 16));
        let register = self.module.add_expr(ExprKind::Index(registers, index), Type::Vector(Scalar::Uint, 4), span);
        let component = self.compute_component_index(address, 4, 4);
        self.module.add_expr(ExprKind::Index(register, component), Type::UINT, span)
    }

    /// Shifts `bits` to or from the half of its word that `address` names.
    fn shift_by_half(&mut self, bits: ExprId, op: BinaryOp, address: &Address) -> ExprId {
        let half = self.compute_component_index(address, 2, 2);
        let shifted = match self.module.evaluate_integer(half) {
            Some(0) => return bits,
            Some(_) => self.apply_operator(bits, op, 16),
            None => {
                let distance = self.apply_operator(half, BinaryOp::Mul, 16);
                self.module.build_binary(op, bits, distance, Type::UINT)
            }
        };
        self.module.fold_constant_expr(shifted);
        shifted
    }

    fn get_address(&mut self, lvalue: ExprId) -> Address {
        if self.module[lvalue].ty.is_double() {
            self.report("A buffer that has 16-bit members cannot also have `double` members in this target.");
        }
        let mut address = Address::default();
        self.locate(lvalue, &mut address);
        address
    }

    fn load(&mut self, lvalue: ExprId) -> ExprId {
        let (ty, span) = (self.module[lvalue].ty, self.span);
        let Type::Scalar(scalar) = ty else {
            let parts: Vec<_> = self.copy_parts(lvalue).into_iter().map(|part| self.load(part)).collect();
            return self.module.build_constructor(ty, &parts, span);
        };
        let address = self.get_address(lvalue);
        let mut bits = self.select_word(&address);
        if scalar.is_16_bit() {
            bits = self.shift_by_half(bits, BinaryOp::Shr, &address);
        }
        match scalar {
            Scalar::Float => self.module.build_builtin_call(Builtin::UintBitsToFloat, &[bits], ty, span),
            Scalar::Float16 => {
                let pair = self.module.build_builtin_call(Builtin::UnpackHalf, &[bits], Type::VEC2, span);
                self.module.build_access(pair, 0)
            }
            Scalar::Uint16 => self.apply_operator(bits, BinaryOp::BitAnd, LOW_HALF),
            Scalar::Int16 => {
                let high = self.apply_operator(bits, BinaryOp::Shl, 16);
                let signed = transform::convert_scalar_type(self.module, high, Scalar::Int);
                self.apply_operator(signed, BinaryOp::Shr, 16)
            }
            _ => transform::convert_scalar_type(self.module, bits, scalar),
        }
    }

    /// `value` does not read the buffer unless it is a scalar.
    fn store(&mut self, lvalue: ExprId, value: ExprId, out: &mut Vec<Stmt>) {
        let span = self.span;
        let Type::Scalar(scalar) = self.module[lvalue].ty else {
            let parts = self.copy_parts(lvalue).into_iter().zip(self.copy_parts(value));
            return parts.for_each(|(target, part)| self.store(target, part, out));
        };
        let address = self.get_address(lvalue);
        let bits = match scalar {
            Scalar::Float => self.module.build_builtin_call(Builtin::FloatBitsToUint, &[value], Type::UINT, span),
            Scalar::Float16 => {
                let zero = self.module.build_zero(Type::FLOAT, span);
                let pair = self.module.build_constructor(Type::VEC2, &[value, zero], span);
                self.module.build_builtin_call(Builtin::PackHalf, &[pair], Type::UINT, span)
            }
            Scalar::Int16 => {
                let unsigned = transform::convert_scalar_type(self.module, value, Scalar::Uint);
                self.apply_operator(unsigned, BinaryOp::BitAnd, LOW_HALF)
            }
            _ => transform::convert_scalar_type(self.module, value, Scalar::Uint),
        };
        if !scalar.is_16_bit() {
            let word = self.select_word(&address);
            return out.push(self.module.build_assignment(word, bits, span));
        }
        // The first operation changes what the value and the indices may read.
        let indices = address.terms.iter().map(|&(index, _)| (index, "index"));
        for (operand, name) in indices.chain([(bits, "bits")]) {
            if !self.module[operand].is_constant()
                && (!self.module.is_simple(operand) || self.module.references_var(operand, self.buffer))
            {
                out.push(self.module.move_to_temporary(operand, name, span));
            }
        }
        let mask = self.create_uint(LOW_HALF);
        let [mask, bits] = [mask, bits].map(|operand| self.shift_by_half(operand, BinaryOp::Shl, &address));
        let other_half = self.module.add_expr(ExprKind::Unary(UnaryOp::Complement, mask), Type::UINT, span);
        for (builtin, operand) in [(Builtin::AtomicAnd, other_half), (Builtin::AtomicOr, bits)] {
            let word = self.select_word(&address);
            let atomic = self.module.build_builtin_call(builtin, &[word, operand], Type::UINT, span);
            out.push(Stmt::new(StmtKind::Expr(atomic), span));
        }
    }

    fn rewrite_atomic(&mut self, atomic: ExprId, builtin: Builtin, args: &[ExprId]) {
        let scalar = self.module[args[0]].ty.scalar().unwrap_or(Scalar::Uint);
        if scalar == Scalar::Int && matches!(builtin, Builtin::AtomicMin | Builtin::AtomicMax) {
            self.report("A buffer that has 16-bit members has no signed atomic minimum or maximum in this target.");
        }
        let address = self.get_address(args[0]);
        let mut operands = vec![self.select_word(&address)];
        for &operand in &args[1..] {
            self.rewrite_expression(operand);
            operands.push(transform::convert_scalar_type(self.module, operand, Scalar::Uint));
        }
        let unsigned = self.module.build_builtin_call(builtin, &operands, Type::UINT, self.span);
        let result = transform::convert_scalar_type(self.module, unsigned, scalar);
        self.module.replace_expr(atomic, result);
    }

    fn rewrite_expression(&mut self, expr: ExprId) {
        let (Expr { kind, span, .. }, operands) = (self.module[expr], self.module.collect_operands(expr));
        let accesses_buffer = operands.first().is_some_and(|&first| self.is_in_buffer(first));
        self.span = span;
        let replacement = match (kind, &self.placement.parts) {
            _ if self.is_in_buffer(expr) => self.load(expr),
            (ExprKind::Builtin(Builtin::ArrayLength, _), &LayoutKind::Elements { stride, .. }) if accesses_buffer => {
                let buffer = self.module.build_var_ref(self.buffer, span);
                let word_count = self.module.build_builtin_call(Builtin::ArrayLength, &[buffer], Type::UINT, span);
                let half_count = self.apply_operator(word_count, BinaryOp::Mul, 2);
                self.apply_operator(half_count, BinaryOp::Div, stride / 2)
            }
            (ExprKind::Builtin(builtin, _), _) if builtin.is_atomic() && accesses_buffer => {
                return self.rewrite_atomic(expr, builtin, &operands);
            }
            _ => return operands.into_iter().for_each(|operand| self.rewrite_expression(operand)),
        };
        self.module.replace_expr(expr, replacement);
    }

    fn rewrite_statement(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        let store = match stmt.kind {
            StmtKind::Expr(expr)
                if self.module.collect_operands(expr).first().is_some_and(|&first| self.is_in_buffer(first)) =>
            {
                self.module.expand_store(expr)
            }
            _ => None,
        };
        let Some((target, value)) = store else {
            stmt.exprs().for_each(|expr| self.rewrite_expression(expr));
            return out.push(stmt);
        };
        self.rewrite_expression(value);
        self.span = stmt.span;
        if !self.module[target].ty.is_scalar() {
            for index in self
                .module
                .collect_indices(target)
                .into_iter()
                .filter(|&it| self.module.references_var(it, self.buffer))
                .collect::<Vec<_>>()
            {
                self.rewrite_expression(index);
                out.push(self.module.move_to_temporary(index, "index", stmt.span));
            }
            out.push(self.module.move_to_temporary(value, "value", stmt.span));
        }
        self.store(target, value, out);
    }
}
