//! Reads a run with no hints, and proposes the few changes that could help it.

use super::access;
use super::change::Change;
use crate::collect::Collect;
use crate::compare::{Choice, Pattern, Totals, decimal};
use crate::hint::HintKind::{self, *};
use crate::report::{Counters, LOCAL_MEMORY, Limit};

const MIB: f64 = (1 << 20) as f64;

/// A buffer with less of the traffic than this is left alone.
const SMALL_SHARE: f64 = 0.02;

/// How the run used one buffer.
struct Usage<'a> {
    name: &'a str,
    size: f64,
    counters: &'a Counters,
}

impl Usage<'_> {
    fn loaded(&self) -> f64 {
        self.counters.bytes.l1_to_sm
    }

    fn stored(&self) -> f64 {
        self.counters.bytes.sm_to_l1
    }

    /// The bytes that loads wanted from L2 or beyond.
    fn past_l1(&self) -> f64 {
        32.0 * (self.counters.served_by_l2 + self.counters.served_by_far_l2 + self.counters.served_by_dram)
    }

    /// L2 is asked for the same data more than once, or for data that a kernel wrote.
    fn reused(&self) -> bool {
        self.past_l1() > 1.25 * self.size || self.counters.rates.l2_avoids_dram > Some(0.6)
    }

    fn refetched(&self) -> bool {
        self.reused() && 32.0 * self.counters.served_by_dram > 1.1 * self.size
    }

    fn l1_hit(&self) -> f64 {
        self.counters.rates.l1_hit.unwrap_or(0.0)
    }
}

struct Proposals<'a> {
    pattern: &'a Pattern<'a>,
    totals: &'a Totals,
    /// The buffers that matter, busiest first.
    buffers: Vec<Usage<'a>>,
}

/// The likeliest first.
pub(super) fn propose(pattern: &Pattern, totals: &Totals) -> Vec<Change> {
    let traffic = |counters: &Counters| counters.bytes.l1_to_sm + counters.bytes.sm_to_l1;
    let mut buffers: Vec<Usage> = vec![];
    for buffer in pattern.buffers() {
        let Some(counters) = totals.buffers.get(&buffer.name) else { continue };
        if traffic(counters) > SMALL_SHARE * traffic(&totals.counters) {
            let place = buffers.partition_point(|other| traffic(other.counters) >= traffic(counters));
            let size = buffer.length as f64 * f64::from(buffer.element_bytes);
            buffers.insert(place, Usage { name: &buffer.name, size, counters });
        }
    }
    let proposals = Proposals { pattern, totals, buffers };
    let (l2, l1) = (proposals.for_l2(), proposals.for_l1());
    let dram_bound = totals.limit == Limit::Dram && !proposals.buffers.iter().any(overfetched);
    let choices = if dram_bound { l2.into_iter().chain(l1) } else { l1.into_iter().chain(l2) };
    let unhinted = pattern.unhinted();
    let on_buffers = choices.filter(|choice| !choice.hints.is_empty()).map(|choice| unhinted.merged(&choice).into());
    // The kernel's own hints alone, which the text may have turned off or added to.
    let own_hints = pattern.own_hints().map(|_| Choice { own_hints: Some(true), ..unhinted.clone() }.into());
    own_hints.into_iter().chain(proposals.for_last_passes()).chain(on_buffers).collect_vec()
}

/// L1 fetches whole lines, of which loads want little.
fn overfetched(buffer: &Usage) -> bool {
    buffer.counters.bytes.l2_to_l1 > 1.25 * buffer.past_l1()
}

