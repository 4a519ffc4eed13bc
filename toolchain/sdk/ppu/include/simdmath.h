/* The "SIMD Math Library Specification", 1.2, which gives the PPE the functions of floats and
   words. <simdmath/NAME.h> has the form _NAME, which is the same function. */
#ifndef _SIMDMATH_H
#define _SIMDMATH_H

#include <altivec.h>
#include <math.h>
#include <sys/cdefs.h>
#include <vec_types.h>

typedef struct divi4_s {
    vec_int4 quot, rem;
} divi4_t;

typedef struct divu4_s {
    vec_uint4 quot, rem;
} divu4_t;

/* Each applies a macro to the names of <math.h> whose vector forms have one shape. */
#define __PPU_OF_ONE(f)                                                                            \
    f(acos) f(acosh) f(asin) f(asinh) f(atan) f(atanh) f(cbrt) f(cos) f(cosh) f(erf) f(erfc)       \
    f(exp) f(exp2) f(expm1) f(lgamma) f(log) f(log10) f(log1p) f(log2) f(logb) f(nearbyint)        \
    f(rint) f(round) f(sin) f(sinh) f(sqrt) f(tan) f(tanh) f(tgamma)
#define __PPU_OF_TWO(f)                                                                            \
    f(atan2) f(copysign) f(fdim) f(fmax) f(fmin) f(fmod) f(hypot) f(nextafter) f(pow) f(remainder)
#define __PPU_TESTS(f) f(isfinite) f(isinf) f(isnan) f(isnormal) f(signbit)
#define __PPU_COMPARISONS(f)                                                                       \
    f(isgreater) f(isgreaterequal) f(isless) f(islessequal) f(islessgreater) f(isunordered)

#define __PPU_MATH(Result, name, ...)                                                              \
    Result name(__VA_ARGS__);                                                                      \
    Result _##name(__VA_ARGS__) __asm__(#name);
#define __PPU_ONE(name) __PPU_MATH(vec_float4, name##f4, vec_float4)
#define __PPU_TWO(name) __PPU_MATH(vec_float4, name##f4, vec_float4, vec_float4)
#define __PPU_TEST(name) __PPU_MATH(vec_uint4, name##f4, vec_float4)
#define __PPU_COMPARISON(name) __PPU_MATH(vec_uint4, name##f4, vec_float4, vec_float4)

__BEGIN_DECLS
__PPU_OF_ONE(__PPU_ONE)
__PPU_OF_TWO(__PPU_TWO)
__PPU_TESTS(__PPU_TEST)
__PPU_COMPARISONS(__PPU_COMPARISON)
__PPU_ONE(ceil)
__PPU_ONE(fabs)
__PPU_ONE(floor)
__PPU_ONE(negate)
__PPU_ONE(recip)
__PPU_ONE(rsqrt)
__PPU_ONE(trunc)
__PPU_TWO(div)
__PPU_TEST(is0denorm)
__PPU_COMPARISON(isequal)
__PPU_MATH(vec_float4, fmaf4, vec_float4, vec_float4, vec_float4)
__PPU_MATH(vec_float4, frexpf4, vec_float4, vec_int4 *)
__PPU_MATH(vec_float4, ldexpf4, vec_float4, vec_int4)
__PPU_MATH(vec_float4, scalbnf4, vec_float4, vec_int4)
__PPU_MATH(vec_float4, modff4, vec_float4, vec_float4 *)
__PPU_MATH(vec_float4, remquof4, vec_float4, vec_float4, vec_int4 *)
__PPU_MATH(void, sincosf4, vec_float4, vec_float4 *, vec_float4 *)
__PPU_MATH(vec_int4, fpclassifyf4, vec_float4)
__PPU_MATH(vec_int4, ilogbf4, vec_float4)
__PPU_MATH(vec_int4, irintf4, vec_float4)
__PPU_MATH(vec_int4, iroundf4, vec_float4)
__PPU_MATH(vec_int4, absi4, vec_int4)
__PPU_MATH(vec_int4, negatei4, vec_int4)
__PPU_MATH(divi4_t, divi4, vec_int4, vec_int4)
__PPU_MATH(divu4_t, divu4, vec_uint4, vec_uint4)
__PPU_MATH(vec_float4, ceilf4_fast, vec_float4)
__PPU_MATH(vec_float4, floorf4_fast, vec_float4)
__PPU_MATH(vec_float4, recipf4_fast, vec_float4)
__PPU_MATH(vec_float4, sqrtf4_fast, vec_float4)
__PPU_MATH(vec_float4, divf4_fast, vec_float4, vec_float4)
__PPU_MATH(vec_float4, fmodf4_fast, vec_float4, vec_float4)
__END_DECLS

#endif
