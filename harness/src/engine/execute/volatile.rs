//! Masks what tools print on standard error about the run itself, and not about their input:
//! durations, dates, addresses, process ids, memory use and crash reports.
//!
//! What varies between two runs is found by running twice. These patterns are for what may agree
//! twice and still differ between targets, as an emulated tool is slower and has fixed addresses.
//! They are narrow, since whatever they match can show no difference.

use std::borrow::Cow;

use regex::{Captures, Regex};

const TIME: &str = "<time>";

pub fn mask(text: &str) -> String {
    let text = pattern!(r"(?s)(==\d+==ERROR: \w+Sanitizer: [\w-]+).*?(==\d+==ABORTING|\z)")
        .replace_all(text, "$1");
    let mut masked = String::new();
    for line in text.split_inclusive('\n') {
        if !is_left_out(line) {
            masked += &mask_line(line);
        }
    }
    masked
}

/// Lines whose presence or order depends on how the tool was started, or on how long it took.
fn is_left_out(line: &str) -> bool {
    let by_itself = pattern!(concat!(
        r"(?-u)",
        // QEMU and the dynamic loader.
        r"^qemu(-\w+)?: |^ERROR: ld\.so: |: no version information available \(required by ",
        // A reader that left early.
        r"|Broken pipe",
        // A frame in the stack dump of LLVM, a sanitizer, Rust or glibc.
        r"|^ *#\d+ +0x[0-9a-f]{6,} |^\d+ +[!-~]+ +0x[0-9a-f]{16}\b|^ +\d+: +0x[0-9a-f]+ - ",
        r"|^ +\d+: (<?\w+::|_+rust|rust_begin|__libc_start|_start$|<unknown>)|^ +at /rustc/",
        r"|\) ?\[0x[0-9a-f]+\]\s*$",
        // The table of LLVM's, MLIR's or GCC's timers, whose rows are sorted by time.
        r"|\d\.\d\d+ +\( *[\d.]+%\)|-{2,} ?(User|System|Wall) Time ?-{2,}|^ *TOTAL +: +\d+\.\d\d ",
    ));
    let is_share_of_time = line.contains('%')
        && pattern!(r"(?-u)\d ?%").is_match(line)
        && pattern!(r"(?i-u)\b(time|elapsed|cpu|eta)\b|\delapsed|it/s").is_match(line)
        && (duration().is_match(line) || clock().is_match(line));
    by_itself.is_match(line) || is_share_of_time
}

fn duration() -> &'static Regex {
    pattern!(concat!(
        r"(?<before>^|[^\w.%$@#-])[<~]?(\d+ ?(h|m|min) ?)*\d[\d,]*(\.\d+)?(e[-+]?\d+)?",
        r" ?([nuµμm]?s|[num]?secs?|(nano|micro|milli)?seconds?|mins?|minutes?)(?-u:\b)",
    ))
}

/// Whether a duration is what a compiler worked out for a circuit. If nanoseconds are a measurement
/// of the run instead, they vary, unless the clock is coarse: then they are none or millions.
fn is_result(duration: &str, line: &str) -> bool {
    let of_run = pattern!(
        r"(?i-u)\b(took|elapsed|spent|wall|cpu|runtime|duration|(done|finished|completed) in)|^ *time *[:=]"
    );
    let of_circuit = pattern!(r"(?i-u)\b(critical path|slack|clock period)\b");
    let nanoseconds = pattern!(r"^([\d,.]+) ?n").captures(duration);
    let is_fine = nanoseconds.is_some_and(|found| {
        let number = found[1].replace(',', "").parse::<f64>();
        number.is_ok_and(|number| number > 0.0 && number < 1e6)
    });
    (is_fine || of_circuit.is_match(line)) && !of_run.is_match(line)
}

fn mask_durations(line: &str) -> String {
    let masked = duration().replace_all(line, |found: &Captures<'_>| {
        let before = &found["before"];
        if is_result(&found[0][before.len()..], line) {
            found[0].to_owned()
        } else {
            format!("{before}{TIME}")
        }
    });
    masked.into_owned()
}

/// A time of day, or hours, minutes and seconds. `FILE:1:10:12` is neither.
fn clock() -> &'static Regex {
    pattern!(r"(?<before>^|[\s\[(=])(\d+:\d\d:\d\d([.,]\d+)?|\d+:\d\d\.\d+|\d\d:\d\d\])")
}

