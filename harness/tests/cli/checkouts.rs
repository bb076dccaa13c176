//! Several checkouts of one project, which share compiled code through ccache.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{Project, Ran, sha256};

const MAIN: &str = r#"#include <assert.h>
#include <stdio.h>
#include <word.h>
int number(void);
int main(int argc, char **argv) {
  assert(argc == 1);
  char first[80];
  printf("%s %d %s %s", WORD, number(), __FILE__, fgets(first, 80, fopen(__FILE__, "r")));
}"#;
const LISTS: &str = "cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER_WORKS ON)
project(p C)
set(CMAKE_C_COMPILER_LAUNCHER ccache)
add_executable(tool main.c number.c)
target_include_directories(tool SYSTEM PRIVATE early include)";
const CMAKE: &str = "cmake: { args: [-DCMAKE_C_FLAGS=-g] }";
const SCRIPT: &str =
    r#"script: '"$CC" -g -Iearly -I"$PWD/include" "$PWD/main.c" number.c -o "$BUILD_DIR/tool"'"#;

/// The checkouts `project` and `other copy`, which is the older. Their compiler notes each file that it compiles.
fn checkouts(build: &str) -> Project {
    let project = Project::empty();
    let compiler = project.outside("bin/gcc");
    let note = format!(
        r#"case " $* " in *" -E "*) ;; *) printf '%s\n' "$@" | grep -oE '(main|number)\.c$' >>{};; esac"#,
        project.outside("compiled").display()
    );
    project.write_script("../bin/gcc", &format!("{note}\nexec gcc \"$@\""));
    let config = format!(
        "version: 1\ntargets: [{{ name: x86_64, cc: {} }}]\nbuild: {{ {build} }}\n\
         tools: {{ tool: '{{build}}/tool' }}\ncorpus: [main.c]\npipelines: {{ p: tool }}\n",
        compiler.display()
    );
    for folder in [OTHER, "."] {
        for (file, text) in [
            ("samebits.yaml", config.as_str()),
            ("CMakeLists.txt", LISTS),
            ("main.c", &format!("// in {folder}\n{MAIN}")),
            ("number.c", "int number(void) { return 1; }"),
            ("include/word.h", "#define WORD \"old\""),
            ("early/unused.h", ""),
        ] {
            project.write(&format!("{folder}/{file}"), text);
        }
    }
    project
}

const OTHER: &str = "../other copy";

fn run_in(project: &Project, folder: &str) -> Command {
    let mut command = project.command(&["run", "--json"]);
    command.current_dir(project.root.join(folder));
    command
}

/// The tool prints its own source's path, and the first line that it finds there.
#[track_caller]
fn assert_prints(ran: Ran, folder: &str, values: &str) -> Ran {
    let ran = ran.exits(0);
    assert_eq!(ran.run_findings(), [""; 0]);
    let expected = format!("{values} <root>/main.c // in {folder}\n");
    assert_eq!(ran.hash("p", "x86_64"), sha256(&expected), "{expected}");
    ran
}

#[track_caller]
fn assert_run(project: &Project, folder: &str, values: &str, compiled: &[&str]) -> Ran {
    project.write("../compiled", "");
    let ran = Ran::from(run_in(project, folder).output().unwrap());
    let ran = assert_prints(ran, folder, values);
    let noted = project.read("../compiled");
    let mut noted = Vec::from_iter(noted.lines());
    noted.sort();
    assert_eq!(noted, compiled);
    ran
}

fn compiles_only_what_differs(build: &str) -> Project {
    let mut project = checkouts(build);
    project.set_env("CCACHE_RECACHE", "1");
    assert_run(&project, ".", "old 1", &["main.c", "number.c"]);
    assert_run(&project, OTHER, "old 1", &[]);
    project.edit("number.c", "1", "2");
    assert_run(&project, ".", "old 2", &["number.c"]);
    assert_run(&project, OTHER, "old 1", &[]);
    project.edit("../other copy/include/word.h", "old", "new");
    let both = [OTHER, "."].map(|folder| {
        let mut command = run_in(&project, folder);
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        (folder, command.spawn().unwrap())
    });
    for ((folder, child), values) in both.into_iter().zip(["new 1", "old 2"]) {
        assert_prints(child.wait_with_output().unwrap().into(), folder, values);
    }
    project
}

