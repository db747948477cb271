// Built with AddressSanitizer, which wants to be loaded first, wraps what a profiler wraps, and stops every thread
// at exit to look for leaks.
#include <stdlib.h>

#include "case.h"

FRAME static void write_at(char* block, size_t offset) { block[offset] = 1; }

static void allocate(void) {
  char* block = malloc(100);
  write_at(block, 99);
  free(block);
}

static void overflow(void) { write_at(malloc(100), 100); }

CASE(clean_program) {
  in_background(allocate);
  join(start_thread_with(working_thread, NULL));
}

UNLISTED_CASE(after_exec) { work_in_child(); }

CASE(started_by_exec) { exec_case("after_exec"); }

CASE(still_finds_an_overflow) { CHECK(status_of_child(overflow) == 1); }

#ifdef __aarch64__
// There the search for leaks goes through the whole address space, which takes seconds, and a minute when emulated.
const char* __lsan_default_options(void) { return "detect_leaks=0"; }
#endif
