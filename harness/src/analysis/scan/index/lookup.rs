//! Finds the declarations that a name refers to: locals first, then members, then globals.

use super::classes::Class;
use super::includes::closeness;
use super::{Declaration, Index, Role, Type, class_name};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Field, Kind, Name, Node, Source};

impl<'a> Index<'a> {
    /// The variable, parameter or member that a name or a member expression refers to.
    pub fn variable(&self, expression: Node<'a>) -> Option<Declaration<'a>> {
        self.variable_within(expression, super::expressions::BUDGET)
    }

    pub(super) fn variable_within(
        &self,
        expression: Node<'a>,
        budget: u8,
    ) -> Option<Declaration<'a>> {
        let found = self.values(expression.without_parentheses(), budget);
        found
            .into_iter()
            .find(|declaration| declaration.role != Role::Function)
    }

    /// The variables and functions that a name or a member expression can refer to.
    pub(super) fn values(&self, expression: Node<'a>, budget: u8) -> Vec<Declaration<'a>> {
        let mut found = if expression.is(Kind::Member) {
            self.accessed_members(expression, budget)
        } else {
            Name::of(expression).map_or_else(Vec::new, |name| self.named_values(name))
        };
        found.retain(|declaration| !declaration.is_type());
        found
    }

    fn named_values(&self, name: Name<'a>) -> Vec<Declaration<'a>> {
        let (identifier, qualifier) = (name.identifier, name.qualifier());
        if qualifier == "std" {
            return Vec::new();
        }
        if qualifier.is_empty() {
            // In `: name(name)`, the first is the member.
            let is_initialized = identifier.parent_if(Kind::MemberInitializer).is_some();
            if !is_initialized && let Some(local) = self.local(identifier) {
                return vec![local];
            }
            for class in self.classes_around(identifier) {
                let members = self.members_of(class, name.text());
                if !members.is_empty() {
                    return members;
                }
            }
        } else if let Some(scope) = name.scope.and_then(|scope| self.written(scope)) {
            let members = self.members_of(self.class_of(&scope, identifier), name.text());
            if members.iter().any(|member| member.class().is_some()) {
                return members;
            }
            let globals = self.global_values(name.text(), qualifier, identifier.source);
            return if globals.is_empty() { members } else { globals };
        }
        self.global_values(name.text(), qualifier, identifier.source)
    }

    /// The definitions, in no class, that `user` could call by this name.
    pub fn free_functions(&self, name: &str, user: Node<'a>) -> Vec<Declaration<'a>> {
        let mut found = self.global_values(name, "", user.source);
        found.retain(|found| found.definition().is_some());
        found
    }

    fn global_values(&self, name: &str, qualifier: &str, user: &'a Source) -> Vec<Declaration<'a>> {
        let mut candidates = self.globals.get(name).cloned().unwrap_or_default();
        if !qualifier.is_empty() {
            candidates.retain(|candidate| candidate.is_in_namespace(qualifier));
        }
        let seen_files = self.includes.seen_from(user);
        let (mut seen, mut unseen): (Vec<_>, Vec<_>) = candidates
            .into_iter()
            .partition(|candidate| seen_files.contains(&candidate.identifier.source.key()));
        // A function is defined in a file that its caller does not include. A header may be included by way of a generated one.
        unseen.retain(|other| {
            let is_definition = other.role == Role::Function
                && other.definition().is_some()
                && !other.is_internal();
            is_definition
                || (seen.is_empty()
                    && other.role == Role::Function
                    && other.identifier.source.is_header())
        });
        let prototypes: Vec<Declaration> = seen
            .iter()
            .copied()
            .filter(|seen| seen.definition().is_none())
            .collect();
        if prototypes.is_empty() && !seen.is_empty() {
            return seen;
        }
        let implements = |other: &Declaration<'a>| {
            let mut headers = prototypes
                .iter()
                .map(|prototype| prototype.identifier.source);
            headers.any(|header| self.includes.sees(other.identifier.source, header))
        };
        if unseen.iter().any(implements) {
            unseen.retain(implements);
        } else {
            let shared_folders = |other: &Declaration| {
                closeness(&user.full_path, &other.identifier.source.full_path).0
            };
            let nearest = unseen.iter().map(shared_folders).max();
            unseen.retain(|other| Some(shared_folders(other)) == nearest);
        }
        seen.extend(unseen);
        seen
    }

    fn accessed_members(&self, access: Node<'a>, budget: u8) -> Vec<Declaration<'a>> {
        let Some(name) = access.child(Field::Name).and_then(Name::of) else {
            return Vec::new();
        };
        match self.accessed_type(access, budget) {
            Some(object) => self.members_of(self.class_of(&object, access), name.text()),
            None => self.members_of_the_only_class(name),
        }
    }

    /// For an object of unknown type: the members of the one class in sight that has this name.
    fn members_of_the_only_class(&self, name: Name<'a>) -> Vec<Declaration<'a>> {
        // Libraries and generated code, which are in no file of the project, use the short names.
        if name.text().chars().skip(1).all(|c| c.is_lowercase()) && name.text().len() < 5 {
            return Vec::new();
        }
        let seen_files = self.includes.seen_from(name.identifier.source);
        let candidates = self.members_by_name.get(name.text()).into_iter().flatten();
        let mut classes = candidates
            .filter(|member| seen_files.contains(&member.identifier.source.key()))
            .filter_map(|member| member.class());
        match classes.next() {
            Some(only) if classes.all(|class| class == only) => {
                let class = Class {
                    name: class_name(only),
                    definition: Some(only),
                };
                self.members_of(class, name.text())
            }
            _ => Vec::new(),
        }
    }

    /// The local, parameter or template parameter that `identifier` refers to.
    pub(super) fn local(&self, identifier: Node<'a>) -> Option<Declaration<'a>> {
        let (source, name) = (identifier.source, identifier.code());
        let locals = &self.files[&source.key()].locals;
        let end =
            locals.partition_point(|at| (source.node(*at).code(), *at) <= (name, identifier.index));
        let mut earlier = locals[..end]
            .iter()
            .rev()
            .map(|at| source.node(*at))
            .peekable();
        earlier.peek().filter(|nearest| nearest.code() == name)?;
        let has_locals = |node: &Node| {
            node.kind().is_function()
                || matches!(node.kind(), Kind::TemplateDeclaration | Kind::Block)
        };
        let outermost = identifier.ancestors().filter(has_locals).last()?;
        earlier
            .take_while(|candidate| candidate.code() == name && outermost.contains(*candidate))
            .filter_map(Declaration::of)
            .find(|local| {
                local.identifier == identifier
                    || local
                        .local_scope()
                        .is_some_and(|scope| scope.contains(identifier))
            })
    }

    /// The class, enum or alias of this name that the file of `user` has, or else one that it includes.
    pub(super) fn type_in_sight(
        &self,
        name: &str,
        qualifier: &str,
        user: Node<'a>,
    ) -> Option<Declaration<'a>> {
        let seen_files = self.includes.seen_from(user.source);
        let candidates = self.types.get(name)?.iter().copied();
        let seen =
            candidates.filter(|candidate| seen_files.contains(&candidate.identifier.source.key()));
        let fitting = seen.filter(|candidate| match candidate.class() {
            Some(class) if qualifier.is_empty() => {
                candidate.role != Role::Alias || class.contains(user)
            }
            Some(class) => class_name(class) == qualifier,
            None => qualifier.is_empty() || candidate.is_in_namespace(qualifier),
        });
        let nearest = fitting.min_by_key(|candidate| {
            let is_around = candidate.class().is_some_and(|class| class.contains(user));
            let is_elsewhere = candidate.identifier.source.key() != user.source.key();
            (!is_around, is_elsewhere, candidate.class().is_some())
        });
        nearest.or_else(|| self.only_type_in_headers(name, qualifier))
    }

    /// For a file that gets it from its includer, or through a generated header. A common name is
    /// more likely a library's.
    fn only_type_in_headers(&self, name: &str, qualifier: &str) -> Option<Declaration<'a>> {
        let [only] = self.types.get(name)?[..] else {
            return None;
        };
        let is_common = library::is_handle(name)
            || library::is_builder(name)
            || matches!(name, "Operation" | "Block" | "Region");
        let fits =
            only.class().is_none() && (qualifier.is_empty() || only.is_in_namespace(qualifier));
        if fits && !is_common && only.identifier.source.is_header() {
            Some(only)
        } else {
            None
        }
    }

    /// The class or enum that the project defines for the type.
    pub fn definition_of(&self, of: &Type<'a>) -> Option<Declaration<'a>> {
        let place = of.spelling?;
        self.local(place)
            .or_else(|| self.type_in_sight(of.name, of.qualifier, place))
    }
}
