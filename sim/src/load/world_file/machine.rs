//! `[machine.NAME]`.

use serde_json::json;

use crate::base::keys::kind::{At, Duration, Flag, Kind, OneOf, SPEED, Text};
use crate::base::keys::{Diagnostic, Entry, Located, Params, Reader, Value, quoted};
use crate::base::time::Ticks;
use crate::behaviour::action::{ConfiguredAction, Registry};
use crate::rules::encounter::read_every;
use crate::rules::machine::{
    AllowedLint, ChartReaction, Signals, Speed, StateEffects, StateId, Vocabulary, is_inside,
};
use crate::rules::machine::{
    Chart, ChartRule, ChartState, Condition, Exit, LeafAction, MAX_DEPTH, MAX_STATES,
};

/// In one `go`.
const MAX_RULES: usize = 64;

const QUIRKS: [(&str, AllowedLint); 3] = [
    ("unreachable", AllowedLint::Unreachable),
    ("dead_end", AllowedLint::DeadEnd),
    ("flapping", AllowedLint::Flapping),
];

/// Reads `do`, and that action's keys from beside it.
pub(super) fn read_action(
    params: &mut Params,
    registry: &Registry,
    needed: bool,
) -> Option<ConfiguredAction> {
    let doc = "The action. Its own keys stand beside this one.";
    // Without its action, none of a table's other keys can be judged.
    let is_slip =
        |key: &&Located<String>| ["action", "doo", "od", "Do", "DO"].contains(&&*key.value);
    if let Some(slip) = params.keys().find(is_slip).filter(|_| !params.has("do")) {
        params.reader.error(
            slip.span,
            Diagnostic::unknown("key", &slip.value, []).help("did you mean `do`?"),
        );
        params.leave_open();
        return None;
    }
    let name =
        if needed { params.need("do", At(Text), doc) } else { params.maybe("do", At(Text), doc) };
    let action = name
        .and_then(|name| params.reader.accept(name.span, registry.configure(&name.value, params)));
    if action.is_none() && (needed || params.has("do")) {
        params.leave_open();
    }
    action
}

/// What reading one machine needs.
pub(super) struct Scope<'a> {
    pub registry: &'a Registry,
    pub vocabulary: &'a Vocabulary,
    /// The path of each state, by id.
    pub paths: Vec<&'a str>,
    /// Those that were refused. Whatever names one is not blamed as well.
    pub refused: Vec<&'a str>,
}

pub(super) fn read_chart(
    params: &mut Params,
    name: &Located<String>,
    registry: &Registry,
    vocabulary: &Vocabulary,
) -> Chart<ConfiguredAction> {
    params.maybe(
        "extends",
        Text,
        "Its parent. States and lists are replaced whole, and `state.NAME = false` drops one.",
    );
    let doc = "Its states, by full path: `calm`, \"calm/idle\".";
    let mut entries =
        params.entries("state", MAX_STATES, doc, || json!({ "$ref": "#/definitions/state" }));
    let dropped: Vec<_> =
        entries.extract_if(.., |entry| entry.node.value == Value::Flag(false)).collect();
    entries
        .retain(|entry| !dropped.iter().any(|gone| is_inside(&entry.key.value, &gone.key.value)));
    let written: Vec<&str> = entries.iter().map(|entry| &*entry.key.value).collect();
    entries.retain(|entry| {
        params.reader.accept(entry.key.span, check_path(&entry.key.value, &written)).is_some()
    });

    let paths = StateId::BUILT_IN.into_iter().chain(entries.iter().map(|entry| &*entry.key.value));
    let paths: Vec<_> = paths.collect();
    let refused = written
        .into_iter()
        .filter(|path| !paths[StateId::BUILT_IN.len()..].contains(path))
        .collect();
    let scope = Scope { registry, vocabulary, paths, refused };
    let mut chart = Chart::empty(name.clone());
    let own = entries.iter().map(|Entry { key, node }| {
        let read =
            |table| params.reader.table(table, key.span, |state| scope.read_state(state, key));
        let state = params.as_table(node).map_or_else(|| ChartState::new(key.clone()), read);
        ChartState { parent: scope.find(parent_of(&key.value)), ..state }
    });
    chart.states.extend(own);

    let initial = params.need("initial", At(Text), "The state in which it starts.");
    let initial = initial.and_then(|initial| scope.resolve(params.reader, "", &initial));
    chart.initial = initial.map_or(chart.initial, |initial| initial.value);
    (chart.rules, chart.reactions) =
        scope.read_rules(params, "", "Rules that apply in every state, and are tried first.");
    chart
}

