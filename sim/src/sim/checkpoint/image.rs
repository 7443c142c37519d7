//! A checkpoint as bytes: a lasting part, which every later release reads, and then a working part,
//! which a release with other rules drops and rebuilds.
//!
//! The lasting part is MessagePack, with every field and variant under its name. So a type in it
//! may gain a variant, or a field that has `#[serde(default)]`, with no new format. A field that is
//! renamed needs `#[serde(rename)]`. The working part is postcard, and may change with the rules.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_protocol::command::Reload;
use throng_protocol::{EntityId, Event, EventKind, NameId, Names, Tick};

use super::columns::EnemyColumns;
use super::legend::Legend;
use super::{BadImage, Checkpoint, State, format_1};
use crate::enemy::{Pace, Progress, Steering};
use crate::faction::FactionSet;
use crate::hazard::{Fires, Projectile, Props, StaleCells, Wards};
use crate::map::SavedMap;
use crate::nav::{Nav, Route, SavedNav};
use crate::pilot::Pilots;
use crate::population::Territories;
use crate::random::Dice;
use crate::rules::Rules;
use crate::stage::{Directory, Stage, Stimulus};
use crate::world::World;

/// The first byte of the images that this release writes.
pub const IMAGE_FORMAT: u32 = 2;

/// Rises with every release in which the same world and commands give another hash, or in which
/// the working part changes its form.
pub const RULES_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Lasting<'a> {
    legend: Legend,
    /// The world file and all the files of the last reload.
    reloaded: Option<(String, BTreeMap<String, String>)>,
    tick: Tick,
    directory: Cow<'a, Directory>,
    pilots: Cow<'a, Pilots>,
    facts: Cow<'a, BTreeMap<NameId, f32>>,
    recalls: Cow<'a, BTreeMap<EntityId, Tick>>,
    fires: Cow<'a, Fires>,
    props: Cow<'a, Props>,
    wards: Cow<'a, Wards>,
    #[serde(default)]
    stale_cells: Cow<'a, StaleCells>,
    projectiles: Cow<'a, [(EntityId, Projectile)]>,
    stimuli: Cow<'a, [Stimulus]>,
    territories: Cow<'a, Territories>,
    dice: Dice,
    factions: FactionSet,
    events: Cow<'a, [Event]>,
    enemies: EnemyColumns,
    map: SavedMap,
}

#[doc(hidden)]
impl Checkpoint {
    pub fn to_image(&self) -> Vec<u8> {
        const PLAIN: &str = "state is plain data of known length";
        let (state @ State { stage, .. }, rows) = (&self.state, &self.rows);
        let mut image = postcard::to_stdvec(&(IMAGE_FORMAT, RULES_VERSION)).expect(PLAIN);
        rmp_serde::encode::write_named(&mut image, &self.lasting()).expect(PLAIN);
        let progress = Vec::from_iter(rows.minds.iter().map(|mind| &mind.progress));
        let working = (
            (stage.nav.save(), &state.profiles, &state.order, state.walled_in, &stage.claims),
            (&rows.paces, &rows.steerings, &rows.routes, progress),
        );
        postcard::to_extend(&working, image).expect(PLAIN)
    }

    /// Also says whether it goes on exactly as the original did, which it does under the same rules.
    pub fn from_image(world: &World, image: &[u8]) -> Result<(Checkpoint, bool), BadImage> {
        let (format, rest) = postcard::take_from_bytes(image)?;
        match format {
            1 => Checkpoint::read(world, &format_1::migrate(rest)?, false),
            IMAGE_FORMAT => {
                let (version, rest): (u32, _) = postcard::take_from_bytes(rest)?;
                Checkpoint::read(world, rest, version == RULES_VERSION)
            }
            _ => Err(BadImage::Format(format)),
        }
    }
}

