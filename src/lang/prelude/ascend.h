// What kernel_operator.h would declare. Arithmetic on local tensors needs no declaration: see lower/builtin.rs.

#define __gm__
#define __ubuf__
#define GM_ADDR uint8_t*

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC };
enum class QuePosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC };
const int ONE_BLK_SIZE = 32;

long GetBlockIdx() { __warmline_ascend(); return blockIdx.x; }
long GetBlockNum() { __warmline_ascend(); return gridDim.x; }

template <class T> struct GlobalTensor {
  T* address;
  // -1 follows the buffer's hints.
  int cache_mode = -1;
  ulong length = 0;
  GlobalTensor() {}
  GlobalTensor(T* address) : address(address) {}
  void SetGlobalBuffer(T* start, ulong elements = 0) { address = start, length = elements; }
  template <int ReadWrite = 3> void SetL2CacheHint(CacheMode mode, CacheRwMode reserved = 3) { cache_mode = mode; }
  GlobalTensor operator[](long offset) {
    GlobalTensor rest;
    rest.address = address + offset, rest.cache_mode = cache_mode, rest.length = length - offset;
    return rest;
  }
  T& operator()(long offset) { return address[offset]; }
  T GetValue(long offset) { return address[offset]; }
  void SetValue(long offset, T value) { address[offset] = value; }
  T* GetPhyAddr(long offset = 0) { return address + offset; }
  ulong GetSize() { return length; }
};

template <class T> struct LocalTensor {
  uint bytes;
  LocalTensor operator[](long offset) { return {bytes - offset * sizeof(T)}; }
  T GetValue(long offset) { return __uncomputed(offset); }
  T operator()(long offset) { return GetValue(offset); }
  template <class U> void SetValue(long offset, U value) {}
  template <class U> LocalTensor<U> ReinterpretCast() { return {bytes}; }
  uint GetSize() { return bytes / sizeof(T); }
  void SetSize(uint elements) { bytes = elements * sizeof(T); }
};

template <int From, int To, int Depth, int Mask = 0> struct TQueBind {
  uint bytes;
  template <class T> LocalTensor<T> AllocTensor() { return {bytes}; }
  template <class T> LocalTensor<T> DeQue() { return {bytes}; }
  template <class T> void EnQue(LocalTensor<T> tile) {}
  template <class T> void FreeTensor(LocalTensor<T> tile) {}
};
template <int Position, int Depth, int Mask = 0> using TQue = TQueBind<Position, Position, Depth, Mask>;

template <int Position = 0> struct TBuf {
  uint bytes;
  template <class T> LocalTensor<T> Get() { return {bytes}; }
  template <class T> LocalTensor<T> Get(uint elements) { return {elements * sizeof(T)}; }
  template <class T> LocalTensor<T> GetWithOffset(uint elements, uint offset) { return Get<T>(elements); }
};

struct TPipe {
  template <class Queue> void InitBuffer(Queue& queue, uint count, uint bytes) {
    queue.bytes = bytes;
    __warmline_reserve(count, (bytes + 31l) / 32 * 32, true);
  }
  template <class Buffer> void InitBuffer(Buffer& buffer, uint bytes) {
    buffer.bytes = bytes;
    __warmline_reserve(1, (bytes + 31l) / 32 * 32, false);
  }
};

struct DataCopyParams { ushort blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0; };
struct DataCopyExtParams { ushort blockCount = 1; uint blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0; };
struct DataCopyPadParams { bool isPad = false; uint8_t leftPadding = 0, rightPadding = 0; ulong paddingValue = 0; };
template <class T> struct DataCopyPadExtParams { bool isPad = false; uint8_t leftPadding = 0, rightPadding = 0; T paddingValue = 0; };

#define __COPY(out, tensor, bursts, bytes, gap) __warmline_copy(out, tensor.address, tensor.cache_mode, bursts, bytes, gap)

// A count is rounded down to whole blocks of 32 bytes, and the strided form counts in such blocks.
template <class T, class U> void DataCopy(LocalTensor<U> to, GlobalTensor<T> from, uint count) {
  __COPY(false, from, 1, count * sizeof(T) / 32 * 32, 0);
}
template <class T, class U> void DataCopy(GlobalTensor<T> to, LocalTensor<U> from, uint count) {
  __COPY(true, to, 1, count * sizeof(T) / 32 * 32, 0);
}
template <class T, class U> void DataCopy(LocalTensor<U> to, GlobalTensor<T> from, DataCopyParams shape) {
  __COPY(false, from, shape.blockCount, shape.blockLen * 32, shape.srcStride * 32);
}
template <class T, class U> void DataCopy(GlobalTensor<T> to, LocalTensor<U> from, DataCopyParams shape) {
  __COPY(true, to, shape.blockCount, shape.blockLen * 32, shape.dstStride * 32);
}
template <class T, class U> void DataCopy(LocalTensor<T> to, LocalTensor<U> from, uint count) {}
template <class T, class U> void DataCopy(LocalTensor<T> to, LocalTensor<U> from, DataCopyParams shape) {}

// On the side of global memory, DataCopyPad counts in bytes.
#define __PADDED(Shape, Padding)                                                                                       \
  template <class T> void DataCopyPad(LocalTensor<T> to, GlobalTensor<T> from, Shape shape, Padding padding) {         \
    __warmline_padded_copy(false, from.address, from.cache_mode, shape.blockCount, shape.blockLen, shape.srcStride);   \
  }                                                                                                                    \
  template <class T> void DataCopyPad(GlobalTensor<T> to, LocalTensor<T> from, Shape shape) {                          \
    __warmline_padded_copy(true, to.address, to.cache_mode, shape.blockCount, shape.blockLen, shape.dstStride);        \
  }
__PADDED(DataCopyParams, DataCopyPadParams)
__PADDED(DataCopyExtParams, DataCopyPadExtParams<T>)
