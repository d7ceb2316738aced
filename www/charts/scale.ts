// Axes: where a value falls, from 0 to 1, and round values to mark.

export type Scale = (value: number) => number;

export function logScale(least: number, most: number): Scale {
  return (value) => (most > least ? Math.log(value / least) / Math.log(most / least) : 0.5);
}

export function linearScale(least: number, most: number): Scale {
  return (value) => (most > least ? (value - least) / (most - least) : 0.5);
}

/** The densest of 1-2-5, 1-3 and powers of ten that has at most `room` ticks. */
export function logTicks(least: number, most: number, room: number): number[] {
  const first = Math.floor(Math.log10(least));
  const decades = Array.from({ length: Math.ceil(Math.log10(most)) - first + 1 }, (_, index) => 10 ** (first + index));
  const ladders = [[1, 2, 5], [1, 3], [1]].map((steps) =>
    decades.flatMap((decade) => steps.map((step) => step * decade)).filter((tick) => tick >= least && tick <= most),
  );
  return ladders.find((ticks) => ticks.length <= room) ?? thin(ladders[2] ?? [], room);
}

/** From zero to the first round value at or above `most`. */
export function linearTicks(most: number): number[] {
  const rough = (most || 1) / 5;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((multiple) => multiple * decade >= rough) ?? 10);
  return Array.from({ length: Math.ceil((most || 1) / step - 1e-9) + 1 }, (_, index) => index * step);
}

export function thin<T>(ticks: T[], room: number): T[] {
  return ticks.filter((_, index) => index % Math.ceil(ticks.length / room) === 0);
}
