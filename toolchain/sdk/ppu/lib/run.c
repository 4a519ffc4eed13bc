/* libspe2: running a context, what it stopped for, and callbacks. */
#include "context.h"

#include <string.h>
#include <sys/uio.h>

#define EXIT_CODES 0x2000
#define CALLBACK_CODES 0x2100
#define CODES_OF_A_KIND 0x100
#define ISOLATION_CODES 0x2200
#define ISOLATED_PROGRAM_LOADED 0x2206
#define HAS_PRINTED 0x10000
#define WANTS_INPUT 0x10001
#define INTERRUPTS_ENABLED 1u
#define RESERVED_CALLBACKS 4

struct start {
    uint32_t npc;
    bool sets_registers, calls_back;
    uint64_t registers[3][2];
};

typedef int callback(void *local_store, unsigned int argument_address);

/* The simulator serves the C library's calls, so only a class that it lacks comes here. */
static int refuse(void *local_store, unsigned int argument_address) { return -1; }

static callback *callbacks[CODES_OF_A_KIND] = {refuse, refuse, NULL, NULL, refuse};

int spe_callback_handler_register(void *handler, unsigned int number, unsigned int mode)
{
    if (!handler || number >= CODES_OF_A_KIND ||
        (mode != SPE_CALLBACK_NEW && mode != SPE_CALLBACK_UPDATE))
        return fail(EINVAL);
    if (mode == SPE_CALLBACK_NEW && (callbacks[number] || number < RESERVED_CALLBACKS))
        return fail(EACCES);
    if (mode == SPE_CALLBACK_UPDATE && !callbacks[number])
        return fail(ESRCH);
    callbacks[number] = handler;
    return 0;
}

void *spe_callback_handler_query(unsigned int number)
{
    if (number >= CODES_OF_A_KIND)
        return no_pointer(EINVAL);
    return callbacks[number] ? (void *)callbacks[number] : no_pointer(ESRCH);
}

int spe_callback_handler_deregister(unsigned int number)
{
    if (number < RESERVED_CALLBACKS)
        return fail(EACCES);
    if (!spe_callback_handler_query(number))
        return -1;
    callbacks[number] = NULL;
    return 0;
}

/* What the SPU has printed joins the PPE's streams, in order. */
static void copy_output(struct spe_context *spe, int descriptor, FILE *stream)
{
    char text[1024];
    struct iovec room = {text, sizeof text};
    long bytes;

    do {
        bytes = spe_call(OUTPUT, spe->id, descriptor, (long)&room);
        if (bytes > 0)
            fwrite(text, 1, bytes, stream);
    } while (bytes == sizeof text);
}

/* The first SPU that reads its standard input gets all that the PPE has left of it. */
static void hand_over_input(struct spe_context *spe)
{
    char *text = NULL, piece[1024];
    size_t length = 0, bytes;
    FILE *all = open_memstream(&text, &length);

    while (all && (bytes = fread(piece, 1, sizeof piece, stdin)))
        fwrite(piece, 1, bytes, all);
    if (all)
        fclose(all);
    spe_call(INPUT, spe->id, (long)text, length);
    free(text);
}

static int stopped(spe_stop_info_t *info, unsigned int reason, int detail)
{
    info->stop_reason = reason;
    info->result.spe_exit_code = detail;
    return reason == SPE_EXIT ? 0 : reason == SPE_STOP_AND_SIGNAL ? detail : fail(EFAULT);
}

static int run(struct spe_context *spe, struct start *start, spe_stop_info_t *info)
{
    for (;; start->sets_registers = false) {
        long code = spe_call(RUN, spe->id, (long)start, 0), kind = code & -CODES_OF_A_KIND;
        callback *handler = callbacks[code & (CODES_OF_A_KIND - 1)];
        int error;

        if (code == HAS_PRINTED) {
            copy_output(spe, STDOUT_FILENO, stdout);
            copy_output(spe, STDERR_FILENO, stderr);
            continue;
        }
        if (code == WANTS_INPUT) {
            hand_over_input(spe);
            continue;
        }
        if (code == ISOLATED_PROGRAM_LOADED)
            continue;
        info->spu_status = code < 0 ? -1 : code << 16 | SPE_SPU_STOPPED_BY_STOP;
        if (code < 0)
            return stopped(info, SPE_RUNTIME_FATAL, errno);
        if (kind == EXIT_CODES)
            return stopped(info, SPE_EXIT, code - EXIT_CODES);
        if ((code & ~0xf) == ISOLATION_CODES)
            return stopped(info, SPE_ISOLATION_ERROR, code & 0xf);
        if (kind != CALLBACK_CODES || !start->calls_back)
            return stopped(info, SPE_STOP_AND_SIGNAL, code);
        error = handler ? handler(__spe_map(spe, false), start->npc & ~INTERRUPTS_ENABLED) : -1;
        if (error)
            return stopped(info, SPE_CALLBACK_ERROR, error);
        /* The word after the stop was the callback's argument. */
        start->npc += 4;
    }
}

static void announce_stop(struct spe_context *spe, const spe_stop_info_t *info)
{
    struct stop *stop = malloc(sizeof *stop);

    if (!stop)
        return;
    *stop = (struct stop){*info, NULL};
    pthread_mutex_lock(&spe->lock);
    *(spe->stops ? &spe->last_stop->next : &spe->stops) = stop;
    spe->last_stop = stop;
    spe_call(SET_OWN_BIT, spe->id, true, 0);
    pthread_mutex_unlock(&spe->lock);
}

int spe_context_run(spe_context_ptr_t spe, unsigned int *entry, unsigned int flags, void *argp,
                    void *envp, spe_stop_info_t *told)
{
    struct start start = {.calls_back = !(flags & SPE_NO_CALLBACKS),
                          .registers = {{(uintptr_t)spe}, {(uintptr_t)argp}, {(uintptr_t)envp}}};
    spe_stop_info_t info = {0};
    int result;

    if (!spe)
        return fail(ESRCH);
    /* Other flags are no error, as programs pass those of spe_context_create here. */
    if (!entry)
        return fail(EINVAL);
    start.npc = *entry == SPE_DEFAULT_ENTRY ? spe->entry : *entry;
    /* A program that goes on from a stop keeps its registers. */
    start.sets_registers = start.npc == spe->entry;
    if (start.sets_registers && flags & SPE_RUN_USER_REGS)
        memcpy(start.registers, argp, sizeof start.registers);
    if (spe->gang)
        spe->gang->has_run = true;
    result = run(spe, &start, &info);
    *entry = start.npc;
    if (told)
        *told = info;
    if (spe->flags & SPE_EVENTS_ENABLE)
        announce_stop(spe, &info);
    return result;
}

int spe_stop_info_read(spe_context_ptr_t spe, spe_stop_info_t *info)
{
    struct stop *stop;

    if (!spe)
        return fail(ESRCH);
    if (!info)
        return fail(EINVAL);
    if (!(spe->flags & SPE_EVENTS_ENABLE))
        return fail(ENOTSUP);
    pthread_mutex_lock(&spe->lock);
    if ((stop = spe->stops) && !(spe->stops = stop->next))
        spe_call(SET_OWN_BIT, spe->id, false, 0);
    pthread_mutex_unlock(&spe->lock);
    if (!stop)
        return fail(EAGAIN);
    *info = stop->info;
    free(stop);
    return 0;
}
