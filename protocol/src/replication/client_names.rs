//! The names that one client has met, numbered in the order in which it met them.
//!
//! So a client learns nothing of the rest of a world's names, not even how many there are.

use crate::wire::bytes::Put;
use crate::wire::{Tag, write_message};
use crate::{Name, NameId, Names};

#[derive(Default)]
pub(super) struct ClientNames {
    met: Names,
    /// How many of those have been sent, but for the empty one.
    sent: usize,
    /// The world's table, and the client's number for each of its names; 0 until it is looked up.
    world: Names,
    numbers: Vec<NameId>,
}

impl ClientNames {
    /// Takes the table to which the ids of a frame refer.
    pub fn follow(&mut self, world: &Names) {
        if !std::ptr::eq(self.world.all(), world.all()) {
            self.world = world.clone();
            self.numbers.clear();
        }
    }

    /// The client's number for one of the world's names.
    #[inline]
    pub fn meet(&mut self, id: NameId) -> NameId {
        match self.numbers.get(usize::from(id.0)) {
            Some(&number) if number != NameId(0) || id == NameId(0) => number,
            _ => self.look_up(id),
        }
    }

    #[cold]
    fn look_up(&mut self, id: NameId) -> NameId {
        let (index, number) =
            (usize::from(id.0), self.met.intern(self.world.get(id)).unwrap_or_default());
        self.numbers.resize(self.numbers.len().max(index + 1), NameId(0));
        self.numbers[index] = number;
        number
    }

    /// A name as the client's table has it. An event may be older than the last reload.
    pub fn translate(&mut self, name: &Name) -> Name {
        let number = match self.world.get(name.id()) == name {
            true => self.meet(name.id()),
            false => self.met.intern(name).unwrap_or_default(),
        };
        self.met.get(number).clone()
    }

    pub fn empty(&self) -> Name {
        self.met.get(NameId(0)).clone()
    }

    /// Appends a message with those that it has met since the last, if there are any.
    pub fn send(&mut self, out: &mut Vec<u8>) {
        if let new @ [_, ..] = &self.met.all()[self.sent + 1..] {
            write_message(out, Tag::Names, |out| {
                out.put_varint(self.sent as u64 + 1);
                new.iter().for_each(|name| out.put_text(name));
            });
            self.sent += new.len();
        }
    }
}
