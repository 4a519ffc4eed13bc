/* libspe2: contexts, gangs, their mapped areas, and facts about the machine. */
#include "context.h"

#define KNOWN_FLAGS                                                                                \
    (SPE_CFG_SIGNOTIFY1_OR | SPE_CFG_SIGNOTIFY2_OR | SPE_MAP_PS | SPE_ISOLATE |                    \
     SPE_ISOLATE_EMULATE | SPE_EVENTS_ENABLE | SPE_AFFINITY_MEMORY | SPE_NOSCHED)
#define SPES_ON_A_CHIP 8
#define PAGE_BITS 12
#define VERSION_REGISTER 287
#define POWERXCELL_VERSION 0x00703000

/* Guards every gang. */
static pthread_mutex_t gangs = PTHREAD_MUTEX_INITIALIZER;
/* How many there are, and how often one has been made that had no SPE. */
static volatile int contexts, crowdings;

static int information(enum information wanted)
{
    static int known[LOCAL_STORE_BYTES + 1];

    return known[wanted] ? known[wanted] : (known[wanted] = spe_call(INFO, wanted, 0, 0));
}

static int cpu_type(void)
{
    unsigned long version;

    __asm__ volatile("mfspr %0, %1" : "=r"(version) : "i"(VERSION_REGISTER));
    return version >= POWERXCELL_VERSION ? SPE_CPU_IS_CELLEDP : SPE_CPU_IS_CELLBE;
}

/* The SPEs fill one chip after another. */
static int on_node(int spes, int node)
{
    int each = information(CHIPS) > 1 ? information(PHYSICAL_SPES) / information(CHIPS) : spes;
    int rest = spes - node * each;

    return node < 0 ? spes : rest < 0 ? 0 : rest < each ? rest : each;
}

int spe_cpu_info_get(int wanted, int node)
{
    if (node < -1 || (node > 0 && node >= information(CHIPS)))
        return fail(EINVAL);
    switch (wanted) {
    case SPE_COUNT_PHYSICAL_CPU_NODES:
        return node == -1 ? information(CHIPS) : fail(EINVAL);
    /* Programs start a thread for each of either, so `--spes` must limit both. */
    case SPE_COUNT_PHYSICAL_SPES:
    case SPE_COUNT_USABLE_SPES:
        return on_node(information(USABLE_SPES), node);
    case SPE_CPU_TYPE:
        return cpu_type();
    default:
        return fail(EINVAL);
    }
}

/* Why a gang cannot place a new context so, or 0. The chain must fit on one chip. */
static int affinity_error(struct spe_gang_context *gang, unsigned int flags,
                          struct spe_context *neighbour)
{
    int chained = 1, beside = neighbour && neighbour->neighbour;

    if (neighbour && neighbour->gang != gang)
        return ESRCH;
    if (gang->has_run)
        return EBUSY;
    for (struct spe_context *member = gang->members; member; member = member->next_in_gang) {
        if (flags & member->flags & SPE_AFFINITY_MEMORY)
            return EEXIST;
        chained += member->neighbour != NULL;
        beside += neighbour && member->neighbour == neighbour;
    }
    return neighbour && (beside > 1 || chained >= SPES_ON_A_CHIP) ? EEXIST : 0;
}

static struct spe_context *create(unsigned int flags, struct spe_context *neighbour,
                                  struct spe_gang_context *gang)
{
    struct spe_context *spe;
    int modes = !!(flags & SPE_CFG_SIGNOTIFY1_OR) | !!(flags & SPE_CFG_SIGNOTIFY2_OR) << 1, error;

    if (flags & ~KNOWN_FLAGS)
        return no_pointer(EINVAL);
    if (flags & (SPE_ISOLATE | SPE_ISOLATE_EMULATE))
        return no_pointer(ENODEV);
    if (gang && (neighbour || flags & SPE_AFFINITY_MEMORY) &&
        (error = affinity_error(gang, flags, neighbour)))
        return no_pointer(error);
    if (!(spe = calloc(1, sizeof *spe)))
        return NULL;
    if ((spe->id = spe_call(CREATE, modes, 0, 0)) < 0) {
        free(spe);
        return NULL;
    }
    spe->flags = flags;
    spe->neighbour = neighbour;
    if ((spe->gang = gang)) {
        spe->next_in_gang = gang->members;
        gang->members = spe;
    }
    if (__atomic_add_fetch(&contexts, 1, __ATOMIC_RELAXED) > information(USABLE_SPES))
        __atomic_fetch_add(&crowdings, 1, __ATOMIC_RELAXED);
    return spe;
}

spe_context_ptr_t spe_context_create_affinity(unsigned int flags, spe_context_ptr_t neighbour,
                                              spe_gang_context_ptr_t gang)
{
    struct spe_context *spe;

    if (!gang)
        return no_pointer(ESRCH);
    pthread_mutex_lock(&gangs);
    spe = create(flags, neighbour, gang);
    pthread_mutex_unlock(&gangs);
    return spe;
}

