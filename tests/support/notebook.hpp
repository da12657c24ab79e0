// A small agent for tests of containers and moves, and a grid that runs it.
#pragma once

#include "tools/sim/virtual/virtual_grid.hpp"

namespace souk::test {

inline constexpr Kind volatile_notebook{20};
inline constexpr Kind durable_notebook{21};
inline constexpr Kind summoned_notebook{22};
inline constexpr Table notebook_table{first_agent_table};

/// Adds a line to the state, and a record of `record_size` bytes. Answered by NotebookPage.
struct AddLine {
  std::uint64_t line = 0;
  std::uint64_t record_size = 1;

  SOUK_MESSAGE(AddLine, line, record_size)
};

/// Answered by NotebookPage, as a notice.
struct ReadNotebook {
  SOUK_MESSAGE(ReadNotebook)
};

struct NotebookPage {
  std::vector<std::uint64_t> lines;
  std::uint64_t records = 0;
  NodeId node{};
  std::uint32_t hops = 0;
  std::uint64_t restarts_seen = 0;

  SOUK_MESSAGE(NotebookPage, lines, records, node, hops, restarts_seen)
};

struct MoveNotebook {
  NodeId destination{};

  SOUK_MESSAGE(MoveNotebook, destination)
};

/// Makes it dormant until the next line.
struct CloseNotebook {
  SOUK_MESSAGE(CloseNotebook)
};

struct RetireNotebook {
  SOUK_MESSAGE(RetireNotebook)
};

/// Answered by Agreed, after the delay.
struct RemindMe {
  Duration delay{};

  SOUK_MESSAGE(RemindMe, delay)
};

/// How many notebooks are in memory, on all hosts together.
struct Census {
  int active = 0;
  int most_active = 0;
};

struct NotebookGrid : private Census, sim::VirtualGrid {
  /// The hosts are up.
  explicit NotebookGrid(std::uint64_t seed = 1, const std::vector<Member>& members = sim::make_members(3));

  /// Brings a notebook to life on the first host, and waits until it is on disk if it is durable.
  Address open(Kind kind);
  /// Sends mail from an agent on that host, whose answers are thrown away.
  template <class Message>
  void mail(std::size_t host, const Address& to, const Message& message) {
    hosts[host].mailbox().post(make_envelope(to, address_at(hosts[host].id(), Kind{30}), message));
  }
  /// Asks through the first host, again and again. Throws if no page comes.
  NotebookPage read(const Address& notebook);

  using Census::active;
  using Census::most_active;
};

}  // namespace souk::test
