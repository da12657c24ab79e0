// What an agent can see and do during one handler.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <souk/agent_abi.hpp>
#include <souk/archive.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace souk {
inline namespace api {

/// An agent's address for life, wherever it moves. It may be kept in a state, and sent in mail.
struct Name {
  /// Together, the job.
  std::uint64_t origin = 0;
  std::uint64_t job = 0;
  /// As `--array` numbers it.
  std::uint64_t task = 0;
  /// Zero for the agent that a task starts with.
  std::uint64_t clone = 0;

  auto operator<=>(const Name&) const = default;
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& origin& job& task& clone;
  }
};

inline Name name_from(const agent_abi::Name& name) { return {name.origin, name.job, name.task, name.clone}; }

struct Mail {
  Name from;
  std::string_view topic;
  std::string_view body;

  /// The value that was sent, which must have had this type.
  template <class T>
  T as() const {
    T value{};
    from_bytes(body, value);
    return value;
  }
};

/// A node that would take this agent. Prices are in credits a core-hour.
struct Quote {
  std::string node;
  double price = 0;
  std::uint32_t cores = 0;
};

/// The auction on the agent's node. `price` and `floor` are in credits a core-hour. `rivals`, which is what
/// other jobs spend there, and `limit`, the most that this job may bid there, are in credits an hour.
using Market = agent_abi::Market;

struct Query {
  std::map<std::string, std::string> labels{};
  double max_price = std::numeric_limits<double>::max();
};

/// Effects take place after the handler has returned.
class Context {
 public:
  Context(agent_abi::Host& host, std::function<std::string()> state)
      : host_(host), state_(std::move(state)) {}

  Name self() const { return name_from(host_.situation().self); }
  /// The agent that another task of this job starts with.
  Name task(std::uint64_t number) const { return {self().origin, self().job, number}; }
  std::string node() const { return std::string(host_.situation().node.view()); }
  /// How often this agent has changed node.
  std::uint64_t hops() const { return host_.situation().hops; }
  const Market& market() const { return host_.situation().market; }

  /// Adds to the task's output, which `souk logs` shows.
  void print(std::string_view text) { host_.print(agent_abi::text_of(text)); }
  /// Adds to a file that travels with the agent. `--stage-out` brings it home when the task has succeeded.
  void write(std::string_view path, std::string_view content) {
    host_.write(agent_abi::text_of(path), agent_abi::text_of(content));
  }
  /// Ends this agent. Any status but 0 fails its task.
  void finish(int status = 0) { host_.finish(status); }

  /// Answered by `on_arrival`, even if it is there already, or by `on_stuck`.
  void move_to(std::string_view node) { host_.move_to(agent_abi::text_of(node)); }
  /// To the cheapest node that matches. Answered as `move_to` is.
  void move_where(const Query& query) {
    std::vector<agent_abi::Text> labels;
    for (const auto& [key, value] : query.labels)
      labels.insert(labels.end(), {agent_abi::text_of(key), agent_abi::text_of(value)});
    host_.move_where(labels.data(), labels.size(), query.max_price);
  }
  /// Makes a copy of the agent as it is now, which begins with `on_cloned`.
  Name clone() { return name_from(host_.clone(agent_abi::text_of(state_()))); }

  template <class T>
  void send(const Name& to, std::string_view topic, const T& value) {
    post(to, topic, to_bytes(value));
  }
  void send(const Name& to, std::string_view topic) { post(to, topic, {}); }

  /// Answered by `on_wake`. It replaces an earlier request.
  void wake_after(std::chrono::microseconds delay) { host_.wake_after(delay.count()); }
  /// Answered by `on_prices`.
  void ask_prices() { host_.ask_prices(); }

  /// Lets the account's agents find this one by that name, until it finishes.
  void provide(std::string_view service) { host_.provide(agent_abi::text_of(service)); }
  /// Answered by `on_found`, or after that long by `on_missing`.
  void find(std::string_view service, std::chrono::microseconds patience = std::chrono::minutes(1)) {
    host_.find(agent_abi::text_of(service), patience.count());
  }

 private:
  void post(const Name& to, std::string_view topic, std::string_view body) {
    host_.send({to.origin, to.job, to.task, to.clone}, agent_abi::text_of(topic), agent_abi::text_of(body));
  }

  agent_abi::Host& host_;
  std::function<std::string()> state_;
};

}  // namespace api
}  // namespace souk
