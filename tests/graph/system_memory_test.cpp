#include "engine/graph/basics/system_memory.h"
#include "tests/support/test.h"

#include <QTemporaryDir>

#include <fstream>
#include <map>

namespace jitscope {
namespace {

std::size_t usableMemoryWith(const std::map<std::string, std::string>& files) {
    const QTemporaryDir folder;
    const std::filesystem::path root = folder.path().toStdString();
    for (const auto& [name, text] : files) {
        std::filesystem::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text << '\n';
    }
    return usableMemory(root);
}

} // namespace

class SystemMemoryTest : public QObject {
    Q_OBJECT
private slots:
    void theLowestCapAboveTheProcessCounts() {
        QCOMPARE(usableMemoryWith({{"proc/self/cgroup", "0::/team/job:1"},
                                   {"sys/fs/cgroup/team/memory.max", "5000000"},
                                   {"sys/fs/cgroup/team/job:1/memory.max", "7000000"},
                                   {"sys/fs/cgroup/other/memory.max", "1000000"}}),
                 5000000U);
        QCOMPARE(usableMemoryWith({{"proc/self/cgroup", "0::/team/job:1"},
                                   {"sys/fs/cgroup/team/memory.max", "max"},
                                   {"sys/fs/cgroup/team/job:1/memory.max", "7000000"}}),
                 7000000U);
    }

    void aContainerSeesItsGroupAtTheTop() {
        QCOMPARE(usableMemoryWith({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/memory.max", "3000000"}}), 3000000U);
        QCOMPARE(usableMemoryWith({{"proc/self/cgroup", "5:cpu,cpuacct:/box\n4:memory:/box\n0::/"},
                                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4000000"}}),
                 4000000U);
    }

    void withoutACapItIsTheMachines() {
        const std::size_t machine = usableMemoryWith({});
        QVERIFY(machine > 100000000U);
        QCOMPARE(usableMemoryWith({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/memory.max", "max"}}), machine);
        QCOMPARE(usableMemoryWith({{"proc/self/cgroup", "4:memory:/"},
                                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"}}),
                 machine);
    }
};

JITSCOPE_TEST(SystemMemoryTest);

} // namespace jitscope

#include "system_memory_test.moc"
