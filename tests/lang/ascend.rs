//! The order and the time of an Ascend core's pipes. The Atlas A2 runs at 1.8 GHz.

use crate::run;

fn microseconds(body: &str) -> f64 {
    let source = format!(
        "device ascend-a2; buffer half x[2 * MiB]; buffer half y[2 * MiB];
        template <HardEvent EVENT> __aicore__ void hand_over(int id) {{ SetFlag<EVENT>(id); WaitFlag<EVENT>(id); }}
        __global__ __vector__ void k(GlobalTensor<half> x, GlobalTensor<half> y) {{ TPipe pipe; LocalTensor<half> t; {body} }}
        k<<<1>>>(x, y);"
    );
    run(&source).unwrap().total.counters.time_ns / 1000.0
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, share: f64) {
    assert!((actual / expected - 1.0).abs() < share, "{actual}, not {expected}");
}

fn moved_by_queue(tiles: u32) -> f64 {
    microseconds(&format!(
        "TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue; pipe.InitBuffer(queue, {tiles}, 4096);
        for (int i = 0; i < 256; i++) {{
          t = queue.AllocTensor<half>(); DataCopy(t, x[i * 2048], 2048); queue.EnQue(t);
          t = queue.DeQue<half>(); DataCopy(y[i * 2048], t, 2048); queue.FreeTensor(t);
        }}"
    ))
}

#[test]
fn flags_and_barriers_order_copies_as_a_queue_of_one_tile_does() {
    let orders = [
        ["hand_over<HardEvent::MTE2_MTE3>(0)", "hand_over<HardEvent::MTE3_MTE2>(0)"],
        ["PipeBarrier<PIPE_ALL>()", "pipe_barrier(PIPE_ALL)"],
    ];
    for [after_in, after_out] in orders {
        let time = microseconds(&format!(
            "for (int i = 0; i < 256; i++) {{
              DataCopy(t, x[i * 2048], 2048); {after_in}; DataCopy(y[i * 2048], t, 2048); {after_out};
            }}"
        ));
        assert_near(time, moved_by_queue(1), 0.05);
    }
}

#[test]
fn each_tile_of_a_queue_is_one_more_copy_in_flight() {
    // Not exactly, as the copies in and out share a link.
    assert_near(moved_by_queue(2), moved_by_queue(1) / 2.0, 0.15);
    assert_near(moved_by_queue(4), moved_by_queue(1) / 4.0, 0.15);
}

#[test]
fn a_barrier_holds_only_its_own_pipe() {
    let time = |pipe: &str| {
        microseconds(&format!("for (int i = 0; i < 90; i++) {{ DataCopy(t, x[i * 64], 64); PipeBarrier<{pipe}>(); }}"))
    };
    // Each copy takes 20 cycles and DRAM's 500.
    assert_near(time("PIPE_MTE2"), 90.0 * 520.0 / 1800.0, 0.02);
    assert!(time("PIPE_V") < 2.0);
}

#[test]
fn the_vector_and_cube_units_work_side_by_side() {
    // 20 cycles, and 2 for each of 128 repeats.
    let add = "Add(t, t, t, 16384);";
    assert_near(microseconds(&format!("for (int i = 0; i < 100; i++) {add}")), 100.0 * 276.0 / 1800.0, 0.02);
    // 8 by 16 by 4 fractals.
    let both = format!("for (int i = 0; i < 100; i++) {{ {add} Mmad(t, t, t, {{128, 256, 64}}); }}");
    assert_near(microseconds(&both), 100.0 * 512.0 / 1800.0, 0.02);
}

