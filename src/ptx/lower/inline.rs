//! The PTX of an `asm` statement, as statements of the kernel around it.

use super::Lowering;
use super::memory::Layout;
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{Expr, Int, Stmt};
use crate::ptx::code::{Name, Operand};
use crate::ptx::spaces::{PLAIN, SHARED};
use crate::ptx::syntax::Module;
use crate::ptx::types::{Class, Type};
use crate::ptx::{Fallible, fail, resolve};

/// `%0`, `%1` and so on.
#[derive(Clone)]
pub struct InlineOperand {
    /// How it is held. A float is the unsigned integer of its width.
    pub int: Int,
    /// `None` for one that is only written.
    pub value: Option<Expr>,
    /// The shared array that it points into.
    pub array: Option<usize>,
}

pub struct Inline {
    pub body: Vec<Stmt>,
    /// As the statement leaves them.
    pub operands: Vec<InlineOperand>,
    /// The numbers of the first variable and label that it has not taken.
    pub next_variable: u32,
    pub next_label: u32,
    pub remarks: Vec<Diagnostic>,
}

/// Constant operands are already written into `text`.
pub fn lower_inline(
    text: &str,
    span: Span,
    operands: &[InlineOperand],
    first_variable: u32,
    first_label: u32,
) -> Fallible<Inline> {
    let module = Module::empty(text.into(), span);
    let types = operands.iter().map(|operand| Type::scalar(Class::Bits, operand.int.bits)).collect_vec();
    let code = resolve::inline(&module, &types)?;
    if let Some(variable) = code.variables.first() {
        return fail(span, format!("declare `{}` in C++, and pass its address to the `asm`", variable.name));
    }
    let spaces = operands.iter().map(|operand| match operand {
        InlineOperand { value: None, .. } => 0,
        InlineOperand { array: None, .. } => PLAIN,
        _ => SHARED,
    });
    let mut lowering = Lowering::new(&code, Layout::default(), &spaces.collect_vec(), first_variable);
    (lowering.next_label, lowering.span) = (first_label, span);
    for (register, operand) in operands.iter().enumerate() {
        (lowering.registers[register].form, lowering.registers[register].array) = (Some(operand.int), operand.array);
        if let Some(value) = &operand.value {
            lowering.write(&Operand::Name(Name::Register(register), 0), value.clone(), operand.int)?;
        }
    }
    let body = lowering.body()?;
    // Past the last block, only what holds in all of them is known.
    lowering.block = code.blocks.len();
    let after = |register: usize| {
        let (value, int) = lowering.register(register);
        InlineOperand { int, value: Some(value), array: lowering.registers[register].array }
    };
    let operands = (0..operands.len()).map(after).collect_vec();
    let Lowering { next_variable, next_label, remarks, .. } = lowering;
    Ok(Inline { body, operands, next_variable, next_label, remarks })
}
