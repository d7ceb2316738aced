//! The packed cache set against a plain list of lines.
#![cfg(not(target_arch = "wasm32"))]

use super::cache::{Index, Line, Sectors, Set, count};
use super::link::{CYCLE, Time};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Class {
    First,
    Ordinary,
    Kept,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Load { latency: u64 },
    Store,
    Clean,
    Invalidate,
}

#[derive(Clone, Copy, Debug)]
struct Held {
    line: Line,
    valid: Sectors,
    dirty: Sectors,
    class: Class,
    arrival: Time,
}

/// The line to evict from a full set, whose oldest line comes first.
fn naive_victim(held: &[Held], now: Time) -> usize {
    let arrived = |held: &Held| held.arrival <= now;
    let streams = |held: &Held| held.class == Class::First && held.dirty == 0 && arrived(held);
    let streaming = if held.len() > 4 { held.iter().position(streams) } else { held.iter().rposition(streams) };
    streaming
        .or(held.iter().position(|held| held.class != Class::Kept && arrived(held)))
        .or(held.iter().position(|held| held.class != Class::Kept))
        .unwrap_or(0)
}

type Step = (Line, Sectors, Class, Action);

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let classes = prop_oneof![Just(Class::First), Just(Class::Ordinary), Just(Class::Kept)];
    let actions = prop_oneof![
        8 => (0..24u64).prop_map(|latency| Action::Load { latency }),
        3 => Just(Action::Store),
        1 => Just(Action::Clean),
        1 => Just(Action::Invalidate),
    ];
    prop::collection::vec((0..96u32, 1..16u8, classes, actions), 0..300)
}

fn compare<const WAYS: usize>(steps: &[Step], most_kept: usize) {
    let (mut set, mut naive) = (Set::<WAYS>::empty(WAYS as u32), Vec::<Held>::new());
    // A set keeps arrivals in 32 bits, which wrap during the test.
    for (cycle, &(line, sectors, class, action)) in (u64::from(u32::MAX) - 100..).zip(steps) {
        let (now, line) = (cycle * CYCLE, 1 + line % (2 * WAYS as u32));
        let (found, place) = (set.find(line), naive.iter().position(|held| held.line == line));
        assert_eq!(found.is_some(), place.is_some());
        match (action, found.zip(place)) {
            (Action::Clean | Action::Invalidate, None) => {}
            (Action::Clean, Some((way, place))) => {
                set.clean(way, naive[place].dirty);
                naive[place].dirty = 0;
            }
            (Action::Invalidate, Some((way, place))) => {
                set.invalidate(way);
                naive.remove(place);
            }
            _ => {
                let way = found.unwrap_or_else(|| set.victim(now));
                let mut held = if let Some(place) = place {
                    set.touch(way);
                    naive.remove(place)
                } else {
                    let evicted = if naive.len() == WAYS { naive.remove(naive_victim(&naive, now)).line } else { 0 };
                    assert_eq!(set.line(way), evicted);
                    if set.evicts_oldest(now) {
                        assert_eq!(set.oldest_way(), way);
                        set.recycle_oldest(line, 0, 0, now, false);
                    } else if WAYS == 4
                        && let Some(plain) = set.plain_victim(now)
                    {
                        assert_eq!(plain, way);
                        set.recycle(way, line, 0, 0, now);
                    } else {
                        set.replace(way, line, 0, now);
                    }
                    Held { line, valid: 0, dirty: 0, class: Class::Ordinary, arrival: now }
                };
                held.valid |= sectors;
                if let Action::Load { latency } = action {
                    held.arrival = now + latency * CYCLE;
                    set.fill(way, sectors, held.arrival);
                } else {
                    held.dirty |= sectors;
                    set.validate(way, sectors);
                    set.soil(way, sectors);
                }
                match class {
                    Class::First => set.mark_first(way),
                    Class::Ordinary => set.unmark_first(way),
                    Class::Kept => set.keep(way, most_kept as u32),
                }
                // An ordinary use does not end protection.
                held.class = if class == Class::Ordinary && held.class == Class::Kept { Class::Kept } else { class };
                naive.push(held);
                let kept = naive.iter_mut().rev().filter(|held| held.class == Class::Kept);
                kept.skip(most_kept).for_each(|held| held.class = Class::Ordinary);
            }
        }
        for held in &naive {
            let way = set.find(held.line).unwrap();
            let actual = (set.valid(way), set.dirty_sectors(way), set.kept() >> way & 1 != 0, set.ready(way, now));
            assert_eq!(actual, (held.valid, held.dirty, held.class == Class::Kept, held.arrival.max(now)));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_set_behaves_as_a_list_in_order_of_use(steps in steps(), most_kept in 0..=16usize) {
        compare::<4>(&steps, most_kept % 5);
        compare::<16>(&steps, most_kept);
    }

    #[test]
    fn an_index_is_a_remainder_by_the_largest_prime_that_fits(scale in 0..18u32, most in 1..1usize << 18, keys: [u32; 32]) {
        let most = (most >> scale).max(1);
        let index = Index::new((most * 16 * 128) as f64, 16);
        let prime = (2..=most).rev().find(|n| (2..*n).all(|divisor| n % divisor != 0));
        prop_assert_eq!(index.sets, prime.unwrap_or(1));
        let multiple = u32::MAX - u32::MAX % index.sets as u32;
        for key in keys.into_iter().chain([0, 1, multiple - 1, multiple, u32::MAX]) {
            prop_assert_eq!(index.of(key), key as usize % index.sets);
        }
    }
}

#[test]
fn sectors_are_counted_by_their_bits() {
    (0..16u8).for_each(|sectors| assert_eq!(count(sectors), u64::from(sectors.count_ones())));
}
