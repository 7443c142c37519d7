//! The stored format, written again from its description in the manual.

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;
use xxhash_rust::xxh3::xxh3_64;

pub const KEYFRAME: u8 = 2;
pub const GROUP: u8 = 3;

fn sealed(bytes: &[u8]) -> Vec<u8> {
    [bytes, &(xxh3_64(bytes) as u32).to_le_bytes()].concat()
}

pub fn preamble(format: u32) -> Vec<u8> {
    sealed(&[&b"THRONG\r\n"[..], &format.to_le_bytes()].concat())
}

/// A record of this kind, whose serial and ticks are 0.
pub fn record(kind: u8, body: &[u8]) -> Vec<u8> {
    packed([&[kind][..], &[0; 24]].concat(), body)
}

fn packed(mut head: Vec<u8>, body: &[u8]) -> Vec<u8> {
    let packed = compress_to_vec(body, 1);
    head.extend(xxh3_64(&packed).to_le_bytes());
    head.extend((packed.len() as u32).to_le_bytes());
    [sealed(&head), packed].concat()
}

/// A file whose records have been through `change`, with every checksum right. It gets each
/// record's kind, its serial and ticks, and its body.
pub fn rewrite(file: &[u8], mut change: impl FnMut(u8, &mut [u8], &mut Vec<u8>)) -> Vec<u8> {
    let (mut out, mut rest) = (file[..16].to_vec(), &file[16..]);
    while !rest.is_empty() {
        let end = 41 + u32::from_le_bytes(rest[33..37].try_into().unwrap()) as usize;
        let (mut head, mut body) =
            (rest[..25].to_vec(), decompress_to_vec(&rest[41..end]).unwrap());
        change(rest[0], &mut head[1..], &mut body);
        out.extend(packed(head, &body));
        rest = &rest[end..];
    }
    out
}

pub fn find(bytes: &[u8], text: &[u8]) -> Option<usize> {
    bytes.windows(text.len()).position(|window| window == text)
}

/// The file as a release with other rules would have stored it. In a keyframe the rules version
/// stands just before the head of a map whose first key is `legend`.
pub fn under_other_rules(file: &[u8]) -> Vec<u8> {
    rewrite(file, |kind, _, body| {
        if kind == KEYFRAME {
            let version = find(body, b"\xa6legend").unwrap() - 4;
            body[version] = 0;
        }
    })
}
