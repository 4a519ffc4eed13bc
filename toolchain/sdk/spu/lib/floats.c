/* The functions of floats. The common ones are an element of simdmath.h's, for speed; the rest are
   computed in double precision and rounded. */
#include <bits/simdmath_inline.h>
#include <math.h>

#define ONE(x) spu_promote(x, 0)
#define BY_VECTOR(name) float name##f(float x) { return _##name##f4(ONE(x))[0]; }
#define BY_VECTOR2(name) float name##f(float x, float y) { return _##name##f4(ONE(x), ONE(y))[0]; }
#define BY_DOUBLE(name) float name##f(float x) { return name(x); }
#define BY_DOUBLE2(name) float name##f(float x, float y) { return name(x, y); }
/* The vector's reduction by pi/2 loses bits for larger arguments. */
#define CIRCULAR(name)                                                                             \
    float name##f(float x)                                                                         \
    {                                                                                              \
        return __builtin_expect(__builtin_fabsf(x) < 8192, 1) ? _##name##f4(ONE(x))[0]             \
                                                              : (float)name(x);                    \
    }

BY_VECTOR(acos) BY_VECTOR(asin) BY_VECTOR(atan) BY_VECTOR(ceil) BY_VECTOR(exp) BY_VECTOR(exp2)
BY_VECTOR(fabs) BY_VECTOR(floor) BY_VECTOR(log) BY_VECTOR(log2) BY_VECTOR(logb)
BY_VECTOR(nearbyint) BY_VECTOR(rint) BY_VECTOR(round) BY_VECTOR(sqrt) BY_VECTOR(trunc)
BY_VECTOR2(atan2) BY_VECTOR2(copysign) BY_VECTOR2(fdim) BY_VECTOR2(fmax) BY_VECTOR2(fmin)
BY_VECTOR2(nextafter)
CIRCULAR(cos) CIRCULAR(sin) CIRCULAR(tan)
BY_DOUBLE(acosh) BY_DOUBLE(asinh) BY_DOUBLE(atanh) BY_DOUBLE(cbrt) BY_DOUBLE(cosh) BY_DOUBLE(erf)
BY_DOUBLE(erfc) BY_DOUBLE(exp10) BY_DOUBLE(expm1) BY_DOUBLE(lgamma) BY_DOUBLE(log10)
BY_DOUBLE(log1p) BY_DOUBLE(sinh) BY_DOUBLE(tanh) BY_DOUBLE(tgamma)
BY_DOUBLE2(fmod) BY_DOUBLE2(hypot) BY_DOUBLE2(pow) BY_DOUBLE2(remainder)

void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
float fmaf(float x, float y, float z) { return spu_madd(ONE(x), ONE(y), ONE(z))[0]; }
float remquof(float x, float y, int *last_bits) { return remquo(x, y, last_bits); }
int ilogbf(float x) { return _ilogbf4(ONE(x))[0]; }
float ldexpf(float x, int twos) { return _ldexpf4(ONE(x), ONE(twos))[0]; }
float scalbnf(float x, int twos) { return ldexpf(x, twos); }
float scalblnf(float x, long twos) { return ldexpf(x, twos); }
long lrintf(float x) { return x; }
long long llrintf(float x) { return x; }
long lroundf(float x) { return roundf(x); }
long long llroundf(float x) { return roundf(x); }

float frexpf(float x, int *exponent)
{
    vec_int4 exponents;
    float fraction = _frexpf4(ONE(x), &exponents)[0];

    *exponent = exponents[0];
    return fraction;
}

float modff(float x, float *whole)
{
    *whole = truncf(x);
    return copysignf(x - *whole, x);
}

float nexttowardf(float x, long double towards)
{
    return x == towards ? x : nextafterf(x, towards > x ? HUGE_VALF : -HUGE_VALF);
}

/* No float is a NaN on the SPU. */
float nanf(const char *payload)
{
    (void)payload;
    return 0;
}
