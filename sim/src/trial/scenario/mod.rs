//! Scenario files: a world, commands, and what is expected to come of them.

mod bounds;
mod evaluate;
mod expectation;
mod known_names;
mod run;
mod step;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use expectation::Expectation;
use known_names::KnownNames;
use step::Step;

use crate::base::keys::kind::{At, Percent, Text, Whole};
use crate::base::keys::{Diagnostic, Loader, Located, Params, Problem, Problems, Reader, Sources};
use crate::base::keys::{Span, Table};
use crate::behaviour::action::Registry;
use crate::load::world_file::{Config, Document, WorldSource};
use crate::world::World;

/// In one file.
const MAX_SCENARIOS: usize = 256;
/// In one scenario, of steps and of each other list.
const MAX_STEPS: usize = 1024;

/// One test of a world, as `throng test` runs it.
///
/// ```
/// use std::collections::BTreeMap;
/// use throng_sim::{Registry, Scenario};
///
/// let text = r#"
///     [[scenario]]
///     name = "a guard chases what it sees"
///     map.generate = { kind = "field", width = 20 }
///     spawn = [{ archetype = "guard", name = "gate", at = [2, 2] }]
///     steps = [
///       { cmd = "put_target", name = "hero", at = [10, 2] },
///       { within = "1s", who = "gate", state = "alert/chase" },
///     ]
/// "#;
/// let files = BTreeMap::from([("gate.test.toml".to_owned(), text.to_owned())]);
/// for scenario in Scenario::load("gate.test.toml".as_ref(), &files, &Registry::default())? {
///     scenario.run()?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Scenario {
    world: World,
    plot: ScenarioScript,
    sources: Arc<Sources>,
}

/// The keys that a scenario has beyond those of a world.
struct ScenarioScript {
    name: String,
    runs: u32,
    /// In percent.
    pass_rate: f32,
    steps: Vec<Step>,
    always: Vec<Expectation>,
    never: Vec<Expectation>,
}

/// An expectation that was not met. It displays with the source, and with what the enemy did.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// Where the expectation is written, and what was found instead.
    pub problem: Problem,
    story: String,
}

impl Scenario {
    /// Reads every scenario of a file. The error holds every problem found.
    pub fn load(
        path: &Path,
        loader: &dyn Loader,
        registry: &Registry,
    ) -> Result<Vec<Scenario>, Problems> {
        let mut draft = WorldSource::open(path, loader)?;
        let mut file = draft.document.clone();
        let (named, tables) = draft.reader.table(&file.root, file.span, |params| {
            params.leave_open();
            (read_world_key(params), read_tables(params))
        });
        file.root.0.retain(|entry| !["world", "scenario"].contains(&&*entry.key.value));
        if let Some(named) = named {
            let world = Document::gather_named(&named, loader, &mut draft.sources, &draft.reader);
            file = world.ok_or_else(|| draft.problems())?.under(&file.root, file.span);
        }

        let mut loaded = Vec::new();
        for (table, span) in tables {
            if let Some(include) = table.entry("include") {
                let diagnostic = Diagnostic::new("one scenario cannot have its own `include`");
                draft
                    .reader
                    .error(include.key.span, diagnostic.help("move it to the top of the file"));
            }
            draft.document = file.clone().under(&table, span);
            let (config, plot) = draft.read(registry, None, ScenarioScript::read);
            let commands = plot.steps.iter().filter_map(Step::command);
            let world = World::build(&mut draft, config, commands, loader, registry);
            loaded.extend(world.map(|world| (world, plot)));
        }
        if draft.reader.error_count() > 0 {
            return Err(draft.problems());
        }
        let sources = Arc::new(draft.sources);
        let scenario = |(world, plot)| Scenario { world, plot, sources: sources.clone() };
        Ok(loaded.into_iter().map(scenario).collect())
    }

