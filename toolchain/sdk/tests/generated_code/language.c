/* Calls, frames and control flow that no random program has. */
#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))

static volatile int one = 1;

struct tiny { char a; };
struct odd { short a; char b[21]; };
struct wide { int a[200]; };
struct huge { int a[700]; };
struct bits { unsigned a : 3; int b : 11; unsigned long long c : 45; _Bool d : 1; } __attribute__((packed));

APART struct tiny next_tiny(struct tiny t) { t.a++; return t; }
APART struct odd next_odd(char c, struct odd o) { o.b[20] += c; o.a--; return o; }
APART struct huge next_huge(struct huge h, int last) { h.a[699] += last; return h; }

/* The second does not fit the registers that are left. */
APART int sum_wide(struct wide first, struct wide second, signed char after)
{
    int sum = after;
    for (int i = 0; i < 200; i++)
        sum += first.a[i] * 3 - second.a[i];
    return sum;
}

APART double total(const char *kinds, ...)
{
    va_list list, again;
    double sum = 0;

    va_start(list, kinds);
    va_copy(again, list);
    for (; *kinds; kinds++) {
        sum *= 1.25;
        switch (*kinds) {
        case 'i': sum += va_arg(list, int); break;
        case 'l': sum += va_arg(list, long long); break;
        case 'd': sum += va_arg(list, double); break;
        case 'o': sum += va_arg(list, struct odd).b[20]; break;
        default: sum += va_arg(list, struct wide).a[199];
        }
    }
    sum += va_arg(again, int);
    va_end(again);
    va_end(list);
    return sum;
}

#define TEN(p) p##0, p##1, p##2, p##3, p##4, p##5, p##6, p##7, p##8, p##9
#define EIGHTY(p) TEN(p##1), TEN(p##2), TEN(p##3), TEN(p##4), TEN(p##5), TEN(p##6), TEN(p##7), TEN(p##8)
APART int eighty(EIGHTY(int a)) { return a10 - a45 + 3 * a81 + 5 * a82 + 7 * a89; }

APART int grown(int n)
{
    int sum = 0;
    char *kept = alloca(n);

    memset(kept, 5, n);
    for (int size = 1; size < n; size += 9) {
        int numbers[size];
        for (int i = 0; i < size; i++)
            numbers[i] = i * one;
        sum += numbers[size / 2] + eighty(EIGHTY(1));
    }
    return sum + kept[n - 1];
}

APART int aligned_and_far(int at)
{
    char near[3] = {1, 2, 3};
    volatile int far[12000];
    volatile char line[128] __attribute__((aligned(128)));
    volatile unsigned address = (unsigned)line;

    far[at] = 7, far[11999] = 9, line[at % 128] = 4;
    return far[at] + far[11999] + line[at % 128] + near[one] + address % 128;
}

APART int interpret(const char *code)
{
    static void *const actions[] = {&&stop, &&add, &&twice};
    int value = 0;

    goto *actions[(int)*code++];
add:
    value += 3;
    goto *actions[(int)*code++];
twice:
    value *= 2;
    goto *actions[(int)*code++];
stop:
    return value;
}

APART void duff(char *to, const char *from, int count)
{
    int passes = (count + 3) / 4;

    switch (count % 4) {
    case 0: do { *to++ = *from++;
    case 3: *to++ = *from++;
    case 2: *to++ = *from++;
    case 1: *to++ = *from++; } while (--passes > 0);
    }
}

/* More values than registers, and all needed after a call. */
#define EACH(f) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15)
#define MAKE(n) unsigned a##n = n * one, b##n = one + n, c##n = one ^ n, d##n = n - one, e##n = one << n, \
    f##n = one | n, g##n = one - n, h##n = one * 7, i##n = one & n, j##n = n >> one;
#define TURN(n) t = a##n; a##n = b##n + c##n; b##n = d##n ^ e##n; c##n += f##n; d##n -= g##n; e##n += h##n; \
    f##n ^= i##n; g##n += j##n; h##n += sum; i##n += t; j##n ^= t; sum = sum * 3 + t;
APART unsigned crowded(int turns)
{
    unsigned sum = 0, t;
    EACH(MAKE)
    while (turns--) {
        EACH(TURN)
        sum += interpret("\1");
    }
    return sum;
}

APART int old_style(c, f) char c; float f; { return c + f; }
APART _Bool is_odd(_Bool invert, int n) { return invert ^ (n & 1); }
APART _Complex double squared(_Complex double z) { return z * z; }

static int constructed;
__attribute__((constructor)) static void construct(void) { constructed = one + 10; }
extern int absent(void) __attribute__((weak));
int other_name(const char *) __attribute__((alias("interpret")));
static struct { const char *text; int *place; long long big; float small; } table[] = {{"a\"\\\n\377" + 1, &constructed, -5, 0.5f}};

int main(void)
{
    static struct wide first, second;
    static struct huge large;
    struct tiny t = {7};
    struct odd o = {-3, "abcdefghijklmnopqrstu"};
    volatile struct bits b = {5, -900, 1ull << 44, 1};
    struct odd (*volatile indirect)(char, struct odd) = next_odd;
    char text[12] = "";

    for (int i = 0; i < 200; i++)
        first.a[i] = i, second.a[i] = i * i;
    o = indirect(2, next_odd(1, o));
    printf("%d %d %d\n", next_tiny(t).a, o.a, o.b[20]);
    printf("%d %d\n", next_huge(next_huge(large, 4), 5).a[699], sum_wide(first, second, -100));
    printf("%.17g\n", total("ildowwoi", -1, 1ll << 40, 0.5, o, first, second, o, 9));
    printf("%.17g\n", total("iiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiii", EIGHTY(1)));
    printf("%d %d %d\n", eighty(EIGHTY(1)), grown(100), aligned_and_far(10000 * one));
    duff(text, "hello, cell", 10 * one);
    printf("%d %s %u\n", other_name("\1\2\1\2"), text, crowded(20));
    b.b -= 5, b.c += 77, b.a++;
    printf("%d %d %llu %d\n", b.a, b.b, (unsigned long long)b.c, b.d);
    printf("%d %d %d %g\n", old_style(300, 2.5), is_odd(one, 2), is_odd(one, 3), __imag__ squared(one + 2i));
    printf("%d %d %d %lld %g\n", *table[one - 1].place, !absent, table[one - 1].text[3], table[one - 1].big, table[one - 1].small);
    if (constructed != 11)
        return 1;
}
