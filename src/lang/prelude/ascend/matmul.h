// Matmul, which is made of the cube unit's copies and multiplications.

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
// The order of a batch's axes: batch, sequence, heads, group and depth.
enum class LayoutMode { NONE, NORMAL, BSNGD, SBNGD, BNGS1S2 };
template <int Position, int Format, class Element, bool Transposed = false, int Axes = LayoutMode::NONE, auto... More> struct MatmulType {
  using T = Element;
  static constexpr int pos = Position, format = Format, layout = Axes;
  static constexpr bool isTrans = Transposed;
};

struct MatmulShapeParams { int singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK; };
struct MatmulBatchParams { bool isNBatch; int batchMode; bool isBiasBatch = true; int bmmOutMode = 0; };
// What is fixed when the kernel is compiled. It has any other field too.
struct MatmulConfig {
  int singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, basicM = 0, basicN = 0, basicK = 0, baseM = 0, baseN = 0, baseK = 0;
  int depthA1 = 8, depthB1 = 8, stepM = 1, stepN = 1, stepKa = 4, stepKb = 4, dbL0C = 1, iterateOrder = 0;
  bool isBiasBatch = true, __others = false;
  constexpr void set(MatmulShapeParams shape) { *(MatmulShapeParams*)this = shape; }
  constexpr void set(MatmulBatchParams batch) { isBiasBatch = batch.isBiasBatch; }
  constexpr void set(__Options other) {}
};
typedef MatmulConfig MatmulApiStaticTiling;
template <auto Mode, class... Parts> constexpr MatmulConfig GetMMConfig(Parts... parts) {
  MatmulConfig config;
  return (config.set(parts), ...), config;
}
template <class... Kinds> constexpr MatmulConfig GetMatmulApiTiling(MatmulConfig config, int l1_bytes = 0) {
  return config.baseM = config.basicM, config.baseN = config.basicN, config.baseK = config.basicK, config;
}
// The templates differ in when they copy a tile, which is not modelled.
const MatmulConfig CFG_NORM = {}, CFG_MDL = {}, CFG_IBSHARE_NORM = {};
#define __CONFIG(name) constexpr MatmulConfig name(...) { return {}; }
__CONFIG(GetNormalConfig) __CONFIG(GetMDLConfig) __CONFIG(GetSpecialMDLConfig) __CONFIG(GetIBShareNormConfig) __CONFIG(GetBasicConfig)

// One of Matmul's matrices. Unless it is in global memory, it makes no traffic.
template <class Kind> struct __Matrix {
  using T = typename Kind::T;
  GlobalTensor<T> tensor;
  bool is_global = false, transposed = false;
  // Of the whole matrix, as it is multiplied.
  long rows, columns;
  // How many matrices of a batch have their rows in turn.
  long interleaved = 1;
  void set_axes(long batch, long heads, long group) {
    if (Kind::layout == LayoutMode::BSNGD || Kind::layout == LayoutMode::SBNGD) interleaved = heads * group;
    if (Kind::layout == LayoutMode::SBNGD) interleaved *= batch;
  }
  // From one matrix of a batch to the next.
  long step(long given) { return given > 0 ? given : interleaved == 1 ? rows * columns : transposed ? rows : columns; }
  template <class U> void set(GlobalTensor<U> given, bool is_transposed) { tensor = given.template at<T>(0), is_global = true, transposed = is_transposed; }
  template <class U> void set(LocalTensor<U> given, bool is_transposed) { is_global = false; }
  void copy(int pipe, long row, long column, long height, long width) {
    long all_rows = rows, pitch = columns, strip = __elements<T>(32);
    if (transposed != (Kind::format == CubeFormat::COLUMN_MAJOR)) swap(row, column), swap(height, width), swap(all_rows, pitch);
    if (Kind::format == CubeFormat::NZ) {
      if (pipe == PIPE_FIX) strip = max(strip, 16l);
      pitch = AlignUp(all_rows, 16) * strip;
      if (is_global) __copy_rows(pipe, tensor[column / strip * pitch + row * strip], DivCeil(width, strip), height * strip, pitch);
    } else if (is_global) {
      __copy_rows(pipe, tensor[row * pitch * interleaved + column], height, width, pitch * interleaved);
    }
  }
};

