//! Spans count bytes here, and UTF-16 units in JavaScript.

/// After each character outside ASCII: its end in bytes, and by how much bytes then outnumber UTF-16 units.
pub struct Utf16Offsets(Vec<(usize, usize)>);

impl Utf16Offsets {
    pub fn new(source: &str) -> Self {
        let wide = source.char_indices().filter(|(_, character)| !character.is_ascii());
        let marks = wide.scan(0, |surplus, (start, character)| {
            *surplus += character.len_utf8() - character.len_utf16();
            Some((start + character.len_utf8(), *surplus))
        });
        Self(marks.collect())
    }

    pub fn of(&self, byte: usize) -> usize {
        let before = &self.0[..self.0.partition_point(|&(end, _)| end <= byte)];
        byte - before.last().map_or(0, |&(_, surplus)| surplus)
    }
}
