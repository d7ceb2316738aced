// Checks the shape of what callers pass to `simulate`. What it means is for the model to check.

import type { Watch } from "../engine/drive.ts";
import type { Options } from "../engine/types.ts";
import type { SimulateOptions } from "./api.d.ts";

type Rule = [expected: string, fits: (value: unknown) => boolean];

const isText = (value: unknown): boolean => typeof value === "string";
const isRecord = (value: unknown): boolean => Object.prototype.toString.call(value) === "[object Object]";

const TEXT: Rule = ["a string", isText];
const FLAG: Rule = ["true or false", (value) => typeof value === "boolean"];
const RECORD: Rule = ["an object", isRecord];
const HINTS: Rule = ["a string or a list of strings", (value) => [value].flat().every(isText)];
const CONTENTS: Rule = ["a string or a Uint8Array", (value) => isText(value) || value instanceof Uint8Array];
const WHOLE: Rule = [
  "a whole number below 2^53",
  (value) => Number.isSafeInteger(typeof value === "bigint" ? Number(value) : value),
];

const RULES = new Map<string, Rule>([
  ["device", TEXT],
  ["deviceFile", TEXT],
  ["files", RECORD],
  ["set", RECORD],
  ["hints", RECORD],
  ["estimate", FLAG],
  ["explain", FLAG],
  ["signal", ["an AbortSignal", (value) => value instanceof AbortSignal]],
  ["onPartial", ["a function", (value) => typeof value === "function"]],
]);

function check<T>(name: string, value: T, [expected, fits]: Rule): T {
  if (!fits(value)) throw new TypeError(`simulate: ${name} must be ${expected}`);
  return value;
}

function convert<T, U>(name: string, record: Record<string, T>, rule: Rule, to: (value: T) => U): Record<string, U> {
  return Object.fromEntries(
    Object.entries(record).map(([key, value]) => [key, to(check(`${name}.${key}`, value, rule))]),
  );
}

export function readArguments(source: string, given: SimulateOptions = {}): [string, Partial<Options>, Watch] {
  check("the source", source, TEXT);
  for (const [name, value] of Object.entries(check("the options", given, RECORD))) {
    const rule = RULES.get(name);
    if (!rule) throw new TypeError(`simulate: unknown option "${name}"; use ${[...RULES.keys()].join(", ")}`);
    if (value != null) check(name, value, rule);
  }
  const options = {
    device: given.device,
    device_file: given.deviceFile,
    files: convert("files", given.files ?? {}, CONTENTS, (contents) => contents),
    set: convert("set", given.set ?? {}, WHOLE, Number),
    hints: convert("hints", given.hints ?? {}, HINTS, (hints) => String(hints) || "default"),
    estimate: given.estimate ?? false,
    explain: given.explain ?? false,
  };
  return [source, options, { signal: given.signal, onPartial: given.onPartial }];
}
