/* A Lua function has no name of its own. It gets that of the variable or field that its parent's code first puts it in.
 */
#include "names.h"

#include <lauxlib.h>
#include <stdio.h>

enum { NAME_SIZE = 256, MOST_PROBES = 32 };
enum {
  MOVE = 0,
  GET_UPVALUE = 9,
  SET_UPVALUE = 10,
  GET_GLOBAL = 11,
  GET_FIELD = 14,
  SET_GLOBAL = 15,
  SET_FIELD = 18,
  CLOSURE = 79
};

typedef struct instruction {
  unsigned operation, a, b, c, wide_b;
  bool c_is_constant;
} instruction;

static instruction instruction_at(const prototype* code, int index) {
  const uint32_t word = index >= 0 && index < code->code_size ? code->code[index] : UINT32_MAX;
  return (instruction){word & 127, word >> 7 & 255, word >> 16 & 255, word >> 24, word >> 15, (word >> 15 & 1) != 0};
}

/* These four give NULL if there is no such text. */
static const char* text_of(const string* text) { return text != NULL ? text->text : NULL; }

static const char* constant(const prototype* code, unsigned index) {
  const bool is_text = index < (unsigned)code->constant_count && (code->constants[index].tag & 15) == LUA_TSTRING;
  return is_text ? text_of(code->constants[index].pointer) : NULL;
}

static const char* upvalue(const prototype* code, unsigned index) {
  return index < (unsigned)code->upvalue_count ? text_of(code->upvalues[index].name) : NULL;
}

static const char* local(const prototype* code, unsigned place, int at) {
  for (int i = 0; i < code->local_count && code->locals[i].name != NULL && code->locals[i].from <= at; ++i) {
    if (at < code->locals[i].until && place-- == 0) return text_of(code->locals[i].name);
  }
  return NULL;
}

static const char* table_name(const prototype* code, unsigned place, int at) {
  const char* name = local(code, place, at);
  const instruction before = instruction_at(code, at - 1);
  if (name != NULL || before.a != place) return name;
  if (before.operation == GET_UPVALUE) return upvalue(code, before.b);
  return before.operation == GET_GLOBAL || before.operation == GET_FIELD ? constant(code, before.c) : NULL;
}

static void define(prototype* code, const char* table, const char* name) {
  char whole[NAME_SIZE], chunk[64];
  if (name == NULL) name = code->first_line == 0 ? "(main chunk)" : "";
  snprintf(whole, sizeof whole, "%s%s%s", table != NULL ? table : "", table != NULL ? "." : "", name);
  const char* file = code->source != NULL ? code->source->text : "=?";
  if (file[0] == '@' || file[0] == '=') {
    ++file;
  } else {
    const size_t length = strcspn(file, "\r\n");
    snprintf(chunk, sizeof chunk, "[string \"%.*s\"]", length < 40 ? (int)length : 40, file);
    file = chunk;
  }
  code->function = strobo_function_define(strobo_text_of(whole), strobo_text_of(file), code->first_line);
}

static void name_children(const prototype* code) {
  for (int at = 0; at < code->code_size && code->child_count != 0; ++at) {
    const instruction made = instruction_at(code, at), next = instruction_at(code, at + 1);
    if (made.operation != CLOSURE || made.wide_b >= (unsigned)code->child_count) continue;
    const char *table = NULL, *name = local(code, made.a, at + 1);
    const bool is_stored = next.c == made.a && !next.c_is_constant;
    if (name == NULL && next.operation == MOVE && next.b == made.a) name = local(code, next.a, at + 1);
    if (name == NULL && next.operation == SET_UPVALUE && next.a == made.a) name = upvalue(code, next.b);
    if (name == NULL && is_stored && (next.operation == SET_GLOBAL || next.operation == SET_FIELD)) {
      name = constant(code, next.b);
      table = name != NULL && next.operation == SET_FIELD ? table_name(code, next.a, at) : NULL;
    }
    if (code->children[made.wide_b] != NULL) define(code->children[made.wide_b], table, name);
  }
}

/* Lua's parser limits the depth to 200. */
static void name_descendants(const prototype* code) {
  name_children(code);
  for (int i = 0; i < code->child_count; ++i) {
    if (code->children[i] != NULL) name_descendants(code->children[i]);
  }
}

/* What a dead object refers to may have been freed already. */
static bool is_alive(const interpreter* self, const object* candidate) {
  return (candidate->marks & WHITE_BITS & ~self->main->universe->white) == 0;
}

