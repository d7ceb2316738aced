//! One sectored, set-associative cache, used for every level.
//!
//! A tag covers a 128-byte line, but data arrives by 32-byte sector, so a lookup can find the tag
//! and still miss. A set keeps its ways in order of use, and in classes that are bit masks.
//!
//! Invariants:
//! - A line is in at most one way. Line 0 stands for an empty way.
//! - A way is never both `first` and `kept`.
//!
//! Which class a line joins, and what an eviction costs, is each level's business.

use super::link::{CYCLE, Time};
use super::order::Order;
use bytemuck::cast;
use std::hint::select_unpredictable;
use std::num::NonZero;
use wide::{CmpEq, i8x16, i16x8, i32x4, u8x16};

/// An address over 128.
pub type Line = u32;
/// One bit for each of a line's four sectors.
pub type Sectors = u8;
/// One bit for each way.
pub type Ways = u16;

pub const WHOLE_LINE: Sectors = 0b1111;

#[inline(always)]
pub fn count(sectors: Sectors) -> u64 {
    static COUNTS: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
    COUNTS[usize::from(sectors & WHOLE_LINE)].into()
}

/// Something for each number of a line's sectors.
#[derive(Clone, Copy)]
pub struct ByCount<T>([T; 8]);

impl<T> ByCount<T> {
    pub fn new(of: impl Fn(u64) -> T) -> Self {
        Self(std::array::from_fn(|sectors| of(sectors as u64)))
    }
}

impl<T> std::ops::Index<u64> for ByCount<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, sectors: u64) -> &T {
        &self.0[sectors as usize % 8]
    }
}

/// Of up to 4 or up to 16 ways.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct Set<const WAYS: usize> {
    lines: [i32; WAYS],
    order: Order<WAYS>,
    /// Emptied ways, which are taken before any line is evicted.
    free: Ways,
    /// Evicted ahead of the rest.
    first: Ways,
    /// Out of use: lent to data in flight that is not cached, or beyond the ways that the device has.
    lent: Ways,
    pub dirty: Ways,
    /// With a sector that is written only in part.
    pub partial: Ways,
    /// Evicted only when nothing else can be.
    kept: Ways,
    /// Dirty, and completed from DRAM since it was last written.
    pub filled: Ways,
    /// Another partition may hold a copy.
    pub copied: Ways,
    /// Valid sectors in the low half, dirty ones in the high half.
    sectors: [u8; WAYS],
    /// The buffer that each line belongs to.
    pub owner: [u8; WAYS],
    /// The cycle, modulo 2^32, at which the latest fill arrives.
    arrival: [u32; WAYS],
}

impl<const WAYS: usize> Set<WAYS> {
    const ALL: Ways = ((1u32 << WAYS) - 1) as Ways;

    /// Only so many `ways` are used.
    pub fn empty(ways: u32) -> Self {
        Self { free: Self::ALL >> (WAYS as u32 - ways), ..Self::stale(ways) }
    }

    /// Full of clean lines that nothing asks for.
    pub fn stale(ways: u32) -> Self {
        Self {
            lines: [0; WAYS],
            order: Order::NEW,
            free: 0,
            first: 0,
            kept: 0,
            lent: Self::ALL & !(Self::ALL >> (WAYS as u32 - ways)),
            dirty: 0,
            partial: 0,
            filled: 0,
            copied: 0,
            sectors: [0; WAYS],
            owner: [0; WAYS],
            arrival: [0; WAYS],
        }
    }

    #[inline(always)]
    pub fn find(&self, line: Line) -> Option<usize> {
        let wanted = i32x4::splat(line as i32);
        let equal = |quarter: usize| i32x4::new(self.lines.as_chunks().0[quarter]).simd_eq(wanted);
        let matches = if WAYS == 4 {
            equal(0).to_bitmask()
        } else {
            let half = |first: usize| i16x8::from_i32x8_saturate(cast([equal(first), equal(first + 1)]));
            i8x16::from_i16x16_saturate(cast([half(0), half(2)])).to_bitmask()
        };
        NonZero::new(matches).map(|matches| matches.trailing_zeros() as usize % WAYS)
    }

    #[inline(always)]
    pub fn line(&self, way: usize) -> Line {
        self.lines[way] as Line
    }

    #[inline(always)]
    pub fn valid(&self, way: usize) -> Sectors {
        self.sectors[way] & WHOLE_LINE
    }

    #[inline(always)]
    pub fn dirty_sectors(&self, way: usize) -> Sectors {
        self.sectors[way] >> 4
    }

    /// The sectors that are written only in part.
    #[inline(always)]
    pub fn unfinished(&self, way: usize) -> Sectors {
        self.dirty_sectors(way) & !self.valid(way)
    }

    #[inline(always)]
    pub fn kept(&self) -> Ways {
        self.kept
    }

