//! Variables. Each is an *object*: bytes with an address, so that pointers, references and unions need no special case.
//!
//! While every access has a constant offset and a consistent width, an object is a few *cells*, each one of the
//! program's variables. Otherwise it becomes an array. A cell that is assigned once passes its constant on.

use super::generic_pointer::{ANYWHERE, Window};
use super::value::{GLOBAL, Place, Region, Scalar, Tag};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::diagnostic::{Severity, Span};
use crate::ir::{Access, Array, Dialect, Expr, Field, Known, Space, Stmt, Var};
use crate::lang::Fallible;
use crate::lang::ast::Ident;
use crate::lang::types::{Leaf, Qualifiers, Type};
use rustc_hash::FxHashSet;

pub struct Object {
    pub name: Ident,
    /// The node that declared it.
    pub node: usize,
    bytes: u64,
    /// By offset.
    cells: Vec<Cell>,
    pub array: Option<usize>,
    /// Made while folding: a constant.
    pub folded: bool,
    /// Declared `__constant__`, so the top level may change it between launches.
    pub is_constant_memory: bool,
    /// What the pointers stored at run-time offsets point to.
    scattered: Tag,
}

struct Cell {
    leaf: Leaf,
    var: Var,
    known: Option<Expr>,
    tag: Tag,
    written: bool,
}

/// What the earlier passes over a kernel found out.
#[derive(Default)]
pub struct Facts {
    /// A declaring node, with the offset of a cell that is assigned twice, the same plus `MAY_BE_NULL`, or
    /// with `IN_MEMORY`.
    pub found: FxHashSet<(usize, u64)>,
    /// One pointer reaches two `__shared__` arrays, so they are all laid out in one.
    pub merge_shared: bool,
    /// What generic pointers may point into.
    pub windows: Vec<Window>,
    pub changed: bool,
}

pub const IN_MEMORY: u64 = u64::MAX;
const MAY_BE_NULL: u64 = 1 << 62;
/// An expression beyond this many nodes is split, which bounds the depth of every tree.
const EXPRESSION_NODES: usize = 48;

impl Lowerer {
    /// A new variable, declared by the current node.
    pub(super) fn allocate(&mut self, name: &Ident, ty: Type) -> Place {
        let (node, bytes, span) = (self.site.node, self.layouts.bytes(&ty), self.site.span);
        let name = Ident { text: name.text.clone(), span: if name.span == Span::default() { span } else { name.span } };
        let array = (!self.folding && self.facts.found.contains(&(node, IN_MEMORY))).then(|| {
            let bytes = bytes.min(u32::MAX.into()) as u32;
            self.body.arrays.push(Array {
                name: name.text.to_string(),
                span: name.span,
                space: Space::Registers,
                bytes,
                dynamic: false,
                contents: None,
            });
            self.body.arrays.len() - 1
        });
        self.work += 8;
        self.objects.push(Object {
            name,
            node,
            bytes,
            cells: Vec::new(),
            array,
            folded: self.folding,
            is_constant_memory: false,
            scattered: Tag::None,
        });
        let region = Region::Object(self.objects.len() - 1);
        Place {
            ty,
            qualifiers: Qualifiers::default(),
            region,
            address: Expr::Const(0),
            member: None,
            expires: false,
            bits: None,
            span,
        }
    }

    pub(super) fn temporary(&mut self, ty: Type) -> Place {
        self.allocate(&Ident { text: "temporary".into(), span: self.site.span }, ty)
    }

    pub(super) fn is_constant_memory(&self, place: &Place) -> bool {
        matches!(place.region, Region::Object(id) if self.objects[id].is_constant_memory)
    }

    pub(super) fn learn(&mut self, object: usize, fact: u64) {
        self.facts.changed |= !self.unevaluated && self.facts.found.insert((self.objects[object].node, fact));
    }

