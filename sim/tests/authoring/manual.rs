//! The parts of the manual that are made from the code. `THRONG_BLESS=1 cargo test` rewrites them.

use std::fs;

use serde_json::Value;
use throng_sim::{Registry, Scenario, World};

use crate::in_field;

/// Compares each stretch from `<!-- generated: NAME -->` to `<!-- end -->` with `make(NAME)`.
fn check_page(name: &str, make: impl Fn(&str) -> String) {
    let path = format!("../docs/{name}.md");
    let page = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut parts = page.split("<!-- generated: ");
    let mut fresh = parts.next().unwrap().to_owned();
    for part in parts {
        let (name, rest) =
            (part.split_once(" -->").unwrap().0, part.split_once("<!-- end -->").unwrap().1);
        fresh += &format!("<!-- generated: {name} -->\n{}<!-- end -->{rest}", make(name));
    }
    assert!(fresh.contains("<!-- end -->"));
    if std::env::var_os("THRONG_BLESS").is_some() {
        return fs::write(path, fresh).unwrap();
    }
    assert!(page == fresh, "{path} is out of date: run this test with THRONG_BLESS=1");
}

/// The keys of a table and of those inside it, apart from some that have a table of their own.
fn table(schema: &Value, apart: &[&str]) -> String {
    let mut text = "| Key | Default | Meaning |\n|---|---|---|\n".to_owned();
    add_rows(schema, "", apart, &mut text);
    text
}

fn add_rows(schema: &Value, prefix: &str, apart: &[&str], text: &mut String) {
    for (key, about) in schema["properties"].as_object().into_iter().flatten() {
        let Some(meaning) = about["description"].as_str() else { continue };
        let key = format!("{prefix}{key}");
        let default = about.get("default").map_or(String::new(), |default| format!("`{default}`"));
        let words = about.get("enum").or(about["items"].get("enum")).filter(|_| key != "do");
        let words = words.map_or(String::new(), |words| {
            format!(
                " One of `{}`.",
                words.to_string().replace(['[', ']', '"'], "").replace(',', "`, `")
            )
        });
        *text += &format!("| `{key}` | {default} | {meaning}{words} |\n");
        if !apart.contains(&&*key) {
            let inner = [
                (about, "."),
                (&about["anyOf"][1], "."),
                (&about["items"], "[]."),
                (&about["additionalProperties"], ".NAME."),
            ];
            inner
                .iter()
                .for_each(|(inner, joint)| add_rows(inner, &format!("{key}{joint}"), apart, text));
        }
    }
}

#[test]
fn the_tables_of_keys_are_those_of_the_schema() {
    let schema = World::schema(&Registry::default());
    let of_each = |key: &str| &schema["properties"][key]["additionalProperties"];
    check_page("world-keys", |name| match name {
        "world" => table(&schema, &["archetype", "machine"]),
        "state" => table(&schema["definitions"]["state"]["anyOf"][0], &["go"]),
        "effect" => {
            let effect = &schema["definitions"]["effect"];
            let mut text = table(effect, &[]);
            for case in effect["allOf"].as_array().unwrap() {
                let cmd = case["if"]["properties"]["cmd"]["const"].as_str().unwrap_or_default();
                add_rows(&case["then"], &format!("{cmd}."), &[], &mut text);
            }
            text
        }
        other => table(of_each(other), &[]),
    });
    let cases = schema["definitions"]["action"]["allOf"].as_array().unwrap();
    check_page("actions", |name| {
        table(
            &cases.iter().find(|case| case["if"]["properties"]["do"]["const"] == name).unwrap()["then"],
            &[],
        )
    });
    let page = fs::read_to_string("../docs/actions.md").unwrap();
    for action in cases.iter().filter_map(|case| case["if"]["properties"]["do"]["const"].as_str()) {
        assert!(page.contains(&format!("## {action}")), "`{action}` is not in the manual");
    }
    let schema = Scenario::schema(&Registry::default());
    check_page("scenarios", |_| table(&schema["properties"]["steps"]["items"]["else"], &[]));
}

#[test]
fn the_bestiarys_diagrams_are_those_of_its_machines() {
    let world = in_field("").unwrap();
    check_page("bestiary", |name| {
        format!("```mermaid\n{}\n```\n", world.diagram(name).unwrap().to_mermaid())
    });
}

#[test]
fn each_line_of_a_recipe_is_in_the_world_that_it_names() {
    let page = fs::read_to_string("../docs/recipes.md").unwrap();
    let sections = Vec::from_iter(page.split("\nFrom [`").skip(1));
    assert!(sections.len() >= 7);
    for section in sections {
        let name = section.split_once('`').unwrap().0;
        let world =
            fs::read_to_string(format!("../examples/encounters/{name}/world.toml")).unwrap();
        for block in section.split("```toml").skip(1) {
            for line in block.split_once("```").unwrap().0.lines() {
                assert!(world.lines().any(|own| own == line), "{name} has no line {line:?}");
            }
        }
    }
}
