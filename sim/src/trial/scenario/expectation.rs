//! An expectation: a subject, and the tests that it must all pass.

use glam::Vec2;
use serde_json::json;
use throng_protocol::{Area, DoorState, Ground, NameId, Position};

use super::bounds::{Amount, Bounds};
use super::known_names::{KnownNames, NameKind};
use crate::base::keys::kind::{At, Flag, Kind, OneOf, Place, Rectangle, Text};
use crate::base::keys::{Diagnostic, Located, Params, Span};
use crate::rules::encounter::{Scope, Sort};
use crate::rules::machine::{Condition, Guard};

/// Each event, with the fields that `with` can ask of it.
const EVENTS: [(&str, &[&str]); 25] = [
    ("transition", &["from", "to", "why"]),
    ("windup", &["target", "slot"]),
    ("hit", &["target", "amount", "slot"]),
    ("heal", &["target", "amount", "slot"]),
    ("miss", &["slot"]),
    ("cancel", &["slot"]),
    ("cue", &["cue"]),
    ("status", &["status", "stacks"]),
    ("door", &["door"]),
    ("refused", &[]),
    ("launch", &["slot"]),
    ("join", &[]),
    ("leave", &[]),
    ("cleared", &["territory"]),
    ("button", &["button"]),
    ("death", &["by"]),
    ("respawn", &[]),
    ("despawn", &[]),
    ("arrived", &[]),
    ("path_failed", &[]),
    ("repath", &["kind"]),
    ("ward_enter", &["ward"]),
    ("ward_exit", &["ward"]),
    ("link_start", &["kind"]),
    ("link_end", &["kind"]),
];

pub(super) struct Expectation {
    pub span: Span,
    pub subject: Subject,
    pub tests: Vec<Test>,
}

pub(super) enum Subject {
    Named(String),
    /// Every enemy of an archetype, of which there must be one.
    All(NameId),
    /// So many of an archetype's enemies.
    Some(NameId, Bounds),
    Cell(Vec2),
}

pub(super) enum Test {
    /// In one of these, or in a state inside one.
    State(Vec<String>),
    Guard(Guard),
    Measure(Measure, Bounds),
    Distance(Location, Bounds),
    Inside(Area),
    Target(String),
    Has(String),
    Ground(Ground),
    Burning(bool),
    Event(EventPattern),
}

#[derive(Clone, Copy)]
pub(super) enum Measure {
    Health,
    Speed,
    X,
    Y,
    Z,
    Facing,
}

impl Measure {
    pub const ALL: [(&str, Measure, &str); 6] = [
        ("health", Measure::Health, "Its health, in points."),
        ("speed", Measure::Speed, "The speed that it really achieves."),
        ("x", Measure::X, "Where it is along the columns."),
        ("y", Measure::Y, "Where it is down the rows."),
        ("z", Measure::Z, "Its height. On a flat map that is 0 on land, and negative under water."),
        ("facing_deg", Measure::Facing, "Where it faces. \"-10..10\" spans zero."),
    ];
}

pub(super) enum Location {
    Named(String),
    At(Position),
}

