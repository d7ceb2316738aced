//! Loads and stores: a place's type decides how many instructions it takes, and how wide they are.

use super::generic_pointer::ANYWHERE;
use super::value::{GLOBAL, Operand, Place, Region, Scalar, Tag, Value};
use super::{Lowerer, fold};
use crate::collect::Collect;

use crate::hint::{Hint, HintKind};
use crate::ir::{Access, Expr, Field, Known, Member, Stmt};
use crate::lang::types::{Float, Leaf, Type};
use crate::lang::{Fallible, ast, limits};

/// The widest access of one lane.
const WIDEST: u64 = 16;

impl Lowerer {
    pub(super) fn leaves(&mut self, ty: &Type) -> Fallible<Vec<Leaf>> {
        let Some(leaves) = self.layouts.leaves(ty) else {
            let name = self.layouts.name(ty);
            return self
                .fail(format!("`{name}` has more than {} scalars, too many to copy or fill at once", limits::SCALARS));
        };
        self.work += leaves.len();
        Ok(leaves)
    }

    /// Reads a place. An array becomes a pointer.
    pub(super) fn read(&mut self, operand: Operand) -> Fallible<Value> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Place(place) => match place.ty.clone() {
                Type::Array(element, _) => Ok(place.pointer_as((*element).clone())),
                Type::Struct(_) => self.copy_of(place),
                _ => self.load(place, &[]),
            },
            Operand::List(_) | Operand::Named(..) => self.fail("a braced list needs a type here"),
        }
    }

    /// The place that a pointer points to.
    pub(super) fn dereference(&mut self, pointer: Value) -> Fallible<Place> {
        match pointer.ty.clone() {
            Type::Pointer(ty, qualifiers) if *ty != Type::Void => {
                let scalar = pointer.scalar().present();
                if !matches!(scalar.region(), Region::Object(_)) && !self.unevaluated && !self.folding {
                    self.check_layout(&ty)?;
                }
                Ok(Place {
                    ty: (*ty).clone(),
                    qualifiers,
                    region: scalar.region(),
                    address: scalar.expr,
                    member: None,
                    expires: false,
                    bits: None,
                    span: self.site.span,
                })
            }
            other => self.fail(format!("expected a pointer or an array, found `{}`", self.layouts.name(&other))),
        }
    }

    /// What a reference of this type, held as a pointer, refers to.
    pub(super) fn referred(&mut self, pointer: Value, reference: &ast::TypeName) -> Fallible<Operand> {
        let expires = reference.rvalue && !matches!(*reference.base, ast::Base::Auto);
        Ok(Operand::Place(Place { expires, ..self.dereference(pointer)? }))
    }

    /// The object whose cells hold the place, if it is not in memory.
    pub(super) fn cells_of(&self, place: &Place) -> Option<usize> {
        if let Region::Object(id) = place.region { self.objects[id].array.is_none().then_some(id) } else { None }
    }

    pub(super) fn is_folded(&self, place: &Place) -> bool {
        matches!(place.region, Region::Object(id) if self.objects[id].folded)
    }

    pub(super) fn access(&mut self, place: &Place, offset: u64, bytes: u64, hints: &[Hint]) -> Fallible<Access> {
        let array = match place.region {
            _ if self.folding => return self.not_constant(),
            Region::Global { .. } => None,
            Region::Shared(array) => Some(array),
            Region::Generic => return self.fail("this needs a pointer that stays in one kind of memory"),
            Region::Object(id) => {
                let Some(array) = self.objects[id].array else {
                    return self.fail("this needs global or shared memory");
                };
                self.index_array(array, &place.address);
                Some(array)
            }
        };
        // CUDA's narrow floats are classes that are copied whole, which hides where they lie.
        let is_class = matches!(place.ty, Type::Float(format) if format < Float::Single);
        let member = self.member_at(place, offset).filter(|_| !is_class);
        let volatile = place.qualifiers.volatile && hints.is_empty() && array.is_none();
        Ok(Access {
            array,
            address: fold::offset(place.address.clone(), offset),
            bytes: bytes as u8,
            hints: if volatile { vec![HintKind::Volatile.into()] } else { hints.to_vec() },
            read_only: place.region == Region::Global { read_only: true } && !volatile,
            unseen: false,
            known: Known {
                fixed: place.qualifiers.volatile,
                member,
                lacks_intrinsics: !self.has_intrinsics(&place.ty),
            },
            span: place.span,
        })
    }

    /// Whether CUDA has `__ldg` and its kin for a type: a number, or one of its own vectors of two or four.
    fn has_intrinsics(&self, ty: &Type) -> bool {
        let Type::Struct(id) = *ty else { return matches!(ty, Type::Int(_)) || ty.format().is_some() };
        let record = &self.structs[id];
        self.is_built_in(id) && record.name.ends_with(['2', '4']) && self.layouts.bytes(ty) <= WIDEST
    }

    /// Where a byte of a place lies in the outermost struct around it.
    pub(super) fn member_at(&self, place: &Place, offset: u64) -> Option<Member> {
        let outer = match (place.member, &place.ty) {
            (Some(member), _) => member,
            (None, Type::Struct(id)) => {
                Member { record: *id as u32, record_align: self.layouts.align(&place.ty).min(WIDEST) as u8, offset: 0 }
            }
            _ => return None,
        };
        Some(Member { offset: outer.offset.checked_add(offset.try_into().ok()?)?, ..outer })
    }

    /// The width of each instruction that moves a place's value.
    fn piece(&mut self, place: &mut Place) -> u64 {
        let piece = self.layouts.align(&place.ty).clamp(1, WIDEST);
        if self.layouts.bytes(&place.ty) > piece {
            place.address = self.leaf(place.address.clone());
        }
        piece
    }

    pub(super) fn load(&mut self, place: Place, hints: &[Hint]) -> Fallible<Value> {
        if let Some(bits) = place.bits {
            return self.load_bits(place, bits);
        }
        if place.region == Region::Generic {
            return self.through_generic(place, false, &mut |this, place| this.load(place, hints));
        }
        if let Some(pieces) = self.pieces_of(&place) {
            return self.load_pieces(place, pieces, hints);
        }
        let mut value = self.load_leaves(place, hints)?;
        // A pointer from memory, or from a kernel's struct, is neither shared nor known to be null.
        if let [Scalar { expr: expr @ Expr::Var(_), tag: tag @ Tag::None }] = &mut value.parts[..]
            && value.ty.is_pointer()
            && self.is_stable(expr)
        {
            *tag = Tag::Points(GLOBAL);
        }
        Ok(value)
    }

    fn load_leaves(&mut self, mut place: Place, hints: &[Hint]) -> Fallible<Value> {
        if place.qualifiers.on_core {
            return self.opaque(place.ty, Vec::new());
        }
        let (leaves, mut parts) = (self.leaves(&place.ty)?, Vec::new());
        if let Some(object) = self.cells_of(&place) {
            let outer = self.site;
            self.point_at(place.span);
            for leaf in leaves {
                parts.push(self.read_cell(object, &place.address, leaf)?);
            }
            self.site = outer;
            return Ok(Value { ty: place.ty, parts });
        }
        if self.is_rehearsing() {
            return self.load_on_host(place, &leaves);
        }
        let piece = self.piece(&mut place);
        for group in leaves.chunk_by(|a, b| a.offset / piece == b.offset / piece) {
            let (start, mut fields) = (group[0].offset / piece * piece, Vec::new());
            for &leaf in group {
                let var = self.variable(true);
                fields.push(Field { offset: (leaf.offset - start) as u8, int: Some(leaf.int), value: var });
                let tag = match place.region {
                    Region::Object(object) if !leaf.is_float => self.stored_tag(object, &place.address, leaf)?,
                    _ => Tag::None,
                };
                parts.push(Scalar { expr: Expr::Var(var), tag });
            }
            let access = self.access(&place, start, piece, hints)?;
            self.emit(Stmt::Load(access, fields));
        }
        self.open_loaded_tiling(&place, &leaves, &mut parts)?;
        Ok(Value { ty: place.ty, parts })
    }

    /// `initial` is true for a variable's first value, where it is declared.
    pub(super) fn store(&mut self, mut place: Place, mut value: Value, hints: &[Hint], initial: bool) -> Fallible<()> {
        if place.qualifiers.on_core {
            return Ok(());
        }
        if let Some(bits) = place.bits {
            return self.store_bits(place, bits, value, initial);
        }
        if place.region == Region::Generic {
            let mut store =
                |this: &mut Self, place| this.store(place, value.clone(), hints, false).map(|()| Value::VOID);
            return self.through_generic(place, true, &mut store).map(drop);
        }
        if let Some(pieces) = self.pieces_of(&place) {
            return self.store_pieces(place, pieces, value, hints);
        }
        let leaves = self.leaves(&place.ty)?;
        if self.is_rehearsing() && self.cells_of(&place).is_none() {
            return self.store_on_host(&place, &leaves, &value);
        }
        if let Some(object) = self.cells_of(&place) {
            if leaves.len() > 1 && !initial {
                value = self.stable_value(value);
            }
            for (leaf, part) in leaves.into_iter().zip(value.parts) {
                self.write_cell(object, &place.address, leaf, part, initial)?;
            }
            return Ok(());
        }
        let (piece, mut parts) = (self.piece(&mut place), value.parts.into_iter());
        for group in leaves.chunk_by(|a, b| a.offset / piece == b.offset / piece) {
            let (start, mut fields) = (group[0].offset / piece * piece, Vec::new());
            for (&leaf, mut part) in group.iter().zip(&mut parts) {
                if let Region::Object(object) = place.region {
                    part = self.as_held_by(self.objects[object].node, ANYWHERE, part)?;
                    self.store_tag(object, &place.address, leaf, part.tag)?;
                }
                fields.push(Field { offset: (leaf.offset - start) as u8, int: Some(leaf.int), value: part.expr });
            }
            let access = Access { read_only: false, ..self.access(&place, start, piece, hints)? };
            self.emit(Stmt::Store(access, fields));
        }
        Ok(())
    }

    pub(super) fn stable_value(&mut self, value: Value) -> Value {
        let parts = value.parts.into_iter().map(|part| Scalar { expr: self.stable(part.expr), ..part }).collect_vec();
        Value { parts, ..value }
    }

    /// Gives a value an address.
    pub(super) fn materialise(&mut self, operand: Operand) -> Fallible<Place> {
        if let Operand::Place(place) = operand {
            return Ok(place);
        }
        let value = self.read(operand)?;
        let place = self.temporary(value.ty.clone());
        self.store(place.clone(), value, &[], true)?;
        Ok(Place { expires: true, ..place })
    }

    /// A value that is not computed, from one instruction on these operands.
    pub(super) fn opaque(&mut self, ty: Type, operands: Vec<Value>) -> Fallible<Value> {
        let count = self.leaves(&ty)?.len();
        let operands = operands.into_iter().flat_map(|operand| operand.parts).map(|part| part.expr).collect_vec();
        let expr = fold::opaque(operands, self.site.span);
        let expr = if count > 1 { self.leaf(expr) } else { self.bounded(expr) };
        Ok(Value { ty, parts: vec![expr.into(); count] })
    }
}
