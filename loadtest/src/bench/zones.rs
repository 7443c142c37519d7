//! What it costs to be a zone: the middle one of nine, beside as large a crowd in a world of its own.
//! And what the size of the world adds: the same crowd as one zone of the largest map.
//!
//! All tick in turn on one thread, so a tick's time is its CPU time. A zone is charged for taking
//! in its neighbours' reports and for writing its own.

use std::fmt;
use std::time::Instant;

use anyhow::Context;
use serde::Serialize;
use throng_protocol::command::PutTarget;
use throng_protocol::{Area, Vec2};
use throng_server::internal::memory;
use throng_sim::Sim;
use throng_sim::internal::BorderMessage;

use super::workload::Workload;

const ACROSS: u32 = 3;
const MIDDLE: usize = 4;
/// With siege's zones, that is the largest map. A level with storeys is baked, and so is smaller.
const VAST: u32 = 16;
const VAST_WITH_STOREYS: u32 = 7;
/// Clients near a border are shown what lies beyond it, which is most of what a report holds.
const ENEMIES_PER_PLAYER: usize = 1000;
/// Enough for every buffer to reach its size.
const SETTLING_TICKS: u32 = 10;

#[derive(Clone, Debug, Serialize)]
pub struct Zoned {
    /// The mean tick, each scaled to the workload's number of enemies.
    pub zone_ms: f64,
    pub alone_ms: f64,
    pub times_alone: f64,
    /// What the zone sends its neighbours.
    pub bytes_per_s_per_m: f64,
    pub border_m: f64,
    pub ghosts: f64,
    pub parcels_per_s: f64,
    pub zone_mb: Option<f64>,
    pub alone_mb: Option<f64>,
    pub vast: Vast,
}

/// One zone of many, whose neighbours do not run.
#[derive(Clone, Debug, Serialize)]
pub struct Vast {
    pub zones: u32,
    pub times_alone: f64,
    pub mb: Option<f64>,
    /// To read the files and start.
    pub start_s: f64,
    pub start_mb: Option<f64>,
}

/// Also gives the megabytes that it takes with its map, and the most that it took on the way.
fn start(sim: impl FnOnce() -> anyhow::Result<Sim>) -> anyhow::Result<(Sim, [Option<f64>; 2])> {
    let resident = || (memory::forget_peak(), memory::peak_bytes()).1;
    let (before, mut sim) = (resident(), sim()?);
    let whole = Area::new(Vec2::ZERO, sim.map().size());
    let area = sim.zone().map_or(whole, |(zone, grid)| grid.area(zone));
    let crowd = sim.states().into_iter().filter(|enemy| area.contains(enemy.at.xy));
    let players = crowd
        .step_by(ENEMIES_PER_PLAYER)
        .map(|enemy| PutTarget::new(format!("p{}", enemy.who), enemy.at).into());
    sim.apply(&Vec::from_iter(players))?;
    (0..SETTLING_TICKS).for_each(|_| _ = sim.step());
    let (most, now) = (memory::peak_bytes(), resident());
    Ok((sim, [now, most].map(|after| Some(after?.saturating_sub(before?) as f64 / 1e6))))
}

/// Gives its milliseconds for each enemy, and what it sends.
fn tick(sim: &mut Sim, post: Vec<BorderMessage>) -> anyhow::Result<(f64, Vec<BorderMessage>)> {
    let started = Instant::now();
    for message in post {
        sim.receive(&message.report)?;
        std::hint::black_box(sim.read_echoes(&message.echoes));
    }
    sim.step();
    std::hint::black_box(sim.frame(&[]));
    let sent = sim.border_messages();
    Ok((started.elapsed().as_secs_f64() * 1e3 / sim.enemy_count().max(1) as f64, sent))
}

