#include "tools/cli/price_screen.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <tuple>

#include "tools/cli/interrupts.hpp"

namespace souk {
namespace {

constexpr std::size_t widest_name = 28;
constexpr std::size_t longest_sparkline = 120;
/// The title, the headings, the whole grid, and a note of what is left out.
constexpr std::size_t rows_without_nodes = 4;

struct PriceRow {
  std::string series;
  std::string name;
  std::string figures;
  double price = 0;
};

PriceRow row_for(const std::string& name, const SeenNode& node) {
  const Trade& trade = node.trade;
  const std::string use = fmt::format("{:.3g}/{}", trade.busy, node.cpus);
  return {name, printable(node.cluster + '/' + name),
          node.state == "up" ? fmt::format("{:>9.4g} {:>11} {:>7}", trade.price, use, trade.bidders)
                             : fmt::format("{:>9} {:>11} {:>7}", printable(node.state), use, "-"),
          trade.price};
}

std::vector<PriceHistory::Reading> last_seconds(const PriceHistory& history, const PriceRow& row,
                                                std::size_t count) {
  const auto& readings = history.readings(row.series, 0);
  return {readings.end() - static_cast<std::ptrdiff_t>(std::min(count, readings.size())), readings.end()};
}

/// Only a price of 0 gets the lowest bar.
std::string sparkline(const std::vector<PriceHistory::Reading>& readings, float highest) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const PriceHistory::Reading& reading : readings) {
    const float share = reading.price > 0 ? reading.price / highest : 0;
    line +=
        reading.is_known() ? bars.at(static_cast<std::size_t>(std::ceil(share * (bars.size() - 1)))) : " ";
  }
  return line;
}

std::vector<PriceRow> rows_to_show(const GridView& grid, std::size_t room) {
  std::vector<PriceRow> rows;
  for (const auto& [name, node] : grid.nodes()) rows.push_back(row_for(name, node));
  std::ranges::sort(rows, {}, &PriceRow::name);
  if (rows.size() > room) {
    std::ranges::stable_sort(rows, std::greater(), &PriceRow::price);
    rows.resize(room);
  }
  const ClusterTotals all = grid.clusters()[""];
  rows.insert(rows.begin(), {PriceHistory::series_of_cluster(""), "whole grid",
                             fmt::format("{:>9.4g} {:>11} {:>7}", all.price(),
                                         fmt::format("{:.5g}/{}", all.busy, all.cpus), "")});
  return rows;
}

/// The terminal's second screen, which leaves what the user had there as it was. Long lines do not wrap on
/// it.
class FullScreen {
 public:
  FullScreen() { print("\x1b[?1049h\x1b[?7l"); }
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen() { std::ignore = write_all(STDOUT_FILENO, "\x1b[?7h\x1b[?1049l"); }

  void show(const GridView& grid, const PriceHistory& history) {
    winsize window{};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    if (window.ws_col == 0) window = {24, 80};
    std::string text =
        fmt::format("\x1b[H{}\x1b[J",
                    fmt::join(draw_prices(grid, history, window.ws_col - 1, window.ws_row), "\x1b[K\n"));
    if (text != shown_) print(shown_ = std::move(text));
  }

 private:
  std::string shown_;
};

int show_prices_live(Connection& connection) try {
  catch_interrupts("stopped");
  connection.while_waiting(throw_if_interrupted);
  EventFeed feed(connection, "");
  GridView grid;
  PriceHistory history;
  for (FullScreen screen;; screen.show(grid, history)) {
    grid.apply(feed.next_in_spite_of_outages());
    if (!grid.nodes().empty()) history.record(HostClock().now(), grid);
  }
} catch (const Interrupted& interrupt) {
  return exit_status_for(interrupt.signal);
}

std::string describe_quote(const Json& quote) {
  return fmt::format("{:%H:%M:%S}  {:<24} price {:<8.4g} {:.4g} of {} cpus busy, {}",
                     fmt::localtime(quote["time"].get<std::time_t>()),
                     printable(quote["cluster"].get<std::string>() + '/' + quote["node"].get<std::string>()),
                     quote["price"].get<double>(), quote["busy"].get<double>(), quote["cpus"].get<unsigned>(),
                     count_of(quote["bidders"], "bidder"));
}

}  // namespace

std::vector<std::string> draw_prices(const GridView& grid, const PriceHistory& history, std::size_t columns,
                                     std::size_t rows) {
  const std::vector<PriceRow> shown = rows_to_show(grid, rows - std::min(rows, rows_without_nodes));
  std::size_t name_width = 0;
  for (const PriceRow& row : shown) name_width = std::clamp(row.name.size(), name_width, widest_name);
  const std::size_t used = name_width + shown.front().figures.size() + 3;
  const std::size_t seconds = std::min(columns - std::min(columns, used), longest_sparkline);
  float highest = 0;
  for (const PriceRow& row : shown) {
    for (const auto& reading : last_seconds(history, row, seconds))
      highest = std::fmax(highest, reading.price);
  }
  std::vector<std::string> lines{"Prices, in credits a core-hour. Ctrl-C leaves.",
                                 fmt::format("{:<{}} {:>9} {:>11} {:>7}  LAST {} S, 0 TO {:.4g}", "NODE",
                                             name_width, "PRICE", "BUSY", "BIDDERS", seconds, highest)};
  for (const PriceRow& row : shown) {
    // Names that share a long cluster differ at their ends.
    const std::string name = row.name.substr(row.name.size() - std::min(row.name.size(), name_width));
    lines.push_back(fmt::format("{:<{}} {}  {}", name, name_width, row.figures,
                                sparkline(last_seconds(history, row, seconds), highest)));
  }
  if (const std::size_t left_out = grid.nodes().size() + 1 - shown.size(); left_out > 0)
    lines.push_back(fmt::format("and {} more, none dearer", left_out));
  return lines;
}

int follow_prices(Connection& connection, bool as_json) {
  if (!as_json && isatty(STDOUT_FILENO) != 0) return show_prices_live(connection);
  for (EventFeed feed(connection, "price/");;) {
    for (const GridEvent& event : feed.next_in_spite_of_outages().events)
      print((as_json ? dump(fields_of(event)) : describe_quote(fields_of(event))) + '\n');
  }
}

}  // namespace souk
