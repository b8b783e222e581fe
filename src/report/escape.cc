#include "src/report/escape.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/base/json.h"
#include "src/base/text.h"

namespace xf {
namespace {

// Of the span that opens the text, with its backticks; 0 if none does. One that
// touches another backtick would be paired differently by a renderer.
size_t CodeSpanLength(std::string_view text) {
  if (!text.starts_with('`')) return 0;
  const size_t end = text.find('`', 1);
  const bool plain = end != std::string_view::npos && end > 1 &&
                     !text.substr(end + 1).starts_with('`');
  return plain ? end + 1 : 0;
}

}  // namespace

std::string Printable(std::string_view text) {
  constexpr std::string_view kReplacement = "\uFFFD";
  std::string printable;
  for (const char c : Json::parse(Dump(text)).get<std::string>()) {
    if (static_cast<unsigned char>(c) >= ' ' || c == '\t' || c == '\n') {
      printable += c;
    } else {
      printable += {'\xE2', '\x90', static_cast<char>(0x80 + c)};  // U+24xx.
    }
  }
  for (const char* forbidden : {"\x7F", "\xEF\xBF\xBE", "\xEF\xBF\xBF"})
    printable = ReplaceAll(printable, forbidden, kReplacement);
  return printable;
}

std::string MarkdownText(std::string_view text) {
  const std::string line = ReplaceAll(Printable(Trim(text)), "\n", " ");
  // A sign here would start a list, or underline a heading.
  const size_t lead = line.find_first_not_of("0123456789");
  const std::string_view leading = lead == 0 ? "-+=" : ".)";
  std::string escaped;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    // After anything else, a bare web address could swallow the backtick.
    const bool may_open =
        i == 0 || escaped.ends_with(' ') || escaped.ends_with(" (");
    if (const size_t span = CodeSpanLength(std::string_view(line).substr(i));
        span > 0 && may_open) {
      escaped += line.substr(i, span);
      i += span - 1;
    } else if (c == '<' || c == '&' || c == '`') {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      const bool marks = Contains("\\*_[]>|~#$", {&c, 1}) ||
                         (i == lead && Contains(leading, {&c, 1}));
      if (marks) escaped += '\\';
      escaped += c;
    }
  }
  return escaped;
}

std::string ShellWord(std::string_view text) {
  const bool is_plain = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+-./_").find(static_cast<char>(c)) !=
               std::string_view::npos;
  });
  return is_plain ? std::string(text)
                  : "'" + ReplaceAll(Printable(text), "'", R"('\'')") + "'";
}

std::string Fenced(std::string_view text, std::string_view language) {
  std::string fence = "```";
  while (Contains(text, fence)) fence += '`';
  return fmt::format("{0}{1}\n{2}\n{0}\n", fence, language,
                     Printable(Trim(text)));
}

}  // namespace xf
