//! What the scan knows of the types of LLVM, MLIR and the standard library, whose headers it does
//! not read. `effects/known.rs` has the same for their functions.

use crate::analysis::scan::index::Type;
use crate::analysis::scan::syntax::{Call, Name};

/// How a container without an order of its own arranges its keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrangement {
    Hashed,
    Sorted,
}

pub fn arrangement(name: &str) -> Option<Arrangement> {
    match name {
        "DenseMap" | "SmallDenseMap" | "DenseSet" | "SmallDenseSet" | "DenseSetImpl"
        | "SmallPtrSet" | "SmallPtrSetImpl" | "ValueMap" | "StringMap" | "StringSet"
        | "unordered_map" | "unordered_set" | "unordered_multimap" | "unordered_multiset"
        | "flat_hash_map" | "flat_hash_set" | "node_hash_map" | "node_hash_set" => {
            Some(Arrangement::Hashed)
        }
        "map" | "set" | "multimap" | "multiset" | "SmallSet" | "btree_map" | "btree_set" => {
            Some(Arrangement::Sorted)
        }
        _ => None,
    }
}

pub fn keeps_insertion_order(name: &str) -> bool {
    matches!(
        name,
        "SetVector"
            | "SmallSetVector"
            | "MapVector"
            | "SmallMapVector"
            | "UniqueVector"
            | "PriorityWorklist"
            | "SmallPriorityWorklist"
    )
}

pub fn is_map(name: &str) -> bool {
    (arrangement(name).is_some() || keeps_insertion_order(name))
        && (name.contains("Map") || name.ends_with("map"))
}

pub fn is_set(name: &str) -> bool {
    (arrangement(name).is_some() || keeps_insertion_order(name)) && !is_map(name)
}

pub fn has_string_keys(name: &str) -> bool {
    matches!(name, "StringMap" | "StringSet")
}

pub fn is_sequence(name: &str) -> bool {
    matches!(
        name,
        "SmallVector"
            | "SmallVectorImpl"
            | "TinyPtrVector"
            | "ArrayRef"
            | "MutableArrayRef"
            | "vector"
            | "deque"
            | "list"
            | "array"
            | "queue"
            | "stack"
            | "span"
            | "InlinedVector"
    )
}

pub fn is_string(name: &str) -> bool {
    matches!(
        name,
        "string" | "SmallString" | "StringRef" | "Twine" | "string_view"
    )
}

/// Whether `*x` is of the type of its first template argument.
pub fn is_wrapper(name: &str) -> bool {
    matches!(
        name,
        "unique_ptr"
            | "shared_ptr"
            | "optional"
            | "Optional"
            | "FailureOr"
            | "Expected"
            | "OwningOpRef"
            | "ManagedStatic"
            | "IntrusiveRefCntPtr"
            | "iterator"
    )
}

/// Whether the scan goes by its own knowledge, even if the project is the library itself.
pub fn is_known_type(name: &str) -> bool {
    is_map(name)
        || is_set(name)
        || is_sequence(name)
        || is_wrapper(name)
        || matches!(name, "pair" | "tuple")
}

/// Whether it refers to data that something else owns.
pub fn is_view(name: &str) -> bool {
    matches!(
        name,
        "Twine"
            | "ArrayRef"
            | "MutableArrayRef"
            | "StringRef"
            | "string_view"
            | "span"
            | "function_ref"
            | "iterator_range"
    ) || name.ends_with("Range")
}

/// Whether it is one of MLIR's or LLVM's small classes that only hold an address, and hash by it.
pub fn is_handle(name: &str) -> bool {
    let has_ending = ["Op", "Attr", "Type", "Interface", "Like", "VH", "Ptr"]
        .iter()
        .any(|ending| name.ends_with(ending));
    has_ending
        || matches!(
            name,
            "Value"
                | "TypedValue"
                | "BlockArgument"
                | "OpResult"
                | "OpFoldResult"
                | "Attribute"
                | "Location"
                | "OperationName"
                | "RegisteredOperationName"
                | "AffineMap"
                | "AffineExpr"
                | "IntegerSet"
                | "TypeID"
                | "OpState"
                | "SDValue"
                | "PointerIntPair"
                | "PointerUnion"
                | "MemoryLocation"
                | "unique_ptr"
                | "shared_ptr"
                | "reference_wrapper"
        )
}

