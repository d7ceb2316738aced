// 128-bit integers. A divisor must be of a narrower type.

template <bool SIGNED> struct alignas(16) __wide {
  ulong low, high;
  __wide() = default;
  __wide(ulong low, ulong high) : low(low), high(high) {}
  template <class T> __wide(T value) : low(value), high(value < 0 ? -1 : 0) {}
  template <bool OTHER> __wide(__wide<OTHER> other) : low(other.low), high(other.high) {}
  operator ulong() { return low; }
  operator bool() { return low || high; }
  bool is_negative() { return SIGNED && long(high) < 0; }
  // By long division, a bit at a time.
  __wide divide(ulong by, ulong& rest) {
    __wide size = is_negative() ? -*this : *this, whole(size.low, size.high / by);
    rest = size.high % by;
    _Pragma("unroll 1") for (int bit = 0; bit < 64; bit++) {
      bool goes = rest >> 63 || (rest << 1 | whole.low >> 63) >= by;
      rest = (rest << 1 | whole.low >> 63) - goes * by, whole.low = whole.low << 1 | goes;
    }
    return is_negative() ? -whole : whole;
  }
  friend __wide operator-(__wide a) { return __wide(~a.low, ~a.high) + 1; }
  friend __wide operator+(__wide a, __wide b) { return {a.low + b.low, a.high + b.high + (a.low + b.low < a.low)}; }
  friend __wide operator-(__wide a, __wide b) { return {a.low - b.low, a.high - b.high - (a.low < b.low)}; }
  friend __wide operator*(__wide a, __wide b) { return {a.low * b.low, __umul64hi(a.low, b.low) + a.low * b.high + a.high * b.low}; }
  friend __wide operator/(__wide a, ulong by) { ulong rest; return a.divide(by, rest); }
  friend __wide operator%(__wide a, ulong by) { ulong rest; return a.divide(by, rest), a.is_negative() ? -__wide(rest) : __wide(rest); }
  friend __wide operator/(__wide a, __wide by) { static_assert(false, "division by a 128-bit integer is not supported"); }
  friend __wide operator%(__wide a, __wide by) { return a / by; }
  friend __wide operator&(__wide a, __wide b) { return {a.low & b.low, a.high & b.high}; }
  friend __wide operator|(__wide a, __wide b) { return {a.low | b.low, a.high | b.high}; }
  friend __wide operator^(__wide a, __wide b) { return {a.low ^ b.low, a.high ^ b.high}; }
  friend __wide operator<<(__wide a, int by) {
    return by >= 64 ? __wide(0, a.low << (by & 63)) : __wide(a.low << (by & 63), a.high << (by & 63) | a.low >> 1 >> (63 - by & 63));
  }
  friend __wide operator>>(__wide a, int by) {
    ulong high = SIGNED ? long(a.high) >> (by & 63) : a.high >> (by & 63);
    return by >= 64 ? __wide(high, -long(a.is_negative())) : __wide(a.low >> (by & 63) | a.high << 1 << (63 - by & 63), high);
  }
  friend bool operator==(__wide a, __wide b) { return a.low == b.low && a.high == b.high; }
  friend bool operator!=(__wide a, __wide b) { return !(a == b); }
  friend bool operator<(__wide a, __wide b) { return a.high == b.high ? a.low < b.low : SIGNED ? long(a.high) < long(b.high) : a.high < b.high; }
  friend bool operator>(__wide a, __wide b) { return b < a; }
  friend bool operator<=(__wide a, __wide b) { return !(b < a); }
  friend bool operator>=(__wide a, __wide b) { return !(a < b); }
};
typedef __wide<true> __int128_t, __int128;
typedef __wide<false> __uint128_t;
