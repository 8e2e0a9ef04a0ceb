#include "tests/kernels/op_selection.h"

#include "engine/formats/disk/files.h"
#include "tests/support/test.h"

namespace jitscope::test {

kernels::TypeSet parseTypeList(const QString& list) {
    const std::map<QString, kernels::TypeSet> groups{{"integer", kernels::types::integers},
                                                     {"float", kernels::types::floats},
                                                     {"numeric", kernels::types::numbers},
                                                     {"all", kernels::types::all}};
    kernels::TypeSet types;
    for (const QString& entry : list.split(',')) {
        const QString name = entry.trimmed();
        const std::optional<DataType> type = parseDataType(name.toStdString());
        if (!type && !groups.contains(name)) {
            throw std::invalid_argument("no type or group of types is named " + name.toStdString());
        }
        types = types | (type ? kernels::TypeSet{*type} : groups.at(name));
    }
    return types;
}

Manifest::Manifest(const QString& text) {
    for (const QString& line : text.split('\n')) {
        const QString pattern = line.section('#', 0, 0).trimmed();
        if (!pattern.isEmpty() && !m_patterns.emplace_back("^(?:" + pattern + ')').isValid()) {
            throw std::invalid_argument("not a regular expression: " + pattern.toStdString());
        }
    }
}

Manifest Manifest::read(const std::filesystem::path& file) {
    return Manifest(QString::fromStdString(readFile(sourcePath("tests/kernels/disabled") / file)));
}

bool Manifest::disables(const QString& name) const {
    return std::ranges::any_of(m_patterns, [&](const auto& pattern) { return pattern.match(name).hasMatch(); });
}

QString Manifest::unusedLines(const QStringList& names) const {
    QStringList unused;
    for (const QRegularExpression& pattern : m_patterns) {
        if (names.filter(pattern).isEmpty()) {
            unused.append(pattern.pattern());
        }
    }
    return unused.join(' ');
}

} // namespace jitscope::test
