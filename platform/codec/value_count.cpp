#include "platform/codec/value_count.hpp"

#include <msgpack.hpp>

namespace souk {
namespace {

struct Counter : msgpack::null_visitor {
  std::size_t left = 0;

  bool start_array(std::size_t length) {
    if (length > left) return false;
    left -= length;
    return true;
  }
  bool start_map(std::size_t length) { return start_array(2 * length); }
};

}  // namespace

bool has_at_most_values(std::string_view bytes, std::size_t most) {
  Counter counter;
  counter.left = most;
  return msgpack::parse(bytes.data(), bytes.size(), counter);
}

}  // namespace souk
