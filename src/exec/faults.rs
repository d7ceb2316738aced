//! Errors that show only while a kernel runs, and their wording.

use super::code::{Cause, Op, Pc, SiteId, Step};
use super::stall::{MOST_CHANGES, MOST_WORK};
use super::stuck::MOST_TRIPS;
use super::threads::thread_index;
use super::values::{CauseId, Store, Value};
use super::warp::Warp;
use super::{Machine, Plan};
use crate::diagnostic::Diagnostic;
use crate::ir::{Contents, Dialect};

/// Boxed, so that the result of a step that succeeds stays small.
pub type Fault = Box<Diagnostic>;
pub type Outcome<T> = Result<T, Box<Trouble>>;

/// What went wrong at a warp's last step.
pub enum Trouble {
    UnknownAddress(Value),
    UnknownBranch(Value),
    WildPointer {
        lane: usize,
    },
    OutsideBuffer {
        lane: usize,
        buffer: usize,
        offset: i64,
    },
    OutsideArray {
        lane: usize,
        site: SiteId,
        offset: i64,
    },
    Misaligned {
        lane: usize,
        offset: i64,
        bytes: u8,
    },
    EndlessLoop,
    EndlessWait,
    /// No warp ends, and the buffers that steer either stay as they are or never settle.
    Stalled {
        loop_end: Pc,
        is_quiet: bool,
    },
    Deadlock,
    Trap,
    StoreFull,
    /// What takes how many bytes, and how many there are.
    Overflow {
        what: &'static str,
        bytes: u64,
        room: u64,
    },
}

impl<T> From<Trouble> for Outcome<T> {
    #[cold]
    fn from(trouble: Trouble) -> Self {
        Err(Box::new(trouble))
    }
}

pub fn too_many_values(plan: &Plan) -> Fault {
    let message =
        format!("each thread keeps up to {} values that steer its accesses, too many to follow", plan.code.saved);
    Diagnostic::error(plan.launch.span, message)
        .with_help("a GPU has 255 registers a thread; compute each where it is used")
        .into()
}

impl Machine {
    #[cold]
    pub(super) fn fault(&self, trouble: &Trouble, warp: u32) -> Fault {
        let (warp, Plan { program, code, .. }) = (&self.scheduler.warps[warp as usize], &*self.plan);
        let thread = |lane: usize| self.thread(warp, lane);
        let first = thread(warp.active.trailing_zeros() as usize);
        let does_not_leave = || format!("this loop seems endless: {first} does not leave it");
        let outside = |lane, name: &str, index: i64, length: u64| {
            let message =
                format!("index {index} is outside `{name}`, which has {length} elements, in {}", thread(lane));
            (message, format!("guard the access, as in `if (i < n)`, or make `{name}` larger"))
        };
        let (message, help): (String, String) = match *trouble {
            Trouble::UnknownAddress(value) | Trouble::UnknownBranch(value)
                if let (span, Cause::DivisionByZero) = code.causes[usize::from(value.cause())] =>
            {
                let thread = thread((value.unknown_lanes() & warp.active).trailing_zeros() as usize);
                return Diagnostic::error(span, format!("division by zero in {thread}")).into();
            }
            Trouble::UnknownAddress(value) => {
                let (value, help) = self.describe(value.cause());
                (format!("this address needs {value}"), help)
            }
            Trouble::UnknownBranch(value) => {
                let (value, help) = self.describe(value.cause());
                let help = format!("{help}; or write a condition with the same odds, such as `hash(i) % 100 < 50`");
                (format!("this branch decides on a memory access or a barrier, and needs {value}"), help)
            }
            Trouble::WildPointer { lane } => (
                format!("this access is outside every buffer in {}", thread(lane)),
                "the pointer is null or unset, or the index is far too large".into(),
            ),
            Trouble::OutsideBuffer { lane, buffer, offset } => {
                let buffer = &program.buffers[buffer];
                let index = offset.div_euclid(buffer.element_bytes.into());
                // An access that starts inside the buffer is named by where it leaves.
                outside(lane, &buffer.name, if index < 0 { index } else { index.max(buffer.length as i64) }, buffer.length)
            }
            Trouble::OutsideArray { lane, site, offset } => {
                let (array, bytes) = (code[site].array.unwrap_or_default(), code[site].bytes.max(1));
                let name = &program.kernels[self.plan.launch.kernel].arrays[array].name;
                outside(lane, name, offset.div_euclid(bytes.into()), code.arrays[array].bytes / u64::from(bytes))
            }
            Trouble::Misaligned { lane, offset, bytes } => (
                format!("misaligned address: a {bytes}-byte access at byte {offset}, in {}", thread(lane)),
                format!("a GPU faults unless the address is a multiple of {bytes}"),
            ),
            Trouble::EndlessLoop => (
                does_not_leave(),
                format!("check its condition and its step; a thread may make at most {MOST_TRIPS} trips"),
            ),
            Trouble::Stalled { loop_end, is_quiet } => {
                let limit = match is_quiet {
                    true => format!("a block may make {MOST_WORK} trips and line requests"),
                    false => format!("data that steers may change {MOST_CHANGES} times"),
                };
                let help = format!("check its condition, or bound its tries; {limit} while no warp ends");
                return Diagnostic::error(code.spans[loop_end as usize], does_not_leave()).with_help(help).into();
            }
            Trouble::EndlessWait => (
                format!("this loop seems endless: {first} waits for a change that no running thread makes"),
                "check its condition; a block can wait only for blocks that are resident or have ended, and before Volta a lane not for one of its own warp".into(),
            ),
            Trouble::Deadlock => (
                format!("{first} waits at this barrier for ever"),
                "check that the arrivals and bytes that it expects are those that the block makes".into(),
            ),
            Trouble::Trap => (format!("{first} reaches this trap"), "an assertion fails: check the arguments and the buffers' contents".into()),
            Trouble::StoreFull => (
                format!("with this store, the data that steers addresses passes {} MiB", Store::MOST_BYTES >> 20),
                "make the launch smaller, or give the indices by a formula in a buffer that nothing stores to".into(),
            ),
            Trouble::Overflow { what, bytes, room } => (
                format!("{what} {bytes} bytes, which overflows the core's scratchpad of {room}"),
                "use smaller tiles or fewer buffers, or the device that the kernel was written for".into(),
            ),
        };
        // A warp that waits has gone back to where it tries again.
        let waits_at = |step: &Step| match trouble {
            Trouble::EndlessWait => matches!(step.op, Op::Repeat { target, .. } if target == warp.pc),
            _ => matches!(step.op, Op::Barrier { .. } | Op::Mbarrier(..)),
        };
        let last = warp.pc.saturating_sub(1) as usize;
        let is_waiting = matches!(trouble, Trouble::EndlessWait | Trouble::Deadlock);
        let further = code.steps[last..].iter().position(|step| !is_waiting || waits_at(step)).unwrap_or(0);
        Diagnostic::error(code.spans[last + further], message).with_help(help).into()
    }

