//! `throng-loadtest swarm`: plays bots against a server, and says how it held up.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use throng_client::command::Spawn;
use throng_client::{Client, Options, Role};
use throng_server::Server;
use throng_server::cli::console;
use throng_server::internal::{load_world, network_runtime};

use crate::swarm::{Conditions, Report, Swarm};

const MAX_CLIENTS: u32 = 20_000;
/// What `--find-limit` holds each load to, unless told otherwise.
const LIMIT_ON_TIME: f64 = 0.99;
const LIMIT_AGE_TICKS: f64 = 3.0;

/// Plays bots over real QUIC, and checks every state and event that they get.
#[derive(clap::Args)]
pub struct Args {
    /// A server's HTTP address, or quic://HOST:PORT; repeat it, or use commas, for several. Without
    /// it, a server is started on loopback.
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    server: Vec<String>,
    /// The hash of each --server's certificate, in the same order.
    #[arg(long, value_name = "HASH", value_delimiter = ',', requires = "server")]
    cert_sha256: Vec<String>,
    /// The world of the server that is started; the built-in demo by default.
    #[arg(long, conflicts_with = "server")]
    world: Option<PathBuf>,
    /// A file with a token for --server: a host's, or over HTTP and without --enemies a nameless
    /// player's.
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,
    /// How many bots, over all the servers.
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_CLIENTS)))]
    clients: u32,
    /// Adds this many guards to each server, anywhere that they can stand.
    #[arg(long, value_name = "N", default_value_t = 0)]
    enemies: u32,
    /// How long to measure, once every bot has joined.
    #[arg(long, value_name = "N", default_value_t = 10.0, value_parser = within(1.0..=1e6))]
    seconds: f64,
    /// How many bots join in a second, at the start.
    #[arg(long, value_name = "N", default_value_t = 100.0, value_parser = within(0.01..=1e6))]
    ramp_per_s: f64,
    /// The share of bots that leave each second, and are replaced.
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = within(0.0..=1.0))]
    churn: f64,
    /// The share of packets that is lost, each way.
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = within(0.0..=1.0))]
    loss: f64,
    /// The delay of a packet, each way.
    #[arg(long, value_name = "N", default_value_t = 0.0, value_parser = within(0.0..=10_000.0))]
    latency_ms: f64,
    /// The most by which a delay is longer or shorter.
    #[arg(long, value_name = "N", default_value_t = 0.0, value_parser = within(0.0..=10_000.0))]
    jitter_ms: f64,
    /// The most that each bot's link carries toward it.
    #[arg(long, value_name = "N", value_parser = within(1000.0..=1e12))]
    link_bytes_per_s: Option<f64>,
    /// Adds half as many bots again after each --seconds, until ticks run late or copies grow old.
    #[arg(long)]
    find_limit: bool,
    /// Prints the report as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    thresholds: Thresholds,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Thresholds (a miss exits 1, as does any mismatch or lost event)")]
struct Thresholds {
    /// The least share of ticks on time.
    #[arg(long, value_name = "SHARE", value_parser = within(0.0..=1.0))]
    min_on_time: Option<f64>,
    /// The greatest age_ticks_p99.
    #[arg(long, value_name = "N", value_parser = within(0.0..=1e6))]
    max_age_ticks: Option<f64>,
    /// The greatest bytes_per_update.
    #[arg(long, value_name = "N", value_parser = within(0.0..=1e6))]
    max_bytes_per_update: Option<f64>,
    /// The greatest p99 of input latency.
    #[arg(long, value_name = "N", value_parser = within(0.0..=1e6))]
    max_input_latency_ms: Option<f64>,
    /// The most disconnects.
    #[arg(long, value_name = "N", default_value_t = 0)]
    max_disconnects: u32,
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number
            .ok_or_else(|| format!("it must be a number from {} to {}", range.start(), range.end()))
    }
}

