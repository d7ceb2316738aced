//! How large a pattern may be. Each limit bounds time, memory or the stack; docs/limits.md lists them for users.

pub const SOURCE_BYTES: usize = 256 << 10;
/// Files that travel with a pattern, and the size of each.
pub const FILES: usize = 256;
pub const FILE_BYTES: usize = 256 << 20;
/// The text of C++ headers, counted each time that one is read.
pub const INCLUDED_BYTES: usize = 4 << 20;
/// Headers that include headers.
pub const INCLUDE_NESTING: usize = 32;
/// Of a name or a number. Mangled names are long.
pub const WORD_BYTES: usize = 16 << 10;
/// Tokens that macro expansion may read or write.
pub const MACRO_TOKENS: usize = 2_000_000;
/// Levels of statements, expressions, types or macro arguments in the text.
pub const NESTING: u32 = 128;
/// Levels of statements and expressions once calls are inlined.
pub const INLINED_NESTING: u32 = 200;
/// Pointers and array dimensions in one type.
pub const TYPE_LAYERS: usize = 16;
/// Scalars in a value that is copied or initialised as a whole.
pub const SCALARS: u64 = 4096;
/// Statements in all kernels once calls are inlined.
pub const STATEMENTS: usize = 100_000;
/// Steps of checking: about one for each expression, each time that it is inlined or repeated at the top level.
pub const WORK: usize = 3_000_000;
/// Operations in a buffer's formula.
pub const FORMULA_NODES: usize = 256;
pub const BUFFERS: usize = crate::ir::MOST_BUFFERS;
pub const BUFFER_BYTES: u64 = (1 << 40) - 1;
/// Launches, flushes and resets.
pub const STEPS: usize = 4096;
/// Errors reported at once.
pub const ERRORS: usize = 10;
