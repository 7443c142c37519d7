//! Runs a world inside another program, with no server: `cargo run --example embed -- WORLD TICKS`.

use std::error::Error;

use throng_sim::protocol::EventKind;
use throng_sim::{Disk, Sim, World};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, world, ticks] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: embed WORLD TICKS".into());
    };
    let mut sim = Sim::new(&World::load(world.as_ref(), &Disk)?);
    let mut blows = 0;
    for _ in 0..ticks.parse::<u32>()? {
        let events = sim.step().events.iter();
        blows += events.filter(|event| matches!(event.kind, EventKind::Hit { .. })).count();
    }
    println!("{blows} blows, {} enemies, hash {:016x}", sim.enemy_count(), sim.hash());
    Ok(())
}
