// The graph. All that it shows follows from a place, so every state has an address.
class Explorer {
    // `go` follows an address; with its second argument, in place of the last one in the history.
    constructor(go) {
        this.go = go;
        this.place = {};
        this.packed = new Map([...document.querySelectorAll('[data-view]')].map(each => [each.dataset.view, each]));
        this.views = new Map();
        this.firstView = [...this.packed.keys()][0];
    }

    async start() {
        await this.viewNamed(this.firstView);
        this.stage = new Stage();
        this.inspector = new Inspector(place => this.near(place));
        new Search(() => this.view.nodes, node => this.go(this.near({node: node.name})));
        for (const [key, {dataset}] of this.packed.size > 1 ? this.packed : []) {
            byId('views').append(make('button', {value: key, onclick: () => this.switchTo(key)}, dataset.label));
        }
        const {camera, element} = this.stage;
        byId('zoom-in').onclick = () => camera.zoomBy(1.4);
        byId('zoom-out').onclick = () => camera.zoomBy(1 / 1.4);
        byId('zoom-fit').onclick = () => camera.fit();
        byId('inspector').addEventListener('click', event => event.target.id === 'clear' && this.clear());
        element.addEventListener('click', event => this.click(event));
        element.addEventListener('keydown', event => this.press(event));
        document.querySelector('.tools').hidden = byId('keys').hidden = false;
        byId('graph').classList.add('live');
        await this.show({});
    }

    viewNamed(key) {
        if (!this.views.has(key)) this.views.set(key, View.unpack(this.packed.get(key)));
        return this.views.get(key);
    }

    near(place) {
        const {view, cluster, finding} = this.place;
        return addressOf({view, cluster, finding, ...place});
    }

    async switchTo(view) {
        const name = this.node?.name;
        const isThere = (await this.viewNamed(view)).byName.has(name);
        this.go(this.near({view, node: isThere ? name : undefined}));
    }

    // `isInPlace` keeps the camera still, for what the mouse has just reached.
    async show(place, isInPlace) {
        this.place = place;
        const view = await this.viewNamed(this.packed.has(place.view) ? place.view : this.firstView);
        if (place !== this.place) return;
        const marked = view.markedBy(place);
        const isAimless = (place.node ?? place.box ?? place.open) === undefined;
        const named = view.byName.get(place.node) ?? (isAimless && place.finding ? marked?.[0] : undefined);
        const box = named?.box ?? view.boxes[Number(place.box) || -1];
        const opened = view.boxes[Number(place.open)];
        const owner = box?.owner ?? (opened?.sheet ? opened : view.ownerOfAll(marked ?? []));
        const problem = place.node !== undefined && !named && `This view has no node named ${place.node}.`;
        Object.assign(this, {view, box, node: named ?? box?.node});

        const [wasOwner, wasHidden] = [this.stage.owner, byId('inspector').hidden];
        this.inspector.show({place, box, node: this.node, marked, problem});
        this.stage.open(view, owner);
        this.stage.highlight(box, marked);
        if (wasHidden !== byId('inspector').hidden && this.stage.camera.isFitted) this.stage.camera.fit();
        if (box?.owner && !isInPlace) this.stage.camera.reveal(this.stage.rectOf(box));
        if (owner !== wasOwner || !isInPlace) this.showCrumbs(owner);
        byId('views').childNodes.forEach(button => button.ariaPressed = button.value === view.key);
    }

    showCrumbs(owner) {
        const crumbs = [make('b', {}, owner.owner ? owner.title : 'Whole model')];
        for (let inner = owner; inner.owner; inner = inner.owner) {
            const title = inner.owner.owner ? inner.owner.title : 'Whole model';
            crumbs.unshift(make('a', {href: this.near({box: inner.id})}, title), ' › ');
        }
        byId('crumbs').replaceChildren(make('span', {}, ...crumbs));
    }

    placeOf(box) {
        return box.node && !box.size ? {node: box.node.name} : {box: box.id};
    }

    select(box, isInPlace) {
        this.go(this.near(box ? this.placeOf(box) : {open: this.stage.owner.id}), {replaces: true, isInPlace});
    }

    open(box) {
        if (box?.sheet) this.go(this.near({open: box.id}));
    }

    clear() {
        this.go(addressOf({view: this.place.view, open: this.stage.owner.id}), {replaces: true});
    }

    click(event) {
        if (this.stage.camera.wasDragged) return;
        // The first click of two may have brought the inspector, and so moved the box away from the pointer.
        if (event.detail > 1) return this.open(this.box);
        const box = this.view.boxes[event.target.closest('.box')?.dataset.box];
        if (event.target.closest('.toggle') && box.sheet) this.open(box);
        else this.select(box, true);
    }

    press(event) {
        const {camera, owner} = this.stage;
        const [right, down] = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key] ?? [];
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        if (right !== undefined && event.shiftKey) camera.pan(-80 * right, -80 * down);
        else if (right !== undefined) this.select(this.stage.neighbour(this.box, right, down) ?? this.box);
        else if (event.key === 'Enter') this.open(this.box);
        else if (event.key === 'Backspace') owner.owner && this.go(this.near({box: owner.id}));
        else if (event.key === 'Escape') this.clear();
        else if (event.key === '+' || event.key === '=') camera.zoomBy(1.4);
        else if (event.key === '-') camera.zoomBy(1 / 1.4);
        else if (event.key === '0') camera.fit();
        else if (event.key === '/') byId('search').focus();
        else return;
        event.preventDefault();
    }
}

