//! Structs, classes and unions: their layout and members.

use super::copy::Lifecycle;
use super::names::Binding;
use super::template::Generic;
use super::value::{Bits, Operand, Place};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
use crate::lang::ast::{self, Argument, CONSTRUCTOR, StmtKind, VIRTUAL_TABLE};
use crate::lang::lexer::Name;
use crate::lang::types::{Float, Layout, Leaf, Type};
use crate::lang::{Fallible, limits};
use std::rc::Rc;

#[derive(Default)]
pub struct Struct {
    pub name: Name,
    pub union: bool,
    packing: Option<u64>,
    /// A base class that takes room is a field without a name.
    pub fields: Vec<Field>,
    /// Each base class, however far back, with its offset.
    pub bases: Vec<(usize, u64)>,
    /// What its methods can see, apart from its fields: its own members, and the names around its definition.
    pub members: Vec<(Name, Binding)>,
    /// Where the names around it end among the members.
    own_from: usize,
    /// The arguments of the template that it is an instance of.
    pub arguments: Vec<Generic>,
    pub is_closure: bool,
    /// The overloads that it stands for, if it is a function passed by name.
    pub functions: Vec<Binding>,
    /// Whether a variable of this type runs code even without a value.
    constructs: bool,
    pub lifecycle: Lifecycle,
    /// Why a base or a field is left out. The layout is then not the real one, which matters only in memory.
    pub gap: Option<Rc<Diagnostic>>,
}

#[derive(Clone)]
pub struct Field {
    pub variable: Rc<ast::Variable>,
    pub ty: Type,
    pub offset: u64,
    pub bits: Option<Bits>,
}

/// A template with its arguments, and what they made.
pub struct Instance {
    pub template: Rc<ast::Template>,
    pub owner: Option<usize>,
    pub arguments: Vec<Generic>,
    pub binding: Binding,
}

impl Struct {
    pub fn member(&self, name: &str) -> impl Iterator<Item = &Binding> {
        self.members.iter().rev().filter(move |member| &*member.0 == name).map(|member| &member.1)
    }
}

impl Lowerer {
    pub(super) fn new_struct(&mut self, name: &Name, arguments: Vec<Generic>) -> usize {
        let spelt = arguments.iter().map(|argument| self.spell(argument)).collect_vec();
        let mut full = if spelt.is_empty() { name.to_string() } else { format!("{name}<{}>", spelt.join(", ")) };
        full.truncate(200);
        self.work += 16;
        self.layouts.0.push(Layout { name: full, ..Layout::default() });
        self.structs.push(Struct { name: name.clone(), arguments, ..Struct::default() });
        self.structs.len() - 1
    }

    /// `id` is given for a template's instance, which is numbered before it is defined.
    #[inline(never)]
    pub(super) fn define_struct(&mut self, structure: &ast::Struct, id: Option<usize>) -> Fallible<()> {
        let name = &structure.name.text;
        let declared =
            self.names.find(name).next().filter(|(at, _)| *at >= self.frame.base && self.is_in_this_namespace(*at));
        let declared = match (declared, self.visible(name).next(), &structure.members) {
            (Some((_, Binding::Type(Type::Struct(id)))), ..) if self.layouts.0[*id].align == 0 => Some(*id),
            // As in `struct Node* next`.
            (_, Some(_), None) if id.is_none() => return Ok(()),
            _ => None,
        };
        let id = id.or(declared).unwrap_or_else(|| self.new_struct(name, Vec::new()));
        let around = self.locals();
        self.names.define(name.clone(), Binding::Type(Type::Struct(id)));
        let Some(members) = &structure.members else { return Ok(()) };
        let mark = self.names.mark();
        let mut layout = Layout {
            align: self.alignment(structure.align.as_deref())?,
            leaves: Some(Vec::new()),
            ..Layout::default()
        };
        let own = &mut self.structs[id];
        (own.union, own.packing, own.members) = (structure.union, structure.packing, around);
        own.members.retain(|member| &*member.0 != CONSTRUCTOR);
        own.own_from = own.members.len();
        let inherits_constructors = members.iter().any(|member| matches!(&member.kind, StmtKind::Using(path) if path.qualifiers.last().is_some_and(|base| base.name.text == path.last.name.text)));
        structure.bases.iter().try_for_each(|base| self.add_base(id, base, inherits_constructors, &mut layout))?;
        // A member may use the methods before it, so each is visible to them at once.
        let mut seen = mark - 1;
        for member in members.iter().map(Some).chain([None]) {
            let added = self.names.since(seen).map(|(name, binding)| (name.clone(), binding.clone()));
            self.structs[id].members.extend(added);
            seen = self.names.mark();
            member.into_iter().try_for_each(|member| self.add_member(id, member, &mut layout))?;
        }
        self.names.close(mark);
        layout.bytes = layout.bytes.max(1).next_multiple_of(layout.align);
        self.layouts.0[id] = Layout { name: std::mem::take(&mut self.layouts.0[id].name), ..layout };
        Ok(())
    }

