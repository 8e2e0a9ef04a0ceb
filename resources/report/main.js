// In a notebook's frame an address would be resolved against the notebook's, so there the history is left alone.
const hasHistory = location.protocol !== 'about:';
let explorer;

async function visit(address, isInPlace) {
    if (!address.includes('=')) {
        const target = byId(address.slice(1));
        if (target?.matches('details')) target.open = true;
        target?.scrollIntoView();
        target?.querySelector(':scope > summary')?.focus({preventScroll: true});
    } else if (explorer) {
        await explorer.show(Object.fromEntries(new URLSearchParams(address.slice(1))), isInPlace);
        if (!isInPlace) byId('explorer').scrollIntoView({block: 'nearest'});
        byId('stage').focus({preventScroll: true});
    }
}

function go(address, {replaces, isInPlace} = {}) {
    if (hasHistory && address !== location.hash) {
        // Back from the first group that is opened leads to the graph, and not out of the report.
        history[replaces && location.hash.includes('=') ? 'replaceState' : 'pushState'](null, '', address);
    }
    visit(address, isInPlace);
}

function enableLinks(isWanted) {
    for (const link of document.querySelectorAll('a[data-kind]')) {
        const {kind, target} = link.dataset;
        if (isWanted(kind, target)) link.href = kind === 'section' ? `#${target}` : addressOf({[kind]: target});
    }
}

document.querySelectorAll('table').forEach(makeSortable);
enableLinks(kind => kind === 'section');
document.addEventListener('click', event => {
    const link = event.target.closest('a[href]');
    if (!link || (hasHistory && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
    event.preventDefault();
    go(link.getAttribute('href'));
});
addEventListener('beforeprint', () => document.querySelectorAll('.finding').forEach(each => each.open = true));

if (byId('explorer')) {
    const starting = new Explorer(go);
    await starting.start();
    explorer = starting;
    const {byName, findings} = explorer.view;
    enableLinks((kind, target) =>
        kind === 'node' ? byName.has(target) : kind !== 'finding' || findings[target - 1].length > 0);
}
addEventListener('hashchange', () => location.hash ? visit(location.hash) : explorer?.show({}));
await visit(location.hash);
document.body.classList.add('ready');
