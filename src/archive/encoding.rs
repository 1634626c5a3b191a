//! How the parts of a group become bytes.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Most values need no more room than this.
const USUAL_BYTES: usize = 1024;

pub fn encode(value: &impl Serialize) -> Box<[u8]> {
    let encoded = postcard::to_extend(value, Vec::with_capacity(USUAL_BYTES)).expect("memory takes any write");
    // The copy has no spare room.
    encoded.as_slice().into()
}

/// A value that thousands of sessions have in common. It stays encoded when they are decoded.
#[derive(Serialize, Deserialize)]
pub struct Encoded<'a>(#[serde(borrow, with = "serde_bytes")] Cow<'a, [u8]>);

impl Encoded<'_> {
    pub fn of(value: &impl Serialize) -> Encoded<'static> {
        Encoded(encode(value).into_vec().into())
    }
}

/// Decodes each distinct value once, and shares it.
#[derive(Default)]
pub struct Decoded<T>(HashMap<Box<[u8]>, Arc<T>>);

impl<T: DeserializeOwned> Decoded<T> {
    pub fn of(&mut self, Encoded(bytes): &Encoded<'_>) -> postcard::Result<Arc<T>> {
        if let Some(known) = self.0.get(&**bytes) {
            return Ok(known.clone());
        }
        let value: Arc<T> = Arc::new(postcard::from_bytes(bytes)?);
        self.0.insert((**bytes).into(), value.clone());
        Ok(value)
    }
}
