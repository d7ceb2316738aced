// Generated from the Rust types by `npm run types`.

/**
 * One access in the source, to one buffer.
 */
export type Access = { span: Span,
/**
 * The file that the span lies in; absent for the pattern itself.
 */
file: string | null, line: number,
/**
 * For PTX with `.loc` lines, the line that it was compiled from.
 */
origin: Origin | null, buffer: string, kind: AccessKind, requests: number, sectors_per_request: number, rates: Rates,
/**
 * Its misses in L1 fetch whole 128-byte lines, and so more sectors than they ask for.
 */
fetches_lines: boolean,
/**
 * One warp's request: each lane's byte offset in the buffer, or null for an idle lane.
 */
lanes: Array<number | null>, bytes_per_lane: number,
/**
 * The 32-byte sectors that this request touches, numbered from the buffer's start.
 */
sectors: Array<number>, };

export type AccessKind = "load" | "store" | "atomic" | "prefetch";

export type Advice = {
/**
 * The finding in a sentence or two, also when there is nothing to suggest.
 */
summary: string,
/**
 * Best first.
 */
suggestions: Array<Suggestion>,
/**
 * The time of the text as it stands, from which gains are counted.
 */
written_time_ns: number,
/**
 * The time with no hint on any buffer or in the kernel.
 */
default_time_ns: number,
/**
 * The margin of the text's time, as a share.
 */
time_margin: number,
/**
 * The margin of a difference between two times. A smaller gain is not trusted.
 */
model_error: number, estimated: boolean, runs: number, };

/**
 * A run in words.
 */
export type Answer = {
/**
 * The parts below, joined, with any label for an estimate or a what-if.
 */
sentence: string,
/**
 * "188 µs"
 */
time: string,
/**
 * "±12%"
 */
margin: string,
/**
 * "DRAM bandwidth", or "DRAM bandwidth, then L2 bandwidth"
 */
limit: string,
/**
 * "L2 disable on x: 29% faster". Absent with no earlier run, or when the pattern means the same.
 */
change: string | null,
/**
 * The time that the change is counted from: "264 µs".
 */
against: string | null, verdict: Verdict | null, };

export type Beside = {
/**
 * "measured" or "stored".
 */
label: string,
/**
 * "Measured 59.2 µs. The prediction is 5% faster, within its margin."
 */
summary: string,
/**
 * One for each of the run's launches, absent where the other side has no such launch.
 */
launches: Array<Pair | null>,
/**
 * Of the launches that have a pair. For a stored report, of all.
 */
total: Pair | null,
/**
 * What explains a difference, or limits the comparison.
 */
notes: Array<string>, };

/**
 * A part of the time, and what set it.
 */
export type Bound = { limit: Limit,
/**
 * Another resource that is nearly as full.
 */
also: Limit | null,
/**
 * Of the time, from 0 to 1.
 */
share: number, };

export type BufferOutline = { name: string,
/**
 * Of the name.
 */
span: Span,
/**
 * The valid ones, with their arguments: `l2_persist(0.5)`.
 */
hints: Array<string>,
/**
 * The name of the hint that each control shows.
 */
l1: string | null, l2: string | null, store: string | null, prefetch: string | null,
/**
 * Absent if its type or length has an error.
 */
bytes: number | null, };

/**
 * What became of a global access in the source.
 */
export type Change = "merged" | "forwarded" | "hoisted" | "kept_in_register" | "widened" | "narrowed" | "dropped" | "sunk";

/**
 * How far a device's results have been checked.
 */
export type Checked = "counters" | "published" | "unchecked";

/**
 * One way to hint a pattern. What it leaves out stays as written.
 */
export type Choice = {
/**
 * As in `Options::hints`.
 */
hints: { [key: string]: string },
/**
 * Replaces the `l2_set_aside` setting. 0 removes it, which leaves the device's own default.
 */
set_aside_bytes: number | null,
/**
 * Replaces the `own_hints` setting: whether the hints inside the kernel count.
 */
own_hints?: boolean, };

export type ConstantOutline = { name: string,
/**
 * Of the name.
 */
span: Span, value: number,
/**
 * Whether its value is worked out from other constants.
 */
derived: boolean, };

