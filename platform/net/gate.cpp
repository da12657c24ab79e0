#include "platform/net/gate.hpp"

#include "platform/membership/membership_protocol.hpp"
#include "platform/net/socket.hpp"

namespace souk {
namespace {

constexpr Duration call_lifetime = 10min;
constexpr std::size_t max_pending = 65'536;

}  // namespace

Gate::Gate(const std::string& local_endpoint, const Roster& roster, Poller& poller, Mailbox& mailbox)
    : roster_(roster), mailbox_(mailbox), serial_(HostClock().wall().time_since_epoch().count()) {
  local_ = std::make_unique<PolledSocket>(zmq::socket_type::router, poller, [this](Frames& frames) {
    const auto content = untagged(frames.back());
    if (content) accept(*local_, frames.front().to_string(), content->first, roster_.own().contact.key);
  });
  local_->raw().set(zmq::sockopt::maxmsgsize, std::int64_t{max_local_call_size});
  local_->raw().set(zmq::sockopt::backlog, 4096);
  local_->raw().bind(local_endpoint);
}

Gate::~Gate() = default;

void Gate::accept(PolledSocket& socket, std::string route, std::string_view bytes, const KeyText& key) try {
  auto [number, envelope] = unpack<Call>(bytes);
  if (envelope.holds<Join>()) {
    auto join = unpack<Join>(envelope.body);
    join.presented_key = key;
    envelope = make_envelope(address_at(this_node, kinds::membership), {}, join);
  } else if (!roster_.admits_node(key)) {
    return;
  }
  const Kind kind = envelope.to.agent.kind;
  if (kind == kinds::processes || kind == kinds::files || kind == kinds::client) return;
  for (NodeId* node : {&envelope.to.node, &envelope.to.agent.origin}) {
    if (*node == this_node) *node = roster_.self();
  }
  const Instant now = HostClock().now();
  while (!pending_.empty() &&
         (pending_.size() >= max_pending || pending_.begin()->second.since + call_lifetime < now)) {
    pending_.erase(pending_.begin());
  }
  pending_.emplace(++serial_, Pending{&socket, std::move(route), number, now});
  envelope.from = caller_address(roster_.self(), serial_, roster_.own().owner);
  mailbox_.post(std::move(envelope));
} catch (const DecodeError&) {
  // There is no call number to answer to.
}

void Gate::handle(const Envelope& envelope) {
  const auto call = pending_.extract(envelope.to.agent.serial);
  if (!call) return;
  const Pending& pending = call.mapped();
  pending.socket->send(pending.route, tagged(pack(Call{pending.number, envelope}), Tag::call));
}

}  // namespace souk
