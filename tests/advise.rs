//! Advice on patterns whose best hints are known from silicon or from the vendor.
#![cfg(not(target_arch = "wasm32"))]

use warmline::advise::{self, Advice, Round, Tuning};
use warmline::compare::{Choice, Job, Outcome};
use warmline::lang::edit;
use warmline::{examples, simulate};

fn example(id: &str, hints: &str) -> Job {
    Choice::parse(hints).unwrap().apply(&examples::find(id).unwrap().job())
}

/// Runs from other starts are long, so here they fail, which leaves the rest of the advice as it is.
fn advice(job: &Job) -> Advice {
    search(job, &[], |job| !job.source.contains("set start"))
}

/// Also checks that the search is short, and that each suggestion gives its time and is no what-if.
fn search(job: &Job, tunings: &[Tuning], runs: fn(&Job) -> bool) -> Advice {
    let outcome = |job: &Job| runs(job).then(|| (&simulate(&job.source, &job.options).unwrap()).into());
    let mut outcomes = vec![];
    let advice = loop {
        match advise::next_with_tuning(job, tunings, &outcomes).unwrap() {
            Round::Done { advice } => break advice,
            Round::Run { jobs } => outcomes.extend(jobs.iter().map(outcome)),
        }
    };
    assert!(outcomes.len() <= 22 + 6 * tunings.len());
    for suggestion in advice.suggestions.iter().filter(|_| job.options.hints.is_empty()) {
        let mut options = job.options.clone();
        options.files.extend(suggestion.files.iter().map(|(name, text)| (name.clone(), text.as_str().into())));
        let applied = simulate(&edit::apply(&job.source, &suggestion.edits), &options).unwrap();
        assert!(applied.total.counters.time_ns == suggestion.time_ns && !applied.what_if, "{}", suggestion.label);
    }
    advice
}

#[test]
fn it_finds_huaweis_hints_and_its_edits_give_the_promised_time() {
    let source = examples::find("ascend-add").unwrap().source.replace(" hint(l2_disable)", "");
    let best = advice(&source.as_str().into()).suggestions.remove(0);
    assert_eq!(best.label, "L2 disable on x and y");
    assert!((0.2..0.4).contains(&best.gain) && !best.within_error);
    assert!(best.reason.starts_with("DRAM writes of z fall"), "{}", best.reason);
    assert!(best.lines[0].action.contains("`x` `SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE)`"), "{:?}", best.lines);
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
    assert!(advice(&example("scattered-pascal", "table=default")).summary.starts_with("Nothing beats the default"));
    let kepler = advice(&example("kepler-read-only", "read_only=default")).suggestions.remove(0);
    assert!(["ld_nc", "ld_ca"].contains(&&*kepler.choice.hints["plain"]));
}

#[test]
fn it_offers_nothing_slower_than_the_text() {
    let advice = advice(&example("ascend-add", ""));
    assert!(advice.summary.starts_with("Nothing beats your hints") && advice.suggestions.is_empty(), "{advice:?}");
    assert!(advice.summary.contains("% faster than the") && advice.written_time_ns < 0.8 * advice.default_time_ns);
}

#[test]
fn to_remove_a_hint_that_hurts_is_a_suggestion() {
    let best = advice(&example("evict-first", "")).suggestions.remove(0);
    assert_eq!(best.label, "L2 evict first removed from data");
    // Measured: 18.5 against 27.8 us.
    assert!((0.25..0.42).contains(&best.gain) && best.lines[0].action.starts_with("take `.L2::evict_first` off"));
}

#[test]
fn it_weighs_the_kernels_own_hints_against_none() {
    let helping = advice(&example("ascend-reuse", "")).summary;
    assert!(helping.contains("With the kernel's own hints it is") && helping.contains("faster than"), "{helping}");
    let source = examples::find("ascend-reuse").unwrap().source.replace("x.SetL2", "weights.SetL2");
    let best = advice(&source.as_str().into()).suggestions.remove(0);
    assert_eq!(best.label, "L2 disable on x, The kernel's own hints ignored");
}

/// The blocks that run together read more than half of L2, and write as much while they read it again.
const TWO_PASSES: &str = "device h200;
const int ROW = 144 * KiB / 16;
buffer float4 x[528 * ROW];
buffer float4 y[528 * ROW];
__global__ void norm(const float4* x, float4* y) {
  float sum = 0;
  for (int i = threadIdx.x; i < ROW; i += 1024) { float4 v = x[blockIdx.x * ROW + i]; sum += v.x + v.y + v.z + v.w; }
  __syncthreads();
  for (int i = threadIdx.x; i < ROW; i += 1024) {
    float4 v = x[blockIdx.x * ROW + i];
    v.x *= sum;
    y[blockIdx.x * ROW + i] = v;
  }
}
norm<<<528, 1024>>>(x, y);";

