//! The records that hold a world's files and its whole state.

use throng_protocol::Tick;
use throng_sim::internal::Packed;
use throng_sim::{Checkpoint, Registry, Sim, World};

use super::ledger::Ledger;
use super::record::{Kind, encode, preamble, record};

/// All that a server needs to go on.
pub struct Keyframe {
    pub checkpoint: Checkpoint,
    pub ledger: Ledger,
}

/// A keyframe that is running again.
pub struct Resumed {
    pub sim: Sim,
    pub ledger: Ledger,
    /// Whether it was stored under this release's rules.
    pub exact: bool,
}

impl Keyframe {
    pub fn to_record(&self, serial: u64) -> Vec<u8> {
        let mut body = encode(&self.ledger);
        body.append(&mut self.checkpoint.to_image());
        record(Kind::Keyframe, serial, [self.checkpoint.tick(); 2], &body)
    }

    pub fn resume(body: &[u8], world: &World) -> anyhow::Result<Resumed> {
        let (ledger, image) = postcard::take_from_bytes(body)?;
        let (checkpoint, exact) = Checkpoint::from_image(world, image)?;
        Ok(Resumed { sim: Sim::restore(&checkpoint), ledger, exact })
    }
}

/// What a snapshot or a recording starts with.
pub fn opening(world: &World) -> Vec<u8> {
    [preamble(), record(Kind::World, 0, [Tick(0); 2], &encode(&world.pack()))].concat()
}

/// The stored world. If it is the one that is `loaded` already, it is not read again.
pub fn world_in(body: &[u8], registry: &Registry, loaded: Option<&World>) -> anyhow::Result<World> {
    match loaded.filter(|loaded| encode(&loaded.pack()) == body) {
        Some(loaded) => Ok(loaded.clone()),
        None => Ok(postcard::from_bytes::<Packed>(body)?.unpack(registry)?),
    }
}
