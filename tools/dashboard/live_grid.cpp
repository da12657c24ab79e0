#include "tools/dashboard/live_grid.hpp"

#include <algorithm>
#include <thread>

#include "routing/cluster_path.hpp"

namespace souk::dashboard {
namespace {

constexpr Duration wait_for_news = 1s;
constexpr Duration pause_after_trouble = 500ms;
/// More lines than this cannot be told apart.
constexpr std::size_t max_lines_in_chart = 8;

Json json_of_view(const std::string& name, const SeenNode& node) {
  return {{"name", name},
          {"cluster", node.cluster},
          {"state", node.state},
          {"cpus", node.cpus},
          {"roles", node.roles},
          {"pause", node.pause},
          {"gpus", node.gpus},
          {"busy_gpus", node.busy_gpus},
          {"price", node.trade.price},
          {"busy", node.trade.busy},
          {"bidders", node.trade.bidders}};
}

/// A NaN is written as null.
Json line_of(const std::string& name, const std::deque<PriceHistory::Reading>& readings) {
  const auto rounded = [](double number) { return std::round(number * 1e6) / 1e6; };
  Json prices = Json::array();
  Json loads = Json::array();
  for (const PriceHistory::Reading& reading : readings) {
    prices.push_back(rounded(reading.price));
    loads.push_back(rounded(reading.load));
  }
  return {{"name", name}, {"price", std::move(prices)}, {"load", std::move(loads)}};
}

}  // namespace

void LiveGrid::follow(Connection& connection) {
  for (EventFeed feed(connection, "");;) {
    try {
      take(feed.next());
    } catch (const std::exception& error) {
      note_trouble(error.what());
      std::this_thread::sleep_for(pause_after_trouble);
    }
  }
}

void LiveGrid::take(const GridEvents& events) {
  const std::scoped_lock lock(mutex_);
  trouble_.clear();
  GridView::Changes changes = grid_.apply(events);
  for (const std::string& name : changes.nodes) {
    const auto node = grid_.nodes().find(name);
    node == grid_.nodes().end() ? board_.unpin(name) : board_.pin(name, json_of_view(name, node->second));
  }
  for (Json& move : changes.moves) {
    moves_by_kind_[move.at("kind")] += move.at("count").get<std::uint64_t>();
    board_.add(std::move(move));
  }
  if (!grid_.nodes().empty()) history_.record(HostClock().now(), grid_);
  changed_.notify_all();
}

void LiveGrid::note_trouble(const std::string& trouble) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(trouble_, trouble).empty()) notice(trouble);
  changed_.notify_all();
}

Json LiveGrid::news_after(const EventCursor& cursor) {
  std::unique_lock lock(mutex_);
  const bool is_new = cursor.run != run_;
  changed_.wait_for(lock, wait_for_news, [&, trouble = trouble_] {
    return is_new || board_.position() != cursor.position || trouble_ != trouble;
  });
  const bool is_whole = is_new || board_.has_unpinned_since(cursor.position);
  Json nodes = Json::array();
  Json moves = Json::array();
  board_.read_since(is_whole ? 0 : cursor.position,
                    [&](const Json& notice) { (notice.contains("kind") ? moves : nodes).push_back(notice); });
  return {{"run", run_},         {"position", board_.position()}, {"whole", is_whole},
          {"trouble", trouble_}, {"nodes", std::move(nodes)},     {"moves", std::move(moves)}};
}

std::vector<std::string> LiveGrid::parts_of(const ChartRequest& request) const {
  std::set<std::string> parts;
  for (const auto& [name, node] : grid_.nodes()) {
    if (node.cpus == 0 || !lies_in(node.cluster, request.cluster)) continue;
    const std::string below(ancestor_of(node.cluster, depth_of(request.cluster) + 1));
    parts.insert(request.by_node || below == request.cluster ? name : PriceHistory::series_of_cluster(below));
  }
  return {parts.begin(), parts.end()};
}

Json LiveGrid::chart(const ChartRequest& request) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<double, std::string>> parts;
  for (std::string& name : request.node.empty() ? parts_of(request) : std::vector{request.node}) {
    double sum = 0;
    for (const auto& reading : history_.readings(name, request.scale))
      sum += reading.is_known() ? reading.price : 0;
    parts.emplace_back(sum, std::move(name));
  }
  const std::size_t all_parts = parts.size();
  std::ranges::stable_sort(parts, std::greater(), &std::pair<double, std::string>::first);
  parts.resize(std::min(all_parts, max_lines_in_chart));
  std::ranges::sort(parts, {}, &std::pair<double, std::string>::second);
  Json lines = Json::array();
  for (const auto& [sum, name] : parts)
    lines.push_back(line_of(name, history_.readings(name, request.scale)));
  const std::string whole = PriceHistory::series_of_cluster(request.cluster);
  const HostClock clock;
  return {{"step", in_seconds(PriceHistory::scales.at(request.scale).step)},
          {"end", json_of(std::optional(clock.wall() - (clock.now() - history_.latest())))},
          {"parts", all_parts},
          {"lines", std::move(lines)},
          {"mean", line_of(whole, history_.readings(whole, request.scale))}};
}

LiveGrid::Snapshot LiveGrid::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return {trouble_.empty(), grid_, moves_by_kind_};
}

}  // namespace souk::dashboard
