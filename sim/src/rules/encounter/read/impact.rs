//! The keys that every attack has, an enemy's or a player's.

use crate::base::keys::Params;
use crate::base::keys::kind::{Length, OneOf};
use crate::rules::encounter::impact::{Impact, Victims};
use crate::rules::encounter::known::Sort;
use crate::rules::encounter::scope::Scope;
use crate::rules::key::Key;

impl Impact {
    /// Adds them to one that has what only one kind of attack reads.
    pub fn read(self, params: &mut Params) -> Impact {
        let scope = Scope::of(params);
        let victims =
            [("foes", Victims::Foes), ("allies", Victims::Allies), ("everyone", Victims::Everyone)];
        let kind = params.maybe(
            "kind",
            scope.name(&[Sort::Kind]),
            "Its kind of damage; `melee` or `projectile` by default.",
        );
        if params.has("hits") && self.shape.is_none() && self.splash == 0.0 {
            params.refuse("hits", "`hits` needs a `shape`");
        }
        Impact {
            kind: kind.map(|kind| Key::of(&kind)),
            victims: params.or("hits", OneOf(&victims), "foes", "Whom its shape strikes."),
            push: params.or(
                "push",
                Length(-100.0..=100.0),
                0,
                "How far it knocks its victims back. Less than 0 pulls.",
            ),
            on_hit: params.effects("on_hit", "Effects for each `victim`."),
            on_strike: params
                .effects("on_strike", "Effects at the `point` where it lands, hit or miss."),
            ..self
        }
    }
}
