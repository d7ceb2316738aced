//! Parameter packs. A pattern is expanded by lowering it once for each element, with the pack's name bound to that.

use super::Lowerer;
use super::names::Binding;
use super::value::{Operand, Value};
use crate::collect::Collect;
use crate::lang::Fallible;
use crate::lang::ast::{self, Words};
use crate::lang::lexer::Name;
use crate::lang::types::{SIZE, Type};
use std::rc::Rc;

impl Lowerer {
    /// The packs that some words name, apart from those that are only counted.
    pub(super) fn packs_in(&mut self, words: &Words) -> Vec<(Name, Rc<[Binding]>)> {
        self.work += words.len();
        let is_counted = |at: usize| at >= 3 && &*words[at - 3] == "sizeof" && &*words[at - 2] == "...";
        let named = words.iter().enumerate().filter(|(at, _)| !is_counted(*at));
        let pack = |(_, word): (usize, &Name)| match self.visible(word).next()? {
            Binding::Pack(elements) => Some((word.clone(), elements.clone())),
            _ => None,
        };
        named.filter_map(pack).collect_vec()
    }

    /// Calls `each` once for each element of the packs in `words`.
    pub(super) fn expand(&mut self, words: &Words, each: &mut dyn FnMut(&mut Self) -> Fallible<()>) -> Fallible<()> {
        let packs = self.packs_in(words);
        let Some(length) = packs.iter().map(|pack| pack.1.len()).min() else {
            return self.fail("there is no pack here for `...` to expand");
        };
        for index in 0..length {
            let mark = self.names.mark();
            packs.iter().for_each(|(name, elements)| self.names.define(name.clone(), elements[index].clone()));
            let result = each(self);
            self.names.close(mark);
            result?;
        }
        Ok(())
    }

    pub(super) fn pack_length(&self, name: &str) -> Fallible<Value> {
        let length = self.visible(name).find_map(|binding| match binding {
            Binding::Pack(elements) => Some(Value::constant(SIZE, elements.len() as i64)),
            _ => None,
        });
        length.map_or_else(|| self.fail(format!("`{name}` is not a pack")), Ok)
    }

    #[inline(never)]
    pub(super) fn fold_pack(&mut self, fold: &ast::Fold) -> Fallible<Operand> {
        let operator = fold.operator;
        let is_sequenced = matches!(operator, "&&" | "||" | ",");
        let (mut operands, mut from_right) = (Vec::new(), false);
        for (is_before, side) in [(true, &fold.before), (false, &fold.after)] {
            let Some((pattern, words)) = side else { continue };
            let mut take = |this: &mut Self| {
                let operand = match operands.pop_if(|_| is_sequenced) {
                    Some(left) if operator != "," => this.logical(operator == "&&", left, pattern)?,
                    _ => this.operand(pattern)?,
                };
                operands.push(operand);
                Ok(())
            };
            if self.packs_in(words).is_empty() {
                take(self)?;
            } else {
                from_right = is_before;
                self.expand(words, &mut take)?;
            }
        }
        if from_right {
            operands.reverse();
        }
        let mut operands = operands.into_iter();
        let first = operands.next().unwrap_or(Operand::Value(Value::constant(Type::Bool, (operator == "&&").into())));
        operands.try_fold(first, |all, next| {
            if from_right { self.binary(operator, next, all) } else { self.binary(operator, all, next) }
        })
    }

    /// Binds a function's last parameter to the remaining arguments, each with its own type.
    pub(super) fn bind_pack(&mut self, parameter: &ast::Variable, arguments: Vec<Operand>) -> Fallible<()> {
        let mut elements = Vec::new();
        for argument in arguments {
            let place = match argument {
                Operand::Place(place) if parameter.ty.reference => self.pinned(place),
                _ => {
                    let value = self.read(argument)?;
                    self.site.node = std::ptr::from_ref(parameter).addr();
                    self.materialise(Operand::Value(value))?
                }
            };
            elements.push(Binding::Place(place));
        }
        self.names.define(parameter.name.text.clone(), Binding::Pack(elements.into()));
        Ok(())
    }
}
