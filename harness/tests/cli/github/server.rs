//! A stand-in for GitHub's Checks API on loopback. It enforces the documented limits, and fails on request.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub const TOKEN: &str = "ghs_stand_in_token_0123456789";
/// As on GitHub Enterprise Server.
const PREFIX: &str = "/api/v3";

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    pub fn annotations(&self) -> &[Value] {
        self.body["output"]["annotations"]
            .as_array()
            .map_or(&[], Vec::as_slice)
    }
}

pub enum Fault {
    /// The status, a header line or nothing, and the message. The request has no effect.
    Refuse(u16, String, &'static str),
    /// The request takes effect, and then the connection is closed.
    DropReply,
    /// The request takes effect, and a proxy then answers 502.
    BadGateway,
    /// The request takes effect, and nothing is said until the client gives up.
    Silence,
    /// A list of check runs is answered as if there were none.
    Stale,
}

type Injector = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

#[derive(Default)]
pub struct State {
    pub runs: Vec<Value>,
    pub requests: Vec<Request>,
    /// Breaches of GitHub's limits.
    pub breaches: Vec<String>,
    pub files: HashMap<String, Vec<u8>>,
    writes: Vec<Instant>,
    injector: Option<Injector>,
}

pub struct Server {
    pub address: String,
    state: Arc<Mutex<State>>,
}

/// Where the requests are kept, for `requests_fit_githubs_description`.
pub fn recordings() -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("github-requests")
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = Arc::clone(&server.state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        server
    }

