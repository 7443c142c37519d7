//! Counts connections, in all and by address.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use crate::Limits;

const DEFAULT_PER_ADDRESS: u32 = 64;

#[derive(Default)]
struct Counts {
    all: u32,
    by_address: HashMap<IpAddr, u32>,
}

/// The door of one listener.
pub(crate) struct Admission {
    limits: Limits,
    counts: Arc<Mutex<Counts>>,
}

/// One connection's place, which is given up when this is dropped.
pub(crate) struct Ticket {
    address: IpAddr,
    counts: Arc<Mutex<Counts>>,
}

impl Admission {
    pub fn new(limits: Limits) -> Admission {
        Admission { limits, counts: Arc::default() }
    }

    pub fn admit(&self, address: IpAddr) -> Option<Ticket> {
        let address = address.to_canonical();
        let default = if address.is_loopback() { u32::MAX } else { DEFAULT_PER_ADDRESS };
        let address = match address {
            // One household has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            v4 => v4,
        };
        let mut counts = self.counts.lock().unwrap();
        let here = counts.by_address.get(&address).copied().unwrap_or(0);
        if counts.all >= self.limits.connections
            || here >= self.limits.connections_per_address.unwrap_or(default)
        {
            tracing::debug!(%address, here, all = counts.all, "refused a connection over the limit");
            return None;
        }
        counts.all += 1;
        counts.by_address.insert(address, here + 1);
        Some(Ticket { address, counts: self.counts.clone() })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut counts = self.counts.lock().unwrap();
        counts.all -= 1;
        if let Some(here @ 2..) = counts.by_address.remove(&self.address) {
            counts.by_address.insert(self.address, here - 1);
        }
    }
}
