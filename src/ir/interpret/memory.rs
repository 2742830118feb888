//! Loads and stores through lvalues. A buffer holds bytes, and any other variable holds its scalars in order.

use half::f16;
use smallvec::SmallVec;

use super::*;

/// An evaluated lvalue.
pub(super) struct Reference {
    var: VarId,
    /// The index of each field, element, column or component, starting at the variable.
    path: SmallVec<u32, 4>,
    /// The type at the end of `path`, before any swizzle.
    ty: Type,
    swizzle: Option<Swizzle>,
    /// Replaces `path` in a byte address buffer.
    byte_address: Option<usize>,
    is_out_of_bounds: bool,
}

impl Reference {
    pub fn to_variable(module: &Module, var: VarId) -> Self {
        let ty = module[var].ty;
        Self { var, path: SmallVec::new(), ty, swizzle: None, byte_address: None, is_out_of_bounds: false }
    }

    /// Returns the indices of the referenced scalars among the `count` scalars of `ty`.
    fn select_scalars(&self, count: usize) -> impl Iterator<Item = usize> {
        let components = self.swizzle.as_ref().map(Swizzle::components);
        (0..components.map_or(count, <[u8]>::len)).map(move |index| components.map_or(index, |it| it[index].into()))
    }
}

/// A typed range of a buffer.
#[derive(Clone, Copy)]
pub struct BufferView<'l> {
    pub ty: Type,
    offset: usize,
    parts: &'l LayoutKind,
    /// The distance between the components of a vector that is part of a row-major matrix.
    component_stride: Option<u32>,
}

fn get_member_type(module: &Module, ty: Type, index: u32) -> Type {
    match ty {
        Type::Struct(id) => module[id].fields[index as usize].ty,
        _ => module.get_indexable_shape(ty).expect("the type has members").element,
    }
}

fn get_stored_scalar(ty: Type) -> Option<Scalar> {
    if let Type::Scalar(scalar) | Type::Atomic(scalar) = ty { Some(scalar) } else { None }
}

impl<'l> BufferView<'l> {
    pub fn new(ty: Type, offset: usize, layout: &'l TypeLayout) -> Self {
        Self { ty, offset, parts: &layout.parts, component_stride: None }
    }

    /// Returns the view of the field, element, column or component at `index`.
    pub fn select_member(self, module: &Module, index: u32) -> Self {
        let ty = get_member_type(module, self.ty, index);
        let scalar_size = ty.scalar().map_or(4, Scalar::byte_size);
        let (stride, count, parts, component_stride) = match *self.parts {
            LayoutKind::Fields(ref fields) => (fields[index as usize].0, 1, &fields[index as usize].1.parts, None),
            LayoutKind::Elements { stride, ref element_layout } => (stride, index, &element_layout.parts, None),
            LayoutKind::Matrix { stride, is_row_major: true } => {
                (scalar_size, index, &LayoutKind::Components, Some(stride))
            }
            LayoutKind::Matrix { stride, .. } => (stride, index, &LayoutKind::Components, None),
            LayoutKind::Components => (self.component_stride.unwrap_or(scalar_size), index, self.parts, None),
        };
        Self { ty, offset: self.offset + stride as usize * count as usize, parts, component_stride }
    }

    /// Appends the byte offset and the type of each scalar.
    pub fn collect_scalars(self, module: &Module, scalars: &mut Vec<(usize, Scalar)>) {
        match get_stored_scalar(self.ty) {
            Some(scalar) => scalars.push((self.offset, scalar)),
            None => (0..module.get_member_types(self.ty).len() as u32)
                .for_each(|index| self.select_member(module, index).collect_scalars(module, scalars)),
        }
    }
}

/// Decodes the `scalar` at the start of `bytes`. It is zero if there are too few.
pub fn decode_scalar(bytes: &[u8], scalar: Scalar) -> Value {
    let bytes = bytes.get(..scalar.byte_size() as usize).unwrap_or_default();
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match scalar {
        Scalar::Float => Value::Float(f32::from_bits(bits as u32)),
        Scalar::Double => Value::Double(f64::from_bits(bits)),
        Scalar::Float16 => Value::Float(f16::from_bits(bits as u16).to_f32()),
        _ => Value::Uint(bits as u32).convert(scalar),
    }
}

/// Encodes `value` as a `scalar` in a buffer, in the first `scalar.byte_size()` bytes of the result.
pub fn encode_scalar(value: Value, scalar: Scalar) -> [u8; 8] {
    u64::to_le_bytes(match scalar {
        Scalar::Float => value.as_f32().to_bits().into(),
        Scalar::Double => value.as_f64().to_bits(),
        Scalar::Float16 => f16::from_f32(value.as_f32()).to_bits().into(),
        _ => value.as_i64() as u64,
    })
}

impl Executor<'_, '_> {
    /// Clamps `index` to the length of the vector, matrix or sized array type `ty`.
    pub(super) fn clamp_index(&mut self, ty: Type, index: i64, span: Span) -> u32 {
        let length = self.module.get_indexable_shape(ty).expect("the type is indexable").length;
        let clamped = index.clamp(0, i64::from(length) - 1);
        if clamped != index {
            self.hazards.insert((Hazard::IndexOutOfBounds, span));
        }
        clamped as u32
    }

