//! What the bodies of records hold, in types that nothing but storage uses.
//!
//! A body of format 1 is migrated to the messages of format 2 as it is read, so the rest of the
//! server knows only those.

mod event;
mod v1;
pub mod v2;

use anyhow::ensure;
use bytes::Bytes;
use prost::Message;

pub use event::{NameTable, read_events, write_events};

/// So that a small record cannot ask for much more memory than its bytes take.
const MAX_ENTRIES: usize = 1 << 20;

/// An unpacked record, with the format of its file.
pub struct Body {
    pub format: u32,
    pub bytes: Bytes,
}

impl Body {
    pub fn world(self) -> anyhow::Result<v2::World> {
        if self.format == 1 { v1::world(&self.bytes) } else { Ok(Message::decode(self.bytes)?) }
    }

    pub fn keyframe(self) -> anyhow::Result<v2::Keyframe> {
        if self.format == 1 { v1::keyframe(self.bytes) } else { Ok(Message::decode(self.bytes)?) }
    }

    pub fn entries(mut self) -> anyhow::Result<Vec<v2::Entry>> {
        if self.format == 1 {
            return v1::entries(&self.bytes);
        }
        let mut entries = Vec::new();
        while !self.bytes.is_empty() {
            ensure!(entries.len() < MAX_ENTRIES, "it holds too many entries");
            entries.push(Message::decode_length_delimited(&mut self.bytes)?);
        }
        Ok(entries)
    }
}

/// Appends a message after its length.
pub fn append(out: &mut Vec<u8>, message: &impl Message) {
    message.encode_length_delimited(out).expect("a vector has room");
}
