#include "platform/container/purger.hpp"

#include "platform/container/records.hpp"

namespace souk {

Purger::Purger(const StoreReader& store, Journal& journal) : store_(store), journal_(journal) {
  store.for_each(keys_under(make_key(tables::purges, {})),
                 [&](const Row& row) { owners_.insert(owner_of_key(row.key)); });
}

void Purger::add(const AgentId& owner) {
  owners_.insert(owner);
  last_step_ = journal_.write({make_key(tables::purges, owner), {}});
}

void Purger::finish_now(const AgentId& owner) {
  for (std::uint8_t table = first_agent_table; table < table_count; ++table) {
    journal_.erase(keys_under(make_key(Table{table}, owner)));
  }
  last_step_ = journal_.erase(make_key(tables::purges, owner));
  owners_.erase(owner);
}

void Purger::step() {
  if (owners_.empty() || !journal_.is_committed(last_step_)) return;
  const AgentId owner = *owners_.begin();
  // Small steps, because a full disk has only the ballast's room for their log.
  constexpr ScanLimit page{.rows = 4096, .bytes = 2 << 20};
  for (std::uint8_t table = first_agent_table; table < table_count; ++table) {
    const std::vector<Row> rows = store_.scan(keys_under(make_key(Table{table}, owner)), page);
    if (rows.empty()) continue;
    last_step_ = journal_.erase(KeyRange{rows.front().key, rows.back().key + '\0'});
    return;
  }
  finish_now(owner);
}

}  // namespace souk
