// Files and streams for the library. A function that can fail returns 0 or the system's error number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace strobo::platform {

using Descriptor = intptr_t;
constexpr Descriptor kNoDescriptor = -1;
constexpr size_t kMaxPathSize = 4096;  // With its zero.

const char* describe_error(int error);

// Waits for a slow reader. One that has gone is an error, not a signal.
// `patience_ms` is for a descriptor that does not block; -1 has no end.
int write_all(Descriptor descriptor, std::span<const uint8_t> bytes, int patience_ms = -1);

// A plain file is replaced whole or not at all, by one that only its user can read.
int replace_file(const char* path, std::span<const uint8_t> bytes);

// Renames a plain file that has changed since `unix_time` to its path and `suffix`.
void move_aside_if_newer(const char* path, int64_t unix_time, const char* suffix);

// `path` from the present folder. False if it does not fit. SIGNAL-SAFE.
bool make_absolute(const char* path, std::span<char> out);

// A new file that only its user can read. What was at `path` moves to `path`.old, unless another writer has it.
int create_exclusive_file(const char* path, Descriptor& file);
int write_at(Descriptor file, uint64_t offset, std::span<const uint8_t> bytes);
int resize_file(Descriptor file, uint64_t size);
void close_descriptor(Descriptor descriptor);

bool is_open(Descriptor descriptor);

// Waits until one of the streams has bytes or has ended, and returns its index; or their count at the deadline.
// Entries that are kNoDescriptor are passed over. The search starts at `first`, so that none is starved.
constexpr size_t kMaxStreams = 1024;
size_t wait_for_stream(std::span<const Descriptor> streams, size_t first, int64_t deadline);

// For a stream that is ready: 0 at its end, or on an error.
size_t read_some(Descriptor stream, std::span<uint8_t> bytes);

// One line on the standard error.
void complain(const char* message);

}  // namespace strobo::platform