    /// Applies the swizzle, field access or indexing `access` to `base`. `index` is the value of its index operand.
    pub(super) fn access_member(&mut self, mut base: Reference, access: ExprId, index: Option<i64>) -> Reference {
        let (module, Expr { kind, ty, span, .. }, index) = (self.module, self.module[access], index.unwrap_or(0));
        let member = match kind {
            ExprKind::Swizzle(_, swizzle) => {
                let compose = |&index: &u8| base.swizzle.map_or(index, |inner| inner.components()[usize::from(index)]);
                let components: SmallVec<u8, 4> = swizzle.components().iter().map(compose).collect();
                return Reference { swizzle: Some(Swizzle::new(&components, false)), ..base };
            }
            ExprKind::Index(buffer, _) if module.is_byte_addressed(buffer) => {
                return Reference { ty, byte_address: Some(index as u32 as usize), ..base };
            }
            ExprKind::Field(_, field) => field,
            _ if matches!(base.ty, Type::Array(array) if module[array].length == 0) => {
                if !(0..self.get_runtime_length(&base) as i64).contains(&index) {
                    base.is_out_of_bounds = true;
                    self.hazards.insert((Hazard::IndexOutOfBounds, span));
                }
                index as u32
            }
            _ => {
                let index = self.clamp_index(module[module.collect_operands(access)[0]].ty, index, span);
                base.swizzle.take().map_or(index, |swizzle| swizzle.components()[index as usize].into())
            }
        };
        base.path.push(member);
        Reference { ty: get_member_type(module, base.ty, member), ..base }
    }

    /// Returns the index of the buffer that contains `reference`, if any, and the range that it refers to.
    fn find_buffer_view(&self, reference: &Reference) -> Option<(usize, BufferView<'_>)> {
        let Some(&Binding::Buffer { index, offset, ref layout }) = self.resources.bindings.get(&reference.var) else {
            return None;
        };
        let root = BufferView::new(self.module[reference.var].ty, offset, layout);
        let view = match reference.byte_address {
            Some(address) => {
                BufferView { ty: reference.ty, offset: offset + address, parts: &LayoutKind::Components, ..root }
            }
            None => reference.path.iter().fold(root, |view, &index| view.select_member(self.module, index)),
        };
        Some((index, view))
    }

    /// Returns the index of the buffer that contains `reference`, if any, and the offset and type of each scalar.
    fn locate_in_buffer(&self, reference: &Reference) -> Option<(usize, Vec<(usize, Scalar)>)> {
        let ((index, view), mut scalars) = (self.find_buffer_view(reference)?, Vec::new());
        view.collect_scalars(self.module, &mut scalars);
        Some((index, reference.select_scalars(scalars.len()).map(|index| scalars[index]).collect()))
    }

    /// Returns the number of elements that fit in the runtime-sized `array`. It is 0 if no buffer is bound.
    pub(super) fn get_runtime_length(&self, array: &Reference) -> usize {
        match self.find_buffer_view(array) {
            Some((index, BufferView { offset, parts: &LayoutKind::Elements { stride, .. }, .. })) => {
                self.resources.buffers[index].len().saturating_sub(offset) / stride as usize
            }
            _ => 0,
        }
    }

    /// Returns the index of the first scalar of `reference` in its variable.
    fn get_scalar_offset(&self, reference: &Reference) -> usize {
        let (module, mut ty, mut offset) = (self.module, self.module[reference.var].ty, 0);
        for &index in &reference.path {
            let member = get_member_type(module, ty, index);
            offset += match ty {
                Type::Struct(id) => {
                    module[id].fields[..index as usize].iter().map(|it| module.scalar_count(it.ty)).sum()
                }
                _ => module.scalar_count(member) * index as usize,
            };
            ty = member;
        }
        offset
    }

    fn get_variable_mut(&mut self, var: VarId) -> &mut Constant {
        let values = match self.module[var].storage {
            Storage::Shared => self.shared_variables.entry(var).or_default(),
            _ => &mut self.invocation.variables[var.index()],
        };
        if values.is_empty() {
            *values = self.module.create_zero_constant(self.module[var].ty);
        }
        values
    }

    pub(super) fn load(&mut self, reference: &Reference) -> Constant {
        let (module, count) = (self.module, self.module.scalar_count(reference.ty));
        let select = |values: &[Value]| reference.select_scalars(count).map(|index| values[index]).collect();
        if reference.is_out_of_bounds {
            return select(&module.create_zero_constant(reference.ty));
        }
        if let Some((index, scalars)) = self.locate_in_buffer(reference) {
            let bytes = &self.resources.buffers[index];
            let read_scalar = |(offset, scalar)| decode_scalar(bytes.get(offset..).unwrap_or_default(), scalar);
            return scalars.into_iter().map(read_scalar).collect();
        }
        let offset = self.get_scalar_offset(reference);
        match (&module[reference.var], self.resources.bindings.get(&reference.var)) {
            (_, Some(Binding::Value(values))) => select(&values[offset..]),
            (Var { value: Some(values), .. }, _) => select(&values[offset..]),
            (Var { storage: Storage::Resource(ResourceSpace::Handle), .. }, _) => Constant::new(),
            _ => select(&self.get_variable_mut(reference.var)[offset..]),
        }
    }

    pub(super) fn store(&mut self, reference: &Reference, values: &[Value]) {
        if reference.is_out_of_bounds {
            return;
        }
        if let Some((index, scalars)) = self.locate_in_buffer(reference) {
            for ((offset, scalar), &value) in scalars.into_iter().zip(values).filter(|_| !self.invocation.is_discarded)
            {
                if let Some(bytes) = self.resources.buffers[index].get_mut(offset..offset + scalar.byte_size() as usize)
                {
                    bytes.copy_from_slice(&encode_scalar(value, scalar)[..bytes.len()]);
                }
            }
            return;
        }
        let offset = self.get_scalar_offset(reference);
        let variable = self.get_variable_mut(reference.var);
        reference.select_scalars(values.len()).zip(values).for_each(|(index, &value)| variable[offset + index] = value);
    }
}
