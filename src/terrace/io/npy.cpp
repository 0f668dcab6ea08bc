// xtensor only writes here. Its reader takes one type in one byte order, depends on the order of
// the header's keys, misreads some header lengths and accepts a truncated file.

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <iomanip>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <terrace/io/npy.hpp>
#include <terrace/kernels/error.hpp>
#include <terrace/kernels/memory.hpp>
#include <xtensor/xnpy.hpp>
#include <xtl/xhalf_float.hpp>
#include <xtl/xplatform.hpp>

namespace terrace {
namespace {

// NumPy's own limit. The header of a plain array takes about a hundred bytes.
constexpr std::size_t kMaxHeaderBytes = 10000;

template <class T>
double decode(const char* bytes) {
  T value{};
  std::copy_n(bytes, sizeof(T), reinterpret_cast<char*>(&value));
  return static_cast<double>(value);
}

template <class T>
std::pair<std::string, double (*)(const char*)> type_entry(char kind) {
  return {kind + std::to_string(sizeof(T)), decode<T>};
}

// The header is a Python literal, which a few substitutions turn into JSON.
std::string as_json(std::string text) {
  const std::pair<const char*, const char*> substitutions[] = {
      {R"(\s)", ""},    {"'", "\""},        {R"(\()", "["},     {R"(\))", "]"},
      {"True", "true"}, {"False", "false"}, {R"((\d)L)", "$1"}, {R"(,([\]}]))", "$1"}};
  for (const auto& [from, to] : substitutions)
    text = std::regex_replace(text, std::regex(from), to);
  return text;
}

bool is_extent(const nlohmann::json& number) {
  return number.is_number_unsigned() && number.get<Index>() >= 0;
}

}  // namespace

std::string encode_npy_header(const Shape& shape) {
  std::ostringstream header;
  xt::detail::write_header(header, xt::detail::build_typestring<double>(), false, shape);
  return header.str();
}

template <class... Parts>
void NpyReader::check(bool condition, const Parts&... cause) const {
  require(condition, "cannot read ", name_, ": ", cause...);
}

NpyReader::NpyReader(const std::filesystem::path& path) : name_(path.string()) {
  std::error_code error;
  const bool is_regular = std::filesystem::is_regular_file(path, error);
  check(is_regular, error ? error.message() : "it is not a regular file");
  file_.open(path, std::ios::binary);
  const int open_error = errno;
  check(file_.is_open(), std::strerror(open_error));
  const auto file_bytes = static_cast<std::streamoff>(std::filesystem::file_size(path));
  check(file_bytes > 0, "the file is empty");
  parse_header(read_header());
  data_start_ = file_.tellg();

  check(std::count(shape_.begin(), shape_.end(), 0) == 0, "its array of shape ", shape_text(shape_),
        " is empty");
  double needed = static_cast<double>(item_bytes_);
  for (const Index extent : shape_) needed *= static_cast<double>(extent);
  const std::streamoff present = file_bytes - data_start_;
  // Extra bytes mean a second array, or a transfer in text mode that has shifted the numbers.
  check(static_cast<double>(present) == needed,
        static_cast<double>(present) < needed ? "it is truncated" : "it is too long for one array",
        ": shape ", shape_text(shape_), " takes ", std::setprecision(15), needed,
        " bytes, and there are ", present);
  size_ = static_cast<std::size_t>(present) / item_bytes_;
}

std::string NpyReader::read_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  check(file_.read(bytes.data(), static_cast<std::streamsize>(count)).good(), "it is truncated");
  return bytes;
}

std::string NpyReader::read_header() {
  std::string magic(6, '\0');
  file_.read(magic.data(), static_cast<std::streamsize>(magic.size()));
  check(magic.rfind("PK", 0) != 0, "it is a .npz or zip archive; save one array with numpy.save");
  check(magic == "\x93NUMPY", "it is not a NumPy .npy file; write one with numpy.save");
  const auto read_integer = [&](int bytes) {
    std::size_t value = 0;
    for (int n = 0; n < bytes; ++n) {
      value |= std::size_t{static_cast<unsigned char>(read_bytes(1).front())} << (8 * n);
    }
    return value;
  };
  const std::size_t major = read_integer(1);
  const std::size_t minor = read_integer(1);
  check(major >= 1 && major <= 3 && minor == 0, "its format version is ", major, '.', minor,
        ", not 1.0, 2.0 or 3.0");
  const std::size_t length = read_integer(major == 1 ? 2 : 4);
  check(length <= kMaxHeaderBytes, "its header claims ", length,
        " bytes, too many for a plain array");
  return read_bytes(length);
}

void NpyReader::parse_header(const std::string& header) {
  const std::string text = as_json(header);
  check(text.find(R"("descr":[)") == std::string::npos,
        "it holds a structured array; save one of its fields");
  nlohmann::json fields = nlohmann::json::parse(text, nullptr, false);
  check(fields.is_object() && fields["descr"].is_string() && fields["fortran_order"].is_boolean() &&
            fields["shape"].is_array() &&
            std::all_of(fields["shape"].begin(), fields["shape"].end(), is_extent),
        "its header is damaged: it must give descr, fortran_order and shape");
  fields["shape"].get_to(shape_);
  fields["fortran_order"].get_to(fortran_order_);
  parse_type(fields["descr"]);
}

void NpyReader::parse_type(const std::string& type) {
  // As in NumPy, a long double is taken to be this machine's.
  const std::map<std::string, Decode> decoders = {
      type_entry<xtl::half_float>('f'), type_entry<float>('f'),
      type_entry<double>('f'),          type_entry<long double>('f'),
      type_entry<std::int8_t>('i'),     type_entry<std::int16_t>('i'),
      type_entry<std::int32_t>('i'),    type_entry<std::int64_t>('i'),
      type_entry<std::uint8_t>('u'),    type_entry<std::uint16_t>('u'),
      type_entry<std::uint32_t>('u'),   type_entry<std::uint64_t>('u'),
      type_entry<std::uint8_t>('b')};
  const std::map<char, const char*> other_kinds = {
      {'c', "complex numbers"}, {'O', "Python objects"}, {'U', "text"}, {'S', "text"},
      {'M', "dates"},           {'m', "time spans"}};
  const std::string code = type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto other = other_kinds.find(code[0]);
  check(decoders.count(code) != 0, "it holds ",
        other == other_kinds.end() ? "items" : other->second, " of type '", type,
        "', not floats, integers or booleans");
  decode_ = decoders.at(code);
  item_bytes_ = std::stoul(code.substr(1));
  swapped_ = type[0] == (xtl::endianness() == xtl::endian::little_endian ? '>' : '<');
}

void NpyReader::convert(char* items, Index count, double* values) const {
  for (Index n = 0; n < count; ++n, items += item_bytes_) {
    if (swapped_) std::reverse(items, items + item_bytes_);
    values[n] = decode_(items);
  }
}

std::vector<double> NpyReader::values() {
  require_memory((fortran_order_ ? 2.0 : 1.0) * sizeof(double) * static_cast<double>(size_), name_);
  constexpr std::size_t kItemsPerRead = 8192;
  std::vector<double> values(size_);
  file_.seekg(data_start_);
  for (std::size_t done = 0; done < size_; done += kItemsPerRead) {
    const std::size_t count = std::min(kItemsPerRead, size_ - done);
    convert(read_bytes(item_bytes_ * count).data(), static_cast<Index>(count), &values[done]);
  }
  if (!fortran_order_) return values;
  return reverse_axes(values, {shape_.rbegin(), shape_.rend()}, shape_.size());
}

}  // namespace terrace
