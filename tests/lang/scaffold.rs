//! The one-click fix for a kernel that is pasted alone.

use crate::{assert_none, cases, kernels};
use warmline::lang::{compile, edit, outline};
use warmline::{Options, Run, simulate};

const DOUBT: &str = "may not cover";

pub fn fixed(alone: &str) -> String {
    let errors = compile(alone, &Options::default()).unwrap_err();
    assert!(errors[0].message.ends_with("is never launched"), "{errors:?}");
    edit::apply(alone, &errors[0].fix.as_ref().unwrap().edits)
}

/// A case ends in `// With A = 1, B = 2: BUFFER moves BYTES`, and says so if its launch should be in doubt.
pub fn check(case: &str) -> Result<(), String> {
    let (kernel, expectation) = case.split_once("// With ").unwrap();
    let (sizes, expectation) = expectation.split_once(": ").unwrap();
    let [buffer, _, bytes, ..] = expectation.split([' ', ':', '\n']).collect::<Vec<_>>()[..] else { panic!("{case}") };
    let source = fixed(kernel);
    let added = &source[kernel.len()..];
    let sizes = sizes.split(", ").filter_map(|size| size.split_once(" = "));
    let set = sizes.map(|(name, value)| (name.into(), value.parse().unwrap())).collect();
    let report = simulate(&source, &Options { set, ..Options::default() })
        .map_err(|errors| format!("{}{added}", errors[0].message))?;
    let moved = report.total.buffers[buffer].useful_bytes;
    let is_modest = outline(&source).buffers.iter().all(|buffer| buffer.bytes <= Some(256 << 20));
    if moved.to_string() != bytes || added.contains(DOUBT) != expectation.contains(DOUBT) || !is_modest {
        return Err(format!("{moved} bytes{added}"));
    }
    Ok(())
}

#[test]
fn the_launch_covers_the_work_at_any_size_or_says_that_it_may_not() {
    let failure = |(name, case)| check(case).err().map(|what| format!("{name}: {what}"));
    assert_none(cases(include_str!("scaffold.txt")).filter_map(failure));
}

#[test]
fn kernels_in_many_styles_start_to_run() {
    // These need particular template arguments.
    let constrained = ["paged-cache", "rmsnorm-half2"];
    assert_none(kernels().iter().filter(|kernel| !constrained.contains(&&*kernel.0)).filter_map(|(name, source)| {
        let source = fixed(&source[..source.find("\nbuffer ").unwrap()]);
        let run = Run::new(&source, &Options::default());
        let error = run.map_or_else(|mut errors| errors.pop(), |mut run| run.step(20_000).err());
        error.map(|error| format!("{name}: {}", error.message))
    }));
}

#[test]
fn a_flat_kernel_gets_a_thread_for_each_element() {
    let saxpy = include_str!("../kernels/saxpy.pattern").replace("const int N = 1000;", "");
    let source = fixed(&saxpy[..saxpy.find("\nbuffer ").unwrap()]);
    assert!(source.ends_with("buffer float y[N];\n\nsaxpy<<<(N + 255) / 256, 256>>>(N, 1.0f, x, y);\n"), "{source}");
}

#[test]
fn a_size_is_not_spelt_with_the_name_of_a_template_parameter() {
    let kernel = "const int SPAN = 5;
        template <int SPAN = 64> __global__ void fill(float* out) {
            for (int i = threadIdx.x; i < SPAN * SPAN; i += blockDim.x) out[i] = 1;
        }";
    let source = fixed(kernel);
    assert!(source.contains("buffer float out[4096];"), "{source}");
}

#[test]
fn a_whole_program_gives_its_own_sizes_settings_and_launches() {
    let program = include_str!("program.cu");
    let expected = "
// From `main`, run without arguments. The buffers' contents are guesses: put in your own.
const int COUNT = 100000;
const int THREADS = 128;
buffer float table[4096] hint(l2_persist(0.5));
buffer int ids[COUNT] = hash(i) % 4096;
buffer float out[COUNT * 2];

set l2_set_aside = 1048576;
set cache_config(lookup) = prefer_l1;
for (int pass = 0; pass < 3; pass++) lookup<2><<<(COUNT + THREADS - 1) / THREADS, THREADS>>>(table, ids, out, COUNT, 0.5f);
";
    let source = fixed(program);
    assert_eq!(&source[program.len()..], expected);
    let options = Options { set: [("COUNT".into(), 1000)].into(), ..Options::default() };
    assert_eq!(simulate(&source, &options).unwrap().total.buffers["out"].useful_bytes, 3.0 * 2000.0 * 4.0);
}