pub fn measure(workload: &Workload) -> anyhow::Result<Zoned> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let (mut alone, [alone_mb, _]) = start(|| Ok(Sim::new(&workload.load()?)))?;
        let of_zone =
            |world: &_, zone| Sim::of_zone(world, zone as u32).context("there is no such zone");
        let load =
            |workload: Workload, zone| of_zone(&workload.load()?.for_zone(Some(zone as u32)), zone);
        let (middle, [zone_mb, _]) = start(|| load(workload.in_zones(ACROSS), MIDDLE))?;
        let across = if workload.storeys() > 1 { VAST_WITH_STOREYS } else { VAST };
        let started = Instant::now();
        let (mut vast, [mb, start_mb]) =
            start(|| load(workload.amid_zones(across), (across / 2 * (across + 1)) as usize))?;
        let start_s = started.elapsed().as_secs_f64();
        let world = middle.world().clone();
        let others = (0..(ACROSS * ACROSS) as usize).filter(|&zone| zone != MIDDLE);
        let mut zones = others
            .map(|zone| Ok(start(|| of_zone(&world, zone))?.0))
            .collect::<anyhow::Result<Vec<_>>>()?;
        zones.insert(MIDDLE, middle);

        let mut post = Vec::<BorderMessage>::new();
        let (mut ms, mut bytes, mut ghosts, mut parcels) = ([0.0; 3], 0, 0, [0; 2]);
        for number in 0..workload.warm_up + workload.ticks {
            if number == workload.warm_up {
                (ms, bytes, ghosts, parcels) = ([0.0; 3], 0, 0, [parcels[1]; 2]);
            }
            for (index, zone) in zones.iter_mut().enumerate() {
                let own = post.extract_if(.., |message| message.to as usize == index).collect();
                let (took, sent) = tick(zone, own)?;
                if let Some(stats) = zone.zone_stats().filter(|_| index == MIDDLE) {
                    bytes += sent
                        .iter()
                        .map(|message| message.report.len() + message.echoes.len())
                        .sum::<usize>();
                    (ghosts, parcels[1]) = (ghosts + stats.ghosts, stats.sent);
                    ms = [
                        ms[0] + took,
                        ms[1] + tick(&mut alone, Vec::new())?.0,
                        ms[2] + tick(&mut vast, Vec::new())?.0,
                    ];
                }
                post.extend(sent);
            }
        }
        let (ticks, border_m) = (f64::from(workload.ticks), f64::from(4.0 * alone.map().size().x));
        let seconds = ticks / f64::from(world.tick_rate());
        let [zone_ms, alone_ms, vast_ms] = ms.map(|ms| ms * f64::from(workload.enemies) / ticks);
        Ok(Zoned {
            zone_ms,
            alone_ms,
            times_alone: zone_ms / alone_ms,
            bytes_per_s_per_m: bytes as f64 / seconds / border_m,
            border_m,
            ghosts: ghosts as f64 / ticks,
            parcels_per_s: (parcels[1] - parcels[0]) as f64 / seconds,
            zone_mb,
            alone_mb,
            vast: Vast {
                zones: across * across,
                times_alone: vast_ms / alone_ms,
                mb,
                start_s,
                start_mb,
            },
        })
    })
}

impl fmt::Display for Zoned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Zoned {
            zone_ms,
            alone_ms,
            times_alone,
            bytes_per_s_per_m,
            border_m,
            ghosts,
            parcels_per_s,
            ..
        } = self;
        write!(
            f,
            "{zone_ms:.2} ms of CPU, {times_alone:.3} times the {alone_ms:.2} of a world of its own; \
             {bytes_per_s_per_m:.0} bytes a second for each of {border_m:.0} m of border, {ghosts:.0} ghosts, \
             {parcels_per_s:.0} parcels a second"
        )?;
        if let Some((zone, alone)) = self.zone_mb.zip(self.alone_mb) {
            write!(f, "; {zone:.0} MB against {alone:.0}")?;
        }
        let Vast { zones, times_alone, mb, start_s, start_mb } = self.vast;
        write!(
            f,
            "; as one of {zones}, {times_alone:.3} times the CPU and {start_s:.1} s to start"
        )?;
        mb.zip(start_mb)
            .map_or(Ok(()), |(mb, most)| write!(f, ", in {mb:.0} MB after a peak of {most:.0}"))
    }
}
