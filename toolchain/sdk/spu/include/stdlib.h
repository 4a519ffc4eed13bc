#ifndef _STDLIB_H
#define _STDLIB_H

#include <alloca.h>
#include <bits/declarations.h>
#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 0x7fffffff
#define MB_CUR_MAX 1

typedef struct {
    int quot, rem;
} div_t;
typedef struct {
    long quot, rem;
} ldiv_t;
typedef struct {
    long long quot, rem;
} lldiv_t;

__BEGIN_DECLS
/* Every block is aligned for a vector, and fills whole quadwords. */
#define __SPU_ALLOCATES __attribute__((__assume_aligned__(16)))
void *malloc(size_t) __SPU_ALLOCATES;
void *calloc(size_t, size_t) __SPU_ALLOCATES;
void *realloc(void *, size_t) __SPU_ALLOCATES;
void *memalign(size_t, size_t) __SPU_ALLOCATES;
void *aligned_alloc(size_t, size_t) __SPU_ALLOCATES;
int posix_memalign(void **, size_t, size_t);
void free(void *);

void abort(void) __SPU_NORETURN;
void exit(int) __SPU_NORETURN;
void _Exit(int) __SPU_NORETURN;
int atexit(void (*)(void));
char *getenv(const char *);
int system(const char *);
int mkstemp(char *);
char *mktemp(char *);

double atof(const char *);
int atoi(const char *);
long atol(const char *);
long long atoll(const char *);
double strtod(const char *, char **);
float strtof(const char *, char **);
long double strtold(const char *, char **);
long strtol(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);

void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));

int rand(void);
int rand_r(unsigned int *);
void srand(unsigned int);
long random(void);
void srandom(unsigned int);
double drand48(void);
long lrand48(void);
long mrand48(void);
void srand48(long);

int abs(int);
long labs(long);
long long llabs(long long);
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
__END_DECLS

#endif
