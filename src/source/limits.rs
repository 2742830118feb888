//! Input size limits. Each is well above what real shaders need, and exceeding one is an immediate error.

/// Bytes of code in all tabs together. The largest public shader has 860 KB.
pub const SOURCE_BYTES: usize = 4 << 20;
/// Tokens in one tab, before macro expansion.
pub const TOKENS: usize = 1_500_000;
/// Tokens that macros may produce in one pass.
pub const EXPANDED_TOKENS: usize = 2_000_000;
/// Nesting depth of brackets or macro arguments.
pub const NESTING: u32 = 200;
/// Nesting depth of blocks or of struct types. WGSL compilers limit blocks to 63 levels and types to 255.
pub const BLOCKS: u32 = 50;
/// Operators in one chain of `?:` or of assignments. Chains of other operators and of `else if` have no limit.
pub const CHAIN: u32 = 500;
/// The depth of an expression tree, including both nesting and operator chains.
pub const HEIGHT: u32 = 600;
/// Scalars in one array or struct.
pub const TYPE_SCALARS: usize = 1 << 20;
/// Scalars in all the named constants of one pass.
pub const CONSTANT_SCALARS: usize = 8 << 20;
/// Errors reported for one pass.
pub const ERRORS: usize = 25;
/// Tabs in one project. Shadertoy has eight kinds, and a shader from an engine may have dozens of headers.
pub const TABS: usize = 128;
/// `#include` directives processed in one shader.
pub const INCLUDES: usize = 1000;
/// Entry points in one project, counting each pair of shaders in an effect's passes.
pub const ENTRIES: usize = 256;
/// Scalar and vector inputs, or outputs, of one stage. WebGPU allows 16 plus the built-ins.
pub const PORTS: usize = 128;
/// Textures and samplers in one array or struct.
pub const HANDLES: usize = 256;
/// IR nodes, summed over all entry points.
pub const TREE_NODES: usize = 4_000_000;
/// Expression nodes in one file or pass.
pub const SOURCE_NODES: usize = 1_000_000;
/// Expression nodes in one file, if code has to be duplicated for texture arrays or for buffers.
pub const REPEATED_NODES: usize = 400_000;
/// Struct types in one file or pass.
pub const STRUCTS: usize = 4096;
/// Overloads of one function name.
pub const OVERLOADS: usize = 1024;
/// The sum, over all calls, of the mutable globals that the callee accesses, directly or transitively.
pub const GLOBAL_ACCESSES: usize = 5_000_000;
/// The sum, over all long argument lists, of the arguments with side effects times the list's length.
pub const ARGUMENT_PAIRS: usize = 4_000_000;
/// The sum, over all uses of a whole constant, of its scalars.
pub const CONSTANT_READ_SCALARS: usize = 32 << 20;
/// The sum, over all expressions, of the length of the name or literal.
pub const PRINTED_NAME_BYTES: usize = 32 << 20;
