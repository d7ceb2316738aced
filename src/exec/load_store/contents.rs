//! Moves the values that steer a kernel between its registers and the [`Store`].

use super::target::Target;
use super::{Access, addresses};
use crate::exec::code::{Formula, SiteField};
use crate::exec::faults::{Outcome, Trouble};
use crate::exec::interpreter::Turn;
use crate::exec::values::{Frame, Lanes, Mask, Reg, Store, Value, lanes_of};
use crate::ir::{AtomicOp, BinaryOp, Contents, Int, SOME_FLOATS, UnaryOp};
use crate::report::AccessKind;

/// Does to a buffer's contents what an access does.
#[inline(always)]
pub(super) fn move_values(turn: &mut Turn, frame: &mut Frame, access: Access, target: &Target) -> Outcome<()> {
    let site = access.site;
    match site.kind {
        AccessKind::Load if site.fields.is_empty() => {}
        AccessKind::Load => load(turn, frame, access, target),
        AccessKind::Prefetch => {}
        _ if turn.store.begin_write(target.buffer()) => {
            return write(turn.store, frame, access, &addresses(frame, site, access.index));
        }
        AccessKind::Atomic => site.fields.iter().for_each(|field| frame.set(field.reg, Value::unknown(site.cause))),
        AccessKind::Store => {}
    }
    Ok(())
}

#[inline(never)]
fn load(turn: &mut Turn, frame: &mut Frame, access: Access, target: &Target) {
    let (Access { site, index, lanes }, code, number) = (access, &turn.plan.code, target.buffer());
    let (buffer, is_written) = (&turn.plan.program.buffers[number], turn.store.is_written(number));
    let is_made_up = matches!(buffer.contents, Contents::SomeFloats);
    for field in &site.fields {
        // If the warp's lanes point into several buffers, each gives only some of them.
        let to = if lanes == turn.warp.active { field.reg } else { code.scratch[0] };
        let is_element = |int: Int| u32::from(int.bits / 8) == buffer.element_bytes && !is_written;
        match (field.int, &code.formulas[number]) {
            (Some(int), Some(formula)) if is_element(int) => {
                let offset = site.offset.wrapping_add(field.offset.into()).wrapping_sub(target.pointer);
                element_index(frame, formula, code.scratch[1], index, site.scale, offset, buffer.element_bytes.into());
                formula.steps.iter().for_each(|step| frame.compute(step.op, step.to, step.from));
                frame.unary(UnaryOp::Cast, int, to, formula.result);
            }
            (Some(int), _)
                if turn.store.can_read(number) && (is_written || !matches!(buffer.contents, Contents::Unknown)) =>
            {
                let mut pointers = addresses(frame, site, index);
                if is_made_up && !is_written {
                    pointers = [pointers[lanes.trailing_zeros() as usize]; 32];
                }
                read(frame, SiteField { reg: to, ..*field }, access, &pointers, |pointer, bytes| {
                    turn.store.read(pointer, bytes)
                });
                if is_made_up && site.steers && turn.store.assumed.is_none() {
                    let is_assumed = frame.lanes(to).contains(&int.wrap(SOME_FLOATS));
                    turn.store.assumed = is_assumed.then_some((site.span, number));
                }
            }
            _ => frame.set(to, Value::unknown(site.cause)),
        }
        if to != field.reg {
            frame.blend(field.reg, lanes, to, field.reg);
        }
    }
}

/// Gives a formula its index: `(index * scale + offset) / element`.
fn element_index(
    frame: &mut Frame,
    formula: &Formula,
    scratch: Reg,
    index: Reg,
    scale: i64,
    offset: i64,
    element: i64,
) {
    frame.copy(formula.index, index);
    let steps = match (scale % element, offset % element) {
        (0, 0) => [(BinaryOp::Mul, scale / element), (BinaryOp::Add, offset / element), (BinaryOp::Shr, 0)],
        _ => [(BinaryOp::Mul, scale), (BinaryOp::Add, offset), (BinaryOp::Shr, element.ilog2().into())],
    };
    for (op, operand) in steps.into_iter().filter(|&(op, operand)| operand != i64::from(op == BinaryOp::Mul)) {
        frame.set(scratch, Value::uniform(operand));
        frame.binary(op, Int::I64, formula.index, [formula.index, scratch], 0);
    }
}

