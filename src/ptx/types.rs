//! PTX's types: `.s32`, `.f16x2`, `.pred`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    /// Of one element.
    pub bits: u8,
    /// Elements packed in a register.
    pub elements: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
    BrainFloat,
    /// `tf32`: a 32-bit float of which the tensor cores read 19 bits.
    TensorFloat,
    /// The floats of 8 bits and fewer, such as `e4m3`.
    MiniFloat,
}

impl Type {
    pub const PREDICATE: Self = Self::scalar(Class::Predicate, 1);
    pub const B32: Self = Self::scalar(Class::Bits, 32);
    pub const B64: Self = Self::scalar(Class::Bits, 64);
    pub const U16: Self = Self::scalar(Class::Unsigned, 16);
    pub const S32: Self = Self::scalar(Class::Signed, 32);
    pub const U32: Self = Self::scalar(Class::Unsigned, 32);
    pub const F32: Self = Self::scalar(Class::Float, 32);

    pub const fn scalar(class: Class, bits: u8) -> Self {
        Self { class, bits, elements: 1 }
    }

    /// From a qualifier, without its point.
    pub fn named(word: &str) -> Option<Self> {
        let (element, elements) = match word.split_once(['x']) {
            Some((element, "2")) => (element, 2),
            Some((element, "4")) => (element, 4),
            _ => (word, 1),
        };
        let (class, bits) = match element {
            "pred" => (Class::Predicate, 1),
            "bf16" => (Class::BrainFloat, 16),
            "tf32" => (Class::TensorFloat, 32),
            "e4m3" | "e5m2" | "e2m3" | "e3m2" | "ue8m0" | "ue4m3" => (Class::MiniFloat, 8),
            "e2m1" => (Class::MiniFloat, 4),
            // A texture or a surface is named by a 64-bit handle.
            "texref" | "samplerref" | "surfref" => (Class::Bits, 64),
            _ => match (element.as_bytes().first()?, element.get(1..)?.parse().ok()?) {
                (b'b', bits @ (1 | 8 | 16 | 32 | 64 | 128)) => (Class::Bits, bits),
                (b'u', bits @ (2 | 4 | 8 | 16 | 32 | 64)) => (Class::Unsigned, bits),
                (b's', bits @ (2 | 4 | 8 | 16 | 32 | 64)) => (Class::Signed, bits),
                (b'f', bits @ (16 | 32 | 64)) => (Class::Float, bits),
                _ => return None,
            },
        };
        (elements == 1 || bits <= 64 / elements).then_some(Self { class, bits, elements })
    }

    /// Of all its elements.
    pub fn width(self) -> u8 {
        self.bits * self.elements
    }

    pub fn bytes(self) -> u8 {
        self.width().div_ceil(8)
    }

    pub fn element(self) -> Self {
        Self { elements: 1, ..self }
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float | Class::BrainFloat | Class::TensorFloat | Class::MiniFloat)
    }
}
