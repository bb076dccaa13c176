//! Turns the calls that create IR in a statement's arguments into locals, in a chosen order.
//!
//! Only those calls move, and never what is made of their results. So a `ValueRange` or a `Twine`
//! around one stays in its statement, where its temporaries live long enough.

use foldhash::HashMap;

use super::names::Names;
use super::safety::{self, Relation};
use super::{Plan, apply, edit, statement};
use crate::analysis::scan::effects::{Effects, evaluated};
use crate::analysis::scan::rules::{has_product, unordered_operands};
use crate::analysis::scan::syntax::{Call, Field, Kind, Node};
use crate::model::hazard::{ArgumentOrder, Edit, Refusal};

pub struct Hoister<'e, 'a> {
    effects: &'e Effects<'a>,
    /// The calls of the file whose arguments conflict.
    sites: Vec<Node<'a>>,
    order: ArgumentOrder,
    names: Names<'a>,
    /// By the statement.
    plans: HashMap<Node<'a>, Plan>,
}

/// Whether the code's own effects must happen before the rest of its statement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    Early,
    InPlace,
}

impl<'e, 'a> Hoister<'e, 'a> {
    pub fn new(effects: &'e Effects<'a>, sites: Vec<Node<'a>>, order: ArgumentOrder) -> Self {
        Self {
            effects,
            sites,
            order,
            names: Names::default(),
            plans: HashMap::default(),
        }
    }

    pub fn plan(&mut self, site: Node<'a>) -> Plan {
        let statement = statement::around(site)?;
        if !self.plans.contains_key(&statement) {
            let plan = self.plan_statement(statement);
            self.plans.insert(statement, plan);
        }
        self.plans[&statement].clone()
    }

    fn plan_statement(&mut self, statement: Node<'a>) -> Plan {
        let own = self
            .sites
            .iter()
            .copied()
            .filter(|site| statement.contains(*site));
        let sites: Vec<Node> = own
            .filter(|site| statement::around(*site) == Ok(statement))
            .collect();
        let mut hoisted = Vec::new();
        self.collect(statement, Timing::InPlace, &sites, &mut hoisted)?;
        let mut replacements: Vec<Edit> = Vec::new();
        let mut locals = Vec::new();
        for value in hoisted {
            safety::check_result(&self.effects.index, value)?;
            let name = self.names.fresh(value);
            locals.push(format!(
                "auto {name} = {};",
                text_with(value, &mut replacements)
            ));
            replacements.push(edit(value.source, value.span(), name));
        }
        Ok(statement::rewrite(
            statement,
            &locals,
            text_with(statement, &mut replacements),
        ))
    }

