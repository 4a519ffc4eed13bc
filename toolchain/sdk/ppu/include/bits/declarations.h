/* What the SDK's headers declare their functions with. */
#ifndef _BITS_DECLARATIONS_H
#define _BITS_DECLARATIONS_H

#include <sys/cdefs.h>

/* Leaves no trace in a profile or a backtrace: its code counts as the caller's line. */
#define __PPU_INLINE static __inline__ __attribute__((__always_inline__, __nodebug__, __unused__))
#define __PPU_DECLARE(Result, name, ...) Result name(__VA_ARGS__);

#endif
