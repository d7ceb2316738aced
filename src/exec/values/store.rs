//! What memory holds, as far as that steers a kernel.
//!
//! A buffer takes no room until it is stored to, and then only if the slice says that its contents matter.
//! Arrays declared in a kernel lie at negative addresses.

use crate::diagnostic::Span;
use crate::ir::{Buffer, Contents, Program, SOME_FLOAT, buffer_of, pointer_to};
use crate::passes::points_to;
use rustc_hash::FxHashMap;
use std::sync::Arc;

const PAGE: usize = 4096;

#[derive(Clone)]
struct Page {
    /// With room to read a whole word at the last byte.
    bytes: [u8; PAGE + 8],
    /// A bit for each byte.
    known: [u8; PAGE / 8],
}

/// Cheap to copy: the copies share their pages until they write.
#[derive(Clone)]
pub struct Store {
    program: Arc<Program>,
    kept: Vec<bool>,
    keeps_any: bool,
    written: Vec<bool>,
    pages: FxHashMap<i64, Arc<Page>>,
    /// How many writes have changed anything, and how many of them a buffer.
    pub changes: u64,
    pub buffer_changes: u64,
    /// The first load whose floats had no contents and steered something, and its buffer.
    pub assumed: Option<(Span, usize)>,
}

impl Store {
    pub const MOST_BYTES: usize = 1 << 30;

    pub fn new(program: Arc<Program>, kept: Vec<bool>) -> Self {
        let keeps_any = kept.iter().zip(points_to::uses(&program)).any(|(&kept, uses)| kept && uses.stored);
        let written = vec![false; kept.len()];
        Self {
            program,
            kept,
            keeps_any,
            written,
            pages: FxHashMap::default(),
            changes: 0,
            buffer_changes: 0,
            assumed: None,
        }
    }

    /// Whether anything that is stored to a buffer steers a kernel.
    pub fn keeps_any(&self) -> bool {
        self.keeps_any
    }

    /// Gives the buffers their declared contents again.
    pub fn reset(&mut self) {
        self.pages.clear();
        self.written.fill(false);
    }

    pub fn forget_arrays(&mut self) {
        self.pages.retain(|&page, _| page >= 0);
    }

    pub fn is_full(&self) -> bool {
        self.pages.len() * PAGE > Self::MOST_BYTES
    }

    #[inline(always)]
    pub fn is_written(&self, buffer: usize) -> bool {
        self.written[buffer]
    }

    /// Whether the buffer's own contents still hold, or it keeps what was stored.
    pub fn can_read(&self, buffer: usize) -> bool {
        self.kept[buffer] || !self.written[buffer]
    }

    /// Notes a store to a buffer, and returns whether its bytes must be written here.
    #[inline(always)]
    pub fn begin_write(&mut self, buffer: usize) -> bool {
        self.written[buffer] = true;
        self.kept[buffer]
    }

    /// A scalar of 1, 2, 4 or 8 bytes, aligned to its size. Bits above it hold anything.
    #[inline]
    pub fn read(&mut self, pointer: i64, bytes: usize) -> Option<i64> {
        if let Ok(buffer) = usize::try_from(buffer_of(pointer))
            && !self.written[buffer]
        {
            let mut word = [0; 8];
            let offset = (pointer - pointer_to(buffer)) as u64;
            return fill(&self.program.buffers[buffer], offset, &mut word[..bytes]).then(|| i64::from_le_bytes(word));
        }
        let (page, (at, bits)) = (self.page(pointer), place(pointer, bytes));
        (page.known[at / 8] & bits == bits).then(|| i64::from_le_bytes(page.bytes[at..].as_chunks().0[0]))
    }

