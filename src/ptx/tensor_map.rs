//! A tensor map's 128 bytes. The chip's layout is not public and no kernel reads it, so this one is the model's own.

pub const BYTES: usize = 128;
pub const MOST_AXES: usize = 5;

/// The offset of each field. Those for the axes are arrays, innermost first.
pub(super) const BASE: i64 = 0;
/// 64 bits each, for all axes but the first, whose stride is the element's size.
pub(super) const STRIDES: i64 = 8;
/// 32 bits each.
pub(super) const SIZES: i64 = 48;
pub(super) const BOX: i64 = 72;
pub(super) const ELEMENT_BYTES: i64 = 96;

/// What `cuTensorMapEncodeTiled` is given.
pub struct TensorMap {
    pub base: i64,
    pub element_bytes: i64,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
    pub tile: Vec<i64>,
}

impl TensorMap {
    /// Of a guessed tensor.
    pub const SIDE: i64 = 4096;

    /// A square of halves, with a box of so many bytes.
    pub fn guess(axes: usize, box_bytes: i64) -> Self {
        let elements = (box_bytes / 2).max(1);
        let width = if axes == 1 { elements } else { (elements / 256).max(64).min(elements) };
        let (sizes, tile) = ([Self::SIDE, Self::SIDE, 1, 1, 1], [width, elements / width, 1, 1, 1]);
        Self {
            base: 0,
            element_bytes: 2,
            sizes: sizes[..axes].into(),
            strides: vec![2 * Self::SIDE; axes - 1],
            tile: tile[..axes].into(),
        }
    }

    /// The map's bytes, or why the driver would refuse it.
    pub fn encode(&self) -> Result<Vec<u8>, &'static str> {
        let axes = self.sizes.len();
        if !(1..=MOST_AXES).contains(&axes) || self.tile.len() != axes || self.strides.len() != axes - 1 {
            return Err("a tensor map has 1 to 5 sizes, as many for its box, and a stride for each axis but the first");
        }
        let all = |values: &[i64], most: i64| values.iter().all(|value| (1..=most).contains(value));
        let rules = [
            (matches!(self.element_bytes, 1 | 2 | 4 | 8), "a tensor map's elements have 1, 2, 4 or 8 bytes"),
            (self.base % 16 == 0, "a tensor starts at a multiple of 16 bytes"),
            (all(&self.sizes, u32::MAX.into()), "a tensor's sizes are from 1 to 2^32 - 1"),
            (
                self.strides.iter().all(|stride| (0..1 << 40).contains(stride) && stride % 16 == 0),
                "a tensor's strides are in bytes, and multiples of 16",
            ),
            (all(&self.tile, 256), "a box has from 1 to 256 elements on each axis"),
            (self.tile[0].wrapping_mul(self.element_bytes) % 16 == 0, "a box's rows are a multiple of 16 bytes long"),
        ];
        if let Some((_, rule)) = rules.into_iter().find(|rule| !rule.0) {
            return Err(rule);
        }
        let mut bytes = vec![0; BYTES];
        let fields: [(i64, usize, &[i64]); 5] = [
            (BASE, 8, &[self.base]),
            (STRIDES, 8, &self.strides),
            (SIZES, 4, &self.sizes),
            (BOX, 4, &self.tile),
            (ELEMENT_BYTES, 4, &[self.element_bytes]),
        ];
        for (start, width, values) in fields {
            for (field, value) in bytes[start as usize..].chunks_mut(width).zip(values) {
                field.copy_from_slice(&value.to_le_bytes()[..width]);
            }
        }
        Ok(bytes)
    }
}