    /// When the line's data is there: `now`, unless a fill is still in flight.
    #[inline(always)]
    pub fn ready(&self, way: usize, now: Time) -> Time {
        let ahead = self.arrival[way].wrapping_sub((now / CYCLE) as u32);
        // No fill takes 2^24 cycles, so a larger distance lies in the past.
        if ahead < 1 << 24 { now + Time::from(ahead) * CYCLE } else { now }
    }

    #[inline(always)]
    pub fn fill(&mut self, way: usize, sectors: Sectors, arrival: Time) {
        self.sectors[way] |= sectors;
        self.arrival[way] = (arrival / CYCLE) as u32;
    }

    /// Marks sectors as valid at once, as a store does.
    #[inline(always)]
    pub fn validate(&mut self, way: usize, sectors: Sectors) {
        self.sectors[way] |= sectors;
    }

    #[inline(always)]
    pub fn soil(&mut self, way: usize, sectors: Sectors) {
        self.sectors[way] |= sectors << 4;
        self.dirty |= 1 << way;
    }

    #[inline(always)]
    pub fn clean(&mut self, way: usize, sectors: Sectors) {
        self.sectors[way] &= !(sectors << 4);
        self.filled &= !(1 << way);
        self.dirty &= !(Ways::from(self.dirty_sectors(way) == 0) << way);
    }

    /// Makes a way the most recently used.
    #[inline(always)]
    pub fn touch(&mut self, way: usize) {
        self.order.touch(way);
    }

    #[inline(always)]
    pub fn oldest_way(&self) -> usize {
        self.order.way_of_age(WAYS - 1)
    }

    /// The least recently used of `ways`, which must hold one.
    #[inline(always)]
    pub fn oldest(&self, ways: Ways) -> usize {
        self.order.oldest(ways)
    }

    #[inline(always)]
    pub fn mark_first(&mut self, way: usize) {
        self.first |= 1 << way;
        self.kept &= !(1 << way);
    }

    #[inline(always)]
    pub fn unmark_first(&mut self, way: usize) {
        self.first &= !(1 << way);
    }

    /// Protects a way. Beyond `limit`, the protected ways that were used longest ago become ordinary.
    #[inline(always)]
    pub fn keep(&mut self, way: usize, limit: u32) {
        self.unmark_first(way);
        if self.kept >> way & 1 == 0 {
            self.kept |= 1 << way;
            self.limit_kept(limit);
        }
    }

    #[inline(always)]
    pub fn limit_kept(&mut self, limit: u32) {
        while self.kept.count_ones() > limit {
            self.kept &= !(1 << self.oldest(self.kept));
        }
    }

    /// The way that a new line should take: a free one, then an evict-first one, then the oldest unprotected.
    /// Lines still in flight at `now` are passed over while there is another choice.
    #[inline(always)]
    pub fn victim(&self, now: Time) -> usize {
        // In a wide set, the oldest way is as good as never in flight.
        let oldest = self.oldest_way();
        if WAYS > 4 && self.free | self.first == 0 && (self.kept | self.lent) >> oldest & 1 == 0 {
            return oldest;
        }
        let arrived = self.arrived(now);
        let streaming = self.first & !(self.dirty | self.partial) & arrived;
        if streaming != 0 && self.free == 0 {
            // Measured: of the evict-first lines, the oldest leaves L2 first, and the newest leaves L1.
            return if WAYS > 4 { self.oldest(streaming) } else { self.order.newest(streaming) };
        }
        let ordinary = Self::ALL & !self.lent & !self.kept;
        self.oldest(or_else(self.free, or_else(ordinary & arrived, or_else(ordinary, !self.lent))))
    }

    /// The ways that are `ready` at `now`.
    #[inline(always)]
    fn arrived(&self, now: Time) -> Ways {
        let next_cycle = i32x4::splat((now / CYCLE + 1) as i32);
        let in_flight = self.arrival.as_chunks::<4>().0.iter().rev().fold(0, |ways, &arrivals| {
            ways << 4 | ((cast::<_, i32x4>(arrivals) - next_cycle) >> 24i32).simd_eq(i32x4::ZERO).to_bitmask()
        });
        !in_flight as Ways
    }

    /// Draws the set into the host's cache, which takes 64 bytes at a time.
    #[inline(always)]
    pub fn warm(&self) {
        draw(&self.lines[0]);
        if WAYS > 4 {
            draw(&self.free);
            draw(&self.arrival[WAYS - 1]);
        }
    }

    /// Puts a line with no valid sector in a way, as the most recently used.
    #[inline(always)]
    pub fn replace(&mut self, way: usize, line: Line, owner: u8, now: Time) {
        let others = !(1 << way);
        for class in [
            &mut self.free,
            &mut self.first,
            &mut self.kept,
            &mut self.dirty,
            &mut self.partial,
            &mut self.filled,
            &mut self.copied,
        ] {
            *class &= others;
        }
        self.put(way, line, owner, 0, now);
        self.touch(way);
    }

