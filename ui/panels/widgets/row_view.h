#pragma once

#include "ui/panels/widgets/row_model.h"

#include <QTreeView>

class QSortFilterProxyModel;

namespace jitscope {

/// The list of a panel. From one result to the next it keeps the open rows, the current row and the scroll position.
class RowView : public QTreeView {
    Q_OBJECT

public:
    /// `name` is the accessible name and the object name.
    RowView(const QString& name, const std::vector<Column>& columns, QWidget* parent = nullptr);

    /// Null empties it.
    void setRows(std::shared_ptr<const Row> root);
    [[nodiscard]] const std::vector<Row>& rows() const { return m_rows->root()->children; }
    [[nodiscard]] RowModel& rowModel() const { return *m_rows; }
    /// Shown while there are no rows.
    void setEmptyText(const QString& text);
    /// For a narrow list: no header, and the later cells of each row on a second line.
    void stackCells();
    /// Keeps the rows that contain the text in any column, with their parents and children.
    void setFilter(const QString& text);

    /// Null for none. Valid until the next setRows().
    [[nodiscard]] const Row* currentRow() const;
    [[nodiscard]] const Row* rowAt(const QModelIndex& index) const;
    /// Does not emit chosen().
    void setCurrentRow(const Row* row);
    /// The Row::item that is `by` steps from the current row's, going round `count` items.
    [[nodiscard]] int itemAfter(int by, int count) const;
    /// As if the user had clicked it.
    void chooseRow(const Row& row);
    [[nodiscard]] QModelIndex indexOf(const Row& row) const;

signals:
    /// The user clicked the row, moved to it or pressed Enter on it.
    void chosen(const jitscope::Row& row);
    /// currentRow() is another, for whatever reason.
    void currentRowChanged();

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void chooseCurrent();

    RowModel* m_rows;
    QSortFilterProxyModel* m_sorted;
    QString m_emptyText;
    QSet<QStringList> m_openRows;
};

} // namespace jitscope