    fn add_member(&mut self, id: usize, member: &ast::Stmt, layout: &mut Layout) -> Fallible<()> {
        match &member.kind {
            StmtKind::Variable(field) if &*field.name.text == VIRTUAL_TABLE && self.is_polymorphic(id) => Ok(()),
            StmtKind::Variable(field) if !field.storage.is_static => match self.part_type(id, field)? {
                Some(ty) => self.add_field(id, field, ty, layout).map(drop),
                None if field.ty.reference || matches!(field.ty.layers[..], [ast::Layer::Pointer(_)]) => {
                    self.add_field(id, field, Type::Void.pointer(Default::default()), layout).map(drop)
                }
                None => Ok(()),
            },
            StmtKind::Function(method) => {
                let own = &mut self.structs[id];
                own.constructs |= &*method.name.text == CONSTRUCTOR;
                own.lifecycle.add_method(&own.name, method);
                self.define_function(method, Some(id))
            }
            StmtKind::Template(template) => {
                self.names.define(template.name.text.clone(), Binding::Template(template.clone(), Some(id)));
                Ok(())
            }
            StmtKind::Using(_) => Ok(()),
            StmtKind::Struct(inner)
                if inner.members.is_some() && !inner.name.text.contains('#') && !self.frame.in_prelude =>
            {
                self.while_folding(member)?;
                let defined = self.visible(&inner.name.text).next().cloned();
                if let Some(Binding::Type(Type::Struct(inner))) = defined {
                    self.layouts.0[inner].name =
                        format!("{:.200}::{}", self.layouts.0[id].name, self.structs[inner].name);
                }
                Ok(())
            }
            _ => self.while_folding(member),
        }
    }

    #[inline(never)]
    fn add_base(
        &mut self,
        id: usize,
        variable: &Rc<ast::Variable>,
        inherits_constructors: bool,
        layout: &mut Layout,
    ) -> Fallible<()> {
        let Some(ty) = self.part_type(id, variable)? else { return Ok(()) };
        let Type::Struct(base) = ty else { return self.mismatch("a struct", &ty) };
        self.check_complete(&ty)?;
        self.add_lifecycle(id, &ty);
        let offset = if self.structs[base].fields.is_empty() { 0 } else { self.add_field(id, variable, ty, layout)? };
        let further = self.structs[base].bases.iter().map(|&(further, inner)| (further, offset + inner));
        let bases = std::iter::once((base, offset)).chain(further).collect_vec();
        let is_repeated = |&(base, _): &(usize, u64)| {
            !self.structs[base].fields.is_empty() && self.structs[id].bases.iter().any(|known| known.0 == base)
        };
        if self.is_polymorphic(base) && bases.iter().any(is_repeated) {
            return self.unsupported("a `virtual` base that is inherited twice is");
        }
        // The template's own parameters hide a base's names.
        let is_hidden =
            |name: &Name| self.structs[id].members[..self.structs[id].own_from].iter().any(|own| own.0 == *name);
        let inherited = self.structs[base].members[self.structs[base].own_from..].iter();
        let inherited = inherited.filter(|(name, _)| {
            if &**name == CONSTRUCTOR {
                inherits_constructors
            } else {
                !is_hidden(name) && *name != self.structs[id].name
            }
        });
        let inherited = inherited.cloned().collect_vec();
        self.work += 4 * (bases.len() + inherited.len());
        inherited.into_iter().for_each(|(name, binding)| self.names.define(name, binding));
        self.structs[id].bases.extend(bases);
        Ok(())
    }

    fn while_folding(&mut self, member: &ast::Stmt) -> Fallible<()> {
        let outer = (std::mem::replace(&mut self.folding, true), std::mem::take(&mut self.unevaluated));
        let result = self.statement_or_skip(member);
        (self.folding, self.unevaluated) = outer;
        result
    }

