//! `samebits.yaml` as it is written, with the position of everything that can be wrong.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_saphyr::Spanned;

use super::target::ElfKind;
use crate::model::kind::Kind;

pub type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(rename = "version")]
    _version: u32,
    pub targets: Spanned<Vec<Spanned<ShortOr<TargetEntry>>>>,
    #[serde(default)]
    pub packages: Vec<Text>,
    pub llvm: Option<Spanned<ShortOr<Llvm>>>,
    pub build: Option<Spanned<Build>>,
    pub tools: Spanned<IndexMap<Text, Text>>,
    #[serde(default)]
    pub requires: Vec<Spanned<ShortOr<Requirement>>>,
    #[serde(default)]
    pub corpus: Vec<Text>,
    #[serde(default)]
    pub pipelines: IndexMap<Text, Spanned<ShortOr<Pipeline>>>,
    #[serde(default)]
    pub suites: IndexMap<Text, Suite>,
    pub golden: Option<Text>,
    #[serde(default)]
    pub allow: Vec<Spanned<Kind>>,
    #[serde(default)]
    pub known: Vec<Known>,
    #[serde(default)]
    pub mask: Vec<Mask>,
    #[serde(default)]
    pub env: IndexMap<Text, String>,
    pub timeout: Option<Spanned<f64>>,
    #[serde(default)]
    pub pure: Vec<Text>,
    #[serde(default)]
    pub commutative: Vec<Text>,
    #[serde(default)]
    pub history: History,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct History {
    pub path: Option<String>,
    pub keep: Option<std::num::NonZeroUsize>,
    pub record: Option<bool>,
}

/// Read before the rest, so that a newer file is not blamed for its new keys.
#[derive(Deserialize)]
pub struct Header {
    pub version: Option<Spanned<u32>>,
}

/// A file in `targets/`, or the changes that a configuration makes to one.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TargetEntry {
    pub name: Option<Text>,
    pub from: Option<Text>,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub processor: Option<String>,
    pub triple: Option<String>,
    pub debian: Option<Text>,
    pub elf: Option<ElfKind>,
    pub cc: Option<String>,
    pub cxx: Option<String>,
    pub flags: Option<Vec<String>>,
    pub qemu: Option<String>,
    pub cpu: Option<String>,
    pub sysroot: Option<Text>,
    pub llvm: Option<Spanned<ShortOr<Llvm>>>,
    #[serde(default)]
    pub packages: Vec<Text>,
    #[serde(default)]
    pub features: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Llvm {
    pub prefix: Option<String>,
    pub host: Option<String>,
    pub script: Option<String>,
    pub inputs: Option<Vec<Text>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Build {
    pub cmake: Option<Cmake>,
    pub cargo: Option<Cargo>,
    pub cross: Option<Cargo>,
    pub script: Option<Text>,
    pub inputs: Option<Vec<Text>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Requirement {
    pub name: Option<Text>,
    pub program: Option<Text>,
    pub cmake: Option<Text>,
    pub pkg_config: Option<Text>,
    pub python: Option<Text>,
    pub library: Option<Text>,
    pub version: Option<Text>,
    pub package: Option<Text>,
    pub components: Vec<Text>,
    pub optional: bool,
    pub host: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cmake {
    pub source: Option<Text>,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub targets: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Cargo {
    pub source: Option<Text>,
    pub toolchain: Option<Text>,
    pub profile: Option<Text>,
    pub packages: Vec<Text>,
    pub features: Vec<Text>,
    pub default_features: Option<bool>,
    pub args: Vec<Text>,
    pub engine: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pipeline {
    pub run: String,
    pub passes: Option<Vec<Text>>,
    pub passes_listed_by: Option<Vec<String>>,
    pub corpus: Option<Vec<Text>>,
    pub files: Option<Vec<Text>>,
    pub timeout: Option<Spanned<f64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    pub path: Option<Text>,
    pub lit: Option<Text>,
    pub with: Option<Text>,
    #[serde(default)]
    pub params: IndexMap<String, String>,
    pub suffixes: Option<Vec<String>>,
    #[serde(default)]
    pub exclude: Vec<Text>,
    #[serde(default)]
    pub features: Vec<String>,
    #[serde(default)]
    pub substitutions: IndexMap<String, String>,
    pub timeout: Option<Spanned<f64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Known {
    pub case: Text,
    pub kind: Spanned<Kind>,
    pub reason: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mask {
    pub pattern: Text,
    pub with: String,
}

/// A string, or the mapping that it abbreviates. `#[serde(untagged)]` would lose positions, and
/// with them every useful message.
pub enum ShortOr<T> {
    Short(String),
    Long(Box<T>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ShortOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = ShortOr<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string or a mapping")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(ShortOr::Short(text.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
                    .map(|long| ShortOr::Long(Box::new(long)))
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}
