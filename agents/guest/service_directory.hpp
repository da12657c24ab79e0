// The agent that knows which services are on its node, and has the node advertise them to the routers.
#pragma once

#include "agents/protocol/guest_protocol.hpp"
#include "platform/container/agent.hpp"

namespace souk {

class ServiceDirectory final : public Agent {
 public:
  void receive(Context& context, const Envelope& envelope) override {
    dispatch<ListService>(envelope, [&](const ListService& entry) {
      std::set<GuestName>& providers = providers_[entry.label];
      if (entry.is_here) providers.insert(entry.provider);
      if (!entry.is_here) providers.erase(entry.provider);
      context.notify(context.local(kinds::resource), ShowService{entry.label, !providers.empty()});
      if (providers.empty()) providers_.erase(entry.label);
    });
    dispatch<AskProvider>(envelope, [&](const AskProvider& question) {
      const auto found = providers_.find(question.label);
      if (found == providers_.end()) return;
      const auto choice = static_cast<std::ptrdiff_t>(context.random() % found->second.size());
      context.notify(envelope.from,
                     ServiceProvider{question.token, *std::next(found->second.begin(), choice)});
    });
  }

 private:
  std::map<std::string, std::set<GuestName>> providers_;
};

}  // namespace souk
