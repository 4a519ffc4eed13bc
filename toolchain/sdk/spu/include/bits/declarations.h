/* What the other headers declare their functions with. */
#ifndef _BITS_DECLARATIONS_H
#define _BITS_DECLARATIONS_H

#ifdef __cplusplus
#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#else
#define __BEGIN_DECLS
#define __END_DECLS
#endif

/* Leaves no trace in a profile or a backtrace: its code counts as the caller's line. */
#define __SPU_INLINE static __inline__ __attribute__((__always_inline__, __nodebug__, __unused__))
#define __SPU_NORETURN __attribute__((__noreturn__))
#define __SPU_DECLARE(Result, name, ...) Result name(__VA_ARGS__);

#endif
