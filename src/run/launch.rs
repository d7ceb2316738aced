//! Drives one launch and keeps its accounts, so that it can be reported at any point.
//!
//! What is still to run is taken to go as the latter part of what has run. Leaving out the first
//! part keeps a cold cache's misses from being counted again.

use crate::collect::Collect;
use crate::device::Occupancy;
use crate::exec::{Fault, LOCAL_OWNER, Machine, Sampled, World};
use crate::ir::{self, Program};
use crate::memory::link::{CYCLE, Time};
use crate::memory::tally::Count;
use crate::report::ledger::{Entry, Key, Ledger};
use crate::report::{self, Limit};

/// Shorter launches are over before their length is of any use.
const SCOUT_AT: u64 = 1 << 15;

pub struct Launch {
    pub machine: Machine,
    kernel: usize,
    start: Time,
    /// The memory system's running totals when the launch began.
    busy_before: Vec<(Limit, Vec<Time>)>,
    expected_work: Option<f64>,
    /// The accounts at the last two checkpoints, which lie at doubling amounts of work.
    checkpoints: [(u64, Ledger); 2],
    next_checkpoint: u64,
    complete: bool,
}

impl Launch {
    pub fn new(
        world: &mut World,
        launch: &ir::Launch,
        occupancy: Occupancy,
        sampled: Option<Sampled>,
    ) -> Result<Self, Fault> {
        Ok(Self {
            machine: Machine::new(world, launch, occupancy, sampled)?,
            kernel: launch.kernel,
            start: world.now,
            busy_before: world.memory.busy(),
            expected_work: None,
            checkpoints: Default::default(),
            next_checkpoint: SCOUT_AT,
            complete: false,
        })
    }

    /// Returns the work that it did.
    pub fn advance(&mut self, world: &mut World, budget: u64) -> Result<u64, Fault> {
        let before = self.machine.work();
        self.complete = self.machine.advance(world, (before + budget).min(self.next_checkpoint))?;
        let work = self.machine.work();
        if work >= self.next_checkpoint && !self.complete {
            if self.checkpoints[1].0 == 0 {
                self.expected_work = self.machine.scout(world)?;
            }
            let latest = (work, self.accounts(world));
            self.checkpoints[0] = std::mem::replace(&mut self.checkpoints[1], latest);
            self.next_checkpoint = 2 * work;
        }
        Ok(work - before)
    }

    pub fn is_over(&self) -> bool {
        self.complete
    }

    fn whole_work(&self) -> f64 {
        let work = self.machine.work() as f64;
        self.expected_work.unwrap_or(work / self.machine.share_started()).max(work)
    }

    pub fn progress(&self) -> f64 {
        self.machine.work() as f64 / self.whole_work().max(1.0)
    }

    /// When the next launch can begin.
    pub fn end(&self, world: &World) -> Time {
        let figures = &world.device.figures;
        self.machine.end().max(self.machine.now()) + figures.nanoseconds(figures.launch_ns)
    }

    /// The accounts of the whole launch, less its overhead.
    pub fn projected(&self, world: &World) -> Ledger {
        let mut ledger = self.accounts(world);
        let (work, (earlier_work, earlier)) = (self.machine.work(), &self.checkpoints[0]);
        if !self.complete && work > *earlier_work {
            let factor = (self.whole_work() - work as f64) / (work - earlier_work) as f64;
            ledger.extrapolate(earlier, factor);
            // Requests run ahead of the clock while the queues fill.
            ledger.time_ns = ledger.busy_ns.values().copied().fold(ledger.time_ns, f64::max);
            self.project_write_backs(&mut ledger, earlier, factor, world);
        }
        ledger
    }

