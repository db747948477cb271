/* As much of it as Strobo's headers use, since Microsoft's is not at hand. msvcrt.dll has the functions. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
size_t strlen(const char* text);
void* memcpy(void* to, const void* from, size_t size);
#ifdef __cplusplus
}
#endif
