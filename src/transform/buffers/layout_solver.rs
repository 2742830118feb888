//! Finds a type whose natural layout in the target matches a given `TypeLayout`.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::BufferRules;
use crate::ir::*;
use crate::source::{DiagnosticCode, SourceDiagnostic, Span};

/// The maximum number of struct members that WGSL guarantees.
const MAX_FIELD_COUNT: usize = 1023;

/// How a value of the source type is represented in the buffer.
#[derive(Debug, PartialEq)]
pub enum Representation {
    Unchanged,
    /// Booleans stored as `uint`s.
    BoolAsUint,
    Atomic,
    /// Stored in the leading components of a four-component vector.
    Widened(Rc<Representation>),
    Transposed(Rc<Representation>),
    /// An array's elements or a matrix's columns, stored as an array.
    Elements(Rc<Representation>),
    /// Stored in the struct field with this index.
    Field(u32, Rc<Representation>),
    /// Each part is stored separately, in fields of the same struct.
    Flattened(Vec<Rc<Representation>>),
}

type StoredType = (Type, Rc<Representation>);

/// A source type and the layout that its representation must have.
#[derive(Clone, PartialEq, Eq, Hash)]
struct LayoutRequest {
    ty: Type,
    placement: TypeLayout,
    is_atomic: bool,
}

struct Member {
    request: LayoutRequest,
    name: String,
    offset: u32,
    span: Span,
}

/// A struct under construction.
struct StructBuilder {
    fields: Vec<Field>,
    end: u32,
    /// The alignment of the struct's own offset, which no member's alignment may exceed.
    align: u32,
}

pub struct LayoutSolver {
    /// The layout rules for storage buffers and for uniform buffers, in that order.
    layout_rules: [LayoutRules; 2],
    /// Whether the current variable is a uniform buffer.
    is_uniform: bool,
    is_writable: bool,
    atomic_vars: FxHashSet<VarId>,
    atomic_fields: FxHashSet<(StructId, u32)>,
    cache: FxHashMap<(LayoutRequest, u32, u32, bool, bool), Option<StoredType>>,
    /// Maps each generated struct to the source struct that it replaces, if any.
    pub originals: FxHashMap<StructId, Option<StructId>>,
}

fn get_offset_alignment(offset: u32, max_alignment: u32) -> u32 {
    1 << (offset | max_alignment).trailing_zeros()
}

impl LayoutSolver {
    pub fn new(module: &Module, rules: &BufferRules) -> Self {
        let (atomic_vars, atomic_fields, known, originals) = Default::default();
        let mut solver = Self {
            layout_rules: [rules.storage, rules.uniform],
            is_uniform: false,
            is_writable: false,
            atomic_vars,
            atomic_fields,
            cache: known,
            originals,
        };
        for expr in module.collect_used_exprs().into_iter().filter(|_| rules.has_atomic_types) {
            let ExprKind::Builtin(builtin, args) = module[expr].kind else { continue };
            let mut lvalue = module[args].first().copied().filter(|_| builtin.is_atomic());
            while let Some(part) = lvalue.take() {
                match (module[part].kind, module.collect_operands(part).first().map(|&base| module[base].ty)) {
                    (ExprKind::Field(_, field), Some(Type::Struct(id))) => _ = solver.atomic_fields.insert((id, field)),
                    (ExprKind::Index(base, _) | ExprKind::Swizzle(base, _), _) => lvalue = Some(base),
                    _ => solver.atomic_vars.extend(module.find_root_variable(part)),
                }
            }
        }
        solver
    }

    fn get_layout_rules(&self) -> LayoutRules {
        self.layout_rules[usize::from(self.is_uniform)]
    }

