//! Who gets in when the server has a key.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::hmac;
use serde_json::{Value, json};
use throng_client::{Error, Options, Role, ServerInfo};
use throng_server::{Claims, Key, TokenError};

use crate::rig::{Rig, end_of, http};

const HOUR: Duration = Duration::from_secs(3600);
const SECRET: &str = "0123456789abcdef0123456789abcdef";

pub fn key() -> Key {
    Key::new(format!("{SECRET}\n").as_bytes()).unwrap()
}

/// A host's token with these fields in its header and its claims, signed as RFC 7515 has it.
fn signed(header: Value, claims: Value) -> String {
    let part = |mut usual: Value, more: Value| {
        usual.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        BASE64_URL_SAFE_NO_PAD.encode(usual.to_string())
    };
    let header = part(json!({ "alg": "HS256" }), header);
    let text =
        format!("{header}.{}", part(json!({ "role": "host", "exp": now_s() + 3600 }), claims));
    let signature =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes()), text.as_bytes());
    format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}

fn now_s() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

pub fn token(role: Role) -> String {
    key().sign(&Claims::new(role, HOUR))
}

fn locked() -> Rig {
    Rig::with(r#"spawn = [{ archetype = "guard", count = 1 }]"#, |options| {
        options.key = Some(key())
    })
}

/// Straight to QUIC, so that the check of `/api/info` is not what refuses it.
async fn refusal(rig: &Rig, options: Options) -> String {
    let url = format!("quic://{}", rig.server.quic_address());
    match throng_client::Client::connect(&url, options.cert_sha256(rig.server.cert_sha256())).await
    {
        Err(Error::Refused(cause)) => cause,
        other => panic!("{:?}", other.map(|_| "it got in")),
    }
}

/// Each bad token, with why it is refused.
fn bad_tokens() -> [(String, TokenError); 13] {
    let (player, host) = (token(Role::Player), token(Role::Host));
    let (player, host): (Vec<_>, Vec<_>) = (player.split('.').collect(), host.split('.').collect());
    let unsigned = BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"none"}"#);
    [
        (signed(json!({}), json!({ "exp": now_s() - 30 })), TokenError::Expired),
        (signed(json!({}), json!({ "exp": now_s() * 1000 })), TokenError::Milliseconds),
        (signed(json!({}), json!({ "exp": null })), TokenError::Claims),
        (signed(json!({}), json!({ "nbf": "tomorrow" })), TokenError::Claims),
        (signed(json!({}), json!({ "aud": "billing" })), TokenError::Audience),
        (signed(json!({}), json!({ "aud": 7 })), TokenError::Audience),
        (signed(json!({ "crit": ["zone"], "zone": 1 }), json!({})), TokenError::Critical),
        (signed(json!({ "crit": [] }), json!({})), TokenError::Critical),
        (signed(json!({ "alg": "HS512" }), json!({})), TokenError::Signature),
        ([player[0], host[1], player[2]].join("."), TokenError::Signature),
        ([&unsigned, host[1], ""].join("."), TokenError::Signature),
        (
            Key::new(&[b'x'; 32]).unwrap().sign(&Claims::new(Role::Host, HOUR)),
            TokenError::Signature,
        ),
        ("nonsense".into(), TokenError::Signature),
    ]
}

#[tokio::test]
async fn a_missing_expired_altered_or_wrong_role_token_is_refused() {
    let rig = locked();
    assert_eq!(refusal(&rig, Options::new(Role::Player)).await, "this server needs a token");
    for (token, cause) in bad_tokens() {
        assert_eq!(refusal(&rig, Options::new(Role::Host).token(token)).await, cause.to_string());
    }
    for role in [Role::Host, Role::Observer, Role::Follower] {
        let cause = refusal(&rig, Options::new(role).token(token(Role::Player))).await;
        assert_eq!(cause, format!("the token is for the role player, and this needs {role}"));
    }
    for (role, held) in [(Role::Player, Role::Player), (Role::Observer, Role::Host)] {
        assert!(rig.try_connect(Options::new(role).token(token(held))).await.is_ok());
    }
}

#[tokio::test]
async fn a_follower_follows_only_whom_its_token_names() {
    let rig = locked();
    let for_ada = Options::new(Role::Follower)
        .token(key().sign(&Claims::new(Role::Follower, HOUR).named("ada")));
    let nameless = Options::new(Role::Follower).token(token(Role::Follower));
    for options in [for_ada.clone().name("bo"), nameless.name("bo")] {
        assert_eq!(refusal(&rig, options).await, "the name is not the token's `sub`");
    }
    assert!(rig.try_connect(for_ada).await.is_ok());
}

