// The page's script is the files of this folder in one module, in the order of engine/report/CMakeLists.txt.

const byId = id => document.getElementById(id);

// Strings among the children become text, never markup.
function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
}

// A place in the graph has the keys view, one of node, box and open, and one of cluster and finding.
const addressOf = place =>
    '#' + new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined));

const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

