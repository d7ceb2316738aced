// Integer intrinsics.

int __popc(uint x) { return __warmline_popc(x); }
int __popcll(ulong x) { return __warmline_popc(x); }
int __clz(uint x) { return __warmline_clz(x); }
int __clzll(ulong x) { return __warmline_clz(x); }
uint __brev(uint x) { return __warmline_brev(x); }
ulong __brevll(ulong x) { return __warmline_brev(x); }
int __ffs(uint x) { return 32 - __clz(x & -x); }
int __ffsll(ulong x) { return 64 - __clzll(x & -x); }
#define __builtin_popcount __popc
#define __builtin_popcountll __popcll
#define __builtin_clz __clz
#define __builtin_clzll __clzll
// The place of the nth bit that is set, counted upwards from `base`.
uint __fns(uint mask, uint base, int nth) {
  for (mask = mask >> base << base; nth > 1; nth--) mask &= mask - 1;
  return __ffs(mask) - 1;
}
#define __builtin_ffs __ffs
uint __builtin_bswap32(uint x) { return __warmline_fused(1, x << 24 | (x & 0xff00) << 8 | x >> 8 & 0xff00 | x >> 24); }
int __builtin_ctzll(ulong x) { return __ffsll(x) - 1; }
int __builtin_ctz(uint x) { return __ffs(x) - 1; }
int __mul24(int a, int b) { return __warmline_fused(1, int(uint(a << 8 >> 8) * uint(b << 8 >> 8))); }
uint __umul24(uint a, uint b) { return __warmline_fused(1, (a & 0xffffff) * (b & 0xffffff)); }
int __mulhi(int a, int b) { return __warmline_mulhi(a, b); }
uint __umulhi(uint a, uint b) { return __warmline_mulhi(a, b); }
long __mul64hi(long a, long b) { return __warmline_mulhi(a, b); }
ulong __umul64hi(ulong a, ulong b) { return __warmline_mulhi(a, b); }
int __hadd(int a, int b) { return (long)a + b >> 1; }
int __rhadd(int a, int b) { return (long)a + b + 1 >> 1; }
uint __uhadd(uint a, uint b) { return (ulong)a + b >> 1; }
uint __urhadd(uint a, uint b) { return (ulong)a + b + 1 >> 1; }
template <class T> enable_if_t<!is_integral_v<T>, T> __hadd(T a, T b) { return a + b; }
uint __sad(int a, int b, uint sum) { return __warmline_fused(1, sum + max(a, b) - min(a, b)); }
uint __usad(uint a, uint b, uint sum) { return __warmline_fused(1, sum + max(a, b) - min(a, b)); }

#define __BOTH ((ulong)high << 32 | low)
uint __funnelshift_l(uint low, uint high, uint by) { return __warmline_fused(1, __BOTH << (by & 31) >> 32); }
uint __funnelshift_r(uint low, uint high, uint by) { return __warmline_fused(1, __BOTH >> (by & 31)); }
uint __funnelshift_lc(uint low, uint high, uint by) { return __warmline_fused(1, __BOTH << min(by, 32) >> 32); }
uint __funnelshift_rc(uint low, uint high, uint by) { return __warmline_fused(1, __BOTH >> min(by, 32)); }
#define __PICK(n) __warmline_fused(0, (__BOTH >> (choice >> 4 * n & 7) * 8 & 255) << 8 * n)
uint __byte_perm(uint low, uint high, uint choice) {
  uint first = __warmline_fused(0, __PICK(0) | __PICK(1)), second = __warmline_fused(0, __PICK(2) | __PICK(3));
  return first | second;
}
#define __BYTES(n) (a << 24 - 8 * n >> 24) * (b << 24 - 8 * n >> 24)
#define __DOT(T)                                                                                                       \
  T __dp4a(T a, T b, T sum) { return __warmline_fused(1, sum + __BYTES(0) + __BYTES(1) + __BYTES(2) + __BYTES(3)); }   \
  T __dp2a_lo(T a, T b, T sum) { return __warmline_fused(1, sum + (a << 16 >> 16) * (b << 24 >> 24) + (a >> 16) * (b << 16 >> 24)); } \
  T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, b >> 16, sum); }
__DOT(uint) __DOT(int)
int __dp4a(char4 a, char4 b, int sum) { return __warmline_fused(1, sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w); }
int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
int __double2loint(double x) { return __double_as_longlong(x); }
double __hiloint2double(int high, uint low) { return __longlong_as_double(__BOTH); }

// The SIMD intrinsics for dynamic programming. Those on packed halves and bytes are not computed; see lower/maths.rs.
#define __DYNAMIC(suffix, T)                                                                                           \
  T __vimax3_##suffix(T a, T b, T c) { return __warmline_fused(1, max(max(a, b), c)); }                                \
  T __vimin3_##suffix(T a, T b, T c) { return __warmline_fused(1, min(min(a, b), c)); }                                \
  T __viaddmax_##suffix(T a, T b, T c) { return __warmline_fused(1, max(a + b, c)); }                                  \
  T __viaddmin_##suffix(T a, T b, T c) { return __warmline_fused(1, min(a + b, c)); }
__DYNAMIC(s32, int) __DYNAMIC(u32, uint)
