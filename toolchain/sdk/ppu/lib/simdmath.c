/* simdmath.h. What AltiVec can do in a few instructions it does; the rest goes element by element
   through the C library, which is exact to the last bit or so, but slower than IBM's was. */
#include <simdmath.h>

/* A vector of the values that an expression has for each `i`. */
#define EACH(Vector, element)                                                                      \
    ({                                                                                             \
        Vector each;                                                                               \
                                                                                                   \
        _Pragma("nounroll") for (int i = 0; i < 4; i++) each[i] = element;                         \
        each;                                                                                      \
    })

#define ONE(name)                                                                                  \
    vec_float4 name##f4(vec_float4 x) { return EACH(vec_float4, name##f(x[i])); }
#define TWO(name)                                                                                  \
    vec_float4 name##f4(vec_float4 x, vec_float4 y) { return EACH(vec_float4, name##f(x[i], y[i])); }
#define TEST(name)                                                                                 \
    vec_uint4 name##f4(vec_float4 x) { return EACH(vec_uint4, name(x[i]) ? ~0u : 0); }
#define COMPARISON(name)                                                                           \
    vec_uint4 name##f4(vec_float4 x, vec_float4 y)                                                 \
    {                                                                                              \
        return EACH(vec_uint4, name(x[i], y[i]) ? ~0u : 0);                                        \
    }
__PPU_OF_ONE(ONE)
__PPU_OF_TWO(TWO)
__PPU_TESTS(TEST)
__PPU_COMPARISONS(COMPARISON)

vec_float4 ceilf4(vec_float4 x) { return vec_ceil(x); }
vec_float4 floorf4(vec_float4 x) { return vec_floor(x); }
vec_float4 truncf4(vec_float4 x) { return vec_trunc(x); }
vec_float4 fabsf4(vec_float4 x) { return vec_abs(x); }
vec_float4 negatef4(vec_float4 x) { return vec_xor(x, vec_splats(-0.0f)); }
vec_float4 fmaf4(vec_float4 x, vec_float4 y, vec_float4 z) { return vec_madd(x, y, z); }
vec_uint4 isequalf4(vec_float4 x, vec_float4 y) { return (vec_uint4)vec_cmpeq(x, y); }
vec_int4 absi4(vec_int4 x) { return vec_abs(x); }
vec_int4 negatei4(vec_int4 x) { return -x; }

vec_uint4 is0denormf4(vec_float4 x)
{
    return (vec_uint4)vec_cmpeq((vec_uint4)x & 0x7f800000, vec_splats(0u));
}

/* Newton's step makes a NaN of a zero or an infinity, for which the estimate is exact. */
static vec_float4 refined(vec_float4 estimate, vec_float4 better)
{
    return vec_sel(estimate, better, vec_cmpeq(better, better));
}

vec_float4 recipf4(vec_float4 x)
{
    vec_float4 one = vec_splats(1.0f), rough = vec_re(x);
    vec_float4 near = vec_madd(vec_nmsub(x, rough, one), rough, rough);

    return refined(rough, vec_madd(vec_nmsub(x, near, one), near, near));
}

vec_float4 divf4(vec_float4 x, vec_float4 y)
{
    vec_float4 reciprocal = recipf4(y), rough = x * reciprocal;

    return refined(rough, vec_madd(vec_nmsub(y, rough, x), reciprocal, rough));
}

static vec_float4 nearer_root(vec_float4 x, vec_float4 root)
{
    return vec_madd(vec_nmsub(x * root, root, vec_splats(1.0f)), root * 0.5f, root);
}

vec_float4 rsqrtf4(vec_float4 x)
{
    vec_float4 rough = vec_rsqrte(x);

    return refined(rough, nearer_root(x, nearer_root(x, rough)));
}

vec_float4 ceilf4_fast(vec_float4 x) { return ceilf4(x); }
vec_float4 floorf4_fast(vec_float4 x) { return floorf4(x); }
vec_float4 recipf4_fast(vec_float4 x) { return recipf4(x); }
vec_float4 sqrtf4_fast(vec_float4 x) { return refined(x, x * rsqrtf4(x)); }
vec_float4 divf4_fast(vec_float4 x, vec_float4 y) { return x * recipf4(y); }
vec_float4 fmodf4_fast(vec_float4 x, vec_float4 y) { return fmodf4(x, y); }

vec_float4 ldexpf4(vec_float4 x, vec_int4 n) { return EACH(vec_float4, ldexpf(x[i], n[i])); }
vec_float4 scalbnf4(vec_float4 x, vec_int4 n) { return ldexpf4(x, n); }
vec_int4 fpclassifyf4(vec_float4 x) { return EACH(vec_int4, fpclassify(x[i])); }
vec_int4 ilogbf4(vec_float4 x) { return EACH(vec_int4, ilogbf(x[i])); }
vec_int4 irintf4(vec_float4 x) { return vec_cts(vec_round(x), 0); }
vec_int4 iroundf4(vec_float4 x) { return vec_cts(roundf4(x), 0); }

vec_float4 frexpf4(vec_float4 x, vec_int4 *exponent)
{
    return EACH(vec_float4, frexpf(x[i], (int *)exponent + i));
}

vec_float4 modff4(vec_float4 x, vec_float4 *whole)
{
    return EACH(vec_float4, modff(x[i], (float *)whole + i));
}

vec_float4 remquof4(vec_float4 x, vec_float4 y, vec_int4 *quotient)
{
    return EACH(vec_float4, remquof(x[i], y[i], (int *)quotient + i));
}

void sincosf4(vec_float4 x, vec_float4 *sine, vec_float4 *cosine)
{
    *sine = sinf4(x);
    *cosine = cosf4(x);
}

/* A division by zero gives zero. */
divi4_t divi4(vec_int4 x, vec_int4 y)
{
    vec_int4 quotient = EACH(vec_int4, y[i] == -1 ? -x[i] : y[i] ? x[i] / y[i] : 0);

    return (divi4_t){quotient, x - quotient * y};
}

divu4_t divu4(vec_uint4 x, vec_uint4 y)
{
    vec_uint4 quotient = EACH(vec_uint4, y[i] ? x[i] / y[i] : 0);

    return (divu4_t){quotient, x - quotient * y};
}
