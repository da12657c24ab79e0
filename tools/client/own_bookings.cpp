#include "tools/client/own_bookings.hpp"

#include <fmt/format.h>

#include "tools/client/negotiation.hpp"
#include "tools/client/passes.hpp"
#include "tools/client/reservations.hpp"

namespace souk {
namespace {

/// Its home undoes a booking that no job comes for, so this only makes that sooner.
constexpr Duration patience_with_undoing = 5s;

void add_needs(Needs& all, const Step& step) {
  const Needs& needs = step.spec.recipe.needs;
  all.requirements.cpus = std::max(all.requirements.cpus, needs.requirements.cpus);
  all.requirements.memory = std::max(all.requirements.memory, needs.requirements.memory);
  all.requirements.gpus = std::max(all.requirements.gpus, needs.requirements.gpus);
  for (const auto& [key, value] : needs.requirements.labels) {
    if (all.requirements.labels.emplace(key, value).first->second == value) continue;
    throw Error(
        Fault::input,
        fmt::format("its tasks require two values of {}; give {} a [[reserve]] of its own", key, step.name));
  }
  if (needs.directory) all.directory = needs.directory;
  for (const std::string& path : needs.paths) {
    if (std::ranges::count(all.paths, path) == 0) all.paths.push_back(path);
  }
}

reservation::Booking book(Connection& connection, const BookingDraft& booking, Submit& job) try {
  reservation::Booking made = negotiate(connection, order_for(booking, job.workflow->steps), as_keys);
  const auto rename = [&](std::string& name) { name = name == booking.name ? made.name() : name; };
  rename(job.spec.recipe.needs.reservation);
  for (Step& step : job.workflow->steps) rename(step.spec.recipe.needs.reservation);
  return made;
} catch (const Error& error) {
  throw Error(error.fault(), fmt::format("{}: nothing was submitted, since {} cannot be booked: {}",
                                         booking.origin, booking.name, error.what()));
}

}  // namespace

Reserve order_for(const BookingDraft& booking, std::span<const Step> steps) {
  Reserve order{.is_for_job = true};
  for (const Step& step : steps) {
    if (step.spec.recipe.needs.reservation == booking.name) add_needs(order.needs, step);
  }
  const std::uint32_t width = order.needs.requirements.cpus;
  order.slot = apply_slot_options(booking.slot, {width});
  if (order.slot.cores % width != 0)
    throw Error(Fault::input,
                fmt::format("--cpus must be a multiple of {}, which its widest task needs", width));
  if (const std::string objection = reservation::objection_to(order.slot, HostClock().wall());
      !objection.empty())
    throw Error(Fault::input, objection);
  return order;
}

JobHandle book_and_submit(Connection& connection, JobDraft& draft, const Remark& remark) {
  if (!draft.bookings.empty()) leave_passes(connection, draft.job.spec, draft.job.workflow->steps);
  std::vector<reservation::Booking> made;
  made.reserve(draft.bookings.size());
  std::optional<JobHandle> job;
  try {
    for (const BookingDraft& booking : draft.bookings) made.push_back(book(connection, booking, draft.job));
    job = JobHandle::submit(connection, draft.job);
  } catch (const Error& error) {
    // Without an answer, the job may well exist.
    if (error.fault() == Fault::unreachable) throw;
    for (const reservation::Booking& booking : made) {
      connection.exchange(
          make_envelope(address_at(connection.self(), kinds::booking), {}, CancelBooking{booking.name()}),
          patience_with_undoing);
    }
    throw;
  }
  for (std::size_t index = 0; index < made.size(); ++index) {
    remark(fmt::format("booked {} as {}: {}, for at most {:.4g} credits", draft.bookings[index].name,
                       label_of(connection, made[index]), as_keys(made[index].slot()),
                       made[index].price().whole()));
  }
  return *job;
}

}  // namespace souk
