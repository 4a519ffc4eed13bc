/* Each function of simdmath.h is its inline form, compiled once. */
#include <bits/simdmath_inline.h>

#define ONE(Result, name, A) Result name(A a) { return _##name(a); }
#define TWO(Result, name, A, B) Result name(A a, B b) { return _##name(a, b); }
#define THREE(Result, name, A, B, C) Result name(A a, B b, C c) { return _##name(a, b, c); }
__SPU_SIMDMATH(ONE, TWO, THREE)

void sincosf4(vec_float4 x, vec_float4 *sine, vec_float4 *cosine) { _sincosf4(x, sine, cosine); }
void sincosd2(vec_double2 x, vec_double2 *sine, vec_double2 *cosine) { _sincosd2(x, sine, cosine); }
