//! The declarations of a whole project, by name. It answers what a name refers to (`lookup`), what
//! type an expression has (`types`, `expressions`), which function a call starts (`callees`), and
//! where a declaration is used (`uses`).

mod callees;
mod classes;
mod declaration;
mod expressions;
mod includes;
mod lookup;
mod types;
mod uses;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

pub use declaration::{Declaration, Role};
pub use types::Type;
pub use uses::Use;

use self::includes::Includes;
use crate::analysis::scan::syntax::{Field, Kind, Node, Source, Unparsed};

/// A file with the names that it declares.
pub struct File {
    pub source: Source,
    /// The identifiers of locals and parameters, by name and then by position.
    locals: Vec<u32>,
    others: Vec<u32>,
}

impl File {
    pub fn parse(path: String, full_path: String, text: String) -> Result<Self, Unparsed> {
        let source = Source::parse(path, full_path, text)?;
        let (mut locals, mut others) = (Vec::new(), Vec::new());
        let identifiers = source
            .root()
            .descendants()
            .filter(|node| node.is(Kind::Identifier));
        for declaration in identifiers.filter_map(Declaration::of) {
            match declaration.local_scope() {
                Some(scope) if scope.is(Kind::Parameters) => {}
                Some(_) => locals.push(declaration.identifier.index),
                None => others.push(declaration.identifier.index),
            }
        }
        locals.sort_by_key(|index| source.node(*index).code());
        Ok(Self {
            source,
            locals,
            others,
        })
    }
}

type ByName<'a> = HashMap<&'a str, Vec<Declaration<'a>>>;

pub struct Index<'a> {
    pub includes: Includes<'a>,
    /// By the key of the file.
    files: HashMap<usize, &'a File>,
    /// Classes, enums and aliases, nested ones too.
    types: ByName<'a>,
    /// Functions and variables in no class.
    globals: ByName<'a>,
    /// By the name of the class, and their own.
    members: HashMap<(&'a str, &'a str), Vec<Declaration<'a>>>,
    /// Those that are declared in the bodies of classes.
    members_by_name: ByName<'a>,
    /// Each macro's files and bodies.
    macros: HashMap<&'a str, Vec<(&'a Source, &'a str)>>,
}

impl<'a> Index<'a> {
    pub fn new(files: &[&'a File]) -> Self {
        let sources: Vec<&Source> = files.iter().map(|file| &file.source).collect();
        let mut index = Self {
            includes: Includes::new(&sources),
            files: files
                .iter()
                .map(|file| (file.source.key(), *file))
                .collect(),
            types: HashMap::new(),
            globals: HashMap::new(),
            members: HashMap::new(),
            members_by_name: HashMap::new(),
            macros: HashMap::new(),
        };
        let mut namespaces = HashSet::new();
        for source in &sources {
            namespaces.extend(namespaces_in(source));
            for definition in &source.preprocessed.definitions {
                let bodies = index.macros.entry(&definition.name).or_default();
                bodies.push((source, &definition.body));
            }
        }
        for file in files {
            let identifiers = file.others.iter().map(|at| file.source.node(*at));
            for declaration in identifiers.filter_map(Declaration::of) {
                index.add(declaration, &namespaces);
            }
        }
        index
    }

    fn add(&mut self, declaration: Declaration<'a>, namespaces: &HashSet<&str>) {
        let (name, qualifier) = (declaration.name(), declaration.qualifier());
        if declaration.is_type() {
            self.types.entry(name).or_default().push(declaration);
        }
        if let Some(class) = declaration.class() {
            self.members
                .entry((class_name(class), name))
                .or_default()
                .push(declaration);
            self.members_by_name
                .entry(name)
                .or_default()
                .push(declaration);
            return;
        }
        if !qualifier.is_empty() {
            self.members
                .entry((qualifier, name))
                .or_default()
                .push(declaration);
        }
        // A class that tablegen generates is in no file, so an unknown capital name is a class's.
        let is_in_class =
            qualifier.starts_with(char::is_uppercase) && !namespaces.contains(qualifier);
        if !declaration.is_type() && !is_in_class {
            self.globals.entry(name).or_default().push(declaration);
        }
    }

    /// The bodies of the macros of this name that `user` sees.
    pub fn macro_bodies(&self, name: &str, user: &'a Source) -> Vec<&'a str> {
        let definitions = self.macros.get(name).into_iter().flatten();
        let seen = definitions.filter(|(source, _)| self.includes.sees(user, source));
        seen.map(|(_, body)| *body).collect()
    }
}

/// Empty for a class without a name.
fn class_name(class: Node<'_>) -> &str {
    Declaration::of_definition(class).map_or("", Declaration::name)
}

fn namespaces_in(source: &Source) -> impl Iterator<Item = &str> {
    let is_code = |node: Node| {
        matches!(
            node.kind(),
            Kind::Function | Kind::Class | Kind::Declaration
        )
    };
    let namespaces = source
        .root()
        .descendants_except(is_code)
        .filter(|node| node.is(Kind::Namespace));
    let paths = namespaces.filter_map(|namespace| namespace.child(Field::Name));
    paths.flat_map(|path| path.code().split("::"))
}
