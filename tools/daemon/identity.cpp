#include "tools/daemon/identity.hpp"

#include <fmt/format.h>

#include <fstream>

#include "agents/desk/job_register.hpp"
#include "platform/membership/roster_keeper.hpp"
#include "platform/net/joining.hpp"
#include "tools/client/private_file.hpp"

namespace souk {
namespace {

constexpr const char* default_cluster = "default";

Bytes identity_key() { return make_key(tables::identity, {}); }

/// Nothing if there is none, or if it is from the grid that this node belongs to already.
std::optional<Invitation> invitation_to_use(const Roster& roster, const StoreReader& store,
                                            const std::string& text) {
  if (text.empty()) return std::nullopt;
  Invitation invitation = parse_invitation(text);
  if (roster.find(node_id_of(invitation.inviter.key)) != nullptr) return std::nullopt;
  if (roster.members().size() > 1 || roster.people() != Roster(roster.self()).people()) {
    throw Error(Fault::input,
                "this node belongs to another grid than the invitation's; join with a new --dir");
  }
  // They would pass to whoever has that name in the other grid.
  if (has_jobs(store, invitation.account)) {
    throw Error(Fault::input, fmt::format("this node holds jobs that would not be account {}'s in that grid; "
                                          "`souk forget` them, or join with a new --dir",
                                          invitation.account));
  }
  return invitation;
}

}  // namespace

std::optional<Identity> stored_identity(const StoreReader& store) {
  const std::optional<Bytes> stored = store.get(identity_key());
  return stored ? std::optional(unpack<Identity>(*stored)) : std::nullopt;
}

Identity begin_incarnation(SqliteStore& store, const StateDirectory& directory) {
  Identity identity = stored_identity(store).value_or(Identity{generate_key_pair()});
  // From the clock as well, so that it still goes up after a restore from backup.
  identity.incarnation =
      std::max<Incarnation>(identity.incarnation + 1, HostClock().wall().time_since_epoch().count());
  store.submit({{identity_key(), pack(identity)}});
  store.flush();
  KeyText copy;
  std::ifstream(directory.key_file()) >> copy;
  if (copy != identity.keys.secret_key)
    write_private_file(directory.key_file(), identity.keys.secret_key + '\n');
  return identity;
}

void enrol(Roster& roster, SqliteStore& store, const KeyPair& keys, const Contact& contact,
           const NodeOptions& options, const std::string& default_name) {
  const Member* known = roster.find(roster.self());
  Member own = known != nullptr
                   ? *known
                   : Member{.name = default_name, .group = default_cluster, .gateway = roster.self()};
  if (own.removed)
    throw Error(Fault::operation, "this node was removed from its grid; join again with a new --dir");
  own.contact = contact;
  own.cores = profile_of(options).capacity.cpus;
  own.is_transient = profile_of(options).is_transient();
  own.away = false;
  own.name = options.name.value_or(own.name);
  own.group = options.cluster.value_or(own.group);
  const Member* namesake = roster.find(own.name);
  if (namesake != nullptr && !namesake->removed && namesake->contact.key != contact.key) {
    throw Error(Fault::input,
                fmt::format("the grid already has a node named {}; choose another --name", own.name));
  }
  if (known != nullptr && own != *known) ++own.revision;
  Members entries{{own}};
  if (const auto invitation = invitation_to_use(roster, store, options.invitation)) {
    entries = join_grid(*invitation, keys, Join{.member = own, .may_rename = !options.name});
  }
  std::vector<Write> writes = merge_into(roster, entries);
  if (writes.empty()) return;
  store.submit(std::move(writes));
  store.flush();
}

}  // namespace souk
