//! `[player.ability.NAME]`, `[player] buttons` and `[player.class.NAME]`.

use crate::base::keys::kind::*;
use crate::base::keys::{Diagnostic, Params, quoted};
use crate::rules::encounter::{Factor, Impact, Shapes};
use crate::state::avatar::{Ability, Act, Class, with_bits};

const MAX_CLASSES: usize = 64;
const ATTACK: &[&str] =
    &["windup", "damage", "shape", "kind", "hits", "push", "on_hit", "on_strike"];

/// Each value of `do`, with the keys that it takes besides those of [`ATTACK`].
const ACTS: [(&str, &[&str]); 5] = [
    ("sprint", &["speed"]),
    ("dash", &["distance", "duration"]),
    ("melee", &[]),
    ("cast", &["range"]),
    ("shoot", &["range", "projectile_speed", "arc", "pierce"]),
];

/// `health` and `speed` are those of a class that does not say.
pub(super) fn read_abilities(
    player: &mut Params,
    health: f32,
    speed: f32,
) -> (Vec<Ability>, Vec<Class>) {
    let doc = "What players can do, by the name of its button.";
    let named = player.named_tables("ability", Ability::MAX, doc, read_ability).into_iter();
    let mut abilities = Vec::from_iter(
        named.map(|(name, ability)| Ability { name: (*name.value).into(), ..ability }),
    );
    let everyones = u16::MAX.unbounded_shl(abilities.len() as u32);
    let doc = "More buttons, which mean nothing to Throng. Each press is a `button` event.";
    for name in player.list("buttons", At(Name), Ability::MAX, doc) {
        if abilities.len() == Ability::MAX
            || abilities.iter().any(|known| *known.name == *name.value)
        {
            player.reader.error(
                name.span,
                "a world has at most 16 abilities and buttons, each with its own name",
            );
        } else {
            abilities.push(Ability::plain((*name.value).into()));
        }
    }

    let doc = "Kinds of player, by name. One who names none is of the first.";
    let classes = player.named_tables("class", MAX_CLASSES, doc, |class| {
        let mut buttons = if class.has("abilities") { everyones } else { u16::MAX };
        for name in
            class.list("abilities", At(Text), Ability::MAX, "Those that it has; all by default.")
        {
            let found = with_bits(&abilities).find(|(known, _)| *known.name == *name.value);
            let unknown = || {
                Diagnostic::unknown(
                    "ability",
                    &name.value,
                    abilities.iter().map(|known| &*known.name),
                )
            };
            buttons |=
                class.reader.accept(name.span, found.ok_or_else(unknown)).map_or(0, |(_, bit)| bit);
        }
        check_moves(class, &abilities, buttons);
        Class {
            name: "".into(),
            health: class
                .maybe("health", Number(0.001..=1e9), "In place of `[player] health`.")
                .unwrap_or(health),
            speed: class.maybe("speed", SPEED, "In place of `[player] speed`.").unwrap_or(speed),
            buttons,
        }
    });
    if classes.is_empty() {
        check_moves(player, &abilities, u16::MAX);
    }
    let classes =
        classes.into_iter().map(|(name, class)| Class { name: (*name.value).into(), ..class });
    (abilities, classes.collect())
}

fn check_moves(params: &Params, abilities: &[Ability], buttons: u16) {
    let tests: [fn(&Act) -> bool; 2] =
        [|act| matches!(act, Act::Sprint(_)), |act| matches!(act, Act::Dash { .. })];
    for test in tests {
        let mut alike =
            with_bits(abilities).filter(|(ability, bit)| buttons & bit != 0 && test(&ability.act));
        if let (Some((first, _)), Some((second, _))) = (alike.next(), alike.next()) {
            let cause = format!(
                "one player cannot have both {} and {}",
                quoted(&first.name),
                quoted(&second.name)
            );
            params.reader.error(
                params.span,
                Diagnostic::new(cause).help("a class has one sprint and one dash at most"),
            );
        }
    }
}

fn read_ability(ability: &mut Params) -> Ability {
    let words = ACTS.map(|(word, _)| (word, word));
    let word =
        ability.maybe("do", OneOf(&words), "What it does. With none, it has only its effects.");
    refuse_idle_keys(ability, word);

    let factor = ability.or(
        "speed",
        Factor(1.0..=500.0),
        "150%",
        "sprint: of the usual speed, while the button is held.",
    );
    let distance = ability.or(
        "distance",
        Length(0.1..=64.0),
        4,
        "dash: how far, the way that it walks or else faces.",
    );
    let ticks = ability.or("duration", Duration, "0.2s", "dash: how long that takes.").0.max(1);
    let dash_speed = distance / (ticks as f32 * ability.reader.rate.tick_s);
    if word == Some("dash") && (ticks > 255 || dash_speed > 100.0) {
        ability.refuse("duration", "a dash takes at most 255 ticks, at up to 100 m/s");
    }
    let range = ability.or(
        "range",
        Length(0.0..=256.0),
        10,
        "cast: how far ahead its shape lies. shoot: how far it flies.",
    );
    let speed = ability.or("projectile_speed", Number(0.1..=1000.0), 20, "shoot: metres a second.");
    let impact = Impact {
        shape: ability.maybe("shape", Shapes, "What it strikes, or what a shot bursts in."),
        arc: ability.or(
            "arc",
            Length(0.0..=64.0),
            0,
            "shoot: it is lobbed this high, and comes down at its range.",
        ),
        pierce: ability.or(
            "pierce",
            Whole(0..=u8::MAX),
            0,
            "shoot: how many victims it passes through.",
        ),
        is_ranged: word != Some("melee"),
        ..Impact::default()
    };
    if matches!(word, Some("melee" | "cast")) && !ability.has("shape") {
        ability.lack(
            &["shape"],
            Diagnostic::new("`shape` is missing").help("write `shape = { cone = [3, 120] }`"),
        );
    }
    let impact = impact.read(ability);
    let damage = ability.or("damage", AMOUNT, 25, "The health that it takes.");
    Ability {
        name: "".into(),
        act: match word {
            Some("sprint") => Act::Sprint(factor),
            Some("dash") => Act::Dash { speed: dash_speed, ticks: ticks as u8 },
            Some("melee") => Act::Blow { ahead: 0.0, damage, impact },
            Some("cast") => Act::Blow { ahead: range, damage, impact },
            Some(_) => Act::Shot { range, speed, damage, impact },
            None => Act::Press,
        },
        windup: ability.or(
            "windup",
            Duration,
            0,
            "From the press to the strike. A stun breaks it off.",
        ),
        cooldown: ability.or(
            "cooldown",
            Duration,
            "1s",
            "The least time from one use to the next.",
        ),
        on_use: ability.effects("on_use", "Effects of the player as it uses it."),
    }
}

fn refuse_idle_keys(ability: &Params, word: Option<&str>) {
    let own = ACTS.iter().find(|(known, _)| Some(*known) == word).map_or(&[][..], |(_, keys)| keys);
    let is_attack = matches!(word, Some("melee" | "cast" | "shoot"));
    let mut idle =
        Vec::from_iter(ACTS.iter().flat_map(|(_, keys)| *keys).filter(|key| !own.contains(key)));
    idle.dedup();
    idle.extend(ATTACK.iter().filter(|_| !is_attack));
    idle.extend((word == Some("sprint")).then_some(&"cooldown"));
    for key in idle.into_iter().filter(|key| ability.has(key)) {
        ability.refuse(key, &format!("`{key}` means nothing to an ability with this `do`"));
    }
}
