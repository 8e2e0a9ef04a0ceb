#pragma once

#include <QMenu>

#include <functional>

namespace jitscope {

class Document;
struct EntryRequest;

/// Offers the graphs, signatures and functions of the open model, and the ways of loading it.
class EntryMenu : public QMenu {
    Q_OBJECT

public:
    EntryMenu(Document& document, QWidget* parent);

    /// What is chosen now, in a few words: "Signature serving_default". Empty when nothing is open.
    [[nodiscard]] QString summary() const;

private:
    void fill();
    void addGraphs();
    void addFunctions();
    void addLoaders();
    void addChoice(QMenu& menu, const QString& text, bool isChosen, const QString& undoLabel,
                   const std::function<void(EntryRequest&)>& change);
    void chooseFunctionByName();

    Document& m_document;
};

} // namespace jitscope
