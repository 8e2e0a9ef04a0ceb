#pragma once

#include "engine/kernels/core/type_set.h"

#include <QRegularExpression>
#include <QString>

#include <filesystem>
#include <vector>

namespace jitscope::test {

/// Reads type names and the groups "integer", "float", "numeric" and "all", separated by commas. Throws for any other.
kernels::TypeSet parseTypeList(const QString& list);

/// The cases that a device does not run.
class Manifest {
public:
    /// One regular expression a line. "#" starts a comment, and a blank line disables nothing. Throws for a bad line.
    explicit Manifest(const QString& text);

    /// A file of tests/kernels/disabled, or the one that an absolute path names.
    static Manifest read(const std::filesystem::path& file);

    /// Whether a line matches the start of "Class.method".
    [[nodiscard]] bool disables(const QString& name) const;
    /// The lines that match none of the names.
    [[nodiscard]] QString unusedLines(const QStringList& names) const;

private:
    std::vector<QRegularExpression> m_patterns;
};

} // namespace jitscope::test
