//! What to tell someone who lacks a part of an LLVM that samebits built from its sources. A package
//! of Debian's would be of another LLVM.

use crate::model::problem::DependencyKind;

/// `None` if `name` is no part of LLVM.
pub fn advice(name: &str, kind: DependencyKind) -> Option<String> {
    let part = match kind {
        DependencyKind::Program => pattern!(r"^((?:mlir|llvm)-[\w-]+|opt|llc|lli)$"),
        DependencyKind::Library => pattern!(r"^(?:lib)?((?:MLIR|LLVM|clang)[A-Z]\w*)(?:\.a)?$"),
        DependencyKind::Cmake => pattern!(r"^(MLIR|Clang|LLD)$"),
        DependencyKind::Header => pattern!(r"^(mlir|clang|lld)(?:-c)?/"),
        DependencyKind::PkgConfig | DependencyKind::Python => return None,
    };
    let part = &part.captures(name)?[1];
    Some(match kind {
        DependencyKind::Program => {
            format!("add {part} to `programs:` under `llvm:`, or inside LLVM's tree to `tools:`")
        }
        DependencyKind::Library => format!(
            "add {part} to `libraries:` under `llvm:`; without that list, switch it on with `args:`"
        ),
        _ => format!(
            "see that this LLVM has it, and that LLVM_ENABLE_PROJECTS has {} in `args:` under `llvm:`",
            part.to_lowercase()
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_llvms_own_parts_get_this_advice() {
        use DependencyKind::{Cmake, Header, Library, Program};
        for (name, kind, expected) in [
            (
                "mlir-translate",
                Program,
                Some("mlir-translate to `programs:`"),
            ),
            (
                "libMLIRArithDialect",
                Library,
                Some("MLIRArithDialect to `libraries:`"),
            ),
            ("Clang", Cmake, Some("has clang in")),
            ("mlir/IR/Gone.h", Header, Some("has mlir in")),
            ("libz", Library, None),
            ("optipng", Program, None),
        ] {
            let advice = advice(name, kind);
            assert_eq!(advice.is_some(), expected.is_some(), "{name}");
            assert!(
                advice
                    .unwrap_or_default()
                    .contains(expected.unwrap_or_default()),
                "{name}"
            );
        }
    }
}
