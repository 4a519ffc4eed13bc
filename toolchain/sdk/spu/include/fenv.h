/* Rounding modes and exception flags: section 9.2 of the language extensions. */
#ifndef _FENV_H
#define _FENV_H

#include <bits/declarations.h>

typedef __vector unsigned int fenv_t;
typedef int fexcept_t;

/* Each double of a vector has its own mode. Scalars follow the first. */
#define FE_TONEAREST 0x000
#define FE_TOWARDZERO 0x400
#define FE_UPWARD 0x800
#define FE_DOWNWARD 0xc00
#define __FE_MODE 0xc00
#define FE_TONEAREST_1 0x000
#define FE_TOWARDZERO_1 0x100
#define FE_UPWARD_1 0x200
#define FE_DOWNWARD_1 0x300
#define __FE_MODE_1 0x300

#define FE_DIFF_SNGL 0x0001
#define FE_UNDERFLOW_SNGL 0x0002
#define FE_OVERFLOW_SNGL 0x0004
#define FE_DIVBYZERO_SNGL 0x0008
#define FE_ALL_EXCEPT_SNGL 0x000f
#define FE_DIFF_SNGL_1 0x0010
#define FE_UNDERFLOW_SNGL_1 0x0020
#define FE_OVERFLOW_SNGL_1 0x0040
#define FE_DIVBYZERO_SNGL_1 0x0080
#define FE_ALL_EXCEPT_SNGL_1 0x00f0
#define FE_DIFF_SNGL_2 0x0100
#define FE_UNDERFLOW_SNGL_2 0x0200
#define FE_OVERFLOW_SNGL_2 0x0400
#define FE_DIVBYZERO_SNGL_2 0x0800
#define FE_ALL_EXCEPT_SNGL_2 0x0f00
#define FE_DIFF_SNGL_3 0x1000
#define FE_UNDERFLOW_SNGL_3 0x2000
#define FE_OVERFLOW_SNGL_3 0x4000
#define FE_DIVBYZERO_SNGL_3 0x8000
#define FE_ALL_EXCEPT_SNGL_3 0xf000

#define FE_NC_DENORM_DBL 0x0010000
#define FE_NC_NAN_DBL 0x0020000
#define FE_INVALID_DBL 0x0040000
#define FE_INEXACT_DBL 0x0080000
#define FE_UNDERFLOW_DBL 0x0100000
#define FE_OVERFLOW_DBL 0x0200000
#define FE_ALL_EXCEPT_DBL 0x03f0000
#define FE_NC_DENORM_DBL_1 0x0400000
#define FE_NC_NAN_DBL_1 0x0800000
#define FE_INVALID_DBL_1 0x1000000
#define FE_INEXACT_DBL_1 0x2000000
#define FE_UNDERFLOW_DBL_1 0x4000000
#define FE_OVERFLOW_DBL_1 0x8000000
#define FE_ALL_EXCEPT_DBL_1 0xfc00000

#define FE_INVALID FE_INVALID_DBL
#define FE_INEXACT FE_INEXACT_DBL
#define FE_UNDERFLOW FE_UNDERFLOW_DBL
#define FE_OVERFLOW FE_OVERFLOW_DBL
#define FE_ALL_EXCEPT (FE_ALL_EXCEPT_DBL | FE_ALL_EXCEPT_DBL_1)
#define FE_DFL_ENV (&__spu_default_environment)

__BEGIN_DECLS
extern const fenv_t __spu_default_environment;

int feclearexcept(int);
int feraiseexcept(int);
int fetestexcept(int);
int fegetexceptflag(fexcept_t *, int);
int fesetexceptflag(const fexcept_t *, int);
int fegetround(void);
int fesetround(int);
int fegetenv(fenv_t *);
int fesetenv(const fenv_t *);
int feholdexcept(fenv_t *);
int feupdateenv(const fenv_t *);
__END_DECLS

#endif
