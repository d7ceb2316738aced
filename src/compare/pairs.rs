//! Which launch, access or constant of one run stands for which of another.

use crate::collect::Collect;
use crate::sort::sort_by;

/// For each of `names`, the place of its counterpart among `others`, which has the same name.
///
/// A name can recur, as a kernel that is launched again does. So the two lists are first matched from both ends, and
/// in between each name's entries pair in their order.
pub fn pair_by_name<T: Ord>(names: &[T], others: &[T]) -> Vec<Option<usize>> {
    let same = |(a, b): &(&T, &T)| a == b;
    let head = names.iter().zip(others).take_while(same).count();
    let tail = names[head..].iter().rev().zip(others[head..].iter().rev()).take_while(same).count();
    let others_tail = others.len() - tail;

    let middle =
        pair_in_order(names[head..names.len() - tail].iter(), others[..others_tail].iter().enumerate().skip(head));
    (0..head).map(Some).chain(middle).chain((others_tail..others.len()).map(Some)).collect_vec()
}

/// The same, but each name's last entries pair with its last among `others`.
pub(super) fn pair_from_the_end<T: Ord>(names: &[T], others: &[T]) -> Vec<Option<usize>> {
    pair_in_order(names.iter().rev(), others.iter().enumerate().rev()).into_iter().rev().collect_vec()
}

fn pair_in_order<T: Ord>(
    names: impl Iterator<Item = T>,
    others: impl Iterator<Item = (usize, T)>,
) -> Vec<Option<usize>> {
    let mut waiting: Vec<(T, usize)> = others.map(|(place, name)| (name, place)).collect_vec();
    sort_by(&mut waiting, |a, b| a.0.cmp(&b.0));
    // How many of each name are taken, at the first of that name.
    let mut taken = vec![0; waiting.len() + 1];
    let take = |name: T| {
        let first = waiting.partition_point(|other| other.0 < name);
        let (_, place) = waiting.get(first + taken[first]).filter(|other| other.0 == name)?;
        taken[first] += 1;
        Some(*place)
    };
    names.map(take).collect_vec()
}
