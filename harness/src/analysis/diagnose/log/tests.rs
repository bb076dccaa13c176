//! Reads whole logs: the samples of every rule, in each form in which logs are saved, and hard cases.

use super::rules::{RULES, match_cmake_message, match_line};
use super::*;
use crate::base::seeded;

/// Each finding as `SEVERITY KIND NAME`, sorted.
fn summarise(log: &[u8]) -> Vec<String> {
    let mut found = Vec::new();
    for finding in read(log, Audience::Anyone).unwrap().findings {
        let severity = format!("{:?}", finding.severity).to_lowercase();
        found.push(format!("{severity} {} {}", finding.kind, finding.name));
    }
    found.sort();
    found
}

fn each_line(log: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    log.lines()
        .map(|line| change(line) + "\n")
        .collect::<String>()
        .into_bytes()
}

fn wrapped(log: &str, width: usize) -> Vec<u8> {
    each_line(log, |line| {
        line.chars()
            .collect::<Vec<_>>()
            .chunks(width)
            .map(String::from_iter)
            .collect::<Vec<_>>()
            .join("\n")
    })
}

fn utf16(log: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    log.replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

fn saved_forms(log: &str) -> Vec<(&'static str, Vec<u8>)> {
    const STAMP: &str = "2026-03-02T09:15:16.1234567Z";
    vec![
        ("plain", log.into()),
        (
            "CRLF and a byte-order mark",
            format!("\u{feff}{}", log.replace('\n', "\r\n")).into(),
        ),
        ("UTF-16", utf16(&format!("\u{feff}{log}"), u16::to_le_bytes)),
        (
            "big-endian UTF-16",
            utf16(&format!("\u{feff}{log}"), u16::to_be_bytes),
        ),
        ("stray bytes", [log.as_bytes(), b"\n\0\xff\0\n"].concat()),
        ("GitHub", each_line(log, |line| format!("{STAMP} {line}"))),
        (
            "gh run view",
            each_line(log, |line| {
                format!("build (s390x)\tRun cmake\t{STAMP} {line}")
            }),
        ),
        (
            "Jenkins",
            each_line(log, |line| format!("09:15:16  {line}")),
        ),
        ("docker", each_line(log, |line| format!("#12 3.456 {line}"))),
        ("pip", each_line(log, |line| format!("      {line}"))),
        (
            "colours",
            each_line(log, |line| {
                format!(
                    "\x1b[0m{}\x1b[m\x1b[K",
                    line.replace("rror", "rr\x1b[1;31mor")
                )
            }),
        ),
        ("80 columns", wrapped(log, 80)),
        ("120 columns", wrapped(log, 120)),
    ]
}

#[test]
fn every_sample_gives_its_findings_however_it_was_saved() {
    let mut wrong = Vec::new();
    for sample in RULES.all.iter().flat_map(|rule| &rule.samples) {
        let mut expected = sample.finds.clone();
        expected.sort();
        for (form, log) in saved_forms(&sample.log) {
            let found = summarise(&log);
            if found != expected {
                wrong.push(format!("{form}: {found:?} in\n{}", sample.log));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

/// The body of the first CMake message in `log`.
fn cmake_body(log: &str) -> Option<String> {
    let mut lines = log.lines().skip_while(|line| !line.starts_with("CMake "));
    let mut message = cmake::Message::start(1, lines.next()?)?;
    for line in lines.filter(|line| !line.starts_with("-- ")) {
        if !message.accept(line) {
            break;
        }
    }
    Some(message.body_as_one_line())
}

#[test]
fn every_rule_has_a_sample_that_reaches_it() {
    for (rank, rule) in RULES.all.iter().enumerate() {
        assert!(!rule.samples.is_empty(), "rule {rank} has no sample");
        for sample in &rule.samples {
            let body = cmake_body(&sample.log);
            let by_line = sample
                .log
                .lines()
                .filter_map(|line| match_line(line.trim()));
            let mut matches = by_line.chain(body.as_deref().and_then(match_cmake_message));
            let is_reached = matches.any(|found| found.rank == rank);
            assert!(is_reached, "another rule takes:\n{}", sample.log);
        }
    }
}

#[test]
fn a_message_that_was_wrapped_between_words_or_lost_its_indentation_is_read() {
    let folded = "bin/acme-opt: error while loading shared libraries: libMLIR.so.19.1:\ncannot open shared object file: No such file or directory\n\
                  /opt/toolchains/bin/s390x-linux-gnu-ld: in the last step: cannot find\n-lzstd: No such file or directory\n";
    assert_eq!(
        summarise(folded.as_bytes()),
        [
            "error dependency libMLIR.so.19.1",
            "error dependency libzstd"
        ]
    );
    let pasted = "CMake Error at CMakeLists.txt:5 (find_package):\nCould not find a package configuration file\nprovided by \"MLIR\" with any of\n";
    assert_eq!(summarise(pasted.as_bytes()), ["error dependency MLIR"]);
}

#[test]
fn a_crash_is_known_by_the_first_frame_of_the_projects_own() {
    let with_lines = "acme-opt: /src/llvm/include/llvm/Support/Casting.h:566: Assertion `isa<To>(Val)' failed.
Stack dump:
0.\tProgram arguments: /b/bin/acme-opt in.mlir
 #0 0x0000561d0000a000 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/b/bin/acme-opt+0xa000)
 #1 0x0000561d0000b000 SignalHandler(int) Signals.cpp:0:0
 #2 0x00007f1d0000c000 abort ./stdlib/abort.c:81:7
 #3 0x0000561d0000d000 mlir::acme::BufferOp llvm::cast<mlir::acme::BufferOp>(mlir::Operation*) /src/llvm/include/llvm/Support/Casting.h:566:3
 #4 0x0000561d0000e000 mlir::sizeBuffers(mlir::Block&) /src/acme/lib/Buffers.cpp:41:9
 #5 0x0000561d0000f000 main /src/acme/tools/acme-opt.cpp:9:3";
    assert_eq!(
        summarise(with_lines.as_bytes()),
        ["error crash mlir::sizeBuffers"]
    );
    let with_symbols = "Stack dump without symbol names:
0  libLLVM.so.19.1 0x00007f1d0000a000 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 54
1  libc.so.6       0x00007f1d0000b000
2  acme-opt        0x0000561d0000c000 mlir::Value::getDefiningOp() const + 4
3  acme-opt        0x0000561d0000d000 _ZN4mlir4acme8scheduleEv + 80";
    assert_eq!(
        summarise(with_symbols.as_bytes()),
        ["error crash mlir::acme::schedule"]
    );
}

#[test]
fn findings_are_bounded_and_notes_do_not_crowd_out_an_error() {
    let mut log: String = (0..5000)
        .map(|number| format!("-- Could NOT find Thing{number}\n"))
        .collect();
    log += "ld: cannot find -lisl\n";
    let reading = read(log.as_bytes(), Audience::Anyone).unwrap();
    assert_eq!(
        (
            reading.findings[0].name.as_str(),
            reading.findings.len(),
            reading.left_out
        ),
        ("libisl", 201, 4800)
    );
}

proptest::proptest! {
    #![proptest_config(seeded::cases(256))]

    #[test]
    fn no_mixture_of_pieces_of_logs_panics(picks in proptest::collection::vec((0..10_000usize, 0..200usize), 0..40)) {
        let structure = ["FAIL: a :: é (1 of 2)", "******************** TEST 'a :: é' FAILED ***", "RUN: at line 1", "Exit Code: -2147483648", " #0 0x000000ff é (é+0x1)", "<<<<<<", "Testing Time: 1s", "Failed: 18446744073709551615"];
        let lines: Vec<&str> = RULES.all.iter().flat_map(|rule| &rule.samples).flat_map(|sample| sample.log.lines()).chain(structure.into_iter().cycle().take(120)).collect();
        let piece = |(line, length): (usize, usize)| lines[line % lines.len()].bytes().take(length).chain(*b"\n");
        let log: Vec<u8> = picks.into_iter().flat_map(piece).collect();
        proptest::prop_assert!(read(log.as_slice(), Audience::Anyone).is_ok());
    }
}
