#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>

namespace jitscope {

/// A QApplication or QGuiApplication that sees none of the command line.
template <typename Application> std::unique_ptr<Application> makeApplication() {
    static int argumentCount = 1;
    // Newer Qt finds its plugins from this. Given a bare name that is not on PATH, it looks in the current folder.
    static std::string name = std::filesystem::read_symlink("/proc/self/exe");
    static std::array<char*, 2> arguments{name.data(), nullptr};
    return std::make_unique<Application>(argumentCount, arguments.data());
}

} // namespace jitscope
