// What kernel_operator.h would declare, for patterns that mention Ascend C. This file has the cores and their pipes.
// The `__warmline_ascend_` functions, and the arithmetic on local tensors, are in lower/ascend.rs.

#define __gm__
#define __cbuf__ __ubuf__
#define __ca__ __ubuf__
#define __cb__ __ubuf__
#define __cc__ __ubuf__
#define __biasbuf__ __ubuf__
#define __fbuf__ __ubuf__
#define __local_mem__ __ubuf__
#define __kfc_workspace__
#define __no_simd_vf_fusion__
#define __callee__
#define __tiling_data_ptr__
#define likely(condition) (condition)
#define unlikely(condition) (condition)
#define __schedmode__(...)
#define ASCENDC_ASSERT(...) (void)0
#define GM_ADDR uint8_t*
#define __CCE_AICORE__ (__NPU_ARCH__ == 3510 ? 310 : __NPU_ARCH__ / 100 * 10)

// A block has so many cube cores, and so many vector cores. They lie along the grid's second axis.
#define __mix__(cubes, vectors) __aicore__ __attribute__((cores(cubes, vectors)))
#define __vector__ __mix__(0, 1)
#define __cube__ __mix__(1, 0)
#define __host_aicore__ __host__ __aicore__
#define __simd_callee__ __aicore__
#define __simt_vf__ __aicore__
#define __simt_callee__ __aicore__
// Nothing that works on the vector unit's registers reaches global memory, so it is not read.
#define __VEC_SCOPE__ if (asc_vf_call(), true) if constexpr (false)
#define __CUBES __warmline_ascend_cores(0)
#define __VECTOR_CORES __warmline_ascend_cores(1)

enum { MIX, AIC, AIV };
bool __is_cube() { return __CUBES > 0 && (__VECTOR_CORES == 0 || blockIdx.y == 0); }
#define ASCEND_IS_AIC (__is_cube())
#define ASCEND_IS_AIV (!__is_cube())
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV
#define g_coreType (__is_cube() ? AIC : AIV)

const uint block_idx = __warmline_index(3), block_num = __warmline_index(9);
long GetTaskRatio() { return __is_cube() ? 1 : __VECTOR_CORES; }
long GetSubBlockIdx() { return __is_cube() || __VECTOR_CORES == 1 ? 0 : blockIdx.y - __CUBES; }
long GetBlockIdx() { return block_idx * GetTaskRatio() + GetSubBlockIdx(); }
long GetBlockNum() { return __CUBES, block_num; }
long GetTaskRation() { return GetTaskRatio(); }
long GetSubBlockNum() { return GetTaskRatio(); }
long get_block_idx() { return block_idx; }
long get_block_num() { return block_num; }
long get_subblockid() { return GetSubBlockIdx(); }
long GetSystemCycle() { return __warmline_clock(); }

// In the order of ir::Pipe.
enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
typedef int TEventID, MutexID;

// An event goes from one pipe to another.
#define __EVENT(from, to) from##_##to = 8 * PIPE_##from + PIPE_##to
#define __EVENTS(from) __EVENT(from, S), __EVENT(from, V), __EVENT(from, M), __EVENT(from, MTE1), __EVENT(from, MTE2), __EVENT(from, MTE3), __EVENT(from, FIX)
enum class HardEvent { __EVENTS(S), __EVENTS(V), __EVENTS(M), __EVENTS(MTE1), __EVENTS(MTE2), __EVENTS(MTE3), __EVENTS(FIX) };

// Flags are numbered: events first, then mutexes, then the queues.
#define __FLAG(event, id) ((event) * 256 + ((id) & 255))
#define __NEW_FLAGS ((long)__warmline_ascend_unique() + 1 << 16)
void set_flag(pipe_t from, pipe_t to, int id) { __warmline_ascend_set(from, __FLAG(8 * from + to, id)); }
void wait_flag(pipe_t from, pipe_t to, int id) { __warmline_ascend_wait(to, __FLAG(8 * from + to, id)); }
void pipe_barrier(pipe_t pipe) { __warmline_ascend_barrier(pipe); }
template <int Event> void SetFlag(int id) { set_flag(Event / 8, Event % 8, id); }
template <int Event> void WaitFlag(int id) { wait_flag(Event / 8, Event % 8, id); }
template <int Pipe> void PipeBarrier() { pipe_barrier(Pipe); }
template <int From, int To> struct TQueSync {
  void SetFlag(int id) { set_flag(From, To, id); }
  void WaitFlag(int id) { wait_flag(From, To, id); }
};
struct Mutex {
  template <int Pipe> static void Lock(int id) { __warmline_ascend_wait(Pipe, __FLAG(64, id)); }
  template <int Pipe> static void Unlock(int id) { __warmline_ascend_set(Pipe, __FLAG(64, id)); }
};
#define get_buf asc_lock
#define rls_buf asc_unlock
template <auto Mode> struct GroupBarrier {
  GroupBarrier(GM_ADDR workspace, uint arriving, uint waiting) { __warmline_ascend_group_barrier(); }
  void Arrive(uint index) {}
  void Wait(uint index) {}
};
int AllocMutexID() { return __warmline_ascend_unique(); }

