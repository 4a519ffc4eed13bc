#ifndef _SYS_TIME_H
#define _SYS_TIME_H

#include <bits/declarations.h>
#include <time.h>

struct timeval {
    time_t tv_sec;
    suseconds_t tv_usec;
};

struct timezone {
    int tz_minuteswest, tz_dsttime;
};

__BEGIN_DECLS
int gettimeofday(struct timeval *, void *);
int utimes(const char *, const struct timeval[2]);
__END_DECLS

#endif
