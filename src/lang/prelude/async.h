// Asynchronous copies and atomics, as libcu++ and cooperative groups spell them.

// The threads of a group take turns, `WIDTH` bytes each. Under 4 bytes, `cp.async` cannot do it.
template <int WIDTH, class Group> void __copy_by(Group group, void* to, const void* from, size_t bytes) {
  using Piece = conditional_t<WIDTH == 1, char, short>;
  for (size_t at = group.thread_rank() * WIDTH; at < bytes; at += group.size() * WIDTH) {
    if constexpr (WIDTH >= 4) __warmline_async((char*)to + at, (char*)from + at, WIDTH < 16 ? WIDTH : 16, WIDTH);
    else *(Piece*)((char*)to + at) = *(Piece*)((char*)from + at);
  }
}

namespace cuda {
enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };
enum memory_order { memory_order_relaxed, memory_order_acquire, memory_order_release, memory_order_acq_rel, memory_order_seq_cst };
enum class pipeline_role { producer, consumer };

template <class A, class B> constexpr A ceil_div(A a, B b) { return (a + b - 1) / b; }
template <size_t ALIGN> struct aligned_size_t {
  size_t value;
  aligned_size_t(size_t value) : value(value) {}
  operator size_t() { return value; }
};
template <class T, class Size> constexpr int __width = alignof(T) < 16 ? alignof(T) : 16;
template <class T, size_t ALIGN> constexpr int __width<T, aligned_size_t<ALIGN>> = ALIGN < 16 ? ALIGN : 16;

template <thread_scope SCOPE, int STAGES> struct pipeline_shared_state { long barriers[2 * STAGES]; };
template <thread_scope SCOPE> struct pipeline {
  int committed = 0;
  void producer_acquire() {}
  void producer_commit() { __pipeline_commit(), committed++; }
  // For the oldest batch, which leaves the later ones in flight.
  template <int LATER = 7> void wait_for_oldest() {
    if constexpr (LATER == 0) __pipeline_wait_prior(0);
    else if (committed > LATER) __pipeline_wait_prior(LATER);
    else wait_for_oldest<LATER - 1>();
  }
  void consumer_wait() {
    wait_for_oldest(), committed--;
    if (SCOPE != thread_scope_thread) __syncthreads();
  }
  void consumer_release() {}
  bool quit() { return true; }
};
pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <class Group, thread_scope SCOPE, int STAGES>
pipeline<SCOPE> make_pipeline(Group group, pipeline_shared_state<SCOPE, STAGES>* state) { return {}; }
template <int LATER> void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>& pipe) {
  __pipeline_wait_prior(LATER);
  pipe.committed = min(pipe.committed, LATER);
}

// Every thread of the block is taken to arrive, and to wait for its own copies.
template <thread_scope SCOPE> struct barrier {
  long state;
  struct arrival_token {};
  arrival_token arrive(long count = 1) { return __pipeline_commit(), arrival_token{}; }
  void wait(arrival_token token) { __pipeline_wait_prior(0), __syncthreads(); }
  void arrive_and_wait() { wait(arrive()); }
};

template <class Group, class T, class U, class Size, class Sync> void memcpy_async(Group group, T* to, const U* from, Size bytes, Sync& sync) {
  __copy_by<__width<U, Size>>(group, to, from, bytes);
}
template <class T, class U, class Size, class Sync> void memcpy_async(T* to, const U* from, Size bytes, Sync& sync) {
  __copy_by<__width<U, Size>>(this_thread(), to, from, bytes);
}

void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
  if (scope < thread_scope_block) __threadfence();
}
#define __FETCH(name, function) T name(T operand, memory_order order = memory_order_seq_cst) { return function(place(), operand); }
template <class T, class Holder> struct __atomic {
  T* place() { return &static_cast<Holder*>(this)->value; }
  T load(memory_order order = memory_order_seq_cst) {
    T value = *(volatile T*)place();
    if (order != memory_order_relaxed) atomic_thread_fence(order, Holder::scope);
    return value;
  }
  void store(T value, memory_order order = memory_order_seq_cst) { *(volatile T*)place() = value; }
  __FETCH(fetch_add, atomicAdd) __FETCH(fetch_sub, atomicSub) __FETCH(fetch_min, atomicMin) __FETCH(fetch_max, atomicMax)
  __FETCH(fetch_and, atomicAnd) __FETCH(fetch_or, atomicOr) __FETCH(fetch_xor, atomicXor) __FETCH(exchange, atomicExch)
  bool compare_exchange_strong(T& expected, T wanted, ...) {
    T asked = expected;
    return (expected = atomicCAS(place(), asked, wanted)) == asked;
  }
  bool compare_exchange_weak(T& expected, T wanted, ...) { return compare_exchange_strong(expected, wanted); }
  operator T() { return load(); }
  T operator+=(T operand) { return fetch_add(operand) + operand; }
  T operator-=(T operand) { return fetch_sub(operand) - operand; }
  T operator--() { return *this -= 1; }
  T operator|=(T operand) { return fetch_or(operand) | operand; }
  T operator&=(T operand) { return fetch_and(operand) & operand; }
  void wait(T old, memory_order order = memory_order_seq_cst) { while (load(order) == old) {} }
  void notify_one() {}
  void notify_all() {}
  T operator++() { return *this += 1; }
  T operator++(int) { return fetch_add(1); }
};
template <class T, thread_scope SCOPE = thread_scope_system> struct atomic : __atomic<T, atomic<T, SCOPE>> {
  static constexpr thread_scope scope = SCOPE;
  T value;
};
template <class T, thread_scope SCOPE = thread_scope_system> struct atomic_ref : __atomic<T, atomic_ref<T, SCOPE>> {
  static constexpr thread_scope scope = SCOPE;
  T& value;
  atomic_ref(T& value) : value(value) {}
  T operator=(T wanted) { return store(wanted), wanted; }
};
}
template <cuda::thread_scope SCOPE> void init(cuda::barrier<SCOPE>* barrier, long count) {}

namespace cooperative_groups {
template <class Group, class T, class U, class Size> void memcpy_async(Group group, T* to, const U* from, Size bytes) {
  if (((size_t)from | (size_t)bytes) % 16 == 0) __copy_by<16>(group, to, from, bytes);
  else __copy_by<cuda::__width<U, Size>>(group, to, from, bytes);
  __pipeline_commit();
}
template <class Group, class T> void memcpy_async(Group group, T* to, size_t room, const T* from, size_t count) {
  memcpy_async(group, to, from, min(room, count) * sizeof(T));
}
template <int LATER, class Group> void wait_prior(Group group) { __pipeline_wait_prior(LATER), group.sync(); }
template <class Group> void wait(Group group) { wait_prior<0>(group); }
}
