//! What a launch needs of each buffer, and the lines that declare them.

use super::probe::{Holds, Kind, Touch, Trace, Trial, origin_of, product};
use super::size::{Size, enlarge};
use super::{Element, Parameter, Plan, Scalar, has_any};
use crate::collect::Collect;

/// The entries in each row of a sparse matrix.
const ROW_ENTRIES: i64 = 8;
/// Every thread of a block is tried if that takes no more steps than this.
const BLOCK_STEPS: u64 = 100_000;
/// A row that is reused, such as a bias, is likely to end with one of this many first blocks.
const FIRST_BLOCKS: u32 = 64;
/// The most that one thread moves at once.
const VECTOR_BYTES: i64 = 16;
/// The least length of a buffer whose indices cannot be told.
const SOME_LENGTH: i64 = 1 << 22;

#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// The bytes before the pointer and after it.
    before: i64,
    after: i64,
    scalar_bytes: u8,
    is_loaded: bool,
    is_atomic: bool,
    is_unknown: bool,
}

/// What a launch's first and last blocks do.
#[derive(Default)]
pub struct Survey {
    /// For each parameter.
    reaches: Vec<Reach>,
    steering: u64,
    pub dynamic_shared_bytes: i64,
    /// About one for each access in the whole launch.
    pub work: u64,
    pub faults: bool,
    pub unfinished: bool,
}

impl Survey {
    pub fn bytes(&self) -> i64 {
        self.reaches.iter().fold(0, |all, reach| all.saturating_add(reach.before).saturating_add(reach.after))
    }

    /// A buffer that ends partway through a trip of the block's threads may go on under those that were not tried.
    fn pad_ragged_ends(&mut self, threads: i64) {
        let longest_trip = threads * VECTOR_BYTES;
        for reach in self.reaches.iter_mut().filter(|reach| reach.after > longest_trip) {
            let shortest_trip = threads * i64::from(reach.scalar_bytes.max(1));
            if reach.after % shortest_trip != 0 {
                reach.after = reach.after.saturating_add(longest_trip);
            }
        }
    }

    fn add(&mut self, trace: &Trace) {
        self.steering |= trace.steering;
        self.dynamic_shared_bytes = self.dynamic_shared_bytes.max(trace.dynamic_shared_bytes);
        self.faults |= trace.faults;
        self.unfinished |= trace.unfinished;
        for touch in &trace.touches {
            let reach = &mut self.reaches[touch.parameter];
            reach.scalar_bytes = reach.scalar_bytes.max(touch.scalar_bytes);
            reach.is_loaded |= touch.kind == Kind::Load;
            reach.is_atomic |= touch.kind == Kind::Atomic;
            reach.is_unknown |= touch.is_unknown;
            reach.before = reach.before.max(if touch.is_unknown { 0 } else { -touch.offset });
            reach.after = reach.after.max(touch.offset.saturating_add(touch.bytes));
        }
    }
}

/// A buffer's line, and the argument that passes it.
pub struct Declared {
    pub line: String,
    pub argument: String,
}

