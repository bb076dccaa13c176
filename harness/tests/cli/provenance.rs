//! What is tested is what was built: for that target, by its compiler, and from today's sources.

use std::fs;

use crate::support::{NATIVE, Project, Ran, sha256};

const TWO: &str = "[x86_64, { name: unsigned, from: x86_64, flags: [-funsigned-char] }]";
const MAIN: &str = "int printf(const char *, ...), value(void);
int main(void) { printf(\"%d\", value()); }";
/// -12 on x86_64, and 244 with `-funsigned-char`.
const VALUE: &str = "int value(void) { return (char)0xF4; }";
const MAKEFILE: &str = "t: main.o libv.a\n\t$(CC) main.o -L. -lv -o t
libv.a: value.o\n\tar rc libv.a value.o\n";
const LISTS: &str = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n";

fn project(targets: &str, build: &str) -> Project {
    let project = Project::empty();
    let rest = "tools: { t: '{build}/t' }\npipelines: { p: { run: t, corpus: [main.c] } }";
    project.write("main.c", MAIN).write("value.c", VALUE).write(
        "samebits.yaml",
        format!("version: 1\ntargets: {targets}\nbuild: {build}\n{rest}\n"),
    );
    project
}

fn scripted(targets: &str, script: &str) -> Project {
    let project = project(targets, "{ script: bash build.sh }");
    project
        .write("build.sh", script)
        .write("Makefile", MAKEFILE);
    project
}

fn build(project: &Project) -> Ran {
    project.samebits(&["build"])
}

fn by_hand(project: &Project, command: &str) {
    let mut shell = std::process::Command::new("sh");
    let output = shell
        .args(["-c", command])
        .current_dir(&project.root)
        .output();
    Ran::from(output.unwrap()).exits(0);
}

#[track_caller]
fn assert_prints(project: &Project, expected: &str) {
    assert_eq!(
        project.run(&[]).exits(0).hash("p", "x86_64"),
        sha256(expected)
    );
}

#[test]
fn code_that_was_not_compiled_for_a_target_is_refused() {
    for (script, complaint) in [
        (
            "make libv.a; $CC main.c -L. -lv -s -o $BUILD_DIR/t",
            "{build}/t is linked from value.o, which belongs to the build for x86_64",
        ),
        (
            "$CC -shared value.c -o v.so; $CC main.c $PWD/v.so -o $BUILD_DIR/t",
            "the builds for unsigned and x86_64 share v.so",
        ),
        (
            "gcc main.c value.c -o $BUILD_DIR/t",
            "was compiled by `gcc`",
        ),
        (
            "$CC main.c value.c -o real; printf '#!/bin/sh\\n%s/real' $PWD | install /dev/stdin $BUILD_DIR/t",
            "real belongs to the build for unsigned",
        ),
        (
            "[ -e v.s ] || $CC -S value.c -o v.s; $CC main.c v.s -o $BUILD_DIR/t",
            "{build}/t is linked from v.s, which belongs to the build for x86_64",
        ),
        (
            "/usr/bin/gcc -c value.c; $CC main.c value.o -o $BUILD_DIR/t",
            "was not compiled with the compiler and flags of unsigned",
        ),
    ] {
        build(&scripted(TWO, script)).exits(2).says(complaint);
    }
}

/// Its tool starts or loads the file that its input names, so no text of the build has that path.
fn with_driver(script: &str, used: &str) -> Project {
    let driver = r#"#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
    char line[4096] = {0};
    scanf("%4000[^\n]", line);
    if (!strstr(line, ".so")) return system(line) != 0;
    int (*value)(void) = dlsym(dlopen(line, RTLD_NOW), "value");
    printf("%d", value());
}"#;
    let project = scripted(TWO, &format!("{script}\n$CC driver.c -o $BUILD_DIR/t"));
    project
        .write("driver.c", driver)
        .write("used.txt", used)
        .edit(
            "samebits.yaml",
            "run: t, corpus: [main.c]",
            "run: 'B={build} t <{input}', corpus: [used.txt]",
        );
    project
}

#[test]
fn a_step_may_not_start_or_load_code_that_was_not_compiled_for_its_target() {
    for (preparation, script, used, complaint) in [
        (
            "true",
            "[ -e v.so ] || $CC -shared value.c -o v.so",
            "./v.so",
            "`t` used v.so, which belongs to the build for x86_64",
        ),
        (
            "make back",
            "make back",
            "./back",
            "`t` used back, which belongs to the build for",
        ),
        (
            "true",
            "/usr/bin/gcc main.c value.c -o back",
            "./back",
            "`t` used back, which was not compiled with the compiler and flags of unsigned",
        ),
    ] {
        let project = with_driver(script, used);
        project.write("Makefile", "back:\n\t$(CC) main.c value.c -o $@");
        by_hand(&project, preparation);
        project.run(&[]).exits(2).says(complaint);
    }
}

#[test]
fn an_archive_knows_the_code_that_its_steps_may_not_use_and_is_unpacked_again_after_damage() {
    let project = with_driver("gcc main.c value.c -o $BUILD_DIR/back", "$B/back");
    let archive = ["--target", "unsigned", "--archive", "../archives"];
    project
        .samebits(&[&["build"], &archive[..]].concat())
        .exits(0);
    for _ in 0..2 {
        let ran = project.run(&archive).exits(2);
        ran.says("back, which was compiled by `gcc`");
        fs::write(
            project.cached("builds", "archive").join("build/t"),
            "damaged",
        )
        .unwrap();
    }
}

#[test]
fn a_step_may_start_a_prebuilt_program_and_read_another_targets_as_data() {
    let script = "$CC main.c value.c -o shared";
    let project = with_driver(script, "./prebuilt && head -c 1 shared");
    by_hand(&project, "gcc main.c value.c -o prebuilt");
    project.run(&[]).exits(0);
}

#[test]
fn a_generator_that_fails_unnoticed_leaves_nothing_to_test() {
    let script = "cat table >$BUILD_DIR/new && mv $BUILD_DIR/{new,made.c}
$CC main.c $BUILD_DIR/made.c -o $BUILD_DIR/t";
    let project = scripted(NATIVE, script);
    build(project.write("table", VALUE)).exits(0);
    fs::remove_file(project.root.join("table")).unwrap();
    build(&project).exits(2);
}

#[test]
fn a_makefile_that_a_wildcard_includes_is_followed() {
    let project = scripted(NATIVE, "make");
    project.edit("samebits.yaml", "build.sh", "build.sh, inputs: ['*.c']");
    let rules = "include $(wildcard *.mk)\n$(BUILD_DIR)/t:\n\t$(CC) $(F) main.c value.c -o $@";
    build(project.write("Makefile", rules)).exits(0);
    assert_prints(project.write("f.mk", "F = -funsigned-char"), "244");
    build(&project).exits(0).never_says("Building");
    assert_prints(project.write("f.mk", "F ="), "-12");
}

#[test]
fn cmake_follows_a_file_that_it_read_and_a_new_match_of_a_glob() {
    let project = project(NATIVE, "{ cmake: {} }");
    let targets = "file(STRINGS default.txt default)
option(UNSIGNED \"\" ${default})
file(GLOB_RECURSE sources *.c)
add_executable(t ${sources})
target_compile_options(t PRIVATE $<$<BOOL:${UNSIGNED}>:-funsigned-char>)";
    project.write("CMakeLists.txt", [LISTS, targets].concat());
    build(project.write("default.txt", "OFF")).exits(0);
    assert_prints(project.write("default.txt", "ON"), "244");
    build(&project).exits(0).never_says("Building");
    project.write("more/new.c", "#error seen");
    build(&project).exits(2).says("seen");
}

#[test]
fn make_in_the_source_tree_serves_only_one_target_even_in_separate_runs() {
    for preparation in ["true", "make"] {
        let project = scripted(TWO, "make && cp t $BUILD_DIR");
        by_hand(&project, preparation);
        project.run(&["--target", "x86_64"]).exits(0);
        let ran = project.run(&["--target", "unsigned"]).exits(2);
        ran.says("belongs to the build for x86_64");
        project.edit("build.sh", "make", "make -B");
        project.run(&[]).exits(1);
    }
}

#[test]
fn generators_prebuilt_files_and_equal_bytes_are_no_fault() {
    let script = "gcc main.c value.c -o $BUILD_DIR/gen
echo \"int value(void) { return $($BUILD_DIR/gen); }\" >$BUILD_DIR/made.c
cp vendor.o $BUILD_DIR
gcc $([ $TARGET = x86_64 ] || echo -funsigned-char) $BUILD_DIR/{made.c,vendor.o} -o $BUILD_DIR/t";
    let project = scripted(TWO, script);
    by_hand(&project, "gcc -c main.c -o vendor.o");
    let ran = project.run(&[]).exits(0);
    assert_eq!(ran.by_name(), ["warning build identical tools"]);
}

#[test]
fn a_compile_that_fails_unnoticed_leaves_nothing_to_test() {
    for (script, complaint) in [
        ("$CC main.c value.c -o $BUILD_DIR/t && true\ntrue", "broken"),
        (
            "$CC main.c value.c -o t && true\ncp t $BUILD_DIR",
            "now fails",
        ),
    ] {
        let project = scripted(NATIVE, script);
        project
            .write("value.c", "#include \"value.h\"")
            .write("value.h", VALUE);
        build(&project).exits(0);
        project.write("value.h", "#error broken");
        build(&project).exits(2).says(complaint);
        project.write("value.h", VALUE);
        build(&project).exits(0);
    }
}

#[test]
fn a_script_stays_incremental_until_what_it_calls_is_edited() {
    let project = scripted(
        NATIVE,
        "make -C $BUILD_DIR -f $PWD/Makefile VPATH=$PWD >>../log",
    );
    project.edit("samebits.yaml", "build.sh", "build.sh, inputs: ['*.c']");
    build(&project).exits(0);
    build(&project).exits(0).never_says("Building");
    project.edit("value.c", "F4", "F5");
    assert_prints(&project, "-11");
    assert_eq!(project.read("../log").matches("main.c").count(), 1);

    project.edit("Makefile", "t: ", "CFLAGS = -funsigned-char\nt: ");
    assert_prints(&project, "245");
    project.write("build.sh", "true");
    build(&project).exits(2).says("does not exist");
}

#[test]
fn a_product_that_is_gone_or_damaged_is_made_again() {
    let script = "cd $BUILD_DIR; [ -e done ] && exit
$CC -shared $OLDPWD/value.c -o v.so; $CC $OLDPWD/main.c $PWD/v.so -o t; touch done";
    let project = scripted(NATIVE, script);
    project.edit("samebits.yaml", "build.sh", "build.sh, inputs: ['*.c']");
    build(&project).exits(0);
    let folder = project.cached("builds", "x86_64").join("build");
    fs::write(folder.join("output.txt"), "of a case").unwrap();
    build(&project).exits(0).never_says("Building");
    fs::remove_file(folder.join("t")).unwrap();
    assert_prints(&project, "-12");
    fs::write(folder.join("v.so"), "damaged").unwrap();
    assert_prints(&project, "-12");
}

#[test]
fn another_triple_or_an_edit_behind_a_here_document_calls_for_a_new_build() {
    let project = Project::with_tool(
        "[{ name: x86_64, triple: x86_64-a-linux }]",
        "llvm:\n  script: |\n    cat <<END\n    it's\n    END\n    install -D pin $PREFIX/bin/pin",
    );
    project.write("pin", "1");
    build(&project).exits(0);
    project.write("pin", "2");
    build(&project).exits(0).says("Building LLVM");
    project.edit("samebits.yaml", "-a-", "-b-");
    build(&project).exits(0).says("Building LLVM");
    project.configure("[{ name: x86_64, triple: x86_64-a-linux }]", "");
    build(&project).exits(0);
    project.edit("samebits.yaml", "-a-", "-b-");
    build(&project).exits(0).says("Building for");
}

#[test]
fn a_build_that_hangs_is_stopped() {
    let project = project(NATIVE, "{ script: sleep 600, timeout: 0.2 }");
    build(&project).exits(2).says("time limit of 0.2 s");
}

#[test]
fn cmake_builds_a_tool_outside_all_and_follows_a_changed_default() {
    let project = project(NATIVE, "{ cmake: { targets: [v] } }");
    let targets = "add_library(v value.c)
add_executable(driver EXCLUDE_FROM_ALL main.c)
set_target_properties(driver PROPERTIES OUTPUT_NAME t)
target_link_libraries(driver v)
option(UNSIGNED \"\" OFF)
target_compile_options(v PRIVATE $<$<BOOL:${UNSIGNED}>:-funsigned-char>)";
    project.write("CMakeLists.txt", [LISTS, targets].concat());
    assert_prints(&project, "-12");
    build(&project).exits(0).never_says("Building");
    let folder = project.cached("builds", "x86_64").join("build");
    let object = folder.join("CMakeFiles/driver.dir/main.c.o");
    let compiled_at = || object.metadata().unwrap().modified().unwrap();
    let before = compiled_at();
    project.edit("CMakeLists.txt", "OFF", "ON");
    assert_prints(&project, "244");
    fs::write(folder.join("t"), "damaged").unwrap();
    assert_prints(&project, "244");
    assert_eq!(compiled_at(), before);
}

#[test]
fn cmake_follows_edited_scripts_and_drops_a_program_that_it_no_longer_builds() {
    let project = project(NATIVE, "{ cmake: {} }");
    let targets = "execute_process(COMMAND sh ${CMAKE_SOURCE_DIR}/base.sh OUTPUT_VARIABLE base)
add_custom_command(OUTPUT made.c COMMAND sh ${CMAKE_SOURCE_DIR}/gen.sh ${base} >made.c)
add_executable(t main.c made.c)
add_executable(helper main.c value.c)";
    project
        .write("CMakeLists.txt", [LISTS, targets].concat())
        .write("base.sh", "printf 10")
        .write("gen.sh", "echo \"int value(void) { return $1 + 1; }\"");
    assert_prints(&project, "11");
    project.edit("gen.sh", "+ 1", "+ 2");
    assert_prints(&project, "12");
    project.write("base.sh", "printf 20");
    assert_prints(&project, "22");

    let helper = project.cached("builds", "x86_64").join("build/helper");
    assert!(helper.exists());
    project.edit("CMakeLists.txt", "helper", "helper EXCLUDE_FROM_ALL");
    project.edit("value.c", "F4", "F5");
    build(&project).exits(0);
    assert!(!helper.exists());
    build(&project).exits(0).never_says("Building");
}

#[test]
fn a_cmake_project_that_chooses_its_own_compiler_is_refused_for_a_variant() {
    let project = project(TWO, "{ cmake: {} }");
    let targets = "set(CMAKE_C_COMPILER gcc)\nadd_executable(t main.c value.c)";
    project.write("CMakeLists.txt", [LISTS, targets].concat());
    let ran = project
        .run(&[])
        .exits(2)
        .says("do not set CMAKE_C_COMPILER");
    assert_eq!(ran.results("p"), "pass not-run");
}

#[test]
fn a_cmake_library_in_the_source_tree_is_refused_even_if_the_builds_take_turns() {
    let project = project(TWO, "{ cmake: {} }");
    let targets = "set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR})
add_library(v value.c)\nadd_executable(t main.c)\ntarget_link_libraries(t v)";
    project.write("CMakeLists.txt", [LISTS, targets].concat());
    project
        .samebits(&["build", "-j1"])
        .exits(2)
        .says("share libv.a");
}

#[test]
fn a_pattern_selects_its_matches_and_the_file_of_its_own_name() {
    let project = Project::with_tool(
        NATIVE,
        "pipelines: { p: { run: tool, corpus: ['[i]n/*'] } }",
    );
    project.write("[i]n/*", "").write("[i]n/b", "");
    let listing = project.samebits(&["list"]).exits(0);
    listing
        .says("p::in/a.txt")
        .says("p::[i]n/*")
        .says("p::[i]n/b");
}
