//! Collecting an iterator by a plain loop.
//!
//! `Iterator::collect` is tuned for long sequences, and brings a few hundred bytes of WebAssembly to each of its
//! callers. Use that for bulk data and in the simulator's inner loops, and these elsewhere.

pub trait Collect: Iterator + Sized {
    fn collect_vec(self) -> Vec<Self::Item> {
        let mut all = Vec::new();
        for item in self {
            all.push(item);
        }
        all
    }

    /// Stops at the first error.
    fn try_collect_vec<T, E>(self) -> Result<Vec<T>, E>
    where
        Self: Iterator<Item = Result<T, E>>,
    {
        let mut all = Vec::new();
        for item in self {
            all.push(item?);
        }
        Ok(all)
    }

    /// The items' texts, with the separator between them.
    fn join(self, separator: &str) -> String
    where
        Self::Item: AsRef<str>,
    {
        let (mut all, mut before) = (String::new(), "");
        for item in self {
            all += std::mem::replace(&mut before, separator);
            all += item.as_ref();
        }
        all
    }
}

impl<I: Iterator> Collect for I {}
