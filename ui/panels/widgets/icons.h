#pragma once

#include "engine/graph/basics/notice.h"

#include <QIcon>

namespace jitscope {

/// The icon of that name in resources/icons. It is drawn at any scale, in the colours of the theme of the moment.
QIcon icon(const QString& name);
QIcon severityIcon(Severity severity);
/// A rounded square of one colour.
QIcon swatchIcon(const QColor& colour);

} // namespace jitscope
