// Arithmetic on CUDA's vectors, as in the samples' helper_math.h, which many projects include without having it.

template <class V> constexpr bool __has_z = requires(V v) { v.z; };
template <class V> constexpr bool __has_w = requires(V v) { v.w; };
template <class V> concept __vector = requires(V v) { v.y; } && sizeof(V) > 4;
template <int AXIS, class V> auto __axis(V v) {
  if constexpr (!__vector<V>) return v;
  else if constexpr (AXIS == 0) return v.x;
  else if constexpr (AXIS == 1) return v.y;
  else if constexpr (AXIS == 2 && __has_z<V>) return v.z;
  else if constexpr (AXIS == 3 && __has_w<V>) return v.w;
  else return 0;
}
// A vector of what `each` gives on each axis. A number stands for itself on all of them.
template <class V, class Each, class... All> V __map(Each each, All... all) {
  V result;
  result.x = each(__axis<0>(all)...), result.y = each(__axis<1>(all)...);
  if constexpr (__has_z<V>) result.z = each(__axis<2>(all)...);
  if constexpr (__has_w<V>) result.w = each(__axis<3>(all)...);
  return result;
}
#define __ON_AXES(name, value)                                                                                         \
  template <class A, class B> requires __vector<A> || __vector<B> auto name(A a, B b) {                                \
    return __map<conditional_t<__vector<A>, A, B>>([](auto a, auto b) { return value; }, a, b);                        \
  }
#define __ON_ONE(name, value) template <__vector V> V name(V v) { return __map<V>([](auto a) { return value; }, v); }
__ON_AXES(operator+, a + b) __ON_AXES(operator-, a - b) __ON_AXES(operator*, a * b) __ON_AXES(operator/, a / b)
__ON_AXES(min, min(a, b)) __ON_AXES(max, max(a, b)) __ON_AXES(fminf, fminf(a, b)) __ON_AXES(fmaxf, fmaxf(a, b))
__ON_AXES(fmodf, fmodf(a, b))
__ON_ONE(operator-, -a) __ON_ONE(abs, abs(a)) __ON_ONE(fabs, fabs(a)) __ON_ONE(floorf, floorf(a))
template <class T, class U, class V> T clamp(T v, U low, V high) { return min(max(v, low), high); }
template <class T> T fracf(T v) { return v - floorf(v); }
template <class T> T lerp(T a, T b, float share) { return a + (b - a) * share; }
template <__vector V> auto dot(V a, V b) {
  V all = a * b;
  auto sum = all.x + all.y;
  if constexpr (__has_z<V>) sum += all.z;
  if constexpr (__has_w<V>) sum += all.w;
  return sum;
}
template <__vector V> auto length(V v) { return sqrt(dot(v, v)); }
template <__vector V> V normalize(V v) { return v * rsqrt(dot(v, v)); }
template <__vector V> V cross(V a, V b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
template <__vector V> V reflect(V v, V normal) { return v - normal * (2 * dot(normal, v)); }
#define __MAKERS(T)                                                                                                    \
  template <class V> T##2 make_##T##2(V v) { return {__axis<0>(v), __axis<1>(v)}; }                                    \
  template <class V> T##3 make_##T##3(V v) { return {__axis<0>(v), __axis<1>(v), __axis<2>(v)}; }                      \
  template <class V> T##4 make_##T##4(V v) { return {__axis<0>(v), __axis<1>(v), __axis<2>(v), __axis<3>(v)}; }        \
  T##3 make_##T##3(T##2 v, T z) { return {v.x, v.y, z}; }                                                              \
  T##4 make_##T##4(T##3 v, T w) { return {v.x, v.y, v.z, w}; }
__MAKERS(float) __MAKERS(int) __MAKERS(uint)