    /// The cell that is exactly this leaf, made if its bytes are unused.
    fn cell(&mut self, object: usize, address: &Expr, leaf: Leaf) -> Option<usize> {
        let offset = u64::try_from(fold::constant(address)?).ok()? + leaf.offset;
        let (end, Object { cells, bytes, .. }) = (offset + u64::from(leaf.bytes), &self.objects[object]);
        let at = cells.partition_point(|cell| cell.leaf.offset + u64::from(cell.leaf.bytes) <= offset);
        match cells.get(at).filter(|cell| cell.leaf.offset < end) {
            Some(cell) => (cell.leaf.offset == offset && cell.leaf.bytes == leaf.bytes).then_some(at),
            None if end > *bytes => None,
            None => {
                self.work += 4 + (cells.len() - at) / 16;
                let var = if self.objects[object].folded { Var(0) } else { self.variable(false) };
                let cell = Cell { leaf: Leaf { offset, ..leaf }, var, known: None, tag: Tag::None, written: false };
                self.objects[object].cells.insert(at, cell);
                Some(at)
            }
        }
    }

    pub(super) fn read_cell(&mut self, object: usize, address: &Expr, leaf: Leaf) -> Fallible<Scalar> {
        let folded = self.objects[object].folded;
        let Some(at) = self.cell(object, address, leaf) else {
            if folded {
                return self.read_table(object, address, leaf).map(Scalar::from);
            }
            self.learn(object, IN_MEMORY);
            return Ok(Scalar { expr: Expr::Var(self.variable(false)), tag: self.stored_tag(object, address, leaf)? });
        };
        let cell = &self.objects[object].cells[at];
        let unset = if folded { Expr::Opaque(Vec::new(), self.site.span) } else { Expr::Var(cell.var) };
        let expr = cell.known.clone().unwrap_or(unset);
        Ok(if leaf.int == cell.leaf.int && (self.folding || !matches!(cell.tag, Tag::Symbol(_))) {
            Scalar { expr, tag: cell.tag }
        } else {
            fold::cast(expr, Some(cell.leaf.int), leaf.int).into()
        })
    }

    /// Reads a constant array at an index that may be known only at run time.
    fn read_table(&mut self, object: usize, address: &Expr, leaf: Leaf) -> Fallible<Expr> {
        let Object { name, bytes, .. } = &self.objects[object];
        if fold::constant(address).is_some_and(|offset| offset as u64 >= *bytes) {
            return self.fail(format!("this is outside `{}`", name.text));
        }
        if self.folding || self.unevaluated {
            return Ok(Expr::Opaque(Vec::new(), self.site.span));
        }
        self.remark(Severity::Note, "constant arrays are read through the constant cache, which is not modelled");
        let (array, result) = (self.constant_array(object), self.variable(true));
        let access = Access {
            array: Some(array),
            address: fold::offset(address.clone(), leaf.offset),
            bytes: leaf.bytes,
            hints: Vec::new(),
            read_only: false,
            unseen: false,
            known: Known::default(),
            span: self.site.span,
        };
        self.emit(Stmt::Load(access, vec![Field { offset: 0, int: Some(leaf.int), value: result }]));
        Ok(Expr::Var(result))
    }

    /// The kernel's copy of a constant array. It has contents if any element was given.
    fn constant_array(&mut self, object: usize) -> usize {
        if let Some(&(_, array)) = self.body.constant_arrays.iter().find(|found| found.0 == object) {
            return array;
        }
        let Object { name, bytes, cells, .. } = &self.objects[object];
        let mut contents = None;
        for cell in cells {
            let Some(Expr::Const(bits)) = cell.known else { continue };
            let (all, width) = (contents.get_or_insert_with(|| vec![0; *bytes as usize]), usize::from(cell.leaf.bytes));
            all[cell.leaf.offset as usize..][..width].copy_from_slice(&bits.to_le_bytes()[..width]);
        }
        self.work += cells.len() + *bytes as usize / 64;
        let (name, span, bytes) = (name.text.to_string(), name.span, *bytes as u32);
        self.body.arrays.push(Array {
            name,
            span,
            space: Space::Constant,
            bytes,
            dynamic: false,
            contents: contents.map(Into::into),
        });
        self.body.constant_arrays.push((object, self.body.arrays.len() - 1));
        self.body.arrays.len() - 1
    }

