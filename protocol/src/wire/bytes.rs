//! The values that messages are made of. Fixed-size numbers are little-endian.

use crate::EntityId;

/// Why some bytes are not a message. It ends the connection that they came on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed message: {0}")]
pub struct Malformed(pub(crate) String);

impl Malformed {
    /// With this cause, cut short and made safe to log, since it may quote the peer.
    #[cold]
    pub fn new(cause: impl ToString) -> Malformed {
        Malformed(cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect())
    }
}

/// Appends values to a buffer.
pub trait Put {
    fn put_varint(&mut self, value: u64);
    fn put_u16(&mut self, value: u16);
    fn put_u32(&mut self, value: u32);
    fn put_text(&mut self, text: &str);

    fn put_f32(&mut self, value: f32) {
        self.put_u32(value.to_bits());
    }

    fn put_signed(&mut self, value: i32) {
        self.put_varint(zigzag(value));
    }

    fn put_id(&mut self, id: impl Into<Option<EntityId>>) {
        self.put_varint(id.into().map_or(0, EntityId::get));
    }
}

impl Put for Vec<u8> {
    fn put_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn put_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_text(&mut self, text: &str) {
        self.put_varint(text.len() as u64);
        self.extend_from_slice(text.as_bytes());
    }
}

/// Takes values from the front of a slice.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or_else(|| Malformed::new("it ends too soon"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    pub fn u8(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Malformed> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn f32(&mut self) -> Result<f32, Malformed> {
        self.array().map(f32::from_le_bytes)
    }

    /// An unsigned LEB128 number of at most 56 bits, so that sums of a few cannot overflow.
    pub fn varint<T: TryFrom<u64>>(&mut self) -> Result<T, Malformed> {
        let mut value = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(value).map_err(|_| Malformed::new("a number is out of range"));
            }
        }
        Err(Malformed::new("a number is too long"))
    }

    pub fn signed(&mut self) -> Result<i32, Malformed> {
        self.varint().map(unzigzag)
    }

    pub fn optional_id(&mut self) -> Result<Option<EntityId>, Malformed> {
        self.varint().map(EntityId::new)
    }

    pub fn id(&mut self) -> Result<EntityId, Malformed> {
        self.optional_id()?.ok_or_else(|| Malformed::new("an id is 0"))
    }

    /// A length, and then that many bytes.
    pub fn section(&mut self) -> Result<Reader<'a>, Malformed> {
        let length = self.varint()?;
        self.take(length).map(Reader)
    }

    pub fn text(&mut self) -> Result<&'a str, Malformed> {
        str::from_utf8(self.section()?.0).map_err(Malformed::new)
    }
}

/// Writes whatever `body` appends, after its length.
pub fn put_section(out: &mut Vec<u8>, body: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    body(out);
    let end = out.len();
    out.put_varint((end - start) as u64);
    let prefix = out.len() - end;
    out[start..].rotate_right(prefix);
}

/// Maps 0, -1, 1, -2 … to 0, 1, 2, 3 …
#[inline]
pub fn zigzag(value: i32) -> u64 {
    u64::from(((value << 1) ^ (value >> 31)) as u32)
}

#[inline]
pub fn unzigzag(code: u64) -> i32 {
    (code >> 1) as i32 ^ -((code & 1) as i32)
}
