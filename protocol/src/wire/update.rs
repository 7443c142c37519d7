//! The parts of an update message that are not events.

use super::MAX_SLOTS;
use super::bytes::{Malformed, Put, Reader, put_section};
use super::grease::RESERVED_CODE;
use super::state::{Identity, State};
use crate::{EntityKind, NameId};

/// Each kind, at the index of its code.
const KINDS: [EntityKind; 7] = [
    EntityKind::Enemy,
    EntityKind::Player,
    EntityKind::Target,
    EntityKind::Projectile,
    EntityKind::Prop,
    EntityKind::Ward,
    EntityKind::Area,
];

/// An entity that has come into view, and the slot that stands for it from now on.
pub struct Entrance {
    pub slot: usize,
    pub identity: Identity,
    pub state: State,
}

pub fn read_slot(input: &mut Reader) -> Result<usize, Malformed> {
    let slot = input.varint()?;
    if slot < MAX_SLOTS { Ok(slot) } else { Err(Malformed::new("a slot is out of range")) }
}

impl Entrance {
    pub fn write(&self, out: &mut Vec<u8>, extension: &[u8]) {
        let Entrance { slot, identity, state } = self;
        let code = KINDS.iter().position(|&kind| kind == identity.kind);
        put_section(out, |out| {
            out.put_varint(*slot as u64);
            out.put_id(identity.id);
            out.push(code.map_or(RESERVED_CODE, |code| code as u8));
            out.put_varint(identity.archetype.0.into());
            for value in [state.x, state.y, state.z] {
                out.put_signed(value);
            }
            out.extend([state.facing, state.pitch as u8]);
            for value in [state.speed, state.state, state.statuses, state.health, state.radius] {
                out.put_varint(value.into());
            }
            out.put_u32(state.max_health);
            out.put_id(state.target);
            out.extend_from_slice(extension);
        });
    }

    pub fn read(entrances: &mut Reader) -> Result<Entrance, Malformed> {
        let input = &mut entrances.section()?;
        let (slot, id) = (read_slot(input)?, input.id()?);
        let kind = KINDS.get(usize::from(input.u8()?)).copied().unwrap_or(EntityKind::Unknown);
        let identity = Identity { id, kind, archetype: NameId(input.varint()?) };
        let state = State {
            x: input.signed()?,
            y: input.signed()?,
            z: input.signed()?,
            facing: input.u8()?,
            pitch: input.u8()? as i8,
            speed: input.varint()?,
            state: input.varint()?,
            statuses: input.varint()?,
            health: input.varint()?,
            radius: input.varint()?,
            max_health: input.u32()?,
            target: input.optional_id()?,
        };
        Ok(Entrance { slot, identity, state })
    }
}
