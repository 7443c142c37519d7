//! The records that hold a world's files and its whole state.

use prost::Message;
use throng_protocol::Tick;
use throng_sim::internal::PackedWorld;
use throng_sim::{Checkpoint, Registry, Sim, World};

use super::format::{Body, v2};
use super::metadata::ServerMetadata;
use super::record::{Kind, preamble, record};

/// All that a server needs to go on.
pub struct Keyframe {
    pub checkpoint: Checkpoint,
    pub metadata: ServerMetadata,
    /// Whether it only shortens a recovery, and so is not kept once there are newer ones.
    pub is_interim: bool,
}

/// A keyframe that is running again.
pub struct Resumed {
    pub sim: Sim,
    pub metadata: ServerMetadata,
    /// Whether it was stored under this release's rules.
    pub exact: bool,
}

impl Keyframe {
    pub fn to_record(&self, serial: u64) -> Vec<u8> {
        let (metadata, image) = (self.metadata.to_stored(), self.checkpoint.to_image().into());
        let body = v2::Keyframe { metadata, image }.encode_to_vec();
        record(Kind::Keyframe, serial, [self.checkpoint.tick(); 2], &body)
    }

    pub fn resume(body: Body, world: &World) -> anyhow::Result<Resumed> {
        let v2::Keyframe { metadata, image } = body.keyframe()?;
        let (checkpoint, exact) = Checkpoint::from_image(world, &image)?;
        Ok(Resumed {
            sim: Sim::restore(&checkpoint),
            metadata: ServerMetadata::from_stored(metadata)?,
            exact,
        })
    }
}

/// What a snapshot or a recording starts with.
pub fn opening(world: &World) -> Vec<u8> {
    let PackedWorld { path, files, seed, players_anywhere, from_first_release } = world.pack();
    let body =
        v2::World { path, files, seed, players_anywhere, from_first_release }.encode_to_vec();
    [preamble(), record(Kind::World, 0, [Tick(0); 2], &body)].concat()
}

/// The stored world. If it is the one that is `loaded` already, it is not read again.
pub fn world_in(body: Body, registry: &Registry, loaded: Option<&World>) -> anyhow::Result<World> {
    let v2::World { path, files, seed, players_anywhere, from_first_release } = body.world()?;
    let packed = PackedWorld { path, files, seed, players_anywhere, from_first_release };
    match loaded.filter(|loaded| loaded.pack() == packed) {
        Some(loaded) => Ok(loaded.clone()),
        None => Ok(packed.unpack(registry)?),
    }
}