#[test]
fn it_hints_the_last_pass_alone() {
    let advice = advice(&TWO_PASSES.into());
    let last = advice.suggestions.iter().find(|one| one.label.starts_with("Streaming load on x at line 10 only"));
    let line = &last.unwrap_or_else(|| panic!("{advice:#?}")).lines[0];
    assert_eq!((line.place.line, &*line.action), (10, "load with `__ldcs(&x[blockIdx.x * ROW + i])`"));
}

#[test]
fn it_names_no_intrinsic_for_a_struct() {
    let source = "device k40;
struct __align__(16) Point { float x, y, z, w; };
buffer Point points[512];
__global__ void k(Point* points) {
  for (int j = 0; j < 64; j++) { Point p = points[hash(j * 9999 + blockIdx.x * 256 + threadIdx.x) % 512]; }
}
k<<<15, 256>>>(points);";
    let lines: Vec<_> = advice(&source.into()).suggestions.into_iter().flat_map(|one| one.lines).collect();
    assert!(!lines.is_empty() && lines.iter().all(|line| line.action.contains("the PTX that Export")), "{lines:?}");
}

#[test]
fn it_tunes_the_constants_that_it_is_offered() {
    let tuning = Tuning { constant: "SPLIT".into(), values: vec![4] };
    let best = search(&example("blocks-together", ""), &[tuning], |job| {
        job.options.hints.values().all(|hints| hints == "default") && !job.source.contains("set start")
    })
    .suggestions
    .remove(0);
    assert!(best.label.contains("SPLIT = 4 instead of 1") && best.lines[0].action == "set `SPLIT = 4`", "{best:?}");
}

#[test]
fn it_says_when_a_hints_worth_depends_on_the_start() {
    // From a dirty L2, normal lines push written data out to DRAM, and evict-first ones only replace each other.
    let source = "buffer float4 w[4 * MiB];
        __global__ void read(const float4* w) { float4 v = w[blockIdx.x * 256 + threadIdx.x]; }
        read<<<16384, 256>>>(w);";
    let advice = search(&source.into(), &[], |job| !job.source.contains("steady"));
    assert!(advice.summary.starts_with("Nothing beats the default"), "{advice:?}");
    let only = &advice.suggestions[0];
    assert!(only.within_error && only.caveats[0].contains("faster from a dirty L2"), "{only:?}");
    assert!(only.reason.starts_with("DRAM writes"), "{only:?}");
}

#[test]
fn no_gain_within_an_estimates_error_is_offered() {
    // On an H200, 8% from exact runs is a gain.
    let job = example("protect-table", "stream=default");
    let report = simulate(&job.source, &job.options).unwrap();
    let mut outcomes = vec![];
    let advice = loop {
        let jobs = match advise::next(&job, &outcomes).unwrap() {
            Round::Done { advice } => break advice,
            Round::Run { jobs } => jobs,
        };
        for job in jobs {
            let mut outcome = Outcome { estimated: true, ..(&report).into() };
            outcome.total.counters.time_ns *= if job.options.hints["stream"] == "default" { 1.0 } else { 0.92 };
            outcomes.push(Some(outcome));
        }
    };
    assert!(advice.suggestions.is_empty() && advice.summary.contains("estimates"), "{advice:?}");
}

/// A small stream, whose runs are all taken to be the text's, with the time and the basis that `fake` gives.
fn faked(fake: impl Fn(&Job) -> (f64, bool)) -> (Advice, Vec<Job>) {
    let job = Job::from(
        "buffer float a[65536]; buffer float b[65536];
         __global__ void k(float* a, float* b) { int i = blockIdx.x * 256 + threadIdx.x; b[i] = a[i]; }
         k<<<256, 256>>>(a, b);",
    );
    let (report, mut outcomes, mut all) = (simulate(&job.source, &job.options).unwrap(), vec![], vec![]);
    loop {
        match advise::next(&job, &outcomes).unwrap() {
            Round::Done { advice } => return (advice, all),
            Round::Run { jobs } => all.extend(jobs),
        }
        for (time_ns, estimated) in all[outcomes.len()..].iter().map(&fake) {
            let mut outcome = Outcome { estimated, ..(&report).into() };
            outcome.total.counters.time_ns = time_ns;
            outcomes.push(Some(outcome));
        }
    }
}

#[test]
fn neither_a_further_hint_nor_another_start_counts_within_an_estimates_error() {
    for (estimated, hints) in [(false, 2), (true, 1)] {
        let (advice, _) = faked(|job| ([100.0, 70.0, 64.0][job.options.hints.len()], estimated));
        assert_eq!(advice.suggestions[0].choice.without_defaults().hints.len(), hints);
        assert_eq!(advice.suggestions[0].reason, "About as many bytes move, and loads are no quicker.");

        let (advice, _) = faked(|job| match job.source.contains("steady") {
            true => (if job.options.hints.is_empty() { 108.0 } else { 100.0 }, estimated),
            false => (100.0, false),
        });
        assert_eq!(advice.suggestions.is_empty(), estimated);
    }
}

