//! Which accesses may reach the same bytes.
//!
//! nvcc tells them apart by array, by `__restrict__`, by their offsets from one pointer and by the fields of one struct.
//! It does not go by a scalar's type, and it cannot know which buffers will be passed.

use super::{Survey, Value};
use crate::ir::{Member, buffer_of};

/// The bytes that one lane's access reaches.
#[derive(Clone, Copy)]
pub struct Place {
    pub array: Option<usize>,
    pub address: Value,
    pub bytes: u8,
    pub member: Option<Member>,
    /// No other thread sees it.
    pub is_private: bool,
    /// Nothing changes it while the kernel runs.
    pub is_constant: bool,
    /// The `__restrict__` pointers through which alone it is reached, and all the origins that its address may have.
    pub reserved_by: u64,
    pub may_come_from: u64,
}

/// What a statement does to memory.
#[derive(Clone, Copy, Default)]
pub enum Effect {
    #[default]
    None,
    Read(Place),
    Write(Place),
    /// An atomic or an asynchronous copy.
    Update(Place),
    /// Other threads' stores come into view, except through a `__restrict__` parameter.
    Barrier,
    Fence,
}

impl Place {
    pub fn is(&self, other: &Self) -> bool {
        (self.array, self.address, self.bytes) == (other.array, other.address, other.bytes)
    }

    /// A pointer in a function is restricted only while that runs, which is sure between two accesses through it.
    pub fn between(self, other: &Self) -> Self {
        Self { reserved_by: self.reserved_by & other.reserved_by, ..self }
    }

    pub fn part(self, offset: u8, bytes: u8) -> Self {
        let member = self.member.map(|member| Member { offset: member.offset.saturating_add(offset.into()), ..member });
        Self { address: self.address.plus(offset.into()), bytes, member, ..self }
    }
}

impl Effect {
    pub fn is_write(self) -> bool {
        !matches!(self, Self::None | Self::Read(_))
    }
}

impl Survey {
    /// The place for an access that leaves the scope of any `__restrict__` but a parameter's.
    pub fn anywhere(&self, place: Place) -> Place {
        Place { reserved_by: place.reserved_by & self.facts.parameters, ..place }
    }

    /// Whether `other` may reach some of `place`'s bytes.
    pub fn may_overlap(&self, place: &Place, other: &Place) -> bool {
        let is_reserved = place.reserved_by & !other.may_come_from != 0
            || other.reserved_by & self.facts.parameters & !place.may_come_from != 0;
        if place.array != other.array || is_reserved {
            return false;
        }
        let (bytes, other_bytes) = (u64::from(place.bytes), u64::from(other.bytes));
        let apart =
            |distance: u64, period: u64| distance % period >= bytes && period - distance % period >= other_bytes;
        if let (Some(a), Some(b)) = (place.member, other.member)
            && a.record == b.record
            && apart(b.offset.wrapping_sub(a.offset).into(), 1 << 32)
        {
            return false;
        }
        // A `__device__` variable's address is a constant.
        let variables = [place, other].map(|it| buffer_of(it.address.offset));
        if variables[0] != variables[1] && variables.iter().all(|&number| number >= 0) {
            return false;
        }
        let distance = other.address.offset.wrapping_sub(place.address.offset) as u64;
        !apart(distance, self.values.common_step(place.address.base, other.address.base))
    }

    /// Whether a load from the place may give another value after the effect than before it.
    pub fn may_change(&self, effect: &Effect, place: &Place) -> bool {
        match effect {
            _ if place.is_constant => false,
            Effect::None | Effect::Read(_) => false,
            Effect::Write(other) | Effect::Update(other) => self.may_overlap(place, other),
            Effect::Barrier => !place.is_private && place.reserved_by & self.facts.parameters == 0,
            Effect::Fence => !place.is_private,
        }
    }

    /// Whether a store to the place must stay on its side of the effect.
    pub fn may_observe(&self, effect: &Effect, place: &Place) -> bool {
        match effect {
            Effect::None => false,
            Effect::Read(other) | Effect::Write(other) => !other.is_constant && self.may_overlap(place, other),
            Effect::Update(other) => !place.is_private || self.may_overlap(place, other),
            Effect::Barrier | Effect::Fence => !place.is_private,
        }
    }
}
