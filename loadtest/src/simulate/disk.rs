//! A disk in memory that fills up, loses power in the middle of a write, and rots.

use std::collections::BTreeMap;
use std::io::{self, Cursor, ErrorKind};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use fastrand::Rng;
use throng_server::internal::store::{Source, Volume};

/// A [`Volume`] whose faults are the caller's to choose.
pub struct Disk(Mutex<Platter>);

/// What is on a [`Disk`], and what ails it.
pub struct Platter {
    /// By name.
    pub files: BTreeMap<String, Vec<u8>>,
    /// While it is, a write gets only part of the way. To remove a file may end that.
    pub full: bool,
    /// The power fails during the change after this many more.
    pub fuse: Option<u32>,
    /// Whether it has failed.
    pub dead: bool,
    random: Rng,
}

impl Disk {
    /// An empty one that works.
    pub fn new(seed: u64) -> Disk {
        let (files, random) = (BTreeMap::new(), Rng::with_seed(seed));
        Disk(Mutex::new(Platter { files, full: false, fuse: None, dead: false, random }))
    }

    /// Lends its insides.
    pub fn platter(&self) -> MutexGuard<'_, Platter> {
        self.0.lock().unwrap()
    }

    /// Makes a change that is all or nothing. One that the power cuts short may be either.
    fn atomically(&self, change: impl FnOnce(&mut Platter) -> Option<()>) -> io::Result<()> {
        let mut platter = self.platter();
        if platter.spend()? || platter.random.bool() {
            change(&mut platter).ok_or(ErrorKind::NotFound)?;
        }
        platter.powered()
    }
}

impl Platter {
    fn powered(&self) -> io::Result<()> {
        if self.dead { Err(io::Error::other("the power is off")) } else { Ok(()) }
    }

    /// Starts a change, and says whether the power lasts through it.
    fn spend(&mut self) -> io::Result<bool> {
        self.powered()?;
        self.dead = self.fuse == Some(0);
        self.fuse = self.fuse.and_then(|left| left.checked_sub(1));
        Ok(!self.dead)
    }

    /// What reaches the disk of a write that the power cuts short.
    fn torn(&mut self, bytes: &[u8]) -> Vec<u8> {
        let (mut torn, cut) = (bytes.to_vec(), self.random.usize(..=bytes.len()));
        match self.random.u8(..5) {
            0 => torn.truncate(cut),
            1 => torn[cut..].fill(0),
            2 => torn[..cut].fill(0),
            3 => self.random.fill(&mut torn[cut..]),
            _ => {}
        }
        torn
    }
}

impl Volume for Disk {
    fn list(&self) -> io::Result<Vec<(String, u64)>> {
        let about = |(name, bytes): (&String, &Vec<u8>)| (name.clone(), bytes.len() as u64);
        Ok(self.platter().files.iter().map(about).collect())
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn Source>> {
        let bytes = self.platter().files.get(name).cloned().ok_or(ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(bytes)))
    }

    fn write(&self, name: &str, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut platter = self.platter();
        let mut written = if platter.spend()? { bytes.to_vec() } else { platter.torn(bytes) };
        let overflows = platter.full && !written.is_empty();
        if overflows {
            written.truncate(platter.random.usize(..written.len()));
        }
        let file = platter.files.entry(name.into()).or_default();
        file.truncate(offset as usize);
        file.append(&mut written);
        if overflows { Err(ErrorKind::StorageFull.into()) } else { platter.powered() }
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.atomically(|platter| {
            let bytes = platter.files.remove(from)?;
            platter.files.insert(to.into(), bytes);
            Some(())
        })
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.atomically(|platter| {
            platter.files.remove(name)?;
            platter.full &= platter.random.bool();
            Some(())
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        PathBuf::from("disk").join(name)
    }
}
