//! A report as one page, which needs no script and no other file.

use std::collections::BTreeMap;

use glam::Vec2;
use throng_protocol::Terrain;
use throng_sim::internal::playtest::{Ending, Outcome, Report};

use super::tables::Table;
use crate::cli::junit::escaped;

/// The most squares along one side of a heat map's ground, and of its heat.
const GROUND_SQUARES: f32 = 160.0;
const HEAT_SQUARES: f32 = 40.0;
/// A plot has a line for no more runs than this.
const MAX_LINES: usize = 64;
const PLOT: Vec2 = Vec2::new(360.0, 160.0);

const STYLE: &str = "body{font:15px/1.5 system-ui,sans-serif;max-width:1240px;margin:2em auto;padding:0 1em;color:#1c2330}\
    table{border-collapse:collapse}td,th{text-align:left;padding:3px 14px 3px 0;border-bottom:1px solid #dde2ea;vertical-align:top}\
    section{display:flex;flex-wrap:wrap;gap:20px}figure{margin:0;width:390px}figcaption{font-weight:600}\
    svg{width:100%;max-height:420px;font-size:11px}pre{white-space:pre-wrap}.lead{white-space:pre-line}\
    polyline{fill:none;opacity:.6}.won{stroke:#1a7f5a;color:#1a7f5a}.lost{stroke:#c8372d;color:#c8372d}.timed{stroke:#7b8494;color:#7b8494}";

pub fn html(
    name: &str,
    [headline, advice]: [&str; 2],
    tables: &[Table],
    report: &Report,
    terrain: &Terrain,
) -> String {
    let plots = [
        figure("Win rate by style", wins(report)),
        figure("Players' health, in percent", course(&report.outcomes, |(health, _)| health)),
        figure("Hostile enemies alive", course(&report.outcomes, |(_, foes)| foes as f32)),
    ];
    let maps = [
        ("Where players went", "#2563c9"),
        ("Where players died", "#c8372d"),
        ("Where enemies died", "#1a7f5a"),
    ];
    let maps = maps.into_iter().enumerate().map(|(index, (title, colour))| {
        let places = report.outcomes.iter().flat_map(|run| &run.places[index]).copied();
        figure(title, heat_map(places, colour, report, terrain))
    });
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>Playtest of {name}</title><style>{STYLE}</style>\n\
         <h1>Playtest of {name}</h1><p class=\"lead\">{}</p>\n<section>{}</section>\
         <p>Each line is a run: <b class=\"won\">won</b>, <b class=\"lost\">lost</b> or <b class=\"timed\">timed out</b>.</p>\n\
         <section>{}</section><p>A ring marks a safe spot, and a cross a stuck enemy. All floors are drawn as one.</p>\n{}<pre>{}</pre></html>\n",
        escaped(headline),
        plots.concat(),
        String::from_iter(maps),
        String::from_iter(tables.iter().map(table)),
        escaped(advice),
        name = escaped(name),
    )
}

fn figure(caption: &str, svg: String) -> String {
    format!("<figure><figcaption>{caption}</figcaption>{svg}</figure>")
}

fn table(Table { title, heads, rows }: &Table) -> String {
    let row = |row: &Vec<String>| {
        format!(
            "<tr>{}",
            String::from_iter(row.iter().map(|cell| format!("<td>{}", escaped(cell))))
        )
    };
    let heads = String::from_iter(heads.iter().map(|head| format!("<th>{head}")));
    match rows.is_empty() {
        true => format!("<h2>{title}</h2><p>None.</p>\n"),
        false => format!(
            "<h2>{title}</h2><table><tr>{heads}{}</table>\n",
            String::from_iter(rows.iter().map(row))
        ),
    }
}

