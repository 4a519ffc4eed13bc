/* The insides of a double. */
#ifndef REAL_H
#define REAL_H

#include <fenv.h>
#include <math.h>
#include <spu_intrinsics.h>
#include <stdbool.h>
#include <stdint.h>

/* The error terms in this library count on a rounding wherever one is written. */
#pragma STDC FP_CONTRACT OFF

#define INLINE __SPU_INLINE
#define fused __builtin_fma
#define magnitude __builtin_fabs
#define with_sign_of __builtin_copysign

#define SIGN_BIT (1ull << 63)
#define INFINITY_BITS (0x7ffull << 52)
#define LEADING_BIT (1ull << 52)
#define BIAS 1023

INLINE uint64_t bits_of(double x) { return ((union { double x; uint64_t bits; }){x}).bits; }
INLINE double from_bits(uint64_t bits) { return ((union { uint64_t bits; double x; }){bits}).x; }

/* The power of two in x: below -1022 for zero and denormals, and 1024 for infinity and NaN. */
INLINE int exponent_of(double x)
{
    return (int)((uint32_t)(bits_of(x) >> 32) >> 20 & 0x7ff) - BIAS;
}
INLINE double power_of_two(int n)
{
    return from_bits((uint64_t)((uint32_t)(n + BIAS) << 20) << 32);
}

INLINE bool is_negative(double x) { return (int64_t)bits_of(x) < 0; }
INLINE bool is_zero(double x) { return (bits_of(x) & ~SIGN_BIT) == 0; }
INLINE bool is_nan(double x) { return (bits_of(x) & ~SIGN_BIT) > INFINITY_BITS; }
INLINE bool is_finite(double x) { return exponent_of(x) <= BIAS; }
/* Arithmetic takes a denormal for zero. */
INLINE bool counts_as_zero(double x) { return exponent_of(x) == -BIAS; }
INLINE bool is_ordinary(double x) { return is_finite(x) && !counts_as_zero(x); }

/* A finite x other than zero is the 53-bit result times 2^*exponent. */
INLINE uint64_t unpack(double x, int *exponent)
{
    uint64_t fraction = bits_of(x) & (LEADING_BIT - 1);
    int shift;

    *exponent = exponent_of(x) - 52;
    if (!counts_as_zero(x))
        return fraction | LEADING_BIT;
    shift = __builtin_clzll(fraction) - 11;
    *exponent += 1 - shift;
    return fraction << shift;
}

/* Rounds digits * 2^exponent to a double, in the current mode. */
double __spu_pack(bool negative, uint64_t digits, int exponent);

INLINE int rounding_mode(void) { return spu_mffpscr()[0] & __FE_MODE; }

/* Each half goes into the fraction of a large power of two, which is then taken away. */
INLINE double double_from_u64(uint64_t n)
{
    double upper = from_bits(bits_of(0x1p84) | n >> 32) - (0x1p84 + 0x1p52);
    return upper + from_bits(bits_of(0x1p52) | (uint32_t)n);
}

/* The whole part of |x|, which must be below 2^64. */
INLINE uint64_t truncated_magnitude(double x)
{
    int exponent = exponent_of(x);
    return exponent < 0 ? 0 : (bits_of(x) << 11 | SIGN_BIT) >> ((63 - exponent) & 63);
}

#endif
