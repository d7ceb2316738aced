//! Floating-point arithmetic, conversions and the maths library, in all their spellings.
//!
//! What is one operation of the `ir` is listed here. The prelude builds the rest, as `__maths_NAME`.

use super::names::Binding;
use super::value::{Operand, Value};
use super::{Lowerer, fold};
use crate::collect::Collect;
use crate::ir::{BinaryOp, Expr, FloatOp, Function, Int, Precision, Rounding};
use crate::lang::Fallible;
use crate::lang::lexer::among;
use crate::lang::types::{DOUBLE, FLOAT, Float, INT, LONG, SIZE, Type};

/// Their values are not computed.
const SPECIAL: &str = "erfinv erfcinv erfcx normcdfinv lgamma tgamma j0 j1 y0 y1 cyl_bessel_i0 cyl_bessel_i1 nextafter";
/// Integer instructions on packed halves and bytes, such as `__vaddss4`. Their results are data, never addresses.
const PACKED: &str = "abs add avg cmp hadd max min neg sad set sub";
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

const ROUNDINGS: [(&str, Rounding); 4] =
    [("_rn", Rounding::Nearest), ("_rz", Rounding::ToZero), ("_ru", Rounding::Up), ("_rd", Rounding::Down)];

/// The operation, and how many operands it takes.
fn operation_named(name: &str, precision: Precision) -> Option<(FloatOp, usize)> {
    let call = |function| FloatOp::Call(function, precision);
    Some(match name {
        "add" => (FloatOp::Add, 2),
        "sub" => (FloatOp::Sub, 2),
        "mul" => (FloatOp::Mul, 2),
        "fma" => (FloatOp::MulAdd, 3),
        "min" | "fmin" => (FloatOp::Min, 2),
        "max" | "fmax" => (FloatOp::Max, 2),
        "neg" => (FloatOp::Neg, 1),
        "abs" | "fabs" => (FloatOp::Abs, 1),
        "copysign" => (FloatOp::CopySign, 2),
        "floor" => (FloatOp::Round(Rounding::Down), 1),
        "ceil" => (FloatOp::Round(Rounding::Up), 1),
        "trunc" => (FloatOp::Round(Rounding::ToZero), 1),
        "round" => (FloatOp::Round(Rounding::Away), 1),
        "rint" | "nearbyint" => (FloatOp::Round(Rounding::Nearest), 1),
        "div" | "fdivide" => (call(Function::Div), 2),
        "fmod" => (call(Function::Rem), 2),
        "pow" => (call(Function::Pow), 2),
        "atan2" => (call(Function::Atan2), 2),
        "rcp" => (call(Function::Reciprocal), 1),
        "sqrt" => (call(Function::Sqrt), 1),
        "rsqrt" => (call(Function::Rsqrt), 1),
        "cbrt" => (call(Function::Cbrt), 1),
        "exp" => (call(Function::Exp), 1),
        "exp2" => (call(Function::Exp2), 1),
        "log" => (call(Function::Log), 1),
        "log2" => (call(Function::Log2), 1),
        "sin" => (call(Function::Sin), 1),
        "cos" => (call(Function::Cos), 1),
        "tan" => (call(Function::Tan), 1),
        "asin" => (call(Function::Asin), 1),
        "acos" => (call(Function::Acos), 1),
        "atan" => (call(Function::Atan), 1),
        "tanh" => (call(Function::Tanh), 1),
        "erf" => (call(Function::Erf), 1),
        _ => return None,
    })
}

/// What a name may mean: each a plain name, with the type of its operands if the spelling fixes that.
fn readings(bare: &str, is_intrinsic: bool) -> impl Iterator<Item = (&str, Option<Type>)> {
    let on_halves = bare.strip_prefix("h2").or(bare.strip_prefix('h'));
    let typed_prefix = |letter| bare.strip_prefix(letter).filter(|_| is_intrinsic);
    let all = [
        (Some(bare), None),
        (bare.strip_suffix('f'), Some(FLOAT)),
        (on_halves, None),
        (on_halves.and_then(|name| name.strip_suffix('2')), None),
        (typed_prefix('f'), Some(FLOAT)),
        (typed_prefix('d'), Some(DOUBLE)),
    ];
    all.into_iter().filter_map(|(name, ty)| Some((name?, ty)))
}

