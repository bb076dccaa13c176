//! Run folders and archives that were cut short or changed on their way.

use std::fs;
use std::io::{Read, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tar::EntryType;

use super::{shell, with_cat};
use crate::support::{Project, sha256};

fn with_failing_run() -> Project {
    let project = with_cat("pipelines: { good: 'cat {input}', bad: 'cat {input} nothing' }");
    project.run(&["--out", "../original"]).exits(1);
    project
}

fn is_refused_everywhere(project: &Project, name: &str) {
    for line in [
        "report ../run",
        "merge ../run --out ../merged",
        "history import ../run",
        "compare ../run ../run",
        "github publish ../run --dry-run",
    ] {
        project
            .samebits(&Vec::from_iter(line.split(' ')))
            .exits(2)
            .says(name)
            .never_says("success");
    }
}

#[test]
fn a_run_that_was_cut_short_or_changed_is_refused_by_name() {
    let project = with_failing_run();
    let object = format!("run/objects/{}", sha256("alpha\n"));
    let drop_the_failure = "python3 -c \"import json; run = json.load(open('run/run.json')); run['cases'].pop(); json.dump(run, open('run/run.json', 'w'))\"";
    let make_it_pass = r#"sed -i 's/"result":"fail"/"result":"pass"/' run/run.json"#;
    let unseal = r#"sed -i 's/,"checksum":"[0-9a-f]*"//' run/run.json"#;
    for (change, name) in [
        ("truncate -s -1 run/run.json", "run/run.json is damaged"),
        ("truncate -s 0 run/run.json", "run/run.json is damaged"),
        (
            "truncate -s 2G run/run.json",
            "run/run.json: it is over 1 GiB",
        ),
        ("rm run/run.json", "run is not a finished run"),
        (
            "rm run/run.json; mkfifo run/run.json",
            "run/run.json is not a plain file",
        ),
        (make_it_pass, "run/run.json is damaged: it has been changed"),
        (
            drop_the_failure,
            "run/run.json is damaged: it has been changed",
        ),
        (
            r#"sed -i 's/"allow":\[\]/"allow":["diagnostic"]/' run/run.json"#,
            "run/run.json is damaged",
        ),
        (
            &format!("{unseal}; {make_it_pass}"),
            "the result of bad::in/a.txt on x86_64 does not match",
        ),
        (&format!("echo other > {object}"), &object),
        (&format!("rm {object}"), &object),
        (&format!("ln -sf /dev/zero {object}"), &object),
    ] {
        shell(
            &project,
            &[],
            &format!("cd .. && rm -rf run && cp -r original run && {change}"),
        )
        .exits(0);
        is_refused_everywhere(&project, name);
        assert!(!project.outside("merged").exists());
    }
}

#[test]
fn without_a_checksum_no_result_can_be_edited_into_a_pass() {
    let project = with_cat("pipelines: { p: { run: 'cat {input}; sleep 99', timeout: 0.2 } }");
    project.run(&["--out", "../run"]).exits(1);
    project.unseal("../run");
    project.samebits(&["report", "../run"]).exits(1);
    let original = project.read("../run/run.json");
    for result in ["pass", "xfail", "unsupported"] {
        project.write(
            "../run/run.json",
            original.replace(r#""result":"timeout""#, &format!(r#""result":"{result}""#)),
        );
        is_refused_everywhere(&project, "does not match its outputs");
    }
}

#[test]
fn a_run_of_someone_elses_making_reaches_nothing_outside_its_folder() {
    let project = with_failing_run();
    project
        .write("../private/secret", "secret words")
        .unseal("../original");
    std::os::unix::fs::symlink(
        project.outside("private"),
        project.outside("original/logs/door"),
    )
    .unwrap();
    let forged = project
        .read("../original/run.json")
        .replace("in/a.txt", "../../../private/secret");
    project.write(
        "../original/run.json",
        forged.replace("\"started\":\"", "\"started\":\"../../private/"),
    );
    // The failing step's arguments are part of its hash, and the other case has none.
    let mut run: serde_json::Value =
        serde_json::from_str(&project.read("../original/run.json")).unwrap();
    run["cases"].as_array_mut().unwrap().pop();
    run["origin"]["branch"] = "../../private/branch".into();
    project.write("../original/run.json", run.to_string());

    let before = project.files("..");
    project
        .samebits(&["merge", "../original", "--out", "../new/merged"])
        .exits(0);
    assert!(project.outside("new/merged/run.json").exists());
    project
        .samebits(&[
            "history",
            "import",
            "../original",
            "--history",
            "../new/history",
        ])
        .exits(0);
    project
        .samebits(&[
            "dashboard",
            "--history",
            "../new/history",
            "--export",
            "../new/site",
        ])
        .exits(0);
    assert_eq!(
        Vec::from_iter(
            project
                .files("..")
                .into_iter()
                .filter(|file| !file.starts_with("new/"))
        ),
        before
    );
    shell(&project, &[], "grep -Rq 'secret words' ../new").exits(1);
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

#[test]
fn an_archive_that_was_cut_short_changed_or_reaches_outside_is_refused_by_name() {
    let project = Project::with_tool("[x86_64]", "pipelines: { p: tool char }");
    project
        .write("../outside/kept", "kept")
        .samebits(&["build", "--archive", "../archives"])
        .exits(0);
    let (file, outside) = (
        project.outside("archives/x86_64.tar.gz"),
        project.outside("outside"),
    );
    let (whole, mut stream) = (fs::read(&file).unwrap(), Vec::new());
    GzDecoder::new(whole.as_slice())
        .read_to_end(&mut stream)
        .unwrap();
    let run = || project.run(&["--repeat", "1", "--archive", "../archives"]);

    let at = memchr::memmem::find(&stream, b"weight = ").unwrap();
    stream[at] = b'h';
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let mut archives = vec![gzip(&stream), flipped];
    archives
        .extend([0, 10, whole.len() / 2, whole.len() - 1].map(|length| whole[..length].to_vec()));

    let (link, plain) = (outside.to_str().unwrap(), EntryType::Regular);
    let (absolute, kept) = (format!("{link}/planted"), format!("{link}/kept"));
    for entries in [
        &[("build/../../../../outside/planted", plain, "")][..],
        &[(&absolute, plain, "")],
        &[
            ("build/door", EntryType::Symlink, link),
            ("build/door/planted", plain, ""),
        ],
        &[
            ("build", EntryType::Symlink, link),
            ("build/planted", plain, ""),
        ],
        &[
            ("build/file", EntryType::Link, &kept),
            ("build/file", plain, ""),
        ],
        &[
            ("build/file", EntryType::Symlink, &kept),
            ("build/file", plain, ""),
        ],
    ] {
        let mut archive = tar::Builder::new(Vec::new());
        for (name, kind, target) in entries {
            // By hand, as the library refuses to write such names.
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_link_name_literal(target).unwrap();
            header.set_entry_type(*kind);
            header.set_size(0);
            header.set_cksum();
            archive.append(&header, &[][..]).unwrap();
        }
        archives.push(gzip(&archive.into_inner().unwrap()));
    }
    for archive in archives {
        fs::write(&file, archive).unwrap();
        assert_eq!(
            run()
                .exits(2)
                .says("archives/x86_64.tar.gz cannot be used")
                .results("p"),
            "not-run"
        );
        assert_eq!(
            (project.files("../outside"), project.read("../outside/kept")),
            (vec!["kept".into()], "kept".into())
        );
    }
    fs::write(&file, whole).unwrap();
    run().exits(0);
    shell(
        &project,
        &[],
        "mkdir ../x && tar -xf ../archives/* -C ../x && tar -czf ../archives/* -C ../x samebits-build.json build",
    )
    .exits(0);
    run()
        .exits(2)
        .says("it has been changed since it was packed");
}
