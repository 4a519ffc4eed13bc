/* The parts of stdio.h that are not a host call and nothing else. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void __spu_perror(const char *prefix, int error);
char *__spu_tmpnam(char *name);

/* The body of a function that hands its unnamed arguments to `call` as `arguments`. */
#define WITH_ARGUMENTS(call)                                                                       \
    {                                                                                              \
        va_list arguments;                                                                         \
        int result;                                                                                \
                                                                                                   \
        va_start(arguments, format);                                                               \
        result = call;                                                                             \
        va_end(arguments);                                                                         \
        return result;                                                                             \
    }

int printf(const char *format, ...) WITH_ARGUMENTS(vprintf(format, arguments))
int fprintf(FILE *file, const char *format, ...) WITH_ARGUMENTS(vfprintf(file, format, arguments))
int sprintf(char *to, const char *format, ...) WITH_ARGUMENTS(vsprintf(to, format, arguments))
int snprintf(char *to, size_t room, const char *format, ...)
    WITH_ARGUMENTS(vsnprintf(to, room, format, arguments))
int asprintf(char **to, const char *format, ...) WITH_ARGUMENTS(vasprintf(to, format, arguments))
int scanf(const char *format, ...) WITH_ARGUMENTS(vscanf(format, arguments))
int fscanf(FILE *file, const char *format, ...) WITH_ARGUMENTS(vfscanf(file, format, arguments))
int sscanf(const char *text, const char *format, ...)
    WITH_ARGUMENTS(vsscanf(text, format, arguments))

int vasprintf(char **to, const char *format, va_list arguments)
{
    int length = vsnprintf(NULL, 0, format, arguments);

    *to = length < 0 ? NULL : malloc(length + 1);
    return *to ? vsprintf(*to, format, arguments) : -1;
}

int fgetpos(FILE *file, fpos_t *position) { return (*position = ftell(file)) < 0 ? -1 : 0; }
int fsetpos(FILE *file, const fpos_t *position) { return fseek(file, *position, SEEK_SET); }
void perror(const char *prefix) { __spu_perror(prefix, errno); }

char *tmpnam(char *name)
{
    static char own[L_tmpnam];
    return __spu_tmpnam(name ? name : own);
}
