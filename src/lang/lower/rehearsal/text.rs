//! The lines that a rehearsal of `main` leaves.

use super::Allocation;
use crate::collect::Collect;
use crate::ir::{Dialect, buffer_of, fold, pointer_to};
use crate::lang::lower::Lowerer;
use crate::lang::lower::overload::Callee;
use crate::lang::lower::template::Generic;
use crate::lang::lower::value::{Operand, Value};
use crate::lang::types::{CHAR, Type, UNSIGNED};
use crate::lang::{Fallible, ast};
use crate::scaffold::has_any;

/// More passes than this are a timing loop.
const MOST_PASSES: usize = 20;

impl Lowerer {
    pub(super) fn launch_line(
        &mut self,
        launch: &ast::Launch,
        callee: &Callee,
        explicit: &[Generic],
        operands: Vec<Operand>,
    ) -> Fallible<String> {
        let mut configuration = Vec::new();
        // The stream is left out, and so is no shared memory.
        for part in
            launch.configuration.iter().take(if callee.function.kernel == Some(Dialect::Ascend) { 1 } else { 3 })
        {
            let value = self.value(part)?;
            let axes = value.parts.iter().map(|part| Value::new(UNSIGNED, part.clone()));
            let mut axes: Vec<_> = if value.ty.is_number() { vec![value] } else { axes.collect_vec() };
            while axes.len() > 1 && axes.pop_if(|last| last.as_constant() == Some(1)).is_some() {}
            let axes = axes.iter().map(|axis| self.spell_number(axis, 1)).collect_vec();
            configuration.push(if axes.len() > 1 { format!("dim3({})", axes.join(", ")) } else { axes.concat() });
        }
        configuration.pop_if(|shared| shared == "0");
        let mut values = operands.into_iter().map(|operand| self.read(operand)).try_collect_vec()?;
        if callee.function.kernel == Some(Dialect::Ascend) {
            self.check_tiling(&callee.function, &values)?;
            self.settle_pointers(&mut values)?;
            // A count that was lost with the sizes arrives as 0.
            let is_zero = |value: &Value| value.ty.is_integer() && value.as_constant() == Some(0);
            if self.rehearsal_mut().has_guessed_size && values.iter().any(is_zero) {
                return self.not_constant();
            }
        }
        let mut arguments = Vec::new();
        for value in values {
            let spelt = self.spell_value(value.clone())?;
            arguments.push(if spelt.starts_with('{') {
                format!("{}{spelt}", self.layouts.name(&value.ty))
            } else {
                spelt
            });
        }
        let generics = explicit.iter().map(|generic| self.spell(generic)).collect_vec();
        let generics = if generics.is_empty() { String::new() } else { format!("<{}>", generics.join(", ")) };
        Ok(format!(
            "{}{generics}<<<{}>>>({});",
            callee.function.name.text,
            configuration.join(", "),
            arguments.join(", ")
        ))
    }

    /// Tiling data that could not be worked out is no plan to work by.
    fn check_tiling(&mut self, kernel: &ast::Function, values: &[Value]) -> Fallible<()> {
        for (ast::Variable { name, .. }, value) in kernel.parameters.iter().zip(values) {
            let is_read = value.ty.is_pointer() && has_any(&name.text, &["tiling"]) && kernel.mentions(&[&name.text]);
            if is_read
                && let Some((allocation, _)) = self.allocation_at(value)
                && allocation.contents.iter().flatten().all(|&byte| byte == 0)
            {
                return self.not_constant();
            }
        }
        Ok(())
    }

