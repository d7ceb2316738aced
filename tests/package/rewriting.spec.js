// The build's rewriting of functions, on small ones whose results are worked out by hand.

import { expect, test } from "@playwright/test";
import binaryen from "binaryen";
import { OP, withBodies } from "../../scripts/size/binary.js";
import { withCopiesSpeltOut } from "../../scripts/size/copies.js";
import { withLocalsAlike } from "../../scripts/size/locals.js";
import { withSlotsInLocals } from "../../scripts/size/slots.js";

/** The function's body after the rewrite, and the function itself, ready to be called. */
function rewritten(text, rewrite) {
  const module = binaryen.parseText(`(module
    (memory 1) (data (i32.const 0) "\\01\\02\\03\\04\\05\\06\\07\\08\\09") (global $stack (mut i32) (i32.const 4096))
    (func $f (export "f") ${text}))`);
  module.setFeatures(binaryen.Features.All);
  binaryen.setDebugInfo(true);
  let body;
  const bytes = withBodies(Buffer.from(module.emitBinary()), (old) => {
    body = rewrite(old);
    return body;
  });
  return { body, call: new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f };
}

test("values keep their locals round a loop and past a branch, and start at zero", () => {
  const { call } = rewritten(
    `(param $n i32) (result i32) (local $sum i32) (local $odd i32) (local $brief i32)
    (local.set $brief (i32.const 100))
    (local.set $n (i32.add (local.get $n) (local.get $brief)))
    (local.set $n (i32.sub (local.get $n) (i32.const 100)))
    (loop $again
      (if (i32.and (local.get $n) (i32.const 1))
        (then (local.set $odd (local.get $n)))
        (else (local.set $brief (i32.const 1000)) (local.set $sum (i32.add (local.get $sum) (local.get $brief)))))
      (local.set $sum (i32.add (local.get $sum) (local.get $odd)))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum)`,
    withLocalsAlike,
  );
  // 4 and 2 add 1000 each, and the last odd number is 0, 3, 3 and 1.
  expect(call(4)).toBe(2007);
});

test("a slot's fields stay where they were", () => {
  const slot = "(i32.add (local.get $frame) (i32.const 16))";
  const { body, call } = rewritten(
    `(result i32) (local $frame i32)
    (global.set $stack (local.tee $frame (i32.sub (global.get $stack) (i32.const 32))))
    (i32.store ${slot} (i32.const 1))
    (i32.store offset=4 ${slot} (i32.const 20))
    (i32.store offset=24 (local.get $frame) (i32.add (i32.load ${slot}) (i32.load offset=20 (local.get $frame))))
    (i32.load (i32.const 4088))`,
    withSlotsInLocals,
  );
  expect([body.slots, call()]).toEqual([1, 21]);
});

test("a short copy may overlap itself", () => {
  const { body, call } = rewritten(
    "(result i64) (memory.copy (i32.const 1) (i32.const 0) (i32.const 7)) (i64.load (i32.const 1))",
    withCopiesSpeltOut,
  );
  expect(body.code.map(({ op }) => op)).not.toContain(OP.memoryCopy);
  expect(call()).toBe(0x09_07_06_05_04_03_02_01n);
});
