/* DMA, mailboxes, signals, events and the decrementer: chapter 4 of the language extensions. */
#ifndef _SPU_MFCIO_H
#define _SPU_MFCIO_H

#include <spu_intrinsics.h>
#include <stdint.h>

__extension__ typedef struct mfc_list_element {
    uint64_t notify : 1;
    uint64_t reserved : 16;
    uint64_t size : 15;
    uint64_t eal : 32;
} mfc_list_element_t;

#define MFC_MIN_DMA_SIZE_SHIFT 4
#define MFC_MAX_DMA_SIZE_SHIFT 14
#define MFC_MIN_DMA_SIZE 16
#define MFC_MAX_DMA_SIZE 16384
#define MFC_MIN_DMA_SIZE_MASK (MFC_MIN_DMA_SIZE - 1)
#define MFC_MAX_DMA_SIZE_MASK (MFC_MAX_DMA_SIZE - 1)
#define MFC_MIN_DMA_LIST_ELEMENTS 1
#define MFC_MAX_DMA_LIST_ELEMENTS 2048
#define MFC_MIN_DMA_LIST_SIZE 8
#define MFC_MAX_DMA_LIST_SIZE 16384

#define MFC_BARRIER_ENABLE 0x01
#define MFC_FENCE_ENABLE 0x02
#define MFC_LIST_ENABLE 0x04
#define MFC_RESULT_ENABLE 0x10

#define MFC_PUT_CMD 0x20
#define MFC_PUTB_CMD 0x21
#define MFC_PUTF_CMD 0x22
#define MFC_PUTL_CMD 0x24
#define MFC_PUTLB_CMD 0x25
#define MFC_PUTLF_CMD 0x26
#define MFC_PUTR_CMD 0x30
#define MFC_PUTRB_CMD 0x31
#define MFC_PUTRF_CMD 0x32
#define MFC_PUTRL_CMD 0x34
#define MFC_PUTRLB_CMD 0x35
#define MFC_PUTRLF_CMD 0x36
#define MFC_GET_CMD 0x40
#define MFC_GETB_CMD 0x41
#define MFC_GETF_CMD 0x42
#define MFC_GETL_CMD 0x44
#define MFC_GETLB_CMD 0x45
#define MFC_GETLF_CMD 0x46
#define MFC_SNDSIG_CMD 0xa0
#define MFC_SNDSIGB_CMD 0xa1
#define MFC_SNDSIGF_CMD 0xa2
#define MFC_GETLLAR_CMD 0xd0
#define MFC_PUTLLC_CMD 0xb4
#define MFC_PUTLLUC_CMD 0xb0
#define MFC_PUTQLLUC_CMD 0xb8
#define MFC_BARRIER_CMD 0xc0
#define MFC_EIEIO_CMD 0xc8
#define MFC_SYNC_CMD 0xcc
#define MFC_SDCRT_CMD 0x80
#define MFC_SDCRTST_CMD 0x81
#define MFC_SDCRZ_CMD 0x89
#define MFC_SDCRST_CMD 0x8d
#define MFC_SDCRF_CMD 0x8f
#define MFC_CMD_WORD(tid, rid, command) ((tid) << 24 | (rid) << 16 | (command))

#define MFC_TAG_UPDATE_IMMEDIATE 0
#define MFC_TAG_UPDATE_ANY 1
#define MFC_TAG_UPDATE_ALL 2

#define MFC_PUTLLC_STATUS 1
#define MFC_PUTLLUC_STATUS 2
#define MFC_GETLLAR_STATUS 4

#define MFC_TAG_STATUS_UPDATE_EVENT 0x0001
#define MFC_LIST_STALL_NOTIFY_EVENT 0x0002
#define MFC_COMMAND_QUEUE_AVAILABLE_EVENT 0x0008
#define MFC_IN_MBOX_AVAILABLE_EVENT 0x0010
#define MFC_DECREMENTER_EVENT 0x0020
#define MFC_OUT_INTR_MBOX_AVAILABLE_EVENT 0x0040
#define MFC_OUT_MBOX_AVAILABLE_EVENT 0x0080
#define MFC_SIGNAL_NOTIFY_2_EVENT 0x0100
#define MFC_SIGNAL_NOTIFY_1_EVENT 0x0200
#define MFC_LLR_LOST_EVENT 0x0400
#define MFC_PRIV_ATTN_EVENT 0x0800
#define MFC_MULTI_SRC_SYNC_EVENT 0x1000

