#pragma once

#include "engine/graph/basics/notice.h"
#include "ui/document/document.h"

#include <QAbstractItemModel>
#include <QColor>
#include <QStringList>

#include <memory>
#include <optional>
#include <vector>

namespace jitscope {

struct Cell {
    QString text;
    /// What the cell sorts by, if not its text.
    std::optional<double> number;

    /// With thousands separators.
    static Cell count(std::size_t value);
};

/// One line of a panel's list. It is a plain value, so that a worker can turn a result into thousands of them.
struct Row {
    /// Names the same thing from one result to the next, so that it stays open and current. Unique among siblings.
    QString key;
    std::vector<Cell> cells;
    /// Plain text.
    QString toolTip;
    /// At most one of these three decorates the row.
    std::optional<Severity> severity;
    QColor swatch;
    QString iconName;
    std::optional<Qt::CheckState> check;
    bool isFaint = false;
    bool isEditable = false;
    /// What choosing the row shows.
    Spotlight spotlight;
    /// The position of what it stands for in the panel's result.
    int item = -1;
    std::vector<Row> children;
    /// Set by rowTree().
    const Row* parent = nullptr;
};

/// An invisible root with these rows below it.
std::shared_ptr<const Row> rowTree(std::vector<Row> rows);

/// The last row of a list that was cut short.
Row moreRow(std::size_t leftOut);

struct Column {
    QString title;
    /// In widths of a digit; 0 takes the room that is left.
    int width = 0;
    bool isNumeric = false;
    /// Node names differ at their end, so they lose their start when they are too long.
    bool holdsNames = false;
};

/// A view of one tree of rows, reset when the next arrives. It never changes a row; it reports the wish to.
class RowModel : public QAbstractItemModel {
    Q_OBJECT

public:
    static constexpr int sortRole = Qt::UserRole;

    explicit RowModel(std::vector<Column> columns, QObject* parent = nullptr);

    /// Null empties it.
    void setRoot(std::shared_ptr<const Row> root);
    [[nodiscard]] const std::shared_ptr<const Row>& root() const { return m_root; }
    /// The root for an invalid index.
    [[nodiscard]] const Row& rowAt(const QModelIndex& index) const;
    [[nodiscard]] QModelIndex indexOf(const Row& row) const;

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex& index) const override;
    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void checkRequested(const QString& key, bool checked);
    void renameRequested(const QString& key, const QString& text);

private:
    [[nodiscard]] QVariant alignment(int column) const;

    std::vector<Column> m_columns;
    std::shared_ptr<const Row> m_root;
};

} // namespace jitscope
