//! Draws a machine, as text for Mermaid or Graphviz.

use crate::base::keys::Diagnostic;
use crate::behaviour::action::ConfiguredAction;
use crate::rules::encounter::Catalog;
use crate::rules::key::Effects;
use crate::rules::machine::{Chart, ChartRule, LeafAction, StateId};
use crate::world::World;

/// A machine as its designer wrote it. See [`World::diagram`].
pub struct Diagram<'a>(&'a Chart<ConfiguredAction>, &'a Catalog);

/// A name that is neither a machine's nor an archetype's. It displays with a suggestion.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownMachine(String);

impl World {
    /// The machine with this name, or else that of the archetype with this name.
    pub fn diagram(&self, name: &str) -> Result<Diagram<'_>, UnknownMachine> {
        let rules = &*self.rules;
        let driven =
            || rules.archetype(name).ok().map(|archetype| &rules.drivers[archetype.index()]);
        rules
            .charts
            .get(name)
            .or_else(driven)
            .map(|chart| Diagram(chart, &rules.catalog))
            .ok_or_else(|| {
                let known = rules.charts.keys().map(|known| &**known);
                UnknownMachine(Diagnostic::unknown("machine", name, known).to_string())
            })
    }
}

/// A transition. It starts from any state if `from` is `None`.
struct Arrow {
    from: Option<StateId>,
    to: StateId,
    label: String,
}