#[test]
fn cmake_compiles_only_what_differs_between_checkouts() {
    let project = compiles_only_what_differs(CMAKE);
    assert_run(&project, ".", "old 2", &[]).never_says("Building");

    // A new job in CI has only the objects, and perhaps a header that hides another.
    let objects = project.cached("builds", "ccache");
    fs::rename(&objects, project.outside("saved")).unwrap();
    fs::remove_dir_all(project.outside("cache")).unwrap();
    fs::create_dir_all(objects.parent().unwrap()).unwrap();
    fs::rename(project.outside("saved"), &objects).unwrap();
    project.write("early/word.h", "#define WORD \"early\"");
    assert_run(&project, ".", "early 2", &["main.c"]);

    project.samebits(&["clean", "--builds"]).exits(0);
    assert!(!objects.exists());
    assert!(project.root.join("main.c").exists());
}

#[test]
fn a_script_compiles_only_what_differs_between_checkouts() {
    let project = compiles_only_what_differs(SCRIPT);
    let shelf = project.cached("builds", "project").join("shelf");
    assert_run(&project, ".", "old 2", &[]);
    assert_eq!(fs::read_dir(&shelf).unwrap().count(), 1);
    fs::rename(project.root.join(OTHER), project.outside("moved")).unwrap();
    project.write("../moved/main.c", format!("// in ../moved\n{MAIN}"));
    assert_run(&project, "../moved", "new 1", &[]);
    assert_eq!(fs::read_dir(&shelf).unwrap().count(), 1);
}

#[test]
fn messages_and_archives_name_the_checkouts_own_files() {
    let project = checkouts(SCRIPT);
    project.edit("samebits.yaml", "p: tool", "p: tool fail");
    project.samebits(&["build", "--archive", "../a"]).exits(0);
    let mut elsewhere = project.command(&["run", "--archive", "../a"]);
    elsewhere.env("SAMEBITS_CACHE", project.outside("another cache"));
    for ran in [
        project.samebits(&["run"]),
        elsewhere.output().unwrap().into(),
    ] {
        ran.exits(1).says("main.c:7").never_says("/checkout");
    }
    project.edit("main.c", "argc == 1", "nothing");
    let error = format!("{}/main.c:7", project.root.display());
    project.run(&[]).exits(2).says(&error);
}

#[test]
fn a_build_does_without_a_ccache_that_is_off_broken_or_missing() {
    let mut project = checkouts(SCRIPT);
    let all = ["main.c", "number.c"];
    project.hide(&["ccache", "apt-get", "sudo"]);
    assert_run(&project, ".", "old 1", &all);
    for fault in ["exit 1", "exit 0"] {
        let version = "[ $1 != --version ] || exec echo ccache version 4";
        project.write_script("../path/ccache", &format!("{version}\n{fault}"));
        assert_run(&project, ".", "old 1", &all);
    }

    // apt and sudo are scripts here, because a test must not change the host.
    fs::remove_file(project.outside("path/ccache")).unwrap();
    project.samebits(&["doctor"]).exits(0).says("ccache");
    let apt = r#"echo "$@" >../asked; ln -sf /usr/bin/ccache ../path"#;
    project.write_script("../path/apt-get", apt);
    project.write_script("../path/sudo", "exec \"$@\"");
    project.run(&["--install"]).exits(0);
    assert!(project.read("../asked").ends_with(" ccache\n"));
    assert_run(&project, ".", "old 1", &[]);
    project.set_env("CCACHE_DISABLE", "1");
    assert_run(&project, ".", "old 1", &all);
}