    /// Returns the stored type of `var`. A shared variable has no `placement`, and changes only if it has atomics.
    pub fn solve_variable(
        &mut self,
        module: &mut Module,
        var: VarId,
        placement: Option<&TypeLayout>,
    ) -> Result<StoredType, SourceDiagnostic> {
        let Var { ty, storage, span, .. } = module[var];
        self.is_uniform = matches!(storage, Storage::Resource(ResourceSpace::Uniform | ResourceSpace::Push));
        self.is_writable = storage.is_mutable_global();
        let is_atomic = self.atomic_vars.contains(&var);
        if placement.is_none() && !is_atomic && !self.contains_atomics(module, ty) {
            return Ok((ty, Rc::new(Representation::Unchanged)));
        }
        let request = LayoutRequest {
            ty,
            placement: placement.cloned().unwrap_or_else(|| self.get_layout_rules().compute_default_layout(module, ty)),
            is_atomic,
        };
        let message = match ty {
            Type::Struct(id) if module[id].fields.len() > MAX_FIELD_COUNT => {
                "This buffer has more than 1,023 members. Group some in arrays or structs."
            }
            _ => {
                "No type in the target can represent the layout of this buffer. Remove its explicit offsets, or \
             pad its fields."
            }
        };
        // With a larger alignment the target would round the size up and require a larger buffer.
        let align = if self.is_uniform { 256 } else { get_offset_alignment(request.placement.size, 256) };
        self.solve_type(module, &request, align, 0)
            .or_else(|| self.solve_struct(module, &request, align, 0))
            .ok_or_else(|| SourceDiagnostic::error(DiagnosticCode::UnsupportedByTarget, span, message))
    }

    fn contains_atomics(&self, module: &Module, ty: Type) -> bool {
        let Type::Struct(id) = module.get_base_type(ty) else { return false };
        !self.atomic_fields.is_empty()
            && (0..).zip(&module[id].fields).any(|(index, field)| {
                self.atomic_fields.contains(&(id, index)) || self.contains_atomics(module, field.ty)
            })
    }

    /// WGSL requires 16-byte alignment for arrays and structs in a uniform buffer, but does not insert the padding.
    fn needs_16_byte_alignment(&self, ty: Type) -> bool {
        self.is_uniform && matches!(ty, Type::Array(_) | Type::Struct(_))
    }

    /// Returns a single type that satisfies `request`, if one exists. A struct is padded to `stride`.
    fn solve_type(
        &mut self,
        module: &mut Module,
        request: &LayoutRequest,
        align: u32,
        stride: u32,
    ) -> Option<StoredType> {
        let key = (request.clone(), align.min(32), stride, self.is_uniform, self.is_writable);
        if let Some(cached) = self.cache.get(&key) {
            return cached.clone();
        }
        let create_solution = |ty, stored| Some((ty, Rc::new(stored)));
        let solution = match (request.ty, &request.placement.parts) {
            (Type::Struct(_), _) => self.solve_struct(module, request, align, stride),
            (_, LayoutKind::Matrix { is_row_major: true, .. }) => {
                let columns = transpose_request(module, request);
                self.solve_type(module, &columns, align, 0)
                    .map(|(ty, stored)| (ty, Rc::new(Representation::Transposed(stored))))
            }
            (ty, parts @ LayoutKind::Matrix { .. })
                if self.get_layout_rules().compute_default_layout(module, ty).parts == *parts =>
            {
                create_solution(ty, Representation::Unchanged)
            }
            (_, &LayoutKind::Matrix { stride, .. } | &LayoutKind::Elements { stride, .. }) => {
                self.solve_array(module, request, align, stride)
            }
            (Type::Scalar(scalar), _) if request.is_atomic => {
                create_solution(Type::Atomic(scalar), Representation::Atomic)
            }
            _ if request.is_atomic => self.solve_array(module, request, align, 4),
            (ty, _) if ty.scalar() == Some(Scalar::Bool) => {
                create_solution(ty.with_scalar(Scalar::Uint), Representation::BoolAsUint)
            }
            (ty, _) => create_solution(ty, Representation::Unchanged),
        };
        let solution =
            solution.filter(|(ty, _)| self.get_layout_rules().compute_default_layout(module, *ty).align <= align);
        self.cache.insert(key, solution.clone());
        solution
    }

    fn solve_array(
        &mut self,
        module: &mut Module,
        request: &LayoutRequest,
        align: u32,
        stride: u32,
    ) -> Option<StoredType> {
        let (length, element) = (module.get_indexable_shape(request.ty)?.length, get_element_request(module, request)?);
        let (align, rules) = (get_offset_alignment(stride, align), self.get_layout_rules());
        (!self.is_uniform || stride.is_multiple_of(16)).then_some(())?;
        let fits = |module: &mut Module, (ty, _): &StoredType| {
            let pair = module.intern_array_type(*ty, 2);
            matches!(rules.compute_default_layout(module, pair).parts, LayoutKind::Elements { stride: own, .. } if own == stride)
        };
        let own = self.solve_type(module, &element, align, stride);
        let widened = own.clone().filter(|(ty, _)| ty.is_scalar_or_vector() && align >= 16);
        let widened = widened
            .and_then(|(ty, stored)| Some((Type::Vector(ty.scalar()?, 4), Rc::new(Representation::Widened(stored)))));
        let candidate = [own, widened].into_iter().flatten().find(|solution| fits(module, solution));
        let (ty, stored) = candidate
            .or_else(|| self.solve_struct(module, &element, align, stride).filter(|solution| fits(module, solution)))?;
        let array = module.add_array_type(ty, length, module.get_array_size(request.ty));
        let is_unchanged = array == request.ty && *stored == Representation::Unchanged;
        Some((array, Rc::new(if is_unchanged { Representation::Unchanged } else { Representation::Elements(stored) })))
    }

