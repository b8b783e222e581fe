#include "src/overhead/dashboard.h"

#include <fmt/format.h>

#include "src/base/errors.h"
#include "src/cli/commands.h"

namespace xf {
namespace {

struct DashboardArguments {
  std::string history;
  std::string out;
  std::string order = "date";
};

int DashboardCommand(const DashboardArguments& arguments) {
  using overhead::Order;
  const std::vector<overhead::Results> history = ReadHistory(
      arguments.history,
      arguments.order == "torch" ? Order::kTorchVersion : Order::kDate);
  std::error_code error;
  std::filesystem::create_directories(arguments.out, error);
  if (error) throw InputError(arguments.out + ": " + error.message());
  fmt::println("{}", WriteDashboard(history, arguments.out).string());
  return 0;
}

}  // namespace

void AddDashboard(Command root) {
  const Command command =
      root.Add("dashboard", "Draw a history of benchmarks as a page");
  DashboardArguments& dashboard = command.Runs(DashboardCommand);
  command
      .Option("HISTORY_DIR", dashboard.history,
              "A folder of files that bench wrote")
      .Required();
  command.Option("--out", dashboard.out, "The page is DIR/index.html")
      .Takes("DIR")
      .Required();
  command
      .Option("--order", dashboard.order,
              "Order the runs by date, or by PyTorch's version")
      .OneOf({"date", "torch"})
      .ShowsDefault();
}

}  // namespace xf
