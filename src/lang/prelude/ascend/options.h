// The arithmetic's options, none of which reaches global memory. Those that are not declared here are
// known by their names: see lower/ascend.rs.

// It takes any arguments and has any field. As a template's argument, it stands for the first.
struct __Options {
  int first;
  constexpr __Options(int first = 0) : first(first) {}
};
typedef __Options UnaryRepeatParams, BinaryRepeatParams, DataCopyEnhancedParams, FixpipeConfig;
typedef __Options MatmulQuantParams, MatmulFuncParams, MatmulBiasParams;
typedef __Options BroadcastTiling, SoftMaxTiling, LogSoftMaxTiling, LayerNormTiling, LayerNormSeparateTiling, LayerNormGradTiling, LayerNormGradBetaTiling,
  RmsNormTiling, BatchNormTiling, DeepNormTiling, GroupNormTiling, PadTiling, UnPadTiling, TopkTiling, ConfusionTransposeTiling;
typedef __Options MaskReg, UnalignReg, UnalignRegForLoad, UnalignRegForStore, AddrReg;
template <class T, auto Trait = 0> using RegTensor = __Options;
#define __TILER(name) template <class... Any> __Options name##TilingFunc(Any... shape) { return {}; }
__TILER(SoftMax) __TILER(SoftMaxFlashV2) __TILER(SoftMaxGrad)
template <class From, class To> using TransDataParams = __Options;

// An enum that is declared empty has any enumerator.
#define __CHOICE(name) enum class name {};
__CHOICE(RoundMode) __CHOICE(CMPMODE) __CHOICE(SELMODE) __CHOICE(MaskMode) __CHOICE(ReduceOrder) __CHOICE(ReduceType) __CHOICE(DataFormat)
__CHOICE(TransposeType) __CHOICE(TopKMode) __CHOICE(SortType) __CHOICE(GatherMaskMode) __CHOICE(PaddingMode) __CHOICE(DeqScale)
__CHOICE(QuantMode_t) __CHOICE(CacheLine) __CHOICE(DcciDst) __CHOICE(MemDsbT) __CHOICE(BlockMode) __CHOICE(PipeMode) __CHOICE(FmatrixMode)
__CHOICE(BatchMode) __CHOICE(IterateMode) __CHOICE(IterateOrder) __CHOICE(ScheduleType) __CHOICE(MatmulConfigMode)

// A layout turns coordinates into an offset.
struct __Axes { long along[K_MAX_DIM]; };
template <class... Any> using Coord = __Axes;
template <class... Any> __Axes MakeCoord(Any... parts) { return {{(long)parts...}}; }
#define MakeShape MakeCoord
#define MakeStride MakeCoord
namespace std { template <size_t I> long get(__Axes axes) { return axes.along[I]; } }
struct Layout {
  __Axes shape, stride;
  long operator()(__Axes place) {
    long offset = 0;
    for (int axis = 0; axis < K_MAX_DIM; axis++) offset += place.along[axis] * stride.along[axis];
    return offset;
  }
};
Layout MakeLayout(__Axes shape, __Axes stride) { return {shape, stride}; }

// Kernels read these back for their own lengths.
struct PadParams { ushort leftPad = 0, rightPad = 0; int padValue = 0; };
struct UnPadParams { ushort leftPad = 0, rightPad = 0; };
struct SumParams { uint outter = 1, inner = 0, n = 0; };
typedef SumParams MeanParams;
struct SoftMaxShapeInfo { uint srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0; };
struct MrgSort4Info {
  ushort elementLengths[4], validBit;
  bool ifExhaustedSuspension;
  uint8_t repeatTimes;
  MrgSort4Info(...) {}
};
struct ShapeInfo {
  uint shape[K_MAX_DIM], originalShape[K_MAX_DIM];
  uint8_t shapeDim, originalShapeDim;
  int dataFormat;
  ShapeInfo() {}
  ShapeInfo(int rank, const uint* sizes, int format = 0) : ShapeInfo(rank, sizes, rank, sizes, format) {}
  ShapeInfo(int rank, const uint* sizes, int original_rank, const uint* original, int format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (int axis = 0; axis < rank; axis++) shape[axis] = sizes[axis];
    for (int axis = 0; axis < original_rank; axis++) originalShape[axis] = original[axis];
  }
};
// A tensor does not keep its shape.
ShapeInfo __unknown_shape() {
  ShapeInfo tensor_shape;
  tensor_shape.shapeDim = tensor_shape.originalShapeDim = tensor_shape.dataFormat = __uncomputed(0);
#pragma unroll
  for (int axis = 0; axis < K_MAX_DIM; axis++) tensor_shape.shape[axis] = tensor_shape.originalShape[axis] = __uncomputed(0);
  return tensor_shape;
}
