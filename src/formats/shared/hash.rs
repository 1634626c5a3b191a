//! Hashes that are the same on every machine and in every version, for call keys are made of them.

use xxhash_rust::xxh3::xxh3_64_with_seed;

#[inline]
pub fn hash(text: &str) -> u64 {
    hash_with(0, text)
}

#[inline]
pub fn hash_with(seed: u64, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), seed)
}

pub fn mix(seed: u64, value: u64) -> u64 {
    xxh3_64_with_seed(&value.to_le_bytes(), seed)
}
