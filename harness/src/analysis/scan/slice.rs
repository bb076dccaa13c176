//! Says what a value at some line is made from, within its function. `samebits why` follows a value
//! that differs between targets with this, from the place where it shows to where it was computed.

use std::ops::RangeInclusive;

use super::effects::{evaluated, root_of};
use super::index::{Declaration, Index, Role, Type};
use super::library;
use super::syntax::{Call, Field, Kind, Node, Source};
use crate::model::location::Location;

/// Which value of a statement is meant.
#[derive(Clone, Debug)]
pub enum Part {
    /// All that it uses.
    Whole,
    /// One argument of its calls of the function with this name.
    Argument { callee: String, position: usize },
    /// All that the function around it returns.
    Result,
}

#[derive(Debug, Default, PartialEq)]
pub struct Slice {
    pub function: String,
    /// The nearest line at which something is worked out, and not only handed on.
    pub computed_at: Option<u32>,
    /// The numbers and texts that it takes from the function's parameters, by position and name.
    pub parameters: Vec<(usize, String)>,
    /// The project's functions whose results it uses, each with its first line.
    pub helpers: Vec<(String, Location)>,
    /// A member, a global or the like that it reads, and that any code may have written.
    pub state: Option<String>,
    /// The files of the project's functions that it calls for their effects.
    pub called_files: Vec<String>,
}

/// The innermost statement that has code on `line`. For a loop's header that is the whole loop.
pub fn statement_at(source: &Source, line: u32) -> Option<Node<'_>> {
    let is_statement = |node: &Node| {
        let parent = node.parent().map(Node::kind);
        let is_placed = matches!(parent, Some(Kind::Block | Kind::Else | Kind::Case))
            || node.field() == Field::Body;
        is_placed
            && !node.is(Kind::Block)
            && node.function().is_some()
            && parent != Some(Kind::Conditional)
    };
    let around = source
        .root()
        .descendants_except(|node| !lines_of(node).contains(&line) && node.parent().is_some());
    let statements: Vec<Node> = around.filter(is_statement).collect();
    let starting = statements.iter().find(|statement| statement.line() == line);
    starting.or(statements.last()).copied()
}

pub fn lines_of(node: Node<'_>) -> RangeInclusive<u32> {
    node.line()..=node.source.line_of(node.span().end)
}

/// `None` if there is no such value.
pub fn slice<'a>(index: &Index<'a>, source: &'a Source, line: u32, part: &Part) -> Option<Slice> {
    let (function, starts) = match part {
        Part::Result => {
            let mut functions = source
                .root()
                .descendants()
                .filter(|node| node.kind().is_function());
            let function = functions.find(|function| function.line() == line)?;
            (function, function.returned().collect())
        }
        Part::Whole => {
            let statement = statement_at(source, line)?;
            (statement.function()?, vec![statement])
        }
        Part::Argument { callee, position } => {
            let statement = statement_at(source, line)?;
            let calls = statement.descendants().filter_map(Call::of);
            let named = calls.filter(|call| call.name() == callee);
            (
                statement.function()?,
                named.filter_map(|call| call.argument(*position)).collect(),
            )
        }
    };
    if starts.is_empty() {
        return None;
    }
    let variable = Declaration::initialized_by(function);
    let mut slicer = Slicer {
        index,
        function,
        seen: Vec::new(),
        slice: Slice {
            function: variable
                .or(Declaration::of_definition(function))
                .map_or("", Declaration::name)
                .to_owned(),
            ..Slice::default()
        },
    };
    for start in starts {
        slicer.add(start);
    }
    Some(slicer.slice)
}

struct Slicer<'i, 'a> {
    index: &'i Index<'a>,
    function: Node<'a>,
    seen: Vec<Declaration<'a>>,
    slice: Slice,
}

