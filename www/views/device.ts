// The device picker, with the user's own device file and the word on how far the device has been checked.

import type { DeviceInfo } from "../engine/index.ts";
import { diagnosticsOf } from "../state/run.ts";
import type { Session } from "../state/session.ts";
import { applyEdits } from "../state/text.ts";
import { type Child, h, withValue } from "../ui/dom.ts";
import { button, filePicker, prose } from "../ui/parts.ts";
import { tip } from "../ui/tooltip.ts";

const OWN = "file";
const MAX_FILE_BYTES = 2 ** 20;
const FAMILIES = { cuda: "CUDA", ascend: "Ascend C" };
const TRUST = {
  counters: "Checked against counters",
  published: "Checked against published data",
  unchecked: "Unchecked",
};

export function trustBadge(session: Session, device: DeviceInfo | undefined): Child {
  if (!device) return undefined;
  // A file can claim anything of itself.
  const own = session.run.pattern.deviceFile !== undefined;
  const meaning = own ? `We have not checked this file. It says: ${device.checked_note}` : device.checked_note;
  return h(
    `span.badge.${own ? "unchecked" : device.checked}`,
    tip({ meaning }),
    own ? "Your file, unchecked" : TRUST[device.checked],
  );
}

export function notLoaded(name: string, error: unknown): string {
  const { message, help } = diagnosticsOf(error)[0] ?? {};
  return `${name} was not loaded: ${message}${help ? `. ${help}` : ""}`;
}

export async function loadDeviceFile(session: Session, file: File): Promise<void> {
  try {
    if (file.size > MAX_FILE_BYTES) throw new Error("a device file holds at most 1 MiB");
    const deviceFile = await file.text();
    session.engine.deviceInfo({ source: session.source, options: { device_file: deviceFile } });
    session.change({ deviceFile });
  } catch (error) {
    session.tell(notLoaded(file.name, error));
  }
}

/** `tools` go at the end of its row, in place of the button that loads a file. */
export function devicePicker(session: Session): (tools?: Child) => Child {
  const devices = session.engine.devices();
  const choose = (id: string): void =>
    session.change({
      source: applyEdits(session.source, session.engine.setDevice(session.source, id)),
      deviceFile: undefined,
    });
  const group = ([dialect, label]: [string, string]): Child =>
    h(
      "optgroup",
      { label },
      devices.filter((device) => device.dialect === dialect).map(({ id, name }) => h("option", { value: id }, name)),
    );

  const overruled = (id: string): Child =>
    h(
      "p.overruled.muted",
      {},
      prose(`Your file is used in place of \`device ${id};\`. `),
      devices.some((device) => device.id === id) && button(`Use ${id}`, () => choose(id), { class: "in-text" }),
    );

  return (tools) => {
    const { device, pattern, outline } = session.run;
    const own = pattern.deviceFile !== undefined;
    return h(
      "div.device",
      {},
      h(
        "select",
        { "aria-label": "Device", value: own ? OWN : (device?.id ?? ""), onchange: withValue(choose) },
        own && h("option", { value: OWN }, device?.name ?? "Your file"),
        !own && !device && h("option", { value: "" }, "Choose a device"),
        Object.entries(FAMILIES).map(group),
      ),
      trustBadge(session, device),
      tools ?? filePicker("Load device file…", ([file]) => file && loadDeviceFile(session, file), { accept: ".toml" }),
      own && outline.device !== null && overruled(outline.device),
    );
  };
}