/// Whether it is a number or text, whose hash is the same on every run.
pub fn is_content(name: &str) -> bool {
    is_string(name)
        || name.ends_with("_t")
        || matches!(name, "APInt" | "APFloat" | "Register" | "MCRegister")
}

pub fn is_builder(name: &str) -> bool {
    (name.contains("Builder") || name.contains("Rewriter")) && name != "Builder"
}

pub fn is_stream(name: &str) -> bool {
    name.ends_with("stream")
        || name.ends_with("OStream")
        || matches!(
            name,
            "OpAsmPrinter"
                | "AsmPrinter"
                | "DialectAsmPrinter"
                | "InFlightDiagnostic"
                | "Diagnostic"
        )
}

pub fn is_cast(name: &str) -> bool {
    matches!(
        name,
        "cast"
            | "dyn_cast"
            | "cast_or_null"
            | "dyn_cast_or_null"
            | "cast_if_present"
            | "dyn_cast_if_present"
    )
}

pub fn returns_its_template_argument(name: &str) -> bool {
    is_cast(name)
        || matches!(
            name,
            "static_cast"
                | "const_cast"
                | "dynamic_cast"
                | "reinterpret_cast"
                | "make_unique"
                | "make_shared"
                | "create"
                | "getAnalysis"
                | "getChildAnalysis"
                | "getDefiningOp"
                | "getParentOfType"
        )
}

pub fn name_of_operator(operator: &str) -> Option<&'static str> {
    const NAMES: [&str; 10] = [
        "operator+",
        "operator-",
        "operator*",
        "operator/",
        "operator%",
        "operator&",
        "operator|",
        "operator^",
        "operator<<",
        "operator>>",
    ];
    NAMES
        .into_iter()
        .find(|name| name.strip_prefix("operator") == Some(operator))
}

fn value<'a>() -> Type<'a> {
    Type::named("Value", Vec::new())
}

fn pointer_to(name: &str) -> Type<'_> {
    Type {
        name,
        pointers: 1,
        ..Type::default()
    }
}

pub fn element_of_range<'a>(name: &str) -> Option<Type<'a>> {
    matches!(name, "ValueRange" | "OperandRange" | "ResultRange").then(value)
}

pub fn aliased_type(name: Name<'_>) -> Option<Type<'_>> {
    match (name.qualifier(), name.text()) {
        ("Liveness" | "LivenessBlockInfo", "ValueSetT") => {
            Some(Type::named("SmallPtrSet", vec![value()]))
        }
        ("BufferViewFlowAnalysis", "ValueSetT") => Some(Type::named("SmallPtrSet", vec![value()])),
        ("" | "llvm", "ValueToValueMapTy") => Some(Type::named(
            "ValueMap",
            vec![pointer_to("Value"), pointer_to("Value")],
        )),
        _ => None,
    }
}

/// The results of the libraries' methods that hand out a container in address order. `class` is the
/// receiver's, if that is known.
pub fn result_of<'a>(call: Call<'a>, class: &str) -> Option<Type<'a>> {
    let receiver = format!("{class} {}", call.receiver?.code()).to_lowercase();
    match call.name() {
        "getLiveIn" | "getLiveOut" | "currentlyLiveValues" => {
            Some(Type::named("SmallPtrSet", vec![value()]))
        }
        "in" | "out" if receiver.contains("live") || receiver.contains("info") => {
            Some(Type::named("SmallPtrSet", vec![value()]))
        }
        "resolve" | "resolveReverse" if pattern!("alias|flow|analysis").is_match(&receiver) => {
            Some(Type::named("SmallPtrSet", vec![value()]))
        }
        "getValueMap" => Some(Type::named("DenseMap", vec![value(), value()])),
        "getBlockMap" => Some(Type::named(
            "DenseMap",
            vec![pointer_to("Block"), pointer_to("Block")],
        )),
        "getOperationMap" => Some(Type::named(
            "DenseMap",
            vec![pointer_to("Operation"), pointer_to("Operation")],
        )),
        "getBlocksSet" => Some(Type::named("SmallPtrSet", vec![pointer_to("BasicBlock")])),
        _ => None,
    }
}
