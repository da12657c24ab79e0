#include "platform/process/warden.hpp"

#include <sys/stat.h>

#include "platform/process/ending.hpp"

namespace souk {
namespace {

/// An idle lodging keeps its directories mounted, and has not looked at their passes again.
constexpr Duration idle_lifetime = 3s;
constexpr std::size_t largest_frame = 2 * max_output_piece;

}  // namespace

void Warden::start(StartProcess order) try {
  run_ = order.run;
  lodge(order);
  idle_until_ = never;
  if (!order.workspace.empty())
    workspace_ = std::exchange(order.workspace, lodging_->move_in(order.workspace));
  guest_->send({StartProcess::type, pack(order)});
} catch (const Error& error) {
  fail(error.fault() == Fault::input ? Ending::cannot_start : Ending::node_fault,
       std::string(refusal_subject) + error.what());
}

void Warden::lodge(const StartProcess& order) {
  Bytes key = lodging_key(order);
  // A directory that has been removed and made again is not the one that is mounted.
  struct stat status {};
  if (!order.directory.empty()) stat(order.directory.c_str(), &status);
  if (guest_ && !is_broken_ && key == key_ && status.st_ino == directory_) return;
  close();
  lodging_.emplace(order, scratch_root_, privacy_);
  guest_.emplace(
      lodging_->take_socket(), poller_, [this](const Frame& frame) { pass_out(frame); },
      [this] { is_broken_ = true; }, largest_frame);
  key_ = std::move(key);
  directory_ = status.st_ino;
}

void Warden::pass_in(const Frame& frame) {
  if (run_) guest_->send(frame);
}

void Warden::pass_out(const Frame& frame) try {
  const bool has_ended = frame.type == ProcessEnded::type;
  const bool is_weight = frame.type == MemoryInUse::type;
  const std::uint64_t run = has_ended   ? unpack<ProcessEnded>(frame.body).run
                            : is_weight ? unpack<MemoryInUse>(frame.body).run
                                        : unpack<ProcessOutput>(frame.body).run;
  is_broken_ |= run != run_ || (is_weight ? frame.last : !has_ended && frame.type != ProcessOutput::type);
  if (is_broken_) return;
  if (has_ended || frame.last) take_back_workspace();
  node_.send(frame);
  if (!frame.last) return;
  run_.reset();
  idle_until_ = std::min(idle_until_, HostClock().now() + idle_lifetime);
} catch (const DecodeError&) {
  is_broken_ = true;
}

void Warden::take_back_workspace() {
  // What a task left in the workspace's place would be in the next one's way.
  if (!workspace_.empty() && !lodging_->move_out(std::exchange(workspace_, {}))) key_.clear();
}

void Warden::advance() {
  if (is_broken_ && run_) fail(Ending::node_fault, keeper_was_killed);
  if (is_broken_ || (idle_until_ != never && HostClock().now() >= idle_until_)) close();
}

void Warden::fail(Ending ending, const std::string& detail) {
  close();
  node_.send({ProcessEnded::type,
              pack(end_without_result(*std::exchange(run_, std::nullopt), ending, detail)), true});
}

void Warden::close() {
  guest_.reset();
  lodging_.reset();
  workspace_.clear();
  is_broken_ = false;
  idle_until_ = never;
}

}  // namespace souk
