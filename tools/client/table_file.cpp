#include "tools/client/table_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "agents/job/limits.hpp"
#include "agents/job/needs.hpp"
#include "agents/job/placeholders.hpp"
#include "platform/core/error.hpp"

namespace souk {
namespace {

/// The header must be among this many rows that are not empty.
constexpr std::size_t sampled_rows = 100;

std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

struct TableRow {
  std::uint64_t line = 0;
  std::vector<Bytes> fields;
  /// Whether it has spaces around some field, outside quotes.
  bool is_padded = false;

  /// Up to its last field that is not blank.
  std::size_t width() const {
    const auto is_filled = [](const Bytes& field) { return !trimmed(field).empty(); };
    return static_cast<std::size_t>(fields.rend() - std::find_if(fields.rbegin(), fields.rend(), is_filled));
  }
};

class RowReader {
 public:
  RowReader(std::string file, std::string_view text, std::uint64_t line, char separator)
      : file_(std::move(file)), rest_(text), line_(line), field_ends_{separator, '\r', '\n'} {}

  char separator() const { return field_ends_.front(); }
  void trim_fields() { trims_ = true; }

  [[noreturn]] void reject(std::uint64_t line, std::string_view reason) const {
    throw Error(Fault::input, fmt::format("{}:{}: {}", file_, line, reason));
  }

  /// Passes over empty rows.
  std::optional<TableRow> next() {
    while (!rest_.empty()) {
      TableRow row{line_};
      do {
        if (row.fields.size() > limits::line_bytes) reject(row.line, "the row has too many fields");
        row.fields.push_back(read_field(row));
      } while (take(separator()));
      take_line_end();
      if (row.width() > 0) return row;
    }
    return std::nullopt;
  }

 private:
  bool take(char letter) {
    const bool is_there = rest_.starts_with(letter);
    rest_.remove_prefix(is_there ? 1 : 0);
    return is_there;
  }

  bool take_line_end() {
    const bool has_return = take('\r');
    const bool has_ended = take('\n') || has_return;
    line_ += has_ended ? 1 : 0;
    return has_ended;
  }

  std::string_view take_bare_text() {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(field_ends_));
    rest_.remove_prefix(text.size());
    return text;
  }

  Bytes read_field(TableRow& row) {
    const std::size_t start = rest_.find_first_not_of(' ');
    if (start == std::string_view::npos || rest_[start] != '"') {
      const std::string_view text = take_bare_text();
      row.is_padded |= trimmed(text) != text;
      return Bytes(trims_ ? trimmed(text) : text);
    }
    row.is_padded |= start > 0;
    rest_.remove_prefix(start + 1);
    const std::uint64_t opened = line_;
    Bytes field;
    while (!take('"') || rest_.starts_with('"')) {
      if (rest_.empty()) reject(opened, "a quote is never closed; within quotes, write a quote twice");
      const bool is_line_end = take_line_end();
      field += is_line_end ? '\n' : rest_.front();
      rest_.remove_prefix(is_line_end ? 0 : 1);
    }
    if (!trimmed(take_bare_text()).empty())
      reject(opened, "text follows a closing quote; quote the whole field, and write each quote in it twice");
    return field;
  }

  std::string file_;
  std::string_view rest_;
  std::uint64_t line_;
  std::string field_ends_;
  bool trims_ = false;
};

/// One way to read the file, and how well it fits.
struct Reading {
  RowReader reader;
  std::size_t title_rows = 0;
  std::size_t wanted_columns = 0;
  /// The rows with as many fields as most have, if that is more than one.
  std::size_t regular_rows = 0;
  std::size_t header_fields = 0;

  auto fit() const {
    return std::tuple(wanted_columns, wanted_columns > 0 ? 0 : regular_rows,
                      std::max<std::size_t>(header_fields, 1));
  }
};

std::vector<TableRow> sample_of(RowReader reader) {
  std::vector<TableRow> rows;
  try {
    for (std::optional<TableRow> row; rows.size() < sampled_rows && (row = reader.next());)
      rows.push_back(std::move(*row));
  } catch (const Error&) {
    // The wrong separator makes quotes look wrong. With the right one, the error comes again.
  }
  return rows;
}

Reading try_reading(const RowReader& reader, const std::set<std::string>& wanted) {
  const std::vector<TableRow> rows = sample_of(reader);
  Reading reading{reader};
  if (rows.empty()) return reading;
  std::size_t usual_fields = 0;
  std::map<std::size_t, std::size_t> rows_by_width;
  for (const TableRow& row : rows) ++rows_by_width[row.width()];
  for (const auto& [width, count] : rows_by_width) {
    if (count >= reading.regular_rows) std::tie(usual_fields, reading.regular_rows) = std::pair(width, count);
  }
  if (usual_fields == 1) reading.regular_rows = 0;
  std::pair<std::size_t, bool> best;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    std::set<std::string> named;
    for (const Bytes& field : rows[index].fields) {
      if (wanted.contains(column_key(field))) named.insert(column_key(field));
    }
    const std::pair fit(named.size(), named.empty() && rows[index].width() >= usual_fields);
    if (fit > best) std::tie(best, reading.title_rows) = std::pair(fit, index);
  }
  reading.wanted_columns = best.first;
  reading.header_fields = rows[reading.title_rows].width();
  return reading;
}

