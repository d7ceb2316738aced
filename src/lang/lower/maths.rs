//! The maths library. Each function is one instruction whose value is not computed, so only its type matters.

use super::Lowerer;
use super::names::Binding;
use super::value::Value;
use crate::ir::Int;
use crate::lang::lexer::among;
use crate::lang::types::{DOUBLE, FLOAT, INT, LONG, SIZE, Type};

/// Without the prefixes `__`, `h` and `h2`, the suffix `f`, and rounding modes.
const MATHS: &str = "exp exp2 exp10 expm1 log log2 log10 log1p sqrt rsqrt cbrt rcbrt pow sin cos tan sinpi cospi asin acos atan atan2 \
    sinh cosh tanh asinh acosh atanh erf erfc erfinv normcdf lgamma tgamma floor ceil round trunc rint nearbyint fabs fmin fmax fmod \
    fdim remainder fma fmaf copysign hypot ldexp scalbn saturate fdivide fadd fsub fmul fdiv frcp fsqrt frsqrt dadd dsub dmul ddiv \
    drcp dsqrt abs";
/// Only after `h` or `h2`.
const HALF_MATHS: &str =
    "add sub mul div neg min max rcp add2 sub2 mul2 fma2 neg2 abs2 min2 max2 tanh_approx fma_relu fma2_relu";
const PREDICATES: &str = "isnan isinf isfinite signbit hisnan hisinf heq hne hlt hle hgt hge hbeq2 hbne2";
/// Integer instructions whose results are data, never addresses.
const UNCOMPUTED: &str = "__dp4a __dp2a_lo __dp2a_hi __byte_perm __sad __usad __vadd4 __vsub4 __vsubss4 __vaddss4 __vcmpeq4 __vcmpne4 \
    __vabsdiffu4 __reduce_add_sync __reduce_min_sync __reduce_max_sync __reduce_and_sync __reduce_or_sync __match_any_sync \
    __umul64hi __mul64hi clock clock64 lrintf lroundf llrintf __uncomputed";

/// A conversion, such as `__half22float2` or `__float_as_int`, names its result last: as the prelude does, or else thus.
const RESULTS: [(&str, Type); 7] = [
    ("float", FLOAT),
    ("double", DOUBLE),
    ("int", INT),
    ("short", Type::Int(Int { bits: 16, signed: true })),
    ("ll", LONG),
    ("longlong", LONG),
    ("ull", SIZE),
];

impl Lowerer {
    /// `None` if there is no such function.
    pub(super) fn result_type(&self, name: &str, arguments: &[Value]) -> Option<Type> {
        if among(UNCOMPUTED, name) {
            return Some(arguments.last().map(|last| last.ty.promoted()).filter(Type::is_integer).unwrap_or(INT));
        }
        let first = &arguments.first().filter(|_| arguments.iter().all(|argument| !argument.ty.is_pointer()))?.ty;
        let modes = ["_rn", "_rz", "_ru", "_rd", "_sat"];
        let bare = modes.iter().fold(name.trim_start_matches('_'), |name, mode| name.trim_end_matches(mode));
        let on_halves = bare
            .strip_prefix("h2")
            .or(bare.strip_prefix('h'))
            .is_some_and(|rest| among(MATHS, rest) || among(HALF_MATHS, rest));
        let on_floats = bare.strip_suffix('f').is_some_and(|rest| among(MATHS, rest));
        if on_halves || on_floats || among(MATHS, bare) || bare == "lowhigh2highlow" {
            return Some(match first {
                Type::Int(_) if on_floats => FLOAT,
                Type::Int(_) => DOUBLE,
                _ => first.clone(),
            });
        }
        if among(PREDICATES, bare) {
            return Some(Type::Bool);
        }
        // The result follows the last `2` that has a letter after it.
        let after_two = || {
            bare.rmatch_indices('2').map(|(at, _)| &bare[at + 1..]).find(|rest| rest.starts_with(char::is_alphabetic))
        };
        let result =
            bare.split_once("_as_").map(|halves| halves.1).or_else(after_two).filter(|_| name.starts_with("__"))?;
        match self.names.find(result).find(|(at, _)| *at < self.prelude_end) {
            Some((_, Binding::Type(ty))) => Some(ty.clone()),
            _ => RESULTS.into_iter().find(|known| known.0 == result).map(|known| known.1),
        }
    }
}