    pub(super) fn write_cell(
        &mut self,
        object: usize,
        address: &Expr,
        leaf: Leaf,
        value: Scalar,
        initial: bool,
    ) -> Fallible<()> {
        let Object { name, node, folded, .. } = &self.objects[object];
        let (node, folded) = (*node, *folded);
        if folded && !self.folding {
            return self.fail_with(format!("a kernel cannot change `{}`", name.text), "make it a buffer");
        }
        if self.folding && (!folded || matches!(value.expr, Expr::Var(_)) || !Expr::operands(&value.expr).is_empty()) {
            return self.not_constant();
        }
        if self.objects[object].is_constant_memory {
            // The kernels so far were made with the old value.
            self.host.launched.clear();
        }
        let Some(at) = self.cell(object, address, leaf) else {
            if folded {
                return self.fail(format!("this is not one of the elements of `{}`", self.objects[object].name.text));
            }
            self.learn(object, IN_MEMORY);
            return self.store_tag(object, address, leaf, value.tag);
        };
        let Cell { leaf: held, var, tag, written, .. } = self.objects[object].cells[at];
        let value = self.as_held_by(node, held.offset, value)?;
        let is_computed = !folded || fold::constant(&value.expr).is_some();
        let expr = if is_computed { fold::cast(value.expr, Some(leaf.int), held.int) } else { value.expr };
        let (mut tag, mut known) = (if written && !folded { self.either(tag, value.tag)? } else { value.tag }, None);
        if written && !folded {
            self.learn(object, held.offset);
            self.note_holder(node, held.offset, tag);
            // In a loop, a test may stand before the assignment of null.
            if tag.may_be_null() {
                self.learn(object, held.offset + MAY_BE_NULL);
            }
        }
        if !folded && self.facts.found.contains(&(node, held.offset + MAY_BE_NULL)) {
            tag = tag.or_null();
        }
        let once = !self.facts.found.contains(&(node, held.offset));
        if folded
            || once && expr.operands().is_empty() && (initial && self.is_stable(&expr) || !matches!(expr, Expr::Var(_)))
        {
            known = Some(expr.clone());
        }
        if !folded && (known.is_none() || !initial) {
            let stable = once && initial;
            self.body.variables[var.0 as usize] = super::Variable { stable, unrolls: stable && self.unrolls(&expr) };
            self.emit(Stmt::Assign(var, expr));
        }
        self.objects[object].cells[at] = Cell { leaf: held, var, known, tag, written: true };
        Ok(())
    }

    /// What a pointer that may hold either value points to. A value that points nowhere may be null.
    pub(super) fn either(&mut self, a: Tag, b: Tag) -> Fallible<Tag> {
        let merged = self.merge(a, b)?;
        Ok(if a == Tag::None || b == Tag::None { merged.or_null() } else { merged })
    }

    /// The same, where no tag means that nothing is known yet.
    pub(super) fn merge(&mut self, a: Tag, b: Tag) -> Fallible<Tag> {
        if a.may_be_null() || b.may_be_null() {
            let [a, b] = [a, b].map(|tag| tag.region().map_or(Tag::None, Tag::Points));
            return self.merge(a, b).map(Tag::or_null);
        }
        Ok(match (a, b) {
            (Tag::Optional(..), _) if a == b || b == Tag::None => a,
            (Tag::None, Tag::Optional(..)) => b,
            (Tag::Optional(..), _) | (_, Tag::Optional(..)) => return self.untestable_pointer(),
            (Tag::Points(x), Tag::Points(y)) if x != y => match (x, y) {
                (Region::Global { .. }, Region::Global { .. }) => Tag::Points(GLOBAL),
                (Region::Shared(_), Region::Shared(_)) if !self.facts.merge_shared => {
                    (self.facts.merge_shared, self.facts.changed) = (true, true);
                    a
                }
                _ => Tag::Points(Region::Generic),
            },
            (Tag::Points(_), _) => a,
            (_, Tag::Points(_)) => b,
            _ => Tag::None,
        })
    }

