//! Types, declarators and qualified names, and the lookahead that recognises them.

use super::{Meaning, Parser, words};
use crate::ir::Int;
use crate::lang::ast::*;
use crate::lang::lexer::{Kind, among};
use crate::lang::types::{DOUBLE, FLOAT, Float, Qualifiers, Type};
use crate::lang::{Fallible, fail, limits};
use std::rc::Rc;

/// What stands before a declaration's names.
pub struct Specifiers {
    pub ty: TypeName,
    pub storage: Storage,
    pub align: Option<Rc<Argument>>,
}

impl Parser {
    /// How far ahead the template arguments that open at `from` end, if they look like such.
    pub(super) fn skim_angles(&self, from: usize) -> Option<usize> {
        let (mut angles, mut brackets) = (0, 0);
        // In `a < b && c > d` there is no template, unless `a` is known to be one.
        let is_known = matches!(
            self.meaning(&self.tokens[self.at + from - 1].text),
            Some(Meaning::Template | Meaning::TypeTemplate)
        );
        for at in from..from + 256 {
            match &*self.ahead(at).text {
                "(" | "[" => brackets += 1,
                ")" | "]" if brackets > 0 => brackets -= 1,
                ")" | "]" | ";" | "{" | "}" | "" => return None,
                _ if brackets > 0 => {}
                "&&" | "||" | "?" if is_known => {}
                "&&" | "||" | "?" | "=" => return None,
                "<" => angles += 1,
                ">" if angles == 1 => return Some(at + 1),
                ">" => angles -= 1,
                _ => {}
            }
        }
        None
    }

    /// How far ahead a qualified name that starts at `from` ends, and what its last word means.
    pub(super) fn skim_path(&self, from: usize) -> Option<(usize, Option<Meaning>)> {
        let mut at = from + usize::from(self.ahead(from).is("::"));
        while self.is_name(at) && at < from + 256 {
            let meaning = self.meaning(&self.ahead(at).text);
            at += 1;
            if self.ahead(at).is("<") && meaning != Some(Meaning::Value) {
                at = self.skim_angles(at).unwrap_or(at);
            }
            if !self.ahead(at).is("::") {
                return Some((at, meaning));
            }
            at += 1 + usize::from(self.ahead(at + 1).is("template"));
        }
        None
    }

    pub(super) fn starts_with_specifier(&self, ahead: usize) -> bool {
        let word = &self.ahead(ahead).text;
        words::is_specifier(word) || words::is_type_word(word) && !among("( {", &self.ahead(ahead + 1).text)
    }

    /// Whether a type without a declared name starts here, as in a cast.
    pub(super) fn starts_type(&self, ahead: usize) -> bool {
        if self.ahead(ahead).is("decltype") {
            let end = self.past_group(ahead + 1);
            return !among(":: ( {", &self.ahead(end).text);
        }
        self.starts_with_specifier(ahead)
            || self.skim_path(ahead).is_some_and(|(end, meaning)| {
                let (next, after) = (&self.ahead(end).text, &self.ahead(end + 1).text);
                let known = matches!(meaning, Some(Meaning::Type | Meaning::Reference | Meaning::TypeTemplate));
                known && (among(") > , * & && [ ...", next) || self.is_name(end))
                    || &**next == ")"
                        && (self.is_name(end + 1) || self.ahead(end + 1).kind == Kind::Number)
                        && ahead == 1
                    || among("* &", next) && among(") > , const", after)
                    || known && &**next == "(" && among("* &", after) && self.ahead(end + 2).is(")")
            })
            || words::is_type_word(&self.ahead(ahead).text)
                && self.ahead(ahead + 2).is("*")
                && self.ahead(ahead + 3).is(")")
    }

    /// Whether a type that is not known here, and then a name, stand this far ahead.
    pub(super) fn starts_parameter(&self, ahead: usize) -> bool {
        self.skim_path(ahead).is_some_and(|(end, meaning)| {
            // As in `T (&items)[N]`.
            let is_bracketed =
                meaning != Some(Meaning::Value) && self.ahead(end).is("(") && among("* &", &self.ahead(end + 1).text);
            is_bracketed
                || self.is_name(end)
                || meaning.is_none() && among("* & &&", &self.ahead(end).text) && self.is_name(end + 1)
        })
    }

