// The standard library.
template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <bool IF, class A, class B> struct conditional { using type = B; };
template <class A, class B> struct conditional<true, A, B> { using type = A; };
template <bool IF, class A, class B> using conditional_t = typename conditional<IF, A, B>::type;
template <bool IF, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool IF, class T = void> using enable_if_t = typename enable_if<IF, T>::type;
template <class T> struct numeric_limits {
  static constexpr bool is_integer = (T)1 / 2 == 0, is_signed = (T)-1 < 0;
  static T max() { return is_integer ? (T)(~0ul >> 64 - 8 * sizeof(T) + is_signed) : (T)FLT_MAX; }
  static T lowest() { return is_signed ? -max() - 1 : 0; }
  static T min() { return is_integer ? lowest() : (T)FLT_MIN; }
  static T infinity() { return INFINITY; }
  static T epsilon() { return FLT_EPSILON; }
};
template <class T> constexpr bool is_integral_v = (T)1 / 2 == 0;
template <class T> constexpr bool is_floating_point_v = is_same_v<T, float> || is_same_v<T, double>;
template <class T> struct is_integral { static constexpr bool value = is_integral_v<T>; };
template <class T> struct is_floating_point { static constexpr bool value = is_floating_point_v<T>; };
template <class T> void swap(T& a, T& b) { T old = a; a = b, b = old; }
