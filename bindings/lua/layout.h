/* How Lua 5.4.3 and later lay out their objects on a 64-bit machine, as far as this module reads them. Lua's interface
 * cannot be called on a stopped thread, and its hooks miss the time in C. interpreter.c checks this as it loads. */
#ifndef STROBO_LUA_LAYOUT_H
#define STROBO_LUA_LAYOUT_H

#include <lua.h>
#include <stddef.h>
#include <stdint.h>
#include <strobo/runtime.h>

/* Of objects. The allocator is told the first two and the last two as a new object's old size. */
enum { TYPE_CLOSURE = 6, TYPE_TABLE = 5, TYPE_THREAD = 8, TYPE_UPVALUE = 9, TYPE_PROTOTYPE = 10 };
/* Of values. */
enum { TAG_LUA_FUNCTION = 70, TAG_C_FUNCTION = 22, TAG_C_CLOSURE = 102, TAG_THREAD = 72 };
enum { CALL_IS_C = 2, CALL_IS_FRESH = 4 };
enum { WHITE_BITS = 24 };

typedef struct object {
  struct object* next;
  uint8_t type, marks;
} object;

typedef struct value {
  void* pointer;
  uint8_t tag;
} value;

typedef struct string {
  char header[24];
  char text[];
} string;

typedef struct upvalue_name {
  const string* name;
  char rest[8];
} upvalue_name;

typedef struct local_name {
  const string* name;
  int from, until;
} local_name;

typedef struct line_mark {
  int instruction, line;
} line_mark;

typedef struct prototype {
  object header;
  int upvalue_count, constant_count, code_size, line_step_count, child_count, local_count, line_mark_count;
  int first_line, last_line;
  strobo_function function; /* Lua leaves these bytes as padding. */
  const value* constants;
  const uint32_t* code;
  struct prototype** children;
  const upvalue_name* upvalues;
  const int8_t* line_steps; /* For each instruction, from the line of the one before. */
  const line_mark* line_marks;
  const local_name* locals;
  const string* source;
} prototype;

typedef struct closure {
  object header;
  void* gray;
  void* body;          /* A prototype, or a C function. */
  value first_upvalue; /* Only for a C function. */
} closure;

typedef struct call {
  const value* function;
  const value* top;
  const struct call *previous, *next;
  const uint32_t* next_instruction;
  char rest[22];
  uint16_t status;
} call;

/* It lies on the native stack, for as long as a protected call or a `resume` lasts. */
typedef struct protection {
  const struct protection* outer;
} protection;

typedef struct universe {
  char before[100];
  uint8_t white;
  char between[11];
  object* objects;
} universe;

typedef struct thread {
  object header;
  const value* top;
  const universe* universe;
  const call* call;
  const value *stack_end, *stack;
  char between[32];
  const protection* protection;
  call base;
  lua_Hook volatile hook;
  char before_mask[24];
  volatile int hook_mask;
} thread;

#endif
