//! A buffer's contents from a file: NumPy's `.npy`, a Matrix Market matrix, or numbers as text.
//!
//! A file's kind is told from its first bytes. An error is the rest of a sentence that starts with the file's name.

mod market;
mod npy;

use super::limits;
use crate::diagnostic::Diagnostic;
use crate::files;
use crate::ir::{Float, Int};
use crate::real;

/// The type of a buffer's numbers: an integer or a float.
pub struct Element {
    pub name: String,
    pub int: Option<Int>,
    pub format: Option<Float>,
}

/// One of the three arrays of a matrix in compressed sparse rows.
#[derive(Clone, Copy)]
pub enum Part {
    RowOffsets,
    Columns,
    Values,
}

const PARTS: &str = "`row_offsets`, `columns` or `values`";

impl Part {
    /// SciPy's names and the usual short ones serve too.
    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        match name {
            "row_offsets" | "row_ptr" | "indptr" => Ok(Self::RowOffsets),
            "columns" | "col_idx" | "indices" => Ok(Self::Columns),
            "values" | "data" => Ok(Self::Values),
            _ => Err(Diagnostic::error(None, format!("a matrix's array is {PARTS}"))),
        }
    }
}

#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Real(f64),
}

impl Number {
    fn parse(word: &str) -> Option<Self> {
        word.parse().ok().map(Self::Integer).or_else(|| real::parse(word).map(Self::Real))
    }

    fn real(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Real(real) => real,
        }
    }
}

/// A buffer's bytes so far.
struct Filling<'a> {
    element: &'a Element,
    bytes: Vec<u8>,
}

impl Filling<'_> {
    fn push(&mut self, number: Number) -> Result<(), String> {
        let Element { name, int, format } = self.element;
        let width = usize::from(int.map(|int| int.bits).or(format.map(Float::bits)).unwrap_or(8) / 8);
        let bits = match (int, format, number) {
            (_, Some(format), _) => Some(format.encode(number.real())),
            (Some(int), _, Number::Integer(integer)) => fit(integer, *int),
            // `numpy.savetxt` writes even integers as `3.000e+00`.
            (Some(int), _, Number::Real(real)) if real.fract() == 0.0 => fit(real as i128, *int),
            _ => None,
        };
        let Some(bits) = bits else {
            return Err(format!(
                "has {} at index {}, which `{name}` cannot hold",
                number.real(),
                self.bytes.len() / width
            ));
        };
        if self.bytes.len() >= limits::FILE_BYTES {
            return Err(format!("fills more than {} MiB, which is the limit", limits::FILE_BYTES >> 20));
        }
        self.bytes.extend_from_slice(&bits.to_le_bytes()[..width]);
        Ok(())
    }
}

fn fit(integer: i128, int: Int) -> Option<i64> {
    let bits = int.wrap(integer as i64);
    (integer == if int.signed { i128::from(bits) } else { i128::from(bits as u64) }).then_some(bits)
}

/// The file's numbers as a buffer of `element` holds them.
pub fn read(file: &[u8], part: Option<Part>, element: &Element) -> Result<Vec<u8>, String> {
    let mut filling = Filling { element, bytes: Vec::new() };
    match file {
        [b'P', b'K', 3, 4, ..] => {
            return Err("is an archive, such as `.npz` or `.pt`; save one array with `numpy.save`".into());
        }
        [0x1f, 0x8b, ..] => return Err("is compressed; unpack it first".into()),
        _ if file.starts_with(npy::MAGIC) && part.is_none() => npy::read(file, &mut filling)?,
        _ => {
            let text = files::decode(file);
            let text = text.trim_start_matches('\u{feff}');
            match (market::is_matrix(text), part) {
                (true, Some(part)) => market::read(text, part, &mut filling)?,
                (true, None) => return Err(format!("is a sparse matrix, so name one of its arrays after it: {PARTS}")),
                (false, Some(_)) => return Err("does not start with `%%MatrixMarket`, so it has no such array".into()),
                (false, None) => read_text(text, &mut filling)?,
            }
        }
    }
    if filling.bytes.is_empty() { Err("holds no numbers".into()) } else { Ok(filling.bytes) }
}

/// Each line that has data, with its number counted from 1.
fn data_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.split(if text.contains('\n') { '\n' } else { '\r' });
    let without_comments = lines.map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(without_comments).filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

fn number_on(line: usize, word: &str) -> Result<Number, String> {
    Number::parse(word).ok_or_else(|| {
        if word.contains(char::is_control) {
            return "is neither text nor a `.npy` file; save the array with `numpy.save`".into();
        }
        format!("has `{}` on line {line}, which is not a number", word.chars().take(40).collect::<String>())
    })
}

fn read_text(text: &str, filling: &mut Filling) -> Result<(), String> {
    let is_column = data_lines(text).next().is_some_and(|(_, line)| Number::parse(line).is_some());
    for (number, line) in data_lines(text) {
        if line.rsplit(',').skip(1).any(|field| field.trim().is_empty()) {
            return Err(format!(
                "has an empty field on line {number}; save the numbers alone, with no heading or index"
            ));
        }
        let words = line.split(|character: char| character.is_whitespace() || ",[]{}".contains(character));
        for (place, word) in words.filter(|word| !word.is_empty()).enumerate() {
            filling.push(number_on(number, word)?)?;
            if is_column && place > 0 {
                return Err(format!("starts with one number a line, but has more on line {number}"));
            }
        }
    }
    Ok(())
}
