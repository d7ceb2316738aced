//! Random graphs of branches, most of them irreducible, against a walk of each thread's own path.

use super::HEAD;
use crate::run;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Blocks that a thread passes at most.
const FUEL: u32 = 40;

/// Each block mixes its number into a hash, by which it then chooses among its targets. One past the last is the end.
fn walk(graph: &[Vec<usize>], thread: u32) -> u32 {
    let (mut hash, mut block) = (thread, 0);
    for _ in 0..FUEL {
        let Some(targets) = graph.get(block) else { break };
        hash = hash.wrapping_mul(2_654_435_761).wrapping_add(block as u32 + 1);
        block = targets[(hash >> 16) as usize % targets.len()].min(graph.len());
    }
    hash
}

fn module(graph: &[Vec<usize>]) -> String {
    let block = |(number, targets): (usize, &Vec<usize>)| {
        let labels: Vec<_> = targets.iter().map(|&target| format!("B{}", target.min(graph.len()))).collect();
        let branch = match &labels[..] {
            [only] => format!("bra {only};"),
            [first, second] => format!("setp.eq.u32 p, choice, 0; @!p bra {second}; bra.uni {first};"),
            _ => format!("T{number}: .branchtargets {}; brx.idx choice, T{number};", labels.join(", ")),
        };
        format!(
            "B{number}: setp.eq.u32 p, fuel, 0; @p bra B{}; sub.u32 fuel, fuel, 1;
            mad.lo.u32 hash, hash, 2654435761, {number} + 1; shr.u32 choice, hash, 16; rem.u32 choice, choice, {};
            {branch}\n",
            graph.len(),
            targets.len()
        )
    };
    format!(
        "{HEAD}
        .entry k(.param .u64 x) {{
          .reg .pred p; .reg .b32 hash, fuel, choice; .reg .b64 a;
          mov.u32 hash, %tid.x; mov.u32 fuel, {FUEL};
          {}
          B{}: ld.param.u64 a, [x]; mad.wide.u32 a, hash, 1, a; st.global.u8 [a], 0;
        }}
        buffer char x[1LL << 32];
        k<<<1, 32>>>(x);",
        graph.iter().enumerate().map(block).collect::<String>(),
        graph.len()
    )
}

fn graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    (1..12_usize).prop_flat_map(|blocks| vec(vec(0..=blocks, 1..4), blocks))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The store is one request, so the lanes have also met again.
    #[test]
    fn each_lane_takes_its_own_path(graph in graphs()) {
        let store = run(&module(&graph)).unwrap().accesses.remove(0);
        let expected: Vec<_> = (0..32).map(|thread| Some(f64::from(walk(&graph, thread)))).collect();
        prop_assert_eq!((store.requests, store.lanes), (1.0, expected));
    }
}
