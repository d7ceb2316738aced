// The cube unit: its copies from and to global memory, its multiplications, and Matmul, which is made of those.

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

struct TCubeTiling {
  int usedCoreNum, M, N, Ka, Kb, singleCoreM, singleCoreN, singleCoreK, baseM, baseN, baseK, depthA1, depthB1, stepM, stepN, isBias,
    transLength, iterateOrder, shareMode, shareL1Size, shareL0CSize, shareUbSize, batchM, batchN, singleBatchM, singleBatchN, stepKa,
    stepKb, depthAL1CacheUB, depthBL1CacheUB, dbL0A, dbL0B, dbL0C, ALayoutInfoB, ALayoutInfoS, ALayoutInfoN, ALayoutInfoG, ALayoutInfoD,
    BLayoutInfoB, BLayoutInfoS, BLayoutInfoN, BLayoutInfoG, BLayoutInfoD, CLayoutInfoB, CLayoutInfoS1, CLayoutInfoN, CLayoutInfoG,
    CLayoutInfoS2, BatchNum, mxTypePara;
  size_t GetDataSize() { return sizeof(*this); }
  void SaveToBuffer(void* to, size_t room) { *(TCubeTiling*)to = *this; }
  __ACCESSORS(usedCoreNum) __ACCESSORS(baseM) __ACCESSORS(baseN) __ACCESSORS(baseK) __ACCESSORS(depthA1) __ACCESSORS(depthB1)
  __ACCESSORS(stepM) __ACCESSORS(stepN) __ACCESSORS(stepKa) __ACCESSORS(stepKb) __ACCESSORS(dbL0C) __ACCESSORS(iterateOrder)
};

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = 0 };
template <int Position, int Format, class Element, bool Transposed = false, auto... More> struct MatmulType {
  using T = Element;
  static constexpr int pos = Position, format = Format;
  static constexpr bool isTrans = Transposed;
};
// The templates differ in when they copy a tile, which is not modelled.
const MatmulConfig CFG_NORM = {}, CFG_MDL = {}, CFG_IBSHARE_NORM = {};
#define __CONFIG(name) template <auto... Mode> constexpr MatmulConfig name(...) { return {}; }
__CONFIG(GetNormalConfig) __CONFIG(GetMDLConfig) __CONFIG(GetSpecialMDLConfig) __CONFIG(GetIBShareNormConfig) __CONFIG(GetBasicConfig) __CONFIG(GetMMConfig)

// One of Matmul's matrices. Unless it is in global memory, it makes no traffic.
template <class Kind> struct __Matrix {
  using T = typename Kind::T;
  GlobalTensor<T> tensor;
  bool is_global = false, transposed = false;
  // Of the whole matrix, as it is multiplied.
  long rows, columns;
  template <class U> void set(GlobalTensor<U> given, bool is_transposed) { tensor = given.template at<T>(0), is_global = true, transposed = is_transposed; }
  template <class U> void set(LocalTensor<U> given, bool is_transposed) { is_global = false; }
  void copy(int pipe, long row, long column, long height, long width) {
    long all_rows = rows, pitch = columns, strip = 32 / sizeof(T);
    if (transposed != (Kind::format == CubeFormat::COLUMN_MAJOR)) swap(row, column), swap(height, width), swap(all_rows, pitch);
    if (Kind::format == CubeFormat::NZ) {
      if (pipe == PIPE_FIX) strip = max(strip, 16l);
      pitch = AlignUp(all_rows, 16) * strip;
      if (is_global) __copy_rows(pipe, tensor[column / strip * pitch + row * strip], DivCeil(width, strip), height * strip, pitch);
    } else if (is_global) {
      __copy_rows(pipe, tensor[row * pitch + column], height, width, pitch);
    }
  }
};

