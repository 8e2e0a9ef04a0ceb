// A click on a column's title sorts by it, and another turns the order round. Cells without a value stay last.
function makeSortable(table) {
    const collator = new Intl.Collator('en', {numeric: true});
    for (const title of table.tHead.rows[0].cells) {
        const isNumber = title.classList.contains('number');
        const sort = () => {
            const rises = title.ariaSort ? title.ariaSort === 'descending' : !isNumber;
            table.querySelector('[aria-sort]')?.removeAttribute('aria-sort');
            title.ariaSort = rises ? 'ascending' : 'descending';
            const cells = [...table.tBodies[0].rows].map(row => row.cells[title.cellIndex]);
            const order = (one, other) =>
                isNumber ? one.dataset.value - other.dataset.value : collator.compare(one.textContent, other.textContent);
            cells.sort((one, other) => !one.textContent - !other.textContent || (rises ? 1 : -1) * order(one, other));
            table.tBodies[0].append(...cells.map(cell => cell.parentNode));
        };
        title.replaceChildren(make('button', {onclick: sort}, title.textContent));
    }
}

