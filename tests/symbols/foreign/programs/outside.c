// A second file for the Windows subjects, which may have another kind of debug information.

void outside(void) { __asm__ volatile(".ascii \"<<outside 3>>\""); }
void elsewhere(void) {}

// A linker that discards this keeps its debug information, at an address from where it may cover the rest.
void discarded(void) { __asm__ volatile(".skip 0x8000, 0x90"); }
