#include <stdint.h>

void call_from_plugin(int64_t (*work)(void)) { work(); }
