//! The JavaScript client, which is built into the program.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;

use super::Failure;

macro_rules! modules {
    ($($file:literal),*) => {
        &[$(($file, include_str!(concat!("../../js/src/", $file)))),*]
    };
}

const MODULES: &[(&str, &str)] = modules![
    "bits.js",
    "bytes.js",
    "clock.js",
    "delta.js",
    "link.js",
    "messages.js",
    "movement.js",
    "replica.js",
    "terrain.js",
    "throng.js",
    "track.js",
    "types.js"
];

pub(super) async fn client(Path(file): Path<String>) -> Result<impl IntoResponse, Failure> {
    let missing = || Failure(StatusCode::NOT_FOUND, "no such module; try /client/throng.js".into());
    let (_, source) = MODULES.iter().find(|(name, _)| *name == file).ok_or_else(missing)?;
    Ok((
        [
            (header::CONTENT_TYPE, "text/javascript; charset=utf-8"),
            (header::CACHE_CONTROL, "no-cache"),
        ],
        *source,
    ))
}
