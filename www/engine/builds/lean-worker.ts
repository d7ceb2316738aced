import { initSync, Run } from "../../../pkg/lean/warmline.js";
import { work } from "../worker.ts";

work({ initSync, Run });