impl Lowerer {
    /// One operation on operands that have the type `ty`, which is a float or a pair of halves.
    pub(super) fn float_operation(&mut self, op: FloatOp, ty: &Type, operands: Vec<Value>) -> Fallible<Value> {
        let result = if op.gives_float() { ty.clone() } else { Type::Bool };
        if let Some(format) = self.pair_format(ty).filter(|_| op.gives_float()) {
            let span = self.site.span;
            let on_lane = |lane: usize| {
                fold::float(op, format, operands.iter().map(|pair| pair.parts[lane].expr.clone()).collect_vec(), span)
            };
            return Ok(self.pair_of(result, on_lane(0), on_lane(1)));
        }
        let Some(format) = ty.format() else { return self.opaque(result, operands) };
        let operands = operands.into_iter().map(Value::expr).collect_vec();
        Ok(Value::new(result, self.bounded(fold::float(op, format, operands, self.site.span))))
    }

    /// The format of the halves of a `half2` or a `__nv_bfloat162`.
    pub(super) fn pair_format(&self, ty: &Type) -> Option<crate::ir::Float> {
        let Type::Struct(id) = *ty else { return None };
        let [x, y] = &self.structs[id].fields[..] else { return None };
        x.ty.format().filter(|format| format.bits() == 16 && x.ty == y.ty)
    }

    /// One instruction makes both halves.
    fn pair_of(&mut self, ty: Type, low: Expr, high: Expr) -> Value {
        Value { ty, parts: vec![self.leaf(low).into(), self.leaf(fold::fused(0, high)).into()] }
    }

    /// Such as `__low2float`, `__half22float2`, `__floats2half2_rn` and `__highs2half2`.
    fn convert_lanes(&mut self, from: &str, to: Type, rounding: Rounding, arguments: Vec<Value>) -> Fallible<Value> {
        let lane_of = |this: &Self, ty: &Type| match *ty {
            Type::Struct(id) => this.structs[id].fields.first().map_or(Type::Void, |field| field.ty.clone()),
            _ => ty.clone(),
        };
        let (lane, mut lanes) = (lane_of(self, &to), Vec::new());
        for argument in &arguments {
            let own = lane_of(self, &argument.ty);
            let skipped = if from.starts_with("high") { 1 } else { 0 };
            for part in argument.parts.iter().skip(skipped).take(if from.starts_with("low") { 1 } else { 2 }) {
                let value = Value::new(own.clone(), part.clone());
                lanes.push(if own == lane { value } else { self.convert_float(value, &lane, rounding)? }.expr());
            }
        }
        Ok(match (&lanes[..], self.leaves(&to)?.len()) {
            ([only], 1) => Value::new(to, only.clone()),
            ([low @ high] | [low, high], 2) if self.pair_format(&to).is_some() => {
                self.pair_of(to, low.clone(), high.clone())
            }
            ([low, high], 2) => Value { ty: to, parts: vec![low.clone().into(), high.clone().into()] },
            _ => self.opaque(to, arguments)?,
        })
    }

    /// A binary operator where an operand is a float.
    pub(super) fn on_floats(&mut self, op: BinaryOp, a: Value, b: Value) -> Fallible<Value> {
        let op = match op {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Sub => FloatOp::Sub,
            BinaryOp::Mul => FloatOp::Mul,
            BinaryOp::Min => FloatOp::Min,
            BinaryOp::Max => FloatOp::Max,
            BinaryOp::Eq => FloatOp::Eq,
            BinaryOp::Ne => FloatOp::Ne,
            BinaryOp::Lt => FloatOp::Lt,
            BinaryOp::Le => FloatOp::Le,
            _ => FloatOp::Call(Function::Div, Precision::Full),
        };
        let ty = a.ty.common(&b.ty);
        let operands = self.converted_all(vec![a, b], &ty)?;
        self.float_operation(op, &ty, operands)
    }

    fn converted_all(&mut self, values: Vec<Value>, ty: &Type) -> Fallible<Vec<Value>> {
        values.into_iter().map(|value| self.convert(Operand::Value(value), ty)).try_collect_vec()
    }

    /// Between two types of number, at least one of which is a float.
    pub(super) fn convert_float(&mut self, value: Value, to: &Type, rounding: Rounding) -> Fallible<Value> {
        let (op, format) = match (value.ty.format(), to.format()) {
            (Some(from), Some(to)) => (FloatOp::FromFloat(from).rounded(rounding), to),
            (Some(from), None) if let Some(int) = to.int() => (FloatOp::ToInt(int, rounding), from),
            (None, Some(to)) if let Some(int) = value.ty.int() => (FloatOp::FromInt(int).rounded(rounding), to),
            _ => return self.opaque(to.clone(), vec![value]),
        };
        Ok(Value::new(to.clone(), self.bounded(fold::float(op, format, vec![value.expr()], self.site.span))))
    }

