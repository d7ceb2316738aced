// PTX on the page: pasted, dropped, and beside the source that it was compiled from.

import { expect, test } from "./playground.js";

const SOURCE = `@triton.jit
def twice(x, y):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    value = tl.load(x + at)
    tl.store(y + at, 2 * value)
`;

/** Each of 128 threads moves two floats, half a block apart, so every request is of 4 whole sectors. */
const MODULE = `.version 8.0
.target sm_90
.address_size 64
.file 1 "/home/user/twice.py"
.visible .entry twice(.param .u64 x, .param .u64 y) .reqntid 128
{
  .reg .b32 %r<4>;
  .reg .b64 %rd<6>;
  .reg .f32 %f<2>;
  ld.param.u64 %rd0, [x];
  ld.param.u64 %rd1, [y];
  .loc 1 3 10
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %tid.x;
  mad.lo.s32 %r2, %r0, 256, %r1;
  mul.wide.s32 %rd2, %r2, 4;
  add.s64 %rd3, %rd0, %rd2;
  add.s64 %rd4, %rd1, %rd2;
  .loc 1 4 13
  ld.global.f32 %f0, [%rd3];
  ld.global.f32 %f1, [%rd3+512];
  .loc 1 5 5
  add.f32 %f0, %f0, %f0;
  add.f32 %f1, %f1, %f1;
  st.global.f32 [%rd4], %f0;
  st.global.f32 [%rd4+512], %f1;
  ret;
}
`;

test("pasted PTX is coloured and runs in one click, with its figures at the source's lines", async ({
  page,
  playground,
}) => {
  await playground.open("");
  await playground.paste(MODULE);
  await expect(page.locator(".cm-line .keyword", { hasText: "mad.lo.s32" })).toBeVisible();
  await page.locator(".problem .primary").click();
  await playground.finished();
  await expect(page.locator(".access b")).toHaveText(["4", "4", "4", "4"]);

  await expect(playground.button("Add twice.py…")).toBeVisible();
  await playground.drop({ "twice.py": SOURCE });
  await expect(page.locator(".cm-line.annotated", { hasText: "tl.load" })).toBeVisible();
  await expect(page.locator(".access b")).toHaveText(["4", "4"]);
  await expect(page.locator(".access").first()).toHaveAttribute("data-tip", /The 2 load instructions/);
});

test("long PTX becomes a file, and a mistake in it leads there", async ({ page, playground }) => {
  await playground.open("");
  await playground.paste("// A line of a long module.\n".repeat(5000) + MODULE.replace("[%rd3];", "[%nowhere];"));
  await expect(playground.editor).toHaveText('#include "kernel.ptx"');
  await playground.button(/^kernel.ptx, line 5020/).click();
  await expect(page.locator(".cm-lintRange-error")).toContainText("%nowhere");
  await expect(page.locator(".cm-lintRange-error").first()).toBeInViewport();
});

test("dropped PTX is included", async ({ page, playground }) => {
  await playground.open("");
  await playground.drop({ "twice.ptx": `${MODULE}\0`, "twice.py": SOURCE });
  await page.locator(".problem .primary").click();
  await playground.finished();
  await expect(playground.editor).toContainText('#include "twice.ptx"');
  await playground.hint("L2 for p0", "l2_evict_first");
  await expect(playground.editor).toContainText("hint(l2_evict_first)");
  await playground.button("twice.py").click();
  await expect(page.locator(".access b")).toHaveText(["4", "4"]);
});

test("the lines that one click writes come into sight, and a long access is marked as cut", async ({
  page,
  playground,
}) => {
  const long = MODULE.replace("ld.global.f32 %f0", "ld.global.L1::no_allocate.L2::128B.f32 %f0").replace(
    "[%rd3];",
    "[ %rd3 + 0 ];",
  );
  await playground.open(long + "// The end of a long module.\n".repeat(200));
  await page.locator(".problem .primary").click();
  await playground.finished();
  await expect(page.locator(".cm-line", { hasText: "put in your own" })).toBeInViewport();
  await playground.tab("Why it missed");
  await expect(playground.button(/^ld.global.L1::no_allocate.*…$/)).toBeVisible();
});
