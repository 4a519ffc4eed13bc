/* Strings, characters, and numbers to and from text. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <spu_intrinsics.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAME(a, b) assert(strcmp(a, b) == 0)
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define MARKS "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

static void strings(void)
{
    char text[24], *rest = text;
    const char *path = "a/bb/ccc";

    assert(strcmp("a", "b") < 0 && strcmp("\xff", "a") > 0 && strcmp("ab", "a") > 0);
    assert(strncmp("abc", "abd", 2) == 0 && strncmp("abc", "abd", 3) < 0);
    assert(strcasecmp("Cell", "cELL") == 0 && strncasecmp("a", "B", 9) < 0);
    SAME(strncat(strcat(strcpy(text, "one"), " two"), " three", 3), "one two th");
    assert(memcmp(strncpy(text, "x", 3), "x\0\0 two", 7) == 0);
    assert(memcmp(strncpy(text, "long", 2), "lo\0 ", 4) == 0);
    assert(stpcpy(text, "abc") == text + 3 && strnlen(text, 2) == 2);
    assert(strlcat(text, "defg", 6) == 7 && strlcpy(text + 5, "z", 0) == 1);
    SAME(text, "abcde");
    assert(memccpy(text, path, '/', 8) == text + 2 && !memccpy(text, path, '?', 8));
    assert(strchr(path, '/') == path + 1 && strrchr(path, '/') == path + 4);
    assert(strchr(path, 0) == path + 8 && !strchr(path, 'x') && !strrchr(path, 'x'));
    assert(strspn(path, "/ab") == 5 && strcspn(path, "cb") == 2 && strpbrk(path, "c") == path + 5);
    assert(strstr(path, "b/c") == path + 3 && strstr(path, "") == path && !strstr(path, "cccc"));
    SAME(strtok(strcpy(text, ", a,, b "), ", "), "a");
    SAME(strtok(NULL, ", "), "b");
    assert(!strtok(NULL, ", ") && !strtok(NULL, ", "));
    strcpy(text, ",x");
    SAME(strsep(&rest, ","), "");
    SAME(strsep(&rest, ","), "x");
    SAME(strdup(path), path);
    SAME(strndup(path, 4), "a/bb");
    SAME(strerror(ENOENT), "No such file or directory");
    SAME(strerror(-1), "Unknown error");
}

static void class(int (*test)(int), const char *members)
{
    for (int c = EOF; c < 256; c++)
        assert(!test(c) == !(c > 0 && strchr(members, c)));
}

static void characters(void)
{
    class(isalpha, LOWER UPPER);
    class(isalnum, LOWER UPPER DIGITS);
    class(islower, LOWER);
    class(isupper, UPPER);
    class(isdigit, DIGITS);
    class(isxdigit, DIGITS "abcdefABCDEF");
    class(ispunct, MARKS);
    class(isgraph, LOWER UPPER DIGITS MARKS);
    class(isprint, LOWER UPPER DIGITS MARKS " ");
    class(isspace, " \t\n\v\f\r");
    class(isblank, " \t");
    assert(iscntrl(0) && iscntrl(127) && !iscntrl(' '));
    assert(toupper('z') == 'Z' && tolower('A') == 'a' && tolower('[') == '[' &&
           toupper(EOF) == EOF);
}

#define PARSES(call, value, rest, error)                                                           \
    errno = 0;                                                                                     \
    assert(call == value && errno == error && strcmp(end, rest) == 0)

static void numbers(void)
{
    char *end;

    PARSES(strtol(" -0x1Fg", &end, 0), -31, "g", 0);
    PARSES(strtol("+0179", &end, 0), 15, "9", 0);
    PARSES(strtol("0xg", &end, 16), 0, "xg", 0);
    PARSES(strtol(" -", &end, 10), 0, " -", 0);
    PARSES(strtol("zZ", &end, 36), 1295, "", 0);
    PARSES(strtol("1", &end, 1), 0, "1", EINVAL);
    PARSES(strtol("-2147483648", &end, 10), LONG_MIN, "", 0);
    PARSES(strtol("-2147483649", &end, 10), LONG_MIN, "", ERANGE);
    PARSES(strtol("2147483648", &end, 10), LONG_MAX, "", ERANGE);
    PARSES(strtoul("-1", &end, 10), ULONG_MAX, "", 0);
    PARSES(strtoll("-9223372036854775808", &end, 10), LLONG_MIN, "", 0);
    PARSES(strtoull("18446744073709551615", &end, 10), ULLONG_MAX, "", 0);
    PARSES(strtoull("18446744073709551616!", &end, 10), ULLONG_MAX, "!", ERANGE);
    PARSES(strtod(" 1.5e+", &end), 1.5, "e+", 0);
    PARSES(strtod("-0x1.8p-1.", &end), -0.75, ".", 0);
    PARSES(strtod("0x.p1", &end), 0, "x.p1", 0);
    PARSES(strtod("-.e1", &end), 0, "-.e1", 0);
    PARSES(strtod("-Infinite", &end), -HUGE_VAL, "inite", 0);
    PARSES(strtod("1e309", &end), HUGE_VAL, "", ERANGE);
    PARSES(isnan(strtod("nan(1)x", &end)), 1, "x", 0);
    assert(atoi("12x") == 12 && atoll("-5000000000") == -5000000000 && atof("0.1") == 0.1);
}

static void formats(void)
{
    char text[64], *made;
    int64_t large;
    float real;

    assert(sprintf(text, "%-3d|%5.2f|%s|%" PRIx64, 7, 2.5f, "x", UINT64_MAX) == 28);
    SAME(text, "7  | 2.50|x|ffffffffffffffff");
    assert(snprintf(text, 4, "%d", 123456) == 6);
    SAME(text, "123");
    sprintf(text, "%,vld", (vec_int4){1, -2, 3, 4});
    SAME(text, "1,-2,3,4");
    assert(asprintf(&made, "%c%03u", 'a', 5) == 4);
    SAME(made, "a005");
    assert(sscanf("-8000000000 0.25 word", "%" SCNd64 "%f%3s", &large, &real, text) == 3);
    assert(large == -8000000000 && real == 0.25f);
    SAME(text, "wor");
    assert(!fopen("absent", "r") && errno != 0);
}

int main(void)
{
    strings();
    characters();
    numbers();
    formats();
    return 0;
}
