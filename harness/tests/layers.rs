//! A layer imports only from the layers below it, and the modules of one layer form no circle.
//! Only `base/debian` knows the package manager.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use regex::Regex;

/// From the bottom up.
const LAYERS: [&str; 9] = [
    "base",
    "model",
    "analysis",
    "project",
    "store",
    "toolchain",
    "engine",
    "present",
    "cli",
];

/// A path from the crate's root, such as `["store", "cache", "Cache"]`.
type ItemPath = Vec<String>;

/// The paths that start at `tokens`. A `use` with braces has several.
fn paths_at(tokens: &[TokenTree], prefix: &[String]) -> Vec<ItemPath> {
    let mut path = prefix.to_vec();
    let mut rest = tokens;
    loop {
        match rest.first() {
            Some(TokenTree::Ident(name)) if name == "crate" => path.clear(),
            Some(TokenTree::Ident(name)) if name == "super" => _ = path.pop(),
            Some(TokenTree::Ident(name)) if name == "self" => {}
            Some(TokenTree::Ident(name)) => path.push(name.to_string()),
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
                let inner: Vec<TokenTree> = group.stream().into_iter().collect();
                return inner
                    .split(|token| is_punctuation(token, ','))
                    .filter(|branch| !branch.is_empty())
                    .flat_map(|branch| paths_at(branch, &path))
                    .collect();
            }
            _ => return vec![path],
        }
        if !starts_with_separator(&rest[1..]) {
            return vec![path];
        }
        rest = &rest[3..];
    }
}

fn is_punctuation(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == wanted)
}

fn starts_with_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [first, second, ..] if is_punctuation(first, ':') && is_punctuation(second, ':'))
}

/// Every path in `code` that starts with `crate::` or `super::`, in a `use` or anywhere else.
fn imports(code: TokenStream, module: &[String]) -> Vec<ItemPath> {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let mut found = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Ident(name) if name == "crate" || name == "super" => {
                let is_inside_a_path = index >= 2 && starts_with_separator(&tokens[index - 2..]);
                if !is_inside_a_path && starts_with_separator(&tokens[index + 1..]) {
                    found.extend(paths_at(&tokens[index..], module));
                }
            }
            TokenTree::Group(group) => {
                let mut inner = module.to_vec();
                if let [.., TokenTree::Ident(keyword), TokenTree::Ident(name)] = &tokens[..index]
                    && keyword == "mod"
                {
                    inner.push(name.to_string());
                }
                found.extend(imports(group.stream(), &inner));
            }
            _ => {}
        }
    }
    found
}

fn module_of(file: &str) -> ItemPath {
    let path = file.trim_end_matches(".rs").trim_end_matches("/mod");
    path.split('/').map(str::to_owned).collect()
}

fn height(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|name| *name == layer)
}

/// For each module of a layer, the modules of the same layer that it imports.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn reachable_from<'a>(graph: &'a Graph, start: &str) -> BTreeSet<&'a String> {
    let mut reached = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(module) = waiting.pop() {
        for next in graph.get(module).into_iter().flatten() {
            if reached.insert(next) {
                waiting.push(next);
            }
        }
    }
    reached
}

/// `files` are the sources below `harness/src`, each with its path from there.
fn violations(files: &[(String, String)]) -> Vec<String> {
    let mut violations = Vec::new();
    let mut graph = Graph::new();
    for (file, code) in files {
        let module = module_of(file);
        let Some(own_height) = height(&module[0]) else {
            violations.push(format!("{file} is in no layer"));
            continue;
        };
        for import in imports(code.parse().unwrap(), &module) {
            match import.first().and_then(|layer| height(layer)) {
                Some(other) if other < own_height => {}
                Some(other) if other == own_height => {
                    let [from, to] =
                        [&module, &import].map(|path| path[..path.len().min(2)].join("::"));
                    if from != to {
                        graph.entry(from).or_default().insert(to);
                    }
                }
                _ => violations.push(format!("{file} imports {} from above", import.join("::"))),
            }
        }
    }
    for (from, targets) in &graph {
        for to in targets {
            if reachable_from(&graph, to).contains(from) {
                violations.push(format!("{from} imports {to}, which leads back to it"));
            }
        }
    }
    violations
}

/// The Rust files below `harness/src`, each with its path from there.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/src");
    let files: Vec<(String, String)> = walkdir::WalkDir::new(&root)
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            (name, std::fs::read_to_string(path).unwrap())
        })
        .collect();
    assert!(files.len() > LAYERS.len());
    files
}

