//! The syntax tree. The top level, a struct's members and a function's body are all lists of statements.

use super::lexer::Name;
use super::types::{Qualifiers, Type};
use crate::collect::Collect;
use crate::diagnostic::{Diagnostic, Span};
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
    pub root: Root,
    pub qualifiers: Vec<Segment>,
    pub last: Segment,
}

/// Where a path's first name is looked for.
pub enum Root {
    /// From the namespace in which it is written, outwards.
    Within(Name),
    /// `::a`.
    Global,
    /// `decltype(x)::a`.
    TypeOf(Box<Expr>),
}

pub struct Segment {
    pub name: Ident,
    pub arguments: Option<Vec<Argument>>,
}

/// A template's argument, or the operand of `sizeof`. A bare name is a `Value` even if it names a type.
pub enum Argument {
    Type(TypeName),
    Value(Expr),
    /// `pattern...`, with the pattern's words, among which are its packs.
    Expand(Box<Argument>, Words),
}

pub struct TypeName {
    pub base: Rc<Base>,
    pub qualifiers: Qualifiers,
    /// From the base outwards.
    pub layers: Vec<Layer>,
    pub reference: bool,
    /// The reference is written `&&`.
    pub rvalue: bool,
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
    /// `.name = value`, in braces.
    Designated(Name, Box<Expr>),
    Lambda(Rc<Function>, Captures),
    /// `pattern...` in a list, with the pattern's words, among which are its packs.
    Expand(Box<Expr>, Words),
    Fold(Box<Fold>),
    /// `sizeof...(pack)`.
    PackLength(Name),
    /// `requires (parameters) { expressions }`.
    Requires(Vec<Variable>, Vec<Argument>),
}

/// `(before op ... op after)`, where one side has packs and the other may be missing.
pub struct Fold {
    pub operator: Operator,
    pub before: Option<(Expr, Words)>,
    pub after: Option<(Expr, Words)>,
}

