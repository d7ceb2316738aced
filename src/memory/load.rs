//! The ways of a load through L1, from the quickest for its lines to the one that takes any.
//!
//! Invariant: the way that a load takes changes the simulator's speed, and no figure.

use super::alike::{QUAD, starts_with_quad};
use super::cache::{Line, Sectors, WHOLE_LINE};
use super::l1::L1;
use super::port::Beyond;
use super::{Level, Memory, Request, Served, Touch, is_worth_warming};
use crate::device::{L1Use, Priority};

impl Memory {
    /// Returns when all the data has arrived.
    #[inline(always)]
    pub fn load(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        let soonest = self.begin_load(request);
        let served = match touches {
            _ if !self.has_l1 => self.load_scalar(request, touches),
            _ if is_worth_warming(request, touches) => self.load_warmed(request, touches),
            _ => self.load_lines(request, touches),
        };
        served.and(soonest)
    }

    /// `load`, of up to a quad of whole `lines` from the `first` on, where there is an L1.
    #[inline(always)]
    pub fn load_whole(&mut self, request: &mut Request, first: Line, lines: usize) -> Served {
        let soonest = self.begin_load(request);
        let usual = match lines {
            1 if request.policy.l1 == L1Use::Allocate(Priority::Normal) => {
                let (l1, mut beyond) = self.load_path(request);
                l1.warm_after(first);
                l1.load_usual::<1>(&mut beyond, request, first, WHOLE_LINE)
            }
            QUAD if first.is_multiple_of(QUAD as Line) => self.load_quad(request, first, WHOLE_LINE),
            _ => None,
        };
        usual.unwrap_or_else(|| self.load_one_by_one(request, &Touch::whole_lines(first)[..lines])).and(soonest)
    }

    /// Returns how it would be served at best.
    #[inline(always)]
    fn begin_load(&mut self, request: &Request) -> Served {
        self.uncore.next_request();
        Served { at: request.at + self.latencies[usize::from(request.policy.read_only_cache)], level: Level::L1 }
    }

    /// The cache that a load goes to, and what lies beyond it.
    #[inline(always)]
    fn load_path(&mut self, request: &Request) -> (&mut L1, Beyond<'_>) {
        let (caches, beyond) = self.path(request);
        (&mut caches.l1s[usize::from(request.policy.read_only_cache)], beyond)
    }

    /// Takes quads for as long as they come.
    #[inline(always)]
    fn load_lines(&mut self, request: &mut Request, mut touches: &[Touch]) -> Served {
        let mut slowest = Served::NOTHING;
        while starts_with_quad(touches) {
            let (quad, rest) = touches.split_at(QUAD);
            let served = self
                .load_quad(request, quad[0].line, quad[0].sectors)
                .unwrap_or_else(|| self.load_one_by_one(request, quad));
            (slowest, touches) = (slowest.and(served), rest);
        }
        if touches.is_empty() { slowest } else { slowest.and(self.load_one_by_one(request, touches)) }
    }

    #[inline(never)]
    fn load_quad(&mut self, request: &mut Request, first: Line, sectors: Sectors) -> Option<Served> {
        if !self.uncore.is_plain(request) {
            return None;
        }
        let (l1, mut beyond) = self.load_path(request);
        l1.load_usual::<QUAD>(&mut beyond, request, first, sectors)
    }

    #[inline(never)]
    fn load_warmed(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        self.warm(request, touches);
        self.load_one_by_one(request, touches)
    }

    #[inline(never)]
    fn load_one_by_one(&mut self, request: &mut Request, touches: &[Touch]) -> Served {
        let ((l1, mut beyond), mut slowest) = (self.load_path(request), Served::NOTHING);
        for touch in touches {
            slowest = slowest.and(l1.load_line(&mut beyond, request, touch));
        }
        slowest
    }
}
