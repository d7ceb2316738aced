//! Hints as code: what it says, that it does what was simulated, and that nvcc compiles it.
#![cfg(not(target_arch = "wasm32"))]

mod toolkit;

use std::fs;
use toolkit::Toolkit;
use warmline::compare::{Choice, Job};
use warmline::export::{self, Export, Form};
use warmline::ir::Dialect;
use warmline::lang;
use warmline::{examples, hint, simulate, sweep};

const PASTED: &str = include_str!("export/pasted.pattern");

const WIDE: &str = include_str!("export/wide-types.pattern");

const MODULE: &str = include_str!("export/module.pattern");

const COPY: &str = "
const int N = 1024;
buffer float a[N];
buffer float b[N];
__global__ void copy(const float* from, float* to) { to[threadIdx.x] = from[threadIdx.x]; }
copy<<<1, N>>>(a, b);
";

fn export(source: &str, hints: &str, form: Form) -> Export {
    let job = Choice::parse(hints).unwrap().apply(&source.into());
    export::all(&job).unwrap().into_iter().find(|export| export.form == form).unwrap()
}

#[track_caller]
fn assert_has(export: &Export, parts: &[&str]) {
    let text = format!("{}{}", export.code.as_deref().unwrap_or_default(), export.notes.join("\n"));
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[test]
fn each_toolchain_spells_the_operators_in_its_own_way() {
    let cases = [
        (Form::Intrinsics, ["float load_a(const float* p) { return __ldcg(p); }", "__stcs(p, v)"]),
        (Form::Ptx, ["\"ld.global.cg.f32 %0, [%1];\"", "\"st.global.cs.f32 [%0], %1;\""]),
        (Form::Cub, ["InputIterator<cub::LOAD_CG, float>", "OutputIterator<cub::STORE_CS, float>"]),
        (Form::Triton, ["tl.load(a_ptr + offsets, mask=mask, cache_modifier=\".cg\")", "cache_modifier=\".cs\")"]),
    ];
    for (form, parts) in cases {
        let export = export(COPY, "a=l1_bypass b=st_cs", form);
        assert_has(&export, &parts);
        assert!(export.notes.is_empty());
    }
}

#[test]
fn ptx_combines_hints_that_other_forms_cannot_express() {
    let hints = "a=ld_nc,l1_no_allocate,l2_evict_last(0.25),l2_prefetch(256)";
    let instruction = "ld.global.nc.L1::no_allocate.L2::cache_hint.L2::256B.f32 %0, [%1], policy;";
    assert_has(
        &export(COPY, hints, Form::Ptx),
        &[instruction, "createpolicy.fractional.L2::evict_last.b64 policy, 0.25;"],
    );
    assert_has(
        &export(COPY, hints, Form::Intrinsics),
        &["__ldg(p)", "leaves out l1_no_allocate on a, l2_evict_last(0.25) on a"],
    );
    assert_eq!(export(COPY, hints, Form::Triton).code, None);
}

#[test]
fn persisting_is_a_window_with_its_set_aside() {
    let parts = ["cudaLimitPersistingL2CacheSize, 31457280", "num_bytes = 4096;", "hitRatio = 0.5f;"];
    assert_has(&export(COPY, "a=l2_persist(0.5) set_aside=30", Form::Window), &parts);
}

#[test]
fn a_what_if_is_never_exported() {
    let old_gpu = format!("device gtx480;{COPY}");
    for (source, hint) in [(COPY, "l2_disable"), (&old_gpu, "l2_evict_first"), (&old_gpu, "l2_persist")] {
        for form in Form::ALL.into_iter().filter(|form| ![Form::Ascend, Form::Source].contains(form)) {
            let hinted = export(source, &format!("a={hint}"), form);
            assert!(hinted.notes[0].starts_with(&format!("{hint} on a is a what-if")));
            let without_notes =
                |export: Export| export.code.map(|code| code.split("int main").next().unwrap().to_owned());
            assert_eq!(without_notes(hinted), without_notes(export(source, "", form)));
        }
    }
    assert_eq!(export(examples::find("ascend-what-if").unwrap().source, "", Form::Ascend).code, None);
}

#[test]
fn ascend_gets_its_own_call_and_no_cuda() {
    let exports = export::all(&examples::find("ascend-add").unwrap().job()).unwrap();
    assert_eq!(exports.len(), 1);
    assert_has(
        &exports[0],
        &["GlobalTensor<half> xGm;", "yGm.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);"],
    );
}

/// The instruction that the benchmark's hinted variant uses for an access.
fn instruction(code: &str, wrapper: &str, access: &str) -> String {
    let before = code.split_once(&format!(">({access})")).unwrap_or_else(|| panic!("`{access}` is not hinted")).0;
    let name = before.rsplit_once(&format!("warmline::{wrapper}<")).unwrap().1;
    let definition = code.lines().find(|line| line.starts_with(&format!("WARMLINE_HINTS({name},"))).unwrap();
    definition.split('"').nth(if wrapper == "load" { 3 } else { 5 }).unwrap().to_owned()
}

#[test]
fn the_benchmark_follows_pointers_through_casts_structs_macros_and_helpers() {
    let benchmark = export(PASTED, "", Form::Benchmark);
    assert_eq!(benchmark.notes, [""; 0]);
    let code = benchmark.code.unwrap();
    for (wrapper, access, expected) in [
        ("load", "values[k]", "ld.global.L1::evict_last"),
        ("load", "reinterpret_cast<const float4*>(row)[threadIdx.x]", "ld.global.nc.L2::cache_hint.L2::128B"),
        ("load", "*row", "ld.global.nc.L2::cache_hint.L2::128B"),
        ("load", "points[i]", "ld.global.lu"),
        ("load", "codes[blockIdx.x]", "ld.global.L1::no_allocate"),
        ("at", "mine->count", "st.global.cg"),
        ("at", "totals[i]", "st.global.wt"),
    ] {
        assert_eq!(instruction(&code, wrapper, access), expected);
    }
    let (plain, hinted) = code.split_once("namespace plain {").unwrap().1.split_once("namespace hinted {").unwrap();
    for only_hinted in ["warmline::load", "warmline::at", "set_l2_set_aside(8 * MiB)", "persist(totals, 8388608, 0.5f)"]
    {
        assert!(hinted.contains(only_hinted) && !plain.contains(only_hinted), "{only_hinted}");
    }
    assert!(!hinted.contains(">(staged") && !code.contains("Tensor") && !code.contains("common.h"));
}

#[test]
fn the_benchmark_hints_every_plain_access_of_real_kernels() {
    for file in fs::read_dir("tests/kernels").unwrap().map(|file| file.unwrap().path()) {
        let source = fs::read_to_string(&file).unwrap();
        let outline = lang::outline(&source);
        if file.extension().unwrap() == "pattern" && outline.dialect == Some(Dialect::Cuda) {
            let hints: String = outline.buffers.iter().map(|buffer| format!("{}=ld_cs,st_cs ", buffer.name)).collect();
            let Export { code, notes, .. } = export(&source, &hints, Form::Benchmark);
            assert!(code.unwrap().contains("<Hints0>("), "{file:?}");
            assert!(
                notes.iter().all(|note| note.contains("asynchronous cop") || note.contains("of their own")),
                "{file:?}: {notes:?}"
            );
        }
    }
}

#[test]
fn the_benchmark_says_what_it_cannot_hint() {
    let swapped = format!("{COPY}copy<<<1, N>>>(b, a);");
    let parts = ["`from[threadIdx.x]` is left as it is: it reaches memory with different hints", "the same code"];
    assert_has(&export(&swapped, "a=l1_bypass", Form::Benchmark), &parts);
    assert!(export(&swapped, "a=l1_bypass b=l1_bypass", Form::Benchmark).notes.is_empty());
    let atomic = COPY.replace("to[threadIdx.x] = from[threadIdx.x]", "atomicAdd(to, from[0])");
    assert_has(&export(&atomic, "b=l2_evict_last", Form::Benchmark), &["cannot give an atomic an L2 policy"]);
}

#[test]
fn the_benchmark_is_the_same_however_the_text_was_saved() {
    let messy = format!("\u{feff}{}", COPY.replace('\n', "\r\n").replace(" = ", "\u{a0}=\t/* \"注释\" </script> */ "));
    assert_eq!(export(&messy, "a=ld_cs", Form::Benchmark), export(COPY, "a=ld_cs", Form::Benchmark));
}

#[test]
fn the_benchmark_times_a_launch_that_is_a_loops_whole_body() {
    let source = COPY.replace("copy<<<", "for (int k = 0; k < 2; k++) copy<<<");
    assert_has(&export(&source, "", Form::Benchmark), &["k < 2; k++) { warmline::bench().mark(); copy<<<1, N, 0,"]);
}

#[test]
fn the_benchmark_takes_constants_from_the_options() {
    assert_has(
        &export::all(&Job::from(COPY).with("N", 64)).unwrap().pop().unwrap(),
        &["N = 64;", "buffer<float>(256)"],
    );
}

#[test]
fn no_tool_panics_on_a_pattern_with_a_line_missing() {
    let lines: Vec<&str> = PASTED.lines().collect();
    let exported = (0..lines.len()).filter(|&missing| {
        let job = Job::from(&*[&lines[..missing], &lines[missing + 1..]].concat().join("\n"));
        let planned = sweep::suggest(&job, None).and_then(|what| sweep::plan(&job, &what));
        export::all(&job).is_ok_and(|exports| exports.last().unwrap().code.is_some()) && planned.is_ok()
    });
    // At least the blank lines can go.
    assert!(exported.count() > lines.iter().filter(|line| line.is_empty()).count());
}

#[test]
fn the_window_and_the_set_aside_stay_within_the_device() {
    // An A100 sets aside at most 30 MiB, and its window covers at most 128 MiB.
    let source = format!("device a100; {}", COPY.replace("a[N]", "a[64 * MiB]"));
    let hints = "a=l2_persist(0.1) set_aside=64";
    assert_has(&export(&source, hints, Form::Window), &["CacheSize, 31457280)", "num_bytes = 134217728;"]);
    assert_has(&export(&source, hints, Form::Benchmark), &["(64 * MiB, 31457280)", "persist(a, 134217728, 0.1f)"]);
    let range = ["base_ptr = static_cast<char*>(base) + 1024;", "num_bytes = 2048;"];
    assert_has(&export(&source, "a=l2_persist(1,1024,2048)", Form::Window), &range);
}

#[test]
fn a_hint_comes_with_the_settings_that_it_depends_on() {
    let source = format!("set dlcm = cg; set l2_fetch_bytes = 32; {COPY}");
    for form in [Form::Ptx, Form::Triton] {
        let parts = ["cudaLimitPersistingL2CacheSize, 16777216", "-dlcm=cg", "l2_fetch_bytes"];
        assert_has(&export(&source, "a=l2_evict_last set_aside=16", form), &parts);
    }
    // The H200's default is 11.25 MiB.
    assert_has(&export(COPY, "a=l2_evict_last", Form::Ptx), &["CacheSize, 11796480"]);
}

#[test]
fn a_form_says_where_it_would_not_work() {
    let on_fermi = export(&format!("device gtx480;{COPY}"), "a=l1_bypass", Form::Intrinsics);
    assert!(on_fermi.code.is_none() && on_fermi.notes[0].contains("compute capability 3.2"));
    assert_has(&export(&COPY.replace("(a, b)", "(a, a)"), "a=ld_nc", Form::Ptx), &["`copy` also writes a"]);
    assert_eq!(export(COPY, "a=ld_nc", Form::Ptx).notes, [""; 0]);
    assert_has(&export(COPY, "a=ld_cs", Form::Triton), &["cache_modifier=\".cs\"", "Triton 3.9"]);
    assert_has(&export(COPY, "a=ld_nc,l1_bypass", Form::Ptx), &["ld.global.nc.f32", "l1_bypass on a is left out"]);
}

#[test]
fn an_element_moves_in_the_width_that_was_simulated() {
    let loads = ["double2 load_a(", "uint4 load_p(", "unsigned long long load_u(", "unsigned char load_q("];
    assert_has(&export(WIDE, "", Form::Intrinsics), &loads);
    assert_has(&export(PASTED, "", Form::Ptx), &["float load_input(", "float4 load_input("]);
}

#[test]
fn a_kernels_own_hints_are_exported_or_taken_out() {
    let reuse = examples::find("ascend-reuse").unwrap().source;
    let own = reuse.replacen("device ", "set own_hints = ignore; device ", 1);
    assert_has(&export(reuse, "", Form::Ascend), &["Gm.SetL2CacheHint(", "The kernel already has l2_disable"]);
    assert_has(&export(&own, "", Form::Ascend), &["Take out the kernel's own l2_disable"]);

    let with = |load: &str| COPY.replace("from[threadIdx.x]", &format!("{load}(from + threadIdx.x)"));
    let kept = export(&with("__ldca"), "a=l2_evict_first", Form::Benchmark);
    assert_has(&kept, &["l2_evict_first on a is left out", "the same code"]);
    let ignored = export(&format!("set own_hints = ignore;{}", with("__ldca")), "a=l2_evict_first", Form::Benchmark);
    assert_has(&ignored, &["\"ld.global.L2::cache_hint\"", "load_from<Hints0>(from + threadIdx.x)"]);
    assert_has(&export(&with("__ldg"), "a=l2_evict_first", Form::Benchmark), &["\"ld.global.nc.L2::cache_hint\""]);
}

/// Pastes the exported functions into the kernel, in place of the buffer's hints.
#[test]
fn exported_code_moves_what_was_simulated() {
    let pattern = |ty: &str, functions: &str| {
        let load = if functions.contains("load_a") { "load_a(a + i)" } else { "a[i]" };
        let store = if functions.contains("store_a") { "store_a(a + i + 4096, v)" } else { "a[i + 4096] = v" };
        format!(
            "device a100-mig-1g; buffer {ty} a[8192]; {functions}
             __global__ void k({ty}* a) {{
               for (int n = 0; n < 64; n += blockDim.x / 32) {{ int i = n % 32 * 128 + threadIdx.x; {ty} v = {load}; {store}; }}
             }}
             k<<<1, 32>>>(a);"
        )
    };
    let traffic = |job: Job| {
        let counters = simulate(&job.source, &job.options).unwrap().total.counters;
        [counters.l1_load_sectors, counters.l1_load_hits, counters.l2_read_sectors, counters.dram_read_sectors]
    };
    let lists = [
        "l1_bypass",
        "ld_cv,st_cs",
        "ld_nc,l1_no_allocate",
        "l1_bypass,ld_nc",
        "l2_prefetch(256),l2_evict_first",
        "volatile",
    ];
    for ty in ["short", "float", "double", "float2", "int4", "double2"] {
        for hints in lists.map(|list| format!("a={list}")) {
            let simulated = traffic(Choice::parse(&hints).unwrap().apply(&Job::from(&*pattern(ty, ""))));
            let functions = export(&pattern(ty, ""), &hints, Form::Ptx).code.unwrap();
            assert_eq!(traffic(Job::from(&*pattern(ty, &functions))), simulated, "{ty} with {hints}");
        }
    }
}

#[test]
fn a_module_gets_the_hints_on_each_kind_of_access() {
    let hints = "table=l1_bypass tiles=l2_evict_first,l2_prefetch(128) out=st_cs,l2_evict_last(0.5)";
    let parts = [
        ".version 7.4",
        "@%p1 ld.global.cg.v2.b32 { %r2, %r3 }, [ %rd5 + 0 ];",
        "ld.global.cs.b32 %r4",
        "@!%p1 cp.async.cg.shared.global.L2::cache_hint.L2::128B [ target + 0 ], [ %rd6 + 0 ], 16, policy; }",
        "policy, 0.5; st.global.cs.L2::cache_hint.b32 [%rd7], %r6, policy; }",
        "red.global.add.L2::cache_hint.u32 [%rd7+4], %r3, policy; }",
        "cudaLimitPersistingL2CacheSize",
    ];
    let module = export(MODULE, hints, Form::Ptx);
    assert_has(&module, &parts);
    assert_has(
        &export(&format!("set own_hints = ignore;\n{MODULE}"), "", Form::Ptx),
        &["ld.global.b32 %r4", "cp.async.cg"],
    );
    assert_eq!(export(MODULE, "", Form::Ptx).code, None);

    let code = module.code.unwrap();
    let again = format!("{code}{}", &MODULE[MODULE.find("buffer int table").unwrap()..]);
    let job = Choice::parse(hints).unwrap().apply(&MODULE.into());
    let traffic = |job: Job| {
        let counters = simulate(&job.source, &job.options).unwrap().total.counters;
        [counters.l1_load_sectors, counters.l2_read_sectors, counters.dram_read_sectors]
    };
    assert_eq!(traffic(again.as_str().into()), traffic(job));
    if let Some(toolkit) = Toolkit::find() {
        toolkit.build("ptxas", &["-arch=sm_90"], "module.ptx", &code);
    }
}

#[test]
fn the_change_to_tritons_source_is_given_at_its_line() {
    let python = "def mix(table, tiles, out):\n    a = tl.load(table + at(0), mask=low)  # (first)\n    \
                  b = tl.load(table + 256, cache_modifier='.cs')\n    c = tl.load(tiles)\n";
    let source = format!("set own_hints = ignore;\n{MODULE}");
    let mut job = Choice::parse("table=l1_bypass tiles=l2_evict_first").unwrap().apply(&source.as_str().into());
    job.options.files.insert("mix.py".into(), python.into());
    let parts = [
        "# kernels/mix.py, line 2, reading table",
        "a = tl.load(table + at(0), mask=low, cache_modifier=\".cg\")  # (first)",
        "b = tl.load(table + 256, cache_modifier=\".cg\")",
        "line 4, reading tiles: Triton cannot put l2_evict_first on an asynchronous copy",
    ];
    assert_has(&export::all(&job).unwrap()[0], &parts);
}

#[test]
fn the_change_to_cudas_source_comes_with_its_function() {
    let parts = ["mix.cu, line 2, reading table: for l1_bypass, load with load_table(address)", "__ldcg(p)"];
    assert_has(&export(&MODULE.replace("mix.py", "mix.cu"), "table=l1_bypass", Form::Source), &parts);
}

/// One buffer for each hint, in a mix of element types, all of them read and written.
fn every_hint(types: &[&str]) -> String {
    let hints = hint::ALL.iter().map(|kind| kind.name().replace("l2_prefetch", "l2_prefetch(128)"));
    let buffer = |(hint, (index, ty)): (String, (usize, &&str))| {
        format!(
            "buffer {ty} b{index}[64] hint({hint});\n__global__ void k{index}({ty}* p) {{ p[threadIdx.x] = p[threadIdx.x + 32]; }}\n\
             k{index}<<<1, 32>>>(b{index});\n"
        )
    };
    hints.zip(types.iter().cycle().enumerate()).map(buffer).collect()
}

/// Puts many files' code in one, each in a namespace of its own, as nvcc is slow to start.
fn batched(parts: &[String]) -> String {
    let is_include = |line: &&str| line.starts_with("#include");
    let includes = parts.iter().flat_map(|part| part.lines().filter(is_include)).map(|line| format!("{line}\n"));
    let wrap = |(number, part): (usize, &String)| {
        let lines: Vec<&str> = part.lines().filter(|line| !is_include(line)).collect();
        format!("namespace part{number} {{\n{}\n}}\n", lines.join("\n"))
    };
    includes.chain(parts.iter().enumerate().map(wrap)).collect()
}

/// Relocatable code keeps the functions that nothing calls, so that ptxas checks their instructions.
const FLAGS: [&str; 3] = ["-std=c++17", "-arch=sm_90", "-dc"];

fn varied_patterns() -> Vec<String> {
    let types = "float4 half char double int2 float __nv_bfloat16 uint64_t half2 float3 double2 __nv_bfloat162";
    let types: Vec<&str> = types.split(' ').collect();
    let own =
        COPY.replace("to[threadIdx.x] = from[threadIdx.x]", "__stcs(to + threadIdx.x, __ldg(from) + __ldca(from + 1))");
    let own = format!("set own_hints = ignore; {}", own.replace("a[N]", "a[N] hint(l2_evict_last)"));
    let range = COPY.replace("a[N]", "a[N] hint(l2_persist(1, 128, 256))");
    let contents =
        "buffer int lengths[4] = {3, 1}; buffer float rows[64] = 0.5f * i; buffer float* starts[4] = rows + 4 * i;
                    buffer int ids[64] = zipf(i, 64, 1.1);";
    let [dirty, steady] = ["dirty", "steady"].map(|start| format!("set start = {start}; {contents} {COPY}"));
    [PASTED.to_owned(), WIDE.to_owned(), dirty, steady, own, range, every_hint(&types), every_hint(&types[5..])].into()
}

#[test]
fn nvcc_compiles_every_snippet() {
    let Some(toolkit) = Toolkit::find() else { return };
    let exports = varied_patterns().into_iter().flat_map(|source| export::all(&source.as_str().into()).unwrap());
    let forms = [Form::Intrinsics, Form::Ptx, Form::Cub, Form::Window];
    let snippets: Vec<String> =
        exports.filter(|export| forms.contains(&export.form)).filter_map(|export| export.code).collect();
    assert!(snippets.len() >= 3 * forms.len());
    toolkit.build("nvcc", &FLAGS, "snippets.cu", &batched(&snippets));
}

#[test]
fn nvcc_compiles_the_benchmark_of_every_example_in_cuda() {
    let Some(toolkit) = Toolkit::find() else { return };
    let is_cuda = |source: &&str| lang::outline(source).dialect == Some(Dialect::Cuda) && source.contains("__global__");
    let all = examples::all();
    let examples = all
        .iter()
        .filter(|example| example.files.is_empty())
        .map(|example| example.source)
        .filter(is_cuda)
        .map(str::to_owned);
    let own_part = |source: String| {
        let code = export(&source, "", Form::Benchmark).code.unwrap();
        code[code.find("namespace pattern {").unwrap()..].to_owned()
    };
    let parts: Vec<String> = examples.chain(varied_patterns()).map(own_part).collect();
    let whole = export(PASTED, "", Form::Benchmark).code.unwrap();
    toolkit.build("nvcc", &FLAGS, "benchmarks.cu", &(whole + &batched(&parts)));
}
