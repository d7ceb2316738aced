// Patterns that nest as deep as docs/limits.md allows, or deeper.

const inKernel = (body, before = "") => `buffer float x[64]; buffer int ramp[64] = i; ${before}
__global__ void k(float* x, const int* ramp) { int t = threadIdx.x; ${body}; }
k<<<1, 64>>>(x, ramp);`;

const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at));

const KINDS = [
  ["(", "t", ")"],
  ["(int)", "t", ""],
  ["ramp[", "t", "]"],
  ["min(t, ", "t", ")"],
  ["t = ", "t", ""],
  ["t ? ramp[t] : ", "t", ""],
  ["(ramp[t] && ", "t", ")"],
  ["[&] { return ", "t", "; }()"],
  ["{", "x[t] = 0;", "}"],
  ["if (t) x[t] = 0; else ", "x[0] = 0", ""],
  ["for (int i = t; i < 1; i++) { if (t) continue;", "x[t] = 0;", "}"],
  ["switch (t) { case 1: break; default: ", "x[t] = 0;", "}"],
  ["struct {", "int a;", "} a;"],
];

const calls = (depth) =>
  inKernel(`f${depth}()`, `void f0() {} ${lines(depth, (at) => `void f${at + 1}() { f${at}(); }`).join("\n")}`);

const branches = (depth) => `.version 8.0
.target sm_90
.address_size 64
.entry k(.param .u64 to) {
  .reg .pred p; .reg .b32 r; .reg .b64 a;
  ld.param.u64 a, [to]; mov.u32 r, %tid.x;
  ${lines(depth, (at) => `setp.eq.u32 p, r, ${at}; @p bra L${at};`).join("\n")}
  ${lines(depth, (at) => `L${depth - 1 - at}: st.global.u32 [a], r;`).join("\n")}
}
buffer int x[1];
k<<<1, 1>>>(x);`;

export const DEEP = [
  ...KINDS.flatMap(([open, middle, close]) =>
    [40, 60, 95, 124, 5000].map((depth) => inKernel(open.repeat(depth) + middle + close.repeat(depth))),
  ),
  calls(500),
  "template <int N> struct A { A<N + 1> a; }; A<0> a;",
  branches(295),
  branches(400),
];
