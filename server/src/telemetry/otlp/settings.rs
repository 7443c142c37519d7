//! Reads OpenTelemetry's standard variables.

use std::fmt;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use percent_encoding::percent_decode_str;

const DEFAULT_ENDPOINT: &str = "http://localhost:4318/v1/traces";
const DEFAULT_RATIO: f64 = 0.01;

/// Where traces are sent, and how many. It is read from the `OTEL_*` variables.
#[derive(Clone)]
pub struct Otlp {
    pub(super) endpoint: Uri,
    pub(super) headers: HeaderMap,
    pub(super) as_json: bool,
    pub(super) timeout: Duration,
    /// How long a trace waits for others to be sent with.
    pub(super) delay: Duration,
    /// The share of ordinary ticks and commands that is kept.
    pub(super) ratio: f64,
    /// A PEM file of the authorities to trust, in place of the system's.
    pub(super) authorities: Option<String>,
    pub(super) resource: Vec<(String, String)>,
}

/// Headers hold secrets, so they are left out.
impl fmt::Debug for Otlp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Otlp").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

/// An `OTEL_*` variable that cannot be honoured.
#[derive(Debug, thiserror::Error)]
#[error("{variable}: {cause}")]
pub struct OtlpError {
    variable: String,
    cause: &'static str,
}

/// A variable that is set.
struct Variable {
    name: String,
    value: String,
}

impl Variable {
    fn wrong(&self, cause: &'static str) -> OtlpError {
        OtlpError { variable: self.name.clone(), cause }
    }

    fn millis(self) -> Result<Duration, OtlpError> {
        let number = self.value.parse::<u32>().map_err(|_| self.wrong("expected milliseconds"))?;
        Ok(Duration::from_millis(number.into()))
    }

    fn pairs(&self) -> Result<Vec<(String, String)>, OtlpError> {
        let pair = |item: &str| {
            let (key, value) = item.split_once('=')?;
            Some((key.trim().into(), percent_decode_str(value.trim()).decode_utf8().ok()?.into()))
        };
        let items = self.value.split(',').filter(|item| !item.trim().is_empty());
        items.map(pair).collect::<Option<_>>().ok_or_else(|| self.wrong("write it as a=1,b=2"))
    }

    fn headers(self) -> Result<HeaderMap, OtlpError> {
        let header = |(name, value): (String, String)| {
            HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok())
        };
        let headers = self.pairs()?.into_iter().map(header).collect::<Option<_>>();
        headers.ok_or_else(|| self.wrong("a name or a value is not allowed in an HTTP header"))
    }

    fn endpoint(self) -> Result<Uri, OtlpError> {
        let url = match self.name.contains("TRACES") {
            true => self.value.clone(),
            false => format!("{}/v1/traces", self.value.trim_end_matches('/')),
        };
        let is_usable = |uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.authority().is_some_and(|authority| {
                    authority.port().is_some() && !authority.as_str().contains('@')
                        || authority.host() == authority.as_str()
                })
        };
        let usable = url.parse().ok().filter(is_usable);
        usable.ok_or_else(|| self.wrong("write it as http://collector:4318"))
    }
}

impl Otlp {
    /// What this process's variables ask for; `None` if they name no endpoint and no exporter.
    pub fn from_env() -> Result<Option<Otlp>, OtlpError> {
        Otlp::from_variables(|name| std::env::var(name).ok())
    }