/// Some events of the subject, and how many of them are wanted.
pub(super) struct EventPattern {
    pub event: &'static str,
    pub fields: Vec<(&'static str, Field)>,
    pub times: Bounds,
    /// Whether they are counted from the start of the scenario, and not of the step.
    pub in_all: bool,
}

pub(super) enum Field {
    Named(String),
    State(String),
    Text(String),
    Amount(Bounds),
}

impl Expectation {
    pub fn read(params: &mut Params, known: &KnownNames) -> Option<Expectation> {
        let errors = params.reader.error_count();
        let (subject, part) = read_subject(params, known).unzip();
        let mut tests =
            Tests { params, known, part: part.unwrap_or(NameKind::Unknown), found: Vec::new() };
        tests.read_mind();
        tests.read_place();
        tests.read_event();
        let tests = tests.found;

        if errors < params.reader.error_count() {
            return None;
        }
        if tests.is_empty() && !matches!(subject, Some(Subject::Some(..))) {
            let mend = "add `state`, `if`, `event`, `health`, `in` or another test";
            params.lack(&[], Diagnostic::new("this expects nothing").help(mend));
        }
        Some(Expectation { span: params.span, subject: subject?, tests })
    }
}

fn read_subject(params: &mut Params, known: &KnownNames) -> Option<(Subject, NameKind)> {
    const KEYS: [&str; 4] = ["who", "all", "any", "cell"];
    let reader = params.reader;
    let group = |name: Located<String>| {
        let archetype = reader.accept(name.span, known.rules.archetype(&name.value))?;
        Some((known.rules.stats[archetype.index()].name, NameKind::Enemy(archetype)))
    };
    let who = params.maybe("who", At(Text), "The subject: whatever has this name.");
    let all = params.maybe(
        "all",
        At(Text),
        "The subject: every enemy of this archetype, of which there must be one.",
    );
    let any = params.maybe("any", At(Text), "The subject: at least one enemy of this archetype.");
    let count = params.maybe("count", Amount, "With `any`: how many must pass the tests.");
    let cell = params.maybe("cell", Place, "The subject: the cell at this position.");
    match KEYS.iter().filter(|key| params.has(key)).collect::<Vec<_>>()[..] {
        [] => {
            let mend = "add `who`, `all`, `any` or `cell`";
            params.lack(&KEYS, Diagnostic::new("this expectation has no subject").help(mend));
        }
        [_] if params.has("count") && !params.has("any") => {
            params.refuse("count", "`count` goes with `any`")
        }
        [_] => {}
        [_, second, ..] => params.refuse(second, "an expectation has one subject"),
    }
    let named = who.and_then(|who| {
        let part = reader.accept(who.span, known.part(&who.value))?;
        Some((Subject::Named(who.value), part))
    });
    let count = count.unwrap_or(Bounds::AT_LEAST_ONE);
    named
        .or(all.and_then(group).map(|(name, part)| (Subject::All(name), part)))
        .or(any.and_then(group).map(|(name, part)| (Subject::Some(name, count), part)))
        .or(cell.map(|at| (Subject::Cell(at.xy), NameKind::Other)))
}

struct Tests<'p, 'a> {
    params: &'p mut Params<'a>,
    known: &'p KnownNames<'p>,
    part: NameKind,
    found: Vec<Test>,
}

impl Tests<'_, '_> {
    fn read_mind(&mut self) {
        let Tests { params, known, part, found } = self;
        let doc = "It is in this state or inside it, or in any of a list.";
        let states = params.list("state", At(Text), 64, doc);
        let states: Vec<_> =
            states.into_iter().map(|state| known_state(params, known, *part, state)).collect();
        found.extend((!states.is_empty()).then_some(Test::State(states)));

        let guard = params.maybe(
            "if",
            At(Text),
            "A guard that is true of it, such as \"sees and not in_fire\".",
        );
        found.extend(
            guard.and_then(|text| read_guard(params, known, *part, &text)).map(Test::Guard),
        );
        found.extend(
            read_name(params, known, "target", "The name of the target that it remembers.")
                .map(Test::Target),
        );
        let scope = Scope::of(params);
        found.extend(
            params
                .list(
                    "has",
                    scope.name(&[Sort::Status]),
                    64,
                    "It has this status, or all of a list.",
                )
                .into_iter()
                .map(Test::Has),
        );
        for (key, measure, doc) in Measure::ALL {
            found.extend(
                params.maybe(key, Amount, doc).map(|bounds| Test::Measure(measure, bounds)),
            );
        }
    }

    fn read_place(&mut self) {
        let Tests { params, known, found, .. } = self;
        found.extend(params.maybe("in", Rectangle, "It is in this area.").map(Test::Inside));
        let distance = params.maybe("distance", Amount, "How far it is from `to`.");
        let schema = || json!({ "anyOf": [Text.schema(), Place.schema()] });
        let to = params
            .raw("to", "A name or a position, for `distance` or `walk`.", schema)
            .and_then(|node| {
                let spot = match node.value.as_text() {
                    Some(name) => known.part(name).map(|_| Location::Named(name.into())),
                    None => Place.read(node, 0).map(Location::At),
                };
                params.reader.accept(node.span, spot)
            });
        if params.has("distance") != params.has("to") {
            params.lack(&["distance", "to"], "`distance` and `to` go together".into());
        }
        found.extend(to.zip(distance).map(|(spot, bounds)| Test::Distance(spot, bounds)));

        let grounds = Ground::ALL.map(|ground| (ground.name(), ground));
        found.extend(
            params.maybe("ground", OneOf(&grounds), "What its cell is made of.").map(Test::Ground),
        );
        found.extend(
            params.maybe("burning", Flag, "Whether its cell is on fire.").map(Test::Burning),
        );
    }

