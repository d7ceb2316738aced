//! A site and one buffer that it reaches, with the request that it made last.

use super::frame::{Mask, Value};
use super::warp::Warp;
use super::{Machine, World};
use crate::hint::{Hinting, Operation};
use crate::ir::{POINTER_BITS, pointer_to};
use crate::memory::cache::Line;
use crate::memory::link::Time;
use crate::memory::{Request, Touch};
use crate::report::AccessKind;
use crate::report::ledger::Sample;

pub struct Target {
    pub site: usize,
    /// The pointer to the buffer, its size, and its place in the device's memory.
    pub pointer: i64,
    pub bytes: u64,
    pub start: u64,
    pub sample: Option<Sample>,
    pub request: Request,
    pub touches: Vec<Touch>,
    pub shape: Shape,
}

/// The lanes that made `touches`, and what follows from them wherever they start.
#[derive(Default)]
pub struct Shape {
    pub index: Value,
    pub lanes: Mask,
    /// The same lanes with another base would touch the same, further along.
    pub movable: bool,
    pub useful_bytes: u64,
    /// How long they hold L1.
    pub held: Time,
}

impl Target {
    /// Most requests are the one before, moved by whole lines. Returns whether `touches` now fits `index`.
    #[inline(always)]
    pub fn move_touches(&mut self, index: Value, scale: i64, lanes: Mask) -> bool {
        let last = &mut self.shape.index;
        let distance = index.base.wrapping_sub(last.base).wrapping_mul(scale);
        let alike = (lanes, index.step, index.row_step) == (self.shape.lanes, last.step, last.row_step);
        if !(self.shape.movable && alike && distance % 128 == 0) {
            return false;
        }
        last.base = index.base;
        let (first, lines) = (self.start / 128, self.bytes / 128);
        self.shape.movable = self.touches.iter_mut().all(|touch| {
            let line = u64::from(touch.line).wrapping_add_signed(distance >> 7);
            touch.line = line as Line;
            line.wrapping_sub(first) < lines
        });
        self.shape.movable
    }

    #[inline(always)]
    pub fn issue(&mut self, warp: &Warp, at: Time, now: Time) -> (&mut Request, &[Touch]) {
        (self.request.sm, self.request.at, self.request.now) = (warp.sm.into(), at, now);
        (&mut self.request, &self.touches)
    }
}

impl Machine {
    /// The site's target for the buffer that a pointer belongs to, if it belongs to any.
    pub(super) fn target_at(&mut self, world: &World, site: usize, pointer: i64) -> Option<usize> {
        let buffer = usize::try_from(buffer_of(pointer)).ok().filter(|&buffer| buffer < self.program.buffers.len())?;
        Some(self.target(world, site, buffer as u8))
    }

    pub(super) fn target(&mut self, world: &World, site: usize, owner: u8) -> usize {
        let matches = |target: &Target| target.site == site && target.request.owner == owner;
        if !self.targets.get(self.memos[site].target).is_some_and(matches) {
            self.memos[site].target = self.targets.iter().position(matches).unwrap_or_else(|| {
                self.targets.push(self.new_target(world, site, owner));
                self.targets.len() - 1
            });
        }
        self.memos[site].target
    }

    fn new_target(&self, world: &World, number: usize, owner: u8) -> Target {
        let (site, settings) = (&self.code.sites[number], &self.launch.settings);
        let buffer = self.program.buffers.get(usize::from(owner));
        let policy = buffer.map_or(world.device.local_policy(settings), |buffer| {
            let operation = match site.kind {
                AccessKind::Load if site.asynchronous => Operation::AsyncCopy,
                AccessKind::Load => Operation::Load,
                AccessKind::Store => Operation::Store,
                AccessKind::Atomic => Operation::Atomic,
                AccessKind::Prefetch => Operation::Prefetch,
            };
            let access = Hinting { operation, own: &site.hints, read_only: site.read_only };
            world.device.policy(access, &buffer.hints, settings)
        });
        let start = world.starts[usize::from(owner).min(self.program.buffers.len())];
        Target {
            site: number,
            pointer: pointer_to(owner.into()),
            bytes: buffer.map_or(0, |buffer| buffer.length * u64::from(buffer.element_bytes)),
            start,
            sample: None,
            request: Request::new(policy, owner, (start / 128) as Line),
            touches: Vec::new(),
            shape: Shape::default(),
        }
    }
}

/// Rounds to the nearest buffer, so that a negative index still names its own.
pub fn buffer_of(pointer: i64) -> i64 {
    (pointer.wrapping_add(1 << (POINTER_BITS - 1)) >> POINTER_BITS) - 1
}
