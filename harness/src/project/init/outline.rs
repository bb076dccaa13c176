//! What a project's build files say about it, whichever build system they are for. `samebits init`
//! proposes a configuration from this.

pub enum BuildSystem {
    Cmake {
        /// The folder of the top `CMakeLists.txt`; empty if that is the project's top folder.
        source: &'static str,
        /// Options that are off by default, and that the tests depend on.
        test_options: Vec<String>,
    },
    Cargo {
        /// The project is set up for cross, the wrapper of Cargo that builds in a container.
        uses_cross: bool,
        /// The packages to build; empty if there is only one.
        packages: Vec<String>,
    },
    Make,
}

impl BuildSystem {
    pub fn cmake_folder(&self) -> Option<&str> {
        match self {
            Self::Cmake { source, .. } => Some(source),
            Self::Cargo { .. } | Self::Make => None,
        }
    }

    pub fn is_cargo(&self) -> bool {
        matches!(self, Self::Cargo { .. })
    }
}

#[derive(Default)]
pub struct Outline {
    pub dependencies: Vec<Dependency>,
    pub programs: Vec<Program>,
    /// The folders that get a lit site configuration, such as `{build}/test`. `{build}` stands for
    /// the top build folder.
    pub lit_suites: Vec<String>,
}

impl Outline {
    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies
            .iter()
            .any(|dependency| dependency.name == name)
    }
}

/// One call of CMake's `find_package`.
pub struct Dependency {
    pub name: String,
    pub major_version: Option<u32>,
}

pub struct Program {
    pub name: String,
    /// It is built only under a condition that may not hold.
    pub is_optional: bool,
}