    /// Adds to `hoisted` what must become a local, each after all that runs before it.
    fn collect(
        &self,
        node: Node<'a>,
        timing: Timing,
        sites: &[Node<'a>],
        hoisted: &mut Vec<Node<'a>>,
    ) -> Result<(), Refusal> {
        let is_hoisted = timing == Timing::Early && self.is_producer(node);
        let must_all_move = sites.contains(&node) || (timing == Timing::Early && !is_hoisted);
        let parts = self.parts_in_order(node);
        let has_site = |part: &Node<'a>| sites.iter().any(|site| part.contains(*site));
        let last = parts
            .iter()
            .rposition(|part| has_site(part) || (must_all_move && self.produces(*part)));
        if let Some(last) = last {
            check_unconditional(node, &parts[..=last])?;
            // A macro may evaluate an argument twice, or not at all.
            if Call::of(node).is_some_and(|call| self.effects.index.is_macro(call)) {
                return Err(Refusal::NotUnderstood);
            }
            let unordered = unordered_operands(node).unwrap_or_default();
            for (position, part) in parts.iter().enumerate() {
                let relation = if position >= last {
                    Relation::After
                } else if unordered.contains(part) {
                    Relation::ChosenBefore
                } else {
                    Relation::Before
                };
                self.check_overtaken(
                    *part,
                    relation,
                    parts.get(position + 1..=last).unwrap_or_default(),
                    sites,
                )?;
                if position < last || (position == last && must_all_move) {
                    self.collect(*part, Timing::Early, sites, hoisted)?;
                } else if position == last {
                    self.collect(*part, Timing::InPlace, sites, hoisted)?;
                }
            }
        }
        if is_hoisted {
            hoisted.push(node);
        }
        Ok(())
    }

    /// Its children, in the order in which they are to run.
    fn parts_in_order(&self, node: Node<'a>) -> Vec<Node<'a>> {
        let Some(mut operands) = unordered_operands(node) else {
            let mut parts: Vec<Node> = node.children().collect();
            match node.kind() {
                Kind::Assignment => parts.reverse(),
                Kind::Lambda | Kind::Unevaluated | Kind::TemplateArguments => parts.clear(),
                _ => {}
            }
            return parts;
        };
        // GCC keeps to the order of the text for the built-in operators.
        if self.order == ArgumentOrder::RightToLeft && !self.is_built_in_operator(node) {
            operands.reverse();
        }
        node.child(Field::Function)
            .into_iter()
            .chain(operands)
            .collect()
    }

    fn is_built_in_operator(&self, node: Node<'a>) -> bool {
        let is_scalar = |operand: Node<'a>| match operand.without_parentheses() {
            inner if inner.is(Kind::Binary) => self.is_built_in_operator(inner),
            inner if matches!(inner.kind(), Kind::Literal | Kind::Update) => true,
            inner => self
                .effects
                .index
                .type_of(inner)
                .is_some_and(|found| found.pointers > 0 || found.is_primitive()),
        };
        node.is(Kind::Binary) && node.children().all(is_scalar)
    }

    /// A call that is given a lambda is taken to run it.
    fn is_producer(&self, node: Node<'a>) -> bool {
        let runs_lambda = node.is(Kind::Call) && {
            let given = node
                .child(Field::Arguments)
                .into_iter()
                .flat_map(Node::children);
            let lambdas = given
                .chain(node.child(Field::Function))
                .filter(|part| part.is(Kind::Lambda));
            lambdas
                .flat_map(evaluated)
                .any(|inner| has_product(self.effects, inner))
        };
        // A `?:` can only move as a whole.
        let is_whole_choice = node.is(Kind::Conditional)
            && !node
                .descendants()
                .skip(1)
                .any(|inner| inner.is(Kind::Conditional) || self.sites.contains(&inner))
            && node
                .children()
                .all(|part| self.is_producer(part) || !self.produces(part))
            && node.children().any(|part| self.is_producer(part));
        runs_lambda || is_whole_choice || has_product(self.effects, node)
    }

    fn produces(&self, code: Node<'a>) -> bool {
        code.descendants_except(|node| node.is(Kind::Lambda))
            .any(|node| self.is_producer(node))
    }

    /// Checks what stays behind of `part`. `hoisted` are the values that pass it.
    fn check_overtaken(
        &self,
        part: Node<'a>,
        relation: Relation,
        hoisted: &[Node<'a>],
        sites: &[Node<'a>],
    ) -> Result<(), Refusal> {
        let is_checked_apart = |node: Node<'a>| {
            node.is(Kind::Lambda)
                || self.is_producer(node)
                || sites.iter().any(|site| node.contains(*site))
        };
        let mut staying = part.descendants_except(is_checked_apart);
        staying.try_for_each(|node| safety::check_overtaken(self.effects, node, relation, hoisted))
    }
}

/// `moved` are the parts of `node` from which code would be hoisted.
fn check_unconditional<'a>(node: Node<'a>, moved: &[Node<'a>]) -> Result<(), Refusal> {
    match node.kind() {
        Kind::PackExpansion => Err(Refusal::InPack),
        Kind::Conditional if moved.len() == 1 => Err(Refusal::InCondition),
        Kind::Conditional => Err(Refusal::InShortCircuit),
        Kind::Binary if matches!(node.operator(), "&&" | "||" | "and" | "or") => {
            Err(Refusal::InShortCircuit)
        }
        _ => Ok(()),
    }
}

/// The text of `node`, with the `replacements` inside it made and taken from the list.
fn text_with(node: Node<'_>, replacements: &mut Vec<Edit>) -> String {
    let span = node.span();
    let is_inside = |edit: &mut Edit| span.start <= edit.span.start && edit.span.end <= span.end;
    let mut inside: Vec<Edit> = replacements.extract_if(.., is_inside).collect();
    for edit in &mut inside {
        edit.span = edit.span.start - span.start..edit.span.end - span.start;
    }
    apply(&node.source.text[span], &inside.iter().collect::<Vec<_>>())
}
