//! The code that runs once for each element, and which of its expressions come from the element.

use crate::analysis::scan::effects::root_of;
use crate::analysis::scan::index::{Declaration, Index};
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};

#[derive(Clone, Copy)]
pub struct Each<'i, 'a> {
    pub index: &'i Index<'a>,
    /// A loop, or a lambda that is called for each element.
    pub code: Node<'a>,
    /// If it is declared before the loop.
    pub iterator: Option<Declaration<'a>>,
}

impl<'a> Each<'_, 'a> {
    /// Whatever is declared in the loop is taken to come from the element.
    pub fn depends_on_element(self, code: Node<'a>) -> bool {
        let is_members_name =
            |node: &Node| node.field() == Field::Name && node.parent_if(Kind::Member).is_some();
        let names = code
            .descendants()
            .filter(|node| node.is(Kind::Identifier) && !is_members_name(node));
        let mut variables = names.filter_map(|name| self.index.variable(name));
        variables.any(|variable| {
            self.code.contains(variable.identifier) || Some(variable) == self.iterator
        })
    }

    /// Whether the loop appends to it, as to a buffer that is declared outside.
    pub fn fills(self, buffer: Node<'a>) -> bool {
        self.methods_called_on(buffer)
            .any(|call| matches!(call.name(), "push_back" | "emplace_back" | "append"))
    }

    pub fn methods_called_on(self, object: Node<'a>) -> impl Iterator<Item = Call<'a>> {
        let calls = self.code.descendants().filter_map(Call::of);
        calls.filter(move |call| {
            call.receiver
                .is_some_and(|receiver| receiver.code() == object.code())
        })
    }

    /// Whether it is the whole element, as a loop over a set names it.
    pub fn is_element(self, expression: Node<'a>) -> bool {
        let name = match expression.without_parentheses() {
            pointer if pointer.is(Kind::Pointer) => pointer.first_child().unwrap_or(pointer),
            name => name,
        };
        self.index.variable(name).is_some_and(|variable| {
            let is_own = variable.holder == self.code
                || variable.local_scope() == Some(self.code)
                || Some(variable) == self.iterator;
            is_own && variable.identifier.parent_if(Kind::Bindings).is_none()
        })
    }

    /// Whether it is the element itself, its number, or a map's key: something that no two share.
    pub fn is_key(self, expression: Node<'a>) -> bool {
        if pattern!(r"(Number|Index|ID|Id)\(").is_match(expression.code()) {
            return true;
        }
        let is_plain = !expression.descendants().any(|node| {
            node.is(Kind::Call) || (node.is(Kind::Member) && !node.code().ends_with("first"))
        });
        let variable = self.index.variable(root_of(expression));
        is_plain
            && variable.is_some_and(|variable| {
                let is_value = variable.identifier.parent_if(Kind::Bindings).is_some()
                    && variable.identifier.position() > 0;
                let is_inner_element =
                    variable.holder.is(Kind::RangeFor) && variable.holder != self.code;
                let is_computed = variable
                    .initializer()
                    .and_then(Call::of)
                    .is_some_and(|call| {
                        !library::is_cast(call.name())
                            && !matches!(call.name(), "getFirst" | "getKey")
                    });
                !is_value && !is_inner_element && !is_computed
            })
    }

    /// Whether it comes from the value of a map's entry, and not from its key.
    pub fn is_mapped_value(self, expression: Node<'a>) -> bool {
        let entry = self.index.variable(root_of(expression));
        entry
            .filter(|entry| entry.holder == self.code)
            .is_some_and(|entry| {
                let is_bound = entry.identifier.parent_if(Kind::Bindings).is_some()
                    && entry.identifier.position() == 1;
                is_bound || pattern!(r"^\w+\.(second|getSecond)\b").is_match(expression.code())
            })
    }

    /// Whether it is the number that `enumerate` gives the element.
    pub fn is_position(self, expression: Node<'a>) -> bool {
        let is_enumerated = self
            .code
            .child(Field::Right)
            .and_then(Call::of)
            .is_some_and(|range| range.name() == "enumerate");
        let variable = self
            .index
            .variable(root_of(expression))
            .filter(|variable| variable.holder == self.code);
        is_enumerated
            && variable.is_some_and(|variable| {
                let is_first_binding = variable.identifier.parent_if(Kind::Bindings).is_some()
                    && variable.identifier.position() == 0;
                is_first_binding || expression.code().ends_with(".index()")
            })
    }

    /// The `sequence` of `sequence[position] = x`.
    pub fn filled_by_position(self, assignment: Node<'a>) -> Option<Node<'a>> {
        let target = assignment
            .child(Field::Left)
            .filter(|target| target.is(Kind::Subscript))?;
        let position = target.child(Field::Arguments)?.first_child()?;
        target
            .child(Field::Operand)
            .filter(|_| self.is_position(position))
    }

    /// Whether `node` runs only for the element that equals a given one.
    pub fn is_for_one_element(self, node: Node<'a>) -> bool {
        let branches = self
            .around(node)
            .filter(|outer| outer.field() == Field::Body);
        let mut tests = branches.filter_map(|branch| {
            branch
                .parent_if(Kind::If)?
                .child(Field::Condition)?
                .first_child()
        });
        tests.any(|test| {
            let sides = || test.children();
            test.is(Kind::Binary)
                && test.operator() == "=="
                && sides().any(|side| self.is_element(side))
                && sides().any(|side| !self.depends_on_element(side))
        })
    }

    pub fn is_left_by(self, statement: Node<'a>) -> bool {
        let broken = || {
            statement
                .ancestors()
                .find(|node| node.kind().is_loop() || node.is(Kind::Switch))
        };
        statement.is(Kind::Return) || (statement.is(Kind::Break) && broken() == Some(self.code))
    }

    /// The nodes around `node`, up to the loop.
    pub fn around(self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let code = self.code;
        node.ancestors().take_while(move |outer| *outer != code)
    }
}
