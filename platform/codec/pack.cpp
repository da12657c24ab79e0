#include "platform/codec/pack.hpp"

#include <msgpack.hpp>

namespace souk {
namespace {

constexpr std::size_t max_depth = 16;
constexpr std::size_t long_string = 4096;
constexpr std::size_t usual_size = 120;

struct Sink {
  Bytes bytes;
  void write(const char* data, std::size_t size) {
    // Room for the fields after a long string, which would otherwise have it all copied once more.
    if (size > long_string) bytes.reserve(bytes.size() + size + long_string);
    bytes.append(data, size);
  }
};

class PackWriter final : public codec::Writer {
 public:
  explicit PackWriter(Sink& sink) : packer_(sink) {}

  void put_unsigned(std::uint64_t value) override { packer_.pack_uint64(value); }
  void put_signed(std::int64_t value) override { packer_.pack_int64(value); }
  void put_real(double value) override { packer_.pack_double(value); }
  void put_bytes(std::string_view value) override {
    const auto size = static_cast<std::uint32_t>(value.size());
    packer_.pack_bin(size).pack_bin_body(value.data(), size);
  }
  void begin_list(std::size_t length) override { packer_.pack_array(static_cast<std::uint32_t>(length)); }

 private:
  msgpack::packer<Sink> packer_;
};

class PackReader final : public codec::Reader {
 public:
  PackReader(const msgpack::object& root, std::size_t size) : Reader(size) { open_[0] = {&root, &root + 1}; }

  std::uint64_t get_unsigned() override { return next().as<std::uint64_t>(); }
  std::int64_t get_signed() override { return next().as<std::int64_t>(); }
  double get_real() override { return next().as<double>(); }
  void get_bytes(std::string& value) override { next().convert(value); }
  void skip() override { next(); }

  std::size_t begin_list() override {
    const msgpack::object& list = next();
    if (list.type != msgpack::type::ARRAY) throw msgpack::type_error();
    open_.at(++depth_) = {list.via.array.ptr, list.via.array.ptr + list.via.array.size};
    return list.via.array.size;
  }

 private:
  const msgpack::object& next() {
    while (open_.at(depth_).first == open_.at(depth_).second) --depth_;
    return *open_[depth_].first++;
  }

  std::array<std::pair<const msgpack::object*, const msgpack::object*>, max_depth + 2> open_;
  std::size_t depth_ = 0;
};

bool refer_to_input(msgpack::type::object_type /*type*/, std::size_t /*size*/, void* /*user*/) {
  return true;
}

}  // namespace

Bytes pack_source(codec::Source source) {
  Sink sink;
  sink.bytes.reserve(usual_size);
  PackWriter writer(sink);
  source.walk(writer, source.value);
  return std::move(sink.bytes);
}

void unpack_into(std::string_view bytes, codec::Target target) {
  // Arrays allocate from their claimed length, and no honest one has more elements than the input has bytes.
  const std::size_t size = bytes.size();
  const msgpack::unpack_limit limit(size, size, size, size, 0, max_depth);
  try {
    msgpack::zone zone(1000);  // small enough for malloc's per-thread cache
    std::size_t used = 0;
    const msgpack::object root =
        msgpack::unpack(zone, bytes.data(), size, used, refer_to_input, nullptr, limit);
    if (used != size) throw DecodeError("bytes follow the value");
    PackReader reader(root, size);
    target.walk(reader, target.value);
  } catch (const msgpack::unpack_error& error) {
    throw DecodeError(std::string("bad MessagePack: ") + error.what());
  } catch (const msgpack::type_error&) {
    throw DecodeError("a field has the wrong type");
  }
}

Bytes pack_plain_map(const std::vector<std::pair<std::string, PlainValue>>& entries) {
  Sink sink;
  msgpack::packer<Sink> packer(sink);
  packer.pack_map(static_cast<std::uint32_t>(entries.size()));
  for (const auto& [key, value] : entries) {
    packer.pack(key);
    std::visit([&](const auto& plain) { packer.pack(plain); }, value);
  }
  return std::move(sink.bytes);
}

}  // namespace souk