#define mfc_ea2h(ea) ((uint32_t)((uint64_t)(ea) >> 32))
#define mfc_ea2l(ea) ((uint32_t)(uint64_t)(ea))
#define mfc_hl2ea(high, low) ((uint64_t)(uint32_t)(high) << 32 | (uint32_t)(low))
#define mfc_ceil128(value) (((value) + 127) & ~127)

#define MFC_TAG_VALID 0x00000000
#define MFC_TAG_INVALID 0xffffffff

__BEGIN_DECLS
uint32_t mfc_tag_reserve(void);
uint32_t mfc_tag_release(uint32_t __tag);
uint32_t mfc_multi_tag_reserve(uint32_t __count);
uint32_t mfc_multi_tag_release(uint32_t __first, uint32_t __count);
__END_DECLS

/* With SPU_MFCIO_INTERRUPT_SAFE, no handler runs between the channel operations of one request. */
#ifdef SPU_MFCIO_INTERRUPT_SAFE
__SPU_INLINE uint32_t mfc_begin_critical_section(void)
{
    uint32_t __status = spu_readch(SPU_RdMachStat);
    spu_idisable();
    return __status;
}

__SPU_INLINE void mfc_end_critical_section(uint32_t __status)
{
    if (__status & 1)
        spu_ienable();
}
#else
__SPU_INLINE uint32_t mfc_begin_critical_section(void) { return 0; }
__SPU_INLINE void mfc_end_critical_section(uint32_t __status) { (void)__status; }
#endif

__SPU_INLINE void __mfc_enqueue(uint32_t __ls, uint32_t __high, uint32_t __low, uint32_t __size,
                                uint32_t __tag, uint32_t __command)
{
    uint32_t __status = mfc_begin_critical_section();
    __spu_mfcdma64(__ls, __high, __low, __size, __tag, __command);
    mfc_end_critical_section(__status);
}

__SPU_INLINE void __mfc_transfer(uint32_t __ls, uint64_t __ea, uint32_t __size, uint32_t __tag,
                                 uint32_t __command)
{
    __mfc_enqueue(__ls, mfc_ea2h(__ea), mfc_ea2l(__ea), __size, __tag, __command);
}

__SPU_INLINE uint32_t __mfc_await(uint32_t __update)
{
    uint32_t __status = mfc_begin_critical_section();
    uint32_t __done = spu_mfcstat(__update);
    mfc_end_critical_section(__status);
    return __done;
}

/* These are macros so that either address may be a pointer or a number of any width. */
#define __MFC_DMA(command, ls, ea, size, tag, tid, rid)                                            \
    __mfc_transfer((uint32_t)(ls), (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, command))
#define __MFC_LIST(command, ls, ea, list, size, tag, tid, rid)                                     \
    __mfc_enqueue((uint32_t)(ls), mfc_ea2h(ea), (uint32_t)(list), size, tag,                       \
                  MFC_CMD_WORD(tid, rid, command))

#define mfc_put(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_PUT_CMD, ls, ea, size, tag, tid, rid)
#define mfc_putb(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_PUTB_CMD, ls, ea, size, tag, tid, rid)
#define mfc_putf(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_PUTF_CMD, ls, ea, size, tag, tid, rid)
#define mfc_putr(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_PUTR_CMD, ls, ea, size, tag, tid, rid)
#define mfc_putrb(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_PUTRB_CMD, ls, ea, size, tag, tid, rid)
#define mfc_putrf(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_PUTRF_CMD, ls, ea, size, tag, tid, rid)
#define mfc_get(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_GET_CMD, ls, ea, size, tag, tid, rid)
#define mfc_getb(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_GETB_CMD, ls, ea, size, tag, tid, rid)
#define mfc_getf(ls, ea, size, tag, tid, rid) __MFC_DMA(MFC_GETF_CMD, ls, ea, size, tag, tid, rid)

