// The manual's figures take their size a moment after the page loads. Links and printing allow for that.

function keepLinkedHeadingInView() {
  const growth = new ResizeObserver(() => document.querySelector(":target")?.scrollIntoView());
  growth.observe(document.querySelector("main"));
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => growth.disconnect(), true);
}

/** mdBook's print page calls `print` as soon as it has loaded. */
function printWhenDrawn() {
  const figures = [...document.querySelectorAll("warmline-playground")];
  const drawn = figures.map((figure) => new Promise((done) => figure.addEventListener("warmline-result", done)));
  const printNow = print.bind(window);
  window.print = () => Promise.all(drawn).then(printNow);
}

keepLinkedHeadingInView();
if (/\/print(\.html)?$/.test(location.pathname)) printWhenDrawn();
