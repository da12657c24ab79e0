// The reading end of a topic.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "platform/core/fields.hpp"
#include "platform/core/time.hpp"

namespace zmq {
class socket_t;
}

namespace souk {

class Subscriber {
 public:
  Subscriber(const std::string& endpoint, const std::string& prefix);
  ~Subscriber();

  /// The next message's payload. Nothing on a timeout.
  std::optional<Bytes> receive(Duration timeout);

 private:
  std::unique_ptr<zmq::socket_t> socket_;
};

}  // namespace souk
