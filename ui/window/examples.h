#pragma once

#include <QList>
#include <QString>

namespace jitscope {

/// A model of resources/examples, which are built into the program.
struct Example {
    QString file;
    QString title;
    /// The comment in its first line.
    QString description;
};

/// The tour first.
QList<Example> examples();
/// Projects and reloading need a file, so this copies the examples to the user's data folder and gives the path to
/// open: the example's project if it has one. Throws a File error.
QString unpackExample(const Example& example);

} // namespace jitscope
