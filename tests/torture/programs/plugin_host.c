// Only this library's RUNPATH leads to libnested.so, so the loader must see this library as dlopen's caller.
#include <dlfcn.h>
#include <stddef.h>

int host_loads_nested_plugin(void) { return dlopen("libnested.so", RTLD_NOW) != NULL; }
