/* strtod, correctly rounded: the number is held exactly as a fraction of two long integers. */
#include "real.h"
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* No boundary between two roundings has more digits; later ones only say "a little more". */
#define MOST_DIGITS 770
/* Enough for 5^(MOST_DIGITS + 330), and for 16^MOST_DIGITS. */
#define WORDS 100

typedef struct {
    int length;
    uint32_t words[WORDS]; /* the least significant first */
} natural;

static void multiply_add(natural *n, uint32_t factor, uint32_t carry)
{
    for (int i = 0; i < n->length; i++) {
        uint64_t product = (uint64_t)n->words[i] * factor + carry;

        n->words[i] = product;
        carry = product >> 32;
    }
    if (carry)
        n->words[n->length++] = carry;
}

static void multiply_by_power(natural *n, uint32_t base, int power)
{
    while (power > 0) {
        uint32_t factor = 1;

        for (; power > 0 && factor < 1u << 29; power--)
            factor *= base;
        multiply_add(n, factor, 0);
    }
}

static int bit_length(const natural *n)
{
    return 32 * n->length - __builtin_clz(n->words[n->length - 1]);
}

static bool subtract_if_it_fits(natural *a, const natural *b)
{
    int i = a->length - 1;
    uint32_t borrow = 0;

    if (a->length < b->length)
        return false;
    if (a->length == b->length) {
        while (i > 0 && a->words[i] == b->words[i])
            i--;
        if (a->words[i] < b->words[i])
            return false;
    }
    for (i = 0; i < a->length; i++) {
        uint64_t difference = (uint64_t)a->words[i] - (i < b->length ? b->words[i] : 0) - borrow;

        a->words[i] = difference;
        borrow = difference >> 63;
    }
    while (a->length && !a->words[a->length - 1])
        a->length--;
    return true;
}

/* A number as written: digits * 5^fives * 2^twos, and a little more if digits were dropped. */
typedef struct {
    natural digits;
    int fives, twos;
    bool is_inexact;
} written;

/* Gives the first 59 or 60 bits, the last of them set if any later one is. */
static uint64_t leading_bits(written *number, int *exponent)
{
    natural *above = &number->digits, below;
    uint64_t bits = 0;
    int gap;

    below.length = below.words[0] = 1;
    multiply_by_power(above, 5, number->fives);
    multiply_by_power(&below, 5, -number->fives);
    gap = bit_length(above) - bit_length(&below);
    multiply_by_power(above, 2, -gap);
    multiply_by_power(&below, 2, gap);
#pragma nounroll
    for (int i = 0; i < 60; i++) {
        bits = bits << 1 | subtract_if_it_fits(above, &below);
        multiply_add(above, 2, 0);
    }
    *exponent = number->twos + gap - 59;
    return bits | (above->length || number->is_inexact);
}

/* Reads "e-12" or "p+3", if that is what follows. */
static int read_exponent(const char **text, char letter)
{
    const char *at = *text;
    int power = 0;
    bool negative;

    if ((*at++ | 0x20) != letter)
        return 0;
    negative = *at == '-';
    for (at += negative || *at == '+'; isdigit(*at); *text = ++at)
        if (power < 10000000)
            power = power * 10 + *at - '0';
    return negative ? -power : power;
}

/* Returns the end of the number, or NULL if there is none. */
static const char *read_number(const char *at, written *number)
{
    bool is_hex = at[0] == '0' && (at[1] | 0x20) == 'x' && isxdigit(at[at[2] == '.' ? 3 : 2]);
    bool has_point = false, has_digit = false;
    int kept = 0, places = 0;

    number->digits.length = number->is_inexact = 0;
    for (at += 2 * is_hex;; at++) {
        int digit = isdigit(*at) ? *at - '0' : (*at | 0x20) - 'a' + 10;

        if (*at == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (!(is_hex ? isxdigit(*at) : isdigit(*at)))
            break;
        has_digit = true;
        places -= has_point;
        if (kept < MOST_DIGITS) {
            multiply_add(&number->digits, is_hex ? 16 : 10, digit);
            kept += number->digits.length != 0;
        } else {
            number->is_inexact |= digit != 0;
            places++;
        }
    }
    if (!has_digit)
        return NULL;
    if (is_hex) {
        number->fives = 0;
        number->twos = 4 * places + read_exponent(&at, 'p');
    } else {
        /* Beyond these bounds, every number overflows or vanishes alike. */
        int tens = places + read_exponent(&at, 'e');
        number->fives = number->twos = tens > 310 - kept    ? 310 - kept
                                       : tens < -330 - kept ? -330 - kept
                                                            : tens;
    }
    return at;
}

static const char *read_special(const char *at, double *value)
{
    *value = INFINITY;
    if (strncasecmp(at, "inf", 3) == 0)
        return at + (strncasecmp(at, "infinity", 8) == 0 ? 8 : 3);
    if (strncasecmp(at, "nan", 3) != 0)
        return NULL;
    *value = NAN;
    if (at[3] == '(') {
        const char *inside = at + 4;

        while (isalnum(*inside) || *inside == '_')
            inside++;
        if (*inside == ')')
            return inside + 1;
    }
    return at + 3;
}

/* For a float the result is cut to 50 bits and an odd last one, so that it is rounded only once. */
static double parse(const char *text, char **end, bool for_float)
{
    const char *at = text, *stop;
    written number;
    double value = 0;
    bool negative;

    while (isspace(*at))
        at++;
    negative = *at == '-';
    at += negative || *at == '+';
    if (!(stop = read_number(at, &number))) {
        stop = read_special(at, &value);
    } else if (number.digits.length) {
        int exponent;
        uint64_t bits = leading_bits(&number, &exponent);

        if (for_float && bits & 0x1ff)
            bits = (bits & ~0x1ffull) | 0x200;
        value = __spu_pack(negative, bits, exponent);
        if (!is_ordinary(value) ||
            (for_float && (exponent_of(value) < -126 || exponent_of(value) > 127)))
            errno = ERANGE;
    }
    if (end)
        *end = (char *)(stop ? stop : text);
    return stop ? with_sign_of(value, negative ? -1.0 : 1.0) : 0;
}

double strtod(const char *text, char **end) { return parse(text, end, false); }
float strtof(const char *text, char **end) { return parse(text, end, true); }
long double strtold(const char *text, char **end) { return strtod(text, end); }
double atof(const char *text) { return strtod(text, NULL); }
