//! The wording of errors that show only while a kernel runs.

use super::code::Cause;
use super::frame::Mask;
use super::stuck::MOST_TRIPS;
use super::warp::Warp;
use super::{Fault, Machine};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::Dialect;
use crate::report::AccessKind;

fn fault(span: Span, message: String, help: impl Into<String>) -> Fault {
    Box::new(Diagnostic::error(span, message).with_help(help))
}

impl Machine {
    /// Names the first of `lanes`.
    pub(super) fn thread(&self, warp: &Warp, lanes: Mask) -> String {
        let point = |[x, y, z]: [i64; 3], shape: [u32; 3]| match shape {
            [_, 1, 1] => x.to_string(),
            [_, _, 1] => format!("({x}, {y})"),
            _ => format!("({x}, {y}, {z})"),
        };
        let block = point(self.blocks[warp.block as usize].index.map(i64::from), self.launch.grid);
        if self.program.kernels[self.launch.kernel].dialect == Dialect::Ascend {
            return format!("core {block}");
        }
        let index = self.threads[warp.number as usize]
            .index
            .each_ref()
            .map(|axis| axis.1[lanes.trailing_zeros() as usize % 32]);
        format!("thread {} of block {block}", point(index, self.launch.block))
    }

    pub(super) fn division_by_zero(&self, warp: &Warp, span: Span, lanes: Mask) -> Fault {
        Box::new(Diagnostic::error(span, format!("division by zero in {}", self.thread(warp, lanes))))
    }

    pub(super) fn endless_loop(&self, warp: &Warp) -> Fault {
        let message = format!("this loop seems endless: {} does not leave it", self.thread(warp, warp.active));
        fault(
            self.code.spans[warp.pc as usize - 1],
            message,
            format!("check its condition and its step; a thread may make at most {MOST_TRIPS} trips"),
        )
    }

    pub(super) fn missed_barrier(&self, waiting: &Warp) -> Fault {
        let message =
            format!("some warps never reach this barrier, where {} waits", self.thread(waiting, waiting.active));
        let help =
            "every warp of a block must reach each `__syncthreads()`: move it out of the branch, or above the `return`";
        fault(self.code.spans[waiting.pc as usize - 1], message, help)
    }

    pub(super) fn out_of_range(
        &self,
        warp: &Warp,
        span: Span,
        lane: usize,
        name: &str,
        index: i64,
        length: u64,
    ) -> Fault {
        let message = format!(
            "index {index} is outside `{name}`, which has {length} elements, in {}",
            self.thread(warp, 1 << lane)
        );
        fault(span, message, format!("guard the access, as in `if (i < n)`, or make `{name}` larger"))
    }

    pub(super) fn wild_pointer(&self, warp: &Warp, span: Span, lane: usize) -> Fault {
        let message = format!("this access is outside every buffer in {}", self.thread(warp, 1 << lane));
        fault(span, message, "the pointer is null or unset, or the index is far too large")
    }

    pub(super) fn misaligned(&self, warp: &Warp, span: Span, lane: usize, offset: i64, bytes: u8) -> Fault {
        let message =
            format!("misaligned address: a {bytes}-byte access at byte {offset}, in {}", self.thread(warp, 1 << lane));
        fault(span, message, format!("a GPU faults unless the address is a multiple of {bytes}"))
    }

    pub(super) fn unknown_address(&self, span: Span, cause: u16) -> Fault {
        let (value, help) = self.describe(cause);
        fault(span, format!("this address needs {value}"), help)
    }

    pub(super) fn unknown_branch(&self, span: Span, cause: u16) -> Fault {
        let (value, help) = self.describe(cause);
        let help = format!("{help}; or write a condition with the same odds, such as `hash(i) % 100 < 50`");
        fault(span, format!("this branch decides on a memory access or a barrier, and needs {value}"), help)
    }

    /// What a value is, and what to write in its place.
    fn describe(&self, cause: u16) -> (String, String) {
        let (span, cause) = self.code.causes[cause as usize];
        let line = self.program.sources.describe(span);
        let stand_in = "compute it from integers, such as the thread's index or `hash(i) % N`".to_owned();
        let site = match cause {
            Cause::FloatingPoint => {
                return (format!("a floating-point value from {line}, which is not computed"), stand_in);
            }
            Cause::Argument => {
                return (format!("a floating-point argument from {line}, which is not computed"), stand_in);
            }
            Cause::Site(site) => site,
        };
        let reached = self.targets.iter().find(|target| target.site == site);
        let buffer = reached.and_then(|target| self.program.buffers.get(usize::from(target.request.owner)));
        match (&self.code.sites[site], buffer) {
            (site, _) if site.kind == AccessKind::Atomic => {
                (format!("what the atomic on {line} returns, which is not computed"), stand_in)
            }
            (site, Some(buffer)) if site.fields.iter().all(|field| field.int.is_none()) => {
                (format!("a floating-point value from `{}` ({line}), which is not computed", buffer.name), stand_in)
            }
            (_, Some(buffer)) if !matches!(buffer.contents, crate::ir::Contents::Formula(_)) => (
                format!("the contents of `{}` ({line}), which has no formula", buffer.name),
                format!("give them on its buffer line, as in `buffer int {}[N] = hash(i) % N;`", buffer.name),
            ),
            (_, Some(buffer)) => (
                format!("the contents of `{}` ({line}), which are lost once it is stored to", buffer.name),
                "store to another buffer, and read from one that only its formula fills".into(),
            ),
            (site, None) => {
                let name = site.array.map_or("", |array| &self.program.kernels[self.launch.kernel].arrays[array].name);
                (
                    format!("an element of `{name}` ({line}) that holds no computed integer"),
                    format!("store integers in `{name}` first, or {stand_in}"),
                )
            }
        }
    }
}
