// Hands files to the user.

export function download(name: string, contents: Blob | string): void {
  const href = URL.createObjectURL(typeof contents === "string" ? new Blob([contents]) : contents);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "text-anchor", "font-family", "font-size"];

/** A chart as a file that looks the same without our style sheets. */
export function standaloneSvg(chart: SVGSVGElement): string {
  const copy = chart.cloneNode(true) as SVGSVGElement;
  const originals = chart.querySelectorAll("*");
  for (const [index, element] of copy.querySelectorAll("*").entries()) {
    const style = getComputedStyle(originals.item(index));
    for (const name of ["class", "style", "tabindex", "data-tip"]) element.removeAttribute(name);
    for (const name of PAINT) element.setAttribute(name, style.getPropertyValue(name));
  }
  return new XMLSerializer().serializeToString(copy);
}

export async function png(chart: SVGSVGElement): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(standaloneSvg(chart))}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * 2, image.height * 2);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
