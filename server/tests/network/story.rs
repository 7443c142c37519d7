//! A guard's whole story, as a player's client is told it.

use serde_json::json;
use throng_client::{Client, Event, EventKind, Input, Notice, Role, Subscription, Vec2};

use crate::rig::{Rig, eventually, latest, notices};

const WORLD: &str = r#"
net.view_radius = 120
player.health = 1000

[[spawn]]
archetype = "guard"
name = "gate"
at = [30.5, 4.5]
facing_deg = 180
route = [[20.5, 4.5], [30.5, 4.5]]
"#;

struct Audience {
    rig: Rig,
    player: Client,
    transitions: Vec<Event>,
    blows: usize,
}

impl Audience {
    /// Sends `input` each tick, until the guard enters `state`.
    async fn until(&mut self, state: &str, input: Input) {
        let heard = || {
            self.player.send_input(input);
            for notice in notices(&self.player) {
                let Notice::Event(event) = notice else { continue };
                match &event.kind {
                    EventKind::Hit { .. } => self.blows += 1,
                    EventKind::Transition { to, .. } => {
                        self.transitions.push(event.clone());
                        if *to == state {
                            return Some(());
                        }
                    }
                    _ => {}
                }
            }
            None
        };
        self.rig.step_until(&self.player, heard).await;
    }
}

#[tokio::test]
async fn a_client_is_told_the_guards_whole_story_in_order() {
    let rig = Rig::new(WORLD);
    let (player, host) = (rig.connect(Role::Player).await, rig.connect(Role::Host).await);
    host.subscribe(Subscription::default().kinds(["transition"])).await.unwrap();
    let mut story = Audience { rig, player, transitions: Vec::new(), blows: 0 };
    let (stand, approach) = (Input::default(), Input::walking(Vec2::X));

    story.until("calm/patrol", stand).await;
    story.until("alert/chase", approach).await;
    story.until("alert/attack", stand).await;
    for _ in 0..15 {
        story.rig.step(&story.player).await;
    }
    // The player is thrown back, and a wall drops between them.
    let hero = latest(&story.player, story.player.player().unwrap()).unwrap();
    let x = hero.at.x.floor() - 1.0;
    story.rig.apply(json!({ "cmd": "push", "who": hero.id, "by": [-3, 0] })).await;
    story
        .rig
        .apply(json!({ "cmd": "set_cells", "area": [x, 0, x + 1.0, 9], "terrain": "wall" }))
        .await;
    story.until("search", stand).await;
    story.until("calm/idle", stand).await;
    story.rig.apply(json!({ "cmd": "damage", "who": "gate", "amount": 85 })).await;
    story.until("flee", stand).await;
    story.until("calm/idle", stand).await;
    story.until("calm/patrol", stand).await;

    let entered = |event: &Event| match &event.kind {
        EventKind::Transition { to, .. } => to.to_string(),
        _ => unreachable!(),
    };
    assert_eq!(
        story.transitions.iter().map(entered).collect::<Vec<_>>(),
        [
            "calm/idle",
            "calm/patrol",
            "alert/chase",
            "alert/attack",
            "search",
            "calm/idle",
            "flee",
            "calm/idle",
            "calm/patrol"
        ]
    );
    assert_eq!(story.blows, 1);
    for event in story.transitions {
        let Ok(Notice::Subscribed(mut heard)) = eventually(host.next_notice()).await else {
            panic!("the host missed {event:?}");
        };
        assert_eq!(heard.cursor.take().map(|cursor| cursor.tick), Some(event.tick));
        // Only the host is told the enemy's name and the rule.
        assert_eq!(heard.name.take().as_deref(), Some("gate"));
        let EventKind::Transition { why, .. } = &mut heard.kind else { panic!("{heard:?}") };
        let EventKind::Transition { why: untold, .. } = &event.kind else { panic!("{event:?}") };
        assert!(!std::mem::replace(why, untold.clone()).is_empty() && untold.is_empty());
        assert_eq!(heard, event);
    }
}
