// One view of the graph, unpacked from what engine/report/view_json.cpp wrote.
class View {
    static async unpack(element) {
        const bytes = Uint8Array.from(atob(element.textContent), letter => letter.charCodeAt(0));
        const json = new Response(bytes).body.pipeThrough(new DecompressionStream('gzip'));
        return new View(element.dataset.view, await new Response(json).json());
    }

    constructor(key, [categories, boxes, nodes, findings]) {
        this.key = key;
        this.categories = categories.map(([label, look, colour, isCluster]) => ({label, look, colour, isCluster}));
        this.boxes = [];
        for (const [parent, owner, node, title, size, millionths, mix, sheet] of boxes) {
            this.boxes.push({
                id: this.boxes.length, parent: this.boxes[parent], owner: this.boxes[owner], node, title, size,
                share: millionths / 1e6, categories: mix.map(id => this.categories[id]), tucked: [],
                sheet: sheet && {width: sheet[0], height: sheet[1], svg: sheet[2]},
            });
        }
        this.nodes = nodes.map(([name, op, type, box, category, why, source, inputs]) => ({
            name, op, type, box: this.boxes[box], category: this.categories[category], why, source, inputs,
            users: [], findings: [],
        }));
        this.boxes.forEach(box => box.node = this.nodes[box.node]);
        for (const node of this.nodes) {
            node.inputs = [...new Set(node.inputs)].map(id => this.nodes[id]);
            node.inputs.forEach(input => input.users.push(node));
            if (node.box.node !== node) node.box.tucked.push(node);
        }
        this.findings = findings.map(ids => [...new Set(ids)].map(id => this.nodes[id]));
        this.findings.forEach((named, index) => named.forEach(node => node.findings.push(index + 1)));
        this.byName = new Map(this.nodes.map(node => [node.name, node]));
        this.root = this.boxes[0];
    }

    // The nodes of a place's cluster or finding; undefined if it has neither.
    markedBy({cluster, finding}) {
        if (cluster === undefined) return this.findings[finding - 1];
        return this.nodes.filter(node => node.category.isCluster && node.category.label === cluster);
    }

    // The innermost group whose sheet shows all the nodes, or the groups that hold them.
    ownerOfAll(nodes) {
        const owners = box => box.owner ? [...owners(box.owner), box.owner] : [];
        let shared = null;
        for (const node of nodes) {
            const own = owners(node.box);
            shared = shared?.filter((owner, depth) => owner === own[depth]) ?? own;
        }
        return shared?.at(-1) ?? this.root;
    }
}

