//! The exporter's HTTP client. The library tells its caller nothing of a partial rejection, and
//! cuts a `Retry-After` short at 30 s, so both are read here as the answers pass.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use axum::http::header;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use opentelemetry_http::hyper::HyperClient;
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use prost::Message;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::time::{Instant, sleep_until};

use super::Otlp;
use crate::certificate::default_provider;

const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

#[derive(Debug)]
pub(super) struct Collector {
    client: HyperClient<HttpsConnector<HttpConnector>>,
    as_json: bool,
    not_before: Mutex<Instant>,
    pub last: Arc<Mutex<Answer>>,
}

/// What came of a request.
#[derive(Debug, Default)]
pub(super) struct Answer {
    pub rejected_spans: u64,
    /// Why they were rejected, or why there was no answer.
    pub cause: String,
}

impl Collector {
    pub fn new(otlp: &Otlp) -> anyhow::Result<Collector> {
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls(otlp)?);
        let connector = connector.https_or_http().enable_http1().build();
        Ok(Collector {
            client: HyperClient::new(connector, otlp.timeout, None),
            as_json: otlp.as_json,
            not_before: Mutex::new(Instant::now()),
            last: Arc::default(),
        })
    }

    fn partial_success(&self, body: &[u8]) -> Option<Answer> {
        let (rejected, cause) = if self.as_json {
            let json: serde_json::Value = serde_json::from_slice(body).ok()?;
            let (count, cause) =
                (&json["partialSuccess"]["rejectedSpans"], &json["partialSuccess"]["errorMessage"]);
            // A 64-bit number may come as a string.
            let count = count.as_i64().or_else(|| count.as_str()?.parse().ok())?;
            (count, cause.as_str().unwrap_or_default().to_owned())
        } else {
            let partial = ExportTraceServiceResponse::decode(body).ok()?.partial_success?;
            (partial.rejected_spans, partial.error_message)
        };
        Some(Answer { rejected_spans: rejected.try_into().ok()?, cause })
    }
}

#[async_trait::async_trait]
impl HttpClient for Collector {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let not_before = *self.not_before.lock().unwrap();
        sleep_until(not_before).await;
        let response = self.client.send_bytes(request).await;
        *self.last.lock().unwrap() = match &response {
            Ok(ok) if ok.status().is_success() => {
                self.partial_success(ok.body()).unwrap_or_default()
            }
            Ok(refusal) => {
                *self.not_before.lock().unwrap() = Instant::now() + retry_after(refusal);
                Answer { rejected_spans: 0, cause: format!("it answered {}", refusal.status()) }
            }
            Err(cause) => {
                let causes = anyhow::Chain::new(&**cause).map(ToString::to_string);
                Answer { rejected_spans: 0, cause: Vec::from_iter(causes).join(": ") }
            }
        };
        response
    }
}

fn retry_after(response: &Response<Bytes>) -> Duration {
    let read = || {
        let text = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?;
        let until_date =
            || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        text.parse().ok().map(Duration::from_secs).or_else(until_date)
    };
    read().unwrap_or_default().min(MAX_RETRY_AFTER)
}

fn tls(otlp: &Otlp) -> anyhow::Result<ClientConfig> {
    let builder = ClientConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()?;
    let mut roots = RootCertStore::empty();
    if let Some(file) = &otlp.authorities {
        let found = CertificateDer::pem_file_iter(file);
        let found = found.map_err(|cause| anyhow::anyhow!("cannot read {file}: {cause}"))?;
        roots.add_parsable_certificates(found.flatten());
    } else if otlp.endpoint.scheme_str() == Some("https") {
        return Ok(builder.with_platform_verifier()?.with_no_client_auth());
    }
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_has_a_limit() {
        let seconds = |text: &str| {
            let response = Response::builder().header(header::RETRY_AFTER, text);
            retry_after(&response.body(Bytes::new()).unwrap()).as_secs()
        };
        let (past, future) = ("Sun, 06 Nov 1994 08:49:37 GMT", "Fri, 01 Jan 2100 00:00:00 GMT");
        let texts = ["120", "18446744073709551615", past, future, "soon"];
        assert_eq!(texts.map(seconds), [120, 3600, 0, 3600, 0]);
    }
}
