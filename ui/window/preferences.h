#pragma once

#include <QByteArray>
#include <QStringList>

#include <cstdint>

namespace jitscope {

enum class Appearance : std::uint8_t { System, Light, Dark };

/// What the window remembers between starts.
struct Preferences {
    static constexpr int version = 1;
    static constexpr int maxRecentFiles = 8;

    Appearance appearance = Appearance::System;
    bool panelsAreLocked = true;
    bool measuresGains = true;
    /// Newest first.
    QStringList recentFiles;
    /// The one that has TensorFlow.
    QString python = "python3";
    /// A command with {file} and {line}; empty until the user has chosen one.
    QString editor;
    QByteArray geometry;
    QByteArray layout;

    /// The user's own file.
    static QString usualFile();
    /// A missing or broken file, or one of a newer version, gives the defaults. So does an empty name.
    static Preferences load(const QString& file);
    /// Leaves a file of a newer version alone. An empty name stores nothing.
    void save(const QString& file) const;

    void addRecentFile(const QString& path);
    bool operator==(const Preferences&) const = default;
};

} // namespace jitscope
