//! The keys of each effect's `cmd`.

use serde_json::json;
use throng_protocol::command::*;
use throng_protocol::{Area, Command, DoorState, Ground, Heights};

use super::kinds::Health;
use super::subjects::{read_spot, read_subject};
use crate::base::keys::kind::{
    self, AMOUNT, At, Distance, Duration, Flag, Floors, Kind, Length, Name, Number, OneOf, Place,
    Rectangle, Text, Unit, Whole,
};
use crate::base::keys::{Params, quoted};
use crate::rules::encounter::catalog::Mention;
use crate::rules::encounter::effect::{Portion, Verb};
use crate::rules::encounter::group::{Spot, Subject};
use crate::rules::encounter::known::Sort;
use crate::rules::encounter::scope::Scope;
use crate::rules::key::Key;
use crate::rules::machine::Fact;

/// What stands in a command's gaps until they are filled in.
const NOBODY: &str = "";
const NOWHERE: [f32; 2] = [0.0; 2];

/// An effect as it is being read.
pub(super) struct Draft<'p, 'a> {
    pub params: &'p mut Params<'a>,
    pub scope: &'p Scope,
    pub who: Option<Subject>,
    pub at: Option<Spot>,
    pub from: Subject,
}

type ReadVerb = fn(&mut Draft) -> Verb;

pub(super) const VERBS: [(&str, ReadVerb); 27] = [
    ("add", |draft| {
        let counter = draft.whom().name("counter", &[Sort::Counter], "Which counter.");
        let mut add = Add::new(counter);
        add.amount = Some(draft.params.or("amount", Number(-1e9..=1e9), 1, "How much."));
        command(add)
    }),
    ("alert", |draft| {
        draft.whom().place(
            Some(Spot::Of(Subject::Target)),
            "The place that they suspect; `target` by default.",
        );
        command(Alert::new(NOBODY, NOWHERE))
    }),
    ("apply", |draft| Verb::Apply {
        status: Key::of(&draft.whom().source().name("status", &[Sort::Status], "Which status.")),
        stacks: draft.params.or("stacks", Whole(1..=u8::MAX), 1, "How many stacks it adds."),
        duration: draft.params.maybe("for", Duration, "In place of the status's own duration."),
        renews: false,
    }),
    ("become", |draft| {
        command(Become::new(
            NOBODY,
            draft.whom().name("archetype", &[Sort::Archetype], "What it becomes."),
        ))
    }),
    ("cleanse", |draft| {
        let (mut cleanse, known) = (Cleanse::new(NOBODY), draft.scope.name(&[Sort::Status]));
        cleanse.status =
            draft.whom().params.maybe("status", known, "Which status; all of them by default.");
        command(cleanse)
    }),
    ("cue", |draft| {
        let name = draft.whom().params.need("name", Name, "What clients are told.");
        command(Cue::new(NOBODY, name.unwrap_or_default()))
    }),
    ("damage", |draft| {
        let (amount, known) = (draft.whom().source().health(), draft.scope.name(&[Sort::Kind]));
        let kind =
            draft.params.maybe("kind", known, "Its kind of damage. With none, nobody resists it.");
        Verb::Damage(amount, kind.map_or(Key::DAMAGE, |kind| Key::of(&kind)))
    }),
    ("despawn", |draft| {
        draft.whom();
        command(Despawn::new(NOBODY))
    }),
    ("douse", |draft| {
        command(Douse::new(draft.params.need("name", Name, "Which fire.").unwrap_or_default()))
    }),
    ("force_state", |draft| {
        command(ForceState::new(
            NOBODY,
            draft.whom().name("state", &[Sort::State], "The full path of a state."),
        ))
    }),
    ("heal", |draft| Verb::Heal(draft.whom().source().health())),
    ("move_to", |draft| {
        draft.whom().place(None, "Where they are ordered to.");
        command(MoveTo::new(NOBODY, NOWHERE))
    }),
    ("noise", |draft| {
        command(Noise::new(
            NOWHERE,
            draft.here().params.or("radius", Length(0.0..=256.0), 12, "How far it carries."),
        ))
    }),
    ("push", |draft| {
        let doc = "Metres away from `from`. Less than 0 pulls, but never past that.";
        Verb::Push(draft.whom().source().params.or("distance", Length(-100.0..=100.0), 3, doc))
    }),
    ("put_fire", read_fire),
    ("put_prop", read_prop),
    ("put_ward", |draft| {
        let radius = draft.here().params.or("radius", Length(0.0..=64.0), 3, "Its radius.");
        let mut ward = PutWard::new(draft.own_name(), NOWHERE, radius);
        ward.r#for = Some(draft.seconds("10s"));
        command(ward)
    }),
    ("set_cells", |draft| {
        let (area, z) = draft.area();
        if !draft.params.has("area") {
            draft.params.lack(&["area"], "`area` is missing".into());
        }
        let grounds = Vec::from_iter(
            Ground::ALL
                .map(|ground| (ground.name(), ground))
                .into_iter()
                .filter(|(_, ground)| *ground != Ground::Edge),
        );
        let ground = draft.params.need("terrain", OneOf(&grounds), "What they become.");
        let mut cells =
            SetCells::new(area.unwrap_or([0.0; 4].into()), ground.unwrap_or(Ground::Floor));
        cells.z = z;
        command(cells)
    }),
    ("set_door", |draft| {
        let door = draft.whom().params.need("door", OneOf(&doors()), "How it then stands.");
        command(SetDoor::new(NOBODY, door.unwrap_or(DoorState::Open)))
    }),
    ("set_fact", read_fact),
    ("set_link", |draft| {
        let name = draft.params.need("name", At(Text), "Which link.").unwrap_or_default();
        if !name.value.is_empty() {
            draft.scope.mention(name.span, Mention::Link(name.value.clone()));
        }
        command(SetLink::new(
            name.value,
            draft.params.or("open", Flag, true, "Whether it may be used."),
        ))
    }),
    ("signal", |draft| {
        let name = draft.whom().params.need("signal", At(Text), "Which signal.");
        let known = name.filter(|name| {
            draft
                .params
                .reader
                .accept(name.span, draft.scope.vocabulary.signal(&name.value))
                .is_some()
        });
        command(Signal::new(known.unwrap_or_default().value))
    }),
    ("spawn", read_spawn),
    ("stun", |draft| command(Stun::new(NOBODY, draft.whom().seconds("1s")))),
    ("taunt", |draft| {
        let mut taunt = Taunt::new(NOBODY, NOBODY);
        taunt.r#for = Some(draft.whom().source().seconds("5s"));
        command(taunt)
    }),
    ("teleport", |draft| {
        draft.whom().place(None, "Where they go.");
        command(Teleport::new(NOBODY, NOWHERE))
    }),
    ("threat", |draft| {
        let doc = "The damage that it counts as. Less than 0 lowers it.";
        let amount = draft.whom().source().params.need("amount", Number(-1e9..=1e9), doc);
        command(Threat::new(NOBODY, NOBODY, amount.unwrap_or_default()))
    }),
];

