//! Arguments for a kernel's template, where the one-click fix has no launch to take them from.
//!
//! It starts from what host code and the parameters' names suggest. Then it changes one argument at a time, and keeps a
//! change if the kernel gets further before its error.

use super::Lowerer;
use super::names::Binding;
use super::template::{Generic, primary_among};
use crate::collect::Collect;
use crate::diagnostic::Diagnostic;
use crate::lang::ast::{self, TemplateParameter};
use crate::lang::lexer::{Name, among};
use crate::lang::types::{FLOAT, INT, Type};
use crate::lang::{Fallible, limits};
use crate::scaffold::has_any;
use std::rc::Rc;

const OTHER_INTEGERS: &str = "32 128 256 8 16 1 2 64 4";
const OTHER_TYPES: &str = "float_t half int32_t float4 float3 float2 half2 uint8_t uint16_t uint32_t";
/// Of the pattern's own structs, templates or functions, for one parameter.
const MOST_NAMES: usize = 48;
const ROUNDS: usize = 3;

/// Why some arguments fail, and how far the kernel got.
type Failure = (Box<Diagnostic>, usize);

impl Lowerer {
    pub(super) fn draft(&mut self, kernel: &Rc<ast::Function>) -> Fallible<Vec<String>> {
        self.declare_missing_tiling(kernel)?;
        // What a rehearsal has lowered reads its tiling data from memory.
        self.host.launched.clear();
        self.host.ascend.is_drafting = true;
        let parameters = needed(&kernel.generics.parameters);
        let mut best = self.first_guesses(parameters, &launched_with(kernel), &kernel.words.0);
        let (mut error, mut furthest) = match self.try_instance(kernel, &best) {
            Ok(lines) => return Ok(lines),
            Err(failure) => failure,
        };
        for _ in 0..ROUNDS {
            let before = furthest;
            for (position, parameter) in parameters.iter().enumerate() {
                for other in self.other_guesses(parameter, &kernel.words.0) {
                    // Kernels often want several types to be the same.
                    let alike = |it: &Generic| if *it == best[position] { other.clone() } else { it.clone() };
                    let mut tries = vec![best.clone(), best.iter().map(alike).collect_vec()];
                    tries[0][position] = other;
                    tries.dedup();
                    for guesses in tries {
                        match self.try_instance(kernel, &guesses) {
                            Ok(lines) => return Ok(lines),
                            Err(failure) if failure.1 > furthest && self.work <= limits::WORK => {
                                ((error, furthest), best) = (failure, guesses)
                            }
                            Err(_) => {}
                        }
                    }
                }
            }
            if furthest == before {
                break;
            }
        }
        if !kernel.generics.parameters.is_empty() {
            error.message += &format!(", with guessed arguments for `{}`, which is never launched", kernel.name.text);
        }
        Err(error)
    }

    fn try_instance(&mut self, kernel: &Rc<ast::Function>, guesses: &[Generic]) -> Result<Vec<String>, Failure> {
        self.point_at(kernel.name.span);
        let (site, statements, outer) = (self.site, self.statements, self.open_frame(kernel.name.span, None));
        self.progress = 0;
        let lines = self.deepen().and_then(|_| self.draft_instance(kernel, guesses));
        self.close_frame(outer);
        (self.site, self.statements) = (site, statements);
        lines.map_err(|error| (error, self.progress))
    }

    fn first_guesses(
        &mut self,
        parameters: &[TemplateParameter],
        launched: &[Option<&Name>],
        words: &[Name],
    ) -> Vec<Generic> {
        let mut guesses = Vec::new();
        for (position, parameter) in parameters.iter().enumerate() {
            let written = launched.get(position).copied().flatten().unwrap_or(&parameter.name.text);
            let selected = self.generic_called(&format!("__selected_{written}").into(), parameter, words);
            guesses.push(
                selected
                    .or_else(|| self.generic_called(written, parameter, words))
                    .unwrap_or_else(|| suggested(parameter)),
            );
        }
        guesses
    }

