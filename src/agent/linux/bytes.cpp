// The functions that a compiler calls unasked. The program's may be a sanitizer's, which cannot run in a handler or on
// the helper thread, so the agent has its own, hidden. SIGNAL-SAFE.
#include <cstddef>

asm(".hidden memcpy, memmove, memcmp, bcmp, memchr, strlen");

extern "C" {

void* memcpy(void* to, const void* from, size_t size);  // With memset in the processor's folder.

void* memmove(void* to, const void* from, size_t size) {
  if (reinterpret_cast<size_t>(to) - reinterpret_cast<size_t>(from) >= size) return memcpy(to, from, size);
  for (size_t word = 0; size >= sizeof word;) {
    size -= sizeof word;
    __builtin_memcpy(&word, static_cast<const char*>(from) + size, sizeof word);
    __builtin_memcpy(static_cast<char*>(to) + size, &word, sizeof word);
  }
  while (size-- > 0) static_cast<volatile char*>(to)[size] = static_cast<const char*>(from)[size];
  return to;
}

int memcmp(const void* left, const void* right, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    const int difference = static_cast<const unsigned char*>(left)[i] - static_cast<const unsigned char*>(right)[i];
    if (difference != 0) return difference;
  }
  return 0;
}

int bcmp(const void* left, const void* right, size_t size) { return memcmp(left, right, size); }

const void* memchr(const void* bytes, int value, size_t size) {
  for (const auto* byte = static_cast<const char*>(bytes); size > 0; ++byte, --size) {
    if (*byte == static_cast<char>(value)) return byte;
  }
  return nullptr;
}

size_t strlen(const char* text) {
  size_t size = 0;
  while (static_cast<const volatile char*>(text)[size] != '\0') ++size;
  return size;
}
}
