/* Conversions between floating point and 64-bit integers. Those out of range saturate, as the
   SPU's own conversions of floats do. */
#include "real.h"

double __spu_pack(bool negative, uint64_t digits, int exponent)
{
    uint64_t sign = negative ? SIGN_BIT : 0, kept, lost;
    int mode = rounding_mode(), zeros, dropped;
    bool away = mode == (negative ? FE_DOWNWARD : FE_UPWARD);

    if (digits == 0)
        return from_bits(sign);
    zeros = __builtin_clzll(digits);
    digits <<= zeros;
    exponent += 63 - zeros;
    if (exponent > BIAS)
        return from_bits(sign | (INFINITY_BITS - !(away || mode == FE_TONEAREST)));

    dropped = exponent < 1 - BIAS ? 12 - BIAS - exponent : 11;
    kept = dropped < 64 ? digits >> dropped : 0;
    lost = dropped <= 64 ? digits << (64 - dropped) : 1;
    kept += mode == FE_TONEAREST ? lost > SIGN_BIT - (kept & 1) : away && lost != 0;
    /* The leading bit, and any carry out of it, adds to the exponent. */
    return from_bits(sign | (kept + (dropped > 11 ? 0 : (uint64_t)(exponent + BIAS - 1) << 52)));
}

uint64_t __fixunsdfdi(double x)
{
    return is_negative(x) ? 0 : exponent_of(x) >= 64 ? UINT64_MAX : truncated_magnitude(x);
}

int64_t __fixdfdi(double x)
{
    uint64_t size = truncated_magnitude(x);

    if (exponent_of(x) >= 63)
        return is_negative(x) ? INT64_MIN : INT64_MAX;
    return is_negative(x) ? -size : size;
}

uint64_t __fixunssfdi(float x) { return __fixunsdfdi(x); }
int64_t __fixsfdi(float x) { return __fixdfdi(x); }

double __floatundidf(uint64_t n) { return double_from_u64(n); }

double __floatdidf(int64_t n)
{
    double upper = from_bits(bits_of(0x1p84) | (n ^ SIGN_BIT) >> 32) - (0x1p84 + 0x1p63 + 0x1p52);
    return upper + from_bits(bits_of(0x1p52) | (uint32_t)n);
}

/* Truncates, like all arithmetic on floats. */
float __floatundisf(uint64_t n)
{
    uint32_t upper = n >> 32;
    int extra = upper ? 32 - __builtin_clz(upper) : 0;
    vec_float4 leading = spu_convtf(spu_promote((uint32_t)(n >> extra), 0), 0);

    return ((vec_float4)spu_add((vec_uint4)leading, extra << 23))[0];
}

float __floatdisf(int64_t n)
{
    float size = __floatundisf(n < 0 ? -(uint64_t)n : (uint64_t)n);
    return n < 0 ? -size : size;
}