    /// As [`Otlp::from_env`], with the variables that `lookup` gives.
    pub fn from_variables(
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Otlp>, OtlpError> {
        let get = |name: &str| {
            let name = format!("OTEL_{name}");
            let value = lookup(&name)?.trim().to_owned();
            (!value.is_empty()).then_some(Variable { name, value })
        };
        let setting = |name: &str| {
            get(&format!("EXPORTER_OTLP_TRACES_{name}"))
                .or_else(|| get(&format!("EXPORTER_OTLP_{name}")))
        };
        let is = |variable: &Variable, word| variable.value.eq_ignore_ascii_case(word);

        let wanted = match get("TRACES_EXPORTER") {
            _ if get("SDK_DISABLED").is_some_and(|flag| is(&flag, "true")) => false,
            Some(exporter) if is(&exporter, "otlp") => true,
            Some(exporter) if is(&exporter, "none") => false,
            Some(exporter) => return Err(exporter.wrong("expected otlp or none")),
            None => setting("ENDPOINT").is_some(),
        };
        let sampler = || ratio(get("TRACES_SAMPLER"), get("TRACES_SAMPLER_ARG"));
        let Some(ratio) = wanted.then(sampler).transpose()?.flatten() else { return Ok(None) };
        let as_json = match setting("PROTOCOL") {
            Some(protocol) if is(&protocol, "http/json") => true,
            Some(protocol) if !is(&protocol, "http/protobuf") => {
                return Err(protocol.wrong("expected http/protobuf or http/json, on port 4318"));
            }
            _ => false,
        };

        let mut resource =
            get("RESOURCE_ATTRIBUTES").map_or(Ok(Vec::new()), |list| list.pairs())?;
        if let Some(service) = get("SERVICE_NAME") {
            resource.retain(|(key, _)| key != "service.name");
            resource.push(("service.name".into(), service.value));
        }
        for (key, value) in [("service.name", "throng"), ("service.version", super::VERSION)] {
            if resource.iter().all(|(given, _)| given != key) {
                resource.push((key.into(), value.into()));
            }
        }
        let timeout = setting("TIMEOUT").map_or(Ok(Duration::from_secs(10)), Variable::millis)?;
        Ok(Some(Otlp {
            endpoint: setting("ENDPOINT")
                .map_or(Ok(Uri::from_static(DEFAULT_ENDPOINT)), Variable::endpoint)?,
            headers: setting("HEADERS").map(Variable::headers).transpose()?.unwrap_or_default(),
            as_json,
            timeout: if timeout.is_zero() { Duration::MAX } else { timeout },
            delay: get("BSP_SCHEDULE_DELAY")
                .map_or(Ok(Duration::from_secs(5)), Variable::millis)?,
            ratio,
            authorities: setting("CERTIFICATE").map(|file| file.value),
            resource,
        }))
    }
}

/// `None` for a sampler that keeps nothing at all. No trace here has a parent elsewhere.
fn ratio(sampler: Option<Variable>, share: Option<Variable>) -> Result<Option<f64>, OtlpError> {
    if let Some(sampler) = sampler {
        match sampler.value.to_ascii_lowercase().trim_start_matches("parentbased_") {
            "always_on" => return Ok(Some(1.0)),
            "always_off" => return Ok(None),
            "traceidratio" => {}
            _ => return Err(sampler.wrong("expected traceidratio, always_on or always_off")),
        }
    }
    let Some(share) = share else { return Ok(Some(DEFAULT_RATIO)) };
    let ratio = share.value.parse().ok().filter(|ratio| (0.0..=1.0).contains(ratio));
    ratio.map(Some).ok_or_else(|| share.wrong("expected a share from 0 to 1"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &str) -> Result<Option<Otlp>, OtlpError> {
        Otlp::from_variables(|name| {
            let prefix = format!("{}=", &name["OTEL_".len()..]);
            variables.split(' ').find_map(|pair| Some(pair.strip_prefix(&prefix)?.into()))
        })
    }

    #[test]
    fn a_general_endpoint_gains_a_path_and_a_specific_one_wins() {
        let endpoint = |variables| read(variables).unwrap().map(|otlp| otlp.endpoint.to_string());
        let general = "EXPORTER_OTLP_ENDPOINT=https://a/otlp/";
        assert_eq!(endpoint(general).unwrap(), "https://a/otlp/v1/traces");
        let both = format!("{general} EXPORTER_OTLP_TRACES_ENDPOINT=http://[::1]:1/t");
        assert_eq!(endpoint(&both).unwrap(), "http://[::1]:1/t");
        for off in ["", "TRACES_EXPORTER=otlp SDK_DISABLED=TRUE", "EXPORTER_OTLP_ENDPOINT="] {
            assert!(read(off).unwrap().is_none(), "{off}");
        }
    }

    #[test]
    fn a_wrong_variable_is_named_and_its_value_is_not() {
        for wrong in [
            "EXPORTER_OTLP_ENDPOINT=secret:4318",
            "EXPORTER_OTLP_ENDPOINT=http://me:secret@a:1",
            "EXPORTER_OTLP_ENDPOINT=http://secret:99999",
            "EXPORTER_OTLP_PROTOCOL=grpc",
            "EXPORTER_OTLP_HEADERS=secret",
            "EXPORTER_OTLP_TRACES_TIMEOUT=5s",
            "TRACES_SAMPLER_ARG=NaN",
        ] {
            let error = read(&format!("TRACES_EXPORTER=otlp {wrong}")).unwrap_err().to_string();
            let name = wrong.split('=').next().unwrap();
            assert!(error.contains(name) && !error.contains("secret"), "{error}");
        }
    }
}
