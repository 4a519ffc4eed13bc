/* glibc's getline was once an extension, so old programs define their own. */
#if defined _GNU_SOURCE || defined _POSIX_C_SOURCE || defined getline
#include_next <stdio.h>
#else
#define getline __posix_getline
#include_next <stdio.h>
#undef getline
#endif

#include <bits/null.h>
