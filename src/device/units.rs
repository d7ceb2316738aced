//! The types that a figure can have.

/// The values that a file may give a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Count,
    Switch,
    Real,
}

pub(super) trait Unit {
    const KIND: Kind;

    /// From a number that suits its kind.
    fn from_value(value: f64) -> Self;
}

/// A size in whole bytes, which a file gives in units of `UNIT` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size<const UNIT: u32>(u64);

pub type Kib = Size<{ 1 << 10 }>;
pub type Mib = Size<{ 1 << 20 }>;

impl<const UNIT: u32> Size<UNIT> {
    pub fn bytes(self) -> u64 {
        self.0
    }
}

impl<const UNIT: u32> Unit for Size<UNIT> {
    const KIND: Kind = Kind::Real;

    fn from_value(value: f64) -> Self {
        Self((value * f64::from(UNIT)) as u64)
    }
}

impl Unit for u32 {
    const KIND: Kind = Kind::Count;

    fn from_value(value: f64) -> Self {
        value as u32
    }
}

impl Unit for bool {
    const KIND: Kind = Kind::Switch;

    fn from_value(value: f64) -> Self {
        value != 0.0
    }
}

impl Unit for f64 {
    const KIND: Kind = Kind::Real;

    fn from_value(value: f64) -> Self {
        value
    }
}
