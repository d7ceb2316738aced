// L2's contents by buffer, and the hit rates, over the run's time.

import type { Moment } from "../engine/index.ts";
import type { Session } from "../state/session.ts";
import { type Child, h } from "../ui/dom.ts";
import { bytes, percent, sum, time } from "../ui/format.ts";
import { bufferName, caption, card } from "../ui/parts.ts";
import { linearTicks } from "./scale.ts";

/** Both axes run from 0 to 1, and are stretched to fit. */
function plot(label: string, top: string, end: number, shapes: Child, slices: Child): Child {
  const ticks = linearTicks(end).filter((tick) => tick <= end);
  return h(
    "div.over-time",
    {},
    h("small.muted", {}, top),
    h("svg", { viewBox: "0 -1 1 1", preserveAspectRatio: "none", role: "img", "aria-label": label }, shapes, slices),
    h(
      "div.ticks",
      { "aria-hidden": true },
      ticks.map((tick) => h("span", { style: { "--at": tick / end } }, tick ? time(tick) : "0")),
    ),
  );
}

export function timelineCharts(session: Session, names: string[], now: Moment[], before: Moment[] = []): Child {
  const device = session.shown?.device;
  const last = now.at(-1);
  if (!device || !last) return undefined;
  const end = Math.max(last.time_ns, before.at(-1)?.time_ns ?? 0) || 1;
  const point = (moment: Moment, share: number): string => `${moment.time_ns / end},${-share}`;
  const held = (moment: Moment, buffers: string[]): number => sum(buffers.map((name) => moment.l2_bytes[name] ?? 0));
  const capacity = Math.max(device.l2_bytes, (before.length > 0 && session.baseline?.device?.l2_bytes) || 0);
  const outline = (moments: Moment[], buffers: string[]): string =>
    moments.map((moment) => point(moment, held(moment, buffers) / capacity)).join(" ");
  const slices = (describe: (moment: Moment) => string): Child =>
    now.map((moment, index) => {
      const from = (now[index - 1]?.time_ns ?? 0) / end;
      const tip = `At ${time(moment.time_ns)}: ${describe(moment)}`;
      return h("rect.slice", {
        x: from,
        y: -1,
        width: Math.max(0, moment.time_ns / end - from),
        height: 1,
        "data-tip": tip,
      });
    });

  // The tallest stack is drawn first, so that each lower one covers its foot.
  const stacks = names.map((name, index) => {
    const points = `0,0 ${outline(now, names.slice(0, index + 1))} ${point(last, 0)}`;
    return h("polygon", { points, style: { fill: session.colour(name) } });
  });
  const ghosts =
    before.length > 0 &&
    names.map((_, index) => h("polyline.ghost", { points: outline(before, names.slice(0, index + 1)) }));
  const contents = (moment: Moment): string => names.map((name) => `${name} ${bytes(held(moment, [name]))}`).join(", ");

  const levels: ["l1_hit" | "l2_avoids_dram", string][] = [["l2_avoids_dram", "L2"]];
  if (device.dialect === "cuda") levels.unshift(["l1_hit", "L1"]);
  const curve = (moments: Moment[], key: (typeof levels)[number][0], kind: string): Child => {
    const points = moments.flatMap((moment) => (moment[key] == null ? [] : point(moment, moment[key])));
    return h(`polyline.${kind}`, { points: points.join(" ") });
  };
  const rates = (moment: Moment): string => levels.map(([key, name]) => `${name} ${percent(moment[key])}`).join(", ");
  const note = before.length > 0 && caption("Dashed lines are the baseline.");

  return [
    card(
      "contents",
      "What L2 holds",
      h(
        "div.legend",
        {},
        names.map((name) => bufferName(name, session.colour(name))),
      ),
      plot(
        `At the end L2 holds ${contents(last)}`,
        capacity > device.l2_bytes
          ? `${bytes(capacity)}, the baseline's L2. This one has ${bytes(device.l2_bytes)}.`
          : bytes(capacity),
        end,
        [stacks.reverse(), ghosts],
        slices(contents),
      ),
      note,
    ),
    card(
      "history",
      "Hit rate over time",
      h(
        "div.legend",
        {},
        levels.map(([, name]) => h(`span.key.${name}`, {}, name)),
      ),
      plot(
        `At the end the hit rates are ${rates(last)}`,
        "100%",
        end,
        levels.map(([key, name]) => [curve(before, key, `${name}.ghost`), curve(now, key, name)]),
        slices(rates),
      ),
      note,
    ),
  ];
}
