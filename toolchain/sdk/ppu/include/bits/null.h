/* musl makes NULL nullptr, but old C++ also uses it as a number. */
#if defined __cplusplus && defined NULL
#undef NULL
#define NULL __null
#endif
