//! Nested scopes as one stack of names, with lookup in constant time.

use super::lexer::Name;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Scopes<T> {
    entries: Vec<Entry<T>>,
    newest: FxHashMap<Name, usize>,
}

#[derive(Clone)]
struct Entry<T> {
    name: Name,
    value: T,
    shadows: Option<usize>,
}

impl<T> Default for Scopes<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), newest: FxHashMap::default() }
    }
}

impl<T> Scopes<T> {
    /// A position to come back to with `close`.
    pub fn mark(&self) -> usize {
        self.entries.len()
    }

    pub fn close(&mut self, mark: usize) {
        for entry in self.entries.drain(mark..).rev() {
            match entry.shadows {
                Some(older) => self.newest.insert(entry.name, older),
                None => self.newest.remove(&entry.name),
            };
        }
    }

    pub fn define(&mut self, name: Name, value: T) {
        let shadows = self.newest.insert(name.clone(), self.entries.len());
        self.entries.push(Entry { name, value, shadows });
    }

    /// Each definition of a name with its position, newest first.
    pub fn find(&self, name: &str) -> impl Iterator<Item = (usize, &T)> {
        std::iter::successors(self.newest.get(name).copied(), |&at| self.entries[at].shadows)
            .map(|at| (at, &self.entries[at].value))
    }

    pub fn since(&self, mark: usize) -> impl Iterator<Item = (&Name, &T)> {
        self.entries[mark..].iter().map(|entry| (&entry.name, &entry.value))
    }
}
