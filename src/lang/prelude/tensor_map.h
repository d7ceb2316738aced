// See lower/tensor_map.rs.

struct alignas(64) CUtensorMap { ulong opaque[16]; };
CUtensorMap __tensor_map_at(long address) { return {{address}}; }
