// Remembers how long each account's jobs at this home have run, and predicts from that for new ones.
#pragma once

#include <map>
#include <set>

#include "agents/job/job_spec.hpp"
#include "agents/protocol/history_protocol.hpp"
#include "platform/container/agent.hpp"

namespace souk {

JobTraits traits_of(const Recipe& recipe, WallTime submitted);

class HistorianAgent final : public Agent {
 public:
  void receive(Context& context, const Envelope& envelope) override;
  void settle(Context& context) override;

 private:
  RunHistory& history_of(const Context& context, const std::string& account);

  std::map<std::string, RunHistory> histories_;
  std::set<std::string> unsaved_;
  Instant save_at_;
};

}  // namespace souk