    fn thread(&self, warp: &Warp, lane: usize) -> String {
        let point = |[x, y, z]: [i64; 3], shape: [u32; 3]| match shape {
            [_, 1, 1] => x.to_string(),
            [_, _, 1] => format!("({x}, {y})"),
            _ => format!("({x}, {y}, {z})"),
        };
        let launch = &self.plan.launch;
        let block = point(self.scheduler.places[warp.place as usize].index.map(i64::from), launch.grid);
        if self.plan.program.kernels[launch.kernel].dialect == Dialect::Ascend {
            return format!("core {block}");
        }
        format!("thread {} of block {block}", point(thread_index(warp.number, lane % 32, launch.block), launch.block))
    }

    /// What a value is, and what to write in its place.
    fn describe(&self, cause: CauseId) -> (String, String) {
        let Plan { program, code, launch, .. } = &*self.plan;
        let (span, cause) = code.causes[usize::from(cause)];
        let line = program.sources.describe(span);
        let stand_in = "compute it another way, such as from the thread's index or `hash(i) % N`".to_owned();
        let site = match cause {
            Cause::Site(site) => site,
            Cause::Argument => return (format!("an argument from {line}, which is not computed"), stand_in),
            _ => return (format!("a value from {line}, which is not computed"), stand_in),
        };
        if let Some(array) = code[site].array {
            let name = &program.kernels[launch.kernel].arrays[array].name;
            let help = format!("store to `{name}` first, or {stand_in}");
            return (format!("an element of `{name}` ({line}) that holds no computed value"), help);
        }
        match self.interpreter.load_store.buffer_reached(site).and_then(|buffer| program.buffers.get(buffer)) {
            Some(buffer) if matches!(buffer.contents, Contents::Unknown) => (
                format!("the contents of `{}` ({line}), which has no formula", buffer.name),
                format!("give them on its buffer line, as in `buffer int {}[N] = hash(i) % N;`, or `= 0`", buffer.name),
            ),
            Some(buffer) => {
                (format!("an element of `{}` ({line}) that holds no computed value", buffer.name), stand_in)
            }
            None => (format!("what {line} loads, which is not computed"), stand_in),
        }
    }
}
