// Copies between global memory and a core's buffers. A copy within the core is arithmetic on tiles.

// A gap between bursts is also called a stride.
#define __GAP(shape, side) (shape.side##Stride | shape.side##Gap)
struct DataCopyParams { ushort blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0, srcGap = 0, dstGap = 0; };
struct DataCopyExtParams { ushort blockCount = 1; uint blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0, srcGap = 0, dstGap = 0; };
struct DataCopyPadParams { bool isPad = false; uint8_t leftPadding = 0, rightPadding = 0; ulong paddingValue = 0; };
template <class T = int> struct DataCopyPadExtParams { bool isPad = false; uint8_t leftPadding = 0, rightPadding = 0; T paddingValue = 0; };

#define __COPY(pipe, tensor, tile, bursts, bytes, gap) __warmline_ascend_copy(pipe, tensor.address, tensor.cache_mode, bursts, bytes, gap, tile.in_cube)
#define __COPY_IN(Shape) template <class T, class U> void DataCopy(LocalTensor<U> to, GlobalTensor<T> from, Shape shape, __Options more = {})
#define __COPY_OUT(Shape) template <class T, class U> void DataCopy(GlobalTensor<T> to, LocalTensor<U> from, Shape shape, __Options more = {})

// On the side of global memory, DataCopyPad counts in bytes.
#define __PADDED(Shape, Padding)                                                                                       \
  template <class T, auto Mode = 0, class U = T> void DataCopyPad(LocalTensor<T> to, GlobalTensor<T> from, Shape shape, Padding padding) { \
    __warmline_ascend_padded_copy(PIPE_MTE2, from.address, from.cache_mode, shape.blockCount, shape.blockLen, __GAP(shape, src), to.in_cube); \
  }                                                                                                                    \
  template <class T, auto Mode = 0> void DataCopyPad(GlobalTensor<T> to, LocalTensor<T> from, Shape shape) {           \
    __warmline_ascend_padded_copy(PIPE_MTE3, to.address, to.cache_mode, shape.blockCount, shape.blockLen, __GAP(shape, dst), from.in_cube); \
  }
__PADDED(DataCopyParams, DataCopyPadParams)
__PADDED(DataCopyExtParams, DataCopyPadExtParams<U>)

// Rows of elements, `pitch` apart, in matrices that lie `stride` apart. They pass through the cube unit's buffers.
template <class T> void __copy_rows(int pipe, GlobalTensor<T> tensor, long rows, long columns, long pitch, long matrices = 1, long stride = 0) {
  for (long matrix = 0; matrix < matrices; matrix++) {
    __warmline_ascend_copy(pipe, tensor.GetPhyAddr(matrix * stride), tensor.cache_mode, rows, __bytes<T>(columns), __bytes<T>(pitch - columns), true);
  }
}

struct Nd2NzParams { ushort ndNum = 0, nValue = 0; uint dValue = 0; ulong srcNdMatrixStride = 0, srcDValue = 0; uint dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0; };
struct Dn2NzParams { ushort dnNum = 0, nValue = 0; uint dValue = 0; ulong srcDnMatrixStride = 0, srcDValue = 0; uint dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0; };
struct Nz2NdParamsFull { ushort ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0, dstDStride = 0, dstNdMatrixStride = 1; };
__COPY_IN(Dn2NzParams) { __copy_rows(PIPE_MTE2, from, shape.dValue, shape.nValue, shape.srcDValue, shape.dnNum, shape.srcDnMatrixStride); }
__COPY_IN(Nd2NzParams) { __copy_rows(PIPE_MTE2, from, shape.nValue, shape.dValue, shape.srcDValue, shape.ndNum, shape.srcNdMatrixStride); }
__COPY_OUT(Nz2NdParamsFull) { __copy_rows(PIPE_MTE3, to, shape.nValue, shape.dValue, shape.dstDStride, shape.ndNum, shape.dstNdMatrixStride); }

// In the NZ layout, a result is strips of 16 columns, and its stride counts in 32 bytes.
template <class T> void __copy_result(GlobalTensor<T> to, bool by_rows, long m, long n, long stride, long matrices = 1, long apart = 0) {
  if (by_rows) __copy_rows(PIPE_FIX, to, m, n, stride, matrices, apart);
  else __copy_rows(PIPE_FIX, to, DivCeil(n, sizeof(T) == 1 ? 32 : 16), m * (sizeof(T) == 1 ? 32 : 16), stride * 32 / sizeof(T));
}
struct DataCopyCO12DstParams {
  ushort nSize = 0, mSize = 0;
  uint dstStride = 0;
  ushort srcStride = 0;
  int quantPre = 0, reluPre = 0;
  bool channelSplit = false, nz2ndEn = false;
  uint8_t sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
};
__COPY_OUT(DataCopyCO12DstParams) { __copy_result(to, shape.nz2ndEn, shape.mSize, shape.nSize, shape.dstStride); }

