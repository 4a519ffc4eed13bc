/* In a 32-bit program, a file's size and times are the longs that they were in 2008. */
#ifdef __powerpc64__
#include_next <bits/stat.h>
#else
#define off_t long
#define st_size __st_size_high __attribute__((__aligned__(8))), st_size
#define st_atim __st_unused_a
#define st_mtim __st_unused_m
#define st_ctim __st_unused_c
#define __st_atim32 __st_a
#define __st_mtim32 __st_m
#define __st_ctim32 __st_c
#include_next <bits/stat.h>
#undef off_t
#undef st_size
#undef st_atim
#undef st_mtim
#undef st_ctim
#define st_atim __st_a
#define st_mtim __st_m
#define st_ctim __st_c
#endif
