// GCC 12's std::filesystem::path writes UTF-8, but reads a string through mbrtowc, which takes it for Latin-1. The
// linker sends those calls here.
#include <algorithm>
#include <cstring>
#include <cwchar>

#include "profile/windows/wide.h"

// A letter of four bytes makes two wide ones. The second waits in `state`, and takes the last byte.
extern "C" size_t __wrap_mbrtowc(wchar_t* out, const char* text, size_t size, std::mbstate_t* state) {
  constexpr wchar_t kNotALetter = 0xfffd;
  if (text == nullptr) return 0;
  if (size == 0) return static_cast<size_t>(-2);
  wchar_t wide[2] = {};
  size_t taken = 1;
  if (state != nullptr) std::memcpy(wide, state, sizeof *wide);
  if (wide[0] == 0) {
    const auto first = static_cast<unsigned char>(*text);
    const size_t length = std::min<size_t>(size, first < 0xc0 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4);
    const int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, static_cast<int>(length), wide, 2);
    if (count == 0) wide[0] = kNotALetter, wide[1] = 0;
    if (count != 0) taken = length - (count - 1);
  }
  if (state != nullptr) std::memcpy(state, &wide[1], sizeof *wide);
  if (out != nullptr) *out = wide[0];
  return wide[0] == 0 ? 0 : taken;
}
