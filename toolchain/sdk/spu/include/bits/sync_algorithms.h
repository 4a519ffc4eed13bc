/* The functions of libsync.h, for the library of either processor. It first defines load_reserved
   and store_conditional. */

/* Replaces the word by `new` unless `is_allowed` is false. Both may use its value, `old`, which
   is the result. */
#define UPDATE(word, is_allowed, new)                                                              \
    ({                                                                                             \
        uint32_t old;                                                                              \
                                                                                                   \
        do                                                                                         \
            old = load_reserved(word);                                                             \
        while ((is_allowed) && !store_conditional(word, new));                                     \
        old;                                                                                       \
    })

int atomic_read(atomic_ea_t word) { return load_reserved(word); }
void atomic_set(atomic_ea_t word, int value) { UPDATE(word, true, value); }
int atomic_add_return(int step, atomic_ea_t word) { return UPDATE(word, true, old + step); }
void atomic_add(int step, atomic_ea_t word) { atomic_add_return(step, word); }
int atomic_sub_return(int step, atomic_ea_t word) { return UPDATE(word, true, old - step); }
void atomic_sub(int step, atomic_ea_t word) { atomic_sub_return(step, word); }
int atomic_sub_and_test(int step, atomic_ea_t word) { return atomic_sub_return(step, word) == 0; }
void atomic_inc(atomic_ea_t word) { atomic_add(1, word); }
int atomic_inc_return(atomic_ea_t word) { return atomic_add_return(1, word); }
void atomic_dec(atomic_ea_t word) { atomic_sub(1, word); }
int atomic_dec_return(atomic_ea_t word) { return atomic_sub_return(1, word); }
int atomic_dec_and_test(atomic_ea_t word) { return atomic_sub_and_test(1, word); }
int atomic_dec_if_positive(atomic_ea_t word) { return UPDATE(word, (int)old > 0, old - 1) - 1; }

#define UNTIL(condition) while (!(condition))

void mutex_init(mutex_ea_t lock) { atomic_set(lock, 0); }
int mutex_trylock(mutex_ea_t lock) { return UPDATE(lock, old == 0, 1) == 0; }
void mutex_lock(mutex_ea_t lock) { UNTIL(mutex_trylock(lock)) continue; }
void mutex_unlock(mutex_ea_t lock) { atomic_set(lock, 0); }

/* A reader/writer lock counts its readers, or is -1 for a writer. */
int read_trylock(eaddr_t lock) { return (int)UPDATE(lock, (int)old >= 0, old + 1) >= 0; }
void read_lock(eaddr_t lock) { UNTIL(read_trylock(lock)) continue; }
void read_unlock(eaddr_t lock) { atomic_dec(lock); }
int write_trylock(eaddr_t lock) { return UPDATE(lock, old == 0, -1) == 0; }
void write_lock(eaddr_t lock) { UNTIL(write_trylock(lock)) continue; }
void write_unlock(eaddr_t lock) { atomic_set(lock, 0); }

/* A condition's upper half counts the waits that have begun, and its lower half those released. */
static uint16_t begun(uint32_t condition) { return condition >> 16; }
static uint16_t released(uint32_t condition) { return condition; }
static uint32_t releasing(uint32_t condition, uint16_t count)
{
    return (condition & 0xffff0000) | count;
}

void cond_init(cond_ea_t condition) { atomic_set(condition, 0); }

void cond_wait(cond_ea_t condition, mutex_ea_t lock)
{
    uint16_t ticket = begun(atomic_add_return(1 << 16, condition));

    mutex_unlock(lock);
    UNTIL((int16_t)(released(load_reserved(condition)) - ticket) > 0) continue;
    mutex_lock(lock);
}

void cond_signal(cond_ea_t condition)
{
    UPDATE(condition, released(old) != begun(old), releasing(old, released(old) + 1));
}

void cond_broadcast(cond_ea_t condition)
{
    UPDATE(condition, released(old) != begun(old), releasing(old, begun(old)));
}
