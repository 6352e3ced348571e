#pragma once

#include <string>

#include "model/report.hpp"

namespace gpuvigil {

enum class Style { Plain, Bold, Dim, Red, Yellow, Green };

/// Without control characters, which a folder's name could use to take over the terminal.
std::string printable(const std::string& text);

/// Prints one line. It has colour only on a terminal, and not under NO_COLOR.
void print(const std::string& line = {}, Style style = Style::Plain);

/// Prints a document that is JSON already.
void print_json(const std::string& json);

/// `text`, with spaces up to `width`.
std::string padded(const std::string& text, size_t width);

enum class Detail { Problems, Everything };

/// One line for each healthy environment, and detail only for problems.
void print_report(const Report& report, Detail detail);

}  // namespace gpuvigil
