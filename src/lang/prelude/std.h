// The standard library, which also serves as `cuda::std`. A type here carries no `const` and no reference.

template <class T, T VALUE> struct integral_constant {
  static constexpr T value = VALUE;
  using value_type = T;
  using type = integral_constant;
  constexpr operator T() const { return VALUE; }
  constexpr T operator()() const { return VALUE; }
};
template <bool VALUE> using bool_constant = integral_constant<bool, VALUE>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
using nullptr_t = void*;

template <class A, class B> struct is_same : false_type {};
template <class A> struct is_same<A, A> : true_type {};
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <class T, class... Others> constexpr bool __is_among = (is_same_v<T, Others> || ...);
template <class T> constexpr bool __is_pointer = false;
template <class T> constexpr bool __is_pointer<T*> = true;
#define __TRAIT(name, ...)                                                                                             \
  template <class T> constexpr bool name##_v = __VA_ARGS__;                                                            \
  template <class T> struct name : bool_constant<name##_v<T>> {};
__TRAIT(is_unsigned, __is_among<T, bool, uint8_t, ushort, uint, ulong>)
__TRAIT(is_integral, is_unsigned_v<T> || __is_among<T, char, short, int, long>)
__TRAIT(is_floating_point, __is_among<T, float, double>)
__TRAIT(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
__TRAIT(is_signed, is_arithmetic_v<T> && !is_unsigned_v<T>)
__TRAIT(is_pointer, __is_pointer<T>)
__TRAIT(is_void, is_same_v<T, void>)
__TRAIT(is_trivially_copyable, true)
__TRAIT(is_pod, true)
__TRAIT(is_trivial, true)
__TRAIT(is_standard_layout, true)
__TRAIT(is_scalar, is_arithmetic_v<T> || __is_pointer<T>)
__TRAIT(is_class, !is_scalar_v<T>)
__TRAIT(is_fundamental, is_arithmetic_v<T>)
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
__TRAIT(is_const, false)
template <class A, class B> concept same_as = is_same_v<A, B>;
template <class T> concept integral = is_integral_v<T>;
template <class T> concept floating_point = is_floating_point_v<T>;
template <class From, class To> constexpr bool is_convertible_v = requires(From from) { To(from); };
template <class From, class To> struct is_convertible : bool_constant<is_convertible_v<From, To>> {};
template <class... All> constexpr bool conjunction_v = (All::value && ...);
template <class... All> constexpr bool disjunction_v = (All::value || ...);

template <class T> struct type_identity { using type = T; };
template <bool IF, class A, class B> struct conditional { using type = B; };
template <class A, class B> struct conditional<true, A, B> { using type = A; };
template <bool IF, class A, class B> using conditional_t = typename conditional<IF, A, B>::type;
template <bool IF, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool IF, class T = void> using enable_if_t = typename enable_if<IF, T>::type;
template <class... Types> using void_t = void;
template <class T> T& declval() { return *(T*)0; }
template <class T> struct __pointee { using type = T; };
template <class T> struct __pointee<T*> { using type = T; };
template <class T, class Byte, class Short, class Word, class Long>
using __by_size = conditional_t<sizeof(T) == 1, Byte, conditional_t<sizeof(T) == 2, Short, conditional_t<sizeof(T) == 4, Word, Long>>>;
#define __TRANSFORM(name, ...)                                                                                         \
  template <class T> using name##_t = __VA_ARGS__;                                                                     \
  template <class T> struct name { using type = name##_t<T>; };
__TRANSFORM(decay, T) __TRANSFORM(remove_cv, T) __TRANSFORM(remove_const, T) __TRANSFORM(remove_reference, T)
__TRANSFORM(remove_cvref, T) __TRANSFORM(add_const, T) __TRANSFORM(underlying_type, T)
__TRANSFORM(remove_pointer, typename __pointee<T>::type)
__TRANSFORM(make_signed, __by_size<T, char, short, int, long>)
__TRANSFORM(make_unsigned, __by_size<T, uint8_t, ushort, uint, ulong>)
template <class A, class B> using common_type_t = conditional_t<is_same_v<A, B>, A, decltype(A() + B())>;
template <class A, class B> struct common_type { using type = common_type_t<A, B>; };

template <class T, T... VALUES> struct integer_sequence { static constexpr size_t size() { return sizeof...(VALUES); } };
template <size_t... VALUES> using index_sequence = integer_sequence<size_t, VALUES...>;
long __count_to(long count) { return count; }
template <class T, T N> using make_integer_sequence = integer_sequence<T, __count_to(N)...>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;

template <class T> struct numeric_limits {
  static constexpr bool is_integer = is_integral_v<T>, is_signed = !is_unsigned_v<T>, has_infinity = !is_integer;
  static constexpr bool is_double = is_same_v<T, double>, is_half = is_same_v<T, half>;
  static constexpr int digits = is_integer ? 8 * sizeof(T) - is_signed : is_double ? 53 : 24;
  static T max() {
    if constexpr (is_integer) return ~0ul >> 64 - digits;
    else return is_double ? DBL_MAX : is_half ? 65504 : sizeof(T) == 2 ? 3.38e38 : FLT_MAX;
  }
  static T lowest() { return is_signed ? T(-max() - is_integer) : T(0); }
  static T min() { return is_integer ? lowest() : T(is_double ? DBL_MIN : is_half ? 0x1p-14 : FLT_MIN); }
  static T epsilon() { return is_double ? DBL_EPSILON : is_half ? 0x1p-10 : FLT_EPSILON; }
  static T infinity() { return is_integer ? 0 : INFINITY; }
  static T denorm_min() { return is_double ? 0x1p-1074 : is_half ? 0x1p-24 : 0x1p-149; }
  static T signaling_NaN() { return NAN; }
  static T quiet_NaN() { return NAN; }
};

template <class T = void> struct plus { template <class A, class B> auto operator()(A a, B b) { return A(a + b); } };
template <class T = void> struct minus { template <class A, class B> auto operator()(A a, B b) { return A(a - b); } };
template <class T = void> struct multiplies { template <class A, class B> auto operator()(A a, B b) { return A(a * b); } };
template <class T = void> struct bit_and { template <class A> A operator()(A a, A b) { return a & b; } };
template <class T = void> struct bit_or { template <class A> A operator()(A a, A b) { return a | b; } };
template <class T = void> struct bit_xor { template <class A> A operator()(A a, A b) { return a ^ b; } };
template <class T = void> struct minimum { template <class A> A operator()(A a, A b) { return b < a ? b : a; } };
template <class T = void> struct maximum { template <class A> A operator()(A a, A b) { return a < b ? b : a; } };
template <class T> void swap(T& a, T& b) { T old = a; a = b, b = old; }

namespace std {
template <class T = void> struct less { template <class A> bool operator()(A a, A b) { return a < b; } };
template <class T = void> struct greater { template <class A> bool operator()(A a, A b) { return b < a; } };
template <class Signature> using function = __function;
using byte = uint8_t;
template <class T> struct iterator_traits { using value_type = typename __pointee<T>::type; };
template <class T> struct initializer_list {
  const T* first;
  size_t length;
  const T* begin() { return first; }
  const T* end() { return first + length; }
  size_t size() { return length; }
};
template <class T> T max(initializer_list<T> all) {
  T most = *all.begin();
  for (T one : all) most = most < one ? one : most;
  return most;
}
template <class T> T min(initializer_list<T> all) {
  T least = *all.begin();
  for (T one : all) least = one < least ? one : least;
  return least;
}
template <class T, size_t N> constexpr size_t size(T (&all)[N]) { return N; }
template <class T, size_t N> T* begin(T (&all)[N]) { return all; }
template <class T, size_t N> T* end(T (&all)[N]) { return all + N; }
template <class T> T lerp(T a, T b, T share) { return a + (b - a) * share; }
template <class T> constexpr T gcd(T a, T b) {
  while (b) a %= b, swap(a, b);
  return a;
}
template <class T, class U> T exchange(T& held, U value) { T old = held; return held = value, old; }
template <class T> T&& move(T& value) { return value; }
template <class T, class U> U& forward(U& value) { return value; }
template <class T> T clamp(T value, T low, T high) { return min(max(value, low), high); }
template <class To, class From> To bit_cast(From from) { return *(To*)&from; }

template <size_t BYTES, size_t ALIGN> struct aligned_storage {
  struct alignas(ALIGN) type { conditional_t<ALIGN % 4, char, int> words[BYTES / (ALIGN % 4 ? 1 : 4)]; };
};
template <size_t BYTES, size_t ALIGN> using aligned_storage_t = typename aligned_storage<BYTES, ALIGN>::type;

template <class T, size_t N> struct array {
  T elements[N];
  using value_type = T;
  T& operator[](size_t index) { return elements[index]; }
  T& at(size_t index) { return elements[index]; }
  T& front() { return elements[0]; }
  T& back() { return elements[N - 1]; }
  T* data() { return elements; }
  static constexpr size_t size() { return N; }
  void fill(T value) { for (T& element : elements) element = value; }
};
template <class A, class B> struct pair { A first; B second; };
template <class A, class B> pair<A, B> make_pair(A first, B second) { return {first, second}; }
template <class... Types> struct tuple {};
template <class Last> struct tuple<Last> { Last head; };
template <class First, class... Rest> struct tuple<First, Rest...> {
  First head;
  tuple<Rest...> rest;
};
template <class... Types> tuple<Types...> make_tuple(Types... values) { return {values...}; }
template <size_t I, class... Types> auto& get(tuple<Types...>& all) {
  if constexpr (I == 0) return all.head;
  else return get<I - 1>(all.rest);
}
template <size_t I, class A, class B> auto& get(pair<A, B>& both) {
  if constexpr (I == 0) return both.first;
  else return both.second;
}
template <size_t I, class T, size_t N> T& get(array<T, N>& all) { return all[I]; }
template <size_t I, class Tuple> using tuple_element_t = decltype(get<I>(declval<Tuple>()));
template <class Tuple> struct tuple_size;
template <class... Types> struct tuple_size<tuple<Types...>> : integral_constant<size_t, sizeof...(Types)> {};
template <class... Types> struct __tied {
  tuple<Types*...> targets;
  template <size_t I, class Values> void take(Values& values) {
    *get<I>(targets) = get<I>(values);
    if constexpr (I + 1 < sizeof...(Types)) take<I + 1>(values);
  }
  template <class Values> void operator=(Values values) { take<0>(values); }
};
template <class... Types> __tied<Types...> tie(Types&... targets) { return {{&targets...}}; }
}
