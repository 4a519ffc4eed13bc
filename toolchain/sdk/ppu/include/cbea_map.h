/* The registers of an SPE's problem-state area, from the "Cell Broadband Engine Architecture". */
#ifndef _CBEA_MAP_H
#define _CBEA_MAP_H

typedef struct spe_mssync_area {
    unsigned int MFC_MSSync;
} spe_mssync_area_t;

typedef struct spe_mfc_command_area {
    unsigned int __gap_0, MFC_LSA, MFC_EAH, MFC_EAL, MFC_Size_Tag;
    __extension__ union {
        unsigned int MFC_ClassID_CMD, MFC_CMDStatus;
    };
    unsigned int __gap_18[59], MFC_QStatus;
    unsigned int __gap_108[63], Prxy_QueryType;
    unsigned int __gap_208[5], Prxy_QueryMask;
    unsigned int __gap_220[3], Prxy_TagStatus;
} spe_mfc_command_area_t;

typedef struct spe_spu_control_area {
    unsigned int __gap_0, SPU_Out_Mbox;
    unsigned int __gap_8, SPU_In_Mbox;
    unsigned int __gap_10, SPU_Mbox_Stat;
    unsigned int __gap_18, SPU_RunCntl;
    unsigned int __gap_20, SPU_Status;
    unsigned int __gap_28[3], SPU_NPC;
} spe_spu_control_area_t;

typedef struct spe_sig_notify_1_area {
    unsigned int __gap_0[3], SPU_Sig_Notify_1;
} spe_sig_notify_1_area_t;

typedef struct spe_sig_notify_2_area {
    unsigned int __gap_0[3], SPU_Sig_Notify_2;
} spe_sig_notify_2_area_t;

#endif
