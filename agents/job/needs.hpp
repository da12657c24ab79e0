// What a task needs of a node, and what a node has.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "platform/files/files_protocol.hpp"
#include "platform/membership/person.hpp"
#include "routing/summary.hpp"

namespace souk {

/// Every node has this label, with its name as the value.
inline constexpr const char* name_label = "name";
/// And this one, with the processor that it runs programs for, unless its owner has set it.
inline constexpr const char* architecture_label = "arch";

struct Needs {
  Requirements requirements;
  /// Set for a task that runs in place.
  std::optional<DirectoryIdentity> directory;
  std::vector<std::string> paths;
  /// A node known to see the directory, if that is not the node that asks.
  std::optional<NodeId> witness;
  /// Whose tasks they are, which decides how a node runs them, and whether.
  std::string account = founding_account;
  /// The booking whose cores they use while it lasts, such as r3@NODE. Empty for none.
  std::string reservation;
  SOUK_FIELDS(requirements, directory, paths, witness, account, reservation)
  bool operator==(const Needs&) const = default;
};

struct Capacity {
  std::uint32_t cpus = 0;
  std::uint64_t memory = 0;
  /// How fast one core works, where 1 is a usual one.
  double speed = 1;
  std::uint32_t gpus = 0;
  SOUK_FIELDS(cpus, memory, speed, gpus)
  bool operator==(const Capacity&) const = default;

  /// The cores that a task counts as, so that filling the cores never oversells the memory.
  double weight_of(std::uint32_t task_cpus, std::uint64_t task_memory) const;
};

/// Sums of weights that differ by no more than this are equal.
inline constexpr double weight_rounding = 1e-6;

/// A batch system that a node sells, by submitting pilots: nodes that run as batch jobs.
struct BatchPool {
  std::string system;
  /// The most pilots at one time, queued ones included.
  std::uint32_t limit = 0;
  /// These describe each pilot.
  Capacity pilot;
  Labels labels;
  Duration lifetime{};
  Duration idle_exit{};
};

/// What a node's owner has put on sale, and on what terms.
struct NodeProfile {
  Capacity capacity;
  Labels labels;
  Duration lease = 30s;
  /// The most members that a cluster of the measured hierarchy keeps.
  std::uint32_t fan_out = 32;
  /// In credits a core-hour. Without one, the node sets its own by demand.
  std::optional<double> floor_price = 0;
  /// If there are any, no other account's tasks are taken.
  std::set<std::string> only_accounts;
  /// The share of its cores that bookings may have at one time.
  double booking_share = 0.75;
  /// What CUDA calls each of the capacity's GPUs.
  std::vector<std::string> gpu_names;
  /// Whether the capacity's speed gives way to a measured one.
  bool measures_speed = false;
  /// Whether tasks leave the cores that other processes want.
  bool yields = false;
  /// If not zero, tasks run only once the owner has been away for this long.
  Duration when_idle{};
  /// If not zero, the node stops this long after its start, or after this long without a task.
  Duration lifetime{};
  Duration idle_exit{};
  /// Its state ends with its process.
  bool is_throwaway = false;
  /// Set for a gateway.
  std::optional<BatchPool> batch;

  bool is_transient() const { return lifetime > 0s || idle_exit > 0s || is_throwaway; }
};

/// Why a node cannot run such a task, to follow its name in a sentence. Empty if it can.
std::string misfit(const Requirements& requirements, const Capacity& capacity, const Labels& labels);

/// Such as 512M or 1.5G.
std::string format_size(std::uint64_t bytes);

}  // namespace souk
