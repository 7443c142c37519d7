//! Which names may have a bearer, so that any other can be given while a zone cannot be asked.
//!
//! A name is entered before it is given. Hosts may give any number, so theirs share a fixed number of
//! entries, which stay. A player's has an entry of its own until the player leaves.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use async_nats::jetstream::stream::{Config, DiscardPolicy, LastRawMessageErrorKind, Stream};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use xxhash_rust::xxh3::xxh3_64;

use super::nats::{Nats, flat};

const SHARED_ENTRIES: u64 = 1 << 20;
const MAX_ENTRIES: i64 = 8 << 20;
const AT_ONCE: usize = 256;

#[derive(Clone)]
pub(crate) struct NameRegister {
    nats: Nats,
    stream: Stream,
    /// The shared entries that this process has made.
    made: Arc<Mutex<BTreeSet<u32>>>,
}

#[derive(Clone, Copy)]
enum Entry {
    Shared(u32),
    Player(u64),
    /// It says that a zone has entered the names that it began with.
    Zone(u32),
}

fn shared(name: &str) -> u32 {
    (xxh3_64(name.as_bytes()) % SHARED_ENTRIES) as u32
}

fn player(name: &str) -> Entry {
    Entry::Player(xxh3_64(name.as_bytes()))
}

/// One player's entry, as it was when it was read.
pub(crate) struct PlayerEntry(u64);

impl NameRegister {
    pub fn open(nats: &Nats) -> anyhow::Result<NameRegister> {
        let config = Config {
            name: format!("throng_{}_register", nats.name),
            subjects: vec![format!("throng.{}.register.*", nats.name)],
            max_messages_per_subject: 1,
            max_messages: MAX_ENTRIES,
            discard: DiscardPolicy::New,
            num_replicas: nats.replicas,
            ..Config::default()
        };
        let jetstream = nats.jetstream.clone();
        let stream = nats.wait(async move { jetstream.get_or_create_stream(config).await });
        Ok(NameRegister { nats: nats.clone(), stream: stream.map_err(flat)?, made: Arc::default() })
    }

    pub async fn enter(&self, names: impl IntoIterator<Item = &str>) -> anyhow::Result<()> {
        let mut new = BTreeSet::from_iter(names.into_iter().map(shared));
        new = &new - &self.made.lock().unwrap();
        let put = |entry| self.put(Entry::Shared(entry));
        stream::iter(new.clone()).map(put).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        self.made.lock().unwrap().extend(new);
        Ok(())
    }

    pub async fn enter_player(&self, name: &str) -> anyhow::Result<()> {
        self.put(player(name)).await
    }

    /// Call it while the player still has the name, so that the entry is not a successor's.
    pub async fn entry_of_player(&self, name: &str) -> Option<PlayerEntry> {
        self.get(player(name)).await.ok()?.map(PlayerEntry)
    }

    /// If this fails the name only counts as borne.
    pub async fn strike(&self, PlayerEntry(sequence): PlayerEntry) {
        _ = self.stream.delete_message(sequence).await;
    }

    /// Says that this zone has entered the names that it began with.
    pub async fn vouch(&self) -> anyhow::Result<()> {
        self.put(Entry::Zone(self.nats.zone)).await
    }

    pub async fn has_vouched(&self, zone: u32) -> bool {
        matches!(self.get(Entry::Zone(zone)).await, Ok(Some(_)))
    }

    /// For each name, true only if no zone that has vouched has it.
    pub async fn lacks(&self, names: Vec<&str>) -> Vec<bool> {
        let lacks = async |entry| matches!(self.get(entry).await, Ok(None));
        let entries = Vec::from_iter(
            names.into_iter().map(|name| [Entry::Shared(shared(name)), player(name)]),
        );
        let both =
            |[shared, own]: [Entry; 2]| async move { lacks(shared).await && lacks(own).await };
        stream::iter(entries).map(both).buffered(AT_ONCE).collect().await
    }

    fn subject(&self, entry: Entry) -> String {
        let key = match entry {
            Entry::Shared(number) => format!("s{number}"),
            Entry::Player(hash) => format!("p{hash}"),
            Entry::Zone(zone) => format!("z{zone}"),
        };
        format!("throng.{}.register.{key}", self.nats.name)
    }

    async fn put(&self, entry: Entry) -> anyhow::Result<()> {
        let stored =
            async { self.nats.jetstream.publish(self.subject(entry), Bytes::new()).await?.await };
        stored.await.map(drop).map_err(flat)
    }

    /// Its sequence in the stream.
    async fn get(&self, entry: Entry) -> anyhow::Result<Option<u64>> {
        match self.stream.get_last_raw_message_by_subject(&self.subject(entry)).await {
            Ok(message) => Ok(Some(message.sequence)),
            Err(cause) if cause.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
            Err(cause) => Err(flat(cause)),
        }
    }
}
