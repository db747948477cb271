/* The annotation macros, and the inline code behind them. Include <strobo/strobo.h>, not this file.
 *
 * Only the macros are for programs to use. The layouts here are compiled into programs, so they never change. */
#ifndef STROBO_INLINE_H
#define STROBO_INLINE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,bugprone-dynamic-static-initializers): this is C. */
#ifdef __cplusplus
extern "C" {
#endif

enum { STROBO_SCOPE_LABEL = 1, STROBO_SCOPE_TAG = 2, STROBO_SCOPE_BYTES = 16384, STROBO_SCOPE_TEXT_BYTES = 255 };

#ifdef STROBO_GNU_C
#define STROBO_MAY_ALIAS __attribute__((may_alias))
#define STROBO_IS_CONSTANT(value) __builtin_constant_p(value)
#define STROBO_HIDE(variable) __asm__("" : "+r"(variable))
#else
#define STROBO_MAY_ALIAS
#define STROBO_IS_CONSTANT(value) 0
#define STROBO_HIDE(variable) (void)0
#endif

/* Its texts follow it, and then padding to a multiple of 8. */
typedef struct STROBO_MAY_ALIAS strobo_scope_entry {
  uint64_t shape;    /* From the lowest byte: its kind, and the sizes of its three texts. */
  uint64_t words[3]; /* For a label: the address of its strobo_scope, the stack pointer, and the program counter. */
} strobo_scope_entry;

/* One for each thread, which alone writes it. Its signal handler reads it, and so does another thread while this one
 * is blocked: a compiler barrier before each store to `top` is order enough. `state` is read at any time. */
typedef struct strobo_scope_stack {
  uint32_t top; /* The bytes of `entries` in use. */
  strobo_state state;
  uint64_t dropped;
  /* An entry that begins below STROBO_SCOPE_BYTES always fits. */
  uint64_t entries[(STROBO_SCOPE_BYTES + 1024) / 8];
} strobo_scope_stack;

/* Registers the thread if need be, and sets strobo_own_scopes. NULL if it cannot. */
STROBO_API strobo_scope_stack* strobo_find_own_scopes(void);

/* A DLL cannot export a thread's variable. */
#ifdef _WIN32
#define STROBO_OWN_SCOPES strobo_find_own_scopes()
#elif defined(__linux__) && !defined(__GLIBC__) /* musl cannot `dlopen` a library with the quicker kind. */
STROBO_API extern __thread strobo_scope_stack* strobo_own_scopes;
#define STROBO_OWN_SCOPES strobo_own_scopes
#else
STROBO_API extern __thread strobo_scope_stack* strobo_own_scopes __attribute__((tls_model("initial-exec")));
#define STROBO_OWN_SCOPES strobo_own_scopes
#endif

/* `scope` is zeroed, and stays so if this returns NULL. */
STROBO_INLINE strobo_scope_stack* strobo_inline_open(strobo_scope* scope) {
  strobo_scope_stack* stack = STROBO_OWN_SCOPES;
  if (STROBO_EXPECT(!stack, 0) && !(stack = strobo_find_own_scopes())) return NULL;
  scope->stack = stack;
  scope->top = stack->top;
  scope->state = STROBO_LOAD(strobo_state, &stack->state);
  return stack;
}

/* A call to memcpy would cost as much as all the rest. */
STROBO_INLINE size_t strobo_inline_copy(char* to, strobo_text text) {
  const size_t size = text.size < STROBO_SCOPE_TEXT_BYTES ? text.size : (size_t)STROBO_SCOPE_TEXT_BYTES;
  const char* from = text.data;
  if (STROBO_IS_CONSTANT(size)) {
    if (size != 0) memcpy(to, from, size);
    return size;
  }
  STROBO_HIDE(from); /* Or the compiler warns of the branches that a short array never takes. */
  if (size - 8 <= 8) {
    uint64_t head = 0, tail = 0;
    memcpy(&head, from, 8);
    memcpy(&tail, from + size - 8, 8);
    memcpy(to, &head, 8);
    memcpy(to + size - 8, &tail, 8);
  } else if (size >= 8) {
    for (size_t done = 0; done + 8 < size; done += 8) {
      memcpy(to + done, from + done, 8);
      STROBO_HIDE(from); /* And turns this loop into that call. */
    }
    memcpy(to + size - 8, from + size - 8, 8);
  } else if (size >= 4) {
    memcpy(to, from, 4);
    memcpy(to + size - 4, from + size - 4, 4);
  } else if (size != 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
  return size;
}

/* The caller fills in the entry's words, and then publishes `*top`. Returns NULL if there is no room. */
STROBO_INLINE strobo_scope_entry* strobo_inline_push(strobo_scope_stack* stack, uint64_t kind, strobo_text first,
                                                     strobo_text second, strobo_text third, uint32_t* top) {
  const uint32_t start = stack->top;
  if (STROBO_EXPECT(start >= STROBO_SCOPE_BYTES, 0)) {
    STROBO_STORE(uint64_t, &stack->dropped, stack->dropped + 1);
    return NULL;
  }
  strobo_scope_entry* entry = (strobo_scope_entry*)(void*)((char*)stack->entries + start);
  char* texts = (char*)(entry + 1);
  const size_t a = strobo_inline_copy(texts, first);
  const size_t b = strobo_inline_copy(texts + a, second);
  const size_t c = strobo_inline_copy(texts + a + b, third);
  entry->shape = kind | a << 8 | b << 16 | c << 24;
  *top = start + (uint32_t)((sizeof *entry + a + b + c + 7) / 8 * 8);
  return entry;
}

/* The barriers also keep the program's own work inside its scope. */
STROBO_INLINE void strobo_inline_publish(uint32_t* word, uint32_t value) {
  STROBO_BARRIER();
  STROBO_STORE(uint32_t, word, value);
  STROBO_BARRIER();
}

/* `sp` and `pc` are 0 for those of the place where this is inlined. */
STROBO_INLINE void strobo_inline_label(strobo_scope* scope, strobo_text name, strobo_text category, strobo_text text,
                                       uintptr_t sp, uintptr_t pc) {
#ifndef STROBO_GNU_C
  if (sp == 0) {
    strobo_label_begin(scope, name, category, text);
    return;
  }
#endif
  uint32_t top = 0;
  strobo_scope_stack* stack = strobo_inline_open(scope);
  strobo_scope_entry* entry = stack ? strobo_inline_push(stack, STROBO_SCOPE_LABEL, name, category, text, &top) : NULL;
  if (!entry) return;
#if defined(__x86_64__) && defined(STROBO_GNU_C)
  if (sp == 0)
    __asm__ volatile("{lea -1(%%rip), %1|lea %1, [rip - 1]}\n{mov %%rsp, %0|mov %0, rsp}" : "=r"(sp), "=r"(pc));
#elif defined(__aarch64__) && defined(STROBO_GNU_C)
  if (sp == 0) __asm__ volatile("adr %1, .\nmov %0, sp" : "=r"(sp), "=r"(pc));
#endif
  entry->words[0] = (uintptr_t)scope;
  entry->words[1] = sp;
  entry->words[2] = pc;
  strobo_inline_publish(&stack->top, top);
}

STROBO_INLINE void strobo_inline_tag(strobo_scope* scope, strobo_text key, strobo_text value) {
  uint32_t top = 0;
  strobo_scope_stack* stack = strobo_inline_open(scope);
  if (stack && strobo_inline_push(stack, STROBO_SCOPE_TAG, key, value, strobo_text_of(NULL), &top)) {
    strobo_inline_publish(&stack->top, top);
  }
}

STROBO_INLINE void strobo_inline_state(strobo_scope* scope, strobo_state state) {
  strobo_scope_stack* stack = strobo_inline_open(scope);
  if (stack) strobo_inline_publish(&stack->state, state);
}

STROBO_INLINE void strobo_inline_end(strobo_scope* scope) {
  strobo_scope_stack* stack = scope->stack;
  if (STROBO_EXPECT(!stack, 1) || stack != STROBO_OWN_SCOPES) return;
  const uint32_t top = stack->top;
  strobo_inline_publish(&stack->state, scope->state);
  if (scope->top < top) strobo_inline_publish(&stack->top, scope->top);
}

STROBO_INLINE void strobo_inline_end_span(strobo_scope* scope) {
  if (STROBO_EXPECT(scope->stack != NULL, 0)) strobo_span_end(scope, NULL);
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,bugprone-dynamic-static-initializers) */

#define STROBO_JOIN_NOW(a, b) a##b
#define STROBO_JOIN(a, b) STROBO_JOIN_NOW(a, b)
#if defined(STROBO_GNU_C)
#define STROBO_DECLARE_SCOPE(scope, end) strobo_scope scope __attribute__((cleanup(end))) = {NULL, 0, 0}
#elif defined(__cplusplus)
template <void (*end)(strobo_scope*)>
struct strobo_inline_scope : strobo_scope {
  __forceinline ~strobo_inline_scope() { end(this); }
};
#define STROBO_DECLARE_SCOPE(scope, end) \
  strobo_inline_scope<end> scope {}
#else
#define STROBO_DECLARE_SCOPE(scope, end) \
  _Static_assert(0, "MSVC's C cannot end a scope by itself: use the _begin functions and strobo_scope_end")
#endif
#define STROBO_SCOPED(scope, end, begin, ...) \
  STROBO_DECLARE_SCOPE(scope, end);           \
  (strobo_is_active() ? begin(&scope, __VA_ARGS__) : (void)0)
#define STROBO_UNIQUE STROBO_JOIN(strobo_scope_, __COUNTER__)
#define STROBO_FIRST_THREE(a, b, c, ...) STROBO_TEXT(a), STROBO_TEXT(b), STROBO_TEXT(c)

#ifdef __cplusplus
/* Anything with data() and size() is a text too. */
STROBO_INLINE strobo_text strobo_inline_text(const char* string) { return strobo_text_of(string); }
template <typename Text>
STROBO_INLINE auto strobo_inline_text(const Text& text) -> decltype(text.data(), strobo_text()) {
  return {text.data(), text.size()};
}
#define STROBO_TEXT(text) strobo_inline_text(text)
#else
#define STROBO_TEXT(text) strobo_text_of(text)
#endif

/* Each lasts until the end of its block, and evaluates its arguments only while annotations are being kept. */
#ifndef STROBO_DISABLE
/* STROBO_LABEL(name), STROBO_LABEL(name, category) or STROBO_LABEL(name, category, text) */
#define STROBO_LABEL(...)                                                                                              \
  STROBO_SCOPED(STROBO_UNIQUE, strobo_inline_end, strobo_inline_label, STROBO_FIRST_THREE(__VA_ARGS__, "", "", ""), 0, \
                0)
#define STROBO_TAG(key, value) \
  STROBO_SCOPED(STROBO_UNIQUE, strobo_inline_end, strobo_inline_tag, STROBO_TEXT(key), STROBO_TEXT(value))
#define STROBO_STATE(state) STROBO_SCOPED(STROBO_UNIQUE, strobo_inline_end, strobo_inline_state, state)
#define STROBO_EVENT(queued_ns) STROBO_SCOPED(STROBO_UNIQUE, strobo_inline_end, strobo_event_begin, queued_ns)
#define STROBO_SPAN(name) STROBO_SCOPED(STROBO_UNIQUE, strobo_inline_end_span, strobo_span_begin, STROBO_TEXT(name))
#define STROBO_FRAME(number) STROBO_SCOPED(STROBO_UNIQUE, strobo_inline_end_span, strobo_frame_begin, number)
#define STROBO_TASK(task, name) \
  STROBO_SCOPED(STROBO_UNIQUE, strobo_inline_end_span, strobo_task_begin, &(task), STROBO_TEXT(name))
/* These three are over at once. */
#define STROBO_POST(task, name) \
  (strobo_is_active() ? strobo_task_post(&(task), STROBO_TEXT(name)) : (void)((task).id = 0))
#define STROBO_MARK(name) (strobo_is_active() ? strobo_marker(STROBO_TEXT(name), NULL) : (void)0)
#define STROBO_COUNTER(name, value) (strobo_is_active() ? strobo_counter(STROBO_TEXT(name), (double)(value)) : (void)0)
#else
#define STROBO_UNUSED(a, b, c, ...) ((void)sizeof(a), (void)sizeof(b), (void)sizeof(c))
#define STROBO_LABEL(...) STROBO_UNUSED(__VA_ARGS__, 0, 0, 0)
#define STROBO_TAG(key, value) STROBO_UNUSED(key, value, 0, 0)
#define STROBO_STATE(state) STROBO_UNUSED(state, 0, 0, 0)
#define STROBO_EVENT(queued_ns) STROBO_UNUSED(queued_ns, 0, 0, 0)
#define STROBO_SPAN(name) STROBO_UNUSED(name, 0, 0, 0)
#define STROBO_FRAME(number) STROBO_UNUSED(number, 0, 0, 0)
#define STROBO_TASK(task, name) STROBO_UNUSED(task, name, 0, 0)
#define STROBO_POST(task, name) STROBO_UNUSED(task, name, 0, 0)
#define STROBO_MARK(name) STROBO_UNUSED(name, 0, 0, 0)
#define STROBO_COUNTER(name, value) STROBO_UNUSED(name, value, 0, 0)
#endif

#endif
