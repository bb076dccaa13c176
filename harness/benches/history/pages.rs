//! Times the dashboard's pages, each fetched once from a fresh server.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};

use crate::project::Project;
use crate::statistics::median;

/// The start of the file name of each kind of page: the tabs, a run, a case, and the list of cases.
const PAGE_KINDS: [&str; 9] = [
    "index",
    "overview-",
    "runs-",
    "flaky-",
    "known-",
    "slowest-",
    "run-",
    "case-",
    "cases.js",
];
const PAGES_PER_KIND: usize = 100;

/// Needs the export, from which it takes the names of the pages. `new_run` is the number of the next run.
pub fn measure(project: &Project, report_seconds: f64, new_run: usize) -> Result<()> {
    let mut server = Command::new(env!("CARGO_BIN_EXE_samebits"))
        .args(["dashboard", "--port", "0", "--history", "history"])
        .current_dir(&project.folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    // The server has to be stopped after an error too.
    let result = time_pages(project, &mut server, report_seconds, new_run);
    server.kill()?;
    server.wait()?;
    result
}

fn time_pages(
    project: &Project,
    server: &mut Child,
    report_seconds: f64,
    new_run: usize,
) -> Result<()> {
    let client = Client::of(server)?;
    let names: Vec<String> = fs::read_dir(project.path("site"))?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();

    for kind in PAGE_KINDS {
        let pages = names.iter().filter(|name| name.starts_with(kind));
        let mut times = Vec::new();
        for name in pages.take(PAGES_PER_KIND) {
            times.push(client.time_fetch(name)?);
        }
        let slowest = times.iter().copied().fold(0.0, f64::max);
        println!(
            "page {kind:9} median {:3.0} ms, slowest {:3.0} ms, {:.2} times a report",
            median(times) * 1e3,
            slowest * 1e3,
            slowest / report_seconds
        );
    }

    // A new run makes the server read the index again.
    project.write_run(new_run)?;
    project.timed(&["history", "import", "run", "--history", "history"])?;
    println!(
        "the overview just after a new run: {:.0} ms",
        client.time_fetch("index.html")? * 1e3
    );
    Ok(())
}

struct Client {
    agent: ureq::Agent,
    address: String,
}

impl Client {
    /// Waits for the first line that `server` prints, which is its address.
    fn of(server: &mut Child) -> Result<Self> {
        let stdout = BufReader::new(server.stdout.take().context("no pipe")?);
        Ok(Self {
            address: stdout.lines().next().context("no address")??,
            agent: ureq::Agent::config_builder().proxy(None).build().into(),
        })
    }

    /// The seconds until the whole page has arrived.
    fn time_fetch(&self, name: &str) -> Result<f64> {
        let started = Instant::now();
        let mut response = self.agent.get(format!("{}{name}", self.address)).call()?;
        response.body_mut().read_to_string()?;
        Ok(started.elapsed().as_secs_f64())
    }
}
