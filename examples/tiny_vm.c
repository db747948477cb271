/* A small bytecode machine that shows its scripts to Strobo. Its interpreter keeps a shadow stack. Its compiler, for
 * x86-64 and arm64, inlines, moves its code, and gives the same memory to one function after another.
 *
 *   strobo record -- tiny_vm [ROUNDS]
 *
 * It prints each function's calls and seconds, as it counted them itself. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strobo/runtime.h>

enum { PLACE_SIZE = 256, MEMORY_SIZE = 2 * PLACE_SIZE };

#ifdef _WIN32
#include <windows.h>

static void* map_memory(void) { return VirtualAlloc(NULL, MEMORY_SIZE, MEM_COMMIT | MEM_RESERVE, PAGE_NOACCESS); }
static void unmap_memory(void* start) { VirtualFree(start, 0, MEM_RELEASE); }
static void protect(void* start, int to_run) {
  DWORD before = 0;
  VirtualProtect(start, MEMORY_SIZE, to_run ? PAGE_EXECUTE_READ : PAGE_READWRITE, &before);
}
#else
#include <sys/mman.h>

static void* map_memory(void) {
  void* start = mmap(NULL, MEMORY_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start != MAP_FAILED ? start : NULL;
}
static void unmap_memory(void* start) { munmap(start, MEMORY_SIZE); }
static void protect(void* start, int to_run) {
  mprotect(start, MEMORY_SIZE, PROT_READ | (to_run ? PROT_EXEC : PROT_WRITE));
}
#endif

typedef enum operation { SPIN, CALL, CALL_THROUGH_C, RETURN } operation;

typedef struct instruction {
  operation operation;
  uint32_t operand; /* Turns of a loop, or a function's number. */
} instruction;

enum { MOST_INSTRUCTIONS = 4, DEEPEST = 64 };

/* Instruction i of a function is on line `line + 1 + i`. */
typedef struct function {
  const char* name;
  uint32_t line;
  instruction code[MOST_INSTRUCTIONS];
  strobo_function id;
  uint64_t calls;
  int64_t ns;
} function;

enum { SCRIPT, VISIT, SQUARES, CUBES, MULTIPLY, FUNCTIONS };

static function functions[FUNCTIONS] = {
    {"script", 1, {{CALL_THROUGH_C, VISIT}, {CALL, SQUARES}, {CALL, CUBES}, {RETURN, 0}}},
    {"visit", 10, {{SPIN, 500000}, {RETURN, 0}}},
    {"squares", 20, {{SPIN, 3000000}, {CALL, MULTIPLY}, {RETURN, 0}}},
    {"cubes", 30, {{SPIN, 1500000}, {CALL_THROUGH_C, VISIT}, {RETURN, 0}}},
    {"multiply", 40, {{SPIN, 3000000}, {RETURN, 0}}}};

static void call(uint32_t number);

/* As a sort that takes a script's comparison would. */
__attribute__((noinline)) static void for_each_in_c(uint32_t number) {
  call(number);
  __asm__ volatile(""); /* Keeps this frame on the stack. */
}

/* ---- The interpreter ---- */

static strobo_script_frame frames[DEEPEST];
static strobo_shadow_stack shadow = {frames, 0};

__attribute__((noinline)) static void interpret(const function* running) {
  volatile uint32_t turns = 0;
  const uint32_t depth = shadow.depth;
  frames[depth] = (strobo_script_frame){running->id, running->line, (const void*)&turns};
  strobo_shadow_set_depth(&shadow, depth + 1);
  for (const instruction* next = running->code; next->operation != RETURN; ++next) {
    frames[depth].line = running->line + 1 + (uint32_t)(next - running->code);
    if (next->operation == CALL) call(next->operand);
    if (next->operation == CALL_THROUGH_C) for_each_in_c(next->operand);
    for (turns = next->operation == SPIN ? next->operand : 0; turns != 0; turns = turns - 1) {
    }
  }
  strobo_shadow_set_depth(&shadow, depth);
}

/* ---- The compiler. It has room for one function, in either of two places. ---- */

static pthread_mutex_t compiled_lock = PTHREAD_MUTEX_INITIALIZER; /* Another thread may start a profiler. */
static uint8_t* memory;
static strobo_code compiled = STROBO_CODE_DEFAULTS;
static strobo_code_position positions[2 * MOST_INSTRUCTIONS * MOST_INSTRUCTIONS];
static int is_traced; /* Written by the thread that starts or stops a trace. Nothing is ordered by it. */

static void emit(const void* bytes, size_t size) {
  memcpy(memory + compiled.length, bytes, size);
  compiled.length += size;
}

static void mark(uint32_t depth, const function* source, uint32_t index) {
  positions[compiled.position_count++] =
      (strobo_code_position){(uint32_t)compiled.length, depth, source->id, source->line + 1 + index};
}

#ifdef __aarch64__
#define PROLOGUE "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91" /* stp x29, x30, [sp, #-16]!; mov x29, sp */
#define EPILOGUE "\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6" /* ldp x29, x30, [sp], #16; ret */

static void emit_word(uint32_t word) { emit(&word, sizeof word); }

static void emit_move(uint32_t target, uint64_t value) {
  for (uint32_t part = 0; part < 4; ++part) { /* movz, then movk */
    emit_word((part == 0 ? 0xd2800000 : 0xf2800000) | part << 21 | (uint16_t)(value >> 16 * part) << 5 | target);
  }
}

