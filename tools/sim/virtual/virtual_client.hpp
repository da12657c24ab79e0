// Puts a user's questions to agents, as the gate does for the command line.
#pragma once

#include "platform/delivery/envelope.hpp"
#include "platform/membership/person.hpp"
#include "tools/sim/virtual/world.hpp"

namespace souk::sim {

class VirtualClient final : public Service {
 public:
  using AnswerHandler = std::function<void(const Envelope&)>;

  VirtualClient(World& world, NodeId node, Mailbox& mailbox)
      : world_(world), node_(node), mailbox_(mailbox) {}

  /// The handler gets the first answer, in an event of its own. There is none if either is lost.
  template <class Question>
  void call(const Address& to, const Question& question, AnswerHandler on_answer = {}) {
    if (on_answer) pending_.emplace(serial_, std::move(on_answer));
    mailbox_.post(make_envelope(to, caller_address(node_, serial_++, account), question));
  }

  /// Runs the world until the answer comes. Nothing on a timeout.
  template <class Question>
  std::optional<Envelope> ask(const Address& to, const Question& question, Duration timeout = 5s) {
    const auto answer = std::make_shared<std::optional<Envelope>>();
    call(to, question, [answer](const Envelope& envelope) { *answer = envelope; });
    world_.run_until([&] { return answer->has_value(); }, timeout);
    return *answer;
  }

  /// As `ask`, and also gives nothing for an answer of another type.
  template <class Answer, class Question>
  std::optional<Answer> ask_for(const Address& to, const Question& question, Duration timeout = 5s) {
    const std::optional<Envelope> answer = ask(to, question, timeout);
    if (!answer || !answer->holds<Answer>()) return std::nullopt;
    return unpack<Answer>(answer->body);
  }

  void handle(const Envelope& envelope) override {
    auto call = pending_.extract(envelope.to.agent.serial);
    if (call) world_.after(0s, [on_answer = std::move(call.mapped()), envelope] { on_answer(envelope); });
  }

  /// Forgets the calls in progress, as a node that restarts does.
  void hang_up() { pending_.clear(); }

  /// Who the calls come from.
  std::string account = founding_account;

 private:
  World& world_;
  NodeId node_;
  Mailbox& mailbox_;
  std::map<std::uint64_t, AnswerHandler> pending_;
  std::uint64_t serial_ = 1;
};

}  // namespace souk::sim