fn wins(report: &Report) -> String {
    let bars = report.styles.iter().zip(0_u8..).map(|((style, own), place)| {
        let (y, width) = (10.0 + 40.0 * f32::from(place), 240.0 * own.win_rate);
        format!(
            r##"<text y="{text_y}">{}</text><rect x="50" y="{y}" width="240" height="24" fill="#eef1f5"/><rect x="50" y="{y}" width="{width}" height="24" fill="#1a7f5a"/><text x="298" y="{text_y}">{:.0}% of {}</text>"##,
            style.name(),
            own.win_rate * 100.0,
            own.runs,
            text_y = y + 16.0,
        )
    });
    format!(r#"<svg viewBox="0 0 400 190" role="img">{}</svg>"#, String::from_iter(bars))
}

/// One figure of each run, second by second.
fn course(outcomes: &[Outcome], value: fn((f32, u32)) -> f32) -> String {
    let outcomes = &outcomes[..outcomes.len().min(MAX_LINES)];
    let longest = outcomes.iter().map(|run| run.course.len()).max().unwrap_or(0).max(1);
    let most = outcomes
        .iter()
        .flat_map(|run| &run.course)
        .map(|&second| value(second))
        .fold(1.0, f32::max);
    let lines = outcomes.iter().map(|run| {
        let points = run.course.iter().enumerate().step_by(longest.div_ceil(PLOT.x as usize)).map(
            |(second, &figures)| {
                let Vec2 { x, y } =
                    Vec2::new(second as f32 / longest as f32, 1.0 - value(figures) / most) * PLOT;
                format!("{x:.1},{y:.1} ")
            },
        );
        let class = match run.ending {
            Ending::Won => "won",
            Ending::Lost => "lost",
            Ending::TimedOut => "timed",
        };
        format!(
            r#"<polyline class="{class}" points="{}"><title>seed {}, {}</title></polyline>"#,
            String::from_iter(points),
            run.seed,
            run.style.name()
        )
    });
    let Vec2 { x, y } = PLOT;
    format!(
        r##"<svg viewBox="-34 -10 400 190" role="img"><path d="M0 0V{y}H{x}" fill="none" stroke="#7b8494"/><g text-anchor="end"><text x="-4" y="4">{most:.0}</text><text x="-4" y="{y}">0</text><text x="{x}" y="175">{longest} s</text></g>{}</svg>"##,
        String::from_iter(lines)
    )
}

fn heat_map(
    places: impl Iterator<Item = Vec2>,
    colour: &str,
    report: &Report,
    terrain: &Terrain,
) -> String {
    let (origin, cell) = (terrain.origin(), terrain.cell_size());
    let size = Vec2::new(terrain.width() as f32, terrain.height() as f32) * cell;
    let side = cell.max(size.max_element() / HEAT_SQUARES);
    let mut counts = BTreeMap::<[i32; 2], u32>::new();
    places.for_each(|at| *counts.entry(((at - origin) / side).as_ivec2().into()).or_default() += 1);
    let most = counts.values().copied().max().unwrap_or(1) as f32;
    let heat = counts.into_iter().map(|([x, y], count)| {
        let (x, y, opacity) = (x as f32 * side, y as f32 * side, 0.15 + 0.85 * (count as f32 / most).sqrt());
        format!(r#"<rect x="{x}" y="{y}" width="{side}" height="{side}" opacity="{opacity:.2}"><title>{count}</title></rect>"#)
    });
    let rings = report.safe_spots.iter().map(|spot| {
        let Vec2 { x, y } = spot.at.truncate() - origin;
        format!(r#"<circle cx="{x}" cy="{y}" r="{side}"/>"#)
    });
    let crosses = report.stuck.iter().map(|stuck| {
        let (Vec2 { x, y }, arm) = (stuck.at.truncate() - origin - side, 2.0 * side);
        format!(r#"<path d="M{x} {y}l{arm} {arm}m0 -{arm}l-{arm} {arm}"/>"#)
    });
    format!(
        r##"<svg viewBox="0 0 {x} {y}" role="img"><rect width="{x}" height="{y}" fill="#f4f6f9"/><path d="{}" fill="#aab2c0" shape-rendering="crispEdges"/><g fill="{colour}">{}</g><g fill="none" stroke="#d97a00" stroke-width="{}">{}</g></svg>"##,
        obstacles(terrain, size),
        String::from_iter(heat),
        side / 4.0,
        String::from_iter(rings.chain(crosses)),
        x = size.x,
        y = size.y,
    )
}

/// A path that covers whatever cannot be walked on any floor.
fn obstacles(terrain: &Terrain, size: Vec2) -> String {
    let side = terrain.cell_size().max(size.max_element() / GROUND_SQUARES);
    let (squares, mut path) = ((size / side).ceil().as_uvec2(), String::new());
    for y in (0..squares.y).map(|row| row as f32 * side) {
        let is_shut = |column: u32| {
            let cell =
                terrain.cell_at(terrain.origin() + Vec2::new(column as f32 * side, y) + side / 2.0);
            !terrain.surfaces(cell).any(|surface| surface.tile.is_walkable())
        };
        let mut x = 0.0;
        for run in Vec::from_iter((0..squares.x).map(is_shut)).chunk_by(|a, b| a == b) {
            let length = run.len() as f32 * side;
            path.extend(
                run[0].then(|| format!("M{x:.2} {y:.2}h{length:.2}v{side:.2}h-{length:.2}z")),
            );
            x += length;
        }
    }
    path
}
