//! Follows a range, or an iterator at its start, into the loop or the function that takes it.

use super::holder::Holder;
use super::iteration::{Use, is_piped, is_start, use_by};
use super::{Flow, Reach, Unordered, worst};
use crate::analysis::scan::effects::root_of;
use crate::analysis::scan::index::Declaration;
use crate::analysis::scan::library;
use crate::analysis::scan::syntax::{Call, Field, Kind, Name, Node};
use crate::model::hazard::{Action, Level};

impl<'a> Flow<'_, 'a> {
    /// `range` is a container, a sequence in its order, or an iterator at the start of either.
    pub(super) fn of_range(&mut self, range: Node<'a>) -> Option<Reach<'a>> {
        let parent = range.parent()?;
        if let Some(variable) = Declaration::initialized_by(range) {
            return self.of_initialized(variable, range);
        }
        match parent.kind() {
            Kind::RangeFor if range.field() == Field::Right => self.of_loop(parent),
            Kind::Parenthesized
            | Kind::Conditional
            | Kind::BracedValue
            | Kind::Cast
            | Kind::BracedList => self.of_range(parent),
            Kind::Member if range.field() == Field::Operand => self.of_method(range, parent),
            Kind::Subscript | Kind::Pointer if parent.operator() != "&" => self.of_element(parent),
            Kind::Arguments => match Call::given(range) {
                Some(call) => self.of_argument(range, call),
                None => self.of_constructor_argument(range, parent),
            },
            Kind::Assignment if range.field() == Field::Right => {
                self.of_stored(parent.child(Field::Left)?, range)
            }
            Kind::Binary if is_piped(range) || parent.operator() == "+" => self.of_range(parent),
            Kind::Binary if parent.operator() == "<<" && range.field() == Field::Right => {
                let is_debugging = root_of(parent).code().contains("dbgs(");
                Some(Reach::new(
                    Level::likely_if(!is_debugging),
                    Action::Prints,
                    root_of(parent),
                ))
            }
            Kind::Return => self.of_returned(range),
            _ => None,
        }
    }

    fn of_initialized(&mut self, variable: Declaration<'a>, value: Node<'a>) -> Option<Reach<'a>> {
        let is_iterator = Call::of(value).is_some_and(|call| is_start(call.name()));
        if !is_iterator {
            return if variable.is_reference {
                self.of_later_uses(Holder::sequence(variable), value)
            } else if variable.pointers == 0 {
                self.of_stored(variable.identifier, value)
            } else {
                None
            };
        }
        if let Some(header) = variable.holder.parent_if(Kind::For) {
            return self.of_loop(header);
        }
        let is_step = |mention: &Node| mention.parent_if(Kind::Update).is_some();
        let step = variable.mentions(variable.local_scope()?).find(is_step);
        match step.and_then(|step| step.ancestors().find(|node| node.kind().is_loop())) {
            Some(around) => self.of_loop_with(around, Some(variable)),
            None if loop_over(value).is_some() => self.of_element(value),
            None => {
                let uses: Vec<Node> = variable.mentions(variable.local_scope()?).collect();
                worst(
                    uses.into_iter()
                        .filter_map(|iterator| self.of_range(iterator)),
                )
            }
        }
    }

    fn of_method(&mut self, range: Node<'a>, access: Node<'a>) -> Option<Reach<'a>> {
        let is_iterator = self
            .index
            .type_of(range)
            .is_some_and(|found| found.name == "iterator");
        if is_iterator || Call::of(range).is_some_and(|call| is_start(call.name())) {
            return self.of_element(access);
        }
        let method = Call::on(range)?;
        match method.name() {
            "begin" | "cbegin" | "rbegin" | "keys" | "values" | "getArrayRef" | "takeVector"
            | "data" | "str" | "c_str" | "drop_front" | "drop_back" | "slice" => {
                self.of_range(method.node)
            }
            "front" | "back" | "top" | "pop_back_val" | "at" => self.of_element(method.node),
            _ => None,
        }
    }

    /// `element` picks one by its position.
    fn of_element(&mut self, element: Node<'a>) -> Option<Reach<'a>> {
        let function = element.function()?;
        let container = root_of(element);
        if let Some(around) = loop_over(element) {
            return self.of_loop(around);
        }
        // With one element, or several that are alike, it does not matter which is first.
        let is_counted = function.descendants().filter_map(Call::of).any(|call| {
            let operand = call.receiver.or(call.argument(0)).map(root_of);
            matches!(
                call.name(),
                "size" | "hasSingleElement" | "all_of" | "any_of" | "all_equal"
            ) && operand.is_some_and(|operand| operand.code() == container.code())
        });
        // Only a property is wanted, such as the type or the parent, and all elements may share it.
        let whole = element
            .ancestors()
            .take_while(|outer| outer.is(Kind::Parenthesized))
            .last()
            .unwrap_or(element);
        let is_part = whole
            .parent()
            .is_some_and(|outer| matches!(outer.kind(), Kind::Member | Kind::Pointer))
            || element.code().ends_with("second");
        // The start of a search for the least, or of a fold.
        let is_looped_over = function
            .descendants()
            .any(|node| node.is(Kind::RangeFor) && has_in_header(node, container));
        let level = Level::likely_if(!is_counted && !is_part && !is_looped_over);
        Some(Reach::new(level, Action::TakesFirst, element))
    }

    fn of_argument(&mut self, range: Node<'a>, call: Call<'a>) -> Option<Reach<'a>> {
        if let Some(receiver) = call.receiver
            && matches!(
                call.name(),
                "insert"
                    | "append"
                    | "assign"
                    | "insert_range"
                    | "set_union"
                    | "push_back"
                    | "emplace_back"
                    | "erase"
                    | "swap"
            )
        {
            return if call.name() == "erase" {
                None
            } else {
                self.of_stored(receiver, range)
            };
        }
        let function = call.arguments().skip(1).last();
        let named = Name::around(call.name.identifier);
        let used = use_by(call);
        match used {
            // Whoever walks backwards means the order to matter.
            Some(Use::Adapts)
                if call.name() == "reverse" && Unordered::at(self.index, range).is_some() =>
            {
                let reach = self.of_range(call.node)?;
                Some(Reach {
                    level: Level::Likely,
                    ..reach
                })
            }
            Some(Use::Pairs) if Unordered::at(self.index, range).is_some() => {
                Some(Reach::new(Level::Likely, Action::PassesOn, named))
            }
            Some(Use::Adapts | Use::Pairs) => self.of_range(call.node),
            Some(Use::Maps) => {
                let each = function.and_then(|function| self.of_callback(function));
                worst(each.into_iter().chain(self.of_range(call.node)))
            }
            Some(Use::Visits) => self.of_callback(function?),
            Some(Use::Prints) => Some(Reach::new(Level::Likely, Action::Prints, named)),
            Some(Use::Copies) => {
                let inserter = call
                    .arguments()
                    .filter_map(Call::of)
                    .find(|made| made.name().ends_with("inserter"));
                match inserter.and_then(|inserter| inserter.argument(0)) {
                    Some(destination) => self.of_stored(destination, range),
                    None => Some(Reach::new(Level::Possible, Action::PassesOn, named)),
                }
            }
            Some(Use::Appends) if range.position() == 0 => None,
            Some(Use::Appends) => self.of_stored(call.argument(0)?, range),
            Some(Use::Searches) if call.node.parent_if(Kind::Binary).is_some() => None,
            Some(Use::Searches) if call.name().ends_with("_element") => {
                Some(Reach::new(Level::Possible, Action::TakesFirst, named))
            }
            // A search for one given value, or for a match that is known to be the only one.
            Some(Use::Searches)
                if function.is_some_and(|test| self.tests_equality(test) || is_counted(test)) =>
            {
                Some(Reach::new(Level::Possible, Action::TakesFirst, named))
            }
            Some(Use::Searches) => Some(Reach::new(Level::Likely, Action::TakesFirst, named)),
            Some(Use::Summarizes) => None,
            None if call.name() == "set_union" => {
                self.of_stored(call.argument(0).filter(|first| *first != range)?, range)
            }
            None if call.name() == "move" => self.of_range(call.node),
            None => match self.index.constructed(call) {
                Some(made) if library::arrangement(made.name).is_some() => None,
                Some(_) => self.of_range(call.node),
                None => self.of_passed(range, call),
            },
        }
    }

    fn tests_equality(&self, predicate: Node<'a>) -> bool {
        let definition = self
            .index
            .functions_named(predicate)
            .first()
            .and_then(|named| named.definition());
        pattern!(r"==\s*[A-Za-z_]").is_match(definition.unwrap_or(predicate).code())
    }

    /// In `T variable(range)` or `: member(range)`.
    fn of_constructor_argument(&mut self, range: Node<'a>, list: Node<'a>) -> Option<Reach<'a>> {
        if let Some(variable) = Declaration::initialized_by(list) {
            let class = self.index.declared_type(variable).filter(|class| {
                !library::is_known_type(class.name) && !library::is_view(class.name)
            });
            if range.is(Kind::Identifier)
                && class.is_some_and(|class| self.index.written_bases(&class).is_empty())
            {
                return Some(Reach::new(
                    Level::Likely,
                    Action::PassesOn,
                    variable.written_type()?,
                ));
            }
            return self.of_stored(variable.identifier, range);
        }
        self.of_stored(
            list.parent_if(Kind::MemberInitializer)?.first_child()?,
            range,
        )
    }
}

/// Whether the function also counts the matches of `predicate`.
fn is_counted(predicate: Node<'_>) -> bool {
    let code = predicate.function().into_iter().flat_map(Node::descendants);
    code.filter_map(Call::of).any(|call| {
        call.name() == "count_if"
            && call
                .arguments()
                .last()
                .is_some_and(|last| last.code() == predicate.code())
    })
}

/// The loop around `element` that runs until its container is used up.
fn loop_over(element: Node<'_>) -> Option<Node<'_>> {
    let mut around = element
        .ancestors()
        .take_while(|outer| !outer.kind().is_function());
    around.find(|outer| outer.kind().is_loop() && has_in_header(*outer, root_of(element)))
}

fn has_in_header(code: Node<'_>, container: Node<'_>) -> bool {
    let header = code.children().filter(|part| part.field() != Field::Body);
    header
        .flat_map(Node::descendants)
        .any(|node| node.code() == container.code())
}
