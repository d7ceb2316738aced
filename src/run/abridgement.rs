//! The whole chip and every block, with each block's loop cut short and an L2 that is smaller in proportion.
//!
//! In a matrix product and its like, the data that blocks share grows with the loop's trips. So this keeps who shares what,
//! and what fits L2, where a miniature cannot. Three short runs on a few SMs measure what the cut changes.

use super::calibration::Calibration;
use super::simulation::Setup;
use super::trust::LEAST_ERROR;
use crate::device::{Figures, Occupancy};
use crate::exec::{Coverage, Cut, Machine, Sampled, World};
use crate::ir::{Launch, Program};
use crate::memory::Memory;
use crate::report::ledger::Ledger;
use std::ops::Range;

/// A run with less work is over in about a third of a second.
const LEAST_WORK: f64 = 4e6;
/// How many times shorter a block gets: no less is worth it, and no more leaves L2 enough sets.
const RATIOS: Range<f64> = 4.0..160.0;
/// The most that a launch of up to so much work aims for. Beyond that, it grows with the root of the work.
const MODEST_RATIO: f64 = 11.0;
const MODEST_WORK: f64 = 2.5e7;
/// Fewer would do little more than fill a pipeline of copies.
const LEAST_TRIPS: u32 = 8;
const LEAST_WAVES: u64 = 2;
/// So many neighbours go on after their loops together, as their results share lines. At least so many such groups do.
const NEIGHBOURS: u64 = 4;
const LEAST_GROUPS: u64 = 2;
/// One block in so many runs without the caches, within this much work.
const BLOCKS_FOR_EACH_PROBE: f64 = 61.0;
const PROBED_WORK: f64 = 4e6;
/// How far the cut may shorten the first block more or less than the others, as a share.
const UNEVENNESS: f64 = 0.05;
const CALIBRATING_SMS: u32 = 4;
const CALIBRATING_WAVES: u64 = 3;

/// The runs, in their order.
#[derive(Clone, Copy, PartialEq)]
enum Take {
    /// A few waves of whole blocks on a few SMs.
    Whole,
    /// The same blocks cut short, which shows how often each access is made.
    Short,
    /// As many short waves as the chip has, which shows the time that a block's start and end take.
    Waves,
    Chip,
}

#[derive(Clone)]
pub struct Abridgement {
    take: Take,
    trips: u32,
    /// How many times more a whole block does.
    pub ratio: f64,
    /// Of the launch, on the whole chip.
    sms: u32,
    blocks_per_sm: u32,
    blocks: u64,
    calibration: Calibration,
    /// The DRAM traffic that blocks half as long came to, or 0.
    shorter_dram_sectors: f64,
}

pub enum Verdict {
    Next(Box<Abridgement>),
    /// With the sampling error, as a share.
    Trusted(f64),
    Doubtful,
}

impl Abridgement {
    /// For a program that is one long launch, or repeats it, in several waves of blocks that loop alike.
    pub fn plan(setup: &Setup) -> Option<Self> {
        Self::with_trips(setup, LEAST_TRIPS)
    }

    fn with_trips(setup: &Setup, least: u32) -> Option<Self> {
        let (launch, occupancy, sms) = (only_launch(&setup.program)?, setup.occupancies[0], setup.device.figures.sms);
        let (blocks, blocks_per_sm) = (launch.blocks(), occupancy.blocks_per_sm);
        if sms < 2 * CALIBRATING_SMS || blocks < LEAST_WAVES * u64::from(sms * blocks_per_sm) {
            return None;
        }
        let (trips, ratio) = choose_trips(setup, launch, occupancy, least)?;
        Some(Self {
            take: Take::Whole,
            trips,
            ratio,
            sms,
            blocks_per_sm,
            blocks,
            calibration: Calibration::new(ratio),
            shorter_dram_sectors: 0.0,
        })
    }

    fn waves(&self) -> u64 {
        self.blocks / u64::from(self.sms * self.blocks_per_sm)
    }

    /// The blocks that this run holds at once.
    fn wave(&self) -> u64 {
        u64::from(self.blocks_per_sm * if self.take == Take::Chip { self.sms } else { CALIBRATING_SMS })
    }

    pub fn cut(&self) -> Option<Cut> {
        // An odd number is out of step with most grids.
        let groups = self.ratio as u64 | 1;
        // What follows a loop is long beside a short block. Whole waves that do it stay in step, and so still share their data.
        let finishing = if self.waves() >= LEAST_GROUPS * groups { self.wave() } else { NEIGHBOURS };
        match self.take {
            Take::Whole => None,
            Take::Short => Some(Cut::of_all(self.trips)),
            Take::Waves | Take::Chip => Some(Cut { trips: self.trips, finishing, period: groups * finishing }),
        }
    }

    pub fn shrink(&self, figures: &mut Figures) {
        if self.take != Take::Chip {
            figures.sms = CALIBRATING_SMS;
        }
        if self.take != Take::Whole {
            for figure in [
                &mut figures.l2_usable,
                &mut figures.block_dispatch_ns,
                &mut figures.block_start_cycles,
                &mut figures.warp_start_cycles,
                &mut figures.instruction_fetch_cycles,
            ] {
                *figure /= self.ratio;
            }
        }
    }

