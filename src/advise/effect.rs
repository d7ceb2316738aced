//! What a device makes of a job. Two jobs with the same effect give the same figures, so one run serves both.

use crate::collect::Collect;
use crate::compare::{Job, Pattern};
use crate::device::Policy;
use crate::hint::{Hint, HintKind};
use crate::passes::points_to::reaches;

#[derive(PartialEq)]
pub(super) struct Effect {
    /// The job without the hints that it lays on buffers.
    job: Job,
    /// For each access, and each buffer that it may reach under each launch's settings.
    policies: Vec<Policy>,
    /// A policy does not show that a hint is a what-if, or that it makes a window.
    other_hints: Vec<Hint>,
}

impl Effect {
    pub fn of(pattern: &Pattern) -> Self {
        let (Pattern { program, device, .. }, mut job) = (pattern, pattern.job.clone());
        job.options.hints = Default::default();
        let mut launches = pattern.launches().map(|launch| (launch.kernel, &launch.settings)).collect_vec();
        launches.dedup();
        let mut policies = vec![];
        for reach in reaches(program) {
            for &(_, settings) in launches.iter().filter(|(kernel, _)| *kernel == reach.kernel) {
                let policy = |&buffer: &usize| device.policy(reach.hinting(), &program.buffers[buffer].hints, settings);
                policies.extend(reach.buffers.iter().map(policy));
            }
        }
        let hints = program.buffers.iter().flat_map(|buffer| buffer.hints.iter().copied());
        let other_hints =
            hints.filter(|hint| !pattern.has(hint.kind) || hint.kind == HintKind::L2Persist).collect_vec();
        Self { job, policies, other_hints }
    }
}