#[test]
fn a_vector_call_takes_its_repeats_wherever_it_names_them() {
    let calls = [
        "Duplicate(t, (half)0, 128, 128, 1, 8)",
        "WholeReduceSum(t, t, 64, 128, 1, 1, 8)",
        "BlockReduceMax(t, t, 128, 64, 1, 1, 8)",
        "ReduceMax(t, t, t, 64, 128, 8, true)",
        "ReduceMax(t, t, t, 16384, true)",
        "Cast(t, wide, RoundMode::CAST_NONE, 8192)",
    ];
    for call in calls {
        // 20 cycles, and 2 for each of 128 repeats.
        let time = microseconds(&format!("LocalTensor<float> wide; for (int i = 0; i < 100; i++) {call};"));
        assert_near(time, 100.0 * 276.0 / 1800.0, 0.02);
    }
}

#[test]
fn a_tile_queued_for_the_way_out_waits_for_the_vector_unit() {
    let time = |work: &str| {
        microseconds(&format!(
            "TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue; pipe.InitBuffer(queue, 1, 32768);
            for (int i = 0; i < 90; i++) {{
              t = queue.AllocTensor<half>(); DataCopy(t, x[i * 64], 64); queue.EnQue<TPosition::GM, TPosition::VECIN>(t);
              t = queue.DeQue<TPosition::GM, TPosition::VECIN, half>(); {work} queue.EnQue<TPosition::VECOUT, TPosition::GM>(t);
              t = queue.DeQue<TPosition::VECOUT, TPosition::GM, half>(); DataCopy(y[i * 64], t, 64); queue.FreeTensor(t);
            }}"
        ))
    };
    // With one tile, nothing hides the 276 cycles of a sum.
    assert_near(time("Add(t, t, t, 16384);") - time(""), 90.0 * 276.0 / 1800.0, 0.05);
}

#[test]
fn a_size_that_is_not_kept_cannot_steer_a_copy() {
    for length in ["x.GetShapeInfo().shape[1]", "rest.GetShapeInfo().shape[0]", "rest.GetSize()"] {
        let source = format!(
            "device ascend-a2; buffer half x[256];
            __global__ __vector__ void k(GlobalTensor<half> x) {{
              LocalTensor<half> rest; PopStackBuffer<half, TPosition::LCM>(rest); DataCopy(rest, x, {length});
            }}
            k<<<1>>>(x);"
        );
        let message = &run(&source).unwrap_err()[0].message;
        assert!(message.contains("computed"), "{message}");
    }
}

#[test]
fn a_wait_for_a_flag_that_is_never_set_does_not_hang() {
    assert!(microseconds("WaitFlag<HardEvent::V_MTE2>(3); DataCopy(t, x, 64);") < 1.0);
}

#[test]
fn one_core_adds_in_the_time_that_huawei_measured() {
    let whole = include_str!("../../silicon/published/ascend-add.pattern");
    let part = format!("device ascend-a2;\n{}", whole.replace("8192 * 8192", "8192 * 128"));
    assert_near(run(&part).unwrap().total.counters.time_ns * 64.0, 6_909_600.0, 0.1);
}

fn fixed(source: &str) -> String {
    let errors = run(source).unwrap_err();
    format!("{source}{}", errors[0].fix.as_ref().expect(&errors[0].message).edits[0].text)
}

