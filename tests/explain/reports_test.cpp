#include "engine/explain/findings/catalog.h"
#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "engine/report/html_report.h"
#include "tests/explain/explain_support.h"
#include "tests/support/program.h"
#include "tests/support/test.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>

namespace jitscope::test {
namespace {

std::string stored(const char* name) { return sourcePath(concat("tests/explain/reports/", name, ".pbtxt.gz")); }

constexpr const char* withoutWhere = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_cluster_exclude_ops=Where";

constexpr std::string_view oddNames =
    "node { name: '<script>alert(1)</script>' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"
    "node { name: 'a\\033[2J\\nerror' op: '<img src=x>' input: '<script>alert(1)</script>' }";

} // namespace

class ReportsTest : public QObject {
    Q_OBJECT

private slots:
    void everyCodeHasAnEntry() {
        const QRegularExpression declaration("constexpr Code \\w+\\{\"([a-z-]+)");
        std::set<std::string> declared;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(sourcePath("engine"))) {
            const QString text = entry.is_regular_file() ? readFile(entry.path()).c_str() : "";
            for (const QRegularExpressionMatch& match : declaration.globalMatch(text)) {
                declared.insert(match.captured(1).toStdString());
            }
        }
        for (const std::string& code : declared) {
            QVERIFY2(findCode(code), concat("resources/findings/codes.txt lacks ", code).c_str());
        }
        for (const CodeSection& section : codeSections()) {
            for (const CodeEntry& entry : section.entries) {
                const std::string code(entry.code);
                QVERIFY2(declared.erase(code) == 1 && !entry.reason.empty() && !entry.example.empty(), code.c_str());
            }
        }
    }

    void theManualIsCurrent() {
        QVERIFY2(readFile(sourcePath("docs/findings.md")) == manualPage(),
                 "run: jitscope codes --markdown > docs/findings.md");
        QCOMPARE(runJitscope({"codes", "--markdown"}).out, manualPage());
        VERIFY_CONTAINS(runJitscope({"codes", "too-smal"}).err, "did you mean too-small?");
    }

    void namesStayText() {
        const std::string html = htmlReport(*analyse(parseModel(oddNames), {}));
        VERIFY_CONTAINS(html, "&#60;img src=x&#62;");
        for (const char* markup : {"<script>", "<img", "\033", "http:", "https:"}) {
            QVERIFY2(html.find(markup) == std::string::npos, markup);
        }
        const QTemporaryDir folder;
        const std::string path = folder.filePath("odd.pbtxt").toStdString();
        writeFileAtomically(path, oddNames);
        const ProgramResult check = runJitscope({"check", path});
        QCOMPARE(check.status, 1);
        QVERIFY2(check.out.find('\033') == std::string::npos && check.out.find("\nerror'") == std::string::npos,
                 check.out.c_str());
    }

    void exportsBothReports() {
        const QTemporaryDir folder;
        for (const char* name : {"report.html", "report.json"}) {
            QCOMPARE(runJitscope({"export", stored("where_excluded"), "--xla-flags", withoutWhere, "-o",
                                  folder.filePath(name).toStdString()})
                         .status,
                     0);
        }
        const std::string html = readFile(folder.filePath("report.html").toStdString());
        for (const char* part : {"cluster_1", "splits-cluster", "1 cluster · 100% of work compiled"}) {
            VERIFY_CONTAINS(html, part);
        }
        const ProgramResult report{.out = readFile(folder.filePath("report.json").toStdString())};
        const QJsonValue finding = report["findings"][0];
        QCOMPARE(finding["node"].toString(), "hits");
        QCOMPARE(finding["gain"]["clusters"].toInt(), 1);
        QCOMPARE(report["clusters"].toArray().size(), 2);
        QCOMPARE(report["unclustered"]["hits"].toString(), "where-op");
    }

    void checkFailsOnlyOnABlocker() {
        const ProgramResult blocked = runJitscope({"check", stored("print_in_loop"), "--json"});
        QCOMPARE(blocked.status, 1);
        QCOMPARE(blocked["blockers"].toInt(), 2);
        QVERIFY(blocked["error"].isUndefined());
        QCOMPARE(runJitscope({"check", stored("variable_length")}).status, 0);
        QCOMPARE(runJitscope({"cluster", stored("print_in_loop")}).status, 1);
    }

    void explainFindsNodesByTheEndOfTheirPath() {
        VERIFY_CONTAINS(runJitscope({"explain", stored("print_in_loop"), "log"}).out, "XLA has no kernel for PrintV2");
        VERIFY_CONTAINS(
            runJitscope({"explain", stored("where_excluded"), "rows", "above", "--xla-flags", withoutWhere}).out,
            "above → hits → rows");
        const ProgramResult misspelt = runJitscope({"explain", stored("where_excluded"), "hitz"});
        QCOMPARE(misspelt.status, 2);
        VERIFY_CONTAINS(misspelt.err, "did you mean 'hits'?");
        VERIFY_CONTAINS(runJitscope({"explain", stored("where_excluded"), "matmul"}).err, "names several nodes");
    }

    void diffCanFailOnARegression() {
        const auto diff = [](std::vector<std::string> options) {
            options.insert(options.begin(), {"diff", stored("where_excluded"), stored("where_excluded"), "--json"});
            return runJitscope(options);
        };
        QCOMPARE(diff({"--fail-on-regression"}).status, 0);
        QCOMPARE(diff({"--after-xla-flags", withoutWhere}).status, 0);
        const ProgramResult worse = diff({"--after-xla-flags", withoutWhere, "--fail-on-regression"});
        QCOMPARE(worse.status, 1);
        QCOMPARE(worse["split"][0]["parts"].toArray().size(), 2);
    }
};

JITSCOPE_TEST(ReportsTest);

} // namespace jitscope::test

#include "reports_test.moc"
