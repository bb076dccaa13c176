//! What is known of the names that the C++ standard library and the headers for high-level
//! synthesis (HLS) declare.
//!
//! Headers are not read. So when two C++ outputs are compared, a library name that is not listed
//! here is taken to have any effect, and a reorder around it is not called equivalent.

/// They only compute a value from their arguments.
const PURE_FUNCTIONS: &[&str] = &[
    "abs", "ceil", "copysign", "cos", "cosf", "exp", "expf", "fabs", "fabsf", "floor", "fma",
    "fmax", "fmaxf", "fmin", "fminf", "log", "logf", "max", "min", "pow", "powf", "round", "sin",
    "sinf", "sqrt", "sqrtf", "tan", "tanh", "tanhf", "trunc",
];

/// Types whose variables are plain values, with no constructor or operator that has effects.
const VALUE_TYPES: &[&str] = &[
    "_Float16",
    "__bf16",
    "ap_fixed",
    "ap_int",
    "ap_ufixed",
    "ap_uint",
    "bool",
    "char",
    "double",
    "float",
    "half",
    "int",
    "int16_t",
    "int32_t",
    "int64_t",
    "int8_t",
    "long",
    "ptrdiff_t",
    "short",
    "signed",
    "size_t",
    "ssize_t",
    "uint16_t",
    "uint32_t",
    "uint64_t",
    "uint8_t",
    "unsigned",
    "void",
];

pub fn is_pure_function(name: &str) -> bool {
    PURE_FUNCTIONS.contains(&name)
}

pub fn is_value_type(name: &str) -> bool {
    VALUE_TYPES.contains(&name)
}

pub fn is_constant(name: &str) -> bool {
    matches!(name, "true" | "false" | "INFINITY" | "NAN")
}

pub fn is_namespace(name: &str) -> bool {
    matches!(name, "std" | "hls")
}
