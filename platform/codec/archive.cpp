#include "platform/codec/archive.hpp"

#include <bit>
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <sstream>

#include "platform/codec/digest.hpp"

namespace souk {
namespace {

static_assert(std::endian::native == std::endian::little, "binary archives use the host's byte order");

// With no header and only fixed-width primitives, the bytes do not depend on the version of Boost.
constexpr unsigned flags = boost::archive::no_header | boost::archive::no_codecvt;

class ArchiveWriter final : public codec::Writer {
 public:
  explicit ArchiveWriter(std::streambuf& buffer) : archive_(buffer, flags) {}

  void put_unsigned(std::uint64_t value) override { archive_ << value; }
  void put_signed(std::int64_t value) override { archive_ << value; }
  void put_real(double value) override { archive_ << value; }
  void put_bytes(std::string_view value) override {
    begin_list(value.size());
    archive_.save_binary(value.data(), value.size());
  }
  void begin_list(std::size_t length) override {
    const auto fixed_width = static_cast<std::uint32_t>(length);
    archive_ << fixed_width;
  }

 private:
  boost::archive::binary_oarchive archive_;
};

class ArchiveReader final : public codec::Reader {
 public:
  explicit ArchiveReader(std::streambuf& buffer)
      : Reader(buffer.in_avail()), buffer_(buffer), archive_(buffer, flags) {}

  std::uint64_t get_unsigned() override { return get<std::uint64_t>(); }
  std::int64_t get_signed() override { return get<std::int64_t>(); }
  double get_real() override { return get<double>(); }
  void get_bytes(std::string& value) override {
    value.resize(begin_list());
    archive_.load_binary(value.data(), value.size());
  }
  std::size_t begin_list() override {
    const auto length = get<std::uint32_t>();
    if (length > 0 && length > buffer_.in_avail()) throw DecodeError("an archive is cut short");
    return length;
  }
  void skip() override { throw DecodeError("an archive has fields that its state version does not"); }

 private:
  template <class T>
  T get() {
    T value{};
    archive_ >> value;
    return value;
  }

  std::streambuf& buffer_;
  boost::archive::binary_iarchive archive_;
};

}  // namespace

Archive archive_source(codec::Source source, std::uint32_t state_version) {
  std::stringbuf buffer;
  {
    ArchiveWriter writer(buffer);
    source.walk(writer, source.value);
  }
  Archive archive{.state_version = state_version, .bytes = std::move(buffer).str()};
  archive.checksum = digest(archive.bytes);
  return archive;
}

void unarchive_into(const Archive& archive, codec::Target target, std::uint32_t state_version) {
  if (archive.state_version > state_version) {
    throw DecodeError("an agent has state version " + std::to_string(archive.state_version) +
                      " and this node reads up to " + std::to_string(state_version) + "; upgrade this node");
  }
  if (archive.checksum != digest(archive.bytes)) throw DecodeError("an agent's state fails its checksum");
  std::stringbuf buffer(archive.bytes, std::ios::in);
  try {
    ArchiveReader reader(buffer);
    target.walk(reader, target.value);
  } catch (const boost::archive::archive_exception& error) {
    throw DecodeError(std::string("bad archive: ") + error.what());
  }
}

}  // namespace souk