#[test]
fn it_spares_the_runs_that_cannot_change_the_advice() {
    // A dirty L2 costs the text nothing here, so no hint can win from it.
    let (_, jobs) = faked(|_| (100.0, false));
    assert_eq!(jobs.iter().filter(|job| job.source.contains("dirty")).count(), 1);

    // Loads that miss L1 every time get `ld_ca` proposed, which is what an H200 does anyway.
    let job = Job::from(
        "buffer float a[256]; __global__ void k(const float* a) { float v = a[threadIdx.x]; }
         k<<<1, 256>>>(a); k<<<1, 256>>>(a);",
    );
    search(&job, &[], |job| {
        assert!(job.options.hints.values().all(|hints| hints != "ld_ca"));
        true
    });
}

#[test]
fn it_offers_nothing_on_a_device_without_hints() {
    assert_eq!(advice(&example("ascend-what-if", "")).suggestions, []);
}

#[test]
fn a_pattern_that_fails_gets_no_advice() {
    assert!(advise::next(&example("lookup", ""), &[None]).is_err());
}

/// As Triton writes it: two passes over a row, both marked evict-last.
const TWO_PASSES_PTX: &str = r#".version 8.0
.target sm_80
.address_size 64
.visible .entry norm(.param .u64 x, .param .u64 y) .reqntid 1024 {
  .reg .pred %p<2>; .reg .b32 %r<8>; .reg .b64 %rd<6>;
  ld.param.u64 %rd0, [x]; ld.param.u64 %rd1, [y];
  mov.u32 %r0, %ctaid.x; mov.u32 %r1, %tid.x;
  mad.lo.u32 %r0, %r0, 9216, %r1;
  mul.wide.u32 %rd2, %r0, 16;
  add.u64 %rd0, %rd0, %rd2; add.u64 %rd1, %rd1, %rd2;
  mov.u64 %rd3, 0; mov.b32 %r2, 0;
first:
  add.u64 %rd4, %rd0, %rd3;
  .loc 1 7 0
  ld.global.L1::evict_last.v4.b32 {%r4, %r5, %r6, %r7}, [%rd4];
  lop3.b32 %r2, %r2, %r4, %r5, 0x96; lop3.b32 %r2, %r2, %r6, %r7, 0x96;
  add.u64 %rd3, %rd3, 16384; setp.lt.u64 %p0, %rd3, 147456; @%p0 bra first;
  bar.sync 0;
  mov.u64 %rd3, 0;
second:
  add.u64 %rd4, %rd0, %rd3; add.u64 %rd5, %rd1, %rd3;
  .loc 1 11 0
  ld.global.L1::evict_last.v4.b32 {%r4, %r5, %r6, %r7}, [%rd4];
  xor.b32 %r4, %r4, %r2;
  .loc 1 12 0
  st.global.v4.b32 [%rd5], {%r4, %r5, %r6, %r7};
  add.u64 %rd3, %rd3, 16384; setp.lt.u64 %p1, %rd3, 147456; @%p1 bra second;
  ret;
}
.file 1 "norm.py"
"#;

#[test]
fn for_ptx_it_rewrites_the_module_and_names_the_triton_line() {
    let launch = "buffer float4 x[528 * 9216]; buffer float4 y[528 * 9216]; norm<<<528, 1024>>>(x, y);";
    let mut job = Job::from(&*format!("device h200;\n#include \"norm.ptx\"\n{launch}"));
    job.options.files.insert("norm.ptx".into(), TWO_PASSES_PTX.into());
    let advice = advice(&job);
    let last = advice.suggestions.iter().find(|one| one.label == "L2 evict first on x at norm.py:11 only");
    let last = last.unwrap_or_else(|| panic!("{advice:#?}"));
    assert_eq!(last.lines[0].place.to_string(), "norm.py:11");
    assert!(last.lines[0].action.contains("`tl.load` of `x`") && last.lines[0].action.contains("=\"evict_first\""));
    assert_eq!(last.files["norm.ptx"].matches("L1::evict_last").count(), 1);
}

#[test]
fn a_line_says_when_its_hint_needs_one_wide_load() {
    let source = "device k40; buffer float4 s[2048]; buffer float out[256];
        __global__ void k(float4* s, float* out) {
          for (int j = 0; j < 64; j++) {
            int i = hash(j * 999999 + blockIdx.x * 256 + threadIdx.x) % 2048;
            float sum = s[i].x + s[i].y + s[i].z + s[i].w;
            out[threadIdx.x] += sum;
          }
        }
        k<<<15, 256>>>(s, out);";
    let advice = advice(&source.into());
    assert!(advice.suggestions[0].lines.iter().any(|line| line.action.contains("after making one access")));
}
