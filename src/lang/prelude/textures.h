// A texture or a surface is a buffer with its sizes, such as `{image, WIDTH, HEIGHT}`.
struct cudaTextureObject_t {
  const void* data;
  int width, height, depth;
  bool counts_texels;
  cudaTextureObject_t(const void* data = nullptr, int width = INT_MAX, int height = 1, int depth = 1, bool counts_texels = true)
      : data(data), width(width), height(height), depth(depth), counts_texels(counts_texels) {}
  int nearest(float at, int size) { return max(0, min(int(floorf(counts_texels ? at : at * size)), size - 1)); }
  template <class T> T* texel(int x, int y, int z) { return __warmline_texture(), (T*)data + (long(z) * height + y) * width + x; }
};
typedef cudaTextureObject_t cudaSurfaceObject_t, CUtexObject;
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
// A texture reference is one that is declared at the top level, and bound there by an assignment.
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D, cudaTextureType2DLayered = 3 };
template <class T, int AXES = 1, int MODE = cudaReadModeElementType> struct texture {
  const T* data = nullptr;
  int width = 1 << 27, height = 1, depth = 1;
  bool counts_texels = true;
  cudaTextureObject_t object() { return {data, width, height, depth, counts_texels}; }
  static auto read(T texel) {
    if constexpr (MODE == cudaReadModeElementType) return texel;
    else if constexpr (alignof(T) == sizeof(T) && sizeof(T) < 4) return texel / float((1 << 8 * sizeof(T)) - 1);
    else return make_float4(texel.x / 255.0f, texel.y / 255.0f, texel.z / 255.0f, texel.w / 255.0f);
  }
};
template <class T, int AXES, int MODE>
int cudaBindTexture2D(size_t* offset, texture<T, AXES, MODE>& name, const void* data, int format, size_t width, size_t height, size_t pitch) {
  name = {(const T*)data, pitch / sizeof(T), height};
  return __warmline_host_symbol(&name), 0;
}
template <class T, int AXES, int MODE>
int cudaBindTexture(size_t* offset, texture<T, AXES, MODE>& name, const void* data, size_t bytes = sizeof(T) << 27) {
  return cudaBindTexture2D(offset, name, data, 0, 0, 1, bytes);
}
template <class Texture> int cudaBindTexture(size_t* offset, Texture& name, const void* data, int format, size_t bytes) {
  return cudaBindTexture(offset, name, data, bytes);
}
template <class T = void> int cudaCreateChannelDesc(...) { return 0; }
typedef int cudaChannelFormatDesc;

#define __TEXTURE(name, x, y, z, ...)                                                                                  \
  template <class T> T name(cudaTextureObject_t all, __VA_ARGS__) { return __ldg(all.texel<T>(x, y, z)); }             \
  template <class T, class... At> void name(T* to, cudaTextureObject_t all, At... at) { *to = name<T>(all, at...); }   \
  template <class T, int AXES, int MODE, class... At> auto name(texture<T, AXES, MODE> all, At... at) {                \
    return all.read(name<T>(all.object(), at...));                                                                     \
  }
#define __AT(axis, size) all.nearest(axis, all.size)
template <class T> T tex1Dfetch(cudaTextureObject_t all, int index) { return __ldg((const T*)all.data + index); }
template <class T, int AXES, int MODE> auto tex1Dfetch(texture<T, AXES, MODE> all, int index) {
  return all.read(__ldg(all.data + __warmline_fused(0, max(0, min(index, all.width - 1)))));
}
__TEXTURE(tex1D, __AT(x, width), 0, 0, float x)
__TEXTURE(tex2D, __AT(x, width), __AT(y, height), 0, float x, float y)
__TEXTURE(tex3D, __AT(x, width), __AT(y, height), __AT(z, depth), float x, float y, float z)
__TEXTURE(tex1DLayered, __AT(x, width), layer, 0, float x, int layer)
__TEXTURE(tex2DLayered, __AT(x, width), __AT(y, height), layer, float x, float y, int layer)
template <class T> T surf1Dread(cudaSurfaceObject_t all, int byte, ...) { return *all.texel<T>(byte / sizeof(T), 0, 0); }
template <class T> void surf1Dwrite(T value, cudaSurfaceObject_t all, int byte, ...) { *all.texel<T>(byte / sizeof(T), 0, 0) = value; }
template <class T> T surf3Dread(cudaSurfaceObject_t all, int byte, int y, int z, ...) { return *all.texel<T>(byte / sizeof(T), y, z); }
template <class T> void surf3Dread(T* to, cudaSurfaceObject_t all, int byte, int y, int z, ...) { *to = surf3Dread<T>(all, byte, y, z); }
template <class T> T surf2Dread(cudaSurfaceObject_t all, int byte, int y, ...) { return *all.texel<T>(byte / sizeof(T), y, 0); }
template <class T> void surf2Dread(T* to, cudaSurfaceObject_t all, int byte, int y, ...) { *to = surf2Dread<T>(all, byte, y); }
template <class T> void surf2Dwrite(T value, cudaSurfaceObject_t all, int byte, int y, ...) { *all.texel<T>(byte / sizeof(T), y, 0) = value; }
template <class T> void surf3Dwrite(T value, cudaSurfaceObject_t all, int byte, int y, int z, ...) { *all.texel<T>(byte / sizeof(T), y, z) = value; }
#define surf2DLayeredread surf3Dread
#define surf2DLayeredwrite surf3Dwrite
