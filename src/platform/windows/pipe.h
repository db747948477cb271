// One end of a named pipe, used as a socket that never blocks. For one thread.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "platform/windows/system.h"

namespace strobo::platform {

class Pipe {
 public:
  static constexpr size_t kBufferSize = 64 << 10;

  // `handle` is for overlapped use. With none, it is only an event to wait for. Null with no memory.
  static Pipe* make(OwnedHandle handle);
  void destroy();

  HANDLE handle() const { return handle_.get(); }

  // For a server's end: it is then ready when a caller has come.
  void listen();
  // Gives that connection away, and listens on `next`.
  OwnedHandle take_connection(OwnedHandle next);

  // As receive_some and send_some. Bytes that have not moved yet must be offered again.
  std::optional<size_t> receive(std::span<uint8_t> bytes);
  std::optional<size_t> send(std::span<const uint8_t> bytes);

  // An event that is set while there is something to do.
  HANDLE readiness(bool to_send);

 private:
  // Windows uses both members until the transfer has finished.
  struct Transfer {
    OVERLAPPED overlapped;
    bool is_pending;
    std::array<uint8_t, kBufferSize> bytes;
  };

  void note_start(Transfer& transfer, BOOL is_done);
  DWORD finish(Transfer& transfer, bool waits = false);
  void read_ahead();

  OwnedHandle handle_;
  bool is_listening_ = false;
  bool is_over_ = false;
  std::span<const uint8_t> unread_;
  Transfer in_, out_;  // In zeroed pages, most of which are never touched.
};

}  // namespace strobo::platform
