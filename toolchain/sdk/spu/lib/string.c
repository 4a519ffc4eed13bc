/* The rest of string.h and strings.h. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void *mempcpy(void *to, const void *from, size_t size)
{
    return (char *)memcpy(to, from, size) + size;
}

void *memccpy(void *to, const void *from, int stop, size_t size)
{
    const char *found = memchr(from, stop, size);
    void *end = mempcpy(to, from, found ? (size_t)(found + 1 - (const char *)from) : size);

    return found ? end : NULL;
}

size_t strnlen(const char *text, size_t most)
{
    const char *end = memchr(text, 0, most);
    return end ? (size_t)(end - text) : most;
}

char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }
char *stpcpy(char *to, const char *from) { return (char *)mempcpy(to, from, strlen(from) + 1) - 1; }

char *strncpy(char *to, const char *from, size_t size)
{
    size_t length = strnlen(from, size);

    memset(mempcpy(to, from, length), 0, size - length);
    return to;
}

char *strcat(char *to, const char *from)
{
    strcpy(to + strlen(to), from);
    return to;
}

char *strncat(char *to, const char *from, size_t most)
{
    *(char *)mempcpy(to + strlen(to), from, strnlen(from, most)) = 0;
    return to;
}

size_t strlcpy(char *to, const char *from, size_t room)
{
    if (room)
        *(char *)mempcpy(to, from, strnlen(from, room - 1)) = 0;
    return strlen(from);
}

size_t strlcat(char *to, const char *from, size_t room)
{
    size_t used = strnlen(to, room);
    return used + strlcpy(to + used, from, room - used);
}

char *strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);

    if (copy)
        *(char *)mempcpy(copy, text, length) = 0;
    return copy;
}

char *strdup(const char *text) { return strndup(text, -1); }

int strncmp(const char *a, const char *b, size_t most)
{
    for (; most; most--, a++, b++)
        if (*a != *b || !*a)
            return (unsigned char)*a - (unsigned char)*b;
    return 0;
}

int strcmp(const char *a, const char *b)
{
    while (*a == *b && *a)
        a++, b++;
    return (unsigned char)*a - (unsigned char)*b;
}

int strncasecmp(const char *a, const char *b, size_t most)
{
    for (; most; most--, a++, b++) {
        int difference = tolower((unsigned char)*a) - tolower((unsigned char)*b);

        if (difference || !*a)
            return difference;
    }
    return 0;
}

int strcasecmp(const char *a, const char *b) { return strncasecmp(a, b, -1); }
int strcoll(const char *a, const char *b) { return strcmp(a, b); }
size_t strxfrm(char *to, const char *from, size_t room) { return strlcpy(to, from, room); }

char *strchr(const char *text, int wanted) { return memchr(text, wanted, strlen(text) + 1); }

char *strrchr(const char *text, int wanted)
{
    for (size_t at = strlen(text) + 1; at--;)
        if (text[at] == (char)wanted)
            return (char *)text + at;
    return NULL;
}

/* The length of the start of `text` whose characters are all in `set`, or all outside it. */
static size_t span(const char *text, const char *set, int inside)
{
    size_t length = 0, members = strlen(set);

    while (text[length] && (memchr(set, text[length], members) != NULL) == inside)
        length++;
    return length;
}

size_t strspn(const char *text, const char *set) { return span(text, set, 1); }
size_t strcspn(const char *text, const char *set) { return span(text, set, 0); }

char *strpbrk(const char *text, const char *set)
{
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strstr(const char *text, const char *wanted)
{
    size_t length = strlen(wanted);
    const char *end = text + strlen(text);

    if (length == 0)
        return (char *)text;
    while ((text = memchr(text, *wanted, end - text)) && (size_t)(end - text) >= length) {
        if (memcmp(text, wanted, length) == 0)
            return (char *)text;
        text++;
    }
    return NULL;
}

char *strsep(char **rest, const char *separators)
{
    char *field = *rest;

    if (field && (*rest = strpbrk(field, separators)))
        *(*rest)++ = 0;
    return field;
}

char *strtok_r(char *text, const char *separators, char **rest)
{
    char *token;

    if (text)
        *rest = text;
    do
        token = strsep(rest, separators);
    while (token && !*token);
    return token;
}

char *strtok(char *text, const char *separators)
{
    static char *rest;
    return strtok_r(text, separators, &rest);
}

int bcmp(const void *a, const void *b, size_t size) { return memcmp(a, b, size); }
void bcopy(const void *from, void *to, size_t size) { memmove(to, from, size); }
void bzero(void *to, size_t size) { memset(to, 0, size); }
int ffs(int word) { return word ? __builtin_ctz(word) + 1 : 0; }