const int ONE_BLK_SIZE = 32, ONE_BLOCK_SIZE = 32, TWO_BLK_SIZE = 64, DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256, BLOCK_CUBE = 16;
const int ONE_REPEAT_BYTE_SIZE = 256, VECTOR_REG_WIDTH = 256, MAX_REPEAT_TIMES = 255, MASK_PLACEHOLDER = 0, K_MAX_DIM = 8;
const int DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, PAD_SIZE = 4;
const int B64_BYTE_SIZE = 8, B32_BYTE_SIZE = 4, B16_BYTE_SIZE = 2, B8_BYTE_SIZE = 1;
const int B32_DATA_NUM_PER_BLOCK = 8, B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_REPEAT = 64, B16_DATA_NUM_PER_REPEAT = 128;
const int TOTAL_L1_SIZE = 512 * KiB;
// These depend on the device, and may follow `AscendC::`, so each is a macro for one name.
template <uint Bytes> constexpr uint __chip_bytes = Bytes;
#define TOTAL_UB_SIZE __chip_bytes<__SCRATCHPAD_BYTES__>
#define TOTAL_VEC_LOCAL_SIZE __chip_bytes<__SCRATCHPAD_BYTES__ - 8 * 1024>
#define GetUBSizeInBytes() TOTAL_VEC_LOCAL_SIZE
#define GetRuntimeUBSize GetUBSizeInBytes
constexpr uint GetDataBlockSizeInBytes() { return 32; }
constexpr uint GetVecLen() { return 256; }

typedef __fp8 fp8_e4m3fn_t, fp8_e5m2_t, fp8_e8m0_t, hifloat8_t;
typedef half float16_t;
typedef float float32_t;
// Two lie in a byte.
struct int4b_t { uint8_t pair; };
// Their tensors are indexed in halves of a byte too, but their copies count in pairs.
struct fp4x2_e2m1_t { uint8_t pair; };
struct fp4x2_e1m2_t { uint8_t pair; };
template <class T> constexpr long __bytes(long elements) { return is_same_v<T, int4b_t> ? elements / 2 : elements * sizeof(T); }
template <class T> constexpr long __elements(long bytes) { return is_same_v<T, int4b_t> ? bytes * 2 : bytes / sizeof(T); }

template <class A, class B> using IsSameType = is_same<A, B>;
template <class T, class... Others> constexpr bool SupportType() { return __is_among<T, Others...>; }
template <bool IF, class A, class B> using Conditional = conditional<IF, A, B>;
template <class A, class B> constexpr A DivCeil(A a, B b) { return b == 0 ? 0 : (a + b - 1) / b; }
template <class A, class B> constexpr A CeilDivision(A a, B b) { return DivCeil(a, b); }
template <class A, class B> constexpr A CeilDiv(A a, B b) { return DivCeil(a, b); }
template <class A> constexpr A Ceil(A a, long b) { return DivCeil(a, b); }
template <class A, class B> constexpr A AlignUp(A a, B b) { return DivCeil(a, b) * b; }
template <class A, class B> constexpr A CeilAlign(A a, B b) { return AlignUp(a, b); }
template <class A, class B> constexpr A ceil_div(A a, B b) { return DivCeil(a, b); }
template <class A, class B> constexpr A ceil_align(A a, B b) { return AlignUp(a, b); }
template <class T> float ToFloat(T value) { return value; }
template <class T> bfloat16_t ToBfloat16(T value) { return (float)value; }
template <class From, class To, int Rounding> To ScalarCast(From value) { return value; }
long ScalarCountLeadingZero(ulong bits) { return __clzll(bits); }
template <int Bit> long ScalarGetCountOfValue(ulong bits) { return __popcll(Bit ? bits : ~bits); }
template <int Bit> long ScalarGetSFFValue(ulong bits) { return __ffsll(Bit ? bits : ~bits) - 1; }
#define CountLeadingZero ScalarCountLeadingZero
#define GetBitCount ScalarGetCountOfValue
#define GetSFFValue ScalarGetSFFValue
// A sorted element takes 8 bytes, with its index.
template <class T> uint GetSortLen(uint elements) { return elements * 8 / sizeof(T); }
#define GetSortOffset GetSortLen
template <class T> GM_ADDR ParamOffset(GM_ADDR start, long elements) { return start + block_idx * elements * sizeof(T); }
#define __LIMIT(name, value) static T name() { return numeric_limits<T>::value(); }
template <class T> struct NumericLimits {
  __LIMIT(Max, max) __LIMIT(Min, min) __LIMIT(Lowest, lowest) __LIMIT(Infinity, infinity) __LIMIT(QuietNaN, quiet_NaN)
  static T NegativeInfinity() { return -Infinity(); }
};

// Registers that hold what the arithmetic left.
#define __REGISTER(name) template <auto... Options> long name(...) { return __uncomputed(0); }
__REGISTER(GetCtrlSpr) __REGISTER(GetSpr) __REGISTER(GetProgramCounter) __REGISTER(GetSaturationFlag) __REGISTER(GetICachePreloadStatus)
__REGISTER(get_ctrl) __REGISTER(asc_get_ctrl) __REGISTER(asc_get_rsvd_count) __REGISTER(asc_get_acc_val) __REGISTER(asc_get_squeeze_status)
template <class T> T GetAccVal() { return __uncomputed(0); }
template <class T> T GetReduceRepeatSumSpr() { return __uncomputed(0); }
