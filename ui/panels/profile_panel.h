#pragma once

#include "ui/panels/widgets/panel.h"

namespace jitscope {

class ElidedLabel;
class GraphView;
class RowView;
struct Profile;

/// A profile that the user took with TensorFlow, beside the model: the time of each op and cluster, and the
/// compilations.
class ProfilePanel : public Panel {
    Q_OBJECT

public:
    /// The view is coloured by its times.
    ProfilePanel(Document& document, GraphView& view);

    /// Reads it in the background. It stays until another model is opened.
    void open(const std::filesystem::path& file);
    void closeProfile();
    [[nodiscard]] BackgroundJob& readJob() { return m_readJob; }
    [[nodiscard]] QAction* closeAction() const { return m_close; }
    [[nodiscard]] bool isWorking() const { return m_readJob.isRunning() || m_layJob.isRunning(); }

protected:
    void refresh() override {}

private:
    void lay();

    GraphView& m_view;
    ElidedLabel* m_summary;
    RowView* m_list;
    QAction* m_close;
    BackgroundJob m_readJob{this};
    /// The graph shows the times even while the panel is out of sight.
    BackgroundJob m_layJob{this};
    std::shared_ptr<const Profile> m_profile;
    QString m_fileName;
    bool m_isNew = false;
};

/// Whether it is named as TensorFlow's profiler names its output.
bool isProfileFile(const std::filesystem::path& file);

} // namespace jitscope
