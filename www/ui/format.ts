// Figures as people read them: three significant digits and a unit.

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const NONE = "–";

export function number(value: number): string {
  return (Math.abs(value) >= 100 ? whole : digits).format(value);
}

function scaled(value: number, base: number, units: string[]): string {
  let index = 0;
  while (index < units.length - 1 && value >= (base - 0.5) * base ** index) index++;
  return `${number(value / base ** index)} ${units[index]}`.trimEnd();
}

export const bytes = (value: number): string => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const time = (ns: number): string => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
export const count = (value: number): string => scaled(value, 1000, ["", "k", "M", "G"]);
export const integer = (value: number): string => whole.format(value);
export const cycles = (value: number): string => `${whole.format(value)} cycles`;

export const margin = (share: number): string => `±${percent(share)}`;

export function percent(share: number | null | undefined): string {
  return share == null ? NONE : `${Math.round(share * 100)}%`;
}

/** A constant's value, in the language's own units where it is a large multiple of one. */
export function constant(value: number): string {
  return value >= 2 ** 20 && value % 2 ** 18 === 0 ? `${value / 2 ** 20} Mi` : integer(value);
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
