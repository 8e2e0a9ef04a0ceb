#include "ui/canvas/view/picture_source.h"

namespace jitscope {

PictureSource::PictureSource(QObject* parent) : QObject(parent) {
    connect(&m_job, &BackgroundJob::runningChanged, this, &PictureSource::busyChanged);
    connect(&m_job, &BackgroundJob::failed, this, &PictureSource::trouble);
}

void PictureSource::update() {
    if (request.colours.analysis) {
        m_job.start([this, asked = request, previous = m_picture, cache = m_cache](const Job& job) {
            return [this, picture = buildPicture(asked, previous, *cache, job)] { adopt(picture); };
        });
    }
}

void PictureSource::clear() {
    releaseInBackground(std::make_shared<Picture>(std::exchange(m_picture, {})));
    emit built();
    m_job.cancel();
}

void PictureSource::adopt(const Picture& picture) {
    request.open = picture.scene->options().open;
    request.revealed.clear();
    releaseInBackground(std::make_shared<Picture>(std::exchange(m_picture, picture)));
    if (!picture.tensors) {
        m_job.start([this, asked = request, picture](const Job&) {
            return [this, finished = withShapes(picture, asked)] { adopt(finished); };
        });
    }
    emit built();
}

} // namespace jitscope