    /// An operator's optional input is null or left unset, but so is the pointer of an allocation that was lost.
    fn settle_pointers(&mut self, values: &mut [Value]) -> Fallible<()> {
        let is_missing =
            |pointer: &&mut Value| fold::constant(&pointer.parts[0].expr).is_none_or(|address| address == 0);
        let (missing, given): (Vec<_>, Vec<_>) =
            values.iter_mut().filter(|it| it.ty.is_pointer()).partition(is_missing);
        if !missing.is_empty() && (given.is_empty() || self.rehearsal_mut().has_lost_allocation) {
            return self.not_constant();
        }
        missing.into_iter().for_each(|pointer| *pointer = Value::constant(pointer.ty.clone(), 0));
        Ok(())
    }

    /// What `main` has copied into a `__constant__` variable, unless that is an array.
    pub(super) fn record_symbol(&mut self, pointer: Value) -> Fallible<()> {
        let place = self.dereference(pointer)?;
        let Some(object) = self.cells_of(&place).filter(|_| !matches!(place.ty, Type::Array(..))) else {
            return Ok(());
        };
        let value = self.load(place, &[])?;
        let value = self.spell_value(value)?;
        self.record_line(&format!("{} = {value};", self.objects[object].name.text));
        Ok(())
    }

    fn spell_value(&mut self, value: Value) -> Fallible<String> {
        match &value.ty {
            Type::Pointer(pointee, _) => self.spell_pointer(&value, pointee),
            Type::Struct(id) if self.structs[*id].is_closure => self.fail("a lambda has no name to pass it by"),
            Type::Struct(id) if !self.structs[*id].functions.is_empty() => Ok(self.layouts.name(&value.ty)),
            Type::Struct(_) | Type::Array(..) => {
                let (outer, place) = (self.deepen()?, self.materialise(Operand::Value(value))?);
                let mut fields = Vec::new();
                for field in self.elements(&place)? {
                    let field = self.load(field, &[])?;
                    fields.push(self.spell_value(field)?);
                }
                self.site = outer;
                Ok(format!("{{{}}}", fields.join(", ")))
            }
            Type::Int(_) if value.as_constant().is_none() => self.not_constant(),
            _ => Ok(self.spell_number(&value, 1)),
        }
    }

    fn spell_pointer(&mut self, pointer: &Value, pointee: &Type) -> Fallible<String> {
        let Some(address) = fold::constant(&pointer.parts[0].expr) else { return self.not_constant() };
        if address == 0 {
            return Ok("nullptr".into());
        }
        let declared = usize::try_from(buffer_of(address))
            .ok()
            .and_then(|number| Some((number, self.program.buffers.get(number)?)));
        let (name, element, offset) = match declared {
            Some((number, buffer)) => (buffer.name.clone(), None, address - pointer_to(number)),
            None => {
                let Some((allocation, offset)) = self.allocation_at(pointer) else { return self.not_constant() };
                if allocation.contents.is_some() {
                    allocation.element = Some(UNSIGNED);
                }
                let element = allocation
                    .element
                    .get_or_insert_with(|| if *pointee == Type::Void { CHAR } else { pointee.element().clone() });
                (allocation.name.clone(), Some(element.clone()), offset)
            }
        };
        let (ty, bytes) = (self.layouts.name(pointee), self.layouts.bytes(pointee).max(1) as i64);
        let cast = if element.as_ref() == Some(pointee) || *pointee == Type::Void {
            String::new()
        } else {
            format!("({ty}*)")
        };
        Ok(match offset {
            0 => format!("{cast}{name}"),
            _ if offset % bytes == 0 && *pointee != Type::Void => format!("{cast}{name} + {}", offset / bytes),
            _ => format!("({ty}*)((char*){name} + {offset})"),
        })
    }

