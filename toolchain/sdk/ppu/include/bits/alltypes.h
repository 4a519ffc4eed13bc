/* A 32-bit program of 2008 has a time_t that is a long, and prints it as one. musl keeps functions
   for that under their plain names. */
#if !defined __powerpc64__ && !defined __DEFINED_time_t
#define __DEFINED_time_t
#define __DEFINED_suseconds_t
typedef long time_t;
typedef long suseconds_t;
#endif

#include_next <bits/alltypes.h>
#include <bits/null.h>

#undef _REDIR_TIME64
#define _REDIR_TIME64 0
