// The files page.html, page.css and page.js, which the build puts inside the binary.
#pragma once

extern "C" {
[[gnu::visibility("hidden")]] extern const char viper_report_html[];
[[gnu::visibility("hidden")]] extern const char viper_report_css[];
[[gnu::visibility("hidden")]] extern const char viper_report_js[];
}
