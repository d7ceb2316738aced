// Serves dist/ to the browser tests, on any free port, so that they can run beside `npm start`.

import { at } from "../scripts/shell.js";
import { serve } from "./embed/server.js";

export default async function serveSite() {
  const site = await serve({ "/": at("dist") });
  // Each worker reads the configuration again, with this set.
  process.env.WARMLINE_SITE = site.url;
  return site.close;
}