impl Thresholds {
    /// A sentence for each one that `report` misses.
    fn misses(&self, report: &Report) -> Vec<String> {
        let floors = [
            ("on_time_share", report.on_time_share, self.min_on_time),
            ("states_checked", report.states_checked as f64, Some(1.0)),
        ];
        let ceilings = [
            ("age_ticks_p99", report.age_ticks_p99 as f64, self.max_age_ticks),
            ("bytes_per_update", report.bytes_per_update, self.max_bytes_per_update),
            ("input_latency_ms.p99", report.input_latency_ms.p99, self.max_input_latency_ms),
            ("disconnects", report.disconnects as f64, Some(self.max_disconnects.into())),
            ("state_mismatches", report.state_mismatches as f64, Some(0.0)),
            ("events_lost", report.events_lost as f64, Some(0.0)),
        ];
        let low = floors.into_iter().filter_map(|(name, value, floor)| {
            floor
                .filter(|&floor| value < floor)
                .map(|floor| format!("{name} is {value}, under {floor}"))
        });
        let high = ceilings.into_iter().filter_map(|(name, value, ceiling)| {
            ceiling
                .filter(|&ceiling| value > ceiling)
                .map(|ceiling| format!("{name} is {value}, over {ceiling}"))
        });
        let silent = report.servers.iter().filter(|server| !server.answering);
        let silent = silent.map(|server| format!("{} stopped answering", server.url));
        silent.chain(low).chain(high).collect()
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // Each bot has a socket, and its relay two more.
    let _ = rlimit::increase_nofile_limit(u64::from(MAX_CLIENTS) * 4);
    let server = match args.server.first() {
        Some(_) => None,
        None => {
            let mut options = throng_server::Options::on_free_ports();
            options.limits.connections = 2 * MAX_CLIENTS;
            Some(Server::start(
                &load_world(args.world.as_deref())?.with_players_anywhere(),
                options,
            )?)
        }
    };
    let urls = server.as_ref().map_or(args.server.clone(), |server| vec![server.url()]);
    let (report, misses) = network_runtime("throng-bots", None)?.block_on(play(&urls, &args))?;

    match args.json {
        true => console::print(serde_json::to_string(&report)?)?,
        false => console::print(&report)?,
    }
    anyhow::ensure!(misses.is_empty(), "{}", misses.join("; "));
    Ok(ExitCode::SUCCESS)
}

async fn play(urls: &[String], args: &Args) -> anyhow::Result<(Report, Vec<String>)> {
    let read = |path: &PathBuf| {
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let token = args.token_file.as_ref().map(read).transpose()?;
    let hashes = &args.cert_sha256;
    anyhow::ensure!(
        [0, urls.len()].contains(&hashes.len()),
        "give one --cert-sha256 for each --server"
    );
    let servers = |role| {
        let options = token.iter().fold(Options::new(role), Options::token);
        urls.iter().enumerate().map(move |(index, url)| {
            (url.clone(), hashes.get(index).into_iter().fold(options.clone(), Options::cert_sha256))
        })
    };
    for (url, options) in servers(Role::Host).filter(|_| args.enemies > 0) {
        const AT_ONCE: u32 = 100_000;
        let host = Client::connect(&url, options).await?;
        for added in (0..args.enemies).step_by(AT_ONCE as usize) {
            let mut guards = Spawn::new("guard");
            guards.count = Some((args.enemies - added).min(AT_ONCE).into());
            host.commands([guards]).await.context("cannot add the guards")?;
        }
        host.close().await;
    }

    let conditions = Conditions {
        loss: args.loss,
        latency_ms: args.latency_ms,
        jitter_ms: args.jitter_ms,
        bytes_per_s: args.link_bytes_per_s,
    };
    let mut swarm = Swarm::new(servers(Role::Player).collect(), conditions, args.churn).await?;
    let result = match args.find_limit {
        true => find_limit(&mut swarm, args).await,
        false => stage(&mut swarm, args.clients, args, &args.thresholds).await,
    };
    swarm.leave().await;
    result
}

async fn stage(
    swarm: &mut Swarm,
    clients: u32,
    args: &Args,
    thresholds: &Thresholds,
) -> anyhow::Result<(Report, Vec<String>)> {
    swarm.grow(clients, args.ramp_per_s).await?;
    let report = swarm.measure(Duration::from_secs_f64(args.seconds)).await;
    let misses = thresholds.misses(&report);
    Ok((report, misses))
}

/// The report of the greatest load that met the thresholds, or of the first if none did.
async fn find_limit(swarm: &mut Swarm, args: &Args) -> anyhow::Result<(Report, Vec<String>)> {
    let transit_ticks =
        ((args.latency_ms + args.jitter_ms) / 1000.0 * f64::from(swarm.tick_rate())).ceil();
    let thresholds = Thresholds {
        min_on_time: args.thresholds.min_on_time.or(Some(LIMIT_ON_TIME)),
        max_age_ticks: args.thresholds.max_age_ticks.or(Some(LIMIT_AGE_TICKS + transit_ticks)),
        ..args.thresholds
    };
    let (mut best, misses) = stage(swarm, args.clients, args, &thresholds).await?;
    while misses.is_empty() && best.clients < MAX_CLIENTS {
        swarm.say(&format!("{} bots: passed", best.clients));
        let clients = (best.clients + best.clients.div_ceil(2)).min(MAX_CLIENTS);
        let cause = match stage(swarm, clients, args, &thresholds).await {
            // Wrong data is a fault at any load.
            Ok((report, misses)) if report.state_mismatches + report.events_lost > 0 => {
                return Ok((report, misses));
            }
            Ok((report, misses)) if misses.is_empty() => {
                best = report;
                continue;
            }
            Ok((_, misses)) => misses.join("; "),
            Err(cause) => format!("{cause:#}"),
        };
        swarm.say(&format!("{clients} bots: {cause}"));
        break;
    }
    Ok((best, misses))
}
