//! One stable sort for all kinds of item.
//!
//! The standard library's is compiled afresh for each kind of item and key, at 5 KB of WebAssembly a time.

use crate::collect::Collect;
use std::cmp::Ordering;

pub fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (a, b) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(a, b);
    }
}

/// The swaps that sort this many items, which are compared by position.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources: Vec<usize> = (0..count).collect_vec();
    sources.sort_by(|&a, &b| compare(a, b));
    let mut swaps = Vec::new();
    for first in 0..count {
        // The item at `first` is handed round a cycle of places, each of which gets its own item in return.
        let mut place = first;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == first {
                break;
            }
            swaps.push((place, source));
            place = source;
        }
    }
    swaps
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use crate::ir::hash;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for count in 0..200 {
            let mut items: Vec<_> = (0..count).map(|number| (hash(count << 8 | number) % 20, number)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