fn mask_line(line: &str) -> Cow<'_, str> {
    if !line.bytes().any(|byte| byte.is_ascii_digit()) {
        return line.into();
    }
    let date = pattern!(concat!(
        r"(?-u)\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[-+]\d\d:?\d\d)?",
        r"|\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(\w{3} +\d+|\d+ \w{3} \d{4}) \d\d:\d\d:\d\d",
    ));
    // A number without a unit, after a word that makes it a time.
    let labelled_time = pattern!(concat!(
        r"(?i-u)(?<before>\b(elapsed|took|duration)( time)?[ :=]+|\b(done|finished) in ",
        r"|\b(time|runtime|cpu|wall|(time|elapsed|duration)_[num]?s)( \(\w+\))? *[:=] *",
        r"|^(real|user|sys)\s+)\d+(\.\d+)?(e[-+]?\d+)?\b",
    ));
    // Any other word, or anything more on the line, could make these a result.
    let time_of_phase = pattern!(concat!(
        r"(?i-u)^(?<before> *(lex(ing)?|(pars|compil|optimi[sz])(e|ing|ation)|link(ing)?|codegen)",
        r"[ \t:=]+)\d+\.\d{2,3}(?<after>\s*)$",
    ));
    let memory_used =
        pattern!(r"(?i-u)^(?<before> *(used|using)[ :=]+)\d[\d,.]* ?[mg]i?b(?<after>\s*)$");
    let rate = pattern!(r"(?-u)\b\d[\d,.]* ?\w* ?/ ?s(ec)?\b");
    // Where Linux and QEMU put a 64-bit program, its heap, its libraries and its stack.
    let address = pattern!(concat!(
        r"(?-u)\b0x0*([5-7][0-9a-f]{11}|(aaa|fff|400)[0-9a-f]{9}",
        r"|(2aa|3ff|200)[0-9a-f]{8}|(3f|40|55)[0-9a-f]{8})\b",
    ));
    let labelled_address = pattern!(
        r"(?i-u)(?<before>\b(at|address|addr|pointer|ptr|pc)[ :=]+)0x[1-9a-f][0-9a-f]{5,}\b"
    );
    let process = pattern!(concat!(
        r"(?i-u)(?<before>\b(pid|tid|process id|thread id)[ :=]+|^==|^<scratch>/script: line )",
        r"\d+",
    ));

    let mut masked = replace(line.to_owned(), date, "<date>");
    masked = mask_durations(&replace(masked, clock(), TIME));
    for (pattern, placeholder) in [
        (labelled_time, TIME),
        (time_of_phase, TIME),
        (memory_used, "<size>"),
        (rate, "<rate>"),
        (address, "<address>"),
        (labelled_address, "<address>"),
        (process, "<id>"),
    ] {
        masked = replace(masked, pattern, placeholder);
    }
    if pattern!(r"(?i-u)\b(mem|memory|heap|peak|alloc(at)?ed)\b|rss|resident").is_match(line) {
        let size = pattern!(concat!(
            r"(?i-u)\b\d[\d,.]* ?([kmg]i?b|[kmg]bytes)\b",
            r"|(?<before>(rss|resident set size[ (a-z)]*)[ :=]+)\d+\w*",
        ));
        masked = replace(masked, size, "<size>");
    }
    // The parts of a total may have no unit of their own.
    if masked.contains(TIME) && pattern!(r"(?i-u)\b(wall|cpu|elapsed)").is_match(line) {
        masked = replace(masked, pattern!(r"(?-u)\b\d+\.\d+\b"), TIME);
    }
    if masked == line {
        return line.into();
    }
    // A number is padded to the width of its column.
    let padded = pattern!(r"[ \t]*(<(time|rate|address|id|size)>[ \t]*)+");
    let single_spaces =
        |found: &Captures<'_>| pattern!(r"[ \t]+").replace_all(&found[0], " ").into_owned();
    let masked = padded.replace_all(&masked, single_spaces);
    let masked = masked.replace("[ <", "[<").replace("( <", "(<");
    masked.trim_start_matches(' ').to_owned().into()
}

