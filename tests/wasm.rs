//! Runs natively and, under `wasm-pack test`, in a browser.

#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;
#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

use warmline::{Options, Report, simulate};

/// Small, yet between them they reach evictions, hints, atomics, local memory, addresses past 4 GiB and an NPU.
const PATTERNS: [&str; 3] = [
    "const long long N = 16 * GiB / 16;
     buffer float4 far[N] hint(l2_evict_first(0.5));
     buffer unsigned keys[65536] = hash(i) % 4096;
     buffer float bins[4096];
     __global__ void mix(float4* far, const unsigned* keys, float* bins) {
       int i = blockIdx.x * blockDim.x + threadIdx.x;
       float spill[32];
       spill[keys[i] % 32] = far[hash(i) % N].x;
       atomicAdd(&bins[keys[i]], spill[i % 32]);
     }
     mix<<<256, 256>>>(far, keys, bins);",
    "const int N = 40 * MiB / 16;
     buffer float4 src[N] hint(l1_bypass);
     buffer float4 dst[N];
     __global__ void copy(const float4* src, float4* dst) {
       int i = blockIdx.x * blockDim.x + threadIdx.x;
       dst[i] = src[i];
     }
     copy<<<N / 256, 256>>>(src, dst);
     copy<<<N / 256, 256>>>(dst, src);",
    "device ascend-a2;
     const int N = 4 * MiB;
     buffer half x[N] hint(l2_disable);
     buffer half z[N];
     __global__ __aicore__ void copy(GlobalTensor<half> x, GlobalTensor<half> z) {
       LocalTensor<half> tile;
       for (int i = GetBlockIdx() * 8192; i < N; i += GetBlockNum() * 8192) {
         DataCopy(tile, x[i], 8192);
         DataCopy(z[i], tile, 8192);
       }
     }
     copy<<<48>>>(x, z);",
];

fn run(source: &str) -> Report {
    simulate(source, &Options { explain: true, ..Options::default() }).unwrap()
}

/// One for each pattern, of every figure in its report.
fn digests() -> String {
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    PATTERNS.map(|source| format!("{:x}", format!("{:?}", run(source)).bytes().fold(0, fnv))).join(" ")
}

#[test]
fn requests_are_counted_as_by_hand() {
    // 2 launches of 40 MiB, at 512 bytes a request and 32 a sector.
    let counters = run(PATTERNS[1]).total.counters;
    assert_eq!((counters.load_requests, counters.l1_load_sectors), (163_840.0, 2_621_440.0));
}

#[test]
fn floats_are_read_as_rust_reads_them() {
    let hard = ["2.4703282292062327e-324", "2.4703282292062328e-324", "9007199254740993.000000000000000000001"];
    let odd = ["", " 1", "0x10", "1_0", ".", "1.", "+.5E-1", "1e", "--1", "-0", "1e999", "-Infinity", "INF", "-nan"];
    for text in hard.into_iter().chain(odd) {
        assert_eq!(warmline::real::parse(text).map(f64::to_bits), text.parse().ok().map(f64::to_bits), "{text}");
    }
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn runs_are_deterministic() {
    let first = digests();
    assert_eq!(first, digests());
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/native-digests"), first).unwrap();
}

#[cfg(target_arch = "wasm32")]
mod browser {
    use js_sys::{JSON, Object};
    use wasm_bindgen_test::wasm_bindgen_test as test;

    #[test]
    fn simd_is_on() {
        let features = [cfg!(target_feature = "simd128")];
        assert_eq!(features, [true], "RUSTFLAGS has replaced the flags in .cargo/config.toml");
    }

    #[test]
    fn reports_are_the_same_as_natively() {
        // `npm test` passes on what the native run recorded. Without it, this checks only that runs repeat.
        let native = option_env!("NATIVE_DIGESTS").map_or_else(super::digests, String::from);
        assert_eq!(super::digests(), native);
    }

    #[test]
    fn spans_count_utf16_units() {
        // Before `nope`: 3 + 1 + 2 + 1 units of comment, then 14 of code. In bytes the comment has 3 + 3 + 4 + 1.
        let source = "// 缓🙂\nconst int N = nope;";
        let thrown = warmline::wasm::Run::new(source.into(), Object::new().into()).err().unwrap();
        let json = String::from(JSON::stringify(&thrown).unwrap());
        assert!(json.contains(r#""span":{"start":21,"end":25}"#), "{json}");
    }
}
