// The vectors of 8-, 16- and 64-bit numbers.

__VECTORS(char, char) __VECTORS(uchar, uint8_t) __VECTORS(short, short) __VECTORS(ushort, ushort)
__VECTORS(longlong, long) __VECTORS(ulonglong, ulong) __VECTORS(double, double)
typedef longlong2 long2;
typedef longlong3 long3;
typedef longlong4 long4;
typedef ulonglong2 ulong2;
typedef ulonglong3 ulong3;
typedef ulonglong4 ulong4;
#define make_long2 make_longlong2
#define make_long4 make_longlong4
#define make_ulong2 make_ulonglong2
#define make_ulong4 make_ulonglong4
