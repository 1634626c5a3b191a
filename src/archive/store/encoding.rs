//! How a section becomes bytes, and whether those may be written to the catalog.

use std::sync::Arc;

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::session::holds_secret;

/// Most sections fit in this many bytes.
const USUAL_BYTES: usize = 1024;
/// Shorter strings are not searched for secrets, since the bytes of numbers could pass for them.
const SHORTEST_SECRET: usize = 8;

pub type Bytes = Arc<[u8]>;

#[derive(Clone, Default)]
pub struct Encoded {
    pub bytes: Bytes,
    /// All its strings were searched, and none holds a secret.
    pub is_storable: bool,
}

/// Every string of the value passes the search for secrets here, so a new field cannot be forgotten.
pub fn encode(value: &impl Serialize, for_catalog: bool) -> Encoded {
    let output = Output { bytes: Vec::with_capacity(USUAL_BYTES), strings: for_catalog.then(String::new) };
    postcard::serialize_with_flavor(value, output).expect("memory takes any write")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("this build wrote them, and the catalog has checked their seal")
}

struct Output {
    bytes: Vec<u8>,
    /// The strings that have been written, one on each line.
    strings: Option<String>,
}

impl Flavor for Output {
    type Output = Encoded;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.bytes.push(byte);
        Ok(())
    }

    /// Postcard hands each string over in one piece.
    fn try_extend(&mut self, piece: &[u8]) -> postcard::Result<()> {
        self.bytes.extend_from_slice(piece);
        if let Some(strings) = self.strings.as_mut().filter(|_| piece.len() >= SHORTEST_SECRET) {
            strings.extend(str::from_utf8(piece).into_iter().flat_map(|text| [text, "\n"]));
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Encoded> {
        Ok(Encoded { bytes: self.bytes.into(), is_storable: self.strings.is_some_and(|text| !holds_secret(&text)) })
    }
}
