#include "library/heap.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "platform/memory.h"

namespace strobo::library {
namespace {

using platform::kPageSize;

#ifdef STROBO_SANITIZED
constexpr bool kUsesPages = false;  // A sanitizer watches only what comes from `malloc`.
#else
constexpr bool kUsesPages = true;
#endif

struct alignas(std::max_align_t) Header {
  size_t mapped_size;  // With the header; 0 if it is from `malloc`.
};

// Spares the keeper's rounds their system calls. Any thread takes or leaves a page with one exchange, which also hands
// over its content, so a fork at any moment leaves nothing locked.
constinit std::array<std::atomic<Header*>, 16> spare_pages{};

Header* header_of(void* block) { return block != nullptr ? static_cast<Header*>(block) - 1 : nullptr; }

void* block_after(void* header, size_t mapped_size) {
  return header != nullptr ? new (header) Header{mapped_size} + 1 : nullptr;
}

void* take_spare_page() {
  for (std::atomic<Header*>& place : spare_pages) {
    if (Header* page = place.exchange(nullptr)) return std::memset(page, 0, kPageSize);
  }
  return nullptr;
}

bool keep_spare_page(Header* page) {
  return std::ranges::any_of(spare_pages, [&](std::atomic<Header*>& place) {
    Header* none = nullptr;
    return place.compare_exchange_strong(none, page);
  });
}

}  // namespace

void* resize_block(void* block, size_t size) {
  Header* old = header_of(block);
  size += sizeof(Header);
  if (!kUsesPages) return block_after(old != nullptr ? std::realloc(old, size) : std::calloc(1, size), 0);
  size = platform::round_up(size, kPageSize);
  if (old != nullptr)
    return size <= old->mapped_size ? block : block_after(platform::grow_pages(old, old->mapped_size, size), size);
  void* spare = size == kPageSize ? take_spare_page() : nullptr;
  return block_after(spare != nullptr ? spare : platform::map_pages(size), size);
}

void* small_block(size_t size) { return block_after(std::malloc(sizeof(Header) + size), 0); }

void free_block(void* block) {
  Header* header = header_of(block);
  if (header == nullptr || header->mapped_size == 0) {
    std::free(header);
  } else if (header->mapped_size != kPageSize || !keep_spare_page(header)) {
    platform::unmap_pages(header, header->mapped_size);
  }
}

}  // namespace strobo::library
