//! Hashes state through its `Serialize`, so that no field can be forgotten.

use std::hash::Hasher;

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

/// The same values give the same hash on every platform.
#[derive(Default)]
pub(crate) struct StateHasher(Xxh3Default);

impl StateHasher {
    pub fn of(value: &impl Serialize) -> u64 {
        let mut hasher = StateHasher::default();
        hasher.put(value);
        hasher.finish()
    }

    pub fn put<T: Serialize + ?Sized>(&mut self, value: &T) {
        postcard::serialize_with_flavor(value, self).expect("state is plain data of known length");
    }
}

impl Flavor for &mut StateHasher {
    type Output = ();

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.write(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

impl Hasher for StateHasher {
    fn finish(&self) -> u64 {
        self.0.digest()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }
}
