// Feeds a conversation of packets to a courier. Before each packet, one byte says what else happens.
#include "platform/delivery/courier.hpp"
#include "tests/fuzz/targets.hpp"

namespace souk::fuzz {
namespace {

/// The one byte that MessagePack gives no meaning.
constexpr char between_steps = '\xc1';
constexpr int most_steps = 8;
constexpr const char* receiver_key = "key";
constexpr Incarnation receiver_incarnation = 7;
constexpr std::uint64_t unreachable_sequence_number = std::uint64_t{1} << 63;

NodeId receiver() { return node_id_of(receiver_key); }

struct Step {
  explicit Step(unsigned char bits)
      : neighbour{2U + (bits & 1U)}, sends_mail((bits & 2U) != 0), pause((bits >> 2) * (bits >> 2) * 20ms) {}

  NodeId neighbour;
  bool sends_mail;
  Duration pause;
};

class CheckingTransport final : public Transport {
 public:
  bool send(NodeId node, const Bytes& packet) override {
    require(node != receiver(), "a courier sends nothing to its own node");
    require(unpack<Packet>(packet).protocol == protocol_version, "what a courier sends is a packet");
    return node != NodeId{3};  // so that relays are tried
  }
};

Roster roster_of_receiver() {
  Roster roster(receiver());
  roster.merge({.contact = {.key = receiver_key}, .name = "receiver", .gateway = NodeId{2}});
  return roster;
}

bool check_conversation(std::string_view input) {
  const Roster roster = roster_of_receiver();
  CheckingTransport transport;
  Courier courier(roster, receiver_incarnation, transport);
  Instant now;
  bool delivered = false;
  for (int steps = 0; steps < most_steps && !input.empty(); ++steps) {
    const Step step(input.front());
    input.remove_prefix(1);
    const std::string_view bytes = input.substr(0, input.find(between_steps));
    input.remove_prefix(std::min(input.size(), bytes.size() + 1));

    now += step.pause;
    if (step.sends_mail) courier.send({.to = {step.neighbour}}, Delivery::mail);
    delivered |= !courier.accept(step.neighbour, bytes, now).envelopes.empty();
    const auto packet = unless_refused<DecodeError>([&] { return unpack<Packet>(bytes); });
    if (!packet || packet->first < unreachable_sequence_number) {
      const Courier::Arrivals again = courier.accept(step.neighbour, bytes, now);
      require(again.envelopes.size() <= (packet ? packet->notices.size() : 0), "no mail arrives twice");
      require(!again.restarted, "a restart is reported once");
    }
    courier.flush(now);
    require(courier.deadline() > now, "a flush leaves nothing due");
  }
  return delivered;
}

Bytes conversation_of(const std::vector<Packet>& packets) {
  Bytes conversation;
  for (const Packet& packet : packets) conversation += '\x12' + pack(packet) + between_steps;
  return conversation;
}

}  // namespace

Target packet_target() {
  const Envelope letter = make_envelope({}, {}, Agreed{});
  const Packet greeting{.destination = receiver(), .source_incarnation = 1, .probe = 1, .notices = {letter}};
  const Packet mail{.destination = receiver(),
                    .source_incarnation = 1,
                    .destination_incarnation = receiver_incarnation,
                    .received = 1,
                    .echo = 1,
                    .mail = {letter, letter}};
  const Packet to_relay{.source = NodeId{4}, .destination = NodeId{3}, .relays = 1, .mail = {letter}};
  const Packet after_restart{.destination = receiver(), .source_incarnation = 2};
  return {"packets",
          check_conversation,
          {conversation_of({greeting, mail, after_restart}), conversation_of({to_relay, mail})}};
}

}  // namespace souk::fuzz
