// SPDX-License-Identifier: GPL-2.0
// A load for the C++ compiler: <regex> keeps its parser, templates and optimiser busy.
#include <regex>
#include <string>

bool matches(const std::string &text, const std::string &pattern)
{
	return std::regex_search(text, std::regex(pattern));
}