fn parent_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn check_path(path: &str, all: &[&str]) -> Result<(), Diagnostic> {
    let mut ancestors = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    if path.split('/').next().is_some_and(|top| StateId::BUILT_IN.contains(&top)) {
        Err(Diagnostic::new("`dead` and `ordered` are built in").help("choose another name"))
    } else if path.split('/').any(str::is_empty) {
        Err(Diagnostic::new(format!("{} is not a path", quoted(path)))
            .help("write \"parent/child\""))
    } else if path.split('/').count() > MAX_DEPTH {
        Err(format!("states nest at most {MAX_DEPTH} deep").into())
    } else if let Some(missing) = ancestors.find(|ancestor| !all.contains(ancestor)) {
        Err(Diagnostic::unknown(
            "super-state",
            missing,
            all.iter().copied().filter(|other| !is_inside(other, missing)),
        ))
    } else {
        Ok(())
    }
}

impl Scope<'_> {
    fn find(&self, path: &str) -> Option<StateId> {
        self.paths.iter().position(|known| *known == path).map(|index| StateId(index as u8))
    }

    fn was_refused(&self, name: &str) -> bool {
        self.refused.iter().any(|path| path.rsplit('/').next() == name.rsplit('/').next())
    }

    /// A child of `parent`, or else a full path.
    fn resolve(&self, reader: &Reader, parent: &str, name: &Located<String>) -> Option<Exit> {
        if self.was_refused(&name.value) {
            return None;
        }
        let found =
            match self.find(&format!("{parent}/{}", name.value)).or_else(|| self.find(&name.value))
            {
                Some(id) if id.is_built_in() => {
                    Err(format!("no rule can lead to the built-in state `{}`", name.value).into())
                }
                Some(id) => Ok(id),
                None => Err(Diagnostic::unknown(
                    "state",
                    &name.value,
                    self.paths[StateId::BUILT_IN.len()..].iter().copied(),
                )),
            };
        reader.accept(name.span, found).map(|value| Located { value, span: name.span })
    }

    pub fn read_state(
        &self,
        params: &mut Params,
        path: &Located<String>,
    ) -> ChartState<ConfiguredAction> {
        let (reader, parent) = (params.reader, parent_of(&path.value));
        let exit = |params: &mut Params, key, doc| {
            self.resolve(reader, parent, &params.maybe(key, At(Text), doc)?)
        };
        let hook = |params: &mut Params, key, doc| {
            let node = params.raw(key, doc, || json!({ "$ref": "#/definitions/action" }))?;
            reader.table(params.as_table(node)?, node.span, |hook| {
                read_action(hook, self.registry, true)
            })
        };
        let slot = params.maybe(
            "slot",
            At(Text),
            "In place of `do`: the action that the archetype has in this slot.",
        );
        let enter_if = params.maybe(
            "enter_if",
            At(Text),
            "A guard that any rule which leads here must also pass.",
        );
        let (rules, reactions) =
            self.read_rules(params, parent, "Its rules. The first true one wins.");
        let state = ChartState {
            path: path.clone(),
            parent: None,
            initial: self.read_initial(params, &path.value),
            resume: params.or(
                "resume",
                Flag,
                false,
                "In a super-state: start in the child that it was left in.",
            ),
            doing: read_action(params, self.registry, false)
                .map(LeafAction::Action)
                .or(slot.map(LeafAction::Slot)),
            on_enter: hook(
                params,
                "enter",
                "An action that gets one tick as the state is entered.",
            ),
            on_exit: hook(params, "exit", "An action that gets one tick as the state is left."),
            speed: read_speed(params),
            once: params.or("once", Flag, false, "End an attack after one hit."),
            evade: params.or(
                "evade",
                Flag,
                false,
                "If it is hurt while it stands or strolls, run out of harm's way for a second.",
            ),
            commit: params.or("commit", Flag, false, "Defer every rule until the action ends."),
            timeout: params.maybe("timeout", Duration, "Fail the action after this long."),
            enter_if: enter_if.map(|text| (text.clone(), self.parse(reader, &text))),
            rules,
            reactions,
            effects: StateEffects {
                on_enter: params.effects("on_enter", "Effects as the state is entered."),
                on_exit: params.effects("on_exit", "Effects as it is left, for whatever reason."),
                on_done: params.effects("on_done", "Effects each time that its action is done."),
                on_failed: params.effects("on_failed", "Effects each time that its action fails."),
                every: read_every(
                    params,
                    "Effects that recur while it is active, by their period: `{ \"5s\" = [...] }`.",
                ),
            },
            done: exit(params, "done", "Where it goes when the action is done."),
            failed: exit(
                params,
                "failed",
                "Where it goes when the action fails; as `done` by default.",
            ),
            allowed: params.list(
                "allow",
                OneOf(&QUIRKS),
                QUIRKS.len(),
                "Warnings that do not apply to it, because it is meant so.",
            ),
        };

        let has_children = self.paths.iter().any(|other| is_inside(other, &path.value));
        let misplaced: &[&str] = if has_children {
            &[
                "do",
                "slot",
                "once",
                "evade",
                "commit",
                "timeout",
                "done",
                "failed",
                "on_done",
                "on_failed",
            ]
        } else {
            &["resume"]
        };
        for key in misplaced.iter().filter(|key| params.has(key)) {
            let (is, mend) = if has_children {
                ("has", "move it to one of them")
            } else {
                ("has no", "remove it")
            };
            let cause =
                format!("{} {is} child states, so it cannot have `{key}`", quoted(&path.value));
            reader.error(params.span_of(key), Diagnostic::new(cause).help(mend));
        }
        if params.has("do") && params.has("slot") {
            params.refuse("slot", "a state has `do` or `slot`, not both");
        }
        state
    }

    fn read_initial(&self, params: &mut Params, path: &str) -> Option<StateId> {
        let doc = "In a super-state: the child in which it starts.";
        let children = || self.paths.iter().copied().filter(|other| is_inside(other, path));
        let name = match children().next() {
            Some(_) => params.need("initial", At(Text), doc)?,
            None => params.maybe("initial", At(Text), doc)?,
        };
        if self.was_refused(&name.value) {
            return None;
        }
        let child =
            children().find(|child| *child == name.value || child[path.len() + 1..] == name.value);
        let child =
            child.ok_or_else(|| Diagnostic::unknown("child state", &name.value, children()));
        self.find(params.reader.accept(name.span, child)?)
    }

    /// Those that lead somewhere, and those that only have effects.
    fn read_rules(
        &self,
        params: &mut Params,
        parent: &str,
        doc: &str,
    ) -> (Vec<ChartRule>, Vec<ChartReaction>) {
        let (mut rules, mut reactions) = (Vec::new(), Vec::new());
        params.tables("go", MAX_RULES, doc, |params| {
            let ChartReaction { text, on, condition, cooldown, then } = self.read_rule(params);
            let doc = "Where it leads: a sibling's name, or a full path. With none, it only has its effects, and stops no other rule.";
            if params.has("to") || !params.has("then") {
                let to = params.need("to", At(Text), doc).and_then(|to| self.resolve(params.reader, parent, &to));
                rules.extend(to.map(|to| ChartRule { text, span: params.span, on, condition, cooldown, then, to: to.value }));
            } else {
                params.maybe("to", Text, doc);
                if ["on", "cooldown", "once"].iter().all(|key| !params.has(key)) {
                    let cause = Diagnostic::new("this rule would fire for as long as it is true");
                    params.lack(&[], cause.help("add `to`, `on`, `cooldown` or `once`"));
                }
                reactions.push(ChartReaction { text, on, condition, cooldown, then });
            }
        });
        (rules, reactions)
    }

    /// All of a rule but where it leads.
    fn read_rule(&self, params: &mut Params) -> ChartReaction {
        let guard = params.maybe("if", At(Text), "A guard, such as \"sees and distance < 6\".");
        let signals = params.list(
            "on",
            At(Text),
            64,
            "Signals, of which one must have been raised since it last decided.",
        );
        let cooldown = params.or("cooldown", Duration, 0, "The least time between two firings.");
        let once = params.or("once", Flag, false, "It fires only once in an enemy's life.");
        if once && params.has("cooldown") {
            params.refuse("cooldown", "give `once` or `cooldown`, not both");
        }
        let then = params.effects("then", "Effects as it fires.");

        let mut on = Signals::NONE;
        for name in &signals {
            on.raise(
                params
                    .reader
                    .accept(name.span, self.vocabulary.signal(&name.value))
                    .unwrap_or_default(),
            );
        }
        let names: Vec<_> = self.vocabulary.signal_names(on).collect();
        let words = guard
            .as_ref()
            .map(|guard| guard.value.split_whitespace().collect::<Vec<_>>().join(" "));
        let text = match (names.join(" or "), words) {
            (names, None) if names.is_empty() => "always".into(),
            (names, Some(words)) if names.is_empty() => words,
            (names, None) => format!("on {names}"),
            (names, Some(words)) => format!("on {names} if {words}"),
        };
        let condition =
            guard.map_or(Condition::Constant(true), |guard| self.parse(params.reader, &guard));
        ChartReaction {
            text,
            on,
            condition,
            cooldown: if once { Ticks::FOR_EVER } else { cooldown },
            then,
        }
    }

    fn parse(&self, reader: &Reader, text: &Located<String>) -> Condition {
        Condition::parse_or_report(text, self.vocabulary, reader)
            .unwrap_or(Condition::Constant(false))
    }
}

fn read_speed(params: &mut Params) -> Option<Located<Speed>> {
    let doc = "One of the archetype's speeds by name, or metres a second. Its super-state's, or `run`, by default.";
    let node = params.raw("speed", doc, || json!({ "type": ["string", "number"] }))?;
    let speed = match node.value.as_text() {
        Some(name) => Ok(Speed::Named(name.into())),
        None => SPEED.read(node, params.reader.rate.per_s).map(Speed::Exactly),
    };
    params.reader.accept(node.span, speed).map(|value| Located { value, span: node.span })
}
