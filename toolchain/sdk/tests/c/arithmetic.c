/* The calendar, the floating-point environment, complex numbers and the small helpers. */
#include <assert.h>
#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <libmisc.h>
#include <simdmath.h>
#include <string.h>
#include <time.h>
#include <vmx2spu.h>

static void calendar(void)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    time_t moment = -24837 * 86400; /* 1 January 1902 */
    struct tm t = {.tm_year = 106, .tm_mon = 22, .tm_mday = 0, .tm_hour = 25};
    char text[64];

    for (int year = 2; year < 138; year++) {
        for (int month = 0; month < 12; month++) {
            struct tm first = *gmtime(&moment);

            assert(first.tm_year == year && first.tm_mon == month && first.tm_mday == 1);
            assert(mktime(&first) == moment);
            moment += 86400 * (lengths[month] + (month == 1 && year % 4 == 0));
        }
    }
    assert(mktime(&t) == 1193878800 && t.tm_mon == 10 && t.tm_mday == 1 && t.tm_yday == 304);
    assert(strcmp(ctime(&(time_t){-1}), "Wed Dec 31 23:59:59 1969\n") == 0);
    assert(strftime(text, sizeof text, "%F %r %G-W%V-%u %j %B", gmtime(&(time_t){1104584645})) ==
           45);
    assert(strcmp(text, "2005-01-01 01:04:05 PM 2004-W53-6 001 January") == 0);
    assert(strftime(text, 4, "%Y", &t) == 0);
}

static volatile double one = 1, three = 3, result;

static void environment(void)
{
    assert(FLT_ROUNDS == 16 && fesetround(FE_UPWARD) == 0 && FLT_ROUNDS == 24);
    assert(one / three == 0x1.5555555555556p-2 && rint(-1.5) == -1 && three / three == 1);
    assert(fesetround(FE_DOWNWARD) == 0 && fegetround() == FE_DOWNWARD && fesetround(1) != 0);
    assert(one / three == 0x1.5555555555555p-2 && strtod("-0.3", NULL) == -0x1.3333333333334p-2);
    assert(fabs(sin(three) - 0.1411200080598672) < 1e-15 && fabs(exp(one) - M_E) < 1e-15);
    fesetenv(FE_DFL_ENV);
    assert(nearbyint(2.5) == 2 && !fetestexcept(FE_INEXACT));
    result = one * DBL_MAX * three;
    assert(fetestexcept(FE_ALL_EXCEPT_DBL) == (FE_OVERFLOW | FE_INEXACT));
    feclearexcept(FE_OVERFLOW);
    feraiseexcept(FE_INVALID);
    assert(fetestexcept(FE_ALL_EXCEPT_DBL) == (FE_INVALID | FE_INEXACT));
}

static void a_mode_for_each_element(void)
{
    const vec_double2 halves = {7.5, 9.5};
    vec_double2 whole;

    spu_mtfpscr((vec_uint4){0x400});
    whole = _nearbyintd2(halves);
    assert(whole[0] == 7 && whole[1] == 10 && !fetestexcept(FE_ALL_EXCEPT));
    spu_mtfpscr((vec_uint4){0x100});
    assert(rintd2(halves)[0] == 8 && llrintd2(halves)[1] == 9);
    fesetenv(FE_DFL_ENV);
}

static void altivec(void)
{
    vec_float4 some = {1, -2, NAN, INFINITY};

    assert(vec_any_nan(some) && !vec_all_nan(some) && vec_all_numeric(vec_splat(some, 3)));
    assert(vec_all_eq(vec_adds(vec_splat_s8(100), vec_splat_s8(99)), vec_splat_s8(127)));
    assert(vec_all_eq(vec_unpackh(vec_splat_u16(0xffff)), vec_splat_u32(-1)));
}

static void parts_of_numbers(void)
{
    int n;
    double whole;
    float float_whole;

    assert(frexp(-24, &n) == -0.75 && n == 5 && frexpf(0.25f, &n) == 0.5f && n == -1);
    assert(ldexp(0x1p-1000, 2000) == 0x1p1000 && isinf(ldexp(1, 1 << 30)) && ilogb(0.3) == -2);
    assert(ldexpf(0x1p-100f, 200) == 0x1p100f && ldexpf(1, -200) == 0 && logbf(9) == 3);
    assert(modf(-2.5, &whole) == -0.5 && whole == -2 && modff(7.25f, &float_whole) == 0.25f);
    assert(remquo(-7, 2, &n) == 1 && n == -4 && llround(-2.5) == -3 && lrint(2.5) == 2);
    assert(nextafterf(1, 0) == 1 - FLT_EPSILON / 2 && nextafterf(0, -1) == -FLT_MIN);
    assert(pow(10, 22) == 1e22 && powf(10, 2) == 100 && log10(1e15) == 15 && tgamma(11) == 3628800);
    assert(sqrtf(49) == 7 && cbrt(-27) == -3 && expf(0) == 1 && cosf(0) == 1 && log2f(8) == 3);
    assert(__builtin_powi(three, (int)-three) == 1. / 27);
    assert(fpclassify(one) == FP_NORMAL && signbit(-one) && isnan(sqrt(-one)) && !isfinite(log(0)));
    assert(div(-7, 2).quot == -3 && lldiv(-7, 2).rem == -1 && labs(-5) == 5);
}

static int is_near(double complex a, double complex b) { return cabs(a - b) < 1e-14; }

static void complex_numbers(void)
{
    double complex z = 0.3 * one - 0.4 * I;

    assert(is_near(z * z, -0.07 - 0.24 * I) && is_near(1 / z, 1.2 + 1.6 * I));
    assert(is_near((1e300 * z) / (1e300 * conj(z)), -0.28 - 0.96 * I));
    assert(is_near(cexp(M_PI * I), -1) && csqrt(-4) == 2 * I && is_near(cpow(z, 2), z * z));
    assert(is_near(cexp(clog(z)), z) && cabsf(3 + 4 * I) == 5 && carg(I) == M_PI_2);
    assert(is_near(csin(z), (cexp(I * z) - cexp(-I * z)) / (2 * I)));
    assert(is_near(casin(csin(z)), z) && is_near(cacos(ccos(z)), z) && is_near(catan(ctan(z)), z));
    assert(is_near(casinh(csinh(z)), z) && is_near(cacosh(ccosh(z)), z));
    assert(is_near(catanh(ctanh(z)), z));
}

static void helpers(void)
{
    /* Park and Miller give the 10000th number from a seed of 1. */
    srand_v(spu_splats(1u));
    for (int i = 1; i < 10000; i++)
        rand_v();
    assert(rand_v()[2] == 1043618065);
    srand48(0);
    assert(lrand48() == (long)(((0x330e * 0x5deece66d + 11) & 0xffffffffffff) >> 17));
    assert(max_vec_int3((vec_int4){1, -5, 3, 9}) == 3 &&
           min_vec_float4((vec_float4){2, 3, 4, 1}) == 1);
    assert(clamp_0_to_1_v((vec_float4){-1, 2})[1] == 1 && clamp(-7, -2, 2) == -2);
}

int main(void)
{
    calendar();
    environment();
    a_mode_for_each_element();
    altivec();
    parts_of_numbers();
    complex_numbers();
    helpers();
    return 0;
}