spe_context_ptr_t spe_context_create(unsigned int flags, spe_gang_context_ptr_t gang)
{
    return gang ? spe_context_create_affinity(flags, NULL, gang) : create(flags, NULL, NULL);
}

static void leave_gang(struct spe_context *spe)
{
    struct spe_gang_context *gang = spe->gang;

    pthread_mutex_lock(&gangs);
    for (struct spe_context **link = &gang->members; *link;) {
        if ((*link)->neighbour == spe)
            (*link)->neighbour = NULL;
        if (*link == spe)
            *link = spe->next_in_gang;
        else
            link = &(*link)->next_in_gang;
    }
    if (gang->is_destroyed && !gang->members)
        free(gang);
    pthread_mutex_unlock(&gangs);
}

int spe_context_destroy(spe_context_ptr_t spe)
{
    if (!spe)
        return fail(ESRCH);
    if (spe_call(DESTROY, spe->id, 0, 0) < 0)
        return -1;
    if (spe->gang)
        leave_gang(spe);
    for (struct stop *next; spe->stops; spe->stops = next) {
        next = spe->stops->next;
        free(spe->stops);
    }
    __atomic_fetch_sub(&contexts, 1, __ATOMIC_RELAXED);
    free(spe);
    return 0;
}

spe_gang_context_ptr_t spe_gang_context_create(unsigned int flags)
{
    return flags ? no_pointer(EINVAL) : calloc(1, sizeof(struct spe_gang_context));
}

/* As under Linux, a gang may be destroyed first, and then goes with its last member. */
int spe_gang_context_destroy(spe_gang_context_ptr_t gang)
{
    if (!gang)
        return fail(ESRCH);
    pthread_mutex_lock(&gangs);
    gang->is_destroyed = true;
    if (!gang->members)
        free(gang);
    pthread_mutex_unlock(&gangs);
    return 0;
}

char *__spe_map(struct spe_context *spe, bool pins)
{
    long page;
    char *address;

    if (spe->mapped)
        return spe->mapped;
    if ((page = spe_call(MAP, spe->id, pins, 0)) < 0)
        return NULL;
    address = (char *)((uintptr_t)page << PAGE_BITS);
    if (pins)
        spe->mapped = address;
    return address;
}

/* The library ties no context to an SPE for its own sake. But a context only moves when there are
   more of them than SPEs, so until then its address holds. */
static char *steady_address(struct spe_context *spe)
{
    if (spe->mapped)
        return spe->mapped;
    if (contexts > information(USABLE_SPES))
        return NULL;
    if (!spe->last_address || spe->crowdings != crowdings) {
        spe->last_address = __spe_map(spe, false);
        spe->crowdings = crowdings;
    }
    return spe->last_address;
}

static volatile uint32_t *mapped_register(struct spe_context *spe, enum offset offset)
{
    bool is_direct = spe->flags & SPE_MAP_PS && offset != INTERRUPT_MAILBOX;
    char *local_store = is_direct ? steady_address(spe) : NULL;

    return local_store ? (volatile uint32_t *)(local_store + PROBLEM_STATE + offset) : NULL;
}

uint32_t __spe_read(struct spe_context *spe, enum offset offset)
{
    volatile uint32_t *mapped = mapped_register(spe, offset);
    uint32_t word = 0;

    if (mapped)
        return *mapped;
    spe_call(READ, spe->id, offset, (long)&word);
    return word;
}

void __spe_write(struct spe_context *spe, enum offset offset, uint32_t word)
{
    volatile uint32_t *mapped = mapped_register(spe, offset);

    if (mapped) {
        __asm__ volatile("eieio" : : : "memory");
        *mapped = word;
    } else {
        spe_call(WRITE, spe->id, offset, word);
    }
}

void *spe_ls_area_get(spe_context_ptr_t spe)
{
    return spe ? __spe_map(spe, true) : no_pointer(ESRCH);
}

int spe_ls_size_get(spe_context_ptr_t spe)
{
    return spe ? information(LOCAL_STORE_BYTES) : fail(ESRCH);
}

void *spe_ps_area_get(spe_context_ptr_t spe, enum ps_area area)
{
    static const int offsets[] = {0, COMMAND_AREA, CONTROL_AREA, SIGNAL_1_AREA, SIGNAL_2_AREA};
    char *local_store;

    if (!spe)
        return no_pointer(ESRCH);
    if ((unsigned int)area > SPE_SIG_NOTIFY_2_AREA)
        return no_pointer(EINVAL);
    if (!(spe->flags & SPE_MAP_PS))
        return no_pointer(EACCES);
    local_store = __spe_map(spe, true);
    return local_store ? local_store + PROBLEM_STATE + offsets[area] : NULL;
}
