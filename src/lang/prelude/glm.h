// GLM's vectors and its matrices, which are stored by columns.

namespace glm {
template <int N, class T> struct __axes { T x, y; };
template <class T> struct __axes<3, T> { T x, y, z; };
template <class T> struct __axes<4, T> { T x, y, z, w; };
template <int N, class T, int = 0> struct vec : __axes<N, T> {
  using value_type = T;
  vec() = default;
  // From one number for all axes, or from numbers and vectors in a row.
  template <class First, class... Rest> vec(First first, Rest... rest) {
    if constexpr (sizeof...(Rest) == 0 && is_arithmetic_v<First>) __EACH(N) (*this)[item] = first;
    else take<0>(first, rest...);
  }
  template <int AT> void take() {}
  template <int AT, class Number, class... Rest> void take(Number first, Rest... rest) { (*this)[AT] = first, take<AT + 1>(rest...); }
  template <int AT, int M, class U, class... Rest> void take(vec<M, U> first, Rest... rest) {
    __EACH(min(M, N - AT)) (*this)[AT + item] = first[item];
    take<AT + M>(rest...);
  }
  T& operator[](int axis) { return ((T*)this)[axis]; }
  static constexpr int length() { return N; }
};
template <int C, int R, class T, int = 0> struct mat {
  vec<R, T> columns[C];
  mat() = default;
  // From the diagonal's number, all the numbers, or the columns.
  template <class First, class... Rest> mat(First first, Rest... rest) {
    if constexpr (sizeof...(Rest) == 0) {
      __EACH(C * R) columns[item / R][item % R] = item / R == item % R ? first : 0;
    } else {
      conditional_t<sizeof...(Rest) + 1 == C, vec<R, T>, T> parts[] = {first, rest...};
      __EACH(C * R) columns[item / R][item % R] = ((T*)parts)[item];
    }
  }
  template <int D, int S> mat(mat<D, S, T> other) : mat(1) {
    __EACH(C * R) if (item / R < D && item % R < S) columns[item / R][item % R] = other[item / R][item % R];
  }
  vec<R, T>& operator[](int column) { return columns[column]; }
};
#define __SIZED(N)                                                                                                     \
  using vec##N = vec<N, float>;                                                                                        \
  using fvec##N = vec##N;                                                                                              \
  using dvec##N = vec<N, double>;                                                                                      \
  using ivec##N = vec<N, int>;                                                                                         \
  using uvec##N = vec<N, uint>;                                                                                        \
  using mat##N = mat<N, N, float>;                                                                                     \
  using fmat##N = mat##N;                                                                                              \
  using mat##N##x2 = mat<N, 2, float>;                                                                                 \
  using mat##N##x3 = mat<N, 3, float>;                                                                                 \
  using mat##N##x4 = mat<N, 4, float>;                                                                                 \
  template <class T> vec<N, T> make_vec##N(const T* from) { return *(vec<N, T>*)from; }                                \
  template <class T> mat<N, N, T> make_mat##N(const T* from) { return *(mat<N, N, T>*)from; }
__SIZED(2) __SIZED(3) __SIZED(4)
template <class V> auto value_ptr(V& v) { return &v[0]; }
template <int C, int R, class T> T* value_ptr(mat<C, R, T>& m) { return &m[0][0]; }
template <class T> constexpr T pi() { return M_PI; }
template <class T> T radians(T degrees) { return degrees * T(M_PI / 180); }
template <class T, class U> T mix(T a, T b, U share) { return a + (b - a) * share; }
template <class T> T atan(T y, T x) { return atan2(y, x); }
template <class T> T fract(T v) { return v - floor(v); }
template <class V> auto distance(V a, V b) { return length(a - b); }
__ON_ONE(floor, floor(a)) __ON_ONE(ceil, ceil(a)) __ON_ONE(sqrt, sqrt(a)) __ON_ONE(exp, exp(a))

#define __ON_COLUMNS(op, Other, other)                                                                                 \
  template <int C, int R, class T> mat<C, R, T> operator op(mat<C, R, T> m, Other b) { __EACH(C) m[item] = m[item] op other; return m; }
#define __MATRIX mat<C, R, T>
__ON_COLUMNS(+, __MATRIX, b[item]) __ON_COLUMNS(-, __MATRIX, b[item]) __ON_COLUMNS(*, T, b) __ON_COLUMNS(/, T, b)
template <int C, int R, class T> __MATRIX operator*(typename vec<R, T>::value_type by, __MATRIX m) { return m * by; }
template <int C, int R, class T> __MATRIX operator-(__MATRIX m) { return m * T(-1); }
template <int C, int R, class T> vec<R, T> operator*(__MATRIX m, vec<C, T> v) {
  vec<R, T> sum = m[0] * v[0];
  __EACH(C - 1) sum += m[item + 1] * v[item + 1];
  return sum;
}
template <int C, int R, class T> vec<C, T> operator*(vec<R, T> v, __MATRIX m) { return transpose(m) * v; }
template <int C, int R, class T, int D> mat<D, R, T> operator*(__MATRIX a, mat<D, C, T> b) {
  mat<D, R, T> product;
  __EACH(D) product[item] = a * b[item];
  return product;
}
template <int C, int R, class T> mat<R, C, T> transpose(__MATRIX m) {
  mat<R, C, T> turned;
  __EACH(C * R) turned[item % R][item / R] = m[item / R][item % R];
  return turned;
}
template <int C, int R, class T> __MATRIX outerProduct(vec<R, T> column, vec<C, T> row) {
  __MATRIX m;
  __EACH(C) m[item] = column * row[item];
  return m;
}
template <class T> T determinant(mat<2, 2, T> m) { return m[0][0] * m[1][1] - m[1][0] * m[0][1]; }
template <class T> T determinant(mat<3, 3, T> m) { return dot(m[0], cross(m[1], m[2])); }
template <class T> mat<2, 2, T> inverse(mat<2, 2, T> m) { return mat<2, 2, T>(m[1][1], -m[0][1], -m[1][0], m[0][0]) / determinant(m); }
template <class T> mat<3, 3, T> inverse(mat<3, 3, T> m) {
  return transpose(mat<3, 3, T>(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]))) / determinant(m);
}
}
