//! Which launch, access or constant of one run stands for which of another.

use std::collections::{BTreeMap, VecDeque};

/// For each of `names`, the place of its counterpart among `others`, which has the same name.
///
/// A name can recur, as a kernel that is launched again does. So the two lists are first matched from both ends, and
/// in between each name's entries pair in their order.
pub fn pair_by_name<T: Ord>(names: &[T], others: &[T]) -> Vec<Option<usize>> {
    let same = |(a, b): &(&T, &T)| a == b;
    let head = names.iter().zip(others).take_while(same).count();
    let tail = names[head..].iter().rev().zip(others[head..].iter().rev()).take_while(same).count();
    let others_tail = others.len() - tail;

    let mut waiting: BTreeMap<&T, VecDeque<usize>> = BTreeMap::new();
    for (place, name) in others[..others_tail].iter().enumerate().skip(head) {
        waiting.entry(name).or_default().push_back(place);
    }
    let middle = names[head..names.len() - tail].iter().map(|name| waiting.get_mut(name)?.pop_front());
    (0..head).map(Some).chain(middle).chain((others_tail..others.len()).map(Some)).collect()
}