#[tokio::test]
async fn a_named_players_second_connection_takes_over_from_its_first() {
    let rig = locked();
    let ada =
        Options::new(Role::Player).token(key().sign(&Claims::new(Role::Player, HOUR).named("ada")));
    let (first, second) =
        (rig.try_connect(ada.clone()).await.unwrap(), rig.try_connect(ada).await.unwrap());
    assert_eq!(first.player(), second.player());
    assert!(end_of(&first).await.ends_with("another connection took the player"));
    rig.step_until(&second, || second.view().player().map(|_| ())).await;
}

#[test]
fn http_takes_the_same_tokens() {
    let rig = locked();
    let routes = [
        "GET /healthz",
        "GET /api/info",
        "GET /metrics",
        "GET /api/enemies/1",
        "POST /api/commands",
    ];
    let statuses = |token: &str| {
        routes.map(|route| rig.http(route, &[&format!("Authorization: Bearer {token}")], "[]").0)
    };
    assert_eq!(routes.map(|route| rig.http(route, &[], "[]").0), [200, 401, 401, 401, 401]);
    for (token, _) in bad_tokens() {
        assert_eq!(statuses(&token), [200, 401, 401, 401, 401]);
    }
    assert_eq!(statuses(&token(Role::Player)), [200, 200, 403, 403, 403]);
    assert_eq!(statuses(&token(Role::Observer)), [200, 200, 200, 200, 403]);
    assert_eq!(statuses(&token(Role::Host)), [200; 5]);
    let wordy =
        signed(json!({ "kid": "a", "zone": 1 }), json!({ "iss": "login", "exp": 4e9 + 0.5 }));
    assert_eq!(statuses(&wordy), [200; 5]);
}

#[test]
fn a_server_with_audiences_takes_only_tokens_that_name_one() {
    let rig = Rig::with("", |options| {
        (options.key, options.audiences) = (Some(key()), vec!["eu-1".into(), "staff".into()]);
    });
    let status = |audiences: &[&str]| {
        let claims =
            audiences.iter().copied().fold(Claims::new(Role::Host, HOUR), Claims::for_audience);
        rig.http("GET /api/info", &[&format!("Authorization: Bearer {}", key().sign(&claims))], "")
            .0
    };
    let audiences: [&[&str]; 5] = [&["eu-1"], &["a", "b", "staff"], &[], &["eu-2"], &["EU-1", "b"]];
    assert_eq!(audiences.map(status), [200, 200, 401, 401, 401]);
}

#[test]
fn the_address_for_metrics_needs_no_token_and_serves_nothing_else() {
    let rig =
        Rig::with("", |options| (options.key, options.metrics) = (Some(key()), Some(options.http)));
    let status = |route| http(rig.server.metrics_address().unwrap(), route, &[], "[]").0;
    let routes = ["GET /metrics", "GET /readyz", "GET /", "GET /api/info", "POST /api/commands"];
    assert_eq!(routes.map(status), [200, 200, 404, 404, 404]);
}

#[tokio::test]
async fn a_server_tells_of_itself_over_quic_too() {
    let rig = locked();
    let url = format!("quic://{}", rig.server.quic_address());
    let options =
        |role| Options::new(Role::Player).token(token(role)).cert_sha256(rig.server.cert_sha256());
    assert_eq!(ServerInfo::fetch(&url, &options(Role::Observer)).await.unwrap().enemies, 1);
    assert!(matches!(
        ServerInfo::fetch(&url, &options(Role::Player)).await,
        Err(Error::Refused(_))
    ));
}

#[test]
fn a_token_from_another_library_holds_between_its_two_times_with_some_leeway() {
    // Made by PyJWT from {"role": "follower", "sub": "ada", "iat": 1000, "nbf": 1000, "exp": 2000}.
    let token = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJyb2xlIjoiZm9sbG93ZXIiLCJzdWIiOiJhZGEiLCJpYXQiOjEwMDAsIm5iZiI6MTAwMCwiZXhwIjoyMDAwfQ.HjcXlXOrXFAxlL7sMTGED8MwRsG2HeUFDYe6OMTi4Qg";
    let at = |seconds| {
        key()
            .verify(token, UNIX_EPOCH + Duration::from_secs(seconds))
            .map(|claims| (claims.role, claims.name))
    };
    assert_eq!(
        [969, 970, 2029, 2030].map(at),
        [
            Err(TokenError::Early),
            Ok((Role::Follower, Some("ada".into()))),
            Ok((Role::Follower, Some("ada".into()))),
            Err(TokenError::Expired)
        ]
    );
    assert!(Key::new(b"hunter2").is_err() && key().verify("..", SystemTime::now()).is_err());
}