    /// The JSON Schema of a scenario file that may use a registry's actions.
    pub fn schema(registry: &Registry) -> Json {
        let mut schema = World::schema(registry);
        let own = Reader::describe(|params| ScenarioScript::read(params, &Config::blank(registry)));
        let file = Reader::describe(|params| (read_world_key(params), read_tables(params)));
        let mut add = |part: Json| {
            for (key, property) in part["properties"].as_object().into_iter().flatten() {
                schema["properties"][key] = property.clone();
            }
        };
        add(own);
        add(file);
        let step = &mut schema["properties"]["steps"]["items"];
        *step = json!({ "if": { "required": ["cmd"] }, "then": { "type": "object" }, "else": step.take() });
        schema["title"] = "Throng scenarios".into();
        schema
    }

    /// What it says that it tests.
    pub fn name(&self) -> &str {
        &self.plot.name
    }

    /// Plays it once for each of its `runs`, on the current rayon pool. Unless enough of them pass,
    /// the error is the first expectation that was not met.
    pub fn run(&self) -> Result<(), Box<Failure>> {
        self.tally().2
    }

    /// The same, with how many runs passed and how many there were.
    pub fn tally(&self) -> (u32, u32, Result<(), Box<Failure>>) {
        let (runs, pass_rate, first_seed) =
            (self.plot.runs, self.plot.pass_rate, self.world.settings.seed);
        let results = (0..runs).map(|run| run::play(self, first_seed.wrapping_add(run.into())));
        let (mut passed, mut first) = (0, Ok(()));
        for result in results {
            passed += u32::from(result.is_ok());
            first = first.and(result);
        }
        (
            passed,
            runs,
            if passed as f32 * 100.0 >= pass_rate * runs as f32 { Ok(()) } else { first },
        )
    }
}

fn read_world_key(params: &mut Params) -> Option<Located<String>> {
    params.maybe(
        "world",
        At(Text),
        "A world file to start from. The path is relative to this file.",
    )
}

fn read_tables(params: &mut Params) -> Vec<(Table, Span)> {
    if !params.has("scenario") {
        let diagnostic = Diagnostic::new("this file has no scenario").help("add `[[scenario]]`");
        params.reader.error(params.span, diagnostic);
    }
    let doc = "The scenarios. Each may also have any key of a world, and inherits this file's.";
    let schema = || json!({ "type": "array", "items": { "$ref": "#" } });
    let node = params.raw("scenario", doc, schema);
    let items = params.items("scenario", node, MAX_SCENARIOS).iter();
    items.filter_map(|item| Some((params.as_table(item)?.clone(), item.span))).collect()
}

impl ScenarioScript {
    fn read(params: &mut Params, config: &Config) -> ScenarioScript {
        let name = params.need("name", Text, "What it shows, in a few words.").unwrap_or_default();
        let name = name.replace(char::is_control, " ");
        let runs = params.or(
            "runs",
            Whole(1..=1000),
            1,
            "How often it is played, each time with the next seed.",
        );
        let pass_rate =
            params.or("pass_rate", Percent, "100%", "The share of its runs that must pass.");
        let mut known = KnownNames::new(config);
        let doc = "Commands and expectations. Each starts when the one before has ended.";
        let errors = params.reader.error_count();
        let steps = params.tables("steps", MAX_STEPS, doc, |step| Step::read(step, &mut known));
        let steps: Vec<Step> = steps.into_iter().flatten().collect();
        let mut expectations = |key, doc| -> Vec<Expectation> {
            let expectations = params
                .tables(key, MAX_STEPS, doc, |expectation| Expectation::read(expectation, &known));
            expectations.into_iter().flatten().collect()
        };
        let always = expectations("always", "Claims that must hold after every tick.");
        let never = expectations("never", "Claims that must not hold after any tick.");

        let watches = always.len() + never.len() > 0 && steps.iter().any(Step::takes_time);
        if pass_rate == 0.0 {
            params.refuse("pass_rate", "this scenario could never fail");
        }
        if !watches && !steps.iter().any(Step::expects) && errors == params.reader.error_count() {
            let mend =
                "add a step such as `{ within = \"2s\", who = \"gate\", state = \"alert\" }`";
            params.lack(&["steps"], Diagnostic::new("this scenario could never fail").help(mend));
        }
        ScenarioScript { name, runs, pass_rate, steps, always, never }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.problem, self.story)
    }
}

/// As `Display`, so that `unwrap` shows the source and the story.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}\n")
    }
}

impl std::error::Error for Failure {}