#[test]
fn the_fix_takes_the_tiling_data_from_main() {
    let source = "#define LOG(format, rest...) printf(format, ##rest)
        struct Plan { uint32_t first, count; };
        __global__ __vector__ void k(GM_ADDR x, GM_ADDR tiling) {
          GET_TILING_DATA_WITH_STRUCT(Plan, plan, tiling);
          AscendC::GlobalTensor<float> from;
          from.SetGlobalBuffer((__gm__ float*)x);
          AscendC::LocalTensor<float> tile;
          AscendC::DataCopy(tile, from[plan.first], plan.count);
        }
        int32_t main(int32_t argc, char* argv[]) {
          LOG(\"start\");
          uint8_t *x, *staged, *tiling;
          aclrtMalloc((void**)&x, 4096, ACL_MEM_MALLOC_HUGE_FIRST);
          aclrtMallocHost((void**)&staged, sizeof(Plan));
          aclrtMalloc((void**)&tiling, sizeof(Plan), ACL_MEM_MALLOC_HUGE_FIRST);
          *reinterpret_cast<Plan*>(staged) = {512, 80};
          aclrtMemcpy(tiling, sizeof(Plan), staged, sizeof(Plan), ACL_MEMCPY_HOST_TO_DEVICE);
          k<<<3, nullptr, stream>>>(x, tiling);
        }\n";
    let fixed = fixed(source);
    // Three cores read 80 floats.
    assert_eq!(run(&fixed).unwrap().total.buffers["x"].l2_read_sectors, 30.0, "{fixed}");
}

#[test]
fn the_fix_follows_shapes_in_vectors_past_input_that_it_cannot_read() {
    let fixed = fixed(
        "__global__ __vector__ void k(__gm__ float* x, uint32_t count) { __ubuf__ float tile[64]; asc_copy_gm2ub_align(tile, x, 4 * count); }
        bool load(const std::string& name, std::vector<float>& data) { data.resize(size_of(name)); return data.size() > 0; }
        int run(const std::string& name, const std::vector<int64_t>& shape) {
          std::vector<float> input;
          if (!load(name, input)) return 1;
          int64_t count = 1;
          for (auto size : shape) count *= size;
          std::vector<float*> device(2, nullptr);
          int status = system(\"make\");
          status = aclrtMalloc((void**)&device[1], count * 4, ACL_MEM_MALLOC_HUGE_FIRST);
          try { k<<<device.size()>>>(device[1], count); } catch (const std::exception& error) { return 1; }
          return 0;
        }
        int main() { return run(\"x.bin\", {5, 7}); }\n",
    );
    // Two cores read 140 bytes.
    assert_eq!(run(&fixed).unwrap().total.counters.l2_read_sectors, 10.0, "{fixed}");
}

#[test]
fn the_fix_guesses_an_operator_s_tiling_data_and_template_arguments() {
    let registered = "struct Plan { uint32_t coreLength, tileNum, tileLength; }; REGISTER_TILING_DEFAULT(Plan);";
    for declaration in [registered, ""] {
        let fixed = fixed(&format!(
            "{declaration}
            ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(schMode, ASCENDC_TPL_UI_LIST, 6, 7)));
            template <uint32_t schMode> __global__ __aicore__ void k(GM_ADDR x, GM_ADDR tiling) {{
              GET_TILING_DATA(plan, tiling);
              AscendC::GlobalTensor<DTYPE_X> from;
              from.SetGlobalBuffer((__gm__ DTYPE_X*)x + plan.coreLength * AscendC::GetBlockIdx());
              AscendC::LocalTensor<DTYPE_X> tile;
              for (int i = 0; schMode == 6 && i < plan.tileNum; i++) DataCopy(tile, from[i * plan.tileLength], plan.tileLength);
            }}\n"
        ));
        // 8 cores read 8 tiles of 1024 floats, each once.
        let x = &run(&fixed).unwrap().total.buffers["x"];
        assert_eq!([x.l2_read_sectors, x.dram_read_sectors], [8192.0; 2], "{fixed}");
    }
}

#[test]
fn the_fix_chooses_the_chip_that_a_kernel_needs() {
    let cases = [
        ("pipe.InitBuffer(buffer, 192 * 1024);", "ascend-a2"),
        ("pipe.InitBuffer(buffer, 200 * 1024);", "ascend-950"),
        ("__VEC_SCOPE__ {}", "ascend-950"),
    ];
    for (body, device) in cases {
        let fixed = fixed(&format!("__global__ __vector__ void k() {{ TPipe pipe; TBuf<> buffer; {body} }}\n"));
        assert!(fixed.contains(&format!("device {device};")) && run(&fixed).is_ok(), "{fixed}");
    }
}

#[test]
fn the_c_api_s_arithmetic_takes_its_count_or_its_repeats() {
    for call in [
        "asc_add(p, p, p, 16384)",
        "asc_add(p, p, p, 128, 1, 1, 1, 8, 8, 8)",
        "asc_mul_scalar(p, p, 2, 128, 1, 1, 8, 8)",
    ] {
        // 20 cycles, and 2 for each of 128 repeats.
        let time = microseconds(&format!("__ubuf__ half p[16384]; for (int i = 0; i < 100; i++) {call};"));
        assert_near(time, 100.0 * 276.0 / 1800.0, 0.02);
    }
}

#[test]
fn a_call_that_may_reach_global_memory_is_not_passed_over() {
    for call in
        ["asc_add(tile, tile, x, 64)", "asc_set_gm2ub_loop_size(2, 2)", "asc_atomic_or(x, 1)", "on_registers(x)"]
    {
        let source = format!(
            "device ascend-950; buffer int x[64];
            __simd_vf__ void on_registers(__ubuf__ int* tile) {{}}
            __global__ __vector__ void k(__gm__ int* x) {{ __ubuf__ int tile[64]; {call}; }}
            k<<<1>>>(x);"
        );
        let message = &run(&source).unwrap_err()[0].message;
        assert!(message.starts_with("unknown function") || message.contains("cannot reach global memory"), "{message}");
    }
}

#[test]
fn the_fix_guesses_tiling_data_that_is_copied_by_words_and_makes_it_fit() {
    let fixed = fixed(
        "struct Plan { uint32_t rows, columns; };
        __aicore__ void CopyTiling(Plan* plan, GM_ADDR from) {
          for (int i = 0; i < 2; i++) ((uint32_t*)plan)[i] = ((__gm__ uint32_t*)from)[i];
        }
        __global__ __aicore__ void k(GlobalTensor<half> x, GM_ADDR tiling) {
          Plan plan;
          CopyTiling(&plan, tiling);
          LocalTensor<half> tile;
          if (GetBlockIdx() == 0) DataCopy(tile, x, plan.rows * plan.columns);
        }\n",
    );
    // 1024 by 1024 overflows the scratchpad, and 256 by 256 does not.
    assert_eq!(run(&fixed).unwrap().total.buffers["x"].l2_read_sectors, 4096.0, "{fixed}");
}

#[test]
fn the_fix_tells_an_optional_input_from_an_allocation_that_it_has_lost() {
    for (allocation, is_from_main) in [("", true), ("aclrtMalloc((void**)&bias, size_of_file(), 0);", false)] {
        let fixed = fixed(&format!(
            "__global__ __vector__ void k(__gm__ int* x, __gm__ int* bias) {{ x[0] = bias ? bias[0] : 0; }}
            int main() {{ int *x, *bias; aclrtMalloc((void**)&x, 64, 0); {allocation} k<<<1>>>(x, bias); }}\n"
        ));
        assert_eq!(fixed.contains("k<<<1>>>(x, nullptr);"), is_from_main, "{fixed}");
    }
}

#[test]
fn the_fix_follows_a_tiling_class_s_setters_or_else_guesses() {
    // 80 floats for one core, or a guess of 1024 for each of 8.
    for (setting, sectors) in [("plan.set_tileLength(80);", 10.0), ("make_elsewhere(plan);", 1024.0)] {
        let fixed = fixed(&format!(
            "BEGIN_TILING_DATA_DEF(Plan) TILING_DATA_FIELD_DEF(uint32_t, tileLength); END_TILING_DATA_DEF;
            __global__ __vector__ void k(__gm__ float* x, GM_ADDR tiling) {{
              GET_TILING_DATA_WITH_STRUCT(Plan, plan, tiling);
              __ubuf__ float tile[1024];
              asc_copy_gm2ub(tile, x, 4 * plan.tileLength);
            }}
            int main() {{
              Plan plan; {setting}
              float* x; uint8_t *tiling, *staged = (uint8_t*)malloc(4);
              plan.SaveToBuffer(staged, 4);
              aclrtMalloc((void**)&x, 4096, 0); aclrtMalloc((void**)&tiling, 4, 0);
              aclrtMemcpy(tiling, 4, staged, 4, ACL_MEMCPY_HOST_TO_DEVICE);
              k<<<1>>>(x, tiling);
            }}\n"
        ));
        assert_eq!(run(&fixed).unwrap().total.buffers["x"].l2_read_sectors, sectors, "{fixed}");
    }
}

#[test]
fn the_fix_keeps_main_s_launch_when_only_the_buffers_sizes_come_from_files() {
    for bytes in ["input.size() * 4", "length_of(\"x.bin\")"] {
        let fixed = fixed(&format!(
            "__host_aicore__ inline uint32_t bytes_of(uint32_t count) {{ return 4 * count; }}
            __global__ __vector__ void k(__gm__ float* x, uint32_t count) {{ __ubuf__ float tile[64]; asc_copy_gm2ub_align(tile, x, bytes_of(count)); }}
            int main() {{
              std::vector<float> input;
              float* x = nullptr;
              aclrtMalloc((void**)&x, {bytes}, ACL_MEM_MALLOC_HUGE_FIRST);
              k<<<3>>>(x, bytes_of(10));
            }}\n"
        ));
        // Three cores read 160 bytes.
        assert_eq!(run(&fixed).unwrap().total.counters.l2_read_sectors, 15.0, "{fixed}");
        assert!(fixed.contains("sizes that it takes from its input"), "{fixed}");
    }
}

#[test]
fn an_older_project_s_own_macros_for_the_compiler_keep_their_meaning() {
    let source = "#define __aicore__ [aicore]
        #define INIT_TILING_DATA(Type, name, from) __ubuf__ Type* name = (__ubuf__ Type*)get_imm(0); copy_gm_to_ubuf(name, from, 0, 1, 1, 0, 0);
        struct Plan { uint32_t first, count; };
        __global__ __aicore__ void k(GlobalTensor<float> x, GM_ADDR tiling) {
          INIT_TILING_DATA(Plan, plan, tiling);
          LocalTensor<float> tile;
          DataCopy(tile, x[plan->first], plan->count);
        }
        device ascend-a2; buffer float x[256]; buffer unsigned tiling[] = {128, 56};
        k<<<2>>>(x, tiling);";
    // Two cores read 224 bytes.
    assert_eq!(run(source).unwrap().total.buffers["x"].l2_read_sectors, 14.0);
}

#[test]
fn a_kernel_for_the_run_time_compiler_is_copied_out_of_its_string() {
    let kernel =
        "__global__ __vector__ void k(GlobalTensor<half> x) { LocalTensor<half> t; DataCopy(t, x, 48); /* )\" */ }";
    for mark in ["\"\"\"", "-+-", "code"] {
        let copied = fixed(&format!("int main() {{ const char* text = R\"{mark}({kernel}){mark}\"; }}"));
        let report = run(&format!("{copied} device ascend-a2; buffer half x[64]; k<<<1>>>(x);")).unwrap();
        assert_eq!(report.total.counters.l2_read_sectors, 3.0);
    }
}

#[test]
fn the_scratchpad_s_size_is_one_term_in_a_sum() {
    // The Atlas A2 has 192 KiB, of which 184 are free.
    let sizes = [("TOTAL_UB_SIZE", 23.0), ("TOTAL_VEC_LOCAL_SIZE", 24.0), ("GetUBSizeInBytes()", 24.0)];
    for (size, sectors) in sizes {
        let source = format!(
            "device ascend-a2; buffer float x[256];
            __global__ __vector__ void k(GlobalTensor<float> x) {{
              LocalTensor<float> t; DataCopy(t, x, 8 * (24 * 184 * 1024 / AscendC::{size}));
            }}
            k<<<1>>>(x);"
        );
        assert_eq!(run(&source).unwrap().total.counters.l2_read_sectors, sectors, "{size}");
    }
}
