#include "agents/booking/portfolio.hpp"

#include "platform/codec/digest.hpp"

namespace souk {
namespace {

constexpr std::size_t bookings_remembered = 1000;
/// The bookings of a removed node live on under its name, which a new node may take.
constexpr std::uint64_t numbers_a_namesake = 100'000;

}  // namespace

/// A proposal that a restart has interrupted is withdrawn, since its client has gone.
void Portfolio::load(Context& context) {
  last_number_ = context.records().get<std::uint64_t>(booking_tables::number, {}).value_or(0);
  for (BookingRecord& record : all(context)) {
    if (record.is_settled()) {
      filed_[record.booking.name()] = std::min(record.booking.slot().end, context.wall());
      continue;
    }
    Engagement& engagement = take_up(std::move(record));
    if (!engagement.booking().has_proposal()) continue;
    context.tally("interrupted booking withdrawn");
    engagement.booking().withdraw_proposal();
    engagement.save(context);
  }
}

Engagement* Portfolio::find(const std::string& name) {
  const auto found = unsettled_.find(name);
  return found == unsettled_.end() || found->second.record().heir ? nullptr : &found->second;
}

std::optional<BookingRecord> Portfolio::record_of(const Context& context, const std::string& name) const {
  if (const auto found = unsettled_.find(name); found != unsettled_.end()) return found->second.record();
  return context.records().get<BookingRecord>(booking_tables::records, {digest(name)});
}

std::vector<BookingRecord> Portfolio::all(const Context& context) const {
  std::vector<BookingRecord> records = stored_bookings(context.records().store(), context.node());
  std::erase_if(records,
                [&](const BookingRecord& record) { return unsettled_.contains(record.booking.name()); });
  for (const auto& [name, engagement] : unsettled_) records.push_back(engagement.record());
  std::ranges::sort(records, {},
                    [](const BookingRecord& record) { return std::pair(record.origin, record.number); });
  return records;
}

Engagement& Portfolio::take_up(BookingRecord record) {
  const std::string name = record.booking.name();
  filed_.erase(name);
  unsettled_.erase(name);
  return unsettled_.emplace(name, Engagement(std::move(record), silent_)).first->second;
}

std::uint64_t Portfolio::next_number(Context& context) {
  const Roster& roster = context.roster();
  const auto namesakes = std::ranges::count_if(roster.members(), [&](const auto& entry) {
    return entry.second.name == roster.own().name && entry.second.seniority < roster.own().seniority;
  });
  pass_over(context, std::max(last_number_, namesakes * numbers_a_namesake) + 1);
  return last_number_;
}

void Portfolio::pass_over(Context& context, std::uint64_t number) {
  if (number <= last_number_) return;
  last_number_ = number;
  context.put(booking_tables::number, {}, last_number_);
}

void Portfolio::file_away(Context& context, const std::string& except) {
  std::erase_if(unsettled_, [&](const auto& entry) {
    const auto& [name, engagement] = entry;
    if (!engagement.is_done_with() || name == except) return false;
    filed_[name] = std::min(engagement.record().booking.slot().end, context.wall());
    return true;
  });
  while (filed_.size() > bookings_remembered) {
    const auto oldest = std::ranges::min_element(filed_, {}, [](const auto& entry) { return entry.second; });
    context.erase(booking_tables::records, {digest(oldest->first)});
    filed_.erase(oldest);
  }
}

}  // namespace souk
