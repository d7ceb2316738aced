import { type Report, simulate } from "warmline";

function show(id: string, report: Report): void {
  document.getElementById(id)?.replaceChildren(String(report.total.counters.l1_load_sectors));
}

document.addEventListener("warmline-result", (event) => show("element", event.detail));
show("simulate", await simulate(document.querySelector("pre")?.textContent ?? "", { set: { LANES: 64 } }));
