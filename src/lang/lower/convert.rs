//! Conversions between types, and initialisation from braced lists and constructors.

use super::value::{Operand, Place, Region, Scalar, Tag, Value};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::ir::{BinaryOp, Expr, Rounding};
use crate::lang::ast::CONSTRUCTOR;
use crate::lang::types::{INT, Type};
use crate::lang::{Fallible, ast};
use std::collections::VecDeque;

impl Lowerer {
    pub(super) fn mismatch<T>(&self, wanted: &str, found: &Type) -> Fallible<T> {
        self.fail(format!("expected {wanted}, found `{}`", self.layouts.name(found)))
    }

    /// Whether a number or a pointer is not zero.
    pub(super) fn truth(&mut self, value: Value) -> Fallible<Expr> {
        Ok(match (value.ty.int(), Self::as_real(&value)) {
            (_, Some(real)) => Expr::Const((real != 0.0).into()),
            _ if value.ty == Type::Bool => value.expr(),
            _ if value.ty.is_pointer() && value.parts[0].tag.may_be_null() => return self.untestable_pointer(),
            (Some(_), _)
                if value.ty.is_pointer()
                    && matches!(value.parts[0].region(), Region::Shared(_) | Region::Object(_)) =>
            {
                Expr::Const(1)
            }
            (Some(int), _) => {
                self.operation(BinaryOp::Ne, value.ty.promoted().int().unwrap_or(int), value.expr(), Expr::Const(0))
            }
            _ if value.ty.is_number() => self.on_floats(BinaryOp::Ne, value, Value::constant(INT, 0))?.expr(),
            _ => return self.mismatch("a condition", &value.ty),
        })
    }

    pub(super) fn untestable_pointer<T>(&self) -> Fallible<T> {
        self.fail_with(
            "a pointer that is sometimes null and sometimes into shared memory or a variable cannot be tested",
            "keep the condition in a `bool`, and test that",
        )
    }

    /// Converts as a cast does.
    pub(super) fn convert(&mut self, operand: Operand, to: &Type) -> Fallible<Value> {
        let operand = self.adapted(operand, Some(to))?;
        if matches!(to, Type::Struct(_) | Type::Array(..)) && operand.ty() != to || matches!(operand, Operand::List(_))
        {
            self.check_destructor(to)?;
            let place = self.temporary(to.clone());
            self.initialise(place.clone(), operand)?;
            return self.load(place, &[]);
        }
        let value = self.read(operand)?;
        let real = Self::as_real(&value);
        Ok(match (&value.ty, to) {
            (from, _) if from == to => value,
            (_, Type::Void) => Value::VOID,
            (_, Type::Bool) => Value::new(Type::Bool, self.truth(value)?),
            (Type::Float(_), Type::Int(int))
                if self.folding
                    && real.is_some_and(|real| int.wrap(real as i64) != real as i64 || real.abs() > 9e18) =>
            {
                return self.fail(format!("this does not fit in `{}`", self.layouts.name(to)));
            }
            (from, _) if let (Some(from), Some(int)) = (from.int(), to.int()) => {
                let adjustment = self.base_adjustment(&value.ty, to);
                let Scalar { expr, tag } =
                    if adjustment == 0 && to.is_pointer() { value.scalar() } else { value.scalar().present() };
                let expr = fold::offset(expr, adjustment as u64);
                // Only a pointer carries the promise of `__restrict__`.
                let tag =
                    if to.is_pointer() || !matches!(tag, Tag::Points(Region::Global { .. })) { tag } else { Tag::None };
                Value::new(to.clone(), Scalar { expr: self.bounded(fold::cast(expr, Some(from), int)), tag })
            }
            (from, _) if from.is_number() && to.is_number() => {
                let rounding = if to.format().is_some() { Rounding::Nearest } else { Rounding::ToZero };
                let result = self.convert_float(value.clone(), to, rounding)?;
                let cast = if to.is_integer() { "long".into() } else { self.layouts.name(to) };
                self.derived(result, &cast, &[value])
            }
            (from, _) => return self.mismatch(&format!("`{}`", self.layouts.name(to)), from),
        })
    }

