//! What a buffer holds at the start: a formula, a list, a file or nothing.

use super::Lowerer;
use super::value::{Operand, Value};
use crate::ir::{Contents, Expr};
use crate::lang::ast::{self, ExprKind};
use crate::lang::data::{self, Element, Part};
use crate::lang::types::{INT, LONG, Type};
use crate::lang::{Fallible, limits};
use std::rc::Rc;

impl Lowerer {
    /// The contents that are known before the buffer has a name: all but a formula. They may settle its length.
    pub(super) fn given_contents(&mut self, variable: &ast::Variable, ty: &mut Type) -> Fallible<Option<Contents>> {
        let Some(value) = &variable.value else { return Ok(Some(self.no_contents(ty))) };
        let outer = self.enter(value, value.span)?;
        let bytes = match &value.kind {
            ExprKind::Braces(items) => self.listed_bytes(items, ty)?,
            ExprKind::Call(callee, arguments) if callee.name().is_some_and(|name| &**name == "file") => {
                self.file_bytes(arguments, ty.element())?
            }
            _ if matches!(ty, Type::Array(..)) => {
                self.site = outer;
                return Ok(None);
            }
            _ => self.listed_bytes(std::slice::from_ref(value), ty)?,
        };
        if let Type::Array(row, length @ 0) = ty {
            *length = (bytes.len() as u64).div_ceil(self.layouts.bytes(row).max(1));
        }
        let (given, room) = (bytes.len() as u64, self.layouts.bytes(ty));
        let is_list = matches!(value.kind, ExprKind::Braces(_));
        if given > room || given < room && !is_list {
            let [given, room] = [given, room].map(|bytes| bytes / self.layouts.bytes(ty.element()).max(1));
            let message = format!("this has {given} elements, but `{}` has {room}", variable.name.text);
            return self.fail_with(message, "leave the length out, as in `buffer int ids[] = ...;`");
        }
        self.site = outer;
        Ok(Some(Contents::Bytes(bytes.into())))
    }

    fn no_contents(&self, ty: &Type) -> Contents {
        match self.layouts.leaves(ty.element()) {
            // A lone `__device__` variable starts at zero. An array is usually filled by the host.
            _ if !matches!(ty, Type::Array(..)) => Contents::Bytes([].into()),
            Some(leaves) if leaves.iter().all(|leaf| leaf.is_float) => Contents::SomeFloats,
            _ => Contents::Unknown,
        }
    }

    pub(super) fn formula_contents(&mut self, formula: &ast::Expr, element: &Type, length: u64) -> Fallible<Contents> {
        self.formula(formula, if length > i32::MAX as u64 { LONG } else { INT }, element).map(Contents::Formula)
    }

    fn listed_bytes(&mut self, items: &[ast::Expr], ty: &Type) -> Fallible<Vec<u8>> {
        let Type::Array(row, _) = ty else {
            let items = self.arguments(items, &[])?;
            let value = self.convert(Operand::List(items), ty)?;
            return self.bytes_of(&value);
        };
        let mut bytes = Vec::new();
        for item in items {
            let is_row = matches!(item.kind, ExprKind::Braces(_));
            let value = self.value_as(item, if is_row { Rc::as_ref(row) } else { ty.element() })?;
            bytes.extend(self.bytes_of(&value)?);
            if bytes.len() > limits::FILE_BYTES {
                return self.fail(format!("a list fills at most {} MiB", limits::FILE_BYTES >> 20));
            }
        }
        Ok(bytes)
    }

    /// A constant as it lies in memory.
    fn bytes_of(&mut self, value: &Value) -> Fallible<Vec<u8>> {
        let leaves = self.leaves(&value.ty)?;
        let mut bytes = vec![0; self.layouts.bytes(&value.ty) as usize];
        self.work += bytes.len() / 16;
        for (leaf, part) in leaves.into_iter().zip(&value.parts) {
            let Expr::Const(bits) = part.expr else { return self.not_constant() };
            let width = usize::from(leaf.bytes);
            bytes[leaf.offset as usize..][..width].copy_from_slice(&bits.to_le_bytes()[..width]);
        }
        Ok(bytes)
    }

    /// `file("ids.npy")` or `file("matrix.mtx", "columns")`.
    fn file_bytes(&mut self, arguments: &[ast::Expr], element: &Type) -> Fallible<Vec<u8>> {
        let word = |argument: &ast::Expr| match &argument.kind {
            ExprKind::Text(text) => Some(text.clone()),
            _ => argument.name().map(|name| name.to_string()),
        };
        let (name, part) = match arguments {
            [ast::Expr { kind: ExprKind::Text(name), .. }] => (name, None),
            [ast::Expr { kind: ExprKind::Text(name), .. }, part] => {
                (name, Some(Part::named(&word(part).unwrap_or_default()).map_err(|error| error.at(part.span))?))
            }
            _ => return self.fail("`file` takes a name in quotes, as in `file(\"ids.npy\")`"),
        };
        let sources = self.program.sources.clone();
        let Some(file) = sources.find(name, self.site.span.file) else {
            let help = "put it beside the pattern or under `-I DIR`, drop it on the page, or pass it in `files`";
            return self.fail_with(format!("the file `{name}` is not here"), help);
        };
        let scalar = self.scalar_of(element)?;
        let element = Element { name: self.layouts.name(&scalar), int: scalar.int(), format: scalar.format() };
        data::read(sources.bytes(file), part, &element).or_else(|cause| self.fail(format!("`{name}` {cause}")))
    }

    /// A number's own type, or the type of all a vector's fields.
    fn scalar_of(&self, ty: &Type) -> Fallible<Type> {
        let scalar = match ty {
            Type::Struct(id) if let [first, rest @ ..] = &self.structs[*id].fields[..] => {
                let is_packed = self.layouts.bytes(&first.ty) * (rest.len() as u64 + 1) == self.layouts.bytes(ty);
                if is_packed && rest.iter().all(|field| field.ty == first.ty) { first.ty.element() } else { ty }
            }
            _ => ty,
        };
        if scalar.is_integer() || scalar.format().is_some() {
            Ok(scalar.clone())
        } else {
            self.fail(format!("a file fills a buffer of numbers or vectors, not of `{}`", self.layouts.name(ty)))
        }
    }
}