impl Proposals<'_> {
    /// The first of these hints that the device really has, on each buffer that qualifies.
    fn hint(&self, hints: &[HintKind], argument: &str, qualifies: &dyn Fn(&Usage) -> bool) -> Choice {
        let Some(hint) = hints.iter().find(|&&hint| self.pattern.has(hint)) else { return Choice::default() };
        let buffers = self.buffers.iter().filter(|buffer| qualifies(buffer));
        let hints = buffers.map(|buffer| (buffer.name.to_owned(), format!("{}{argument}", hint.name()))).collect();
        Choice { hints, ..Choice::default() }
    }

    /// For the busiest buffer that is read again, and then for all of them.
    fn for_last_passes(&self) -> Vec<Change> {
        let read_again = self.buffers.iter().filter(|buffer| buffer.loaded() > 1.25 * buffer.size);
        let accesses = read_again.filter_map(|buffer| access::last_pass(self.pattern, buffer.name)).collect_vec();
        let busiest = accesses.iter().take(1).cloned().collect_vec();
        [busiest, accesses].map(|accesses| Change { accesses, ..Change::default() }).into()
    }

    fn for_l2(&self) -> Vec<Choice> {
        let streaming = [L2Disable, L2EvictFirst, LdCs];
        let inputs = self.hint(&streaming, "", &|b| b.loaded() > 0.0 && !b.reused());
        let outputs = self.hint(&[L2Disable, StCs], "", &|b| b.loaded() == 0.0);
        let mut choices = vec![inputs.clone(), inputs.merged(&outputs)];

        // Of the reused buffers that L2 loses, keep the one read most often for its size, or give up the least.
        let lost = || self.buffers.iter().filter(|buffer| buffer.refetched());
        let by_heat = |a: &&Usage, b: &&Usage| (a.past_l1() / a.size).total_cmp(&(b.past_l1() / b.size));
        if let (Some(hottest), Some(coldest)) = (lost().max_by(by_heat), lost().min_by(by_heat)) {
            choices.extend(self.persist(hottest));
            choices.push(inputs.merged(&self.hint(&streaming, "", &|b| b.name == coldest.name)));
            // When a cyclic sweep overflows L2, the half that stays normal is kept.
            choices.push(inputs.merged(&self.hint(&[L2EvictFirst], "(0.5)", &|b| b.name == coldest.name)));
        }
        choices.push(outputs);
        if self.totals.limit == Limit::Latency {
            choices.push(self.hint(&[L2Prefetch], "(256)", &|b| 2.0 * 32.0 * b.counters.served_by_dram > b.past_l1()));
        }
        choices
    }

    /// A window with a set-aside to match, and a hit ratio that keeps it from overflowing.
    fn persist(&self, buffer: &Usage) -> Option<Choice> {
        let most = self.pattern.info.max_set_aside_bytes as f64;
        // Lines are hashed to sets, so a set-aside that is exactly full overflows in some of them.
        let set_aside = ((1.25 * buffer.size / MIB).ceil() * MIB).min(most);
        let ratio = (20.0 * 0.8 * set_aside / buffer.size).floor() / 20.0;
        let argument = if ratio < 1.0 { format!("({})", decimal(ratio, 2)) } else { String::new() };
        let window = self.hint(&[L2Persist], &argument, &|b| b.name == buffer.name);
        (ratio > 0.0).then_some(Choice { set_aside_bytes: Some(set_aside as u32), ..window })
    }

    fn for_l1(&self) -> Vec<Choice> {
        let read_again = |b: &Usage| b.loaded() > 1.5 * b.size;
        let mut choices = vec![self.hint(&[L1Bypass], "", &overfetched)];

        // A generation that keeps plain loads out of L1.
        let never_cached = |b: &Usage| read_again(b) && b.l1_hit() == 0.0;
        choices.push(self.hint(&[LdNc], "", &|b| never_cached(b) && b.stored() == 0.0));
        choices.push(self.hint(&[LdCa], "", &never_cached));

        let crowded = |counters: &Counters| counters.rates.l1_hit.is_some_and(|hit| (0.01..0.95).contains(&hit));
        let spills = self.totals.buffers.get(LOCAL_MEMORY).is_some_and(|local| local.rates.l1_hit < Some(0.95));
        if spills || self.buffers.iter().any(|b| read_again(b) && crowded(b.counters)) {
            let only_crowds = |b: &Usage| b.loaded() > 0.0 && b.l1_hit() < 0.01;
            choices.push(self.hint(&[L1NoAllocate], "", &|b| only_crowds(b) && !b.reused()));
            choices.push(self.hint(&[L1Bypass], "", &only_crowds));
            // When a cyclic sweep overflows L1, evicting the newest line keeps the rest.
            choices.push(self.hint(&[L1EvictFirst], "", &|b| read_again(b) && crowded(b.counters)));
        }
        choices
    }
}
