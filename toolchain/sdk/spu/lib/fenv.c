/* The floating-point environment, in the FPSCR. */
#include <fenv.h>
#include <float.h>
#include <spu_intrinsics.h>

/* Where each group of flags lies: its first bit among the FE_ macros, how many there are, and the
   FPSCR's word and bit. */
static const struct group {
    unsigned char macro_bit, count, word, bit;
} groups[] = {
    {0, 3, 0, 0},  {3, 1, 3, 11},  {4, 3, 1, 0},  {7, 1, 3, 10}, {8, 3, 2, 0},
    {11, 1, 3, 9}, {12, 3, 3, 0},  {15, 1, 3, 8}, {16, 6, 1, 8}, {22, 6, 2, 8},
};
#define EACH_GROUP(g)                                                                              \
    for (const struct group *g = groups; g < groups + sizeof groups / sizeof *g; g++)

static vec_uint4 in_register(int flags)
{
    vec_uint4 bits = {0};

    EACH_GROUP(g)
        bits[g->word] |= (flags >> g->macro_bit & ((1 << g->count) - 1)) << g->bit;
    return bits;
}

int fetestexcept(int wanted)
{
    vec_uint4 bits = spu_mffpscr();
    int flags = 0;

    EACH_GROUP(g)
        flags |= (bits[g->word] >> g->bit & ((1 << g->count) - 1)) << g->macro_bit;
    return flags & wanted;
}

int fesetexceptflag(const fexcept_t *flags, int wanted)
{
    spu_mtfpscr(spu_sel(spu_mffpscr(), in_register(*flags), in_register(wanted)));
    return 0;
}

int fegetexceptflag(fexcept_t *flags, int wanted)
{
    *flags = fetestexcept(wanted);
    return 0;
}

int feclearexcept(int flags) { return fesetexceptflag(&(fexcept_t){0}, flags); }
int feraiseexcept(int flags) { return fesetexceptflag(&(fexcept_t){-1}, flags); }

int fegetround(void) { return spu_mffpscr()[0] & (__FE_MODE | __FE_MODE_1); }
int __spu_rounding(void) { return 16 | fegetround() >> 8; }

int fesetround(int mode)
{
    const vec_uint4 both = {__FE_MODE | __FE_MODE_1};

    if (mode & ~both[0])
        return -1;
    spu_mtfpscr(spu_sel(spu_mffpscr(), (vec_uint4)spu_splats(mode), both));
    return 0;
}

const fenv_t __spu_default_environment = {0};

int fegetenv(fenv_t *environment)
{
    *environment = spu_mffpscr();
    return 0;
}

int fesetenv(const fenv_t *environment)
{
    spu_mtfpscr(*environment);
    return 0;
}

int feholdexcept(fenv_t *environment) { return fegetenv(environment) | feclearexcept(-1); }

int feupdateenv(const fenv_t *environment)
{
    int raised = fetestexcept(-1);

    fesetenv(environment);
    return feraiseexcept(raised);
}
