import { initSync, Run } from "../../../pkg/full/warmline.js";
import { work } from "../worker.ts";

work({ initSync, Run });
