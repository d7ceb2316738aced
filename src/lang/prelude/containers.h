// The containers that kernels use, and those of the host from which `main` may take its sizes.

namespace std {
// Its length is followed, and its first few elements. Past those, pushing loses the length too.
template <class T> struct vector {
  size_t __count = 0;
  T first[8];
  T& operator[](size_t index) { return first[index]; }
  T* begin() { return first; }
  T* end() { return first + __count; }
  // An empty one has most often been filled from a file.
  size_t size() const {
    if (__count == 0) return __uncomputed(0);
    return __count;
  }
  void resize(size_t length) { __count = length; }
  void push_back(T element) {
    if (__count < 8) first[__count++] = element;
    else __count = __uncomputed(0);
  }
};
template <class T, class Deleter = void> struct unique_ptr {
  T* pointer;
  unique_ptr(T* pointer = nullptr, ...) : pointer(pointer) {}
  T* get() { return pointer; }
  void reset(T* other) { pointer = other; }
};
template <class T> struct shared_ptr : unique_ptr<T> { void* owners; };
template <class T, size_t = 0> struct span {
  T* start;
  size_t length;
  T& operator[](size_t index) { return start[index]; }
  T* data() { return start; }
  T* begin() { return start; }
  T* end() { return start + length; }
  size_t size() { return length; }
  bool empty() { return length == 0; }
  span subspan(size_t first, size_t count) { return {start + first, count}; }
};
struct nullopt_t {};
const nullopt_t nullopt;
template <class T> struct optional {
  T held;
  bool is_there = false;
  optional() {}
  optional(nullopt_t none) {}
  optional(T value) : held(value), is_there(true) {}
  operator bool() { return is_there; }
  bool has_value() { return is_there; }
  T& value() { return held; }
  T& operator*() { return held; }
  T value_or(T other) { return is_there ? held : other; }
};
// Its text is not followed.
struct string {
  char unused;
  string(...) {}
};
}

namespace thrust {
template <class T> struct host_vector : std::vector<T> {
  template <class... Filler> host_vector(size_t count = 0, Filler... filler) { resize(count); }
};
template <class T> struct device_ptr {
  T* pointer;
  T* get() { return pointer; }
  operator T*() { return pointer; }
};
template <class T> struct device_vector {
  T* start = nullptr;
  size_t length = 0, room;
  device_vector() {}
  template <class... Filler> device_vector(size_t count, Filler... filler) { resize(count); }
  device_vector(std::vector<T> values) { resize(values.size()); }
  void resize(size_t count) { cudaMalloc(&start, (length = count) * sizeof(T)); }
  size_t size() { return length; }
  device_ptr<T> data() { return {start}; }
  T& operator[](size_t index) { return start[index]; }
};
template <class T> T* raw_pointer_cast(T* pointer) { return pointer; }
template <class T> T* raw_pointer_cast(device_ptr<T> pointer) { return pointer; }
}
