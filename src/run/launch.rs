//! Drives one launch and keeps its accounts, so that it can be reported, or cut short, at any point.
//!
//! What is still to run is taken to go as the latter part of what has run. Leaving out the first
//! part keeps a cold cache's misses from being counted again.

use crate::device::Occupancy;
use crate::exec::{Fault, LOCAL_OWNER, Machine, World};
use crate::lang::program::{self, Program, hash};
use crate::memory::link::{CYCLE, Time};
use crate::memory::tally::Count;
use crate::report::ledger::{Entry, Key, Ledger};
use crate::report::{self, AccessKind, Limit};
use std::sync::Arc;

/// Shorter launches are over before their length is of any use.
const SCOUT_AT: u64 = 1 << 15;
/// The work that an estimate spends on a launch: this share of it, within these bounds.
const SAMPLE_SHARE: f64 = 0.05;
const SAMPLE_BOUNDS: (f64, f64) = (600_000.0, 6_000_000.0);

pub struct Launch {
    machine: Machine,
    kernel: usize,
    start: Time,
    /// The memory system's running totals when the launch began.
    busy_before: Vec<(Limit, Vec<Time>)>,
    expected_work: Option<f64>,
    /// The accounts at the last two checkpoints, which lie at doubling amounts of work.
    checkpoints: [(u64, Ledger); 2],
    next_checkpoint: u64,
    /// For an estimate: how many launches share the run's budget, and the work at which this one stops.
    sample: Option<usize>,
    stop_at: u64,
    complete: bool,
}

impl Launch {
    pub fn new(
        world: &mut World,
        source: &Arc<str>,
        program: &Arc<Program>,
        launch: &program::Launch,
        occupancy: Occupancy,
        placement: u32,
        sample: Option<usize>,
    ) -> Result<Self, Fault> {
        // Neighbouring blocks land on either side of the chip, with no pattern that software can use.
        let mut sm_order: Vec<_> = (0..world.device.figures.sms as usize).collect();
        for last in 1..sm_order.len() {
            sm_order.swap(last, hash(placement << 10 | last as u32) as usize % (last + 1));
        }
        (world.memory.l2.written_back, world.memory.l2.filled) = ([0; 256], [0; 256]);
        Ok(Self {
            machine: Machine::new(world, source, program, launch, occupancy, &sm_order)?,
            kernel: launch.kernel,
            start: world.now,
            busy_before: world.memory.busy(),
            expected_work: None,
            checkpoints: Default::default(),
            next_checkpoint: SCOUT_AT,
            sample,
            stop_at: u64::MAX,
            complete: false,
        })
    }

    /// Returns the work that it did.
    pub fn advance(&mut self, world: &mut World, budget: u64) -> Result<u64, Fault> {
        let before = self.machine.work;
        self.complete = self.machine.advance(world, (before + budget).min(self.next_checkpoint).min(self.stop_at))?;
        let work = self.machine.work;
        if work >= self.next_checkpoint && !self.is_over() {
            if self.checkpoints[1].0 == 0 {
                self.expected_work = self.machine.scout(world)?;
                self.plan_sample();
            }
            self.checkpoints.swap(0, 1);
            self.checkpoints[1] = (work, self.accounts(world));
            self.next_checkpoint =
                if 2 * work < self.stop_at / 2 { 2 * work } else { (self.stop_at / 2).max(work + 1) };
            if work >= self.stop_at / 2 {
                self.checkpoints[0] = self.checkpoints[1].clone();
                self.next_checkpoint = u64::MAX;
            }
        }
        Ok(work - before)
    }

    fn plan_sample(&mut self) {
        let Some(launches) = self.sample else { return };
        let (least, most) = SAMPLE_BOUNDS;
        let most = (most / launches as f64).max(4.0 * SCOUT_AT as f64);
        let sample = (self.whole_work() * SAMPLE_SHARE).max(least).min(most);
        if self.whole_work() > 3.0 * sample {
            self.stop_at = sample as u64;
        }
    }

