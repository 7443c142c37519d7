//! The table of calls that every client makes, and the description of the HTTP API.

use serde_json::{Value, json};
use throng_client::command::PutTarget;
use throng_client::{Client, Command, Error, Options, Query, Role, Subscription};

use crate::program::Serving;
use crate::rig::Rig;

async fn call(host: &Client, name: &str, argument: &str) -> Result<Value, Error> {
    let value = || argument.parse::<Value>().unwrap();
    let command = || [Command::try_from(value()).unwrap()];
    let subscription = || serde_json::from_value::<Subscription>(value()).unwrap();
    Ok(match name {
        "commands" => json!(host.commands(command()).await?),
        "commands_once" => json!(host.commands_once("key", command()).await?),
        "put_targets" => json!(host.put_targets(&[PutTarget::new(argument, [2.0, 4.0])]).await?),
        "query" => json!(host.query([Query::try_from(value()).unwrap()]).await?),
        "subscribe" => json!(host.subscribe(subscription()).await?),
        "events_after" => json!(host.events_after(None, subscription()).await?),
        "watch" => json!(host.watch([4.0, 4.0].into(), 30.0).await?),
        _ => panic!("no call is named {name}"),
    })
}

#[tokio::test]
async fn the_rust_client_makes_every_call() {
    let folder = tempfile::tempdir().unwrap();
    let server = Serving::start(&[
        "../client/examples/coop.toml",
        "--data-dir",
        folder.path().to_str().unwrap(),
    ]);
    let host = Client::connect(&server.url, Options::new(Role::Host)).await.unwrap();
    assert!(host.button("dash").is_some() && host.button("fly").is_none());
    for line in include_str!("../../../client/calls.tsv").lines() {
        let [name, argument, expected] = Vec::from_iter(line.split('\t'))[..] else {
            panic!("{line}")
        };
        let answer = call(&host, name, argument).await;
        assert_eq!(answer.is_err(), expected == "is off the map", "{line}: {answer:?}");
        let answer = answer.map_or_else(|cause| cause.to_string(), |value| value.to_string());
        assert!(answer.contains(expected), "{line}: {answer}");
    }
}

#[test]
fn the_description_has_every_command_and_query_and_only_routes_that_are_served() {
    let rig = Rig::new("spawn = [{ archetype = 'guard', name = 'gate', at = [20, 4] }]");
    let (_, description) = rig.http("GET /api/openapi.json", &[], "");
    for (path, methods) in description["paths"].as_object().unwrap() {
        let method = methods.as_object().unwrap().keys().next().unwrap().to_uppercase();
        let (status, body) =
            rig.http(&format!("{method} {}", path.replace("{who}", "gate")), &[], "");
        let is_for_replays = ["/api/seek", "/api/speed"].contains(&path.as_str());
        assert!(is_for_replays || ![404, 405].contains(&status), "{path}: {body}");
    }
    let text = description.to_string();
    for word in ["put_target", "set_cells", "patch", "nearest_walkable", "ticks_ago"] {
        assert!(text.contains(&format!("\"{word}\"")), "{word}");
    }

    let batch = r#"[{"query": "entity", "who": "gate"}, {"query": "ground", "at": [1, 1]}]"#;
    let (status, answers) = rig.http("POST /api/query", &[], batch);
    assert_eq!((status, &answers[0]["entity"]["archetype"]), (200, &json!("guard")));
}
