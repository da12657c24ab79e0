// `souk prices --follow`: a live table with sparklines on a terminal, and otherwise a line for each change.
#pragma once

#include "tools/cli/price_history.hpp"

namespace souk {

/// The lines of the table, within that size. If the nodes do not fit, it has the dearest.
std::vector<std::string> draw_prices(const GridView& grid, const PriceHistory& history, std::size_t columns,
                                     std::size_t rows);

/// Returns the exit status once it is interrupted. Throws Error when the grid stops answering.
int follow_prices(Connection& connection, bool as_json);

}  // namespace souk
