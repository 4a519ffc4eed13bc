/* With what glibc's included. */
#include_next <stdlib.h>

#if defined _GNU_SOURCE || defined _BSD_SOURCE
#include <sys/cdefs.h>
#include <sys/types.h>
#endif
