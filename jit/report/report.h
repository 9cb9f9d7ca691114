// Makes the HTML report: one page that holds its style, its script, and as JSON all that it shows.
#pragma once

#include "jit/profiler/profile.h"

namespace viper::jit {

std::string report_page(const Journal& journal, const Profile& profile);

}  // namespace viper::jit
