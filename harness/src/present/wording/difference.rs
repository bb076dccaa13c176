//! The sentences that say how two compiler outputs differ, for the types of `model::difference`.

use std::fmt::{self, Display, Formatter};

use crate::base::text::{count, list};
use crate::model::difference::{
    BinaryChange, Change, Description, ElfParts, Encoding, FirstNames, Relation, ReversedFields,
    Side, Signature,
};

impl Display for Description {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(symbol) = &self.symbol {
            write!(f, "in {symbol}, ")?;
        }
        write!(f, "{}", self.change)?;
        if self.more_places > 0 {
            write!(f, " (and {})", count(self.more_places, "more place"))?;
        }
        Ok(())
    }
}

/// A signature is a short form of a difference, by which test cases with one cause are grouped.
impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Change(change) => write!(f, "{change}"),
            Self::WithGist { change, gist } => write!(f, "{change}: {gist}"),
            Self::BytesReversed => write!(f, "bytes reversed"),
        }
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binary { how, first_offset } => write!(
                f,
                "{how}, the first difference at offset {first_offset} ({first_offset:#x})"
            ),
            Self::Elf {
                how,
                first_offset,
                parts,
            } => {
                let ElfParts { sections, symbols } = &**parts;
                if sections.names.is_empty() {
                    write!(f, "no section's contents differ")?;
                } else {
                    write!(f, "sections differ ({sections})")?;
                }
                if !symbols.names.is_empty() {
                    write!(f, ", and symbols do ({symbols})")?;
                }
                write!(
                    f,
                    ": {how}, the first difference at offset {first_offset} ({first_offset:#x})"
                )
            }
            Self::Encoding { left, right } => write!(f, "the left {left}, and the right {right}"),
            Self::OnlyOn(Side::Left) => write!(f, "the file is on the left only"),
            Self::OnlyOn(Side::Right) => write!(f, "the file is on the right only"),
            Self::TooLarge => write!(f, "the outputs differ, and are too large to classify"),
            Self::WhiteSpace => write!(f, "only white space or line endings differ"),
            Self::LinesReordered => write!(f, "the same lines are in another order"),
            Self::Renumbered => write!(f, "only the numbering of names differs"),
            Self::LinesDiffer => write!(f, "the lines differ"),

            Self::Literal {
                left,
                right,
                relation,
            } => match relation {
                Some(relation) => write!(f, "{left} became {right}: {relation}"),
                None => write!(f, "{left} became {right}"),
            },
            Self::Blob(Some(relation)) => write!(f, "{relation}"),
            Self::Blob(None) => write!(f, "a blob of constants differs"),
            Self::ConstantList => write!(f, "a list of constants differs"),

            Self::Renamed => write!(f, "only names differ"),
            Self::OpsMoved { count: 2, ops } => {
                write!(f, "two independent ops changed places ({ops})")
            }
            Self::OpsMoved { count, ops } => {
                write!(f, "{count} independent ops changed places ({ops})")
            }
            Self::SymbolsMoved(symbols) => write!(f, "symbols changed places ({symbols})"),
            Self::Commuted { op } => write!(f, "the operands of `{op}` are swapped"),
            Self::Conflict { first, second } => {
                write!(
                    f,
                    "`{first}` and `{second}` changed places, and may conflict"
                )
            }
            Self::ParametersPermuted { owner } => match owner {
                Some(op) => write!(f, "the parameters of `{op}` are permuted, with their uses"),
                None => write!(f, "the parameters are permuted, with their uses"),
            },
            Self::PinnedOpMoved { first, second } => {
                write!(f, "`{first}` and `{second}` changed places")
            }
            Self::LeftOnly { op } => write!(f, "`{op}` is on the left only"),
            Self::RightOnly { op } => write!(f, "`{op}` is on the right only"),
            Self::OtherOperands { op } => write!(f, "`{op}` has other operands"),
            Self::OperandsPermuted { op } => write!(f, "`{op}` has its operands in another order"),
            Self::OtherBlock { op } => write!(f, "`{op}` is in another block"),
            Self::OtherText { op } => write!(f, "`{op}` is written differently"),
            Self::SymbolDiffers => write!(f, "a symbol differs"),
        }
    }
}

impl Display for Encoding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unmarked => "has no byte-order mark",
            Self::MarkedUtf8 => "is UTF-8 with a byte-order mark",
            Self::Utf16LittleEndian => "is little-endian UTF-16",
            Self::Utf16BigEndian => "is big-endian UTF-16",
        })
    }
}

impl Display for BinaryChange {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reversed(fields) => write!(f, "{fields}"),
            Self::Changed { bytes } => write!(f, "{} changed", count(*bytes, "byte")),
            Self::Resized { left, right } => write!(f, "{left} bytes against {right}"),
        }
    }
}

impl Display for ReversedFields {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let values = count(self.count, "value");
        write!(f, "{values} of {} bytes reversed", self.width)
    }
}

/// How two differing constants are related, which hints at the cause.
impl Display for Relation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::FieldsReversed(fields) => write!(f, "{fields}"),
            Self::BytesReversed { bytes } => write!(f, "its {bytes} bytes are reversed"),
            Self::CharSign => write!(f, "one byte, with and without its sign"),
            Self::Saturation => write!(f, "the least integer and the greatest"),
            Self::ZeroSign => write!(f, "the sign of a zero"),
            Self::NanSign => write!(f, "the sign of a NaN"),
            Self::NanPayload => write!(f, "the payload of a NaN"),
            Self::UlpsApart(ulps) => write!(f, "{} apart", count(*ulps as usize, "ULP")),
            Self::Cancellation => write!(f, "zero, and what one rounding near 1 leaves"),
            Self::LastPrintedDigit => write!(f, "one apart in the last printed digit"),
        }
    }
}

