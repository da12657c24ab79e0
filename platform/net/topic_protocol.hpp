// Messages to and from the topic service.
#pragma once

#include "platform/delivery/envelope.hpp"

namespace souk {

struct Publish {
  std::string topic;
  Bytes payload;

  SOUK_MESSAGE(Publish, topic, payload)
};

struct SubscriptionsChanged {
  std::uint64_t subscriptions = 0;
  /// Whether someone has just subscribed, and so has seen nothing yet.
  bool joined = false;

  SOUK_MESSAGE(SubscriptionsChanged, subscriptions, joined)
};

}  // namespace souk
