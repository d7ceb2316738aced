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
    let errors = run(source).unwrap_err();
    let fixed = format!("{source}{}", errors[0].fix.as_ref().unwrap().edits[0].text);
    // Three cores read 80 floats.
    assert_eq!(run(&fixed).unwrap().total.buffers["x"].l2_read_sectors, 30.0, "{fixed}");
}