impl Diagram<'_> {
    /// As a Mermaid `stateDiagram-v2`.
    pub fn to_mermaid(&self) -> String {
        let mut lines = vec!["stateDiagram-v2".to_owned()];
        self.mermaid_states(None, &mut lines);
        if !self.0.rules.is_empty() {
            lines.push("    state \"any state\" as any".into());
        }
        for Arrow { from, to, label } in self.arrows() {
            lines.push(format!(
                "    {} --> {} : {}",
                node(from),
                node(Some(to)),
                for_mermaid(&label)
            ));
        }
        lines.join("\n")
    }

    /// As Graphviz DOT.
    pub fn to_dot(&self) -> String {
        let mut lines = vec![
            format!("digraph \"{}\" {{", for_dot(&self.0.name.value)),
            "    compound=true".into(),
            "    node [shape=box, style=rounded]".into(),
            "    start [shape=point]".into(),
        ];
        self.dot_states(None, &mut lines);
        if !self.0.rules.is_empty() {
            lines.push("    any [label=\"any state\", style=\"rounded,dashed\"]".into());
        }
        for Arrow { from, to, label } in self.arrows() {
            let ends = [("ltail", from, Some(to)), ("lhead", Some(to), from)];
            let clips: String = ends.map(|(side, end, other)| self.clip(side, end, other)).concat();
            lines.push(format!(
                "    {} -> {} [label=\"{}\"{clips}]",
                node(from),
                node(Some(to)),
                for_dot(&label)
            ));
        }
        lines.push("}".into());
        lines.join("\n")
    }

    fn mermaid_states(&self, parent: Option<StateId>, lines: &mut Vec<String>) {
        let indent = self.indent(parent);
        for id in self.children(parent) {
            let (name, label) = (node(Some(id)), self.label(id));
            let label: Vec<_> = label.iter().map(|line| for_mermaid(line)).collect();
            if self.0.state(id).initial.is_some() {
                lines.push(format!("{indent}state \"{}\" as {name} {{", label.join(", ")));
                self.mermaid_states(Some(id), lines);
                lines.push(format!("{indent}}}"));
            } else {
                lines.push(format!("{indent}state \"{}\" as {name}", label[0]));
                lines.extend(label[1..].iter().map(|line| format!("{indent}{name} : {line}")));
            }
        }
        lines.push(format!("{indent}[*] --> {}", node(Some(self.initial(parent)))));
    }

    /// A super-state is a cluster, and its own node is the point from which it starts.
    fn dot_states(&self, parent: Option<StateId>, lines: &mut Vec<String>) {
        let indent = self.indent(parent);
        for id in self.children(parent) {
            let label: Vec<_> = self.label(id).iter().map(|line| for_dot(line)).collect();
            let (name, label) = (node(Some(id)), label.join("\\n"));
            if self.0.state(id).initial.is_some() {
                lines.push(format!("{indent}subgraph cluster_{name} {{"));
                lines.push(format!("{indent}    label=\"{label}\"; style=rounded"));
                lines.push(format!("{indent}    {name} [shape=point]"));
                self.dot_states(Some(id), lines);
                lines.push(format!("{indent}}}"));
            } else {
                lines.push(format!("{indent}{name} [label=\"{label}\"]"));
            }
        }
        let (start, first) =
            (parent.map_or("start".into(), |_| node(parent)), Some(self.initial(parent)));
        lines.push(format!(
            "{indent}{start} -> {} [style=solid{}]",
            node(first),
            self.clip("lhead", first, parent)
        ));
    }

    /// Ends an edge at the border of a super-state, unless its other end is inside.
    fn clip(&self, side: &str, end: Option<StateId>, other: Option<StateId>) -> String {
        let encloses = |end| other.is_some_and(|other| self.0.lineage(other).contains(&end));
        let clipped = end.is_some_and(|end| self.0.state(end).initial.is_some() && !encloses(end));
        if clipped { format!(", {side}=cluster_{}", node(end)) } else { String::new() }
    }

    fn children(&self, parent: Option<StateId>) -> impl Iterator<Item = StateId> {
        self.0.ids().filter(move |&id| !id.is_built_in() && self.0.state(id).parent == parent)
    }

    fn initial(&self, parent: Option<StateId>) -> StateId {
        parent.and_then(|parent| self.0.state(parent).initial).unwrap_or(self.0.initial)
    }

    fn indent(&self, parent: Option<StateId>) -> String {
        "    ".repeat(1 + parent.map_or(0, |parent| self.0.lineage(parent).len()))
    }

    /// Its name, and then a line for each thing that it does or needs.
    fn label(&self, id: StateId) -> Vec<String> {
        let state = self.0.state(id);
        let mut lines = vec![state.path.value.rsplit('/').next().unwrap_or_default().to_owned()];
        lines.extend(state.enter_if.iter().map(|(text, _)| format!("enter if {}", text.value)));
        lines.extend(state.on_enter.iter().map(|hook| format!("on enter {}", hook.name)));
        lines.extend(state.doing.iter().map(|doing| match doing {
            LeafAction::Action(action) => format!("do {}", action.name),
            LeafAction::Slot(slot) => format!("slot {}", slot.value),
        }));
        lines.extend(state.on_exit.iter().map(|hook| format!("on exit {}", hook.name)));
        let own = &state.effects;
        let hooks = [
            ("on enter", own.on_enter),
            ("on exit", own.on_exit),
            ("on done", own.on_done),
            ("on failed", own.on_failed),
        ];
        let recurring = own.every.iter().map(|&(_, effects)| ("at intervals", effects));
        let reactions = state.reactions.iter().map(|reaction| (&*reaction.text, reaction.then));
        let effects = hooks
            .into_iter()
            .chain(recurring)
            .chain(reactions)
            .filter(|(_, effects)| !effects.is_empty());
        lines.extend(effects.map(|(when, effects)| self.with_effects(when, effects)));
        let flags = [(state.once, "once"), (state.commit, "commit"), (state.resume, "resume")];
        lines.extend(flags.into_iter().filter(|(set, _)| *set).map(|(_, word)| word.to_owned()));
        lines
    }

    fn with_effects(&self, when: &str, effects: Effects) -> String {
        if effects.is_empty() {
            when.into()
        } else {
            format!("{when} / {}", self.1.summary(effects))
        }
    }

    /// Those that join the same two states are drawn as one.
    fn arrows(&self) -> Vec<Arrow> {
        let mut arrows: Vec<Arrow> = Vec::new();
        let mut add = |from, to, label: &str| match arrows
            .iter_mut()
            .find(|arrow| (arrow.from, arrow.to) == (from, to))
        {
            Some(arrow) => arrow.label += &format!(" | {label}"),
            None => arrows.push(Arrow { from, to, label: label.into() }),
        };
        let label = |rule: &ChartRule| self.with_effects(&rule.text, rule.then);
        self.0.rules.iter().for_each(|rule| add(None, rule.to, &label(rule)));
        for (from, state) in self.0.ids().map(|id| (Some(id), self.0.state(id))) {
            state.rules.iter().for_each(|rule| add(from, rule.to, &label(rule)));
            state.done.iter().for_each(|exit| add(from, exit.value, "done"));
            state.failed.iter().for_each(|exit| add(from, exit.value, "failed"));
        }
        arrows
    }
}

/// Numbers, since a name may be in any script, or be a keyword.
fn node(state: Option<StateId>) -> String {
    state.map_or("any".into(), |id| format!("s{}", id.index() - StateId::BUILT_IN.len()))
}

/// Writes as an entity whatever Mermaid, Markdown or HTML would obey. Guards stay legible.
fn for_mermaid(text: &str) -> String {
    let chars: Vec<char> = text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    let one = |(place, &c): (usize, &char)| {
        let (before, after) =
            (place.checked_sub(1).map(|before| chars[before]), chars.get(place + 1).copied());
        let plain = match c {
            '<' | '>' | '*' => before == Some(' ') && matches!(after, Some(' ' | '=')),
            '_' | '.' => [before, after].iter().all(|side| side.is_some_and(char::is_alphanumeric)),
            '%' => before.is_some_and(|before| before.is_ascii_digit()),
            ' ' | '(' | ')' | '=' | '!' | ',' | '/' | '|' => place > 0,
            _ => c.is_ascii_alphanumeric() || !c.is_ascii(),
        };
        if plain { c.to_string() } else { format!("#{};", u32::from(c)) }
    };
    // Mermaid takes any line with `direction LR` in it as that statement.
    chars.iter().enumerate().map(one).collect::<String>().replace("direction ", "direction#32;")
}

fn for_dot(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    text.replace(char::is_control, " ")
}
