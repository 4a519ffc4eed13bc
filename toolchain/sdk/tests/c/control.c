/* Jumps, variable arguments, and what runs before and after main. */
#include <assert.h>
#include <setjmp.h>
#include <spu_intrinsics.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define TEN(x) x, x, x, x, x, x, x, x, x, x
#define HANDLERS 40

typedef struct {
    int parts[9];
} large;

/* So many ints, and then one of each other kind. */
static double total(int ints, ...)
{
    va_list list, copy;
    double sum = 0;

    va_start(list, ints);
    while (ints--)
        sum += va_arg(list, int);
    va_copy(copy, list);
    sum += va_arg(list, large).parts[8];
    sum += va_arg(list, double);
    sum += va_arg(list, long long) >> 32;
    sum += va_arg(list, vec_int4)[3];
    sum += *va_arg(list, char *);
    sum += va_arg(copy, large).parts[0];
    va_end(list);
    return sum;
}

static jmp_buf back;

static __attribute__((noinline)) int descend(int depth, int value)
{
    if (depth == 0)
        longjmp(back, value);
    return depth < 0 ? 0 : descend(depth - 1, value) * depth + value;
}

static int handled;

static void count(void) { handled++; }
static void report(void) { printf("%d handlers ", handled); }
__attribute__((constructor)) static void before(void) { printf("constructor "); }
__attribute__((destructor)) static void after(void) { puts("destructor"); }

int main(unsigned long long spe, unsigned long long argp, unsigned long long envp)
{
    volatile int jumps = 0;

    assert(spe == 0 && argp == 0x10000 && envp == 0x100000002);
#define OTHERS ((large){{1, [8] = 2}}), 0.5f, 10ll << 32, ((vec_int4){0, 0, 0, 100}), "\4"
    assert(total(1, 'a', OTHERS) == 'a' + 117.5);
    /* The structure is the first thing that does not fit the registers. */
    assert(total(70, TEN(1), TEN(1), TEN(1), TEN(1), TEN(1), TEN(1), TEN(2), OTHERS) == 80 + 117.5);
    assert(total(100, TEN(TEN(3)), OTHERS) == 300 + 117.5);

    switch (setjmp(back)) {
    case 0:
        jumps++;
        descend(5, 7);
        break;
    case 7:
        jumps++;
        descend(3, 0);
        break;
    case 1:
        jumps *= 10;
    }
    assert(jumps == 20);

    atexit(report);
    for (int i = 0; i < HANDLERS; i++)
        assert(atexit(count) == 0);
    printf("main ");
    return 0;
}
