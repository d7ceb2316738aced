//! Advice on patterns whose best hints are known from silicon or from the vendor.
#![cfg(not(target_arch = "wasm32"))]

use warmline::advise::{self, Advice, Round};
use warmline::compare::{Choice, Job};
use warmline::lang::edit;
use warmline::{examples, simulate};

fn example(id: &str, hints: &str) -> Job {
    Choice::parse(hints).unwrap().apply(&examples::find(id).unwrap().job())
}

/// Also checks that the search is short and never runs a what-if.
fn advice(job: &Job) -> Advice {
    let mut outcomes = vec![];
    loop {
        match advise::next(job, &outcomes).unwrap() {
            Round::Done { advice } => return advice,
            Round::Run { jobs } => {
                for job in jobs {
                    let report = simulate(&job.source, &job.options).unwrap();
                    assert!(!report.what_if && outcomes.len() < 13);
                    outcomes.push(Some((&report).into()));
                }
            }
        }
    }
}

#[test]
fn it_finds_huaweis_hints_and_its_edits_give_the_promised_time() {
    let source = examples::find("ascend-add").unwrap().source.replace(" hint(l2_disable)", "");
    let best = advice(&source.as_str().into()).suggestions.remove(0);
    assert_eq!(best.label, "L2 disable on x and y");
    assert!((0.2..0.4).contains(&best.gain) && !best.within_error);
    assert!(best.reason.starts_with("DRAM writes of z fall"), "{}", best.reason);
    let applied = simulate(&edit::apply(&source, &best.edits), &Default::default()).unwrap();
    assert_eq!(applied.total.counters.time_ns, best.time_ns);
}

#[test]
fn it_streams_the_stream_to_keep_a_table() {
    let advice = advice(&example("protect-table", "stream=default"));
    let best = &advice.suggestions[0];
    assert_eq!(best.choice.hints["stream"], "l2_evict_first");
    assert!(best.reason.starts_with("DRAM reads of table fall"), "{}", best.reason);
    assert!(advice.suggestions.is_sorted_by(|a, b| a.gain >= b.gain));
}

#[test]
fn it_tries_persisting_with_a_set_aside_and_a_ratio_that_fit() {
    let job = example("hit-ratio", "hot=default set_aside=0");
    let default = simulate(&job.source, &job.options).unwrap();
    let Round::Run { jobs } = advise::next(&job, &[Some((&default).into())]).unwrap() else { panic!("no candidates") };
    // 40 MiB of hot data, in four fifths of the A100's 30 MiB.
    let persisting = jobs.iter().find(|job| job.options.hints["hot"] == "l2_persist(0.6)").unwrap();
    assert!(persisting.source.contains("set l2_set_aside = 30 * MiB;"));
}

#[test]
fn it_follows_the_generation() {
    assert_eq!(advice(&example("scattered-fermi", "table=default")).suggestions[0].label, "L1 bypass on table");
    assert!(advice(&example("scattered-pascal", "")).summary.starts_with("Nothing beats the default"));
    let kepler = advice(&example("kepler-read-only", "read_only=default")).suggestions.remove(0);
    assert!(["ld_nc", "ld_ca"].contains(&&*kepler.choice.hints["plain"]));
}

#[test]
fn it_says_when_the_written_hints_are_best_or_hurt() {
    let best = advice(&example("ascend-add", ""));
    assert!(best.summary.starts_with("Your hints are the best found") && best.suggestions[0].edits.is_empty());
    let hurting = advice(&example("evict-first", "")).summary;
    assert!(hurting.starts_with("Nothing beats the default") && hurting.contains("Remove your hints"), "{hurting}");
}

#[test]
fn it_offers_nothing_on_a_device_without_hints() {
    assert_eq!(advice(&example("ascend-what-if", "")).suggestions, []);
}

#[test]
fn a_pattern_that_fails_gets_no_advice() {
    assert!(advise::next(&example("lookup", ""), &[None]).is_err());
}
