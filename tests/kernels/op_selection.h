#pragma once

#include "engine/kernels/core/type_set.h"

#include <QRegularExpression>
#include <QString>

#include <vector>

namespace jitscope::test {

/// Reads type names and the groups "integer", "float", "numeric" and "all", separated by commas. Throws for any other.
kernels::TypeSet parseTypeList(const QString& list);

/// The cases that a device does not run.
class Manifest {
public:
    /// One regular expression a line. "#" starts a comment, and a blank line disables nothing. Throws for a bad line.
    explicit Manifest(const QString& text);

    /// Whether a line matches the start of "Class.method".
    [[nodiscard]] bool disables(const QString& name) const;
    [[nodiscard]] const std::vector<QRegularExpression>& patterns() const { return m_patterns; }

private:
    std::vector<QRegularExpression> m_patterns;
};

} // namespace jitscope::test
