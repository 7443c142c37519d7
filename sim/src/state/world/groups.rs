//! Answers the queries that groups stand for.

use std::ops::ControlFlow;

use glam::{Vec2, Vec3};
use throng_protocol::internal::direction_of;
use throng_protocol::{DoorState, EntityId};

use super::view::WorldView;
use crate::base::random::Dice;
use crate::rules::archetype::ArchetypeId;
use crate::rules::encounter::{Order, Query, Source, Spot, Subject};
use crate::rules::faction::Faction;
use crate::rules::key::{Group, Key};
use crate::rules::machine::{Fact, Trait};
use crate::space::map::Medium;
use crate::state::avatar::Avatar;
use crate::state::enemy::{Body, Character, Life, Memory, Pack, ThreatTable};
use crate::state::hazard::Prop;

/// A query by one that has a body looks at no more than this many, which keeps a crowd linear.
const MAX_LOOKED_AT: usize = 1024;

/// A creature, a corpse or a prop in a group.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// Who it is.
    pub id: EntityId,
    /// Where it is.
    pub at: Vec3,
    /// From 0 to 100.
    pub health_percent: f32,
    pub(crate) aim_z: f32,
    pub(crate) radius: f32,
    pub(crate) facing: Vec2,
    pub(crate) nature: Nature,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Nature {
    Enemy(ArchetypeId),
    Avatar,
    Prop(Option<DoorState>),
}

impl Member {
    pub(crate) fn aim(&self) -> Vec3 {
        self.at.with_z(self.aim_z)
    }
}

/// The one from whom a group or a subject is seen.
#[derive(Clone, Copy)]
pub(crate) struct Asker<'a> {
    pub id: EntityId,
    pub at: Vec3,
    pub eye: Vec3,
    pub faction: Faction,
    /// How far its groups reach, unless they say.
    pub radius: f32,
    pub home: Vec3,
    pub pack: Option<Pack>,
    pub threats: Option<&'a ThreatTable>,
    /// With where it takes that to be.
    pub target: Option<(EntityId, Vec3)>,
    pub attacker: Option<EntityId>,
    pub victim: Option<EntityId>,
    pub summoner: Option<EntityId>,
    pub point: Vec3,
    /// Tells its random choices in one tick apart.
    pub salt: u64,
}

impl Asker<'_> {
    /// One that is no enemy, or is gone.
    pub fn bare(id: EntityId, faction: Faction, at: Vec3, radius: f32) -> Asker<'static> {
        Asker {
            id,
            at,
            eye: at + Vec3::Z * 1.6,
            faction,
            radius,
            home: at,
            pack: None,
            threats: None,
            target: None,
            attacker: None,
            victim: None,
            summoner: None,
            point: at,
            salt: 0,
        }
    }
}