    /// Converts as an assignment does, which is stricter than a cast.
    pub(super) fn coerce(&mut self, operand: Operand, to: &Type) -> Fallible<Value> {
        let from = operand.decayed();
        let null = matches!(&operand, Operand::Value(value) if value.as_constant() == Some(0));
        if from.is_pointer() && matches!(to, Type::Int(_)) || to.is_pointer() && from.is_number() && !null {
            return self.mismatch(&format!("`{}`", self.layouts.name(to)), &from);
        }
        if let (true, Operand::Value(value), Type::Int(int)) = (self.folding && self.calls.is_empty(), &operand, to)
            && let Some(number) = value.as_constant()
            && from.int().is_some_and(|from| from.bits > int.bits)
            && int.signed
            && int.wrap(number) != number
        {
            return self.fail_with(format!("{number} does not fit in `{}`", self.layouts.name(to)), "use `long long`");
        }
        self.convert(operand, to)
    }

    pub(super) fn value_as(&mut self, expr: &ast::Expr, ty: &Type) -> Fallible<Value> {
        let operand = self.operand(expr)?;
        let outer = self.enter(expr, expr.span)?;
        let value = self.coerce(operand, ty)?;
        self.site = outer;
        Ok(value)
    }

    /// Gives a new variable its first value.
    pub(super) fn initialise(&mut self, place: Place, operand: Operand) -> Fallible<()> {
        let outer = self.deepen()?;
        let operand = self.adapted(operand, Some(&place.ty))?;
        match operand {
            Operand::List(mut items) if items.len() == 1 && self.is_copied_whole(items[0].ty(), &place.ty) => {
                self.initialise(place, items.remove(0))?
            }
            // Only the first of Ascend's options is kept: it is a layout that a copy may need.
            Operand::List(mut items) if self.is_options(&place.ty) => {
                items.truncate(usize::from(items.first().is_some_and(|first| first.ty().is_integer())));
                self.construct(place, items)?
            }
            Operand::List(items) if self.lists_a_vector(&items, &place.ty) => {
                self.construct_default(place.clone())?;
                let push = ast::Path::of(ast::Ident { text: "push_back".into(), span: self.site.span });
                items
                    .into_iter()
                    .try_for_each(|item| self.call_method(place.clone(), &push.last, vec![item]).map(drop))?
            }
            Operand::List(items) if let Some(element) = self.listed_type(&place.ty) => {
                let count = Operand::Value(Value::constant(INT, items.len() as i64));
                let array = self.temporary(Type::Array(element.into(), items.len() as u64));
                self.initialise(array.clone(), Operand::List(items))?;
                self.fill(place, &mut [Operand::Place(array), count].into())?
            }
            Operand::List(items) if self.has_constructor(&place.ty) && !self.gives_fields(&place.ty, &items) => {
                self.construct(place, items)?
            }
            Operand::List(items) => {
                let mut items = VecDeque::from(items);
                self.fill(place.clone(), &mut items)?;
                if !items.is_empty() {
                    return self.fail(format!("there are too many values for `{}`", self.layouts.name(&place.ty)));
                }
            }
            _ if operand.ty() != &place.ty && self.has_constructor(&place.ty) => {
                self.construct(place, vec![operand])?
            }
            _ if matches!(place.ty, Type::Array(..)) => return self.mismatch("a braced list", operand.ty()),
            _ if matches!(place.ty, Type::Struct(_)) && operand.ty() != &place.ty => {
                return self.mismatch(&format!("`{}`", self.layouts.name(&place.ty)), operand.ty());
            }
            _ => {
                let value = self.coerce(operand, &place.ty)?;
                self.store(place, value, &[], true)?;
            }
        }
        self.site = outer;
        Ok(())
    }

    /// Whether these are the elements of the prelude's `std::vector`, rather than its length.
    fn lists_a_vector(&self, items: &[Operand], ty: &Type) -> bool {
        let is_vector =
            |id: usize| self.structs[id].fields.first().is_some_and(|field| &*field.variable.name.text == "__count");
        matches!(ty, Type::Struct(id) if is_vector(*id)) && !matches!(items, [Operand::Named(..)])
    }