/**
 * Down to `shared_config_bytes`, these are counted as Nsight Compute counts them.
 * A buffer's `time_ns` and `shared_config_bytes` are those of its launch.
 */
export type Counters = { load_requests: number, store_requests: number, l1_load_sectors: number, l1_load_hits: number, l1_store_sectors: number, l1_local_load_sectors: number, l1_local_load_hits: number, l1_local_store_sectors: number, l2_read_sectors: number, l2_read_hits: number, l2_write_sectors: number, l2_fabric_sectors: number, l2_fabric_hits: number, l2_sectors: number, l2_hits: number, dram_read_sectors: number, dram_write_sectors: number, time_ns: number, shared_config_bytes: number, mean_load_latency_cycles: number, l2_atomic_sectors: number,
/**
 * Sectors that loads asked for, global and local, by the level that had them. The four add up to all of them.
 */
served_by_l1: number, served_by_l2: number, served_by_far_l2: number, served_by_dram: number,
/**
 * Bytes that active lanes asked to load or store.
 */
useful_bytes: number,
/**
 * Written data still in L2 at the end.
 */
dirty_bytes_left: number,
/**
 * The bytes on each link.
 */
bytes: LinkBytes, rates: Rates, };

export type Curve = {
/**
 * Every hint that it runs with, the pattern's too.
 */
label: string,
/**
 * One for each value.
 */
jobs: Array<Job>,
/**
 * From silicon. Empty unless the pattern, the device and the hints are those that were measured.
 */
measured: Array<Point>, };

/**
 * A device as a front end shows it.
 */
export type DeviceInfo = { id: string, name: string, dialect: Dialect, checked: Checked, checked_note: string, time_error: number, sms: number,
/**
 * With the least shared memory; 0 where there is no L1.
 */
l1_bytes: number, l2_bytes: number, l2_partitions: number, max_set_aside_bytes: number, hints: { [key in HintKind]?: Support }, figures: Array<Figure>, };

export type DeviceName = { id: string, name: string, dialect: Dialect, };

export type Diagnostic = { severity: Severity, message: string,
/**
 * Absent when the cause lies outside the pattern: in an option or a device file.
 */
span: Span | null,
/**
 * The file that the span lies in; absent for the pattern itself.
 */
file: string | null,
/**
 * Counted from 1, in characters; 0 without a span.
 */
line: number, column: number, help: string | null, fix: Fix | null, };

export type Dialect = "cuda" | "ascend";

/**
 * One figure in two runs.
 */
export type Difference = {
/**
 * Its path in `Counters`, such as `time_ns`, `rates.l1_hit` or `bytes.fabric`, or else `dram_bytes`.
 */
key: string, label: string,
/**
 * With their units.
 */
baseline: string, current: string,
/**
 * "29% faster", "+12 points", "−40%" or "no difference".
 */
change: string, verdict: Verdict, };

/**
 * Replaces a span of the text.
 */
export type Edit = { span: Span, text: string, };

/**
 * Lines of `victim` that made room for lines of `by`, in L1 or L2.
 */
export type Eviction = { level: Level, by: string, victim: string, lines: number,
/**
 * The sectors of those lines that loads wanted again, and missed.
 */
missed_sectors: number, };

export type Example = {
/**
 * Its file's name in `examples/`, without `.pattern`.
 */
id: string,
/**
 * The heading that it has in the gallery.
 */
topic: string, question: string,
/**
 * Two lines.
 */
answer: Array<string>, device: string,
/**
 * The pattern, without the header that holds these fields.
 */
source: string,
/**
 * Those that it includes, by name.
 */
files: { [key: string]: string }, sweep: Sweep,
/**
 * Its sweep has points from silicon.
 */
measured: boolean, };

/**
 * Drawn from a sample of the lines, so that its history stays small, and scaled to the counters.
 */
export type Explanation = {
/**
 * By buffer.
 */
l1_misses: { [key: string]: MissCauses },
/**
 * By buffer, for the load sectors that came from DRAM.
 */
l2_misses: { [key: string]: MissCauses },
/**
 * Those that caused most misses first.
 */
evictions: Array<Eviction>, timeline: Array<Moment>, };

export type Export = { form: Form, title: string, file_name: string,
/**
 * Absent when this form can express none of the hints.
 */
code: string | null,
/**
 * Each thing that the code leaves out, and why.
 */
notes: Array<string>, };

