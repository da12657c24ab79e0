#include "tools/cli/reservation_commands.hpp"

#include <fmt/format.h>

#include "tools/cli/listings.hpp"
#include "tools/client/job_options.hpp"
#include "tools/client/negotiation.hpp"
#include "tools/client/passes.hpp"
#include "tools/client/quantities.hpp"
#include "tools/client/reservations.hpp"

namespace souk {
namespace {

using reservation::Booking;
using reservation::Part;
using reservation::Slot;
using reservation::Stage;

int reserve(const Arguments& arguments) {
  if (!arguments.has("start") || !arguments.has("for"))
    throw Error(Fault::input, "give --start and --for, as in --start 18:00 --for 2h");
  Arguments for_tasks = arguments;
  for_tasks.options.erase("cpus");
  JobSpec probe = describe_probe(for_tasks);
  const std::uint32_t width =
      parse_count("--task-cpus", arguments.value("task-cpus").value_or("1"), 1, most_booked_cores);
  probe.recipe.needs.requirements.cpus = width;
  Connection connection(directory_of(arguments));
  leave_passes(connection, probe, {});
  const Reserve order{probe.recipe.needs, apply_slot_options(arguments, {width})};
  const Booking booking = negotiate(connection, order);
  print(label_of(connection, booking) + '\n');
  return 0;
}

Credits paid_for(const Booking& booking) { return total_of(booking.dealings().front().charges); }

/// The parts that it has or, once it is over, that served it.
std::map<std::string, std::uint32_t> nodes_of(Connection& connection, const Booking& booking, bool backups) {
  std::map<std::string, std::uint32_t> nodes;
  for (const Part& part : booking.parts()) {
    const bool has_served = part.fate == reservation::Fate::kept || part.fate == reservation::Fate::no_show;
    if ((part.is_live() || has_served) && (part.hold.stage == Stage::backup) == backups)
      nodes[connection.name_of(part.share.seller.node)] += part.share.cores;
  }
  return nodes;
}

void print_as_json(Connection& connection, const std::vector<Booking>& bookings) {
  JsonArray array;
  for (const Booking& booking : bookings) array.add(json_of_booking(connection, booking));
  array.finish();
}

void print_as_table(Connection& connection, const std::vector<Booking>& bookings) {
  TextTable table({"ID", "STATE", "CPUS", "START", "FOR", "CREDITS", "NODES", "BACKUPS"});
  for (const Booking& booking : bookings) {
    const auto list = [&](bool backups) {
      std::vector<std::string> parts;
      for (const auto& [name, cores] : nodes_of(connection, booking, backups))
        parts.push_back(fmt::format("{}:{}", name, cores));
      return parts.empty() ? "-" : list_some(parts, ",");
    };
    const Slot& slot = booking.slot();
    table.add({label_of(connection, booking), name_of(booking.status()), std::to_string(slot.cores),
               format_time(slot.start), format_duration(slot.end - slot.start),
               fmt::format("{:.4g}", (booking.is_open() ? booking.price() : paid_for(booking)).whole()),
               list(false), list(true)});
  }
  table.flush();
}

std::vector<Booking> carry_out(Connection& connection, const Arguments& arguments) {
  if (const auto name = arguments.value("cancel")) {
    const auto [home, booking] = locate_booking(connection, *name);
    return connection.ask<BookingList>(home, CancelBooking{booking.name()}).bookings;
  }
  if (const auto name = arguments.value("change")) {
    const auto [home, booking] = locate_booking(connection, *name);
    const ChangeBooking order{booking.name(), apply_slot_options(arguments, booking.slot())};
    return {negotiate(connection, home, order)};
  }
  if (!arguments.operands.empty()) return {locate_booking(connection, arguments.operands.front()).booking};
  return list_bookings(connection);
}

int reservations(const Arguments& arguments) {
  const bool has_slot = arguments.has("cpus") || arguments.has("start") || arguments.has("for");
  if (has_slot != arguments.has("change"))
    throw Error(Fault::input, "--change ID goes with one or more of --cpus, --start and --for");
  if (arguments.values("change").size() + arguments.values("cancel").size() + arguments.operands.size() > 1)
    throw Error(Fault::input, "give one of ID, --change ID and --cancel ID");
  Connection connection(directory_of(arguments));
  const std::vector<Booking> bookings = carry_out(connection, arguments);
  arguments.has("json") ? print_as_json(connection, bookings) : print_as_table(connection, bookings);
  return 0;
}

}  // namespace

Json json_of_booking(Connection& connection, const reservation::Booking& booking) {
  return {{"id", label_of(connection, booking)},
          {"account", booking.account()},
          {"state", name_of(booking.status())},
          {"cpus", booking.slot().cores},
          {"start", json_of(std::optional(booking.slot().start))},
          {"end", json_of(std::optional(booking.slot().end))},
          {"price", booking.price().whole()},
          {"paid", paid_for(booking).whole()},
          {"nodes", nodes_of(connection, booking, false)},
          {"backups", nodes_of(connection, booking, true)}};
}

Command reserve_command() {
  std::vector<Option> options = slot_options();
  options.push_back({"task-cpus", "N", "The cores of each task, which must be on one node (default 1)"});
  for (const Option& option : job_options()) {
    if (option.name == "require" || option.name == "needs-path") options.push_back(option);
  }
  options.push_back({"scratch", "", "The job will run in scratch, so nodes need not see this directory"});
  return {
      .name = "reserve",
      .summary = "Book cores ahead, and print the reservation's id",
      .options = options,
      .footer =
          "It is paid ahead. If the cores cannot be had, it exits 1 with the nearest counter-offers.\n\n"
          "Example:\n  souk submit --reservation $(souk reserve --cpus 8 --start 18:00 --for 2h) -- ./fit",
      .run = reserve};
}

Command reservations_command() {
  std::vector<Option> options{{"cancel", "ID", "Cancel it; time that has not passed costs nothing"},
                              {"change", "ID", "Change it; if that cannot be done, it stays as it was"}};
  for (const Option& option : slot_options()) options.push_back(option);
  options.push_back(json_option());
  return {.name = "reservations",
          .summary = "List your reservations, or change or cancel one",
          .operands = Operands::at_most_one,
          .operand_name = "ID",
          .options = options,
          .footer = "Example:\n  souk reservations --change r3 --start 19:00",
          .run = reservations};
}

}  // namespace souk
