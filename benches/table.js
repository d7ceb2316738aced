export function printTable(title, head, rows) {
  const rule = head.map((_, column) => (column ? "--:" : "---"));
  const lines = [head, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n### ${title}\n\n${lines.join("\n")}`);
}

export const ms = (seconds) => Math.round(seconds * 1000).toLocaleString("en");
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median, and the three largest by name. */
export function summary(runs, read, format) {
  const sorted = runs.filter(read).sort((a, b) => read(b) - read(a));
  const largest = sorted.slice(0, 3).map((run) => `\`${run.name}\` ${format(read(run))}`);
  return [format(median(sorted.map(read))), largest.join(", ")];
}
