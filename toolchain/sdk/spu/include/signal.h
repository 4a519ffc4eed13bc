/* An SPU program receives no Unix signals. */
#ifndef _SIGNAL_H
#define _SIGNAL_H

#include <bits/declarations.h>
#include <sys/types.h>

typedef int sig_atomic_t;

#define SIGHUP 1
#define SIGINT 2
#define SIGILL 4
#define SIGABRT 6
#define SIGFPE 8
#define SIGKILL 9
#define SIGSEGV 11
#define SIGTERM 15

__BEGIN_DECLS
int kill(pid_t, int);
__END_DECLS

#endif
