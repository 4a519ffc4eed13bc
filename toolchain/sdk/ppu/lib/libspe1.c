/* libspe 1, over libspe2. */
#include "context.h"

#include <libspe.h>
#include <string.h>

struct thread {
    spe_context_ptr_t spe;
    spe_gid_t group;
    pthread_t thread;
    void *argp, *envp;
    unsigned int run_flags;
    char registers[48];
    int status;
    volatile bool has_ended;
};

/* Every thread here has the same policy and priority, so a group is only a name. */
spe_gid_t spe_create_group(int policy, int priority, int has_events) { return malloc(1); }
int spe_group_max(spe_gid_t group) { return spe_cpu_info_get(SPE_COUNT_USABLE_SPES, -1); }
int spe_count_physical_spes(void) { return spe_cpu_info_get(SPE_COUNT_PHYSICAL_SPES, -1); }
spe_program_handle_t *spe_open_image(const char *path) { return spe_image_open(path); }
int spe_close_image(spe_program_handle_t *program) { return spe_image_close(program); }

int spe_destroy_group(spe_gid_t group)
{
    free(group);
    return group ? 0 : fail(ESRCH);
}

static void *run(void *argument)
{
    struct thread *own = argument;
    unsigned int entry = SPE_DEFAULT_ENTRY;
    spe_stop_info_t info;
    int result;

    do
        result = spe_context_run(own->spe, &entry, own->run_flags, own->argp, own->envp, &info);
    while (result > 0);
    own->status = result ? SIGILL : info.result.spe_exit_code << 8;
    own->has_ended = true;
    return NULL;
}

speid_t spe_create_thread(spe_gid_t group, spe_program_handle_t *program, void *argp, void *envp,
                          unsigned long mask, int flags)
{
    struct thread *own = calloc(1, sizeof *own);
    int error;

    if (!own)
        return NULL;
    *own = (struct thread){spe_context_create(flags & ~SPE_USER_REGS, NULL), group, 0, argp, envp};
    if (flags & SPE_USER_REGS) {
        own->run_flags = SPE_RUN_USER_REGS;
        own->argp = memcpy(own->registers, argp, sizeof own->registers);
    }
    error = !own->spe || spe_program_load(own->spe, program) < 0
                ? errno
                : pthread_create(&own->thread, NULL, run, own);
    if (!error)
        return own;
    spe_context_destroy(own->spe);
    free(own);
    return no_pointer(error);
}

static spe_context_ptr_t context(speid_t id) { return id ? ((struct thread *)id)->spe : NULL; }

spe_gid_t spe_get_group(speid_t id) { return id ? ((struct thread *)id)->group : no_pointer(ESRCH); }

int spe_wait(speid_t id, int *status, int options)
{
    struct thread *own = id;

    if (!own)
        return fail(ESRCH);
    if (options & WNOHANG && !own->has_ended)
        return fail(EAGAIN);
    pthread_join(own->thread, NULL);
    if (status)
        *status = own->status;
    spe_context_destroy(own->spe);
    free(own);
    return 0;
}

void *spe_get_ls(speid_t id) { return spe_ls_area_get(context(id)); }
void *spe_get_ps_area(speid_t id, enum ps_area area) { return spe_ps_area_get(context(id), area); }
int spe_stat_in_mbox(speid_t id) { return spe_in_mbox_status(context(id)); }
int spe_stat_out_mbox(speid_t id) { return spe_out_mbox_status(context(id)); }
int spe_stat_out_intr_mbox(speid_t id) { return spe_out_intr_mbox_status(context(id)); }

unsigned int spe_read_out_mbox(speid_t id)
{
    unsigned int word;

    return spe_out_mbox_read(context(id), &word, 1) == 1 ? word : -1u;
}

int spe_write_in_mbox(speid_t id, unsigned int word)
{
    return spe_in_mbox_write(context(id), &word, 1, SPE_MBOX_ALL_BLOCKING) == 1 ? 0 : -1;
}

int spe_write_signal(speid_t id, unsigned int which, unsigned int word)
{
    return spe_signal_write(context(id), which, word);
}

#define COMMAND(name)                                                                              \
    int spe_mfc_##name(speid_t id, unsigned int ls, void *ea, unsigned int size, unsigned int tag, \
                       unsigned int tid, unsigned int rid)                                         \
    {                                                                                              \
        return spe_mfcio_##name(context(id), ls, ea, size, tag, tid, rid);                         \
    }
COMMAND(put)
COMMAND(putb)
COMMAND(putf)
COMMAND(get)
COMMAND(getb)
COMMAND(getf)

#define TAG_STATUS(name, behaviour)                                                                \
    int spe_mfc_read_tag_status_##name(speid_t id, unsigned int mask)                              \
    {                                                                                              \
        unsigned int idle;                                                                         \
                                                                                                   \
        return spe_mfcio_tag_status_read(context(id), mask, behaviour, &idle) ? -1 : (int)idle;    \
    }
TAG_STATUS(all, SPE_TAG_ALL)
TAG_STATUS(any, SPE_TAG_ANY)
TAG_STATUS(immediate, SPE_TAG_IMMEDIATE)
