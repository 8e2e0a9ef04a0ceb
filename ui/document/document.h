#pragma once

#include "engine/graph/basics/ids.h"
#include "engine/live/keras/keras_options.h"
#include "engine/scopes/edit.h"
#include "engine/scopes/project_revision.h"

#include <QObject>
#include <QString>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

class QUndoStack;

namespace jitscope {

class BackgroundJob;
struct Analysis;
struct Job;
struct Model;
struct Project;

/// What the user chose to look at: a finding, a stack frame, a search result.
struct Spotlight {
    /// To be centred, with the groups on the way opened. May be invalid where there is a path.
    WrittenId node;
    /// To be drawn on top, in order.
    std::vector<WrittenId> path;
    std::vector<WrittenId> related;
    bool pathIsCycle = false;
};

struct OpenRequest {
    /// A model or a project file.
    std::filesystem::path path;
    /// Edits to apply to the model in place of those that `path` brings; may be empty.
    std::filesystem::path scopesFile;
    /// Has the last word on the project, before the model is read. Runs on a worker; may be empty.
    std::function<void(Project&)> adjust;
    /// Runs on the GUI thread once it is open, and never if that fails or is cancelled; may be empty.
    std::function<void()> whenOpen;
    live::KerasOptions keras;
};

/// A Keras file that other options would open.
struct KerasQuestion {
    /// One of the codes beside KerasOptions.
    Code need;
    QString message;
    live::KerasOptions options;
    /// What was asked for; empty for a reload.
    std::optional<OpenRequest> request;
};

/// The open model, the user's edits and their newest analysis. Lives on the GUI thread, and never blocks it.
/// Every id here is one of `analysis()->prediction->painting.painted`.
class Document : public QObject {
    Q_OBJECT

public:
    explicit Document(QObject* parent = nullptr);
    ~Document() override;

    /// Reads and analyses in the background. Until that has succeeded, whatever is open stays as it is.
    void open(OpenRequest request);
    /// The same, for a model that is in memory.
    void open(std::shared_ptr<const Model> model, const Project& project);
    /// Reads the model again, keeping the edits and their history.
    /// A Keras file may have changed, so trust in it is not carried over.
    void reload();
    void reload(const live::KerasOptions& keras);
    void close();
    /// What a save does when the document's own project file has changed on disk since it was read or written here.
    enum class IfChanged : std::uint8_t { Refuse, Overwrite };
    /// Writes the project file in the background, then emits saved(), saveRefused() or saveFailed(). A failure leaves
    /// the old file whole. Returns false, and does nothing, while another save is under way.
    bool save(const std::filesystem::path& file, IfChanged ifChanged = IfChanged::Refuse);

    [[nodiscard]] bool isOpen() const { return m_model != nullptr; }
    [[nodiscard]] const std::shared_ptr<const Model>& model() const { return m_model; }
    /// Empty until the project was saved or opened from a file.
    [[nodiscard]] const std::filesystem::path& projectFile() const { return m_projectFile; }
    /// Of that file, when it was last read or written here.
    [[nodiscard]] ProjectRevision projectRevision() const { return m_projectRevision; }
    /// What was not understood in the project file, and which edits followed a changed model.
    [[nodiscard]] const std::vector<std::string>& warnings() const { return m_warnings; }

    [[nodiscard]] const Project& project() const { return *m_project; }
    /// A snapshot for a worker.
    [[nodiscard]] const std::shared_ptr<const Project>& sharedProject() const { return m_project; }
    /// The only way to change the project: one undo step, then a new analysis. An edit that changes nothing is
    /// dropped, and so is one that throws an Error, which editRefused() reports. Returns whether it was kept.
    bool edit(const QString& label, const Edits& edits);
    /// The same for edits that take long, such as one of thousands of nodes. They are made on a worker, again if the
    /// project changed meanwhile, and are refused once the graph is another. Such edits keep their order.
    void editInBackground(const QString& label, Edits edits);
    /// Puts another project in its place, as one undo step.
    void restore(const QString& label, const Project& project);
    /// Has the panels apply what was typed and not yet entered, so that the project is what the window shows.
    void settleDrafts() { emit draftsWanted(); }
    [[nodiscard]] QUndoStack& undoStack() const { return *m_undoStack; }
    [[nodiscard]] bool isModified() const;

    /// What the window shows; null exactly when nothing is open. After an edit it lags behind the project until
    /// analysisChanged().
    [[nodiscard]] const std::shared_ptr<const Analysis>& analysis() const { return m_analysis; }
    /// The same, but never that of a preview.
    [[nodiscard]] const std::shared_ptr<const Analysis>& ownAnalysis() const { return m_own ? m_own : m_analysis; }
    /// The one it replaced; null for a model's first.
    [[nodiscard]] const std::shared_ptr<const Analysis>& previousAnalysis() const { return m_previous; }
    [[nodiscard]] bool isAnalysisCurrent() const { return m_analysedProject == m_project && !m_own; }
    /// For a worker that must not lag: gives the analysis of the project as it is now, working it out if need be.
    [[nodiscard]] std::function<std::shared_ptr<const Analysis>(const Job&)> currentAnalysis() const;
    /// For an analysis that failed or was cancelled.
    void analyseAgain();