impl<'a> Slicer<'_, 'a> {
    fn add(&mut self, code: Node<'a>) {
        if self.slice.computed_at.is_none() {
            self.slice.computed_at = evaluated(code)
                .find(|node| computes(self.index, *node))
                .map(Node::line);
        }
        for node in evaluated(code) {
            if let Some(call) = Call::of(node) {
                self.add_call(call);
            } else if node.is(Kind::Identifier)
                && Call::by(node).is_none()
                && Declaration::of(node).is_none()
            {
                self.add_name(node);
            }
        }
    }

    fn add_call(&mut self, call: Call<'a>) {
        let result = self.index.type_of(call.node);
        let definitions = self.index.definitions_called(call);
        if call.node.is_discarded() || result.as_ref().is_some_and(is_beside_the_point) {
            let files = definitions
                .iter()
                .map(|function| function.identifier.source.path.clone());
            self.slice.called_files.extend(files);
            return;
        }
        for definition in definitions.into_iter().filter_map(Declaration::definition) {
            let helper = (call.name().to_owned(), definition.location());
            if !self.slice.helpers.contains(&helper) {
                self.slice.helpers.push(helper);
            }
        }
    }

    fn add_name(&mut self, name: Node<'a>) {
        if let Some(access) = name
            .parent_if(Kind::Member)
            .filter(|_| name.field() == Field::Name)
        {
            let owner = self.index.variable(root_of(access));
            let is_local = owner.is_some_and(|owner| {
                owner.role == Role::Variable && owner.is_private_to(self.function)
            });
            let is_relevant = !self
                .index
                .type_of(access)
                .as_ref()
                .is_some_and(is_beside_the_point);
            if Call::by(access).is_none() && !is_local && is_relevant {
                self.slice.state = Some(access.quoted());
            }
            return;
        }
        let Some(variable) = self
            .index
            .variable(name)
            .filter(|variable| !self.seen.contains(variable))
        else {
            return;
        };
        self.seen.push(variable);
        let of = self.index.declared_type(variable).unwrap_or_default();
        if is_beside_the_point(&of) {
            return;
        }
        let is_constant =
            variable.holder.has_specifier("const") || variable.holder.has_specifier("constexpr");
        let is_own =
            self.function.contains(variable.identifier) && !variable.holder.has_specifier("static");
        if !is_own {
            if !(is_constant && variable.initializer().is_some()) {
                self.slice.state = Some(name.quoted());
            }
            return;
        }
        if variable.role == Role::Parameter {
            if is_comparable(&of) && variable.local_scope() == Some(self.function) {
                self.slice
                    .parameters
                    .push((variable.holder.position(), variable.name().to_owned()));
            } else {
                self.slice.state = Some(name.quoted());
            }
        }
        if self.is_lent(variable) {
            self.slice.state = Some(name.quoted());
        }
        for write in writes_of(variable) {
            self.add(write);
        }
    }

    /// Whether a function of the project gets it in a way that lets that change it.
    fn is_lent(&self, variable: Declaration<'a>) -> bool {
        let mentions = variable
            .local_scope()
            .into_iter()
            .flat_map(|scope| variable.mentions(scope));
        let mut arguments =
            mentions.map(|mention| mention.parent_if(Kind::Pointer).unwrap_or(mention));
        arguments.any(|argument| {
            let callees = Call::given(argument)
                .into_iter()
                .flat_map(|call| self.index.definitions_called(call));
            let mut parameters = callees.filter_map(|callee| {
                Declaration::of_definition(*callee.parameters().get(argument.position())?)
            });
            parameters.any(|parameter| {
                (parameter.is_reference || parameter.pointers > 0)
                    && !parameter.holder.has_specifier("const")
            })
        })
    }
}

/// The code that gives `variable` its values, the last first.
fn writes_of(variable: Declaration<'_>) -> Vec<Node<'_>> {
    let mut writes = Vec::from_iter(variable.initializer());
    if variable.holder.is(Kind::RangeFor) {
        writes.extend(variable.holder.child(Field::Right));
    }
    for mention in variable
        .local_scope()
        .into_iter()
        .flat_map(|scope| variable.mentions(scope))
    {
        let whole = mention
            .ancestors()
            .take_while(|outer| !outer.is(Kind::Call) && root_of(*outer) == mention)
            .last()
            .unwrap_or(mention);
        let assignment = whole
            .parent_if(Kind::Assignment)
            .filter(|_| whole.field() == Field::Left);
        let is_filled = |call: &Call| {
            whole.code().starts_with('&')
                || (whole.position() == 0
                    && pattern!(r"^(mem|str|s?n?printf$|f?read$)").is_match(call.name()))
        };
        let is_changed = |call: &Call| call.node.is_discarded();
        writes.extend(assignment);
        writes.extend(Call::given(whole).filter(is_filled).map(|call| call.node));
        writes.extend(Call::on(mention).filter(is_changed).map(|call| call.node));
    }
    writes.reverse();
    writes
}

/// Whether the result of `node` itself can depend on the target.
fn computes<'a>(index: &Index<'a>, node: Node<'a>) -> bool {
    let is_number = || {
        index
            .type_of(node)
            .is_some_and(|found| found.is_number() && found.name != "void")
    };
    match node.kind() {
        Kind::Binary => {
            let outer = node.ancestors().take_while(|outer| outer.is(Kind::Binary));
            let is_printing = outer.last().unwrap_or(node).is_discarded() && node.operator() == "<<";
            !is_printing && !matches!(node.operator(), "==" | "!=" | "&&" | "||")
        }
        Kind::Assignment => node.operator() != "=",
        Kind::Pointer | Kind::Cast | Kind::Subscript => is_number(),
        Kind::Call => Call::of(node).filter(|call| call.receiver.is_none()).is_some_and(|call| {
            let is_builtin = pattern!(r"^(mem(cpy|move)|f?read|hash\w*|u?int\d*_t|int|long|char|float|double|(pow|exp2?|log\d*|a?(sin|cos|tan)h?|sqrt|fma|l*round|l*rint)[fl]?)$");
            let is_from_library = is_builtin.is_match(call.name()) && index.definitions_called(call).is_empty();
            is_from_library || (call.name().ends_with("_cast") && is_number())
        }),
        _ => false,
    }
}

/// A debugger shows these in a way that is the same for equal values on two targets.
fn is_comparable(of: &Type<'_>) -> bool {
    let is_bytes = of.pointers == 1
        && matches!(
            of.name,
            "char" | "unsigned char" | "signed char" | "uint8_t" | "int8_t"
        );
    let is_text =
        of.pointers == 0 && matches!(of.name, "StringRef" | "string_view" | "string" | "ArrayRef");
    of.is_number() || is_bytes || is_text
}

/// Builders, streams and existing IR carry no number of the kind that is followed.
fn is_beside_the_point(of: &Type<'_>) -> bool {
    of.name.contains("Builder")
        || library::is_builder(of.name)
        || library::is_stream(of.name)
        || of.name.ends_with("Op")
        || matches!(
            of.name,
            "void"
                | "FILE"
                | "Value"
                | "Operation"
                | "Block"
                | "Region"
                | "Location"
                | "MLIRContext"
        )
}
