#include "tools/daemon/identity.hpp"

#include <fmt/format.h>

#include <fstream>

#include "platform/membership/membership_agent.hpp"
#include "platform/net/joining.hpp"
#include "tools/daemon/private_file.hpp"

namespace souk {
namespace {

constexpr const char* default_cluster = "default";

Bytes identity_key() { return make_key(tables::identity, {}); }

/// Nothing if there is none, or if it is from the grid that this node belongs to already.
std::optional<Invitation> invitation_to_use(const Roster& roster, const std::string& text) {
  if (text.empty()) return std::nullopt;
  Invitation invitation = parse_invitation(text);
  if (roster.find(node_id_of(invitation.inviter.key)) != nullptr) return std::nullopt;
  if (roster.members().size() > 1) {
    throw Error(Fault::input,
                "this node belongs to another grid than the invitation's; join with a new --dir");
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
  own.name = options.name.value_or(own.name);
  own.group = options.cluster.value_or(own.group);
  const Member* namesake = roster.find(own.name);
  if (namesake != nullptr && !namesake->removed && namesake->contact.key != contact.key) {
    throw Error(Fault::input,
                fmt::format("the grid already has a node named {}; choose another --name", own.name));
  }
  if (known != nullptr && own != *known) ++own.revision;
  std::vector<Member> members{own};
  if (const auto invitation = invitation_to_use(roster, options.invitation)) {
    members = join_grid(*invitation, keys, Join{.member = own, .may_rename = !options.name});
  }
  std::vector<Write> writes;
  for (const Member& member : members) {
    if (roster.merge(member)) writes.push_back(member_record(roster.self(), member));
  }
  if (writes.empty()) return;
  store.submit(std::move(writes));
  store.flush();
}

}  // namespace souk
