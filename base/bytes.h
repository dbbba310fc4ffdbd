#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

#include <boost/endian/conversion.hpp>

namespace gyre {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

// Integers in stored formats are big-endian, so that their bytes sort as they do.
template <std::unsigned_integral T>
T load_big(const char* from) {
  return boost::endian::endian_load<T, sizeof(T), boost::endian::order::big>(
      reinterpret_cast<const unsigned char*>(from));
}

// Missing bytes count as zero.
template <std::unsigned_integral T>
T load_padded(std::string_view bytes, size_t offset) {
  if (bytes.size() >= offset + sizeof(T)) [[likely]]
    return load_big<T>(bytes.data() + offset);
  std::array<char, sizeof(T)> padded{};
  if (bytes.size() > offset) bytes.copy(padded.data(), sizeof(T), offset);
  return load_big<T>(padded.data());
}

template <std::unsigned_integral T>
void store_big(char* to, T value) {
  boost::endian::endian_store<T, sizeof(T), boost::endian::order::big>(reinterpret_cast<unsigned char*>(to),
                                                                       value);
}

template <std::unsigned_integral T>
void append_big(std::string& to, T value) {
  char bytes[sizeof(T)];
  store_big(bytes, value);
  to.append(bytes, sizeof(T));
}

}  // namespace gyre
