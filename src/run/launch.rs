//! Drives one launch and keeps its accounts, so that it can be reported, or cut short, at any point.
//!
//! What is still to run is taken to go as the latter part of what has run. Leaving out the first
//! part keeps a cold cache's misses from being counted again.

use crate::device::Occupancy;
use crate::exec::{Fault, LOCAL_OWNER, Machine, World};
use crate::ir::{self, Program};
use crate::memory::link::{CYCLE, Time};
use crate::memory::tally::Count;
use crate::report::ledger::{Entry, Key, Ledger};
use crate::report::{self, Limit};

/// Shorter launches are over before their length is of any use.
const SCOUT_AT: u64 = 1 << 15;
/// The work that an estimate spends on a launch: this share of it, within these bounds.
const SAMPLE_SHARE: f64 = 0.055;
const SAMPLE_BOUNDS: (f64, f64) = (550_000.0, 5_000_000.0);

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
    /// The work from which on an estimate takes the launch to be typical.
    window_from: u64,
    complete: bool,
}

impl Launch {
    pub fn new(
        world: &mut World,
        launch: &ir::Launch,
        occupancy: Occupancy,
        sample: Option<usize>,
    ) -> Result<Self, Fault> {
        let blocks = launch.grid.iter().map(|&side| u64::from(side)).product();
        let first_wave = world.memory.placement.first_wave(occupancy.blocks_per_sm, blocks);
        Ok(Self {
            machine: Machine::new(world, launch, occupancy, &first_wave)?,
            kernel: launch.kernel,
            start: world.now,
            busy_before: world.memory.busy(),
            expected_work: None,
            checkpoints: Default::default(),
            next_checkpoint: SCOUT_AT,
            sample,
            stop_at: u64::MAX,
            window_from: 0,
            complete: false,
        })
    }

    /// Returns the work that it did.
    pub fn advance(&mut self, world: &mut World, budget: u64) -> Result<u64, Fault> {
        let before = self.machine.work();
        self.complete = self.machine.advance(world, (before + budget).min(self.next_checkpoint).min(self.stop_at))?;
        let work = self.machine.work();
        if work >= self.next_checkpoint && !self.is_over() {
            self.checkpoint(world)?;
        }
        if self.is_cut_short() && 2.0 * work as f64 <= self.longest_sample() && self.is_warming(world) {
            self.checkpoints[0] = (work, self.accounts(world));
            self.stop_at = if self.whole_work() > 3.0 * work as f64 { 2 * work } else { u64::MAX };
        }
        Ok(work - before)
    }

    fn checkpoint(&mut self, world: &mut World) -> Result<(), Fault> {
        let work = self.machine.work();
        if self.checkpoints[1].0 == 0 {
            self.expected_work = self.machine.scout(world)?;
            if self.sample.is_some() {
                self.plan_sample();
            }
        }
        let latest = (work, self.accounts(world));
        if self.stop_at == u64::MAX || work < self.window_from {
            self.checkpoints[0] = std::mem::replace(&mut self.checkpoints[1], latest);
            self.next_checkpoint = if self.stop_at == u64::MAX { 2 * work } else { (2 * work).min(self.window_from) };
        } else {
            self.checkpoints[0] = if self.window_from == 0 { Default::default() } else { latest };
            self.next_checkpoint = u64::MAX;
        }
        Ok(())
    }

    fn plan_sample(&mut self) {
        let (whole, least, most) = (self.whole_work(), SAMPLE_BOUNDS.0, self.longest_sample());
        let mut sample = (whole * SAMPLE_SHARE).max(least).min(most);
        self.window_from = sample as u64 / 2;
        // Blocks that run together go through their phases together, so part of a wave is not typical.
        let wave = whole * self.machine.share_resident();
        if wave > sample / 2.0 && wave <= most.min(whole / 3.0) {
            (sample, self.window_from) = (wave * (sample / wave).round().max(1.0), 0);
        }
        if whole > 3.0 * sample {
            self.stop_at = sample as u64;
        }
    }

    fn longest_sample(&self) -> f64 {
        (SAMPLE_BOUNDS.1 / self.sample.unwrap_or(1) as f64).max(4.0 * SCOUT_AT as f64)
    }

    /// A buffer that fits L2 was still coming in, and going on like that would read it from DRAM over and over.
    fn is_warming(&self, world: &World) -> bool {
        let (projected, figures) = (self.projected(world), &world.device.figures);
        let room = figures.l2_mib.bytes() as f64 / f64::from(figures.l2_partitions);
        world.starts.windows(2).enumerate().any(|(owner, ends)| {
            let bytes = (ends[1] - ends[0]) as f64;
            let read = |ledger: &Ledger| {
                let entries = ledger.entries.iter().filter(|(key, _)| usize::from(key.owner) == owner);
                entries.map(|(_, entry)| 32.0 * entry.tally[Count::DramReads] as f64).sum::<f64>()
            };
            bytes <= room && read(&self.checkpoints[0].1) < bytes && read(&projected) > 1.5 * bytes
        })
    }

    pub fn is_over(&self) -> bool {
        self.complete || self.is_cut_short()
    }

    pub fn is_cut_short(&self) -> bool {
        !self.complete && self.machine.work() >= self.stop_at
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

    /// The accounts of the whole launch.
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
        ledger.time_ns += world.device.figures.launch_ns;
        ledger.busy_ns.insert(Limit::LaunchOverhead, world.device.figures.launch_ns);
        ledger
    }

    /// A short sample sees dirty data pile up, but not yet leave. In the end L2 keeps only its share of it.
    fn project_write_backs(&self, ledger: &mut Ledger, earlier: &Ledger, factor: f64, world: &World) {
        let grown = |owner: usize| {
            let (now, before) = (ledger.dirty_sectors[owner], earlier.dirty_sectors.get(owner).copied().unwrap_or(0));
            let size = world.starts.get(owner + 1).map_or(0, |end| (end - world.starts[owner]) / 32);
            (now as f64 + now.saturating_sub(before) as f64 * factor).min(size.max(now) as f64)
        };
        let dirty: Vec<_> = (0..ledger.dirty_sectors.len()).map(grown).collect();
        let sum = |count: Count| ledger.entries.values().map(|entry| entry.tally[count] as f64).sum::<f64>();
        let (all, figures) = (dirty.iter().sum::<f64>(), &world.device.figures);
        // Half of the lines have a copy where there are two partitions.
        let allocated =
            (all + sum(Count::DramWrites) + sum(Count::DramReads)) * f64::from(1 + figures.l2_partitions) / 2.0;
        let share = ((all + sum(Count::DramWrites)) / allocated).min(figures.l2_dirty_ways / 16.0);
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