    /// Whether the `victim` is the oldest way, and that is clean and in no class, as it usually is.
    #[inline(always)]
    pub fn evicts_oldest(&self, now: Time) -> bool {
        // Classes that lie side by side are read in one load.
        let (way, classes) = (self.oldest_way(), [self.lent, self.dirty, self.partial, self.kept]);
        let in_any = cast::<_, u64>(classes) >> way & 0x0001_0001_0001_0001 != 0;
        cast::<_, u32>([self.free, self.first]) == 0 && !in_any && (WAYS > 4 || self.ready(way, now) == now)
    }

    /// `replace` and `fill` in one step, for a set that `evicts_oldest`.
    #[inline(always)]
    pub fn recycle_oldest(&mut self, line: Line, owner: u8, sectors: Sectors, arrival: Time, copied: bool) {
        let way = self.oldest_way();
        self.order.touch_oldest();
        if WAYS > 4 {
            self.copied = self.copied & !(1 << way) | Ways::from(copied) << way;
        }
        self.put(way, line, owner, sectors, arrival);
    }

    /// The `victim` of a set in L1, if that is clean and in no class. It takes no branch that is hard to foresee.
    #[inline(always)]
    pub fn plain_victim(&self, now: Time) -> Option<usize> {
        let ordinary = Self::ALL & !self.kept;
        if cast::<_, u64>([self.first, self.lent, self.dirty, self.partial]) != 0 || ordinary == 0 {
            return None;
        }
        Some(self.oldest(or_else(self.free, or_else(ordinary & self.arrived(now), ordinary))))
    }

    /// `replace` and `fill` in one step, for a `plain_victim`.
    #[inline(always)]
    pub fn recycle(&mut self, way: usize, line: Line, owner: u8, sectors: Sectors, arrival: Time) {
        self.order.touch(way);
        self.free &= !(1 << way);
        self.put(way, line, owner, sectors, arrival);
    }

    #[inline(always)]
    fn put(&mut self, way: usize, line: Line, owner: u8, sectors: Sectors, arrival: Time) {
        let way = way % WAYS;
        (self.lines[way], self.sectors[way], self.owner[way]) = (line as i32, 0, owner);
        self.fill(way, sectors, arrival);
    }

    pub fn invalidate(&mut self, way: usize) {
        self.replace(way, 0, 0, 0);
        self.free |= 1 << way;
    }

    pub fn drop_clean_lines(&mut self) {
        let clean = Self::ALL & !(self.free | self.lent | self.dirty);
        (0..WAYS).filter(|way| clean >> way & 1 != 0).for_each(|way| self.invalidate(way));
    }

    /// Measured: data in flight takes at most a quarter of the cache.
    pub fn can_lend(&self) -> bool {
        (self.lent.count_ones() as usize) < WAYS / 4
    }

    /// Takes a way out of use.
    pub fn lend(&mut self, way: usize) {
        self.replace(way, 0, 0, 0);
        self.lent |= 1 << way;
    }
}

impl Set<16> {
    /// Adds up the dirty sectors, or else the valid ones. A set has few owners, so each one's ways are counted at once.
    pub fn count_by_owner(&self, dirty: bool, counts: &mut [u64; 256]) {
        let half = if dirty { WHOLE_LINE << 4 } else { WHOLE_LINE };
        let mut left = u128::from_le_bytes(self.sectors) & u128::from_le_bytes([half; 16]);
        while left != 0 {
            let owner = self.owner[left.trailing_zeros() as usize / 8];
            let owned: u128 = cast(u8x16::new(self.owner).simd_eq(u8x16::splat(owner)));
            counts[usize::from(owner)] += u64::from((left & owned).count_ones());
            left &= !owned;
        }
    }
}

#[cfg(target_arch = "x86_64")]
use safe_arch::prefetch_t0 as draw;

/// Wasm has no prefetch instruction.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn draw(value: &impl Copy) {
    std::hint::black_box(*value);
}

/// `ways`, unless there are none.
#[inline(always)]
fn or_else(ways: Ways, others: Ways) -> Ways {
    select_unpredictable(ways == 0, others, ways)
}

/// Spreads addresses over a prime number of sets. Like the hardware's hash, this fills the sets evenly
/// from a contiguous range and from one with a power-of-two stride.
#[derive(Clone, Copy, Debug, Default)]
pub struct Index {
    pub sets: usize,
    reciprocal: u32,
}

impl Index {
    pub fn new(bytes: f64, ways: usize) -> Self {
        let most = (bytes / 128.0) as usize / ways;
        let is_prime = |n: &usize| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
        let sets = (2..=most).rev().find(is_prime).unwrap_or(1);
        Self { sets, reciprocal: u32::MAX / sets as u32 }
    }

    /// `key % sets`, without a division.
    #[inline(always)]
    pub fn of(self, key: u32) -> usize {
        // This quotient is right, or one too small.
        let quotient = ((u64::from(key) * u64::from(self.reciprocal)) >> 32) as u32;
        let rest = key - quotient * self.sets as u32;
        rest.min(rest.wrapping_sub(self.sets as u32)) as usize
    }
}
