// The maths library's constants, and its functions that are made of others. lower/maths.rs reads each spelling of a
// name, such as `log10f` or `hlog10`, and calls `__maths_log10` with operands of one type.

#define FLT_MAX 3.40282347e38f
#define FLT_MIN 1.17549435e-38f
#define FLT_EPSILON 1.19209290e-7f
#define DBL_MAX 1.7976931348623157e308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.220446049250313e-16
#define INFINITY (1.0f / 0.0f)
#define NAN (0.0f / 0.0f)
#define HUGE_VAL (1.0 / 0.0)
#define HUGE_VALF INFINITY
#define MAXFLOAT FLT_MAX
#define __FLT_MAX__ FLT_MAX
#define __FLT_MIN__ FLT_MIN
#define __FLT_EPSILON__ FLT_EPSILON
#define __DBL_MAX__ DBL_MAX
#define __builtin_inff() INFINITY
#define __builtin_huge_valf() INFINITY
#define __builtin_huge_val() HUGE_VAL
#define CUDART_ZERO_FP16 half(0)
#define CUDART_ONE_FP16 half(1)
#define CUDART_INF_FP16 half(INFINITY)
#define CUDART_MAX_NORMAL_FP16 half(65504)
#define CUDART_ZERO_BF16 bfloat16(0)
#define CUDART_INF_BF16 bfloat16(INFINITY)
float nanf(const void* tag) { return NAN; }
double nan(const void* tag) { return NAN; }
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PIf float(M_PI)
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI (1 / M_PI)
#define M_2_PI (2 / M_PI)
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)
#define M_2_SQRTPI 1.1283791670955126
#define CUDART_INF HUGE_VAL
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_NAN double(NAN)
#define CUDART_SQRT_HALF_F 0.70710678f
#define CUDART_SQRT_TWO_F 1.41421356f
#define CUDART_PI M_PI
#define CUDART_PI_F 3.14159265f
#define CUDART_L2E_F 1.44269504f
#define CUDART_LN2_F 0.69314718f
#define CUDART_MAX_NORMAL_F FLT_MAX

#define __OF_ONE(name, value) template <class T> auto __maths_##name(T x) { return value; }
#define __OF_TWO(name, value) template <class T> auto __maths_##name(T x, T y) { return value; }
__OF_ONE(exp10, exp2(x * T(M_LN10 / M_LN2)))
__OF_ONE(expm1, exp(x) - 1)
__OF_ONE(log10, log(x) * T(M_LOG10E))
__OF_ONE(log1p, log(x + 1))
__OF_ONE(logb, floor(log2(fabs(x))))
__OF_ONE(ilogb, int(floor(log2(fabs(x)))))
__OF_ONE(rcbrt, 1 / cbrt(x))
__OF_ONE(sinpi, sin(x * T(M_PI)))
__OF_ONE(cospi, cos(x * T(M_PI)))
__OF_ONE(sinh, (exp(x) - exp(-x)) * T(0.5))
__OF_ONE(cosh, (exp(x) + exp(-x)) * T(0.5))
__OF_ONE(asinh, log(x + sqrt(x * x + 1)))
__OF_ONE(acosh, log(x + sqrt(x * x - 1)))
__OF_ONE(atanh, log((1 + x) / (1 - x)) * T(0.5))
__OF_ONE(erfc, 1 - erf(x))
__OF_ONE(normcdf, T(0.5) + T(0.5) * erf(x * T(M_SQRT1_2)))
__OF_ONE(saturate, fmin(fmax(x, 0), 1))
__OF_ONE(lrint, long(rint(x)))
__OF_ONE(llrint, long(rint(x)))
__OF_ONE(lround, long(round(x)))
__OF_ONE(llround, long(round(x)))
__OF_ONE(isnan, x != x)
__OF_ONE(isinf, fabs(x) == T(INFINITY))
__OF_ONE(finite, isfinite(x))
__OF_ONE(isnormal, isfinite(x) && x != 0)
__OF_ONE(isfinite, fabs(x) < T(INFINITY))
__OF_ONE(signbit, copysign(T(1), x) < 0)
__OF_TWO(hypot, sqrt(x * x + y * y))
__OF_TWO(rhypot, rsqrt(x * x + y * y))
__OF_TWO(fdim, fmax(x - y, 0))
__OF_TWO(remainder, x - rint(x / y) * y)
__OF_TWO(ldexp, x * exp2(y))
__OF_TWO(scalbn, x * exp2(y))

template <class T, class U> void sincos(T x, U* sine, U* cosine) { *sine = sin(x), *cosine = cos(x); }
template <class T, class U> void sincospi(T x, U* sine, U* cosine) { sincos(x * T(M_PI), sine, cosine); }
void sincosf(float x, float* sine, float* cosine) { sincos(x, sine, cosine); }
void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
void __sincosf(float x, float* sine, float* cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
template <class X, class T> T modf(X x, T* whole) { return x - (*whole = trunc(x)); }
float modff(float x, float* whole) { return modf(x, whole); }
template <class T> T frexp(T x, int* power) { return ldexp(x, -(*power = x == 0 ? 0 : ilogb(x) + 1)); }
float frexpf(float x, int* power) { return frexp(x, power); }
float norm3df(float x, float y, float z) { return sqrtf(x * x + y * y + z * z); }
double norm3d(double x, double y, double z) { return sqrt(x * x + y * y + z * z); }
float norm4df(float x, float y, float z, float w) { return sqrtf(x * x + y * y + z * z + w * w); }
float rnorm3df(float x, float y, float z) { return rsqrtf(x * x + y * y + z * z); }

// Inverts the integral of x^-skew from 1/2 to n + 1/2, which is close to the sum over the ranks.
long zipf(uint draw, long n, double skew = 1) {
  double share = (hash(draw) + 0.5) / 4294967296.0, rise = 1 - skew;
  double growth = rise == 0 ? pow(2.0 * n + 1, share) : pow(1 + share * (pow(2.0 * n + 1, rise) - 1), 1 / rise);
  return min(long((growth - 1) / 2), n - 1);
}
