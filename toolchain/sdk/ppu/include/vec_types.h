/* The vector types by their one-word names. */
#ifndef _VEC_TYPES_H
#define _VEC_TYPES_H

typedef __vector unsigned char vec_uchar16;
typedef __vector signed char vec_char16;
typedef __vector __bool char vec_bchar16;
typedef __vector unsigned short vec_ushort8;
typedef __vector signed short vec_short8;
typedef __vector __bool short vec_bshort8;
typedef __vector __pixel vec_pixel8;
typedef __vector unsigned int vec_uint4;
typedef __vector signed int vec_int4;
typedef __vector __bool int vec_bint4;
typedef __vector float vec_float4;

/* The SPU's types that AltiVec lacks, for code that is compiled for both. */
typedef unsigned long long vec_ullong2 __attribute__((__vector_size__(16)));
typedef signed long long vec_llong2 __attribute__((__vector_size__(16)));
typedef double vec_double2 __attribute__((__vector_size__(16)));
typedef vec_char16 qword;

#endif