/**
 * One number of a device, and where it comes from.
 */
export type Figure = { key: string, value: number,
/**
 * `documented`, `measured`, `fitted` or `assumed`.
 */
grade: string, source: string, };

/**
 * A change that resolves a diagnostic in one click.
 */
export type Fix = { title: string, edits: Array<Edit>, };

export type Form = "intrinsics" | "ptx" | "cub" | "triton" | "window" | "ascend" | "benchmark" | "source";

/**
 * What goes in a hint's parentheses.
 */
export type HintArgument = "fraction" | "hit_ratio" | "bytes";

/**
 * A hint as a menu or a tooltip presents it.
 */
export type HintInfo = { name: string, slot: Slot, label: string, argument: HintArgument | null, help: string, };

export type HintKind = "l1_bypass" | "l2_disable" | "ld_ca" | "ld_cs" | "ld_lu" | "ld_cv" | "ld_nc" | "st_wb" | "st_cg" | "st_cs" | "st_wt" | "volatile" | "l1_evict_first" | "l1_evict_last" | "l1_no_allocate" | "l2_evict_first" | "l2_evict_last" | "l2_prefetch" | "l2_persist";

/**
 * All that one run needs.
 */
export type Job = { source: string, options: Options, };

/**
 * Load requests that took from `from_cycles` up to `to_cycles`, under the furthest level that served them.
 */
export type LatencyBin = { buffer: string, level: Level, from_cycles: number, to_cycles: number, requests: number, };

export type Launch = { kernel: string, blocks_per_sm: number,
/**
 * What the shared-memory split left for L1.
 */
l1_bytes: number, counters: Counters, buffers: { [key: string]: Counters },
/**
 * The share of `time_ns` within which the real time lies nine times in ten, for such a kernel on this device.
 */
time_margin: number,
/**
 * What set the time, or in several launches the greatest part of it.
 */
limit: Limit,
/**
 * One for a launch. For several, each limit that set a tenth of the time or more, in order of appearance.
 */
limits: Array<Bound>,
/**
 * The share of the time for which each resource was busy, from 0 to 1.
 */
utilisation: { [key in Limit]?: number },
/**
 * Bins that hold any load, by buffer, level and latency.
 */
latency: Array<LatencyBin>, };

/**
 * Where a load's data came from.
 */
export type Level = "l1" | "l2" | "far_l2" | "dram";

export type Limit = "latency" | "issue" | "special_functions" | "fp64" | "tensor_cores" | "block_launch" | "launch_overhead" | "l1" | "sm_link" | "l2" | "fabric" | "dram";

/**
 * One line to change.
 */
export type LineChange = { place: Place,
/**
 * "write `__ldcs(&x[i])`"
 */
action: string, };

export type LinkBytes = { l1_to_sm: number, sm_to_l1: number, l2_to_l1: number, l1_to_l2: number, fabric: number, dram_to_l2: number, l2_to_dram: number, };

/**
 * Where the buffers that change with the constant are as large as a cache.
 */
export type Mark = { label: string, value: number, };

export type MeasuredLaunch = {
/**
 * As the profiler prints it.
 */
kernel: string,
/**
 * In the whole grid.
 */
blocks: number | null,
/**
 * By their names in `Counters`. Those that were not collected are absent.
 */
counts: { [key: string]: number }, };

/**
 * A field of `Point`.
 */
export type Metric = "time_ns" | "latency_cycles" | "gb_per_s" | "l1_hit" | "l2_hit";

/**
 * In sectors. The first four are those that loads asked for. With the other two, they are all that the cache fetched.
 */
export type MissCauses = { first_touch: number, evicted: number, bypassed: number, sector_not_fetched: number,
/**
 * They came with a load's miss, as the cache fetches more than a sector at a time.
 */
fetched_beside: number,
/**
 * For atomics, prefetches and stores to part of a sector.
 */
not_for_loads: number, };

/**
 * L2's contents at one time, and the hit rates since the moment before.
 */
export type Moment = { time_ns: number, l2_bytes: { [key: string]: number }, l1_hit: number | null, l2_avoids_dram: number | null, };

/**
 * Overrides and switches for one run.
 */
