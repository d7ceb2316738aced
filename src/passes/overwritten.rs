//! Drops a store whose bytes are stored again before anything could see them, or that stores what was just loaded.

use super::Change;
use super::analysis::{Place, REACH, Survey};
use super::tree::{Node, Unit, each_list};

pub fn drop_overwritten_stores(unit: &mut Unit, body: &mut Vec<Node>) {
    let survey = Survey::of(unit, body);
    each_list(body, &mut |list| {
        // What later statements store, with nothing in between that could read it.
        let mut stored = Vec::<Place>::new();
        list.reverse();
        list.retain(|node| {
            if let Some((access, place)) = node.movable().filter(|_| !node.is_load()) {
                let is_dead =
                    node.notes.is_idle || access.hints.is_empty() && stored.iter().any(|later| covers(later, &place));
                if is_dead {
                    unit.record(access, Change::Dropped);
                } else if stored.len() < REACH {
                    stored.push(place);
                }
                return !is_dead;
            }
            if node.exits() > 0 {
                stored.clear();
            }
            node.each(&mut |inner| {
                stored.retain(|place| !survey.may_observe(&inner.notes.effect, &survey.anywhere(*place)))
            });
            true
        });
        list.reverse();
    });
}

fn covers(outer: &Place, inner: &Place) -> bool {
    let start = inner.address.offset.wrapping_sub(outer.address.offset);
    (outer.array, outer.address.base) == (inner.array, inner.address.base)
        && (0..=i64::from(outer.bytes) - i64::from(inner.bytes)).contains(&start)
}
