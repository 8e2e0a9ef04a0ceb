// Describes the selection and the marks, with links onwards.
class Inspector {
    static mostListed = 30;

    // `near` gives the address of a place in the same view, with the same marks.
    constructor(near) {
        this.element = byId('inspector');
        this.near = near;
    }

    show({place, box, node, marked, problem}) {
        const parts = [
            problem && make('p', {className: 'problem'}, problem),
            box && (box.size && (!node || node === box.node) ? this.group(box) : this.node(node)),
            marked && this.marks(place, marked),
        ].filter(Boolean);
        const close = make('button', {id: 'clear', ariaLabel: 'Clear the selection'}, '✕');
        this.element.replaceChildren(close, ...parts);
        this.element.hidden = parts.length === 0;
        this.element.scrollTop = 0;
    }

    link(place, ...children) {
        return make('a', {href: this.near(place)}, ...children);
    }

    rows(rows) {
        const filled = rows.filter(([, value]) => value);
        return make('dl', {}, ...filled.flatMap(([term, value]) => [make('dt', {}, term), make('dd', {}, value)]));
    }

    list(items, describe) {
        const more = items.length - Inspector.mostListed;
        return items.length > 0 && make('ul', {},
            ...items.slice(0, Inspector.mostListed).map(item => make('li', {}, describe(item))),
            more > 0 && make('li', {}, `and ${more} more`));
    }

    nodes(nodes) {
        return this.list(nodes, ({name, op, type}) => {
            const link = this.link({node: name}, name.split('/').slice(-2).join('/'));
            link.title = name;
            return make('span', {}, link, ' ', make('small', {}, `${op} ${type}`));
        });
    }

    category({label, look, colour, isCluster}) {
        const swatch = make('i', {className: `swatch ${look}`});
        swatch.style.setProperty('--c', colour);
        return make('span', {}, swatch, isCluster ? this.link({cluster: label, finding: undefined}, label) : label);
    }

    work({share}) {
        return share > 0 && `${share < 0.001 ? 'Under 0.1' : (100 * Math.min(share, 1)).toFixed(1)}% of the model's`;
    }

    finding(number) {
        return make('a', {href: `#finding-${number}`}, byId(`finding-${number}`).querySelector('h3').textContent);
    }

    node(node) {
        const hasBox = node.box.node === node;
        return make('section', {}, make('h3', {}, node.op), make('p', {className: 'names'}, node.name),
            make('p', {}, this.category(node.category)), node.why && make('p', {}, node.why), this.rows([
                ['Findings', this.list(node.findings, number => this.finding(number))],
                ['Source', node.source],
                ['Output', node.type],
                ['Work', hasBox && this.work(node.box)],
                ['Drawn within', !hasBox && this.link({box: node.box.id}, node.box.title)],
                ['Inputs', this.nodes(node.inputs)],
                ['Used by', this.nodes(node.users)],
                ['Folded in', hasBox && this.nodes(node.box.tucked)],
            ]));
    }

    group(box) {
        const open = box.sheet && Object.assign(this.link({open: box.id}, 'Open'), {className: 'button'});
        return make('section', {}, make('h3', {}, box.title),
            box.node && make('p', {className: 'names'}, box.node.name), make('p', {}, box.size, ' ', open), this.rows([
                ['Findings', this.list(box.node?.findings ?? [], number => this.finding(number))],
                ['Source', box.node?.source],
                ['Work', this.work(box)],
                ['Mostly', this.list(box.categories, category => this.category(category))],
            ]));
    }

    marks({cluster, finding}, nodes) {
        return make('section', {className: 'marks'}, make('h3', {}, cluster ?? this.finding(Number(finding))),
            this.rows([[`${counted(nodes.length, 'node')} marked`, this.nodes(nodes)]]));
    }
}