/// The groups `before` and `after`, if the pattern has them, are kept.
fn replace(text: String, pattern: &Regex, placeholder: &str) -> String {
    let with_label = |found: &Captures<'_>| {
        let [before, after] =
            ["before", "after"].map(|name| found.name(name).map_or("", |group| group.as_str()));
        format!("{before}{placeholder}{after}")
    };
    match pattern.replace_all(&text, with_label) {
        Cow::Owned(changed) => changed,
        Cow::Borrowed(_) => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_depends_on_the_run_reads_alike() {
        for (native, emulated) in [
            ("done in 0.12s", "done in 1m3.5s"),
            ("parse:   12 ms  ok", "parse: 1.2 seconds ok"),
            ("took 980µs", "took 1.5e+03 ms"),
            ("[0:00:01] linking", "[0:01:17.5] linking"),
            ("[  0.004s] pass", "[ 12.250s] pass"),
            ("took 980 ns", "took 12 us"),
            ("parse: 0 ns", "parse: 4,000,012 ns"),
            ("time: 980 ns", "time: 1.2 ms"),
            (
                "critical path search took 1 ms",
                "critical path search took 2 s",
            ),
            ("parse 0.00\n", "parse 0.03\n"),
            ("Linking:   0.004\n", "Linking:  12.250\n"),
            ("used 0 MB\n", "used 10 MB\n"),
            ("took <1ms", "took 12ms"),
            ("finished in 0.00", "finished in 0.25"),
            (
                "Walltime 0.013 s (elab=0.000); alloced 8.9 MB",
                "Walltime 1.2 s (elab=0.4); alloced 31 MB",
            ),
            ("elapsed: 0", "elapsed: 3.25"),
            ("Time (s): 0.01", "Time (s): 2"),
            ("real\t0m0.004s", "real\t0m1.250s"),
            ("user 0.00", "user 0.52"),
            ("2026-01-02T03:04:05Z go", "2026-01-03T00:00:00.123Z go"),
            ("Tue Dec 29 12:13:01 2026", "Wed Dec 30 00:00:00 2026"),
            ("wrote at 120.5 MB/s", "wrote at 900 kB/s"),
            ("op 0x55d0c0de0120 erased", "op 0x2aa00012340 erased"),
            ("sp 0x00007ffd12345678", "sp 0x0000005502812340"),
            ("node 0xaaaad1234560", "node 0x400000812340"),
            ("object at 0x404040", "object at 0x1002068"),
            ("pid 12: ok", "pid 34567: ok"),
            ("==12==WARNING", "==345==WARNING"),
            ("MEM: 12.50 MB peak", "MEM: 1.1 GB peak"),
            ("maxrss=1200", "maxrss=56000"),
            (
                "  ----Wall Time----  ----Name----\n  0.0001 ( 60.0%)  A\n  0.0000 ( 40.0%)  B\n",
                "  ---User Time---\n  0.2001 ( 70.0%)  B\n  0.0900 ( 30.0%)  A\n",
            ),
            (
                "Time spent: 60% 1x abc (0 sec), 40% 2x read (0 sec)\n",
                "Time spent: 80% 2x read (3 sec), 20% 1x abc (1 sec)\n",
            ),
            ("a\n", "a\nqemu-s390x: warning: facility is missing\n"),
            (
                "a\n   3: std::rt::lang_start\n      at /rustc/1/rt.rs:1\n",
                "a\n",
            ),
            (
                "==1==ERROR: AddressSanitizer: heap-use-after-free on 0x10\n#0 f\n==1==ABORTING\n",
                "==2==ERROR: AddressSanitizer: heap-use-after-free on 0x20\n==2==ABORTING\n",
            ),
        ] {
            assert_eq!(mask(native), mask(emulated));
        }
    }

    #[test]
    fn what_is_said_of_the_input_is_kept() {
        for text in [
            "warning: value -12",
            "constant 0xdeadbeef, 0x7ff8000000000000 or 0x0102030405060708",
            "bad magic 0xcafebabe1234 at 0x01020304",
            "a.mlir:10:12:34: error: 5 symbols, 3 stores",
            "  %5s = foo i32 4, latency 12 cycles",
            "a buffer of 4 KB is 50% full",
            "real 1.5 is out of range",
            "#5 is unused",
        ] {
            let line = format!("error: {text}\n");
            assert_eq!(mask(&line), line);
        }
        for line in [
            "critical path delay 12 ns\n",
            "critical path delay 0 ns, slack 1.5 us\n",
            "latency: 2.50ns\n",
            "area 0.03\n",
            "parse 0.03 as f32\n",
            "used 10 MB of BRAM\n",
            "used 12 KB\n",
        ] {
            assert_eq!(mask(line), line);
        }
    }
}
