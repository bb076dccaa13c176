//! What is known of the names that the language, its standard library and the headers for high-level
//! synthesis (HLS) declare.
//!
//! Headers are not read. So a name that is not listed here may do anything, and may be a macro.

/// What calling a function does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    /// It only computes a value from its arguments.
    Pure,
    /// It may also write a global, as `sqrt` does `errno`.
    WritesGlobals,
    /// It may do anything, but takes its arguments by value.
    TakesValues,
    Unknown,
}

/// Each also with the suffix `f` or `l`, as are those of the next list.
const PURE_FUNCTIONS: &str = "abs ceil copysign fabs floor fmax fmin isfinite isinf isnan labs llabs max min \
    nearbyint round signbit trunc";
const MATH_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fdim \
    fma fmod hypot ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround nextafter pow remainder \
    rint rsqrt scalbn sin sinh sqrt tan tanh tgamma";
const OTHER_FUNCTIONS: &str = "abort calloc exit fflush fprintf fputs free fwrite malloc memcmp memcpy memmove \
    memset printf putchar puts rand realloc snprintf sprintf srand strcmp strcpy strlen";

/// Types whose variables are plain values, with no constructor or operator that has effects.
const VALUE_TYPES: &str = "_Bool _Float16 __bf16 ap_fixed ap_int ap_ufixed ap_uint bool char double float half \
    int int16_t int32_t int64_t int8_t intptr_t long ptrdiff_t short signed size_t ssize_t uint16_t uint32_t \
    uint64_t uint8_t uintptr_t unsigned void";

/// Macros of the standard library that look like functions.
const FUNCTION_LIKE_MACROS: &str = "_Pragma alignas asm assert longjmp offsetof setjmp sigsetjmp static_assert \
    typeof va_arg va_copy va_end va_start";
const OTHER_MACROS: &str =
    "I complex errno i386 imaginary linux math_errhandling noreturn stderr stdin stdout unix";

const KEYWORDS: &str = "alignof and and_eq auto bitand bitor break case catch char16_t char32_t char8_t class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype \
    default delete do dynamic_cast else enum explicit export extern false for friend goto if inline mutable \
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return sizeof static static_cast struct switch template this thread_local \
    throw true try typedef typeid typename union using virtual volatile wchar_t while xor xor_eq";

/// Whether the name is among the words of one of the lists above.
macro_rules! is_listed {
    ($list:ident, $name:expr) => {{
        static NAMES: std::sync::LazyLock<foldhash::HashSet<&str>> =
            std::sync::LazyLock::new(|| $list.split_whitespace().collect());
        NAMES.contains($name)
    }};
}

pub fn function(name: &str) -> Option<Call> {
    let spellings = [Some(name), name.strip_suffix(['f', 'l'])];
    let any = |is_listed: fn(&str) -> bool| spellings.into_iter().flatten().any(is_listed);
    if any(|name| is_listed!(PURE_FUNCTIONS, name)) {
        Some(Call::Pure)
    } else if any(|name| is_listed!(MATH_FUNCTIONS, name)) {
        Some(Call::WritesGlobals)
    } else {
        is_listed!(OTHER_FUNCTIONS, name).then_some(Call::TakesValues)
    }
}

pub fn is_value_type(name: &str) -> bool {
    is_listed!(VALUE_TYPES, name)
}

pub fn is_integer_type(name: &str) -> bool {
    is_value_type(name) && !matches!(name, "_Float16" | "__bf16" | "double" | "float" | "half")
}

pub fn is_constant(name: &str) -> bool {
    pattern!(
        r"^(INFINITY|NAN|NULL|HUGE_VALF?|CHAR_BIT|M_(PI|PI_[24]|[12]_PI|E|LN2|LN10|LOG2E|LOG10E|SQRT2|SQRT1_2)|(U?INT(8|16|32|64)?|U?L?LONG|U?SHRT|[SU]?CHAR|SIZE)_(MIN|MAX)|(FLT|DBL)_(MIN|MAX|EPSILON))$"
    )
    .is_match(name)
}

pub fn is_namespace(name: &str) -> bool {
    matches!(name, "std" | "hls")
}

pub fn is_keyword(name: &str) -> bool {
    is_listed!(KEYWORDS, name) || is_value_type(name)
}

/// Whether the name is that of a standard macro, or is written as macros are. `A` and `V0` are not.
pub fn looks_like_macro(name: &str) -> bool {
    let capitals = name.bytes().filter(u8::is_ascii_uppercase).count();
    let is_in_capitals = capitals >= 2 && !name.bytes().any(|byte| byte.is_ascii_lowercase());
    // Verilator's `__Vtemp` is an ordinary name, unlike `__asm` and `_Generic`.
    let is_reserved =
        name.starts_with('_') && pattern!(r"^(__[a-z]|_[A-Z][a-z_]*$)").is_match(name);
    is_in_capitals
        || is_reserved
        || is_listed!(FUNCTION_LIKE_MACROS, name)
        || is_listed!(OTHER_MACROS, name)
        || pattern!(r"^(PRI|SCN)[diouxX]|^L_tmpnam$|^P_tmpdir$|^M_[A-Z0-9_]+[fl]$").is_match(name)
}

/// Whether the header, such as `<cmath>`, defines no macro that does not look like one.
pub fn is_known_header(path: &str) -> bool {
    path != "<csignal>" &&
    pattern!(
        r#"^<([a-z_]+|(assert|float|inttypes|limits|math|std[a-z]+|string)\.h)>$|^[<"](ap|hls)_[a-z_]+\.h[>"]$"#
    )
    .is_match(path)
}