    /// `None` if the library has no such function.
    pub(super) fn maths(&mut self, name: &str, arguments: Vec<Value>) -> Fallible<Option<Value>> {
        let packed = name.strip_prefix("__v").filter(|name| name.ends_with(['2', '4']));
        if name == "__uncomputed" || packed.is_some_and(|name| PACKED.split(' ').any(|verb| name.starts_with(verb))) {
            let ty = arguments.last().map(|last| last.ty.promoted()).filter(Type::is_integer).unwrap_or(INT);
            return self.opaque(ty, arguments).map(Some);
        }
        if arguments.is_empty() || arguments.iter().any(|argument| argument.ty.is_pointer()) {
            return Ok(None);
        }
        let is_intrinsic = name.starts_with("__");
        let modes = ["_sat", "_relu", "_nan", "_approx"];
        let bare = modes.iter().fold(name.trim_start_matches('_'), |name, mode| name.trim_end_matches(mode));
        let rounded = ROUNDINGS.into_iter().find_map(|(suffix, mode)| Some((bare.strip_suffix(suffix)?, mode)));
        let (bare, rounding) = rounded.unwrap_or((bare, Rounding::Nearest));
        let precision = if is_intrinsic && rounded.is_none() { Precision::Fast } else { Precision::Full };
        for (plain, fixed) in readings(bare, is_intrinsic) {
            let ty = fixed.unwrap_or_else(|| operand_type(&arguments));
            let composed = format!("__maths_{plain}");
            let is_composed = self.names.find(&composed).next().is_some();
            // `add`, `div` and the like are names only with a prefix.
            let operation = operation_named(plain, precision).filter(|found| {
                found.1 == arguments.len() && (name != plain || !among("add sub mul div neg rcp", name))
            });
            if operation.is_none() && !is_composed && !among(SPECIAL, plain) {
                continue;
            }
            let operands = self.converted_all(arguments, &ty)?;
            return Ok(Some(match operation {
                Some((op, _)) if rounded.is_some() => self.float_operation(op.rounded(rounding), &ty, operands)?,
                Some((op, _)) => self.float_operation(op, &ty, operands)?,
                None if is_composed && ty.is_number() => self.call_prelude(&composed, operands)?,
                None => self.opaque(ty, operands)?,
            }));
        }
        if is_intrinsic { self.conversion(bare, rounding, arguments) } else { Ok(None) }
    }

    /// `float2int`, `float_as_uint`, `floats2half2` and the like.
    fn conversion(&mut self, name: &str, rounding: Rounding, mut arguments: Vec<Value>) -> Fallible<Option<Value>> {
        // The result follows the last `2` that has a letter after it.
        let splits = name.rmatch_indices('2').map(|(at, _)| (&name[..at], &name[at + 1..]));
        let mut splits = splits.filter(|(_, result)| result.starts_with(|letter: char| letter.is_ascii_alphabetic()));
        let Some((from, result)) = name.split_once("_as_").or_else(|| splits.next()) else { return Ok(None) };
        let Some(to) = self.type_called(result) else { return Ok(None) };
        let scalar = self.type_called(from).filter(|from| from.is_number() && to.is_number() && arguments.len() == 1);
        let Some(from) = scalar else { return self.convert_lanes(from, to, rounding, arguments).map(Some) };
        let value = self.convert(Operand::Value(arguments.remove(0)), &from)?;
        Ok(Some(match to.held() {
            Some(bits) if name.contains("_as_") => Value::new(to, fold::cast(value.expr(), from.held(), bits)),
            _ => self.convert_float(value, &to, rounding)?,
        }))
    }

    fn type_called(&self, name: &str) -> Option<Type> {
        match self.names.find(name).find(|(at, _)| *at < self.prelude_end) {
            Some((_, Binding::Type(ty))) => Some(ty.clone()),
            _ => RESULTS.into_iter().find(|known| known.0 == name).map(|known| known.1),
        }
    }

    pub(super) fn real(&self, ty: Type, value: f64) -> Value {
        let unknown = Expr::Opaque(Vec::new(), self.site.span);
        let expr = ty.format().map_or(unknown, |format| Expr::Const(format.encode(value)));
        Value::new(ty, expr)
    }

    /// A constant number's value.
    pub(super) fn as_real(value: &Value) -> Option<f64> {
        let bits = fold::constant(&value.parts.first()?.expr)?;
        match value.ty {
            Type::Int(Int { signed: true, .. }) => Some(bits as f64),
            Type::Int(_) | Type::Bool => Some(bits as u64 as f64),
            _ => Some(value.ty.format()?.decode(bits)),
        }
    }
}

/// The type in which an overloaded function works: the widest float among its arguments, or else `double`.
fn operand_type(arguments: &[Value]) -> Type {
    match arguments.iter().fold(arguments[0].ty.clone(), |all, next| all.common(&next.ty)) {
        Type::Int(_) => DOUBLE,
        Type::Float(Float::Fp8) => FLOAT,
        other => other,
    }
}