    /// The `T` of an `initializer_list<T>`.
    pub(super) fn listed_type(&self, ty: &Type) -> Option<Type> {
        let Type::Struct(id) = *ty else { return None };
        self.structs[id].fields.first().filter(|_| &*self.structs[id].name == "initializer_list")?.ty.inner().cloned()
    }

    /// A launch may give the fields of a class, whose constructor needs the host: by name, or where no constructor fits.
    fn gives_fields(&mut self, class: &Type, items: &[Operand]) -> bool {
        if !self.folding || !self.calls.is_empty() || items.is_empty() {
            return false;
        }
        let constructors = self.methods(class, CONSTRUCTOR);
        items.iter().any(|item| matches!(item, Operand::Named(..)))
            || matches!(class, Type::Struct(id) if self.structs[*id].fields.len() == items.len())
                && self.choose_overload(&constructors, &[], &items.iter().collect_vec()).is_err()
    }

    fn is_copied_whole(&mut self, from: &Type, to: &Type) -> bool {
        from == to || self.base_offset(from, to).is_some() || self.conversion_to(from, Some(to)).is_some()
    }

    pub(super) fn has_constructor(&self, ty: &Type) -> bool {
        matches!(ty, Type::Struct(id) if self.structs[*id].member(CONSTRUCTOR).next().is_some())
    }

    /// Initialises an aggregate's elements in order, with inner braces optional; the rest are zero.
    fn fill(&mut self, place: Place, items: &mut VecDeque<Operand>) -> Fallible<()> {
        let outer = self.deepen()?;
        if matches!(place.ty, Type::Array(..) | Type::Struct(_)) {
            for (index, element) in self.elements(&place)?.into_iter().enumerate() {
                let field = if let Type::Struct(id) = place.ty {
                    Some(self.structs[id].fields[index].variable.clone())
                } else {
                    None
                };
                let is_whole = match items.front_mut() {
                    Some(Operand::Named(name, _)) if field.as_ref().is_none_or(|field| field.name.text != *name) => {
                        None
                    }
                    Some(item) => {
                        if let Operand::Named(_, value) = item {
                            *item = (**value).clone();
                        }
                        if field.is_some_and(|field| field.ty.reference) {
                            *item = Operand::Value(self.materialise(item.clone())?.pointer());
                        }
                        Some(
                            matches!(item, Operand::List(_))
                                || self.is_copied_whole(item.ty(), &element.ty)
                                || self.has_constructor(&element.ty),
                        )
                    }
                    None => None,
                };
                match is_whole {
                    Some(true) => self.initialise(element, items.pop_front().unwrap_or(Operand::List(Vec::new())))?,
                    None if self.default_field(&place, index)? => {}
                    None => self.initialise(element, Operand::List(Vec::new()))?,
                    Some(false) => self.fill(element, items)?,
                }
            }
        } else {
            let zero = Operand::Value(Value::constant(INT, 0));
            self.initialise(place, items.pop_front().unwrap_or(zero))?;
        }
        self.site = outer;
        Ok(())
    }

    /// An array's elements, or a struct's fields; of a union, the first.
    pub(super) fn elements(&mut self, place: &Place) -> Fallible<Vec<Place>> {
        self.leaves(&place.ty)?;
        let part = |ty: &Type, offset| Place {
            ty: ty.clone(),
            address: fold::offset(place.address.clone(), offset),
            ..place.clone()
        };
        Ok(match &place.ty {
            Type::Array(element, length) => {
                (0..*length).map(|index| part(element, index * self.layouts.bytes(element))).collect_vec()
            }
            Type::Struct(id) => {
                let fields = self.structs[*id].fields.iter().take(if self.structs[*id].union { 1 } else { usize::MAX });
                fields.map(|field| Place { bits: field.bits, ..part(&field.ty, field.offset) }).collect_vec()
            }
            _ => Vec::new(),
        })
    }
}
