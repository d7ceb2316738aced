//! The shortcuts against the code for any one line, which is all that runs while a history is kept.

use super::QUAD;
use crate::device::{Device, L1Use, Policy, Priority};
use crate::ir::Settings;
use crate::memory::cache::{Line, Sectors, WHOLE_LINE};
use crate::memory::link::CYCLE;
use crate::memory::{Memory, Request, Touch};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const SMS: u16 = 4;

#[derive(Clone, Copy, Debug)]
struct Access {
    sm: u16,
    after_cycles: u64,
    first: Line,
    lines: Line,
    sectors: Sectors,
    policy: usize,
    is_store: bool,
}

fn accesses() -> impl Strategy<Value = Vec<Access>> {
    let first = prop_oneof![8 => (0..300u32).prop_map(|quad| 4 * quad), 4 => Just(0), 1 => 0..1200u32];
    let lines = prop_oneof![6 => Just(4), 3 => Just(1), 1 => 1..=9u32];
    let sectors = prop_oneof![6 => Just(WHOLE_LINE), 2 => select(&[1, 2, 4, 8][..]), 1 => 1..16u8];
    let policy = prop_oneof![6 => Just(0), 1 => 0..POLICIES];
    let access = (0..SMS, 0..200u64, first, lines, sectors, policy, prop::bool::weighted(0.05));
    let named = access.prop_map(|(sm, after_cycles, first, lines, sectors, policy, is_store)| Access {
        sm,
        after_cycles,
        first,
        lines,
        sectors,
        policy,
        is_store,
    });
    prop::collection::vec(named, 500)
}

const POLICIES: usize = 6;

fn policies(plain: Policy) -> [Policy; POLICIES] {
    [
        plain,
        Policy { l1: L1Use::Bypass, ..plain },
        Policy { l1: L1Use::NoAllocate, ..plain },
        Policy { l1: L1Use::Allocate(Priority::First), ..plain },
        Policy { l2: [Priority::First; 2], ..plain },
        Policy { fetch_bytes: 256, ..plain },
    ]
}

/// All that can be seen of a run, on caches so small that they overflow.
fn outcome(device: &Device, accesses: &[Access], keeps_history: bool) -> String {
    let mut figures = device.figures.clone();
    figures.l2_usable = f64::from(96 << 10) / figures.l2_mib.bytes() as f64;
    let mut memory = Memory::new(&figures);
    if keeps_history {
        memory.keep_history();
    }
    memory.l2_mut().set_aside(&figures, 0);
    // These lie in more than one GPC.
    let sms: Vec<_> = (0..SMS).map(|number| usize::from(number) * figures.sms as usize / 5).collect();
    memory.begin_launch(&figures, 16 << 10, &sms);
    let mut requests = policies(device.local_policy(&Settings::default())).map(|policy| Request::new(policy, 0, 1024));
    let mut now = 0;
    let mut serve = |access: &Access| {
        now += access.after_cycles * CYCLE;
        let (request, sectors) = (&mut requests[access.policy], access.sectors);
        (request.sm, request.now, request.at) = (sms[usize::from(access.sm)] as u16, now, now + CYCLE);
        let touch = |step| Touch { line: 1024 + access.first + step, sectors, whole: sectors, bytes: [0; 4] };
        let touches: Vec<_> = (0..access.lines).map(touch).collect();
        if access.is_store {
            return (memory.store(request, &touches), None);
        }
        let served = if sectors == WHOLE_LINE && touches.len() <= QUAD && !keeps_history {
            memory.load_whole(request, touches[0].line, touches.len())
        } else {
            memory.load(request, &touches)
        };
        (served.at, Some(served.level))
    };
    let served: Vec<_> = accesses.iter().map(&mut serve).collect();
    format!("{:#?}", (served, requests.map(|request| request.tally), memory.busy(), memory.l2().contents(false)[0]))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn shortcuts_change_no_figure(accesses in accesses()) {
        for id in ["h200", "a100", "v100", "gtx480"] {
            let device = Device::bundled(id).unwrap();
            prop_assert!(outcome(&device, &accesses, false) == outcome(&device, &accesses, true), "on {id}");
        }
    }
}
