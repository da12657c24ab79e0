#include "platform/host/presence_gauge.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "platform/host/kernel_files.hpp"

namespace souk {
namespace {

namespace fs = std::filesystem;

/// In cores.
constexpr double load_of_a_person = 0.5;

/// The kernel notes when a terminal was last read from, to within eight seconds.
std::int64_t latest_typing(const fs::path& devices) {
  std::vector<fs::path> terminals = entries_in(devices / "pts");
  for (int number = 1; number <= 12; ++number)
    terminals.push_back(devices / ("tty" + std::to_string(number)));
  std::int64_t latest = 0;
  for (const fs::path& terminal : terminals) {
    struct stat status {};
    if (terminal.filename() != "ptmx" && stat(terminal.c_str(), &status) == 0)
      latest = std::max<std::int64_t>(latest, status.st_atime);
  }
  return latest;
}

/// Keyboards and mice answer a request only when they are used. Other devices of their class, such as a
/// power supply, are polled.
std::uint64_t usb_input_requests(const fs::path& root) {
  std::uint64_t requests = 0;
  for (const fs::path& interface : entries_in(root / "sys/bus/usb/drivers/usbhid")) {
    if (number_after(read_kernel_file(interface / "bInterfaceProtocol"), "") != 0)
      requests += number_after(read_kernel_file(interface / "../urbnum"), "");
  }
  return requests;
}

/// Those of a laptop's keyboard and touchpad.
std::uint64_t input_interrupts(const fs::path& root) {
  std::set<std::string> sources{"i8042"};
  for (const fs::path& device : entries_in(root / "sys/bus/i2c/drivers/i2c_hid_acpi")) {
    if (const std::string name = device.filename(); name.starts_with("i2c-")) sources.insert(name.substr(4));
  }
  std::uint64_t interrupts = 0;
  for (const std::string& line : split_at(read_kernel_file(root / "proc/interrupts"), "\n")) {
    if (!sources.contains(line.substr(line.rfind(' ') + 1))) continue;
    for (const std::string& word : split_at(line, " "))
      interrupts += std::strtoull(word.c_str(), nullptr, 10);
  }
  return interrupts;
}

}  // namespace

PresenceGauge::PresenceGauge(const fs::path& root, std::set<unsigned> cores)
    : root_(root), load_(root / "proc", std::move(cores), presence_interval / 2) {}

std::uint64_t PresenceGauge::count_input() const {
  return usb_input_requests(root_) + input_interrupts(root_);
}

bool PresenceGauge::read() {
  const std::uint64_t input = count_input();
  const std::int64_t typed_at = latest_typing(root_ / "dev");
  bool is_active = std::exchange(input_, input) != input;
  is_active |= std::exchange(typed_at_, typed_at) < typed_at;
  if (const std::optional<HostUse> use = load_.read()) {
    const bool is_busy = use->others_load() >= load_of_a_person;
    is_active |= std::exchange(was_busy_, is_busy) && is_busy;
  }
  return is_active;
}

}  // namespace souk