impl Plan<'_> {
    pub(super) fn survey(&self, values: &[i64]) -> Survey {
        let trial = self.trial(values, false);
        let mut survey = Survey { reaches: vec![Reach::default(); trial.arguments.len()], ..Survey::default() };
        let (some, all) = (trial.some_threads(), trial.all_threads());
        let middle = trial.trace(trial.grid.map(|blocks| blocks / 2), &some);
        let threads =
            trial.grid.iter().fold(all.len() as u64, |threads, &blocks| threads.saturating_mul(blocks.into()));
        survey.work = threads.saturating_mul(middle.touches.len() as u64 + middle.steps / 8 + 1) / some.len() as u64;
        survey.work = survey.work.saturating_add((threads / all.len() as u64).saturating_mul(middle.copied_bytes / 16));
        survey.add(&middle);
        let is_quick = middle.steps * all.len() as u64 <= BLOCK_STEPS * some.len() as u64;
        let [across, down, deep] = trial.block;
        let many = product([sampled(across), vec![0, down - 1], vec![0, deep - 1]]);
        // Rounding up may leave the very last block idle, and so may a grid that is larger than the work.
        let corners = product(trial.grid.map(|blocks| vec![0, blocks.saturating_sub(2), blocks - 1]));
        let corners = corners
            .into_iter()
            .chain(last_busy_block(&trial))
            .map(|block| (block, if is_quick { &all } else { &many }));
        let last_thread = vec![[across - 1, down - 1, deep - 1]];
        let first_blocks = 0..if is_quick { trial.grid[0].min(FIRST_BLOCKS) } else { 0 };
        let along = first_blocks.chain(sampled(trial.grid[0])).map(|x| ([x, 0, 0], &last_thread));
        for (block, threads) in corners.chain(along) {
            if !survey.unfinished {
                survey.add(&trial.trace(block, threads));
            }
        }
        // A compiler's layouts are swizzled, so the last byte may belong to a thread that was not tried.
        if self.request.kernel.optimised {
            survey.dynamic_shared_bytes = survey.dynamic_shared_bytes.saturating_add(1023) / 1024 * 1024;
            if !is_quick {
                survey.pad_ragged_ends(all.len().next_power_of_two() as i64);
            }
        }
        survey
    }

    /// Finds the buffers of row offsets, and an array that loaded indices must stay inside.
    pub(super) fn study_contents(&mut self, values: &[i64]) {
        // A loop over one buffer's rows may hide another's.
        (0..2).for_each(|_| self.find_offsets(values));
        if let Some(limit) = self.trial(values, true).trace([0; 3], &[[0; 3]]).data_limit {
            self.range = Size::constant(limit);
        }
    }

    fn find_offsets(&mut self, values: &[i64]) {
        let trace = self.trial(values, true).trace([0; 3], &[[0; 3]]);
        for (number, parameter) in self.request.parameters.iter().enumerate() {
            let Parameter::Pointer { name, .. } = parameter else { continue };
            let touches = trace.touches.iter().filter(|touch| touch.parameter == number).collect_vec();
            let mut others = touches.iter().filter(|touch| touch.offset != touches[0].offset);
            let reads_a_pair = others.next().is_some_and(|second| {
                (second.offset - touches[0].offset).abs() == second.bytes && others.all(|it| it.offset == second.offset)
            });
            let is_named_so = has_any(name, &["row_ptr", "rowptr", "indptr", "offset", "start", "cu_seq"]);
            self.holds_offsets[number] |= trace.steering & origin_of(number) != 0 && (reads_a_pair || is_named_so);
        }
    }

    /// Blocks that wait for flags need them set up first, by a launch that is not made here. So each flag starts as a
    /// block leaves it.
    pub(super) fn study_flags(&mut self, values: &[i64]) {
        let trial = Trial { grid: [2; 3], ..self.trial(values, true) };
        let trace = trial.trace([1, 0, 0], &trial.some_threads());
        for (parameter, flag) in trace.published {
            self.done_flags[parameter] = Some(flag).filter(|_| trace.polled & origin_of(parameter) != 0);
        }
    }

    pub(super) fn holds(&self, parameter: usize, values: &[i64]) -> Holds {
        match self.element(parameter).map(|element| element.scalar) {
            Some(Scalar::Other) => Holds::Unknown,
            _ if let Some(flag) = self.done_flags[parameter] => Holds::Always(flag),
            _ if self.holds_offsets[parameter] => Holds::Multiples(ROW_ENTRIES),
            _ => Holds::Always(self.range_of(parameter, values).at(values) - 1),
        }
    }

    /// The integers in a buffer lie below this.
    fn range_of(&self, parameter: usize, values: &[i64]) -> Size {
        match self.element(parameter).map(|element| element.scalar) {
            Some(Scalar::Integer { below }) if below <= 256 || below < self.range.at(values) => Size::constant(below),
            _ => self.range.clone(),
        }
    }

    fn element(&self, parameter: usize) -> Option<&Element> {
        match &self.request.parameters[parameter] {
            Parameter::Pointer { element, .. } => element.as_ref(),
            _ => None,
        }
    }

    pub(super) fn element_bytes(&self, touch: &Touch) -> i64 {
        self.element(touch.parameter).map_or(touch.scalar_bytes.into(), |element| element.bytes).max(1)
    }

    /// The pointers' buffers, by parameter, and the bytes of dynamic shared memory.
    pub(super) fn declare_buffers(&mut self, values: &[i64]) -> (Vec<Option<Declared>>, Size) {
        let base = self.survey(values);
        let doubled = (0..values.len()).map(|constant| self.survey(&enlarge(values, constant, 2))).collect_vec();
        let fit = |count: &dyn Fn(&Survey) -> i64| {
            Size::fit(values, count(&base), 2, |constant| {
                Some(&doubled[constant]).filter(|it| !it.unfinished).map(|it| count(it).max(count(&base)))
            })
        };
        let elements = (0..base.reaches.len()).map(|number| self.declared_element(number, &base)).collect_vec();
        let in_elements = |number: usize, bytes: i64| (bytes as u64).div_ceil(elements[number].bytes as u64) as i64;
        let lengths = (0..elements.len())
            .map(|number| fit(&|survey| in_elements(number, survey.reaches[number].after)))
            .collect_vec();
        let longest =
            lengths.iter().max_by_key(|length| length.at(values)).filter(|length| length.at(values) >= SOME_LENGTH);
        let longest = longest.cloned().unwrap_or(Size::constant(SOME_LENGTH));
        let grows = |constant: usize| doubled[constant].bytes() != base.bytes() || doubled[constant].work != base.work;
        self.may_not_cover |=
            base.unfinished || (0..values.len()).any(|constant| self.is_size(constant) && !grows(constant));

        let declare = |(number, parameter): (usize, &Parameter)| {
            let Parameter::Pointer { name, element: own } = parameter else { return None };
            let (reach, element) = (base.reaches[number], &elements[number]);
            let is_known = reach.after > 0 && !reach.is_unknown && !base.unfinished;
            let mut length = self.spell(if is_known { &lengths[number] } else { &longest });
            let mut argument = name.clone();
            if reach.before > 0 {
                // A halo before the start, in steps that keep the pointer aligned.
                let before =
                    self.spell(&fit(&|survey| (in_elements(number, survey.reaches[number].before) + 31) / 32 * 32));
                (length, argument) = (format!("{length} + {before}"), format!("{name} + {before}"));
            }
            if let Some(own) = own.as_ref().filter(|own| own.name != element.name) {
                argument =
                    format!("({}*){}", own.name, if reach.before > 0 { format!("({argument})") } else { argument });
            }
            let line =
                format!("buffer {} {name}[{length}]{};", element.name, self.formula(number, element, reach, values));
            Some(Declared { line, argument })
        };
        let declared = self.request.parameters.iter().enumerate().map(declare).collect_vec();
        (declared, fit(&|survey| survey.dynamic_shared_bytes))
    }

    /// The parameter's own, unless it has none, or is a record whose integers need a formula.
    fn declared_element(&self, parameter: usize, survey: &Survey) -> Element {
        let reach = survey.reaches[parameter];
        let steers = survey.steering & origin_of(parameter) != 0 || self.done_flags[parameter].is_some();
        let (name, bytes, below) = match (self.element(parameter), reach.scalar_bytes) {
            (Some(own), _) if own.scalar != Scalar::Record || !steers => return own.clone(),
            (None, 1) => ("unsigned char", 1, 256),
            (None, 2) if steers => ("short", 2, 1 << 15),
            (None, 8) if steers => ("long long", 8, i64::MAX),
            _ if steers => ("int", 4, i64::MAX),
            (_, 2) => ("half", 2, 0),
            _ => ("float", 4, 0),
        };
        Element { name: name.into(), bytes, scalar: if below > 0 { Scalar::Integer { below } } else { Scalar::Other } }
    }

    fn formula(&self, parameter: usize, element: &Element, reach: Reach, values: &[i64]) -> String {
        match element.scalar {
            Scalar::Integer { .. } if let Some(flag) = self.done_flags[parameter] => format!(" = {flag}"),
            Scalar::Integer { .. } if reach.is_atomic => " = 0".into(),
            Scalar::Integer { .. } if self.holds_offsets[parameter] => format!(" = i * {ROW_ENTRIES}"),
            Scalar::Integer { .. } if reach.is_loaded || reach.after == 0 => {
                format!(" = hash(i) % {}", self.spell(&self.range_of(parameter, values)))
            }
            _ => String::new(),
        }
    }
}

/// Where the work ends along the first axis, if the grid goes on well past that.
fn last_busy_block(trial: &Trial) -> Option<[u32; 3]> {
    let touches = |x| trial.trace([x, 0, 0], &[[0; 3]]).touches.len();
    let (mut busy, mut idle) = (0, trial.grid[0].checked_sub(2)?);
    if touches(idle) > 0 {
        return None;
    }
    while idle - busy > 1 {
        let middle = busy.midpoint(idle);
        *(if touches(middle) > 0 { &mut busy } else { &mut idle }) = middle;
    }
    Some([busy, 0, 0])
}

/// The indices below `count` at which a size that is a power of two would end, and the last.
fn sampled(count: u32) -> Vec<u32> {
    (0..31).map(|power| (1 << power) - 1).take_while(|&index| index < count).chain([count - 1]).collect_vec()
}
