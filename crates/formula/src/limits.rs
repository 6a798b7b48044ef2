//! The sizes past which a formula is refused.

/// Bytes of text.
pub const TEXT: usize = 4 << 20;

/// Levels of brackets, powers and signs inside one another.
pub const NESTING: usize = 256;

/// Levels of operations inside one another once defined functions are expanded.
pub const EXPANDED_NESTING: usize = 1000;

/// Operations and names, counted after expanding defined functions and indexed sums.
pub const OPERATIONS: usize = 2_000_000;

/// Parameters of a defined function.
pub const PARAMETERS: usize = 100;

/// The order of a derivative.
pub const ORDER: usize = 100;

/// Operations in computing higher derivatives, beyond 20 for each of the gradient's.
pub const HIGHER_ORDER: usize = 1_000_000;

/// Terms and factors handled in writing derivatives out, beyond 50 for each operation.
pub const ALGEBRA: usize = 3_000_000;

/// Terms times indexed names, in the sums that are kept as loops.
pub const LOOPED_NAMES: usize = 4_000_000;