    /// Shows the analysis of another project of the same entry, once it is ready, and leaves this one as it is. Any
    /// edit ends that.
    void preview(std::shared_ptr<const Project> project);
    void endPreview();
    /// Null unless one is shown.
    [[nodiscard]] const std::shared_ptr<const Project>& previewed() const { return m_previewed; }

    /// Null unless one is pinned. It may be of another entry, or of the model before a reload.
    [[nodiscard]] const std::shared_ptr<const Analysis>& baseline() const { return m_baseline; }
    void pinBaseline();
    /// Pins the analysis of another model, project or dump, which is read in the background.
    void loadBaseline(const std::filesystem::path& path);
    void clearBaseline();

    /// The name of the scope that the brush paints. Empty when the project has none: a stroke then adds one.
    [[nodiscard]] const std::string& currentScope() const { return m_currentScope; }
    void setCurrentScope(const std::string& name);

    /// In the order chosen, without repeats. Selecting a group selects its nodes.
    [[nodiscard]] const std::vector<WrittenId>& selection() const { return m_selection; }
    void setSelection(const std::vector<WrittenId>& nodes);
    /// The matches of a search, a predicate or a trace, to stand out from the rest. Empty for none.
    [[nodiscard]] const std::vector<WrittenId>& highlight() const { return m_highlight; }
    void setHighlight(std::vector<WrittenId> nodes);
    /// Selects the spotlight's node and asks the views to show it. An empty one takes the last path away.
    void reveal(const Spotlight& spotlight);

    /// For progress and cancel.
    [[nodiscard]] BackgroundJob& openJob() const { return *m_openJob; }
    [[nodiscard]] BackgroundJob& analysisJob() const { return *m_analysisJob; }
    [[nodiscard]] BackgroundJob& editJob() const { return *m_editJob; }
    [[nodiscard]] BackgroundJob& baselineJob() const { return *m_baselineJob; }
    [[nodiscard]] BackgroundJob& saveJob() const { return *m_saveJob; }
    [[nodiscard]] bool isBusy() const;

signals:
    /// When several of these four are due, all state is set first and they come in this order.
    /// Another model was opened, or it was reloaded or closed.
    void modelChanged();
    void projectChanged();
    /// `prediction->written` is another graph, so node ids from before mean nothing.
    void graphChanged();
    void analysisChanged();

    void draftsWanted();
    void baselineChanged();
    void currentScopeChanged();
    void selectionChanged();
    void highlightChanged();
    void revealed(const jitscope::Spotlight& spotlight);
    /// The path is as the model has it.
    void editorWanted(const QString& file, int line);
    void projectFileChanged();
    void saved();
    /// Someone else has changed the file, or is saving it.
    void saveRefused(const QString& file);

    /// Also for the file of a baseline.
    void openFailed(const QString& message);
    /// Follows openFailed().
    void kerasRefused(const jitscope::KerasQuestion& question);
    void saveFailed(const QString& message);
    /// The settings cannot be analysed. The last good analysis stays.
    void analysisFailed(const QString& message);
    void editRefused(const QString& message);

private:
    class EditCommand;
    struct Opened;
    struct PendingEdit {
        QString label;
        Edits edits;
    };
    void startNextEdit();
    void adoptModel();
    [[nodiscard]] std::size_t nodeCount() const;
    void startOpening(std::function<Opened(const Job&)> read, KerasQuestion ifRefused = {});
    void adopt(const Opened& opened);
    void setProject(std::shared_ptr<const Project> project);
    void setAnalysis(std::shared_ptr<const Analysis> analysis, bool isNewModel);
    void showAnalysis(std::shared_ptr<const Analysis> analysis, std::shared_ptr<const Analysis> previous,
                      bool isNewModel);
    void dropLostNodes(bool isNewGraph);
    void keepCurrentScopeValid();

    QUndoStack* m_undoStack;
    BackgroundJob* m_openJob;
    BackgroundJob* m_analysisJob;
    BackgroundJob* m_editJob;
    BackgroundJob* m_baselineJob;
    BackgroundJob* m_saveJob;
    BackgroundJob* m_previewJob;
    /// Works out what the first edit of a graph will need.
    BackgroundJob* m_readyJob;
    std::vector<PendingEdit> m_pendingEdits;

    std::shared_ptr<const Model> m_model;
    /// Never trusting.
    live::KerasOptions m_keras;
    std::filesystem::path m_projectFile;
    ProjectRevision m_projectRevision = ProjectRevision::Absent;
    std::vector<std::string> m_warnings;
    std::shared_ptr<const Project> m_project;
    std::shared_ptr<const Project> m_analysedProject;
    std::shared_ptr<const Analysis> m_analysis;
    std::shared_ptr<const Analysis> m_previous;
    std::shared_ptr<const Analysis> m_baseline;
    std::shared_ptr<const Project> m_previewed;
    /// What m_analysis and m_previous were before the preview.
    std::shared_ptr<const Analysis> m_own;
    std::shared_ptr<const Analysis> m_ownPrevious;

    std::string m_currentScope;
    std::vector<WrittenId> m_selection;
    std::vector<WrittenId> m_highlight;
};

} // namespace jitscope
