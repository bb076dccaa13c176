//! Cuts an output into the parts that are programs of their own.

use foldhash::HashSet;

/// A part, and the line at which it starts.
pub type Part<'a> = (u32, &'a str);

fn cut_at(text: &str, offsets: impl Iterator<Item = usize>) -> Vec<Part<'_>> {
    let bounds: Vec<usize> = std::iter::once(0)
        .chain(offsets)
        .chain([text.len()])
        .collect();
    let mut line = 0;
    let part = |bounds: &[usize]| {
        let (start, part) = (line, &text[bounds[0]..bounds[1]]);
        line += memchr::memchr_iter(b'\n', part.as_bytes()).count() as u32;
        (start, part)
    };
    bounds.windows(2).map(part).collect()
}

/// The chunks of `--split-input-file` output or of an IR dump.
pub fn chunks(text: &str) -> Vec<Part<'_>> {
    cut_at(
        text,
        memchr::memmem::find_iter(text.as_bytes(), "\n// -----").map(|at| at + 1),
    )
}

/// Separates printed IR from the remarks and logs around it. `None` if there are none, or if the
/// parts would not stand alone.
pub fn apart_from_messages(text: &str) -> Option<Vec<Part<'_>>> {
    let starts_ir = pattern!(
        r#"^((%\S+(, %\S+)* = )?("[\w$]+\.[^"]+"\(|[\w$]+\.[\w$.]+(\s|\(|$))|module\b|[#!]\S+ = )"#
    );
    let (mut offsets, mut offset, mut in_ir) = (Vec::new(), 0, true);
    for line in text.split_inclusive('\n') {
        let continues = line.starts_with([' ', '\t', '\r', '\n', '}', ')', '^'])
            || ["//", "{-#", "#-}"]
                .iter()
                .any(|start| line.starts_with(start));
        if !continues && starts_ir.is_match(line) != in_ir {
            in_ir = !in_ir;
            offsets.push(offset);
        }
        offset += line.len();
    }
    let parts = cut_at(text, offsets.into_iter());
    let everywhere = aliases_defined_in(text);
    let stands_alone = |(_, part): &Part<'_>| {
        let own = aliases_defined_in(part);
        pattern!(r"[#!][\w$.]+")
            .find_iter(part)
            .all(|alias| own.contains(alias.as_str()) || !everywhere.contains(alias.as_str()))
    };
    // Messages are compared as text, so only the IR between them has to have its aliases.
    (parts.len() > 1 && parts.iter().step_by(2).all(stands_alone)).then_some(parts)
}

fn aliases_defined_in(text: &str) -> HashSet<&str> {
    pattern!(r"(?m)^([#!][\w$.]+) = ")
        .captures_iter(text)
        .map(|found| found.extract::<1>().1[0])
        .collect()
}
