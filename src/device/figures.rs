//! The numbers that describe a device. Each is one line: its name, its type, its default and its range.

use super::units::{Kib, Kind, Mib, Unit};

/// What a file may say of one figure.
pub(super) struct Spec {
    pub key: &'static str,
    pub kind: Kind,
    /// Its value when a file leaves it out.
    pub default: Option<f64>,
    pub range: [f64; 2],
}

impl Spec {
    pub fn check(&self, value: f64) -> Result<(), String> {
        let [min, max] = self.range;
        let wanted = match self.kind {
            Kind::Switch if value != 0.0 && value != 1.0 => "be true or false".to_owned(),
            Kind::Count if value.fract() != 0.0 => "be a whole number".to_owned(),
            _ if !(min..=max).contains(&value) => format!("lie between {min} and {max}"),
            _ => return Ok(()),
        };
        Err(format!("the figure `{}` must {wanted}", self.key))
    }
}

macro_rules! figures {
    ($($(#[$doc:meta])* $key:ident: $type:ident $(= $default:tt)? $(in $min:literal ..= $max:literal)?,)*) => {
        /// Times are in SM cycles and rates in GB/s, unless named otherwise.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Figures {
            $($(#[$doc])* pub $key: $type,)*
        }

        pub(super) const SPECS: &[Spec] = &[$(Spec {
            key: stringify!($key),
            kind: <$type>::KIND,
            default: figures!(@default $($default)?),
            range: figures!(@range $($min $max)?),
        },)*];

        impl Figures {
            /// From one value for each of `SPECS`, in order.
            pub(super) fn from_values(values: &[f64]) -> Self {
                let mut values = values.iter().copied();
                Self { $($key: Unit::from_value(values.next().unwrap_or_default()),)* }
            }
        }
    };
    (@default) => { None };
    (@default true) => { Some(1.0) };
    (@default false) => { Some(0.0) };
    (@default $value:literal) => { Some($value as f64) };
    (@range) => { [0.0, 1.0] };
    (@range $min:literal $max:literal) => { [$min as f64, $max as f64] };
}

figures! {
    /// SMs, or Ascend's vector cores.
    sms: u32 in 1..=512,
    /// The SMs' clock under load.
    clock_mhz: f64 in 10..=10000,
    /// The most resident warps.
    warps_per_sm: u32 = 1 in 1..=64,
    /// The most resident blocks.
    blocks_per_sm: u32 = 1 in 1..=64,
    /// Of 32 bits each.
    registers_per_sm: u32 = 65536 in 1024..=1048576,
    /// The equal parts into which the registers are split. A warp's lie in one part.
    register_parts: u32 = 1 in 1..=8,
    /// A warp takes its registers in multiples of this.
    register_unit: u32 = 256 in 1..=1024,
    /// The most that one thread can have.
    registers_per_thread: u32 = 255 in 1..=255,
    /// The value of `__CUDA_ARCH__`, which also decides the instructions that there are.
    cuda_arch: u32 = 900 in 200..=9990,
    /// The most blocks along a grid's x axis.
    max_grid_x: u32 = 2147483647 in 1..=2147483647,

    /// The least predicted gain, as a share of the time, that the chip is likely to bear out.
    gain_error: f64 = 0.1 in 0..=1,
    /// What a time's margin holds beside `time_error`, for a launch that DRAM, the fabric or launching limits.
    bandwidth_margin: f64 = 0 in 0..=1,
    /// The same for any other launch.
    other_margin: f64 = 0 in 0..=1,
    /// The time of an empty launch.
    launch_ns: f64 = 0 in 0..=1000000,
    /// The least time between two blocks' starts, over the whole chip.
    block_dispatch_ns: f64 = 0 in 0..=10000,
    /// From a block's end to the first instruction of the next in its place.
    block_start_cycles: f64 = 0 in 0..=100000,
    /// Between the starts of two warps on one SM.
    warp_start_cycles: f64 = 0 in 0..=1000,
    /// Instructions a cycle that an SM sustains.
    issue_per_cycle: f64 = 1 in 0.01..=64,
    /// Warp schedulers in an SM. They share those instructions, and the pipes below, evenly.
    schedulers: u32 = 1 in 1..=8,
    /// Threads a cycle in an SM's pipe for logic, shifts and comparisons.
    integer_lanes: f64 = 4096 in 1..=4096,
    /// The same for square roots, exponentials and conversions.
    special_lanes: f64 = 4096 in 0.1..=4096,
    /// The same for arithmetic on doubles.
    fp64_lanes: f64 = 4096 in 0.1..=4096,
    /// Multiply-adds of 16-bit factors a cycle in an SM's tensor cores.
    tensor_multiply_adds: f64 = 512 in 1..=65536,
    /// The share of that which `mma` reaches, as against `wgmma`.
    tensor_synchronous_share: f64 = 1 in 0.01..=1,
    /// From the end of an asynchronous matrix instruction's turn to its result.
    tensor_latency: f64 = 0 in 0..=1000,
    /// The share of `clock_mhz` at which the SMs run a kernel that uses the tensor cores.
    tensor_clock_share: f64 = 1 in 0.1..=1,
    /// From an instruction to one that needs its result.
    instruction_cycles: f64 = 1 in 0..=100,
    /// Between two independent instructions of one warp.
    warp_issue_cycles: f64 = 1 in 0..=100,
    /// What each of a kernel's first 512 instructions delays its first blocks by, as the code is not yet cached.
    instruction_fetch_cycles: f64 = 0 in 0..=1000,
    /// Instructions that every warp runs beside the kernel's own, to fetch arguments and to end.
    entry_instructions: f64 = 0 in 0..=100,
    /// What a load from shared memory, or a shuffle, takes beyond an ordinary instruction.
    shared_latency: f64 = 20 in 0..=1000,
    /// From a bulk copy's instruction to its first request.
    tensor_copy_cycles: f64 = 0 in 0..=10000,
    /// The most of a thread's registers that loads in flight may fill.
    loads_register_share: f64 = 1 in 0..=1,
    /// What one more trip of a loop costs a warp, unless it is unrolled away.
    loop_cycles: f64 = 0 in 0..=1000,
    /// What `__syncthreads` adds after the last warp arrives.
    barrier_cycles: f64 = 0 in 0..=1000,
    /// The share of a thread's registers that an unrolled loop fills with loads in flight.
    unroll_register_share: f64 = 0.5 in 0..=1,

    /// L1 and, unless `shared_split` is "fixed", shared memory. 0 where there is no L1.
    l1_kib: Kib = 0 in 0..=1024,
    /// The part of L1 that never holds data for reuse.
    l1_reserved_kib: Kib = 0 in 0..=1024,
    /// Shared memory that the driver adds to each block.
    shared_reserved_bytes: u32 = 0 in 0..=65536,
    /// A block takes shared memory in multiples of this.
    shared_unit_bytes: u32 = 1 in 1..=1024,
    /// The most shared memory that one block can have, where that is less than all of it.
    block_shared_kib: Kib = 1024 in 0..=1024,
    /// Of a hit in L1.
    l1_latency: f64 = 1 in 1..=1000,
    /// From L1 to the registers.
    l1_bytes_per_cycle: f64 = 128 in 1..=4096,
    /// The least time that a request holds L1.
    l1_request_cycles: f64 = 1 in 0..=100,
    /// The time to look up one line's tag.
    l1_tag_cycles: f64 = 1 in 0..=100,
    /// The part of a request's stay in L1 that `l1_latency` already holds.
    l1_pipelined_cycles: f64 = 2 in 0..=100,
    /// Of a set, in L1 and in the read-only cache.
    l1_ways: u32 = 4 in 1..=4,
    /// Of a set's ways, how many protect lines that were used again.
    l1_reused_ways: u32 = 0 in 0..=3,
    /// Whether a plain global load is cached in L1.
    l1_caches_global: bool = true,
    /// Whether a miss fetches the whole 128-byte line.
    l1_fills_line: bool = false,
    /// Whether a global store allocates in L1. If not, it invalidates the line.
    l1_store_allocates: bool = true,
    /// Whether local stores stay in L1 until they are evicted.
    l1_local_write_back: bool = false,
    /// A separate cache for `ld_nc`, or 0 if those loads use L1.
    read_only_kib: Kib = 0 in 0..=1024,
    /// Of a hit in the read-only cache.
    read_only_latency: f64 = 1 in 1..=1000,

    /// From L2 to one SM that is alone.
    sm_read_bytes_per_cycle: f64 in 1..=4096,
    /// From L2 to all SMs together. Each GPC has an equal share.
    sm_read_total_gbps: f64 = 1000000 in 1..=1000000,
    /// From one SM to L2.
    sm_write_bytes_per_cycle: f64 in 1..=4096,
    /// The time that a request holds an SM's link to L2.
    sm_request_cycles: f64 = 0 in 0..=100,
    /// A write holds that link for at least as long as this many requests.
    sm_write_requests: f64 = 2 in 0..=100,
    /// How far stores may queue before their warp stalls.
    store_queue_cycles: f64 = 500 in 0..=100000,
    /// The SMs of a GPC, which share a request coalescer and get neighbouring blocks. 0 if there is none.
    coalescer_sms: u32 = 0 in 0..=512,
    /// The lines that one coalescer tracks.
    coalescer_lines: u32 = 1 in 1..=65536,
    /// The share of a read's time on its GPC's link that it still takes when it joins another SM's.
    coalescer_merged_cost: f64 = 1 in 0..=1,
    /// The same when it joins one of its own SM.
    coalescer_repeated_cost: f64 = 1 in 0..=10,
    /// The most reads that become one.
    coalescer_merges: u32 = 1 in 1..=255,

    /// Over all partitions.
    l2_mib: Mib in 0.01..=512,
    /// The share of L2 that a kernel's data can fill.
    l2_usable: f64 = 1 in 0.1..=1.5,
    /// Each keeps copies of what its SMs read from the others.
    l2_partitions: u32 = 1 in 1..=8,
    /// Of a set.
    l2_ways: u32 = 16 in 2..=16,
    /// An aligned piece of memory that is divided evenly among the partitions.
    l2_piece_bytes: u32 = 8192 in 1024..=1048576,
    /// An aligned run of memory that one slice holds.
    l2_slice_bytes: u32 = 512 in 128..=1048576,
    /// Over all partitions. Each has a DRAM channel behind it.
    l2_slices: u32 in 1..=1024,
    /// The share of pieces that land in arbitrary sets. It widens the ramp at L2's capacity.
    l2_scatter: f64 = 0 in 0..=1,
    /// Of a hit in the SM's own partition.
    l2_latency: f64 in 1..=10000,
    /// The span of latencies over the slices, centred on `l2_latency`.
    l2_latency_spread: f64 = 0 in 0..=1000,
    /// Over all slices.
    l2_gbps: f64 in 1..=1000000,
    /// Tag lookups a nanosecond, over all slices.
    l2_requests_per_ns: f64 = 10000 in 0.01..=10000,
    /// The least time that a write holds a slice if it covers only part of a sector.
    l2_partial_write_cycles: f64 = 0 in 0..=1000,
    /// Between two atomics on one address.
    atomic_cycles: f64 = 1 in 0..=1000,
    /// Of a set's ways, how many may be dirty before the oldest is cleaned.
    l2_dirty_ways: f64 = 16 in 1..=16,
    /// How many ways dirty lines and the set-aside may take together.
    l2_dirty_and_set_aside_ways: f64 = 32 in 1..=32,
    /// How many ways may hold partly written sectors before the oldest is filled from DRAM.
    l2_partial_ways: f64 = 16 in 1..=16,
    /// Whether a partly written copy counts among those, and is dropped when it is the oldest.
    l2_partial_copies: bool = false,
    /// How long a store to a line that was so filled holds its slice, to write the filled sectors back. 0 if it does not.
    l2_rewrite_cycles: f64 = 0 in 0..=1000,
    /// Whether the hints that stream through L1 also mean evict-first in L2.
    l2_follows_l1_evict_first: bool = true,
    /// How long after its fill an evict-first line is still safe from eviction.
    l2_hold_cycles: f64 = 0 in 0..=10000,
    /// The share of the evicting request's wait in queues that comes on top of that.
    l2_hold_share: f64 = 0 in 0..=1,
    /// The default of the `l2_fetch_bytes` setting.
    l2_fetch_bytes: u32 = 32 in 32..=128,
    /// The default of the `l2_set_aside` setting.
    default_set_aside_mib: Mib = 0 in 0..=512,
    /// The most that it may be.
    max_set_aside_mib: Mib = 0 in 0..=512,
    /// The largest access policy window.
    max_window_mib: Mib = 128 in 0..=1048576,

    /// What crossing to another partition adds.
    fabric_latency: f64 = 0 in 0..=10000,
    /// Over the links out of all partitions.
    fabric_gbps: f64 = 1000000 in 1..=1000000,
    /// What a write or an invalidation carries beside its data.
    fabric_header_bytes: f64 = 0 in 0..=128,
    /// The same for a read and its reply.
    fabric_reply_header_bytes: f64 = 0 in 0..=128,
    /// Code and constants that each busy SM pulls over the fabric in a launch.
    fabric_sectors_per_sm: f64 = 0 in 0..=10000,

    /// The mean for a load from the SM's own partition, on an idle chip.
    dram_latency: f64 in 1..=100000,
    /// The share of reads that meet a refresh or a busy bank.
    dram_stall_share: f64 = 0 in 0..=1,
    /// The longest such stall.
    dram_stall_cycles: f64 = 0 in 0..=10000,
    /// What a read waits on average for its bank when the channel is always busy.
    dram_crowding_cycles: f64 = 0 in 0..=10000,
    /// As a data sheet gives it. It serves only to scale the sustained rates.
    dram_peak_gbps: f64 = 0 in 0..=1000000,
    /// Sustained, for a stream of reads.
    dram_read_gbps: f64 in 1..=1000000,
    /// Sustained, for a stream of writes.
    dram_write_gbps: f64 in 1..=1000000,
    /// The aligned bytes that share the cost of opening a row.
    dram_row_bytes: u32 = 256 in 128..=65536,
    /// A read that opens a new row takes at least as long as this many bytes.
    dram_read_row_bytes: f64 = 0 in 0..=4096,
    /// The same for a write.
    dram_write_row_bytes: f64 = 0 in 0..=4096,
    /// A read that follows the write of a lone sector takes as long as this many more bytes.
    dram_recovery_bytes: f64 = 0 in 0..=4096,
    /// How many times longer a write-back takes when the set-aside forces it.
    dram_forced_write_cost: f64 = 1 in 1..=100,
    /// How long a write keeps its channel's reads waiting.
    dram_turnaround_cycles: f64 = 0 in 0..=10000,

    /// Ascend's unified buffer.
    scratchpad_kib: Kib = 0 in 0..=65536,
    /// Whether it has `DataCopyPad`.
    padded_copies: bool = true,
    /// The fixed cost of one `DataCopy`.
    copy_cycles: f64 = 0 in 0..=100000,
    /// The value of `__NPU_ARCH__`.
    npu_arch: u32 = 0 in 0..=9999,
    /// The cache of a core's scalar loads and stores, where there is no L1.
    scalar_cache_kib: Kib = 0 in 0..=1024,
    /// The fixed cost of one vector instruction.
    vector_cycles: f64 = 0 in 0..=100000,
    /// What the vector unit takes for 256 bytes of a tile.
    vector_repeat_cycles: f64 = 0 in 0..=1000,
    /// The vector cores for each cube unit.
    cores_per_cube: u32 = 1 in 1..=16,
    /// What a cube unit takes to multiply two matrices of 16 by 16 halves.
    cube_cycles: f64 = 0 in 0..=1000,
    /// The cube unit's L1 buffer.
    cube_buffer_kib: Kib = 512 in 0..=65536,
}
