//! Which launch of one run stands for which of another.

use std::collections::{BTreeMap, VecDeque};

/// For each of `kernels`, the place of its counterpart among `others`. Only launches of one kernel are paired.
///
/// A kernel can be launched many times, so the two lists are first matched from both ends. In between, each kernel's
/// launches pair in their order.
pub fn pair_launches<T: Ord>(kernels: &[T], others: &[T]) -> Vec<Option<usize>> {
    let same = |(a, b): &(&T, &T)| a == b;
    let head = kernels.iter().zip(others).take_while(same).count();
    let tail = kernels[head..].iter().rev().zip(others[head..].iter().rev()).take_while(same).count();
    let others_tail = others.len() - tail;

    let mut waiting: BTreeMap<&T, VecDeque<usize>> = BTreeMap::new();
    for (place, kernel) in others[..others_tail].iter().enumerate().skip(head) {
        waiting.entry(kernel).or_default().push_back(place);
    }
    let middle = kernels[head..kernels.len() - tail].iter().map(|kernel| waiting.get_mut(kernel)?.pop_front());
    (0..head).map(Some).chain(middle).chain((others_tail..others.len()).map(Some)).collect()
}
