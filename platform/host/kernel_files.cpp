#include "platform/host/kernel_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "platform/core/descriptor.hpp"

namespace souk {

std::string read_kernel_file(const std::filesystem::path& file) {
  const Descriptor source(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; source && (count = read(source.get(), buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), count);
  return text;
}

bool write_kernel_file(const std::filesystem::path& file, std::string_view text) {
  const Descriptor sink(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  return sink && write_all(sink.get(), text);
}

std::vector<std::filesystem::path> entries_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; entry != end;
       entry.increment(failure))
    entries.push_back(entry->path());
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::string word_after(std::string_view text, std::string_view label) {
  std::size_t position = text.find(label);
  while (position != 0 && position != std::string_view::npos && text[position - 1] != '\n')
    position = text.find(label, position + 1);
  if (position == std::string_view::npos) return {};
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t", position + label.size())));
  return std::string(text.substr(0, text.find_first_of(" \t\n")));
}

std::uint64_t number_after(std::string_view text, std::string_view label) {
  return std::strtoull(word_after(text, label).c_str(), nullptr, 10);
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(separators));
    if (!piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(text.size(), piece.size() + 1));
  }
  return pieces;
}

}  // namespace souk
