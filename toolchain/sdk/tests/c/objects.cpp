// Objects of every lifetime, and the intrinsics and C's library as C++ sees them.
#include <cassert>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <new>
#include <simdmath/sqrtf4.h>
#include <vmx2spu.h>

struct Shape {
    virtual ~Shape() {}
    virtual int sides() const = 0;
};

struct Noisy : Shape {
    const char *name;

    explicit Noisy(const char *name) : name(name) { std::printf("+%s ", name); }
    ~Noisy() { std::printf("-%s ", name); }
    int sides() const { return std::strlen(name); }
};

struct Counted {
    static int alive;
    vec_float4 value;

    Counted() : value(spu_splats(4.0f)) { alive++; }
    ~Counted() { alive--; }
};

int Counted::alive;
Noisy global("global");

static Shape &local()
{
    static Noisy once("local");
    return once;
}

template <class A, class B> struct Same { static const bool value = false; };
template <class A> struct Same<A, A> { static const bool value = true; };
#define IS(Type, ...) static_assert(Same<decltype(__VA_ARGS__), Type>::value, "")

IS(float, std::sqrt(2.0f));
IS(double, std::sqrt(2));
IS(double, std::pow(2.0f, 3));
IS(vec_short8, spu_add(vec_short8(), 1u));
IS(vec_uint4, spu_cmpgt(vec_int4(), 1ll));
IS(vec_uint4, spu_splats(sizeof(int)));
IS(vec_double2, spu_insert(1, vec_double2(), 0));

int main()
{
    assert(local().sides() + local().sides() == 10);
    Shape *shape = new Noisy("heap");
    assert(shape->sides() == 4);
    delete shape;

    Counted *many = new Counted[3];
    assert(Counted::alive == 3 && _sqrtf4(many[2].value)[3] == 2);
    delete[] many;
    assert(Counted::alive == 0 && !new (std::nothrow) char[1 << 20]);

    std::int32_t place;
    assert(*new (&place) std::int32_t(5) == 5 && place == 5);
    assert(std::abs(-1.5) == 1.5 && std::isnan(std::log(-1.0)) && !std::signbit(2));

    vec_short8 shorts = {32000, -32000, 5};
    assert(vec_all_eq(vec_adds(shorts, shorts), (vec_short8){32767, -32768, 10}));
    assert(vec_packsu(shorts, shorts)[8] == 255 && vec_mergeh(shorts, vec_abs(shorts))[3] == 32000);
    return 0;
}
