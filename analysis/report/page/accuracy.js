// The residuals of a simulated study against a measured one.
/* global section, note, cutNote, table, groupBy, formatError, formatFixed, formatSize,
   designStyle, axis, sizeAxis, addChart, addPanels, isSizeKey, describeParameters */
/* exported showAccuracy */
'use strict';

function addResiduals(parent, rows, designs) {
  const datasets = [...groupBy(rows, row => row.design)].map(([label, part]) =>
    ({ label, data: part.map(row => ({ x: row.size_bytes, y: row.error })), ...designStyle(designs, label) }));
  const grid = { color: ({ tick }) => (tick && tick.value === 0 ? '#1c2430' : '#e8ebef') };
  addChart(parent, 'residuals', 'Simulated time against measured; above 0, the simulation is slower', {
    datasets,
    scales: {
      x: sizeAxis('size', rows.map(row => row.size_bytes)),
      y: axis('', formatError, { suggestedMin: -0.05, suggestedMax: 0.05, grid }),
    },
  });
}

function errorTable(rows, unit, decimals) {
  return table([
    { heading: 'study', cell: row => row.design },
    { heading: 'at', cell: row => describeParameters(row.parameters || {}, key => !isSizeKey(key)) },
    { heading: 'job', cell: row => row.job },
    { heading: 'ranks', number: true, cell: row => row.ranks && String(row.ranks) },
    { heading: 'size', number: true, cell: row => row.size_bytes && formatSize(row.size_bytes) },
    { heading: 'counter, over all NICs', cell: row => row.counter },
    { heading: `measured${unit}`, number: true, cell: row => formatFixed(row.measured, decimals) },
    { heading: `predicted${unit}`, number: true, cell: row => formatFixed(row.simulated, decimals) },
    { heading: 'error', number: true, cell: row => row.error !== null && formatError(row.error) },
  ], rows);
}

function showAccuracy(page, summary) {
  const { errors, counter_errors: counters } = summary;
  if (!errors.total && !counters.total) return;
  const parent = section(page, 'accuracy', `Error against study ${summary.measured}`);
  const sized = errors.items.filter(row => row.size_bytes > 0);
  const work = row => `${row.job}${row.ranks ? `, ${row.ranks} ranks` : ''}`;
  const panels = [...groupBy(sized, work)].map(([title, rows]) => ({ title, rows }));
  addPanels(parent, 'residuals-panel', panels, (place, { rows }) => addResiduals(place, rows, summary.designs));
  parent.append(note('The error is simulated / measured - 1.'),
    ...errorTable(errors.items, ' (us)', 2), cutNote(errors, 'times', 'compare'),
    ...errorTable(counters.items, '', 0), cutNote(counters, 'counters', 'compare'));
}