/// Fills a field's register with what `source` has at each lane's pointer.
pub(super) fn read(
    frame: &mut Frame,
    field: SiteField,
    access: Access,
    pointers: &Lanes,
    mut source: impl FnMut(i64, usize) -> Option<i64>,
) {
    let Some(int) = field.int else { return frame.set(field.reg, Value::unknown(access.site.cause)) };
    let mut last = None;
    deliver(frame, field.reg, access, |lane| {
        let pointer = pointers[lane] + i64::from(field.offset);
        let (_, value) = *last.insert(match last {
            Some((same, value)) if same == pointer => (same, value),
            _ => (pointer, source(pointer, usize::from(int.bits / 8)).map(|bits| int.wrap(bits))),
        });
        value
    });
}

/// Sets a register lane by lane. Idle lanes repeat an active one, which keeps a uniform value so.
fn deliver(frame: &mut Frame, to: Reg, access: Access, mut value_of: impl FnMut(usize) -> Option<i64>) {
    let (mut values, mut unknown): (Lanes, Mask) = ([0; 32], !access.lanes);
    for lane in lanes_of(access.lanes) {
        match value_of(lane) {
            Some(value) => values[lane] = value,
            None => unknown |= 1 << lane,
        }
    }
    let filler = lanes_of(!unknown).next().map_or(0, |lane| values[lane]);
    lanes_of(unknown).for_each(|lane| values[lane] = filler);
    let held = frame.hold(to, &values);
    frame.set(to, held.with_unknown(unknown & access.lanes, access.site.cause));
}

/// A store or an atomic, on memory whose contents are kept.
#[inline(never)]
pub(super) fn write(store: &mut Store, frame: &mut Frame, access: Access, pointers: &Lanes) -> Outcome<()> {
    let Access { site, lanes, .. } = access;
    if let Some((op, int)) = &site.atomic {
        atomic(store, frame, access, pointers, op, *int);
    } else {
        let covered: u8 = site.fields.iter().filter_map(|field| field.int).map(|int| int.bits / 8).sum();
        if covered < site.bytes {
            lanes_of(lanes).for_each(|lane| store.forget(pointers[lane], site.bytes.into()));
        }
        for (field, int) in site.fields.iter().filter_map(|field| Some((field, field.int?))) {
            let value = known_lanes(frame, field.reg);
            for lane in lanes_of(lanes) {
                store.write(pointers[lane] + i64::from(field.offset), usize::from(int.bits / 8), value(lane));
            }
        }
    }
    if store.is_full() { Trouble::StoreFull.into() } else { Ok(()) }
}

fn known_lanes(frame: &Frame, reg: Reg) -> impl Fn(usize) -> Option<i64> + use<> {
    let (values, unknown) = (frame.lanes(reg), frame.get(reg).unknown_lanes());
    move |lane| (unknown >> lane & 1 == 0).then_some(values[lane])
}

fn atomic(store: &mut Store, frame: &mut Frame, access: Access, pointers: &Lanes, op: &AtomicOp, int: Int) {
    let (site, bytes, mut olds) = (access.site, usize::from(int.bits / 8), [None; 32]);
    let [operand, expected] = [0, 1].map(|number| known_lanes(frame, site.operands[number]));
    for lane in lanes_of(access.lanes) {
        if matches!(op, AtomicOp::Opaque) {
            store.forget(pointers[lane], site.bytes.into());
            continue;
        }
        olds[lane] = store.read(pointers[lane], bytes).map(|bits| int.wrap(bits));
        let [operand, expected] = [operand(lane), expected(lane)].map(|value| Some(int.wrap(value?)));
        store.write(pointers[lane], bytes, updated(op, int, olds[lane], operand, expected));
    }
    site.fields.iter().for_each(|field| deliver(frame, field.reg, access, |lane| olds[lane]));
}

/// What an atomic leaves in memory.
fn updated(op: &AtomicOp, int: Int, old: Option<i64>, operand: Option<i64>, expected: Option<i64>) -> Option<i64> {
    match *op {
        AtomicOp::Int(op) => op.apply(int, old?, operand?),
        AtomicOp::Float(op, format) => Some(op.apply(format, [old?, operand?, 0])),
        AtomicOp::ExchangeIf(_) if old? != expected? => old,
        AtomicOp::Exchange | AtomicOp::ExchangeIf(_) => operand,
        AtomicOp::Increment if old? >= operand? => Some(0),
        AtomicOp::Increment => Some(old? + 1),
        AtomicOp::Decrement if old? == 0 || old? > operand? => operand,
        AtomicOp::Decrement => Some(old?.wrapping_sub(1)),
        AtomicOp::Opaque => None,
    }
}
