/* The "SIMD Math Library Specification", 1.2. <simdmath/NAME.h> has the inline form _NAME. */
#ifndef _SIMDMATH_H
#define _SIMDMATH_H

#include <math.h>
#include <spu_intrinsics.h>

typedef struct divi4_s {
    vec_int4 quot, rem;
} divi4_t;

typedef struct divu4_s {
    vec_uint4 quot, rem;
} divu4_t;

typedef struct lldivi2_s {
    vec_llong2 quot, rem;
} lldivi2_t;

typedef struct lldivu2_s {
    vec_ullong2 quot, rem;
} lldivu2_t;

typedef struct llroundf4_s {
    vec_llong2 vll[2];
} llroundf4_t;

/* Applies a macro to each function's result, name and one, two or three parameters. */
#define __SPU_SIMDMATH(one, two, three)                                                            \
    one(vec_float4, acosf4, vec_float4) one(vec_double2, acosd2, vec_double2)                      \
    one(vec_float4, acoshf4, vec_float4) one(vec_double2, acoshd2, vec_double2)                    \
    one(vec_float4, asinf4, vec_float4) one(vec_double2, asind2, vec_double2)                      \
    one(vec_float4, asinhf4, vec_float4) one(vec_double2, asinhd2, vec_double2)                    \
    one(vec_float4, atanf4, vec_float4) one(vec_double2, atand2, vec_double2)                      \
    one(vec_float4, atanhf4, vec_float4) one(vec_double2, atanhd2, vec_double2)                    \
    one(vec_float4, cbrtf4, vec_float4) one(vec_double2, cbrtd2, vec_double2)                      \
    one(vec_float4, ceilf4, vec_float4) one(vec_double2, ceild2, vec_double2)                      \
    one(vec_float4, cosf4, vec_float4) one(vec_double2, cosd2, vec_double2)                        \
    one(vec_float4, coshf4, vec_float4) one(vec_double2, coshd2, vec_double2)                      \
    one(vec_float4, erff4, vec_float4) one(vec_double2, erfd2, vec_double2)                        \
    one(vec_float4, erfcf4, vec_float4) one(vec_double2, erfcd2, vec_double2)                      \
    one(vec_float4, expf4, vec_float4) one(vec_double2, expd2, vec_double2)                        \
    one(vec_float4, exp2f4, vec_float4) one(vec_double2, exp2d2, vec_double2)                      \
    one(vec_float4, expm1f4, vec_float4) one(vec_double2, expm1d2, vec_double2)                    \
    one(vec_float4, fabsf4, vec_float4) one(vec_double2, fabsd2, vec_double2)                      \
    one(vec_float4, floorf4, vec_float4) one(vec_double2, floord2, vec_double2)                    \
    one(vec_float4, lgammaf4, vec_float4) one(vec_double2, lgammad2, vec_double2)                  \
    one(vec_float4, logf4, vec_float4) one(vec_double2, logd2, vec_double2)                        \
    one(vec_float4, log10f4, vec_float4) one(vec_double2, log10d2, vec_double2)                    \
    one(vec_float4, log1pf4, vec_float4) one(vec_double2, log1pd2, vec_double2)                    \
    one(vec_float4, log2f4, vec_float4) one(vec_double2, log2d2, vec_double2)                      \
    one(vec_float4, logbf4, vec_float4) one(vec_double2, logbd2, vec_double2)                      \
    one(vec_float4, nearbyintf4, vec_float4) one(vec_double2, nearbyintd2, vec_double2)            \
    one(vec_float4, negatef4, vec_float4) one(vec_double2, negated2, vec_double2)                  \
    one(vec_float4, recipf4, vec_float4) one(vec_double2, recipd2, vec_double2)                    \
    one(vec_float4, rintf4, vec_float4) one(vec_double2, rintd2, vec_double2)                      \
    one(vec_float4, roundf4, vec_float4) one(vec_double2, roundd2, vec_double2)                    \
    one(vec_float4, rsqrtf4, vec_float4) one(vec_double2, rsqrtd2, vec_double2)                    \
    one(vec_float4, sinf4, vec_float4) one(vec_double2, sind2, vec_double2)                        \
    one(vec_float4, sinhf4, vec_float4) one(vec_double2, sinhd2, vec_double2)                      \
    one(vec_float4, sqrtf4, vec_float4) one(vec_double2, sqrtd2, vec_double2)                      \
    one(vec_float4, tanf4, vec_float4) one(vec_double2, tand2, vec_double2)                        \
    one(vec_float4, tanhf4, vec_float4) one(vec_double2, tanhd2, vec_double2)                      \
    one(vec_float4, tgammaf4, vec_float4) one(vec_double2, tgammad2, vec_double2)                  \
    one(vec_float4, truncf4, vec_float4) one(vec_double2, truncd2, vec_double2)                    \
    two(vec_float4, atan2f4, vec_float4, vec_float4)                                               \
    two(vec_double2, atan2d2, vec_double2, vec_double2)                                            \
    two(vec_float4, copysignf4, vec_float4, vec_float4)                                            \
    two(vec_double2, copysignd2, vec_double2, vec_double2)                                         \
    two(vec_float4, divf4, vec_float4, vec_float4)                                                 \
    two(vec_double2, divd2, vec_double2, vec_double2)                                              \
    two(vec_float4, fdimf4, vec_float4, vec_float4)                                                \
    two(vec_double2, fdimd2, vec_double2, vec_double2)                                             \
    two(vec_float4, fmaxf4, vec_float4, vec_float4)                                                \
    two(vec_double2, fmaxd2, vec_double2, vec_double2)                                             \
    two(vec_float4, fminf4, vec_float4, vec_float4)                                                \
    two(vec_double2, fmind2, vec_double2, vec_double2)                                             \
    two(vec_float4, fmodf4, vec_float4, vec_float4)                                                \
    two(vec_double2, fmodd2, vec_double2, vec_double2)                                             \
    two(vec_float4, hypotf4, vec_float4, vec_float4)                                               \
    two(vec_double2, hypotd2, vec_double2, vec_double2)                                            \
    two(vec_float4, nextafterf4, vec_float4, vec_float4)                                           \
    two(vec_double2, nextafterd2, vec_double2, vec_double2)                                        \
    two(vec_float4, powf4, vec_float4, vec_float4)                                                 \
    two(vec_double2, powd2, vec_double2, vec_double2)                                              \
    two(vec_float4, remainderf4, vec_float4, vec_float4)                                           \
    two(vec_double2, remainderd2, vec_double2, vec_double2)                                        \
    one(vec_uint4, is0denormf4, vec_float4) one(vec_ullong2, is0denormd2, vec_double2)             \
    one(vec_uint4, isfinitef4, vec_float4) one(vec_ullong2, isfinited2, vec_double2)               \
    one(vec_uint4, isinff4, vec_float4) one(vec_ullong2, isinfd2, vec_double2)                     \
    one(vec_uint4, isnanf4, vec_float4) one(vec_ullong2, isnand2, vec_double2)                     \
    one(vec_uint4, isnormalf4, vec_float4) one(vec_ullong2, isnormald2, vec_double2)               \
    one(vec_uint4, signbitf4, vec_float4) one(vec_ullong2, signbitd2, vec_double2)                 \
    two(vec_uint4, isequalf4, vec_float4, vec_float4)                                              \
    two(vec_ullong2, isequald2, vec_double2, vec_double2)                                          \
    two(vec_uint4, isgreaterf4, vec_float4, vec_float4)                                            \
    two(vec_ullong2, isgreaterd2, vec_double2, vec_double2)                                        \
    two(vec_uint4, isgreaterequalf4, vec_float4, vec_float4)                                       \
    two(vec_ullong2, isgreaterequald2, vec_double2, vec_double2)                                   \
    two(vec_uint4, islessf4, vec_float4, vec_float4)                                               \
    two(vec_ullong2, islessd2, vec_double2, vec_double2)                                           \
    two(vec_uint4, islessequalf4, vec_float4, vec_float4)                                          \
    two(vec_ullong2, islessequald2, vec_double2, vec_double2)                                      \
    two(vec_uint4, islessgreaterf4, vec_float4, vec_float4)                                        \
    two(vec_ullong2, islessgreaterd2, vec_double2, vec_double2)                                    \
    two(vec_uint4, isunorderedf4, vec_float4, vec_float4)                                          \
    two(vec_ullong2, isunorderedd2, vec_double2, vec_double2)                                      \
    one(vec_int4, fpclassifyf4, vec_float4) one(vec_llong2, fpclassifyd2, vec_double2)             \
    one(vec_int4, ilogbf4, vec_float4) one(vec_llong2, ilogbd2, vec_double2)                       \
    three(vec_float4, fmaf4, vec_float4, vec_float4, vec_float4)                                   \
    three(vec_double2, fmad2, vec_double2, vec_double2, vec_double2)                               \
    two(vec_float4, frexpf4, vec_float4, vec_int4 *)                                               \
    two(vec_double2, frexpd2, vec_double2, vec_llong2 *)                                           \
    two(vec_float4, ldexpf4, vec_float4, vec_int4)                                                 \
    two(vec_double2, ldexpd2, vec_double2, vec_llong2)                                             \
    two(vec_float4, modff4, vec_float4, vec_float4 *)                                              \
    two(vec_double2, modfd2, vec_double2, vec_double2 *)                                           \
    three(vec_float4, remquof4, vec_float4, vec_float4, vec_int4 *)                                \
    three(vec_double2, remquod2, vec_double2, vec_double2, vec_llong2 *)                           \
    two(vec_float4, scalbnf4, vec_float4, vec_int4)                                                \
    two(vec_double2, scalbllnd2, vec_double2, vec_llong2) one(vec_int4, irintf4, vec_float4)       \
    one(vec_int4, iroundf4, vec_float4) one(vec_llong2, llrintd2, vec_double2)                     \
    one(vec_llong2, llroundd2, vec_double2) one(llroundf4_t, llrintf4, vec_float4)                 \
    one(llroundf4_t, llroundf4, vec_float4) one(vec_int4, absi4, vec_int4)                         \
    one(vec_int4, negatei4, vec_int4) one(vec_llong2, llabsi2, vec_llong2)                         \
    one(vec_llong2, negatell2, vec_llong2) two(divi4_t, divi4, vec_int4, vec_int4)                 \
    two(divu4_t, divu4, vec_uint4, vec_uint4) two(lldivi2_t, lldivi2, vec_llong2, vec_llong2)      \
    two(lldivu2_t, lldivu2, vec_ullong2, vec_ullong2) one(vec_float4, ceilf4_fast, vec_float4)     \
    one(vec_float4, floorf4_fast, vec_float4) one(vec_float4, recipf4_fast, vec_float4)            \
    one(vec_float4, sqrtf4_fast, vec_float4) two(vec_float4, divf4_fast, vec_float4, vec_float4)   \
    two(vec_float4, fmodf4_fast, vec_float4, vec_float4)

__BEGIN_DECLS
__SPU_SIMDMATH(__SPU_DECLARE, __SPU_DECLARE, __SPU_DECLARE)
void sincosf4(vec_float4, vec_float4 *, vec_float4 *);
void sincosd2(vec_double2, vec_double2 *, vec_double2 *);
__END_DECLS

#endif
