//! The order in which to apply datagrams and messages that have arrived together.

use crate::wire::bits::BitReader;
use crate::wire::bytes::Reader;
use crate::wire::datagram::Header;
use crate::wire::{Tag, expand};

/// Whether a datagram is of a message's tick or an earlier one. Any order is safe, but in this one
/// no entry is dropped because its entity has yet to enter, or has already left.
pub fn precedes(datagram: &[u8], tag: Tag, body: &[u8]) -> bool {
    let state_tick = |near| expand(Header::read(&mut BitReader::new(datagram)).tick, near);
    matches!(tag, Tag::Update | Tag::Audit)
        && Reader(body).varint().is_ok_and(|tick| state_tick(tick) <= tick)
}
