/* Complex numbers, by the textbook formulas. Those of floats are computed in double precision. */
#include <complex.h>
#include <math.h>

#define re __real__
#define im __imag__

static double complex turned_left(double complex z) { return CMPLX(-im z, re z); }
static double complex turned_right(double complex z) { return CMPLX(im z, -re z); }

/* The compiler calls these for (a + bi) * (c + di) and (a + bi) / (c + di). */

double complex __muldc3(double a, double b, double c, double d)
{
    return CMPLX(a * c - b * d, a * d + b * c);
}
float complex __mulsc3(float a, float b, float c, float d)
{
    return CMPLXF(a * c - b * d, a * d + b * c);
}

/* The divisor is scaled to about 1, so that its square neither overflows nor vanishes. */
double complex __divdc3(double a, double b, double c, double d)
{
    int twos;
    double norm;

    if (c == 0 && d == 0)
        return CMPLX(a / c, b / c);
    frexp(fmax(fabs(c), fabs(d)), &twos);
    c = ldexp(c, -twos);
    d = ldexp(d, -twos);
    norm = c * c + d * d;
    return CMPLX(ldexp((a * c + b * d) / norm, -twos), ldexp((b * c - a * d) / norm, -twos));
}

float complex __divsc3(float a, float b, float c, float d) { return __divdc3(a, b, c, d); }

double creal(double complex z) { return re z; }
double cimag(double complex z) { return im z; }
double cabs(double complex z) { return hypot(re z, im z); }
double carg(double complex z) { return atan2(im z, re z); }
double complex conj(double complex z) { return CMPLX(re z, -im z); }
double complex cproj(double complex z)
{
    return isinf(re z) || isinf(im z) ? CMPLX(HUGE_VAL, copysign(0, im z)) : z;
}

double complex csqrt(double complex z)
{
    double larger = sqrt(cabs(z) / 2 + fabs(re z) / 2),
           smaller = larger == 0 ? 0 : fabs(im z) / larger / 2;
    return re z < 0 ? CMPLX(smaller, copysign(larger, im z))
                    : CMPLX(larger, copysign(smaller, im z));
}

double complex cexp(double complex z) { return exp(re z) * CMPLX(cos(im z), sin(im z)); }
double complex clog(double complex z) { return CMPLX(log(cabs(z)), carg(z)); }
double complex cpow(double complex z, double complex w)
{
    return z == 0 ? w == 0 : cexp(w * clog(z));
}

double complex csinh(double complex z)
{
    return CMPLX(sinh(re z) * cos(im z), cosh(re z) * sin(im z));
}
double complex ccosh(double complex z)
{
    return CMPLX(cosh(re z) * cos(im z), sinh(re z) * sin(im z));
}
double complex ctanh(double complex z)
{
    return fabs(re z) > 350 ? copysign(1, re z) : csinh(z) / ccosh(z);
}
double complex csin(double complex z) { return turned_right(csinh(turned_left(z))); }
double complex ccos(double complex z) { return ccosh(turned_left(z)); }
double complex ctan(double complex z) { return turned_right(ctanh(turned_left(z))); }

/* Kahan's forms, which keep the branch cuts where C puts them. */

double complex casin(double complex z)
{
    double complex below = csqrt(CMPLX(1 - re z, -im z)), above = csqrt(CMPLX(1 + re z, im z));
    return CMPLX(atan2(re z, re(below * above)), asinh(im(conj(below) * above)));
}

double complex cacos(double complex z)
{
    double complex below = csqrt(CMPLX(1 - re z, -im z)), above = csqrt(CMPLX(1 + re z, im z));
    return CMPLX(2 * atan2(re below, re above), asinh(im(conj(above) * below)));
}

double complex cacosh(double complex z)
{
    double complex angle = cacos(z);
    return CMPLX(fabs(im angle), copysign(re angle, im z));
}

double complex catanh(double complex z)
{
    double x = fabs(re z), y = im z;
    return CMPLX(copysign(log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, re z),
                 atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

double complex casinh(double complex z) { return turned_right(casin(turned_left(z))); }
double complex catan(double complex z) { return turned_right(catanh(turned_left(z))); }

float crealf(float complex z) { return re z; }
float cimagf(float complex z) { return im z; }
float cabsf(float complex z) { return cabs(z); }
float cargf(float complex z) { return carg(z); }
float complex cpowf(float complex z, float complex w) { return cpow(z, w); }

#define OF_FLOATS(name) float complex name##f(float complex z) { return name(z); }
__SPU_COMPLEX_FUNCTIONS(OF_FLOATS)
