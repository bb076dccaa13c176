//! Finds a class's definition, its bases and its members.

use super::{Declaration, Index, Role, Type, class_name};
use crate::analysis::scan::syntax::{Field, Kind, Name, Node};

/// Also ends the search among bases that inherit from each other.
const MOST_BASES: usize = 24;

/// A class, with its definition if the project has one.
#[derive(Clone, Copy)]
pub struct Class<'a> {
    pub name: &'a str,
    pub definition: Option<Node<'a>>,
}

impl<'a> Index<'a> {
    /// The classes whose members `node` can name, the innermost first.
    pub(super) fn classes_around(&self, node: Node<'a>) -> Vec<Class<'a>> {
        let mut classes = Vec::new();
        let mut add_with_outer = |inner: Node<'a>| {
            let definitions = [inner]
                .into_iter()
                .chain(inner.ancestors())
                .filter(|node| node.is(Kind::Class));
            classes.extend(definitions.map(|class| Class {
                name: class_name(class),
                definition: Some(class),
            }));
        };
        add_with_outer(node);
        let method = node
            .ancestors()
            .filter(|node| node.is(Kind::Function))
            .last();
        let owner = method
            .and_then(Declaration::of_definition)
            .map_or("", Declaration::qualifier);
        if !owner.is_empty() {
            match self
                .type_in_sight(owner, "", node)
                .filter(|found| found.role == Role::Class)
            {
                Some(class) => add_with_outer(class.holder),
                None => classes.push(Class {
                    name: owner,
                    definition: None,
                }),
            }
        }
        classes
    }

    /// `user` stands in for the place where the type is written, if that is not known.
    pub(super) fn class_of(&self, of: &Type<'a>, user: Node<'a>) -> Class<'a> {
        let place = of.spelling.unwrap_or(user);
        let found = self
            .local(place)
            .or_else(|| self.type_in_sight(of.name, of.qualifier, place));
        // Many classes have an `Impl`, and each defines its own in the file that uses it.
        let is_anothers = |found: &Declaration<'a>| {
            of.qualifier.is_empty() && found.class().is_some_and(|outer| !outer.contains(place))
        };
        let found = found
            .filter(|found| !is_anothers(found))
            .or_else(|| self.type_in_sight(of.name, of.qualifier, user))
            .or(found);
        Class {
            name: of.name,
            definition: found
                .filter(|found| found.role == Role::Class)
                .map(|class| class.holder),
        }
    }

    /// Those of the class, or else of the first base that has any. Definitions outside it count too.
    pub(super) fn members_of(&self, class: Class<'a>, name: &'a str) -> Vec<Declaration<'a>> {
        let own = self.own_members(class, name);
        if !own.is_empty() || !self.members_by_name.contains_key(name) {
            return own;
        }
        let mut inherited = self
            .bases_of(class)
            .into_iter()
            .map(|base| self.own_members(base, name));
        inherited
            .find(|members| !members.is_empty())
            .unwrap_or_default()
    }

    fn own_members(&self, class: Class<'a>, name: &'a str) -> Vec<Declaration<'a>> {
        let candidates = self
            .members
            .get(&(class.name, name))
            .into_iter()
            .flatten()
            .copied();
        let belongs = |member: &Declaration<'a>| match (member.class(), class.definition) {
            (Some(own), definition) => Some(own) == definition,
            (None, Some(definition)) => {
                let is_only = self.types.get(class.name).is_some_and(|all| all.len() == 1);
                is_only
                    || self
                        .includes
                        .sees(member.identifier.source, definition.source)
            }
            // Of a generated class. A class of this name in the member's own file is another one.
            (None, None) => self
                .type_in_sight(class.name, "", member.identifier)
                .is_none(),
        };
        candidates.filter(belongs).collect()
    }

    /// All that it inherits from, the nearest first.
    pub(super) fn bases_of(&self, class: Class<'a>) -> Vec<Class<'a>> {
        let mut classes = vec![class];
        let mut done = 0;
        while done < classes.len().min(MOST_BASES) {
            let list = classes[done]
                .definition
                .and_then(|definition| definition.child_of_kind(Kind::Bases));
            for written in list.into_iter().flat_map(Node::children) {
                let Some(base) = Name::of(written) else {
                    continue;
                };
                classes.push(self.base_named(base));
            }
            done += 1;
        }
        classes.split_off(1)
    }

    /// Sees through one alias. Reading it as a type would look among these very bases.
    fn base_named(&self, mut name: Name<'a>) -> Class<'a> {
        let declared =
            |name: Name<'a>| self.type_in_sight(name.text(), name.qualifier(), name.identifier);
        let aliased = declared(name)
            .filter(|found| found.role == Role::Alias)
            .and_then(Declaration::written_type);
        if let Some(inner) =
            aliased.and_then(|written| Name::of(written.child(Field::Type).unwrap_or(written)))
        {
            name = inner;
        }
        let class = declared(name).filter(|found| found.role == Role::Class);
        Class {
            name: name.text(),
            definition: class.map(|class| class.holder),
        }
    }

    /// Its direct bases, with their template arguments.
    pub fn written_bases(&self, of: &Type<'a>) -> Vec<Type<'a>> {
        let list = self
            .definition_of(of)
            .and_then(|class| class.holder.child_of_kind(Kind::Bases));
        list.into_iter()
            .flat_map(Node::children)
            .filter_map(|base| self.written(base))
            .collect()
    }

    /// The name of the type, and those of its bases.
    pub fn lineage(&self, of: &Type<'a>) -> Vec<&'a str> {
        let bases = of
            .spelling
            .map(|place| self.bases_of(self.class_of(of, place)));
        [of.name]
            .into_iter()
            .chain(bases.into_iter().flatten().map(|base| base.name))
            .collect()
    }
}
