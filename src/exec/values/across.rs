//! Operations in which a warp's lanes see one another's values.

use super::shapes::Operation;
use super::{Frame, Mask, Reg, Value, lanes_of, lanes_where};
use crate::ir::{BinaryOp, Int};

impl Frame {
    pub fn shuffle(&mut self, to: Reg, from: Reg, chooser: Reg) {
        let (value, choice) = (self.get(from), self.get(chooser));
        if value.is_uniform() && matches!(value.unknown_lanes(), 0 | Mask::MAX) {
            return self.set(to, value);
        }
        if value.unknown_lanes() == 0
            && let Some((shaped, sources)) = value.shaped().zip(choice.shaped())
            && let Some(moved) = self.shapes.apply(Operation::Shuffle, shaped.with_base(0), sources)
        {
            return self.set(to, Value::from(moved.with_base(moved.base.wrapping_add(value.base))).tainted_by(choice));
        }
        let (values, sources) = (self.lanes(from), self.lanes(chooser).map(|lane| lane & 31));
        let unknown = lanes_where(&sources, |source| value.unknown_lanes() >> source & 1 != 0);
        let result = self.hold(to, &sources.map(|source| values[source as usize]));
        self.set(to, result.with_unknown(unknown, value.cause()).tainted_by(choice));
    }

    pub fn ballot(&mut self, to: Reg, condition: Reg, active: Mask) {
        let votes = Value::uniform((self.truth(condition) & active).into());
        self.set_if_known(to, votes, condition, active);
    }

    pub fn match_any(&mut self, to: Reg, from: Reg, active: Mask) {
        let values = self.lanes(from);
        let result = self.hold(to, &values.map(|own| (lanes_where(&values, |other| other == own) & active).into()));
        self.set_if_known(to, result, from, active);
    }

    pub fn reduce(&mut self, op: BinaryOp, int: Int, to: Reg, [from, members]: [Reg; 2], active: Mask) {
        let values = self.lanes(from);
        let combine = |members: i64| {
            let values = lanes_of(members as Mask & active).map(|lane| values[lane]);
            values.reduce(|a, b| op.apply(int, a, b).unwrap_or(0)).unwrap_or(0)
        };
        let result = match self.get(members) {
            all if all.is_uniform() => Value::uniform(combine(all.base)),
            _ => self.hold(to, &self.lanes(members).map(combine)),
        };
        self.set_if_known(to, result, from, active);
    }

    /// A result to which all active lanes contribute is known only if they all are.
    fn set_if_known(&mut self, to: Reg, result: Value, input: Reg, active: Mask) {
        let input = self.get(input);
        self.set(to, if input.unknown_lanes() & active == 0 { result } else { Value::unknown(input.cause()) });
    }
}
