//! Cuts the text of a yosys script into single commands as yosys does, and joins them again.

/// Scripts that include each other are followed no further than this many files.
const MOST_SCRIPT_FILES: usize = 64;

/// Gives the text of a script file, unless its commands are not to be taken out of it.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;
/// The names and contents of the files that stand for here-documents.
pub type HereDocuments = Vec<(String, Vec<u8>)>;

pub struct Reader<'a> {
    read: ReadFile<'a>,
    files_read: usize,
    pub commands: Vec<String>,
    pub here_documents: HereDocuments,
}

impl<'a> Reader<'a> {
    pub fn new(read: ReadFile<'a>) -> Self {
        Self {
            read,
            files_read: 0,
            commands: Vec::new(),
            here_documents: Vec::new(),
        }
    }

    /// `text` is the value of a `-p`.
    pub fn add_text(&mut self, text: &str) -> Result<(), String> {
        if is_shell_command(text) {
            return self.add(text.trim().to_owned());
        }
        text.lines()
            .flat_map(split_line)
            .try_for_each(|command| self.add(command))
    }

    /// Only a file can have labels, continued lines and here-documents.
    pub fn add_file(&mut self, name: &str) -> Result<(), String> {
        self.files_read += 1;
        if self.files_read > MOST_SCRIPT_FILES {
            return Err(format!(
                "it runs more than {MOST_SCRIPT_FILES} script files"
            ));
        }
        let Some(text) = (self.read)(name) else {
            if !name.starts_with('/') || name.starts_with("/dev/") {
                return Err(format!("the script {name} cannot be read"));
            }
            self.commands.push(format!("script {name}"));
            return Ok(());
        };
        let mut lines = text.lines();
        while let Some(first) = lines.next() {
            let mut line = first.to_owned();
            while line.ends_with('\\')
                && let Some(next) = lines.next()
            {
                line.pop();
                line += next;
            }
            let line = pattern!(r"^\s*[^\s#]\S*:(\s|$)").replace(&line, "");
            if is_shell_command(&line) {
                self.add_text(&line)?;
                continue;
            }
            for command in split_line(&line) {
                let command = self.take_here_document(command, &mut lines);
                self.add(command)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, command: String) -> Result<(), String> {
        match pattern!(r"^script (\S+)$").captures(&command) {
            Some(parts) if (self.read)(&parts[1]).is_some() => return self.add_file(&parts[1]),
            _ => self.commands.push(command),
        }
        Ok(())
    }

    /// If `command` ends in `<<EOT`, moves `lines` up to that marker into a file, and names that.
    fn take_here_document(&mut self, command: String, lines: &mut std::str::Lines<'_>) -> String {
        let Some(parts) = pattern!(r"^((\S+).*?) << ?(\S+)$").captures(&command) else {
            return command;
        };
        let mut text = String::new();
        for line in lines.take_while(|line| !line.trim_start().starts_with(&parts[3])) {
            text += line;
            text.push('\n');
        }
        let extension = match &parts[2] {
            "read_verilog" => "v",
            "read_rtlil" | "read_ilang" => "il",
            _ => "txt",
        };
        let name = format!("here-{}.{extension}", self.here_documents.len() + 1);
        let command = format!("{} {name}", &parts[1]);
        self.here_documents.push((name, text.into_bytes()));
        command
    }
}

/// A semicolon ends a command only at the end of a word. Two stand for `clean`, and three for
/// `clean -purge`.
fn split_line(line: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    for word in pattern!(r#"".*?";?(\s|$)|\S+"#).find_iter(line) {
        let word = word.as_str().trim_end();
        if word.starts_with('#') {
            break;
        }
        let bare = word.trim_end_matches(';');
        if !bare.is_empty() {
            words.push(bare);
        }
        let semicolons = word.len() - bare.len();
        if semicolons > 0 {
            commands.push(std::mem::take(&mut words).join(" "));
        }
        match semicolons {
            2 => commands.push("clean".to_owned()),
            3 => commands.push("clean -purge".to_owned()),
            _ => {}
        }
    }
    commands.push(words.join(" "));
    commands.retain(|command| !command.is_empty());
    commands
}

/// The arguments that run `commands`. A shell command takes all of its text, so it gets a `-p` of
/// its own.
pub fn as_args(commands: &[String]) -> Vec<String> {
    commands
        .chunk_by(|a, b| !is_shell_command(a) && !is_shell_command(b))
        .flat_map(|group| ["-p".to_owned(), group.join("; ")])
        .collect()
}

fn is_shell_command(text: &str) -> bool {
    text.trim_start().starts_with('!')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_ends_at_a_semicolon_after_a_word_or_at_the_end_of_its_line() {
        for (text, expected) in [
            ("proc;  opt -fast ;", &["proc", "opt -fast"][..]),
            ("a;; b;;;", &["a", "clean", "b", "clean -purge"]),
            ("abc -script +a;b # c; d\ne", &["abc -script +a;b", "e"]),
            (r#"log "a;  # b"; c"#, &[r#"log "a;  # b""#, "c"]),
            ("!echo a; echo b", &["!echo a; echo b"]),
        ] {
            let mut reader = Reader::new(&|_| None);
            reader.add_text(text).unwrap();
            assert_eq!(reader.commands, expected);
        }
    }

    #[test]
    fn a_file_has_labels_continued_lines_here_documents_and_other_files() {
        let read = |name: &str| {
            match name {
            "main" => Some(
                "read_verilog -sv <<EOT\nmodule m; # x\n EOT\nfine: opt \\\n-fast\n!ls; ls\nscript inner"
                    .to_owned(),
            ),
            "inner" => Some("end:\nstat\r\n".to_owned()),
            _ => Some("script endless".to_owned()),
        }
        };
        let mut reader = Reader::new(&read);
        reader.add_file("main").unwrap();
        assert_eq!(
            as_args(&reader.commands).join("|"),
            "-p|read_verilog -sv here-1.v; opt -fast|-p|!ls; ls|-p|stat"
        );
        let document = ("here-1.v".to_owned(), b"module m; # x\n".to_vec());
        assert_eq!(reader.here_documents, [document]);
        assert!(reader.add_file("endless").is_err());
    }
}