    pub fn api(&self) -> String {
        format!("{}{PREFIX}", self.address)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn inject(&self, injector: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        self.state().injector = Some(Box::new(injector));
    }

    /// Every check run as `NAME: CONCLUSION`, after making sure that no limit was breached.
    #[track_caller]
    pub fn checks(&self) -> Vec<String> {
        let state = self.state();
        assert_eq!(state.breaches, [""; 0]);
        let ending = |run: &Value| {
            run["conclusion"]
                .as_str()
                .unwrap_or("in progress")
                .to_owned()
        };
        state
            .runs
            .iter()
            .map(|run| format!("{}: {}", run["name"].as_str().unwrap(), ending(run)))
            .collect()
    }

    /// The newest check run called `name`.
    pub fn check(&self, name: &str) -> Value {
        self.state()
            .runs
            .iter()
            .rfind(|run| run["name"] == name)
            .unwrap()
            .clone()
    }

    pub fn summary(&self, name: &str) -> String {
        self.check(name)["output"]["summary"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// The overall check's annotations, as `LEVEL PATH:LINE`.
    pub fn annotations(&self) -> Vec<String> {
        let one = |each: &Value| {
            format!(
                "{} {}:{}",
                each["annotation_level"], each["path"], each["start_line"]
            )
            .replace('"', "")
        };
        self.check("samebits")["annotations"]
            .as_array()
            .unwrap()
            .iter()
            .map(one)
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let Ok(state) = self.state.lock() else { return };
        let requests: Vec<Value> = state
            .requests
            .iter()
            .map(|each| json!({ "method": each.method, "path": each.path, "query": each.query, "body": each.body }))
            .collect();
        std::fs::create_dir_all(recordings()).unwrap();
        let test = std::thread::current().name().unwrap().replace("::", "-");
        std::fs::write(recordings().join(test), json!(requests).to_string()).unwrap();
    }
}

fn decode(text: &str) -> String {
    let byte = |found: &regex::bytes::Captures<'_>| hex::decode(&found[1]).unwrap();
    String::from_utf8(
        regex::bytes::Regex::new("%(..)")
            .unwrap()
            .replace_all(text.as_bytes(), byte)
            .into_owned(),
    )
    .unwrap()
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(stream.try_clone().unwrap());
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let Some([method, target, _]) = head
        .first()
        .and_then(|line| <[&str; 3]>::try_from(line.split(' ').collect::<Vec<_>>()).ok())
    else {
        return;
    };
    let header = |name: &str| {
        head.iter().find_map(|line| {
            line.split_once(": ")
                .filter(|(own, _)| own.eq_ignore_ascii_case(name))
                .map(|(_, value)| value)
        })
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let mut reply = |status: u16, extra: &str, body: &[u8]| {
        let head = format!(
            "HTTP/1.1 {status} Status\r\nconnection: close\r\ncontent-length: {}\r\n{extra}\r\n",
            body.len()
        );
        let _ = stream.write_all(&[head.as_bytes(), body].concat());
    };
    let refusal = |message: &str| json!({ "message": message }).to_string().into_bytes();

    let mut state = state.lock().unwrap();
    let Some(target) = target.strip_prefix(PREFIX) else {
        return match state.files.get(target) {
            Some(file) => reply(200, "", file),
            None => reply(404, "", b""),
        };
    };
    if header("authorization") != Some(&format!("Bearer {TOKEN}")) {
        // A careless proxy might repeat the token.
        return reply(
            401,
            "",
            &refusal(&format!(
                "Bad credentials: {}",
                header("authorization").unwrap_or("")
            )),
        );
    }
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let query = query
        .split('&')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), decode(value)))
        .collect();
    let request = Request {
        method: method.into(),
        path: path.into(),
        query,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    state.requests.push(request.clone());
    let fault = state.injector.as_mut().and_then(|inject| inject(&request));
    if let Some(Fault::Refuse(status, header, message)) = fault {
        return reply(
            status,
            &if header.is_empty() {
                header
            } else {
                header + "\r\n"
            },
            &refusal(message),
        );
    }
    let result = state.apply(&request);
    state.breaches.extend(result.clone().err());
    drop(state);
    match (fault, result) {
        (Some(Fault::DropReply), _) => {}
        (Some(Fault::Silence), _) => _ = reader.read(&mut [0]),
        (Some(Fault::Stale), _) => reply(200, "", br#"{ "total_count": 0, "check_runs": [] }"#),
        (Some(_), _) => reply(502, "", b"<html>Bad Gateway</html>"),
        (None, Ok(value)) => reply(
            if method == "POST" { 201 } else { 200 },
            "",
            value.to_string().as_bytes(),
        ),
        (None, Err(breach)) => reply(422, "", &refusal(&breach)),
    }
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn validate(request: &Request) -> Result<(), String> {
    let (body, text) = (&request.body, |value: &Value, most| {
        value
            .as_str()
            .is_some_and(|text| !text.is_empty() && text.len() <= most)
    });
    require(
        body["status"] != "completed" || body["conclusion"].is_string(),
        "completed needs a conclusion",
    )?;
    require(
        body["output"].is_null()
            || (text(&body["output"]["title"], 1024) && text(&body["output"]["summary"], 65_535)),
        "title and summary, within 65535 bytes",
    )?;
    require(
        request.annotations().len() <= 50,
        "50 annotations a request",
    )?;
    for each in request.annotations() {
        require(
            text(&each["message"], 64_000) && text(&each["title"], 255),
            "an annotation's size",
        )?;
        require(
            ["notice", "warning", "failure"]
                .iter()
                .any(|level| each["annotation_level"] == *level),
            "an annotation's level",
        )?;
        require(
            each["start_line"].as_u64() >= Some(1)
                && each["end_line"].as_u64() >= each["start_line"].as_u64(),
            "an annotation's lines",
        )?;
        require(
            each["path"]
                .as_str()
                .is_some_and(|path| !path.starts_with('/') && !path.contains("..")),
            "an annotation's path",
        )?;
    }
    Ok(())
}

impl State {
    fn apply(&mut self, request: &Request) -> Result<Value, String> {
        let number = |name: &str, default| {
            request
                .query
                .get(name)
                .map_or(default, |value| value.parse().unwrap())
        };
        let (size, page): (usize, usize) = (number("per_page", 30), number("page", 1));
        require(size <= 100, "100 to a page")?;
        let paged = |all: Vec<Value>| {
            all.into_iter()
                .skip(size * (page - 1))
                .take(size)
                .collect::<Vec<_>>()
        };
        if request.method != "GET" {
            self.writes.push(Instant::now());
            require(
                self.writes
                    .iter()
                    .filter(|time| time.elapsed() < Duration::from_secs(60))
                    .count()
                    <= 80,
                "80 writes a minute",
            )?;
            validate(request)?;
        }
        let route: Vec<&str> = request
            .path
            .strip_prefix("/repos/acme/hls/")
            .ok_or("no such repository")?
            .split('/')
            .collect();
        let index = |id: &str| id.parse::<usize>().unwrap() - 1;
        match (request.method.as_str(), &route[..]) {
            ("GET", ["commits", sha, "check-runs"]) => {
                let is_wanted = |run: &&Value| {
                    run["head_sha"] == *sha
                        && request
                            .query
                            .get("check_name")
                            .is_none_or(|name| run["name"] == **name)
                };
                let runs: Vec<Value> = self.runs.iter().rev().filter(is_wanted).cloned().collect();
                Ok(json!({ "total_count": runs.len(), "check_runs": paged(runs) }))
            }
            ("GET", ["check-runs", id]) => Ok(self.runs[index(id)].clone()),
            ("GET", ["check-runs", id, "annotations"]) => Ok(json!(paged(
                self.runs[index(id)]["annotations"]
                    .as_array()
                    .unwrap()
                    .clone()
            ))),
            ("POST", ["check-runs"]) => {
                require(
                    request.body["name"].is_string() && request.body["head_sha"].is_string(),
                    "name and head_sha",
                )?;
                self.runs.push(
                    json!({ "id": self.runs.len() + 1, "status": "queued", "annotations": [] }),
                );
                Ok(update(self.runs.last_mut().unwrap(), request))
            }
            ("PATCH", ["check-runs", id]) => Ok(update(&mut self.runs[index(id)], request)),
            _ => Err(format!("no route {}", request.path)),
        }
    }
}

fn update(run: &mut Value, request: &Request) -> Value {
    run.as_object_mut()
        .unwrap()
        .extend(request.body.as_object().unwrap().clone());
    run["annotations"]
        .as_array_mut()
        .unwrap()
        .extend_from_slice(request.annotations());
    run["output"]["annotations_count"] = json!(run["annotations"].as_array().unwrap().len());
    run.clone()
}
