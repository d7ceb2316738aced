//! How a launch's blocks share a buffer, which decides how it shrinks with a miniature of the chip.

use crate::exec::Coverage;
use crate::memory::Fold;

/// A footprint, which is counted from a sample of the lines, may be off by this factor.
const FOOTPRINT_ERROR: f64 = 1.03;
/// Blocks have a buffer in common if they touch so many times their share of it, or if stretches share so much of what they touch.
const COMMON_EXCESS: f64 = 1.5;
const COMMON_LINES: f64 = 0.5;
/// L2 keeps room for up to so many times the common data that a pilot saw.
const ROOM_TO_GROW: f64 = 4.0;
/// A pilot saw all of the common data if a sample finds no more than so many times as much.
const ALL_SEEN: f64 = 1.15;

/// What a share of a launch's blocks touched of a buffer.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub coverage: Coverage,
    pub share: f64,
}

impl Seen {
    /// How many times their share of a buffer of this size they touched.
    pub fn excess(self, size: f64) -> f64 {
        if self.share > 0.0 { self.coverage.bytes / (self.share * size) } else { 0.0 }
    }

    /// Whether blocks far apart touch the same data. The second test serves a buffer that is used only in part.
    pub fn is_common(self, size: f64) -> bool {
        self.excess(size) > COMMON_EXCESS || self.coverage.shared > COMMON_LINES * self.coverage.lines
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Each block, or group of neighbours, has a part of its own, so it shrinks by itself.
    Divided,
    /// Blocks pick from so many lines by chance. L2 sees it folded to the miniature's share.
    Random(f64),
    /// Blocks far apart touch the same data, of which a pilot saw so many `bytes`. L2 keeps `room` for what a sample may see.
    Common { bytes: f64, room: f64 },
}

impl Sharing {
    /// The likeliest kind. A larger sample has to bear it out.
    pub fn guess(seen: Seen, size: f64) -> Self {
        let lines = (size / 128.0).ceil();
        match seen.coverage {
            coverage if coverage.is_random(lines) => Self::Random(lines),
            coverage if seen.is_common(size) => Self::Common {
                bytes: coverage.bytes,
                room: coverage.extent().min(size).min(ROOM_TO_GROW * coverage.bytes),
            },
            _ => Self::Divided,
        }
    }

    /// For a miniature with this share of L2.
    pub fn fold(self, share: f64) -> Option<Fold> {
        let Self::Random(lines) = self else { return None };
        Some(Fold { lines: (lines * share).round() as u32, share })
    }

    pub fn room(self) -> f64 {
        if let Self::Common { room, .. } = self { room } else { 0.0 }
    }

    /// Whether a larger sample than the pilot found no more of what is common.
    pub fn is_all_seen(self, seen: Seen, size: f64) -> bool {
        matches!(self, Self::Common { bytes, .. } if seen.coverage.bytes <= ALL_SEEN * bytes && seen.is_common(size))
    }

    /// The bytes that a launch brings to L2, on a miniature with this share of it and on the whole chip.
    /// What the miniature `fetched` from DRAM is the better count, where the two are near.
    pub fn footprints(self, seen: Seen, size: f64, share: f64, fetched: f64) -> [f64; 2] {
        let bytes = seen.coverage.bytes;
        let after = |samples: f64| size * (1.0 - libm::pow((1.0 - bytes / size).max(0.0), samples));
        let [here, on_chip] = match self {
            Self::Divided => [bytes, bytes / seen.share],
            Self::Random(_) => [share * after(1.0 / share), after(1.0 / seen.share)],
            Self::Common { .. } if self.is_all_seen(seen, size) => [bytes, bytes],
            Self::Common { .. } => [bytes, (bytes / seen.share).min(seen.coverage.extent())],
        };
        let recount = Some(fetched / here)
            .filter(|recount| (1.0 / FOOTPRINT_ERROR..=FOOTPRINT_ERROR).contains(recount))
            .unwrap_or(1.0);
        [recount * here, (recount * on_chip).min(size)]
    }
}