    /// Whether a condition declares a variable.
    pub(super) fn starts_variable(&self) -> bool {
        self.starts_with_specifier(0) || self.skim_path(0).is_some_and(|(end, _)| self.is_name(end))
    }

    pub(super) fn starts_declaration(&self) -> bool {
        let word = &self.peek().text;
        // As in `typename T::Loader(storage).load()` and `Reduce(storage).Sum(x)`.
        let makes_temporary =
            |(end, _)| among("( {", &self.ahead(end).text) && self.ahead(self.past_group(end)).is(".");
        if self.in_function && self.skim_path(usize::from(self.is("typename"))).is_some_and(makes_temporary) {
            return false;
        }
        words::is_specifier(word)
            || words::is_type_word(word)
            || among("template using namespace static_assert", word)
            || self.is("[") && self.ahead(1).is("[")
            || self.skim_path(0).is_some_and(|(end, meaning)| {
                let known = matches!(meaning, Some(Meaning::Type | Meaning::Reference | Meaning::TypeTemplate));
                let (next, after) = (self.ahead(end), self.ahead(end + 1));
                next.kind == Kind::Word
                    || known && next.is("<")
                    || among("* & &&", &next.text)
                        && (known
                            || !self.in_function
                            || self.is_name(end + 1) && among("= ; ,", &self.ahead(end + 2).text))
                    || known && next.is("(") && among("* &", &after.text) && self.ahead(end + 3).is(")")
            })
    }

    pub(super) fn path(&mut self, is_type: bool) -> Fallible<Path> {
        let root = if self.eat("decltype") {
            let of = self.parenthesised()?;
            self.expect("::").map(|()| Root::TypeOf(Box::new(of)))?
        } else if self.eat("::") {
            Root::Global
        } else {
            Root::Within(self.namespace.clone())
        };
        let mut path = Path { root, qualifiers: Vec::new(), last: self.segment(is_type, false)? };
        let target = self.aliases.find(&path.last.name.text).next().map(|found| found.1.clone());
        if let Some(target) = target.filter(|_| self.is("::")) {
            path.last.name.text = target;
        }
        while self.is("::") && (self.is_name(1) || among("template operator", &self.ahead(1).text)) {
            self.next();
            let next = self.segment(is_type, true)?;
            path.qualifiers.push(std::mem::replace(&mut path.last, next));
        }
        Ok(path)
    }

    pub(super) fn segment(&mut self, is_type: bool, is_member: bool) -> Fallible<Segment> {
        let marked = self.eat("template");
        if self.is("operator") {
            let span = self.next().span;
            let text =
                if self.eat("(") { self.expect(")").map(|()| "operator()".into())? } else { self.operator_name() };
            let arguments = if self.is("<") { Some(self.template_arguments()?) } else { None };
            return Ok(Segment { name: Ident { text, span }, arguments });
        }
        let name = self.ident()?;
        let opens = self.is("<")
            && match self.meaning(&name.text) {
                _ if marked || is_type => true,
                Some(Meaning::Value) if !is_member => false,
                Some(Meaning::Template | Meaning::TypeTemplate) if !is_member || self.tokens[self.at - 2].is("::") => {
                    true
                }
                None if self.in_angles && !is_member || self.starts_with_specifier(1) => self.skim_angles(0).is_some(),
                _ => self.skim_angles(0).is_some_and(|end| among("( :: { <<<", &self.ahead(end).text)),
            };
        Ok(Segment { name, arguments: if opens { Some(self.template_arguments()?) } else { None } })
    }

    pub(super) fn template_arguments(&mut self) -> Fallible<Vec<Argument>> {
        self.expect("<")?;
        self.descend()?;
        let outer = std::mem::replace(&mut self.in_angles, true);
        let mut arguments = Vec::new();
        while self.continues(arguments.is_empty(), ">")? {
            let (start, argument) = (self.at, self.argument()?);
            arguments.push(if self.eat("...") {
                Argument::Expand(Box::new(argument), self.words_from(start))
            } else {
                argument
            });
        }
        self.in_angles = outer;
        self.depth -= 1;
        Ok(arguments)
    }

    pub(super) fn argument(&mut self) -> Fallible<Argument> {
        Ok(if self.starts_type(0) { Argument::Type(self.type_name()?) } else { Argument::Value(self.conditional()?) })
    }

