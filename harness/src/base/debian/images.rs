//! Debian in containers: its images, the release that an image's name stands for, and installing
//! in one.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::base::system::files::create_folder;
use crate::base::system::process::ask;

/// The image for a host that cannot give Debian's packages.
pub const DEFAULT: &str = "debian:12";
/// The major versions of LLVM and MLIR that it has for x86_64, aarch64 and s390x alike.
pub const DEFAULT_LLVM_VERSIONS: [u32; 3] = [15, 16, 19];
/// Where a container's apt reads the settings that it takes over from the host.
pub const HOST_SETTINGS_FILE: &str = "/etc/apt/apt.conf.d/90samebits-host";

const CODE_NAMES: [(&str, u32); 5] = [
    ("bullseye", 11),
    ("bookworm", 12),
    ("trixie", 13),
    ("forky", 14),
    ("duke", 15),
];

/// The Debian release of `image`, if its tag says: `debian:13`, `rust:1-trixie` and the like.
pub fn release_of(image: &str) -> Option<u32> {
    let without_digest = image.split('@').next()?;
    let (name, tag) = without_digest.rsplit('/').next()?.split_once(':')?;
    for (code_name, release) in CODE_NAMES {
        if tag.split('-').any(|word| word == code_name) {
            return Some(release);
        }
    }
    if name != "debian" {
        return None;
    }
    tag.split(['.', '-']).next()?.parse().ok()
}

/// The proxies that the host's apt is set to use, as lines of `apt.conf`. Its sources are of no use
/// in a container, as they are for the host's own release.
pub fn host_settings() -> String {
    match ask(Command::new("apt-config").arg("dump")) {
        Ok(answer) if answer.success => proxy_settings(&answer.text),
        _ => String::new(),
    }
}

fn proxy_settings(dump: &str) -> String {
    let setting = pattern!(r#"(?mi)^Acquire::https?::Proxy(::\S+)? ".+";\n"#);
    setting.find_iter(dump).map(|line| line.as_str()).collect()
}

/// Makes the folders that [`install`] needs. Whoever makes them can remove what root puts there.
pub fn prepare_downloads(folder: &Path) -> Result<()> {
    for name in ["lists/partial", "lists/auxfiles", "archives/partial"] {
        create_folder(&folder.join(name))?;
    }
    Ok(())
}

/// Installs `packages` in this container, as root. Lists and files go to `downloads`, so that they
/// stay out of an image that is made of it, and serve a second container too.
pub fn install(packages: &[String], downloads: &Path, proxies: &[(String, String)]) -> Result<()> {
    let apt = |words: &[&str]| {
        let mut command = Command::new("apt-get");
        for option in [
            &format!("Dir::State::lists={}/lists", downloads.display()),
            &format!("Dir::Cache::archives={}/archives", downloads.display()),
            "Dir::Cache::pkgcache=",
            "Dir::Cache::srcpkgcache=",
            "APT::Sandbox::User=root",
            "APT::Keep-Downloaded-Packages=true",
            "Acquire::Languages=none",
            "Acquire::Retries=3",
            "Dpkg::Use-Pty=false",
            // A container that is cut short is thrown away, so nothing need wait for the disk.
            "Dpkg::Options::=--force-unsafe-io",
        ] {
            command.args(["-o", option]);
        }
        command
            .args(words)
            .envs(proxies.iter().cloned())
            .env("DEBIAN_FRONTEND", "noninteractive")
            .stdin(Stdio::null());
        command
    };
    let no_apt = "the image has no apt-get; name a Debian image under `container:`";
    let has_lists = downloads.join("updated");
    // A source that fails may not matter. If it does, the installation says so.
    if !has_lists.exists() && apt(&["update", "-qq"]).status().context(no_apt)?.success() {
        std::fs::write(has_lists, "")?;
    }
    let mut command = apt(&["install", "-y", "--no-install-recommends"]);
    // Debian's images trust no server, and a build may well fetch something with git.
    if packages
        .iter()
        .any(|package| package == super::packages::GIT)
    {
        command.arg("ca-certificates");
    }
    let status = command.args(packages).status().context(no_apt)?;
    ensure!(status.success(), "apt-get failed");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_images_tag_may_name_its_release() {
        for (image, expected) in [
            ("debian:13", Some(13)),
            ("docker.io/library/debian:12.5-slim", Some(12)),
            ("debian:trixie-20250811@sha256:00", Some(13)),
            ("localhost:5000/rust:1-bookworm", Some(12)),
            ("debian", None),
            ("debian:stable", None),
            ("debian@sha256:12", None),
            ("acme/ci:13", None),
        ] {
            assert_eq!(release_of(image), expected, "{image}");
        }
    }

    #[test]
    fn only_proxies_are_taken_from_the_hosts_settings() {
        let proxies = "Acquire::http::Proxy \"http://cache:3142\";\n\
                       Acquire::https::proxy::deb.example \"DIRECT\";\n";
        let others = "Dir \"/\";\nAcquire::https::Proxy \"\";\n\
                      Acquire::http::Proxy-Auto-Detect \"/usr/bin/detect\";\n";
        assert_eq!(proxy_settings(&format!("{others}{proxies}")), proxies);
    }
}
