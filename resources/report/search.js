// The search box: every word has to be in a node's name or op.
class Search {
    static mostListed = 50;

    constructor(nodesInView, choose) {
        Object.assign(this, {input: byId('search'), list: byId('matches'), nodesInView, choose, matches: []});
        this.input.addEventListener('input', () => this.find());
        this.input.addEventListener('focus', () => this.find());
        this.input.addEventListener('blur', () => this.unfold(false));
        this.input.addEventListener('keydown', event => this.press(event));
        // Or the box would lose the focus, and the list close, before the click.
        this.list.addEventListener('mousedown', event => event.preventDefault());
    }

    unfold(isOpen) {
        this.list.hidden = !isOpen;
        this.input.setAttribute('aria-expanded', isOpen);
    }

    find() {
        const words = this.input.value.toLowerCase().split(/\s+/).filter(Boolean);
        const whole = words.join(' ');
        const [exact, near, others] = [[], [], []];
        for (const node of words.length > 0 ? this.nodesInView() : []) {
            node.lowered ??= `${node.op} /${node.name}`.toLowerCase();
            if (!words.every(word => node.lowered.includes(word))) continue;
            const isNear = node.lowered.startsWith(`${whole} `) || node.lowered.endsWith(`/${whole}`);
            (node.name === this.input.value ? exact : isNear ? near : others).push(node);
        }
        const all = exact.concat(near, others);
        this.matches = all.slice(0, Search.mostListed);
        const options = this.matches.map((node, index) =>
            make('li', {id: `match-${index}`, role: 'option', title: node.name, onclick: () => this.choose(node)},
                make('b', {}, node.op), ' ', node.name.length > 72 ? `…${node.name.slice(-70)}` : node.name));
        const count = all.length > options.length ? `The first ${options.length} of ` : '';
        this.list.replaceChildren(...options, make('li', {role: 'status'}, count + counted(all.length, 'node')));
        this.unfold(words.length > 0);
        this.moveTo(0);
    }

    moveTo(index) {
        this.list.querySelector('[aria-selected]')?.removeAttribute('aria-selected');
        this.current = (index + this.matches.length) % this.matches.length;
        const option = byId(`match-${this.current}`);
        option?.setAttribute('aria-selected', true);
        option?.scrollIntoView({block: 'nearest'});
        this.input.setAttribute('aria-activedescendant', option?.id ?? '');
    }

    press(event) {
        if (event.key === 'ArrowDown') this.moveTo(this.current + 1);
        else if (event.key === 'ArrowUp') this.moveTo(this.current - 1);
        else if (event.key === 'Enter' && this.matches.length > 0) this.choose(this.matches[this.current]);
        else if (event.key === 'Escape') byId('stage').focus();
        else return;
        event.preventDefault();
    }
}

