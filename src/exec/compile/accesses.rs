//! The sites of loads, stores and copies.

use super::Compiler;
use super::instructions::Mix;
use crate::collect::Collect;
use crate::diagnostic::Span;
use crate::exec::code::{Cause, Op, Site, SiteField, SiteId, TensorDirection};
use crate::exec::values::Reg;
use crate::hint::Operation;
use crate::ir::{Access, Atomic, AtomicOp, BulkCopy, Direction, Expr, Field, Space, Stmt, TensorCopy, Var};
use crate::passes::slice::Need;
use crate::report::AccessKind;

impl Compiler<'_> {
    fn site(&mut self, site: SiteId) -> &mut Site {
        &mut self.code.sites[site.0 as usize]
    }

    /// Returns the site and its index.
    fn new_site(
        &mut self,
        kind: AccessKind,
        operation: Operation,
        address: &Expr,
        span: Span,
        need: Need,
    ) -> (SiteId, Reg) {
        self.span = span;
        let ((index, scale, offset), id) = (self.address(address, need), SiteId(self.code.sites.len() as u32));
        let cause = self.cause(span, Cause::Site(id));
        self.code.sites.push(Site {
            kind,
            operation,
            array: None,
            scale,
            offset,
            bytes: 1,
            fields: Vec::new(),
            operands: Vec::new(),
            atomic: None,
            hints: Vec::new(),
            read_only: false,
            unseen: false,
            awaited: false,
            steers: false,
            writes_values: false,
            weight: self.nest.weight,
            span,
            cause,
        });
        (id, index)
    }

    fn access_site(&mut self, kind: AccessKind, operation: Operation, access: &Access, need: Need) -> (SiteId, Reg) {
        let writes_values = need > Need::None && matches!(kind, AccessKind::Store | AccessKind::Atomic);
        let need = if self.reaches_caches(access) { Need::Steering } else { need.max(Need::Timing) };
        let (id, index) = self.new_site(kind, operation, &access.address, access.span, need);
        let site = self.site(id);
        (site.array, site.bytes, site.hints) = (access.array, access.bytes, access.hints.clone());
        (site.read_only, site.unseen, site.writes_values) = (access.read_only, access.unseen, writes_values);
        (id, index)
    }

    fn emit_access(&mut self, access: &Access, (site, index): (SiteId, Reg)) {
        self.span = access.span;
        self.emit(if access.array.is_some() { Op::Array(site) } else { Op::Global(site) }, &[index]);
    }

    fn space(&self, access: &Access) -> Option<Space> {
        access.array.map(|array| self.kernel.arrays[array].space)
    }

    /// Charges for an access. Returns whether it must run even if nothing needs its value.
    fn charge_access(&mut self, stmt: &Stmt, access: &Access) -> bool {
        let (space, mut made) = (self.space(access), self.operands(stmt));
        let reads = !matches!(stmt, Stmt::Store(..));
        if self.reaches_caches(access) {
            // The caches' latencies count from the instruction's start.
            self.timeline.charge(made, Mix { chain: 0.0, ..Mix::plain(1.0) }, 0.0);
            self.spend_before_access();
            if !stmt.results().is_empty() || matches!(stmt, Stmt::Load(..)) {
                self.words_in_flight += u32::from(access.bytes).div_ceil(4);
                made = self.timeline.load();
            }
        } else {
            let earlier = access
                .array
                .map(|array| self.stored[array])
                .filter(|&stored| reads && self.timeline.is_pending(stored));
            made = earlier.map_or(made, |stored| self.timeline.both(made, stored));
            let in_registers = space == Some(Space::Registers);
            // An unseen access to an array only spells out where another instruction puts its values.
            let count = if in_registers || (access.unseen && space.is_some()) { 0.0 } else { 1.0 };
            made = self.timeline.charge(
                made,
                Mix::plain(count),
                if reads && !in_registers { self.figures.shared_latency } else { 0.0 },
            );
            if let Some(array) = access.array.filter(|_| !reads) {
                self.stored[array] = self.timeline.both(made, self.stored[array]);
            }
        }
        self.give_results(stmt, made);
        self.reaches_caches(access) || (space == Some(Space::Shared) && !access.unseen)
    }

    /// Emits an access that fills these variables.
    fn fill<'f>(&mut self, access: &Access, site: (SiteId, Reg), fields: impl Iterator<Item = &'f Field<Var>>) {
        let fields = fields.filter(|field| self.need(field.value) > Need::None).collect_vec();
        let loaded = fields
            .iter()
            .map(|field| SiteField { offset: field.offset, int: field.int, reg: self.register() })
            .collect_vec();
        // In PTX, an integer that steers is not meant to come from a buffer of floats, though it may share the load.
        let least = if self.kernel.optimised { Need::AsFloat } else { Need::Steering };
        self.site(site.0).steers = fields.iter().any(|field| self.need(field.value) >= least);
        self.site(site.0).fields.clone_from(&loaded);
        self.emit_access(access, site);
        fields.into_iter().zip(loaded).for_each(|(field, loaded)| self.assign(field.value, loaded.reg));
    }

    pub(super) fn load(&mut self, stmt: &Stmt, access: &Access, fields: &[Field<Var>], need: Need) {
        let must_run = self.charge_access(stmt, access);
        fields
            .iter()
            .filter(|field| field.int.is_none_or(|int| int.bits <= 32))
            .for_each(|field| self.timeline.narrow(field.value));
        if must_run || need > Need::None {
            let site = self.access_site(AccessKind::Load, Operation::Load, access, need);
            self.site(site.0).awaited = true;
            self.fill(access, site, fields.iter());
        }
    }

    pub(super) fn store(&mut self, stmt: &Stmt, access: &Access, fields: &[Field<Expr>], need: Need) {
        if self.charge_access(stmt, access) || need > Need::None {
            let site = self.access_site(AccessKind::Store, Operation::Store, access, need);
            for field in fields.iter().filter(|_| need > Need::None) {
                let reg = self.value(&field.value, need);
                self.site(site.0).fields.push(SiteField { offset: field.offset, int: field.int, reg });
            }
            self.emit_access(access, site);
        }
    }

    pub(super) fn atomic(&mut self, stmt: &Stmt, atomic: &Atomic, need: Need) {
        self.charge_access(stmt, &atomic.access);
        let site = self.access_site(AccessKind::Atomic, Operation::Atomic, &atomic.access, need);
        let expected = if let AtomicOp::ExchangeIf(expected) = &atomic.op { expected } else { &atomic.operand };
        let operands = match need {
            Need::None => [self.unknown(atomic.access.span, Cause::Opaque); 2],
            _ => self.values([&atomic.operand, expected], need),
        };
        let used = atomic.result.filter(|result| self.reads[result.0 as usize] > 0);
        let of_site = self.site(site.0);
        (of_site.operands, of_site.atomic, of_site.awaited) =
            (operands.into(), Some((atomic.op.clone(), atomic.int)), used.is_some());
        self.fill(&atomic.access, site, used.map(|value| Field { offset: 0, int: Some(atomic.int), value }).iter());
    }

    pub(super) fn prefetch(&mut self, stmt: &Stmt, access: &Access) {
        self.charge_access(stmt, access);
        let site = self.access_site(AccessKind::Prefetch, Operation::Prefetch, access, Need::Steering);
        self.emit_access(access, site);
    }

    pub(super) fn async_load(&mut self, stmt: &Stmt, from: &Access, to: &Access, read: &Expr, need: Need) {
        self.instruction(stmt, 0.0);
        self.spend_unless_few();
        let (source, pointer) = self.access_site(AccessKind::Load, Operation::AsyncCopy, from, need);
        let (target, offset) = self.access_site(AccessKind::Store, Operation::Store, to, need);
        let read = if need > Need::None { self.value(read, need) } else { self.constant(0) };
        self.span = from.span;
        self.emit(Op::AsyncLoad(source, target), &[pointer, offset, read]);
    }

    pub(super) fn tensor_copy(&mut self, stmt: &Stmt, copy: &TensorCopy) {
        self.instruction(stmt, 0.0);
        self.spend();
        let (kind, direction, barrier) = match &copy.direction {
            Direction::ToShared(array, barrier) => {
                (AccessKind::Load, TensorDirection::ToShared(*array as u16), barrier)
            }
            Direction::ToGlobal => (AccessKind::Store, TensorDirection::ToGlobal, &copy.offset),
            Direction::ReduceToGlobal => (AccessKind::Atomic, TensorDirection::ToGlobal, &copy.offset),
            Direction::ToL2 => (AccessKind::Prefetch, TensorDirection::ToL2, &copy.offset),
        };
        let (id, base) = self.new_site(kind, Operation::BulkCopy, &copy.base, copy.span, Need::Steering);
        let axes = copy.axes.iter().flat_map(|axis| [&axis.size, &axis.stride, &axis.start, &axis.length]);
        let operands = [&copy.element_bytes, &copy.offset, barrier].into_iter().chain(axes);
        let operands = operands.map(|operand| self.value(operand, Need::Steering)).collect_vec();
        let site = self.site(id);
        (site.array, site.hints, site.operands) = (Some(copy.array), copy.hints.clone(), operands);
        self.emit(Op::TensorCopy(id, direction), &[base]);
    }

    pub(super) fn copy(&mut self, copy: &BulkCopy) {
        let (kind, operation) =
            if copy.to_global() { (AccessKind::Store, Operation::Store) } else { (AccessKind::Load, Operation::Load) };
        let (id, index) = self.new_site(kind, operation, &copy.address, copy.span, Need::Steering);
        let operands = self.values(
            [&copy.bursts, &copy.burst_bytes, &copy.gap_bytes, &copy.cache_mode, &copy.in_cube],
            Need::Steering,
        );
        self.site(id).operands = operands.into();
        self.emit(Op::Copy(id, copy.pipe), &[index]);
        self.emit(Op::RunPipes, &[]);
    }
}
