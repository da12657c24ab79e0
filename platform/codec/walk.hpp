// Walks a value's fields for any serializer, so that the serializers' own headers stay in one file each.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "platform/core/error.hpp"
#include "platform/core/fields.hpp"

namespace souk::codec {

class Writer {
 public:
  virtual ~Writer() = default;
  virtual void put_unsigned(std::uint64_t value) = 0;
  virtual void put_signed(std::int64_t value) = 0;
  virtual void put_real(double value) = 0;
  virtual void put_bytes(std::string_view value) = 0;
  virtual void begin_list(std::size_t length) = 0;
};

/// Every method throws DecodeError if the input holds something else.
class Reader {
 public:
  virtual ~Reader() = default;
  virtual std::uint64_t get_unsigned() = 0;
  virtual std::int64_t get_signed() = 0;
  virtual double get_real() = 0;
  virtual void get_bytes(std::string& value) = 0;
  virtual std::size_t begin_list() = 0;
  /// Passes over a field that a later release added.
  virtual void skip() = 0;

  /// An empty list of one byte can stand for a record of a thousand, so elements are counted before they
  /// are made.
  void count_elements(std::size_t length, std::size_t element_size) {
    if (length > memory_left_ / element_size) throw DecodeError("a value would take too much memory");
    memory_left_ -= length * element_size;
  }

 protected:
  /// No value with all its fields comes near this, since each field takes at least a byte.
  explicit Reader(std::size_t input_size) : memory_left_(64 * input_size + (1 << 20)) {}

 private:
  std::size_t memory_left_;
};

struct IgnoreFields {
  void operator()(const auto&... /*fields*/) const {}
};

template <class T>
concept Record = requires(T value) {
  value.visit_fields(IgnoreFields{});
};
template <class T>
concept Quantity = requires {
  typename T::rep;
  typename T::period;
};
template <class T>
concept TimePoint = requires(T value) {
  value.time_since_epoch();
};
template <class T>
concept Optional = requires(T value) {
  value.has_value();
};
template <class T>
concept Pair = requires(T value) {
  value.second;
};
template <class T>
concept Map = requires {
  typename T::mapped_type;
};
template <class T>
concept Growable = requires(T value) {
  value.clear();
};
template <class T>
concept Reservable = requires(T value) {
  value.reserve(1);
};
/// A closed enumeration names its last value with `last_of`; an open one, such as an id, does not.
template <class T>
concept ClosedEnum = requires(T value) {
  last_of(value);
};
template <class T>
concept Checked = requires(T value) {
  value.is_valid();
};

template <class T>
void write(Writer& writer, const T& value);

template <class... Fields>
void write_fields(Writer& writer, const Fields&... fields) {
  writer.begin_list(sizeof...(fields));
  (write(writer, fields), ...);
}

template <class T>
void write(Writer& writer, const T& value) {
  if constexpr (Record<T>) {
    value.visit_fields([&](const auto&... fields) { write_fields(writer, fields...); });
  } else if constexpr (std::is_enum_v<T>) {
    write(writer, static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    writer.put_real(value);
  } else if constexpr (std::is_unsigned_v<T>) {
    writer.put_unsigned(value);
  } else if constexpr (std::is_signed_v<T>) {
    writer.put_signed(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    writer.put_bytes(value);
  } else if constexpr (TimePoint<T>) {
    write(writer, value.time_since_epoch());
  } else if constexpr (Quantity<T>) {
    write(writer, value.count());
  } else if constexpr (Optional<T>) {
    writer.begin_list(value ? 1 : 0);
    if (value) write(writer, *value);
  } else if constexpr (Pair<T>) {
    write_fields(writer, value.first, value.second);
  } else {
    writer.begin_list(value.size());
    for (const auto& element : value) write(writer, element);
  }
}

template <class T>
void read(Reader& reader, T& value);

template <class T>
T read_new(Reader& reader) {
  T value{};
  read(reader, value);
  return value;
}

/// Fields that an earlier release did not write keep their defaults.
template <class... Fields>
void read_fields(Reader& reader, Fields&... fields) {
  std::size_t left = reader.begin_list();
  ((left > 0 ? (--left, read(reader, fields)) : void()), ...);
  for (; left > 0; --left) reader.skip();
}

template <class T, class Wide>
T narrow(Wide wide) {
  if (static_cast<Wide>(static_cast<T>(wide)) != wide) throw DecodeError("a number is out of range");
  return static_cast<T>(wide);
}

template <class T>
void read_elements(Reader& reader, T& value) {
  const std::size_t length = reader.begin_list();
  if constexpr (Growable<T>) {
    reader.count_elements(length, sizeof(typename T::value_type));
    value.clear();
  }
  if constexpr (Reservable<T>) value.reserve(length);
  for (std::size_t index = 0; index < length; ++index) {
    if constexpr (Optional<T>) {
      value = read_new<typename T::value_type>(reader);
    } else if constexpr (Map<T>) {
      value.insert(value.end(), read_new<std::pair<typename T::key_type, typename T::mapped_type>>(reader));
    } else if constexpr (Growable<T>) {
      value.insert(value.end(), read_new<typename T::value_type>(reader));
    } else if (index < value.size()) {
      read(reader, value[index]);
    } else {
      reader.skip();
    }
  }
}

template <class T>
void read(Reader& reader, T& value) {
  if constexpr (Record<T>) {
    value.visit_fields([&](auto&... fields) { read_fields(reader, fields...); });
    if constexpr (Checked<T>) {
      if (!value.is_valid()) throw DecodeError("a value breaks its own rules");
    }
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(read_new<std::underlying_type_t<T>>(reader));
    if constexpr (ClosedEnum<T>) {
      if (value > last_of(value)) throw DecodeError("an enumeration has an unknown value");
    }
  } else if constexpr (std::is_floating_point_v<T>) {
    value = reader.get_real();
  } else if constexpr (std::is_unsigned_v<T>) {
    value = narrow<T>(reader.get_unsigned());
  } else if constexpr (std::is_signed_v<T>) {
    value = narrow<T>(reader.get_signed());
  } else if constexpr (std::is_same_v<T, std::string>) {
    reader.get_bytes(value);
  } else if constexpr (TimePoint<T>) {
    value = T(read_new<typename T::duration>(reader));
  } else if constexpr (Quantity<T>) {
    value = T(read_new<typename T::rep>(reader));
  } else if constexpr (Pair<T>) {
    read_fields(reader, value.first, value.second);
  } else {
    read_elements(reader, value);
  }
}

/// A value and the function that walks it, with its type erased.
struct Source {
  const void* value;
  void (*walk)(Writer&, const void*);
};

struct Target {
  void* value;
  void (*walk)(Reader&, void*);
};

template <class T>
Source source_of(const T& value) {
  return {&value, [](Writer& writer, const void* erased) { write(writer, *static_cast<const T*>(erased)); }};
}

template <class T>
Target target_of(T& value) {
  return {&value, [](Reader& reader, void* erased) { read(reader, *static_cast<T*>(erased)); }};
}

}  // namespace souk::codec
