/* What runs at exit, and the ways to fail. exit itself is in crt0.s. */
#include <assert.h>
#include <spu_intrinsics.h>
#include <stdio.h>
#include <stdlib.h>

/* C promises this many; more come from the heap. */
#define HANDLERS_IN_BATCH 32

extern void (*__spu_exit_hook)(void);

static struct batch {
    struct batch *earlier;
    int count;
    struct handler {
        void (*function)(void *);
        void *argument;
    } handlers[HANDLERS_IN_BATCH];
} first, *latest;

void *__dso_handle;

static void run_handlers(void)
{
    while (latest) {
        if (latest->count == 0) {
            latest = latest->earlier;
        } else {
            struct handler handler = latest->handlers[--latest->count];
            handler.function(handler.argument);
        }
    }
}

int __cxa_atexit(void (*function)(void *), void *argument, void *module)
{
    (void)module;
    if (!latest)
        latest = &first;
    if (latest->count == HANDLERS_IN_BATCH) {
        struct batch *more = malloc(sizeof *more);

        if (!more)
            return -1;
        more->earlier = latest;
        more->count = 0;
        latest = more;
    }
    latest->handlers[latest->count++] = (struct handler){function, argument};
    __spu_exit_hook = run_handlers;
    return 0;
}

int atexit(void (*function)(void)) { return __cxa_atexit((void (*)(void *))function, NULL, NULL); }

/* A halt is a fault, so the simulator says which line led here. */
__attribute__((noinline)) void abort(void)
{
    for (;;)
        spu_hcmpeq(0, 0);
}

void __spu_assertion_failed(const char *file, int line, const char *function, const char *claim)
{
    fprintf(stderr, "%s:%d: %s: assertion `%s` failed\n", file, line, function, claim);
    abort();
}
