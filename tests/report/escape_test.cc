#include "src/report/escape.h"

#include <gtest/gtest.h>

namespace xf {
namespace {

TEST(PrintableTest, KeepsTextThatXmlAllows) {
  EXPECT_EQ(Printable("a\tb\n<é>]]> 🙂"), "a\tb\n<é>]]> 🙂");
}

TEST(PrintableTest, ShowsControlCharacters) {
  EXPECT_EQ(Printable(std::string("a\0b\x1b[0m\r", 8)), "a␀b␛[0m␍");
}

TEST(PrintableTest, ReplacesWhatIsNoCharacter) {
  for (const char* bytes : {"\xFF", "\xC3", "\xEF\xBF\xBE", "\xEF\xBF\xBF"})
    EXPECT_EQ(Printable(std::string("a") + bytes + "z"), "a\uFFFDz");
  // Half of a surrogate pair, and an overlong NUL.
  EXPECT_EQ(Printable("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(Printable("\xC0\x80"), "\uFFFD\uFFFD");
}

TEST(MarkdownTextTest, KeepsCodeSpans) {
  EXPECT_EQ(MarkdownText("wrong for `x[0] * y < 1` (`a_b`)"),
            "wrong for `x[0] * y < 1` (`a_b`)");
}

TEST(MarkdownTextTest, EscapesEverythingElse) {
  EXPECT_EQ(MarkdownText("- ![a](b) <i>\n# *c* &lt; | \\"),
            R"(\- !\[a\](b) &#60;i\> \# \*c\* &#38;lt; \| \\)");
  EXPECT_EQ(MarkdownText("12. a. b"), R"(12\. a. b)");
}

TEST(MarkdownTextTest, ABacktickThatMightPairOtherwiseIsText) {
  EXPECT_EQ(MarkdownText("`<a>"), R"(&#96;&#60;a\>)");
  EXPECT_EQ(MarkdownText("`<a>``"), R"(&#96;&#60;a\>&#96;&#96;)");
  EXPECT_EQ(MarkdownText("www.a.b`<a>`"), R"(www.a.b&#96;&#60;a\>&#96;)");
}

}  // namespace
}  // namespace xf
