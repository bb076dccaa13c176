//! A toy language, its printers, and a brute-force judge of equivalence (the oracle). Property
//! tests print a toy program as MLIR and C++, and check the real classifier against this judge.

use proptest::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Constant(u8),
    Add,
    Sub,
    Load,
    Store,
    Call,
    /// A loop that loads, or stores its operand.
    Loop {
        stores: bool,
    },
}

/// `id` names its result, and stays with it when it moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Op {
    pub id: usize,
    pub code: Code,
    /// The `id`s of the ops whose results it uses.
    pub operands: Vec<usize>,
}

/// The id of the function's parameter.
const PARAMETER: usize = 0;

impl Op {
    pub fn has_result(&self) -> bool {
        matches!(
            self.code,
            Code::Constant(_) | Code::Add | Code::Sub | Code::Load
        )
    }

    pub fn conflicts_with(&self, other: &Op) -> bool {
        let writes = |op: &Op| {
            matches!(
                op.code,
                Code::Store | Code::Call | Code::Loop { stores: true }
            )
        };
        let touches = |op: &Op| writes(op) || matches!(op.code, Code::Load | Code::Loop { .. });
        (writes(self) && touches(other)) || (touches(self) && writes(other))
    }
}

/// Few constants and few codes, so that duplicate ops and unused values abound.
pub fn programs(longest: usize) -> impl Strategy<Value = Vec<Op>> {
    let code = prop_oneof![
        4 => (1..3u8).prop_map(Code::Constant),
        4 => Just(Code::Add),
        2 => Just(Code::Sub),
        2 => Just(Code::Load),
        1 => Just(Code::Store),
        1 => Just(Code::Call),
        1 => any::<bool>().prop_map(|stores| Code::Loop { stores }),
    ];
    prop::collection::vec((code, any::<[usize; 2]>()), 2..=longest).prop_map(|drafts| {
        let mut program: Vec<Op> = Vec::new();
        for (code, picks) in drafts {
            let visible = visible(&program);
            let count = match code {
                Code::Constant(_) | Code::Load | Code::Loop { stores: false } => 0,
                Code::Add | Code::Sub => 2,
                _ => 1,
            };
            let operands = picks[..count]
                .iter()
                .map(|pick| visible[pick % visible.len()])
                .collect();
            program.push(Op {
                id: program.len() + 1,
                code,
                operands,
            });
        }
        program
    })
}

pub fn visible(earlier: &[Op]) -> Vec<usize> {
    earlier
        .iter()
        .filter(|op| op.has_result())
        .map(|op| op.id)
        .chain([PARAMETER])
        .collect()
}

/// Whether some one-to-one pairing keeps every code, operand and conflicting order.
pub fn are_equivalent(left: &[Op], right: &[Op]) -> bool {
    fn extend(left: &[Op], right: &[Op], chosen: &mut Vec<usize>) -> bool {
        let Some(op) = left.get(chosen.len()) else {
            return true;
        };
        let image = |id: &usize| {
            left.iter()
                .position(|op| op.id == *id)
                .map_or(PARAMETER, |index| right[chosen[index]].id)
        };
        let operands: Vec<usize> = op.operands.iter().map(image).collect();
        (0..right.len()).any(|candidate| {
            let other = &right[candidate];
            let same_operands = operands == other.operands
                || (op.code == Code::Add && operands.iter().eq(other.operands.iter().rev()));
            let in_order = left
                .iter()
                .zip(chosen.iter())
                .all(|(earlier, place)| *place < candidate || !earlier.conflicts_with(op));
            if chosen.contains(&candidate) || op.code != other.code || !same_operands || !in_order {
                return false;
            }
            chosen.push(candidate);
            let found = extend(left, right, chosen);
            chosen.pop();
            found
        })
    }
    left.len() == right.len() && extend(left, right, &mut Vec::new())
}

/// The program as custom MLIR, generic MLIR and C++, with values numbered by position.
pub fn print(program: &[Op]) -> [String; 3] {
    let number = |id: usize| {
        program
            .iter()
            .position(|op| op.id == id)
            .map_or(0, |index| index + 1)
    };
    let mut bodies = [String::new(), String::new(), String::new()];
    for op in program {
        let operands = [0, 1].map(|index| op.operands.get(index).map_or(0, |id| number(*id)));
        for (body, line) in bodies
            .iter_mut()
            .zip(print_op(op.code, number(op.id), operands))
        {
            *body += &line;
            body.push('\n');
        }
    }
    let [custom, generic, cpp] = bodies;
    [
        format!("func.func @f(%0: i32, %m: memref<i32>) {{\n{custom}return\n}}\n"),
        format!(
            "\"func.func\"() <{{sym_name = \"f\"}}> ({{\n^bb0(%0: i32, %m: memref<i32>):\n{generic}\"func.return\"() : () -> ()\n}}) : () -> ()\n"
        ),
        format!("void sink(int);\nvoid f(int v0, int m[1]) {{\n{cpp}}}\n"),
    ]
}

/// One op in the three notations. `r` is the number of its result, `a` and `b` those of its
/// operands.
fn print_op(code: Code, r: usize, [a, b]: [usize; 2]) -> [String; 3] {
    let binary = |name: &str, sign: char| {
        [
            format!("%{r} = arith.{name} %{a}, %{b} : i32"),
            format!("%{r} = \"arith.{name}\"(%{a}, %{b}) : (i32, i32) -> i32"),
            format!("int v{r} = v{a} {sign} v{b};"),
        ]
    };
    let load = [
        format!("%{r} = memref.load %m[] : memref<i32>"),
        format!("%{r} = \"memref.load\"(%m) : (memref<i32>) -> i32"),
        format!("int v{r} = m[0];"),
    ];
    let store = [
        format!("memref.store %{a}, %m[] : memref<i32>"),
        format!("\"memref.store\"(%{a}, %m) : (i32, memref<i32>) -> ()"),
        format!("m[0] = v{a};"),
    ];
    match code {
        Code::Constant(n) => [
            format!("%{r} = arith.constant {n} : i32"),
            format!("%{r} = \"arith.constant\"() <{{value = {n} : i32}}> : () -> i32"),
            format!("int v{r} = {n};"),
        ],
        Code::Add => binary("addi", '+'),
        Code::Sub => binary("subi", '-'),
        Code::Load => load,
        Code::Store => store,
        Code::Call => [
            format!("call @sink(%{a}) : (i32) -> ()"),
            format!("\"func.call\"(%{a}) <{{callee = @sink}}> : (i32) -> ()"),
            format!("sink(v{a});"),
        ],
        Code::Loop { stores } => {
            let [custom, generic, cpp] = if stores { store } else { load };
            [
                format!("affine.for %i = 0 to 4 {{\n{custom}\n}}"),
                format!(
                    "\"affine.for\"() ({{\n^bb0(%i: index):\n{generic}\n\"affine.yield\"() : () -> ()\n}}) : () -> ()"
                ),
                format!("for (int i = 0; i < 4; i += 1) {{\n{cpp}\n}}"),
            ]
        }
    }
}