    fn other_guesses(&mut self, parameter: &TemplateParameter, words: &[Name]) -> Vec<Generic> {
        let site = self.site;
        let ty = parameter.ty.as_ref().map(|name| self.resolve_type(name, None).map(|found| found.0));
        self.site = site;
        let (plain, takes_function) = match ty {
            // The other kernels of the text need their share.
            _ if self.work > limits::WORK / 2 => return Vec::new(),
            None => (OTHER_TYPES, false),
            Some(Ok(Type::Bool)) => ("0 1", false),
            Some(Ok(Type::Int(_))) => (OTHER_INTEGERS, false),
            Some(_) => ("0", true),
        };
        let fits = |binding: &Binding| match binding {
            Binding::Function(function, None) => {
                takes_function && function.kernel.is_none() && !function.mentions(&["<<<"])
            }
            Binding::Template(template, _) => parameter.ty.is_none() && template.generics.specialises.is_none(),
            Binding::Type(Type::Struct(_)) => parameter.ty.is_none(),
            _ => false,
        };
        let own =
            self.names.since(self.prelude_end).filter(|found| fits(found.1)).map(|found| found.0.clone()).collect_vec();
        let (own, plain) = (own.into_iter().rev().take(MOST_NAMES), plain.split(' ').map(Name::from));
        let names: Vec<_> =
            if takes_function { own.chain(plain).collect_vec() } else { plain.chain(own).collect_vec() };
        let mut guesses = names.iter().filter_map(|name| self.guess_called(name, parameter, words)).collect_vec();
        // An enum's first value.
        guesses.extend(
            parameter.ty.as_ref().filter(|ty| matches!(*ty.base, ast::Base::Named(_))).map(|_| Generic::Integer(0)),
        );
        guesses
    }

    /// A class template that stands for a type gets guessed arguments of its own.
    fn guess_called(&mut self, name: &Name, parameter: &TemplateParameter, words: &[Name]) -> Option<Generic> {
        let found = self.visible(name).cloned().collect_vec();
        let Some((template, _)) = primary_among(&found).filter(|_| !parameter.is_template) else {
            return self.generic_called(name, parameter, words);
        };
        let (site, guesses) = (self.site, self.first_guesses(needed(&template.generics.parameters), &[], words));
        let instance = self.instantiate(&found, guesses.into_iter().map(Some).collect_vec());
        self.site = site;
        if let Ok(Binding::Type(ty)) = instance { Some(Generic::Type(ty)) } else { None }
    }

    /// What a word means as a template's argument: at the top level, or else as a constant of the host code.
    fn generic_called(&mut self, word: &Name, parameter: &TemplateParameter, words: &[Name]) -> Option<Generic> {
        if let Ok(number) = word.parse() {
            return parameter.ty.as_ref().map(|_| Generic::Integer(number));
        }
        let (site, name) = (self.site, ast::Ident { text: word.clone(), span: self.site.span });
        let declared = self.generic(&ast::Argument::Value(ast::Expr {
            span: name.span,
            kind: ast::ExprKind::Path(ast::Path::of(name)),
        }));
        self.site = site;
        let mut assigned =
            words.windows(4).filter(|four| four[0] == *word && &*four[1] == "=" && among("; ,", &four[3]));
        let number = assigned.find_map(|four| four[2].parse().ok());
        // Ascend takes an undeclared name such as `Mode` for one of its enums.
        let fits = |generic: &Generic| *generic != Generic::Type(INT) || parameter.ty.is_none();
        declared.ok().filter(fits).or(number.filter(|_| parameter.ty.is_some()).map(Generic::Integer))
    }
}

/// The parameters up to the last that has no default.
fn needed(parameters: &[TemplateParameter]) -> &[TemplateParameter] {
    let last = parameters.iter().rposition(|parameter| parameter.default.is_none() && !parameter.is_pack);
    &parameters[..last.map_or(0, |last| last + 1)]
}

/// The template arguments of the kernel's first launch in host code, where each is one word.
fn launched_with(kernel: &ast::Function) -> Vec<Option<&Name>> {
    let words = &kernel.words.0;
    let starts =
        (0..words.len().saturating_sub(2)).filter(|&at| words[at] == kernel.name.text && &*words[at + 1] == "<");
    let mut lists = starts.filter_map(|at| {
        let length =
            words[at..].iter().take(256).position(|word| among("<<< ( ;", word)).filter(|&length| length > 3)?;
        Some(&words[at + 2..at + length - 1])
    });
    let arguments = lists.next().unwrap_or_default().split(|word| &**word == ",");
    arguments.map(|argument| argument.first().filter(|_| argument.len() == 1)).collect_vec()
}

/// What a parameter's name suggests.
fn suggested(TemplateParameter { name, ty, .. }: &TemplateParameter) -> Generic {
    let name = &*name.text;
    Generic::Integer(match ty.as_ref().map(|ty| &*ty.base) {
        None if has_any(name, &["index", "idx", "size_t", "offset", "vertex", "edge"]) => return Generic::Type(INT),
        None => return Generic::Type(FLOAT),
        Some(ast::Base::Builtin(Type::Bool)) => 1,
        _ if has_any(name, &["per_", "items", "vec", "unroll"]) => 4,
        _ if has_any(name, &["thread", "block", "head_", "cta_"]) => 128,
        _ if has_any(name, &["tile", "warp_"]) => 32,
        // A matrix product's tile for a block, and for a thread.
        _ if matches!(name, "BM" | "BN") => 128,
        _ if matches!(name, "BK" | "TM" | "TN") => 8,
        _ => 4,
    })
}
