/* The vector types by their one-word names. */
#ifndef _VEC_TYPES_H
#define _VEC_TYPES_H

typedef __vector unsigned char vec_uchar16;
typedef __vector signed char vec_char16;
typedef __vector unsigned short vec_ushort8;
typedef __vector signed short vec_short8;
typedef __vector unsigned int vec_uint4;
typedef __vector signed int vec_int4;
typedef __vector unsigned long long vec_ullong2;
typedef __vector signed long long vec_llong2;
typedef __vector float vec_float4;
typedef __vector double vec_double2;
typedef __vector signed char qword;

/* The PPE's types that the SPU lacks, for code that is compiled for both. */
typedef vec_uchar16 vec_bchar16;
typedef vec_ushort8 vec_bshort8;
typedef vec_uint4 vec_bint4;
typedef vec_ushort8 vec_pixel8;

#endif
