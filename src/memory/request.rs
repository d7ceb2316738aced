//! What a warp asks of the memory system, and what it gets back.

use super::alike::QUAD;
use super::cache::{Line, Sectors, WHOLE_LINE};
use super::link::Time;
use super::tally::Tally;
use crate::device::{Policy, Priority};
use crate::ir::hash;
use serde::Serialize;
use std::num::NonZero;

/// The most lines that a warp's request has.
pub const LANES: usize = 32;

/// The part of one line that a request touches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Touch {
    pub line: Line,
    pub sectors: Sectors,
    /// For a store: the sectors that it covers, and a bit for each byte of each sector.
    pub whole: Sectors,
    pub bytes: [u32; 4],
}

impl Touch {
    /// Of a load of the whole lines from `first` on.
    #[inline(always)]
    pub fn whole_lines(first: Line) -> [Self; QUAD] {
        std::array::from_fn(|step| Self { line: first + step as Line, sectors: WHOLE_LINE, ..Self::default() })
    }
}

#[inline(always)]
pub fn sectors_where(bytes: &[u32; 4], test: impl Fn(u32) -> bool) -> Sectors {
    (0..4).fold(0, |sectors, sector| sectors | u8::from(test(bytes[sector])) << sector)
}

/// Sectors of one line that an SM gets from L2. With a third field, WebAssembly would pass it through memory.
#[derive(Clone, Copy)]
pub struct Miss {
    pub line: Line,
    sectors: u8,
}

impl Miss {
    /// It fetches what is `wanted`, and a load waits for the part of that which is `asked`.
    #[inline(always)]
    pub fn new(line: Line, wanted: Sectors, asked: Sectors) -> Self {
        Self { line, sectors: wanted & WHOLE_LINE | asked << 4 }
    }

    #[inline(always)]
    pub fn wanted(self) -> Sectors {
        self.sectors & WHOLE_LINE
    }

    #[inline(always)]
    pub fn asked(self) -> Sectors {
        self.sectors >> 4
    }

    #[inline(always)]
    pub fn wanting(self, wanted: Sectors) -> Self {
        Self::new(self.line, wanted, self.asked())
    }

    /// The same sectors, so many lines on.
    #[inline(always)]
    pub fn after(self, lines: usize) -> Self {
        Self { line: self.line + lines as Line, ..self }
    }
}

/// Shrinks a buffer that blocks share, as L2 sees it: its lines wrap round after so many, which are this share of them.
#[derive(Clone, Copy)]
pub struct Fold {
    pub lines: Line,
    pub share: f64,
}

/// One instruction of one warp. An access to a buffer fills in the same one each time, so its tally adds up.
pub struct Request {
    pub sm: u16,
    /// The scheduler's time, which never runs backwards.
    pub now: Time,
    /// When the warp issues it: `now`, or a little later.
    pub at: Time,
    /// Its lanes reach many lines, in no order. Measured: the coalescer merges next to none of these.
    pub scattered: bool,
    pub(super) policy: Policy,
    /// That neither a hint nor a fold changes a read in L2, and what L2 fetches for missing sectors.
    pub(super) plain_in_l2: bool,
    fetches: [Sectors; 16],
    /// The buffer's number and its first line.
    pub owner: u8,
    first_line: Line,
    folded_lines: Option<NonZero<Line>>,
    pub tally: Tally,
}

impl Request {
    pub fn new(policy: Policy, owner: u8, first_line: Line) -> Self {
        let mut request = Self {
            sm: 0,
            now: 0,
            at: 0,
            scattered: false,
            policy,
            plain_in_l2: false,
            fetches: [0; 16],
            owner,
            first_line,
            folded_lines: None,
            tally: Tally::default(),
        };
        request.set_policy(policy);
        request
    }

    pub fn policy(&self) -> Policy {
        self.policy
    }

    pub fn set_policy(&mut self, policy: Policy) {
        self.policy = policy;
        self.plain_in_l2 = policy.l2[0] == Priority::Normal && !policy.l2_disable && policy.fetch_bytes <= 128;
        self.fetches = FETCHES[if policy.l2_disable { 0 } else { (policy.fetch_bytes as usize / 64).min(2) }];
    }

    pub fn folded(mut self, fold: Option<Fold>) -> Self {
        if let Some(Fold { lines, share }) = fold {
            (self.folded_lines, self.plain_in_l2) = (NonZero::new(lines), false);
            for lines in [&mut self.policy.l2_window_start, &mut self.policy.l2_window_lines] {
                *lines = (f64::from(*lines) * share).ceil() as Line;
            }
        }
        self
    }

    /// The line that L2 sees.
    #[inline(always)]
    pub(super) fn in_l2(&self, line: Line) -> Line {
        self.folded_lines.map_or(line, |lines| self.first_line + line.wrapping_sub(self.first_line) % lines)
    }

    #[inline(always)]
    pub(super) fn priority(&self, line: Line) -> Priority {
        let policy = &self.policy;
        let place_in_window = line.wrapping_sub(self.first_line).wrapping_sub(policy.l2_window_start);
        if policy.l2[0] == Priority::Normal || place_in_window >= policy.l2_window_lines {
            return Priority::Normal;
        }
        let [of_chosen, of_the_rest] = policy.l2;
        let is_chosen = policy.l2_sixteenths >= 16 || hash(line) >> 28 < policy.l2_sixteenths;
        if is_chosen { of_chosen } else { of_the_rest }
    }

    /// Widens missing sectors to what L2 fetches for them.
    #[inline(always)]
    pub(super) fn fetch(&self, missing: Sectors) -> Sectors {
        // Written so, a whole line needs no look-up.
        (missing | self.fetches[usize::from(missing % 16)]) & WHOLE_LINE
    }
}

/// The aligned 32, 64 and 128 bytes around each set of sectors.
static FETCHES: [[Sectors; 16]; 3] = [
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    [0, 3, 3, 3, 12, 15, 15, 15, 12, 15, 15, 15, 12, 15, 15, 15],
    [0, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15],
];

/// Where a load's data came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Level {
    L1,
    L2,
    FarL2,
    Dram,
}

/// When data arrives, and from how far.
#[derive(Clone, Copy, Debug)]
pub struct Served {
    pub at: Time,
    pub level: Level,
}

impl Served {
    pub(super) const NOTHING: Self = Self { at: 0, level: Level::L1 };

    /// A request is as slow as its slowest line, and reaches as far as its furthest.
    #[inline(always)]
    pub(super) fn and(self, other: Self) -> Self {
        Self { at: self.at.max(other.at), level: self.level.max(other.level) }
    }
}
