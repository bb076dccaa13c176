//! Headless Chromium through its driver, and servers on loopback for it to visit.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::Project;

/// A process that says on which port it listens, and is ended when this goes.
pub struct Listening {
    child: Child,
    pub address: String,
}

impl Listening {
    fn start(command: &mut Command, pattern: &str) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (pattern, output) = (
            regex::Regex::new(pattern).unwrap(),
            BufReader::new(child.stdout.as_mut().unwrap()),
        );
        let port = output
            .lines()
            .find_map(|line| Some(pattern.captures(&line.ok()?)?[1].to_owned()));
        Self {
            address: format!("http://127.0.0.1:{}", port.expect("it did not start")),
            child,
        }
    }

    pub fn dashboard(project: &Project, args: &[&str]) -> Self {
        Self::start(
            project.command(&["dashboard", "--port", "0"]).args(args),
            r"^http://127\.0\.0\.1:(\d+)/$",
        )
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Serves `folder` below `/some/path/`, as GitHub Pages would, and returns that address.
pub fn serve_files(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/some/path/", listener.local_addr().unwrap());
    let answer = move |mut stream: std::net::TcpStream| -> Option<()> {
        let head: Vec<String> = BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let name = head
            .first()?
            .split([' ', '?'])
            .nth(1)?
            .strip_prefix("/some/path/");
        let body = name.and_then(|name| {
            std::fs::read(folder.join(if name.is_empty() { "index.html" } else { name })).ok()
        });
        let kind = [("css", "text/css"), ("js", "text/javascript")]
            .into_iter()
            .find(|(suffix, _)| name.is_some_and(|name| name.ends_with(suffix)));
        let (status, kind) = (
            if body.is_some() { 200 } else { 404 },
            kind.map_or("text/html", |(_, kind)| kind),
        );
        write!(
            stream,
            "HTTP/1.0 {status} -\r\nContent-Type: {kind}\r\n\r\n"
        )
        .ok()?;
        stream.write_all(&body.unwrap_or_default()).ok()
    };
    // Chromium opens connections that it never uses.
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = answer.clone();
            std::thread::spawn(move || answer(stream));
        }
    });
    address
}

pub struct Browser {
    agent: ureq::Agent,
    session: String,
    _driver: Listening,
}

impl Browser {
    pub fn start() -> Self {
        let driver = Listening::start(
            Command::new("chromedriver").arg("--port=0"),
            r"successfully on port (\d+)",
        );
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1280,900",
        ];
        // Chromium's sandbox does not start as root.
        if nix::unistd::geteuid().is_root() {
            args.push("--no-sandbox");
        }
        let options = json!({ "goog:chromeOptions": { "binary": which::which("chromium").unwrap(), "args": args }, "goog:loggingPrefs": { "browser": "ALL" } });
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .into();
        let mut browser = Self {
            agent,
            session: format!("{}/session", driver.address),
            _driver: driver,
        };
        let id =
            browser.post("", &json!({ "capabilities": { "alwaysMatch": options } }))["sessionId"]
                .clone();
        browser.session += &format!("/{}", id.as_str().unwrap());
        browser
    }

    #[track_caller]
    fn post(&self, path: &str, body: &Value) -> Value {
        let mut response = self
            .agent
            .post(format!("{}{path}", self.session))
            .send_json(body)
            .unwrap();
        let value = response.body_mut().read_json::<Value>().unwrap()["value"].take();
        assert!(
            response.status().is_success(),
            "{path} {body}: {}",
            value["message"]
        );
        value
    }

    pub fn go(&self, url: &str) {
        self.post("/url", &json!({ "url": url }));
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post(
            "/execute/sync",
            &json!({ "script": format!("return {expression}"), "args": [] }),
        )
    }

    pub fn address(&self) -> String {
        self.evaluate("location.href").as_str().unwrap().to_owned()
    }

    /// Where each link that matches leads.
    pub fn links(&self, selector: &str) -> Vec<String> {
        let links = format!(
            "[...document.querySelectorAll({})].map(link => link.href)",
            json!(selector)
        );
        serde_json::from_value(self.evaluate(&links)).unwrap()
    }

    /// The visible text of each element that matches.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        serde_json::from_value(self.evaluate(&format!(
            "[...document.querySelectorAll({})].map(each => each.innerText ?? '')",
            json!(selector)
        )))
        .unwrap()
    }

    #[track_caller]
    pub fn shows(&self, selector: &str, text: &str) {
        let found = self.texts(selector);
        assert!(
            found.iter().any(|each| each.contains(text)),
            "no `{text}` in {selector}: {found:?}\n{:?}",
            self.texts("main")
        );
    }

    #[track_caller]
    fn element(&self, using: &str, value: &str) -> String {
        let found = self.post("/element", &json!({ "using": using, "value": value }));
        format!(
            "/element/{}",
            found
                .as_object()
                .unwrap()
                .values()
                .next()
                .unwrap()
                .as_str()
                .unwrap()
        )
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.post(
            &format!("{}/click", self.element("css selector", selector)),
            &json!({}),
        );
    }

    #[track_caller]
    pub fn follow(&self, link: &str) {
        self.post(
            &format!("{}/click", self.element("partial link text", link)),
            &json!({}),
        );
    }

    /// To whatever has the focus. WebDriver's U+E004 is Tab, U+E007 Enter and U+E00C Escape.
    pub fn press(&self, keys: &str) {
        let actions = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        self.post(
            "/actions",
            &json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions.collect::<Vec<_>>() }] }),
        );
    }

    pub fn imitate(&self, width: u32, scheme: &str) {
        let screen =
            json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        let media = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        for (command, params) in [
            ("setDeviceMetricsOverride", screen),
            ("setEmulatedMedia", media),
        ] {
            self.post(
                "/goog/cdp/execute",
                &json!({ "cmd": format!("Emulation.{command}"), "params": params }),
            );
        }
    }

    /// What has come since the last call.
    pub fn console(&self) -> Value {
        self.post("/se/log", &json!({ "type": "browser" }))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
    }
}
