#include "src/report/page.h"

#include <fmt/format.h>

#include "src/base/data.h"
#include "src/base/errors.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace xf {
namespace {

// The policy holds the page to its promise: it can load nothing from anywhere.
constexpr std::string_view kSkeleton = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:">
<title>{title}</title>
<style>
{styles}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<main></main>
<script type="application/json" id="data">{data}</script>
<script type="text/plain" id="plotly">{plotly}</script>
<script>
"use strict";
{scripts}</script>
</body>
</html>
)";

// A file that is missing from the installation is not the user's mistake.
std::string Shipped(std::string_view name) {
  try {
    return ReadFile(DataPath(name));
  } catch (const InputError& error) {
    throw HarnessError(error.what());
  }
}

}  // namespace

void WritePage(const Path& file, const Page& page, const Json& data) {
  std::string styles = Shipped("src/report/web/page.css");
  std::string scripts = Shipped("src/report/web/page.js");
  for (const std::string& name : page.files)
    (name.ends_with(".css") ? styles : scripts) += Shipped(name);
  const std::string title = ReplaceAll(
      ReplaceAll(OneLine(page.title, 200), "&", "&amp;"), "<", "&lt;");
  // Without a `<`, no text can end the element or open a comment in it.
  const std::string json = ReplaceAll(Dump(data), "<", "\\u003c");
  const auto write = [&](std::string_view plotly) {
    WriteFile(
        file,
        fmt::format(kSkeleton, fmt::arg("title", title),
                    fmt::arg("styles", styles), fmt::arg("data", json),
                    fmt::arg("plotly", plotly), fmt::arg("scripts", scripts)));
  };
  if (!page.plots) return write("");
  const std::string plotly = Shipped("src/report/plotly.gz.base64");
  try {
    write(plotly);
  } catch (const HarnessError&) {
    write("");
  }
}

}  // namespace xf
