//! How large a module may be. Each limit bounds time, memory or the stack; docs/limits.md lists them for users.

/// Statements in one entry, once its calls are inlined.
pub const STATEMENTS: usize = 400_000;
/// The same, in all the entries that are launched.
pub const ALL_STATEMENTS: usize = 1_000_000;
/// Bytes of function bodies that one entry reads, counting each call.
pub const INLINED_BYTES: usize = 64 << 20;
/// Levels of calls, of braces in a body, and of brackets in an operand.
pub const NESTING: usize = 64;
/// Levels of loops and branches.
pub const CONTROL_NESTING: usize = 300;
/// Of an opcode with its qualifiers.
pub const OPCODE_BYTES: usize = 255;
/// Of a source file's name.
pub const PATH_BYTES: usize = 1024;
/// Names and numbers in one instruction.
pub const OPERANDS: usize = 1024;
/// Of all an entry's parameters, as in CUDA, and of each parameter of a call.
pub const PARAMETER_BYTES: u64 = 32_764;
/// Of a variable in global or constant memory.
pub const VARIABLE_ELEMENTS: u64 = 1 << 35;