    fn alignment(&mut self, argument: Option<&Argument>) -> Fallible<u64> {
        let Some(argument) = argument else { return Ok(1) };
        match self.generic(argument)? {
            Generic::Type(ty) => Ok(self.layouts.align(&ty).max(1)),
            Generic::Integer(bytes @ 1..=4096) if bytes.count_ones() == 1 => Ok(bytes as u64),
            other => self.fail(format!("an alignment is a power of two up to 4096, not {}", self.spell(&other))),
        }
    }

    /// The type of a base or a field. One that is not known, as a host library's often is not, stands for its error.
    fn part_type(&mut self, id: usize, part: &ast::Variable) -> Fallible<Option<Type>> {
        let site = self.site;
        let error = match self.resolve_type(&part.ty, None) {
            Ok((ty, qualifiers)) => {
                let ty = if part.ty.reference { ty.pointer(qualifiers) } else { ty };
                self.structs[id].gap = self.structs[id].gap.clone().or(self.gap_in(&ty));
                return Ok(Some(ty));
            }
            Err(error)
                if error.message.starts_with("unknown type") || error.message.ends_with("` is not supported") =>
            {
                error
            }
            Err(error) => return Err(error),
        };
        self.site = site;
        if !part.ty.reference && !matches!(part.ty.layers[..], [ast::Layer::Pointer(_)]) {
            self.structs[id].gap.get_or_insert(Rc::new((*error).clone()));
        }
        self.define_broken(vec![part.name.text.clone()], *error, true);
        Ok(None)
    }

    pub(super) fn field_align(&self, id: usize, ty: &Type) -> u64 {
        self.layouts.align(ty).min(self.structs[id].packing.unwrap_or(u64::MAX))
    }

    fn gap_in(&self, ty: &Type) -> Option<Rc<Diagnostic>> {
        if let Type::Struct(id) = *ty.element() { self.structs[id].gap.clone() } else { None }
    }

    /// Refuses a type whose real size and offsets are not known.
    pub(super) fn check_layout(&self, ty: &Type) -> Fallible<()> {
        self.gap_in(ty).map_or(Ok(()), |gap| Err(Box::new((*gap).clone())))
    }

    /// Gives its offset.
    #[inline(never)]
    fn add_field(&mut self, id: usize, variable: &Rc<ast::Variable>, ty: Type, layout: &mut Layout) -> Fallible<u64> {
        self.point_at(variable.name.span);
        // The last field may be an array without a length.
        self.check_complete(ty.element())?;
        let (bytes, align) =
            (self.layouts.bytes(&ty), self.field_align(id, &ty).max(self.alignment(variable.align.as_deref())?));
        let bits = self.next_bits(id, variable, &ty, layout)?;
        if bits.is_some_and(|bits| bits.first > 0) {
            self.structs[id].fields.push(Field { variable: variable.clone(), ty, offset: layout.bytes - bytes, bits });
            return Ok(layout.bytes - bytes);
        }
        let offset = if self.structs[id].union { 0 } else { layout.bytes.next_multiple_of(align) };
        // A union is copied as its largest member, and as an integer where there is a choice.
        let leaves = self.layouts.leaves(&ty);
        let integral = leaves.iter().flatten().all(|leaf| !leaf.is_float);
        if offset > 0
            || bytes > layout.bytes
            || bytes == layout.bytes
                && integral
                && leaves.as_ref().map(Vec::len) <= layout.leaves.as_ref().map(Vec::len)
        {
            let before = if offset > 0 { layout.leaves.take() } else { Some(Vec::new()) };
            layout.leaves = before.zip(leaves).and_then(|(mut all, leaves)| {
                self.work += leaves.len();
                all.extend(leaves.into_iter().map(|leaf| Leaf { offset: leaf.offset + offset, ..leaf }));
                (all.len() as u64 <= limits::SCALARS).then_some(all)
            });
        }
        (layout.bytes, layout.align) = (layout.bytes.max(offset + bytes), layout.align.max(align));
        if layout.bytes > limits::BUFFER_BYTES {
            return self.fail("this makes 1 TiB or more, which is too large");
        }
        self.structs[id].constructs |= variable.value.is_some() || self.constructs(&ty);
        self.add_lifecycle(id, &ty);
        self.structs[id].fields.push(Field { variable: variable.clone(), ty, offset, bits });
        Ok(offset)
    }

