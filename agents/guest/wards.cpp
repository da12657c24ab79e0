#include "agents/guest/wards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agents/guest/lodgers.hpp"
#include "agents/guest/mailbag.hpp"

namespace souk {
namespace {

/// So that the answer fits a packet.
constexpr std::size_t most_listed = 100'000;

void send_stream(Context& context, const Address& to, std::uint64_t run, Stream stream, Bytes data,
                 ProcessResult& result) {
  result.sizes[stream] = data.size();
  if (stream != Stream::checkpoint && data.size() <= max_output_tail) {
    result.tails[stream] = std::move(data);
    return;
  }
  for (std::size_t offset = 0; offset < data.size(); offset += max_output_piece)
    context.notify(to, ProcessOutput{run, stream, data.substr(offset, max_output_piece)});
}

}  // namespace

bool Wards::receive(Context& context, const Envelope& envelope) {
  return dispatch<StartGuest, CheckpointPiece, StopProcess>(
      envelope, [&](auto message) { on(context, envelope.from, std::move(message)); });
}

Wards::Entry Wards::find(const Address& task_agent, std::uint64_t run) {
  const auto found = by_run_.find({task_agent.agent.child, run});
  return found == by_run_.end() ? wards_.end() : wards_.find(found->second);
}

void Wards::on(Context& context, const Address& from, StartGuest order) {
  const std::uint64_t number = context.random();
  by_run_[{from.agent.child, order.run}] = by_task_[order.task] = number;
  std::vector<Bytes> arguments = std::move(order.arguments);
  const Entry entry = wards_.emplace(number, Ward{from, std::move(order), context.wall()}).first;
  if (entry->second.order.checkpoint_size > 0) return;
  Traveller fresh{.place = {{from.agent.origin, from.agent.serial, entry->second.order.task}, context.node()},
                  .account = charter_.recipe.needs.account};
  fresh.mail.events.push_back({.kind = agent_abi::EventKind::start, .words = std::move(arguments)});
  set_off(context, entry, std::move(fresh));
}

void Wards::on(Context& context, const Address& from, const CheckpointPiece& piece) {
  const Entry entry = find(from, piece.run);
  if (entry == wards_.end()) return;
  Ward& ward = entry->second;
  ward.checkpoint += piece.data;
  if (ward.checkpoint.size() < ward.order.checkpoint_size) return;
  for (auto& [clone, traveller] : unpack<decltype(ward.back)>(std::exchange(ward.checkpoint, {})))
    set_off(context, entry, std::move(traveller));
}

void Wards::set_off(Context& context, Entry entry, Traveller traveller) {
  Ward& ward = entry->second;
  const Duration interval = charter_.recipe.limits.checkpoint_every;
  if (interval > 0s) ward.checkpoint_at = context.now() + interval;
  traveller.base = context.node();
  traveller.ward = entry->first;
  traveller.place.attempt = ward.order.attempt;
  traveller.time_limit = ward.order.time_limit;
  traveller.unconfirmed = {};
  ward.away[traveller.place.name.clone] = {{context.node(), traveller.place.hops}, context.now()};
  started_.push_back(std::move(traveller));
}

void Wards::on(Context& context, const Address& from, const StopProcess& order) {
  const Entry entry = find(from, order.run);
  if (entry == wards_.end()) return;
  entry->second.is_recalled = has_news_ = true;
  if (order.abandon) close(context, entry, {.ending = Ending::stopped});
}

void Wards::on_return(Context& context, Traveller traveller) {
  const Entry entry = wards_.find(traveller.ward);
  if (entry == wards_.end()) return;
  Ward& ward = entry->second;
  ProcessResult result = std::exchange(traveller.result, {});
  ward.output += std::exchange(traveller.output, {});
  ward.usage.run_time = std::max(ward.usage.run_time, result.run_time);
  ward.usage.cpu_time += result.cpu_time;
  ward.usage.max_rss = std::max(ward.usage.max_rss, result.max_rss);
  ward.bytes_of_files += bytes_of(traveller.files);
  if (traveller.place.name.clone == 0) ward.roaming = {traveller.place.node, traveller.place.hops};
  if (traveller.has_ended && !result.succeeded()) return close(context, entry, std::move(result));
  if (ward.output.size() + ward.bytes_of_files > max_guest_bytes)
    return close(context, entry, {.exit_code = 1, .detail = "the output of its clones passed 16 MiB"});
  for (const std::uint64_t clone : std::exchange(traveller.clones, {})) {
    if (!ward.back.contains(clone))
      ward.away.try_emplace(clone, Absentee{{traveller.place.node}, context.now()});
  }
  if (traveller.has_ended) traveller.result.exit_code = 0;
  const std::uint64_t clone = traveller.place.name.clone;
  ward.away.erase(clone);
  ward.back[clone] = std::move(traveller);
  if (!ward.away.empty()) return;
  if (std::ranges::all_of(ward.back, [](const auto& member) { return member.second.has_ended; }))
    return close(context, entry, {.exit_code = 0});
  close(context, entry, {.ending = Ending::checkpointed});
}

void Wards::bequeath(Context& context, Ward& ward, bool has_succeeded) {
  GuestLegacy legacy{ward.order.run, ward.roaming};
  for (const auto& [clone, traveller] : ward.back) {
    if (!has_succeeded) break;
    for (const auto& [path, content] : traveller.files) legacy.files[path] += content;
  }
  if (legacy.roaming.hops > 0 || !legacy.files.empty()) context.notify(ward.task_agent, legacy);
}

void Wards::close(Context& context, Entry entry, ProcessResult result) {
  Ward& ward = entry->second;
  const std::uint64_t run = ward.order.run;
  result.started = ward.started;
  result.finished = context.wall();
  result.run_time = ward.usage.run_time;
  result.cpu_time = ward.usage.cpu_time;
  result.max_rss = ward.usage.max_rss;
  PerStream<Bytes> streams{std::move(ward.output), std::exchange(result.tails, {}).err,
                           result.ending == Ending::checkpointed ? pack(ward.back) : Bytes()};
  result.sizes = {};
  for (const Stream stream : all_streams) {
    if (!charter_.recipe.discard[stream])
      send_stream(context, ward.task_agent, run, stream, std::move(streams[stream]), result);
  }
  bequeath(context, ward, result.succeeded());
  context.notify(ward.task_agent, ProcessEnded{run, std::move(result)});
  has_news_ |= !ward.away.empty();
  by_run_.erase({ward.task_agent.agent.child, run});
  if (const auto task = by_task_.find(ward.order.task);
      task != by_task_.end() && task->second == entry->first)
    by_task_.erase(task);
  wards_.erase(entry);
}

Summons Wards::on_sighting(std::uint64_t ward, const Whereabouts& place, Instant now) {
  const auto found = wards_.find(ward);
  if (found != wards_.end() && !found->second.back.contains(place.name.clone)) {
    Absentee& absentee = found->second.away[place.name.clone];
    absentee.heard_at = now;
    if (place.hops >= absentee.last.hops) absentee.last = {place.node, place.hops};
  }
  return summons_for(ward);
}

Summons Wards::summons_for(std::uint64_t ward) const {
  const auto found = wards_.find(ward);
  return found == wards_.end()       ? Summons::end
         : found->second.is_recalled ? Summons::come_back
                                     : Summons::none;
}

bool Wards::has_ended(const GuestName& name) const {
  const auto task = by_task_.find(name.task);
  if (task == by_task_.end()) return false;
  const auto& back = wards_.at(task->second).back;
  return back.contains(name.clone) && back.at(name.clone).has_ended;
}

GuestList Wards::list(const JobId& job) const {
  GuestList answer;
  for (const auto& [task, number] : by_task_) {
    if (answer.guests.size() >= most_listed) break;
    const Ward& ward = wards_.at(number);
    const auto add = [&](std::uint64_t clone, const Roaming& last) {
      answer.guests.push_back(
          {{job.origin, job.serial, ward.order.task, clone}, last.node, ward.order.attempt, last.hops});
    };
    if (ward.back.contains(0)) add(0, ward.roaming);
    for (const auto& [clone, absentee] : ward.away) add(clone, absentee.last);
  }
  return answer;
}

void Wards::inspect(Context& context) {
  for (auto next = wards_.begin(); next != wards_.end();) {
    const Entry entry = next++;
    Ward& ward = entry->second;
    if (context.now() >= ward.checkpoint_at && !ward.is_recalled) ward.is_recalled = has_news_ = true;
    const auto lost = std::ranges::find_if(ward.away, [&](const auto& member) {
      return member.second.heard_at + lease_and_margin(charter_.lease) < context.now();
    });
    if (ward.away.size() + ward.back.size() > max_agents_of_task) {
      close(context, entry,
            {.exit_code = 1, .detail = fmt::format("a task may have {} agents", max_agents_of_task)});
    } else if (lost != ward.away.end()) {
      context.tally("user's agent lost");
      const std::string node = context.roster().name_of(lost->second.last.node);
      close(context, entry,
            {.ending = Ending::node_fault, .detail = "its agent went down with node " + node});
    }
  }
}

}  // namespace souk
