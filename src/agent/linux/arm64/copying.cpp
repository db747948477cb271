// The rest of bytes.cpp. SIGNAL-SAFE.
#include <cstddef>
#include <cstdint>

asm(".hidden memcpy, memset");

namespace {

using Block = uint8_t __attribute__((vector_size(16), aligned(1), may_alias));

// Or the compiler sees what a loop does, and calls the function that it is in.
void hide(size_t& position) { asm("" : "+r"(position)); }

}  // namespace

extern "C" {

// memmove relies on its going upwards.
void* memcpy(void* to, const void* from, size_t size) {
  auto* out = static_cast<uint8_t*>(to);
  const auto* in = static_cast<const uint8_t*>(from);
  size_t done = 0;
  for (; size - done >= sizeof(Block); done += sizeof(Block), hide(done)) {
    *reinterpret_cast<Block*>(out + done) = *reinterpret_cast<const Block*>(in + done);
  }
  for (; done < size; ++done, hide(done)) out[done] = in[done];
  return to;
}

void* memset(void* to, int value, size_t size) {
  auto* out = static_cast<uint8_t*>(to);
  const Block block = Block{} + static_cast<uint8_t>(value);
  size_t done = 0;
  for (; size - done >= sizeof(Block); done += sizeof(Block), hide(done)) *reinterpret_cast<Block*>(out + done) = block;
  for (; done < size; ++done, hide(done)) out[done] = static_cast<uint8_t>(value);
  return to;
}
}
