// Adds up what each task agent on a node has been charged, and remembers who has yet to hear of it.
#pragma once

#include <map>
#include <vector>

#include "agents/protocol/market_protocol.hpp"

namespace souk {

class Till {
 public:
  /// Even a charge of nothing opens a bill, which tells the agent to expect more.
  void charge(const AgentId& agent, double credits, bool at_own_bid) {
    Entry& entry = entries_[agent];
    (at_own_bid ? entry.at_own_bid : entry.at_default) += credits;
  }
  void close(const AgentId& agent) { entries_.erase(agent); }

  /// Nothing if the agent knows it already.
  std::optional<Bill> take_bill(const AgentId& agent) {
    const auto found = entries_.find(agent);
    return found == entries_.end() ? std::nullopt : found->second.take();
  }

  std::vector<std::pair<AgentId, Bill>> take_bills() {
    std::vector<std::pair<AgentId, Bill>> bills;
    for (auto& [agent, entry] : entries_) {
      if (const auto bill = entry.take()) bills.emplace_back(agent, *bill);
    }
    return bills;
  }

 private:
  struct Entry {
    double at_own_bid = 0;
    double at_default = 0;
    std::optional<Bill> told;

    std::optional<Bill> take() {
      const Bill bill{Credits::rounded_down(at_own_bid), Credits::rounded_down(at_default)};
      return std::exchange(told, bill) == bill ? std::nullopt : told;
    }
  };

  std::map<AgentId, Entry> entries_;
};

}  // namespace souk
