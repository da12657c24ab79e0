// A mailbox that keeps what it is given.
#pragma once

#include <vector>

#include "platform/delivery/envelope.hpp"

namespace souk::test {

struct Inbox final : Mailbox {
  void post(Envelope envelope) override { envelopes.push_back(std::move(envelope)); }

  template <class Message>
  std::vector<Message> all() const {
    std::vector<Message> messages;
    for (const Envelope& envelope : envelopes) {
      dispatch<Message>(envelope, [&](Message message) { messages.push_back(std::move(message)); });
    }
    return messages;
  }

  std::vector<Envelope> envelopes;
};

}  // namespace souk::test
