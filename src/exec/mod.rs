//! Runs a launch: places blocks on SMs, and advances their warps in simulated time.
//!
//! Reuse between blocks that run together, hits on lines still in flight, the latency histogram and
//! the kernel's time all come from this one schedule. The caches' state is `memory`'s.

mod access;
mod arrays;
mod calendar;
mod code;
mod compile;
mod contents;
mod copy;
mod faults;
mod footprint;
mod frame;
mod schedule;
mod scout;
mod slice;
mod stuck;
mod target;
mod threads;
mod unknown;
mod warp;

use crate::device::{Device, Figures, Occupancy};
use crate::diagnostic::Diagnostic;
use crate::ir::{Launch, Program};
use crate::memory::Memory;
use crate::memory::link::{Link, Time, cycles};
use crate::report::ledger::{Entry, Key};
use access::Memo;
use arrays::Arrays;
use calendar::Calendar;
use code::{Code, Pc};
use footprint::Footprint;
use frame::{Frame, Value};
use schedule::Block;
use std::collections::BTreeMap;
use std::sync::Arc;
use target::Target;
use threads::Threads;
use warp::{Overflow, Warp};

/// Boxed, so that the result of a step that succeeds stays small.
pub type Fault = Box<Diagnostic>;

/// The number that local memory has among the buffers.
pub const LOCAL_OWNER: u8 = u8::MAX;

/// What lasts from launch to launch.
pub struct World {
    pub device: Device,
    pub memory: Memory,
    pub now: Time,
    /// Each buffer's address, then local memory's.
    pub starts: Vec<u64>,
    /// Buffers whose formula no longer holds.
    pub stored: [bool; 256],
}

/// One launch in progress.
pub struct Machine {
    program: Arc<Program>,
    launch: Launch,
    pub occupancy: Occupancy,
    code: Code,
    costs: Costs,
    threads: Vec<Threads>,

    /// The running warp's registers.
    frame: Frame,
    /// By place: one for each resident block, and a last one for scouting.
    blocks: Vec<Block>,
    warps: Vec<Warp>,
    saved: Vec<Value>,
    overflow: Vec<Overflow>,
    arrays: Arrays,

    calendar: Calendar,
    dispatcher: Link,
    issue_slots: Vec<Link>,
    warp_starters: Vec<Link>,
    started_blocks: u64,
    /// The latest time at which anything started so far ends.
    pub end: Time,
    /// Line requests and loop trips so far.
    pub work: u64,
    /// Warps run without the caches and without time.
    scouting: bool,

    targets: Vec<Target>,
    memos: Vec<Memo>,
    footprint: Footprint,
    regions: BTreeMap<Pc, unknown::Region>,
}

struct Costs {
    dispatch: Time,
    block_start: Time,
    warp_start: Time,
    /// These two are for one unit of a step's cost.
    issue: Time,
    instruction: Time,
    loop_trip: Time,
    barrier: Time,
    l1_request: Time,
    l1_pass: Time,
    l1_tag: Time,
    shared_latency: Time,
    store_queue: Time,
    copy: Time,
    scratchpad_bytes: u64,
}

impl Costs {
    fn new(figures: &Figures) -> Self {
        let unit = 1.0 / f64::from(compile::INSTRUCTION);
        Self {
            dispatch: figures.nanoseconds(figures.block_dispatch_ns),
            block_start: cycles(figures.block_start_cycles),
            warp_start: cycles(figures.warp_start_cycles),
            issue: cycles(unit / figures.issue_per_cycle),
            instruction: cycles(unit * figures.instruction_cycles),
            // Never 0, so that time passes in every loop.
            loop_trip: cycles(figures.loop_cycles.max(1.0)),
            barrier: cycles(figures.barrier_cycles),
            l1_request: cycles(figures.l1_request_cycles),
            l1_pass: cycles(128.0 / figures.l1_bytes_per_cycle),
            l1_tag: cycles(figures.l1_tag_cycles),
            shared_latency: cycles(figures.l1_latency),
            store_queue: cycles(figures.store_queue_cycles),
            copy: cycles(figures.copy_cycles),
            scratchpad_bytes: figures.scratchpad_kib.bytes(),
        }
    }
}

impl Machine {
    /// `sm_order` lists the SMs in the order in which they get their first blocks.
    pub fn new(
        world: &mut World,
        program: &Arc<Program>,
        launch: &Launch,
        occupancy: Occupancy,
        sm_order: &[usize],
    ) -> Result<Self, Fault> {
        let figures = &world.device.figures;
        let code =
            compile::compile(program, launch, (f64::from(occupancy.registers) * figures.unroll_register_share) as u32);
        let blocks = schedule::places(launch, occupancy, sm_order);
        let warps = blocks.len() * occupancy.warps_per_block as usize;
        let arrays = Arrays::new(&code.arrays, blocks.len(), warps).ok_or_else(|| {
            let message =
                "the arrays whose integers feed this kernel's addresses hold over 128 MiB in all resident threads";
            Diagnostic::error(launch.span, message).with_help("make them smaller, or compute the addresses directly")
        })?;
        world.memory.begin_launch(figures, occupancy.l1_bytes, &sm_order[..sm_order.len().min(blocks.len() - 1)]);
        let mut machine = Self {
            program: program.clone(),
            launch: launch.clone(),
            occupancy,
            costs: Costs::new(figures),
            threads: (0..occupancy.warps_per_block).map(|number| Threads::of_warp(number, launch.block)).collect(),
            frame: Frame::new(code.registers.clone(), threads::row_bits(launch.block)),
            warps: vec![Warp::default(); warps],
            saved: vec![Value::default(); warps * code.saved.len()],
            overflow: vec![Overflow::default(); warps],
            arrays,
            calendar: Calendar::new(warps + blocks.len(), world.now),
            blocks,
            dispatcher: Link::default(),
            issue_slots: vec![Link::default(); sm_order.len()],
            warp_starters: vec![Link::default(); sm_order.len()],
            started_blocks: 0,
            end: world.now,
            work: 0,
            scouting: false,
            targets: Vec::new(),
            memos: vec![Memo::NONE; code.sites.len()],
            footprint: Footprint::new(),
            regions: BTreeMap::new(),
            code,
        };
        (0..machine.blocks.len() as u32 - 1).for_each(|place| machine.dispatch(place, world.now));
        Ok(machine)
    }

    /// What each access has done so far.
    pub fn entries(&self) -> impl Iterator<Item = (Key, Entry)> {
        self.targets.iter().map(|target| {
            let site = &self.code.sites[target.site];
            let key = Key { span: site.span, kind: site.kind, owner: target.request.owner };
            (key, Entry { tally: target.request.tally.clone(), sample: target.sample.clone() })
        })
    }

    /// The busy time of the block dispatcher, and of the busiest SM's issue slots.
    pub fn busy(&self) -> (Time, Time) {
        (self.dispatcher.busy(), self.issue_slots.iter().map(Link::busy).max().unwrap_or(0))
    }

    pub fn busy_sms(&self) -> usize {
        self.issue_slots.len().min(self.blocks.len() - 1)
    }
}