pub(crate) fn effect_words() -> impl Iterator<Item = &'static str> {
    VERBS.into_iter().map(|(word, _)| word)
}

fn command(template: impl Into<Command>) -> Verb {
    Verb::Command(Box::new(template.into()))
}

fn doors() -> [(&'static str, DoorState); 3] {
    DoorState::ALL.map(|door| (door.name(), door))
}

impl Draft<'_, '_> {
    fn whom(&mut self) -> &mut Self {
        self.who = read_subject(self.params, "who", "To whom; `self` by default.")
            .or(Some(Subject::Itself));
        self
    }

    fn source(&mut self) -> &mut Self {
        self.from = read_subject(self.params, "from", "Who is behind it; `self` by default.")
            .unwrap_or(Subject::Itself);
        self
    }

    fn place(&mut self, default: Option<Spot>, doc: &str) -> &mut Self {
        if default.is_none() && !self.params.has("at") {
            self.params.lack(&["at"], "`at` is missing".into());
        }
        self.at = read_spot(self.params, "at", doc).or(default);
        self
    }

    fn here(&mut self) -> &mut Self {
        self.place(Some(Spot::Point), "Where; `point` by default.")
    }

    fn name(&mut self, key: &'static str, sorts: &'static [Sort], doc: &str) -> String {
        self.params.need(key, self.scope.name(sorts), doc).unwrap_or_default()
    }

    /// Empty, if each is to get one of its own.
    fn own_name(&mut self) -> String {
        let doc = "Its name, so that there is only ever one. By default each is new.";
        let Some(name) = self.params.maybe("name", At(Name), doc) else { return String::new() };
        self.scope.mention(name.span, Mention::OwnName(name.value.clone()));
        name.value
    }

    fn health(&mut self) -> Portion {
        let doc = "Points of health, or a percentage of their whole health.";
        self.params.need("amount", Health, doc).unwrap_or(Portion::Points(0.0))
    }

    fn seconds(&mut self, default: &str) -> Seconds {
        let ticks = self.params.or("for", Duration, default, "How long it lasts.");
        Seconds(self.params.reader.rate.seconds(ticks))
    }

    fn area(&mut self) -> (Option<Area>, Option<Heights>) {
        let area = self.params.maybe("area", At(Rectangle), "An area of the map.");
        let z = self.params.maybe("z", Floors, "3D: the floor of `area`.");
        match &area {
            Some(area) => self.scope.mention(area.span, Mention::Area(area.value, z)),
            None if z.is_some() => {
                self.params.refuse("z", "`z` is the floor of `area`, so it needs that too")
            }
            None => {}
        }
        (area.map(|area| area.value), z)
    }

    fn faction(&mut self, doc: &str) -> Option<String> {
        let name = self.params.maybe("faction", At(Text), doc)?;
        self.params
            .reader
            .accept(name.span, self.scope.factions.find(&name.value))
            .map(|_| name.value)
    }
}

fn read_spawn(draft: &mut Draft) -> Verb {
    let mut spawn = Spawn::new(draft.name(
        "archetype",
        &[Sort::Archetype],
        "What they are: an archetype or an area.",
    ));
    let near = read_spot(draft.params, "near", "As `at`, but `within` is 3 by default.");
    (spawn.area, spawn.z) = draft.here().area();
    let places =
        Vec::from_iter(["at", "near", "area"].into_iter().filter(|key| draft.params.has(key)));
    if let [_, second, ..] = places[..] {
        draft.params.refuse(second, "give one of `at`, `near` and `area`");
    }
    let params = &mut *draft.params;
    spawn.count = Some(Count(params.or("count", Whole(1..=4096), 1, "How many, at each place.")));
    let within = params.maybe(
        "within",
        Length(0.0..=256.0),
        "They are scattered up to this far from the place, where a path leads there.",
    );
    spawn.within = within.or(near.as_ref().map(|_| 3.0));
    spawn.beyond =
        params.maybe("beyond", Length(0.0..=256.0), "With `within`: they are no nearer than this.");
    if spawn.beyond.is_some_and(|beyond| Some(beyond) > spawn.within) {
        params.refuse("beyond", "`beyond` needs a greater `within`");
    }
    if within.is_some() && spawn.area.is_some() {
        params.refuse("within", "`within` goes with `at` or `near`");
    }
    spawn.unseen = params.maybe(
        "unseen",
        Flag,
        "Only where no player could see them. Any for which there is no such place are left out.",
    );
    spawn.pack = params.maybe("pack", Name, "The name of the pack that they join.");
    spawn.facing_deg = params.maybe("facing_deg", Number(-1e6..=1e6), "Where they face.");
    let route =
        params.list("route", At(Place), 1024, "The waypoints that they patrol, or their lane.");
    route.iter().for_each(|stop| draft.scope.mention(stop.span, Mention::Point(stop.value)));
    spawn.route = Some(route.into_iter().map(|stop| stop.value).collect());
    spawn.faction = draft.faction("Their side. By default it is their archetype's if that names one, and else their summoner's.");
    draft.at = near.or(draft.at.take()).filter(|_| spawn.area.is_none());
    command(spawn)
}

fn read_fire(draft: &mut Draft) -> Verb {
    let size = draft.here().params.or("size", Length(0.0..=64.0), 2, "The length of its side.");
    let mut fire = PutFire::new(draft.own_name(), Area::around(NOWHERE.into(), size / 2.0));
    fire.r#for = Some(draft.seconds("10s"));
    fire.damage_per_s = draft.params.maybe(
        "damage_per_s",
        AMOUNT,
        "The harm to whoever stands in it; 10 by default.",
    );
    fire.spreads =
        draft.params.maybe("spreads", Flag, "Whether it spreads over flammable ground and props.");
    command(fire)
}

fn read_prop(draft: &mut Draft) -> Verb {
    let mut prop = PutProp::new(draft.here().own_name(), NOWHERE);
    prop.size =
        draft.params.maybe("size", Distance, "The length of its side; one cell by default.");
    prop.depth =
        draft.params.maybe("depth", Distance, "Its length along y, if that is not `size`.");
    prop.height = draft.params.maybe("height", Length(0.1..=25.0), "2 m by default.");
    prop.health =
        draft.params.maybe("health", Number(0.001..=1e9), "With health, it can be broken.");
    prop.faction = draft.faction("The side that it belongs to, which does not break it.");
    command(prop)
}

fn read_fact(draft: &mut Draft) -> Verb {
    let doc = "Whose. By default it is set for all.";
    draft.who = read_subject(draft.params, "who", doc);
    let (params, vocabulary) = (&mut *draft.params, &draft.scope.vocabulary);
    let name = params.need("fact", At(Text), "A fact or a counter that the world declares.");
    let unit = name.as_ref().and_then(|name| {
        let declared = vocabulary.fact(&name.value).and_then(|(fact, unit)| match fact {
            Fact::Declared(_) => Ok(unit),
            _ => Err(format!(
                "{} is not one of the facts that the world declares",
                quoted(&name.value)
            )
            .into()),
        });
        params.reader.accept(name.span, declared)
    });
    let node = params.raw(
        "value",
        "Its new value.",
        || json!({ "type": ["boolean", "number", "string"] }),
    );
    if node.is_none() {
        params.lack(&["value"], "`value` is missing".into());
    }
    let value = unit.zip(node).and_then(|(unit, node)| {
        let value = kind::Measured(unit).read(node, params.reader.rate.per_s);
        let value = params.reader.accept(node.span, value)?;
        Some(if unit == Unit::Boolean {
            FactValue::Flag(value != 0.0)
        } else {
            FactValue::Number(value)
        })
    });
    command(SetFact::new(name.unwrap_or_default().value, value.unwrap_or(FactValue::Flag(false))))
}
