// What the events have said so far, kept up by one thread and read by those that answer the page.
#pragma once

#include <condition_variable>
#include <mutex>

#include "agents/census/noticeboard.hpp"
#include "tools/cli/price_history.hpp"

namespace souk::dashboard {

class LiveGrid {
 public:
  struct Snapshot {
    bool is_connected = false;
    GridView grid;
    /// Since the dashboard started.
    std::map<std::string, std::uint64_t> moves_by_kind;
  };
  struct ChartRequest {
    /// A node alone, or else the parts of a cluster: its nodes, or the clusters just below it.
    std::string node;
    std::string cluster;
    bool by_node = false;
    std::size_t scale = 0;
  };

  /// Goes on through any outage.
  [[noreturn]] void follow(Connection& connection);

  /// Waits up to a second for any.
  Json news_after(const EventCursor& cursor);
  Json chart(const ChartRequest& request) const;
  Snapshot snapshot() const;

 private:
  void take(const GridEvents& events);
  void note_trouble(const std::string& trouble);
  std::vector<std::string> parts_of(const ChartRequest& request) const;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  /// Tells a page that the dashboard has been started again.
  const std::uint64_t run_ = HostClock().wall().time_since_epoch().count();
  std::string trouble_;
  GridView grid_;
  std::map<std::string, std::uint64_t> moves_by_kind_;
  PriceHistory history_;
  /// Nodes are pinned, and moves pass.
  Noticeboard<Json> board_;
};

}  // namespace souk::dashboard