impl Checkpoint {
    fn lasting(&self) -> Lasting<'_> {
        let state @ State { stage, reloaded, .. } = &self.state;
        Lasting {
            legend: Legend::of(&self.rules),
            reloaded: reloaded.as_ref().map(|reload| (reload.world.clone(), reload.files.clone())),
            tick: stage.tick,
            directory: Cow::Borrowed(&stage.directory),
            pilots: Cow::Borrowed(&stage.pilots),
            facts: Cow::Borrowed(&stage.facts),
            recalls: Cow::Borrowed(&stage.recalls),
            fires: Cow::Borrowed(&stage.fires),
            props: Cow::Borrowed(&stage.props),
            wards: Cow::Borrowed(&stage.wards),
            stale_cells: Cow::Borrowed(&stage.stale_cells),
            projectiles: Cow::Borrowed(&stage.projectiles),
            stimuli: Cow::Borrowed(&stage.stimuli),
            territories: Cow::Borrowed(&state.territories),
            dice: state.dice,
            factions: state.factions,
            events: Cow::Borrowed(&state.events),
            enemies: EnemyColumns::of(&self.rows),
            map: stage.map.save(),
        }
    }

    fn read(
        world: &World,
        mut bytes: &[u8],
        same_rules: bool,
    ) -> Result<(Checkpoint, bool), BadImage> {
        let lasting: Lasting = rmp_serde::from_read(&mut bytes)?;
        let reloaded = lasting.reloaded.map(|(world, files)| Arc::new(Reload::new(world, files)));
        let rules = lasting.legend.rules(world, reloaded.as_deref())?;
        let exact = same_rules && lasting.legend == Legend::of(&rules);

        let empty = State::empty(world, &rules);
        let stage = Stage {
            tick: lasting.tick,
            directory: lasting.directory.into_owned(),
            pilots: lasting.pilots.into_owned(),
            facts: lasting.facts.into_owned(),
            recalls: lasting.recalls.into_owned(),
            fires: lasting.fires.into_owned(),
            props: lasting.props.into_owned(),
            wards: lasting.wards.into_owned(),
            stale_cells: lasting.stale_cells.into_owned(),
            projectiles: lasting.projectiles.into_owned(),
            stimuli: lasting.stimuli.into_owned(),
            ..empty.stage
        };
        let state = State {
            stage,
            territories: lasting.territories.into_owned(),
            dice: lasting.dice,
            factions: lasting.factions,
            events: number_names(lasting.events.into_owned(), &rules.names),
            reloaded,
            ..empty
        };
        let mut checkpoint = Checkpoint {
            settings: Arc::new(world.settings.clone()),
            registry: world.registry.clone(),
            rows: lasting.enemies.into_rows().ok_or(BadImage::Unsound("columns"))?,
            state,
            rules,
        };
        match exact {
            true => checkpoint.read_working(bytes, lasting.map)?,
            false => checkpoint.rebuild_working(&lasting.legend, lasting.map)?,
        }
        checkpoint.check().map_err(BadImage::Unsound)?;
        Ok((checkpoint, exact))
    }

    fn read_working(&mut self, bytes: &[u8], map: SavedMap) -> Result<(), BadImage> {
        let Checkpoint { state, rows, settings, .. } = self;
        let (nav, progress): (SavedNav, Vec<Progress>);
        (
            (nav, state.profiles, state.order, state.walled_in, state.stage.claims),
            (rows.paces, rows.steerings, rows.routes, progress),
        ) = postcard::from_bytes(bytes)?;
        rows.minds.iter_mut().zip(progress).for_each(|(mind, progress)| mind.progress = progress);
        let nav = state.stage.map.restore(map, |map| Nav::restore(settings.nav, map, nav));
        state.stage.nav = nav.flatten().ok_or(BadImage::Unsound("cells"))?;
        Ok(())
    }

    fn rebuild_working(&mut self, legend: &Legend, map: SavedMap) -> Result<(), BadImage> {
        let Checkpoint { state, rows, rules, .. } = self;
        let (Stage { map: cells, nav, .. }, Rules { traits, .. }) = (&mut state.stage, &**rules);
        cells.restore(map, |_| ()).ok_or(BadImage::Unsound("cells"))?;
        cells.commit();
        state.walled_in = true;
        let enemies = rows.bodies.iter_mut().zip(&mut rows.minds).zip(&mut rows.memories);
        for ((body, mind), memory) in enemies {
            legend.translate(rules, (body, mind, memory))?;
            let archetype = body.archetype.index();
            let profile = *state.profiles[archetype]
                .get_or_insert_with(|| nav.profile(cells, traits[archetype].profile()));
            rows.paces.push(Pace::NEW);
            rows.steerings.push(Steering::new(profile));
            rows.routes.push(Route::default());
        }
        Ok(())
    }
}

/// Names are stored as text, and get their places in the table again.
fn number_names(mut events: Vec<Event>, names: &Names) -> Vec<Event> {
    for event in &mut events {
        if let EventKind::Transition { from, to, why } = &mut event.kind {
            for name in from.iter_mut().chain([to, why]) {
                *name = names.find(name).unwrap_or(name).clone();
            }
        }
    }
    events
}
