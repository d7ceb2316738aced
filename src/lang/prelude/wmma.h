// The warp's matrix functions. A fragment moves in tiles of 8 rows, in which each four lanes share a row.

namespace nvcuda::wmma {
struct matrix_a {};
struct matrix_b {};
struct accumulator {};
struct row_major {};
struct col_major {};
namespace precision { using tf32 = float; }
enum layout_t { mem_row_major, mem_col_major };
float __float_to_tf32(float value) { return value; }

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
  using element_type = T;
  static constexpr int ROWS = is_same_v<Use, matrix_b> ? K : M, COLUMNS = is_same_v<Use, matrix_a> ? K : N;
  static constexpr int num_elements = ROWS * COLUMNS / 32, num_storage_elements = num_elements;
  T x[num_elements];
};

// Visits a lane's runs of `RUN` elements in `LINES` lines of `LENGTH`: each with its place in the fragment, its line and its start.
template <int LINES, int LENGTH, int RUN, class Visit> void __each_run(Visit visit) {
  constexpr int ACROSS = LENGTH < 4 * RUN ? LENGTH / RUN : 4, DOWN = 32 / ACROSS;
  __EACH(LINES * LENGTH / RUN / 32) {
    int line = item % (LINES / DOWN) * DOWN + __lane_id() / ACROSS;
    visit(item * RUN, line, (item / (LINES / DOWN) * ACROSS + __lane_id() % ACROSS) * RUN);
  }
}
template <class T, int RUN> struct alignas(RUN * sizeof(T)) __Run { T items[RUN]; };

template <class Use, int M, int N, int K, class T, class Layout>
void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& to, const T* from, uint stride) {
  constexpr int RUN = sizeof(T) < 4 ? 4 / sizeof(T) : 1, ROWS = decltype(to)::ROWS, COLUMNS = decltype(to)::COLUMNS;
  constexpr bool BY_ROWS = is_same_v<Layout, row_major>;
  __each_run<BY_ROWS ? ROWS : COLUMNS, BY_ROWS ? COLUMNS : ROWS, RUN>([&](int at, int line, int start) {
    *(__Run<T, RUN>*)(to.x + at) = *(__Run<T, RUN>*)(from + line * stride + start);
  });
}
// A lane holds pairs of a sum's row, which lie apart in memory if that is by columns.
template <int M, int N, int K, class T, class Move> void __move_sums(fragment<accumulator, M, N, K, T>& sums, T* memory, uint stride, layout_t layout, Move move) {
  __each_run<M, N, 2>([&](int at, int row, int column) {
    if (layout == mem_row_major) move(*(__Run<T, 2>*)(sums.x + at), *(__Run<T, 2>*)(memory + row * stride + column));
    else __EACH(2) move(sums.x[at + item], memory[(column + item) * stride + row]);
  });
}
template <class Sums, class T> void load_matrix_sync(Sums& to, const T* from, uint stride, layout_t layout) {
  __move_sums(to, (T*)from, stride, layout, [](auto& held, auto& stored) { held = stored; });
}
template <class Sums, class T> void store_matrix_sync(T* to, Sums& from, uint stride, layout_t layout) {
  __move_sums(from, to, stride, layout, [](auto& held, auto& stored) { stored = held; });
}
template <class Fragment, class T> void fill_fragment(Fragment& to, T value) { __EACH(Fragment::num_elements) to.x[item] = value; }
template <class D, class A, class B, class C> void mma_sync(D& d, A& a, B& b, C& c, bool saturates = false) {
  C sums = __warmline_matrix(A::ROWS * A::COLUMNS * B::COLUMNS, 8 * sizeof(typename A::element_type), c, a, b);
  __EACH(D::num_elements) d.x[item] = sums.x[item];
}
}
