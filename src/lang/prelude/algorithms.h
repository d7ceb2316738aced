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
#define __SEQUENTIAL(name) template <class... All> auto name(__sequential, All... all) { return name(all...); }
__SEQUENTIAL(lower_bound) __SEQUENTIAL(upper_bound) __SEQUENTIAL(binary_search) __SEQUENTIAL(fill) __SEQUENTIAL(copy)
}
