// Tensors, and the scratchpad's queues and allocators.

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode { READ = 1, WRITE, RW };
// The cube unit's buffers lie between GM and CO2.
#define __POSITIONS { GM, A1, B1, C1, TSCM, A2, B2, C2, C2PIPE2GM, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = 13, MAX }
enum class TPosition __POSITIONS;
enum class QuePosition __POSITIONS;
enum class Hardware { GM, L1, L0A = TPosition::A2, L0B, BIAS, FIXBUF, L0C, UB = TPosition::VECCALC };
constexpr bool __in_cube(int position) { return position > TPosition::GM && position < TPosition::CO2; }

template <class T> struct GlobalTensor {
  T* address;
  // -1 follows the buffer's hints.
  int cache_mode = -1;
  ulong length = 0;
  using PrimType = T;
  GlobalTensor() {}
  GlobalTensor(T* address) : address(address) {}
  void SetGlobalBuffer(T* start, ulong elements = 0) { address = start, length = elements; }
  template <int ReadWrite = 3> void SetL2CacheHint(CacheMode mode, CacheRwMode reserved = 3) { cache_mode = mode; }
  template <class U> GlobalTensor<U> at(long offset) {
    GlobalTensor<U> rest;
    rest.address = (U*)GetPhyAddr(offset), rest.cache_mode = cache_mode, rest.length = __elements<U>(__bytes<T>(length - offset));
    return rest;
  }
  GlobalTensor operator[](long offset) { return at<T>(offset); }
  template <class U> GlobalTensor<U> ReinterpretCast() { return at<U>(0); }
  T& operator()(long offset) { return address[offset]; }
  T GetValue(long offset) { return address[offset]; }
  void SetValue(long offset, T value) { address[offset] = value; }
  T* GetPhyAddr(long offset = 0) { return address + (__is_among<T, int4b_t, fp4x2_e2m1_t, fp4x2_e1m2_t> ? offset / 2 : offset); }
  ulong GetSize() { return length; }
  void SetShapeInfo(ShapeInfo shape) {}
  ShapeInfo GetShapeInfo() { return __unknown_shape(); }
};

// A list starts with the offset of its pointers, in bytes.
struct ListTensorDesc {
  GM_ADDR* pointers;
  ListTensorDesc() {}
  ListTensorDesc(void* list, uint length = 0, uint shapes = 0) { Init(list); }
  void Init(void* list, uint length = 0, uint shapes = 0) { pointers = (GM_ADDR*)((char*)list + *(ulong*)list); }
  template <class T> T* GetDataPtr(uint index) { return (T*)pointers[index]; }
};

// Only its size is kept: neither its place nor its contents.
template <class T> struct LocalTensor {
  uint bytes = 0;
  bool in_cube = false;
  using PrimType = T;
  LocalTensor() {}
  LocalTensor(int position, uint address, uint elements) : bytes(__bytes<T>(elements)), in_cube(__in_cube(position)) {}
  template <class U> LocalTensor<U> sized(uint size) {
    LocalTensor<U> tile;
    tile.bytes = size, tile.in_cube = in_cube;
    return tile;
  }
  LocalTensor operator[](long offset) { return sized<T>(bytes - __bytes<T>(offset)); }
  template <class U> LocalTensor<U> ReinterpretCast() { return sized<U>(bytes); }
  T GetValue(long offset) { return __uncomputed(offset); }
  T& operator()(long offset) {
    T element = GetValue(offset);
    return element;
  }
  template <class U> void SetValue(long offset, U value) {}
  ulong GetPhyAddr(long offset = 0) { return __uncomputed(offset); }
  uint GetSize() { return __elements<T>(bytes); }
  uint GetLength() { return bytes; }
  void SetSize(uint elements) { bytes = __bytes<T>(elements); }
  template <class U> void SetAddrWithOffset(LocalTensor<U> other, uint offset) { *this = other.template ReinterpretCast<T>(); }
  void SetBufferLen(uint length) { bytes = length; }
  void SetShapeInfo(ShapeInfo shape) {}
  ShapeInfo GetShapeInfo() { return __unknown_shape(); }
  // The result of an operator on tiles.
  void operator=(__Options result) {}
  void SetUserTag(int tag) {}
  int GetUserTag() { return __uncomputed(0); }
  void Print(...) {}
};
#define __ON_TILES(sign) template <class T> __Options operator sign(LocalTensor<T> a, LocalTensor<T> b) { return Add(a, a, b), 0; }
__ON_TILES(+) __ON_TILES(-) __ON_TILES(*) __ON_TILES(/) __ON_TILES(&) __ON_TILES(|)
__ON_TILES(<) __ON_TILES(>) __ON_TILES(<=) __ON_TILES(>=) __ON_TILES(==) __ON_TILES(!=)
template <class T> LocalTensor<T> __tile(int position, uint bytes) { return LocalTensor<T>(position, 0, 0).template sized<T>(bytes); }
template <class T, int Position> bool PopStackBuffer(LocalTensor<T>& tile) { return tile.bytes = __uncomputed(0), true; }

