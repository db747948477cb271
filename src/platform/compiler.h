// What compilers spell in different ways. SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstdint>

#if defined(_WIN32)
#include <intrin.h>
#endif

// The stack pointer that the present function's caller has, and the address that it returns to.
#if defined(_WIN32) && (defined(_MSC_VER) || defined(__clang__))
#define STROBO_CALLERS_SP() (reinterpret_cast<uintptr_t>(_AddressOfReturnAddress()) + 8)
#define STROBO_RETURN_ADDRESS() _ReturnAddress()
#elif defined(__APPLE__)
#define STROBO_CALLERS_SP() (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) + 16)
#define STROBO_RETURN_ADDRESS() __builtin_return_address(0)
#elif defined(__aarch64__) && defined(__clang__)  // Its __builtin_dwarf_cfa is the frame pointer.
#define STROBO_CALLERS_SP() reinterpret_cast<uintptr_t>(__builtin_sponentry())
#define STROBO_RETURN_ADDRESS() __builtin_return_address(0)
#else
#define STROBO_CALLERS_SP() reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())
#define STROBO_RETURN_ADDRESS() __builtin_return_address(0)
#endif

// Begins the definition of a function that runs while its module is loaded, before the program's own constructors.
#if defined(_MSC_VER)
#define STROBO_AT_LOAD(name)                                          \
  void name();                                                        \
  __pragma(init_seg(lib)) const bool name##_has_run = (name(), true); \
  void name()
#else
#define STROBO_AT_LOAD(name) [[gnu::constructor(101)]] void name()
#endif

// Begins the definition of a PerThread, or with EXTERN its declaration.
#if defined(_WIN32) && !defined(_MSC_VER) && !defined(__clang__)
// GCC would call `malloc` for a thread_local, so these go straight into the module's image of thread-local data.
// The linker sorts its parts by name, and it ends at .tls$ZZZ.
#define STROBO_PLACES_THREAD_LOCALS
#define STROBO_THREAD_LOCAL [[gnu::section(".tls$STROBO")]] constinit
#define STROBO_EXTERN_THREAD_LOCAL extern constinit
extern "C" unsigned long _tls_index;
extern "C" char* _tls_start;
#elif defined(__GLIBC__)  // It would call `malloc` for the usual kind. musl does not, and cannot `dlopen` this one.
#define STROBO_THREAD_LOCAL [[gnu::tls_model("initial-exec")]] constinit thread_local
#define STROBO_EXTERN_THREAD_LOCAL [[gnu::tls_model("initial-exec")]] extern constinit thread_local
#else
#define STROBO_THREAD_LOCAL constinit thread_local
#define STROBO_EXTERN_THREAD_LOCAL extern constinit thread_local
#endif

namespace strobo::platform {

template <typename Value>
class PerThread {
 public:
  Value* operator->() { return &**this; }

#ifdef STROBO_PLACES_THREAD_LOCALS
  Value& operator*() {
    constexpr unsigned long kBlocksInTeb = 0x58;
    const uintptr_t block = reinterpret_cast<const uintptr_t*>(__readgsqword(kBlocksInTeb))[_tls_index];
    return *reinterpret_cast<Value*>(block + reinterpret_cast<uintptr_t>(&value_) -
                                     reinterpret_cast<uintptr_t>(&_tls_start));
  }
#else
  Value& operator*() { return value_; }
#endif

 private:
  Value value_{};
};

// For words of the C interface, which cannot be declared atomic.
template <typename Word>
Word load_relaxed(const Word& word) {
  return std::atomic_ref(const_cast<Word&>(word)).load(std::memory_order_relaxed);
}

template <typename Word>
void store_relaxed(Word& word, std::type_identity_t<Word> value) {
  std::atomic_ref(word).store(value, std::memory_order_relaxed);
}

}  // namespace strobo::platform
