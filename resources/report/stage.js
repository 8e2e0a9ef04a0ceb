// Shows one sheet, with its selection and its marks.
class Stage {
    constructor() {
        this.element = byId('stage');
        this.sheet = byId('sheet');
        this.camera = new Camera(this.element, this.sheet);
        this.element.querySelector('svg').removeAttribute('viewBox');
        this.element.setAttribute('role', 'application');
        this.element.setAttribute('aria-describedby', 'keys');
    }

    open(view, owner) {
        if (owner === this.owner) return;
        this.owner = owner;
        // The only markup that the script inserts. The program wrote it, with every name escaped.
        this.sheet.innerHTML = owner.sheet.svg;
        this.drawn = new Map();
        for (const element of this.sheet.querySelectorAll('.box')) {
            const box = view.boxes[element.dataset.box];
            this.drawn.set(box, element);
            const tip = document.createElementNS(element.namespaceURI, 'title');
            tip.textContent = box.node ? `${box.node.name}\n${box.node.op} ${box.node.type}` : box.title;
            element.prepend(tip);
        }
        this.camera.fit(owner.sheet);
    }

    highlight(selected, markedNodes) {
        const marked = new Set();
        for (const node of markedNodes ?? []) {
            for (let box = node.box; box && !marked.has(box); box = box.parent) marked.add(box);
        }
        this.sheet.classList.toggle('has-marks', marked.has(this.owner));
        for (const [box, element] of this.drawn) {
            element.classList.toggle('selected', box === selected);
            element.classList.toggle('marked', marked.has(box));
        }
        for (const wire of this.sheet.querySelectorAll('.wire')) {
            wire.classList.toggle('lit', wire.dataset.ends.split(' ').includes(String(selected?.id)));
        }
    }

    rectOf(box) {
        const element = this.drawn.get(box);
        const {e: x, f: y} = element.transform.baseVal[0].matrix;
        const body = element.querySelector('.body');
        return {x, y, width: body.width.baseVal.value, height: body.height.baseVal.value};
    }

    // The nearest op or closed group in a direction; without a box to start from, the first.
    neighbour(from, right, down) {
        const middle = ({x, y, width, height}) => [x + width / 2, y + height / 2];
        const [fromX, fromY] = from ? middle(this.rectOf(from)) : [0, 0];
        let best = {cost: Infinity};
        for (const [box, element] of this.drawn) {
            if (element.classList.contains('frame')) continue;
            const [x, y] = middle(this.rectOf(box));
            const ahead = from ? (x - fromX) * right + (y - fromY) * down : x + y;
            const cost = ahead + 3 * Math.abs(from ? (x - fromX) * down + (y - fromY) * right : 0);
            if (ahead > 1 && cost < best.cost) best = {box, cost};
        }
        return best.box;
    }
}

