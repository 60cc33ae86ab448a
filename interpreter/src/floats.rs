//! Arithmetic on floats. Each operation is computed on `f64`, which is wide enough that rounding the result again
//! is harmless; `fma` and conversions from integers are not, and are computed in their own type.

use kopt_dialects::{Approximation, Combiner, Flags, Kind, Op, Result, Scalar, float_predicate, ops};
use kopt_runtime::host::Element;
use rustc_apfloat::{Float, FloatConvert, Round, ieee};
use smallvec::SmallVec;

use crate::{
    datum::{Cause, Datum, Uncertainty, signed, truncate},
    step::Execution,
};

/// Evaluates `$body` with `$F` as the software float for `$element`.
macro_rules! with_float {
    ($element:expr, $F:ident => $body:expr) => {
        match $element {
            Element::F16 => with_float!(@ $F = ieee::Half, $body),
            Element::BF16 => with_float!(@ $F = ieee::BFloat, $body),
            Element::F32 => with_float!(@ $F = ieee::Single, $body),
            _ => with_float!(@ $F = ieee::Double, $body),
        }
    };
    (@ $F:ident = $ty:ty, $body:expr) => {{
        type $F = $ty;
        $body
    }};
}

pub(crate) type Reals = SmallVec<[f64; 3]>;

pub(crate) fn element_of(scalar: Scalar) -> Option<Element> {
    Some(match scalar {
        Scalar::F16 => Element::F16,
        Scalar::BF16 => Element::BF16,
        Scalar::F32 => Element::F32,
        Scalar::F64 => Element::F64,
        _ => return None,
    })
}

pub(crate) fn execute(step: &mut Execution<'_, '_, '_, '_>) -> Option<Result<()>> {
    use Kind::*;
    let instruction = step.instruction;
    let (op, from, to) =
        (instruction.op, instruction.operands.first()?.ty.scalar, instruction.results.first()?.ty.scalar);
    if !from.is_float() {
        let element = element_of(to)?;
        return Some(step.map(|_, inputs| {
            let bits = with_float!(element, F => match instruction.kind {
                SIToFP => F::from_i128(signed(from, inputs[0].bits)).value.to_bits(),
                _ => F::from_u128(inputs[0].bits).value.to_bits(),
            });
            Ok(Datum::new(bits).after(inputs))
        }));
    }
    let mut arithmetic = Arithmetic { to, ..step.arithmetic(from) };
    let kind = match instruction.kind {
        SimtApprox => {
            arithmetic.flags |= Flags::AFN;
            [Sin, Cos, Exp2, Log2, Tanh, Sqrt, Rsqrt, DivF][op.keyword::<Approximation>() as usize]
        }
        VectorFma => Fma,
        SimtToInt => ToInt,
        kind => kind,
    };
    arithmetic.setting = match kind {
        CmpF => op.number(ops::CmpF::PREDICATE)?,
        TruncF => op.number(ops::TruncF::ROUNDINGMODE).unwrap_or(0),
        PowI => instruction.operands[1].ty.scalar.bits().into(),
        ToInt => op.is_signed().into(),
        _ => 0,
    };
    if kind == Rcp {
        let one = Datum::new(arithmetic.from.encode(1.0));
        return Some(step.map(|_, inputs| Ok(arithmetic.apply(DivF, &[one, inputs[0]]).expect("floats divide"))));
    }
    Some(step.map(|result, inputs| {
        arithmetic.apply(if kind == SinCos { [Sin, Cos][result] } else { kind }, inputs).ok_or_else(|| op.unsupported())
    }))
}

#[derive(Clone, Copy)]
pub(crate) struct Arithmetic<'a> {
    pub op: Op<'a>,
    pub flags: Flags,
    pub from: Element,
    pub to: Scalar,
    /// A comparison's predicate, a rounding mode, the width of a power, or whether a conversion is signed.
    setting: u64,
    /// Whether subnormal `f32` values may become zero.
    pub flushes: bool,
    /// Whether the `f32` factors of a product that may be regrouped may be cut to `tf32`.
    pub may_use_tf32: bool,
    tracks_rounding: bool,
}

impl<'a> Execution<'_, '_, 'a, '_> {
    /// Arithmetic on one type of float, with this operation's flags.
    pub fn arithmetic(&self, scalar: Scalar) -> Arithmetic<'a> {
        Arithmetic {
            op: self.instruction.op,
            flags: self.instruction.flags,
            from: element_of(scalar).expect("it is a float"),
            to: scalar,
            setting: 0,
            flushes: self.machine.flushes_subnormals,
            may_use_tf32: self.machine.may_use_tf32,
            tracks_rounding: self.machine.options.for_comparison,
        }
    }
}

