// A message between agents, and how handlers pick out the types they know.
#pragma once

#include <string_view>

#include "platform/codec/pack.hpp"
#include "platform/core/address.hpp"
#include "platform/core/hash.hpp"

namespace souk {

enum class MessageType : std::uint32_t {};

/// A hash of the type's name, so that types need no central list.
consteval MessageType message_type_of(std::string_view name) { return MessageType{short_hash(name)}; }

/// Declares a message's wire name and its fields.
#define SOUK_MESSAGE(name, ...)                                               \
  static constexpr ::souk::MessageType type = ::souk::message_type_of(#name); \
  SOUK_FIELDS(__VA_ARGS__)

struct Envelope {
  Address to;
  Address from;
  MessageType type{};
  Bytes body;
  std::uint8_t forwards = 0;

  SOUK_FIELDS(to, from, type, body, forwards)

  template <class Message>
  bool holds() const {
    return type == Message::type;
  }
};

template <class Message>
Envelope make_envelope(const Address& to, const Address& from, const Message& message) {
  return {to, from, Message::type, pack(message)};
}

/// Calls `handler` with the message if it is one of `Messages`, and says whether it was.
template <class... Messages, class Handler>
bool dispatch(const Envelope& envelope, Handler&& handler) {
  return ((envelope.holds<Messages>() && (handler(unpack<Messages>(envelope.body)), true)) || ...);
}

/// Goes back to the sender of mail for an agent that does not exist.
struct Undeliverable {
  MessageType original{};
  /// Left out if it was long.
  Bytes body;

  SOUK_MESSAGE(Undeliverable, original, body)
};

/// The answer to a call that cannot be carried out.
struct Refusal {
  bool bad_input = false;
  std::string sentence;

  SOUK_MESSAGE(Refusal, bad_input, sentence)
  [[noreturn]] void raise() const { throw Error(bad_input ? Fault::input : Fault::operation, sentence); }
};

/// The answer to a call that has nothing to return.
struct Agreed {
  SOUK_MESSAGE(Agreed)
};

/// Where local services leave mail for agents.
class Mailbox {
 public:
  virtual ~Mailbox() = default;
  virtual void post(Envelope envelope) = 0;
};

/// Something local that agents address by message and that may do I/O, but never blocks.
class Service {
 public:
  virtual ~Service() = default;
  virtual void handle(const Envelope& envelope) = 0;
};

}  // namespace souk