    pub fn blocks(&self) -> Sampled {
        let of_waves = |waves: u64| Sampled { blocks: waves * self.wave(), stretches: CALIBRATING_WAVES };
        match self.take {
            Take::Whole | Take::Short => of_waves(self.waves().min(CALIBRATING_WAVES)),
            Take::Waves => of_waves(self.waves()),
            Take::Chip => Sampled { blocks: self.blocks, stretches: 1 },
        }
    }

    /// Makes a launch's accounts those of all its blocks, run whole on the whole chip.
    pub fn enlarge(&self, ledger: &mut Ledger, share_sampled: f64, program: &Program) {
        if self.take == Take::Chip {
            return self.calibration.enlarge(ledger, &program.buffers);
        }
        let factor = if self.take == Take::Whole { 1.0 } else { self.ratio } / share_sampled;
        ledger.scale_counts(factor);
        ledger.scale_times(factor * f64::from(CALIBRATING_SMS) / f64::from(self.sms));
    }

    /// Takes note of a launch that is over, from its accounts as they were counted.
    pub fn record(&mut self, counted: &Ledger, coverage: &[Coverage], machine: &Machine) {
        let calibration = &mut self.calibration;
        calibration.misses_an_access = machine.has_unreached_access();
        let run = match self.take {
            Take::Whole => &mut calibration.whole,
            Take::Short => &mut calibration.short,
            Take::Waves => &mut calibration.waves,
            Take::Chip => &mut calibration.chip,
        };
        run.add(counted, coverage);
    }

    /// What follows when a run is over, with these accounts.
    pub fn verdict(&self, setup: &Setup, total: &Ledger) -> Verdict {
        let take = match self.take {
            Take::Whole => Take::Short,
            Take::Short => Take::Waves,
            Take::Waves if self.calibration.is_faithful() => Take::Chip,
            Take::Chip if self.may_have_drifted(total) => return self.longer(setup, total),
            Take::Chip if let Some(error) = self.calibration.sampling_error(setup, total) => {
                return Verdict::Trusted(error);
            }
            _ => return Verdict::Doubtful,
        };
        let mut next = Box::new(Self { take, ..self.clone() });
        next.calibration.share_finishing = next.cut().map_or(1.0, |cut| cut.share_finishing(self.blocks));
        Verdict::Next(next)
    }

    /// Short blocks fall out of step sooner than whole ones, and then a wave fetches what it shares more than once.
    fn may_have_drifted(&self, total: &Ledger) -> bool {
        let has_settled = (self.shorter_dram_sectors / total.dram_sectors() - 1.0).abs() <= 2.0 * LEAST_ERROR;
        !has_settled && self.calibration.fetches_more_often_than(self.blocks.div_ceil(self.wave()))
    }

    /// Starts again with twice the trips.
    fn longer(&self, setup: &Setup, total: &Ledger) -> Verdict {
        let again = |longer: Self| Box::new(Self { shorter_dram_sectors: total.dram_sectors(), ..longer });
        Self::with_trips(setup, 2 * self.trips).map(again).map_or(Verdict::Doubtful, Verdict::Next)
    }

    /// About the share of the estimate's work that this run takes.
    pub fn weight(&self) -> f64 {
        if self.take == Take::Chip { 0.2 } else { 0.02 }
    }
}

/// After how many trips to cut, and how many times shorter that makes every block. Blocks run without the caches to tell.
fn choose_trips(setup: &Setup, launch: &Launch, occupancy: Occupancy, least: u32) -> Option<(u32, f64)> {
    let mut device = setup.device.clone();
    (device.figures.sms, device.figures.l2_usable) = (CALIBRATING_SMS, 1.0 / RATIOS.end);
    let memory = Memory::new(&device.figures);
    let mut world = World::new(setup.program.clone(), device, memory, setup.starts.clone());
    let mut mean_work = |trips: Option<u32>, count: u64| {
        world.cut = trips.map(Cut::of_all);
        Machine::probe(&mut world, launch, occupancy, count)
    };

    let blocks = launch.blocks() as f64;
    let whole = mean_work(None, 1).filter(|whole| whole * blocks >= LEAST_WORK)?;
    let wanted = MODEST_RATIO * (whole * blocks / MODEST_WORK).max(1.0).sqrt();
    let most = wanted.min(blocks / (LEAST_GROUPS * NEIGHBOURS) as f64).clamp(RATIOS.start, RATIOS.end);
    let mut trips = least;
    let ratio = loop {
        match whole / mean_work(Some(trips), 1)? {
            ratio if ratio > most => trips *= 2,
            ratio => break Some(ratio).filter(|&ratio| ratio >= RATIOS.start)?,
        }
    };
    let count = (blocks / BLOCKS_FOR_EACH_PROBE).min(PROBED_WORK / whole).max(2.0) as u64;
    let all_over = mean_work(None, count)? / mean_work(Some(trips), count)?;
    ((all_over / ratio - 1.0).abs() <= UNEVENNESS).then_some((trips, ratio))
}

/// A later launch must touch the same part of the data as the one before did.
fn only_launch(program: &Program) -> Option<&Launch> {
    let first = program.launches().next()?;
    let is_repeat = |launch: &Launch| {
        (launch.kernel, launch.grid, launch.block) == (first.kernel, first.grid, first.block)
            && launch.arguments == first.arguments
    };
    program.launches().all(is_repeat).then_some(first)
}
