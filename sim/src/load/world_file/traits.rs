//! The keys by which an archetype, an area or a director takes part in an encounter.

use crate::base::keys::Params;
use crate::base::keys::kind::*;
use crate::rules::archetype::Traits;
use crate::rules::encounter::{Scope, Sort, read_auras, read_every, read_resistances};
use crate::rules::key::Key;
use crate::space::map::DoorSkill;

/// Those that a director has.
pub(super) fn read_common(params: &mut Params) -> Traits {
    Traits {
        has_own_faction: params.has("faction"),
        every: read_every(
            params,
            "Effects that recur for as long as it lives, by their period: `{ \"5s\" = [...] }`.",
        ),
        on_spawn: params.effects("on_spawn", "Effects as it spawns, or as something becomes it."),
        ..Traits::default()
    }
}

/// Those that an area has. `usual` is the group that its auras are for, unless they say.
pub(super) fn read_passing(params: &mut Params, usual: &str) -> Traits {
    let tags = params.list(
        "tags",
        Name,
        64,
        "Words by which groups and the fact `is()` know it. Its own name is one.",
    );
    let traits = Traits {
        tags: tags.iter().map(|tag| Key::of(tag)).collect(),
        tag_names: tags,
        auras: read_auras(
            params,
            usual,
            "A status that it gives to a group for as long as they are in it, or a list of such.",
        ),
        lifetime: params.maybe("lifetime", Duration, "It vanishes after this long."),
        on_expire: params.effects("on_expire", "Effects as it does."),
        ..read_common(params)
    };
    if params.has("on_expire") && !params.has("lifetime") {
        params.refuse("on_expire", "`on_expire` needs a `lifetime`");
    }
    traits
}

pub(super) fn read_all(params: &mut Params) -> Traits {
    let skills = OneOf(&[
        ("none", DoorSkill::None),
        ("open", DoorSkill::Opens),
        ("unlock", DoorSkill::Unlocks),
    ]);
    Traits {
        resistances: read_resistances(
            params,
            "The share that it is spared of a kind of damage, or of what comes from its `front`, `flank` or `back`. Less than 0% is a weakness.",
        ),
        immunities: Scope::of(params).keys(
            params,
            "immune",
            &[Sort::Immunity, Sort::Status, Sort::Kind],
            "Statuses and kinds of damage that do nothing to it; or `damage`, `stun`, `push` or `taunt`.",
        ),
        doors: params.or("doors", skills, "none", "With `open` it opens shut doors on its way, and with `unlock` locked ones too."),
        breaks: params.or("breaks", AMOUNT, 0, "The damage that it does each second to a prop in its way, if that is quicker than going round."),
        on_hurt: params.effects("on_hurt", "Effects each time that it is hurt and lives."),
        on_hit: params.effects("on_hit", "Effects for each `victim` of any of its attacks."),
        on_kill: params.effects("on_kill", "Effects for each `victim` that it kills."),
        on_death: params.effects("on_death", "Effects as it dies."),
        ..read_passing(params, "allies")
    }
}
