// Who a node is: its key, and its entry in the grid's roster.
#pragma once

#include "platform/delivery/packet.hpp"
#include "platform/membership/roster.hpp"
#include "platform/net/keys.hpp"
#include "platform/store/sqlite_store.hpp"
#include "tools/client/state_directory.hpp"
#include "tools/daemon/node_options.hpp"

namespace souk {

struct Identity {
  KeyPair keys;
  Incarnation incarnation = 0;
  SOUK_FIELDS(keys, incarnation)
};

/// Nothing for a store that no node has used.
std::optional<Identity> stored_identity(const StoreReader& store);

/// Makes a key on first use, and commits a new incarnation.
Identity begin_incarnation(SqliteStore& store, const StateDirectory& directory);

/// Founds or joins a grid if need be, and commits this node's entry as the options and its sockets now have
/// it. `default_name` is for a new node without a name of its own. Throws Error.
void enrol(Roster& roster, SqliteStore& store, const KeyPair& keys, const Contact& contact,
           const NodeOptions& options, const std::string& default_name);

}  // namespace souk
