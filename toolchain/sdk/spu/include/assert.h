/* Has no guard, as NDEBUG counts anew at each inclusion. */
#include <bits/declarations.h>

__BEGIN_DECLS
void __spu_assertion_failed(const char *, int, const char *, const char *) __SPU_NORETURN;
__END_DECLS

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                                                \
    (__builtin_expect(!(__VA_ARGS__), 0)                                                           \
         ? __spu_assertion_failed(__FILE__, __LINE__, __SPU_FUNCTION, #__VA_ARGS__)                \
         : (void)0)
#endif

/* The compiler knows main by another name. */
#define __SPU_FUNCTION (__builtin_strcmp(__func__, "__spu_main") == 0 ? "main" : __func__)

#if !defined(__cplusplus) && __STDC_VERSION__ >= 201112L && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
