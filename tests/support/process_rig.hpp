// Drives either version of the process service as an agent would.
#pragma once

#include <memory>

#include "tests/support/inbox.hpp"
#include "tools/sim/virtual/program.hpp"

namespace souk::test {

/// One behaviour, written once for each version.
struct Script {
  std::string shell;
  sim::Program program;
};

class ProcessRig {
 public:
  static constexpr std::uint64_t run = 7;

  virtual ~ProcessRig() = default;

  virtual Instant now() const = 0;
  virtual bool run_until(const std::function<bool()>& condition) = 0;
  /// These two may be asked once `await_ready` has returned true.
  virtual bool is_paused() = 0;
  virtual bool is_gone() = 0;
  /// Ends the service as the node's death would.
  virtual void kill_node() = 0;

  template <class Message>
  void send(const Message& message) {
    service().handle(make_envelope(address_at(node, kinds::processes), address_at(node, Kind{16}), message));
  }
  /// Keeps the order's arguments, if it has any.
  void start(const Script& script, StartProcess order = {});
  /// Waits for a first line of output. A real script prints the id of the process to watch.
  bool await_ready();
  /// Waits for the end, and asks for no output. Throws if it does not come.
  ProcessResult await_end();
  /// Asks for output until it is whole.
  ProcessResult finish();
  /// The pieces so far, and the tail once the run has ended.
  Bytes output(Stream stream = Stream::out) const;

  Inbox inbox;
  Persona persona;

 protected:
  static constexpr NodeId node{1};

  virtual Service& service() = 0;
  virtual void expect(const sim::Program& /*program*/) {}
};

std::unique_ptr<ProcessRig> make_real_process_rig();
/// A guest with a Unix login is sandboxed too, unless the tests run as root.
std::unique_ptr<ProcessRig> make_guest_process_rig(const std::string& unix_login = "");
std::unique_ptr<ProcessRig> make_virtual_process_rig();

}  // namespace souk::test