    /// `(type)` or `(expression)`.
    pub(super) fn parenthesised_argument(&mut self) -> Fallible<Argument> {
        self.expect("(")?;
        self.descend()?;
        let outer = std::mem::take(&mut self.in_angles);
        let argument = self.argument()?;
        self.in_angles = outer;
        self.depth -= 1;
        self.expect(")")?;
        Ok(argument)
    }

    pub(super) fn type_name(&mut self) -> Fallible<TypeName> {
        let specifiers = self.specifiers(&mut Vec::new(), None)?;
        Ok(self.declarator(&specifiers.ty, false)?.1)
    }

    fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        match &*self.peek().text {
            "const" => qualifiers.constant = true,
            "volatile" => qualifiers.volatile = true,
            "__restrict__" | "__restrict" => qualifiers.restrict = true,
            "__ubuf__" => qualifiers.on_core = true,
            _ => return false,
        }
        self.next();
        true
    }

    /// Skips attributes, and keeps an alignment.
    pub(super) fn attributes(&mut self, align: &mut Option<Rc<Argument>>) -> Fallible<()> {
        loop {
            if self.eat("alignas") {
                *align = Some(Rc::new(self.parenthesised_argument()?));
            } else if self.is("[") && self.ahead(1).is("[") {
                self.skip_group("[", "]")?;
            } else if self.eat("__attribute__") {
                self.expect("(")?;
                self.expect("(")?;
                while !self.eat(")") {
                    match &*self.peek().text {
                        "packed" | "__packed__" => {
                            self.packing = Some(
                                self.ahead(2)
                                    .text
                                    .parse()
                                    .ok()
                                    .filter(|bytes: &u64| bytes.is_power_of_two())
                                    .unwrap_or(1),
                            );
                            self.next();
                        }
                        "vector_size" | "__vector_size__" | "ext_vector_type" => {
                            return self.unsupported("vector attributes are");
                        }
                        "" => return self.expected("`)`"),
                        "(" => self.skip_group("(", ")")?,
                        "cores" => {
                            self.next();
                            self.expect("(")?;
                            self.cores = self.list(")")?.into();
                        }
                        "launch_bounds" => {
                            self.next();
                            self.expect("(")?;
                            self.launch_bounds = self.list(")")?.into();
                        }
                        "aligned" | "__aligned__" => {
                            self.next();
                            *align = Some(Rc::new(self.parenthesised_argument()?));
                        }
                        _ => self.at += 1,
                    }
                }
                self.expect(")")?;
            } else {
                return Ok(());
            }
        }
    }

    /// A struct or enum defined among the specifiers goes to `out`. `class` is the one whose members are being read.
    pub(super) fn specifiers(&mut self, out: &mut Vec<Stmt>, class: Option<&str>) -> Fallible<Specifiers> {
        let (mut storage, mut qualifiers, mut align) = (Storage::default(), Qualifiers::default(), None);
        let (mut base, mut words, mut span) = (None, Vec::new(), self.peek().span);
        loop {
            self.attributes(&mut align)?;
            let token = self.peek().clone();
            let untyped = base.is_none() && words.is_empty();
            if self.skip_decoration(!untyped) {
                continue;
            }
            if self.is("unsigned") && self.ahead(1).is("__int128") {
                self.skip(2);
                base = Some(Base::Named(Path::of(Ident { text: "__uint128_t".into(), span })));
                continue;
            }
            let flag = match &*token.text {
                "constexpr" => &mut storage.constexpr,
                "static" => &mut storage.is_static,
                "extern" => &mut storage.is_extern,
                "typedef" => &mut storage.typedef,
                "mutable" => &mut storage.mutable,
                "friend" => &mut storage.friend,
                "__shared__" => &mut storage.shared,
                "__constant__" => &mut storage.constant,
                "__device__" => &mut storage.device,
                "__global__" => &mut storage.kernel,
                "__aicore__" => &mut storage.ascend,
                "__simd_vf__" => &mut storage.on_registers,
                word if words::is_ignored(word) || token.kind == Kind::Text => &mut false,
                _ if self.qualifier(&mut qualifiers) => continue,
                word if base.is_none() && words::is_type_word(word) => {
                    span = if untyped { token.span } else { span.to(token.span) };
                    words.push(token.text.clone());
                    &mut false
                }
                _ if !untyped || self.starts_special_function(class) => break,
                word => {
                    self.descend()?;
                    base = Some(match word {
                        "struct" | "class" | "union" if self.ahead(2).is("::") && self.starts_parameter(1) => {
                            self.next();
                            Base::Named(self.path(true)?)
                        }
                        "struct" | "class" | "union" => {
                            Base::Named(Path::of(self.structure(out, &mut Generics::default())?))
                        }
                        "enum" => Base::Named(Path::of(self.enumeration(out)?)),
                        "decltype" if self.ahead(2).is("auto") => {
                            self.skip(4);
                            Base::Auto
                        }
                        "decltype" if !self.ahead(self.past_group(1)).is("::") => {
                            self.next();
                            Base::Decltype(self.parenthesised()?)
                        }
                        _ if self.is_name(0) || self.is("::") => Base::Named(self.path(true)?),
                        _ => return self.expected("a type"),
                    });
                    self.depth -= 1;
                    span = self.span_from(token.span);
                    continue;
                }
            };
            *flag = true;
            self.next();
        }
        let reference =
            matches!(&base, Some(Base::Named(path)) if self.meaning(&path.last.name.text) == Some(Meaning::Reference));
        let ty = TypeName { qualifiers, reference, ..TypeName::of(base.unwrap_or_else(|| builtin(&words)), span) };
        Ok(Specifiers { ty, storage, align })
    }

    /// The pointers and the reference before a declared name.
    pub(super) fn pointers(&mut self, base: &TypeName) -> TypeName {
        let mut ty = TypeName { base: base.base.clone(), layers: Vec::new(), ..*base };
        while self.eat("*") {
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers) || self.skip_decoration(true) {}
            ty.layers.push(Layer::Pointer(qualifiers));
        }
        ty.rvalue |= self.is("&&") && !ty.reference;
        ty.reference |= self.eat("&") || self.eat("&&");
        while self.qualifier(&mut Qualifiers::default()) {}
        ty
    }

    /// The name is empty if there is none.
    pub(super) fn declarator(&mut self, base: &TypeName, named: bool) -> Fallible<(Ident, TypeName)> {
        let ty = self.pointers(base);
        self.finish_declarator(ty, named)
    }

    pub(super) fn finish_declarator(&mut self, mut ty: TypeName, named: bool) -> Fallible<(Ident, TypeName)> {
        let inner = (self.is("(") && among("* &", &self.ahead(1).text) && self.eat("(")).then(|| self.pointers(&ty));
        let name = if named { self.optional_ident() } else { Ident::default() };
        if inner.is_some() {
            self.expect(")")?;
            if self.is("(") {
                self.skip_group("(", ")")?;
                return Ok((name, TypeName::function(ty.span)));
            }
        }
        let first = ty.layers.len();
        while self.is("[") && !self.ahead(1).is("[") {
            self.next();
            while self.qualifier(&mut Qualifiers::default()) {}
            let length = if self.is("]") { None } else { Some(self.enclosed()?) };
            self.expect("]")?;
            ty.layers.push(Layer::Array(length));
        }
        ty.layers[first..].reverse();
        if let Some(inner) = inner {
            ty.layers.extend(inner.layers);
            (ty.reference, ty.rvalue) = (inner.reference, inner.rvalue);
        }
        if ty.layers.len() > limits::TYPE_LAYERS {
            return fail(ty.span, format!("a type has at most {} pointers and dimensions", limits::TYPE_LAYERS));
        }
        Ok((name, ty))
    }
}

/// The type that words such as `unsigned long long` spell.
pub fn builtin(words: &[Rc<str>]) -> Base {
    let has = |wanted: &str| words.iter().any(|word| &**word == wanted);
    let int = |bits| Type::Int(Int { bits, signed: !has("unsigned") });
    let types = [
        ("void", Type::Void),
        ("bool", Type::Bool),
        ("float", FLOAT),
        ("double", DOUBLE),
        ("_Float16", Type::Float(Float::Half)),
        ("__bf16", Type::Float(Float::Bfloat16)),
        ("__fp8", Type::Float(Float::Fp8)),
        ("char", int(8)),
        ("short", int(16)),
        ("long", int(64)),
    ];
    match types.into_iter().find(|(word, _)| has(word)) {
        Some((_, ty)) => Base::Builtin(ty),
        None if has("auto") => Base::Auto,
        None if words.is_empty() => Base::Builtin(Type::Void),
        None => Base::Builtin(int(32)),
    }
}
