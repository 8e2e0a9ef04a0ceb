#include "ui/document/background_job.h"

#include "engine/graph/error.h"
#include "ui/document/qt_text.h"

#include <QElapsedTimer>
#include <QPointer>
#include <QThreadPool>

#include <mutex>

namespace jitscope {
namespace {

constexpr int progressIntervalMs = 50;

QThreadPool& workers(BackgroundJob::Priority priority) {
    struct Pool : QThreadPool {
        explicit Pool(QThread::Priority threadPriority) {
            // Work that is still winding down, or waiting for a child process, must not hold up a new request.
            setMaxThreadCount(64);
            setThreadPriority(threadPriority);
        }
    };
    static Pool normal(QThread::InheritPriority);
    static Pool idle(QThread::IdlePriority);
    return priority == BackgroundJob::Priority::Normal ? normal : idle;
}

/// Holds the only reference until a worker takes it, so that no copy is left to die on the calling thread.
template <typename T> auto handOver(T value) {
    return [box = std::make_shared<T>(std::move(value))] { return std::exchange(*box, T()); };
}

} // namespace

struct BackgroundJob::Request {
    std::stop_source stop;
    std::mutex mutex;
    /// Null once the request is stale.
    BackgroundJob* owner = nullptr;
    Delivery result;

    /// Calls `call` on the owner's thread, if this is still its newest request by then.
    static void post(const std::shared_ptr<Request>& request, std::function<void(BackgroundJob&)> call) {
        const std::scoped_lock lock(request->mutex);
        if (BackgroundJob* owner = request->owner) {
            const auto callIfCurrent = [request, owner, call = std::move(call)] {
                if (owner->m_request == request) {
                    call(*owner);
                }
            };
            QMetaObject::invokeMethod(owner, callIfCurrent, Qt::QueuedConnection);
        }
    }

    Delivery takeResult() {
        const std::scoped_lock lock(mutex);
        return std::exchange(result, {});
    }
};

BackgroundJob::BackgroundJob(QObject* parent, Priority priority) : QObject(parent), m_priority(priority) {}

BackgroundJob::~BackgroundJob() { abandon(); }

void BackgroundJob::start(Work work) {
    const bool wasRunning = isRunning();
    abandon();
    m_request = std::make_shared<Request>();
    m_request->owner = this;
    workers(m_priority).start([request = m_request, take = handOver(std::move(work))] { run(request, take()); });
    if (!wasRunning) {
        emit runningChanged(true);
    }
}

void BackgroundJob::cancel() {
    if (isRunning()) {
        abandon();
        emit runningChanged(false);
    }
}

void BackgroundJob::waitForAll() {
    workers(Priority::Idle).waitForDone();
    workers(Priority::Normal).waitForDone();
}

void BackgroundJob::run(const std::shared_ptr<Request>& request, const Work& work) {
    std::mutex progressMutex;
    QElapsedTimer sinceProgress;
    const auto progress = [&](std::string_view stage, double fraction) {
        const std::scoped_lock lock(progressMutex);
        if (!sinceProgress.isValid() || sinceProgress.hasExpired(progressIntervalMs)) {
            sinceProgress.start();
            Request::post(request, [text = toQt(stage), fraction](auto& job) { emit job.progressed(text, fraction); });
        }
    };
    const auto fail = [&](const QString& message) {
        Request::post(request, [message](BackgroundJob& job) { job.finish([&] { emit job.failed(message); }); });
    };
    try {
        Delivery result = work({.stop = request->stop.get_token(), .progress = progress});
        const std::scoped_lock lock(request->mutex);
        if (request->owner != nullptr) {
            request->result = std::move(result);
        }
    } catch (const Cancelled&) {
        Request::post(request, [](BackgroundJob& job) { job.finish({}); });
        return;
    } catch (const Error& error) {
        fail(toQt(error.what()));
        return;
    } catch (const std::bad_alloc&) {
        fail(tr("There is not enough memory."));
        return;
    } catch (const std::exception& error) {
        fail(tr("Internal error, please report it: %1").arg(toQt(error.what())));
        return;
    }
    Request::post(request, [](BackgroundJob& job) { job.finish(job.m_request->takeResult()); });
}

void BackgroundJob::abandon() {
    const std::shared_ptr<Request> request = std::exchange(m_request, nullptr);
    if (!request) {
        return;
    }
    request->stop.request_stop();
    {
        const std::scoped_lock lock(request->mutex);
        request->owner = nullptr;
    }
    if (Delivery result = request->takeResult()) {
        releaseInBackground(std::make_shared<Delivery>(std::move(result)));
    }
}

void BackgroundJob::finish(Delivery delivery) {
    m_request.reset();
    const QPointer<BackgroundJob> alive(this);
    if (delivery) {
        delivery();
        releaseInBackground(std::make_shared<Delivery>(std::move(delivery)));
    }
    if (alive && !isRunning()) {
        emit runningChanged(false);
    }
}

void releaseInBackground(std::shared_ptr<const void> value) {
    if (value) {
        workers(BackgroundJob::Priority::Normal).start([take = handOver(std::move(value))] { take(); });
    }
}

} // namespace jitscope
