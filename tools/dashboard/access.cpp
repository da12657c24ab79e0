#include "tools/dashboard/access.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "tools/client/private_file.hpp"
#include "tools/client/user_files.hpp"

namespace souk::dashboard {
namespace {

constexpr std::size_t token_bytes = 16;
constexpr std::size_t max_token_file = 256;

std::string new_token() {
  std::array<unsigned char, token_bytes> bytes{};
  if (sodium_init() < 0) throw Error(Fault::operation, "cannot get random numbers from the system");
  randombytes_buf(bytes.data(), bytes.size());
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace

std::string obtain_token(const std::optional<std::string>& file) {
  if (!file) return new_token();
  if (!std::filesystem::exists(*file)) write_private_file(*file, new_token() + '\n');
  std::string token = read_user_file(*file, max_token_file);
  using std::filesystem::perms;
  if ((std::filesystem::status(*file).permissions() & perms::others_read) != perms::none)
    throw Error(Fault::input, fmt::format("anyone may read the token in {0}; run `chmod o-r {0}`", *file));
  token.erase(token.find_last_not_of(" \r\n") + 1);
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (token.size() >= 2 * token_bytes && std::ranges::all_of(token, is_plain)) return token;
  throw Error(Fault::input,
              fmt::format("{} must hold {} or more letters and digits; name a file that does not "
                          "exist, to have a token made",
                          *file, 2 * token_bytes));
}

bool is_token(std::string_view given, std::string_view token) {
  return given.size() == token.size() && sodium_memcmp(given.data(), token.data(), token.size()) == 0;
}

bool names_loopback(std::string_view host_header) {
  const std::size_t last_other = host_header.find_last_not_of("0123456789");
  if (last_other != std::string_view::npos && host_header[last_other] == ':')
    host_header = host_header.substr(0, last_other);
  return host_header == "127.0.0.1" || host_header == "localhost" || host_header == "[::1]";
}

}  // namespace souk::dashboard