#define mfc_putl(ls, ea, list, size, tag, tid, rid)                                                \
    __MFC_LIST(MFC_PUTL_CMD, ls, ea, list, size, tag, tid, rid)
#define mfc_putlb(ls, ea, list, size, tag, tid, rid)                                               \
    __MFC_LIST(MFC_PUTLB_CMD, ls, ea, list, size, tag, tid, rid)
#define mfc_putlf(ls, ea, list, size, tag, tid, rid)                                               \
    __MFC_LIST(MFC_PUTLF_CMD, ls, ea, list, size, tag, tid, rid)
#define mfc_putrl(ls, ea, list, size, tag, tid, rid)                                               \
    __MFC_LIST(MFC_PUTRL_CMD, ls, ea, list, size, tag, tid, rid)
#define mfc_putrlb(ls, ea, list, size, tag, tid, rid)                                              \
    __MFC_LIST(MFC_PUTRLB_CMD, ls, ea, list, size, tag, tid, rid)
#define mfc_putrlf(ls, ea, list, size, tag, tid, rid)                                              \
    __MFC_LIST(MFC_PUTRLF_CMD, ls, ea, list, size, tag, tid, rid)
#define mfc_getl(ls, ea, list, size, tag, tid, rid)                                                \
    __MFC_LIST(MFC_GETL_CMD, ls, ea, list, size, tag, tid, rid)
#define mfc_getlb(ls, ea, list, size, tag, tid, rid)                                               \
    __MFC_LIST(MFC_GETLB_CMD, ls, ea, list, size, tag, tid, rid)
#define mfc_getlf(ls, ea, list, size, tag, tid, rid)                                               \
    __MFC_LIST(MFC_GETLF_CMD, ls, ea, list, size, tag, tid, rid)

#define mfc_getllar(ls, ea, tid, rid) __MFC_DMA(MFC_GETLLAR_CMD, ls, ea, 128, 0, tid, rid)
#define mfc_putllc(ls, ea, tid, rid) __MFC_DMA(MFC_PUTLLC_CMD, ls, ea, 128, 0, tid, rid)
#define mfc_putlluc(ls, ea, tid, rid) __MFC_DMA(MFC_PUTLLUC_CMD, ls, ea, 128, 0, tid, rid)
#define mfc_putqlluc(ls, ea, tag, tid, rid) __MFC_DMA(MFC_PUTQLLUC_CMD, ls, ea, 128, tag, tid, rid)

#define mfc_sndsig(ls, ea, tag, tid, rid) __MFC_DMA(MFC_SNDSIG_CMD, ls, ea, 4, tag, tid, rid)
#define mfc_sndsigb(ls, ea, tag, tid, rid) __MFC_DMA(MFC_SNDSIGB_CMD, ls, ea, 4, tag, tid, rid)
#define mfc_sndsigf(ls, ea, tag, tid, rid) __MFC_DMA(MFC_SNDSIGF_CMD, ls, ea, 4, tag, tid, rid)
#define mfc_barrier(tag) __MFC_DMA(MFC_BARRIER_CMD, 0, 0, 0, tag, 0, 0)
#define mfc_eieio(tag, tid, rid) __MFC_DMA(MFC_EIEIO_CMD, 0, 0, 0, tag, tid, rid)
#define mfc_sync(tag) __MFC_DMA(MFC_SYNC_CMD, 0, 0, 0, tag, 0, 0)

#define mfc_sdcrt(ea, size, tag, tid, rid) __MFC_DMA(MFC_SDCRT_CMD, 0, ea, size, tag, tid, rid)
#define mfc_sdcrtst(ea, size, tag, tid, rid) __MFC_DMA(MFC_SDCRTST_CMD, 0, ea, size, tag, tid, rid)
#define mfc_sdcrz(ea, size, tag, tid, rid) __MFC_DMA(MFC_SDCRZ_CMD, 0, ea, size, tag, tid, rid)
#define mfc_sdcrst(ea, size, tag, tid, rid) __MFC_DMA(MFC_SDCRST_CMD, 0, ea, size, tag, tid, rid)
#define mfc_sdcrf(ea, size, tag, tid, rid) __MFC_DMA(MFC_SDCRF_CMD, 0, ea, size, tag, tid, rid)

