//! Expressions, in the order that C++ evaluates them.

use super::names::Binding;
use super::value::{Operand, Place, Value};
use super::{Lowerer, fold};
use crate::diagnostic::Span;
use crate::ir::{Dialect, Expr, Stmt};
use crate::lang::Fallible;
use crate::lang::ast::{self, Argument, ExprKind, Operator};
use crate::lang::lexer::among;
use crate::lang::types::{INT, Qualifiers, SIZE, Type};

impl Lowerer {
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Fallible<Value> {
        let operand = self.operand(expr)?;
        self.read(operand)
    }

    /// A value, through a conversion operator if it is a struct that has one.
    fn scalar_value(&mut self, expr: &ast::Expr, wanted: Option<&Type>) -> Fallible<Value> {
        let operand = self.operand(expr)?;
        self.read_scalar(operand, wanted)
    }

    pub(super) fn read_scalar(&mut self, operand: Operand, wanted: Option<&Type>) -> Fallible<Value> {
        let operand = self.adapted(operand, wanted)?;
        self.read(operand)
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Fallible<Expr> {
        let value = self.scalar_value(expr, Some(&Type::Bool))?;
        let outer = self.enter(expr, expr.span)?;
        let truth = self.truth(value)?;
        if self.folding && fold::constant(&truth).is_none() {
            return self.not_constant();
        }
        self.site = outer;
        Ok(truth)
    }

    pub(super) fn not_constant<T>(&self) -> Fallible<T> {
        self.fail("this must be a constant, but its value is not known before the kernel runs")
    }

    /// Evaluates before the kernel runs.
    pub(super) fn constant(&mut self, expr: &ast::Expr) -> Fallible<Value> {
        let (folding, out) = (std::mem::replace(&mut self.folding, true), std::mem::take(&mut self.out));
        let unevaluated = std::mem::take(&mut self.unevaluated);
        let value = self.scalar_value(expr, None);
        (self.folding, self.out, self.unevaluated) = (folding, out, unevaluated);
        value
    }

    pub(super) fn integer(&mut self, expr: &ast::Expr) -> Fallible<i64> {
        let value = self.constant(expr)?;
        let outer = self.enter(expr, expr.span)?;
        if !value.ty.is_integer() {
            return self.mismatch("an integer", &value.ty);
        }
        let integer = value.as_constant().map_or_else(|| self.not_constant(), Ok)?;
        self.site = outer;
        Ok(integer)
    }

    /// An expression's type. Nothing is emitted.
    pub(super) fn type_of(&mut self, expr: &ast::Expr) -> Fallible<Type> {
        let (folding, out) = (std::mem::take(&mut self.folding), std::mem::take(&mut self.out));
        let unevaluated = std::mem::replace(&mut self.unevaluated, true);
        let (site, nesting, statements) = (self.site, self.frame.nesting, self.statements);
        let operand = self.operand(expr);
        (self.folding, self.out, self.unevaluated) = (folding, out, unevaluated);
        (self.site, self.frame.nesting, self.statements) = (site, nesting, statements);
        Ok(operand?.ty().clone())
    }

    /// Evaluates for the side effects. A load still counts.
    pub(super) fn discard(&mut self, expr: &ast::Expr) -> Fallible<()> {
        let outer = self.enter(expr, expr.span)?;
        match &expr.kind {
            ExprKind::Postfix(operator, target) => drop(self.increment(operator, target, false)?),
            ExprKind::Chain(first, rest) if rest[0].0 == "," => {
                self.discard(first)?;
                rest.iter().try_for_each(|(_, next)| self.discard(next))?;
            }
            kind => {
                let operand = self.operand(expr)?;
                if let (Operand::Value(value), Some(Stmt::Atomic(atomic))) = (&operand, self.out.last_mut()) {
                    atomic.result.take_if(|var| value.parts.iter().all(|part| part.expr == Expr::Var(*var)));
                } else if matches!(kind, ExprKind::Index(_) | ExprKind::Member(..) | ExprKind::Prefix("*", _)) {
                    self.read(operand)?;
                }
            }
        }
        self.site = outer;
        Ok(())
    }

    pub(super) fn operand(&mut self, expr: &ast::Expr) -> Fallible<Operand> {
        let outer = self.enter(expr, expr.span)?;
        let mut operand = match &expr.kind {
            ExprKind::Path(path) => self.named_operand(path),
            ExprKind::Prefix(operator @ ("++" | "--"), target) => self.increment(operator, target, false),
            ExprKind::Postfix(operator, target) => self.increment(operator, target, true),
            ExprKind::Prefix(operator, operand) => self.prefix(operator, operand),
            ExprKind::Chain(first, rest) => self.chain(first, rest),
            ExprKind::Assign(operator, pair) => self.assignment(operator, &pair[0], &pair[1]),
            ExprKind::Conditional(parts) => self.conditional(parts),
            ExprKind::Index(pair) => self.index(&pair[0], &pair[1]),
            ExprKind::Member(object, member) => self.member(object, &member.name),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
            ExprKind::Cast(ty, operand) => self.cast(ty, operand),
            ExprKind::Braces(items) => self.items(items).map(Operand::List),
            ExprKind::Designated(name, value) => {
                self.operand(value).map(|value| Operand::Named(name.clone(), value.into()))
            }
            ExprKind::Fold(fold) => self.fold_pack(fold),
            kind => self.literal(kind).map(Operand::Value),
        }?;
        if let Operand::Place(place) = &mut operand {
            place.span = self.site.span;
        }
        self.site = outer;
        Ok(operand)
    }

    #[inline(never)]
    fn literal(&mut self, kind: &ExprKind) -> Fallible<Value> {
        match kind {
            ExprKind::Integer(value, ty) => Ok(Value::constant(ty.clone(), *value)),
            ExprKind::Real(value, ty) => Ok(self.real(ty.clone(), *value)),
            ExprKind::Lambda(function, captures) => self.closure(function, captures),
            ExprKind::PackLength(name) => self.pack_length(name),
            ExprKind::Requires(parameters, required) => Ok(self.meets(parameters, required)),
            ExprKind::Expand(..) => self.fail("`...` cannot stand here"),
            ExprKind::Sizeof(of) => {
                let ty = self.measured(of)?;
                self.check_layout(&ty).map(|()| Value::constant(SIZE, self.layouts.bytes(&ty) as i64))
            }
            ExprKind::Alignof(of) => self.measured(of).map(|ty| Value::constant(SIZE, self.layouts.align(&ty) as i64)),
            _ => Ok(Value::constant(Type::Void.pointer(Qualifiers::default()), 1)),
        }
    }

    pub(super) fn measured(&mut self, argument: &Argument) -> Fallible<Type> {
        match self.meaning(argument)? {
            Ok(Binding::Type(ty) | Binding::Place(Place { ty, .. }) | Binding::Constant(Value { ty, .. })) => Ok(ty),
            Ok(_) => self.fail("this has no size"),
            Err(expr) => self.type_of(expr),
        }
    }

    #[inline(never)]
    fn named_operand(&mut self, path: &ast::Path) -> Fallible<Operand> {
        let name = &path.last.name.text;
        match self.resolve(path)? {
            Binding::Place(place)
                if self.is_folded(&place)
                    && !self.is_constant_memory(&place)
                    && !(self.folding || self.unevaluated || place.qualifiers.constant) =>
            {
                self.fail_with(
                    format!("`{name}` is a host variable, which a kernel cannot use"),
                    "make it `const`, or pass it as an argument",
                )
            }
            Binding::Place(place) if self.body.dialect == Some(Dialect::Ascend) && self.is_cuda_index(name, &place) => {
                self.fail_with("this is CUDA, in an Ascend kernel", "use `GetBlockIdx()` and `GetBlockNum()`")
            }
            Binding::Place(place) if self.is_rehearsing() && self.is_top_level_constant(name) => {
                let value = self.load(place, &[])?;
                Ok(Operand::Value(self.named_constant(name, value)))
            }
            Binding::Place(place) => Ok(Operand::Place(Place { expires: false, ..place })),
            Binding::Constant(value) => Ok(Operand::Value(value)),

            _ => self.fail(format!("`{name}` is a type, not a value")),
        }
    }

    fn is_cuda_index(&self, name: &str, place: &Place) -> bool {
        among("threadIdx blockIdx blockDim gridDim", name)
            && self.is_folded(place)
            && !self.frame.in_prelude
            && !self.declares(name)
    }

    #[inline(never)]
    fn prefix(&mut self, operator: &str, operand: &ast::Expr) -> Fallible<Operand> {
        let operand = self.operand(operand)?;
        if matches!(operand.ty(), Type::Struct(id) if !self.structs[*id].functions.is_empty()) {
            return Ok(operand);
        }
        if operator == "&" && self.methods(operand.ty(), "operator&").iter().all(|it| !takes_no_arguments(it)) {
            let Operand::Place(place) = operand else { return self.fail("this has no address") };
            return Ok(Operand::Value(self.address_of(place)?));
        }
        if let Some(result) = self.overloaded(operator, &[&operand])? {
            return Ok(result);
        }
        let through_arrow = if operator == "*" { self.overloaded("->", &[&operand])? } else { None };
        let value = self.read_scalar(through_arrow.unwrap_or(operand), None)?;
        if operator == "*" {
            self.dereference(value).map(Operand::Place)
        } else {
            self.unary(operator, value).map(Operand::Value)
        }
    }

    #[inline(never)]
    fn chain(&mut self, first: &ast::Expr, rest: &[(Operator, ast::Expr)]) -> Fallible<Operand> {
        let mut left = self.operand(first)?;
        for (operator, right) in rest {
            if !matches!(left.ty(), Type::Struct(_)) {
                left = Operand::Value(self.read(left)?);
            }
            if right.span != Span::default() {
                self.site.span = first.span.to(right.span);
            }
            left = match *operator {
                "," => self.operand(right)?,
                "&&" | "||" => self.logical(*operator == "&&", left, right)?,
                _ => {
                    let right = self.operand(right)?;
                    self.binary(operator, left, right)?
                }
            };
        }
        Ok(left)
    }

    #[inline(never)]
    pub(super) fn binary(&mut self, operator: &str, left: Operand, right: Operand) -> Fallible<Operand> {
        if let Some(result) = self.overloaded(operator, &[&left, &right])? {
            return Ok(result);
        }
        let (left, right) = (self.read_scalar(left, None)?, self.read_scalar(right, None)?);
        self.arithmetic(operator, left, right).map(Operand::Value)
    }

    #[inline(never)]
    fn index(&mut self, array: &ast::Expr, index: &ast::Expr) -> Fallible<Operand> {
        let mut array = self.operand(array)?;
        let whole = match &array {
            Operand::Place(place @ Place { ty: Type::Array(..), member: Some(_), .. }) => Some(place.clone()),
            _ => None,
        };
        if array.decayed().is_pointer() {
            array = Operand::Value(self.read(array)?);
        }
        let index = self.value(index)?;
        let number = index.as_constant().and_then(|number| u64::try_from(number).ok());
        let mut element = self.element(array, index)?;
        // At a constant index, an element of a struct's array is as good as a field.
        // One of a packed struct's is no better aligned than the first, whatever its index.
        let number = number.or(whole.as_ref().and_then(|whole| self.pieces_of(whole)).map(|_| 0));
        if let (Some(whole), Some(number), Operand::Place(place)) = (whole, number, &mut element) {
            place.member = self.member_at(&whole, number.saturating_mul(self.layouts.bytes(&place.ty)));
        }
        Ok(element)
    }

    #[inline(never)]
    pub(super) fn element(&mut self, array: Operand, index: Value) -> Fallible<Operand> {
        if let Some(result) = self.overloaded("[]", &[&array, &Operand::Value(index.clone())])? {
            return Ok(result);
        }
        let (pointer, index) = (self.read_scalar(array, None)?, self.read_scalar(Operand::Value(index), None)?);
        if !pointer.ty.is_pointer() {
            return self.mismatch("a pointer or an array", &pointer.ty);
        }
        if !index.ty.is_integer() {
            return self.mismatch("an integer index", &index.ty);
        }
        let pointer = self.arithmetic("+", pointer, index)?;
        self.dereference(pointer).map(Operand::Place)
    }

    #[inline(never)]
    fn cast(&mut self, name: &ast::TypeName, operand: &ast::Expr) -> Fallible<Operand> {
        let operand = self.operand(operand)?;
        let (ty, qualifiers) = match self.deduced_type(name, &operand)? {
            Some(ty) => (ty, name.qualifiers),
            None => self.resolve_type(name, None)?,
        };
        match operand {
            // `(void*)kernel` is still that kernel.
            operand
                if ty.is_pointer()
                    && matches!(operand.ty(), Type::Struct(id) if !self.structs[*id].functions.is_empty()) =>
            {
                Ok(operand)
            }
            operand if name.reference => {
                let pointer = Operand::Value(self.materialise(operand)?.pointer());
                let pointer = self.convert(pointer, &ty.pointer(qualifiers))?;
                self.referred(pointer, name)
            }
            Operand::List(items) => self.create(&ty, items),
            operand => self.convert(operand, &ty).map(Operand::Value),
        }
    }

    /// `Type(a, b)`.
    pub(super) fn create(&mut self, ty: &Type, mut items: Vec<Operand>) -> Fallible<Operand> {
        let is_cast = items.len() == 1 && !matches!(ty, Type::Struct(_) | Type::Array(..));
        self.convert(if is_cast { items.remove(0) } else { Operand::List(items) }, ty).map(Operand::Value)
    }

    #[inline(never)]
    fn increment(&mut self, operator: &str, target: &ast::Expr, gives_old: bool) -> Fallible<Operand> {
        let target = self.operand(target)?;
        let postfix_mark = Operand::Value(Value::constant(INT, 0));
        let postfix = if gives_old { self.overloaded(operator, &[&target, &postfix_mark])? } else { None };
        if let Some(result) =
            postfix.map_or_else(|| self.overloaded(operator, &[&target]), |result| Ok(Some(result)))?
        {
            return Ok(result);
        }
        self.modify(&operator[1..], target, Operand::Value(Value::constant(INT, 1)), gives_old)
    }

    #[inline(never)]
    fn assignment(&mut self, operator: &str, target: &ast::Expr, value: &ast::Expr) -> Fallible<Operand> {
        let value = match self.operand(value)? {
            Operand::Place(place) if !self.methods(&place.ty, "operator=").is_empty() => {
                Operand::Place(self.pinned(place))
            }
            // An assignment calls no copy constructor.
            Operand::Place(place @ Place { ty: Type::Struct(_), .. }) => Operand::Value(self.load(place, &[])?),
            Operand::Place(place) => Operand::Value(self.read(Operand::Place(place))?),
            other => other,
        };
        self.assign_to(operator, target, value)
    }

    pub(super) fn assign_to(&mut self, operator: &str, target: &ast::Expr, value: Operand) -> Fallible<Operand> {
        if let ExprKind::Conditional(parts) = &target.kind {
            return self.assign_to_either(operator, parts, value);
        }
        let target = self.operand(target)?;
        match self.overloaded(&format!("{operator}="), &[&target, &value])? {
            Some(result) => Ok(result),
            None => self.modify(operator, target, value, false),
        }
    }

    /// `target operator= value`.
    #[inline(never)]
    pub(super) fn modify(
        &mut self,
        operator: &str,
        target: Operand,
        mut value: Operand,
        gives_old: bool,
    ) -> Fallible<Operand> {
        let mut place = match target {
            Operand::Place(place) if self.folding && self.is_constant_memory(&place) => place,
            Operand::Place(place) if !place.qualifiers.constant && !matches!(place.ty, Type::Array(..)) => place,
            Operand::Place(place) if place.qualifiers.constant => {
                return self.fail("this is `const`, so it cannot be assigned to");
            }
            _ => return self.fail("this cannot be assigned to"),
        };
        if self.unevaluated {
            return Ok(Operand::Place(place));
        }
        let mut old = None;
        if !operator.is_empty() {
            place.address = self.leaf(place.address);
            let mut current = self.load(place.clone(), &[])?;
            if gives_old {
                current = old.insert(self.stable_value(current)).clone();
            }
            value = self.binary(operator, Operand::Value(current), value)?;
        }
        let value = self.coerce(value, &place.ty)?;
        self.store(place.clone(), value.clone(), &[], false)?;
        Ok(match old {
            None if self.cells_of(&place).is_some() => Operand::Place(place),
            _ => Operand::Value(old.unwrap_or(value)),
        })
    }
}

fn takes_no_arguments(method: &Binding) -> bool {
    matches!(method, Binding::Function(function, _) if function.parameters.is_empty())
}
