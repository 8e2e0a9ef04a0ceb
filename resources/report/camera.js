// Pans and zooms the sheet within the stage.
class Camera {
    constructor(stage, sheet) {
        Object.assign(this, {stage, sheet, x: 0, y: 0, zoom: 1, pointers: new Map(), size: {width: 1, height: 1}});
        stage.addEventListener('wheel', event => this.turnWheel(event), {passive: false});
        stage.addEventListener('pointerdown', event => {
            if (event.button === 0) this.pointers.set(event.pointerId, event);
            this.wasDragged = false;
        });
        stage.addEventListener('pointermove', event => this.drag(event));
        for (const type of ['pointerup', 'pointercancel']) {
            addEventListener(type, event => this.pointers.delete(event.pointerId));
        }
        // A notebook shows the report in a frame that has no size until it is unfolded.
        new ResizeObserver(() => this.isFitted && this.fit()).observe(stage);
    }

    get fittingZoom() {
        const {clientWidth, clientHeight} = this.stage;
        return Math.min(clientWidth / this.size.width, clientHeight / this.size.height, 1.2) || 1;
    }

    moveTo(x, y, zoom) {
        Object.assign(this, {x, y, zoom, isFitted: false});
        this.sheet.setAttribute('transform', `translate(${x} ${y}) scale(${zoom})`);
    }

    centreOn(x, y, zoom) {
        this.moveTo(this.stage.clientWidth / 2 - x * zoom, this.stage.clientHeight / 2 - y * zoom, zoom);
    }

    fit(size = this.size) {
        this.size = size;
        this.centreOn(size.width / 2, size.height / 2, this.fittingZoom);
        this.isFitted = true;
    }

    pan(right, down) {
        this.moveTo(this.x + right, this.y + down, this.zoom);
    }

    // The point of the window stays where it is.
    zoomBy(factor, point) {
        const frame = this.stage.getBoundingClientRect();
        const x = point ? point.clientX - frame.left : frame.width / 2;
        const y = point ? point.clientY - frame.top : frame.height / 2;
        const zoom = Math.min(Math.max(this.zoom * factor, this.fittingZoom / 2), 4);
        const change = zoom / this.zoom;
        this.moveTo(x - (x - this.x) * change, y - (y - this.y) * change, zoom);
    }

    // Moves only if the rectangle of the sheet is out of sight or too small to read.
    reveal({x, y, width, height}) {
        const {clientWidth, clientHeight} = this.stage;
        const legible = Math.min(0.6, clientWidth / width, clientHeight / height);
        const isSeen = this.x + x * this.zoom >= 0 && this.x + (x + width) * this.zoom <= clientWidth &&
            this.y + y * this.zoom >= 0 && this.y + (y + height) * this.zoom <= clientHeight;
        if (this.zoom < legible || !isSeen) {
            this.centreOn(x + width / 2, y + height / 2, this.zoom < legible ? legible * 1.4 : this.zoom);
        }
    }

    // Until the graph has the focus, the wheel scrolls the page. A pinch on a touchpad comes with Ctrl.
    turnWheel(event) {
        if (!event.ctrlKey && document.activeElement !== this.stage) return;
        event.preventDefault();
        const pixels = event.deltaY * (event.deltaMode ? 16 : 1);
        this.zoomBy(Math.exp(-Math.max(-40, Math.min(pixels, 40)) / 200), event);
    }

    drag(event) {
        const last = this.pointers.get(event.pointerId);
        if (!last) return;
        const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
        if (!this.wasDragged && apart(event, last) < 4) return;
        this.wasDragged = true;
        this.stage.setPointerCapture(event.pointerId);
        const other = [...this.pointers.values()].find(each => each.pointerId !== event.pointerId);
        if (other) this.zoomBy(apart(event, other) / (apart(last, other) || 1), other);
        else this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
        this.pointers.set(event.pointerId, event);
    }
}

