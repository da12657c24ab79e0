// The small grid that one trial runs on, drawn from its seed.
#pragma once

#include <fmt/format.h>

#include "agents/job/needs.hpp"
#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::sim {

using Narrator = std::function<void(const std::string&)>;

class Site {
 public:
  static constexpr const char* shared_directory = "/shared";
  static constexpr std::uint64_t memory_a_node = 8 << 20;
  static constexpr std::array accounts{founding_account, "ada", "bo"};

  struct Node {
    std::string name;
    NodeProfile profile;
    bool sees_shared_directory = true;
    std::function<bool()> is_vacant;
  };

  Site(std::uint64_t seed, Narrator narrator);

  World& world() { return grid_.world; }
  Random& random() { return grid_.world.random(); }
  VirtualNetwork& network() { return grid_.network; }
  std::deque<VirtualHost>& hosts() { return grid_.hosts; }
  VirtualHost& any_host() { return random().pick(grid_.hosts); }
  Node& node(NodeId id) { return nodes_.at(id); }
  const VirtualFileSystem& shared_files() const { return *shared_files_; }
  std::uint32_t all_cpus() const;
  bool has_floors() const { return has_floors_; }

  template <class... Arguments>
  void narrate(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (!narrator_) return;
    narrator_(fmt::format("{:10.6f}  {}", in_seconds(world().now()),
                          fmt::format(format, std::forward<Arguments>(arguments)...)));
  }

 private:
  Narrator narrator_;
  std::map<NodeId, Node> nodes_;
  std::shared_ptr<VirtualFileSystem> shared_files_ = std::make_shared<VirtualFileSystem>();
  VirtualGrid grid_;
  bool has_floors_ = false;
};

}  // namespace souk::sim
