//! How many blocks an SM holds, and which launches it refuses.
#![cfg(not(target_arch = "wasm32"))]

mod toolkit;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use std::{fs, process::Command};
use toolkit::Toolkit;
use warmline::{Options, simulate};

/// From the CUDA Programming Guide: the compute capability, the warps of an SM, and the KiB of shared memory that an
/// SM and a block can have.
const CARDS: &[(&str, [u32; 4])] = &[
    ("k40", [35, 64, 48, 48]),
    ("p100", [60, 64, 64, 48]),
    ("v100", [70, 64, 96, 96]),
    ("t4", [75, 32, 64, 64]),
    ("rtx3090", [86, 48, 100, 99]),
    ("jetson-orin", [87, 48, 164, 163]),
    ("rtx4060", [89, 48, 100, 99]),
    ("gb10", [121, 48, 100, 99]),
    ("a100-mig-1g", [80, 64, 164, 163]),
    ("h100", [90, 64, 228, 227]),
];

/// In the order of `cudaFuncCache`.
const CACHE_CONFIGS: [&str; 4] = ["prefer_none", "prefer_shared", "prefer_l1", "prefer_equal"];

#[derive(Debug)]
struct Shape {
    card: (&'static str, [u32; 4]),
    threads: u32,
    registers: u32,
    fixed_bytes: u32,
    dynamic_bytes: u32,
    carveout: Option<u32>,
    cache_config: usize,
}

fn any_shape() -> impl Strategy<Value = Shape> {
    let block = (1..=1024u32, prop_oneof![8..=64u32, 8..=255u32]);
    let shared = (1..=12_000u32, prop_oneof![Just(0), 0..20_000u32, 0..240_000u32]);
    let split = (proptest::option::weighted(0.3, 0..=100u32), prop_oneof![Just(0), 0..4usize]);
    (prop::sample::select(CARDS), block, shared, split).prop_map(
        |(card, (threads, registers), (fixed_bytes, dynamic_bytes), (carveout, cache_config))| Shape {
            card,
            threads,
            registers,
            fixed_bytes,
            dynamic_bytes,
            carveout,
            cache_config,
        },
    )
}

impl Shape {
    /// 0 if the launch is refused.
    fn blocks(&self) -> u32 {
        let Self { card: (id, _), threads, registers, fixed_bytes, dynamic_bytes, .. } = self;
        let carveout = self.carveout.map(|percent| format!("set shared_carveout = {percent};")).unwrap_or_default();
        let source = format!(
            "device {id}; set registers = {registers}; set cache_config = {}; {carveout}
             __global__ void k() {{ __shared__ char s[{fixed_bytes}]; s[0] = 1; }}
             k<<<1, {threads}, {dynamic_bytes}>>>();",
            CACHE_CONFIGS[self.cache_config]
        );
        simulate(&source, &Options::default()).map_or(0, |report| report.launches[0].blocks_per_sm)
    }

    fn line(&self) -> String {
        let Self { card: (_, card), threads, registers, fixed_bytes, dynamic_bytes, cache_config, .. } = self;
        let (card, carveout) = (card.map(|number| number.to_string()).join(" "), self.carveout.map_or(-1, i64::from));
        format!("{card} {threads} {registers} {fixed_bytes} {dynamic_bytes} {carveout} {cache_config}\n")
    }
}

#[test]
fn occupancy_agrees_with_nvidias_calculator() {
    let Some(toolkit) = Toolkit::find() else { return };
    let calculator = toolkit.build("nvcc", &[], "calculator.cpp", include_str!("devices/calculator.cpp"));
    let mut runner = TestRunner::deterministic();
    let shapes: Vec<Shape> = (0..2000).map(|_| any_shape().new_tree(&mut runner).unwrap().current()).collect();
    let file = calculator.with_extension("txt");
    fs::write(&file, shapes.iter().map(Shape::line).collect::<String>()).unwrap();
    let answers = String::from_utf8(Command::new(calculator).arg(file).output().unwrap().stdout).unwrap();
    assert_eq!(answers.lines().count(), shapes.len());
    for (shape, blocks) in shapes.iter().zip(answers.lines()) {
        assert_eq!(shape.blocks().to_string(), blocks, "{shape:?}");
    }
}

#[test]
fn what_the_chip_refuses_is_an_error() {
    let cases = [
        // A quarter of the SM holds 16384 / (144 * 32) = 3 warps, so the SM holds 12 and not 14.
        ("set registers = 144;", "", "", "448", "which holds 384 such threads"),
        ("device gtx480; set registers = 64;", "", "", "32", "at most 63 registers"),
        ("", "__launch_bounds__(128)", "", "dim3(16, 9)", "beyond the launch bound of `k`, which is 128"),
        ("const int T = 64;", "__launch_bounds__(2 * T, 4)", "", "160", "which is 128"),
        ("", "", "__shared__ float s[15000]; s[0] = 1;", "32", "60000 bytes of shared memory, and nvcc allows 49152"),
        ("device p100;", "", "", "32, 50 * KiB", "p100 allows 49152"),
    ];
    for (top, bounds, body, block, cause) in cases {
        let source = format!("{top} __global__ void {bounds} k() {{ {body} }} k<<<1, {block}>>>();");
        let message = &simulate(&source, &Options::default()).unwrap_err()[0].message;
        assert!(message.contains(cause), "expected {cause:?} in {message:?}");
    }
}

#[test]
fn a_launch_bound_belongs_to_one_kernel_and_may_name_what_is_missing() {
    let source = "template <int T> __global__ void __launch_bounds__(T) small() {}
                  __global__ void large() {}
                  __launch_bounds__(FROM_A_HEADER) __global__ void unknown() {}
                  small<64><<<1, 64>>>(); large<<<1, 1024>>>(); unknown<<<1, 1024>>>();";
    assert_eq!(simulate(source, &Options::default()).unwrap().launches.len(), 3);
    assert!(simulate(&source.replace("<64>", "<32>"), &Options::default()).is_err());
}
