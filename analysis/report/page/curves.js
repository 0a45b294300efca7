// Bandwidth and time for each design: lines over a swept number, or else bars.
/* global html, section, note, cutNote, distinct, groupBy, formatNumber, formatTime,
   seriesStyle, designStyle, axis, logAxis, sizeAxis, addChart, addPanels, panelsOf */
/* exported showCurves */
'use strict';

const BAR_STYLE = { borderWidth: 0, pointStyle: 'rect', maxBarThickness: 70 };

function curveDatasets(panel, measure, designs) {
  const points = panel.points.filter(point => typeof point.row[measure] === 'number');
  return [...groupBy(points, point => point.row.design)].map(([label, part]) => {
    const index = designs.findIndex(design => design.label === label);
    const data = part.map(({ row, x }) =>
      ({ x: panel.key ? x : label, y: row[measure], margin: row[`${measure}_ci95`] }));
    if (!panel.numeric) return { label, data, ...seriesStyle(index), ...BAR_STYLE, grouped: Boolean(panel.key) };
    data.sort((a, b) => a.x - b.x);
    return { label, data, showLine: !designs[index].measured, ...designStyle(designs, label) };
  });
}

function spansDecades(values, ratio) {
  const least = Math.min(...values);
  return least > 0 && Math.max(...values) / least >= ratio;
}

function sweepAxis(panel) {
  const values = panel.points.map(point => point.x);
  if (!panel.numeric) return { grid: { display: false }, title: { display: Boolean(panel.key), text: panel.key } };
  if (panel.isSize && spansDecades(values, 1)) return sizeAxis(panel.key, values);
  return spansDecades(values, 4) ? sizeAxis(panel.key, values, formatNumber) : axis(panel.key);
}

function addCurve(parent, panel, measure, designs) {
  const datasets = curveDatasets(panel, measure, designs);
  if (!datasets.length) return;
  const values = datasets.flatMap(dataset => dataset.data.map(point => point.y));
  const highest = Math.max(...datasets.flatMap(({ data }) => data.map(point => point.y + (point.margin || 0))));
  const isTime = measure === 'time_us';
  const logarithmic = isTime && panel.numeric && spansDecades(values, 10);
  const y = logarithmic ? logAxis('', formatTime)
    : axis('', isTime ? formatTime : formatNumber, { beginAtZero: true, suggestedMax: 1.1 * highest });
  const caption = isTime ? `Time${logarithmic ? ', on a log scale' : ''}; lower is better`
    : `${measure.replace('_GBps', '')} in GB/s; higher is better`;
  addChart(parent, measure, caption, {
    type: panel.numeric ? 'scatter' : 'bar',
    labels: panel.numeric ? [] : distinct(panel.points.map(point => (panel.key ? point.x : point.row.design))),
    datasets,
    legend: Boolean(panel.key),
    height: panel.key ? 280 : 200,
    scales: { x: sweepAxis(panel), y },
  });
}

function addPanel(parent, panel, designs) {
  const pair = html('div', { class: 'pair' });
  const unfinished = panel.points.map(point => point.row).filter(row => typeof row.time_us !== 'number')
    .map(row => row.design + (row.where ? ` at ${row.where}` : ''));
  parent.append(pair,
    unfinished.length ? note(`Unfinished, and so not drawn: ${unfinished.join('; ')}.`) : '');
  const hasBusbw = panel.points.some(point => typeof point.row.busbw_GBps === 'number');
  addCurve(pair, panel, hasBusbw ? 'busbw_GBps' : 'algbw_GBps', designs);
  addCurve(pair, panel, 'time_us', designs);
}

function showCurves(page, summary) {
  // A lone training step has its own chart.
  const panels = panelsOf(summary.rows.items, summary.imported.items).filter(panel =>
    panel.points.some(({ row }) => typeof row.time_us === 'number' && (panel.key || !('compute_us' in row))));
  if (!panels.length) return;
  const parent = section(page, 'curves', 'Bandwidth and time');
  addPanels(parent, 'panel', panels, (place, panel) => addPanel(place, panel, summary.designs));
  parent.append(
    summary.rows.items.some(row => row.time_us_ci95) ? note('Whiskers are 95% confidence intervals.') : '',
    cutNote(summary.rows, 'results', 'compare'),
    cutNote(summary.imported, 'measured points', 'show'));
}
