#include "platform/net/topic.hpp"

#include "platform/net/socket.hpp"

namespace souk {

Topic::Topic(const std::string& endpoint, const Address& publisher, Poller& poller, Mailbox& mailbox) {
  socket_ =
      std::make_unique<PolledSocket>(zmq::socket_type::xpub, poller, [=, this, &mailbox](Frames& frames) {
        const std::string_view event = frames.front().to_string_view();
        const bool joined = event.starts_with('\1');
        if (joined) ++subscriptions_;
        if (event.starts_with('\0') && subscriptions_ > 0) --subscriptions_;
        mailbox.post(make_envelope(publisher, address_at(publisher.node, kinds::topic),
                                   SubscriptionsChanged{subscriptions_, joined}));
      });
  socket_->raw().set(zmq::sockopt::xpub_verboser, true);
  socket_->raw().set(zmq::sockopt::maxmsgsize, std::int64_t{4096});
  // Room for the price and state of each node of a large grid. A subscriber that falls further behind loses
  // some.
  socket_->raw().set(zmq::sockopt::sndhwm, 8192);
  socket_->raw().bind(endpoint);
}

Topic::~Topic() = default;

void Topic::handle(const Envelope& envelope) {
  dispatch<Publish>(envelope, [&](const Publish& message) {
    socket_->send(message.topic, zmq::message_t(message.payload));
  });
}

}  // namespace souk