#define mfc_stat_cmd_queue() spu_readchcnt(MFC_Cmd)
#define mfc_write_tag_mask(mask) spu_writech(MFC_WrTagMask, mask)
#define mfc_read_tag_mask() spu_readch(MFC_RdTagMask)
#define mfc_write_tag_update(when) spu_writech(MFC_WrTagUpdate, when)
#define mfc_write_tag_update_immediate() mfc_write_tag_update(MFC_TAG_UPDATE_IMMEDIATE)
#define mfc_write_tag_update_any() mfc_write_tag_update(MFC_TAG_UPDATE_ANY)
#define mfc_write_tag_update_all() mfc_write_tag_update(MFC_TAG_UPDATE_ALL)
#define mfc_stat_tag_update() spu_readchcnt(MFC_WrTagUpdate)
#define mfc_read_tag_status() spu_readch(MFC_RdTagStat)
#define mfc_read_tag_status_immediate() __mfc_await(MFC_TAG_UPDATE_IMMEDIATE)
#define mfc_read_tag_status_any() __mfc_await(MFC_TAG_UPDATE_ANY)
#define mfc_read_tag_status_all() __mfc_await(MFC_TAG_UPDATE_ALL)
#define mfc_stat_tag_status() spu_readchcnt(MFC_RdTagStat)
#define mfc_read_list_stall_status() spu_readch(MFC_RdListStallStat)
#define mfc_stat_list_stall_status() spu_readchcnt(MFC_RdListStallStat)
#define mfc_write_list_stall_ack(tag) spu_writech(MFC_WrListStallAck, tag)
#define mfc_read_atomic_status() spu_readch(MFC_RdAtomicStat)
#define mfc_stat_atomic_status() spu_readchcnt(MFC_RdAtomicStat)
#define mfc_write_multi_src_sync_request() spu_writech(MFC_WrMSSyncReq, 0)
#define mfc_stat_multi_src_sync_request() spu_readchcnt(MFC_WrMSSyncReq)

#define spu_read_signal1() spu_readch(SPU_RdSigNotify1)
#define spu_stat_signal1() spu_readchcnt(SPU_RdSigNotify1)
#define spu_read_signal2() spu_readch(SPU_RdSigNotify2)
#define spu_stat_signal2() spu_readchcnt(SPU_RdSigNotify2)
#define spu_read_in_mbox() spu_readch(SPU_RdInMbox)
#define spu_stat_in_mbox() spu_readchcnt(SPU_RdInMbox)
#define spu_write_out_mbox(word) spu_writech(SPU_WrOutMbox, word)
#define spu_stat_out_mbox() spu_readchcnt(SPU_WrOutMbox)
#define spu_write_out_intr_mbox(word) spu_writech(SPU_WrOutIntrMbox, word)
#define spu_stat_out_intr_mbox() spu_readchcnt(SPU_WrOutIntrMbox)
#define spu_read_decrementer() spu_readch(SPU_RdDec)
#define spu_write_decrementer(count) spu_writech(SPU_WrDec, count)
#define spu_read_event_status() spu_readch(SPU_RdEventStat)
#define spu_stat_event_status() spu_readchcnt(SPU_RdEventStat)
#define spu_write_event_mask(mask) spu_writech(SPU_WrEventMask, mask)
#define spu_write_event_ack(events) spu_writech(SPU_WrEventAck, events)
#define spu_read_event_mask() spu_readch(SPU_RdEventMask)
#define spu_read_machine_status() spu_readch(SPU_RdMachStat)
#define spu_write_srr0(address) spu_writech(SPU_WrSRR0, address)
#define spu_read_srr0() spu_readch(SPU_RdSRR0)

#endif
