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
#define __TEXTURE(name, parameters, x, y, z) template <class T> T name parameters { return __ldg(all.texel<T>(x, y, z)); }
#define __AT(axis, size) all.nearest(axis, all.size)
__TEXTURE(tex1D, (cudaTextureObject_t all, float x), __AT(x, width), 0, 0)
__TEXTURE(tex2D, (cudaTextureObject_t all, float x, float y), __AT(x, width), __AT(y, height), 0)
__TEXTURE(tex3D, (cudaTextureObject_t all, float x, float y, float z), __AT(x, width), __AT(y, height), __AT(z, depth))
__TEXTURE(tex2DLayered, (cudaTextureObject_t all, float x, float y, int layer), __AT(x, width), __AT(y, height), layer)
template <class T> T tex1Dfetch(cudaTextureObject_t all, int index) { return __ldg((const T*)all.data + index); }
template <class T> T surf2Dread(cudaSurfaceObject_t all, int byte, int y, ...) { return *all.texel<T>(byte / sizeof(T), y, 0); }
template <class T> void surf2Dread(T* to, cudaSurfaceObject_t all, int byte, int y, ...) { *to = surf2Dread<T>(all, byte, y); }
template <class T> void surf2Dwrite(T value, cudaSurfaceObject_t all, int byte, int y, ...) { *all.texel<T>(byte / sizeof(T), y, 0) = value; }
template <class T> void surf3Dwrite(T value, cudaSurfaceObject_t all, int byte, int y, int z, ...) { *all.texel<T>(byte / sizeof(T), y, z) = value; }
