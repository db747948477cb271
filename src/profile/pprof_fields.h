// The messages of pprof's profile.proto and their field numbers, for the code that writes it and that reads it.
#pragma once

namespace strobo::profile::pprof {

// clang-format off
struct ProfileField {
  enum { kSampleType = 1, kSample, kMapping, kLocation, kFunction, kString, kTime = 9, kDuration, kPeriodType, kPeriod,
         kComment, kDefaultSampleType };
};
struct ValueTypeField { enum { kType = 1, kUnit }; };
struct SampleField { enum { kLocations = 1, kValues, kLabel }; };
struct LabelField { enum { kKey = 1, kText, kNumber }; };
struct MappingField {
  enum { kId = 1, kStart, kLimit, kOffset, kFile, kBuildId, kHasFunctions, kHasFiles, kHasLines, kHasInlineFrames };
};
struct LocationField { enum { kId = 1, kMapping, kAddress, kLine }; };
struct LineField { enum { kFunction = 1, kLine }; };
struct FunctionField { enum { kId = 1, kName, kSystemName, kFile }; };
// clang-format on

}  // namespace strobo::profile::pprof
