/* What both versions of libspe have. */
#ifndef _BITS_SPE_COMMON_H
#define _BITS_SPE_COMMON_H

#include <cbea_map.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/cdefs.h>

typedef struct spe_program_handle {
    unsigned int handle_size;
    void *elf_image, *toe_shadow;
} spe_program_handle_t;

enum ps_area {
    SPE_MSSYNC_AREA,
    SPE_MFC_COMMAND_AREA,
    SPE_CONTROL_AREA,
    SPE_SIG_NOTIFY_1_AREA,
    SPE_SIG_NOTIFY_2_AREA
};

/* For a new context. */
#define SPE_CFG_SIGNOTIFY1_OR 0x10
#define SPE_CFG_SIGNOTIFY2_OR 0x20
#define SPE_MAP_PS 0x40
#define SPE_ISOLATE 0x80

#define SPE_SIG_NOTIFY_REG_1 1
#define SPE_SIG_NOTIFY_REG_2 2

#endif