impl<'a> Arithmetic<'a> {
    /// The type of the result, if it is a float.
    pub fn result(&self) -> Option<Element> {
        element_of(self.to)
    }

    /// A float atomic, whose terms come in any order.
    pub fn atomic_sum(self, combiner: Combiner, old: Datum<'a>, term: Datum<'a>, flushes: bool) -> Datum<'a> {
        let unordered = Self { flags: Flags::REASSOC, flushes: self.flushes || flushes, ..self };
        unordered
            .apply(if combiner == Combiner::Sub { Kind::SubF } else { Kind::AddF }, &[old, term])
            .expect("floats add")
    }

    /// `arith.cmpf oeq`.
    pub fn equals(self, sides: [Datum<'a>; 2]) -> Datum<'a> {
        self.compare("oeq", &sides)
    }

    /// `arith.cmpf`.
    pub fn compare(self, predicate: &str, sides: &[Datum<'a>]) -> Datum<'a> {
        let setting = float_predicate(predicate).expect("the predicate is one of cmpf's").into();
        Self { to: Scalar::BOOL, setting, ..self }.apply(Kind::CmpF, sides).expect("floats compare")
    }

    /// The same with another type of result.
    pub fn giving(self, to: Scalar) -> Self {
        Self { to, ..self }
    }

    /// The result of an operation, if it is one on floats.
    pub fn apply(&self, kind: Kind, inputs: &[Datum<'a>]) -> Option<Datum<'a>> {
        let mut reals: Reals = inputs.iter().map(|input| self.from.decode(input.bits as u64)).collect();
        if kind == Kind::PowI {
            reals[1] = signed(Scalar::Int(self.setting as u32), inputs[1].bits) as f64;
        }
        let flushed: Reals = reals.iter().map(|&real| self.flush(self.from, real)).collect();
        let (real, sign) = (self.real(kind, &flushed)?, 1 << (8 * self.from.size() - 1));
        let bits = match (kind, self.result()) {
            // These keep a NaN's payload.
            (Kind::NegF, _) => inputs[0].bits ^ sign,
            (Kind::AbsF, _) => inputs[0].bits & !sign,
            (Kind::CopySign, _) => inputs[0].bits & !sign | inputs[1].bits & sign,
            (_, Some(to)) if real.is_nan() => (1 << (8 * to.size() - 1)) - 1,
            (_, Some(to)) => to.encode(self.flush(to, real)).into(),
            (Kind::ToInt, None) => {
                let least = if self.setting == 1 { -1 << (self.to.bits() - 1) } else { 0 };
                truncate(self.to, (real as i128).clamp(least, least + (1 << self.to.bits()) - 1) as u128)
            }
            (Kind::FPToSI, None) => truncate(self.to, real as i128 as u128),
            (_, None) => truncate(self.to, real as u128),
        };
        let uncertainty = match inputs.iter().find(|input| input.uncertainty.is_undefined()) {
            Some(input) => input.uncertainty,
            None => match self.poison(kind, &reals, real) {
                Some(cause) => Uncertainty::Undefined(cause, self.op),
                None if self.tracks_rounding => self.uncertainty(kind, inputs, &reals, real),
                None => Uncertainty::None,
            },
        };
        Some(Datum { bits, uncertainty })
    }

    fn flush(&self, element: Element, real: f64) -> f64 {
        if self.may_flush(element, real) { 0f64.copysign(real) } else { real }
    }

    fn may_flush(&self, element: Element, real: f64) -> bool {
        self.flushes && element == Element::F32 && (real as f32).is_subnormal()
    }

    fn poison(&self, kind: Kind, operands: &[f64], result: f64) -> Option<Cause> {
        let any = |test: fn(f64) -> bool| test(result) || operands.iter().copied().any(test);
        if self.flags.contains(Flags::NNAN) && any(f64::is_nan)
            || self.flags.contains(Flags::NINF) && any(f64::is_infinite)
        {
            return Some(Cause::NotFinite);
        }
        let count = || 2f64.powi(self.to.bits() as i32);
        let range = match kind {
            Kind::FPToSI => -count() / 2.0..count() / 2.0,
            Kind::FPToUI => 0.0..count(),
            _ => return None,
        };
        (!range.contains(&result)).then_some(Cause::OutOfRange)
    }

    /// The rounded result on these operands, with a truth as 0 or 1.
    pub fn real(&self, kind: Kind, operands: &[f64]) -> Option<f64> {
        use Kind::*;
        let [x, y, z] = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(0.0));
        // These put -0 below +0.
        let least = |x: f64, y: f64| if x.total_cmp(&y).is_le() { x } else { y };
        let greatest = |x: f64, y: f64| if x.total_cmp(&y).is_ge() { x } else { y };
        let has_nan = x.is_nan() || y.is_nan() || z.is_nan();
        let exact = match kind {
            AddF => x + y,
            SubF => x - y,
            MulF => x * y,
            DivF => x / y,
            RemF => libm::fmod(x, y),
            NegF => -x,
            AbsF => x.abs(),
            CopySign => x.copysign(y),
            Fma | Mad => self.fma([x, y, z]),
            MinNumF | MaxNumF if has_nan => {
                if x.is_nan() {
                    y
                } else {
                    x
                }
            }
            MinimumF | MaximumF | ClampF if has_nan => f64::NAN,
            MinNumF | MinimumF => least(x, y),
            MaxNumF | MaximumF => greatest(x, y),
            ClampF => greatest(least(x, z), y),
            Sqrt => x.sqrt(),
            Rsqrt => 1.0 / x.sqrt(),
            Floor => x.floor(),
            Ceil => x.ceil(),
            Kind::Round => x.round(),
            RoundEven => x.round_ties_even(),
            Trunc | FPToSI | FPToUI | ToInt => x.trunc(),
            ExtF => x,
            TruncF => self.narrow(x)?,
            CmpF => compare(self.setting, x, y).into(),
            IsNan => x.is_nan().into(),
            IsInf => x.is_infinite().into(),
            IsFinite => x.is_finite().into(),
            IsNormal => with_float!(self.from, F => F::from_bits(self.from.encode(x).into()).is_normal()).into(),
            PowF | PowI => libm::pow(x, y),
            Atan2 => libm::atan2(x, y),
            _ => transcendental(kind)?(x),
        };
        Some(self.result().filter(|_| !exact.is_nan()).map_or(exact, |to| to.decode(to.encode(exact))))
    }

    fn fma(&self, [x, y, z]: [f64; 3]) -> f64 {
        match self.from {
            Element::F64 => x.mul_add(y, z),
            Element::F32 => (x as f32).mul_add(y as f32, z as f32).into(),
            element => element.decode(with_float!(element, F => {
                let [x, y, z] = [x, y, z].map(|real| F::from_bits(element.encode(real).into()));
                x.mul_add(y, z).value.to_bits() as u64
            })),
        }
    }

    fn narrow(&self, real: f64) -> Option<f64> {
        use Round::*;
        let modes = [NearestTiesToEven, TowardNegative, TowardPositive, TowardZero, NearestTiesToAway];
        let (wide, mode, to) =
            (ieee::Double::from_bits(real.to_bits().into()), modes[self.setting as usize], self.result()?);
        Some(to.decode(with_float!(to, F => FloatConvert::<F>::convert_r(wide, mode, &mut false).value.to_bits()) as u64))
    }
}

/// `arith.cmpf`. Predicates 1 to 7 are false on NaN, and 8 to 14 are the same tests but true there.
fn compare(predicate: u64, x: f64, y: f64) -> bool {
    match x.partial_cmp(&y) {
        None => predicate >= 8,
        Some(order) => {
            let tests = [order.is_eq(), order.is_gt(), order.is_ge(), order.is_lt(), order.is_le(), order.is_ne()];
            match predicate {
                0 | 14 => false,
                7 | 15 => true,
                _ => tests[(predicate as usize - 1) % 7],
            }
        }
    }
}

/// The functions of one operand whose result is only near the true value.
pub(crate) fn transcendental(kind: Kind) -> Option<fn(f64) -> f64> {
    use Kind::*;
    Some(match kind {
        Sin => libm::sin,
        Cos => libm::cos,
        Tan => libm::tan,
        Asin => libm::asin,
        Acos => libm::acos,
        Atan => libm::atan,
        Sinh => libm::sinh,
        Cosh => libm::cosh,
        Tanh => libm::tanh,
        Asinh => libm::asinh,
        Acosh => libm::acosh,
        Atanh => libm::atanh,
        Exp => libm::exp,
        Exp2 => libm::exp2,
        ExpM1 => libm::expm1,
        Log => libm::log,
        Log2 => libm::log2,
        Log10 => libm::log10,
        Log1p => libm::log1p,
        Cbrt => libm::cbrt,
        Erf => libm::erf,
        Erfc => libm::erfc,
        _ => return None,
    })
}