// The part of the scratchpad that is taken. The cube unit's buffers are not counted.
struct __Arena {
  long used = 0;
  void take(int position, long count, long bytes) {
    if (!__in_cube(position)) used += count * AlignUp(bytes, 32);
    __warmline_ascend_reserve(used, 0);
  }
};

template <int Place = Hardware::UB> struct LocalMemAllocator : __Arena {
  template <class T> LocalTensor<T> Alloc(uint elements) { return take(Place, 1, __bytes<T>(elements)), LocalTensor<T>(Place, 0, elements); }
  template <class T, uint Elements> LocalTensor<T> Alloc() { return Alloc<T>(Elements); }
  template <int Position, class T> LocalTensor<T> Alloc(uint elements) { return Alloc<T>(elements); }
  template <int Position, class T, uint Elements> LocalTensor<T> Alloc() { return Alloc<T>(Elements); }
  uint GetCurAddr() { return used; }
};

// The pipe that fills a tile at a position, and the one that empties it.
constexpr int __filler(int position) {
  if (position <= TPosition::TSCM || position == TPosition::VECIN) return PIPE_MTE2;
  return position < TPosition::CO1 ? PIPE_MTE1 : position == TPosition::CO1 ? PIPE_M : PIPE_V;
}
constexpr int __emptier(int position) {
  if (position == TPosition::GM || position == TPosition::VECOUT || position == TPosition::CO2) return PIPE_MTE3;
  return position <= TPosition::TSCM ? PIPE_MTE1 : position < TPosition::CO1 ? PIPE_M : position == TPosition::CO1 ? PIPE_FIX : PIPE_V;
}
constexpr int __filler_between(int from, int to) { return __filler(from == TPosition::GM || __in_cube(to) ? to : from); }

// Two flags: one is set for each free tile, and the next for each full one.
template <int From, int To, int Depth, auto Mask = 0> struct TQueBind {
  static constexpr int position = To == TPosition::GM ? From : To;
  static constexpr int filler = __filler_between(From, To), emptier = __emptier(To);
  uint bytes;
  long flags;
  int queued = 0;
  // A handle tells the queues of one pool apart.
  void InitStartBufHandle(int handle, uint count, uint length) {
    bytes = AlignUp(length, 32), flags = __NEW_FLAGS + 2 * handle;
    __warmline_ascend_reserve(0, count);
    for (uint tile = 0; tile < min(count, 64u); tile++) __warmline_ascend_set(PIPE_S, flags);
  }
  template <class... Any> void InitBufHandle(Any... place) {}
  template <class T> LocalTensor<T> AllocTensor() { return __warmline_ascend_wait(filler, flags), __tile<T>(position, bytes); }
  template <class T> void AllocTensor(LocalTensor<T>& tile) { tile = AllocTensor<T>(); }
  template <class T> bool EnQue(LocalTensor<T> tile) { return __warmline_ascend_set(filler, flags + 1), ++queued; }
  template <class T> LocalTensor<T> DeQue() { return __warmline_ascend_wait(emptier, flags + 1), --queued, __tile<T>(position, bytes); }
  template <class T> void DeQue(LocalTensor<T>& tile) { tile = DeQue<T>(); }
  template <class T> void FreeTensor(LocalTensor<T> tile) { __warmline_ascend_set(emptier, flags); }
  template <int Source, int Target, class T> bool EnQue(LocalTensor<T> tile) {
    return __warmline_ascend_set(__filler_between(Source, Target), flags + 1), ++queued;
  }
  template <int Source, int Target, class T> LocalTensor<T> DeQue() {
    return __warmline_ascend_wait(__emptier(Target), flags + 1), --queued, __tile<T>(position, bytes);
  }
  int GetTensorCountInQue() { return queued; }
  bool HasTensorInQue() { return queued > 0; }
  bool VacantInQue() { return queued < Depth; }
  void FreeAllEvent() {}
};
template <int Position, int Depth, auto Mask = 0> using TQue = TQueBind<Position, Position, Depth, Mask>;
template <int Position, int Depth = 1, auto Mask = 0> using TSCM = TQueBind<TPosition::TSCM, TPosition::TSCM, Depth, Mask>;

