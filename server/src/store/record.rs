//! What every stored file is made of: a preamble, and then checksummed, compressed records.

use anyhow::{Context, anyhow, ensure};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use throng_protocol::Tick;
use xxhash_rust::xxh3::xxh3_64;

/// The format that this release writes. It reads this one and all before it.
pub const FORMAT: u32 = 2;
pub const MAGIC: &[u8; 8] = b"THRONG\r\n";
pub const PREAMBLE_BYTES: usize = 16;
pub const HEAD_BYTES: usize = 41;
/// Kinds of record count from 1 up to this. With so few, other bytes seldom pass for a head.
const MAX_KIND: u8 = 15;

/// A keyframe of the most enemies that a world can have fits in this.
const MAX_UNPACKED_BYTES: usize = 2 << 30;
/// Higher levels take several times as long, and gain a tenth.
const DEFLATE_LEVEL: u8 = 1;

/// Appends a checksum of all that is there.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend((xxh3_64(&bytes) as u32).to_le_bytes());
    bytes
}

fn unsealed(bytes: &[u8]) -> Option<&[u8]> {
    let (body, check) = bytes.split_last_chunk()?;
    (xxh3_64(body) as u32 == u32::from_le_bytes(*check)).then_some(body)
}

pub fn preamble() -> Vec<u8> {
    sealed([&MAGIC[..], &FORMAT.to_le_bytes()].concat())
}

/// The format that a preamble names, if it is whole.
pub fn format_of(preamble: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(unsealed(preamble)?.strip_prefix(MAGIC)?.try_into().ok()?))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The files that a world was read from.
    World = 1,
    /// Its whole state.
    Keyframe = 2,
    /// What happened between two syncs.
    Group = 3,
}

/// What can be known of a record without unpacking it.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    /// `None` for one that a later release added, which is passed over.
    pub kind: Option<Kind>,
    /// A group's number; for a keyframe, that of the group which follows it.
    pub serial: u64,
    /// The tick that ran next when it began, and when it ended.
    pub ticks: [Tick; 2],
    pub length: u32,
    checksum: u64,
}

impl Head {
    /// `None` unless the bytes start with a whole head.
    pub fn read(bytes: &[u8]) -> Option<Head> {
        let kinds = [Kind::World, Kind::Keyframe, Kind::Group];
        let code = *bytes.first().filter(|code| (1..=MAX_KIND).contains(code))?;
        let kind = kinds.into_iter().find(|&kind| kind as u8 == code);
        let (words, length) = unsealed(bytes.get(..HEAD_BYTES)?)?[1..].as_chunks();
        let [serial, from, to, checksum] = <[_; 4]>::try_from(words).ok()?.map(u64::from_le_bytes);
        let length = u32::from_le_bytes(length.try_into().ok()?);
        Some(Head { kind, serial, ticks: [Tick(from), Tick(to)], length, checksum })
    }

    pub fn vouches_for(&self, packed: &[u8]) -> bool {
        xxh3_64(packed) == self.checksum
    }

    pub fn unpack(&self, packed: &[u8]) -> anyhow::Result<Vec<u8>> {
        ensure!(self.vouches_for(packed), "the record's checksum is wrong");
        let unpacked = decompress_to_vec_with_limit(packed, MAX_UNPACKED_BYTES);
        unpacked.map_err(|cause| anyhow!("{cause}")).context("the record does not unpack")
    }
}

pub fn record(kind: Kind, serial: u64, [from, to]: [Tick; 2], body: &[u8]) -> Vec<u8> {
    let packed = compress_to_vec(body, DEFLATE_LEVEL);
    let words = [serial, from.0, to.0, xxh3_64(&packed)].map(u64::to_le_bytes);
    let length = (packed.len() as u32).to_le_bytes();
    [sealed([&[kind as u8], words.as_flattened(), &length].concat()), packed].concat()
}
