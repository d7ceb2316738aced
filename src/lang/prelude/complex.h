// Complex numbers.

#define __COMPLEX(Name, T, f)                                                                                          \
  Name make_##Name(T real, T imaginary) { return {real, imaginary}; }                                                  \
  T cuCreal##f(Name a) { return a.x; }                                                                                 \
  T cuCimag##f(Name a) { return a.y; }                                                                                 \
  T cuCabs##f(Name a) { return hypot(a.x, a.y); }                                                                      \
  Name cuConj##f(Name a) { return {a.x, -a.y}; }                                                                       \
  Name cuCadd##f(Name a, Name b) { return {a.x + b.x, a.y + b.y}; }                                                    \
  Name cuCsub##f(Name a, Name b) { return {a.x - b.x, a.y - b.y}; }                                                    \
  Name cuCmul##f(Name a, Name b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
typedef float2 cuFloatComplex, cuComplex, cufftComplex;
typedef double2 cuDoubleComplex, cufftDoubleComplex;
__COMPLEX(cuFloatComplex, float, f) __COMPLEX(cuDoubleComplex, double, )
#define make_cuComplex make_cuFloatComplex
