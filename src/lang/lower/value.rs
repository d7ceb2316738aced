//! What an expression evaluates to: a value, or a place that holds one.

use crate::diagnostic::Span;
use crate::ir::{Expr, Member};
use crate::lang::lexer::Name;
use crate::lang::types::{Qualifiers, Type};

/// What an address is an offset into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Global {
        read_only: bool,
    },
    /// One of the kernel's arrays.
    Shared(usize),
    /// A variable.
    Object(usize),
    /// The address itself says; see `generic_pointer`.
    Generic,
}

pub const GLOBAL: Region = Region::Global { read_only: false };

/// What is known of a scalar before the kernel runs.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tag {
    #[default]
    None,
    /// A pointer, or an integer made from one.
    Points(Region),
    /// A pointer into shared memory or a variable, or null, which looks like offset 0.
    PointsOrNull(Region),
    /// Null, or else this offset into a region, as in `wanted ? &result : nullptr`. Its value says only which.
    Optional(Region, u32),
    /// A number in `main`, with how it was worked out.
    Symbol(usize),
}

#[derive(Clone)]
pub struct Scalar {
    pub expr: Expr,
    pub tag: Tag,
}

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    /// One for each of the type's leaves.
    pub parts: Vec<Scalar>,
}

#[derive(Clone)]
pub struct Place {
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub region: Region,
    pub address: Expr,
    /// Its place in the struct through which it was named, if any.
    pub member: Option<Member>,
    /// For a bit-field: which bits of the integer at the address it is.
    pub bits: Option<Bits>,
    /// It is a temporary, or has been cast to `&&`.
    pub expires: bool,
    /// The expression that named it.
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Bits {
    pub first: u8,
    pub count: u8,
}

#[derive(Clone)]
pub enum Operand {
    Value(Value),
    Place(Place),
    /// A braced list, which gets its type from where it is used.
    List(Vec<Operand>),
    /// `.field = value`, in such a list.
    Named(Name, Box<Operand>),
}

impl From<Expr> for Scalar {
    fn from(expr: Expr) -> Self {
        Self { expr, tag: Tag::None }
    }
}

impl Tag {
    pub fn region(self) -> Option<Region> {
        if let Self::Points(region) | Self::PointsOrNull(region) = self { Some(region) } else { None }
    }

    pub fn or_null(self) -> Self {
        match self {
            Self::Points(region @ (Region::Shared(_) | Region::Object(_))) => Self::PointsOrNull(region),
            _ => self,
        }
    }

    pub fn is_generic(self) -> bool {
        self == Self::Points(Region::Generic)
    }

    pub fn may_be_null(self) -> bool {
        matches!(self, Self::PointsOrNull(_))
    }
}

impl Scalar {
    /// The pointer, given that it is not null.
    pub fn present(self) -> Self {
        let Tag::Optional(region, offset) = self.tag else { return self };
        Self { expr: Expr::Const(offset.into()), tag: Tag::Points(region) }
    }

    /// As an arm of `?:` whose other arm is `other`.
    pub fn beside(self, other: &Self) -> Self {
        match (self.tag, &self.expr, other.tag, &other.expr) {
            (
                Tag::Points(region @ (Region::Object(_) | Region::Shared(_))),
                &Expr::Const(offset @ 0..=0xffff_ffff),
                Tag::None,
                Expr::Const(0),
            ) => Self { expr: Expr::Const(1), tag: Tag::Optional(region, offset as u32) },
            _ => self,
        }
    }

    pub fn region(&self) -> Region {
        self.tag.region().unwrap_or(GLOBAL)
    }
}

impl Value {
    pub const VOID: Self = Self { ty: Type::Void, parts: Vec::new() };

    pub fn new(ty: Type, scalar: impl Into<Scalar>) -> Self {
        Self { ty, parts: vec![scalar.into()] }
    }

    pub fn constant(ty: Type, value: i64) -> Self {
        Self::new(ty, Expr::Const(value))
    }

    pub fn as_constant(&self) -> Option<i64> {
        match self.parts[..] {
            [Scalar { expr: Expr::Const(value), .. }] if self.ty.is_integer() => Some(value),
            _ => None,
        }
    }

    /// The only part of a number or a pointer.
    pub fn scalar(mut self) -> Scalar {
        self.parts.pop().unwrap_or(Expr::Const(0).into())
    }

    pub fn expr(self) -> Expr {
        self.scalar().expr
    }
}

impl Place {
    /// A pointer to the place, as to a value of type `ty`.
    pub fn pointer_as(self, ty: Type) -> Value {
        Value::new(ty.pointer(self.qualifiers), Scalar { expr: self.address, tag: Tag::Points(self.region) })
    }

    pub fn pointer(self) -> Value {
        let ty = self.ty.clone();
        self.pointer_as(ty)
    }
}

impl Operand {
    /// `void` for a list.
    pub fn ty(&self) -> &Type {
        match self {
            Self::Value(Value { ty, .. }) | Self::Place(Place { ty, .. }) => ty,
            Self::List(_) | Self::Named(..) => &Type::Void,
        }
    }

    /// Its type as a value, where an array becomes a pointer.
    pub fn decayed(&self) -> Type {
        match self {
            Self::Place(Place { ty: Type::Array(element, _), qualifiers, .. }) => {
                Type::Pointer(element.clone(), *qualifiers)
            }
            _ => self.ty().clone(),
        }
    }
}
