//! Structs, classes, unions and closures: their layout, members and construction.

use super::names::Binding;
use super::overload::Generic;
use super::value::{Operand, Place, Value};
use super::{Lowerer, fold};
use crate::lang::ast::{self, Argument, CONSTRUCTOR, StmtKind};
use crate::lang::lexer::Name;
use crate::lang::types::{Layout, Leaf, Type};
use crate::lang::{Fallible, limits};
use std::rc::Rc;

#[derive(Default)]
pub struct Struct {
    pub name: Name,
    pub union: bool,
    pub fields: Vec<Field>,
    /// What its methods can see, apart from its fields: its own members, and the names around its definition.
    pub members: Vec<(Name, Binding)>,
    /// The arguments of the template that it is an instance of.
    pub arguments: Vec<Generic>,
    pub is_closure: bool,
    /// The overloads that it stands for, if it is a function passed by name.
    pub functions: Vec<Binding>,
    /// Whether a variable of this type runs code even without a value.
    constructs: bool,
}

#[derive(Clone)]
pub struct Field {
    pub variable: Rc<ast::Variable>,
    pub ty: Type,
    pub offset: u64,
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
        let spelt: Vec<_> = arguments.iter().map(|argument| self.spell(argument)).collect();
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
        let declared = match self.visible(name).next() {
            Some(Binding::Type(Type::Struct(id))) if structure.members.is_none() || self.layouts.0[*id].align == 0 => {
                Some(*id)
            }
            _ => None,
        };
        let id = id.or(declared).unwrap_or_else(|| self.new_struct(name, Vec::new()));
        self.check_same_type(&structure.name, &Type::Struct(id))?;
        self.names.define(name.clone(), Binding::Type(Type::Struct(id)));
        let Some(members) = &structure.members else { return Ok(()) };
        let mark = self.names.mark();
        let mut layout = Layout {
            align: self.alignment(structure.align.as_deref())?,
            leaves: Some(Vec::new()),
            ..Layout::default()
        };
        self.structs[id].union = structure.union;
        for member in members {
            match &member.kind {
                StmtKind::Variable(field) if !field.storage.is_static => self.add_field(id, field, &mut layout)?,
                StmtKind::Function(method) => {
                    self.structs[id].constructs |= &*method.name.text == CONSTRUCTOR;
                    self.define_function(method, Some(id))?;
                }
                StmtKind::Template(template) => {
                    self.names.define(template.name.text.clone(), Binding::Template(template.clone(), Some(id)))
                }
                _ => self.while_folding(member)?,
            }
        }
        self.structs[id].members = self.locals();
        self.structs[id].members.retain(|(name, binding)| {
            &**name != CONSTRUCTOR || matches!(binding, Binding::Function(_, owner) if *owner == Some(id))
        });
        self.names.close(mark);
        layout.bytes = layout.bytes.max(1).next_multiple_of(layout.align);
        self.layouts.0[id] = Layout { name: std::mem::take(&mut self.layouts.0[id].name), ..layout };
        Ok(())
    }

    fn while_folding(&mut self, member: &ast::Stmt) -> Fallible<()> {
        let outer = (std::mem::replace(&mut self.folding, true), std::mem::take(&mut self.unevaluated));
        let result = self.statement(member);
        (self.folding, self.unevaluated) = outer;
        result
    }

    fn alignment(&mut self, argument: Option<&Argument>) -> Fallible<u64> {
        let Some(argument) = argument else { return Ok(1) };
        match self.generic(argument)? {
            Generic::Type(ty) => Ok(self.layouts.align(&ty).max(1)),
            Generic::Integer(bytes @ 1..=4096) if bytes.count_ones() == 1 => Ok(bytes as u64),
            Generic::Integer(bytes) => self.fail(format!("an alignment is a power of two up to 4096, not {bytes}")),
        }
    }

    #[inline(never)]
    fn add_field(&mut self, id: usize, variable: &Rc<ast::Variable>, layout: &mut Layout) -> Fallible<()> {
        let (ty, _) = self.resolve_type(&variable.ty, None)?;
        self.point_at(variable.name.span);
        if variable.ty.reference {
            return self.fail_with("references as members are not supported", "use a pointer");
        }
        self.check_complete(&ty)?;
        let (bytes, align) =
            (self.layouts.bytes(&ty), self.layouts.align(&ty).max(self.alignment(variable.align.as_deref())?));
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
        self.structs[id].fields.push(Field { variable: variable.clone(), ty, offset });
        Ok(())
    }

    fn constructs(&self, ty: &Type) -> bool {
        matches!(ty.element(), Type::Struct(id) if self.structs[*id].constructs)
    }

    /// Each field's name and place, with those of anonymous members.
    pub(super) fn fields(&mut self, object: &Place) -> Vec<(Name, Place)> {
        let (mut found, mut pending) = (Vec::new(), vec![object.clone()]);
        while let Some(object) = pending.pop() {
            let Type::Struct(id) = object.ty else { continue };
            for field in &self.structs[id].fields {
                self.work += 1;
                let mut place = Place {
                    ty: field.ty.clone(),
                    address: fold::offset(object.address.clone(), field.offset),
                    member: self.member_at(&object, field.offset),
                    ..object.clone()
                };
                place.qualifiers.volatile |=
                    field.variable.ty.qualifiers.volatile && field.variable.ty.layers.is_empty();
                let name = field.variable.name.text.clone();
                if name.is_empty() { pending.push(place) } else { found.push((name, place)) }
            }
        }
        found
    }

    #[inline(never)]
    pub(super) fn member(&mut self, object: &ast::Expr, name: &ast::Ident) -> Fallible<Operand> {
        let object = self.operand(object)?;
        let object = self.materialise(object)?;
        self.field(&object, name)
    }

    #[inline(never)]
    pub(super) fn field(&mut self, object: &Place, name: &ast::Ident) -> Fallible<Operand> {
        let fields = self.fields(object);
        let members = if let Type::Struct(id) = object.ty { &self.structs[id].members[..] } else { &[] };
        if let Some((_, place)) = fields.iter().find(|field| field.0 == name.text) {
            return Ok(Operand::Place(place.clone()));
        }
        match members.iter().rfind(|member| member.0 == name.text) {
            Some((_, Binding::Place(place))) => Ok(Operand::Place(place.clone())),
            Some((_, Binding::Constant(value))) => Ok(Operand::Value(value.clone())),
            _ => {
                let known: Vec<&str> =
                    fields.iter().map(|field| &*field.0).chain(members.iter().map(|member| &*member.0)).collect();
                let error = self.error(format!("`{}` has no member `{}`", self.layouts.name(&object.ty), name.text));
                let error = if self.frame.in_prelude { error } else { error.at(name.span) };
                let error = if object.ty.is_pointer() { error.with_help("use `->` on a pointer") } else { error };
                Err(error.suggest(&name.text, &known).into())
            }
        }
    }

    /// Initialises a field from its declaration, if that has a value.
    pub(super) fn default_field(&mut self, object: &Place, index: usize) -> Fallible<bool> {
        let Type::Struct(id) = object.ty else { return Ok(false) };
        let Field { variable, ty, offset } = self.structs[id].fields[index].clone();
        let Some(value) = &variable.value else { return Ok(false) };
        let outer = self.open_frame(variable.name.span, Some(id));
        self.define_this(object.clone());
        let place = Place { ty, address: fold::offset(object.address.clone(), offset), member: None, ..object.clone() };
        let result = self.operand(value).and_then(|value| self.initialise(place, value));
        self.close_frame(outer);
        result.map(|()| true)
    }

    pub(super) fn define_this(&mut self, object: Place) {
        for (name, place) in self.fields(&object) {
            self.names.define(name, Binding::Place(place));
        }
        self.names.define("this".into(), Binding::Constant(object.pointer()));
    }

    /// What a declaration without a value does.
    pub(super) fn construct_default(&mut self, place: Place) -> Fallible<()> {
        if self.has_constructor(&place.ty) {
            self.construct(place, Vec::new())
        } else {
            self.construct_fields(&place, &[])
        }
    }

    /// Gives each field its value from a constructor's list or from its declaration.
    pub(super) fn construct_fields(&mut self, object: &Place, given: &[(ast::Ident, ast::Expr)]) -> Fallible<()> {
        if !self.constructs(&object.ty) {
            return Ok(());
        }
        let outer = self.deepen()?;
        for (index, place) in self.elements(object)?.into_iter().enumerate() {
            let name = if let Type::Struct(id) = object.ty {
                Some(&self.structs[id].fields[index].variable.name.text)
            } else {
                None
            };
            if let Some((_, value)) = given.iter().find(|(field, _)| Some(&field.text) == name) {
                let value = self.operand(value)?;
                self.initialise(place, value)?;
            } else if !self.default_field(object, index)? {
                self.construct_default(place)?;
            }
        }
        self.site = outer;
        Ok(())
    }

    pub(super) fn construct(&mut self, place: Place, arguments: Vec<Operand>) -> Fallible<()> {
        self.call_method(
            place,
            &ast::Segment { name: ast::Ident { text: CONSTRUCTOR.into(), span: self.site.span }, arguments: None },
            arguments,
        )
        .map(drop)
    }

    /// A function that is passed by name is a type of its own, as a lambda is.
    pub(super) fn function_type(&mut self, path: &ast::Path) -> Fallible<Type> {
        let functions = self.candidates(path)?;
        let first = |all: &[Binding]| {
            if let Some(Binding::Function(function, _)) = all.first() { Some(Rc::as_ptr(function)) } else { None }
        };
        self.work += self.structs.len() / 16;
        let id = self.structs.iter().position(|known| first(&known.functions) == first(&functions));
        let id = id.unwrap_or_else(|| self.empty_struct(&path.last.name.text));
        self.structs[id].functions = functions;
        Ok(Type::Struct(id))
    }

    fn empty_struct(&mut self, name: &Name) -> usize {
        let id = self.new_struct(name, Vec::new());
        self.layouts.0[id] = Layout { name: name.to_string(), bytes: 1, align: 1, leaves: Some(Vec::new()) };
        id
    }

    /// A lambda is a struct without fields, whose members are the names around it.
    pub(super) fn closure(&mut self, function: &Rc<ast::Function>, captures: &ast::Captures) -> Fallible<Value> {
        let (id, mut members) = (self.empty_struct(&"lambda".into()), self.locals());
        self.work += members.len() * function.words.len() / 64;
        for (name, binding) in &mut members {
            if let Binding::Place(place) = binding
                && captures.all_by_value != captures.exceptions.contains(name)
                && self.cells_of(place).is_some()
                && !matches!(place.ty, Type::Array(..))
                && function.words.contains(name)
            {
                let value = self.load(place.clone(), &[])?;
                *place = self.materialise(Operand::Value(value))?;
            }
        }
        members.retain(|member| !member.0.starts_with("operator") && &*member.0 != CONSTRUCTOR);
        members.push((function.name.text.clone(), Binding::Function(function.clone(), Some(id))));
        (self.structs[id].members, self.structs[id].is_closure) = (members, true);

        Ok(Value { ty: Type::Struct(id), parts: Vec::new() })
    }
}