/* Loading a chunk begins with a closure, for text also a table, and then the prototype. It ends with an upvalue, which
 * at any other time follows its closure directly. */
void note_new_object(interpreter* self, void* block, size_t type) {
  const size_t last = self->last_types & 255, before = self->last_types >> 8 & 255;
  self->last_types = self->last_types << 8 | type;
  if (type == TYPE_PROTOTYPE) {
    ((prototype*)block)->function = 0;
    if (last == TYPE_CLOSURE || (last == TYPE_TABLE && before == TYPE_CLOSURE)) self->loading = block;
  } else if (type == TYPE_UPVALUE && last != TYPE_CLOSURE && last != TYPE_UPVALUE && self->loading != NULL) {
    if (is_alive(self, &self->loading->header)) {
      define(self->loading, NULL, NULL);
      name_descendants(self->loading);
    }
    self->loading = NULL;
  }
}

static size_t slot_of(const void* address, size_t probe) {
  return (((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 40) + probe) % C_NAME_SLOTS;
}

strobo_function find_c_function(const interpreter* self, const void* address) {
  for (size_t probe = 0; probe < MOST_PROBES; ++probe) {
    const c_name* slot = &self->c_names[slot_of(address, probe)];
    const void* held = __atomic_load_n(&slot->address, __ATOMIC_ACQUIRE);
    if (held == NULL) break;
    if (held == address) return slot->function;
  }
  return 0;
}

strobo_function name_c_function(interpreter* self, const void* address, const char* name) {
  const strobo_function function = strobo_function_define(strobo_text_of(name), strobo_text_of("[C]"), 0);
  for (size_t probe = 0; probe < MOST_PROBES; ++probe) {
    c_name* slot = &self->c_names[slot_of(address, probe)];
    if (slot->address == address) break;
    if (slot->address != NULL) continue;
    slot->function = function;
    __atomic_store_n(&slot->address, address, __ATOMIC_RELEASE);
    break;
  }
  return function;
}

/* Those in the table at the top of the stack. */
static void name_members(interpreter* self, lua_State* state, const char* table) {
  if (!lua_istable(state, -1)) return;
  for (lua_pushnil(state); lua_next(state, -2); lua_pop(state, 1)) {
    if (lua_type(state, -2) != LUA_TSTRING || !lua_isfunction(state, -1)) continue;
    const char* name = lua_tostring(state, -2);
    if (lua_iscfunction(state, -1)) {
      char whole[NAME_SIZE];
      snprintf(whole, sizeof whole, "%s%s%s", table != NULL ? table : "", table != NULL ? "." : "", name);
      name_c_function(self, (const void*)lua_tocfunction(state, -1), whole);
    } else {
      prototype* code = ((const closure*)lua_topointer(state, -1))->body;
      if (code->function == 0) define(code, table, name);
    }
  }
}

static void name_libraries(interpreter* self, lua_State* state) {
  const int top = lua_gettop(state);
  if (lua_getfield(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE) {
    for (lua_pushnil(state); lua_next(state, -2); lua_pop(state, 1)) {
      const char* name = lua_type(state, -2) == LUA_TSTRING ? lua_tostring(state, -2) : LUA_GNAME;
      if (strcmp(name, LUA_GNAME) != 0) name_members(self, state, name);
    }
  }
  lua_pushglobaltable(state);
  name_members(self, state, NULL);
  if (luaL_getmetatable(state, LUA_FILEHANDLE) == LUA_TTABLE) lua_getfield(state, -1, "__index");
  name_members(self, state, "file");
  lua_settop(state, top);
}

static void for_each_prototype(const interpreter* self, void (*use)(prototype*)) {
  for (object* each = self->main->universe->objects; each != NULL; each = each->next) {
    if (each->type == TYPE_PROTOTYPE && is_alive(self, each)) use((prototype*)each);
  }
}

static void forget_name(prototype* code) { code->function = 0; }
static void name_by_parent(prototype* code) { name_children(code); }
static void name_if_nameless(prototype* code) {
  if (code->function == 0) define(code, NULL, NULL);
}

/* The parent of a module's functions may have been collected, and then the module's table has their names. */
void name_present_functions(interpreter* self, lua_State* state) {
  for_each_prototype(self, forget_name);
  for_each_prototype(self, name_by_parent);
  name_libraries(self, state);
  for_each_prototype(self, name_if_nameless);
}
