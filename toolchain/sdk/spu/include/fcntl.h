/* The flags are Linux's, as the host takes them. */
#ifndef _FCNTL_H
#define _FCNTL_H

#include <bits/declarations.h>
#include <sys/stat.h>

#define O_RDONLY 0
#define O_WRONLY 1
#define O_RDWR 2
#define O_ACCMODE 3
#define O_CREAT 0x40
#define O_EXCL 0x80
#define O_NOCTTY 0x100
#define O_TRUNC 0x200
#define O_APPEND 0x400
#define O_NONBLOCK 0x800
#define O_SYNC 0x1000

__BEGIN_DECLS
int open(const char *, int, ...);
int creat(const char *, mode_t);
__END_DECLS

#endif
