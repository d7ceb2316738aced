// The runtime's calls that tell the one-click fix what `main` sets up. See lower/rehearsal.

typedef int aclError;
typedef void *aclrtStream, *aclrtContext, *aclrtEvent;
typedef half aclFloat16;
enum { ACL_SUCCESS, ACL_ERROR_NONE = 0, ACL_MEM_MALLOC_HUGE_FIRST = 0, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
// Copies go by whole blocks, for which an allocation has room.
#define aclrtMalloc(pointer, bytes, ...) cudaMalloc(pointer, __with_room(bytes))
size_t __with_room(size_t bytes) {
  if (bytes % 32 == 0) return bytes;
  return AlignUp(bytes, 32);
}
#define __SUCCEEDS(name) aclError name(...) { return ACL_SUCCESS; }
__SUCCEEDS(aclInit) __SUCCEEDS(aclrtSetDevice) __SUCCEEDS(aclrtCreateStream) __SUCCEEDS(aclrtCreateContext) __SUCCEEDS(aclrtSynchronizeStream)
enum aclrtDevAttr { ACL_DEV_ATTR_VECTOR_CORE_NUM = 1, ACL_DEV_ATTR_CUBE_CORE_NUM, ACL_DEV_ATTR_AICORE_CORE_NUM = 2 };
aclError aclrtGetDeviceInfo(int device, aclrtDevAttr which, long* cores) { return *cores = __FIGURE(0) / which, 0; }
aclError aclrtMemset(void* pointer, size_t room, int byte, size_t bytes) { return cudaMemset(pointer, byte); }

// Tiling data goes through host memory.
enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE };
void* malloc(size_t bytes) { return __warmline_host_memory(bytes); }
template <class T> aclError aclrtMallocHost(T** pointer, size_t bytes) { return *pointer = (T*)malloc(bytes), 0; }
template <class T> aclError memcpy_s(void* to, size_t room, const T* from, size_t bytes, ...) {
  if constexpr (is_same_v<T, void> || is_same_v<T, uint8_t>) {
    __warmline_host_copy(to, from);
  } else {
    T* staged = (T*)malloc(bytes);
    for (size_t index = 0; index < bytes / sizeof(T) && bytes <= 1024; index++) staged[index] = from[index];
    __warmline_host_copy(to, staged);
  }
  return 0;
}
#define aclrtMemcpy memcpy_s
#define aclrtMemcpyAsync memcpy_s

// What the SDK's `Get...TmpSize` functions give. The room that the arithmetic needs does not change the traffic.
template <class... Any> uint __temporary_bytes(Any&... arguments) { return 0; }

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB };
struct PlatformAscendC {
  void GetCoreMemSize(CoreMemType place, ulong& bytes) {
    // The Ascend 950 keeps 8 KiB of its scratchpad.
    ulong scratchpad = __FIGURE(6) > 192 * KiB ? __FIGURE(6) - 8 * KiB : __FIGURE(6);
    bytes = place == CoreMemType::UB ? scratchpad : place == CoreMemType::L2 ? __FIGURE(1) : (place == CoreMemType::L1 ? 512 : place == CoreMemType::L0_C ? 128 : 64) * KiB;
  }
  uint GetVecRegLen() { return GetVecLen(); }
  uint GetCoreNum() { return __FIGURE(0); }
  uint GetCoreNumAiv() { return GetCoreNum(); }
  uint GetCoreNumAic() { return GetCoreNum() / 2; }
  uint GetLibApiWorkSpaceSize() { return SYSTEM_WORKSPACE_BYTES; }
};
struct PlatformAscendCManager {
  static PlatformAscendC* GetInstance(...) {
    PlatformAscendC platform;
    return &platform;
  }
};

enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
// Huawei's tiler is not published. This one halves the longer side of the result until each core has a part.
struct MatmulApiTiling {
  TCubeTiling made = {}, given = {};
  int cores = 1;
  template <class... Any> MatmulApiTiling(Any&... platform) {}
  int SetDim(int count) { return cores = count, 0; }
  int SetOrgShape(int m, int n, int k) { return SetOrgShape(m, n, k, k); }
  int SetOrgShape(int m, int n, int ka, int kb) { return made.M = m, made.N = n, made.Ka = ka, made.Kb = kb, 0; }
  int SetShape(int m, int n, int k) { return made.M > 0 ? 0 : SetOrgShape(m, n, k); }
  int SetSingleShape(int m = -1, int n = -1, int k = -1) { return made.singleCoreM = m, made.singleCoreN = n, made.singleCoreK = k, 0; }
  int SetFixSplit(int m = -1, int n = -1, int k = -1) { return made.baseM = m, made.baseN = n, made.baseK = k, 0; }
  int SetTraverse(int first) { return made.iterateOrder = first == MatrixTraverse::FIRSTN, 0; }
  int EnableBias(bool has = false) { return made.isBias = has, 0; }
  int SetBias(bool has = false) { return EnableBias(has); }
#define __LAYOUT(side, sequence, depth) int Set##side##Layout(int b, int s, int n, int g, int d) {                     \
    return made.side##LayoutInfoB = b, made.side##LayoutInfo##sequence = s, made.side##LayoutInfoN = n, made.side##LayoutInfoG = g, made.side##LayoutInfo##depth = d, 0; }
  __LAYOUT(A, S, D) __LAYOUT(B, S, D) __LAYOUT(C, S1, S2)
  int SetBatchInfoForNormal(int a, int b, int m, int n, int k) { return SetALayout(a, m, 1, 1, k), SetBLayout(b, n, 1, 1, k), SetCLayout(max(a, b), m, 1, 1, n); }
  int SetBatchNum(int count) { return made.BatchNum = count, 0; }
  long GetTiling(TCubeTiling& tiling) {
    tiling = made;
    int &m = tiling.singleCoreM, &n = tiling.singleCoreN, &used = tiling.usedCoreNum;
    // A batch is shared out by whole matrices.
    bool splits_m = m <= 0 && !made.BatchNum, splits_n = n <= 0 && !made.BatchNum;
    if (m <= 0) m = made.M;
    if (n <= 0) n = made.N;
    if (tiling.singleCoreK <= 0) tiling.singleCoreK = made.Ka;
    for (used = DivCeil(made.M, m) * DivCeil(made.N, n); 2 * used <= cores; used = DivCeil(made.M, m) * DivCeil(made.N, n)) {
      if (splits_m && m > 16 && (m >= n || !splits_n)) m = AlignUp(DivCeil(m, 2), 16);
      else if (splits_n && n > 16) n = AlignUp(DivCeil(n, 2), 16);
      else break;
    }
    if (made.BatchNum > 0) used = cores;
    if (made.baseM <= 0) tiling.baseM = min(128, AlignUp(m, 16));
    if (made.baseN <= 0) tiling.baseN = min(256, AlignUp(n, 16));
    if (made.baseK <= 0) tiling.baseK = min(64, AlignUp(made.Ka, 16));
    tiling.depthA1 = tiling.depthB1 = 8, tiling.stepM = tiling.stepN = 1, tiling.stepKa = tiling.stepKb = 4;
    return given = tiling, __warmline_host_guessed_tiling(), 0;
  }
  int GetSingleShape(int& m, int& n, int& k) { return m = given.singleCoreM, n = given.singleCoreN, k = given.singleCoreK, 0; }
};
typedef MatmulApiTiling MultiCoreMatmulTiling, BatchMatmulTiling;
