#include "engine/formats/disk/files.h"
#include "tests/support/program.h"
#include "tests/support/test.h"

#include <QJsonArray>

namespace jitscope::test {

class CommandLineTest : public QObject {
    Q_OBJECT
private slots:
    void anEmptyValueIsEmpty() {
        const ProgramResult result = runJitscope({"cluster", m_tour, "--xla-flags=", "--json"});
        QCOMPARE(result["xla_flags"].toString("absent"), "");
        QCOMPARE(result["clusters"].toArray().size(), 0);
    }

    void anIllegalCycleIsAnErrorInEveryCommand() {
        const std::string file = m_folder.path() / "cycle.pbtxt";
        writeFileAtomically(file,
                            R"(node { name: "a" op: "NoOp" input: "^b" } node { name: "b" op: "NoOp" input: "^a" })");
        for (const char* command : {"cluster", "check", "run"}) {
            const ProgramResult result = runJitscope({command, file, "--xla-flags", ""});
            QCOMPARE(result.status, 1);
            QVERIFY2((result.out + result.err).find("2 nodes in a cycle") != std::string::npos, command);
        }
    }

    void aChoiceThatHasNoEffectIsReported() {
        const ProgramResult result = runJitscope({"cluster", m_tour, "--passes", "mark", "--fetch", "scores"});
        QVERIFY(result.out.find("has no effect") != std::string::npos);
    }

    void aMisspeltCommandIsNotTakenForAModel() {
        for (const auto& [word, meant] : {std::pair("clustr", "mean cluster?"), std::pair("help", "mean --help?")}) {
            const ProgramResult result = runJitscope({word, m_tour});
            QCOMPARE(result.status, 2);
            QVERIFY2(result.err.find(meant) != std::string::npos, result.err.c_str());
        }
    }

    void badInputIsOneLineAndStatusTwo() {
        const std::string empty = m_folder.path() / "empty.pb";
        writeFileAtomically(empty, "");
        for (const std::string& file : {empty, std::string("no such file")}) {
            const ProgramResult result = runJitscope({"info", file});
            QCOMPARE(result.status, 2);
            QCOMPARE(std::ranges::count(result.err, '\n'), 1);
            QVERIFY(result.err.find(file) != std::string::npos);
            QVERIFY(runJitscope({"cluster", file, "--json"})["error"].isString());
        }
        QCOMPARE(runJitscope({"cluster", m_tour, "--no-such-option"}).status, 2);
    }

private:
    TemporaryFolder m_folder;
    std::string m_tour = sourcePath("resources/examples/tour.pbtxt");
};
JITSCOPE_TEST(CommandLineTest);

} // namespace jitscope::test

#include "command_line_test.moc"