// It goes through a core's part of the result, a base block at a time. For each step along K it copies a tile of A and one
// of B into the L1 buffer, unless they are still there: `depthA1` and `depthB1` say how many tiles that holds.
template <class A, class B, class C, class Bias = C, auto Config = 0> struct Matmul {
  static constexpr int TILES_IN_FLIGHT = 4;
  __Matrix<A> a;
  __Matrix<B> b;
  __Matrix<C> c;
  __Matrix<Bias> bias;
  __Matrix<MatmulType<TPosition::GM, CubeFormat::ND, ulong>> scales;
  long m, n, k, base_m, base_n, base_k, depth_a, depth_b, flags;
  bool m_first;
  // How many base blocks are done, and where the last one lies.
  long done = 0, row = 0, column = 0;

  void Init(const TCubeTiling* given, TPipe* pipe = nullptr) {
    TCubeTiling tiling = *given;
    SetOrgShape(tiling.M, tiling.N, tiling.Ka, tiling.Kb > 0 ? tiling.Kb : tiling.Ka);
    m = or_else(tiling.singleCoreM, tiling.M), n = or_else(tiling.singleCoreN, tiling.N), k = or_else(tiling.singleCoreK, tiling.Ka);
    base_m = or_else(tiling.baseM, 128), base_n = or_else(tiling.baseN, 256), base_k = or_else(tiling.baseK, 128 / sizeof(typename A::T));
    depth_a = tiling.depthA1, depth_b = tiling.depthB1, m_first = tiling.iterateOrder == 0, flags = __NEW_FLAGS;
    for (int tile = 0; tile < TILES_IN_FLIGHT; tile++) __warmline_ascend_set(PIPE_S, flags);
    for (int result = 0; result < (tiling.dbL0C == 2 ? 2 : 1); result++) __warmline_ascend_set(PIPE_S, flags + 1);
  }
  static long or_else(long given, long usual) { return given > 0 ? given : usual; }
  void SetOrgShape(long M, long N, long K) { SetOrgShape(M, N, K, K); }
  void SetOrgShape(long M, long N, long Ka, long Kb, long Kc = 0) {
    a.rows = c.rows = M, a.columns = Ka, b.rows = Kb, b.columns = N, c.columns = or_else(Kc, N);
    bias.rows = scales.rows = 1, bias.columns = scales.columns = N;
  }
  void SetSingleShape(long M, long N, long K) { SetTail(M, N, K); }
  void SetTail(long M = -1, long N = -1, long K = -1) { m = or_else(M, m), n = or_else(N, n), k = or_else(K, k), done = 0; }
  template <class Tensor> void SetTensorA(Tensor tensor, bool transposed = false) { a.set(tensor, transposed), done = 0; }
  template <class Tensor> void SetTensorB(Tensor tensor, bool transposed = false) { b.set(tensor, transposed), done = 0; }
  template <class Tensor> void SetBias(Tensor tensor) { bias.set(tensor, false); }
  template <class Tensor> void SetQuantVector(Tensor tensor) { scales.set(tensor, false); }
  void SetQuantScalar(ulong scale) { scales.is_global = false; }
  void DisableBias() { bias.is_global = false; }
  void ClearBias() { DisableBias(); }

  template <bool Sync = true> bool Iterate(bool adds = false) {
    long across_m = DivCeil(m, base_m), across_n = DivCeil(n, base_n), steps = DivCeil(k, base_k);
    if (done >= across_m * across_n) return done = 0, false;
    long i = m_first ? done % across_m : done / across_n, j = m_first ? done / across_m : done % across_n;
    bool has_a = j > 0 && depth_a >= steps * (m_first ? across_m : 1), has_b = i > 0 && depth_b >= steps * (m_first ? 1 : across_n);
    row = i * base_m, column = j * base_n, done++;
    __warmline_ascend_wait(PIPE_M, flags + 1);
    bias.copy(PIPE_MTE2, 0, column, 1, width()), scales.copy(PIPE_MTE2, 0, column, 1, width());
    for (long inner = 0; inner < k; inner += base_k) {
      long depth = min(base_k, k - inner);
      __warmline_ascend_wait(PIPE_MTE2, flags);
      if (!has_a) a.copy(PIPE_MTE2, row, inner, height(), depth);
      if (!has_b) b.copy(PIPE_MTE2, inner, column, depth, width());
      hand_over(PIPE_MTE2, PIPE_M);
      // The vector cores of a block share its cube unit.
      __multiply<typename A::T>(height() * GetTaskRatio(), width(), depth);
      __warmline_ascend_set(PIPE_M, flags);
    }
    return true;
  }
  long height() { return min(base_m, m - row); }
  long width() { return min(base_n, n - column); }
  void hand_over(int from, int to) { __warmline_ascend_set(from, flags + 2), __warmline_ascend_wait(to, flags + 2); }

  template <bool Sync = true, class Tensor> void GetTensorC(Tensor to, int atomic = 0, bool packed = false) {
    c.set(to, false), hand_over(PIPE_M, PIPE_FIX);
    if (packed && c.is_global) __copy_rows(PIPE_FIX, c.tensor, height(), width(), width());
    else c.copy(PIPE_FIX, row, column, height(), width());
    __warmline_ascend_set(PIPE_FIX, flags + 1);
    if (!c.is_global) hand_over(PIPE_FIX, PIPE_V);
  }
  template <bool Sync = true, class Tensor> void IterateAll(Tensor to, int atomic = 0, bool packed = false, bool waits = false, bool fake = false) {
    while (Iterate()) GetTensorC(to);
    if (Sync && !__is_cube()) WaitIterateAll();
  }
  void WaitIterateAll() { hand_over(PIPE_FIX, PIPE_S); }
  void End() { done = 0; }
#define __SETTING(name) template <class... Any> void name(Any... arguments) {}
  __SETTING(SetWorkspace) __SETTING(SetLocalWorkspace) __SETTING(SetHF32)
  __SETTING(SetSubBlockIdx) __SETTING(SetSelfDefineData) __SETTING(SetUserDefInfo) __SETTING(WaitGetTensorC)
};
template <class A, class B, class C, class Bias = C, auto Config = 0> using MatmulImpl = Matmul<A, B, C, Bias, Config>;

void __register_matmuls() {}
template <class Object, class... Rest> void __register_matmuls(Object& object, const TCubeTiling* tiling, Rest&... rest) {
  object.Init(tiling), __register_matmuls(rest...);
}
// In a mixed kernel the cube core only serves the vector cores, which here make its copies themselves.
bool __only_serves() { return __is_cube() && __VECTOR_CORES > 0; }
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) if (__only_serves()) return; __register_matmuls(__VA_ARGS__)
