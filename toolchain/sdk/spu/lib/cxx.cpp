// What compiled C++ calls. There are no exceptions, so a failed `new` aborts.
#include <new>
#include <stdio.h>
#include <stdlib.h>

namespace {

std::new_handler handler;

[[noreturn]] void fail(const char *why)
{
    fputs(why, stderr);
    abort();
}

void *allocate(size_t size, size_t alignment)
{
    void *memory;

    while (!(memory = memalign(alignment, size)) && handler)
        handler();
    return memory;
}

void *allocate_or_fail(size_t size, size_t alignment)
{
    void *memory = allocate(size, alignment);

    if (!memory)
        fail("new: the local store is full\n");
    return memory;
}

} // namespace

const std::nothrow_t std::nothrow = {};

std::new_handler std::set_new_handler(new_handler next) throw()
{
    new_handler previous = handler;

    handler = next;
    return previous;
}

// A program may replace the first two, which the others must then reach.
[[gnu::weak]] void *operator new(size_t size) { return allocate_or_fail(size, 16); }
[[gnu::weak]] void operator delete(void *memory) throw() { free(memory); }
void *operator new[](size_t size) { return operator new(size); }
void operator delete[](void *memory) throw() { operator delete(memory); }
void operator delete(void *memory, size_t) throw() { operator delete(memory); }
void operator delete[](void *memory, size_t) throw() { operator delete(memory); }
void *operator new(size_t size, const std::nothrow_t &) throw() { return allocate(size, 16); }
void *operator new[](size_t size, const std::nothrow_t &) throw() { return allocate(size, 16); }
void operator delete(void *memory, const std::nothrow_t &) throw() { operator delete(memory); }
void operator delete[](void *memory, const std::nothrow_t &) throw() { operator delete(memory); }

void *operator new(size_t size, std::align_val_t to) { return allocate_or_fail(size, size_t(to)); }
void *operator new[](size_t size, std::align_val_t to) { return operator new(size, to); }
void operator delete(void *memory, std::align_val_t) throw() { free(memory); }
void operator delete[](void *memory, std::align_val_t) throw() { free(memory); }
void operator delete(void *memory, size_t, std::align_val_t) throw() { free(memory); }
void operator delete[](void *memory, size_t, std::align_val_t) throw() { free(memory); }

extern "C" {

void __cxa_pure_virtual() { fail("a pure virtual function was called\n"); }
void __cxa_deleted_virtual() { fail("a deleted virtual function was called\n"); }

// An SPU has one thread, so a local static's guard needs no lock.
int __cxa_guard_acquire(char *guard) { return !*guard; }
void __cxa_guard_release(char *guard) { *guard = 1; }
}
