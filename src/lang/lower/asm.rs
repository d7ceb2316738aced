//! `asm` statements: hands their operands to [`ptx`], and takes the results back.

use super::Lowerer;
use super::value::{Operand, Place, Region, Scalar, Tag, Value};
use crate::ir::{Dialect, Expr, Int};
use crate::lang::{Fallible, ast};
use crate::ptx::{self, InlineOperand};

impl Lowerer {
    #[inline(never)]
    pub(super) fn asm(&mut self, asm: &ast::Asm) -> Fallible<()> {
        self.require(Dialect::Cuda)?;
        let (mut operands, mut outputs, mut immediates) = (Vec::new(), Vec::new(), Vec::new());
        for ast::AsmOperand { constraint, value } in &asm.operands {
            let operand = self.operand(value)?;
            let is_read = match (&operand, constraint.chars().next()) {
                (Operand::Place(place), Some(mark @ ('=' | '+'))) => {
                    outputs.push((operands.len(), place.clone()));
                    // What a guard skips keeps its value.
                    mark == '+' || asm.text.contains('@') && self.cells_of(place).is_some()
                }
                (_, Some('=' | '+')) => return self.fail("an output of `asm` must be something that can be assigned"),
                _ => true,
            };
            let operand = self.asm_operand(operand, is_read)?;
            immediates.push(match operand.value {
                Some(Expr::Const(value)) if constraint == "n" => Some(value),
                _ => None,
            });
            operands.push(operand);
        }
        self.work += asm.text.len();
        let (text, first_variable) = (with_immediates(&asm.text, &immediates), self.body.variables.len() as u32);
        let inline = ptx::lower_inline(&text, self.site.span, &operands, first_variable, self.body.exits.len() as u32)?;
        self.body.variables.resize(inline.next_variable as usize, Default::default());
        self.body.exits.resize(inline.next_label as usize, 0);
        inline.body.into_iter().for_each(|stmt| self.emit(stmt));
        inline.remarks.iter().for_each(|remark| self.remark(remark.severity, &remark.message));
        outputs.into_iter().try_for_each(|(number, place)| self.asm_output(place, &inline.operands[number]))
    }

    fn asm_operand(&mut self, operand: Operand, is_read: bool) -> Fallible<InlineOperand> {
        let ty = operand.decayed();
        let Some(int) = ty.held() else { return self.mismatch("a number or a pointer as an operand of `asm`", &ty) };
        let int = if ty.is_pointer() { Int::I64 } else { int };
        if !is_read {
            return Ok(InlineOperand { int, value: None, array: None });
        }
        let scalar = self.read(operand)?.scalar().present();
        let array = match scalar.region() {
            Region::Global { .. } => None,
            Region::Shared(array) => Some(array),
            Region::Generic => return self.fail("`asm` needs a pointer that stays in one kind of memory"),
            Region::Object(_) => {
                return self.fail("`asm` takes addresses in global or shared memory, not a variable's");
            }
        };
        Ok(InlineOperand { int, value: Some(scalar.expr), array })
    }

    fn asm_output(&mut self, place: Place, result: &InlineOperand) -> Fallible<()> {
        let expr = self.stable(result.value.clone().unwrap_or(Expr::Const(0)));
        let value = Value::new(place.ty.clone(), Scalar { expr, tag: result.array.map_or(Tag::None, shared) });
        self.store(place, value, &[], false)
    }
}

fn shared(array: usize) -> Tag {
    Tag::Points(Region::Shared(array))
}

/// Writes the `"n"` operands into the text, as the compiler does, and turns `%%` into `%`.
fn with_immediates(text: &str, immediates: &[Option<i64>]) -> String {
    let mut pieces = text.split('%');
    let mut written = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        let rest = piece.trim_start_matches(|digit: char| digit.is_ascii_digit());
        let number = piece[..piece.len() - rest.len()].parse::<usize>().ok();
        match number.and_then(|number| *immediates.get(number)?) {
            Some(value) => written += &format!("{value}{rest}"),
            None => written += &format!("%{piece}"),
        }
    }
    written
}