/// Excel puts a line such as sep=; first.
std::optional<char> take_declared_separator(std::string_view& text) {
  const std::size_t start = text.starts_with('"') ? 1 : 0;
  if (text.size() < start + 5 || column_key(text.substr(start, 4)) != "sep=") return std::nullopt;
  const char separator = text[start + 4];
  text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  return separator;
}

Reading best_reading(const std::string& file, std::string_view text, const std::set<std::string>& wanted) {
  if (const auto declared = take_declared_separator(text))
    return try_reading({file, text, 1, *declared}, wanted);
  Reading best = try_reading({file, text, 1, ','}, wanted);
  for (const char separator : {';', '\t', '|'}) {
    Reading other = try_reading({file, text, 1, separator}, wanted);
    if (other.fit() > best.fit()) best = std::move(other);
  }
  return best;
}

/// Columns without a name are left out.
std::vector<std::size_t> named_positions(const RowReader& reader, const TableRow& header) {
  std::vector<std::size_t> positions;
  std::set<std::string> keys;
  for (std::size_t position = 0; position < header.width(); ++position) {
    const std::string key = column_key(header.fields[position]);
    if (key.empty()) continue;
    if (!keys.insert(key).second)
      reader.reject(header.line,
                    fmt::format("two columns are named {}; rename one", header.fields[position]));
    positions.push_back(position);
  }
  if (positions.empty() || positions.size() > limits::columns)
    reader.reject(header.line, fmt::format("the header must name 1 to {} columns", limits::columns));
  return positions;
}

void check_width(const RowReader& reader, const TableRow& header, const TableRow& row) {
  if (row.width() > header.width()) {
    reader.reject(row.line, fmt::format("the row has {} fields, but the header on line {} has {}; put quotes "
                                        "around a value that has '{}' in it",
                                        row.width(), header.line, header.width(), reader.separator()));
  }
  // Some programs leave out the empty fields at the end, but one field alone is more likely a note.
  if (row.fields.size() == 1 && header.width() > 2) {
    reader.reject(row.line, fmt::format("the row has 1 field, but the header on line {} has {}; delete the "
                                        "line if it is a note, or add the missing fields",
                                        header.line, header.width()));
  }
}

bool has_decimal_comma(std::string_view field) {
  return field.size() > 2 && field.find_first_not_of("-0123456789,") == std::string_view::npos &&
         std::ranges::count(field, ',') == 1;
}

}  // namespace

ParameterTable parse_table(const std::string& file, std::string_view content,
                           const std::vector<std::string>& wanted) {
  const Bytes text = decode_text(file, content);
  std::set<std::string> keys;
  for (const std::string& name : wanted) keys.insert(column_key(name));
  keys.erase("");
  Reading reading = best_reading(file, text, keys);
  RowReader& reader = reading.reader;
  for (std::size_t row = 0; row < reading.title_rows; ++row) reader.next();
  const std::optional<TableRow> header = reader.next();
  if (!header) throw Error(Fault::input, fmt::format("{} is empty, so there is nothing to run", file));
  // Who writes "a, b" in the header means no space in the values either.
  if (header->is_padded) reader.trim_fields();
  const std::vector<std::size_t> positions = named_positions(reader, *header);
  ParameterTable table;
  for (const std::size_t position : positions) table.columns.emplace_back(trimmed(header->fields[position]));
  if (reading.title_rows > 0)
    table.remarks.push_back(
        fmt::format("{}:{}: took this for the header, and left out what is above it", file, header->line));
  bool has_seen_comma = reader.separator() != ';';
  for (std::optional<TableRow> row; (row = reader.next());) {
    if (row->fields == header->fields) continue;
    check_width(reader, *header, *row);
    row->fields.resize(header->width());
    std::vector<Bytes> fields;
    fields.reserve(positions.size());
    for (const std::size_t position : positions) fields.push_back(std::move(row->fields[position]));
    const auto number = has_seen_comma ? fields.end() : std::ranges::find_if(fields, has_decimal_comma);
    if (number != fields.end()) {
      has_seen_comma = true;
      table.remarks.push_back(fmt::format(
          "{}:{}: {} is passed on as it is; if your program needs a decimal point, save the file with those",
          file, row->line, *number));
    }
    table.rows.add(file, row->line, encode_row(fields));
  }
  if (table.rows.count == 0)
    reader.reject(header->line, "no row follows this header, so there is nothing to run");
  return table;
}

}  // namespace souk
