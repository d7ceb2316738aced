//! The integers that a global load returns, from its buffer's formula.

use super::code::SiteField;
use super::frame::{Mask, Reg, Value};
use super::warp::Warp;
use super::{Fault, Machine, World};
use crate::ir::{BinaryOp, Int, UnaryOp};
use crate::report::AccessKind;

impl Machine {
    /// Fills the registers of a site's fields, in `lanes`.
    #[inline(always)]
    pub(super) fn load_values(
        &mut self,
        world: &World,
        warp: &Warp,
        number: usize,
        target: usize,
        lanes: Mask,
    ) -> Result<(), Fault> {
        for field in 0..self.code.sites[number].fields.len() {
            self.load_field(world, warp, target, self.code.sites[number].fields[field], lanes)?;
        }
        Ok(())
    }

    pub(super) fn load_unknown(&mut self, number: usize) {
        let site = &self.code.sites[number];
        site.fields.iter().for_each(|field| self.frame.set(field.reg, Value::unknown(site.cause)));
    }

    fn load_field(
        &mut self,
        world: &World,
        warp: &Warp,
        target: usize,
        field: SiteField,
        lanes: Mask,
    ) -> Result<(), Fault> {
        let target = &self.targets[target];
        let (site, owner) = (&self.code.sites[target.site], usize::from(target.request.owner));
        let known = site.kind == AccessKind::Load && !world.stored[owner];
        let (Some(formula), Some(int), true) = (&self.code.formulas[owner], field.int, known) else {
            let cause = site.cause;
            self.deliver(field.reg, lanes, warp, |this, result| this.frame.set(result, Value::unknown(cause)));
            return Ok(());
        };
        let (element, width) = (i64::from(self.program.buffers[owner].element_bytes), i64::from(int.bits / 8));
        let offset = site.offset.wrapping_sub(target.pointer).wrapping_add(field.offset.into());
        let (address, scale, index, value) = (site.index, site.scale, formula.index, formula.result);
        let [_, work, _] = self.code.scratch;
        let mut faults = None;
        self.deliver(field.reg, lanes, warp, |this, result| {
            if width == element && scale == element && offset == 0 {
                this.frame.copy(index, address);
                faults = this.evaluate(owner, lanes);
                return this.frame.unary(UnaryOp::Cast, int, result, value);
            }
            // Through a cast pointer, a field is part of an element or several of them.
            this.frame.set(result, Value::default());
            for piece in 0..(width / element).max(1) {
                let byte = [(BinaryOp::Mul, scale), (BinaryOp::Add, offset.wrapping_add(piece * element))];
                this.chain(index, address, &[byte[0], byte[1], (BinaryOp::Div, element)]);
                faults = faults.or(this.evaluate(owner, lanes));
                this.chain(work, address, &[byte[0], byte[1], (BinaryOp::Rem, element), (BinaryOp::Mul, 8)]);
                this.frame.binary(BinaryOp::Shr, Int::U64, work, value, work);
                let mask = (u64::MAX >> (64 - 8 * element.min(8))) as i64;
                this.chain(work, work, &[(BinaryOp::And, mask), (BinaryOp::Shl, 8 * piece * element)]);
                this.frame.binary(BinaryOp::Or, Int::U64, result, result, work);
            }
            this.frame.unary(UnaryOp::Cast, int, result, result);
        });
        faults.map_or(Ok(()), |(span, lanes)| Err(self.division_by_zero(warp, span, lanes)))
    }

    /// Computes into `to`. If the warp's lanes point into several buffers, only `lanes` take the result.
    #[inline(always)]
    fn deliver(&mut self, to: Reg, lanes: Mask, warp: &Warp, compute: impl FnOnce(&mut Self, Reg)) {
        let result = if lanes == warp.active { to } else { self.code.scratch[0] };
        compute(self, result);
        if result != to {
            self.frame.blend(to, lanes, result, to);
        }
    }

    /// Runs a buffer's formula, and returns where it divided by zero.
    fn evaluate(&mut self, buffer: usize, lanes: Mask) -> Option<(crate::diagnostic::Span, Mask)> {
        let mut steps = self.code.formulas[buffer].iter().flat_map(|formula| &formula.steps);
        steps.find_map(|&(op, span)| Some((span, self.frame.compute(op) & lanes)).filter(|fault| fault.1 != 0))
    }

    /// Applies operators with constant right sides, one after another.
    fn chain(&mut self, to: Reg, from: Reg, steps: &[(BinaryOp, i64)]) {
        let constant = self.code.scratch[2];
        self.frame.copy(to, from);
        for &(op, value) in steps {
            self.frame.set(constant, Value::uniform(value));
            self.frame.binary(op, Int::I64, to, to, constant);
        }
    }
}