impl Display for FirstNames {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let quoted = self.names.iter().map(|name| format!("`{name}`"));
        write!(f, "{}", list(quoted))?;
        if self.has_more {
            write!(f, ", …")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::compare::classify;
    use crate::model::difference::Difference;
    use crate::model::policy::Declared;

    /// The only difference between two readings of `text`, in which `«a|b»` reads `a` or `b`.
    #[track_caller]
    fn difference(text: &str) -> Difference {
        let [left, right] =
            ["$1", "$2"].map(|choice| pattern!(r"(?s)«(.*?)\|(.*?)»").replace_all(text, choice));
        let mut found = classify(left.as_bytes(), right.as_bytes(), &Declared::default());
        assert_eq!(found.len(), 1, "{text}");
        found.remove(0)
    }

    fn in_function(body: &str) -> String {
        format!("func.func @f(%x: i32, %y: i32) {{\n{body}\n}}\n")
    }

    #[test]
    fn changes_in_text_and_bytes_are_worded() {
        for (text, expected) in [
            (
                "\0«ab|ba»",
                "1 value of 2 bytes reversed, the first difference at offset 1 (0x1)",
            ),
            (
                "\0«ab|cd»",
                "2 bytes changed, the first difference at offset 1 (0x1)",
            ),
            (
                "\0«|a»",
                "1 bytes against 2, the first difference at offset 1 (0x1)",
            ),
            ("a« |»\n", "only white space or line endings differ"),
            (
                "«a\nb|b\na»\n",
                "the same lines are in another order (and 1 more place)",
            ),
            ("«a|x»\n", "the lines differ"),
            (
                "«w1 w2 w1|w2 w7 w2»\n",
                "only the numbering of names differs",
            ),
            (
                "«\u{feff}|»a\n",
                "the left is UTF-8 with a byte-order mark, and the right has no byte-order mark",
            ),
            ("«3|4»", "3 became 4"),
            ("«1|256»", "1 became 256: its 2 bytes are reversed"),
            (
                "«-56|200»",
                "-56 became 200: one byte, with and without its sign",
            ),
            (
                "«2147483647|-2147483648»",
                "2147483647 became -2147483648: the least integer and the greatest",
            ),
            ("«0|-0»", "0 became -0: the sign of a zero"),
            ("«nan|-nan»", "nan became -nan: the sign of a NaN"),
            (
                "«0xH7E00|0xH7E01»",
                "0xH7E00 became 0xH7E01: the payload of a NaN",
            ),
            (
                "«0|5.5e-17»",
                "0 became 5.5e-17: zero, and what one rounding near 1 leaves",
            ),
            (
                "«0.333333|0.333334»",
                "0.333333 became 0.333334: one apart in the last printed digit",
            ),
            ("\"0x«01000000|00000001»\"", "1 value of 4 bytes reversed"),
            ("\"0x«01|02»\"", "a blob of constants differs"),
            ("dense<«[1, 2]|0»>", "a list of constants differs"),
        ] {
            assert_eq!(difference(text).description.to_string(), expected);
        }
    }

    #[test]
    fn changes_in_programs_are_worded() {
        let pure_ops = "math.sin %x\nmath.cos %x\nmath.tan %x\nmath.exp %x\nmath.log %x";
        let reversed: Vec<&str> = pure_ops.lines().rev().collect();
        for (body, expected) in [
            ("%«a|b» = a.b", "only names differ"),
            (
                &format!("«{pure_ops}|{}»", reversed.join("\n")),
                "in @f, 5 independent ops changed places (`math.sin`, `math.cos`, `math.tan`, `math.exp`, …)",
            ),
            (
                "arith.addi «%x, %y|%y, %x»",
                "in @f, the operands of `arith.addi` are swapped",
            ),
            (
                "«a.p\na.q|a.q\na.p»",
                "in @f, `a.p` and `a.q` changed places, and may conflict",
            ),
            (
                "«a.p\nreturn|return\na.p»",
                "in @f, `a.p` and `func.return` changed places",
            ),
            ("a.p«\na.q|»", "in @f, `a.q` is on the left only"),
            ("a.p«|\na.q»", "in @f, `a.q` is on the right only"),
            ("a.p %«x|y»", "in @f, `a.p` has other operands"),
            ("a.p «u|v»", "in @f, `a.p` is written differently"),
            (
                "return «%x, %y|%y, %x»",
                "in @f, `func.return` has its operands in another order",
            ),
            (
                "a.p %«x|y»\na.q %«y|x»",
                "in @f, the parameters are permuted, with their uses",
            ),
        ] {
            assert_eq!(
                difference(&in_function(body)).description.to_string(),
                expected
            );
        }
    }

    #[test]
    fn a_signature_leaves_out_where_and_how_often() {
        for (text, expected) in [
            ("\0«ab|ba»", "bytes reversed"),
            ("«3|4»\n«5|6»\n", "3 became 4"),
            ("«a|x» 12\n", "the lines differ: a N → x N"),
            ("«a\nb|b\na»\n", "the same lines are in another order"),
            (
                &in_function("arith.addi «%x, %y|%y, %x»"),
                "the operands of `arith.addi` are swapped",
            ),
        ] {
            assert_eq!(difference(text).signature.to_string(), expected);
        }
    }
}
