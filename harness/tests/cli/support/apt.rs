//! An apt repository in a folder.

use std::process::Command;

use super::{Project, Ran, sha256};

/// Makes `project`'s apt see only these packages: each name, version and further control fields.
/// Every one has the file `/version`.
pub fn offer(project: &mut Project, packages: &[(&str, u32, String)]) {
    let mut index = String::new();
    for (name, version, fields) in packages {
        let control = format!(
            "Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: none\n{fields}Description: test\n"
        );
        project
            .write("../deb/DEBIAN/control", &control)
            .write("../deb/version", format!("{version}\n"));
        project.write("../repo/Packages", "");
        let file = format!("{name}_{version}_all.deb");
        let archive = project.outside("repo").join(&file);
        let packed = Command::new("dpkg-deb")
            .args(["-Znone", "-b"])
            .arg(project.outside("deb"))
            .arg(&archive)
            .output();
        Ran::from(packed.unwrap()).exits(0);
        let bytes = std::fs::read(archive).unwrap();
        index += &format!(
            "{control}Filename: ./{file}\nSize: {}\nSHA256: {}\n\n",
            bytes.len(),
            sha256(&bytes)
        );
    }
    let (repository, sources) = (project.outside("repo"), project.outside("sources.list"));
    project.write("../repo/Packages", index);
    project.write(
        "../sources.list",
        format!("deb [trusted=yes] copy:{} ./\n", repository.display()),
    );
    let settings = format!(
        "Dir::Etc::SourceList \"{}\";\nDir::Etc::SourceParts \"/dev/null\";\n",
        sources.display()
    );
    project.write("../apt.conf", settings);
    project.set_env("APT_CONFIG", project.outside("apt.conf"));
}
