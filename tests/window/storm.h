#pragma once

#include "tests/window/driver.h"

#include <random>

namespace jitscope::test {

/// Uses a window at random with the mouse and the keys, without waiting for any of the work that this starts. The seed
/// decides the choices; what they meet depends on how far the workers have come.
class Storm {
public:
    Storm(Driver& user, unsigned seed);

    /// One thing that a person could do.
    void step();
    /// Closes the dialogs, sees to it that a model is open and analysed, and waits for the end of all work.
    void calmDown();
    /// Starts several kinds of work, and returns at once.
    void startWork();

private:
    int below(qsizetype limit) { return int(m_random() % std::size_t(limit)); }
    template <typename List> auto anyOf(const List& list) { return list[below(std::ssize(list))]; }
    QPoint pointIn(const QWidget& widget) { return {below(widget.width()), below(widget.height())}; }

    void pause();
    void press(const QString& keys);
    void stroke();
    void clickButton();
    void clickRow();
    void chooseMenuEntry();
    void drop(const QString& file);
    void rewriteModel();
    void answer(QWidget& dialog);
    void closeDialogs();

    Driver& m_user;
    std::mt19937 m_random;
    QStringList m_files;
    int m_savedFiles = 0;
};

} // namespace jitscope::test
