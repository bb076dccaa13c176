//! Reads yosys's command line into the commands that it runs, in their order: those of the script
//! file, then those of each `-p`, then the backend's.

use std::path::Path;

use super::commands::{HereDocuments, ReadFile, Reader};

const OPTIONS_WITH_VALUE: &str = "mfhbopLlvscWwerDPExBy";

#[derive(Default)]
pub struct Arguments {
    /// Those that say nothing about what is read, run or written.
    pub options: Vec<String>,
    /// The files that yosys reads before any command, with the options for that.
    pub input_args: Vec<String>,
    pub commands: Vec<String>,
    pub here_documents: HereDocuments,
}

impl Arguments {
    /// An error says why the commands are not known.
    pub fn parse(args: &[String], read: ReadFile<'_>) -> Result<Self, String> {
        let (options, mut files) = split_options(args)?;
        let mut parsed = Self::default();
        let (mut script_file, mut output, mut backend) = (None, None, None);
        let mut texts = Vec::new();
        for (letter, value) in options {
            match (letter, value) {
                ('c' | 'y' | 'C', _) => return Err(NOT_A_PLAIN_SCRIPT.to_owned()),
                ('s', value) => script_file = value,
                ('o', value) => output = value,
                ('b', value) => backend = value,
                ('p', Some(text)) => texts.push(text),
                ('S', _) => texts.push("synth"),
                ('v', Some(level)) => parsed.options.push(format!("-v{level}")),
                ('f' | 'r', Some(value)) => {
                    parsed
                        .input_args
                        .extend([format!("-{letter}"), value.into()]);
                }
                (_, value) => {
                    parsed.options.push(format!("-{letter}"));
                    parsed.options.extend(value.map(str::to_owned));
                }
            }
        }

        // Scripts at the end of the files run just as `-s` does.
        let mut scripts = Vec::from_iter(script_file);
        if parsed.input_args.is_empty() {
            while let Some(script) = files.pop_if(|file| file.ends_with(".ys")) {
                scripts.insert(0, script);
            }
        }
        if files.iter().any(|file| file.ends_with(".tcl")) {
            return Err(NOT_A_PLAIN_SCRIPT.to_owned());
        }
        if let Some(script) = files.iter().find(|file| file.ends_with(".ys")) {
            return Err(format!("{script} is among the inputs; give it with `-s`"));
        }
        parsed
            .input_args
            .extend(files.into_iter().map(str::to_owned));

        let mut reader = Reader::new(read);
        for script in scripts {
            reader.add_file(script)?;
        }
        for text in texts {
            reader.add_text(text)?;
        }
        parsed.commands = reader.commands;
        parsed.here_documents = reader.here_documents;
        parsed.commands.extend(writing_command(backend, output)?);
        if parsed.commands.is_empty() {
            return Err("yosys is given no commands with `-p` or `-s`".to_owned());
        }
        Ok(parsed)
    }
}

const NOT_A_PLAIN_SCRIPT: &str = "a Tcl or Python script cannot be cut into commands";

/// An option's letter, and its value if it takes one.
type ShortOption<'a> = (char, Option<&'a str>);

/// The options as `getopt` reads them, and the other arguments.
fn split_options(args: &[String]) -> Result<(Vec<ShortOption<'_>>, Vec<&str>), String> {
    let (mut options, mut files) = (Vec::new(), Vec::new());
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        if arg.starts_with("--") {
            return Err(format!("`{arg}` is not one of yosys's one-letter options"));
        }
        if !arg.starts_with('-') || arg == "-" {
            files.push(arg);
            continue;
        }
        for (offset, letter) in arg.char_indices().skip(1) {
            if !OPTIONS_WITH_VALUE.contains(letter) {
                options.push((letter, None));
                continue;
            }
            let value = match &arg[offset + 1..] {
                "" => args.next().ok_or(format!("`-{letter}` has no value"))?,
                joined => joined,
            };
            options.push((letter, Some(value)));
            break;
        }
    }
    Ok((options, files))
}

/// The command that `-b` and `-o` stand for. It is a pass like any other, since a backend can differ
/// by itself.
fn writing_command(backend: Option<&str>, output: Option<&str>) -> Result<Option<String>, String> {
    if backend.is_none() && output.is_none() {
        return Ok(None);
    }
    let output = output.unwrap_or("-");
    let extension = Path::new(output).extension().and_then(|it| it.to_str());
    let backend = match (backend, extension) {
        (Some(backend), _) if backend != "auto" => backend,
        _ if output == "-" => "rtlil",
        (_, Some("v")) => "verilog",
        (_, Some("sv")) => "verilog -sv",
        (_, Some("il")) => "rtlil",
        (_, Some("cc")) => "cxxrtl",
        (_, Some("aig")) => "aiger",
        (_, Some(same @ ("blif" | "edif" | "json"))) => same,
        _ => {
            return Err(format!(
                "the backend for {output} is not known; name it with `-b`"
            ));
        }
    };
    if output.contains([' ', '\t', ';', '#']) {
        Ok(Some(format!("write_{backend} \"{output}\"")))
    } else {
        Ok(Some(format!("write_{backend} {output}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(command: &str) -> Result<String, String> {
        let read = |name: &str| Some(name.strip_suffix(".ys")?.to_owned());
        let parsed = Arguments::parse(&shlex::split(command).unwrap(), &read)?;
        let parts = [parsed.options, parsed.input_args, parsed.commands];
        Ok(parts.map(|words| words.join(",")).join(" | "))
    }

    #[test]
    fn commands_come_in_the_order_in_which_yosys_runs_them() {
        for (command, expected) in [
            (
                "-o x.sv -p a -S -s b.ys -pc",
                " |  | b,a,synth,c,write_verilog -sv x.sv",
            ),
            ("-Qql log -v 2 -qp a in.v", "-Q,-q,-l,log,-v2,-q | in.v | a"),
            ("-s /build/own -p a", " |  | script /build/own,a"),
            ("in.v a.ys b.ys -s c.ys", " | in.v | a,b,c"),
            (
                "-r top in.v -b 'blif -gates'",
                " | -r,top,in.v | write_blif -gates -",
            ),
            ("-o 'a b.json'", " |  | write_json \"a b.json\""),
        ] {
            assert_eq!(parse(command).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn what_is_not_understood_is_refused_with_a_reason() {
        for (command, reason) in [
            ("flow.tcl", "Tcl"),
            ("a.ys in.v", "give it with `-s`"),
            ("-s absent", "absent cannot be read"),
            ("--top a -p b", "`--top`"),
            ("-q in.v", "no commands"),
            ("-qp", "`-p` has no value"),
            ("-o out.xyz", "name it with `-b`"),
        ] {
            assert!(parse(command).unwrap_err().contains(reason), "{command}");
        }
    }
}
