// What passes between an agent's library and the process that loads it. Authors use <souk/agent.hpp>.
//
// Only plain structs and virtual calls cross, so the two sides need not share a compiler or a Boost.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace souk::agent_abi {

/// Goes up with any change to this file.
inline constexpr std::uint32_t version = 2;

/// Borrowed for the length of a call.
struct Text {
  const char* data = "";
  std::size_t size = 0;

  std::string_view view() const { return {data, size}; }
};

inline Text text_of(std::string_view view) { return {view.data(), view.size()}; }

struct Name {
  std::uint64_t origin = 0;
  std::uint64_t job = 0;
  std::uint64_t task = 0;
  std::uint64_t clone = 0;
};

struct Quote {
  Text node;
  double price = 0;
  std::uint32_t cores = 0;
};

struct Market {
  double price = 0;
  double floor = 0;
  double rivals = 0;
  double limit = 0;
  std::uint32_t cores = 0;
};

struct Situation {
  Name self;
  Text node;
  std::uint64_t hops = 0;
  Market market;
};

enum class EventKind : std::uint8_t {
  start,
  arrival,
  stuck,
  cloned,
  mail,
  gone,
  wake,
  prices,
  found,
  missing
};

struct Event {
  EventKind kind{};
  Name who;
  Text topic;
  Text body;
  const Text* words = nullptr;
  std::size_t word_count = 0;
  const Quote* quotes = nullptr;
  std::size_t quote_count = 0;
};

/// Collects the effects of an agent's turn.
class Host {
 public:
  virtual const Situation& situation() const = 0;
  virtual void keep_state(Text state) = 0;
  virtual void print(Text text) = 0;
  virtual void write(Text path, Text content) = 0;
  virtual void finish(int status) = 0;
  virtual void fail(Text reason) = 0;
  virtual void move_to(Text node) = 0;
  /// The labels are keys and values in turn.
  virtual void move_where(const Text* labels, std::size_t count, double price) = 0;
  virtual Name clone(Text state) = 0;
  virtual void send(Name to, Text topic, Text body) = 0;
  virtual void wake_after(std::int64_t microseconds) = 0;
  virtual void ask_prices() = 0;
  virtual void provide(Text service) = 0;
  virtual void find(Text service, std::int64_t microseconds) = 0;
  virtual void bid(double credits_an_hour) = 0;

 protected:
  ~Host() = default;
};

/// Holds one agent at a time. Nothing is thrown: a call that goes wrong ends with `Host::fail`.
class Library {
 public:
  /// Without a state, the agent is a new one.
  virtual void begin_turn(Host& host, const Text* state) = 0;
  virtual void handle(const Event& event) = 0;
  virtual bool step() = 0;
  virtual void end_turn(bool keeps_state) = 0;

 protected:
  ~Library() = default;
};

}  // namespace souk::agent_abi
