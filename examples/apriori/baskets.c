/* Reads a basket from each line that starts with a digit. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include "apriori.h"

#define MAX_ITEM 1000000

static char *read_whole(const char *path, long *bytes)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) || (*bytes = ftell(file)) < 0)
        fail(path, strerror(errno));
    char *text = allocate(*bytes + 2, 1);
    rewind(file);
    if (fread(text, 1, *bytes, file) != (size_t)*bytes)
        fail(path, "cannot be read");
    fclose(file);
    text[*bytes] = '\n';
    return text;
}

static int is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Adds the basket on the line at `at`, and gives the end of that line. */
static const char *add_basket(baskets_t *baskets, const char *at)
{
    uint32_t *basket = baskets->words + baskets->word_count;
    size_t length = 0;
    while (*at != '\n') {
        if (!is_digit(*at)) {
            at++;
            continue;
        }
        uint32_t id = 0;
        while (is_digit(*at) && id <= MAX_ITEM)
            id = 10 * id + (*at++ - '0');
        if (id++ > MAX_ITEM)
            fail("an item", "is above a million");
        size_t place = 0;
        while (place < length && basket[place] != id)
            place++;
        if (place == length)
            basket[length++] = id;
        if (id > baskets->largest_id)
            baskets->largest_id = id;
    }
    length = (length + 3) & ~(size_t)3;
    basket[length - 4] |= LAST_VECTOR;
    baskets->word_count += length;
    baskets->count++;
    return at;
}

baskets_t read_baskets(const char *path)
{
    long bytes;
    char *text = read_whole(path, &bytes);
    /* At worst, a digit and a line feed become a vector. */
    baskets_t baskets = {.words = allocate(bytes / 2 + 1, 16)};
    for (const char *at = text; at < text + bytes; at++) {
        if (is_digit(*at))
            at = add_basket(&baskets, at);
        while (*at != '\n')
            at++;
    }
    return baskets;
}
