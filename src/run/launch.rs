//! Drives one launch and keeps its accounts, so that it can be reported at any point.

use crate::device::Occupancy;
use crate::exec::{Fault, LOCAL_OWNER, Machine, Sampled, Watchdog, World};
use crate::ir::{self, Program};
use crate::memory::link::{CYCLE, Time};
use crate::memory::tally::Count;
use crate::report::ledger::{Entry, Key, Ledger};
use crate::report::{self, Limit};

/// Shorter launches are over before their length is of any use.
const SCOUT_AT: u64 = 1 << 15;
/// So much work fills the caches. As much again shows the launch's pace.
const WARM_AT: u64 = 1 << 20;

pub struct Launch {
    pub machine: Machine,
    kernel: usize,
    start: Time,
    /// The memory system's running totals when the launch began.
    busy_before: Vec<(Limit, Vec<Time>)>,
    expected_work: Option<f64>,
    /// The work and the time at which it passed `WARM_AT`.
    warm: Option<(u64, Time)>,
    watchdog: Watchdog,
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
            warm: None,
            watchdog: Watchdog::default(),
            complete: false,
        })
    }

    /// Returns the work that it did.
    pub fn advance(&mut self, world: &mut World, budget: u64) -> Result<u64, Fault> {
        let before = self.machine.work();
        let next_stop = if before < SCOUT_AT { SCOUT_AT } else { self.watchdog.due() };
        self.complete = self.machine.advance(world, (before + budget).min(next_stop))?;
        let work = self.machine.work();
        if work >= next_stop && !self.complete {
            if before < SCOUT_AT {
                self.expected_work = self.machine.scout(world)?;
            }
            self.warm = self.warm.or((work >= WARM_AT).then_some((work, self.machine.now())));
            self.watchdog.look(&mut self.machine, world)?;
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

    /// How much longer it will take at its pace since the caches filled, once that and its length are known.
    pub fn remaining_ns(&self, world: &World) -> Option<f64> {
        let (work, (warm_work, warm_time)) = (self.machine.work(), self.warm?);
        let left = self.expected_work? - work as f64;
        let pace = || nanoseconds(world, self.machine.now() - warm_time) / (work - warm_work) as f64;
        (work >= 2 * warm_work && left >= 0.0).then(|| left * pace())
    }

    /// What has happened so far.
    pub fn accounts(&self, world: &World) -> Ledger {
        let (figures, observer, machine) = (&world.device.figures, world.memory.observer(), &self.machine);
        let nanoseconds = |time: Time| nanoseconds(world, time);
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

fn nanoseconds(world: &World, time: Time) -> f64 {
    time as f64 / CYCLE as f64 * 1000.0 / world.device.figures.clock_mhz
}
