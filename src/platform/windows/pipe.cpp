#include "platform/windows/pipe.h"

#include <algorithm>
#include <new>
#include <utility>

#include "platform/memory.h"

namespace strobo::platform {

Pipe* Pipe::make(OwnedHandle handle) {
  OwnedHandle readable(CreateEventW(nullptr, TRUE, FALSE, nullptr)),
      writable(CreateEventW(nullptr, TRUE, TRUE, nullptr));
  void* memory = readable && writable ? map_pages(sizeof(Pipe)) : nullptr;
  if (memory == nullptr) return nullptr;
  auto* pipe = new (memory) Pipe;
  pipe->handle_ = std::move(handle);
  pipe->in_.overlapped = {.hEvent = readable.release()};
  pipe->out_.overlapped = {.hEvent = writable.release()};
  pipe->in_.is_pending = pipe->out_.is_pending = false;
  return pipe;
}

void Pipe::destroy() {
  if (handle_) CancelIoEx(handle(), nullptr);
  for (Transfer* transfer : {&in_, &out_}) {
    if (transfer->is_pending) finish(*transfer, true);
    CloseHandle(transfer->overlapped.hEvent);
  }
  this->~Pipe();
  unmap_pages(this, sizeof(Pipe));
}

void Pipe::note_start(Transfer& transfer, BOOL is_done) {
  transfer.is_pending = is_done != 0 || GetLastError() == ERROR_IO_PENDING;
  if (transfer.is_pending) return;
  // A caller may have come before the server has asked for one.
  is_over_ |= !is_listening_ && &transfer == &in_;
  SetEvent(transfer.overlapped.hEvent);
}

// Returns how many bytes have moved.
DWORD Pipe::finish(Transfer& transfer, bool waits) {
  DWORD size = 0;
  const bool is_done = GetOverlappedResult(handle(), &transfer.overlapped, &size, waits ? TRUE : FALSE) != 0;
  transfer.is_pending = !is_done && GetLastError() == ERROR_IO_INCOMPLETE;
  is_over_ |= !is_done && !transfer.is_pending && !is_listening_ && &transfer == &in_;
  return is_done ? size : 0;
}

void Pipe::listen() {
  is_listening_ = true;
  ResetEvent(in_.overlapped.hEvent);
  note_start(in_, ConnectNamedPipe(handle(), &in_.overlapped));
}

OwnedHandle Pipe::take_connection(OwnedHandle next) {
  if (in_.is_pending) finish(in_, true);
  OwnedHandle connection = std::exchange(handle_, std::move(next));
  listen();
  return connection;
}

void Pipe::read_ahead() {
  if (!handle_ || is_listening_ || is_over_ || in_.is_pending || !unread_.empty()) return;
  note_start(in_, ReadFile(handle(), in_.bytes.data(), kBufferSize, nullptr, &in_.overlapped));
}

std::optional<size_t> Pipe::receive(std::span<uint8_t> bytes) {
  read_ahead();
  if (in_.is_pending) unread_ = std::span(in_.bytes).first(finish(in_));
  if (unread_.empty() && is_over_) return std::nullopt;
  const size_t size = std::min(bytes.size(), unread_.size());
  std::ranges::copy(unread_.first(size), bytes.begin());
  unread_ = unread_.subspan(size);
  return size;
}

std::optional<size_t> Pipe::send(std::span<const uint8_t> bytes) {
  if (!out_.is_pending) {
    bytes = bytes.first(std::min(bytes.size(), kBufferSize));
    std::ranges::copy(bytes, out_.bytes.begin());
    note_start(out_, WriteFile(handle(), out_.bytes.data(), bytes.size(), nullptr, &out_.overlapped));
    if (!out_.is_pending) return std::nullopt;
  }
  const DWORD size = finish(out_);
  return size != 0 || out_.is_pending ? std::optional<size_t>(size) : std::nullopt;
}

HANDLE Pipe::readiness(bool to_send) {
  if (!to_send) read_ahead();
  return (to_send ? out_ : in_).overlapped.hEvent;
}

}  // namespace strobo::platform
