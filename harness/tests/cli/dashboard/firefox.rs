//! Headless Firefox, through its own protocol, Marionette. Debian has no WebDriver server for it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::eventually;

/// It picks a free port, and looks up no host.
const PREFERENCES: &str = r#"user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
"#;

pub struct Firefox {
    connection: BufReader<TcpStream>,
    _process: Process,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Firefox {
    /// `profile` is a new folder.
    pub fn start(profile: &Path) -> Self {
        fs::create_dir(profile).unwrap();
        fs::write(profile.join("user.js"), PREFERENCES).unwrap();
        let mut command = Command::new("firefox-esr");
        command
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(profile);
        command
            .env("HOME", profile)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let process = Process(command.spawn().unwrap());
        let port = || {
            fs::read_to_string(profile.join("MarionetteActivePort"))
                .ok()?
                .trim()
                .parse::<u16>()
                .ok()
        };
        eventually("Firefox listens", || port().is_some());
        let mut firefox = Self {
            connection: BufReader::new(TcpStream::connect(("127.0.0.1", port().unwrap())).unwrap()),
            _process: process,
        };
        let _greeting = firefox.receive();
        firefox.ask("WebDriver:NewSession", &json!({}));
        firefox
    }

    /// A message is its length, a colon and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        let mut message = vec![
            0;
            str::from_utf8(&length)
                .unwrap()
                .trim_end_matches(':')
                .parse()
                .unwrap()
        ];
        self.connection.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    #[track_caller]
    fn ask(&mut self, command: &str, parameters: &Value) -> Value {
        let request = json!([0, 1, command, parameters]).to_string();
        write!(self.connection.get_mut(), "{}:{request}", request.len()).unwrap();
        let mut response = self.receive();
        assert!(response[2].is_null(), "{request}: {response}");
        response[3]["value"].take()
    }

    pub fn go(&mut self, url: &str) {
        self.ask("WebDriver:Navigate", &json!({ "url": url }));
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        self.ask(
            "WebDriver:ExecuteScript",
            &json!({ "script": format!("return {expression}"), "args": [] }),
        )
    }
}
