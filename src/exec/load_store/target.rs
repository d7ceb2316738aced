//! A site and one buffer that it reaches, with its counts and a typical request.

use super::LOCAL_OWNER;
use super::footprint::Footprint;
use crate::exec::code::SiteId;
use crate::exec::interpreter::Turn;
use crate::exec::values::{Lanes, Mask};
use crate::hint::Hinting;
use crate::ir::{hash, pointer_to};
use crate::memory::Request;
use crate::memory::cache::{Line, count};
use crate::memory::link::Time;
use crate::memory::tally::Count;
use crate::report::ledger::Sample;

pub struct Target {
    pub site: SiteId,
    /// The pointer to the buffer, its size, and its place in the device's memory.
    pub pointer: i64,
    pub bytes: u64,
    pub start: i64,
    pub request: Request,
    pub sample: Option<Box<Sample>>,
    /// The count of requests at which the next one is compared with the sample.
    next_look: u64,
}

impl Target {
    pub fn new(turn: &Turn, id: SiteId, owner: u8) -> Self {
        let (plan, site) = (turn.plan, &turn.plan.code[id]);
        let (buffer, settings) = (plan.program.buffers.get(usize::from(owner)), &plan.launch.settings);
        let policy = buffer.map_or(turn.device.local_policy(settings), |buffer| {
            let access = Hinting { operation: site.operation, own: &site.hints, read_only: site.read_only };
            turn.device.policy(access, &buffer.hints, settings)
        });
        let start = plan.starts[usize::from(owner).min(plan.program.buffers.len())];
        let fold = turn.memory.as_ref().and_then(|memory| *memory.folds.get(usize::from(owner))?);
        Self {
            site: id,
            pointer: pointer_to(owner.into()),
            bytes: buffer.map_or(0, |buffer| buffer.bytes()),
            start: start as i64,
            request: Request::new(policy, owner, (start / 128) as Line).folded(fold),
            sample: None,
            next_look: 0,
        }
    }

    #[inline(always)]
    pub fn buffer(&self) -> usize {
        self.request.owner.into()
    }

    /// Counts a request that a warp issues at a time.
    #[inline(always)]
    pub fn issue(&mut self, sm: u16, footprint: &Footprint, at: Time, now: Time) -> &mut Request {
        let request = &mut self.request;
        (request.sm, request.at, request.now, request.scattered) = (sm, at, now, footprint.scattered);
        request.tally[Count::Requests] += 1;
        request.tally[Count::UsefulBytes] += footprint.useful_bytes;
        request
    }

    /// Whether the next request should be offered to `consider`.
    #[inline(always)]
    pub fn wants_sample(&self) -> bool {
        self.request.tally[Count::Requests] >= self.next_look
    }

    /// Keeps a request for the picture of a warp's lanes, if it is nearer to the mean than the one so far.
    #[cold]
    pub fn consider(&mut self, footprint: &Footprint, addresses: &Lanes, active: Mask, bytes: u32) {
        let requests = self.request.tally[Count::Requests];
        // Ever more seldom, and out of step with any pattern in the launch.
        self.next_look = requests + u64::from(hash(requests as u32)) % (requests / 4 + 1);
        let offset = |lane: usize| match self.request.owner {
            LOCAL_OWNER => addresses[lane].wrapping_div(4).wrapping_mul(128).wrapping_add(4 * lane as i64),
            _ => addresses[lane].wrapping_sub(self.pointer),
        };
        let sectors = footprint.touches.iter().map(|touch| count(touch.sectors)).sum();
        let sample = Sample { active, offsets: std::array::from_fn(offset), bytes, sectors };
        if self.sample.as_ref().is_none_or(|earlier| sample.is_more_typical(earlier, &self.request.tally)) {
            self.sample = Some(Box::new(sample));
        }
    }
}
