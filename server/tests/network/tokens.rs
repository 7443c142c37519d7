//! Who gets in when the server has a key.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use throng_client::{Error, Options, Role};
use throng_server::{Claims, Key, TokenError};

use crate::rig::{Rig, end_of};

const HOUR: Duration = Duration::from_secs(3600);

fn key() -> Key {
    Key::new(b"0123456789abcdef0123456789abcdef\n").unwrap()
}

fn token(role: Role) -> String {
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
fn bad_tokens() -> [(String, TokenError); 5] {
    let (player, host) = (token(Role::Player), token(Role::Host));
    let (player, host): (Vec<_>, Vec<_>) = (player.split('.').collect(), host.split('.').collect());
    let unsigned = BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"none"}"#);
    [
        (key().sign(&Claims::new(Role::Host, Duration::ZERO)), TokenError::Expired),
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
    let routes = ["GET /healthz", "GET /api/info", "GET /api/enemies/1", "POST /api/commands"];
    let statuses = |token: &str| {
        routes.map(|route| rig.http(route, &[&format!("Authorization: Bearer {token}")], "[]").0)
    };
    assert_eq!(routes.map(|route| rig.http(route, &[], "[]").0), [200, 401, 401, 401]);
    for (token, _) in bad_tokens() {
        assert_eq!(statuses(&token), [200, 401, 401, 401]);
    }
    assert_eq!(statuses(&token(Role::Player)), [200, 200, 403, 403]);
    assert_eq!(statuses(&token(Role::Observer)), [200, 200, 200, 403]);
    assert_eq!(statuses(&token(Role::Host)), [200; 4]);
}

#[test]
fn a_token_from_another_library_holds_between_its_two_times() {
    // Made by PyJWT from {"role": "follower", "sub": "ada", "iat": 1000, "nbf": 1000, "exp": 2000}.
    let token = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJyb2xlIjoiZm9sbG93ZXIiLCJzdWIiOiJhZGEiLCJpYXQiOjEwMDAsIm5iZiI6MTAwMCwiZXhwIjoyMDAwfQ.HjcXlXOrXFAxlL7sMTGED8MwRsG2HeUFDYe6OMTi4Qg";
    let at = |seconds| {
        key()
            .verify(token, UNIX_EPOCH + Duration::from_secs(seconds))
            .map(|claims| (claims.role, claims.name))
    };
    assert_eq!(
        [999, 1999, 2000].map(at),
        [
            Err(TokenError::Early),
            Ok((Role::Follower, Some("ada".into()))),
            Err(TokenError::Expired)
        ]
    );
    assert!(Key::new(b"hunter2").is_err() && key().verify("..", SystemTime::now()).is_err());
}
