//! Plants one difference in a random channel and step of each generated case, among random excuses
//! for other things. No such case may pass, and every case without a plant must.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use crate::support::Project;

const STEPS: usize = 3;
/// `reused` is written by every step, and the last leaves it in the work folder.
const CHANNELS: [&str; 9] = [
    "stdout",
    "exit",
    "stderr",
    "reused",
    "removed",
    "temporary",
    "project",
    "build",
    "script",
];
const CASES_FOR_EACH_CHANNEL: usize = 3;
const CONTROLS: usize = 8;

const CONFIGURATION: &str = r#"
version: 1
targets:
  - { name: signed, from: x86_64, flags: [-fsigned-char] }
  - { name: unsigned, from: x86_64, flags: [-funsigned-char] }
build:
  script: '"$CC" planted.c -o "$BUILD_DIR/tool" && "$BUILD_DIR/tool" >"$BUILD_DIR/own.txt"'
  inputs: [planted.c]
tools: { tool: "{build}/tool" }
corpus: [in/*]
pipelines:
  p: |
    tool {input} 0 "$PROJECT" {build} | tool {input} 1 "$PROJECT" {build} || true
    tool {input} 2 "$PROJECT" {build} || true
    rm removed
    if grep -q 'script value' {input}; then cat {build}/own.txt; fi
ignore: ["*.log"]
allow: [float]
"#;

/// The lines of an input for `fixtures/planted.c`.
struct Case {
    name: String,
    excused: String,
    /// A difference like the planted one, which only the base run excuses.
    in_base: Option<String>,
    planted: Option<String>,
}

impl Case {
    fn generate(name: String, channel: Option<&str>, random: &mut Rng) -> Self {
        let planted = channel.map(|channel| format!("{} {channel}", random.usize(..STEPS)));
        let mut free = Vec::new();
        for step in 0..STEPS {
            free.extend(
                ["stdout", "stderr", "reused", "temporary"].map(|own| format!("{step} {own}")),
            );
        }
        free.retain(|slot| Some(slot) != planted.as_ref());
        random.shuffle(&mut free);
        let mut excused = String::new();
        for step in 0..STEPS {
            let slot = free.pop().unwrap();
            let fault = if slot.ends_with("stderr") || random.bool() {
                "float"
            } else {
                "rename"
            };
            for line in [
                format!("{slot} {fault}\n"),
                format!("{step} ignored.log value\n"),
                format!("{step} stderr varies\n"),
            ] {
                if random.bool() {
                    excused += &line;
                }
            }
        }
        let differing = |slot| format!("{slot} value\n");
        Self {
            name,
            excused,
            in_base: if random.usize(..3) == 0 {
                free.pop().map(differing)
            } else {
                None
            },
            planted: planted.map(differing),
        }
    }

    fn id(&self) -> String {
        format!("p::in/{}", self.name)
    }

    fn write(&self, project: &Project, planted: Option<&str>) {
        let lines = [
            Some(self.excused.as_str()),
            self.in_base.as_deref(),
            planted,
        ];
        project.write(
            &format!("in/{}", self.name),
            String::from_iter(lines.into_iter().flatten()),
        );
    }
}

fn ids(cases: &[Case], is_wanted: impl Fn(&Case) -> bool) -> BTreeSet<String> {
    cases
        .iter()
        .filter(|case| is_wanted(case))
        .map(Case::id)
        .collect()
}

/// The `key` of each of `items` that `is_wanted`.
fn names(items: &Value, key: &str, is_wanted: impl Fn(&Value) -> bool) -> BTreeSet<String> {
    let wanted = items
        .as_array()
        .unwrap()
        .iter()
        .filter(|item| is_wanted(item));
    wanted
        .map(|item| item[key].as_str().unwrap().to_owned())
        .collect()
}

fn failing(run: &Value) -> BTreeSet<String> {
    names(&run["cases"], "id", |case| {
        let mut findings = case["findings"].as_array().unwrap().iter();
        findings.any(|finding| finding["status"] == "failing")
    })
}

#[test]
fn a_planted_difference_never_passes() {
    let mut random = Rng::with_seed(1);
    let mut cases = Vec::new();
    for channel in CHANNELS {
        for number in 0..CASES_FOR_EACH_CHANNEL {
            cases.push(Case::generate(
                format!("{channel}-{number}"),
                Some(channel),
                &mut random,
            ));
        }
    }
    for number in 0..CONTROLS {
        cases.push(Case::generate(
            format!("control-{number}"),
            None,
            &mut random,
        ));
    }
    let project = Project::empty();
    let mut configuration = format!(
        "{CONFIGURATION}env: {{ PROJECT: {:?} }}\nknown:\n",
        project.root
    );
    for id in ids(&cases, |case| case.excused.contains("rename")) {
        configuration += &format!("  - {{ case: {id:?}, kind: rename, reason: names }}\n");
    }
    project.write("samebits.yaml", configuration);
    project.write("planted.c", include_str!("fixtures/planted.c"));

    for case in &cases {
        case.write(&project, None);
    }
    let base = project.run(&["--out", "../base"]).exits(1);
    assert_eq!(
        failing(&base.json()),
        ids(&cases, |case| case.in_base.is_some())
    );
    assert_eq!(base.named("varying-stderr")["severity"], "warning");

    for case in &cases {
        case.write(&project, case.planted.as_deref());
    }
    let now = project.run(&["--out", "../now"]).exits(1);
    let differs = |case: &Case| case.in_base.is_some() || case.planted.is_some();
    assert_eq!(failing(&now.json()), ids(&cases, differs));

    let compared = project.samebits(&["compare", "--json", "../base", "../now"]);
    let changes = &compared.exits(1).json()["changes"];
    let new = names(changes, "case", |change| change["status"] == "new");
    assert_eq!(new, ids(&cases, |case| case.planted.is_some()));
}
