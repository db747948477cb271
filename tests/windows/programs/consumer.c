/* Built by clang-cl and lld-link against strobo.lib, as MSVC would. It needs no C library's start-up code. */
#include <strobo/runtime.h>
#include <strobo/strobo.h>

#ifdef __cplusplus
extern "C" {
#endif

__declspec(dllimport) void __stdcall ExitProcess(unsigned code);
int _fltused; /* The compiler asks for it wherever a double is used. */

static volatile uint64_t total;

__declspec(noinline) static void consumer_work(void) {
  for (const int64_t end = strobo_now() + 300000000; strobo_now() < end;) {
    for (int i = 0; i < 100000; ++i) total += i;
  }
}

__declspec(noinline) static void annotated(void) {
#if defined(__clang__) || defined(__cplusplus)
  STROBO_LABEL("consumer label");
  consumer_work();
#else
  strobo_scope scope;
  strobo_label_begin(&scope, strobo_text_of("consumer label"), strobo_text_of(NULL), strobo_text_of(NULL));
  consumer_work();
  strobo_scope_end(&scope);
#endif
  STROBO_COUNTER("total", 42);
}

void start(void) {
  strobo_profiler* profiler = NULL;
  if (strobo_profiler_create(NULL, &profiler, NULL) || strobo_profiler_start(profiler, NULL)) ExitProcess(1);
  annotated();
  ExitProcess(strobo_profiler_save(profiler, "saved.strobo", 0, NULL));
}

#ifdef __cplusplus
}
#endif
