#include "app/exporters.h"
#include "engine/analysis/reports.h"
#include "engine/formats/disk/files.h"

namespace jitscope {
namespace {

template <std::string (*Report)(const Analysis&)>
void writeReport(const OpenedModel& opened, const std::filesystem::path& path) {
    writeFile(path, Report(*measureGains(*analyse(opened.model, opened.project))));
}

const bool html = registerExporter({".html", "a report for the browser", writeReport<htmlReport>});
const bool json = registerExporter({".json", "a report for programs", writeReport<jsonReport>});

} // namespace
} // namespace jitscope
