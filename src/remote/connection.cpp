#include "remote/connection.h"

#include <vector>

#include "profile/limits.h"
#include "profile/recording_writer.h"

namespace strobo::remote {

namespace control = format::control;

void Connection::send(const Request& request) {
  std::vector<uint8_t> record;
  profile::append_record(record, request);
  if (record.size() > control::kLongestRecord)
    throw Refusal("the lists of threads and features are too long", STROBO_INVALID);
  client_.send(std::string(format::text_of(control::encode_header(record.size(), 0))).append(format::text_of(record)));
}

std::optional<Reply> Connection::take_whole() {
  using Fault = control::Message::Fault;
  const control::Message message = control::read_message(format::bytes_of(input_), profile::kMaxFileSize);
  if (message.fault == Fault::kIncomplete) return std::nullopt;
  if (message.fault == Fault::kOtherVersion) {
    throw ProtocolError("the program speaks a newer version of the protocol, and needs a newer strobo");
  }
  const std::optional<control::Reply> record = control::decode_whole<control::Reply>(message.record);
  if (!record) throw ProtocolError();
  Reply reply{record->action, record->status, std::string(record->message),
              std::string(format::text_of(message.payload))};
  input_.erase(0, message.size);
  if (reply.action == Action::kOpenModule && reply.status == STROBO_OK && !files_.empty()) {
    reply.file = files_.front();
    files_.erase(files_.begin());
  }
  return reply;
}

std::optional<Reply> Connection::take() {
  if (std::optional<Reply> reply = take_whole()) return reply;
  is_closed_ = is_closed_ || !client_.receive(input_, files_);
  std::optional<Reply> reply = take_whole();
  is_over_ = is_closed_ && !reply;
  return reply;
}

Reply Connection::call(const Request& request, int64_t patience) {
  send(request);
  return await(patience);
}

Reply Connection::await(int64_t patience) {
  for (int64_t deadline = platform::now() + patience;;) {
    const size_t had = input_.size();
    if (std::optional<Reply> reply = take()) {
      if (reply->status != STROBO_OK) throw Refusal(reply->message, reply->status);
      return std::move(*reply);
    }
    if (is_over_) throw std::runtime_error("the program has ended, or has stopped listening");
    if (input_.size() != had) deadline = platform::now() + patience;
    if (platform::now() >= deadline)
      throw std::runtime_error("the program does not answer: it may be stopped or frozen");
    platform::wait_for_input({client_.handle()}, deadline);
  }
}

}  // namespace strobo::remote
