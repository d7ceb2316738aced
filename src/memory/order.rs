//! The ways of a set in their order of use, packed into one word.

use super::cache::Ways;

/// Way numbers, with the most recently used lowest. A set has 16 ways, or 4.
#[derive(Clone, Copy, Debug)]
pub struct Order<const WAYS: usize>(u64);

/// Four ways fit a byte, so their answers can be listed: by order, and then by a way or by a mask of ways.
static TOUCHED: [[u8; 4]; 256] = TABLES.0;
static OLDEST: [[u8; 16]; 256] = TABLES.1;
const TABLES: ([[u8; 4]; 256], [[u8; 16]; 256]) = {
    let (mut tables, mut index) = (([[0; 4]; 256], [[0; 16]; 256]), 0);
    while index < 256 * 16 {
        let order = Order::<4>(index as u64 / 16);
        tables.0[index / 16][index % 4] = order.with_newest(index % 4) as u8;
        tables.1[index / 16][index % 16] = order.find_oldest(index as Ways % 16) as u8;
        index += 1;
    }
    tables
};

impl<const WAYS: usize> Order<WAYS> {
    const BITS: u32 = WAYS.ilog2();
    pub const NEW: Self = Self(if WAYS == 4 { 0b11_10_01_00 } else { 0xfedc_ba98_7654_3210 });

    #[inline(always)]
    pub const fn way_of_age(self, age: usize) -> usize {
        (self.0 >> (Self::BITS * age as u32)) as usize % WAYS
    }

    /// Makes a way the most recently used.
    #[inline(always)]
    pub fn touch(&mut self, way: usize) {
        self.0 = if WAYS == 4 { TOUCHED[self.0 as usize % 256][way % 4].into() } else { self.with_newest(way) };
    }

    #[inline(always)]
    pub fn touch_oldest(&mut self) {
        self.0 = if WAYS == 4 { (self.0 as u8).rotate_left(Self::BITS).into() } else { self.0.rotate_left(Self::BITS) };
    }

    /// The least recently used of `ways`, which must hold one.
    #[inline(always)]
    pub fn oldest(self, ways: Ways) -> usize {
        let listed = || usize::from(OLDEST[self.0 as usize % 256][usize::from(ways % 16)]) % WAYS;
        if WAYS == 4 { listed() } else { self.find_oldest(ways) }
    }

    /// The most recently used of `ways`, which must hold one.
    pub fn newest(self, ways: Ways) -> usize {
        (0..WAYS).map(|age| self.way_of_age(age)).find(|way| ways >> way & 1 != 0).unwrap_or(0)
    }

    #[inline(always)]
    const fn with_newest(self, way: usize) -> u64 {
        let ones = u64::MAX / (WAYS as u64 - 1);
        let differences = self.0 ^ (ones * way as u64);
        // The lowest of these bits is the top one of the field that holds the way.
        let zeros = differences.wrapping_sub(ones) & !differences & (ones << (Self::BITS - 1));
        let through_way = zeros ^ zeros.wrapping_sub(1);
        self.0 & !through_way | (self.0 << Self::BITS) & through_way | way as u64
    }

    #[inline(always)]
    const fn find_oldest(self, ways: Ways) -> usize {
        let mut age = WAYS - 1;
        while age > 0 && ways >> self.way_of_age(age) & 1 == 0 {
            age -= 1;
        }
        self.way_of_age(age)
    }
}
