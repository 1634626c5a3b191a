//! How large a record may be.

/// The largest record that is read. Real lines reach a sixth of this.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
/// The deepest nesting of arrays and objects that is read.
pub const MAX_DEPTH: usize = 1024;
