#include "agents/resource/lookout.hpp"

#include "platform/host/host_protocol.hpp"

namespace souk {
namespace {

/// One of the resource agent's tables.
constexpr Table record_table{first_agent_table + 1};

}  // namespace

void Lookout::start(Context& context) {
  record_ = context.records().get<HostRecord>(record_table, {}).value_or(HostRecord{});
  outlook_.reliability = record_.reliability();
}

bool Lookout::receive(Context& context, const Envelope& envelope) {
  return dispatch<HostUse>(envelope, [&](const HostUse& use) {
    const bool is_worth_saving = record_.add(
        context.wall(),
        {use.cores, static_cast<double>(use.memory), use.load, static_cast<double>(use.free_memory)});
    if (is_worth_saving && !context.disk_is_full()) context.put(record_table, {}, record_);
    outlook_ = record_.outlook();
  });
}

void Lookout::settle(Context& context) {
  if (context.every(HostRecord::sample_interval, measure_at_))
    context.notify(context.local(kinds::host), MeasureHost{});
}

}  // namespace souk
