#pragma once

// An options struct lists its fields once, in a `describe` member that calls
// `field(name, member, domain, help)` for each. Validation, help and setting by name follow from
// it.

#include <array>
#include <functional>
#include <limits>
#include <locale>
#include <optional>
#include <string>
#include <terrace/kernels/error.hpp>
#include <vector>

namespace terrace {

/// The domain of a numeric option, ends included.
template <class Number>
struct Range {
  Number lowest;
  Number highest = std::numeric_limits<Number>::max();

  bool contains(Number value) const { return value >= lowest && value <= highest; }
  std::string text(Number value) const { return join_text(value); }
  std::string description() const {
    const char* kind = std::is_integral_v<Number> ? "a whole number" : "a number";
    return highest == std::numeric_limits<Number>::max()
               ? join_text(kind, " from ", lowest, " up")
               : join_text(kind, " from ", lowest, " to ", highest);
  }
  std::optional<Number> parse(const std::string& text) const {
    std::istringstream input(text);
    input.imbue(std::locale::classic());
    Number value{};
    if (input >> value && input.eof()) return value;
    return std::nullopt;
  }
};

/// The domain of an enumeration or a flag: the names of its values, in order.
template <class Enum, std::size_t N>
struct Choices {
  std::array<const char*, N> names;

  bool contains(Enum value) const { return static_cast<std::size_t>(value) < N; }
  std::string text(Enum value) const {
    return contains(value) ? names[static_cast<std::size_t>(value)]
                           : join_text(static_cast<int>(value));
  }
  std::string description() const {
    std::string list;
    for (const char* name : names) list += (list.empty() ? "one of " : ", ") + std::string(name);
    return list;
  }
  std::optional<Enum> parse(const std::string& text) const {
    for (std::size_t n = 0; n < N; ++n) {
      if (text == names[n]) return static_cast<Enum>(n);
    }
    return std::nullopt;
  }
};

template <class Enum, class... Names>
constexpr Choices<Enum, sizeof...(Names)> choices(Names... names) {
  return {{names...}};
}

/// One option of a struct, reached through text.
struct OptionField {
  std::string name;
  std::string help;
  std::string domain;
  std::string value;  ///< "auto" for an optional that is not set
  std::function<void(const std::string&)> set;
};

namespace detail {

template <class T>
std::optional<T> as_optional(const T& value) {
  return value;
}
template <class T>
std::optional<T> as_optional(const std::optional<T>& value) {
  return value;
}

template <class Domain>
[[noreturn]] void reject_option(const char* name, const Domain& domain, const std::string& text) {
  throw Error(join_text("option ", name, " must be ", domain.description(), ", not '", text, "'"));
}

}  // namespace detail

/// Throws an Error naming the first field that is out of range.
template <class Options>
void validate(Options options) {
  options.describe([](const char* name, const auto& member, const auto& domain, const char*) {
    const auto value = detail::as_optional(member);
    if (value && !domain.contains(*value)) detail::reject_option(name, domain, domain.text(*value));
  });
}

/// The fields refer to `options`, which must outlive them.
template <class Options>
std::vector<OptionField> option_fields(Options& options) {
  std::vector<OptionField> fields;
  options.describe([&](const char* name, auto& member, const auto& domain, const char* help) {
    const auto current = detail::as_optional(member);
    const auto set = [name, &member, domain](const std::string& text) {
      if constexpr (std::is_assignable_v<decltype(member), std::nullopt_t>) {
        if (text == "auto") return member.reset();
      }
      const auto value = domain.parse(text);
      if (!value || !domain.contains(*value)) detail::reject_option(name, domain, text);
      member = *value;
    };
    fields.push_back(
        {name, help, domain.description(), current ? domain.text(*current) : "auto", set});
  });
  return fields;
}

/// Sets one option by name. An unknown name or a bad value is an Error that lists the valid ones.
template <class Options>
void set_option(Options& options, const std::string& name, const std::string& value) {
  std::string known;
  for (const OptionField& field : option_fields(options)) {
    if (field.name == name) return field.set(value);
    known += (known.empty() ? "" : ", ") + field.name;
  }
  throw Error(join_text("unknown option '", name, "'; the options are ", known));
}

}  // namespace terrace
