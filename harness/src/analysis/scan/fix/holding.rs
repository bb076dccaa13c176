//! Finds the code during which an iterator, a reference or a pointer into a container is kept.

use std::ops::Range;

use super::component::refuse;
use crate::analysis::scan::flow::is_iterated;
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};
use crate::model::hazard::Refusal;

pub struct Hold<'a> {
    /// The expression that takes hold.
    pub taken_by: Node<'a>,
    pub span: Range<usize>,
}

/// How an expression refers to the container's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// The container, an element or a part of one. A copy of it holds nothing.
    Object,
    /// An iterator, an address or a view. Each copy of it is a further hold.
    Pointer,
    /// The pair that `insert` returns.
    Insertion,
}

/// The holds that begin at this use of the container. It refuses one that may outlast the function.
pub fn holds_from<'a>(index: &Index<'a>, container: Node<'a>) -> Result<Vec<Hold<'a>>, Refusal> {
    let mut search = Search {
        index,
        pending: Vec::from_iter(first_access(container)),
        followed: Vec::new(),
        holds: Vec::new(),
    };
    while let Some((mut expression, mut access)) = search.pending.pop() {
        while let Some(outer) = outer_access(expression, access) {
            (expression, access) = outer;
        }
        search.visit_use(expression, access)?;
    }
    Ok(search.holds)
}

fn first_access(container: Node<'_>) -> Option<(Node<'_>, Access)> {
    if let Some(method) = Call::on(container) {
        return match method.name() {
            "begin" | "find" => Some((method.node, Access::Pointer)),
            "insert" | "emplace" | "try_emplace" => Some((method.node, Access::Insertion)),
            _ => None,
        };
    }
    if container.parent_if(Kind::Subscript).is_some() || is_iterated(container) {
        Some((container, Access::Object))
    } else {
        None
    }
}

/// The expression around `inner`, if that may still refer into the container.
fn outer_access(inner: Node<'_>, access: Access) -> Option<(Node<'_>, Access)> {
    let outer = inner.parent()?;
    if let Some(method) = Call::on(inner) {
        let gives_pointer = pattern!(r"^(c?r?(begin|end)|data|c_str|find)$");
        return if gives_pointer.is_match(method.name()) {
            Some((method.node, Access::Pointer))
        } else {
            Some((method.node, Access::Object))
        };
    }
    if let Some(call) = Call::given(inner) {
        let gives_pointer = match access {
            Access::Pointer if matches!(call.name(), "next" | "prev") => true,
            _ => {
                is_adaptor(call)
                    || pattern!(r"^(find\w*|m(in|ax)_element|c?ref|addressof)$")
                        .is_match(call.name())
            }
        };
        return if call.receiver.is_none() && gives_pointer {
            Some((call.node, Access::Pointer))
        } else {
            None
        };
    }
    match (outer.kind(), access) {
        (Kind::Member, Access::Insertion) if outer.code().ends_with("first") => {
            Some((outer, Access::Pointer))
        }
        (Kind::Member, Access::Insertion) => None,
        (Kind::Member | Kind::Subscript, _) if inner.field() == Field::Operand => {
            Some((outer, Access::Object))
        }
        (Kind::Pointer, _) if outer.operator() == "&" => Some((outer, Access::Pointer)),
        (Kind::Pointer, _) => Some((outer, Access::Object)),
        (Kind::Binary, Access::Pointer) if matches!(outer.operator(), "+" | "-") => {
            Some((outer, access))
        }
        (Kind::Conditional, _) if inner.field() != Field::Condition => Some((outer, access)),
        (Kind::Parenthesized | Kind::Cast | Kind::Update, _) => Some((outer, access)),
        _ => None,
    }
}

fn is_adaptor(call: Call<'_>) -> bool {
    pattern!(r"^(reverse|enumerate|zip\w*|drop_\w+|\w+_range)$").is_match(call.name())
}

struct Search<'i, 'a> {
    index: &'i Index<'a>,
    pending: Vec<(Node<'a>, Access)>,
    /// The variables whose mentions have been pending.
    followed: Vec<Declaration<'a>>,
    holds: Vec<Hold<'a>>,
}

impl<'a> Search<'_, 'a> {
    fn visit_use(&mut self, value: Node<'a>, access: Access) -> Result<(), Refusal> {
        let Some(user) = value.parent() else {
            return Ok(());
        };
        if let Some(variable) = Declaration::initialized_by(value) {
            return self.keep_in(variable, value, access);
        }
        match (user.kind(), access) {
            (Kind::RangeFor, _) => self.visit_loop(user, value),
            (Kind::Arguments, _) => self.visit_argument(user, value, access)?,
            (Kind::Assignment, _) if value.field() == Field::Right => {
                self.visit_assignment(user, value, access)?
            }
            (Kind::Return, Access::Object) if returns_reference(value) => {
                return Err(refuse(value));
            }
            (Kind::Return | Kind::BracedList, Access::Pointer | Access::Insertion) => {
                return Err(refuse(value));
            }
            _ => {}
        }
        Ok(())
    }

    fn visit_loop(&mut self, range_for: Node<'a>, range: Node<'a>) {
        self.hold(range, range.span().end..range_for.span().end + 1);
        if let Some(element) = Declaration::of_definition(range_for)
            && element.is_reference
        {
            for name in names_of(element) {
                self.follow(name, range_for, Access::Object);
            }
        }
    }

