// The C API, which works on pointers. Its arithmetic is known by its shape: see lower/ascend.rs.

#define asc_sync_notify set_flag
#define asc_sync_wait wait_flag
#define asc_sync_pipe pipe_barrier
#define asc_lock(pipe, id, ...) Mutex::Lock<pipe>(id)
#define asc_unlock(pipe, id, ...) Mutex::Unlock<pipe>(id)
#define asc_get_block_idx get_block_idx
#define asc_get_core_id get_block_idx
#define asc_get_block_num get_block_num
#define asc_get_sub_block_id GetSubBlockIdx
#define asc_get_sub_block_num GetSubBlockNum
#define asc_get_system_cycle GetSystemCycle
#define asc_get_vf_len GetVecLen
#define asc_atomic_add AtomicAdd
#define asc_atomic_max AtomicMax
#define asc_atomic_min AtomicMin
#define asc_atomic_exch AtomicExch
#define asc_atomic_cas AtomicCas
#define asc_store_dev WriteGmByPassDCache
ulong asc_get_phy_buf_addr(ulong offset) { return __uncomputed(offset); }
void asc_sync() { pipe_barrier(PIPE_ALL); }
void asc_sync_vec() { asc_sync(); }
void __sync_pipes(pipe_t from, pipe_t to, int id) { set_flag(from, to, id), wait_flag(from, to, id); }
void asc_sync_mte2(int id) { __sync_pipes(PIPE_MTE2, PIPE_MTE3, id), __sync_pipes(PIPE_MTE2, PIPE_V, id); }
void asc_sync_mte3(int id) { __sync_pipes(PIPE_MTE3, PIPE_MTE2, id), __sync_pipes(PIPE_MTE3, PIPE_V, id); }

enum class asc_load_l2_cache_mode { NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_KEEP = 4, NOTALLOC_CLEAN, NOTALLOC_DROP };
enum class asc_store_l2_cache_mode { NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_CLEAN = 4 };

// A mode that allocates follows the buffer's hints.
void __copy_bytes(int pipe, const void* address, long bursts, long bytes, long gap, int l2_mode = 0) {
  __warmline_ascend_padded_copy(pipe, address, l2_mode >= 4 ? CacheMode::CACHE_MODE_DISABLE : -1, bursts, bytes, gap, false);
}

// The Ascend 950 counts in bytes, from one burst's start to the next. Earlier chips count lengths and gaps in 32 bytes.
#define __C_COPIES(way, pipe, address, gap)                                                                            \
  template <int Arch> void __##way(const void* to, const void* from, uint bursts, uint length, long first, long second) { \
    if (Arch == 3510) __copy_bytes(pipe, address, bursts, length, first - length);                                     \
    else __copy_bytes(pipe, address, bursts, length * 32, gap * 32);                                                   \
  }                                                                                                                    \
  template <int Arch> void __##way(const void* to, const void* from, uint bytes) {                                     \
    __##way<Arch>(to, from, 1, Arch == 3510 ? bytes : bytes / 32, 0, 0);                                               \
  }                                                                                                                    \
  void asc_copy_##way##_align(const void* to, const void* from, uint bytes) { __copy_bytes(pipe, address, 1, bytes, 0); } \
  void asc_copy_##way##_align_sync(const void* to, const void* from, uint bytes) { asc_copy_##way##_align(to, from, bytes), asc_sync(); } \
  void asc_copy_##way##_align(const void* to, const void* from, uint bursts, uint bytes, int left, int right, long first, long second) { \
    __copy_bytes(pipe, address, bursts, bytes, gap);                                                                   \
  }
__C_COPIES(gm2ub, PIPE_MTE2, from, first)
__C_COPIES(ub2gm, PIPE_MTE3, to, second)
#define asc_copy_gm2ub __gm2ub<__NPU_ARCH__>
#define asc_copy_ub2gm __ub2gm<__NPU_ARCH__>
#define copy_gm_to_ubuf(to, from, stream, ...) __gm2ub<2201>(to, from, __VA_ARGS__)
#define copy_ubuf_to_gm(to, from, stream, ...) __ub2gm<2201>(to, from, __VA_ARGS__)
#define asc_copy_gm2ub_sync(...) (asc_copy_gm2ub(__VA_ARGS__), asc_sync())
#define asc_copy_ub2gm_sync(...) (asc_copy_ub2gm(__VA_ARGS__), asc_sync())

// The Ascend 950's own.
void asc_copy_gm2ub_align(const void* to, const void* from, uint bursts, uint bytes, int left, int right, bool pads, int l2_mode, long pitch, long tile_pitch) {
  __copy_bytes(PIPE_MTE2, from, bursts, bytes, pitch - bytes, l2_mode);
}
void asc_copy_ub2gm_align(const void* to, const void* from, uint bursts, uint bytes, int l2_mode, long pitch, long tile_pitch) {
  __copy_bytes(PIPE_MTE3, to, bursts, bytes, pitch - bytes, l2_mode);
}
