import { run } from "./shell.js";

run(["cargo", "test", "--lib", "typescript_types"], { env: { UPDATE_TYPES: "1" } });