    /// Generates a struct that holds the fields of a struct, or wraps any other value.
    fn solve_struct(
        &mut self,
        module: &mut Module,
        request: &LayoutRequest,
        align: u32,
        stride: u32,
    ) -> Option<StoredType> {
        let (mut builder, limit) =
            (StructBuilder { fields: Vec::new(), end: 0, align }, if stride == 0 { u32::MAX } else { stride });
        let original = if let Type::Struct(id) = request.ty { Some(id) } else { None };
        let name = if request.ty.is_vector() || original.is_some() { "" } else { "value" };
        let whole = Member { request: request.clone(), name: name.into(), offset: 0, span: Span::NONE };
        let stored = if name.is_empty() {
            self.add_flattened_member(module, &mut builder, whole, limit)?
        } else {
            self.add_member(module, &mut builder, whole, limit)?
        };
        let own_align = builder
            .fields
            .iter()
            .map(|field| self.get_layout_rules().compute_default_layout(module, field.ty).align)
            .max()?;
        let rounding = if self.get_layout_rules() == LayoutRules::Registers { 16 } else { own_align };
        while builder.end.next_multiple_of(rounding) < stride {
            add_padding(module, &mut builder, stride)?;
        }
        let is_unchanged = |(index, part): (u32, &Rc<Representation>)| matches!(&**part, Representation::Field(field, inner) if *field == index && **inner == Representation::Unchanged);
        if original.is_some()
            && matches!(&*stored, Representation::Flattened(parts) if parts.len() == builder.fields.len() && (0..).zip(parts).all(is_unchanged))
        {
            return Some((request.ty, Rc::new(Representation::Unchanged)));
        }
        let name =
            format!("{}{}", module.mangle_type_name(request.ty), if original.is_some() { "Stored" } else { "_stored" });
        let id = module.add_struct(&name, builder.fields, Span::NONE);
        self.originals.insert(id, original);
        Some((Type::Struct(id), stored))
    }

    /// Adds `member`, which must end at or before `limit`, as one field or else flattened into several.
    fn add_member(
        &mut self,
        module: &mut Module,
        builder: &mut StructBuilder,
        member: Member,
        limit: u32,
    ) -> Option<Rc<Representation>> {
        let (offset, rules) = (member.offset, self.get_layout_rules());
        // WGSL allows no field, not even padding, between a struct and the next multiple of 16, so pad the struct.
        let is_padded =
            self.is_uniform && rules != LayoutRules::Registers && matches!(member.request.ty, Type::Struct(_));
        let stride = if is_padded { member.request.placement.size.next_multiple_of(16) } else { 0 };
        if let Some((ty, stored)) =
            self.solve_type(module, &member.request, get_offset_alignment(offset, builder.align), stride)
        {
            let natural_layout = rules.compute_default_layout(module, ty);
            let is_strict = self.needs_16_byte_alignment(ty) && rules != LayoutRules::Registers;
            let size = if is_strict { natural_layout.size.next_multiple_of(16) } else { natural_layout.size };
            if rules.align_offset(offset, &natural_layout) == offset
                && offset.saturating_add(size) <= limit
                && (!is_strict || offset.is_multiple_of(16))
            {
                while rules.align_offset(builder.end, &natural_layout) < offset {
                    add_padding(module, builder, offset)?;
                }
                builder.fields.push(Field { name: module.intern_symbol(&member.name), ty, span: member.span });
                builder.end = offset + natural_layout.size;
                return (builder.fields.len() <= MAX_FIELD_COUNT)
                    .then(|| Rc::new(Representation::Field(builder.fields.len() as u32 - 1, stored)));
            }
        }
        self.add_flattened_member(module, builder, member, limit)
    }

