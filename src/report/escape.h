// Makes any bytes fit to stand as text in XML, Markdown or a command.

#ifndef EXPORTFUZZ_SRC_REPORT_ESCAPE_H_
#define EXPORTFUZZ_SRC_REPORT_ESCAPE_H_

#include <string>
#include <string_view>

namespace xf {

// Valid UTF-8 that XML 1.0 allows. A control character other than tab and line
// feed becomes its picture, and what has none becomes U+FFFD.
std::string Printable(std::string_view text);

// One line of Markdown in which nothing is markup, except plain `code` spans.
std::string MarkdownText(std::string_view text);

// One word of a shell's command.
std::string ShellWord(std::string_view text);

// A block of code, whose fence is longer than any run of backticks inside.
std::string Fenced(std::string_view text, std::string_view language);

}  // namespace xf

#endif  // EXPORTFUZZ_SRC_REPORT_ESCAPE_H_
