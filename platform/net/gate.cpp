#include "platform/net/gate.hpp"

#include "platform/membership/membership_protocol.hpp"
#include "platform/net/local_socket.hpp"

namespace souk {
namespace {

constexpr Duration call_lifetime = 10min;

}  // namespace

void Gate::Pending::answer(const Envelope& envelope) const { reply(pack(Call{number, envelope})); }

void Gate::Pending::refuse(const Refusal& refusal) const { answer(make_envelope({}, {}, refusal)); }

Gate::Gate(const std::string& local_socket, const Roster& roster, Poller& poller, Mailbox& mailbox,
           CallPolicy policy)
    : roster_(roster),
      mailbox_(mailbox),
      policy_(std::move(policy)),
      poller_(poller),
      listener_(listen_locally(local_socket)),
      serial_(HostClock().wall().time_since_epoch().count()) {
  poller_.watch(listener_.get(), [this] { admit_local_caller(); });
}

Gate::~Gate() { poller_.forget(listener_.get()); }

void Gate::admit_local_caller() {
  for (const std::uint64_t departed : std::exchange(departed_callers_, {})) local_callers_.erase(departed);
  Descriptor socket = accept_locally(listener_);
  if (!socket) return;
  const std::uint64_t caller = ++serial_;
  const Reply reply = [this, caller](const Bytes& bytes) {
    if (const auto found = local_callers_.find(caller); found != local_callers_.end())
      found->second.send({}, bytes);
  };
  local_callers_.try_emplace(
      caller, std::move(socket), poller_,
      [this, reply](const Frame& frame) {
        take({reply, roster_.own().contact.key, true}, frame.body);
      },
      [this, caller] { departed_callers_.push_back(caller); }, max_call_size);
}

std::string Gate::account_of(const KeyText& key) const {
  const Member* node = roster_.find(node_id_of(key));
  if (node != nullptr && node->contact.key == key) return node->owner;
  const Person* holder = roster_.holder_of(key);
  return holder != nullptr ? holder->name : "";
}

bool Gate::admits(const KeyText& key) const { return roster_.admits_node(key) || roster_.admits_login(key); }

void Gate::take(Pending call, std::string_view bytes) try {
  auto [number, envelope] = unpack<Call>(bytes);
  call.number = number;
  call.since = HostClock().now();
  if (envelope.holds<Join>() || envelope.holds<LogIn>()) return accept_admission(std::move(call), envelope);
  // Checked for each call, since a connection may outlive its key.
  if (admits(call.key)) return accept_question(std::move(call), std::move(envelope));
  if (roster_.is_revoked(account_of(call.key))) call.refuse(revoked_login(account_of(call.key)));
} catch (const DecodeError&) {
  // There may be no call number to answer to.
}

void Gate::accept_admission(Pending call, const Envelope& envelope) {
  const bool is_repeated = envelope.holds<Join>() ? roster_.admits_node(call.key) : admits(call.key);
  if (!is_repeated && !roster_.admits_guest(call.key, HostClock().wall()))
    return call.refuse({true, spent_invitation});
  dispatch<Join, LogIn>(envelope, [&](auto request) {
    request.presented_key = std::exchange(call.key, {});
    post(std::move(call), {}, make_envelope(address_at(roster_.self(), kinds::membership), {}, request));
  });
}

void Gate::accept_question(Pending call, Envelope envelope) {
  for (NodeId* node : {&envelope.to.node, &envelope.to.agent.origin}) {
    if (*node == this_node) *node = roster_.self();
  }
  if (roster_.find(envelope.to.node) == nullptr) return;
  const Credentials caller{account_of(call.key), call.is_local};
  if (const auto refusal = policy_(roster_, caller, envelope)) return call.refuse(*refusal);
  post(std::move(call), caller.account, std::move(envelope));
}

void Gate::post(Pending call, const std::string& account, Envelope envelope) {
  envelope.from = caller_address(roster_.self(), ++serial_, account);
  envelope.forwards = 0;
  auto& calls = pending_[envelope.from.agent.child];
  while (!calls.empty() &&
         (calls.size() >= max_pending || calls.begin()->second.since + call_lifetime < call.since)) {
    calls.erase(calls.begin());
  }
  calls.emplace(serial_, std::move(call));
  mailbox_.post(std::move(envelope));
}

void Gate::handle(const Envelope& envelope) {
  const auto calls = pending_.find(envelope.to.agent.child);
  if (calls == pending_.end()) return;
  const auto entry = calls->second.extract(envelope.to.agent.serial);
  if (!entry) return;
  const Pending& call = entry.mapped();
  // An answer may have been held back since before the revocation. An order to revoke oneself is answered.
  const std::string account = account_of(call.key);
  if (roster_.is_revoked(account) && !envelope.holds<Agreed>()) return call.refuse(revoked_login(account));
  call.answer(envelope);
}

}  // namespace souk