    fn add_flattened_member(
        &mut self,
        module: &mut Module,
        builder: &mut StructBuilder,
        whole: Member,
        limit: u32,
    ) -> Option<Rc<Representation>> {
        let Member { request, name, offset, span } = &whole;
        let part = |request, part_name: &str, relative_offset: u32, span| Member {
            request,
            name: if name.is_empty() { part_name.into() } else { format!("{name}_{part_name}") },
            offset: offset + relative_offset,
            span,
        };
        let mut members: Vec<_> = match (request.ty, &request.placement.parts) {
            (_, LayoutKind::Matrix { is_row_major: true, .. }) => {
                let transposed_member = Member { request: transpose_request(module, request), ..whole };
                return self
                    .add_flattened_member(module, builder, transposed_member, limit)
                    .map(|stored| Rc::new(Representation::Transposed(stored)));
            }
            (Type::Struct(id), LayoutKind::Fields(field_placements)) => (0..)
                .zip(module[id].fields.iter().zip(field_placements))
                .map(|(index, (field, (relative_offset, placement)))| {
                    let is_atomic = self.is_writable && self.atomic_fields.contains(&(id, index));
                    part(
                        LayoutRequest { ty: field.ty, placement: placement.clone(), is_atomic },
                        &module[field.name],
                        *relative_offset,
                        field.span,
                    )
                })
                .enumerate()
                .collect(),
            (ty, parts) => {
                let (element, length) = (get_element_request(module, request)?, module.get_indexable_shape(ty)?.length);
                let stride = if let LayoutKind::Matrix { stride, .. } | LayoutKind::Elements { stride, .. } = parts {
                    *stride
                } else {
                    element.placement.size
                };
                let label = |index: u32| {
                    if ty.is_vector() { "xyzw"[index as usize..][..1].to_owned() } else { index.to_string() }
                };
                (1..=MAX_FIELD_COUNT as u32).contains(&length).then_some(())?;
                (0..length)
                    .map(|index| part(element.clone(), &label(index), index * stride, *span))
                    .enumerate()
                    .collect()
            }
        };
        members.sort_by_key(|(_, member)| member.offset);
        let limits: Vec<_> = members.iter().skip(1).map(|(_, next)| next.offset).chain([limit]).collect();
        let add = |((index, member), limit): ((usize, Member), u32)| {
            Some((index, self.add_member(module, builder, member, limit)?))
        };
        let mut parts = members.into_iter().zip(limits).map(add).collect::<Option<Vec<_>>>()?;
        parts.sort_by_key(|(index, _)| *index);
        Some(Rc::new(Representation::Flattened(parts.into_iter().map(|(_, stored)| stored).collect())))
    }
}

fn add_padding(module: &mut Module, builder: &mut StructBuilder, end_offset: u32) -> Option<()> {
    let gap = end_offset - builder.end;
    let (element, size) = match get_offset_alignment(builder.end, builder.align) >= 16 && gap >= 16 {
        true => (Type::VEC4, 16),
        false => (Type::FLOAT, 4),
    };
    // In a uniform buffer, the elements of an array are 16 bytes apart.
    let count = if gap >= 4 * size && (size == 16 || builder.align < 16) { gap / size } else { 1 };
    let ty = if count == 1 { element } else { module.intern_array_type(element, count) };
    builder.fields.push(Field { name: module.intern_symbol("padding"), ty, span: Span::NONE });
    builder.end += size * count;
    (builder.fields.len() < MAX_FIELD_COUNT).then_some(())
}

/// Returns the request for an array's element, a matrix's column or a vector's component.
fn get_element_request(module: &Module, whole: &LayoutRequest) -> Option<LayoutRequest> {
    let ty = module.get_indexable_shape(whole.ty)?.element;
    let placement = if let LayoutKind::Elements { element_layout: each, .. } = &whole.placement.parts {
        (**each).clone()
    } else {
        LayoutRules::Tight.compute_default_layout(module, ty)
    };
    Some(LayoutRequest { ty, placement, is_atomic: whole.is_atomic })
}

/// Returns the request for the transpose: a row-major matrix has the layout of its column-major transpose.
fn transpose_request(module: &mut Module, matrix: &LayoutRequest) -> LayoutRequest {
    let LayoutKind::Matrix { stride, .. } = &matrix.placement.parts else { return matrix.clone() };
    let placement =
        TypeLayout { parts: LayoutKind::Matrix { stride: *stride, is_row_major: false }, ..matrix.placement.clone() };
    LayoutRequest { ty: module.transpose_type(matrix.ty), placement, is_atomic: matrix.is_atomic }
}