    fn read_event(&mut self) {
        let Tests { params, known, part, found } = self;
        let events = EVENTS.map(|event| (event.0, event));
        let event =
            params.maybe("event", OneOf(&events), "It has raised this event since the step began.");
        let fields = params.table("with", "What that event's fields must be.", |with| {
            let fields = read_fields(with, known, *part);
            for (key, _) in &fields {
                if let Some((event, _)) = event.filter(|(_, own)| !own.contains(key)) {
                    with.refuse(key, &format!("the event `{event}` has no `{key}`"));
                }
            }
            fields
        });
        let times = params.maybe(
            "times",
            Amount,
            "How often since the step began; at least once by default.",
        );
        let total = params.maybe(
            "total",
            Amount,
            "In place of `times`: how often since the scenario began.",
        );
        if !params.has("event") && ["with", "times", "total"].iter().any(|key| params.has(key)) {
            params.lack(&["event"], "`with`, `times` and `total` need an `event`".into());
        }
        if times.is_some() && total.is_some() {
            params.refuse("total", "give `times` or `total`, not both");
        }
        let (times, in_all) = (times.or(total).unwrap_or(Bounds::AT_LEAST_ONE), total.is_some());
        found.extend(
            event.map(|(event, _)| Test::Event(EventPattern { event, fields, times, in_all })),
        );
    }
}

fn read_fields(
    with: &mut Params,
    known: &KnownNames,
    part: NameKind,
) -> Vec<(&'static str, Field)> {
    let mut fields = Vec::new();
    for (key, doc) in
        [("target", "Whom it aimed at."), ("by", "Who killed it."), ("ward", "Which ward.")]
    {
        fields.extend(read_name(with, known, key, doc).map(|name| (key, Field::Named(name))));
    }
    for (key, doc) in [("from", "The state that it left."), ("to", "The state that it entered.")] {
        let state = with.maybe(key, At(Text), doc);
        fields
            .extend(state.map(|state| (key, Field::State(known_state(with, known, part, state)))));
    }
    let why = with.maybe("why", Text, "The rule that fired, word for word.");
    fields.extend(why.map(|why| ("why", Field::Text(why))));
    let scope = Scope::of(with);
    let texts = [
        (
            "slot",
            with.maybe(
                "slot",
                scope.name(&[Sort::Slot, Sort::State, Sort::Status]),
                "The slot of the attack, or else its state or its status.",
            ),
        ),
        ("status", with.maybe("status", scope.name(&[Sort::Status]), "Which status.")),
        ("cue", with.maybe("cue", Text, "Which cue.")),
        ("button", with.maybe("button", Text, "Which button.")),
        ("territory", with.maybe("territory", Text, "Which territory.")),
        (
            "door",
            with.maybe(
                "door",
                OneOf(&DoorState::ALL.map(|door| (door.name(), door.name()))),
                "How the door now stands.",
            )
            .map(String::from),
        ),
    ];
    fields.extend(texts.into_iter().filter_map(|(key, text)| Some((key, Field::Text(text?)))));
    let stacks = with.maybe("stacks", Amount, "How many stacks it now has; 0 if it has ended.");
    fields.extend(stacks.map(|stacks| ("stacks", Field::Amount(stacks))));
    let kinds = OneOf(&[("partial", "partial"), ("full", "full")]);
    let kind = with.maybe("kind", kinds, "How much of a path was planned again.");
    fields.extend(kind.map(|kind| ("kind", Field::Text(kind.into()))));
    let amount = with.maybe("amount", Amount, "The damage, or the health given.");
    fields.extend(amount.map(|amount| ("amount", Field::Amount(amount))));
    fields
}

fn read_name(
    params: &mut Params,
    known: &KnownNames,
    key: &'static str,
    doc: &str,
) -> Option<String> {
    let name = params.maybe(key, At(Text), doc)?;
    params.reader.accept(name.span, known.part(&name.value)).map(|_| name.value)
}

fn known_state(
    params: &Params,
    known: &KnownNames,
    part: NameKind,
    state: Located<String>,
) -> String {
    params.reader.accept(state.span, known.check_state(part, &state.value));
    state.value
}

fn read_guard(
    params: &Params,
    known: &KnownNames,
    part: NameKind,
    text: &Located<String>,
) -> Option<Guard> {
    let reader = params.reader;
    if matches!(part, NameKind::Target | NameKind::Other) {
        reader.error(text.span, "only an enemy has facts");
    }
    let condition = Condition::parse_or_report(text, &known.rules.facts.vocabulary, reader)?;
    Some(Guard::new(&condition, &mut |operand, _| {
        if let Some(value) = &operand.value {
            reader.error(
                value.span,
                Diagnostic::new("a scenario cannot name an archetype's value")
                    .help("write the number"),
            );
        }
        operand.factor
    }))
}
