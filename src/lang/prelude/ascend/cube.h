// The cube unit: its copies from and to global memory, and its multiplications.

// A fractal is 16 rows of 32 bytes.
const int __FRACTAL = 512;

struct LoadData2DParams { ushort startIndex = 0; uint8_t repeatTimes = 0; ushort srcStride = 0; uint8_t sid = 0; ushort dstGap = 0; bool ifTranspose = false; uint8_t addrMode = 0; };
struct LoadData2DParamsV2 { uint mStartPosition = 0, kStartPosition = 0; ushort mStep = 0, kStep = 0; int srcStride = 0; ushort dstStride = 0; bool ifTranspose = false; uint8_t sid = 0; };
typedef LoadData2DParams LoadData2dParams;
template <class T> void LoadData(LocalTensor<T> to, GlobalTensor<T> from, LoadData2DParamsV2 shape) {
  long first = (long)shape.kStartPosition * shape.srcStride + shape.mStartPosition;
  __copy_rows(PIPE_MTE2, from.template at<char>(0)[first * __FRACTAL], shape.kStep, shape.mStep * __FRACTAL, shape.srcStride * __FRACTAL);
}
template <class T> void LoadData(LocalTensor<T> to, GlobalTensor<T> from, LoadData2DParams shape) {
  __copy_rows(PIPE_MTE2, from.template at<char>(0)[shape.startIndex * __FRACTAL], shape.repeatTimes, __FRACTAL, (shape.addrMode ? -__FRACTAL : __FRACTAL) * shape.srcStride);
}

// In multiply-adds of halves: bytes take half as long, and floats four times.
template <class T> void __multiply(long m, long n, long k) {
  __warmline_ascend_work(PIPE_M, AlignUp(m, 16) * AlignUp(n, 16) * AlignUp(__bytes<T>(k), 32) / (sizeof(T) == 4 ? 1 : 2));
}
struct MmadParams {
  ushort m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool cmatrixSource = false, cmatrixInitVal = true, isBias = false, kDirectionAlign = false, disableGemv = false;
  int fmOffset = 0;
};
template <class C, class A, class B> void Mmad(LocalTensor<C> c, LocalTensor<A> a, LocalTensor<B> b, MmadParams shape) { __multiply<A>(shape.m, shape.n, shape.k); }
template <class C, class A, class B, class D> void Mmad(LocalTensor<C> c, LocalTensor<A> a, LocalTensor<B> b, LocalTensor<D> bias, MmadParams shape) { Mmad(c, a, b, shape); }

enum class CO2Layout { NZ, ROW_MAJOR, COLUMN_MAJOR };
const int CFG_NZ = CO2Layout::NZ, CFG_ROW_MAJOR = CO2Layout::ROW_MAJOR, CFG_COLUMN_MAJOR = CO2Layout::COLUMN_MAJOR;
struct FixpipeParamsV220 {
  ushort nSize = 0, mSize = 0, srcStride = 0;
  uint dstStride = 0;
  bool reluEn = false;
  int quantPre = 0;
  ulong deqScalar = 0;
  ushort ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;
};
template <class T, class U, int Layout = CFG_ROW_MAJOR> void Fixpipe(GlobalTensor<T> to, LocalTensor<U> from, FixpipeParamsV220 shape) {
  __copy_result(to, Layout != CFG_NZ, shape.mSize, shape.nSize, shape.dstStride, shape.ndNum, shape.dstNdStride);
}
template <class T, class U, int Layout = CFG_ROW_MAJOR> void Fixpipe(GlobalTensor<T> to, LocalTensor<U> from, LocalTensor<ulong> scales, FixpipeParamsV220 shape) {
  Fixpipe<T, U, Layout>(to, from, shape);
}

// The Ascend 950 counts every stride in elements, and can write a result by columns.
struct Nz2NdParams { ushort ndNum = 1, srcNdStride = 0; uint dstNdStride = 0; };
struct Nz2DnParams { ushort dnNum = 1, srcNzMatrixStride = 0; uint dstDnMatrixStride = 0; ushort srcNzC0Stride = 0; };
template <int Layout = CFG_ROW_MAJOR> struct FixpipeParamsArch3510 : FixpipeParamsV220 {
  conditional_t<Layout == CFG_COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;
  uint8_t dualDstCtl = 0, subBlockId = 0;
  FixpipeParamsArch3510(ushort n = 0, ushort m = 0, ushort source_stride = 0, uint stride = 0) { nSize = n, mSize = m, dstStride = stride; }
};
#define FixpipeParamsC310 FixpipeParamsArch3510
template <class T, class U, int Config = 0, int Layout> void Fixpipe(GlobalTensor<T> to, LocalTensor<U> from, FixpipeParamsArch3510<Layout> shape) {
  long m = shape.mSize, n = shape.nSize, strip = sizeof(T) == 1 ? 32 : shape.isChannelSplit ? 8 : 16;
  if constexpr (Layout == CFG_COLUMN_MAJOR) __copy_rows(PIPE_FIX, to, n, m, shape.dstStride, shape.params.dnNum, shape.params.dstDnMatrixStride);
  else if (Layout == CFG_NZ) __copy_rows(PIPE_FIX, to, DivCeil(n, strip), m * strip, shape.dstStride);
  else __copy_rows(PIPE_FIX, to, m, n, shape.dstStride, shape.params.ndNum, shape.params.dstNdStride);
}
template <class T, class U, int Config = 0, int Layout>
void Fixpipe(GlobalTensor<T> to, LocalTensor<U> from, LocalTensor<ulong> scales, FixpipeParamsArch3510<Layout> shape) {
  Fixpipe(to, from, shape);
}
#define MmadMx Mmad