impl WorldView<'_> {
    pub fn asker<'e>(&self, body: &Body, memory: &Memory, character: &'e Character) -> Asker<'e> {
        let (stats, extras) = (self.stats_of(body), character.extras.as_deref());
        Asker {
            eye: stats.eye(&self.world.map, body),
            home: character.home,
            pack: Some(character.origin.pack()),
            threats: extras.map(|extras| &extras.threat_table),
            target: memory.target.map(|target| (target, memory.last_known)),
            attacker: extras.and_then(|extras| extras.attacker),
            summoner: character.origin.summoner,
            ..Asker::bare(body.id, body.faction, body.position(), stats.group_radius())
        }
    }

    pub fn dice_of(&self, asker: &Asker) -> Dice {
        Dice::new(
            self.world.seed ^ self.world.tick.0.rotate_left(24) ^ asker.salt.rotate_left(48),
            asker.id.get(),
        )
    }

    /// Whatever has this id, living or not.
    pub fn member(&self, id: EntityId) -> Option<Member> {
        let enemy = self.row_index.row(id).map(|row| self.enemy_member(&self.bodies[row]));
        let avatar = || self.world.avatars.get(id).map(|avatar| self.avatar_member(avatar));
        enemy.or_else(avatar).or_else(|| self.world.props.get(id).map(|prop| prop_member(id, prop)))
    }

    #[inline]
    pub fn enemy_member(&self, body: &Body) -> Member {
        let stats = self.stats_of(body);
        Member {
            id: body.id,
            at: body.position(),
            health_percent: body.health * 100.0 / stats.max_health,
            aim_z: body.z + stats.aim_height,
            radius: stats.radius,
            facing: body.facing,
            nature: Nature::Enemy(body.archetype),
        }
    }

    pub fn avatar_member(&self, avatar: &Avatar) -> Member {
        let creature = avatar.as_creature(&self.world.map, self.world.player.gait.radius);
        Member {
            id: avatar.id,
            at: creature.footing(),
            health_percent: avatar
                .health
                .map_or(100.0, |health| health.now * 100.0 / health.max.max(1e-6)),
            aim_z: creature.aim_z,
            radius: creature.radius,
            facing: direction_of(avatar.facing_deg),
            nature: Nature::Avatar,
        }
    }

    /// `from` is where the one who asks is.
    pub fn trait_of(&self, member: &Member, which: Trait, from: Vec3) -> f32 {
        let stacks = |status| self.world.encounter.statuses.stacks(member.id, status);
        match which {
            Trait::Health => member.health_percent,
            Trait::FacingDeg => {
                let toward = (from - member.at).truncate().normalize_or(member.facing);
                libm::acosf(toward.dot(member.facing).clamp(-1.0, 1.0)).to_degrees()
            }
            Trait::Has(status) => (stacks(status) > 0).into(),
            Trait::Stacks(status) => stacks(status).into(),
            Trait::Is(tag) => self.is(member.id, member.nature, tag).into(),
        }
    }

    #[inline]
    pub fn is(&self, id: EntityId, nature: Nature, tag: Key) -> bool {
        match nature {
            Nature::Enemy(archetype) => {
                self.stats[archetype.index()].traits.tags.contains(&tag)
                    || self.world.register.has_tag(id, tag)
            }
            Nature::Avatar => tag == const { Key::of("player") },
            Nature::Prop(door) => door.is_some_and(|door| tag == Key::of(door.name())),
        }
    }

    /// Those whom a subject stands for. A target is where the asker takes it to be.
    pub fn subjects(&self, subject: &Subject, asker: &Asker) -> Vec<Member> {
        let one = |id: Option<EntityId>| self.member(id?);
        let member = match subject {
            Subject::Group(group) => return self.members(*group, asker),
            Subject::Itself => one(Some(asker.id)),
            Subject::Target => asker.target.and_then(|(id, at)| {
                let member = self.member(id)?;
                Some(Member { at, aim_z: at.z + member.aim_z - member.at.z, ..member })
            }),
            Subject::Attacker => one(asker.attacker),
            Subject::Victim => one(asker.victim),
            Subject::Summoner => one(asker.summoner),
            Subject::Leader => one(asker.pack.and_then(|pack| self.living_in(pack).next())),
            Subject::Named(name) => one(self.world.directory.id(name)),
        };
        member.into_iter().collect()
    }

    /// The places that a spot stands for, each with whoever is there. It knows of no `[place]`.
    pub fn spots(&self, spot: &Spot, asker: &Asker) -> Vec<(Vec3, Option<Member>)> {
        let at = match spot {
            Spot::Of(Subject::Itself) => asker.at,
            Spot::Of(subject) => {
                return self
                    .subjects(subject, asker)
                    .into_iter()
                    .map(|one| (one.at, Some(one)))
                    .collect();
            }
            Spot::Point => asker.point,
            Spot::Home => asker.home,
            Spot::At(at) => self.world.map.resolve(*at, Medium::Land),
            Spot::Best(_) => return Vec::new(),
        };
        vec![(at, None)]
    }

    /// In id order, so the first is its leader.
    pub fn living_in(&self, pack: Pack) -> impl Iterator<Item = EntityId> {
        let lives =
            |id: &EntityId| self.row_index.row(*id).is_some_and(|row| self.bodies[row].is_alive());
        self.world.roster.pack(pack).take(4 * MAX_LOOKED_AT).filter(lives)
    }

    /// In the group's order.
    pub fn members(&self, group: Group, asker: &Asker) -> Vec<Member> {
        let Some(query) = self.world.catalog.groups.get(&group.0) else { return Vec::new() };
        let (mut ranked, salt) = (Vec::new(), self.dice_of(asker).bits());
        self.search(query, asker, |member| {
            let distance = member.at.distance_squared(asker.at);
            let rank = match query.order {
                Order::Nearest => distance,
                Order::Farthest => -distance,
                Order::Weakest => member.health_percent,
                Order::Strongest => -member.health_percent,
                Order::Threat => -asker.threats.map_or(0.0, |table| table.grudge(member.id)),
                Order::Random => Dice::new(salt, member.id.get()).share(),
            };
            ranked.push((rank, member));
        });
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.id.cmp(&b.1.id)));
        ranked.into_iter().take(query.most).map(|(_, member)| member).collect()
    }

    /// The value of a fact that is about a group.
    pub fn group_fact(&self, fact: Fact, asker: &Asker) -> f32 {
        let (Fact::Count(group) | Fact::Nearest(group) | Fact::MeanHealth(group)) = fact else {
            return 0.0;
        };
        let (mut count, mut nearest, mut health) = (0, f32::INFINITY, 0.0);
        let mut tally = |member: Member| {
            (count, health) = (count + 1, health + member.health_percent);
            nearest = member.at.distance_squared(asker.at).min(nearest);
        };
        match self.world.catalog.groups.get(&group.0) {
            Some(query) if query.most == usize::MAX => self.search(query, asker, tally),
            _ => self.members(group, asker).into_iter().for_each(&mut tally),
        }
        match fact {
            Fact::Count(_) => count as f32,
            Fact::Nearest(_) => nearest.sqrt(),
            _ if count == 0 => 100.0,
            _ => health / count as f32,
        }
    }

    /// Visits each that a query admits, in an order that depends on the state alone.
    fn search(&self, query: &Query, asker: &Asker, mut visit: impl FnMut(Member)) {
        let WorldView { world, factions, .. } = *self;
        let is_unlimited = matches!(query.source, Source::Players | Source::Pack | Source::Summons);
        let radius =
            query.within.unwrap_or(if is_unlimited { f32::INFINITY } else { asker.radius });
        let is_of_side = |faction| match query.source {
            Source::Foes => factions.foes(asker.faction).contains(faction),
            Source::Allies => factions.allies(asker.faction).contains(faction),
            _ => true,
        };
        let is_tagged = |id, nature| query.tags.iter().any(|&tag| self.is(id, nature, tag));
        let mut offer = |member: Member| {
            let is_in = member.id != asker.id
                && member.at.distance_squared(asker.at) <= radius * radius
                && (query.tags.is_empty() || is_tagged(member.id, member.nature))
                && query
                    .guard
                    .as_ref()
                    .is_none_or(|guard| guard.holds(|fact| self.member_fact(&member, fact, asker)));
            if is_in {
                visit(member);
            }
        };

        if let Source::Doors | Source::Props = query.source {
            let props = world.props.barriers_near(&world.map, asker.at, radius).into_iter();
            let wanted =
                props.filter(|(_, prop)| prop.door.is_some() == (query.source == Source::Doors));
            return wanted.for_each(|(id, prop)| offer(prop_member(id, &prop)));
        }
        if let Source::Foes | Source::Allies | Source::Everyone | Source::Players = query.source {
            let avatars = self.avatars_within(asker.at.truncate(), radius).into_iter();
            let wanted = avatars.filter(|avatar| avatar.is_alive() && is_of_side(avatar.faction));
            wanted.for_each(|avatar| offer(self.avatar_member(avatar)));
        }

        // What has no body is a member only by name.
        let mut offer_row = |row: usize| {
            let is_wanted = |body: &&Body| {
                body.is_alive() != (query.source == Source::Corpses)
                    && body.life != Life::Gone
                    && is_of_side(body.faction)
                    && (self.stats_of(body).has_body()
                        || is_tagged(body.id, Nature::Enemy(body.archetype)))
            };
            self.bodies
                .get(row)
                .filter(is_wanted)
                .into_iter()
                .for_each(|body| offer(self.enemy_member(body)));
        };
        let most = if asker.radius.is_finite() { MAX_LOOKED_AT } else { usize::MAX };
        let (roster, row_of) = (&world.roster, |id| self.row_index.row(id));
        match (query.source, asker.pack) {
            (Source::Players, _) | (Source::Pack, None) => {}
            (Source::Summons, _) => {
                roster.summons(asker.id).take(most).filter_map(row_of).for_each(offer_row)
            }
            (Source::Corpses, _) => roster
                .corpses(self.bodies, world.tiling, asker.at.truncate(), radius)
                .take(most)
                .for_each(offer_row),
            (Source::Pack, Some(pack)) if radius.is_infinite() => {
                roster.pack(pack).take(most).filter_map(row_of).for_each(offer_row)
            }
            _ if radius.is_infinite() => (0..self.bodies.len()).for_each(offer_row),
            (Source::Foes, _)
                if !world.faction_grid.feuding
                    && self
                        .row_index
                        .row(asker.id)
                        .is_some_and(|row| self.stats_of(&self.bodies[row]).has_body()) => {}
            (source, pack) => {
                let mut left = most;
                // The grid is from the start of the tick.
                world.grid.search(asker.at.truncate(), radius + world.longest_stride, |spot| {
                    let is_of_pack = || {
                        pack.is_some_and(|pack| {
                            roster.is_in(pack, self.bodies[spot.row as usize].id)
                        })
                    };
                    if is_of_side(spot.faction)
                        && (query.tags.is_empty()
                            || is_tagged(
                                self.bodies[spot.row as usize].id,
                                Nature::Enemy(spot.archetype),
                            ))
                        && (source != Source::Pack || is_of_pack())
                    {
                        offer_row(spot.row as usize);
                        left -= 1;
                    }
                    if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
            }
        }
    }

    /// In id order: those within `radius`, and some more.
    pub fn avatars_within(&self, centre: Vec2, radius: f32) -> Vec<&Avatar> {
        let (avatars, index) = (&self.world.avatars, &self.world.avatar_index);
        if radius.is_infinite() {
            return avatars.iter().collect();
        }
        let mut ids = Vec::from_iter(index.within(centre, radius).map(|creature| creature.id));
        ids.sort_unstable();
        ids.into_iter().filter_map(|id| avatars.get(id)).collect()
    }

    /// A fact of a group's `where`.
    pub fn member_fact(&self, member: &Member, fact: Fact, asker: &Asker) -> f32 {
        match fact {
            Fact::Own(which) => self.trait_of(member, which, asker.at),
            Fact::Health => member.health_percent,
            Fact::Distance => member.at.distance(asker.at),
            Fact::Sees => {
                let map = &self.world.map;
                let is_itself = |column| {
                    let prop =
                        self.world.props.barrier_in(map, map.floor_at(member.at).cell(column));
                    prop.is_some_and(|(id, _)| id == member.id)
                };
                map.ray(asker.eye, member.aim()).is_none_or(is_itself).into()
            }
            _ => 0.0,
        }
    }
}

fn prop_member(id: EntityId, prop: &Prop) -> Member {
    Member {
        id,
        at: prop.position(),
        health_percent: prop.health.map_or(100.0, |(now, max)| now * 100.0 / max),
        aim_z: prop.z + f32::from(prop.height_dm) / 20.0,
        radius: prop.sides().max_element() / 2.0,
        facing: Vec2::X,
        nature: Nature::Prop(prop.door),
    }
}
