// Complex numbers.

#define __COMPLEX(Name, T, f)                                                                                          \
  Name make_##Name(T real, T imaginary) { return {real, imaginary}; }                                                  \
  T cuCreal##f(Name a) { return a.x; }                                                                                 \
  T cuCimag##f(Name a) { return a.y; }                                                                                 \
  T cuCabs##f(Name a) { return hypot(a.x, a.y); }                                                                      \
  Name cuConj##f(Name a) { return {a.x, -a.y}; }                                                                       \
  Name cuCadd##f(Name a, Name b) { return {a.x + b.x, a.y + b.y}; }                                                    \
  Name cuCsub##f(Name a, Name b) { return {a.x - b.x, a.y - b.y}; }                                                    \
  Name cuCdiv##f(Name a, Name b) {                                                                                     \
    T scale = 1 / (b.x * b.x + b.y * b.y);                                                                             \
    return {(a.x * b.x + a.y * b.y) * scale, (a.y * b.x - a.x * b.y) * scale};                                         \
  }                                                                                                                    \
  Name cuCfma##f(Name a, Name b, Name c) { return cuCadd##f(cuCmul##f(a, b), c); }                                     \
  Name cuCmul##f(Name a, Name b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
typedef float2 cuFloatComplex, cuComplex, cufftComplex;
typedef double2 cuDoubleComplex, cufftDoubleComplex;
__COMPLEX(cuFloatComplex, float, f) __COMPLEX(cuDoubleComplex, double, )
#define make_cuComplex make_cuFloatComplex
typedef float cufftReal;
typedef double cufftDoubleReal;
double2 cuComplexFloatToDouble(float2 a) { return {a.x, a.y}; }
float2 cuComplexDoubleToFloat(double2 a) { return {a.x, a.y}; }

// It serves as Thrust's, libcu++'s and PyTorch's.
template <class T> struct alignas(2 * sizeof(T)) complex {
  using value_type = T;
  T re, im;
  complex() = default;
  complex(T re, T im = 0) : re(re), im(im) {}
  template <class U> complex(complex<U> other) : re(other.re), im(other.im) {}
  T real() const { return re; }
  T imag() const { return im; }
  void real(T value) { re = value; }
  void imag(T value) { im = value; }
  friend complex operator-(complex a) { return {-a.re, -a.im}; }
  friend complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  friend complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
  friend complex operator*(complex a, complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  friend complex operator*(complex a, T by) { return {a.re * by, a.im * by}; }
  friend complex operator*(T by, complex a) { return a * by; }
  friend complex operator/(complex a, T by) { return a * (1 / by); }
  friend complex operator/(complex a, complex b) { return a * conj(b) / norm(b); }
  friend complex operator+(T a, complex b) { return b + a; }
  friend complex operator-(T a, complex b) { return -b + a; }
  friend complex operator/(T a, complex b) { return complex(a) / b; }
  friend bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
  friend bool operator!=(complex a, complex b) { return !(a == b); }
};
template <class T> T real(complex<T> a) { return a.re; }
template <class T> T imag(complex<T> a) { return a.im; }
template <class T> T norm(complex<T> a) { return a.re * a.re + a.im * a.im; }
template <class T> T abs(complex<T> a) { return hypot(a.re, a.im); }
template <class T> T arg(complex<T> a) { return atan2(a.im, a.re); }
template <class T> complex<T> conj(complex<T> a) { return {a.re, -a.im}; }
template <class T> complex<T> polar(T length, T angle) { return {length * cos(angle), length * sin(angle)}; }
template <class T> complex<T> exp(complex<T> a) { return polar<T>(exp(a.re), a.im); }
template <class T> complex<T> log(complex<T> a) { return {log(abs(a)), arg(a)}; }
template <class T> complex<T> sqrt(complex<T> a) { return polar<T>(sqrt(abs(a)), arg(a) / 2); }
