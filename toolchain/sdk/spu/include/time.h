#ifndef _TIME_H
#define _TIME_H

#include <bits/declarations.h>
#include <sys/types.h>

#define CLOCKS_PER_SEC 1000000ul

struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
};

struct timespec {
    time_t tv_sec;
    long tv_nsec;
};

__BEGIN_DECLS
clock_t clock(void);
time_t time(time_t *);
int nanosleep(const struct timespec *, struct timespec *);
double difftime(time_t, time_t);
time_t mktime(struct tm *);
struct tm *gmtime(const time_t *);
struct tm *gmtime_r(const time_t *, struct tm *);
struct tm *localtime(const time_t *);
struct tm *localtime_r(const time_t *, struct tm *);
char *asctime(const struct tm *);
char *ctime(const time_t *);
size_t strftime(char *, size_t, const char *, const struct tm *);
__END_DECLS

#endif
