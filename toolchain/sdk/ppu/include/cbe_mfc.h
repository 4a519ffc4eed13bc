/* Mailboxes, signals and proxy DMA through the areas that spe_ps_area_get maps. */
#ifndef _CBE_MFC_H
#define _CBE_MFC_H

#include <bits/declarations.h>
#include <cbea_map.h>

#define MFC_PUT_CMD 0x20
#define MFC_PUTB_CMD 0x21
#define MFC_PUTF_CMD 0x22
#define MFC_GET_CMD 0x40
#define MFC_GETB_CMD 0x41
#define MFC_GETF_CMD 0x42
#define MFC_SNDSIG_CMD 0xa0
#define MFC_SNDSIGB_CMD 0xa1
#define MFC_SNDSIGF_CMD 0xa2
#define MFC_BARRIER_CMD 0xc0
#define MFC_EIEIO_CMD 0xc8
#define MFC_SYNC_CMD 0xcc
#define MFC_CMD_WORD(tid, rid, command) ((tid) << 24 | (rid) << 16 | (command))
#define MFC_MIN_DMA_SIZE 16
#define MFC_MAX_DMA_SIZE 16384

typedef volatile spe_spu_control_area_t *__spe_control;
typedef volatile spe_mfc_command_area_t *__spe_commands;

__PPU_INLINE void __spe_order(void) { __asm__ volatile("eieio" : : : "memory"); }

__PPU_INLINE unsigned int _spe_out_mbox_status(__spe_control __area)
{
    return __area->SPU_Mbox_Stat & 0xff;
}

__PPU_INLINE unsigned int _spe_in_mbox_status(__spe_control __area)
{
    return __area->SPU_Mbox_Stat >> 8 & 0xff;
}

__PPU_INLINE unsigned int _spe_out_intr_mbox_status(__spe_control __area)
{
    return __area->SPU_Mbox_Stat >> 16 & 0xff;
}

/* Waits for a word. */
__PPU_INLINE unsigned int _spe_out_mbox_read(__spe_control __area)
{
    while (!_spe_out_mbox_status(__area))
        continue;
    __spe_order();
    return __area->SPU_Out_Mbox;
}

/* Waits for room. */
__PPU_INLINE void _spe_in_mbox_write(__spe_control __area, unsigned int __word)
{
    while (!_spe_in_mbox_status(__area))
        continue;
    __spe_order();
    __area->SPU_In_Mbox = __word;
}

__PPU_INLINE void _spe_sig_notify_1_write(volatile spe_sig_notify_1_area_t *__area,
                                          unsigned int __word)
{
    __spe_order();
    __area->SPU_Sig_Notify_1 = __word;
}

__PPU_INLINE void _spe_sig_notify_2_write(volatile spe_sig_notify_2_area_t *__area,
                                          unsigned int __word)
{
    __spe_order();
    __area->SPU_Sig_Notify_2 = __word;
}

__PPU_INLINE unsigned int _spe_spu_status_read(__spe_control __area) { return __area->SPU_Status; }
__PPU_INLINE unsigned int _spe_npc_read(__spe_control __area) { return __area->SPU_NPC; }

/* Tries until the queue takes the command. */
__PPU_INLINE void _spe_mfc_dma(__spe_commands __area, unsigned int __ls, unsigned long long __ea,
                               unsigned int __size, unsigned int __tag, unsigned int __command)
{
    do {
        __spe_order();
        __area->MFC_LSA = __ls;
        __area->MFC_EAH = (unsigned int)(__ea >> 32);
        __area->MFC_EAL = (unsigned int)__ea;
        __area->MFC_Size_Tag = __size << 16 | __tag;
        __area->MFC_ClassID_CMD = __command;
        __spe_order();
    } while (__area->MFC_CMDStatus & 3);
}

#define __SPE_MFC_COMMAND(name, command)                                                           \
    __PPU_INLINE void _spe_mfc_##name(__spe_commands __area, unsigned int __ls,                    \
                                      unsigned long long __ea, unsigned int __size,                \
                                      unsigned int __tag, unsigned int __tid, unsigned int __rid)  \
    {                                                                                              \
        _spe_mfc_dma(__area, __ls, __ea, __size, __tag, MFC_CMD_WORD(__tid, __rid, command));      \
    }
__SPE_MFC_COMMAND(put, MFC_PUT_CMD)
__SPE_MFC_COMMAND(putb, MFC_PUTB_CMD)
__SPE_MFC_COMMAND(putf, MFC_PUTF_CMD)
__SPE_MFC_COMMAND(get, MFC_GET_CMD)
__SPE_MFC_COMMAND(getb, MFC_GETB_CMD)
__SPE_MFC_COMMAND(getf, MFC_GETF_CMD)

__PPU_INLINE unsigned int _spe_mfc_stat_cmd_queue(__spe_commands __area)
{
    return __area->MFC_QStatus & 0xffff;
}

__PPU_INLINE void _spe_mfc_write_tag_mask(__spe_commands __area, unsigned int __mask)
{
    __area->Prxy_QueryMask = __mask;
    __spe_order();
}

__PPU_INLINE unsigned int _spe_mfc_read_tag_mask(__spe_commands __area)
{
    return __area->Prxy_QueryMask;
}

__PPU_INLINE unsigned int _spe_mfc_read_tag_status_immediate(__spe_commands __area)
{
    unsigned int __idle = __area->Prxy_TagStatus;

    __spe_order();
    return __idle;
}

__PPU_INLINE unsigned int _spe_mfc_read_tag_status_any(__spe_commands __area)
{
    unsigned int __idle;

    while (!(__idle = _spe_mfc_read_tag_status_immediate(__area)))
        continue;
    return __idle;
}

__PPU_INLINE unsigned int _spe_mfc_read_tag_status_all(__spe_commands __area)
{
    unsigned int __mask = _spe_mfc_read_tag_mask(__area);

    while (_spe_mfc_read_tag_status_immediate(__area) != __mask)
        continue;
    return __mask;
}

#endif
