// Knows who each caller is, turns the questions that it may ask into mail, and mail for it into answers.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "platform/core/poller.hpp"
#include "platform/membership/roster.hpp"
#include "platform/net/call.hpp"
#include "platform/process/channel.hpp"

namespace souk {

struct Credentials {
  std::string account;
  /// It came through the node's own socket, and not over the network.
  bool is_local = false;
};

/// Refuses a call, or lets it pass, and may correct it first. The call's destination is a known node.
using CallPolicy = std::function<std::optional<Refusal>(const Roster&, const Credentials&, Envelope&)>;

class Gate final : public Service {
 public:
  /// For each account. Past it, the account's oldest call goes unanswered.
  static constexpr std::size_t max_pending = 16'384;

  /// Whoever can open `local_socket`, or holds a node's key, acts as that node's owner.
  Gate(const std::string& local_socket, const Roster& roster, Poller& poller, Mailbox& mailbox,
       CallPolicy policy);
  ~Gate() override;

  /// Sends bytes back the way that a call came.
  using Reply = std::function<void(const Bytes&)>;

  /// A call that came over the network, from the holder of `key`.
  void accept(Reply reply, std::string_view bytes, const KeyText& key) {
    take({std::move(reply), key}, bytes);
  }
  void handle(const Envelope& envelope) override;

 private:
  struct Pending {
    Reply reply;
    KeyText key;
    bool is_local = false;
    std::uint64_t number = 0;
    Instant since;

    void answer(const Envelope& envelope) const;
    void refuse(const Refusal& refusal) const;
  };

  /// The account that the key belongs or belonged to. Empty for a guest's.
  std::string account_of(const KeyText& key) const;
  bool admits(const KeyText& key) const;
  void admit_local_caller();
  void take(Pending call, std::string_view bytes);
  void accept_admission(Pending call, const Envelope& envelope);
  void accept_question(Pending call, Envelope envelope);
  void post(Pending call, const std::string& account, Envelope envelope);

  const Roster& roster_;
  Mailbox& mailbox_;
  CallPolicy policy_;
  Poller& poller_;
  Descriptor listener_;
  std::map<std::uint64_t, Channel> local_callers_;
  std::vector<std::uint64_t> departed_callers_;
  /// By account, as an address names it, and then by serial.
  std::map<std::uint64_t, std::map<std::uint64_t, Pending>> pending_;
  /// Starts from the time, so that an answer to a call before a restart matches none after it.
  std::uint64_t serial_;
};

}  // namespace souk
