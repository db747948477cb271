// Functions in assembly, with unusual tables, wrong ones or none. Each calls `callback`, and most first put `filler`
// all over their frame.
#pragma once

#include <cstdint>

using AssemblyFunction = void(void (*callback)(), uintptr_t filler);

extern "C" {
AssemblyFunction frame_in_saved_register, frame_in_scratch_register, frame_in_memory;
AssemblyFunction without_tables;
AssemblyFunction tables_ignore_the_frame, tables_ignore_realignment, tables_miss_a_push, tables_point_far_away,
    tables_point_into_the_frame, tables_trust_fp, tables_go_in_circles;
}
