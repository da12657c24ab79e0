// Turns values into bytes and back with Boost.Serialization, as an agent's state and mail travel.
#pragma once

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>
#include <sstream>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>

namespace souk {
inline namespace api {

/// A header would name the version of Boost, and an older one would refuse the archive.
inline constexpr unsigned archive_flags = boost::archive::no_header | boost::archive::no_codecvt;

template <class T>
std::string to_bytes(const T& value) {
  // A stringbuf would grow by doubling, and so copy a large value several times.
  struct Sink : std::streambuf {
    std::streamsize xsputn(const char* data, std::streamsize size) override {
      const auto count = static_cast<std::size_t>(size);
      if (count > bytes.capacity() - bytes.size()) bytes.reserve(bytes.size() + count + 1024);
      bytes.append(data, count);
      return size;
    }
    std::string bytes;
  } sink;
  boost::archive::binary_oarchive(sink, archive_flags) << value;
  return std::move(sink.bytes);
}

/// The bytes must have been made from the same type. Throws if they are too few.
template <class T>
void from_bytes(std::string_view bytes, T& value) {
  struct Source : std::streambuf {
    Source(char* begin, std::size_t size) { setg(begin, begin, begin + size); }
  } source(const_cast<char*>(bytes.data()), bytes.size());
  boost::archive::binary_iarchive(source, archive_flags) >> value;
}

}  // namespace api
}  // namespace souk
