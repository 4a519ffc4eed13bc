#ifndef _SYS_TYPES_H
#define _SYS_TYPES_H

#include <stddef.h>

typedef long ssize_t;
typedef long off_t;
typedef long time_t;
typedef long suseconds_t;
typedef unsigned long useconds_t;
typedef unsigned long clock_t;
typedef int pid_t;
typedef unsigned int blkcnt_t, blksize_t, dev_t, gid_t, ino_t, mode_t, nlink_t, uid_t;

/* Old Unix names. */
typedef unsigned char u_char, u_int8_t;
typedef unsigned short u_short, ushort, u_int16_t;
typedef unsigned int u_int, uint, u_int32_t;
typedef unsigned long u_long;
typedef unsigned long long u_int64_t;
typedef char *caddr_t;

#endif