    fn visit_argument(
        &mut self,
        list: Node<'a>,
        value: Node<'a>,
        access: Access,
    ) -> Result<(), Refusal> {
        let call = list.parent().unwrap_or(list);
        if Call::of(call).is_some_and(|call| matches!(call.name(), "erase" | "distance")) {
            return Ok(());
        }
        // An algorithm is done with a range when it returns. Any other pointer may be stored.
        let is_range = Call::of(value).is_some_and(|maker| {
            is_adaptor(maker) || pattern!(r"^c?r?(begin|end)$").is_match(maker.name())
        });
        if access != Access::Object && !is_range {
            return Err(refuse(value));
        }
        // A constructor may keep a reference, and an adaptor's result may be looped over.
        let end = if access == Access::Object
            && let Some(constructed) = Declaration::initialized_by(list)
        {
            scope_of(constructed, value).span().end
        } else {
            let mut outers = list.ancestors();
            let user = outers.find(|outer| !matches!(outer.kind(), Kind::Call | Kind::Arguments));
            let range_for = user.filter(|user| user.is(Kind::RangeFor));
            range_for.unwrap_or(call).span().end
        };
        self.hold(value, call.span().start..end + 1);
        Ok(())
    }

    fn visit_assignment(
        &mut self,
        assignment: Node<'a>,
        value: Node<'a>,
        access: Access,
    ) -> Result<(), Refusal> {
        let target = assignment.child(Field::Left);
        let variable = target.and_then(|target| self.index.variable(target));
        if access == Access::Object && !variable.is_some_and(is_view) {
            // The right side is evaluated first, as in `m[a] = m[b]`.
            self.hold(value, assignment.span());
            return Ok(());
        }
        match variable {
            Some(variable) if !variable.is_reference => self.keep_in(variable, value, access),
            _ => Err(refuse(value)),
        }
    }

    fn keep_in(
        &mut self,
        variable: Declaration<'a>,
        value: Node<'a>,
        access: Access,
    ) -> Result<(), Refusal> {
        let access = match access {
            Access::Object if is_view(variable) => Access::Pointer,
            Access::Object if !variable.is_reference => return Ok(()),
            access => access,
        };
        if variable.local_scope().is_none() || variable.holder.has_specifier("static") {
            return Err(refuse(value));
        }
        let scope = scope_of(variable, value);
        let is_unpacked = variable.identifier.parent_if(Kind::Bindings).is_some();
        let (names, access) = if is_unpacked && access == Access::Insertion {
            (
                names_of(variable).into_iter().take(1).collect(),
                Access::Pointer,
            )
        } else {
            (names_of(variable), access)
        };
        for name in names {
            self.hold(value, life_of(name, scope, value));
            self.follow(name, scope, access);
        }
        Ok(())
    }

    fn follow(&mut self, variable: Declaration<'a>, scope: Node<'a>, access: Access) {
        if !self.followed.contains(&variable) {
            self.followed.push(variable);
            let mentions = variable.mentions(scope);
            self.pending.extend(mentions.map(|name| (name, access)));
        }
    }

    fn hold(&mut self, taken_by: Node<'a>, span: Range<usize>) {
        self.holds.push(Hold { taken_by, span });
    }
}

/// Each name of a structured binding, or else the variable itself.
fn names_of(variable: Declaration<'_>) -> Vec<Declaration<'_>> {
    match variable.identifier.parent_if(Kind::Bindings) {
        Some(bindings) => bindings.children().filter_map(Declaration::of).collect(),
        None => vec![variable],
    }
}

fn scope_of<'a>(variable: Declaration<'a>, value: Node<'a>) -> Node<'a> {
    let scope = variable.local_scope().or(value.outermost_function());
    scope.unwrap_or(value)
}

fn is_view(declaration: Declaration<'_>) -> bool {
    let name = declaration.written_type().and_then(Name::of);
    name.is_some_and(|name| library::is_view(name.text()))
}

fn returns_reference(value: Node<'_>) -> bool {
    let Some(function) = value.function() else {
        return false;
    };
    let trailing = function
        .child(Field::Declarator)
        .and_then(|signature| signature.child_of_kind(Kind::TrailingReturn));
    trailing.is_some_and(|written| written.code().contains('&'))
        || Declaration::of_definition(function)
            .is_some_and(|function| function.is_reference || is_view(function))
}

/// The code in which `variable` may have `value` and be used afterwards.
fn life_of<'a>(variable: Declaration<'a>, scope: Node<'a>, value: Node<'a>) -> Range<usize> {
    let mut life = value.span().end..value.span().end;
    for mention in variable.mentions(scope) {
        life.end = life.end.max(mention.span().end + 1);
        for outer in mention
            .ancestors()
            .take_while(|outer| scope.contains(*outer))
        {
            if outer.kind().is_loop() {
                // The next round may use it.
                life.end = life.end.max(outer.span().end + 1);
                if outer != scope {
                    life.start = life.start.min(outer.span().start);
                }
            } else if outer.is(Kind::Lambda) && !outer.contains(value) {
                // It may be called at any later time.
                life.end = life.end.max(scope.span().end + 1);
            }
        }
    }
    life
}
