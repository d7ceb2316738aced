// What an operator's host side gives its kernel: tiling data, a key, template arguments and a workspace.

// The tiling data is a struct at the start of a buffer.
#define BEGIN_TILING_DATA_DEF(Name) struct Name { \
  size_t GetDataSize() { return sizeof(*this); } void SaveToBuffer(void* to, size_t room) { *(Name*)to = *this; }
#define __ACCESSORS(name) template <class Given> void set_##name(Given given) { name = given; } auto get_##name() { return name; }
#define TILING_DATA_FIELD_DEF(Type, name) Type name = 0; __ACCESSORS(name)
#define TILING_DATA_FIELD_DEF_ARR(Type, length, name) Type name[length] = {}; \
  void set_##name(const Type* given) { for (int at = 0; at < length; at++) name[at] = given[at]; } Type* get_##name() { return name; }
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name
#define END_TILING_DATA_DEF }
#define REGISTER_TILING_DATA_CLASS(Operator, Type) typedef Type __RegisteredTiling;
#define REGISTER_TILING_DEFAULT(Type) typedef Type __RegisteredTiling
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_WITH_STRUCT(Type, name, address) Type name = *(Type*)(address)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Type, name, address) Type* name = (Type*)(address)
#define INIT_TILING_DATA GET_TILING_DATA_PTR_WITH_STRUCT
#define GET_TILING_DATA_MEMBER(Type, member, name, address) auto name = ((Type*)(address))->member
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(__RegisteredTiling, name, address)

// A pattern chooses the key by declaring this constant again.
const long TILING_KEY_VAR = -1;
bool __is_key(long chosen, long key) { return key == (chosen >= 0 ? chosen : __warmline_ascend_first_key(key)); }
#define TILING_KEY_IS(key) __is_key(TILING_KEY_VAR, key)

// The first selection of a kernel's template arguments becomes constants, which the one-click fix finds by name.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(first, ...) first
#define ASCENDC_TPL_ARGS_SEL(...) enum { __VA_ARGS__ }
#define __SELECTED(name, first, ...) __selected_##name = first
#define __FIRST_ASCENDC_TPL_UI_LIST __SELECTED
#define __FIRST_ASCENDC_TPL_UI_RANGE(name, ranges, ...) __SELECTED(name, __VA_ARGS__)
#define __FIRST_ASCENDC_TPL_UI_MIX __FIRST_ASCENDC_TPL_UI_RANGE
#define ASCENDC_TPL_UINT_SEL(name, kind, ...) __FIRST_##kind(name, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL __SELECTED
#define ASCENDC_TPL_DTYPE_SEL __SELECTED
#define ASCENDC_TPL_FORMAT_SEL __SELECTED
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) __type_of_##name
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) __kernel_type
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) __deterministic
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) __tiling_struct

const int SYSTEM_WORKSPACE_BYTES = 16 * MiB;
GM_ADDR GetUserWorkspace(GM_ADDR workspace) { return workspace + SYSTEM_WORKSPACE_BYTES; }
GM_ADDR GetSysWorkSpacePtr() { return (GM_ADDR)((long)1 << 32); }
