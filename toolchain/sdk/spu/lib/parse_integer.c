/* strtol and its kin. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

static int digit_value(int c)
{
    return isdigit(c) ? c - '0' : isalpha(c) ? (c | 0x20) - 'a' + 10 : 36;
}

/* `most` is the largest value of the type, which `is_signed` lets go one further below zero. */
static uint64_t parse(const char *text, char **end, int base, uint64_t most, bool is_signed)
{
    const char *at = text, *digits;
    uint64_t value = 0;
    bool negative, overflowed = false;

    if (end)
        *end = (char *)text;
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    while (isspace((unsigned char)*at))
        at++;
    negative = *at == '-';
    at += negative || *at == '+';
    if ((base == 0 || base == 16) && at[0] == '0' && (at[1] | 0x20) == 'x' && isxdigit(at[2]))
        base = 16, at += 2;
    else if (base == 0)
        base = *at == '0' ? 8 : 10;

    for (digits = at; digit_value(*at) < base; at++) {
        uint64_t low = (value & UINT32_MAX) * (uint32_t)base + digit_value(*at);
        uint64_t high = (value >> 32) * (uint32_t)base + (low >> 32);

        overflowed |= high >> 32 != 0;
        value = high << 32 | (uint32_t)low;
    }
    if (end && at > digits)
        *end = (char *)at;
    most += is_signed && negative;
    if (overflowed || value > most) {
        errno = ERANGE;
        return most;
    }
    return negative ? -value : value;
}

#define PARSER(Integer, name, most)                                                                \
    Integer name(const char *text, char **end, int base)                                           \
    {                                                                                              \
        return parse(text, end, base, most, (Integer)-1 < 1);                                      \
    }
PARSER(long, strtol, LONG_MAX)
PARSER(unsigned long, strtoul, ULONG_MAX)
PARSER(long long, strtoll, LLONG_MAX)
PARSER(unsigned long long, strtoull, ULLONG_MAX)
PARSER(intmax_t, strtoimax, INTMAX_MAX)
PARSER(uintmax_t, strtoumax, UINTMAX_MAX)

int atoi(const char *text) { return strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
long long atoll(const char *text) { return strtoll(text, NULL, 10); }
