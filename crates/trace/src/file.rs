//! A trace on disk: its JSON, compressed with gzip.

use std::io::{Read, Write};
use std::ops::Deref;
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::de::DeserializeOwned;

use crate::model::Trace;

pub(crate) const FORMAT: u32 = 1;
/// Unpacked.
const LARGEST_FILE: u64 = 256 << 20;

/// Only [`Trace::masked`] and reading make one, and only this can be written.
#[derive(Clone, Debug)]
pub struct MaskedTrace(pub(crate) Trace);

impl MaskedTrace {
    pub fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_vec(&self.0).expect("every key is text");
        let mut packing = GzEncoder::new(Vec::new(), Compression::fast());
        packing.write_all(&json).and_then(|()| packing.finish()).expect("writing to memory cannot fail")
    }

    /// For one without snapshots. None if it is missing, damaged, or of a later format.
    pub fn read(path: &Path) -> Option<Self> {
        let mut json = Vec::new();
        GzDecoder::new(std::fs::File::open(path).ok()?).take(LARGEST_FILE).read_to_end(&mut json).ok()?;
        serde_json::from_slice::<Trace>(&json).ok().filter(|trace| trace.format <= FORMAT).map(Self)
    }
}

impl Deref for MaskedTrace {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.0
    }
}

/// For JSON that holds a DOM, whose depth the script that wrote it has limited.
pub fn parse_deep<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader)
}
