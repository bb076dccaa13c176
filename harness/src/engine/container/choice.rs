//! Decides whether a command runs on this system or in a container.

use crate::base::debian::host::{self, Supply};
use crate::base::debian::images;
use crate::base::system::container::is_any_container;
use crate::base::system::environment::variable;
use crate::project::config::{Config, RustChoice};
use crate::store::cache::Cache;
use crate::toolchain::container::installed;
use crate::toolchain::provision::host::{Work, missing};

/// The most that a configuration needs of apt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// Programs to install, or a sysroot for the host's own architecture.
    OwnArchitecture,
    Debian,
}

impl Need {
    /// All targets count, and not only the selected ones, so that the pieces of a run agree.
    pub fn of(config: &Config, install: bool) -> Self {
        let rust = config.cargo();
        if rust.is_some_and(|settings| settings.uses_cross) {
            return Self::Nothing;
        }
        let mut targets = Vec::from_iter(&config.targets);
        targets.retain(|target| target.sysroot.is_none() && !target.packages.is_empty());
        if targets.iter().any(|target| !target.is_host_architecture())
            || rust.is_some_and(|settings| matches!(settings.toolchain, RustChoice::Debian))
        {
            return Self::Debian;
        }
        if !targets.is_empty() || (!host::has_package_manager() && wants_programs(config, install))
        {
            return Self::OwnArchitecture;
        }
        Self::Nothing
    }
}

/// Whether programs are missing that `--install` is to install, or has installed in an image.
fn wants_programs(config: &Config, install: bool) -> bool {
    let work = Work {
        builds: true,
        compiles_own_library: false,
    };
    let missing = missing(config, &Vec::from_iter(&config.targets), work);
    missing.iter().any(|program| program.package.is_some())
        && (install || Cache::open().is_ok_and(|cache| installed::exists(&cache)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Asked,
    HostLacksPackages,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Here,
    Container,
    /// In a container if there is an engine, and otherwise here.
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Setting {
    Machine,
    Container,
    /// A GitHub job's container. The Docker that it can reach is outside, and sees other paths.
    JobContainer,
}

pub struct Host {
    supply: Supply,
    /// `None` unless it is a release of Debian with apt.
    pub release: Option<u32>,
    setting: Setting,
}

impl Host {
    pub fn this() -> Self {
        let setting = match (is_any_container(), variable("GITHUB_ACTIONS")) {
            (false, _) => Setting::Machine,
            (true, None) => Setting::Container,
            (true, Some(_)) => Setting::JobContainer,
        };
        Self {
            supply: host::supply(),
            release: host::debian_release(),
            setting,
        }
    }

    pub fn is_machine(&self) -> bool {
        self.setting == Setting::Machine
    }

    pub fn lacks(&self, need: Need) -> bool {
        match self.supply {
            Supply::EveryArchitecture => false,
            Supply::OwnArchitecture => need == Need::Debian,
            Supply::Nothing => need != Need::Nothing,
        }
    }

    /// This system stands in for `image` only if it is Debian, and never for another release. An
    /// image whose name does not give its release may be the very one that this container has.
    pub fn place_for(&self, image: &str, reason: Reason) -> Place {
        let (Some(release), Reason::Asked) = (self.release, reason) else {
            return Place::Container;
        };
        match (images::release_of(image), self.setting) {
            (Some(wanted), _) if wanted != release => Place::Container,
            (Some(_), Setting::Machine) | (None, Setting::Container) => Place::Either,
            (Some(_), _) | (None, Setting::JobContainer) => Place::Here,
            (None, Setting::Machine) => Place::Container,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Setting::{JobContainer, Machine};
    use super::*;

    #[test]
    fn a_container_is_the_default_only_where_the_host_falls_short() {
        for (supply, lacking) in [
            (Supply::EveryArchitecture, [false, false, false]),
            (Supply::OwnArchitecture, [false, false, true]),
            (Supply::Nothing, [false, true, true]),
        ] {
            let host = Host {
                supply,
                release: None,
                setting: Machine,
            };
            let needs = [Need::Nothing, Need::OwnArchitecture, Need::Debian];
            assert_eq!(needs.map(|need| host.lacks(need)), lacking, "{supply:?}");
        }
    }

    #[test]
    fn no_system_stands_in_for_another_release() {
        for (release, setting, image, expected) in [
            (Some(12), Machine, "debian:12", Place::Either),
            (Some(12), Machine, "debian:13", Place::Container),
            (Some(12), Machine, "acme/ci", Place::Container),
            (Some(13), Setting::Container, "debian:13", Place::Here),
            (Some(12), Setting::Container, "debian:13", Place::Container),
            (Some(12), Setting::Container, "acme/ci", Place::Either),
            (Some(12), JobContainer, "rust:1-bookworm", Place::Here),
            (Some(12), JobContainer, "rust:1-trixie", Place::Container),
            (Some(12), JobContainer, "acme/ci", Place::Here),
            (None, JobContainer, "acme/ci", Place::Container),
            (None, Machine, "debian:12", Place::Container),
        ] {
            let host = Host {
                supply: Supply::EveryArchitecture,
                release,
                setting,
            };
            let place = host.place_for(image, Reason::Asked);
            assert_eq!(place, expected, "{release:?} {setting:?} {image}");
        }
    }
}
