// libcu++'s names for the instructions on barriers in shared memory, bulk copies and special registers.

namespace cuda::ptx {
// Their orders, scopes and spaces change nothing here, so they share a type, and a call drops them.
struct __mode {};
const __mode sem_relaxed, sem_acquire, sem_release, sem_acq_rel, scope_cta, scope_cluster, scope_gpu, scope_sys;
const __mode space_shared, space_cluster, space_global;
#define __SHARED(pointer) "r"((uint)__cvta_generic_to_shared(pointer))
void mbarrier_init(ulong* barrier, uint count) { asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::__SHARED(barrier), "r"(count) : "memory"); }
ulong mbarrier_arrive(ulong* barrier) {
  ulong state;
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(state) : __SHARED(barrier) : "memory");
  return state;
}
ulong mbarrier_arrive_expect_tx(ulong* barrier, uint bytes) {
  ulong state;
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 %0, [%1], %2;" : "=l"(state) : __SHARED(barrier), "r"(bytes) : "memory");
  return state;
}
bool mbarrier_try_wait_parity(ulong* barrier, uint parity) {
  uint done;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
               : "=r"(done) : __SHARED(barrier), "r"(parity) : "memory");
  return done;
}
void cp_async_bulk(void* to, const void* from, uint bytes, ulong* barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               ::__SHARED(to), "l"(from), "r"(bytes), __SHARED(barrier) : "memory");
}
void cp_async_bulk(void* to, const void* from, uint bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to), __SHARED(from), "r"(bytes) : "memory");
}
#define __WITH_MODES(name) template <class... Rest> auto name(__mode mode, Rest... rest) { return name(rest...); }
__WITH_MODES(mbarrier_arrive) __WITH_MODES(mbarrier_arrive_expect_tx) __WITH_MODES(mbarrier_try_wait_parity) __WITH_MODES(cp_async_bulk)
template <int N> using n32_t = integral_constant<int, N>;
void cp_async_bulk_commit_group() { asm volatile("cp.async.bulk.commit_group;"); }
template <int N> void cp_async_bulk_wait_group(n32_t<N> later) { asm volatile("cp.async.bulk.wait_group %0;" ::"n"(N) : "memory"); }
template <int N> void cp_async_bulk_wait_group_read(n32_t<N> later) { asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(N) : "memory"); }
void fence_proxy_async(...) {}
void fence_mbarrier_init(...) {}
uint get_sreg_laneid() { return __lane_id(); }
uint get_sreg_lanemask_lt() { return (1u << __lane_id()) - 1; }
}
