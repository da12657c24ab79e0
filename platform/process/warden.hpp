// The part of a keeper that has a guest's run carried out in a lodging, and passes on only what belongs to
// it.
#pragma once

#include "platform/process/channel.hpp"
#include "platform/process/lodging.hpp"

namespace souk {

class Warden {
 public:
  Warden(Poller& poller, Channel& node, const std::string& scratch_root, const Privacy& privacy)
      : poller_(poller), node_(node), scratch_root_(scratch_root), privacy_(privacy) {}

  void start(StartProcess order);
  /// Any later message about the run.
  void pass_in(const Frame& frame);
  /// Does whatever is due.
  void advance();
  bool has_lodging() const { return lodging_.has_value(); }
  Instant deadline() const { return idle_until_; }

 private:
  void lodge(const StartProcess& order);
  void pass_out(const Frame& frame);
  void take_back_workspace();
  void close();
  void fail(Ending ending, const std::string& detail);

  Poller& poller_;
  Channel& node_;
  const std::string& scratch_root_;
  const Privacy& privacy_;
  std::optional<Lodging> lodging_;
  std::optional<Channel> guest_;
  Bytes key_;
  ino_t directory_ = 0;
  bool is_broken_ = false;
  Instant idle_until_ = never;
  std::optional<std::uint64_t> run_;
  std::string workspace_;
};

}  // namespace souk
