//! C's types and their layout.

use super::limits;
use crate::collect::Collect;
use crate::ir::{self, Int};
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum Type {
    Void,
    Bool,
    Int(Int),
    Float(Float),
    /// With the qualifiers of what it points to.
    Pointer(Rc<Type>, Qualifiers),
    /// The length is 0 if it is not given.
    Array(Rc<Type>, u64),
    Struct(usize),
}

/// In order of conversion rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Float {
    Fp8,
    Half,
    Bfloat16,
    Single,
    Double,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
    /// In one of an Ascend core's buffers, whose contents are not computed.
    pub on_core: bool,
}

impl Qualifiers {
    pub fn and(self, other: Self) -> Self {
        Self {
            constant: self.constant || other.constant,
            volatile: self.volatile || other.volatile,
            restrict: self.restrict || other.restrict,
            on_core: self.on_core || other.on_core,
        }
    }
}

pub const CHAR: Type = Type::Int(Int { bits: 8, signed: true });
pub const INT: Type = Type::Int(Int::I32);
pub const UNSIGNED: Type = Type::Int(Int::U32);
pub const LONG: Type = Type::Int(Int::I64);
pub const SIZE: Type = Type::Int(Int::U64);
pub const FLOAT: Type = Type::Float(Float::Single);
pub const DOUBLE: Type = Type::Float(Float::Double);

impl Type {
    /// For an integer or a pointer.
    pub fn int(&self) -> Option<Int> {
        match self {
            Self::Bool => Some(Int { bits: 8, signed: false }),
            Self::Int(int) => Some(*int),
            Self::Pointer(..) => Some(Int::I64),
            _ => None,
        }
    }

    /// For a float that is computed, which FP8 is not.
    pub fn format(&self) -> Option<ir::Float> {
        match self {
            Self::Float(Float::Half) => Some(ir::Float::Half),
            Self::Float(Float::Bfloat16) => Some(ir::Float::Bfloat16),
            Self::Float(Float::Single) => Some(ir::Float::Single),
            Self::Float(Float::Double) => Some(ir::Float::Double),
            _ => None,
        }
    }

    /// How a scalar's bits are held: a float's as an unsigned integer.
    pub fn held(&self) -> Option<Int> {
        match self {
            Self::Float(_) => Some(Int { bits: self.format().map_or(8, ir::Float::bits), signed: false }),
            _ => self.int(),
        }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Bool | Self::Int(_))
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || matches!(self, Self::Float(_))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer(..))
    }

    pub fn pointer(self, qualifiers: Qualifiers) -> Self {
        Self::Pointer(Rc::new(self), qualifiers)
    }

    /// What a pointer points to, or an array's element.
    pub fn inner(&self) -> Option<&Self> {
        match self {
            Self::Pointer(inner, _) | Self::Array(inner, _) => Some(inner),
            _ => None,
        }
    }

    pub fn layers(&self) -> usize {
        std::iter::successors(self.inner(), |ty| ty.inner()).count()
    }

    /// The element of an array of any rank, or else the type itself.
    pub fn element(&self) -> &Self {
        if let Self::Array(inner, _) = self { inner.element() } else { self }
    }

    /// The integer promotions.
    pub fn promoted(&self) -> Self {
        if self.int().is_some_and(|int| int.bits < 32) { INT } else { self.clone() }
    }

    /// The usual arithmetic conversions.
    pub fn common(&self, other: &Self) -> Self {
        match (self.promoted(), other.promoted()) {
            (Self::Float(a), Self::Float(b)) => Self::Float(a.max(b)),
            (Self::Int(a), Self::Int(b)) => Self::Int(if (a.bits, !a.signed) > (b.bits, !b.signed) { a } else { b }),
            (Self::Int(_), wider) | (wider, _) => wider,
        }
    }
}

/// One scalar inside a type.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub offset: u64,
    pub bytes: u8,
    pub int: Int,
    pub is_float: bool,
}

#[derive(Default)]
pub struct Layout {
    pub name: String,
    pub bytes: u64,
    /// 0 until the definition is complete.
    pub align: u64,
    /// `None` if there are too many.
    pub leaves: Option<Vec<Leaf>>,
}

/// The layout of each struct, by its number.
#[derive(Default)]
pub struct Layouts(pub Vec<Layout>);

impl Layouts {
    /// Saturates.
    pub fn bytes(&self, ty: &Type) -> u64 {
        match ty {
            Type::Void | Type::Bool | Type::Float(Float::Fp8) => 1,
            Type::Float(Float::Half | Float::Bfloat16) => 2,
            Type::Float(Float::Single) => 4,
            Type::Float(Float::Double) | Type::Pointer(..) => 8,
            Type::Int(int) => u64::from(int.bits / 8),
            Type::Array(inner, length) => self.bytes(inner).saturating_mul(*length),
            Type::Struct(id) => self.0[*id].bytes,
        }
    }

    pub fn align(&self, ty: &Type) -> u64 {
        match ty.element() {
            Type::Struct(id) => self.0[*id].align,
            scalar => self.bytes(scalar),
        }
    }

    /// In order of offset; `None` if there are too many.
    pub fn leaves(&self, ty: &Type) -> Option<Vec<Leaf>> {
        match ty {
            Type::Void => Some(Vec::new()),
            Type::Struct(id) => self.0[*id].leaves.clone(),
            Type::Array(inner, length) => {
                let (leaves, stride) = (self.leaves(inner)?, self.bytes(inner));
                let element =
                    |index| leaves.iter().map(move |leaf| Leaf { offset: leaf.offset + index * stride, ..*leaf });
                (length.saturating_mul(leaves.len().max(1) as u64) <= limits::SCALARS)
                    .then(|| (0..*length).flat_map(element).collect_vec())
            }
            scalar => {
                let (int, is_float) = (scalar.held()?, scalar.int().is_none());
                Some(vec![Leaf { offset: 0, bytes: int.bits / 8, int, is_float }])
            }
        }
    }

    /// As it is written in C.
    pub fn name(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Int(Int { bits, signed }) => {
                let word = ["char", "short", "int", "long long"][bits.ilog2() as usize - 3];
                format!("{}{word}", if *signed { "" } else { "unsigned " })
            }
            Type::Float(float) => ["__nv_fp8_e4m3", "half", "__nv_bfloat16", "float", "double"][*float as usize].into(),
            Type::Pointer(inner, _) => self.name(inner) + "*",
            Type::Array(inner, length) => format!("{}[{length}]", self.name(inner)),
            Type::Struct(id) => self.0[*id].name.clone(),
        }
    }
}
