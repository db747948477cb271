// Objects and arrays, since the library brings no C++ runtime. Running out is a result, not an exception.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace strobo::library {

// Whole pages, not the program's `malloc`: that would give each of Strobo's threads an arena, and a program with one
// thread may have one that takes no lock. A null `block` makes a new one, of zeros. Null on failure, and `block` stays.
void* resize_block(void* block, size_t size);

// From `malloc` after all, for small things that the program's own threads make by the thousand. It keeps its size.
void* small_block(size_t size);

void free_block(void* block);

template <typename Object, typename... Arguments>
Object* make(Arguments&&... arguments) {
  void* memory = resize_block(nullptr, sizeof(Object));
  return memory != nullptr ? new (memory) Object(std::forward<Arguments>(arguments)...) : nullptr;
}

template <typename Object>
void unmake(Object* object) {
  if (object != nullptr) object->~Object();
  free_block(object);
}

struct Unmake {
  void operator()(auto* object) const { unmake(object); }
};
template <typename Object>
using Owned = std::unique_ptr<Object, Unmake>;

template <typename Item>
class Array {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  Array() = default;
  Array(Array&& other) noexcept { swap(other); }
  Array& operator=(Array&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Array() { free_block(items_); }

  // Whether anything has been left out since the last clear(), for lack of memory.
  bool failed() const { return failed_; }

  size_t size() const { return size_; }
  Item* begin() const { return items_; }
  Item* end() const { return items_ + size_; }
  Item& operator[](size_t index) const { return items_[index]; }
  std::span<Item> span() const { return {items_, size_}; }

  // Adds items that are not set yet, and returns the first; null if there is no memory.
  Item* grow(size_t count) {
    if (items_ == nullptr || count > capacity_ - size_) {
      const size_t capacity = std::max({size_ + count, 2 * capacity_, size_t{16}});
      void* items = resize_block(items_, capacity * sizeof(Item));
      failed_ |= items == nullptr;
      if (items == nullptr) return nullptr;
      items_ = static_cast<Item*>(items);
      capacity_ = capacity;
    }
    return items_ + std::exchange(size_, size_ + count);
  }

  void add(const Item& item) { append({&item, 1}); }
  void append(std::span<const Item> items) {
    if (Item* room = grow(items.size())) std::ranges::copy(items, room);
  }

  void shrink_to(size_t size) { size_ = size; }
  void clear() { size_ = 0, failed_ = false; }

  // The caller gives the items to free_block.
  Item* release() {
    size_ = capacity_ = 0;
    return std::exchange(items_, nullptr);
  }

 private:
  void swap(Array& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(failed_, other.failed_);
  }

  Item* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
  bool failed_ = false;
};

}  // namespace strobo::library
