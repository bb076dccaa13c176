//! An apt repository in a folder.

use std::process::Command;

use super::{Project, Ran, sha256};

/// Makes `project`'s apt see only these packages: each name, version and further control fields.
/// Every one has the file `/version`. A name may end in an architecture, as in `yosys:amd64`.
pub fn offer(project: &mut Project, packages: &[(&str, u32, String)]) {
    let mut index = String::new();
    for (name, version, fields) in packages {
        let (name, architecture) = name.split_once(':').unwrap_or((name, "all"));
        let control = format!(
            "Package: {name}\nVersion: {version}\nArchitecture: {architecture}\nMaintainer: none\n{fields}Description: test\n"
        );
        project
            .write("../deb/DEBIAN/control", &control)
            .write("../deb/version", format!("{version}\n"));
        project.write("../repo/Packages", "");
        let file = format!("{name}_{version}_{architecture}.deb");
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

/// Like [`offer`], for a distribution in which LLVM 22 is only for amd64, and yosys not for s390x.
pub fn offer_unevenly(project: &mut Project) {
    let names = "libc6 zlib1g-dev libzstd-dev yosys:amd64 yosys:arm64 \
        libmlir-16-dev llvm-16-dev mlir-16-tools libmlir-19-dev llvm-19-dev mlir-19-tools \
        libmlir-22-dev:amd64 llvm-22-dev:amd64 mlir-22-tools:amd64";
    let package = |name| (name, 1, String::new());
    let packages: Vec<_> = names.split_whitespace().map(package).collect();
    offer(project, &packages);
}