#[derive(Default)]
pub struct Captures {
    pub all_by_value: bool,
    /// Names captured the other way.
    pub exceptions: Vec<Name>,
    /// `[name = value]`.
    pub declared: Vec<Rc<Variable>>,
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

pub enum StmtKind {
    Expr(Expr),
    Block(Vec<Stmt>),
    Variable(Rc<Variable>),
    /// `auto [a, b] = pair`.
    Unpack(Rc<Variable>, Vec<Name>),
    Alias(Ident, Box<TypeName>),
    /// The items that follow are in this namespace, such as `a::b`.
    Namespace(Name),
    /// `using a::b`, or `using namespace a` with an empty last name.
    Using(Box<Path>),
    Broken(Box<Broken>),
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
    Each(Box<Each>),
    Switch(Expr, Vec<Case>),
    Break,
    Continue,
    Label(Name),
    Goto(Name),
    Return(Option<Expr>),
    Asm(Asm),
    Module(Rc<crate::ptx::Module>),
    Device(Ident),
    Buffer(Box<Buffer>),
    Set(Box<Setting>),
    Launch(Box<Launch>),
}

/// What could not be parsed.
pub struct Broken {
    /// What it seems to declare.
    pub names: Vec<Name>,
    pub error: Rc<Diagnostic>,
    /// A device function or a specialisation, for which another of its name cannot stand in.
    pub is_overload: bool,
    /// As a member, it would change its struct's layout.
    pub is_field: bool,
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
    pub on_registers: bool,
    pub typedef: bool,
    pub mutable: bool,
    pub friend: bool,
}

/// A variable, a field or a parameter.
pub struct Variable {
    pub name: Ident,
    pub ty: TypeName,
    pub storage: Storage,
    pub align: Option<Rc<Argument>>,
    /// For a parameter that is a pack: the words of its type.
    pub pack: Option<Words>,
    /// Of a bit-field.
    pub width: Option<Box<Expr>>,
    /// `x(a, b)` is held as `x{a, b}`.
    pub value: Option<Expr>,
}

pub struct Struct {
    pub name: Ident,
    pub union: bool,
    /// The most that a field is aligned to, in a packed struct.
    pub packing: Option<u64>,
    pub align: Option<Rc<Argument>>,
    pub bases: Vec<Rc<Variable>>,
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
    pub is_pack: bool,
    /// `template <class> class T`.
    pub is_template: bool,
}

/// The `template <...>` line, and the arguments after the name in a specialisation.
#[derive(Default)]
pub struct Generics {
    pub parameters: Vec<TemplateParameter>,
    pub specialises: Option<Vec<Argument>>,
    /// From `requires`, and from concepts that stand for `class`.
    pub constraints: Vec<Expr>,
}

/// A struct, alias or variable with template parameters.
pub struct Template {
    pub name: Ident,
    pub generics: Generics,
    pub body: Stmt,
}

/// A constructor's name, which no other function can have.
pub const CONSTRUCTOR: &str = "constructor of";
pub const DESTRUCTOR: &str = "destructor of";
/// The name of `operator T()`, whose result is `T`.
pub const CONVERSION: &str = "conversion of";
/// The field that a class with anything `virtual` has besides its own.
pub const VIRTUAL_TABLE: &str = "__vptr";
/// The type of a pointer to any function. A variable of it takes the type of the function that it is given.
pub const FUNCTION_TYPE: &str = "__function";

pub struct Function {
    pub name: Ident,
    /// The class or the namespace before `::` in its name.
    pub scope: Option<Name>,
    pub generics: Generics,
    pub kernel: Option<Dialect>,
    pub launch_bounds: Rc<[Expr]>,
    /// For an Ascend kernel: the cube and the vector cores of a block, if it says.
    pub cores: Rc<[Expr]>,
    /// It runs on the registers of Ascend's vector unit.
    pub on_registers: bool,
    pub is_friend: bool,
    pub result: TypeName,
    pub parameters: Vec<Variable>,
    pub receiver: Receiver,
    pub initializers: Vec<(Path, Expr)>,
    pub body: Option<Vec<Stmt>>,
    /// The body's tokens.
    pub words: Words,
}

/// What a method asks of its object: the `const`, `&` and `&&` after its parameters.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Receiver {
    pub constant: bool,
    pub lvalue: bool,
    pub rvalue: bool,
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
    /// It stands for a `goto` that goes back, so `break` and `continue` pass through it.
    pub is_goto: bool,
    /// `#pragma unroll` and its factor.
    pub unroll: Option<Option<Expr>>,
}

/// What a range `for` calls its range, which no variable can be called.
pub const RANGE: &str = "the range";

/// `for (element : range) body`, with the loop over iterators that it stands for.
pub struct Each {
    pub element: Rc<Variable>,
    pub range: Expr,
    /// Declares them, from the `begin()` and `end()` of [`RANGE`].
    pub iterators: [Stmt; 2],
    /// The first statement of its body declares the element.
    pub repeat: Loop,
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
        Self { root: Root::Within("".into()), qualifiers: Vec::new(), last: Segment { name, arguments: None } }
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

impl Stmt {
    /// What a declaration names; `None` for any other statement.
    pub fn declared(&self) -> Option<Vec<Name>> {
        let name = match &self.kind {
            StmtKind::Variable(variable) => &variable.name,
            StmtKind::Alias(name, _) => name,
            StmtKind::Struct(structure) => &structure.name,
            StmtKind::Enum(enumeration) => {
                let items = enumeration.items.iter().map(|item| &item.0);
                return Some(items.chain([&enumeration.name]).map(|name| name.text.clone()).collect_vec());
            }
            StmtKind::Broken(broken) => return Some(broken.names.clone()),
            _ => return None,
        };
        Some(vec![name.text.clone()])
    }
}

impl Variable {
    pub fn new(name: Ident, ty: TypeName) -> Self {
        Self { name, ty, storage: Storage::default(), align: None, pack: None, width: None, value: None }
    }
}

impl TypeName {
    pub fn function(span: Span) -> Self {
        Self::of(Base::Named(Path::of(Ident { text: FUNCTION_TYPE.into(), span })), span)
    }

    pub fn of(base: Base, span: Span) -> Self {
        Self {
            base: Rc::new(base),
            qualifiers: Qualifiers::default(),
            layers: Vec::new(),
            reference: false,
            rvalue: false,
            span,
        }
    }
}
