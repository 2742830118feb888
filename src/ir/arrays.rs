//! Array types. Arrays with equal element types and lengths are the same type, however their sizes are spelled.

use std::hash::{Hash, Hasher};
use std::ops::Index;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{ArrayType, Module, SizeId, Type, VarId};

/// An array type and one spelling of its sizes. Equality and hashing ignore the spelling.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(Rust, packed(2))] // Keeps `Type` at 8 bytes.
pub struct ArrayId {
    index: u32,
    /// 0 is the spelling in which every dimension is a literal.
    spelling: u16,
}

impl ArrayId {
    pub fn index(self) -> usize {
        self.index as usize
    }
}

impl PartialEq for ArrayId {
    fn eq(&self, other: &Self) -> bool {
        self.index() == other.index()
    }
}

impl Eq for ArrayId {}

impl Hash for ArrayId {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.index().hash(hasher);
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ArraySpelling {
    array: ArrayType,
    size: Option<SizeId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ArrayTypes {
    spellings: Vec<Vec<ArraySpelling>>,
    /// By element type, the element type's spelling, length and size expression.
    #[serde(skip)]
    ids: FxHashMap<(Type, u16, u32, Option<SizeId>), ArrayId>,
    /// The types that represent matrices, which are not in `ids`. See `matrices.rs`.
    #[serde(skip)]
    pub matrices: Vec<ArrayId>,
}

impl ArrayTypes {
    /// Adds a type that differs from every other, even from one with the same element type and length.
    pub fn add_distinct(&mut self, array: ArrayType) -> ArrayId {
        self.spellings.push(vec![ArraySpelling { array, size: None }]);
        ArrayId { index: self.spellings.len() as u32 - 1, spelling: 0 }
    }

    pub fn list_elements(&self) -> impl Iterator<Item = Type> {
        self.spellings.iter().flatten().map(|spelling| spelling.array.element)
    }

    /// After a change, `intern_array_type` still finds a type by its original element type.
    pub fn list_elements_mut(&mut self) -> impl Iterator<Item = &mut Type> {
        self.spellings.iter_mut().flatten().map(|spelling| &mut spelling.array.element)
    }
}

impl Index<ArrayId> for Module {
    type Output = ArrayType;
    fn index(&self, id: ArrayId) -> &ArrayType {
        &self.arrays.spellings[id.index()][usize::from(id.spelling)].array
    }
}

impl Type {
    fn get_spelling(self) -> u16 {
        if let Self::Array(array) = self { array.spelling } else { 0 }
    }

    /// The same type with a literal for every dimension.
    pub fn with_literal_sizes(self) -> Self {
        if let Self::Array(array) = self { Self::Array(ArrayId { spelling: 0, ..array }) } else { self }
    }

    /// Whether the types are equal and their sizes have the same expressions.
    pub fn is_spelled_like(self, other: Self) -> bool {
        self == other && self.get_spelling() == other.get_spelling()
    }
}

impl Module {
    /// Returns the array type whose outermost size is the literal `length`.
    pub fn intern_array_type(&mut self, element: Type, length: u32) -> Type {
        self.add_array_type(element, length, None)
    }

    /// An array whose outermost size is printed as `size`, which must evaluate to `length`.
    pub fn add_array_type(&mut self, element: Type, length: u32, size: Option<SizeId>) -> Type {
        let key = (element, element.get_spelling(), length, size);
        if let Some(&id) = self.arrays.ids.get(&key) {
            return Type::Array(id);
        }
        let is_literal = size.is_none() && element.get_spelling() == 0;
        let index = match (!is_literal).then(|| self.intern_array_type(element.with_literal_sizes(), length)) {
            Some(Type::Array(literal)) => literal.index(),
            _ => {
                self.arrays.spellings.push(Vec::new());
                self.arrays.spellings.len() - 1
            }
        };
        let spellings = &mut self.arrays.spellings[index];
        let Ok(spelling) = u16::try_from(spellings.len()) else {
            return Type::Array(ArrayId { index: index as u32, spelling: 0 });
        };
        spellings.push(ArraySpelling { array: ArrayType { element, length }, size });
        let id = ArrayId { index: index as u32, spelling };
        self.arrays.ids.insert(key, id);
        Type::Array(id)
    }

    /// The expression of an array's outermost size, or `None` for a literal size and for any other type.
    pub fn get_array_size(&self, ty: Type) -> Option<SizeId> {
        let Type::Array(id) = ty else { return None };
        self.arrays.spellings[id.index()][usize::from(id.spelling)].size
    }

    /// The named constants in the sizes of all dimensions of `ty`.
    pub fn list_size_constants(&self, mut ty: Type) -> Vec<VarId> {
        let mut constants = Vec::new();
        while let (Type::Array(array), 1..) = (ty, ty.get_spelling()) {
            self.get_array_size(ty).into_iter().for_each(|size| self.collect_size_constants(size, &mut constants));
            ty = self[array].element;
        }
        constants
    }

    /// `ty` with literal sizes if a size names a local constant, for a declaration at the top level.
    pub fn drop_local_sizes(&self, ty: Type) -> Type {
        let has_local = self.list_size_constants(ty).into_iter().any(|constant| self[constant].init.is_none());
        if has_local { ty.with_literal_sizes() } else { ty }
    }

    /// The size expression of every array type that has one.
    pub fn list_array_sizes(&self) -> Vec<SizeId> {
        self.arrays.spellings.iter().flatten().filter_map(|spelling| spelling.size).collect()
    }

    /// Replaces each array size that fails `is_kept` by its literal.
    pub fn retain_array_sizes(&mut self, is_kept: impl Fn(&Module, SizeId) -> bool) {
        let mut spellings = std::mem::take(&mut self.arrays.spellings);
        for spelling in spellings.iter_mut().flatten() {
            spelling.size = spelling.size.filter(|&size| is_kept(self, size));
        }
        self.arrays.spellings = spellings;
    }

    /// Changes the element type and length of an array type everywhere.
    pub fn redefine_array(&mut self, id: ArrayId, array: ArrayType) {
        for spelling in &mut self.arrays.spellings[id.index()] {
            let ArraySpelling { array: old, size } = std::mem::replace(spelling, ArraySpelling { array, size: None });
            self.arrays.ids.remove(&(old.element, old.element.get_spelling(), old.length, size));
        }
    }
}