    pub fn is_over(&self) -> bool {
        self.complete || self.is_cut_short()
    }

    pub fn is_cut_short(&self) -> bool {
        !self.complete && self.machine.work >= self.stop_at
    }

    fn whole_work(&self) -> f64 {
        let work = self.machine.work as f64;
        self.expected_work.unwrap_or(work / self.machine.share_started()).max(work)
    }

    pub fn progress(&self) -> f64 {
        self.machine.work as f64 / self.whole_work().max(1.0)
    }

    /// When the next launch can begin.
    pub fn end(&self, world: &World) -> Time {
        let figures = &world.device.figures;
        self.machine.end.max(self.machine.now()) + figures.nanoseconds(figures.launch_ns)
    }

    /// The accounts of the whole launch.
    pub fn projected(&self, world: &World) -> Ledger {
        let mut ledger = self.accounts(world);
        let (work, (earlier_work, earlier)) = (self.machine.work, &self.checkpoints[0]);
        if !self.complete && work > *earlier_work {
            ledger.extrapolate(earlier, (self.whole_work() - work as f64) / (work - earlier_work) as f64);
        }
        ledger.time_ns += world.device.figures.launch_ns;
        ledger.busy_ns.insert(Limit::LaunchOverhead, world.device.figures.launch_ns);
        ledger.dirty_sectors = world.memory.l2.contents(true).to_vec();
        ledger
    }

    /// What has happened so far.
    pub fn accounts(&self, world: &World) -> Ledger {
        let (figures, l2, machine) = (&world.device.figures, &world.memory.l2, &self.machine);
        let nanoseconds = |time: Time| time as f64 / CYCLE as f64 * 1000.0 / figures.clock_mhz;
        let mut ledger = Ledger {
            time_ns: nanoseconds(if self.complete { machine.end } else { machine.now() }.saturating_sub(self.start)),
            background_fabric_sectors: (figures.l2_partitions - 1.0)
                * figures.fabric_sectors_per_sm.round()
                * machine.busy_sms() as f64,
            shared_config_bytes: machine.occupancy.shared_config_bytes,
            has_l1: figures.l1_kib > 0.0,
            ..Ledger::default()
        };
        machine.entries().for_each(|(key, entry)| ledger.enter(key, &entry));
        for owner in
            (0..=u8::MAX).filter(|&owner| l2.written_back[usize::from(owner)] + l2.filled[usize::from(owner)] > 0)
        {
            let mut entry = Entry::default();
            entry.tally[Count::DramWrites] = l2.written_back[usize::from(owner)];
            entry.tally[Count::DramReads] = l2.filled[usize::from(owner)];
            ledger.enter(Key { start: 0, end: 0, kind: AccessKind::Store, owner }, &entry);
        }
        if let Some(tally) = &world.memory.spilled {
            let key = Key { start: 0, end: 0, kind: AccessKind::Store, owner: LOCAL_OWNER };
            ledger.enter(key, &Entry { tally: (**tally).clone(), sample: None });
        }
        let (dispatch, issue) = machine.busy();
        let links = world.memory.busy().into_iter().zip(&self.busy_before).map(|((limit, now), (_, before))| {
            (limit, now.iter().zip(before).map(|(now, before)| now - before).max().unwrap_or(0))
        });
        for (limit, busy) in links.chain([(Limit::BlockLaunch, dispatch), (Limit::Issue, issue)]) {
            let busiest = ledger.busy_ns.entry(limit).or_default();
            *busiest = busiest.max(nanoseconds(busy));
        }
        ledger
    }

    pub fn report(&self, ledger: &Ledger, program: &Program) -> report::Launch {
        report::Launch {
            kernel: program.kernels[self.kernel].name.clone(),
            blocks_per_sm: self.machine.occupancy.blocks_per_sm,
            l1_bytes: self.machine.occupancy.l1_bytes,
            summary: ledger.summary(&program.buffers),
        }
    }
}
