//! How large a record may be.

/// The largest record that is read. Real lines reach a sixth of this.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
/// The deepest nesting of arrays and objects that is read.
pub const MAX_DEPTH: usize = 1024;

/// Grows a record's buffer. Plain doubling would end at twice the limit, which matters under a cap on memory.
pub fn reserve_for_record(buffer: &mut Vec<u8>, more: usize) {
    if buffer.len() > MAX_RECORD_BYTES / 8 && buffer.capacity() - buffer.len() < more {
        buffer.reserve_exact(MAX_RECORD_BYTES.saturating_sub(buffer.len()) + more + (1 << 20));
    }
}