#[test]
fn the_source_keeps_to_its_layers() {
    let mut files = sources();
    // The files in the root itself are the crate's entry points, above every layer.
    files.retain(|(file, _)| file.contains('/'));
    assert_eq!(violations(&files), [""; 0]);
}

#[test]
fn a_violation_is_found_however_it_is_written() {
    let upward = &["model/a.rs imports store::cache from above"][..];
    for (code, expected) in [
        ("use crate::base::text;", &[][..]),
        (
            "// use crate::store::cache;\nconst A: &str = \"crate::store\";",
            &[],
        ),
        ("pub(crate) fn f() {} mod tests { use super::*; }", &[]),
        ("use crate::store::cache;", upward),
        ("use crate::{base::text, store::{cache as other}};", upward),
        ("use super::super::store::cache;", upward),
        (
            "mod tests { use super::super::super::store::cache; }",
            upward,
        ),
        (
            "fn f() { println!(\"{}\", crate::store::cache()); }",
            upward,
        ),
        (
            "use crate::internals;",
            &["model/a.rs imports internals from above"],
        ),
        (
            "use super::b::B;",
            &[
                "model::a imports model::b, which leads back to it",
                "model::b imports model::c, which leads back to it",
                "model::c imports model::a, which leads back to it",
            ],
        ),
    ] {
        let files = [
            ("model/a.rs", code),
            ("model/b/mod.rs", "use crate::model::c::C;"),
            ("model/c/inner.rs", "use super::super::a::A;"),
        ];
        let files = files.map(|(file, code)| (file.to_owned(), code.to_owned()));
        assert_eq!(violations(&files), expected, "{code}");
    }
    let stray = [("misc/a.rs".to_owned(), String::new())];
    assert_eq!(violations(&stray), ["misc/a.rs is in no layer"]);
}

/// The identifiers and literals in `code`, without those of its doc comments.
fn words(code: TokenStream) -> Vec<String> {
    let mut found = Vec::new();
    for token in code {
        match token {
            TokenTree::Group(group) if is_doc_comment(&group) => {}
            TokenTree::Group(group) => found.extend(words(group.stream())),
            TokenTree::Ident(_) | TokenTree::Literal(_) => found.push(token.to_string()),
            TokenTree::Punct(_) => {}
        }
    }
    found
}

/// The lexer turns a doc comment into `#[doc = "…"]`.
fn is_doc_comment(group: &Group) -> bool {
    let first = group.stream().into_iter().next();
    group.delimiter() == Delimiter::Bracket
        && matches!(first, Some(TokenTree::Ident(name)) if name == "doc")
}

/// The identifiers and literals in `code` that name apt or dpkg.
fn package_manager_mentions(code: &str) -> Vec<String> {
    // A whole word, perhaps after an escape such as `\n`, or a part of a name in CamelCase.
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i:(^|[^a-z]|\\[nt])(apt|dpkg)($|[^a-z]))|(Apt|Dpkg)($|[^a-z])").unwrap()
    });
    let mut mentions = words(code.parse().unwrap());
    mentions.retain(|word| MENTION.is_match(word));
    mentions
}

#[test]
fn only_one_folder_knows_the_package_manager() {
    let mut mentions = Vec::new();
    for (file, code) in sources() {
        if !file.starts_with("base/debian/") {
            for mention in package_manager_mentions(&code) {
                mentions.push(format!("{file}: {mention}"));
            }
        }
    }
    assert_eq!(mentions, [""; 0]);
}

#[test]
fn a_mention_of_the_package_manager_is_found_in_code_but_not_in_comments() {
    for (code, is_mention) in [
        (r#"fn f() { Command::new("apt-get"); }"#, true),
        (r#"const A: [&str; 1] = ["/usr/bin/dpkg-deb"];"#, true),
        (r#"fn f() { bail!("try:\napt install {name}"); }"#, true),
        ("fn run_apt() {}", true),
        ("struct HostAptCache;", true),
        ("const DPKG: u8 = 0;", true),
        ("//! apt\n/// Installs with apt\nfn f() {} // dpkg", false),
        (r#"const CAPTURE: &str = "adapt a chapter aptly";"#, false),
    ] {
        let mentions = package_manager_mentions(code);
        assert_eq!(!mentions.is_empty(), is_mention, "{code}");
    }
}
