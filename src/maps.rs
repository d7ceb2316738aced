//! Collecting into a `BTreeMap` sorts first, which costs the embeds' download a sorting routine for each type.

use std::collections::BTreeMap;

pub(crate) trait IntoMap<K: Ord, V>: Iterator<Item = (K, V)> + Sized {
    fn into_map(self) -> BTreeMap<K, V> {
        let mut map = BTreeMap::new();
        map.extend(self);
        map
    }
}

impl<K: Ord, V, I: Iterator<Item = (K, V)>> IntoMap<K, V> for I {}