export type Options = {
/**
 * A bundled device's id, in place of the pattern's `device` line.
 */
device: string | null,
/**
 * The text of a device file, in place of any bundled device.
 */
device_file: string | null,
/**
 * The headers, PTX and data that the pattern names.
 */
files: Record<string, string | Uint8Array>,
/**
 * New values for top-level constants.
 */
set: { [key: string]: number },
/**
 * For each buffer, a comma-separated list that replaces its `hint(...)`. `default` clears it.
 */
hints: { [key: string]: string },
/**
 * Sample long launches instead of running them whole.
 */
estimate: boolean,
/**
 * Also record why loads missed and what L2 held. This slows the run.
 */
explain: boolean, };

/**
 * A line of the source that a kernel was compiled from. For a library's code, it is the line that calls it.
 */
export type Origin = {
/**
 * As the compiler wrote it.
 */
file: string, line: number, };

/**
 * The part of a `Report` that comparing runs needs. A serialised report reads as one.
 */
export type Outcome = { estimated: boolean, what_if: boolean, total: Totals, };

export type Outline = {
/**
 * The id on the `device` line.
 */
device: string | null,
/**
 * The first kernel's.
 */
dialect: Dialect | null, buffers: Array<BufferOutline>, constants: Array<ConstantOutline>, settings: Array<SettingOutline>, };

/**
 * A hint that some access to a buffer has inside a kernel.
 */
export type OwnHint = { buffer: string,
/**
 * As `hint(...)` spells it.
 */
hint: string, slot: Slot,
/**
 * The first access that has it.
 */
span: Span,
/**
 * Every launch of its kernel runs without it.
 */
ignored: boolean, };

export type Pair = {
/**
 * The other side's, by their paths in `Counters`. What it lacks is absent.
 */
figures: { [key: string]: number }, differences: Array<Difference>,
/**
 * The keys of those in which a prediction is further from its measurement than the margin.
 */
beyond_margin: Array<string>,
/**
 * The label and the value of each figure that the other side lacks.
 */
only_predicted: Array<[string, string]>, };

/**
 * A line of the code that the user wrote.
 */
export type Place = {
/**
 * Absent for the pattern itself.
 */
file: string | null, line: number, };

export type Plan = {
/**
 * The device's name.
 */
device: string,
/**
 * One for each choice.
 */
curves: Array<Curve>, marks: Array<Mark>, };

/**
 * The figures at one value of the constant.
 */
export type Point = { value: number, time_ns: number,
/**
 * A share of the time. A measurement has none.
 */
time_margin: number | null, latency_cycles: number | null,
/**
 * Bytes that the kernel asked for, over its time.
 */
gb_per_s: number | null, l1_hit: number | null,
/**
 * The share of reads past L1 that avoid DRAM.
 */
l2_hit: number | null, estimated: boolean, what_if: boolean, };

/**
 * What the profiler measured.
 */
export type Profile = { launches: Array<MeasuredLaunch>,
/**
 * It warned that it left the caches alone. Without that warning it has most likely flushed them.
 */
keeps_caches: boolean,
/**
 * Of the GPU that it ran on, such as "9.0".
 */
compute_capability?: string, };

/**
 * Shares from 0 to 1, absent where nothing was counted.
 */
export type Rates = {
/**
 * Of load sectors, global and local.
 */
l1_hit: number | null,
/**
 * The plain figure: of the load sectors that got past L1, the share that avoided DRAM.
 */
l2_avoids_dram: number | null,
/**
 * Of the reads that L1s sent, the share that hit in their own partition.
 */
l2_read_hit: number | null,
/**
 * The profiler's headline, with stores as hits and fabric lookups counted again.
 */
l2_profiler_hit: number | null,
/**
 * `useful_bytes` over the time, in GB/s.
 */
useful_gb_per_s: number | null, };

