//! The syntax tree. The top level, a struct's members and a function's body are all lists of statements.

use super::Fallible;
use super::lexer::Name;
use super::types::{Qualifiers, Type};
use crate::diagnostic::Span;
use crate::ir::Dialect;
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Ident {
    pub text: Name,
    /// Empty in the prelude.
    pub span: Span,
}

/// `a::b<T>::c`.
pub struct Path {
    pub qualifiers: Vec<Segment>,
    pub last: Segment,
}

pub struct Segment {
    pub name: Ident,
    pub arguments: Option<Vec<Argument>>,
}

/// A template's argument, or the operand of `sizeof`. A bare name is a `Value` even if it names a type.
pub enum Argument {
    Type(TypeName),
    Value(Expr),
}

pub struct TypeName {
    pub base: Rc<Base>,
    pub qualifiers: Qualifiers,
    /// From the base outwards.
    pub layers: Vec<Layer>,
    pub reference: bool,
    /// Of the base alone.
    pub span: Span,
}

pub enum Base {
    Builtin(Type),
    Auto,
    Named(Path),
    Decltype(Expr),
}

pub enum Layer {
    Pointer(Qualifiers),
    Array(Option<Expr>),
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub type Operator = &'static str;

pub enum ExprKind {
    Integer(i64, Type),
    Real(f64, Type),
    Text(String),
    Path(Path),
    Prefix(Operator, Box<Expr>),
    Postfix(Operator, Box<Expr>),
    /// Operators applied from left to right. It is flat so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    /// With the operator before the `=`, which may be empty.
    Assign(Operator, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    Index(Box<[Expr; 2]>),
    Member(Box<Expr>, Segment),
    Call(Box<Expr>, Vec<Expr>),
    Cast(Box<TypeName>, Box<Expr>),
    Sizeof(Box<Argument>),
    Alignof(Box<Argument>),
    Braces(Vec<Expr>),
    Lambda(Rc<Function>, Captures),
}

#[derive(Default)]
pub struct Captures {
    pub all_by_value: bool,
    /// Names captured the other way.
    pub exceptions: Vec<Name>,
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

pub enum StmtKind {
    Expr(Expr),
    Block(Vec<Stmt>),
    Variable(Rc<Variable>),
    Alias(Ident, Box<TypeName>),
    Struct(Box<Struct>),
    Enum(Box<Enum>),
    Function(Rc<Function>),
    Template(Rc<Template>),
    StaticAssert(Expr, String),
    If {
        constexpr: bool,
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Loop(Box<Loop>),
    /// `for (element : array) body`.
    Each(Box<Variable>, Expr, Vec<Stmt>),
    Switch(Expr, Vec<Case>),
    Break,
    Continue,
    Return(Option<Expr>),
    Asm(Asm),
    Module(Rc<crate::ptx::Module>),
    Device(Ident),
    Buffer(Box<Buffer>),
    Set(Box<Setting>),
    Launch(Box<Launch>),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Storage {
    pub constexpr: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub shared: bool,
    pub constant: bool,
    pub device: bool,
    pub kernel: bool,
    pub ascend: bool,
    pub typedef: bool,
}

/// A variable, a field or a parameter.
pub struct Variable {
    pub name: Ident,
    pub ty: TypeName,
    pub storage: Storage,
    pub align: Option<Rc<Argument>>,
    /// `x(a, b)` is held as `x{a, b}`.
    pub value: Option<Expr>,
}

pub struct Struct {
    pub name: Ident,
    pub union: bool,
    pub align: Option<Rc<Argument>>,
    /// `None` in a forward declaration.
    pub members: Option<Vec<Stmt>>,
}

pub struct Enum {
    pub name: Ident,
    pub scoped: bool,
    pub underlying: Option<TypeName>,
    pub items: Vec<(Ident, Option<Expr>)>,
}

pub struct TemplateParameter {
    pub name: Ident,
    /// `None` for a type.
    pub ty: Option<TypeName>,
    pub default: Option<Argument>,
}

/// The `template <...>` line, and the arguments after the name in a specialisation.
#[derive(Default)]
pub struct Generics {
    pub parameters: Vec<TemplateParameter>,
    pub specialises: Option<Vec<Argument>>,
}

/// A struct, alias or variable with template parameters.
pub struct Template {
    pub name: Ident,
    pub generics: Generics,
    pub body: Stmt,
}

/// A constructor's name, which no other function can have.
pub const CONSTRUCTOR: &str = "constructor of";

pub struct Function {
    pub name: Ident,
    /// The namespace that it is in, or the class before `::` in its name.
    pub scope: Option<Name>,
    pub generics: Generics,
    pub kernel: Option<Dialect>,
    pub launch_bounds: Rc<[Expr]>,
    pub result: TypeName,
    pub parameters: Vec<Variable>,
    pub initializers: Vec<(Ident, Expr)>,
    /// Host code that does not parse is an error only if it is called.
    pub body: Option<Fallible<Vec<Stmt>>>,
    /// The body's tokens.
    pub words: Words,
}

/// A part of the file's tokens, which nested functions share.
pub struct Words(pub Rc<[Name]>, pub std::ops::Range<usize>);

impl std::ops::Deref for Words {
    type Target = [Name];

    fn deref(&self) -> &[Name] {
        &self.0[self.1.clone()]
    }
}

impl Function {
    /// Whether these tokens occur in a row in the body.
    pub fn mentions(&self, words: &[&str]) -> bool {
        self.words.windows(words.len()).any(|window| window.iter().map(|word| &**word).eq(words.iter().copied()))
    }
}

#[derive(Default)]
pub struct Loop {
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Vec<Stmt>,
    pub tests_last: bool,
    /// `#pragma unroll` and its factor.
    pub unroll: Option<Option<Expr>>,
}

pub struct Case {
    /// `None` for `default`.
    pub value: Option<Expr>,
    pub body: Vec<Stmt>,
}

pub struct Asm {
    pub text: String,
    /// Outputs first.
    pub operands: Vec<AsmOperand>,
    pub volatile: bool,
    pub clobbers_memory: bool,
}

pub struct AsmOperand {
    /// Such as `=r`.
    pub constraint: String,
    pub value: Expr,
}

pub struct Buffer {
    pub variable: Variable,
    pub hints: Vec<(Ident, Option<Expr>)>,
    /// From the end of the length to the end of `hint(...)`; empty without one.
    pub hint_span: Span,
}

pub struct Setting {
    pub name: Ident,
    pub kernel: Option<Ident>,
    pub value: Expr,
}

pub struct Launch {
    pub kernel: Path,
    pub configuration: Vec<Expr>,
    pub arguments: Vec<Expr>,
}

impl Path {
    pub fn of(name: Ident) -> Self {
        Self { qualifiers: Vec::new(), last: Segment { name, arguments: None } }
    }
}

impl Expr {
    /// The name, if that is all that the expression is.
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Path(path) if path.qualifiers.is_empty() => Some(&path.last.name.text),
            _ => None,
        }
    }
}

impl TypeName {
    pub fn of(base: Base, span: Span) -> Self {
        Self { base: Rc::new(base), qualifiers: Qualifiers::default(), layers: Vec::new(), reference: false, span }
    }
}
