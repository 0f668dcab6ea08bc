#include <gmock/gmock.h>

#include <cmath>
#include <terrace/solvers/linear/multigrid_options.hpp>
#include <terrace/solvers/nonlinear/minimize_options.hpp>
#include <terrace/solvers/stopping.hpp>

namespace terrace {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class Options>
std::string error_from_setting(const std::string& name, const std::string& value) {
  Options options;
  try {
    set_option(options, name, value);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Options, AreSetByName) {
  MinimizeOptions options;
  set_option(options, "method", "arc");
  set_option(options, "coarse-model", "second-order");
  set_option(options, "coarse-start", "false");
  set_option(options, "sweeps", "010");
  set_option(options, "initial-radius", "2.5e-3");
  EXPECT_EQ(options.method, Method::arc);
  EXPECT_EQ(options.coarse_model, CoarseModelKind::second_order);
  EXPECT_FALSE(options.coarse_start);
  EXPECT_EQ(options.sweeps, 10);
  EXPECT_EQ(options.initial_radius, 2.5e-3);
  set_option(options, "initial-radius", "auto");
  EXPECT_EQ(options.initial_radius, std::nullopt);
}

template <class Options>
void expect_defaults_are_accepted_as_shown() {
  Options options;
  for (const OptionField& field : option_fields(options)) {
    EXPECT_EQ(error_from_setting<Options>(field.name, field.value), "");
  }
}

TEST(Options, AcceptTheirDefaultsAsShown) {
  expect_defaults_are_accepted_as_shown<MultigridOptions>();
  expect_defaults_are_accepted_as_shown<MinimizeOptions>();
  expect_defaults_are_accepted_as_shown<Stopping>();
}

TEST(Options, ListTheValidNamesForAnUnknownOne) {
  EXPECT_THAT(error_from_setting<Stopping>("tol", "1"),
              AllOf(HasSubstr("'tol'"), HasSubstr("rtol, atol, max-iterations")));
}

TEST(Options, ListTheValidValuesForABadOne) {
  EXPECT_THAT(error_from_setting<MultigridOptions>("cycle", "V"),
              AllOf(HasSubstr("cycle"), HasSubstr("fmg, v, w, f"), HasSubstr("'V'")));
  for (const char* value : {"", "0", "101", "2.5", "3x", "99999999999999999999"}) {
    EXPECT_THAT(error_from_setting<MinimizeOptions>("sweeps", value),
                HasSubstr("a whole number from 1 to 100"))
        << value;
  }
  for (const char* value : {"-1e-8", "2", "nan", "inf", "1e999", "1e", "0,5", "auto"}) {
    EXPECT_THAT(error_from_setting<Stopping>("rtol", value), HasSubstr("a number from 0 to 1"))
        << value;
  }
}

TEST(Options, AreValidatedWhenSetDirectly) {
  EXPECT_THAT([] { validate(Stopping{NAN}); }, ThrowsMessage<Error>(HasSubstr("rtol")));
  EXPECT_THAT([] { validate(MinimizeOptions{static_cast<Method>(9)}); },
              ThrowsMessage<Error>(HasSubstr("rmtr, marc, tr, arc")));
  MultigridOptions options;
  options.weight = 2;
  EXPECT_THAT([&] { validate(options); }, ThrowsMessage<Error>(HasSubstr("weight")));
}

}  // namespace
}  // namespace terrace
