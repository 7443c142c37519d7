use throng_sim::{Sim, World};

use crate::{files, in_field, run};

const WORLD: &str = "map.file = 'hall.map'
target = [{ at = [5, 1] }]
spawn = [{ archetype = 'x', at = [1, 1] }]
[archetype.x]
extends = 'guard'
sight.range = 12
slots.attack = { do = 'melee', windup = '500ms' }
";
const MAP: &str = "type octile\nheight 2\nwidth 7\nmap\n......@\n.......\n";

#[test]
fn files_as_people_save_them_give_the_same_world() {
    let hash = |save: &dyn Fn(&str) -> String| {
        let texts = files([("w.toml", &save(WORLD)), ("hall.map", &save(MAP))]);
        let mut sim = Sim::new(&World::load("w.toml".as_ref(), &texts).unwrap());
        run(&mut sim, 30);
        sim.hash()
    };
    let clean = hash(&str::to_owned);
    assert_eq!(hash(&|text| format!("\u{feff}{text}\n\n \n")), clean);
    for (from, to) in
        [("\n", "\r\n"), ("\n", "\r"), ("12", "12.0"), ("'500ms'", "'0.5 s'"), ("'500ms'", "0.5")]
    {
        assert_eq!(hash(&|text| text.replace(from, to)), clean, "{to:?}");
    }
    assert_ne!(hash(&|text| text.replace("500ms", "900ms")), clean);
}

#[test]
fn names_may_be_in_any_script_and_stay_text_in_diagrams() {
    let world = in_field(
        r#"spawn = [{ archetype = "衛兵", name = "ворота", at = [1, 1] }]
        fact."रात" = { default = true }
        archetype."衛兵".machine = "حارس"
        [machine."حارس"]
        initial = "待つ"
        state."待つ".go = [{ if = "रात", to = '<b>"a"\' }]
        state.'<b>"a"\' = {}"#,
    );
    let world = world.unwrap();
    let mut sim = Sim::new(&world);
    sim.step();
    assert_eq!(&*sim.state_of(&"ворота".into()).unwrap().state, r#"<b>"a"\"#);
    let diagram = world.diagram("衛兵").unwrap();
    assert!(diagram.to_mermaid().contains(r##"state "#60;b#62;#34;a#34;#92;" as s1"##));
    assert!(diagram.to_dot().contains(r#"s1 [label="<b>\"a\"\\"]"#));
    assert!(diagram.to_dot().contains(r#"s0 -> s1 [label="रात"]"#));
}

#[test]
fn names_that_look_the_same_are_the_same() {
    let (whole, parted) = ("cl\u{e9}rigo", "cle\u{301}rigo");
    let text = format!(
        "archetype.'{whole}'.extends = 'guard'
        spawn = [{{ archetype = '{parted}', name = '{parted}', at = [2, 2] }}]"
    );
    let mut sim = throng_sim::Sim::new(&crate::in_field(&text).unwrap());
    for name in [whole, parted] {
        crate::send(&mut sim, serde_json::json!({ "cmd": "damage", "who": name, "amount": 10 }));
    }
    assert_eq!(sim.state_of(&whole.into()).unwrap().health, 80.0);
}
