#pragma once

#include "engine/graph/basics/ids.h"
#include "ui/document/background_job.h"
#include "ui/window/measure/measure_inputs.h"
#include "ui/window/window_context.h"

#include <QJsonObject>

#include <filesystem>

namespace jitscope {

class Measurements;
struct Analysis;

/// Stores the view, the selection and the inputs of each model when the user leaves it, and brings them back.
class VisitMemory : public QObject {
    Q_OBJECT

public:
    static constexpr int version = 1;

    /// It must be made after the view was linked to the document.
    VisitMemory(const WindowContext& context, Measurements& measurements, std::filesystem::path folder);

    /// Writes down the visit that is under way.
    void store();

private:
    void modelChanged();
    void follow();
    void restore();

    WindowContext m_context;
    Measurements& m_measurements;
    std::filesystem::path m_folder;
    /// These three are of the last model, even once the document has the next.
    std::shared_ptr<const Analysis> m_analysis;
    std::vector<WrittenId> m_selection;
    MeasureInputs m_inputs;
    /// The last one stored, which may not be on disk yet.
    std::pair<std::filesystem::path, QJsonObject> m_last;
    bool m_isArriving = false;
    BackgroundJob m_storeJob{this};
    BackgroundJob m_selectJob{this};
};

} // namespace jitscope
