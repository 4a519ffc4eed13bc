/* Version 1 of the "SPE Runtime Management Library", in which each SPE comes with its thread. */
#ifndef _LIBSPE_H
#define _LIBSPE_H

#include <bits/spe_common.h>
#include <sched.h>
#include <sys/wait.h>

typedef void *speid_t;
typedef void *spe_gid_t;

#define SPE_DEF_GRP NULL
#define SPE_USER_REGS 0x8

__BEGIN_DECLS
spe_gid_t spe_create_group(int __policy, int __priority, int __has_events);
int spe_destroy_group(spe_gid_t);
int spe_group_max(spe_gid_t);
int spe_count_physical_spes(void);

spe_program_handle_t *spe_open_image(const char *__path);
int spe_close_image(spe_program_handle_t *);
speid_t spe_create_thread(spe_gid_t, spe_program_handle_t *, void *__argp, void *__envp,
                          unsigned long __mask, int __flags);
spe_gid_t spe_get_group(speid_t);
/* The status is for WEXITSTATUS. With WNOHANG, a thread that still runs gives -1 and EAGAIN. */
int spe_wait(speid_t, int *__status, int __options);

void *spe_get_ls(speid_t);
void *spe_get_ps_area(speid_t, enum ps_area);

/* Gives -1 if there is no word. */
unsigned int spe_read_out_mbox(speid_t);
int spe_write_in_mbox(speid_t, unsigned int);
int spe_stat_in_mbox(speid_t);
int spe_stat_out_mbox(speid_t);
int spe_stat_out_intr_mbox(speid_t);
int spe_write_signal(speid_t, unsigned int __register, unsigned int __word);

#define __SPE_MFC(name)                                                                            \
    int spe_mfc_##name(speid_t, unsigned int __ls, void *__ea, unsigned int __size,                \
                       unsigned int __tag, unsigned int __tid, unsigned int __rid);
__SPE_MFC(put)
__SPE_MFC(putb)
__SPE_MFC(putf)
__SPE_MFC(get)
__SPE_MFC(getb)
__SPE_MFC(getf)
int spe_mfc_read_tag_status_all(speid_t, unsigned int __mask);
int spe_mfc_read_tag_status_any(speid_t, unsigned int __mask);
int spe_mfc_read_tag_status_immediate(speid_t, unsigned int __mask);
__END_DECLS

#endif
