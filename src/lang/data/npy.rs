//! NumPy's `.npy`: a header that is a Python dictionary, and then the elements.

use super::{Filling, Number};
use crate::ir::Float;

pub const MAGIC: &[u8] = b"\x93NUMPY";

const DAMAGED: &str = "has a `.npy` header that cannot be read";

struct Header {
    big_endian: bool,
    /// `i`, `u`, `b` or `f`.
    kind: u8,
    width: usize,
    count: u64,
}

pub(super) fn read(file: &[u8], filling: &mut Filling) -> Result<(), String> {
    let (text, data) = split(&file[MAGIC.len()..]).ok_or(DAMAGED)?;
    let header = Header::parse(&String::from_utf8_lossy(text))?;
    let present = (data.len() / header.width) as u64;
    if present < header.count {
        return Err(format!("is cut short: it has {present} of its {} elements", header.count));
    }
    data.chunks_exact(header.width).take(header.count as usize).try_for_each(|bytes| filling.push(header.number(bytes)))
}

/// The header's text and the elements, from what follows the magic word.
fn split(file: &[u8]) -> Option<(&[u8], &[u8])> {
    match file {
        [1, _, low, high, rest @ ..] => rest.split_at_checked(u16::from_le_bytes([*low, *high]).into()),
        [2 | 3, _, a, b, c, d, rest @ ..] => rest.split_at_checked(u32::from_le_bytes([*a, *b, *c, *d]) as usize),
        _ => None,
    }
}

impl Header {
    fn parse(text: &str) -> Result<Self, String> {
        let after = |key: &str| Some(text.split_once(key)?.1.trim_start_matches(['\'', '"', ':', ' ']));
        let (descr, shape) = after("descr").zip(after("shape")).ok_or(DAMAGED)?;
        let descr = descr.split(['\'', '"']).next().unwrap_or_default();
        let (big_endian, kind, width) = match *descr.as_bytes() {
            [order, kind @ (b'i' | b'u' | b'b'), width @ (b'1' | b'2' | b'4' | b'8')]
            | [order, kind @ b'f', width @ (b'2' | b'4' | b'8')] => (order == b'>', kind, usize::from(width - b'0')),
            _ => {
                return Err(
                    "holds records, objects, text or complex numbers; save an array of integers or floats".into()
                );
            }
        };
        let axes = shape.trim_start_matches('(').split(')').next().unwrap_or_default().split(',').map(str::trim);
        let axes = axes.filter(|axis| !axis.is_empty()).map(|axis| axis.trim_end_matches('L').parse::<u64>());
        let axes = axes.collect::<Result<Vec<_>, _>>().map_err(|_| DAMAGED)?;
        let is_by_columns = after("fortran_order").is_some_and(|order| order.starts_with("True"));
        if is_by_columns && axes.iter().filter(|&&axis| axis > 1).count() > 1 {
            return Err("is in Fortran order; save `numpy.ascontiguousarray` of it".into());
        }
        Ok(Self { big_endian, kind, width, count: axes.into_iter().fold(1, u64::saturating_mul) })
    }

    fn number(&self, bytes: &[u8]) -> Number {
        let mut word = [0; 8];
        word[..self.width].copy_from_slice(bytes);
        if self.big_endian {
            word[..self.width].reverse();
        }
        let (bits, spare) = (i64::from_le_bytes(word), 64 - 8 * self.width);
        match (self.kind, self.width) {
            (b'f', 2) => Number::Real(Float::Half.decode(bits)),
            (b'f', 4) => Number::Real(Float::Single.decode(bits)),
            (b'f', _) => Number::Real(Float::Double.decode(bits)),
            (b'i', _) => Number::Integer((bits << spare >> spare).into()),
            _ => Number::Integer((bits as u64).into()),
        }
    }
}