export type Report = {
/**
 * The model's version. Another one may give other figures for the same pattern.
 */
model: string, device: string,
/**
 * Part of the work was sampled and is scaled up to the whole, or is still to run and is left out.
 */
estimated: boolean,
/**
 * A hint or an instruction that the device lacks took part; a diagnostic names it.
 */
what_if: boolean,
/**
 * From 0 to 1, which means finished.
 */
progress: number,
/**
 * While a long run is under way, the time that it will come to if it keeps its pace.
 */
forecast_ns?: number, diagnostics: Array<Diagnostic>, launches: Array<Launch>,
/**
 * All launches together.
 */
total: Summary,
/**
 * Each access in the source that ran, over all launches.
 */
accesses: Array<Access>,
/**
 * What compiling did to them. One that is left with no instruction has an entry here, but none in `accesses`.
 */
rewrites: Array<Rewrite>,
/**
 * The hints inside the kernels, such as a `__ldcs` or a `SetL2CacheHint`.
 */
own_hints: Array<OwnHint>,
/**
 * Present when `Options::explain` is set.
 */
explanation: Explanation | null, };

/**
 * What the compiler did to an access in the source.
 */
export type Rewrite = { span: Span,
/**
 * The file that the span lies in; absent for the pattern itself.
 */
file: string | null, line: number,
/**
 * For PTX, the line of the source that it was compiled from.
 */
origin: Origin | null, change: Change, };

/**
 * What the search needs next.
 */
export type Round = { "kind": "run", jobs: Array<Job>, } | { "kind": "done", advice: Advice, };

/**
 * A curve's finished points.
 */
export type Series = { label: string, points: Array<Point>, measured: Array<Point>, };

export type SettingOutline = {
/**
 * With its kernel, if it has one: `registers(gemm)`.
 */
name: string,
/**
 * Of the value.
 */
span: Span,
/**
 * As it is written.
 */
value: string, };

export type Severity = "error" | "warning" | "note";

/**
 * The control that owns a hint.
 */
export type Slot = "l1" | "l2" | "store" | "prefetch";

export type Snapshot = { model: string,
/**
 * The text that was asked for. With `asked_device` and `model`, it decides whether the snapshot is current.
 */
asked_source: string, asked_device: string | null,
/**
 * The text that ran, which names that device.
 */
source: string, files: Record<string, string | Uint8Array | number[]>, outline: Outline,
/**
 * Without its list of figures, which is most of its size and which no embed shows.
 */
device: DeviceInfo, devices: Array<DeviceName>, hints: Array<HintInfo>, example: Example | null, answer: Answer, report: Report, };

/**
 * A range in the pattern's text, or in the file that is named beside it.
 */
export type Span = { start: number, end: number, };

export type Suggestion = {
/**
 * Each thing that it changes in the text.
 */
label: string,
/**
 * All the hints that the pattern then has.
 */
choice: Choice, time_ns: number, time_margin: number,
/**
 * The share of the text's time that it saves.
 */
gain: number,
/**
 * "29% faster"
 */
effect: string,
/**
 * From the pattern's own start the gain is within the margin. It is listed for its gain from another.
 */
within_error: boolean, reason: string,
/**
 * What the gain depends on.
 */
caveats: Array<string>,
/**
 * What to change in real code.
 */
lines: Array<LineChange>,
/**
 * These apply it to the pattern's text, and `files` has the new text of any other file that changes.
 */
edits: Array<Edit>, files: { [key: string]: string }, };

export type Summary = { counters: Counters, buffers: { [key: string]: Counters },
/**
 * The share of `time_ns` within which the real time lies nine times in ten, for such a kernel on this device.
 */
time_margin: number,
/**
 * What set the time, or in several launches the greatest part of it.
 */
limit: Limit,
/**
 * One for a launch. For several, each limit that set a tenth of the time or more, in order of appearance.
 */
limits: Array<Bound>,
/**
 * The share of the time for which each resource was busy, from 0 to 1.
 */
utilisation: { [key in Limit]?: number },
/**
 * Bins that hold any load, by buffer, level and latency.
 */
latency: Array<LatencyBin>, };

export type Support = "real" | "ignored" | "what_if";

/**
 * What to sweep.
 */
export type Sweep = { constant: string, values: Array<number>, choices: Array<Choice>,
/**
 * The figure to plot first.
 */
metric: Metric, };

export type Totals = { counters: Counters, buffers: { [key: string]: Counters }, limit: Limit, limits: Array<Bound>, time_margin: number, };

/**
 * A constant whose value does not change what the kernel computes.
 */
export type Tuning = { constant: string,
/**
 * With none, its value is doubled up to four times and halved up to twice.
 */
values: Array<number>, };

export type Verdict = "better" | "worse" | "same";