static void emit_instruction(instruction source) {
  emit_move(0, source.operand);
  if (source.operation == SPIN) {
    emit_word(0x71000400); /* subs w0, w0, #1 */
    emit_word(0x54ffffe1); /* b.ne back */
  } else {
    emit_move(1, (uintptr_t)(source.operation == CALL ? call : for_each_in_c));
    emit_word(0xd63f0020); /* blr x1 */
  }
}
#else
#define PROLOGUE "\x55\x48\x89\xe5\x48\x83\xec\x20" /* push rbp; mov rbp, rsp; sub rsp, 32, which Windows wants */
#define EPILOGUE "\xc9\xc3"                         /* leave; ret */

static void emit_instruction(instruction source) {
  void (*const callee)(uint32_t) = source.operation == CALL ? call : for_each_in_c;
  emit("\xb9", 1); /* mov ecx, operand */
  emit(&source.operand, sizeof source.operand);
  if (source.operation == SPIN) {
    emit("\xff\xc9\x75\xfc", 4); /* dec ecx; jnz back */
  } else {
#ifndef _WIN32
    emit("\x89\xcf", 2); /* mov edi, ecx */
#endif
    emit("\x48\xb8", 2); /* mov rax, callee; call rax */
    emit((const void*)&callee, sizeof callee);
    emit("\xff\xd0", 2);
  }
}
#endif

static void report_code(void) {
  if (compiled.length != 0) strobo_code_created(&compiled, NULL);
}

/* A trace must see every call, so nothing is inlined while one runs. */
static void compile(const function* source) {
  strobo_code_removed(compiled.start, compiled.length);
  compiled.start = memory;
  compiled.function = source->id;
  compiled.positions = positions;
  compiled.length = compiled.position_count = 0;
  emit(PROLOGUE, sizeof PROLOGUE - 1);
  for (uint32_t i = 0; source->code[i].operation != RETURN; ++i) {
    const instruction next = source->code[i];
    mark(0, source, i);
    if (next.operation == CALL && next.operand == MULTIPLY && !__atomic_load_n(&is_traced, __ATOMIC_RELAXED)) {
      mark(1, &functions[MULTIPLY], 0);
      emit_instruction(functions[MULTIPLY].code[0]);
    } else {
      emit_instruction(next);
    }
  }
  emit(EPILOGUE, sizeof EPILOGUE - 1);
  report_code();
}

/* As a collector that compacts would. */
static void move_code(void) {
  memcpy(memory + PLACE_SIZE, memory, compiled.length);
  strobo_code_moved(memory, memory + PLACE_SIZE);
  compiled.start = memory + PLACE_SIZE;
}

static void run_compiled(const function* source) {
  pthread_mutex_lock(&compiled_lock);
  protect(memory, 0);
  compile(source);
  if (source->calls % 2 == 0) move_code();
  protect(memory, 1);
  __builtin___clear_cache((char*)memory, (char*)memory + MEMORY_SIZE);
  pthread_mutex_unlock(&compiled_lock);
  ((void (*)(void))compiled.start)();
}

/* ---- Both ---- */

static void call(uint32_t number) {
  function* callee = &functions[number];
  const int64_t began = strobo_now();
  strobo_trace_enter(callee->id, number);
  if (number == SQUARES || number == CUBES) {
    run_compiled(callee);
  } else {
    interpret(callee);
  }
  strobo_trace_exit(number);
  ++callee->calls;
  callee->ns += strobo_now() - began;
}

static void on_start(void* context, strobo_mode mode) {
  (void)context;
  if (mode == STROBO_MODE_TRACE) __atomic_store_n(&is_traced, 1, __ATOMIC_RELAXED);
  pthread_mutex_lock(&compiled_lock);
  report_code();
  pthread_mutex_unlock(&compiled_lock);
}

static void on_stop(void* context, strobo_mode mode) {
  (void)context;
  if (mode == STROBO_MODE_TRACE) __atomic_store_n(&is_traced, 0, __ATOMIC_RELAXED);
}

int main(int count, char** arguments) {
  memory = map_memory();
  for (function* each = functions; each != functions + FUNCTIONS; ++each) {
    each->id = strobo_function_define(strobo_text_of(each->name), strobo_text_of("demo.tiny"), each->line);
  }
  const strobo_script_source source = {.size = sizeof source, .shadow = &shadow};
  const strobo_runtime_hooks hooks = {sizeof hooks, on_start, on_stop, NULL, 1};
  strobo_script* script = NULL;
  strobo_runtime* runtime = NULL;
  strobo_error error = {"There is no memory for code."};
  if (memory == NULL || strobo_script_attach(&source, &script, &error) != STROBO_OK ||
      strobo_runtime_register(&hooks, &runtime, &error) != STROBO_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }

  for (long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 200; rounds > 0; --rounds) call(SCRIPT);

  strobo_runtime_unregister(runtime);
  strobo_script_detach(script);
  strobo_code_removed(compiled.start, compiled.length);
  unmap_memory(memory);
  for (const function* each = functions; each != functions + FUNCTIONS; ++each) {
    printf("%s %llu %f\n", each->name, (unsigned long long)each->calls, (double)each->ns / 1e9);
  }
  return 0;
}
