// The algorithms that one thread runs, with or without `thrust::seq` before their arguments.

namespace thrust {
struct __sequential {};
const __sequential seq, device;
template <class At, class T, class Less = std::less<>> At lower_bound(At first, At last, T value, Less less = {}) {
  for (auto count = last - first; count > 0;) {
    auto half = count / 2;
    if (less(first[half], value)) first += half + 1, count -= half + 1;
    else count = half;
  }
  return first;
}
template <class At, class T> At upper_bound(At first, At last, T value) {
  return lower_bound(first, last, value, [](auto element, T value) { return !(value < element); });
}
template <class At, class T> bool binary_search(At first, At last, T value) {
  return (first = lower_bound(first, last, value)) != last && !(value < *first);
}
template <class At, class T> void fill(At first, At last, T value) { while (first != last) *first++ = value; }
template <class At, class To> To copy(At first, At last, To to) {
  while (first != last) *to++ = *first++;
  return to;
}
template <class At, class T = std::iterator_traits<At>::value_type, class Join = plus<>> T reduce(At first, At last, T all = 0, Join join = {}) {
  while (first != last) all = join(all, *first++);
  return all;
}
#define __SEQUENTIAL(name) template <class... All> auto name(__sequential, All... all) { return name(all...); }
__SEQUENTIAL(lower_bound) __SEQUENTIAL(upper_bound) __SEQUENTIAL(binary_search) __SEQUENTIAL(fill) __SEQUENTIAL(copy)
__SEQUENTIAL(reduce)
template <class A, class Result> struct unary_function {};
template <class A, class B, class Result> struct binary_function {};

// Thrust's generator. Its `discard` takes a step for each bit of the count.
struct minstd_rand {
  uint state;
  minstd_rand(uint start = 1) { seed(start); }
  void seed(uint start = 1) { state = max(start % INT_MAX, 1u); }
  uint operator()() { return state = state * 48271ul % INT_MAX; }
  void discard(ulong count) {
    for (ulong factor = 48271; count; count /= 2, factor = factor * factor % INT_MAX) state = count % 2 ? state * factor % INT_MAX : state;
  }
};
using default_random_engine = minstd_rand;
template <class T = double> struct uniform_real_distribution {
  T low = 0, high = 1;
  T operator()(minstd_rand& draw) { return T(draw() - 1) / T(INT_MAX - 1) * (high - low) + low; }
};
template <class T = int> struct uniform_int_distribution {
  T low = 0, high = INT_MAX;
  T operator()(minstd_rand& draw) { return uniform_real_distribution<>{low, high + 1.0}(draw); }
};
template <class T = double> struct normal_distribution {
  T mean = 0, spread = 1;
  T operator()(minstd_rand& draw) { return mean + spread * sqrt(-2 * log(T(draw()) / INT_MAX)) * cospi(T(draw()) * 2 / INT_MAX); }
};
}
