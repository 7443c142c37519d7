//! Tokens: JSON Web Tokens signed with HS256, which any backend's JWT library can make.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fmt, fs, io};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::hmac;
use ring::rand::{SystemRandom, generate};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use throng_protocol::Role;

const MIN_KEY_BYTES: usize = 32;
const MAX_KEY_FILE_BYTES: u64 = 4096;
const HEADER: &str = r#"{"alg":"HS256","typ":"JWT"}"#;

/// The secret that signs and checks tokens.
#[derive(Clone)]
pub struct Key(hmac::Key);

/// Why a key could not be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The file could not be read.
    #[error("cannot read the key {}: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// Which file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// The secret could be guessed, or is no key at all.
    #[error("a key has {MIN_KEY_BYTES} to 4095 bytes; make one with `throng token --new-key FILE`")]
    Length,
}

/// What a token says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claims {
    /// What its bearer may be. A host may take any role.
    pub role: Role,
    /// A player's name, or the target that a follower follows.
    #[serde(rename = "sub", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    exp: serde_json::Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    nbf: Option<f64>,
}

/// Why a token was refused. It never quotes the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// None was given.
    #[error("this server needs a token")]
    Missing,
    /// It is not a JWT with HS256, or another key signed it, or it was altered.
    #[error("the token was not signed with HS256 by this server's key")]
    Signature,
    /// It lacks a claim.
    #[error("the token needs the claims `role` and `exp`")]
    Claims,
    /// Its time has passed.
    #[error("the token has expired")]
    Expired,
    /// Its time has not come.
    #[error("the token is not valid yet")]
    Early,
}

fn unix_s(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// 256 random bits, as text.
pub(crate) fn random_secret() -> String {
    let bytes = generate::<[u8; 32]>(&SystemRandom::new()).expect("the system has random numbers");
    BASE64.encode(bytes.expose())
}

impl Claims {
    /// Claims that expire after `lifetime`.
    pub fn new(role: Role, lifetime: Duration) -> Claims {
        let exp = unix_s(SystemTime::now()).saturating_add(lifetime.as_secs()).into();
        Claims { role, name: None, exp, nbf: None }
    }

    /// The same, for one player or one followed target.
    pub fn named(self, name: impl Into<String>) -> Claims {
        Claims { name: Some(name.into()), ..self }
    }
}

impl Key {
    /// The key whose secret is these bytes, without the white space at either end.
    pub fn new(secret: &[u8]) -> Result<Key, KeyError> {
        let secret = secret.strip_prefix("\u{feff}".as_bytes()).unwrap_or(secret).trim_ascii();
        let long_enough = secret.len() >= MIN_KEY_BYTES;
        long_enough.then(|| Key(hmac::Key::new(hmac::HMAC_SHA256, secret))).ok_or(KeyError::Length)
    }

    /// The key whose secret is a file's content.
    pub fn read(path: &Path) -> Result<Key, KeyError> {
        use io::Read;
        let mut secret = Vec::new();
        let read = fs::File::open(path)
            .and_then(|file| file.take(MAX_KEY_FILE_BYTES).read_to_end(&mut secret));
        match read.map_err(|cause| KeyError::Read { path: path.into(), cause })? as u64 {
            MAX_KEY_FILE_BYTES => Err(KeyError::Length),
            _ => Key::new(&secret),
        }
    }

    /// A token that says `claims`.
    pub fn sign(&self, claims: &Claims) -> String {
        let claims = serde_json::to_vec(claims).expect("claims are plain data");
        let signed = format!("{}.{}", BASE64.encode(HEADER), BASE64.encode(claims));
        format!("{signed}.{}", BASE64.encode(hmac::sign(&self.0, signed.as_bytes())))
    }

    /// What `token` says, if this key signed it and it holds at `now`.
    pub fn verify(&self, token: &str, now: SystemTime) -> Result<Claims, TokenError> {
        fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
            serde_json::from_slice(&BASE64.decode(part).ok()?).ok()
        }
        // The signature is checked first, and always as HS256, so a stranger's JSON is never read.
        let (signed, signature) = token.trim().rsplit_once('.').ok_or(TokenError::Signature)?;
        let signature = BASE64.decode(signature).or(Err(TokenError::Signature))?;
        hmac::verify(&self.0, signed.as_bytes(), &signature).or(Err(TokenError::Signature))?;
        let (header, claims) = signed.split_once('.').ok_or(TokenError::Signature)?;
        if decode::<serde_json::Value>(header).is_none_or(|header| header["alg"] != "HS256") {
            return Err(TokenError::Signature);
        }

        let claims: Claims = decode(claims).ok_or(TokenError::Claims)?;
        let now = unix_s(now) as f64;
        if claims.exp.as_f64().is_none_or(|exp| now >= exp) {
            return Err(TokenError::Expired);
        }
        if claims.nbf.is_some_and(|nbf| now < nbf.floor()) {
            Err(TokenError::Early)
        } else {
            Ok(claims)
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
