#ifndef _COMPLEX_H
#define _COMPLEX_H

#include <bits/declarations.h>

#define complex _Complex
#define _Complex_I (__extension__ 1.0fi)
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))

/* Applies a macro to the name of each function from one complex number to another. */
#define __SPU_COMPLEX_FUNCTIONS(each)                                                              \
    each(cacos) each(cacosh) each(casin) each(casinh) each(catan) each(catanh) each(ccos)          \
    each(ccosh) each(cexp) each(clog) each(conj) each(cproj) each(csin) each(csinh) each(csqrt)    \
    each(ctan) each(ctanh)
#define __SPU_OF_COMPLEX(name, kind)                                                               \
    double kind name(double _Complex);                                                             \
    float kind name##f(float _Complex);                                                            \
    long double kind name##l(long double _Complex) __asm__(#name);
#define __SPU_TO_COMPLEX(name) __SPU_OF_COMPLEX(name, _Complex)

__BEGIN_DECLS
__SPU_COMPLEX_FUNCTIONS(__SPU_TO_COMPLEX)
__SPU_OF_COMPLEX(cabs, )
__SPU_OF_COMPLEX(carg, )
__SPU_OF_COMPLEX(cimag, )
__SPU_OF_COMPLEX(creal, )
double _Complex cpow(double _Complex, double _Complex);
float _Complex cpowf(float _Complex, float _Complex);
long double _Complex cpowl(long double _Complex, long double _Complex) __asm__("cpow");
__END_DECLS

#endif