    /// Remembers what a pointer that is stored in an array points to.
    pub(super) fn store_tag(&mut self, object: usize, address: &Expr, leaf: Leaf, tag: Tag) -> Fallible<()> {
        if matches!(tag, Tag::None | Tag::Symbol(_)) {
            return Ok(());
        }
        match self.cell(object, address, leaf) {
            Some(at) => self.objects[object].cells[at].tag = self.merge(self.objects[object].cells[at].tag, tag)?,
            None => self.objects[object].scattered = self.merge(self.objects[object].scattered, tag)?,
        }
        Ok(())
    }

    pub(super) fn stored_tag(&mut self, object: usize, address: &Expr, leaf: Leaf) -> Fallible<Tag> {
        let Object { cells, scattered, .. } = &self.objects[object];
        let wanted = fold::constant(address).map(|address| (address as u64).wrapping_add(leaf.offset));
        let reached =
            |cell: &&Cell| cell.leaf.int == leaf.int && wanted.is_none_or(|offset| offset == cell.leaf.offset);
        let (tags, scattered): (Vec<_>, _) =
            (cells.iter().filter(reached).map(|cell| cell.tag).collect_vec(), *scattered);
        self.work += cells.len() / 16;
        // An operator's class keeps arrays of global tensors beside its pointers to the pipe and the tiling data.
        if self.body.dialect == Some(Dialect::Ascend) {
            let global = Tag::Points(GLOBAL);
            match tags[..] {
                [own @ Tag::Points(_)] if wanted.is_some() => return Ok(own),
                _ if wanted.is_none() && (scattered == global || tags.contains(&global)) => return Ok(global),
                _ => {}
            }
        }
        let tag = tags.into_iter().try_fold(scattered, |all, tag| self.merge(all, tag))?;
        self.note_holder(self.objects[object].node, ANYWHERE, tag);
        Ok(tag)
    }

    /// Moves an array from registers to local memory if unrolling does not make this address a constant.
    pub(super) fn index_array(&mut self, array: usize, address: &Expr) {
        if array >= self.body.parameter_arrays
            && !self.unrolls(address)
            && !self.unevaluated
            && self.body.dialect == Some(Dialect::Cuda)
        {
            self.body.arrays[array].space = Space::Local;
        }
    }

    pub(super) fn unrolls(&self, expr: &Expr) -> bool {
        !fold::contains(expr, &|node| match node {
            Expr::Var(var) => !self.body.variables[var.0 as usize].unrolls,
            _ => matches!(node, Expr::Builtin(..) | Expr::Opaque(..)),
        })
    }

    /// Whether no later assignment can change the expression's value.
    pub(super) fn is_stable(&self, expr: &Expr) -> bool {
        !fold::contains(expr, &|node| matches!(node, Expr::Var(var) if !self.body.variables[var.0 as usize].stable))
    }

    fn hoist(&mut self, expr: Expr) -> Expr {
        if self.folding {
            return Expr::Opaque(Vec::new(), self.site.span);
        }
        let var = self.variable(true);
        self.body.variables[var.0 as usize].unrolls = self.unrolls(&expr);
        self.emit(Stmt::Assign(var, expr));
        Expr::Var(var)
    }

    /// The expression's present value, whatever is assigned later.
    pub(super) fn stable(&mut self, expr: Expr) -> Expr {
        if self.is_stable(&expr) { expr } else { self.hoist(expr) }
    }

    /// The expression in a form that is free to use twice.
    pub(super) fn leaf(&mut self, expr: Expr) -> Expr {
        if expr.operands().is_empty() { expr } else { self.hoist(expr) }
    }

    pub(super) fn bounded(&mut self, expr: Expr) -> Expr {
        if fold::size(&expr) > EXPRESSION_NODES { self.hoist(expr) } else { expr }
    }
}