    #[inline]
    pub fn write(&mut self, pointer: i64, bytes: usize, value: Option<i64>) {
        let (page, (at, bits)) = (Arc::make_mut(self.page(pointer)), place(pointer, bytes));
        let (word, known) = (&mut page.bytes[at..].as_chunks_mut().0[0], &mut page.known[at / 8]);
        let (before, own) = ((u64::from_le_bytes(*word), *known), u64::MAX >> (64 - 8 * bytes));
        *word = (before.0 & !own | value.unwrap_or(0) as u64 & own).to_le_bytes();
        *known = if value.is_some() { *known | bits } else { *known & !bits };
        if (u64::from_le_bytes(*word), *known) != before {
            self.changes += 1;
            self.buffer_changes += u64::from(pointer >= 0);
        }
    }

    /// Makes a run of bytes unknown.
    pub fn forget(&mut self, pointer: i64, bytes: u64) {
        let (mut pointer, end) = (pointer, pointer + bytes as i64);
        while pointer < end && !self.is_full() {
            let (page, at) = (Arc::make_mut(self.page(pointer)), pointer as usize % PAGE);
            let words = if at % 8 == 0 { (end - pointer).min((PAGE - at) as i64) as usize / 8 } else { 0 };
            page.known[at / 8..][..words].fill(0);
            page.known[at / 8] &= !(1 << (at % 8));
            pointer += (8 * words).max(1) as i64;
        }
    }

    /// Copies from a buffer, in words of 4 bytes.
    pub fn copy(&mut self, to: i64, from: i64, bytes: u64) {
        let buffer = buffer_of(from) as usize;
        let is_given = matches!(self.program.buffers[buffer].contents, Contents::Formula(_) | Contents::Bytes(_));
        if !(self.can_read(buffer) && (is_given || self.written[buffer])) {
            return self.forget(to, bytes);
        }
        for offset in (0..bytes as i64).step_by(4) {
            let word = self.read(from + offset, 4);
            self.write(to + offset, 4, word);
        }
    }

    #[inline(always)]
    fn page(&mut self, pointer: i64) -> &mut Arc<Page> {
        let number = pointer.div_euclid(PAGE as i64);
        self.pages.entry(number).or_insert_with(|| first_page(&self.program, number * PAGE as i64))
    }
}

/// A scalar's offset in its page, and its bits in one byte of `Page::known`.
#[inline(always)]
fn place(pointer: i64, bytes: usize) -> (usize, u8) {
    (pointer as usize % PAGE, (((1 << bytes) - 1) << (pointer & 7)) as u8)
}

/// A page as it is before any store.
#[cold]
fn first_page(program: &Program, pointer: i64) -> Arc<Page> {
    let mut page = Page { bytes: [0; _], known: [0; _] };
    if let Ok(buffer) = usize::try_from(buffer_of(pointer)) {
        let start = (pointer - pointer_to(buffer)) as u64;
        for (word, known) in page.known.iter_mut().enumerate() {
            let bytes = &mut page.bytes[8 * word..][..8];
            *known = if fill(&program.buffers[buffer], start + 8 * word as u64, bytes) { u8::MAX } else { 0 };
        }
    }
    Arc::new(page)
}

/// Reads a buffer's own contents, and returns whether it has any there.
fn fill(buffer: &Buffer, offset: u64, bytes: &mut [u8]) -> bool {
    match &buffer.contents {
        Contents::Unknown => return false,
        Contents::SomeFloats => bytes.fill(SOME_FLOAT),
        Contents::Bytes(given) => {
            let rest = usize::try_from(offset).ok().and_then(|offset| given.get(offset..)).unwrap_or_default();
            bytes.iter_mut().zip(rest).for_each(|(byte, given)| *byte = *given);
        }
        Contents::Formula(formula) => {
            let width = u64::from(buffer.element_bytes).min(8);
            for (piece, at) in bytes.chunks_mut(width as usize).zip((offset..).step_by(width as usize)) {
                let index = (at / width).min(buffer.length - 1);
                let Some(element) = formula.evaluate(index as i64) else { return false };
                piece.copy_from_slice(&(element >> (8 * (at % width))).to_le_bytes()[..piece.len()]);
            }
        }
    }
    true
}
