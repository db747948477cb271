#include "profile/student.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace strobo::profile {
namespace {

// The chance that |t| is below sqrt(degrees) * tan(angle). For whole degrees it is a finite series.
double chance_within(double angle, uint32_t degrees) {
  const double cosine = std::cos(angle);
  const bool is_odd = degrees % 2 != 0;
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (uint32_t power = degrees % 2; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return is_odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

}  // namespace

double StudentLimits::operator()(double chance, double degrees_of_freedom) {
  constexpr double kStepsToHalve = 8;
  constexpr double kUsualChance = 0.05;
  const auto steps = static_cast<uint32_t>(
      std::ceil(kStepsToHalve * std::log2(kUsualChance / std::clamp(chance, 1e-9, kUsualChance))));
  const auto degrees = static_cast<uint32_t>(std::clamp(degrees_of_freedom + 1e-9, 1.0, kNormal));
  const auto [entry, is_new] = known_.try_emplace(pack(steps, degrees));
  if (is_new) {
    const double within = 1 - kUsualChance / std::exp2(steps / kStepsToHalve);
    double low = 0;
    double high = std::numbers::pi / 2;
    for (int i = 0; i < 50; ++i) (chance_within((low + high) / 2, degrees) < within ? low : high) = (low + high) / 2;
    entry->second = std::sqrt(degrees) * std::tan(high);
  }
  return entry->second;
}

}  // namespace strobo::profile