template <int Position = TPosition::VECCALC> struct TBuf {
  static constexpr int position = Position;
  uint bytes;
  void InitStartBufHandle(int handle, uint count, uint length) { bytes = AlignUp(length, 32); }
  template <class... Any> void InitBufHandle(Any... place) {}
  template <class T> LocalTensor<T> Get() { return __tile<T>(Position, bytes); }
  template <class T> LocalTensor<T> Get(uint elements) { return LocalTensor<T>(Position, 0, elements); }
  template <class T> LocalTensor<T> GetWithOffset(uint elements, uint offset) { return Get<T>(elements); }
  template <class T> LocalTensor<T> AllocTensor() { return Get<T>(); }
  template <class T> void FreeTensor(LocalTensor<T> tile) {}
};

struct __Pool : __Arena {
  int queues = 0;
  template <class Queue> bool InitBuffer(Queue& queue, uint count, uint bytes) {
    return take(Queue::position, count, bytes), queue.InitStartBufHandle(queues++, count, bytes), true;
  }
  template <class Buffer> bool InitBuffer(Buffer& buffer, uint bytes) { return InitBuffer(buffer, 1, bytes); }
  template <class Pool> bool InitBufPool(Pool& pool, uint bytes) { return take(Pool::position, 1, bytes), true; }
  template <class Pool, class Other> bool InitBufPool(Pool& pool, uint bytes, Other& shared) { return true; }
  void Reset() { used = 0, pipe_barrier(PIPE_ALL); }
};
template <int Position, uint Buffers = 4> struct TBufPool : __Pool { static constexpr int position = Position; };
// The members of a pool whose `InitBuffer` is the kernel's own.
typedef int TBufHandle;
#define EXTERN_IMPL_BUFPOOL(Pool, Position, buffers)                 \
 public:                                                             \
  static constexpr int position = Position;                          \
  uint __address = 0, __handles = 0;                                 \
  void Init() { __address = __handles = 0; }                         \
  void Reset() { Init(), pipe_barrier(PIPE_ALL); }                   \
  TBufHandle GetBufHandle(uint index) { return index; }              \
  uint GetCurAddr() { return __address; }                            \
  void SetCurAddr(uint address) { __address = address; }             \
  uint GetCurBufSize() { return __handles; }                         \
  void SetCurBufSize(uint count) { __handles = count; }

// An event that is allocated differs from all others, and a fetched one is used at once.
struct __Events {
  template <int Event> TEventID AllocEventID() { return 8 + __warmline_ascend_unique() % 247; }
  template <int Event> void ReleaseEventID(TEventID id) {}
  template <int Event = 0> TEventID FetchEventID(int event = 0) { return 255; }
};
struct TPipe : __Pool, __Events {
  void Init() {}
  void Destroy() { Reset(); }
  void DestroyWithoutPipeAll() { used = 0; }
};
// The events need no state, so any pipe will do.
TPipe* GetTPipePtr() {
  TPipe pipe;
  return &pipe;
}

template <class T = float> struct MrgSortSrcList {
  LocalTensor<T> src1, src2, src3, src4;
  MrgSortSrcList(...) {}
};
