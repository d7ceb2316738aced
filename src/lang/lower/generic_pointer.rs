//! Pointers that may point into more than one kind of memory, or into more than one variable.
//!
//! As on the chip, such a pointer says where it points. Each shared array or variable has a window of negative addresses,
//! and an access is a branch for each. Which variables hold such pointers is learnt from one pass to the next.

use super::storage::IN_MEMORY;
use super::value::{GLOBAL, Place, Region, Scalar, Tag, Value};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::ir::{BinaryOp, Expr, Int, Stmt};
use crate::lang::Fallible;

/// A region, named in a way that holds from pass to pass.
#[derive(Clone, Copy, PartialEq)]
pub enum Window {
    Global,
    Shared { dynamic: bool },
    Object { node: usize },
}

/// Marks a fact about the part of a holder at some offset, or about one that is indexed at run time.
const HOLDS_GENERIC: u64 = 1 << 61;
pub const ANYWHERE: u64 = 1 << 60;
const WINDOW_BITS: i64 = 32;

impl Lowerer {
    /// Learns that a part of a variable, or of a function's result, holds generic pointers, if its tag says so.
    pub(super) fn note_holder(&mut self, node: usize, offset: u64, tag: Tag) {
        self.facts.changed |=
            tag.is_generic() && !self.unevaluated && self.facts.found.insert((node, HOLDS_GENERIC + offset));
    }

    /// A value in the form that this part holds it in.
    pub(super) fn as_held_by(&mut self, node: usize, offset: u64, value: Scalar) -> Fallible<Scalar> {
        let is_generic = !self.folding && self.facts.found.contains(&(node, HOLDS_GENERIC + offset));
        if is_generic { self.generic_form(value) } else { Ok(value) }
    }

    pub(super) fn comparable(&mut self, a: Scalar, b: Scalar) -> Fallible<[Scalar; 2]> {
        let is_optional = |it: &Scalar| matches!(it.tag, Tag::Optional(..));
        let is_null = |it: &Scalar| it.tag == Tag::None && it.expr == Expr::Const(0);
        if is_optional(&a) && !is_null(&b) || is_optional(&b) && !is_null(&a) {
            return self.untestable_pointer();
        }
        Ok(if a.tag.is_generic() || b.tag.is_generic() {
            [self.generic_form(a)?, self.generic_form(b)?]
        } else {
            [a, b]
        })
    }

    pub(super) fn generic_form(&mut self, pointer: Scalar) -> Fallible<Scalar> {
        if matches!(pointer.tag, Tag::PointsOrNull(_) | Tag::Optional(..)) {
            return self.untestable_pointer();
        }
        let window = match pointer.region() {
            Region::Generic => return Ok(pointer),
            Region::Global { .. } if pointer.expr == Expr::Const(0) => None,
            Region::Global { .. } => Some(Window::Global),
            Region::Shared(array) => {
                self.facts.changed |= !std::mem::replace(&mut self.facts.merge_shared, true);
                Some(Window::Shared { dynamic: self.body.arrays[array].dynamic })
            }
            Region::Object(id) => {
                self.learn(id, IN_MEMORY);
                Some(Window::Object { node: self.objects[id].node })
            }
        };
        let start = window.map_or(0, |window| self.window_number(window) << WINDOW_BITS);
        Ok(Scalar { expr: fold::offset(pointer.expr, start as u64), tag: Tag::Points(Region::Generic) })
    }

    /// 0 for global memory, whose addresses stay as they are.
    fn window_number(&mut self, window: Window) -> i64 {
        let windows = &mut self.facts.windows;
        let at = windows.iter().position(|known| *known == window).unwrap_or(windows.len());
        if at == windows.len() {
            windows.push(window);
            self.facts.changed = true;
        }
        if window == Window::Global { 0 } else { -1 - at as i64 }
    }

    /// `None` if it has not been declared yet, or cannot take the access.
    fn region_of(&mut self, window: Window, writes: bool) -> Option<Region> {
        match window {
            Window::Global => Some(GLOBAL),
            Window::Shared { dynamic } => {
                self.body.shared.iter().find(|entry| (entry.1 == 0) == dynamic).map(|entry| Region::Shared(entry.2))
            }
            Window::Object { node } => {
                self.work += self.objects.len() / 16;
                let id = self.objects.iter().rposition(|object| object.node == node)?;
                let is_usable = if self.objects[id].folded { !writes } else { id >= self.body.first_object };
                is_usable.then_some(Region::Object(id))
            }
        }
    }

    /// Makes an access in whichever window the address lies.
    #[inline(never)]
    pub(super) fn through_generic(
        &mut self,
        place: Place,
        writes: bool,
        access: &mut dyn FnMut(&mut Self, Place) -> Fallible<Value>,
    ) -> Fallible<Value> {
        let (place, mut result) = (self.pinned(place), None::<Value>);
        // It rounds, so that an index before an array's start is still in its window.
        let middle = fold::offset(place.address.clone(), 1 << (WINDOW_BITS - 1));
        let number = self.operation(BinaryOp::Shr, Int::I64, middle, Expr::Const(WINDOW_BITS));
        let number = self.operation(BinaryOp::Min, Int::I64, number, Expr::Const(0));
        let offset = fold::cast(fold::cast(place.address.clone(), Some(Int::I64), Int::I32), Some(Int::I32), Int::I64);
        for window in self.facts.windows.clone() {
            let Some(region) = self.region_of(window, writes) else { continue };
            let address = if region == GLOBAL { place.address.clone() } else { fold::fused(0, offset.clone()) };
            let outer = self.start_branch();
            let value = access(self, Place { region, address, ..place.clone() })?;
            let held = result.get_or_insert_with(|| {
                let parts =
                    value.parts.iter().map(|part| Scalar { expr: Expr::Var(self.variable(true)), tag: part.tag });
                Value { ty: value.ty.clone(), parts: parts.collect_vec() }
            });
            for (held, part) in held.parts.iter().zip(value.parts) {
                let Expr::Var(var) = held.expr else { continue };
                self.emit(Stmt::Assign(var, part.expr));
            }
            let (then, own) = (self.finish_branch(outer), self.window_number(window));
            let is_here = self.operation(BinaryOp::Eq, Int::I64, number.clone(), Expr::Const(own));
            self.branch(fold::fused(0, is_here), place.span, then, Vec::new());
        }
        result.map_or_else(|| self.opaque(place.ty, Vec::new()), Ok)
    }
}