    /// The start of a launch sees dirty data pile up, but not yet leave. In the end L2 keeps only its share of it.
    fn project_write_backs(&self, ledger: &mut Ledger, earlier: &Ledger, factor: f64, world: &World) {
        let grown = |owner: usize| {
            let (now, before) = (ledger.dirty_sectors[owner], earlier.dirty_sectors.get(owner).copied().unwrap_or(0));
            let size = world.starts.get(owner + 1).map_or(0, |end| (end - world.starts[owner]) / 32);
            (now as f64 + now.saturating_sub(before) as f64 * factor).min(size.max(now) as f64)
        };
        let dirty = (0..ledger.dirty_sectors.len()).map(grown).collect_vec();
        let (reads, writes) = (ledger.sum(Count::DramReads), ledger.sum(Count::DramWrites));
        let (all, figures) = (dirty.iter().sum::<f64>(), &world.device.figures);
        // Half of the lines have a copy where there are two partitions.
        let allocated = (all + writes + reads) * f64::from(1 + figures.l2_partitions) / 2.0;
        let share = ((all + writes) / allocated).min(figures.l2_dirty_ways / 16.0);
        let held = ledger.dirty_sectors.iter().sum::<u64>() as f64;
        let kept = ((figures.l2_mib.bytes() as f64 / 32.0 * share).max(held) / all).min(1.0);
        for (owner, sectors) in dirty.into_iter().enumerate().filter(|(_, sectors)| *sectors > 0.0) {
            ledger.dirty_sectors[owner] = (sectors * kept) as u64;
            ledger.entries.entry(Key::unprompted(owner as u8)).or_default().tally[Count::DramWrites] +=
                (sectors * (1.0 - kept)) as u64;
        }
    }

    /// What has happened so far.
    pub fn accounts(&self, world: &World) -> Ledger {
        let (figures, observer, machine) = (&world.device.figures, world.memory.observer(), &self.machine);
        let nanoseconds = |time: Time| time as f64 / CYCLE as f64 * 1000.0 / figures.clock_mhz;
        let mut ledger = Ledger {
            time_ns: nanoseconds(if self.complete { machine.end() } else { machine.now() }.saturating_sub(self.start)),
            background_fabric_sectors: f64::from(figures.l2_partitions - 1)
                * figures.fabric_sectors_per_sm.round()
                * machine.busy_sms().len() as f64,
            shared_config_bytes: machine.plan.occupancy.shared_config_bytes,
            has_l1: figures.l1_kib.bytes() > 0,
            dirty_sectors: world.memory.l2().contents(true).to_vec(),
            ..Ledger::default()
        };
        machine.entries().for_each(|(key, entry)| ledger.enter(key, &entry));
        for owner in (0..=u8::MAX)
            .filter(|&owner| observer.written_back[usize::from(owner)] + observer.filled[usize::from(owner)] > 0)
        {
            let mut entry = Entry::default();
            entry.tally[Count::DramWrites] = observer.written_back[usize::from(owner)];
            entry.tally[Count::DramReads] = observer.filled[usize::from(owner)];
            ledger.enter(Key::unprompted(owner), &entry);
        }
        if let Some(spilled) = &observer.spilled {
            ledger.enter(Key::unprompted(LOCAL_OWNER), &Entry { tally: spilled.tally.clone(), sample: None });
        }
        let links = world.memory.busy().into_iter().zip(&self.busy_before).map(|((limit, now), (_, before))| {
            (limit, now.iter().zip(before).map(|(now, before)| now - before).max().unwrap_or(0))
        });
        for (limit, busy) in links.chain(machine.busy()) {
            let busiest = ledger.busy_ns.entry(limit).or_default();
            *busiest = busiest.max(nanoseconds(busy));
        }
        ledger
    }

    pub fn report(&self, ledger: &Ledger, program: &Program) -> report::Launch {
        report::Launch {
            kernel: program.kernels[self.kernel].name.clone(),
            blocks_per_sm: self.machine.plan.occupancy.blocks_per_sm,
            l1_bytes: self.machine.plan.occupancy.l1_bytes,
            summary: ledger.summary(&program.buffers),
        }
    }
}
