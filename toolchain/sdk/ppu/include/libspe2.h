/* The "SPE Runtime Management Library", 2.3. A function that fails gives -1 or NULL, and sets
   errno. */
#ifndef _LIBSPE2_H
#define _LIBSPE2_H

#include <bits/spe_common.h>

typedef struct spe_context *spe_context_ptr_t;
typedef struct spe_gang_context *spe_gang_context_ptr_t;
typedef void *spe_event_handler_ptr_t;

typedef struct spe_stop_info {
    unsigned int stop_reason;
    union {
        int spe_exit_code, spe_signal_code, spe_runtime_error, spe_runtime_exception,
            spe_runtime_fatal, spe_callback_error, spe_isolation_error;
        void *__reserved_ptr;
        unsigned long long __reserved_u64;
    } result;
    int spu_status;
} spe_stop_info_t;

typedef union spe_event_data {
    void *ptr;
    unsigned int u32;
    unsigned long long u64;
} spe_event_data_t;

typedef struct spe_event_unit {
    unsigned int events;
    spe_context_ptr_t spe;
    spe_event_data_t data;
} spe_event_unit_t;

__BEGIN_DECLS

/* Contexts and gangs */

#define SPE_ISOLATE_EMULATE 0x100
#define SPE_EVENTS_ENABLE 0x1000
#define SPE_AFFINITY_MEMORY 0x2000
#define SPE_NOSCHED 0x4000

spe_context_ptr_t spe_context_create(unsigned int __flags, spe_gang_context_ptr_t);
spe_context_ptr_t spe_context_create_affinity(unsigned int __flags, spe_context_ptr_t __neighbour,
                                              spe_gang_context_ptr_t);
int spe_context_destroy(spe_context_ptr_t);
spe_gang_context_ptr_t spe_gang_context_create(unsigned int __flags);
int spe_gang_context_destroy(spe_gang_context_ptr_t);

#define SPE_COUNT_PHYSICAL_CPU_NODES 1
#define SPE_COUNT_PHYSICAL_SPES 2
#define SPE_COUNT_USABLE_SPES 3
#define SPE_CPU_TYPE 4
#define SPE_CPU_IS_CELLBE 1
#define SPE_CPU_IS_CELLEDP 2

int spe_cpu_info_get(int __wanted, int __node);

/* Programs */

spe_program_handle_t *spe_image_open(const char *__path);
int spe_image_close(spe_program_handle_t *);
int spe_program_load(spe_context_ptr_t, spe_program_handle_t *);

#define SPE_DEFAULT_ENTRY UINT_MAX
#define SPE_RUN_USER_REGS 1
#define SPE_NO_CALLBACKS 2

#define SPE_EXIT 1
#define SPE_STOP_AND_SIGNAL 2
#define SPE_RUNTIME_ERROR 3
#define SPE_RUNTIME_EXCEPTION 4
#define SPE_RUNTIME_FATAL 5
#define SPE_CALLBACK_ERROR 6
#define SPE_ISOLATION_ERROR 7

#define SPE_SPU_STOPPED_BY_STOP 0x02
#define SPE_SPU_HALT 0x04
#define SPE_SPU_WAITING_ON_CHANNEL 0x08
#define SPE_SPU_SINGLE_STEP 0x10
#define SPE_SPU_INVALID_INSTR 0x20
#define SPE_SPU_INVALID_CHANNEL 0x40

#define SPE_DMA_ALIGNMENT 0x008
#define SPE_DMA_SEGMENTATION 0x020
#define SPE_DMA_STORAGE 0x040
#define SPE_INVALID_DMA 0x800
#define SIGSPE SIGURG

int spe_context_run(spe_context_ptr_t, unsigned int *__entry, unsigned int __flags, void *__argp,
                    void *__envp, spe_stop_info_t *);
int spe_stop_info_read(spe_context_ptr_t, spe_stop_info_t *);

#define SPE_CALLBACK_NEW 1
#define SPE_CALLBACK_UPDATE 2

int spe_callback_handler_register(void *__handler, unsigned int __number, unsigned int __mode);
int spe_callback_handler_deregister(unsigned int __number);
void *spe_callback_handler_query(unsigned int __number);

/* Events */

#define SPE_EVENT_OUT_INTR_MBOX 1
#define SPE_EVENT_IN_MBOX 2
#define SPE_EVENT_TAG_GROUP 4
#define SPE_EVENT_SPE_STOPPED 8
#define SPE_EVENT_ALL_EVENTS 15

spe_event_handler_ptr_t spe_event_handler_create(void);
int spe_event_handler_destroy(spe_event_handler_ptr_t);
int spe_event_handler_register(spe_event_handler_ptr_t, spe_event_unit_t *);
int spe_event_handler_deregister(spe_event_handler_ptr_t, spe_event_unit_t *);
int spe_event_wait(spe_event_handler_ptr_t, spe_event_unit_t *, int __most, int __milliseconds);

/* Mailboxes and signals */

#define SPE_MBOX_ALL_BLOCKING 1
#define SPE_MBOX_ANY_BLOCKING 2
#define SPE_MBOX_ANY_NONBLOCKING 3

int spe_out_mbox_read(spe_context_ptr_t, unsigned int *, int __count);
int spe_out_mbox_status(spe_context_ptr_t);
int spe_in_mbox_write(spe_context_ptr_t, unsigned int *, int __count, unsigned int __behaviour);
int spe_in_mbox_status(spe_context_ptr_t);
int spe_out_intr_mbox_read(spe_context_ptr_t, unsigned int *, int __count,
                           unsigned int __behaviour);
int spe_out_intr_mbox_status(spe_context_ptr_t);
int spe_signal_write(spe_context_ptr_t, unsigned int __register, unsigned int __word);

/* Proxy DMA */

#define SPE_TAG_ALL 1
#define SPE_TAG_ANY 2
#define SPE_TAG_IMMEDIATE 3

#define __SPE_MFCIO(name)                                                                          \
    int spe_mfcio_##name(spe_context_ptr_t, unsigned int __ls, void *__ea, unsigned int __size,    \
                         unsigned int __tag, unsigned int __tid, unsigned int __rid);
__SPE_MFCIO(put)
__SPE_MFCIO(putb)
__SPE_MFCIO(putf)
__SPE_MFCIO(get)
__SPE_MFCIO(getb)
__SPE_MFCIO(getf)
int spe_mfcio_tag_status_read(spe_context_ptr_t, unsigned int __mask, unsigned int __behaviour,
                              unsigned int *__idle);
int spe_mssync_start(spe_context_ptr_t);
int spe_mssync_status(spe_context_ptr_t);

/* Direct access */

void *spe_ls_area_get(spe_context_ptr_t);
int spe_ls_size_get(spe_context_ptr_t);
void *spe_ps_area_get(spe_context_ptr_t, enum ps_area);

__END_DECLS

#endif
