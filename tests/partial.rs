//! The reports of a run that is under way.
#![cfg(not(target_arch = "wasm32"))]

use warmline::{Options, Report, Run};

const MIB: f64 = (1 << 20) as f64;

/// The reports after each step, of which the last is the exact one.
fn reports(steps: &str, budget: u32) -> Vec<Report> {
    let source = format!(
        "device h200; const int N = 8 * MiB / 16; buffer float4 a[N];
         __global__ void read(const float4* a) {{ float4 v = __ldcg(&a[(blockIdx.x * 256 + threadIdx.x) % N]); }}
         {steps}"
    );
    let (mut run, mut reports) = (Run::new(&source, &Options::default()).unwrap(), Vec::new());
    while reports.last().is_none_or(|last: &Report| last.progress < 1.0) {
        run.step(budget).unwrap();
        reports.push(run.report());
    }
    reports
}

#[test]
fn a_buffer_that_fits_l2_is_never_said_to_be_fetched_twice() {
    for steps in ["read<<<8 * N / 256, 256>>>(a);", "for (int i = 0; i < 8; i++) read<<<N / 256, 256>>>(a);"] {
        let reports = reports(steps, 20_000);
        assert!(reports.len() > 20);
        for pair in reports.windows(2) {
            let [before, after] = [0, 1].map(|index| &pair[index].total.counters);
            assert!(before.bytes.dram_to_l2 <= 8.0 * MIB && before.bytes.l1_to_sm <= 64.0 * MIB, "{steps}");
            assert!(before.load_requests <= after.load_requests && before.time_ns <= after.time_ns, "{steps}");
            assert!(pair[0].estimated && pair[0].forecast_ns.is_none(), "{steps}");
        }
    }
}

#[test]
fn a_long_run_forecasts_its_time_unless_other_work_follows() {
    let long = "read<<<48 * N / 256, 256>>>(a);";
    let twice = reports(&long.repeat(2), 500_000);
    let forecasts: Vec<f64> = twice.iter().filter_map(|report| report.forecast_ns).collect();
    let exact = twice.last().unwrap().total.counters.time_ns;
    assert!(forecasts.len() >= 4 && forecasts.iter().all(|time| (time / exact - 1.0).abs() < 0.1), "{forecasts:?}");

    let followed = reports(&format!("{long} read<<<1, 256>>>(a);"), 500_000);
    assert!(followed.iter().all(|report| report.forecast_ns.is_none()));
}