// On each axis, runs of `burstLen` with gaps of `stride` between them. The first axis counts its runs in 32 bytes.
struct SliceInfo { uint startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0; };
template <class T> void __copy_slice(int pipe, GlobalTensor<T> tensor, const SliceInfo* axes, uint rank) {
  long run = axes[0].burstLen * 32 / sizeof(T), pitch = run + axes[0].stride;
  for (long row = 0;; row++) {
    long first = axes[0].startIndex, rest = row, step = axes[0].shapeValue;
    for (uint axis = 1; axis < rank; axis++) {
      SliceInfo slice = axes[axis];
      long taken = (slice.endIndex - slice.startIndex) / (slice.stride + 1) + 1;
      first += (slice.startIndex + rest % taken * (slice.stride + 1)) * step, rest /= taken, step *= slice.shapeValue;
    }
    if (rest > 0) return;
    __copy_rows(pipe, tensor[first], (axes[0].endIndex - axes[0].startIndex) / pitch + 1, run, pitch);
  }
}
template <class T> void DataCopy(LocalTensor<T> to, GlobalTensor<T> from, const SliceInfo* target, const SliceInfo* source, uint rank) {
  __copy_slice(PIPE_MTE2, from, source, rank);
}
template <class T> void DataCopy(GlobalTensor<T> to, LocalTensor<T> from, const SliceInfo* target, const SliceInfo* source, uint rank) {
  __copy_slice(PIPE_MTE3, to, target, rank);
}

// Nested loops, the innermost first, which count in elements. The padding is not read from anywhere.
template <int Rank> struct NdDmaLoopInfo {
  ulong loopSrcStride[Rank] = {};
  uint loopDstStride[Rank] = {}, loopSize[Rank] = {};
  uint8_t loopLpSize[Rank] = {}, loopRpSize[Rank] = {};
};
template <class T, int Rank> struct NdDmaParams { NdDmaLoopInfo<Rank> loopInfo; T constantValue; };
#define MultiCopyLoopInfo NdDmaLoopInfo
#define MultiCopyParams NdDmaParams
template <class T, int Rank, auto Config = 0> void DataCopy(LocalTensor<T> to, GlobalTensor<T> from, NdDmaParams<T, Rank> shape) {
  NdDmaLoopInfo<Rank> loops = shape.loopInfo;
  // One copy covers the innermost loop, and the next too if that makes whole rows.
  int row_axis = Rank > 1 && loops.loopSrcStride[0] == 1;
  long copies = 1, columns = row_axis ? loops.loopSize[0] : 1;
  for (int axis = row_axis + 1; axis < Rank; axis++) copies *= loops.loopSize[axis];
  for (long copy = 0; copy < copies; copy++) {
    long first = 0, rest = copy;
    for (int axis = row_axis + 1; axis < Rank; axis++) first += rest % loops.loopSize[axis] * loops.loopSrcStride[axis], rest /= loops.loopSize[axis];
    __copy_rows(PIPE_MTE2, from[first], loops.loopSize[row_axis], columns, loops.loopSrcStride[row_axis]);
  }
}

// A braced list goes to the last overload that has room for it, so these come last.
// A count is rounded down to whole blocks of 32 bytes, and the strided form counts in such blocks.
__COPY_IN(uint) { __COPY(PIPE_MTE2, from, to, 1, __bytes<T>(shape) / 32 * 32, 0); }
__COPY_OUT(uint) { __COPY(PIPE_MTE3, to, from, 1, __bytes<T>(shape) / 32 * 32, 0); }
__COPY_IN(DataCopyParams) { __COPY(PIPE_MTE2, from, to, shape.blockCount, shape.blockLen * 32, __GAP(shape, src) * 32); }
__COPY_OUT(DataCopyParams) { __COPY(PIPE_MTE3, to, from, shape.blockCount, shape.blockLen * 32, __GAP(shape, dst) * 32); }

template <class T> void __pass_cache(int pipe, T* address) { __copy_rows(pipe, GlobalTensor<T>(address), 1, 1, 1), pipe_barrier(PIPE_ALL); }
template <class T> T ReadGmByPassDCache(T* address) {
  T value = *(volatile T*)address;
  return __warmline_ascend_unseen(), __pass_cache(PIPE_MTE2, address), value;
}
template <class T, class U> void WriteGmByPassDCache(T* address, U value) {
  __pass_cache(PIPE_MTE3, address), *(volatile T*)address = value, __warmline_ascend_unseen();
}
template <class T, class U> T AtomicAdd(T* address, U value) { return atomicAdd(address, (T)value); }
template <class T, class U> T AtomicMax(T* address, U value) { return atomicMax(address, (T)value); }
template <class T, class U> T AtomicMin(T* address, U value) { return atomicMin(address, (T)value); }
template <class T, class U> T AtomicExch(T* address, U value) { return atomicExch(address, (T)value); }
template <class T, class U, class V> T AtomicCas(T* address, U expected, V value) { return atomicCAS(address, (T)expected, (T)value); }

template <class T, class U> void InitOutput(GlobalTensor<T> to, uint count, U value) {
  for (long done = 0; done < count; done += 8192) __copy_rows(PIPE_MTE3, to[done], 1, min(count - done, 8192l), 0);
}
template <class T, class U> void InitGlobalMemory(GlobalTensor<T> to, ulong count, U value) { InitOutput(to, count, value); }
template <class T, class U> void Fill(GlobalTensor<T> to, ulong count, U value) { InitOutput(to, count, value); }
