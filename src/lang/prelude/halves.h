// Comparisons of `half`, `__nv_bfloat16` and their pairs.

#define __COMPARISON(name, op)                                                                                         \
  template <class T> bool __h##name(T x, T y) { return x op y; }                                                       \
  template <class T> bool __h##name##u(T x, T y) { return x op y || x != x || y != y; }                                \
  template <class T> bool __hb##name##2(T x, T y) { return __warmline_fused(1, x.x op y.x && x.y op y.y); }            \
  template <class T> T __h##name##2(T x, T y) { return {x.x op y.x, __warmline_fused(0, x.y op y.y)}; }                \
  template <class T> uint __h##name##2_mask(T x, T y) { return __warmline_fused(1, 0xffffu * (x.x op y.x) | 0xffff0000u * (x.y op y.y)); }
__COMPARISON(eq, ==) __COMPARISON(ne, !=) __COMPARISON(lt, <) __COMPARISON(le, <=) __COMPARISON(gt, >) __COMPARISON(ge, >=)
template <class T> T __lowhigh2highlow(T pair) { return {pair.y, pair.x}; }
template <class T> T __hcmadd(T a, T b, T sum) { return {a.x * b.x - a.y * b.y + sum.x, a.x * b.y + a.y * b.x + sum.y}; }
