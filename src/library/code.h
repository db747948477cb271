// Takes a runtime's functions and generated code to where the handler finds them.
#pragma once

#include <strobo/runtime.h>

namespace strobo::library {

// A runtime need not report removals while no sink is open, so what it has said cannot be kept.
void forget_code_if_idle();

// As in table.h.
strobo_function define_function(strobo_text name, strobo_text file, uint32_t line);
strobo_status create_code(const strobo_code* code, strobo_error* error);
void move_code(const void* from, const void* to);
void remove_code(const void* start, size_t length);

}  // namespace strobo::library