#[test]
fn main_s_flush_is_kept_and_a_size_from_input_is_not_taken_for_its_default() {
    let program = |before: &str, between: &str| {
        fixed(&format!(
            "__global__ void k(float* a, int n) {{ int i = blockIdx.x * 32 + threadIdx.x; if (i < n) a[i] = 0; }}
             int main() {{
               int n = 64; {before}
               float* a; char* other; cudaMalloc(&a, 4 * n); cudaMalloc(&other, 200 << 20);
               k<<<n / 32, 32>>>(a, n); {between} k<<<n / 32, 32>>>(a, n);
             }}"
        ))
    };
    assert!(program("", "cudaMemset(other, 0, 200 << 20);").contains("flush_l2();"));
    assert!(program("", "").contains("const int N = 64;"));
    assert!(!program("n = read_size();", "").contains("const int N = 64;"));
}

#[test]
fn main_is_followed_through_vectors_textures_and_the_runtime_s_launches() {
    let source = fixed(
        "texture<float, 1> table;
         __global__ void k(float* a, int n) {
           int i = blockIdx.x * blockDim.x + threadIdx.x;
           if (i < n) a[i] = tex1Dfetch(table, i);
         }
         int main() {
           std::vector<float> host(4096, 1.0f);
           int n = host.size(), blocks, threads;
           thrust::device_vector<float> out(n), in = host;
           cudaBindTexture(NULL, table, in.data().get(), n * sizeof(float));
           cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, k);
           float* start = thrust::raw_pointer_cast(out.data());
           k<<<blocks, threads>>>(start, n);
           void* arguments[] = {&start, (void*)&n};
           cudaLaunchKernel((void*)k, dim3(n / 64), dim3(64), arguments, 0, 0);
         }",
    );
    // Two blocks of 1024 threads fill each of the 132 SMs.
    assert!(source.contains("k<<<264, 1024>>>(out, N);") && !source.contains(DOUBT), "{source}");
    let report = simulate(&source, &Options::default()).unwrap();
    assert_eq!(["in", "out"].map(|name| report.total.buffers[name].useful_bytes), [2.0 * 4.0 * 4096.0; 2]);
}

#[test]
fn a_template_s_arguments_are_searched_for() {
    let source = fixed(
        "template <class T> struct Shape { using Element = T; static constexpr int STEP = 2; };
         template <class Traits, int WIDTH> __global__ void k(typename Traits::Element* x) {
           static_assert(WIDTH == 16);
           x[threadIdx.x * Traits::STEP] = 0;
         }",
    );
    assert!(source.contains("k<Shape<float>, 16><<<"), "{source}");
    assert!(fixed("template <class T> __global__ void k(T* x) { x[threadIdx.x] %= 3; }").contains("k<int><<<"));
}

#[test]
fn a_pytorch_tensor_is_contiguous() {
    for (axes, element) in [(1, "x[i]"), (2, "x[i / 32][i % 32]"), (3, "x[i / 1024][i / 32 % 32][i % 32]")] {
        let source = fixed(&format!(
            "__global__ void k(torch::PackedTensorAccessor32<float, {axes}> x) {{
              int i = blockIdx.x * blockDim.x + threadIdx.x;
              if (i < 4096) {element} = 0;
            }}\n"
        ));
        // 4096 floats, of which each warp's lie side by side.
        assert_eq!(simulate(&source, &Options::default()).unwrap().total.counters.l1_store_sectors, 512.0, "{source}");
    }
}

#[test]
fn work_that_is_no_product_of_the_sizes_is_covered() {
    let source = fixed(
        "__global__ void k(float* x, int r) {
          int side = 2 * r + 2, i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < 3000 * side * side) x[i / (side * side)] = 0;
        }\n",
    );
    // Each of 3000 floats is written.
    assert_eq!(
        simulate(&source, &Options::default()).unwrap().total.buffers["x"].dirty_bytes_left,
        12000.0,
        "{source}"
    );
}