// It goes through a core's part of the result, a base block at a time. For each step along K it copies a tile of A and one
// of B into the L1 buffer, unless they are still there: `depthA1` and `depthB1` say how many tiles that holds.
template <class A, class B, class C, class Bias = C, MatmulConfig Config = CFG_NORM> struct Matmul {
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
  // After one `Iterate<false>`, each `GetTensorC` takes the next base block.
  bool runs_ahead = false, is_taken = false;

  void Init(const TCubeTiling* given, TPipe* pipe = nullptr) {
    TCubeTiling tiling = {};
    if (given) tiling = *given;
#define __FIXED(field) tiling.field = or_else(Config.field, tiling.field)
    if constexpr (Config.baseM > 0) {
      __FIXED(singleCoreM), __FIXED(singleCoreN), __FIXED(singleCoreK), __FIXED(baseM), __FIXED(baseN), __FIXED(baseK);
      __FIXED(depthA1), __FIXED(depthB1), __FIXED(dbL0C), __FIXED(iterateOrder);
    }
    a.set_axes(tiling.ALayoutInfoB, tiling.ALayoutInfoN, tiling.ALayoutInfoG);
    b.set_axes(tiling.BLayoutInfoB, tiling.BLayoutInfoN, tiling.BLayoutInfoG);
    c.set_axes(tiling.CLayoutInfoB, tiling.CLayoutInfoN, tiling.CLayoutInfoG);
    m = or_else(tiling.singleCoreM, tiling.M), n = or_else(tiling.singleCoreN, tiling.N), k = or_else(tiling.singleCoreK, tiling.Ka);
    SetOrgShape(tiling.M, tiling.N, tiling.Ka, tiling.Kb > 0 ? tiling.Kb : tiling.Ka);
    base_m = or_else(tiling.baseM, 128), base_n = or_else(tiling.baseN, 256), base_k = or_else(tiling.baseK, 128 / sizeof(typename A::T));
    depth_a = tiling.depthA1, depth_b = tiling.depthB1, m_first = tiling.iterateOrder == 0, flags = __NEW_FLAGS;
    for (int tile = 0; tile < TILES_IN_FLIGHT; tile++) __warmline_ascend_set(PIPE_S, flags);
    for (int result = 0; result < (tiling.dbL0C == 2 ? 2 : 1); result++) __warmline_ascend_set(PIPE_S, flags + 1);
  }
  static long or_else(long given, long usual) { return given > 0 ? given : usual; }
  void SetOrgShape(long M, long N, long K) { SetOrgShape(M, N, K, K); }
  void SetOrgShape(long M, long N, long Ka, long Kb, long Kc = 0) {
    // A fixed part is the most that a core may get.
    if constexpr (Config.baseM > 0) m = M > 0 ? min(m, M) : m, n = N > 0 ? min(n, N) : n, k = Ka > 0 ? min(k, Ka) : k;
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
    runs_ahead = !Sync, is_taken = false;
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
  template <bool Sync = true, class T> bool Iterate(bool adds, LocalTensor<T> result) { return Iterate(adds) && (__warmline_ascend_set(PIPE_M, flags + 1), true); }
  long height() { return min(base_m, m - row); }
  long width() { return min(base_n, n - column); }
  void hand_over(int from, int to) { __warmline_ascend_set(from, flags + 2), __warmline_ascend_wait(to, flags + 2); }

  template <bool Sync = true, class Tensor> void GetTensorC(Tensor to, int atomic = 0, bool packed = false) {
    if (!Sync && runs_ahead && is_taken) Iterate<false>();
    is_taken = true, c.set(to, false), hand_over(PIPE_M, PIPE_FIX);
    if (packed && c.is_global) __copy_rows(PIPE_FIX, c.tensor, height(), width(), width());
    else c.copy(PIPE_FIX, row, column, height(), width());
    __warmline_ascend_set(PIPE_FIX, flags + 1);
    if (!c.is_global) hand_over(PIPE_FIX, PIPE_V);
  }
  template <bool Sync = true, class Tensor> void IterateAll(Tensor to, int atomic = 0, bool packed = false, bool waits = false, bool fake = false) {
    while (Iterate()) GetTensorC(to);
    if (Sync && !__is_cube()) WaitIterateAll();
  }
  // The side with fewer matrices uses each for several products.
  template <bool Sync = true, bool Waits = false, class T>
  void IterateBatch(GlobalTensor<T> to, long count_a, long count_b, bool packed, long step_a = 0, long step_b = 0, long step_c = 0) {
    long count = max(count_a, count_b);
    auto first_a = a.tensor;
    auto first_b = b.tensor;
    auto first_bias = bias.tensor;
    for (long product = 0; product < count; product++) {
      a.tensor = first_a[product * count_a / count * a.step(step_a)], b.tensor = first_b[product * count_b / count * b.step(step_b)];
      bias.tensor = first_bias[Config.isBiasBatch * product * bias.columns];
      IterateAll<false>(to[product * c.step(step_c)]);
    }
    a.tensor = first_a, b.tensor = first_b, bias.tensor = first_bias;
    if (Sync && !__is_cube()) WaitIterateAll();
  }
  void WaitIterateBatch() { WaitIterateAll(); }
  void WaitIterateAll() { hand_over(PIPE_FIX, PIPE_S); }
  void End() { done = 0; }
#define __SETTING(name) template <class... Any> void name(Any... arguments) {}
  __SETTING(SetWorkspace) __SETTING(SetLocalWorkspace) __SETTING(SetHF32)
  __SETTING(SetSubBlockIdx) __SETTING(SetSelfDefineData) __SETTING(SetUserDefInfo) __SETTING(WaitGetTensorC)
};
template <class A, class B, class C, class Bias = C, MatmulConfig Config = CFG_NORM> using MatmulImpl = Matmul<A, B, C, Bias, Config>;

namespace Impl { const int QUEUE_DEPTH = 1; }

void __register_matmuls() {}
template <class Object, class... Rest> void __register_matmuls(Object& object, const TCubeTiling* tiling, Rest&... rest) {
  object.Init(tiling), __register_matmuls(rest...);
}
// In a mixed kernel the cube core only serves the vector cores, which here make its copies themselves.
// Unless a pattern defines this name as a macro, which makes the cube core run it all.
const int ASCENDC_CUBE_ONLY = -1;
template <int Arch> bool __only_serves() { return __is_cube() && __VECTOR_CORES > 0; }
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) if (ASCENDC_CUBE_ONLY + 0 < 0 && __only_serves<__NPU_ARCH__>()) return; __register_matmuls(__VA_ARGS__)
