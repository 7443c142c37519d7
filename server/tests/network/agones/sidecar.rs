//! A stand-in for the Agones sidecar.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::schema::Schemas;

pub struct Sidecar {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

pub struct State {
    /// While it is down it hangs up on everyone, and keeps its port from others.
    pub up: bool,
    pub hung_up: usize,
    pub server: Value,
    /// The path of each request that it carried out.
    calls: Vec<String>,
    /// Each request that a real one would have refused.
    pub faults: Vec<String>,
    pub watchers: Vec<TcpStream>,
    schemas: Schemas,
}

impl Sidecar {
    /// It starts down, with room for two players.
    pub fn new() -> Sidecar {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let server = json!({
            "object_meta": { "name": "one", "generation": "1", "annotations": {} },
            "status": { "state": "Scheduled", "counters": { "players": { "capacity": "2" } } },
        });
        let (hung_up, calls, faults, watchers) = Default::default();
        let schemas = Schemas::load();
        let state = State { up: false, hung_up, server, calls, faults, watchers, schemas };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if let Some((method, path, body)) = read_request(&stream) {
                    shared.lock().unwrap().answer(stream, &method, &path, &body);
                }
            }
        });
        Sidecar { port, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn count(&self, path: &str) -> usize {
        self.state().calls.iter().filter(|call| *call == path).count()
    }

    /// The text at a JSON pointer into the GameServer; empty if there is none.
    pub fn text(&self, pointer: &str) -> String {
        self.state().server.pointer(pointer).and_then(Value::as_str).unwrap_or_default().into()
    }

    pub fn annotation(&self, key: &str) -> String {
        self.text(&format!("/object_meta/annotations/agones.dev~1sdk-{key}"))
    }

    pub fn allocate(&self, annotations: &[(&str, &str)]) {
        self.allocate_seats(0, annotations);
    }

    /// As an allocation whose counter action is `Increment`.
    pub fn allocate_seats(&self, seats: i64, annotations: &[(&str, &str)]) {
        let mut state = self.state();
        state.server["status"]["counters"]["players"]["count"] =
            (state.count() + seats).to_string().into();
        let now = format!("{:?}", std::time::SystemTime::now());
        state.server["object_meta"]["annotations"]["agones.dev/last-allocated"] = now.into();
        state.server["status"]["state"] = "Allocated".into();
        for &(key, value) in annotations {
            state.server["object_meta"]["annotations"][key] = value.into();
        }
        state.publish();
    }

    /// It loses a count that it had not yet stored.
    pub fn crash(&self) {
        let mut state = self.state();
        state.up = false;
        state.watchers.clear();
        state.server["status"]["counters"]["players"]["count"] = "0".into();
    }
}

impl State {
    /// A count of 0 may be left out.
    pub fn count(&self) -> i64 {
        let count = self.server["status"]["counters"]["players"]["count"].as_str();
        count.map_or(0, |count| count.parse().unwrap())
    }

    fn answer(&mut self, mut stream: TcpStream, method: &str, path: &str, body: &Value) {
        if !self.up {
            return self.hung_up += 1;
        }
        let change = body["countDiff"].as_str().and_then(|change| change.parse::<i64>().ok());
        let count = change.filter(|&change| change != 0).map(|change| self.count() + change);
        let (status, empty) = (&mut self.server["status"], *body == json!({}));
        match (method, path, body["key"].as_str()) {
            _ if !self.schemas.allow_request(method, path, body) => {
                return self.refuse(stream, path, body);
            }
            ("GET", "/watch/gameserver", _) => {
                let _ = write!(stream, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
                self.watchers.push(stream);
                return self.publish();
            }
            ("GET", "/gameserver", _) => return respond(stream, 200, &self.server),
            ("POST", "/health", _) if empty => {}
            ("POST", "/ready", _) if empty => status["state"] = "Ready".into(),
            ("POST", "/shutdown", _) if empty => status["state"] = "Shutdown".into(),
            ("GET", "/v1beta1/counters/players", _) => {
                respond(stream, 200, &status["counters"]["players"]);
                return self.calls.push(path.into());
            }
            ("PATCH", "/v1beta1/counters/players", _) if matches!(count, Some(0..=2)) => {
                status["counters"]["players"]["count"] =
                    json!(count.map(|count| count.to_string()));
            }
            ("PUT", "/metadata/annotation", Some(key)) => {
                let annotations = &mut self.server["object_meta"]["annotations"];
                annotations[format!("agones.dev/sdk-{key}")] = body["value"].clone();
            }
            _ => return self.refuse(stream, path, body),
        }
        self.calls.push(path.into());
        respond(stream, 200, &json!({}));
        self.publish();
    }

    fn refuse(&mut self, stream: TcpStream, path: &str, body: &Value) {
        self.faults.push(format!("{path} {body}"));
        respond(stream, 500, &json!({ "code": 2 }));
    }

    /// A line comes in two chunks, since nothing promises that it comes in one.
    pub fn publish(&mut self) {
        assert!(self.schemas.allow_game_server(&self.server), "{}", self.server);
        let line = format!("{}\n", json!({ "result": self.server }));
        for part in <[&str; 2]>::from(line.split_at(20)) {
            self.watchers
                .retain_mut(|watcher| write!(watcher, "{:x}\r\n{part}\r\n", part.len()).is_ok());
        }
    }
}

fn read_request(stream: &TcpStream) -> Option<(String, String, Value)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    let mut words = head.first()?.split(' ').map(str::to_owned);
    Some((words.next()?, words.next()?, serde_json::from_slice(&body).unwrap_or_default()))
}

fn respond(mut stream: TcpStream, status: u16, body: &Value) {
    let body = body.to_string();
    let _ = write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", body.len());
}
