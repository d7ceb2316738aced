//! `tensor_map(...)`. A PTX entry is passed its bytes. In C++ they lie in a buffer, to which a `CUtensorMap` points.

use super::Lowerer;
use super::value::{Operand, Place, Region, Value};
use crate::collect::Collect;
use crate::ir::{Buffer, Contents, pointer_to};
use crate::lang::ast::{self, ExprKind};
use crate::lang::types::{LONG, Type};
use crate::lang::{Fallible, limits};
use crate::ptx::tensor_map::TensorMap;

pub const HOW_TO_WRITE: &str = "write `tensor_map(x, {sizes}, {byte strides}, {box})`, with the innermost axis first";

impl Lowerer {
    pub(super) fn is_tensor_map(&self, ty: &Type) -> bool {
        matches!(*ty, Type::Struct(id) if &*self.structs[id].name == "CUtensorMap" && self.is_built_in(id))
    }

    #[inline(never)]
    pub(super) fn stored_tensor_map(&mut self, arguments: &[ast::Expr]) -> Fallible<Operand> {
        let (bytes, number) = (self.tensor_map(arguments)?, self.program.buffers.len());
        if number >= limits::BUFFERS {
            return self.fail(format!("a pattern has at most {} buffers, counting its tensor maps", limits::BUFFERS));
        }
        self.program.buffers.push(Buffer {
            name: format!("tensor map {number}"),
            span: self.site.span,
            element_bytes: bytes.len() as u32,
            length: 1,
            hints: Vec::new(),
            contents: Contents::Bytes(bytes.into()),
        });
        self.call_prelude("__tensor_map_at", vec![Value::constant(LONG, pointer_to(number))]).map(Operand::Value)
    }

    /// `&place`, which for a variable that is a tensor map is where its bytes are.
    pub(super) fn address_of(&mut self, place: Place) -> Fallible<Value> {
        if !self.is_tensor_map(&place.ty) || !matches!(place.region, Region::Object(_)) {
            return Ok(place.pointer());
        }
        self.load(Place { ty: place.ty.clone().pointer(place.qualifiers), ..place }, &[])
    }

    pub(super) fn tensor_map(&mut self, arguments: &[ast::Expr]) -> Fallible<Vec<u8>> {
        let [buffer, sizes, strides, tile] = arguments else {
            return self.fail_with("`tensor_map` takes 4 arguments", HOW_TO_WRITE);
        };
        let pointer = self.value(buffer)?;
        let Type::Pointer(element, _) = &pointer.ty else { return self.mismatch("a buffer", &pointer.ty) };
        let element_bytes = self.layouts.bytes(element.element()) as i64;
        let mut list = |list: &ast::Expr| match &list.kind {
            ExprKind::Braces(numbers) => numbers.iter().map(|number| self.integer(number)).try_collect_vec(),
            _ => self.fail_with("expected a list in braces", HOW_TO_WRITE),
        };
        let (sizes, strides, tile) = (list(sizes)?, list(strides)?, list(tile)?);
        let map = TensorMap { base: self.constant_parts(pointer)?[0], element_bytes, sizes, strides, tile };
        map.encode().or_else(|rule| self.fail_with(rule, HOW_TO_WRITE))
    }
}
