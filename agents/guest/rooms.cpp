#include "agents/guest/rooms.hpp"

#include <algorithm>

#include "agents/task/process_order.hpp"
#include "platform/codec/value_count.hpp"
#include "platform/guest/door_service.hpp"

namespace souk {
namespace {

constexpr Duration patience_with_loading = 60s;
/// Enough for the last words of a crash.
constexpr std::size_t errors_kept = 2 << 10;
/// Room for some 200,000 letters.
constexpr std::size_t max_values_in_answer = 2 << 20;

void keep_last_words(Bytes& errors, const Bytes& more) {
  errors += more;
  errors.erase(0, errors.size() - std::min(errors.size(), errors_kept));
}

}  // namespace

void Rooms::give(Context& context, std::vector<Ticket> batch, const TakeTurns& turns, Duration patience) {
  Entry entry = std::ranges::find_if(rooms_, [](const auto& other) {
    return other.second.phase == Phase::open && other.second.batch.empty();
  });
  if (entry == rooms_.end()) {
    entry = rooms_.try_emplace(++last_room_).first;
    unfurnished_.insert(last_room_);
  }
  Room& room = entry->second;
  room.batch = std::move(batch);
  room.turns = pack(turns);
  room.patience = patience;
  if (room.phase == Phase::open) hand_in(context, entry);
}

void Rooms::hand_in(Context& context, Entry entry) {
  Room& room = entry->second;
  room.phase = Phase::open;
  room.spent = {};
  room.counted_at = context.now();
  context.send({context.local(kinds::doors, entry->first), context.self(), TakeTurns::type,
                std::exchange(room.turns, {})});
}

void Rooms::count_time(Room& room, Instant now) {
  const Duration passed = now - std::exchange(room.counted_at, now);
  if (!room.is_paused) room.spent += passed;
}

bool Rooms::receive(Context& context, const Envelope& envelope) {
  if (envelope.from.agent.kind != kinds::doors) {
    return dispatch<WorkspaceReady, ProcessOutput, ProcessEnded>(
        envelope, [&](auto message) { on(context, std::move(message)); });
  }
  const Entry entry = rooms_.find(envelope.from.agent.serial);
  if (entry != rooms_.end() && entry->second.phase != Phase::closing) on_frame(context, entry, envelope);
  return true;
}

/// The user's code may have written anything here.
void Rooms::on_frame(Context& context, Entry entry, const Envelope& frame) try {
  Room& room = entry->second;
  if (!has_at_most_values(frame.body, max_values_in_answer)) throw DecodeError("too large");
  auto taken = unpack<TurnsTaken>(frame.body);
  if (room.phase == Phase::loading) return hand_in(context, entry);
  if (taken.results.empty() || taken.results.size() > room.batch.size()) throw DecodeError("unasked for");
  count_time(room, context.now());
  // The process cannot tell how long it was paused.
  for (TurnResult& result : taken.results)
    result.run_time = std::clamp<Duration>(result.run_time, 0s, room.spent);
  outcomes_.push_back({std::exchange(room.batch, {}), std::move(taken)});
} catch (const DecodeError&) {
  close(
      context, entry,
      ProcessResult{.exit_code = 1,
                    .detail = "it sent too much in one turn, or wrote to the socket that leads to its node"});
}

void Rooms::on(Context& context, const WorkspaceReady& answer) {
  if (const auto failure = preparations_.on(context, answer)) {
    close(context, rooms_.find(failure->task),
          ProcessResult{.ending = failure->lost_input.empty() ? Ending::node_fault : Ending::cannot_start,
                        .detail = failure->node_fault + failure->lost_input});
  }
  unfurnished_.intersection(preparations_.ready()).for_each([&](std::uint64_t number) {
    unfurnished_.erase(number);
    const Preparations::Workspace workspace = preparations_.take(number);
    Room& room = rooms_.at(number);
    room.phase = Phase::loading;
    room.workspace = workspace.number;
    room.counted_at = context.now();
    StartProcess order = process_order(context, charter_.recipe, number);
    order.arguments = {"/proc/self/exe", guest_process_flag, charter_.recipe.command[1]};
    order.limits = {.memory = order.limits.memory, .grace = {}};
    order.discard = {.out = true};
    order.workspace = workspace.directory;
    context.notify(context.local(kinds::doors, number), OpenDoor{workspace.directory});
    context.notify(context.local(kinds::processes), order);
  });
}

void Rooms::on(Context& context, const ProcessOutput& output) {
  context.notify(context.local(kinds::processes), WantOutput{output.run});
  if (const auto entry = rooms_.find(output.run); entry != rooms_.end())
    keep_last_words(entry->second.errors, output.data);
}

void Rooms::on(Context& context, ProcessEnded ended) {
  const Entry entry = rooms_.find(ended.run);
  if (entry == rooms_.end()) return;
  Room& room = entry->second;
  ProcessResult& result = ended.result;
  keep_last_words(room.errors, result.tails.err);
  if (room.phase == Phase::loading && result.ending == Ending::exited)
    result = {.ending = Ending::cannot_start, .detail = std::exchange(room.errors, {})};
  if (result.succeeded()) result = {.exit_code = 1, .detail = "it called exit, where an agent calls finish"};
  if (room.phase != Phase::closing) room.blame = std::move(result);
  if (room.blame) room.blame->tails.err = std::move(room.errors);
  outcomes_.push_back({std::move(room.batch), {}, std::move(room.blame)});
  context.notify(context.local(kinds::doors, ended.run), CloseDoor{});
  context.notify(context.local(kinds::content), DiscardWorkspace{room.workspace});
  rooms_.erase(entry);
}

void Rooms::close(Context& context, Entry entry, std::optional<ProcessResult> blame) {
  if (entry == rooms_.end() || entry->second.phase == Phase::closing) return;
  Room& room = entry->second;
  if (std::exchange(room.phase, Phase::closing) == Phase::furnishing) {
    outcomes_.push_back({std::move(room.batch), {}, std::move(blame)});
    unfurnished_.erase(entry->first);
    rooms_.erase(entry);
    return context.wake_at(context.now());
  }
  room.blame = std::move(blame);
  context.notify(context.local(kinds::processes), StopProcess{entry->first, true});
}

void Rooms::interrupt(Context& context, const Ticket& ticket, bool only_if_paused) {
  const Entry entry = std::ranges::find_if(
      rooms_, [&](const auto& other) { return std::ranges::count(other.second.batch, ticket) > 0; });
  if (entry == rooms_.end()) return;
  if (!only_if_paused || entry->second.is_paused || entry->second.phase == Phase::furnishing)
    close(context, entry, std::nullopt);
}

void Rooms::evict_one(Context& context) {
  if (!rooms_.empty()) close(context, std::prev(rooms_.end()), std::nullopt);
}

void Rooms::close_those_idle_since(Context& context, Instant time) {
  for (auto entry = rooms_.begin(); entry != rooms_.end(); ++entry) {
    if (entry->second.batch.empty() && entry->second.counted_at <= time) close(context, entry, std::nullopt);
  }
}

std::uint32_t Rooms::busy() const {
  return std::ranges::count_if(rooms_, [](const auto& entry) { return !entry.second.batch.empty(); });
}

void Rooms::settle(Context& context, std::uint32_t cores) {
  preparations_.settle(context, unfurnished_, 0);
  for (auto entry = rooms_.begin(); entry != rooms_.end(); ++entry) {
    Room& room = entry->second;
    if (room.phase == Phase::furnishing || room.phase == Phase::closing) continue;
    const bool is_busy = !room.batch.empty();
    if (is_busy) count_time(room, context.now());
    if (const bool pauses = is_busy && cores == 0; std::exchange(room.is_paused, pauses) != pauses)
      context.notify(context.local(kinds::processes), SteerProcess{entry->first, pauses});
    if (!is_busy || room.is_paused) continue;
    --cores;
    if (room.spent > (room.phase == Phase::open ? room.patience : patience_with_loading)) {
      close(context, entry,
            ProcessResult{.ending = Ending::time_limit,
                          .detail = "a handler did not return in time; work in steps, or raise --grace"});
    }
  }
}

}  // namespace souk