    fn add_lifecycle(&mut self, id: usize, part: &Type) {
        let part = self.lifecycle(part);
        self.structs[id].lifecycle.add_part(part);
    }

    pub(super) fn is_built_in(&self, id: usize) -> bool {
        self.structs[id].fields.iter().all(|field| field.variable.name.span == Span::default())
    }

    pub(super) fn constructs(&self, ty: &Type) -> bool {
        matches!(ty.element(), Type::Struct(id) if self.structs[*id].constructs)
    }

    /// Each field in order, with those of its bases and anonymous members. A later one hides an earlier.
    pub(super) fn fields(&mut self, object: &Place) -> Vec<(Name, Binding)> {
        let (mut found, mut pending) = (Vec::new(), vec![(None::<Rc<ast::Variable>>, object.clone())]);
        while let Some((variable, object)) = pending.pop() {
            if let Some(variable) = variable.filter(|variable| !variable.name.text.is_empty()) {
                let binding = if variable.ty.reference { Binding::Reference(object) } else { Binding::Place(object) };
                found.push((variable.name.text.clone(), binding));
                continue;
            }
            let Type::Struct(id) = object.ty else { continue };
            for field in self.structs[id].fields.iter().rev() {
                self.work += 1;
                let mut place = Place {
                    ty: field.ty.clone(),
                    address: fold::offset(object.address.clone(), field.offset),
                    member: self.member_at(&object, field.offset),
                    bits: field.bits,
                    ..object.clone()
                };
                place.qualifiers.constant &= !field.variable.storage.mutable;
                place.qualifiers.volatile |=
                    field.variable.ty.qualifiers.volatile && field.variable.ty.layers.is_empty();
                pending.push((Some(field.variable.clone()), place));
            }
        }
        found
    }

    /// What a member that is a reference refers to.
    pub(super) fn referent(&mut self, pointer: Place) -> Fallible<Place> {
        let pointer = self.load(pointer, &[])?;
        self.dereference(pointer)
    }

    #[inline(never)]
    pub(super) fn member(&mut self, object: &ast::Expr, name: &ast::Ident) -> Fallible<Operand> {
        let object = self.operand(object)?;
        let object = self.materialise(object)?;
        self.field(&object, name)
    }

    #[inline(never)]
    pub(super) fn field(&mut self, object: &Place, name: &ast::Ident) -> Fallible<Operand> {
        if let Some(field) = self.field_of_options(object, &name.text) {
            return field;
        }
        // The bits of CUDA's FP8 and of PyTorch's narrow floats.
        if let (Type::Float(format), Some(int), "x" | "__x") = (&object.ty, object.ty.held(), &*name.text)
            && *format < Float::Single
        {
            return Ok(Operand::Place(Place { ty: Type::Int(int), ..object.clone() }));
        }
        let fields = self.fields(object);
        let members = if let Type::Struct(id) = object.ty { &self.structs[id].members[..] } else { &[] };
        match members.iter().chain(&fields).rfind(|member| member.0 == name.text) {
            Some((_, Binding::Reference(pointer))) => self.referent(pointer.clone()).map(Operand::Place),
            Some((_, Binding::Broken { error, .. })) => Err(Box::new((**error).clone())),
            Some((_, Binding::Place(place))) => Ok(Operand::Place(place.clone())),
            Some((_, Binding::Constant(value))) => Ok(Operand::Value(value.clone())),
            _ => {
                let known: Vec<&str> =
                    fields.iter().map(|field| &*field.0).chain(members.iter().map(|member| &*member.0)).collect_vec();
                let error = self.error(format!("`{}` has no member `{}`", self.layouts.name(&object.ty), name.text));
                let error = if self.frame.in_prelude { error } else { error.at(name.span) };
                let error = if object.ty.is_pointer() { error.with_help("use `->` on a pointer") } else { error };
                Err(error.suggest(&name.text, &known).into())
            }
        }
    }

    pub(super) fn define_fields(&mut self, object: &Place) {
        self.fields(object).into_iter().for_each(|(name, binding)| self.names.define(name, binding));
    }

    pub(super) fn define_this(&mut self, object: Place) {
        self.define_fields(&object);
        self.names.define("this".into(), Binding::Constant(object.pointer()));
    }
}