    pub(super) fn rehearsed_lines(&mut self) -> Vec<String> {
        let allocations = std::mem::take(&mut self.rehearsal_mut().allocations);
        let used =
            allocations.iter().filter_map(|allocation| Some((allocation, allocation.element.as_ref()?))).collect_vec();
        let length = |(allocation, element): &(&Allocation, &Type)| {
            allocation.bytes.as_constant().unwrap_or(0) / self.layouts.bytes(element) as i64
        };
        // An index below this is inside every buffer that is not a lone counter.
        let range = used.iter().map(length).filter(|&length| length > 16).min().unwrap_or(1);
        // A guessed size says nothing of how far an index may go.
        let range = if self.rehearsal_mut().has_guessed_size { range.min(128) } else { range };
        let buffers =
            used.iter().map(|(allocation, element)| self.buffer_line(allocation, element, range)).collect_vec();

        let rehearsal = self.rehearsal.take().unwrap_or_default();
        let mut lines = vec![
            String::new(),
            "// From `main`, run without arguments. The buffers' contents are guesses: put in your own.".into(),
        ];
        if rehearsal.has_guessed_size {
            lines.push("// So are the sizes that it takes from its input.".into());
        }
        if let Some(span) = rehearsal.lost_launch {
            lines.push(format!(
                "// The launch on {} needs what is known only at run time, and is left out.",
                self.program.sources.describe(span)
            ));
        }
        if rehearsal.is_cut_short {
            lines.push("// These are only its first launches, so they may not cover its work.".into());
        }
        let constants = rehearsal.constants.iter().filter(|constant| constant.is_used);
        lines.extend(constants.map(|constant| format!("const int {} = {};", constant.name, constant.value)));
        lines.extend(buffers.into_iter().chain([String::new()]));
        lines.extend(with_loops(&rehearsal.lines));
        lines.push(String::new());
        lines
    }

    fn buffer_line(&mut self, allocation: &Allocation, element: &Type, range: i64) -> String {
        let length = self.spell_number(&allocation.bytes, self.layouts.bytes(element) as i64);
        let total = allocation.bytes.as_constant().unwrap_or(0);
        let hint = match allocation.window {
            Some((0, bytes, 1.0)) if bytes >= total => " hint(l2_persist)".into(),
            Some((0, bytes, ratio)) if bytes >= total => format!(" hint(l2_persist({}))", ratio as f32),
            Some((first, bytes, ratio)) => {
                format!(" hint(l2_persist({}, {first}, {}))", ratio as f32, bytes.min(total - first))
            }
            None => String::new(),
        };
        let formula = match (element.int().filter(|_| element.is_integer()), allocation.fill) {
            _ if let Some(list) = allocation.spell_contents() => format!(" = {list}"),
            (Some(int), Some(byte)) => format!(" = {}", int.wrap(i64::from_le_bytes([byte; 8]))),
            (Some(_), None) if *element == Type::Bool => " = hash(i) % 2".into(),
            (Some(int), None) => format!(" = hash(i) % {}", range.min(1 << (int.bits.min(32) - 1))),
            (None, _) => String::new(),
        };
        format!("buffer {} {}[{length}]{hint}{formula};", self.layouts.name(element), allocation.name)
    }
}

/// Writes lines that repeat, alone or as a short group, as a loop.
fn with_loops(mut lines: &[String]) -> Vec<String> {
    let mut result = Vec::new();
    while !lines.is_empty() {
        let repeats = |group: usize| lines.chunks(group).take_while(|next| *next == &lines[..group]).count();
        let group = (1..=lines.len().min(8)).find(|&group| repeats(group) > 1).unwrap_or(1);
        let (count, body) = (repeats(group), &lines[..group]);
        if count > MOST_PASSES {
            result.push("// `main` repeats this many times. The caches settle after a few.".into());
        }
        let header = format!("for (int pass = 0; pass < {}; pass++)", if count > MOST_PASSES { 3 } else { count });
        match body {
            _ if count == 1 => result.extend_from_slice(body),
            [line] => result.push(format!("{header} {line}")),
            _ => result.extend(
                [format!("{header} {{")]
                    .into_iter()
                    .chain(body.iter().map(|line| format!("  {line}")))
                    .chain(["}".into()]),
            ),
        }
        lines = &lines[group * count..];
    }
    result
}
