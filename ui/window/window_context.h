#pragma once

class QWidget;

namespace jitscope {

class Banners;
class Document;
class GraphView;
class StatusLine;
struct Preferences;

/// The parts of the window that its actions work with. They outlive the actions.
struct WindowContext {
    QWidget& window;
    Document& document;
    GraphView& view;
    Banners& banners;
    StatusLine& status;
    Preferences& preferences;
};

} // namespace jitscope
