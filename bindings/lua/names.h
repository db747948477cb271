/* Gives each function its id as it is loaded, so that a sample need only read it. */
#ifndef STROBO_LUA_NAMES_H
#define STROBO_LUA_NAMES_H

#include "interpreter.h"

/* Those that were loaded before the module was. */
void name_present_functions(interpreter* self, lua_State* state);

/* From the allocator, before Lua has filled the object in. */
void note_new_object(interpreter* self, void* block, size_t type);

strobo_function name_c_function(interpreter* self, const void* address, const char* name);

/* 0 if it has no name. SIGNAL-SAFE. */
strobo_function find_c_function(const interpreter* self, const void* address);

#endif
