// cuRAND's states have their real sizes, and give well-mixed numbers that are not cuRAND's own.
template <int WORDS> struct alignas(8) __random { uint words[WORDS]; };
typedef __random<12> curandState, curandState_t, curandStateXORWOW, curandStateXORWOW_t, curandStateMRG32k3a, curandStateMRG32k3a_t;
typedef __random<16> curandStatePhilox4_32_10, curandStatePhilox4_32_10_t;
template <int WORDS> void curand_init(ulong seed, ulong sequence, ulong offset, __random<WORDS>* state) {
  *state = {{hash(seed + hash(sequence)) + offset}};
}
template <int WORDS> uint curand(__random<WORDS>* state) { return hash(state->words[0]++); }
template <class State> float curand_uniform(State* state) { return ((curand(state) >> 8) + 1) * 0x1p-24f; }
template <class State> double curand_uniform_double(State* state) { return curand_uniform(state); }
template <class State> float4 curand_uniform4(State* s) { return {curand_uniform(s), curand_uniform(s), curand_uniform(s), curand_uniform(s)}; }
template <class State> float curand_normal(State* s) { return sqrtf(-2 * logf(curand_uniform(s))) * cospif(2 * curand_uniform(s)); }
template <class State> double curand_normal_double(State* state) { return curand_normal(state); }
template <class State> float2 curand_normal2(State* s) { return {curand_normal(s), curand_normal(s)}; }
template <class State> float4 curand_normal4(State* s) { return {curand_normal(s), curand_normal(s), curand_normal(s), curand_normal(s)}; }
template <class State> double2 curand_uniform2_double(State* s) { return {curand_uniform(s), curand_uniform(s)}; }
template <class State> double2 curand_normal2_double(State* s) { return {curand_normal(s), curand_normal(s)}; }
template <class State> float curand_log_normal(State* s, float mean, float spread) { return expf(mean + spread * curand_normal(s)); }
template <class State> uint4 curand4(State* s) { return {curand(s), curand(s), curand(s), curand(s)}; }
template <int WORDS> void skipahead(ulong draws, __random<WORDS>* state) { state->words[0] += draws; }
